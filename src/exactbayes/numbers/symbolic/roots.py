"""Roots of functions of one variable, as atoms whose digits come from a shrinking bracket."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactbayes.base import limits
from exactbayes.numbers.arithmetic import Number, divide, sign, slope, to_sympy
from exactbayes.numbers.symbolic import balls
from exactbayes.numbers.symbolic.closed import (
    added,
    number_of,
    power,
    quotient,
    square_root,
    substituted,
    terms_of,
)
from exactbayes.numbers.symbolic.monomials import Atom, VariableSymbol


class _BoundSymbol(VariableSymbol):
    """The symbol `X`, which is still itself after pickling."""

    def __reduce__(self) -> str:
        return "X"


# The variable of every function whose roots, integral or sum are sought.
X: VariableSymbol = _BoundSymbol("x")
_TRIED_DENOMINATORS = 10**5


class IsolatedRoot(Atom):
    """The only root of `function` between two fractions, at which it has opposite signs."""

    is_known_by_digits = True

    def __init__(self, function: Number, low: Fraction, high: Fraction) -> None:
        super().__init__()
        self.function = function
        self.bracket = low, high
        self._low, self._high = low, high
        self._rises = sign(substituted(function, {X: high})) > 0

    @property
    def identity(self) -> tuple[Any, ...]:
        return self.function, *self.bracket

    @cached_property
    def _slope(self) -> Number:
        return slope(self.function, X)

    def ball(self, *arguments: Any) -> Any:
        from flint import ctx

        bits, spare = ctx.prec, 32
        for _ in range(4 * bits):
            if (self._high - self._low) * 2**bits <= abs(self._low):
                break
            with ctx.workprec(bits + spare):
                if not self._narrow():
                    spare = min(2 * spare, 4 * bits)
        return balls.ball(self._low).union(balls.ball(self._high))

    def _narrow(self) -> bool:
        """Cut the bracket, and take a step of Newton's method. Return whether it shrank."""
        low, high = self._low, self._high
        # Off centre, so as not to land on a root that is a simple fraction.
        point = balls.ball(low + (high - low) * Fraction(511, 1023)).mid()
        middle, _ = balls.ends_of(point)
        value = balls.ball(self.function, {X: point})
        if not low < middle < high or not (value > 0 or value < 0):
            return False
        self._low, self._high = (low, middle) if (value > 0) == self._rises else (middle, high)
        around = balls.ball(low).union(balls.ball(high))
        newton = point - value / balls.ball(self._slope, {X: around})
        if newton.is_finite() and newton.rad() < around.rad():
            least, greatest = balls.ends_of(newton)
            self._low, self._high = max(self._low, least), min(self._high, greatest)
        return True

    def to_sympy(self) -> Any:
        from exactbayes.numbers.symbolic.printing import nsolve

        root = nsolve(to_sympy(self.function), X.to_sympy(), tuple(map(to_sympy, self.bracket)))
        root.number = number_of(self)
        return root

    def __eq__(self, other: object) -> bool:
        """Whether the functions differ by one term as a factor, and the bracket is shared."""
        if self is other or not isinstance(other, IsolatedRoot):
            return self is other
        low, high = self.bracket
        return low <= other._low and other._high <= high and _are_multiples(self, other)

    def __hash__(self) -> int:
        return len(terms_of(self.function))


def _are_multiples(one: IsolatedRoot, other: IsolatedRoot) -> bool:
    """Whether the second function is the first times one term, which is not 0 at its root."""
    first = quotient(dict([next(iter(terms_of(one.function).items()))]))
    for monomial, coefficient in terms_of(other.function).items():
        ratio = divide(quotient({monomial: coefficient}), first)
        if ratio * one.function == other.function:
            near = balls.ball(ratio, {X: other.ball()})
            return bool(near > 0 or near < 0)
    return False


def isolated_root(function: Number, low: Fraction, high: Fraction) -> Number:
    """The only root in a bracket: a fraction if it is a simple one, and else known by digits."""
    root = number_of(IsolatedRoot(function, low, high))
    near, _ = balls.ends_of(next(balls.narrowing(root)))
    simple = near.limit_denominator(_TRIED_DENOMINATORS)
    is_near = low < simple < high and abs(simple - near) * 2**50 <= abs(near) + 1
    if is_near and substituted(function, {X: simple}) == 0:
        return simple
    return root


class AlgebraicRoot(IsolatedRoot):
    """The real root at `index`, counted from the left, of an irreducible polynomial."""

    is_known_by_digits = False

    def __init__(self, coefficients: Sequence[int], index: int, enclosure: Any) -> None:
        x = number_of(X)
        polynomial = added(c * power(x, n) for n, c in enumerate(coefficients))
        super().__init__(polynomial, *balls.ends_of(enclosure))
        self.minimal_polynomial = tuple(coefficients)
        self.index = index

    @property
    def identity(self) -> tuple[Any, ...]:
        return self.index, *self.minimal_polynomial

    def to_sympy(self) -> Any:
        from sympy import Poly, rootof

        return rootof(Poly(self.minimal_polynomial[::-1], X.to_sympy()), self.index)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AlgebraicRoot) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)


def rational_polynomial(coefficients: Sequence[Any]) -> Any:
    """FLINT's polynomial with these fractions as coefficients, from the constant up."""
    from flint import fmpq, fmpq_poly

    return fmpq_poly([fmpq(c.numerator, c.denominator) for c in coefficients])


def algebraic_roots(coefficients: Sequence[Any]) -> list[Number]:
    """The different real roots of a polynomial with rational coefficients, in no order."""
    if len(coefficients) < 3:
        return radical_roots(coefficients) or []
    if coefficients[0] == 0:
        lowest = next(degree for degree, c in enumerate(coefficients) if c != 0)
        return [0, *algebraic_roots(coefficients[lowest:])]
    hint = "give some tables numbers in place of the parameter"
    limits.require(
        len(coefficients) - 1, limits.SOLVE_DEGREE, "this equation has degree {}", None, hint
    )
    roots: list[Number] = []
    for factor, _ in rational_polynomial(coefficients).factor()[1]:
        wholes = list(map(int, factor.numer().coeffs()))
        if (radicals := radical_roots(wholes)) is not None:
            roots += radicals
            continue
        real = sorted(z.real for z, _ in factor.numer().complex_roots() if z.imag.is_zero())
        roots += [number_of(AlgebraicRoot(wholes, *root)) for root in enumerate(real)]
    return roots


def radical_roots(coefficients: Sequence[Number]) -> list[Number] | None:
    """The different real roots of a quadratic or of a·xⁿ + b, and None for other polynomials."""
    *lower, leading = coefficients
    monic = [divide(coefficient, leading) for coefficient in lower]
    if len(monic) < 2:
        return [0 - constant for constant in monic]
    if len(monic) == 2:
        middle = divide(monic[1], -2)
        square = middle * middle - monic[0]
        if (direction := sign(square)) <= 0:
            return [] if direction else [middle]
        return [middle - square_root(square), middle + square_root(square)]
    if any(coefficient != 0 for coefficient in monic[1:]):
        return None
    direction = -sign(monic[0])
    size = power(-direction * monic[0], Fraction(1, len(monic)))
    if len(monic) % 2 or not direction:
        return [direction * size]
    return [0 - size, size] if direction > 0 else []
