"""The words for sensitivity."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from exactbayes.base.languages import count_text, decimal_text
from exactbayes.base.text import state_text
from exactbayes.explain.answers import AnswerColumn
from exactbayes.explain.questions import writer_of
from exactbayes.explain.questions.writer import Writer
from exactbayes.inference.cell_lines import WeightLine
from exactbayes.model.derivation import (
    Equation,
    Page,
    Step,
    and_list,
    or_list,
    rows_cut_short,
    sentence,
    words,
)
from exactbayes.model.network.cells import TableCell
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import Number, divide, number_text, sign
from exactbayes.numbers.terms import (
    Actions,
    CompoundTerm,
    FunctionTerm,
    Identifier,
    Phrase,
    State,
    Term,
    Value,
    phrase,
)
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.sensitivity import (
    CELL_LETTER,
    CellCounts,
    CellEffect,
    DecisionSensitivity,
    ProbabilitySensitivity,
    Sensitivity,
    TippingEnd,
    TippingRange,
)

R = TypeVar("R")

SHOWN_ROWS = 20
_LETTER = Identifier(CELL_LETTER)


def _column(
    table: AnswerTable, heading: Term, rows: Sequence[R], value: Callable[[R], Value]
) -> AnswerColumn:
    cells: dict[Key, Value] = {(place,): value(row) for place, row in enumerate(rows)}
    return AnswerColumn(heading, table._replace(cells=cells))


def _names(table: AnswerTable, rows: Sequence[CellEffect | TippingRange]) -> AnswerColumn:
    """The cells' names as notation. It stands in for the table's own labels, which are text."""
    # Translators: the heading of a column of the names of some cells of a table.
    return _column(table._replace(variables=()), words("cell"), rows, lambda r: phrase(r.cell.term))


def _out_of(cases: Number, counts: CellCounts) -> Phrase:
    # Translators: a number of cases, out of all those in a row of a table.
    return phrase(
        words("{cases} of {total}", cases=_amount(cases), total=_amount(counts.row_cases))
    )


def _amount(number: Number) -> str:
    return decimal_text(number_text(number))


def _rows_left_out(count: int) -> list[Step]:
    if count <= SHOWN_ROWS:
        return []
    return [
        sentence(
            "These are the first {shown} of {total} cells. JSON has them all.",
            shown=count_text(SHOWN_ROWS),
            total=count_text(count),
        )
    ]


def _tables_left_out(question: Sensitivity) -> list[Step]:
    if not (variables := question.lines.fixed_variables):
        return []
    return [
        sentence(
            "This leaves out what comes from a prior, a draw or a continuous parent: {variables}.",
            variables=and_list(variables),
        )
    ]


def _rivals(found: TippingRange) -> Value:
    """What is best past each tipping point."""

    def named(point: TippingEnd) -> str:
        actions = or_list(list(map(state_text, point.rivals)))
        return words("a tie with {action}", action=actions) if point.is_only_tie else actions

    match found.points:
        case [point] if not point.is_only_tie:
            return Actions(point.rivals)
        case [point]:
            return named(point)
    below, above = map(named, found.points)
    # Translators: the actions that are best below a range of values, and above it.
    return words("{below} below, {above} above", below=below, above=above)


def _formula(line: WeightLine, scale: Number) -> Term:
    """A line, as a + b p."""
    start, slope = divide(line.at_0, scale), divide(line.slope, scale)
    if not sign(slope):
        return start
    if not sign(start):
        return CompoundTerm("*", (slope, _LETTER))
    if sign(slope) < 0:
        return CompoundTerm("-", (start, CompoundTerm("*", (0 - slope, _LETTER))))
    return CompoundTerm("+", (start, CompoundTerm("*", (slope, _LETTER))))


def _introduce(page: Page, cell: TableCell) -> None:
    page.say(
        "Let {letter} be the cell {cell}, with the rest of its row kept in proportion. Each "
        "product of the tables has just one cell from that table, so every sum of them is a "
        "straight line in {letter}.",
        letter=_LETTER,
        cell=cell.term,
    )


class ProbabilitySensitivityWriter(Writer[ProbabilitySensitivity]):
    is_compact = True

    def heading(self) -> str:
        return words("derivative")

    def columns(self) -> Sequence[AnswerColumn]:
        effects, table = self.question.effects[:SHOWN_ROWS], self.question.table
        columns = [
            _names(table, effects),
            # Translators: the heading of a column of the present values of some cells of a table.
            _column(table, words("value now"), effects, lambda effect: effect.value),
            _column(table, self.heading(), effects, lambda effect: effect.derivative),
            _column(table, words("least answer"), effects, lambda effect: effect.ends[0]),
            _column(table, words("greatest answer"), effects, lambda effect: effect.ends[1]),
        ]
        if any(map(self._counts, effects)):
            columns += [
                _column(table, words("cases"), effects, self._cases),
                _column(table, words("with one more"), effects, self._with_one_more),
            ]
        return columns

    def _counts(self, effect: CellEffect) -> CellCounts | None:
        return self.question.counts_of(effect.cell)

    def _cases(self, effect: CellEffect) -> Value:
        counts = self._counts(effect)
        return _out_of(counts.cases, counts) if counts else ""

    def _with_one_more(self, effect: CellEffect) -> Value:
        counts = self._counts(effect)
        answer = self.question.with_one_more(effect.cell, counts) if counts else None
        return "" if answer is None else answer

    def details(self) -> Sequence[Step]:
        question = self.question
        answer = Equation(
            (question.probability.term(), question.probability.table.cells[()]), result=True
        )
        if not question.effects:
            return [answer, sentence("No cell changes this answer."), *_tables_left_out(question)]
        steps = [answer, *_rows_left_out(len(question.effects)), *_tables_left_out(question)]
        if any(map(self._counts, question.effects[:SHOWN_ROWS])):
            steps.append(
                sentence(
                    "The last column is the answer if one other case of the row were in the cell."
                )
            )
        return steps

    def write(self, page: Page) -> None:
        asked = self.question.probability
        writer_of(asked).write(page)
        if not self.question.effects:
            return
        effect, given = self.question.effects[0], asked.given.terms
        page.heading(words("The cell that matters most"))
        _introduce(page, effect.cell)
        above, below = (
            _formula(line, effect.scale) for line in (effect.numerator, effect.denominator)
        )
        page.equation(asked.term(), CompoundTerm("/", (above, below)) if given else above)
        page.equation(_LETTER, effect.value)
        slope = FunctionTerm("derivative", (asked.term(), _LETTER), ())
        page.equation(slope, effect.derivative, result=True)
        page.say(
            "The answer is least at one end of the range from 0 to 1, and greatest at the other. "
            "The other cells are done likewise."
        )


class DecisionSensitivityWriter(Writer[DecisionSensitivity]):
    is_compact = True

    def heading(self) -> str:
        # Translators: the heading of a column of ranges of a cell's value, such as 1/19 < p ≤ 1.
        return words("the decision stands for")

    def columns(self) -> Sequence[AnswerColumn]:
        ranges, table = self.question.ranges[:SHOWN_ROWS], self.question.table
        columns = [
            _names(table, ranges),
            _column(table, words("value now"), ranges, lambda found: found.value),
            _column(table, self.heading(), list(table.cells.values())[:SHOWN_ROWS], lambda v: v),
            # Translators: the action that becomes best past the nearest tipping point.
            _column(table, words("then"), ranges, _rivals),
        ]
        if any(map(self._counts, ranges)):
            columns.append(_column(table, words("cases that must differ"), ranges, self._cases))
        return columns

    def _counts(self, found: TippingRange) -> CellCounts | None:
        return self.question.counts_of(found.cell)

    def _cases(self, found: TippingRange) -> Value:
        if not (counts := self._counts(found)):
            return ""
        if (cases := self.question.cases_to_tip(found.cell, counts)) is None:
            return phrase(words("more than there are"))
        return _out_of(cases, counts)

    def details(self) -> Sequence[Step]:
        question = self.question
        answer = Equation((question.decision.call.term, Actions((question.action,))))
        if not question.ranges:
            verdict = sentence("No cell can overturn this decision alone.")
            return [answer, verdict, *_tables_left_out(question)]
        return [answer, *_rows_left_out(len(question.ranges)), *_tables_left_out(question)]

    def write(self, page: Page) -> None:
        question, policy = self.question, self.question.decision.policy
        writer_of(question.decision).write(page)
        if not question.ranges:
            return
        found = question.ranges[0]
        page.heading(words("The cell that is nearest to its tipping point"))
        _introduce(page, found.cell)
        if policy.is_utility:
            page.say(
                "So is each action's expected utility, times the probability of the conditions:"
            )
            heading = words("weighted utility")
        else:
            page.say("So is each action's risk, times the probability of the conditions:")
            heading = words("weighted risk")
        rows = [
            (State(action), _formula(WeightLine(*map(policy.shown, risk)), found.scale))
            for action, risk in zip(policy.actions, found.risks)
        ]
        page.table([words("action"), heading], rows, rows_cut_short)
        page.say(
            "The lines of {action} and {rival} meet at the tipping point. The other cells are "
            "done likewise.",
            action=State(question.action),
            rival=State(found.nearest.rivals[0]),
        )
        page.equation(_LETTER, found.nearest.value, result=True)
