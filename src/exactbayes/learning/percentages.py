"""Whether a table's numbers are a hundred times, or a hundredth of, what a model has.

A model may not say which of its columns were percentages, so the size of its numbers must tell.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from math import inf
from statistics import median_low
from typing import NamedTuple

from exactbayes.base.errors import Note
from exactbayes.base.text import name_text, quoted, state_text
from exactbayes.data.cases import CaseTable
from exactbayes.data.labels import cell_number
from exactbayes.data.units import kept_units
from exactbayes.model.features.normal import Normal
from exactbayes.model.network.conditionals import Conditional, CountedTable
from exactbayes.model.network.variable import Variable

_JUDGED_CELLS = 200
# With no percent sign in sight, fewer different numbers than this may just be outliers.
_FEWEST_NUMBERS = 10
_STATE = "add `data * percent {}` to the model (on its `data *` line, if it has one)"
# Past this ratio to a model's numbers, a cell is nearer to them in its other reading.
_RATIO = 10
# How far a long tail may reach: in standard deviations, or in spreads of the binned values.
_DEVIATIONS, _SPREADS = 20, 5
# A model with negative cuts may be of standardised columns.
_MOST_STANDARD_SCORE = 4


class Extent(NamedTuple):
    """The `typical` size of a variable's numbers, and a `limit` that few bare ones can pass.

    There is a limit only if the numbers may have been percentages.
    """

    typical: float
    limit: float = inf


def extent(conditional: Conditional) -> Extent:
    variable = conditional.variable
    sizes = [size_of(value) for value in variable.cuts or variable.values if value] or [0]
    typical, limit = median_low(sizes), inf
    if _has_signs(variable):
        return Extent(typical, max(1, *sizes))
    if isinstance(conditional, Normal):
        known = means_and_deviations(conditional) or [(0, 0)]
        typical = max(map(sum, known))
        limit = max(mean + _DEVIATIONS * deviation for mean, deviation in known)
    elif variable.cuts:
        # The values are taken to be spread as they are between the cuts, or below the only one.
        shares = shares_of(conditional)
        width = size_of(variable.cuts[-1] - variable.cuts[0]) or typical
        if share := sum(shares[1:-1] or shares[:1]):
            limit = max(sizes) + _SPREADS * width / share
    return Extent(typical, max(1, limit) if 0 < typical < 1 else inf)


def means_and_deviations(normal: Normal) -> list[tuple[float, float]]:
    """The size of the mean, and the standard deviation, in each row that has cases."""
    rows = (row for key, row in normal.rows.items() if key not in normal.empty_rows)
    return [(size_of(mean), size_of(variance) ** 0.5) for mean, variance in rows]


def check_units(
    table: CaseTable, conditionals: Mapping[str, Conditional], kept: Mapping[str, Sequence[str]]
) -> Iterator[Note]:
    """Errors and notes for those columns of numbers for which a model has `kept` no unit.

    A model that has the option `percent` lists there all the columns that were percentages.
    """
    with_units, limits = kept_units(table, kept), {}
    is_centred = any(cut < 0 for each in conditionals.values() for cut in each.variable.cuts)
    for column, conditional in conditionals.items():
        unit, size = table.units.get(column), extent(conditional)
        if column in with_units:
            continue
        if unit == "%":
            yield from _check_signed(table, column, conditional, size.typical)
        elif unit:
            message = f"{name_text(column)} is in {unit}, and the model names no currency for it"
            yield Note(f"{message}, so they are taken to be the same")
        if size.limit < inf and "percent" not in kept:
            limits[column] = max(size.limit, _MOST_STANDARD_SCORE if is_centred else 0)
    for (column, limit), first in zip(limits.items(), table.first_cells(list(limits))):
        spread = sorted(first)[:: len(first) // _JUDGED_CELLS + 1]
        cells = table.distinct(column) if column in table.units else spread
        numbers = _numbers(table, cells, signed=False)
        yield from _check_bare(table, column, conditionals[column], numbers, limit)


def _check_signed(
    table: CaseTable, column: str, conditional: Conditional, typical: float
) -> Iterator[Note]:
    """Refuses percentages that are mostly too small to be a model's bare numbers."""
    cells, name = table.distinct(column), name_text(column)
    is_mixed = bool(_numbers(table, cells, signed=False))
    is_alike = not is_mixed and fills_every_bin(table, column, conditional)
    if is_alike or _has_signs(conditional.variable):
        return
    signed = _numbers(table, cells, signed=True)
    if typical > 1 and (cell := _if_most(signed, lambda number: abs(number) * _RATIO < typical)):
        fault = f"the model's numbers for {name} are far larger, and have no percent sign"
        cure = "remove the signs if 35% is the model's 35; if it is the model's 0.35, "
        cure += _STATE.format(state_text(column))
        raise table.fault(column, cell, f"{quoted(cell)} is ambiguous: {fault}", cure)
    message = f"{name} is in %, and the model has bare numbers"
    yield Note(f"{message}, so 35% is read as 0.35 and not as 35")


