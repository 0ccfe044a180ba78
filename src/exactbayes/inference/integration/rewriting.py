"""Changes of variable, and cuts, after which a part may have a closed form."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from exactbayes.base import limits
from exactbayes.inference.integration.series import with_factorials_cancelled
from exactbayes.inference.integration.substitution import parts_at, split_off, ties_on
from exactbayes.numbers.arithmetic import Number, Symbolic, UndefinedError, divide, sign, symbols_of
from exactbayes.numbers.piecewise.piecewise import Part
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.piecewise.slabs import Edge, Slab, is_whole, linear_part, slab_of
from exactbayes.numbers.symbolic.closed import ClosedForm, number_of, substituted, terms_of
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol

# A count with no more values than this is listed, which gives plainer terms than its series.
FEW_VALUES = 8
_MOST_ADDED_TERMS = 100


def along(part: Part, direction: Number, symbol: VariableSymbol, slope: Number) -> Iterator[Part]:
    """The same part, with a linear function as a new variable in place of one that is in it."""
    new = VariableSymbol(symbol.name, symbol.is_whole)
    value = number_of(symbol) + divide(number_of(new) - direction, slope)
    for region, weight in parts_at((part[0].over(new), part[1]), symbol, value):
        yield region, divide(weight, sign(slope) * slope)


def oblique_sums(
    part: Part, symbols: Sequence[VariableSymbol]
) -> Iterator[tuple[Number, VariableSymbol, Number]]:
    """Each linear function that could replace a variable, with that variable and its slope.

    They are those that bound the part, and those that its weight has a power or a factorial of.
    """
    region, weight = part
    atoms = weight.atoms if isinstance(weight, ClosedForm) else ()
    inner = (slab_of(argument, Edge.SOFT) for atom in atoms for argument in atom.arguments)
    slabs = [*region.slabs, *(slab for slab in inner if isinstance(slab, Slab))]
    found = []
    for direction in {slab.direction for slab in slabs}:
        slopes = linear_part(direction) or {}
        free = [s for s in symbols if s in slopes and not ties_on(region, s)]
        for symbol in free if len(free) > 1 else ():
            if not symbol.is_whole or (is_whole(direction) and slopes[symbol] in (1, -1)):
                found.append((direction, symbol, slopes[symbol]))
    return iter(sorted(found, key=lambda choice: (-choice[1].serial, _spelling(choice[0]))))


def _spelling(direction: Number) -> list[tuple[int, int]]:
    """An order on linear functions that is the same in every run."""
    return sorted((s.serial, hash(slope)) for s, slope in (linear_part(direction) or {}).items())


def sheared(part: Part, symbols: Sequence[VariableSymbol]) -> Iterator[Part]:
    """The same part with an oblique slab made upright, by taking its direction as a variable.

    So a comparison of normals becomes one tail, since the other variables are then unbounded.
    """
    region = part[0]
    reals = {symbol for symbol in symbols if not symbol.is_whole and not ties_on(region, symbol)}
    straight = [(slab, slopes) for slab in region.slabs if (slopes := linear_part(slab.direction))]
    held = [reals & slopes.keys() for _, slopes in straight]
    free = reals.difference(*(own_slab for own_slab in held if len(own_slab) == 1))
    choices = [(s, slab, slopes[s]) for slab, slopes in straight for s in free & slopes.keys()]
    if not choices:
        raise NoClosedFormError
    symbol, slab, slope = max(choices, key=lambda choice: choice[0].serial)
    yield from along(part, slab.direction, symbol, slope)


def by_remainders(part: Part, symbols: Sequence[VariableSymbol]) -> Iterator[Part]:
    """The same part with a count split by its remainders, so that another's bound is whole."""
    for slab in part[0].slabs:
        slopes: dict[VariableSymbol, Any] = linear_part(slab.direction) or {}
        counts = [symbol for symbol in symbols if symbol.is_whole and symbol in slopes]
        if len(counts) == len(slopes) > 1 and all(
            not isinstance(s, Symbolic) and s.denominator == 1 for s in slopes.values()
        ):
            modulus = min(int(abs(slopes[symbol])) for symbol in counts)
            for symbol in (symbol for symbol in counts if slopes[symbol] % modulus):
                limits.require(modulus, limits.PIECES, "this has {} pieces", None)
                times = VariableSymbol(symbol.name, is_whole=True)
                for remainder in range(modulus):
                    value = modulus * number_of(times) + remainder
                    yield from parts_at((part[0].over(times), part[1]), symbol, value)
                return
    raise NoClosedFormError


