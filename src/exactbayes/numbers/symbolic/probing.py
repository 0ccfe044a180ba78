"""A computation on formulas in one parameter, run at a point of the line."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from math import prod
from typing import Any, TypeAlias, TypeVar

from exactbayes.base.errors import QueryError
from exactbayes.base.text import name_text
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    Values,
    needs_values,
    over_common_denominator,
    sign,
)
from exactbayes.numbers.symbolic.boundaries import Boundary, crossings
from exactbayes.numbers.symbolic.closed import ClosedForm, Terms
from exactbayes.numbers.symbolic.formula import Algebra, Formula
from exactbayes.numbers.symbolic.line import Cut, Piece, pieces
from exactbayes.numbers.symbolic.roots import real_roots, univariate

T = TypeVar("T")
# A function's sign far to the right, and the points at which that changes or touches 0.
Signs: TypeAlias = tuple[int, Sequence[Cut]]


class _AtPoint(Algebra):
    """An algebra whose first parameter stands at `point`. Any others have no value.

    `cuts` gathers the roots of everything whose sign was asked for.
    """

    point: Cut
    cuts: dict[Cut, None]

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self._known: dict[Symbolic, Signs] = {}

    def sign(self, formula: Symbolic) -> int:
        if formula not in self._known:
            if others := [name for name in formula.names() if name != self.names[0]]:
                raise needs_values(others)
            self._known[formula] = self._signs(formula)
        far_right, roots = self._known[formula]
        self.cuts.update(dict.fromkeys(roots))
        return far_right * prod(map(self.point.order, roots))

    def is_zero(self, formula: Symbolic) -> bool:
        return self.names[0] in formula.names() and not any(map(sign, self._corners(formula)))

    def is_negative(self, formula: Symbolic) -> bool:
        if self.names[0] not in formula.names():
            return super().is_negative(formula)
        corners = self._corners(formula)
        if curved := [name for corner in corners for name in self._with_priors(corner)]:
            raise QueryError(
                f"it is not known for which {name_text(self.names[0])} the model is valid, since a "
                f"table that holds it is not linear in {name_text(curved[0])}, which has a prior",
                help=f"try values of {name_text(self.names[0])} with `where`",
            )
        return min(map(sign, corners)) < 0

    def _with_priors(self, number: Number) -> list[str]:
        names = number.names() if isinstance(number, Symbolic) else []
        return [name for name in names if name in self.spread]

    def _corners(self, formula: Symbolic) -> list[Number]:
        """The formula at each corner of the cube of its parameters with priors.

        If it is linear in each of them, its extremes are there. If not, it is returned as it is.
        """
        spread = self._with_priors(formula)
        if not (spread and isinstance(formula, Formula)):
            return [formula]
        places = map(self.names.index, spread)
        if any(formula.top.degree(at) > 1 or formula.bottom.degree(at) for at in places):
            return [formula]
        corners = product((0, 1), repeat=len(spread))
        return [formula.at({**self.symbols, **dict(zip(spread, corner))}) for corner in corners]

    def _signs(self, formula: Symbolic) -> Signs:
        if isinstance(formula, ClosedForm):
            parts = [*self._of_sum(formula.top), *self._of_sum(formula.bottom)]
        else:
            assert isinstance(formula, Formula)
            parts = [_of_polynomial(univariate(part)) for part in (formula.top, formula.bottom)]
        far_right = prod(part_sign for part_sign, _ in parts)
        return far_right, [root for _, roots in parts for root in roots]

    def _of_sum(self, terms: Terms) -> list[Signs]:
        """The signs of the factors of a sum.

        The coefficients' common factor is taken out, since its roots are algebraic.
        """
        wholes, scale = over_common_denominator(list(terms.values()))
        polynomials = list(map(self._polynomial, wholes))
        common = reduce(lambda one, other: one.gcd(other), polynomials)
        rest = crossings({basis: p.exquo(common) for basis, p in zip(terms, polynomials)})
        return [_of_polynomial(common), _of_polynomial(self._polynomial(scale)), rest]

    def _polynomial(self, whole: Number) -> Any:
        return univariate(whole.top if isinstance(whole, Formula) else self.ring(whole))


def _of_polynomial(polynomial: Any) -> Signs:
    return sign(int(polynomial.LC())), real_roots(polynomial)


def parameter_pieces(names: Sequence[str], compute: Callable[[Values], T]) -> Iterator[Piece[T]]:
    """The pieces of the first parameter's line, each with the outcome of `compute` on it.

    The other parameters have no value, and must not come to matter.
    """
    algebra = _AtPoint(names)

    def probe(point: Fraction | Cut) -> tuple[T, list[Cut]]:
        algebra.point = point if isinstance(point, Cut) else Boundary(point)
        algebra.cuts, algebra.work = {}, 0
        is_rational_cut = isinstance(point, Cut) and point.low == point.high
        value = algebra.point.low if is_rational_cut else algebra.symbols[names[0]]
        return compute({**algebra.symbols, names[0]: value}), list(algebra.cuts)

    return pieces(probe)
