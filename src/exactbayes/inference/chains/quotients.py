"""Formulas and closed forms as quotients of FLINT's polynomials, which stay in lowest terms."""

from collections.abc import Collection, Iterable
from typing import Any

from flint import fmpz_mpoly_ctx

from exactbayes.base import limits
from exactbayes.inference.chains.budget import fraction_cost
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    divide,
    product,
    total,
    whole_power,
)
from exactbayes.numbers.symbolic.closed import ClosedForm, quotient
from exactbayes.numbers.symbolic.formula import Formula


class _Quotient:
    """Two polynomials with no common factor. The bottom's first coefficient is positive."""

    def __init__(self, top: Any, bottom: Any) -> None:
        common = top.gcd(bottom)
        common = -common if bottom.leading_coefficient() < 0 else common
        self.top, self.bottom = top / common, bottom / common

    def __add__(self, other: "_Quotient") -> "_Quotient":
        if self.bottom == other.bottom:
            return _Quotient(self.top + other.top, self.bottom)
        top = self.top * other.bottom + other.top * self.bottom
        return _Quotient(top, self.bottom * other.bottom)

    def __sub__(self, other: "_Quotient") -> "_Quotient":
        return self + _Quotient(-other.top, other.bottom)

    def __mul__(self, other: "_Quotient") -> "_Quotient":
        return _Quotient(self.top * other.top, self.bottom * other.bottom)

    def __truediv__(self, other: "_Quotient") -> "_Quotient":
        return _Quotient(self.top * other.bottom, self.bottom * other.top)

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Quotient) and (self.top, self.bottom) == (other.top, other.bottom)


class PolynomialQuotients:
    """The field with a letter for each parameter and each irrational term in some numbers."""

    def __init__(self, numbers: Collection[Number]) -> None:
        parts = dict.fromkeys(part for number in numbers for part in _symbolic_parts(number))
        self._algebra = next((p.algebra for p in parts if isinstance(p, Formula)), None)
        self._irrationals = [part for part in parts if not isinstance(part, Formula)]
        parameters = self._algebra.symbols.values() if self._algebra else ()
        self._meanings: list[Number] = [*parameters, *self._irrationals]
        self._ring: Any = fmpz_mpoly_ctx.get(("x", len(self._meanings)), "lex")
        self._letters = dict(zip(self._meanings, self._ring.gens()))
        self._lifted: dict[Number, _Quotient] = {}

    def lift(self, number: Number) -> _Quotient:
        if number not in self._lifted:
            self._lifted[number] = self._as_quotient(number)
        return self._lifted[number]

    def _as_quotient(self, number: Number) -> _Quotient:
        constant = self._ring.constant
        if not isinstance(number, Symbolic):
            return _Quotient(constant(number.numerator), constant(number.denominator))
        if isinstance(number, Formula):
            return _Quotient(self._polynomial(number.top), self._polynomial(number.bottom))
        if number in self._letters:
            return _Quotient(self._letters[number], constant(1))
        assert isinstance(number, ClosedForm)
        top, bottom = (
            sum((self.lift(c) * self.lift(quotient({m: 1})) for m, c in part.items()), self.lift(0))
            for part in (number.top, number.bottom)
        )
        return top / bottom

    def _polynomial(self, terms: Any) -> Any:
        padding = (0,) * len(self._irrationals)
        return self._ring.from_dict({(*powers, *padding): int(c) for powers, c in terms.items()})

    def lower(self, value: _Quotient) -> Number:
        what, hint = "this formula has {} terms", "use fewer states, or give parameters fractions"
        limits.require(len(value.top) + len(value.bottom), limits.FORMULA_TERMS, what, None, hint)
        top, bottom = (
            {tuple(map(int, powers)): int(c) for powers, c in part.terms()}
            for part in (value.top, value.bottom)
        )
        is_constant = value.top.is_constant() and value.bottom.is_constant()
        if self._irrationals or is_constant or not self._algebra:
            return divide(self._evaluated(top), self._evaluated(bottom))
        ring, one = self._algebra.ring, self._algebra.one
        return Formula(self._algebra, ring(top), one if value.bottom.is_one() else ring(bottom))

    def _evaluated(self, terms: dict[tuple[int, ...], int]) -> Number:
        return total(
            c * product(map(whole_power, self._meanings, powers)) for powers, c in terms.items()
        )

    def cost(self, value: _Quotient) -> int:
        terms = len(value.top) + len(value.bottom)
        bits = max(c.bit_length() for c in (*value.top.coeffs(), *value.bottom.coeffs()))
        letters = sum(map(any, zip(value.top.degrees(), value.bottom.degrees())))
        return 10_000 + fraction_cost(terms * (bits + 64)) + 50 * terms**2 * (letters > 1)


def _symbolic_parts(number: Number) -> Iterable[Symbolic]:
    """The formulas, and the terms without their coefficients, that make up a number."""
    if not isinstance(number, ClosedForm):
        return [number] if isinstance(number, Symbolic) else []
    terms = (term for part in (number.top, number.bottom) for term in part.items())
    return [n for m, c in terms for n in (c, quotient({m: 1})) if isinstance(n, Symbolic)]
