"""sensitivity: what each cell of the tables can do, alone, to a probability or a decision."""

from collections.abc import Iterator, Sequence
from functools import cache, cmp_to_key
from typing import NamedTuple

from exactbayes.base.errors import QueryError
from exactbayes.base.text import listed, state_text
from exactbayes.inference.cell_lines import CellLines, LinesOfCells, WeightLine
from exactbayes.inference.evidence import observing
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.core.queries import QueryCall, misuse
from exactbayes.model.network.cells import TableCell, with_cases_moved
from exactbayes.model.network.conditionals import CountedTable
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import (
    Number,
    compare,
    divide,
    floor_of,
    greatest,
    is_zero,
    least,
    sign,
    total,
)
from exactbayes.numbers.terms import Actions, Interval, Solution, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.decisions import Decision
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.probability import Probability
from exactbayes.queries.question import Question

# The name of the column of cells, and the letter for a cell's value.
CELL_COLUMN, CELL_LETTER = "cell", "p"

_in_order = cmp_to_key(compare)


def sensitivity(context: Context, call: QueryCall) -> Question:
    [asked] = call.subjects.expressions
    inner = asked.expression
    while isinstance(inner, QuotedExpression):
        inner = inner.expression
    if not (isinstance(inner, QueryCall) and inner.function in ("P", "decide")):
        message = "`sensitivity` is about one probability or one decision"
        raise misuse("sensitivity", message, asked.span)
    if context.network.shape.timeline:
        message = "a cell cannot move in a model that has an endless family"
        raise QueryError(message, call.span, "make a number a `param`, and ask for `derivative`")
    answers = QueryEvaluator(context)
    table = answers.table(inner)
    if table.variables:
        raise QueryError(
            "`sensitivity` is about one answer, and this is a table of them",
            asked.span,
            f"give {table.variables[0]} a state, as in {table.variables[0].fixed(0)}",
        )
    table.require_defined()
    match answers.questions[id(inner)]:
        case Probability() as probability:
            return ProbabilitySensitivity(context, call, probability)
        case Decision() as decision:
            return DecisionSensitivity(context, call, decision)
    raise misuse("sensitivity", "`sensitivity` needs variables that have tables", asked.span)


def _table_of(cells: Sequence[TableCell], values: Sequence[Value]) -> AnswerTable:
    # A large network has many cells and few events, so each event is spelt once.
    event = cache(lambda variable, state: str(variable.fixed(state)))

    def text(cell: TableCell) -> str:
        given = ", ".join(map(event, cell.parents, cell.row))
        return f"P({event(cell.variable, cell.state)}{' | ' if given else ''}{given})"

    column = Variable(CELL_COLUMN, map(text, cells), "label")
    return AnswerTable((column,), {(place,): value for place, value in enumerate(values)})


class CellCounts(NamedTuple):
    """A cell's `cases`, those of its whole row, and the `table` that counts them."""

    cases: Number
    row_cases: Number
    table: CountedTable


class Sensitivity(Question):
    """What the two kinds of `sensitivity` share."""

    lines: LinesOfCells

    def counts_of(self, cell: TableCell) -> CellCounts | None:
        """The counts that a cell came from, unless a change in them would change another table."""
        declared = self.context.setting.network.conditionals[cell.variable]
        table = self.context.network.conditionals[cell.variable]
        if not (isinstance(declared, CountedTable) and declared.has_sole_cases):
            return None
        assert isinstance(table, CountedTable)
        row = table.counts.get(cell.row)
        return CellCounts(row[cell.state], total(row), table) if row and sign(total(row)) else None


class CellEffect(NamedTuple):
    """How a probability varies with one cell.

    It is the ratio of two lines in the cell. Their weights, over `scale`, are probabilities.
    """

    cell: TableCell
    value: Number
    derivative: Number
    numerator: WeightLine
    denominator: WeightLine
    scale: Number

    def answer_at(self, value: Number) -> Number:
        above, below = (
            line.at_0 + line.slope * value for line in (self.numerator, self.denominator)
        )
        return divide(above, below)

    @property
    def ends(self) -> tuple[Number, Number]:
        """The least answer and the greatest. A ratio of two lines has them at 0 and at 1."""
        at_0, at_1 = self.answer_at(0), self.answer_at(1)
        return (at_0, at_1) if sign(self.derivative) > 0 else (at_1, at_0)


class ProbabilitySensitivity(Sensitivity):
    """`sensitivity` of a probability: its `effects`, the steepest first."""

    def __init__(self, context: Context, call: QueryCall, probability: Probability) -> None:
        super().__init__(context, call, probability.given)
        self.probability = probability
        given = self.given.evidence
        self.lines = lines = LinesOfCells(
            context.engine, [given, given.joined(probability.events.evidence)], given
        )
        ranked = list(self._ranked(lines))
        # The whole parts settle nearly every comparison, and far more quickly.
        ranked.sort(key=lambda pair: (floor_of(pair[0]), _in_order(pair[0])), reverse=True)
        self.effects = [effect for _, effect in ranked]
        self.table = _table_of(
            [effect.cell for effect in self.effects], [e.derivative for e in self.effects]
        )

    def with_one_more(self, cell: TableCell, counts: CellCounts) -> Number | None:
        """The answer if one other case of the row were in the cell, if there is such an answer."""
        if compare(counts.cases + 1, counts.row_cases) > 0:
            return None
        given, both = self.lines.totals_with(with_cases_moved(counts.table, cell, 1))
        return None if is_zero(given) else divide(both, given)

    def _ranked(self, lines: LinesOfCells) -> Iterator[tuple[Number, CellEffect]]:
        """Each effect with its steepness, less the long factor that they all share."""
        if not lines.totals:
            return
        given, both = lines.totals[:2]
        square = given * given
        for cell, value, (below, above), multiple in lines:
            if not is_zero(rise := above.slope * given - below.slope * both):
                derivative, scale = divide(rise, multiple * square), multiple * lines.scale
                effect = CellEffect(cell, value, derivative, above, below, scale)
                yield divide(abs(rise), multiple), effect


