"""The sum of a closed form over one count, between two limits.

A polynomial times r^k has an antidifference of the same form. Over k! it is a tail of the
exponential series, and over k!(n - k)! it is given by the binomial theorem. These run under
`branching`, which decides each sign that varies.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import comb, factorial
from typing import Any

from exactbayes.base import limits as size_limits
from exactbayes.inference.integration.integrals import (
    DivergenceError,
    polynomial_at,
    polynomials_by_exponent,
)
from exactbayes.inference.integration.isolating import Limits
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    Symbolic,
    compare,
    divide,
    is_zero,
    product,
    sign,
    symbols_of,
    whole_power,
)
from exactbayes.numbers.long_numbers import fraction
from exactbayes.numbers.piecewise.slabs import is_whole
from exactbayes.numbers.symbolic.closed import (
    ClosedForm,
    added,
    exp,
    number_of,
    quotient,
    rewritten,
    substituted,
)
from exactbayes.numbers.symbolic.collecting import coefficients_of, collected
from exactbayes.numbers.symbolic.functions import GammaFunction, gamma, general_power
from exactbayes.numbers.symbolic.incomplete import gamma_tail
from exactbayes.numbers.symbolic.monomials import Atom, Monomial, NoClosedFormError, VariableSymbol

# The count from the start of a factorial.
_J = VariableSymbol("j", is_whole=True)


def series(function: Number, symbol: VariableSymbol, limits: Limits) -> Number:
    """The sum from one limit to the other, both included. The lower is not above the upper."""
    if limits.low == limits.high:
        return substituted(function, {symbol: limits.low})
    groups: dict[frozenset[Any], dict[Monomial, Number]] = {}
    for (exponent, powers), coefficient in collected(
        with_factorials_cancelled(function, symbol), symbol
    ).items():
        factorials = frozenset(f for f in powers if isinstance(f[0], GammaFunction))
        groups.setdefault(factorials, {})[Monomial(exponent, powers - factorials)] = coefficient
    return added(
        _over_factorials(parts, symbol, limits, dict(factorials))
        if factorials
        else _of_powers(parts, symbol, limits)
        for factorials, parts in groups.items()
    )


def with_factorials_cancelled(function: Number, symbol: VariableSymbol) -> Number:
    """A function with each factorial above a bar as a multiple of one below, where that is so."""
    if not isinstance(function, ClosedForm):
        return function
    factors = {f for m in function.top for f in m.powers if symbol in f[0].symbols}
    below = {atom for atom, times in factors if times < 0 and isinstance(atom, GammaFunction)}

    def multiple(atom: Atom) -> Number | None:
        if not isinstance(atom, GammaFunction) or atom in below:
            return None
        for other in below:
            gap = atom.arguments[0] - other.arguments[0]
            if not isinstance(gap, Symbolic) and gap > 0 and gap.denominator == 1:
                size_limits.require(
                    int(gap), size_limits.FORMULA_DEGREE, "this has degree {}", None
                )
                return number_of(other) * product(other.arguments[0] + n for n in range(int(gap)))
        return None

    return rewritten(function, multiple)


def _ratio(exponent: Number, symbol: VariableSymbol) -> Number:
    """The r of an exponential that is r^k."""
    coefficients = coefficients_of(exponent, symbol)
    if coefficients is None or len(coefficients) > 2:
        raise NoClosedFormError
    return exp(coefficients[-1])


def _of_powers(parts: Mapping[Monomial, Number], symbol: VariableSymbol, limits: Limits) -> Number:
    """The sum of polynomials times r^k."""
    values = []
    for exponent, polynomial in polynomials_by_exponent(parts, symbol).items():
        ratio = _ratio(exponent, symbol)
        growth = compare(ratio, 1) if isinstance(limits.high - limits.low, Infinity) else None
        is_level = growth == 0 or is_zero(ratio - 1)
        factor = _antidifference(polynomial, 1 if is_level else ratio)
        for side, end in ((1, limits.high + 1), (-1, limits.low)):
            if not isinstance(end, Infinity):
                rise = exp(substituted(exponent, {symbol: end}))
                values.append(side * polynomial_at(factor, end) * rise)
            elif growth != -end.direction:
                raise DivergenceError
    return added(values)


def _antidifference(polynomial: Sequence[Number], ratio: Number) -> list[Number]:
    """The polynomial q with ratio·q(k + 1) - q(k) equal to this one."""
    rise = int(ratio == 1)
    factor: list[Number] = [0] * (len(polynomial) + rise)
    for n in reversed(range(len(polynomial))):
        higher = added(comb(m, n) * factor[m] for m in range(n + rise + 1, len(factor)))
        factor[n + rise] = divide(polynomial[n] - ratio * higher, n + 1 if rise else ratio - 1)
    return factor


def _over_factorials(
    parts: Mapping[Monomial, Number],
    symbol: VariableSymbol,
    limits: Limits,
    factorials: Mapping[Atom, Any],
) -> Number:
    """The sum of polynomials times r^k, over j! or j!(n - j)!, where j is k moved or turned."""
    counts = [atom.arguments[0] - 1 for atom in factorials]
    lines = [coefficients_of(count, symbol) or [] for count in counts]
    are_plain = all(len(line) == 2 and line[1] in (1, -1) for line in lines)
    if set(factorials.values()) != {-1} or not are_plain or not all(map(is_whole, counts)):
        raise NoClosedFormError
    if len(counts) > 2 or (len(counts) == 2 and lines[0][1] == lines[1][1]):
        raise NoClosedFormError
    start, step = max(lines, key=lambda line: line[1] == 1)
    low, high = (start + step * end for end in (limits if step == 1 else limits[::-1]))
    function = added(quotient({monomial: 1}) * factor for monomial, factor in parts.items())
    moved = collected(substituted(function, {symbol: step * (number_of(_J) - start)}), _J)
    values = []
    for exponent, polynomial in polynomials_by_exponent(moved, _J).items():
        ratio = _ratio(exponent, _J)
        for order, coefficient in enumerate(_in_falling_powers(polynomial)):
            if coefficient == 0:
                continue
            if len(counts) == 1:
                part = _exponential_tail(ratio, low - order)
                part -= _exponential_tail(ratio, high + 1 - order)
            else:
                part = _binomial_sum(ratio, added(counts), order, Limits(low, high))
            values.append(coefficient * whole_power(ratio, order) * part)
    return added(values)


def _in_falling_powers(polynomial: Sequence[Number]) -> list[Number]:
    """The coefficients of 1, j, j(j - 1) and so on, by Newton's differences."""
    differences = [polynomial_at(polynomial, point) for point in range(len(polynomial))]
    coefficients: list[Number] = []
    while differences:
        coefficients.append(divide(differences[0], factorial(len(coefficients))))
        differences = [after - before for before, after in pairwise(differences)]
    return coefficients


