"""The integral of a closed form over one variable, between two limits.

A polynomial times the exponential of a quadratic has an antiderivative in exp and erfc. Powers and
logarithms are first moved to start at 0, where they become that by u = exp(w), or else a gamma or a
beta integral. These run under `branching`, which decides each sign that varies.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from math import ceil, comb, lcm
from typing import Any

from exactbayes.base.limits import FORMULA_DEGREE
from exactbayes.inference.integration.contests import BetaTerm, against_betas, against_gamma
from exactbayes.inference.integration.heavy_tails import over_half_lines
from exactbayes.inference.integration.isolating import Limits
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    Symbolic,
    compare,
    divide,
    is_zero,
    sign,
    whole_power,
)
from exactbayes.numbers.piecewise.branching import is_above_zero
from exactbayes.numbers.symbolic.closed import (
    added,
    exp,
    number_of,
    power,
    quotient,
    rewritten,
    square_root,
    substituted,
    terms_of,
)
from exactbayes.numbers.symbolic.collecting import coefficients_of, collected
from exactbayes.numbers.symbolic.functions import (
    PI,
    Logarithm,
    erfc,
    gamma,
    general_power,
    log,
)
from exactbayes.numbers.symbolic.held import (
    FEW_TERMS,
    MOST_RELEASED,
    MOST_WRITTEN_DEGREE,
    multiplied_out,
    short_power,
)
from exactbayes.numbers.symbolic.incomplete import (
    BetaHead,
    GammaTail,
    beta_area,
    beta_constant,
    gamma_tail,
    whole_gamma_tail,
)
from exactbayes.numbers.symbolic.monomials import (
    CONSTANT,
    Atom,
    Base,
    Monomial,
    NoClosedFormError,
    Power,
    VariableSymbol,
    atoms_in,
)

# The distance from the point where a power or a logarithm starts, and its logarithm.
_U = VariableSymbol("u", is_positive=True)
_W = VariableSymbol("w")
_LOG_U = Logarithm(number_of(_U))


class DivergenceError(Exception):
    """An integral or a sum is infinite."""


def integral(function: Number, symbol: VariableSymbol, limits: Limits) -> Number:
    """The integral between two limits, of which the lower is known to be below the upper."""
    if any(_is_rival(atom, symbol) for atom in atoms_in(terms_of(function))):
        return _with_rivals(function, symbol, limits)
    with suppress(NoClosedFormError):
        return _by_origins(function, symbol, limits)
    if (expanded := multiplied_out(function)) is not function:
        with suppress(NoClosedFormError):
            return _by_origins(expanded, symbol, limits)
    return over_half_lines(function, symbol, limits)


def _is_rival(atom: Atom, symbol: VariableSymbol) -> bool:
    """Whether an atom is what is left of a beta or a gamma variable that this is compared with."""
    return isinstance(atom, BetaHead | GammaTail) and symbol in atom.symbols


def _with_rivals(function: Number, symbol: VariableSymbol, limits: Limits) -> Number:
    """The integral of a function that holds incomplete beta or gamma functions."""
    groups: dict[frozenset[tuple[Atom, Power]], dict[Monomial, Number]] = {}
    for (exponent, powers), coefficient in collected(function, symbol).items():
        rivals = frozenset(factor for factor in powers if _is_rival(factor[0], symbol))
        groups.setdefault(rivals, {})[Monomial(exponent, powers - rivals)] = coefficient
    rest = _sum_of(groups.pop(frozenset(), {}))
    values = [_against(parts, rivals, symbol, limits) for rivals, parts in groups.items()]
    return added([*values, integral(rest, symbol, limits) if rest != 0 else 0])


def _against(
    parts: Mapping[Monomial, Number],
    factors: frozenset[tuple[Atom, Power]],
    symbol: VariableSymbol,
    limits: Limits,
) -> Number:
    """The integral of some terms times some incomplete functions, over all of their range."""
    if any(times < 0 or times.denominator > 1 for _, times in factors):
        raise NoClosedFormError
    rivals = [atom for atom, times in factors for _ in range(int(times))]
    x = number_of(symbol)
    if limits == (0, 1) and all(type(r) is BetaHead and r.arguments[2] == x for r in rivals):
        shapes = [(rival.arguments[0], rival.arguments[1]) for rival in rivals]
        return against_betas(_beta_terms(parts, symbol, 0, 1), shapes)
    if limits != (0, INFINITY) or [type(rival) for rival in rivals] != [GammaTail]:
        raise NoClosedFormError
    rival_shape, end = rivals[0].arguments
    values = []
    for (exponent, powers), coefficient in parts.items():
        if dict(powers).keys() - {symbol}:
            raise NoClosedFormError
        shape, rate = dict(powers).get(symbol, 0) + 1, divide(0 - exponent, x)
        values.append(coefficient * against_gamma(shape, rate, rival_shape, divide(end, x)))
    return added(values)


def _sum_of(parts: Mapping[Monomial, Number]) -> Number:
    return added(quotient({monomial: 1}) * factor for monomial, factor in parts.items())


def _by_origins(function: Number, symbol: VariableSymbol, limits: Limits) -> Number:
    groups: dict[frozenset[Number], dict[Monomial, Number]] = {}
    for monomial, coefficient in collected(function, symbol).items():
        groups.setdefault(frozenset(_origins(monomial, symbol)), {})[monomial] = coefficient
    if len(groups) == 2 and frozenset() in groups:
        entire = groups.pop(frozenset())
        next(iter(groups.values())).update(entire)
    values = []
    for origins, parts in groups.items():
        try:
            values.append(_of_group(parts, symbol, limits, list(origins)))
        except DivergenceError:
            if len(groups) > 1:
                raise NoClosedFormError from None  # Another group may cancel this one.
            raise
    return added(values)


def _origins(monomial: Monomial, symbol: VariableSymbol) -> Iterator[Number]:
    """The points at which the base of a power, or the argument of a logarithm, is 0."""
    if monomial.exponent != 0:
        for inner in collected(monomial.exponent, symbol):
            yield from _origins(inner, symbol)
    for atom, times in monomial.powers:
        if atom is symbol:
            if times < 0 or times.denominator > 1:
                yield 0
        elif not isinstance(atom, Base | Logarithm):
            raise NoClosedFormError
        elif line := _as_line(atom, symbol):
            yield divide(0 - line[0], line[1])
        elif len(inner_parts := collected(atom.arguments[0], symbol)) == 1:
            yield 0
            yield from _origins(next(iter(inner_parts)), symbol)
        else:
            raise NoClosedFormError


def _as_line(atom: Atom, symbol: VariableSymbol) -> Sequence[Number] | None:
    """The constant and the slope of an atom's argument, if that is linear."""
    coefficients = coefficients_of(atom.arguments[0], symbol) if atom.arguments else None
    return coefficients if coefficients and len(coefficients) == 2 else None


