"""Reads columns of money, dates and times as the values that they mean.

A model keeps what was chosen as options of `data *`, so that the next table is read alike.
"""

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
    unit_of,
    units,
)
from exactbayes.data.dates import ORDER_NAMES, Dates, DateSurvey, layout_of, starts_as_date
from exactbayes.data.scales import noun
from exactbayes.data.states import FEW_VALUES, stray_cell
from exactbayes.data.table import CellNotation, DataTable

Options: TypeAlias = Mapping[str, Sequence[str]]
Table = TypeVar("Table", bound=DataTable)


def may_be_value(cell: str) -> bool:
    """Whether a cell has the form of a date, a time, or a number that is not plain."""
    return is_dressed(cell) or bool(layout_of(cell)) or starts_as_date(cell)


def read_as(table: Table, scales: Mapping[str, str], kept: Options) -> Table:
    """The table with these columns read as values on their scales, as a model has `kept` it."""
    scales = {column: scale for column, scale in scales.items() if column not in table.notations}
    cells = {column: table.examples(column) for column in scales}
    surveys = {c: DateSurvey(table, c, cells[c], scale) for c, scale in scales.items() if scale}
    dressed = {c: cells[c] for c in scales if not scales[c] and any(map(is_dressed, cells[c]))}
    return _read(table, dressed, surveys, kept)


def guessed(table: Table, columns: Sequence[str]) -> tuple[Table, dict[str, str]]:
    """The table with those of the columns that hold values read so.

    And for each that holds amounts but is no one quantity, the reason.
    """
    dressed, surveys, unfit = dict[str, Collection[str]](), dict[str, DateSurvey](), {}
    for column in columns:
        cells = table.examples(column)
        distinct = sum(cells.values())
        layouts = [layout for cell in cells if (layout := layout_of(cell))]
        if any(map(is_dressed, cells)):
            strays = [cell for cell in cells if not is_amount(cell)]
            # Labels such as (1) and (2) are not negative.
            is_numbered = not units(cells) and all(cell[0] == "(" for cell in cells)
            read = distinct - sum(map(cells.__getitem__, strays))
            if is_numbered or not _are_values(table, column, read, distinct, strays, ""):
                continue
            if len(found := units(cells)) == 1 or not found:
                dressed[column] = cells
            elif distinct > FEW_VALUES:
                one, other, *_ = map(quoted, found.values())
                unfit[column] = f"{one} and {other} are in different units"
        elif layouts and distinct > 1:
            survey = DateSurvey(table, column, cells, layouts[0].scale)
            if _are_values(table, column, survey.read, distinct, survey.strays, survey.scale):
                surveys[column] = survey
        if column not in surveys and distinct > FEW_VALUES and all(map(starts_as_date, cells)):
            message = f"{name_text(column)} is not read as dates, since some are written like"
            stray = next((cell for cell in cells if not layout_of(cell)), min(cells))
            table.notes.append(Note(f"{message} {quoted(stray)}"))
    return _read(table, dressed, surveys, {}), unfit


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
    kept: Options,
) -> Table:
    notations: dict[str, CellNotation] = {}
    marks = {*table.marks}.union(*map(proven_marks, dressed.values()))
    entries = (entry.rpartition(":") for entry in kept.get("currency", ()))
    currencies = {table.find(name.strip()): unit_of(sign.strip()) for name, _, sign in entries}
    for column, cells in dressed.items():
        found = amounts(table, column, cells, marks or {*kept.get("decimal", ())})
        if found.unit and currencies.get(column, found.unit) != found.unit:
            cell = units(cells)[found.unit]
            message = f"the model has {name_text(column)} in {currencies[column]}"
            cure = "convert the column, or change the model's `currency` if they are the same"
            raise table.fault(column, cell, f"{message}, but {quoted(cell)} is not", cure)
        notations[column] = found
    orders = {survey.proven_order or "" for survey in surveys.values()} - {""}
    for column, survey in surveys.items():
        notations[column] = survey.notation(table.dates, kept.get("dates", ()), orders)
    return table.read_by(notations)


def choices(table: DataTable, columns: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """The options of `data *` that keep how these columns were read, each with its words."""
    used = {c: notation for c, notation in table.notations.items() if c in columns}
    money = {c: notation for c, notation in used.items() if isinstance(notation, Amounts)}
    orders = {notation.order for notation in used.values() if isinstance(notation, Dates)} - {""}
    words = [*orders] if len(orders) == 1 else []
    yield "dates", list(dict.fromkeys([*words, *table.dates])) if len(money) < len(used) else []
    marks = {notation.mark for notation in money.values()}
    yield "decimal", [*marks] if marks in ({","}, {table.decimal}) else []
    yield "currency", [f"{c}: {n.unit}" for c, n in money.items() if n.unit not in ("", "%")]


def remarks(notation: CellNotation) -> Iterator[str]:
    """What was taken for granted in reading a column."""
    if isinstance(notation, Amounts) and notation.unit not in ("", "%"):
        yield f"in {notation.unit}"
    if isinstance(notation, Dates):
        if notation.order:
            yield f"read as {ORDER_NAMES[notation.order]}"
        if any(layout.has_short_year for layout in notation.layouts):
            yield f"two-digit years from {notation.first_year}"
        if any(layout.has_zone for layout in notation.layouts):
            yield "in UTC"
