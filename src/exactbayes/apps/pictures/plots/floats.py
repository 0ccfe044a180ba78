"""Closed forms as functions of floats, which serve only to draw.

Each term is worked out by its logarithm, so that nothing overflows. Where terms cancel, or a
function has no float form, the value comes from fractions or from balls.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from math import exp, fsum, inf, lgamma, log, nan, prod
from typing import Any, TypeAlias

from exactbayes.apps.pictures.values import as_float
from exactbayes.base.errors import QueryError
from exactbayes.base.text import listed
from exactbayes.numbers.arithmetic import Infinity, Number, Symbolic, is_formula, symbols_of
from exactbayes.numbers.symbolic.balls import ball
from exactbayes.numbers.symbolic.closed import number_of, terms_of
from exactbayes.numbers.symbolic.functions import GammaFunction, Logarithm
from exactbayes.numbers.symbolic.monomials import Atom, Base, Monomial, Power, VariableSymbol

FloatFunction: TypeAlias = Callable[..., float]
# The sign of a value, and the logarithm of its size.
_Logarithmic: TypeAlias = Callable[[Sequence[float]], tuple[float, float]]

# A sum that is less than this share of its largest term has lost too many digits.
_LEAST_SHARE = 1e-7
_PRECISIONS = (128, 1024, 8192)


def position(number: Number) -> float:
    """A constant as a float, which may be infinite."""
    if isinstance(number, Infinity):
        return inf * number.direction
    _require_values(number)
    if (value := as_float(number)) is None:
        raise QueryError("a number here is too large to draw", help="use larger units")
    return value


def _require_values(number: Number) -> None:
    if isinstance(number, Symbolic) and is_formula(number):
        names = number.names()
        raise QueryError(
            f"this picture needs a value for {listed(names)}",
            help=f"add one, as in `where {names[0]} = 1`",
        )


def float_function(
    number: Number, symbols: Sequence[VariableSymbol], is_rough: bool = False
) -> FloatFunction:
    """A number as a function of some symbols. It gives NaN where it has no value.

    One that `is_rough` may lose its digits near 0.
    """
    _require_values(number)
    if not symbols_of(number):
        constant = position(number)
        return lambda *_: constant
    terms = [_term(monomial, factor, symbols) for monomial, factor in terms_of(number).items()]

    def function(*point: float) -> float:
        with suppress(ArithmeticError, ValueError):
            values = [sign * exp(size) for sign, size in (term(point) for term in terms)]
            total = fsum(values)
            if is_rough or abs(total) >= _LEAST_SHARE * max(map(abs, values)):
                return total
        return _precisely(number, dict(zip(symbols, point)))

    return function


def _term(monomial: Monomial, coefficient: Any, symbols: Sequence[VariableSymbol]) -> _Logarithmic:
    exponent = float_function(monomial.exponent, symbols)
    factors = [(_factor(atom, symbols), float(power)) for atom, power in monomial.powers]
    start = log(abs(coefficient.numerator)) - log(coefficient.denominator)

    def term(point: Sequence[float]) -> tuple[float, float]:
        sign, size = 1.0 if coefficient.numerator > 0 else -1.0, start + exponent(*point)
        for factor, power in factors:
            factor_sign, factor_size = factor(point)
            if factor_sign < 0:
                sign *= (-1) ** int(power) if power.is_integer() else nan
            size += power * factor_size
        return sign, size

    return term


def _factor(atom: Atom, symbols: Sequence[VariableSymbol]) -> _Logarithmic:
    if isinstance(atom, VariableSymbol):
        place = symbols.index(atom)
        return lambda point: _logarithmic(point[place])
    if isinstance(atom, Base | Logarithm | GammaFunction):
        argument = float_function(atom.arguments[0], symbols)
        if isinstance(atom, GammaFunction):
            return lambda point: (1, lgamma(argument(*point)))
        if isinstance(atom, Logarithm):
            return lambda point: _logarithmic(log(argument(*point)))
        return lambda point: _logarithmic(argument(*point))
    number = number_of(atom)
    if not atom.symbols:
        constant = _by_balls(number, {})
        return lambda _: constant
    return lambda point: _by_balls(number, dict(zip(symbols, point)))


def _logarithmic(value: float) -> tuple[float, float]:
    return -1 if value < 0 else 1, log(abs(value)) if value else -inf


def _precisely(number: Number, point: Mapping[Any, float]) -> float:
    terms: Mapping[Monomial, Any] = terms_of(number)
    with suppress(ArithmeticError, ValueError):
        if not all(m.exponent == 0 and _are_plain(m.powers) for m in terms):
            sign, size = _by_balls(number, point)
            return sign * exp(size)
        values = (c * prod(Fraction(point[s]) ** n for s, n in m.powers) for m, c in terms.items())
        return float(sum(values))
    return nan


def _are_plain(powers: frozenset[tuple[Atom, Power]]) -> bool:
    return all(isinstance(atom, VariableSymbol) and n.denominator == 1 for atom, n in powers)


def _by_balls(number: Number, point: Mapping[Any, float]) -> tuple[float, float]:
    """The sign of a value, and the logarithm of its size."""
    from flint import arb, ctx

    for bits in _PRECISIONS:
        with ctx.workprec(bits):
            value = ball(number, {symbol: arb(x) for symbol, x in point.items()})
            if value.rel_accuracy_bits() > 40 and value != 0:
                return 1 if value > 0 else -1, float(abs(value).log())
            if value.abs_upper() < 1e-200:
                return 1, -inf
    return 1, nan
