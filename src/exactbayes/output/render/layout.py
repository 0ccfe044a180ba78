"""Lays an answer out as steps, which every format then writes in its own way."""

from collections.abc import Sequence
from fractions import Fraction

from exactbayes.explain.answers import Answer, AnswerColumn
from exactbayes.model.derivation import Equation, Grid, Heading, Prose, Step, sentence, words
from exactbayes.model.network.variable import Key, Variable, combinations, events, keys, terms_of
from exactbayes.numbers.arithmetic import Symbolic
from exactbayes.numbers.terms import Phrase, PiecewiseFormula, State, Undefined, joined
from exactbayes.output.render.printer import is_long_fraction
from exactbayes.output.render.style import Style
from exactbayes.queries.answers import NO_STATE, AnswerTable

# A distribution goes across the page, one row for each condition, while it fits in this much.
_ACROSS_STATES = 6
_ACROSS_BITS = 90


def fitted(answer: Answer, style: Style) -> tuple[Answer, Style]:
    """A compact answer goes into decimals if its fractions are long, unless the style has a say."""
    if not answer.is_compact or style.exact or style.decimals:
        return answer, style
    if not any(is_long_fraction(cell) for row in answer_grid(answer).rows for cell in row):
        return answer, style
    remark = sentence("The fractions are long, so only decimals are shown. --exact gives them.")
    return answer._replace(details=[*answer.details, remark]), style._replace(decimals=True)


def layout(answer: Answer) -> tuple[Phrase | None, list[Step]]:
    """The title, unless the first step shows the query itself, and the steps."""
    query, table = answer.query, answer.table
    steps: list[Step] = []
    if table.variables:
        if table.cells:
            steps.append(answer_grid(answer))
        if undefined := next((v for v in table.cells.values() if isinstance(v, Undefined)), None):
            reason = undefined.why().message
            steps.append(sentence("In the first undefined row, {reason}.", reason=Prose(reason)))
    else:
        steps.append(answer_equation(answer))
    steps += answer.details
    if answer.working:
        return query, [*answer.working, Heading(words("Answer")), *steps]
    title = query if table.variables else None
    return title, steps


def answer_equation(answer: Answer) -> Equation:
    """The equation for an answer that is a single value."""
    value = answer.table.cells[()]
    relation = "=" if answer.equates and not isinstance(value, bool) else ":"
    return Equation((answer.subject, value), relation, result=True)


def answer_grid(answer: Answer) -> Grid:
    table = answer.table
    if answer.columns:
        first = answer.columns[0].table
        grid = _grid(first.variables, list(first.cells), answer.columns)
        return grid._replace(is_compact=answer.is_compact)
    subjects, conditions = table.variables[: table.subjects], table.variables[table.subjects :]
    if not (subjects and conditions and _fits_across(table, subjects)):
        order = conditions + subjects
        cells = {key[len(subjects) :] + key[: len(subjects)]: v for key, v in table.cells.items()}
        return _grid(
            order,
            sorted(cells) if subjects else list(cells),
            [AnswerColumn(answer.heading, AnswerTable(order, cells))],
        )
    rows = list(keys(conditions))
    columns = [
        AnswerColumn(
            joined(events(subjects, key)),
            AnswerTable(conditions, {r: table.cells[key + r] for r in rows}),
        )
        for key in keys(subjects)
    ]
    return _grid(conditions, rows, columns)


def _fits_across(table: AnswerTable, subjects: Sequence[Variable]) -> bool:
    values = table.cells.values()
    if combinations(subjects) > _ACROSS_STATES or any(
        isinstance(v, Symbolic | PiecewiseFormula) for v in values
    ):
        return False
    longest = max(
        (v.denominator.bit_length() for v in values if isinstance(v, Fraction)), default=0
    )
    return longest * combinations(subjects) <= _ACROSS_BITS


def _grid(
    variables: Sequence[Variable], rows: Sequence[Key], columns: Sequence[AnswerColumn]
) -> Grid:
    """A grid with a row for each key: the variables' states, and then each column's value."""
    labels = [v.states if v.role == "label" else list(map(State, v.states)) for v in variables]
    headings = [*terms_of(variables), *(column.heading for column in columns)]
    body = tuple(
        (
            *("" if state == NO_STATE else names[state] for names, state in zip(labels, key)),
            *(column.table.cells[key] for column in columns),
        )
        for key in rows
    )
    return Grid(tuple(headings), body, len(variables))
