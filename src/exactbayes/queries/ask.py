"""One query, from its parameters' values to its answer."""

from exactbayes.base.errors import Error, ModelError, QueryError
from exactbayes.base.text import counted, listed, name_text
from exactbayes.model.core.queries import Query, sides_of
from exactbayes.model.derivation import Grid, Step, remark
from exactbayes.model.network.variable import labels, terms_of
from exactbayes.numbers.arithmetic import short_text
from exactbayes.numbers.terms import Undefined
from exactbayes.queries.answers import Answer, single
from exactbayes.queries.context import Context, Setting
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.explain import page_for, write_answers

_SHOWN_FAILURES = 20


def answer(setting: Setting, query: Query) -> Answer:
    """Answer one query. An error that has no place in the source is given the query's."""
    try:
        result = _solve(setting, query) if query.unknown else _evaluate(setting, query)
    except Error as error:
        for part in error.errors:
            part.at(query.span)
        raise
    if query.equates and not (query.remarks or query.notes):
        return result
    remarks = [] if query.unknown else [remark(f"{text}.") for text in query.remarks]
    return result._replace(
        details=[*result.details, *remarks],
        notes=[*query.notes, *result.notes],
        equates=query.equates,
    )


def context_of(setting: Setting, query: Query) -> Context:
    """The model with the query's parameter values put in. An error names those values."""
    try:
        return Context(setting, query.values)
    except (ModelError, QueryError) as error:
        assignments = [
            f"{name_text(name)} = {short_text(value)}" for name, value in query.values.items()
        ]
        cause = f"with {listed(assignments)}" if assignments else "with its parameters as symbols"
        error.related.append((query.span, f"this query asks for the model {cause}"))
        raise


def _solve(setting: Setting, query: Query) -> Answer:
    from exactbayes.queries.solving import SolvedComparison

    solved = SolvedComparison(setting, query)
    solved.table.require_defined()
    result = Answer(query.term, query.subject, solved.table, "where it holds")
    if query.explains:
        page = page_for(query, setting.network)
        solved.derive(page)
        result = result._replace(working=page.steps)
    return result


def _evaluate(setting: Setting, query: Query) -> Answer:
    checked = query.asked.expression if query.checks else None
    answers = QueryEvaluator(context_of(setting, query), checked)
    result = Answer(
        query.term, query.subject, answers.table(query.asked), notes=answers.context.notes
    )
    result.table.require_defined()
    if query.checks:
        failures = _failures(answers, query)
        result = result._replace(
            table=single(not failures), details=failures, failed=bool(failures)
        )
    elif question := answers.questions.get(id(query.asked.expression)):
        result = result._replace(
            heading=question.heading,
            columns=question.columns(),
            details=question.details(),
            ties=question.ties,
            chosen=question.chosen,
        )
    if query.explains:
        page = page_for(query, setting.network)
        write_answers(page, answers, query.asked)
        result = result._replace(working=page.steps)
    return result


def _failures(answers: QueryEvaluator, query: Query) -> list[Step]:
    """The steps that show where a `check` fails, or none if it holds."""
    table = answers.table(query.asked)
    if not all(isinstance(value, bool | Undefined) for value in table.cells.values()):
        hint = "write one such as `check P(A=1) = 1/2`"
        raise QueryError("`check` needs a comparison", query.asked.span, hint)
    if not (wrong := [key for key, value in table.cells.items() if value is not True]):
        return []
    headings, sides, variables = ["holds"], [table], table.variables
    if comparison := sides_of(query.asked.expression):
        left, _, right = comparison
        headings, sides = ["left side", "right side"], [answers.table(left), answers.table(right)]
    rows = tuple(
        (*labels(variables, key), *(side.at(variables, key) for side in sides))
        for key in wrong[:_SHOWN_FAILURES]
    )
    grid = Grid((*terms_of(variables), *headings), rows, len(variables))
    more = len(wrong) - len(rows)
    return [grid, remark(f"It fails in {counted(more, 'more row')}.")] if more else [grid]