def _check_bare(
    table: CaseTable,
    column: str,
    conditional: Conditional,
    numbers: Mapping[str, Fraction],
    limit: float,
) -> Iterator[Note]:
    """Refuses bare numbers that are mostly too large for a model that may have percentages."""
    name, cell = name_text(column), _if_most(numbers, lambda number: number > limit)
    has_signs = column in table.units or _has_signs(conditional.variable)
    is_sure = has_signs or len(numbers) >= _FEWEST_NUMBERS
    if (
        cell
        and is_sure
        and (column in table.units or not fills_every_bin(table, column, conditional))
    ):
        fault = f"the model's numbers for {name} are far smaller, and may be percentages"
        cure = "write 5% or 0.05 for five per cent; if the model has no percentages, "
        cure += _STATE.format('""')
        raise table.fault(column, cell, f"{quoted(cell)} is ambiguous: {fault}", cure)
    if _if_most(numbers, lambda number: number > max(1, limit / 2)):
        yield Note(f"if the model's numbers for {name} are percentages, 5 is read as 500%")


def _has_signs(variable: Variable) -> bool:
    return any(state.endswith("%") for state in variable.states)


def _numbers(table: CaseTable, cells: Iterable[str], signed: bool) -> dict[str, Fraction]:
    """The cells' numbers with a percent sign, or those without. 0 is the same either way."""
    given = (cell for cell in cells if cell.endswith("%") == signed and not table.is_missing(cell))
    return {cell: number for cell in given if (number := cell_number(cell))}


def _if_most(numbers: Mapping[str, Fraction], holds: Callable[[Fraction], bool]) -> str | None:
    """A cell of which something holds, if it holds of most."""
    cells = [cell for cell, number in numbers.items() if holds(number)]
    return min(cells) if len(cells) * 2 > len(numbers) else None


def size_of(number: object) -> float:
    """The magnitude of a plain number. A formula has none."""
    if not isinstance(number, int | Fraction):
        return 0
    return float(min(max(number, -number), 10**300))


def shares_of(conditional: Conditional) -> list[float]:
    """The share of a model's cases in each state, if it has cases."""
    rows = conditional.counts.values() if isinstance(conditional, CountedTable) else ()
    counts = [sum(map(size_of, cases)) for cases in zip(*rows)]
    return [count / sum(counts) for count in counts] if any(counts) else []


def fills_every_bin(table: CaseTable, column: str, conditional: Conditional) -> bool:
    """Whether each bin has nearly its share of the rows, which shows that the scale is right."""
    cuts = conditional.variable.cuts
    if not (cuts and (shares := shares_of(conditional))):
        return False
    counts = [0] * (len(cuts) + 1)
    for cell, rows in table.distinct(table.binned(column, cuts)).items():
        if (value := cell_number(cell)) is not None and not table.is_missing(cell):
            counts[bisect_right(cuts, value)] += rows
    return all(3 * count >= 2 * share * sum(counts) for count, share in zip(counts, shares))
