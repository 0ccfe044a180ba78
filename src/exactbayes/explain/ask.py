"""One query, from its parameters' values to its answer in words.

The code for `solve` and for the working is loaded here, and only by a query that needs it.
"""

from functools import partial

from exactbayes.base.errors import Error, QueryError
from exactbayes.explain.answers import Answer
from exactbayes.explain.questions import writer_of
from exactbayes.explain.questions.writer import Writer
from exactbayes.model.core.queries import Query, bare_values_in, sides_of
from exactbayes.model.derivation import Grid, Remark, Step, plural, words, words_as
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import labels, terms_of
from exactbayes.numbers.arithmetic import NeedsValuesError, symbols_of
from exactbayes.numbers.terms import Identifier, Phrase, PiecewiseFormula, Undefined
from exactbayes.queries.answers import AnswerTable, single
from exactbayes.queries.context import VALUE_COLUMN, Context, Setting, context_of
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.probability import Probability

_SHOWN_FAILURES = 20


def answer(setting: Setting, query: Query) -> Answer:
    """Answer one query. An error that has no place in the source is given the query's."""
    try:
        if query.candidates:
            result = _search(setting, query)
        else:
            result = _solve(setting, query) if query.unknown else _evaluate(setting, query)
    except Error as error:
        for part in error.errors:
            part.at(query.span)
        raise
    _head_own_columns(result.table, setting.network)
    if query.equates and not (query.remarks or query.notes):
        return result
    remarks = [] if query.unknown else [Remark((text,)) for text in query.remarks]
    return result._replace(
        details=[*result.details, *remarks],
        notes=[*query.notes, *result.notes],
        equates=query.equates and result.equates,
    )


def _head_own_columns(table: AnswerTable, network: Network) -> None:
    """Translate the headings of the columns that a query adds. Programs still see their names."""
    headings = {
        VALUE_COLUMN: words("value"),
        # Translators: A column's heading: a random variable.
        "variable": words("variable"),
        # Translators: A column's heading: a communicating class.
        "class": words_as("of a chain's states", "class"),
    }
    for column in table.variables:
        is_own = column.name not in network.variables and column.name not in network.parameters
        if is_own and (heading := headings.get(column.name, column.name)) != column.name:
            column.term = Phrase((Identifier(heading),), heading)


def _search(setting: Setting, query: Query) -> Answer:
    from exactbayes.queries.searching import SearchedComparison

    search = SearchedComparison(setting, query)
    search.table.require_defined()
    # Translators: A column's heading: the values of a parameter at which a comparison is true.
    result = Answer(query.term, query.subject, search.table, words("where it holds"))
    if query.explains:
        from exactbayes.explain.questions.searching import working_of_search

        result = result._replace(working=working_of_search(search))
    return result


def _solve(setting: Setting, query: Query) -> Answer:
    from exactbayes.queries.solving import SolvedComparison

    solved = SolvedComparison(setting, query)
    solved.table.require_defined()
    result = Answer(query.term, query.subject, solved.table, words("where it holds"))
    if query.explains:
        from exactbayes.explain.questions.solving import working_of_solution

        result = result._replace(working=working_of_solution(solved))
    return result


def _evaluate(setting: Setting, query: Query) -> Answer:
    context = context_of(setting, query)
    if setting.network.has_densities:
        return _answer_with_densities(query, context)
    return _answered(query, context)


def _answer_with_densities(query: Query, context: Context) -> Answer:
    """An answer that may be a formula, piece by piece, in a bare condition or in a parameter."""
    result = None
    if not bare_values_in(query.body):
        try:
            result = _answered(query, context)
        except NeedsValuesError:
            from exactbayes.queries.functions_of import may_have_pieces

            if not may_have_pieces(context, query.body):
                raise
    if result is None:
        from exactbayes.explain.formulas import piecewise_answer

        result = piecewise_answer(context, query.body, partial(_answered, query))
    if any(isinstance(v, PiecewiseFormula) or symbols_of(v) for v in result.table.cells.values()):
        from exactbayes.queries.piecewise_answers import with_lowest_terms

        result = result._replace(table=with_lowest_terms(result.table))
    return result


def _answered(query: Query, context: Context) -> Answer:
    checked = query.body.expression if query.checks else None
    answers = QueryEvaluator(context, checked)
    result = Answer(
        query.term,
        query.subject,
        answers.table(query.body),
        words("value"),
        notes=answers.context.notes,
    )
    result.table.require_defined()
    if query.checks:
        failures = _failures(answers, query)
        result = result._replace(
            table=single(not failures), details=failures, failed=bool(failures)
        )
    elif question := answers.questions.get(id(query.body.expression)):
        # A probability, the commonest query, is shown alone, so it need not load its writer.
        writer = Writer(question) if type(question) is Probability else writer_of(question)
        result = result._replace(
            heading=writer.heading(),
            is_probability=question.is_probability,
            columns=writer.columns(),
            details=writer.details(),
            ties=question.ties,
            chosen=question.chosen,
            equates=writer.equates,
            is_compact=writer.is_compact,
        )
    if query.explains:
        from exactbayes.explain.working import working_of

        result = result._replace(working=working_of(query, context.setting.network, answers))
    return result


def _failures(answers: QueryEvaluator, query: Query) -> list[Step]:
    """The steps that show where a `check` fails, or none if it holds."""
    table = answers.table(query.body)
    if not all(isinstance(value, bool | Undefined) for value in table.cells.values()):
        hint = "write one such as `check P(A=1) = 1/2`"
        raise QueryError("`check` needs a comparison", query.body.span, hint)
    if not (wrong := [key for key, value in table.cells.items() if value is not True]):
        return []
    headings, sides, variables = [words("holds")], [table], table.variables
    if comparison := sides_of(query.body.expression):
        left, _, right = comparison
        # Translators: The sides of an equation or an inequality, as the headings of columns.
        headings = [words("left side"), words("right side")]
        sides = [answers.table(left), answers.table(right)]
    rows = tuple(
        (*labels(variables, key), *(side.at(variables, key) for side in sides))
        for key in wrong[:_SHOWN_FAILURES]
    )
    grid = Grid((*terms_of(variables), *headings), rows, len(variables))
    if more := len(wrong) - len(rows):
        return [
            grid,
            plural("It fails in {count} more row.", "It fails in {count} more rows.", more),
        ]
    return [grid]