def by_offsets(part: Part, symbols: Sequence[VariableSymbol]) -> Iterator[Part]:
    """The sum over a count that other counts hold to a few values, as a remainder is held."""
    for slab in part[0].slabs:
        if not (slab.low and slab.high and is_whole(slab.direction)):
            continue
        low, high = int(slab.low.value), int(slab.high.value)  # type: ignore[arg-type]
        slopes = linear_part(slab.direction) or {}
        for symbol in symbols if high - low < FEW_VALUES else ():
            if (slope := slopes.get(symbol, 0)) in (1, -1):
                for total in range(low, high + 1):
                    value = number_of(symbol) + slope * (total - slab.direction)
                    yield from parts_at(part, symbol, value)
                return
    raise NoClosedFormError


def with_counts_bounded(part: Part, symbols: Sequence[VariableSymbol]) -> Iterator[Part]:
    """The same part, cut so that a bound on a sum or product of counts gives each an upper end.

    Once no count can be 0, none exceeds a sum of their products whose coefficients are positive.
    """
    region, weight = part
    for slab in region.slabs:
        counts = sorted(symbols_of(slab.direction), key=lambda symbol: symbol.serial)
        is_linear = linear_part(slab.direction) is not None
        if (is_linear and not slab.high) or not is_whole(slab.direction) or {*counts} - {*symbols}:
            continue
        lows = [_least_value(region, count) for count in counts]
        if any(sign(c) < 0 for c in terms_of(slab.direction).values()) or min(lows) < 0:
            continue
        if 0 in lows and not is_linear:
            count = counts[lows.index(0)]
            yield from parts_at(part, count, 0)
            cuts = [(region.where((number_of(count), Edge.OPEN)), weight)]
        elif slab.high:
            bounded = region.where(*((slab.high.value - number_of(c), Edge.CLOSED) for c in counts))
            if bounded == region:
                continue
            cuts = [(bounded, weight)]
        elif len(counts) < len(symbols):
            continue  # The part that is taken away might diverge in another variable.
        else:
            # All of it, less the finite part that is below the bound.
            [(function, _)] = slab.sides()
            rest = region._replace(slabs=region.slabs - {slab})
            cuts = [(rest, weight), (rest.where((0 - function, Edge.OPEN)), 0 - weight)]
        yield from ((cut, value) for cut, value in cuts if cut)
        return
    raise NoClosedFormError


def from_zero(part: Part, count: VariableSymbol) -> Part:
    """The same part with an endless count starting at 0, if the terms that this adds are all 0.

    They are when a thinned count was seen, and then no other lower bound competes with its own.
    """
    region, weight = part
    slabs, _ = split_off(region, count)
    least = _least_value(region, count)
    if len(slabs) < 2 or not 0 < least <= _MOST_ADDED_TERMS or region.is_infinite:
        return part
    for slab in slabs:
        slope = (linear_part(slab.direction) or {}).get(count)
        if slope is None or (slab.high if sign(slope) > 0 else slab.low):
            return part
    weight = with_factorials_cancelled(weight, count)
    with suppress(UndefinedError):
        if all(substituted(weight, {count: value}) == 0 for value in reversed(range(least))):
            others = frozenset(slab for slab in region.slabs if slab.direction != number_of(count))
            if widened := region._replace(slabs=others).where((number_of(count), Edge.CLOSED)):
                return widened, weight
    return part


def _least_value(region: Region, count: VariableSymbol) -> int:
    """The lower end of a count's own slab, or -1 if it has none."""
    ends: list[Any] = [
        s.low.value for s in region.slabs if s.low and s.direction == number_of(count)
    ]
    return int(ends[0]) if ends else -1
