"""Predictions as Parquet or as an Excel workbook, whose columns have types."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from exactbayes.base import limits
from exactbayes.base.errors import DataError
from exactbayes.base.text import name_text
from exactbayes.data import sql
from exactbayes.data.duck import DuckTable
from exactbayes.data.typed_rows import TEXT, TypedColumn, typed_columns
from exactbayes.learning.predictions import Predictions

Advance = Callable[[int], None]

_ELSE = "write .csv or .parquet instead"
_IN_EXCEL = re.compile(r"BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DOUBLE|DECIMAL\(.*\)|DATE")
_EXCEL_DIGITS, _EXCEL_FIRST_YEAR = 15, 1900
# What XML cannot hold, and text that Excel would take for its way of escaping that.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_LEAST_WIDTH, _MOST_WIDTH = 11, 60


def parquet_file(predictions: Predictions, table: DuckTable, advance: Advance) -> Path:
    """The predictions as a Parquet file, in the table's scratch folder."""
    headings, seen = [*table.visible_columns, *predictions.headings], dict[str, str]()
    for heading in headings:
        # DuckDB would rename the second.
        if (other := seen.setdefault(heading.lower(), heading)) != heading:
            raise DataError(
                f"the headings {name_text(other)} and {name_text(heading)} differ only in letter "
                "case, so they cannot both be written to Parquet",
                help="rename one, or write .csv or .xlsx instead",
            )
    source, columns = _joined(predictions, table, advance)
    names = ('"' + heading.replace('"', '""') + '"' for heading in headings)
    outputs = ", ".join(f"{column.value} AS {name}" for column, name in zip(columns, names))
    path = table.database.scratch / "predictions.parquet"
    table.database.fetch(f"COPY (SELECT {outputs} FROM {source}) TO {sql.literal(str(path))}")
    return path


def workbook_file(predictions: Predictions, table: DuckTable, advance: Advance) -> Path:
    """The predictions as an xlsx file, in the table's scratch folder."""
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    headings = [*table.visible_columns, *predictions.headings]
    limits.require(table.rows, limits.SHEET_ROWS, "the sheet would have {} rows", None, _ELSE)
    what = "the sheet would have {} columns"
    limits.require(len(headings), limits.SHEET_COLUMNS, what, None, _ELSE)
    source, columns = _joined(predictions, table, lambda rows: None)
    query = f"SELECT {', '.join(map(_for_excel, columns))} FROM {source}"
    book = Workbook(write_only=True)
    sheet: Any = book.create_sheet("predictions")
    sheet.freeze_panes = "A2"
    first_rows = [headings, *table.database.fetch(f"{query} LIMIT 100")]
    for number, values in enumerate(zip(*first_rows), 1):
        width = min(max(_LEAST_WIDTH, *(len(str(value)) + 2 for value in values)), _MOST_WIDTH)
        sheet.column_dimensions[get_column_letter(number)].width = width
    with closing(sheet):
        sheet.append(list(_cells(sheet, headings, headings)))
        for rows in table.database.stream(query, 1_000):
            for row in rows:
                sheet.append(list(_cells(sheet, headings, row)))
            advance(len(rows))
    book.save(path := table.database.scratch / "predictions.xlsx")
    return path


def _joined(
    predictions: Predictions, table: DuckTable, advance: Advance
) -> tuple[str, list[TypedColumn]]:
    """SQL for the table's rows beside their predictions, and for each column of those."""
    database, path = table.database, table.database.scratch / "added.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(predictions.added_csv(advance))
    # Each line opens with a separator, so its first cell is empty.
    width = len(predictions.headings) + 1
    lines = sql.csv_file(path, ",", '"', width, header=False, parallel=False)
    names = [f"added{index}" for index in range(width)]
    added = f"(FROM {lines} AS lines({', '.join(names)}))"
    if table.stored:
        source, given = table.stored[0], list(map(TypedColumn._make, table.stored[1]))
    else:
        source, cells = table.as_written()
        given = typed_columns(database, source, cells)
    columns = [TypedColumn(name, TEXT) for name in names[1:]]
    target = predictions.reader.target
    # If the class column holds numbers, so does `predicted`, or the two would never be equal.
    kinds = {heading: column.kind for heading, column in zip(table.visible_columns, given)}
    if kinds.get(table.find(target.name) or "") != TEXT:
        columns[:1] = typed_columns(database, added, names[1:2])
    if not predictions.is_exact:
        for place in range(1, target.size + 1):
            columns[place] = TypedColumn(f"{columns[place].value}::DOUBLE", "DOUBLE")
    return f"{source} POSITIONAL JOIN {added}", given + columns


def _for_excel(column: TypedColumn) -> str:
    """SQL for a column's values, as text if Excel has no such type."""
    value, kind = column
    if kind == "FLOAT":  # By way of text, so that 0.1 does not become 0.10000000149.
        return f"{value}::VARCHAR::DOUBLE"
    if kind.startswith("TIMESTAMP") and "ZONE" not in kind and "[" not in kind:
        return f"{value}::TIMESTAMP"
    return value if _IN_EXCEL.fullmatch(kind) else f"{value}::VARCHAR"


def _cells(sheet: Any, headings: Sequence[str], row: Sequence[Any]) -> Iterator[Any]:
    """A row for openpyxl. Text is marked as such, or `=1+1` would be a formula."""
    from openpyxl.cell import WriteOnlyCell

    for heading, value in zip(headings, row):
        if not isinstance(value, str) and _fits_excel(value):
            yield value
            continue
        text = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        if len(text) > limits.SHEET_CELL_CHARACTERS:
            what = f"a cell of {name_text(heading)} has {{}} characters, too many for a sheet"
            limits.require(len(text), limits.SHEET_CELL_CHARACTERS, what, None, _ELSE)
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        yield cell


def _fits_excel(value: object) -> bool:
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= _EXCEL_DIGITS
    if isinstance(value, date):
        return value.year >= _EXCEL_FIRST_YEAR
    return not (isinstance(value, float) and math.isinf(value))


WRITERS = {".xlsx": workbook_file, ".parquet": parquet_file, ".pq": parquet_file}
