"""A table as a model's variables read it: money as numbers, and dates in their order."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from exactbayes.data.labels import cell_number
from exactbayes.data.table import DataTable
from exactbayes.model.network.variable import Variable

Table = TypeVar("Table", bound=DataTable)


def takes_values(variable: Variable) -> bool:
    """Whether a variable's cells are numbers, dates or times, and not labels or text."""
    if variable.kind:
        return variable.is_numeric
    values = zip(variable.states, variable.values)
    return bool(variable.cuts) or all(value is not None for state, value in values if state)


def as_read_by(
    table: Table, columns: Mapping[Variable, str], kept: Mapping[str, Sequence[str]]
) -> Table:
    """The table as the variables of these `columns` read it, by the options that a model `kept`."""
    valued = {c: v for v, c in columns.items() if takes_values(v) and v.role != "class"}
    money = {table.find(entry.rpartition(":")[0].strip()) for entry in kept.get("currency", ())}
    percentages = set(map(table.find, kept.get("percent", ())))
    marked = (money, percentages, table.formats, table.texts_with_commas(kept))
    scales = {c: v.scale for c, v in valued.items() if v.scale or any(c in m for m in marked)}
    # Any other column is surveyed only if it shows a cell that is no plain number.
    rest = [c for c in valued if c not in scales]
    cells: dict[str, Collection[str]] = {}
    if varied := [c for c in rest if valued[c].kind]:
        cells |= zip(varied, table.first_cells(varied))
    counted = {c: table.binned(c, v.cuts) for v, c in columns.items() if not v.kind}
    if any(c in counted for c in rest):
        # The others will be counted too, so they share the pass.
        table.tally([(column,) for c, column in counted.items() if c not in scales])
        cells |= {c: table.distinct(counted[c]) for c in rest if c in counted}
    for column, found in cells.items():
        if not all(table.is_missing(cell) or _is_bare(cell) for cell in found):
            scales[column] = ""
    if scales:
        from exactbayes.data.notations import read_as
        from exactbayes.data.units import check_fractions

        table = read_as(table, scales, kept)
        for column, variable in valued.items():
            if column in percentages and column not in table.units:
                check_fractions(table, column, variable.cuts or variable.values)
    else:
        table = table.read_by({})
    table.nearest = {table.find(name) or "" for name in kept.get("nearest", ())}
    return table


def _is_bare(cell: str) -> bool:
    return cell_number(cell) is not None and not cell.endswith("%")
