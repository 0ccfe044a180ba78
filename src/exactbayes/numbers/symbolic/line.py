"""Cuts the real line into the pieces on which a computation with one unknown does the same.

The computation runs on formulas, at a sample point that settles each comparison it makes. Its
outcome can change only where something that it compared with 0 is 0. So those points cut the
range, and each new piece is tried in turn.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise
from math import ceil, floor
from typing import Generic, NamedTuple, TypeVar

from exactbayes.base import limits
from exactbayes.numbers.arithmetic import Number

T = TypeVar("T")


class Cut(ABC):
    """A real number that lies in `low..high`. It is rational if they meet."""

    low: Fraction
    high: Fraction

    @property
    @abstractmethod
    def number(self) -> Number: ...

    @abstractmethod
    def narrow(self) -> None: ...

    @abstractmethod
    def is_twin(self, other: "Cut") -> bool:
        """Whether both are the same irrational number, which no narrowing could show."""

    def order(self, other: "Cut") -> int:
        """The sign of `self - other`. Afterwards their intervals are apart, unless it is 0."""
        while self.low <= other.high and other.low <= self.high:
            if self.low == self.high == other.low == other.high or self.is_twin(other):
                return 0
            self.narrow()
            other.narrow()
        return 1 if self.low > other.high else -1


class Piece(NamedTuple, Generic[T]):
    """A piece of the line, and the outcome of the computation on it.

    It is a point if `low is high`, else the open range between them. None is an infinite end.
    """

    low: Cut | None
    high: Cut | None
    outcome: T


def pieces(probe: Callable[[Fraction | Cut], tuple[T, Iterable[Cut]]]) -> Iterator[Piece[T]]:
    """The pieces of the real line, from left to right.

    `probe` takes a fraction or a cut, and gives the outcome there and where it might change.
    """
    # A stack, with the leftmost piece on top. A point is a pair of the same cut.
    pending: list[tuple[Cut | None, Cut | None]] = [(None, None)]
    ranges = 1
    while pending:
        low, high = pending.pop()
        if low and low is high:
            yield Piece(low, high, probe(low)[0])
            continue
        outcome, candidates = probe(_between(low, high))
        inside = [cut for cut in candidates if _is_between(cut, low, high)]
        inside.sort(key=cmp_to_key(Cut.order))
        cuts = inside[:1] + [cut for before, cut in pairwise(inside) if cut.order(before)]
        if not cuts:
            yield Piece(low, high, outcome)
            continue
        ranges += len(cuts)
        hint = "fix more variables, so that fewer values are compared"
        limits.require(ranges, limits.SOLVE_RANGES, "this needs {} ranges or more", None, hint)
        ends = [low, *(end for cut in cuts for end in (cut, cut)), high]
        pending += reversed(list(pairwise(ends)))


def _is_between(cut: Cut, low: Cut | None, high: Cut | None) -> bool:
    return (not low or cut.order(low) > 0) and (not high or cut.order(high) < 0)


def _between(low: Cut | None, high: Cut | None) -> Fraction:
    """A sample point strictly between two cuts."""
    if low and high:
        low.order(high)
        return (low.high + high.low) / 2
    if low:
        return Fraction(ceil(low.high) + 1)
    if high:
        return Fraction(floor(high.low) - 1)
    return Fraction(0)
