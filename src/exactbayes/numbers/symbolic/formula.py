"""Formulas: quotients of polynomials in the parameters, always in lowest terms."""

import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from sympy import ZZ, Symbol
from sympy.polys.rings import PolyRing

from exactbayes.base import limits
from exactbayes.base.errors import LimitError
from exactbayes.numbers.arithmetic import (
    Number,
    Operator,
    Rank,
    Symbolic,
    Values,
    divide,
    needs_values,
    product,
    total,
    whole_power,
)
from exactbayes.numbers.symbolic.assumptions import assumed_sign
from exactbayes.numbers.symbolic.printing import sympy_text

_SMALLER = (
    "give the other parameters values with `where`, fix more variables, or make the model smaller"
)


class Algebra:
    """The formulas in some parameters, which have no particular values.

    So a formula is 0 only if it always is, and has no sign. Subclasses stand at a point.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self.ring = PolyRing([Symbol(name) for name in names], ZZ)
        self.one = self.ring.one
        self.symbols = {n: Formula(self, g, self.one) for n, g in zip(names, self.ring.gens)}
        self.work = 0
        self._positives: set[Any] = set()

    def assume_positive(self, formula: Symbolic) -> None:
        """Take a formula to be above 0, as a rate is wherever the model is valid."""
        if isinstance(formula, Formula):
            self._positives.add(formula.top * formula.bottom)

    def sign(self, formula: Symbolic) -> int:
        if isinstance(formula, Formula) and self._positives:
            assumed = assumed_sign(formula.top * formula.bottom, self._positives)
            if assumed:
                return assumed
        raise needs_values(formula.names())

    def is_zero(self, formula: Symbolic) -> bool:
        return False

    def is_negative(self, formula: Symbolic) -> bool:
        return False

    def times(self, one: Any, other: Any) -> Any:
        """The product of two polynomials, which counts towards the limit on work."""
        self.work += len(one) * len(other) - 1
        if self.work > limits.FORMULA_WORK:
            raise LimitError(
                "this formula grows too large: it needs more than the limit of "
                f"{limits.FORMULA_WORK:,} products of terms",
                help=_SMALLER,
            )
        return one * other

    def quotient(self, top: Any, bottom: Any) -> Number:
        """A quotient of polynomials in lowest terms: a formula, or else a plain number."""
        if (terms := len(top) + len(bottom)) > limits.FORMULA_TERMS:
            what = "this formula grows too large: it has reached {} terms"
            limits.require(terms, limits.FORMULA_TERMS, what, None, _SMALLER)
        if bottom is not self.one:
            top, bottom = top.cancel(bottom)
            if bottom == self.one:
                bottom = self.one  # A denominator of 1 is recognised by identity.
        if not (top.is_ground and bottom.is_ground):
            return Formula(self, top, bottom)
        return int(top.LC) if bottom is self.one else Fraction(int(top.LC), int(bottom.LC))


class Formula(Symbolic):
    """A quotient of polynomials in the parameters, in lowest terms.

    It is never a constant: arithmetic that cancels every parameter gives a plain number.
    """

    rank = Rank.FORMULA

    def __init__(self, algebra: Algebra, top: Any, bottom: Any) -> None:
        self.algebra: Algebra = algebra
        self.top = top
        self.bottom = bottom

    def _parts(self, number: Number) -> tuple[Any, Any]:
        if isinstance(number, Formula):
            return number.top, number.bottom
        assert not isinstance(number, Symbolic)
        ring = self.algebra.ring
        bottom = self.algebra.one if number.denominator == 1 else ring(number.denominator)
        return ring(number.numerator), bottom

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        (a, b), (c, d) = self._parts(left), self._parts(right)
        times, one = self.algebra.times, self.algebra.one
        if operation is operator.truediv:
            top, bottom = times(a, d), times(b, c)
        elif operation is operator.mul:
            top = times(a, c)
            bottom = one if b is d is one else times(b, d)
        elif b == d:
            top, bottom = operation(a, c), b
        else:
            top, bottom = operation(times(a, d), times(c, b)), times(b, d)
        return self.algebra.quotient(top, bottom)

    def sign(self) -> int:
        return self.algebra.sign(self)

    def is_zero(self) -> bool:
        return self.algebra.is_zero(self)

    def is_negative(self) -> bool:
        return self.algebra.is_negative(self)

    @property
    def denominator(self) -> Number:
        return self.algebra.quotient(self.bottom, self.algebra.one)

    def power(self, times: int) -> Number:
        if len(self.top) > 2 or self.bottom is not self.algebra.one:
            return super().power(times)
        return self.algebra.quotient(self.top**times, self.bottom)  # By the binomial theorem.

    def names(self) -> list[str]:
        degrees = zip(self.algebra.names, self.top.degrees(), self.bottom.degrees())
        return [name for name, above, below in degrees if above or below]

    def factors(self) -> tuple[Fraction, list[tuple[Number, int]]]:
        """A constant, and irreducible polynomials with their powers, whose product this is."""
        (above, tops), (below, bottoms) = self.top.factor_list(), self.bottom.factor_list()
        powers = [*tops, *((factor, -times) for factor, times in bottoms)]
        factors = [(self.algebra.quotient(f, self.algebra.one), times) for f, times in powers]
        return Fraction(int(above), int(below)), factors

    def derivative(self, variable: Any) -> Number:
        if not isinstance(variable, str):
            return 0
        times, symbol = self.algebra.times, self.algebra.symbols[variable].top
        top = times(self.top.diff(symbol), self.bottom) - times(self.top, self.bottom.diff(symbol))
        return self.algebra.quotient(top, times(self.bottom, self.bottom))

    def at(self, values: Values) -> Number:
        point = [values[name] for name in self.algebra.names]

        def evaluated(polynomial: Any) -> Number:
            return total(
                int(coefficient) * product(map(whole_power, point, powers))
                for powers, coefficient in polynomial.terms()
            )

        return divide(evaluated(self.top), evaluated(self.bottom))

    def to_sympy(self) -> Any:
        return self.top.as_expr() / self.bottom.as_expr()

    def __eq__(self, other: object) -> bool:
        """Formulas of two algebras differ, since each algebra gives them signs of its own."""
        if not isinstance(other, Formula) or self.algebra is not other.algebra:
            return False
        return bool(self.top == other.top and self.bottom == other.bottom)

    def __hash__(self) -> int:
        return hash((self.top, self.bottom))

    def __str__(self) -> str:
        return sympy_text(self.to_sympy())

    def __reduce__(self) -> tuple[Any, ...]:
        """SymPy's own polynomials cannot be pickled."""
        return _restored, (self.algebra.names, dict(self.top), dict(self.bottom))


def _restored(names: Sequence[str], top: Any, bottom: Any) -> Number:
    algebra = Algebra(names)
    return algebra.quotient(algebra.ring(top), algebra.ring(bottom))