def _of_group(
    parts: Mapping[Monomial, Number], symbol: VariableSymbol, limits: Limits, origins: list[Number]
) -> Number:
    if not origins:
        return _of_entire(parts, symbol, limits)
    if len(origins) > 2:
        raise NoClosedFormError
    if len(origins) == 2:
        first, second = origins if compare(*origins) < 0 else origins[::-1]
        return _between_origins(parts, symbol, limits, first, second)
    [origin] = origins
    is_plain = limits == (0, origin) or _is_rational(parts, *limits, origin)
    if origin != 0 and (is_plain or _is_long(parts)):
        # A whole power of the variable would otherwise be multiplied out.
        with suppress(NoClosedFormError):
            return _between_origins(parts, symbol, limits, 0, origin)
    if origin != 0 and any(sum(n > MOST_RELEASED for _, n in m.powers) > 1 for m in parts):
        raise NoClosedFormError  # One high power would give many terms, each with the other.
    function = _sum_of(parts)
    values = []
    for side, (near, far) in ((1, limits), (-1, limits[::-1])):
        if is_above_zero(side * (far - origin)):
            start = side * (near - origin) if side * compare(near, origin) > 0 else 0
            moved = _moved(function, symbol, origin, side)
            values.append(_from_origin(moved, Limits(start, side * (far - origin))))
    return added(values)


def _is_rational(monomials: Iterable[Monomial], *points: Number) -> bool:
    """Whether some monomials have only whole powers, and some points are fractions."""
    return not any(isinstance(point, Symbolic) for point in points) and all(
        exponent == 0 and all(times.denominator == 1 for _, times in powers)
        for exponent, powers in monomials
    )


def _is_long(monomials: Collection[Monomial]) -> bool:
    """Whether a few monomials would be a polynomial of high degree, once multiplied out."""
    degree = max(sum(times for _, times in monomial.powers) for monomial in monomials)
    return len(monomials) <= FEW_TERMS and degree > MOST_WRITTEN_DEGREE


