"""Where a closed form in one variable is negative, zero and positive.

The line is first cut where some atom's domain ends. Between those points a zero is found in closed
form if the function is a polynomial in the variable, or in one function of it that can be undone.
Otherwise Rolle's theorem isolates it: the zeros of a derivative cut the range into parts on which
the function is monotonic, and differentiating wears terms away. Its digits can then be proved.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from math import gcd, lcm
from typing import Any, NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import LimitError
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    Symbolic,
    UndefinedError,
    compare,
    divide,
    sign,
    slope,
    symbols_of,
)
from exactbayes.numbers.symbolic.asymptotics import limit
from exactbayes.numbers.symbolic.closed import (
    ClosedForm,
    added,
    exp,
    number_of,
    power,
    quotient,
    substituted,
    terms_of,
)
from exactbayes.numbers.symbolic.collecting import collected, split_term, without_denominators
from exactbayes.numbers.symbolic.functions import Logarithm, NormalTail, inverse_erfc, log
from exactbayes.numbers.symbolic.line import between, in_order
from exactbayes.numbers.symbolic.monomials import (
    Atom,
    Base,
    Monomial,
    NoClosedFormError,
    VariableSymbol,
    evident_sign,
)
from exactbayes.numbers.symbolic.roots import (
    X,
    algebraic_roots,
    isolated_root,
    radical_roots,
    rational_polynomial,
)

# Derivatives times terms. Past this, differentiating is adding terms and not wearing them away.
_MOST_WORK = 5_000


class SignChart(NamedTuple):
    """A function's sign all along the line, which is None where it has no value.

    `signs` alternate between ranges and `points`, and start with the range left of them all.
    """

    points: Sequence[Number]
    signs: Sequence[int | None]

    def sign_at(self, point: Number) -> int | None:
        for place, cut in enumerate(self.points):
            if (side := compare(point, cut)) <= 0:
                return self.signs[2 * place + 1 + side]
        return self.signs[-1]


def sign_chart(function: Number, symbol: VariableSymbol) -> SignChart:
    """The chart of a function that has no other variable, and no parameter."""
    function = function if symbol is X else substituted(function, {symbol: number_of(X)})
    numerator, divisors = without_denominators(function, X)
    poles = [pole for divisor, _ in divisors for pole in _zeros(divisor)]
    zeros = _zeros(numerator)
    edges = edges_of(function)
    points = in_order([*edges, *zeros])
    ranges = [_sign_at(function, between(*ends)) for ends in pairwise(_with_ends(points))]
    signs = ranges[:1]
    for point, after in zip(points, ranges[1:]):
        if point in poles:
            signs.append(None)
        elif point in edges:
            signs.append(_sign_at(function, point))
        else:
            signs.append(None if after is None else 0)
        signs.append(after)
    return SignChart(points, signs)


def _with_ends(points: Sequence[Number]) -> list[Number]:
    return [0 - INFINITY, *points, INFINITY]


def _zeros(function: Number) -> list[Number]:
    """The zeros of a function, but for those at which its domain ends."""
    return [
        zero
        for low, high in pairwise(_with_ends(edges_of(function)))
        if _value_at(function, between(low, high)) is not None
        for zero in zeros_between(function, low, high)
    ]


def _value_at(function: Number, point: Number) -> Number | None:
    try:
        return substituted(function, {X: point})
    except UndefinedError:
        return None


def _sign_at(function: Number, point: Number) -> int | None:
    value = _value_at(function, point)
    return None if value is None else sign(value)


def edges_of(function: Number) -> list[Number]:
    """The points between which a function is either analytic or has no value."""
    points: list[Number] = []
    # The atoms that divide, or are under a root.
    restricted = set()
    for exponent, powers in terms_of(function):
        points += edges_of(exponent) if symbols_of(exponent) else []
        restricted |= {atom for atom, times in powers if times < 0 or times.denominator > 1}
    if X in restricted:
        points.append(0)
    for atom in function.atoms if isinstance(function, ClosedForm) else ():
        if atom.symbols and atom is not X:
            for argument in atom.arguments:
                points += edges_of(argument)
            extra = [number_of(atom)] if atom in restricted and not isinstance(atom, Base) else []
            for edge in (*atom.edges, *extra):
                points += sign_chart(edge, X).points
    return in_order(points)


def zeros_between(function: Number, low: Number, high: Number, depth: int = 0) -> list[Number]:
    """The zeros, in order, of a function of `X` that is analytic between two ends."""
    if X not in symbols_of(function) or evident_sign(terms_of(function)):
        return []
    cleared, _ = without_denominators(function, X)
    if X not in symbols_of(cleared):
        return []
    common, rest = _common_polynomial(cleared)
    if (closed := _closed_zeros(rest, low, high)) is None:
        closed = _by_rolle(rest if len(common) > 1 else function, low, high, depth)
    inside = (z for z in algebraic_roots(common) + closed if compare(low, z) < 0 < compare(high, z))
    return in_order(inside)


def only_zero_between(function: Number, low: Number, high: Number) -> Number:
    """The zero of a function of `X` that rises through 0 between two ends."""
    with suppress(LimitError):
        for zero in _closed_zeros(without_denominators(function, X)[0], low, high) or ():
            if compare(low, zero) < 0 < compare(high, zero):
                return zero
    return _crossing(function, low, high, 1)


def _common_polynomial(function: Number) -> tuple[list[Any], Number]:
    """The greatest factor that is a rational polynomial, by its coefficients, and the rest."""
    groups: dict[Monomial, dict[int, Any]] = {}
    for (exponent, powers), coefficient in terms_of(function).items():
        others = dict(powers)
        degree = 0 if others.get(X, 0).denominator > 1 else int(others.pop(X, 0))
        groups.setdefault(Monomial(exponent, frozenset(others.items())), {})[degree] = coefficient
    lists = [[group.get(n, 0) for n in range(max(group) + 1)] for group in groups.values()]
    if len(lists) == 1:
        return lists[0], quotient(dict.fromkeys(groups, 1))
    if min(map(len, lists)) == 1:
        return [1], function
    polynomials = list(map(rational_polynomial, lists))
    common = reduce(lambda one, other: one.gcd(other), polynomials)
    rest = added(
        quotient({monomial: 1}) * number_of(X, degree) * coefficient
        for monomial, polynomial in zip(groups, polynomials)
        for degree, coefficient in enumerate(_fractions(polynomial // common))
    )
    return _fractions(common), rest


def _fractions(polynomial: Any) -> list[Fraction]:
    return [Fraction(int(c.p), int(c.q)) for c in polynomial.coeffs()]


def _closed_zeros(function: Number, low: Number, high: Number) -> list[Number] | None:
    """The zeros of a polynomial in one function of `X`, or None if it is no such thing."""
    if X not in symbols_of(function):
        return []
    by_part = collected(function, X)
    if len(by_part) == 1:
        [(_, powers)] = by_part
        atoms = [atom for atom, _ in powers if not atom.is_positive and not isinstance(atom, Base)]
        if len(atoms) != 1 or powers != {(atoms[0], 1)}:
            return [z for atom in atoms for z in zeros_between(number_of(atom), low, high)]
    found = _as_polynomial(by_part)
    if found is None:
        return None
    unit, coefficients = found
    are_rational = not any(isinstance(c, Symbolic) for c in coefficients)
    values = algebraic_roots(coefficients) if are_rational else radical_roots(coefficients)
    if values is None:
        return None
    zeros = []
    for value in values:
        if (equation := undone(unit, value)) is None:
            return None
        zeros += (
            [value]
            if unit == Monomial(0, frozenset([(X, 1)]))
            else zeros_between(equation, low, high)
        )
    return zeros


def _as_polynomial(by_part: dict[Monomial, Number]) -> tuple[Monomial, list[Number]] | None:
    """A sum as a polynomial in one `unit`: an exponential, or a power of one atom."""
    first = next(iter(by_part))
    steps: list[Any]
    if len({monomial.powers for monomial in by_part}) == 1 and len(by_part) > 1:
        if not all(atom.is_positive or isinstance(atom, Base) for atom, _ in first.powers):
            return None
        gaps = [monomial.exponent - first.exponent for monomial in by_part]
        steps = [divide(gap, gaps[1]) for gap in gaps]
        if any(isinstance(step, Symbolic) for step in steps):
            return None
        stride = _stride(steps)
        unit = Monomial(gaps[1] * stride)
    else:
        atoms = {atom for monomial in by_part for atom, _ in monomial.powers}
        if len(atoms) != 1 or len({monomial.exponent for monomial in by_part}) > 1:
            return None
        [atom] = atoms
        steps = [dict(monomial.powers).get(atom, 0) for monomial in by_part]
        stride = Fraction(1, _stride(steps).denominator)
        unit = Monomial(0, frozenset([(atom, stride)]))
    lowest = min(0, *steps)
    degrees = [int((step - lowest) / stride) for step in steps]
    if max(degrees) > limits.SOLVE_DEGREE:
        return None
    by_degree = dict(zip(degrees, by_part.values()))
    return unit, [by_degree.get(degree, 0) for degree in range(max(degrees) + 1)]


def _stride(steps: Iterable[Any]) -> Fraction:
    """The greatest fraction of which all of these are whole multiples."""
    tops, bottoms = zip(*(step.as_integer_ratio() for step in steps))
    return Fraction(gcd(*tops), lcm(*bottoms))


def undone(unit: Monomial, value: Number) -> Number | None:
    """A simpler function that has the sign of `unit - value`, or None if there is none.

    The unit is an exponential, an atom or an atom's root.
    """
    if not unit.powers:
        return unit.exponent - log(value) if sign(value) > 0 else 1
    [(atom, times)] = unit.powers
    if times != 1:
        if sign(value) < 0:
            return 1
        value = power(value, 1 / Fraction(times))
    if isinstance(atom, VariableSymbol | Base):
        return number_of(atom) - value
    if isinstance(atom, Logarithm):
        return atom.arguments[0] - exp(value)
    if isinstance(atom, NormalTail):
        if sign(value) <= 0 or compare(value, 2) >= 0:
            return 1 - value
        return inverse_erfc(value) - atom.arguments[0]
    return None


def _by_rolle(function: Number, low: Number, high: Number, depth: int) -> list[Number]:
    if depth > limits.ROOT_DERIVATIVES or depth * len(terms_of(function)) > _MOST_WORK:
        raise NoClosedFormError("the points where two curves cross here cannot be told apart")
    function = divide(function, _pivot(function))
    turns = zeros_between(slope(function, X), low, high, depth + 1)
    turn_signs = [sign(substituted(function, {X: turn})) for turn in turns]
    signs = [sign(limit(function, X, low, 1)), *turn_signs, sign(limit(function, X, high, -1))]
    zeros = [turn for turn, direction in zip(turns, turn_signs) if not direction]
    for (left, right), (before, after) in zip(pairwise([low, *turns, high]), pairwise(signs)):
        if before * after < 0:
            zeros.append(_crossing(function, left, right, after))
    return zeros


def _pivot(function: Number) -> Number:
    """A factor, never 0, without which the hardest term is one that differentiating wears away."""

    def factor(monomial: Monomial) -> Monomial:
        exponent, powers = split_term(monomial, X)[0]
        roots = (
            (atom, times)
            for atom, times in powers
            if isinstance(atom, Base) or (atom is X and (times < 0 or times.denominator > 1))
        )
        return Monomial(exponent, frozenset(roots))

    def priority(monomial: Monomial) -> tuple[Any, bool]:
        hardness = sum(times for atom, times in monomial.powers if _is_transcendental(atom))
        return hardness, factor(monomial) == Monomial()

    return quotient({factor(max(terms_of(function), key=priority)): 1})


def _is_transcendental(atom: Atom) -> bool:
    return X in atom.symbols and not isinstance(atom, Base | VariableSymbol)


def _crossing(function: Number, low: Number, high: Number, last_sign: int) -> Number:
    """The zero of a function that is monotonic between two ends, and changes its sign."""
    ends: dict[int, Fraction] = {}
    for _ in range(limits.CLOSED_FORM_BITS):
        point = between(low, high)
        if isinstance(low, Infinity) != isinstance(high, Infinity) and ends:
            # Towards an infinite end, the steps double.
            point += (abs(point) + 1) * (1 if high is INFINITY else -1)
        direction = sign(substituted(function, {X: point}))
        if not direction:
            return point
        ends[direction] = point
        if len(ends) == 2:
            return isolated_root(function, ends[-last_sign], ends[last_sign])
        low, high = (low, point) if direction == last_sign else (point, high)
    raise NoClosedFormError("two curves cross here, too far out to be found")
