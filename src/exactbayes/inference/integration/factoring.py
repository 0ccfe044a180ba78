"""Rewrites factors before an elimination, so that their product is the same and has less work."""

from collections import Counter
from collections.abc import Sequence
from operator import contains

from exactbayes.inference.elimination import SourcedFactor
from exactbayes.model.densities.symbols import indicator
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, symbols_of
from exactbayes.numbers.piecewise.piecewise import Piecewise
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.symbolic.closed import ClosedForm
from exactbayes.numbers.symbolic.collecting import coefficients_of
from exactbayes.numbers.symbolic.held import MOST_MULTIPLIED_OUT, held


def factored(sourced_factors: Sequence[SourcedFactor]) -> list[SourcedFactor]:
    """Factors with the same product, in which what many of them share is taken out or held.

    A region that all of a factor's weights lie on becomes a factor of its own, so that the rest can
    be counted as finite tables are. A linear weight such as 1 - p is not multiplied out.
    """
    regions = [_shared_region(factor) for _, factor in sourced_factors]
    common = [r for r, times in Counter(regions).items() if r and times > MOST_MULTIPLIED_OUT]
    result = list(sourced_factors)
    for place, region in enumerate(regions):
        if region in common:
            table, factor = result[place]
            weights = {key: weight.parts[region] for key, weight in factor.weights.items()}  # type: ignore[union-attr]
            result[place] = table, Factor(factor.scope, weights, factor.scale)
    forms = Counter(
        weight
        for _, factor in result
        for weight in {w for w in factor.weights.values() if isinstance(w, ClosedForm)}
    )
    lines: dict[Number, Number] = {
        w: held(w) for w, n in forms.items() if n > MOST_MULTIPLIED_OUT and _is_line(w)
    }
    for place, (table, factor) in enumerate(result if lines else ()):
        weights = {key: lines.get(weight, weight) for key, weight in factor.weights.items()}
        result[place] = table, Factor(factor.scope, weights, factor.scale)
    return [*result, *((None, Factor((), {(): indicator(region)})) for region in common)]


def without_impossible_states(factors: Sequence[Factor]) -> list[Factor]:
    """The factors without the cases that have a state to which some factor gives no weight.

    So a comparison that the evidence settles leaves one region, and no other is integrated.
    """
    result = list(factors)
    holders: dict[Variable, list[int]] = {}
    for index, factor in enumerate(factors):
        for variable in factor.scope:
            holders.setdefault(variable, []).append(index)
    possible = {variable: set(range(variable.size)) for variable in holders}
    pending = dict.fromkeys(range(len(result)))
    while pending:
        index, _ = pending.popitem()
        scope, weights = result[index].scope, result[index].weights
        states = [possible[variable] for variable in scope]
        kept = {key: w for key, w in weights.items() if all(map(contains, states, key))}
        if len(kept) < len(weights):
            result[index] = Factor(scope, kept, result[index].scale)
        for place, variable in enumerate(scope):
            if (used := {key[place] for key in kept}) != possible[variable]:
                possible[variable] = used
                pending |= dict.fromkeys(other for other in holders[variable] if other != index)
    return result


def _shared_region(factor: Factor) -> Region | None:
    """The one region of all a factor's weights, if it is made of slabs alone."""
    regions: set[Region] = set()
    for weight in factor.weights.values():
        if not isinstance(weight, Piecewise):
            return None
        regions.update(weight.parts)
    if len(regions) != 1:
        return None
    [region] = regions
    return region if region == Region(region.slabs) else None


def _is_line(weight: ClosedForm) -> bool:
    """Whether a weight is linear in one real variable."""
    match [*symbols_of(weight)]:
        case [symbol] if not symbol.is_whole:
            return len(coefficients_of(weight, symbol) or ()) == 2
    return False
