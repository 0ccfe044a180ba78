"""A query's `for`: one answer for each turn, joined into one table."""

from collections.abc import Iterable, Mapping, Sequence

from exactbayes.base.errors import QueryError
from exactbayes.base.text import family_of
from exactbayes.explain.answers import Answer
from exactbayes.explain.ask import answer
from exactbayes.model.core.queries import Query
from exactbayes.model.derivation import (
    MOST_ROWS,
    Heading,
    Remark,
    Step,
    comma_list,
    plural,
    sentence,
    words,
)
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import UndefinedError
from exactbayes.numbers.terms import Undefined, Value
from exactbayes.queries.answers import NO_STATE, AnswerTable, single
from exactbayes.queries.context import Setting

Indices = Mapping[str, int | str]


def answer_each(iterations: Iterable[tuple[Indices, Setting, Query]]) -> Answer:
    """Answer a query for each turn of its `for`, and join the answers into one."""
    answers: list[tuple[Indices, Answer]] = []
    for indices, setting, query in iterations:
        if not indices:
            return answer(setting, query)
        try:
            result = answer(
                setting, query._replace(explains=query.explains and len(answers) < MOST_ROWS)
            )
        except UndefinedError as error:
            if query.checks:
                raise
            result = Answer(
                query.term,
                query.subject,
                single(Undefined.from_error(error, query.span)),
                words("value"),
            )
        answers.append((indices, result))
    working = [
        step for indices, iteration in answers for step in _titled(indices, iteration.working)
    ]
    if working and len(answers) > MOST_ROWS:
        working.append(_turns_left_out(len(answers) - MOST_ROWS))
    widest = max(
        (iteration for _, iteration in answers),
        key=lambda iteration: len(iteration.table.variables),
    )
    joined = Answer(
        query.term,
        query.subject,
        single(True),
        widest.heading,
        working=working,
        equates=query.equates,
        is_probability=widest.is_probability,
    )
    joined = joined._replace(
        notes=list(
            {note.message: note for _, iteration in answers for note in iteration.notes}.values()
        )
    )
    if not query.checks:
        joined = joined._replace(table=_joined(answers, widest.table, query))
        joined.table.require_defined()
    elif failures := [(indices, iteration) for indices, iteration in answers if iteration.failed]:
        details: list[Step] = []
        for indices, iteration in failures[:MOST_ROWS]:
            details.append(sentence("It fails for {case}:", case=_indices_text(indices)))
            details += iteration.details
        joined = joined._replace(table=single(False), details=details, failed=True)
    return joined


def _turns_left_out(count: int) -> Remark:
    # Translators: A turn is one pass of a query's `for` loop.
    return plural(
        "This is a summary: it leaves out {count} more turn.",
        "This is a summary: it leaves out {count} more turns.",
        count,
    )


def _indices_text(indices: Indices) -> str:
    return comma_list(f"{name} = {value}" for name, value in indices.items())


def _titled(indices: Indices, steps: Sequence[Step]) -> list[Step]:
    case = _indices_text(indices)
    return [
        step._replace(text=words("{heading}, for {case}", heading=step.text, case=case))
        if isinstance(step, Heading)
        else step
        for step in steps
    ]


def _joined(
    answers: Sequence[tuple[Indices, Answer]], like: AnswerTable, query: Query
) -> AnswerTable:
    """The turns' tables as one. Its columns are the loops' and then each turn's, by place."""
    width = len(like.variables)
    rows: dict[tuple[str | None, ...], Value] = {}
    names: list[dict[str, None]] = [{} for _ in range(width)]
    for indices, (_, _, table, *_) in answers:
        is_undefined = isinstance(table.cells.get(()), Undefined)
        if len(table.variables) != width and not is_undefined:
            raise QueryError(
                "the turns of this `for` give tables of different shapes",
                query.span,
                "ask for them one by one",
            )
        for column, variable in zip(names, table.variables):
            column[variable.name] = None
        for key, value in table.cells.items():
            states = [None if s == NO_STATE else v.states[s] for v, s in zip(table.variables, key)]
            rows[*map(str, indices.values()), *(states or [None] * width)] = value
    headings = [*answers[0][0], *map(_heading, names)]
    if len(set(headings)) < len(headings):
        headings = [
            f"{heading} {place}" if headings.count(heading) > 1 else heading
            for place, heading in enumerate(headings, 1)
        ]
    roles = [
        *("variable" for _ in answers[0][0]),
        *(v.role if v.role == "label" else "variable" for v in like.variables),
    ]
    variables = tuple(
        Variable(name, dict.fromkeys(state for state in column if state is not None), role)
        for name, role, column in zip(headings, roles, zip(*rows))
    )
    terms = {variable.name: variable.term for variable in like.variables}
    for variable in variables:
        variable.term = terms.get(variable.name, variable.term)

    def key_of(row: Sequence[str | None]) -> Key:
        return tuple(NO_STATE if text is None else v.state(text) for v, text in zip(variables, row))

    return AnswerTable(variables, {key_of(row): value for row, value in rows.items()})


def _heading(names: Mapping[str, None]) -> str:
    first = next(iter(names))
    return first if len(names) == 1 else family_of(first)[0]
