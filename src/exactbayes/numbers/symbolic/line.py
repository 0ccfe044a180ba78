"""Cuts the real line into the pieces on which a computation with one unknown does the same.

The computation runs on formulas, at a sample point that settles each comparison it makes. Its
outcome can change only where something that it compared with 0 is 0. So those points cut the
range, and each new piece is tried in turn.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise, repeat
from math import ceil, floor
from typing import Generic, NamedTuple, TypeVar

from exactbayes.base import limits
from exactbayes.numbers.arithmetic import INFINITY, Infinity, Number, Symbolic, compare
from exactbayes.numbers.symbolic import balls

T = TypeVar("T")


class Piece(NamedTuple, Generic[T]):
    """A piece of the line, and the outcome of the computation on it.

    It is a point, or else the open range between its ends. None is an infinite end.
    """

    low: Number | None
    high: Number | None
    outcome: T

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low is self.high


def pieces(probe: Callable[[Number, bool], tuple[T, Iterable[Number]]]) -> Iterator[Piece[T]]:
    """The pieces of the real line, from left to right.

    `probe` takes a point, and whether it is a piece of its own. It gives the outcome there, and
    where that might change.
    """
    # A stack, with the leftmost piece on top. A point is a pair of the same number.
    pending: list[tuple[Number, Number]] = [(0 - INFINITY, INFINITY)]
    ranges = 1
    while pending:
        low, high = pending.pop()
        if low is high:
            yield Piece(low, high, probe(low, True)[0])
            continue
        outcome, candidates = probe(between(low, high), False)
        cuts = in_order(cut for cut in candidates if compare(low, cut) < 0 < compare(high, cut))
        if not cuts:
            yield Piece(_finite(low), _finite(high), outcome)
            continue
        ranges += len(cuts)
        hint = "fix more variables, so that fewer values are compared"
        limits.require(ranges, limits.SOLVE_RANGES, "this needs {} ranges or more", None, hint)
        ends = [low, *(end for cut in cuts for end in (cut, cut)), high]
        pending += reversed(list(pairwise(ends)))


def _finite(end: Number) -> Number | None:
    return None if isinstance(end, Infinity) else end


def in_order(numbers: Iterable[Number]) -> list[Number]:
    """The different numbers among some, from the least up."""
    rising = sorted(dict.fromkeys(numbers), key=cmp_to_key(compare))
    return rising[:1] + [number for before, number in pairwise(rising) if compare(before, number)]


def between(low: Number, high: Number) -> Fraction:
    """A short fraction strictly between two numbers, which may be infinite."""
    if isinstance(low, Infinity):
        if isinstance(high, Infinity):
            return Fraction(0)
        return Fraction(floor(next(_brackets(high))[0]) - 1)
    if isinstance(high, Infinity):
        return Fraction(ceil(next(_brackets(low))[1]) + 1)
    gaps = ((left[1], right[0]) for left, right in zip(_brackets(low), _brackets(high)))
    above, below = next((above, below) for above, below in gaps if above < below)
    if not (isinstance(low, Symbolic) or isinstance(high, Symbolic)):
        return (above + below) / 2
    return ((above + below) / 2).limit_denominator(ceil(4 / (below - above)))


def _brackets(number: Number) -> Iterator[tuple[Fraction, Fraction]]:
    """Ever nearer fractions below and above a number."""
    if isinstance(number, Symbolic):
        return map(balls.ends_of, balls.narrowing(number))
    return repeat((Fraction(number), Fraction(number)))
