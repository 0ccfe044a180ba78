"""Cuts the real line into the pieces on which a computation with one parameter does the same.

The computation runs on formulas, at a sample point that settles each comparison it makes. Its
outcome can change only at a root of a polynomial that it compared with 0. So those roots cut the
range, and each new piece is tried in turn.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cmp_to_key, partial
from itertools import pairwise
from math import ceil, floor
from typing import Any, Generic, NamedTuple, TypeVar

from exactbayes import limits
from exactbayes.network.parameters import Values
from exactbayes.symbolic.formula import Algebra, Formula, needs_values
from exactbayes.symbolic.roots import Root, real_roots, sign_at, univariate

T = TypeVar("T")


class Piece(NamedTuple, Generic[T]):
    """A point if `low is high`, else the open range between them. None is an infinite end."""

    low: Root | None
    high: Root | None
    outcome: T


class _AtPoint(Algebra):
    """The first parameter stands at a point. Any others have no value, as in a plain `Algebra`.

    `compared` gathers the polynomials in the first parameter whose signs were asked for.
    """

    def __init__(self, names: Sequence[str], sign_of: Callable[[Any], int]) -> None:
        super().__init__(names)
        self._sign_of = sign_of
        self.compared: dict[Any, int] = {}

    def _sign(self, element: Any) -> int:
        polynomial = univariate({powers[0]: c for powers, c in element.terms()})
        if polynomial not in self.compared:
            self.compared[polynomial] = self._sign_of(polynomial)
        return self.compared[polynomial]

    def _has_others(self, formula: Formula) -> bool:
        return formula.names() != [self.names[0]]

    def sign(self, formula: Formula) -> int:
        if self._has_others(formula):
            raise needs_values([name for name in formula.names() if name != self.names[0]])
        return self._sign(formula.top) * self._sign(formula.bottom)

    def is_zero(self, formula: Formula) -> bool:
        if self._has_others(formula) and self.names[0] not in formula.names():
            return False
        return self.sign(formula) == 0

    def is_negative(self, formula: Formula) -> bool:
        return self.names[0] in formula.names() and self.sign(formula) < 0


def pieces(names: Sequence[str], compute: Callable[[Values], T]) -> Iterator[Piece[T]]:
    """The first parameter's line from left to right, with what `compute` gives on each piece."""
    roots_of: dict[Any, list[Root]] = {}
    pending: list[Piece[T] | tuple[Root | None, Root | None]] = [(None, None)]
    tried = 0
    while pending:
        item = pending.pop()
        if isinstance(item, Piece):
            yield item
            continue
        tried += 1
        limits.require(tried, limits.SOLVE_RANGES, "this needs {} ranges or more to be tried", None)
        low, high = item
        algebra = _AtPoint(names, partial(sign_at, point=_between(low, high)))
        outcome = compute(algebra.symbols)
        for part in algebra.compared.keys() - roots_of.keys():
            roots_of[part] = real_roots(part)
        inside = {
            (root.polynomial, root.index): root
            for part in algebra.compared
            for root in roots_of[part]
            if (low is None or root.order(low) > 0) and (high is None or root.order(high) < 0)
        }
        if not inside:
            yield Piece(low, high, outcome)
            continue
        cuts = sorted(inside.values(), key=cmp_to_key(Root.order))
        for left, right in reversed(list(pairwise([low, *cuts, high]))):
            pending.append((left, right))
            if left is not None and left is not low:
                pending.append(Piece(left, left, compute(_values_at(names, left))))


def _values_at(names: Sequence[str], root: Root) -> Values:
    symbols = _AtPoint(names, root.sign_of).symbols
    return {**symbols, names[0]: root.low} if root.low == root.high else symbols


def _between(low: Root | None, high: Root | None) -> Fraction:
    if low and high:
        low.order(high)
        return (low.high + high.low) / 2
    if low:
        return Fraction(ceil(low.high) + 1)
    return Fraction(floor(high.low) - 1 if high else 0)
