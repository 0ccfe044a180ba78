"""Arithmetic on a variable that is known only to lie in a region, such as `Wait > 5`."""

import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from math import floor
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base.errors import QueryError
from exactbayes.base.text import listed
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import (
    Number,
    Operator,
    Rank,
    Symbolic,
    compare,
    divide,
    is_formula,
    needs_values,
    product,
    sign,
    total,
)


class Region(NamedTuple):
    """A range of a variable: the whole numbers from `low` up, or else an open interval."""

    variable: Variable
    low: Number | None
    high: Number | None
    is_whole: bool


# The power of each region's variable.
Monomial: TypeAlias = frozenset[tuple[Region, int]]
CONSTANT: Monomial = frozenset()


class StraddleError(Exception):
    """A comparison changes sides within a region, which must be cut at `point`.

    With no point, the variable has no regions yet.
    """

    def __init__(self, variable: Variable, point: Number | None) -> None:
        super().__init__(variable, point)
        self.variable = variable
        self.point = point


class EndlessError(QueryError):
    """Some arithmetic has no exact value in a region. That is harmless if it is ruled out."""


class Polynomial(Symbolic):
    """A polynomial, never constant, in variables that are each known only to lie in a region.

    It has a sign only if that sign holds all over its regions.
    """

    rank = Rank.PIECEWISE

    def __init__(self, terms: Mapping[Monomial, Number]) -> None:
        self.terms = terms
        self.regions = list(dict.fromkeys(region for monomial in terms for region, _ in monomial))

    @classmethod
    def within(cls, region: Region) -> "Polynomial":
        """The value of a region's variable."""
        return cls({frozenset([(region, 1)]): 1})

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        one, other = terms_of(left).items(), terms_of(right).items()
        if operation is operator.truediv:
            if isinstance(right, Polynomial):
                raise right.refusal()
            return _gathered((monomial, divide(c, right)) for monomial, c in one)
        if operation is operator.mul:
            return _gathered((_times(a, b), c * d) for a, c in one for b, d in other)
        return _gathered([*one, *((monomial, operation(0, c)) for monomial, c in other)])

    def sign(self) -> int:
        first = self.regions[0]
        linear = frozenset([(first, 1)])
        if self.terms.keys() - {CONSTANT} == {linear}:
            slope = self.terms[linear]
            return sign(slope) * _side(first, divide(0 - self.terms.get(CONSTANT, 0), slope))
        if not all(region.is_whole for region in self.regions):
            raise self.refusal()
        shifted = self._from_corner()
        if CONSTANT in shifted and len(signs := set(map(sign, shifted.values()))) == 1:
            return signs.pop()
        # Far enough out, the terms that divide no other settle it, if they agree.
        powers = {monomial: Counter(dict(monomial)) for monomial in self.terms}
        leading = [
            monomial
            for monomial in powers
            if not any(powers[monomial] < p for p in powers.values())
        ]
        if len({sign(self.terms[monomial]) for monomial in leading}) > 1:
            raise self.refusal()
        lows: dict[Variable, Any] = {region.variable: region.low for region in self.regions}
        nearest = min(lows, key=lows.__getitem__)
        raise StraddleError(nearest, 2 * abs(lows[nearest]) + 1)

    def _from_corner(self) -> Mapping[Monomial, Number]:
        """Its terms with each variable counted from its region's lower end."""
        return terms_of(
            total(
                c * product(self.within(r) + (r.low or 0) for r, n in monomial for _ in range(n))
                for monomial, c in self.terms.items()
            )
        )

    def refusal(self) -> QueryError:
        """The error for an operation that has no exact result on this polynomial."""
        names = listed(region.variable for region in self.regions)
        if not all(region.is_whole for region in self.regions):
            hint = "compare it with a number, as in P(X > 1)"
            return EndlessError(
                f"this has no exact answer here, since it is about the normal {names}", help=hint
            )
        # Two that are compared would push each other's cuts out for ever, so that stops at once.
        error_type = QueryError if len(self.regions) > 1 else EndlessError
        return error_type(
            f"this would need an endless sum over {names}, and nothing is cut off",
            help="a variable with no upper end can be compared with a number or a bounded "
            "variable, and added or multiplied",
        )

    def floor(self) -> Number:
        raise self.refusal()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __str__(self) -> str:
        return " + ".join(_term_text(*term) for term in self.terms.items())


def _term_text(monomial: Monomial, coefficient: Number) -> str:
    factors = sorted(
        f"{region.variable}^{power}" if power > 1 else str(region.variable)
        for region, power in monomial
    )
    if coefficient != 1 or not monomial:
        factors.insert(0, str(coefficient))
    return "*".join(factors)


def terms_of(number: Number) -> Mapping[Monomial, Number]:
    """The coefficient of each monomial, for a polynomial or a constant."""
    return number.terms if isinstance(number, Polynomial) else {CONSTANT: number}


def _side(region: Region, point: Any) -> int:
    """1 if the region lies above the point, and -1 if below."""
    variable, low, high, is_whole = region
    if is_formula(point):
        more = f", or tabulate with `for`; `solve` cannot move what {variable} is compared with"
        raise needs_values(point.names(), more)
    if low is not None:
        # A region of whole numbers includes its lower end, and an open interval does not.
        order = compare(point, low)
        if order < 0 or (order == 0 and not is_whole):
            return 1
    if high is not None and compare(point, high) >= 0:
        return -1
    if is_whole:
        point = point.floor() if isinstance(point, Symbolic) else floor(point)
    raise StraddleError(variable, point)


def _times(one: Monomial, other: Monomial) -> Monomial:
    return frozenset((Counter(dict(one)) + Counter(dict(other))).items())


def _gathered(terms: Iterable[tuple[Monomial, Number]]) -> Number:
    """The sum of some terms, as a plain number if it is constant."""
    sums: dict[Monomial, Number] = {}
    for monomial, coefficient in terms:
        sums[monomial] = sums.get(monomial, 0) + coefficient
    nonzero = {monomial: coefficient for monomial, coefficient in sums.items() if coefficient != 0}
    if nonzero.keys() - {CONSTANT}:
        return Polynomial(nonzero)
    return nonzero.get(CONSTANT, 0)
