"""Reads columns of money, dates and times as the values that they mean.

A model keeps what was chosen as options of `data *`, so that the next table is read alike.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeAlias, TypeVar

from exactbayes.base.errors import Note
from exactbayes.base.text import name_text, quoted
from exactbayes.data.amounts import (
    Amounts,
    amounts,
    is_amount,
    is_dressed,
    proven_marks,
)
from exactbayes.data.dates import ORDER_NAMES, Dates, DateSurvey, layout_of, starts_as_date
from exactbayes.data.labels import cell_number, plain
from exactbayes.data.scales import noun
from exactbayes.data.states import FEW_VALUES, stray_cell
from exactbayes.data.table import CellNotation, DataTable
from exactbayes.data.units import different, kept_units, one_unit, units_in

Options: TypeAlias = Mapping[str, Sequence[str]]
Table = TypeVar("Table", bound=DataTable)
# A day or more, as Python, pandas and spreadsheets write it. Less is read as a time of day.
_is_duration = re.compile(
    r"([0-9]+ days?,? [0-9]+|2[5-9]|[3-9][0-9]|[0-9]{3,})(:[0-5][0-9]){2}(\.[0-9]+)?"
).fullmatch


def may_be_value(cell: str) -> bool:
    """Whether a cell has the form of a date, a time, or a number that is not plain."""
    is_percentage = cell.endswith("%") and is_amount(cell)
    is_moment = layout_of(cell) or _is_duration(cell) or starts_as_date(cell)
    return is_percentage or is_dressed(cell) or bool(is_moment)


def read_as(table: Table, scales: Mapping[str, str], kept: Options | None) -> Table:
    """The table with these columns read as values on their scales, as a model has `kept` it.

    Nothing is kept while a model is being learnt.
    """
    scales = {column: scale for column, scale in scales.items() if column not in table.notations}
    cells = {column: table.examples(column) for column in scales}
    surveys = {c: DateSurvey(table, c, cells[c], scale) for c, scale in scales.items() if scale}
    numbers = {c: cells[c] for c in scales if not scales[c]}
    signs = dict.fromkeys(numbers, "") if kept is None else kept_units(table, kept)
    found = {c: one_unit(table, c, numbers[c], signs.get(c)) for c in numbers}
    commas = table.texts_with_commas(kept or {})
    dressed = {
        c: cells
        for c, cells in numbers.items()
        if any(_needs_reading(table, c, cell) for cell in cells)
        or (c in commas and any(plain(cell, ",") != cell for cell in cells))
    }
    return _read(table, dressed, surveys, found, kept or {})


def _needs_reading(table: DataTable, column: str, cell: str) -> bool:
    """Whether a cell is a number in a form that the table's reader has not made plain."""
    if column in table.marks:
        return is_dressed(cell) and cell_number(plain(cell, table.marks[column])) is None
    return is_dressed(cell) or (column in table.texts and is_amount(cell) and "," in cell)


def guessed(table: Table, columns: Sequence[str]) -> tuple[Table, dict[str, str]]:
    """The table with those of the columns that hold values read so.

    And for each that holds amounts or durations but is no one quantity, the reason.
    """
    dressed, surveys, unfit = dict[str, Collection[str]](), dict[str, DateSurvey](), {}
    signs: dict[str, str] = {}
    for column in columns:
        cells = table.examples(column)
        found = units_in(table, column, cells)
        distinct = sum(cells.values())
        layouts = [layout for cell in cells if (layout := layout_of(cell))]
        if found or any(map(is_dressed, cells)):
            strays = [cell for cell in cells if not is_amount(cell)]
            # Labels such as (1) and (2) are not negative.
            is_numbered = not found and all(cell[0] == "(" for cell in cells)
            read = distinct - sum(map(cells.__getitem__, strays))
            if is_numbered or not _are_values(table, column, read, distinct, strays, ""):
                continue
            if len(found) < 2:
                signs[column] = min(found, default="")
                if any(_needs_reading(table, column, cell) for cell in cells):
                    dressed[column] = cells
            elif distinct > FEW_VALUES or column in table.formats or "" in found:
                unfit[column] = different(found)
        elif distinct > FEW_VALUES and any(map(_is_duration, cells)):
            unfit[column] = "durations are read only as plain numbers, such as of minutes"
        elif layouts and distinct > 1:
            survey = DateSurvey(table, column, cells, layouts[0].scale)
            if _are_values(table, column, survey.read, distinct, survey.strays, survey.scale):
                surveys[column] = survey
        if column not in surveys and distinct > FEW_VALUES and all(map(starts_as_date, cells)):
            message = f"{name_text(column)} is not read as dates, since some are written like"
            stray = next((cell for cell in cells if not layout_of(cell)), min(cells))
            table.notes.append(Note(f"{message} {quoted(stray)}"))
    return _read(table, dressed, surveys, signs, {}), unfit


def _are_values(
    table: DataTable, column: str, read: int, distinct: int, strays: Sequence[str], scale: str
) -> bool:
    """Whether all of a column's different cells were read. If most were, the rest are an error."""
    if strays and distinct > FEW_VALUES and read * 5 >= distinct * 4:
        raise stray_cell(table, column, min(strays), noun(scale))
    return not strays


def _read(
    table: Table,
    dressed: Mapping[str, Collection[str]],
    surveys: Mapping[str, DateSurvey],
    units: Mapping[str, str],
    kept: Options,
) -> Table:
    notations: dict[str, CellNotation] = {}
    marks = {*table.marks.values()}.union(*map(proven_marks, dressed.values()))
    for column, cells in dressed.items():
        notations[column] = amounts(table, column, cells, marks or {*kept.get("decimal", ())})
    orders = {survey.proven_order or "" for survey in surveys.values()} - {""}
    for column, survey in surveys.items():
        notations[column] = survey.notation(table.dates, kept.get("dates", ()), orders)
    table = table.read_by(notations)
    table.units = {**table.units, **{column: unit for column, unit in units.items() if unit}}
    return table


def choices(table: DataTable, columns: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """The options of `data *` that keep how these columns were read, each with its words."""
    used = {c: notation for c, notation in table.notations.items() if c in columns}
    money = {c: notation for c, notation in used.items() if isinstance(notation, Amounts)}
    orders = {notation.order for notation in used.values() if isinstance(notation, Dates)} - {""}
    words = [*orders] if len(orders) == 1 else []
    yield "dates", list(dict.fromkeys([*words, *table.dates])) if len(money) < len(used) else []
    shown = {c: mark for c, mark in table.marks.items() if c in columns}
    marks = {*(shown | {c: notation.mark for c, notation in money.items()}).values()}
    if table.decimal:
        yield "decimal", [table.decimal]
    elif marks == {","} or (shown and len(marks) == 1):
        yield "decimal", [*marks]
    units = {c: table.units[c] for c in columns if c in table.units}
    yield "currency", [f"{c}: {unit}" for c, unit in units.items() if unit != "%"]
    yield "percent", [c for c, unit in units.items() if unit == "%"]


def remarks(notation: CellNotation) -> Iterator[str]:
    """What was taken for granted in reading a column."""
    if isinstance(notation, Amounts) and notation.unit not in ("", "%"):
        yield f"in {notation.unit}"
    if isinstance(notation, Dates):
        if notation.order:
            yield f"read as {ORDER_NAMES[notation.order]}"
        if any(layout.format.endswith("-%y") and layout.is_month for layout in notation.layouts):
            yield "read as month-year"
        if any(layout.has_short_year for layout in notation.layouts):
            yield f"two-digit years from {notation.first_year}"
        if notation.has_zones:
            yield "in UTC"
