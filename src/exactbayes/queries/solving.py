"""solve: the exact set of a parameter's values at which a comparison holds."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from itertools import groupby
from typing import TypeVar

from exactbayes.base.errors import Error, IncompleteError, ModelError, QueryError
from exactbayes.base.text import name_text
from exactbayes.model.core.expressions import Expression
from exactbayes.model.core.queries import Query
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import NeedsValuesError, UndefinedError, Values
from exactbayes.numbers.symbolic.line import Piece
from exactbayes.numbers.symbolic.probing import parameter_pieces
from exactbayes.numbers.terms import Interval, Solution, Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context, Setting
from exactbayes.queries.evaluator import QueryEvaluator

T = TypeVar("T")

# What the comparison gives on a piece of the line, or why the model is invalid there.
Outcome = AnswerTable | Error


class RangeVerdict(Enum):
    """What becomes of a comparison on a range of the parameter."""

    HOLDS = auto()
    FAILS = auto()
    UNDEFINED = auto()
    INVALID_MODEL = auto()


def outcomes_along(
    setting: Setting, values: Values, expression: Expression, name: str
) -> list[Piece[Outcome]]:
    """A parameter's line, cut wherever anything that the query compares changes sides."""

    def outcome(values: Values) -> Outcome:
        try:
            return QueryEvaluator(Context(setting.varying(name), values)).table(expression)
        except IncompleteError:
            raise
        except (ModelError, UndefinedError) as error:
            return error

    others = [
        other for other in setting.network.parameters if other not in values and other != name
    ]
    return list(parameter_pieces([name, *others], lambda point: outcome({**values, **point})))


def runs(
    pieces: Iterable[Piece[Outcome]], finding: Callable[[Outcome], T]
) -> list[tuple[T, Interval]]:
    """The line cut into the longest intervals on which `finding` stays the same."""
    groups = groupby(pieces, lambda piece: finding(piece.outcome))
    return [(result, _interval(list(run))) for result, run in groups]


def _unsolvable(error: NeedsValuesError, name: str) -> Error:
    """The error for a comparison that cannot be followed along the whole line of its unknown."""
    shown = name_text(name)
    return QueryError(
        f"`solve` has no formula in {shown} here: {error.message}",
        error.span,
        f"try whole numbers, by ending with `for {shown} in 1..100`; or leave out `solve`, and "
        f"tabulate, with `where {shown} = k/10 for k in 1..30`",
    )


class SolvedComparison:
    """`solve`: for each row of a comparison, the set of a parameter's values where it holds."""

    def __init__(self, setting: Setting, query: Query) -> None:
        self.setting, self.query = setting, query
        self.name = name = query.unknown or ""
        try:
            self.pieces = outcomes_along(setting, query.values, query.body, name)
        except NeedsValuesError as error:
            raise _unsolvable(error, name) if name in error.names else error from None
        tables = [piece.outcome for piece in self.pieces if isinstance(piece.outcome, AnswerTable)]
        if not tables:
            raise next(piece.outcome for piece in self.pieces if isinstance(piece.outcome, Error))
        if not all(isinstance(v, bool | Undefined) for t in tables for v in t.cells.values()):
            hint = f"write one such as `solve P(A=1) > 1/2 for {name}`"
            raise QueryError("`solve` needs a comparison", query.body.span, hint)
        rows = dict.fromkeys(key for table in tables for key in table.cells)
        self.table = AnswerTable(tables[0].variables, {key: self._solution(key) for key in rows})

    def _solution(self, key: Key) -> Value:
        values = [_verdict(piece.outcome, key) for piece in self.pieces]
        if not any(isinstance(value, bool) for value in values):
            return next(value for value in values if isinstance(value, Undefined))
        verdicts = runs(self.pieces, lambda outcome: _verdict(outcome, key) is True)
        intervals = tuple(interval for holds, interval in verdicts if holds)
        return Solution(self.name, intervals, cell=self.setting.network.parameters[self.name].cell)

    def findings(self, key: Key) -> list[tuple[RangeVerdict, Interval]]:
        """What becomes of one row of the comparison, range by range."""
        return runs(self.pieces, partial(_finding, key))

    def formulas(self) -> QueryEvaluator | None:
        """What is compared, with the parameter as a symbol that stands at no one point."""
        try:
            answers = QueryEvaluator(Context(self.setting.varying(self.name), self.query.values))
        except Error:
            return None  # The model is valid only at some points, which the ranges will show.
        # The comparison itself needs a value, but the parts before it are answered by then.
        with suppress(QueryError):
            answers.table(self.query.body)
        return answers


def _finding(key: Key, outcome: Outcome) -> RangeVerdict:
    if isinstance(outcome, Error):
        return RangeVerdict.INVALID_MODEL
    if isinstance(holds := _verdict(outcome, key), bool):
        return RangeVerdict.HOLDS if holds else RangeVerdict.FAILS
    return RangeVerdict.UNDEFINED


def _verdict(outcome: Outcome, key: Key) -> Value | None:
    return outcome.cells.get(key) if isinstance(outcome, AnswerTable) else None


def _interval(run: Sequence[Piece[Outcome]]) -> Interval:
    first, last = run[0], run[-1]
    return Interval(first.low, last.high, first.is_point, last.is_point)
