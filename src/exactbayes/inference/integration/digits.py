"""The last integral or sum of a part, where it has no closed form and is known by its digits."""

from itertools import pairwise

from exactbayes.base import limits as size_limits
from exactbayes.base.text import listed
from exactbayes.inference.integration.integrals import DivergenceError
from exactbayes.inference.integration.isolating import Limits
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    Symbolic,
    UndefinedError,
    compare,
    divide,
    is_formula,
    needs_values,
    symbols_of,
)
from exactbayes.numbers.symbolic.closed import added, number_of, quotient, substituted, terms_of
from exactbayes.numbers.symbolic.collecting import coefficients_of, split_term
from exactbayes.numbers.symbolic.line import in_order
from exactbayes.numbers.symbolic.monomials import Base, Monomial, NoClosedFormError, VariableSymbol
from exactbayes.numbers.symbolic.quadrature import proved_integral, proved_sum
from exactbayes.numbers.symbolic.zeros import sign_chart


def by_digits(function: Number, symbol: VariableSymbol, limits: Limits) -> Number:
    """The integral or the sum of a function. Only its constant factors may have other unknowns."""
    if (shared := _shared_digits(function)) != 1:
        function = divide(function, shared)
    groups: dict[Number, list[Number]] = {}
    for monomial, coefficient in terms_of(function).items():
        varying, rest = split_term(monomial, symbol)
        constant = quotient({rest: 1})
        outside = constant if symbols_of(constant) or is_formula(constant) else 1
        inside = quotient({monomial if outside == 1 else varying: 1})
        if isinstance(coefficient, Symbolic):
            outside, coefficient = outside * coefficient, 1
        groups.setdefault(outside, []).append(inside * coefficient)
    totals = (factor * _proved(added(terms), symbol, limits) for factor, terms in groups.items())
    return shared * added(totals)


def _shared_digits(function: Number) -> Number:
    """The constant factor of every term that is itself known by digits.

    Inside an integral, it would be worked out anew at each greater precision.
    """
    factors = [
        frozenset(f for f in powers if not f[0].symbols and _is_by_digits(number_of(f[0])))
        for _, powers in terms_of(function)
    ]
    return quotient({Monomial(0, frozenset.intersection(*factors)): 1}) if factors else 1


def _is_by_digits(number: Number) -> bool:
    return isinstance(number, Symbolic) and number.is_known_by_digits


def _proved(function: Number, symbol: VariableSymbol, limits: Limits) -> Number:
    for number in (function, *limits):
        if isinstance(number, Symbolic) and is_formula(number):
            raise needs_values(number.names(), ", since this has no closed form")
        if others := sorted(other.name for other in symbols_of(number) if other is not symbol):
            raise NoClosedFormError(
                f"the integral or sum over {symbol.name} has no closed form in {listed(others)}",
                f"ask at one value of {others[0]}",
            )
    if symbol.is_whole:
        value = _endless_sum(function, symbol, limits)
    else:
        ends = pairwise([limits.low, *_poles(function, symbol, limits), limits.high])
        value = _joined([proved_integral(function, symbol, low, high) for low, high in ends])
    if isinstance(value, Infinity):
        raise DivergenceError
    return value


def _poles(function: Number, symbol: VariableSymbol, limits: Limits) -> list[Number]:
    """The points between the limits, in order, at which a divisor of degree 1 or 2 is 0."""
    zeros = []
    for atom in {atom for _, powers in terms_of(function) for atom, times in powers if times < 0}:
        divisor = atom.arguments[0] if isinstance(atom, Base) else number_of(atom)
        if len(coefficients_of(divisor, symbol) or ()) in (2, 3):
            points, signs = sign_chart(divisor, symbol)
            zeros += [point for point, side in zip(points, signs[1::2]) if side == 0]
    return in_order(z for z in zeros if compare(limits.low, z) < 0 < compare(limits.high, z))


def _joined(integrals: list[Number]) -> Number:
    """The total of the integrals over ranges that meet."""
    infinities = {value for value in integrals if isinstance(value, Infinity)}
    if len(infinities) > 1:
        raise UndefinedError("this integral has no value: its parts give oo and -oo")
    return infinities.pop() if infinities else added(integrals)


def _endless_sum(function: Number, symbol: VariableSymbol, limits: Limits) -> Number:
    low, high = limits
    if not isinstance(low, Infinity):
        if isinstance(high, Infinity):
            return proved_sum(function, symbol, int(low))  # type: ignore[arg-type]
        values = range(int(low), int(high) + 1)  # type: ignore[arg-type]
        size_limits.require(len(values), size_limits.LISTED_COUNTS, "this sum has {} terms", None)
        return added(substituted(function, {symbol: value}) for value in values)
    mirrored = substituted(function, {symbol: 0 - number_of(symbol)})
    if not isinstance(high, Infinity):
        return _endless_sum(mirrored, symbol, Limits(0 - high))
    halves = _endless_sum(function, symbol, Limits(0)), _endless_sum(mirrored, symbol, Limits(1))
    return INFINITY if any(isinstance(half, Infinity) for half in halves) else halves[0] + halves[1]
