"""Lays several densities over each other, so that they can be compared point by point.

A part with ties lives on a thinner set than one without, as a mass does beside a density. So the
parts are first sorted by that set, and each set is then cut into cells, on which every density is
one closed form.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

from exactbayes.base.text import listed
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.substitution import by_tie
from exactbayes.inference.posterior import Posterior
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, divide, sign, slope, symbols_of
from exactbayes.numbers.piecewise.branching import joined_outcomes, outcomes
from exactbayes.numbers.piecewise.piecewise import Part, parts_in, piecewise
from exactbayes.numbers.piecewise.regions import Region, Tie
from exactbayes.numbers.piecewise.slabs import Edge, has_reals
from exactbayes.numbers.symbolic.closed import added, number_of, substituted
from exactbayes.numbers.symbolic.collecting import coefficients_of
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol

# The variables that some ties determine, each with its value in terms of the others.
Determined: TypeAlias = frozenset[tuple[VariableSymbol, Number]]


class OverlayCell(NamedTuple):
    """A `region` of the `free` variables, with the value that each density has all over it.

    The other variables are `determined` there.
    """

    determined: Mapping[VariableSymbol, Number]
    free: Sequence[VariableSymbol]
    region: Region
    values: Sequence[Number]


def overlay(densities: Sequence[Number], symbols: Sequence[VariableSymbol]) -> list[OverlayCell]:
    """Cells that do not overlap, outside which all of some densities in `symbols` are 0."""
    layers: dict[Determined, list[list[Part]]] = {}
    for place, density in enumerate(densities):
        for part in parts_in(density):
            for solved, untied in _untied(part, {}):
                layer = layers.setdefault(frozenset(solved.items()), [[] for _ in densities])
                layer[place].append(untied)
    for one, other in combinations(layers, 2):
        if _may_overlap(dict(one), dict(other)):
            raise _tangled([symbol for symbol, _ in one | other])
    cells = []
    for determined, layer in layers.items():
        free = [symbol for symbol in symbols if symbol not in dict(determined)]
        for region, values in _cut([parts_in(piecewise(parts)) for parts in layer]):
            cells.append(OverlayCell(dict(determined), free, region, values))
    return cells


def conditional_density(
    inferred: Posterior,
    finite: Sequence[Variable],
    symbols: Sequence[VariableSymbol],
    definitions: Sequence[Evidence] = (),
) -> dict[Key, Number]:
    """The joint density of some variables, given the evidence of a posterior with no bare one."""
    if inferred.empty_rows.passes_through_a_gap(inferred.row(())):
        raise inferred.empty_rows.error(())
    evidence = inferred.evidence.joined(*definitions)
    joint = inferred.engine.density(finite, symbols, evidence, inferred.gaps)
    weights = {key: _without_windows(weight) for key, weight in joint.weights.items()}
    narrowed, mass = inferred.narrowed(Factor(joint.scope, weights)), inferred.denominator
    share = divide(mass.scale, mass.weights[()] * joint.scale)
    return {key: weight * share for key, weight in narrowed.weights.items()}


def _without_windows(density: Number) -> Number:
    """The same density, in which each measurement is a plain tie times its window's width."""
    parts = []
    for part in parts_in(density):
        for solved, (region, value) in _untied(part, {}):
            ties = frozenset(Tie(number_of(symbol) - root) for symbol, root in solved.items())
            parts.append((region.over(*solved)._replace(ties=ties), value))
    return piecewise(parts)


def _untied(
    part: Part, solved: dict[VariableSymbol, Number]
) -> Iterator[tuple[dict[VariableSymbol, Number], Part]]:
    """A part with each tie solved for the newest real variable that has a constant slope in it."""
    region = part[0]
    if not region.ties:
        yield solved, part
        return
    pivots = [
        (symbol, tie, line)
        for tie in region.ties
        for symbol in symbols_of(tie.function)
        if not symbol.is_whole
        and len(line := coefficients_of(tie.function, symbol) or []) == 2
        and not symbols_of(line[1])
    ]
    if not pivots:
        raise _tangled([symbol for tie in region.ties for symbol in symbols_of(tie.function)])
    symbol, tie, line = max(pivots, key=lambda pivot: (pivot[0].serial, not pivot[1].window))
    root = {symbol: divide(0 - line[0], line[1])}
    solved = {other: substituted(value, root) for other, value in solved.items()} | root
    for rest in by_tie(part, tie, symbol):
        yield from _untied(rest, solved)


def _may_overlap(one: dict[VariableSymbol, Number], other: dict[VariableSymbol, Number]) -> bool:
    """Whether two different solutions of ties may describe some of the same mass."""
    if len(one) != len(other):
        return False
    if one.keys() == other.keys():
        gaps = [gap for symbol in one if (gap := one[symbol] - other[symbol]) != 0]
        return all(not has_reals(gap) and (symbols_of(gap) or not sign(gap)) for gap in gaps)
    # A flat set is solved for the same variables however it is written, but a curved one is not.
    return all(any(map(_is_curved, solved.values())) for solved in (one, other))


def _is_curved(value: Number) -> bool:
    return any(symbols_of(slope(value, symbol)) for symbol in symbols_of(value))


def _tangled(symbols: Sequence[VariableSymbol]) -> NoClosedFormError:
    names = listed(sorted({symbol.name for symbol in symbols}))
    return NoClosedFormError(
        f"the way in which other variables determine {names} cannot be solved",
        "leave out what the others determine",
    )


def _cut(layer: Sequence[Sequence[Part]]) -> Iterator[tuple[Region, Sequence[Number]]]:
    """The regions on which some sums of parts do not change their forms, and are not all 0."""

    def values() -> tuple[Number, ...]:
        return tuple(
            added([value for region, value in parts if is_inside(region)]) for parts in layer
        )

    for region, result in joined_outcomes(outcomes(values, is_soft=True)):
        if any(value != 0 for value in result):
            yield region, result


def is_inside(region: Region, point: Mapping[VariableSymbol, Number] = {}) -> bool:
    """Whether a point lies within a region's slabs. With no point, this runs under `branching`."""
    return all(
        sign(substituted(function, point)) >= (0 if edge is Edge.CLOSED else 1)
        for slab in region.slabs
        for function, edge in slab.sides()
    )
