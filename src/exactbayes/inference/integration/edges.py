"""Measurements at which another variable's density collapses.

With S ~ uniform[0, X], S has no density where X is 0. To measure X as 0 still means the limit as X
nears 0. So S must be integrated before that value is put in.
"""

from collections.abc import Collection, Sequence

from exactbayes.base.text import listed
from exactbayes.inference.elimination import SourcedFactor
from exactbayes.inference.integration.strategy import fully_integrated, variables_in
from exactbayes.model.densities.symbols import indicator
from exactbayes.model.densities.tables import DensityTable
from exactbayes.numbers.arithmetic import Number, UndefinedError, symbols_of
from exactbayes.numbers.piecewise.piecewise import parts_in
from exactbayes.numbers.piecewise.regions import Region, Tie
from exactbayes.numbers.symbolic.monomials import VariableSymbol


def measured_at_edges(sourced_factors: Sequence[SourcedFactor]) -> frozenset[VariableSymbol]:
    """The variables of each measurement that leaves some density 0 everywhere, or undefined."""
    densities = [
        weight
        for table, factor in sourced_factors
        if isinstance(table, DensityTable) and table.may_collapse
        for weight in factor.weights.values()
    ]
    others = (factor for table, factor in sourced_factors if densities and table is None)
    parts = (part for f in others for weight in f.weights.values() for part in parts_in(weight))
    measurements = {tie for region, _ in parts for tie in region.ties if tie.window}
    holders: dict[VariableSymbol, list[Number]] = {}
    for density in densities:
        for symbol in symbols_of(density):
            holders.setdefault(symbol, []).append(density)

    def collapses_any(tie: Tie) -> bool:
        near = (density for s in symbols_of(tie.function) for density in holders.get(s, ()))
        return any(_collapses(density, tie) for density in near)

    collapsing = filter(collapses_any, measurements)
    return frozenset().union(*(symbols_of(tie.function) for tie in collapsing))


def integrated_to_edges(
    weight: Number, at_edges: frozenset[VariableSymbol], kept: Collection[VariableSymbol]
) -> Number:
    """A weight without any variable but those that are `kept`. Those `at_edges` go last."""
    nearly = fully_integrated(weight, at_edges.union(kept))
    try:
        return fully_integrated(nearly, kept)
    except UndefinedError:
        names = listed(sorted(symbol.name for symbol in at_edges))
        raise UndefinedError(
            f"at this measurement of {names}, the spread of another variable is 0 or infinite",
            help="measure a value just beside that one, or give a range",
        ) from None


def _collapses(density: Number, measurement: Tie) -> bool:
    subjects, measured = variables_in(density), symbols_of(measurement.function)
    if not subjects.isdisjoint(measured) or not (shared := measured & symbols_of(density)):
        return False
    symbol = max(shared, key=lambda each: each.serial)
    window = indicator(Region(ties=frozenset([measurement]), variables=frozenset([symbol])))
    try:
        return fully_integrated(window * density, subjects) == 0
    except UndefinedError:
        return True
