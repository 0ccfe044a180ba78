"""Slabs: one function of some variables, held between two bounds. A region is made of them."""

from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from math import lcm
from typing import Any, NamedTuple

from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    compare,
    divide,
    floor_of,
    is_formula,
    sign,
    symbols_of,
)
from exactbayes.numbers.symbolic.closed import quotient, terms_of
from exactbayes.numbers.symbolic.monomials import (
    CONSTANT,
    Monomial,
    VariableSymbol,
    add_term,
)


class Edge(IntEnum):
    """What becomes of the points on a bound. A greater edge keeps less.

    That matters only for counts, for masses, and where a measurement lands on the bound. A `SOFT`
    edge is where a density jumps, and a measurement that lands there gets the mean of both sides.
    """

    CLOSED = 0
    SOFT = 1
    OPEN = 2


class Bound(NamedTuple):
    """One end of a slab."""

    value: Number
    edge: Edge


class Slab(NamedTuple):
    """Where `direction` is between two bounds, of which None is infinite.

    The direction has no constant term, and is scaled so that parallel slabs share it.
    """

    direction: Number
    low: Bound | None = None
    high: Bound | None = None

    @property
    def is_point(self) -> bool:
        return bool(self.low and self.high and self.low.value == self.high.value)

    def sides(self) -> list[tuple[Number, Edge]]:
        """For each bound, a function that is positive on its inner side."""
        lower = [(self.direction - self.low.value, self.low.edge)] if self.low else []
        return [*lower, (self.high.value - self.direction, self.high.edge)] if self.high else lower

    def meet(self, other: "Slab") -> "Slab | None":
        """What this shares with a parallel slab, or None if that is nothing."""
        low, high = _tighter(self.low, other.low, 1), _tighter(self.high, other.high, -1)
        if low and high:
            order = compare(low.value, high.value)
            if order > 0 or (order == 0 and low.edge + high.edge >= Edge.OPEN):
                return None
        return Slab(self.direction, low, high)

    def joined(self, above: "Slab") -> "Slab | None":
        """The union with a parallel slab, if that one starts just where this one ends."""
        if not (self.high and above.low):
            return None
        if is_whole(self.direction):
            abuts = self.high.value + 1 == above.low.value
        else:
            is_complement = self.high.edge + above.low.edge == Edge.OPEN
            abuts = is_complement and self.high.value == above.low.value
        return Slab(self.direction, self.low, above.high) if abuts else None


def _tighter(one: Bound | None, other: Bound | None, side: int) -> Bound | None:
    if one is None or other is None:
        return one or other
    order = side * compare(one.value, other.value) or one.edge - other.edge
    return one if order >= 0 else other


def has_reals(number: Number) -> bool:
    """Whether a number varies with some variable that is not a count."""
    return any(not symbol.is_whole for symbol in symbols_of(number))


def is_seldom_zero(number: Number) -> bool:
    """Whether a number varies with real variables, whatever values its counts have."""
    kinds = (
        {s.is_whole for s in symbols_of(quotient({monomial: 1}))} for monomial in terms_of(number)
    )
    has_counts = any(symbol.is_whole for symbol in symbols_of(number))
    return has_reals(number) and not (has_counts and any(len(kind) > 1 for kind in kinds))


def is_whole(number: Number) -> bool:
    """Whether a number is evidently whole: a polynomial in counts, with whole coefficients."""
    return all(
        not isinstance(coefficient, Symbolic)
        and coefficient.denominator == 1
        and _is_product_of_counts(monomial)
        for monomial, coefficient in terms_of(number).items()
    )


def _is_product_of_counts(monomial: Monomial) -> bool:
    return monomial.exponent == 0 and all(
        isinstance(atom, VariableSymbol) and atom.is_whole and times > 0 and times.denominator == 1
        for atom, times in monomial.powers
    )


@lru_cache(20_000)
def linear_part(direction: Number) -> dict[VariableSymbol, Number] | None:
    """The coefficient of each variable, if a number with no constant term is linear in them all."""
    slopes = {}
    for monomial, coefficient in _by_varying_part(direction).items():
        match monomial.exponent, *monomial.powers:
            case 0, (VariableSymbol() as symbol, 1):
                slopes[symbol] = coefficient
            case _:
                return None
    return slopes


def slab_of(function: Number, edge: Edge) -> Slab | bool:
    """Where a function is positive, and with a closed edge where it is 0 too.

    If it has no variables, that is simply true or false.
    """
    if not symbols_of(function):
        return sign(function) >= (0 if edge is Edge.CLOSED else 1)
    # A formula's sign depends on what is assumed of its parameters at the time.
    return (_slab.__wrapped__ if is_formula(function) else _slab)(function, edge)


@lru_cache(20_000)
def _slab(function: Number, edge: Edge) -> Slab | bool:
    parts = _by_varying_part(function)
    constant = parts.pop(CONSTANT, 0)
    scale = parts[max(parts, key=_precedence)]
    if (side := sign(scale)) == 0:
        leading = quotient({max(parts, key=_precedence): 1})
        return slab_of(function - scale * leading, edge)
    direction, value = _over(function - constant, scale), _over(0 - constant, scale)
    coefficients: list[Any] = list(terms_of(direction).values())
    if not has_reals(direction) and not any(isinstance(c, Symbolic) for c in coefficients):
        common = lcm(*(coefficient.denominator for coefficient in coefficients))
        if is_whole(direction * common):
            direction = direction * common
            value, edge = _rounded_inwards(value * common, side, edge), Edge.CLOSED
    bound = Bound(value, edge)
    return Slab(direction, bound, None) if side > 0 else Slab(direction, None, bound)


def _over(number: Number, scale: Number) -> Number:
    """A quotient, in which whole numbers stay `int`s where they can, since those are quick."""
    if scale in (1, -1):
        return number if scale == 1 else 0 - number
    return divide(number, scale)


def _rounded_inwards(value: Number, side: int, edge: Edge) -> Number:
    """The first whole number inside a bound, which is a lower one if `side` is 1."""
    if edge is Edge.CLOSED:
        return -side * floor_of(-side * value)
    return side * (floor_of(side * value) + 1)


def _by_varying_part(number: Number) -> dict[Monomial, Number]:
    """A number as multiples of monomials in which every factor has a variable."""
    groups: dict[Monomial, dict[Monomial, Number]] = {}
    for (exponent, powers), coefficient in terms_of(number).items():
        varying = frozenset([factor for factor in powers if factor[0].symbols])
        moving = exponent if symbols_of(exponent) else 0
        constant = Monomial(exponent - moving, powers - varying)
        add_term(groups.setdefault(Monomial(moving, varying), {}), constant, coefficient)
    return {varying: quotient(terms) for varying, terms in groups.items()}


def _precedence(monomial: Monomial) -> tuple[list[tuple[int, Fraction | int]], list[int], int]:
    """An order on monomials in which the newest variable comes last."""
    powers = [(s.serial, times) for atom, times in monomial.powers for s in atom.symbols]
    inner = sorted(symbol.serial for symbol in symbols_of(monomial.exponent))
    return sorted(powers, reverse=True), inner, len(monomial.powers)