def _moved(function: Number, symbol: VariableSymbol, origin: Number, scale: Number) -> Number:
    """A function of u, where the variable is `origin + scale * u`."""
    step = scale * number_of(_U)

    def replace(atom: Atom) -> Number | None:
        if atom is symbol:
            return origin + step
        line = _as_line(atom, symbol) if symbol in atom.symbols else None
        # A quotient by a sum does not cancel of itself, so this 0 is put in by name.
        is_at_origin = line and divide(0 - line[0], line[1]) == origin
        return atom.applied(line[1] * step) if line and is_at_origin else None

    return rewritten(function, replace)


def _of_entire(parts: Mapping[Monomial, Number], symbol: VariableSymbol, limits: Limits) -> Number:
    """The integral of polynomials times exponentials."""
    return added(
        _of_exponential(polynomial, *_slopes(exponent, symbol), limits)
        for exponent, polynomial in polynomials_by_exponent(parts, symbol).items()
    )


def polynomials_by_exponent(
    parts: Mapping[Monomial, Number], symbol: VariableSymbol
) -> dict[Number, list[Number]]:
    """The coefficients, from the constant up, of the polynomial beside each exponential."""
    polynomials: dict[Number, list[Number]] = {}
    for (exponent, powers), coefficient in parts.items():
        degree = dict(powers).get(symbol, 0)
        if len(powers) > (degree != 0) or degree < 0 or degree.denominator > 1:
            raise NoClosedFormError
        polynomial = polynomials.setdefault(exponent, [])
        polynomial += [0] * (int(degree) + 1 - len(polynomial))
        polynomial[int(degree)] = coefficient
    return polynomials


def _slopes(exponent: Number, symbol: VariableSymbol) -> tuple[Number, Number]:
    """The coefficients of x and of x² in an exponent."""
    coefficients = coefficients_of(exponent, symbol)
    if coefficients is None or len(coefficients) > 3:
        raise NoClosedFormError
    _, linear, square, *_ = *coefficients, 0, 0
    return linear, square


def _of_exponential(
    polynomial: Sequence[Number], linear: Number, square: Number, limits: Limits
) -> Number:
    """The integral of a polynomial times exp(linear·x + square·x²).

    The antiderivative is that exponential times another polynomial, plus a multiple of erfc.
    """
    rest = list(polynomial)
    tails: Number = 0
    if not is_zero(square):
        if sign(square) > 0:
            is_endless = any(isinstance(end, Infinity) for end in limits)
            raise DivergenceError if is_endless else NoClosedFormError
        factor: list[Number] = [0] * len(rest)
        for n in range(len(rest) - 1, 0, -1):
            factor[n - 1] = divide(rest[n], 2 * square)
            rest[n - 1] -= linear * factor[n - 1]
            if n > 1:
                rest[n - 2] -= (n - 1) * factor[n - 1]
        tails = rest[0] * _bell_area(linear, 0 - square, limits) if rest[0] != 0 else 0
    elif not is_zero(linear):
        if _is_gamma_integral(polynomial, linear, limits):
            return _by_gamma_tails(polynomial, 0 - linear, limits)
        factor = [0] * (len(rest) + 1)
        for n in reversed(range(len(rest))):
            factor[n] = divide(rest[n] - (n + 1) * factor[n + 1], linear)
    else:
        factor = [0, *(divide(coefficient, n) for n, coefficient in enumerate(rest, 1))]

    def at(end: Number) -> Number:
        if not isinstance(end, Infinity):
            value = polynomial_at(factor, end)
            return value * exp((linear + square * end) * end) if value != 0 else 0
        if is_zero(square) and end.direction * sign(linear) >= 0:
            raise DivergenceError
        return 0

    return added([at(limits.high), 0 - at(limits.low), tails])


def _is_gamma_integral(polynomial: Sequence[Number], linear: Number, limits: Limits) -> bool:
    """Whether it falls off over the half line, or is a few high powers that do on a part of it."""
    if limits == (0, INFINITY) and not isinstance(linear, Symbolic):
        return linear < 0
    if len(polynomial) <= MOST_WRITTEN_DEGREE or sum(c != 0 for c in polynomial) > FEW_TERMS:
        return False
    return sign(linear) < 0 and sign(limits.low) >= 0