def _exponential_tail(ratio: Number, start: Number) -> Number:
    """The sum of ratio^j / j! from `start` up, where a negative j adds nothing."""
    if isinstance(start, Infinity):
        return 0
    if sign(start) <= 0:
        return exp(ratio)
    if isinstance(start, Symbolic):
        return exp(ratio) * (1 - gamma_tail(start, ratio))
    terms = int(start)
    size_limits.require(terms - 1, size_limits.LISTED_COUNTS, "this sum has {} terms", None)
    if isinstance(ratio, Symbolic):
        return exp(ratio) - added(divide(whole_power(ratio, j), factorial(j)) for j in range(terms))
    top = bottom = 1  # By Horner's rule in whole numbers, since a gcd at each step would be slow.
    for j in range(terms - 1, 0, -1):
        bottom *= j * ratio.denominator
        top = bottom + top * ratio.numerator
    return exp(ratio) - fraction(top, bottom)


def _binomial_sum(ratio: Number, whole: Number, order: int, limits: Limits) -> Number:
    """The sum of ratio^(j - order) / ((j - order)! (whole - j)!), where j is within the limits."""
    left_out = limits.low, whole - limits.high
    if not symbols_of(whole) or any(map(symbols_of, left_out)):
        raise NoClosedFormError
    below, above = (int(count) for count in left_out)  # type: ignore[arg-type]
    size_limits.require(below + above, size_limits.FORMULA_DEGREE, "this sum has {} terms", None)

    def term(j: Number) -> Number:
        """One term, times whole!. It is a polynomial, which is 0 where j is below the order."""
        few: Any = whole - j if symbols_of(j) else j - order
        ways = divide(product(whole - n for n in range(int(few) + order)), factorial(int(few)))
        return ways * general_power(ratio, j - order)

    full = product(whole - n for n in range(order)) * general_power(1 + ratio, whole - order)
    ends = [*range(order, below), *(whole - n for n in range(above))]
    return divide(full - added(map(term, ends)), gamma(whole + 1))
