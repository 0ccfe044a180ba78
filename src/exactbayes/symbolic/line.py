"""Cuts the real line into the pieces on which a computation with one unknown does the same.

The computation runs on formulas, at a sample point that settles each comparison it makes. Its
outcome can change only where something that it compared with 0 is 0. So those points cut the
range, and each new piece is tried in turn.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise
from math import ceil, floor
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from exactbayes import limits
from exactbayes.numbers import Number

T = TypeVar("T")


class Cut(Protocol):
    """A real number that lies in `low..high`."""

    low: Fraction
    high: Fraction

    @property
    def number(self) -> Number: ...

    def order(self, other: Any) -> int:
        """The sign of `self - other`. Afterwards their intervals are apart, unless it is 0."""


class Piece(NamedTuple, Generic[T]):
    """A point if `low is high`, else the open range between them. None is an infinite end."""

    low: Cut | None
    high: Cut | None
    outcome: T


def pieces(probe: Callable[[Any], tuple[T, Iterable[Cut]]]) -> Iterator[Piece[T]]:
    """The line from left to right.

    `probe` takes a fraction or a cut, and gives the outcome there and where it might change.
    """
    pending: list[Piece[T] | tuple[Cut | None, Cut | None]] = [(None, None)]
    tried = 0
    while pending:
        item = pending.pop()
        if isinstance(item, Piece):
            yield item
            continue
        tried += 1
        limits.require(tried, limits.SOLVE_RANGES, "this needs {} ranges or more to be tried", None)
        low, high = item
        outcome, found = probe(_between(low, high))
        inside = [
            c for c in found if (not low or c.order(low) > 0) and (not high or c.order(high) < 0)
        ]
        inside.sort(key=cmp_to_key(lambda one, other: one.order(other)))
        cuts = inside[:1] + [cut for before, cut in pairwise(inside) if cut.order(before)]
        if not cuts:
            yield Piece(low, high, outcome)
            continue
        for left, right in reversed(list(pairwise([low, *cuts, high]))):
            pending.append((left, right))
            if left and left is not low:
                pending.append(Piece(left, left, probe(left)[0]))


def _between(low: Cut | None, high: Cut | None) -> Fraction:
    if low and high:
        low.order(high)
        return (low.high + high.low) / 2
    if low:
        return Fraction(ceil(low.high) + 1)
    return Fraction(floor(high.low) - 1 if high else 0)