class TippingEnd(NamedTuple):
    """A `value` of a cell at which a decision stops standing, on the way to the `end`, 0 or 1.

    The `rivals` are the best actions just past it. If it is the end itself, they only tie there.
    """

    value: Number
    end: int
    rivals: tuple[str, ...]

    @property
    def is_only_tie(self) -> bool:
        return not compare(self.value, self.end)


class TippingRange(NamedTuple):
    """The `interval` of a cell's values in which a decision stands, and its one or two `points`.

    The weights of `risks`, a line for each action, are over `scale`.
    """

    cell: TableCell
    value: Number
    interval: Interval
    points: Sequence[TippingEnd]
    risks: Sequence[WeightLine]
    scale: Number

    @property
    def nearest(self) -> TippingEnd:
        return min(self.points, key=lambda point: _in_order(abs(point.value - self.value)))

    @property
    def distance(self) -> Number:
        return abs(self.nearest.value - self.value)


class DecisionSensitivity(Sensitivity):
    """`sensitivity` of a decision: `ranges` for the cells that can overturn it, nearest first."""

    def __init__(self, context: Context, call: QueryCall, decision: Decision) -> None:
        super().__init__(context, call, decision.given)
        self.decision, best = decision, decision.table.cells[()]
        assert isinstance(best, Actions)
        if len(best.names) > 1:
            raise QueryError(
                f"{listed(map(state_text, best.names))} are tied, so there is no one decision "
                "to overturn",
                call.span,
                "ask for the sensitivity of a probability instead",
            )
        self.action = best.names[0]
        given, variable = self.given.evidence, decision.variable
        states = [given.joined(observing([variable], (state,))) for state in range(variable.size)]
        self.lines = lines = LinesOfCells(context.engine, states, given)
        self.ranges = [found for cell in lines if (found := self._range(cell, lines.scale))]
        self.ranges.sort(key=lambda found: _in_order(found.distance))
        self.table = _table_of(
            [found.cell for found in self.ranges],
            [Solution(CELL_LETTER, (found.interval,)) for found in self.ranges],
        )

    def _range(self, found: CellLines, scale: Number) -> TippingRange | None:
        """The decision stands while each rival's risk less its own, a line, is above 0."""
        cell, value, lines, multiple = found
        policy = self.decision.policy
        at_0, at_1 = zip(*lines)
        risks = list(map(WeightLine, policy.risks(at_0), policy.risks(at_1)))
        is_possible = [not is_zero(total(weights)) for weights in (at_0, at_1)]
        low, high = (
            self._tipping_point(risks, end) if is_possible[end] else None for end in (0, 1)
        )
        if not (low or high):
            return None
        interval = Interval(
            low.value if low else 0,
            high.value if high else 1,
            is_possible[0] and not low,
            is_possible[1] and not high,
        )
        points = [point for point in (low, high) if point]
        return TippingRange(cell, value, interval, points, risks, multiple * scale)

    def _tipping_point(self, risks: Sequence[WeightLine], end: int) -> TippingEnd | None:
        """The first value at which a rival catches up, as the cell goes to this end."""
        actions = self.decision.policy.actions
        best = risks[actions.index(self.action)]
        # Each rival that catches up: where it does, and its margin at the end.
        crossings: dict[str, tuple[Number, Number]] = {}
        for action, risk in zip(actions, risks):
            margin = WeightLine(risk.at_0 - best.at_0, risk.at_1 - best.at_1)
            if action != self.action and sign(margin[end]) <= 0:
                crossings[action] = divide(0 - margin.at_0, margin.slope), margin[end]
        if not crossings:
            return None
        value = (least if end else greatest)([root for root, _ in crossings.values()])
        tied = {a: margin for a, (root, margin) in crossings.items() if not compare(root, value)}
        lowest = least(tied.values())
        return TippingEnd(value, end, tuple(a for a in tied if not compare(tied[a], lowest)))

    def cases_to_tip(self, cell: TableCell, counts: CellCounts) -> Number | None:
        """The fewest of the row's cases that must enter or leave the cell. None if all are too few.

        The row's total stays, so each case changes every weight by the same amount.
        """
        policy, now = self.decision.policy, self.lines.totals
        place, needed = policy.actions.index(self.action), []
        for direction, available in ((1, counts.row_cases - counts.cases), (-1, counts.cases)):
            if compare(available, 1) < 0:
                continue
            after = self.lines.totals_with(with_cases_moved(counts.table, cell, direction))
            steps = [new - old for new, old in zip(after, now)]
            risks, changes = policy.risks(now), policy.risks(steps)
            for risk, change in zip(risks, changes):
                if sign(fall := changes[place] - change) > 0:
                    cases = 0 - floor_of(divide(risks[place] - risk, fall))
                    is_possible = sign(total(now) + cases * total(steps)) > 0
                    if is_possible and compare(cases, available) <= 0:
                        needed.append(cases)
        return least(needed) if needed else None
