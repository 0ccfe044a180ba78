"""A computation on formulas in one parameter, run at a point of the line."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    Values,
    needs_values,
)
from exactbayes.numbers.symbolic.closed import number_of
from exactbayes.numbers.symbolic.formula import Algebra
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
            if self.names[0] not in formula.names():
                return super().sign(formula)
            if others := [name for name in formula.names() if name != self.names[0]]:
                raise needs_values(others, " at the end of the query")
            function = formula.at(dict.fromkeys(self.names, number_of(X)))
            self._charts[formula] = sign_chart(function, X)
        chart = self._charts[formula]
        self.cuts.update(dict.fromkeys(chart.points))
        return chart.sign_at(self.point) or 0

    def is_zero(self, formula: Symbolic) -> bool:
        return self.names[0] in formula.names() and self.sign(formula) == 0

    def is_negative(self, formula: Symbolic) -> bool:
        return self.names[0] in formula.names() and self.sign(formula) < 0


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
