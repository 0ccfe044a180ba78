"""Where a distribution peaks."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from exactbayes.base import limits
from exactbayes.inference.integration.cumulative import quantile, zeros_of_formula
from exactbayes.inference.integration.distribution import INDEX, Distribution, MassRun, Stretch
from exactbayes.inference.integration.families import reduced
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    compare,
    divide,
    floor_of,
    greatest,
    is_formula,
    least,
    needs_values,
    symbols_of,
)
from exactbayes.numbers.symbolic.asymptotics import limit
from exactbayes.numbers.symbolic.closed import number_of, substituted
from exactbayes.numbers.symbolic.collecting import coefficients_of, collected, without_denominators
from exactbayes.numbers.symbolic.line import in_order
from exactbayes.numbers.symbolic.lowest_terms import with_factorials_cancelled
from exactbayes.numbers.symbolic.roots import X
from exactbayes.numbers.symbolic.zeros import sign_chart, zeros_between


class Peak(NamedTuple):
    """A closed range, which may be one point, on which a density or a mass has one `height`."""

    low: Number
    high: Number
    height: Number


def modes(distribution: Distribution) -> list[tuple[Number, Number]]:
    """The likeliest values, or else those of the greatest density, as closed ranges in order."""
    if len(distribution.runs) == 1 and not distribution.masses:
        [run] = distribution.runs
        indices = _local_peaks(run)
        if indices and all(after == before + 1 for before, after in pairwise(indices)):
            return [(value, value) for value in map(run.value, indices)]
    found = peaks(distribution)
    top = greatest(peak.height for peak in found)
    ranges: list[tuple[Number, Number]] = []
    for low, high, height in found:
        if height == top or not compare(height, top):
            if ranges and compare(low, ranges[-1][1]) <= 0:
                low = ranges.pop()[0]
            ranges.append((low, low if not compare(low, high) else high))
    return ranges


def peaks(distribution: Distribution) -> list[Peak]:
    """Some values in order, among which are all the modes."""
    if not distribution.has_masses:
        return [peak for stretch in distribution.density for peak in _density_peaks(stretch)]
    if not distribution.runs:
        return [Peak(value, value, height) for value, height in distribution.masses]
    values = [mass.value for mass in distribution.masses]
    if len(distribution.runs) == 1 and (indices := _local_peaks(distribution.runs[0])):
        values += map(distribution.runs[0].value, indices)
    else:
        values += _central_values(distribution)
    return [Peak(value, value, distribution.mass_at(value)) for value in in_order(values)]


def _density_peaks(stretch: Stretch) -> Iterator[Peak]:
    """The finite ends of a stretch, and the points between at which it is level."""
    low, high, density = stretch
    if X not in symbols_of(density):
        yield Peak(low, high, density)
        return
    _, rise = reduced(density)
    find = zeros_of_formula if is_formula(rise) else zeros_between
    if not isinstance(low, Infinity):
        yield Peak(low, low, limit(density, X, low, 1))
    for point in in_order(find(rise, low, high)):
        yield Peak(point, point, substituted(density, {X: point}))
    if not isinstance(high, Infinity):
        yield Peak(high, high, limit(density, X, high, -1))


def ratio_of_neighbours(run: MassRun) -> Number | None:
    """The mass at k + 1 over that at k, if that is a quotient of polynomials in `INDEX`."""
    if len(collected(run.probability, INDEX)) > 1:
        return None
    after = substituted(run.probability, {INDEX: number_of(INDEX) + 1})
    ratio = with_factorials_cancelled(divide(after, run.probability))
    return ratio if coefficients_of(without_denominators(ratio)[0], INDEX) else None


def _local_peaks(run: MassRun) -> list[Number]:
    """Each k that is as likely as its neighbours, or none if their ratio is not plain."""
    ratio: Any = ratio_of_neighbours(run)
    if ratio is None or ratio == 1:
        return []
    if is_formula(ratio):
        raise needs_values(ratio.names())
    growth = ratio - 1
    chart = sign_chart(growth, INDEX)
    near = [floor_of(point) + shift for point in chart.points for shift in (0, 1, 2)]
    ends = [end for end in (run.first, run.last) if not isinstance(end, Infinity)]
    return [
        index
        for index in in_order([*near, *ends])
        if compare(run.first, index) <= 0 <= compare(run.last, index)
        and (index == run.first or chart.sign_at(index - 1) != -1)
        and (index == run.last or chart.sign_at(index) != 1)
    ]


def _central_values(distribution: Distribution) -> list[Number]:
    """The values of the runs, but for two tails that are each less likely than some one value."""
    middle = quantile(distribution, Fraction(1, 2))
    nearest = (
        run.value(least([greatest([floor_of(run.place(middle)), run.first]), run.last]))
        for run in distribution.runs
    )
    tail = divide(greatest(map(distribution.mass_at, nearest)), 2)
    low, high = quantile(distribution, tail), quantile(distribution, 1 - tail)
    values: list[Number] = []
    for run in distribution.runs:
        first: Any = greatest([floor_of(run.place(low)), run.first])
        last: Any = least([floor_of(run.place(high)), run.last])
        what = "finding the likeliest would compare {} values"
        limits.require(int(last - first) + 1, limits.LISTED_COUNTS, what, None)
        values += map(run.value, range(int(first), int(last) + 1))
    return values
