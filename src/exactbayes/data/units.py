"""The currency or percent sign of a column, and whether it is the one that a model has kept."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from exactbayes.base.errors import Note
from exactbayes.base.text import name_text, quoted
from exactbayes.data.amounts import is_amount, unit_of, units
from exactbayes.data.labels import cell_number
from exactbayes.data.table import DataTable


def kept_units(table: DataTable, kept: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The units that a model's options give a table's columns."""
    entries = (entry.rpartition(":") for entry in kept.get("currency", ()))
    signs = {name.strip(): unit_of(sign.strip()) for name, _, sign in entries}
    signs |= dict.fromkeys(kept.get("percent", ()), "%")
    return {column: unit for name, unit in signs.items() if (column := table.find(name))}


def units_in(table: DataTable, column: str, examples: Mapping[str, int]) -> dict[str, str]:
    """Each unit of a column, with a cell. Beside percentages, bare numbers have the unit "".

    5 beside $6 is $5, but 5 beside 6% may be 5% or 500%. Only 0 is the same either way.
    """
    formats, found = table.formats.get(column, {}), units(examples)
    if "%" in found and "%" not in formats:
        for cell, alike in examples.items():
            if is_amount(cell) and not units([cell]) and (alike > 1 or cell.strip("0.,")):
                found[""] = cell
    found = {**formats, **found}
    return found if "%" in found else {unit: cell for unit, cell in found.items() if unit}


def different(found: Mapping[str, str]) -> str:
    one, other, *_ = map(quoted, found.values())
    return f"{one} and {other} are in different units"


def one_unit(table: DataTable, column: str, examples: Mapping[str, int], kept: str | None) -> str:
    """A column's unit, if any. It is an error to have two, or another than was `kept`.

    None is for a model that has kept no unit, which takes 5% and 0.05 alike.
    """
    found, name = units_in(table, column, examples), name_text(column)
    if kept is None:
        found.pop("", None)
    if len(found) > 1:
        message = f"in {name}, {different(found)}"
        raise table.fault(column, [*found.values()][1], message, "convert them to one")
    unit = min(found, default="")
    if unit and kept and kept != unit:
        message = f"the model has {name} in {kept}, but {quoted(found[unit])} is not"
        option = "percent" if kept == "%" else "currency"
        cure = f"convert the column, or change the model's `{option}` if they are the same"
        raise table.fault(column, found[unit], message, cure)
    return unit


def check_fractions(table: DataTable, column: str, known: Iterable[Fraction | None]) -> None:
    """Refuses bare numbers that are mostly too large to be a model's `known` percentages."""
    most, name = max([Fraction(1), *(abs(value) for value in known if value)]), name_text(column)
    cells = (cell for cell in table.distinct(column) if not table.is_missing(cell))
    numbers = {cell: value for cell in cells if (value := cell_number(cell))}
    large = [cell for cell, value in numbers.items() if abs(value) > most]
    if len(large) * 2 > len(numbers):
        message = f"the model has {name} in %, but {quoted(large[0])} has no percent sign"
        cure = "write 5% or 0.05 for five per cent; if 5 means 500%, remove the model's `percent`"
        raise table.fault(column, large[0], message, cure)
    is_typed = table.is_in_memory and column not in table.texts
    if large or (numbers and not is_typed):
        message = f"the model has {name} in %, and this table has no percent sign"
        table.notes.append(Note(f"{message}, so 0.05 is read as 5%, and 5 as 500%"))
