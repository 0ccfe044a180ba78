"""A computation on formulas in one parameter, run at a point of the line."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import TypeVar

from exactbayes.base.errors import QueryError
from exactbayes.base.text import name_text
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    Values,
    needs_values,
    sign,
)
from exactbayes.numbers.symbolic.closed import number_of
from exactbayes.numbers.symbolic.formula import Algebra, Formula
from exactbayes.numbers.symbolic.line import Piece, pieces
from exactbayes.numbers.symbolic.roots import X
from exactbayes.numbers.symbolic.zeros import SignChart, sign_chart

T = TypeVar("T")


class _AtPoint(Algebra):
    """An algebra whose first parameter stands at `point`. Any others have no value.

    `cuts` gathers the roots of everything whose sign was asked for.
    """

    point: Number
    cuts: dict[Number, None]

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self._charts: dict[Symbolic, SignChart] = {}

    def sign(self, formula: Symbolic) -> int:
        if formula not in self._charts:
            if others := [name for name in formula.names() if name != self.names[0]]:
                raise needs_values(others)
            function = formula.at(dict.fromkeys(self.names, number_of(X)))
            self._charts[formula] = sign_chart(function, X)
        chart = self._charts[formula]
        self.cuts.update(dict.fromkeys(chart.points))
        return chart.sign_at(self.point) or 0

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


def parameter_pieces(names: Sequence[str], compute: Callable[[Values], T]) -> Iterator[Piece[T]]:
    """The pieces of the first parameter's line, each with the outcome of `compute` on it.

    The other parameters have no value, and must not come to matter.
    """
    algebra = _AtPoint(names)

    def probe(point: Number, is_alone: bool) -> tuple[T, list[Number]]:
        algebra.point, algebra.cuts, algebra.work = point, {}, 0
        is_rational_point = is_alone and not isinstance(point, Symbolic)
        value = point if is_rational_point else algebra.symbols[names[0]]
        return compute({**algebra.symbols, names[0]: value}), list(algebra.cuts)

    return pieces(probe)