def _by_gamma_tails(polynomial: Sequence[Number], rate: Number, limits: Limits) -> Number:
    """The integral of a polynomial times exp(-rate·x), without its long antiderivative."""
    first, lowest = next(((n, c) for n, c in enumerate(polynomial, 1) if c != 0), (1, 1))
    # The terms share a long factor, which is taken out so that they are short while they are added.
    shared = 1 if isinstance(lowest, Symbolic) else lowest
    rising: Number = 1
    values = []
    for shape, coefficient in enumerate(polynomial[first - 1 :], first):
        if coefficient != 0:
            low, high = (whole_gamma_tail(shape, rate * end) for end in limits)
            values.append(divide(coefficient, shared) * rising * (low - high))
        rising = divide(rising * shape, rate)
    return divide(shared, divide(whole_power(rate, first), gamma(first))) * added(values)


def polynomial_at(coefficients: Sequence[Number], point: Number) -> Number:
    """The value of a polynomial, whose coefficients run from the constant up."""
    terms = dict(terms_of(point))
    start = terms.pop(CONSTANT, 0)
    if not any(isinstance(n, Symbolic) for n in (start, *terms.values(), *coefficients)):
        match [(exponent, *powers, scale) for (exponent, powers), scale in terms.items()]:
            case [(0, (VariableSymbol() as symbol, 1), scale)]:
                return _in_powers_of(symbol, scale, _shifted(coefficients, start))
    value: Number = 0
    for coefficient in reversed(coefficients):
        value = value * point + coefficient if value != 0 else coefficient
    return value


