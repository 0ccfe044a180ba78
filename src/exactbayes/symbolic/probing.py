"""A computation on formulas in one parameter, run at a point of the line."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from typing import Any, TypeVar

from exactbayes.network.parameters import Values
from exactbayes.numbers import needs_values
from exactbayes.symbolic.formula import Algebra, Formula
from exactbayes.symbolic.line import Piece, pieces
from exactbayes.symbolic.roots import Root, real_roots, sign_at, univariate

T = TypeVar("T")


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

    def sign(self, formula: Formula) -> int:
        if others := [name for name in formula.names() if name != self.names[0]]:
            raise needs_values(others)
        return self._sign(formula.top) * self._sign(formula.bottom)

    def is_zero(self, formula: Formula) -> bool:
        return self.names[0] in formula.names() and self.sign(formula) == 0

    def is_negative(self, formula: Formula) -> bool:
        return self.names[0] in formula.names() and self.sign(formula) < 0


def parameter_pieces(names: Sequence[str], compute: Callable[[Values], T]) -> Iterator[Piece[T]]:
    """The line of the first parameter. The others have no value, and must not come to matter."""
    roots_of = cache(real_roots)

    def probe(point: Fraction | Root) -> tuple[T, list[Root]]:
        if isinstance(point, Root):
            symbols = _AtPoint(names, point.sign_of).symbols
            return compute(
                {**symbols, names[0]: point.low} if point.low == point.high else symbols
            ), []
        algebra = _AtPoint(names, partial(sign_at, point=point))
        outcome = compute(algebra.symbols)
        return outcome, [root for polynomial in algebra.compared for root in roots_of(polynomial)]

    return pieces(probe)
