"""Plainer weights for many trials that share a varying chance, as flips of one coin do."""

from collections import Counter
from collections.abc import Sequence

from exactbayes.inference.elimination import SourcedFactor
from exactbayes.model.densities.symbols import indicator
from exactbayes.model.network.factor import Factor
from exactbayes.numbers.arithmetic import symbols_of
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
    lines = {w: held(w) for w, n in forms.items() if n > MOST_MULTIPLIED_OUT and _is_line(w)}
    for place, (table, factor) in enumerate(result if lines else ()):
        weights = {key: lines.get(weight, weight) for key, weight in factor.weights.items()}  # type: ignore[arg-type]
        result[place] = table, Factor(factor.scope, weights, factor.scale)
    return [*result, *((None, Factor((), {(): indicator(region)})) for region in common)]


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