def _shifted(coefficients: Sequence[Any], start: Any) -> list[Number]:
    """The coefficients of p(start + t), by Horner's rule in whole numbers."""
    if start == 0:
        return list(coefficients)
    degree, common = len(coefficients) - 1, lcm(*(c.denominator for c in coefficients))
    scales = [common * start.denominator ** (degree - n) for n in range(degree + 1)]
    wholes = [c.numerator * (scale // c.denominator) for c, scale in zip(coefficients, scales)]
    top = start.numerator
    for done in range(degree):
        for n in range(degree - 1, done - 1, -1):
            wholes[n] += top * wholes[n + 1]
    return list(map(Fraction, wholes, scales))


def _in_powers_of(symbol: VariableSymbol, scale: Any, coefficients: Sequence[Number]) -> Number:
    """A polynomial's value at a multiple of a variable."""
    terms = {}
    for n, coefficient in enumerate(coefficients):
        if coefficient != 0:
            monomial = Monomial(0, frozenset([(symbol, n)])) if n else CONSTANT
            terms[monomial] = coefficient if scale == 1 else coefficient * scale**n
    return quotient(terms)


def _bell_area(linear: Number, curvature: Number, limits: Limits) -> Number:
    """The integral of exp(linear·x - curvature·x²), by completing the square."""
    middle, root = divide(linear, 2 * curvature), square_root(curvature)
    above_low, above_high = (
        1 - end.direction if isinstance(end, Infinity) else erfc(root * (end - middle))
        for end in limits
    )
    height = exp(divide(linear * middle, 2))
    return divide(height * square_root(PI), 2 * root) * (above_low - above_high)


def _from_origin(function: Number, limits: Limits) -> Number:
    """The integral of a function of u, between limits that are not negative."""
    values, in_logarithms = [], []
    for monomial, coefficient in collected(function, _U).items():
        growth = collected(monomial.exponent, _U)
        degree = growth.pop(Monomial(0, frozenset([(_LOG_U, 1)])), 0)
        degree += dict(monomial.powers).get(_U, 0)
        if all(m.exponent == 0 and dict(m.powers).keys() <= {_LOG_U} for m in growth):
            in_logarithms.append(quotient({monomial: 1}) * coefficient)
        elif dict(monomial.powers).keys() <= {_U}:
            values.append(coefficient * _of_power_and_exponential(degree, growth, limits))
        else:
            raise NoClosedFormError
    if in_logarithms:
        u = exp(number_of(_W))
        parts = collected(substituted(added(in_logarithms), {_U: u}) * u, _W)
        low = 0 - INFINITY if limits.low == 0 else log(limits.low)
        high = INFINITY if isinstance(limits.high, Infinity) else log(limits.high)
        values.append(_of_entire(parts, _W, Limits(low, high)))
    return added(values)


def _of_power_and_exponential(
    degree: Number, growth: Mapping[Monomial, Number], limits: Limits
) -> Number:
    """The integral of u^degree times an exponential, whose exponent has the terms of `growth`."""
    exponent = _sum_of(growth)
    is_natural = not isinstance(degree, Symbolic) and degree >= 0 and degree.denominator == 1
    if is_natural and len(coefficients_of(exponent, _U) or "more") <= 3:
        return _of_exponential([0] * int(degree) + [1], *_slopes(exponent, _U), limits)  # type: ignore[arg-type]
    match [(monomial.exponent, *monomial.powers) for monomial in growth]:
        case [(0, (atom, times))] if atom is _U:
            [rate] = (0 - factor for factor in growth.values())
        case _:
            raise NoClosedFormError
    # With v = rate·u^times, it is the gamma integral of this shape.
    shape = divide(degree + 1, times)
    if sign(rate) <= 0 or sign(shape) <= 0:
        raise NoClosedFormError

    def tail(end: Number) -> Number:
        if end == 0 or isinstance(end, Infinity):
            return int((end == 0) == (times > 0))
        return gamma_tail(shape, rate * power(end, times))

    whole = divide(gamma(shape) * general_power(rate, 0 - shape), times)
    return whole * (tail(limits.low) - tail(limits.high))


def _between_origins(
    parts: Mapping[Monomial, Number],
    symbol: VariableSymbol,
    limits: Limits,
    first: Number,
    second: Number,
) -> Number:
    """The integral of powers of the distances to two points, over a range between them."""
    if (
        compare(first, second) >= 0
        or compare(limits.low, first) < 0
        or compare(limits.high, second) > 0
    ):
        raise NoClosedFormError
    width = second - first
    low, high = (1 if end == second else divide(end - first, width) for end in limits)
    terms = _beta_terms(parts, symbol, first, second)
    if any(not isinstance(b, Symbolic) and b <= 0 for _, b, _ in terms):
        terms = _about_second(terms)
    if any(sign(a) <= 0 or sign(b) <= 0 for a, b, _ in terms):
        raise NoClosedFormError
    return width * added(
        factor * divide(beta_area(a, b, low, high), beta_constant(a, b)) for a, b, factor in terms
    )


def _beta_terms(
    parts: Mapping[Monomial, Number], symbol: VariableSymbol, first: Number, second: Number
) -> list[BetaTerm]:
    """Some terms in u, which runs from 0 at the first point to 1 at the second."""
    width = second - first
    terms: list[BetaTerm] = []
    for monomial, coefficient in parts.items():
        a: Number = 1
        b: Number = 1
        degree = 0
        for (constant, slope), times in _powers_of_lines(monomial, symbol):
            origin = divide(0 - constant, slope)
            if origin == first:
                a, coefficient = a + times, coefficient * short_power(slope * width, times)
            elif origin == second:
                b, coefficient = b + times, coefficient * short_power(0 - slope * width, times)
            elif (constant, slope) == (0, 1) and type(times) is int and times > 0:
                degree += times
            else:
                raise NoClosedFormError
        for n in range(degree + 1):
            scale = comb(degree, n) * whole_power(first, degree - n) * whole_power(width, n)
            terms.append((a + n, b, coefficient * scale))
    return terms


def _about_second(terms: Iterable[BetaTerm]) -> list[BetaTerm]:
    """The same terms with whole powers of u written in 1 - u, so that a pole at 1 may cancel."""
    factors: dict[tuple[Number, Number], list[Number]] = {}
    for a, b, factor in terms:
        degree = 0 if isinstance(a, Symbolic) else max(ceil(a) - 1, 0)
        if degree > FORMULA_DEGREE:
            raise NoClosedFormError
        for n in range(degree + 1):
            factors.setdefault((a - degree, b + n), []).append((-1) ** n * comb(degree, n) * factor)
    return [(a, b, factor) for (a, b), each in factors.items() if (factor := added(each)) != 0]


def _powers_of_lines(
    monomial: Monomial, symbol: VariableSymbol
) -> Iterator[tuple[Sequence[Number], Number]]:
    """Each factor of a monomial, as the coefficients of a linear function and its power."""
    factors: list[tuple[Atom, Number]] = list(monomial.powers)
    if any(isinstance(atom, Logarithm) for atom, _ in factors):
        raise NoClosedFormError
    for inner, times in collected(monomial.exponent, symbol).items():
        match inner.exponent, *inner.powers:
            case 0, (Logarithm() as logarithm, 1):
                factors.append((logarithm, times))
            case _:
                raise NoClosedFormError
    for atom, times in factors:
        if not (line := [0, 1] if atom is symbol else _as_line(atom, symbol)):
            raise NoClosedFormError
        yield line, times
