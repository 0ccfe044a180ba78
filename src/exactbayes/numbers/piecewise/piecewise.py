"""Piecewise functions: sums of closed forms, each of which holds on a region and is 0 elsewhere."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.numbers.arithmetic import (
    Number,
    Operator,
    Rank,
    Symbolic,
    VariesError,
    divide,
    is_formula,
    symbols_of,
)
from exactbayes.numbers.piecewise.regions import (
    EVERYWHERE,
    Region,
    widths_of,
    with_neighbours_joined,
)
from exactbayes.numbers.piecewise.slabs import Bound, Edge, Slab
from exactbayes.numbers.symbolic.closed import added
from exactbayes.numbers.symbolic.line import in_order

Part: TypeAlias = tuple[Region, Number]

_FEWER_PIECES = "compare fewer variables with each other, or fix some of them"


class Piecewise(Symbolic):
    """A sum of `parts`, whose regions may overlap. It is never just one closed form."""

    rank = Rank.PIECEWISE

    def __init__(self, parts: Mapping[Region, Number]) -> None:
        self.parts = parts

    @cached_property
    def symbols(self) -> frozenset[Any]:  # type: ignore[override]
        each = (region.symbols | symbols_of(value) for region, value in self.parts.items())
        return frozenset().union(*each)

    @property
    def denominator(self) -> Number:
        return 1

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        if operation is operator.truediv:
            if isinstance(right, Piecewise):
                raise VariesError("this divides by a function that is given piece by piece")
            return piecewise((region, divide(value, right)) for region, value in parts_in(left))
        if operation is not operator.mul:
            signed = ((region, operation(0, value)) for region, value in parts_in(right))
            return piecewise([*parts_in(left), *signed])
        one, other = parts_in(left), parts_in(right)
        what = "this would take {} products of pieces"
        limits.require(len(one) * len(other), limits.PIECE_PRODUCTS, what, None, _FEWER_PIECES)
        return piecewise(
            (region, widths_of(value) * widths_of(factor) if region.is_infinite else value * factor)
            for first, value in one
            for second, factor in other
            if (region := first.meet(second))
        )

    def is_zero(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Piecewise) and self.parts == other.parts

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.parts.items()))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        """A hash holds only in the process that made it."""
        return Piecewise, (self.parts,)

    def __str__(self) -> str:
        return "a function that is given piece by piece"


def parts_in(number: Number) -> list[Part]:
    """The parts of any finite number."""
    if isinstance(number, Piecewise):
        return list(number.parts.items())
    return [] if number == 0 else [(EVERYWHERE, number)]


def has_formulas(number: Number) -> bool:
    """Whether a parameter with no value stands anywhere in a number's parts."""
    for region, value in parts_in(number):
        ends = (end.value for slab in region.slabs for end in (slab.low, slab.high) if end)
        functions = (*(s.direction for s in region.slabs), *(tie.function for tie in region.ties))
        if any(map(is_formula, (value, *ends, *functions))):
            return True
    return False


def piecewise(parts: Iterable[Part]) -> Number:
    """The sum of some parts."""
    values: dict[Region, list[Number]] = {}
    for region, value in parts:
        values.setdefault(region, []).append(value)
    limits.require(len(values), limits.PIECES, "this has {} pieces", None, _FEWER_PIECES)
    sums = {region: added(each) if len(each) > 1 else each[0] for region, each in values.items()}
    sums = {region: value for region, value in sums.items() if value != 0}
    if sums.keys() <= {EVERYWHERE}:
        return sums.get(EVERYWHERE, 0)
    return Piecewise(sums)


def simplified(number: Number) -> Number:
    """The same function in fewer parts: overlaps on a line are cut, and like neighbours joined."""
    if not isinstance(number, Piecewise) or len(number.parts) < 2:
        return number
    regions: dict[Number, list[Region]] = {}
    for region, value in parts_in(piecewise(_without_overlaps(number.parts))):
        regions.setdefault(value, []).append(region)
    return piecewise(
        (region, value)
        for value, alike in regions.items()
        for region in (with_neighbours_joined(alike) if len(alike) > 1 else alike)
    )


def _without_overlaps(parts: Mapping[Region, Number]) -> Iterator[Part]:
    """The parts, with those that are just soft slabs in one direction cut at each other's ends."""
    lines: dict[tuple[Region, Number], list[tuple[Slab, Number]]] = {}
    for region, value in parts.items():
        match [*region.slabs]:
            case [slab] if all(end.edge is Edge.SOFT for end in (slab.low, slab.high) if end):
                key = region._replace(slabs=frozenset()), slab.direction
                lines.setdefault(key, []).append((slab, value))
            case _:
                yield region, value
    for (rest, direction), stretches in lines.items():
        cuts = in_order(end.value for slab, _ in stretches for end in (slab.low, slab.high) if end)
        ends = [None, *(Bound(cut, Edge.SOFT) for cut in cuts), None]
        places = {end: place for place, end in enumerate(ends) if end}
        for slab, value in stretches:
            if any(end and end not in places for end in (slab.low, slab.high)):
                yield (
                    rest._replace(slabs=frozenset([slab])),
                    value,
                )  # It equals a cut of another form.
                continue
            first = places[slab.low] if slab.low else 0
            last = places[slab.high] if slab.high else len(ends) - 1
            for low, high in pairwise(ends[first : last + 1]):
                yield rest._replace(slabs=frozenset([Slab(direction, low, high)])), value
