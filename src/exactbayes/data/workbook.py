"""Excel's xlsx."""

import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from exactbayes.base import limits
from exactbayes.base.errors import DataError, Error, Note, excerpt
from exactbayes.base.text import counted, name_text, suggestion
from exactbayes.data.amounts import unit_of
from exactbayes.data.labels import CURRENCY
from exactbayes.data.options import ReadOptions, Wanted
from exactbayes.data.records import Body, Record, Records, filled
from exactbayes.data.sheet_choice import best_sheet
from exactbayes.data.survey_headers import SAMPLE_ROWS
from exactbayes.data.table import cell_text

# Enough that not all of them are titles or totals.
_FORMATTED_CELLS = 200


class _Sheet(WorkSheetParser):  # type: ignore[misc]
    """A streaming parser of one worksheet.

    openpyxl's public readers either drop merges and formulas, or hold every cell in memory.
    """

    def __init__(self, sheet: Any) -> None:
        book = sheet.parent
        formats = book._date_formats, book._timedelta_formats
        super().__init__(sheet._get_source(), sheet._shared_strings, True, book.epoch, *formats)
        self.errors = 0
        self.typed: set[int] = set()
        # By column, the units that its numbers are shown in, each with its first cells by row.
        self.formats: dict[int, dict[str, dict[int, str]]] = {}
        self._unit = cache(partial(_unit_of_style, sheet))
        self.is_calculated = False
        # By row, a cell whose formula has no saved value, or has 0.
        self.unsaved: dict[int, str] = {}
        self.zeros: dict[int, str] = {}

    def parse_cell(self, element: Any) -> tuple[int, str]:
        cell = super().parse_cell(element)
        value = cell["value"]
        if (formula := element.find(FORMULA_TAG)) is not None:
            formula_text = f"{element.get('r', '')}: ={formula.text or '...'}"
            if value is None and cell["data_type"] != "str":
                self.unsaved.setdefault(cell["row"], formula_text)
                value = "="
            elif value == 0:
                self.zeros.setdefault(cell["row"], formula_text)
            else:
                self.is_calculated = True
        if cell["data_type"] == "e":
            self.errors, value = self.errors + 1, None
        elif isinstance(value, float):
            # Excel shows 15 digits, and what lies beyond them is the noise of its own arithmetic.
            value = float(f"{value:.15g}")
            self.typed.add(cell["column"] - 1)
        text = cell_text(value)
        if cell["data_type"] == "n" and isinstance(value, int | float) and value:
            unit = self._unit(cell["style_id"])
            # Among percentages, an unformatted 0.05 is one of them, but 5 may not be.
            if unit or abs(value) > 1:
                cells = self.formats.setdefault(cell["column"] - 1, {}).setdefault(unit, {})
                if len(cells) < _FORMATTED_CELLS:
                    cells[cell["row"]] = f"{value * 100:.13g}%" if unit == "%" else f"{unit}{text}"
        return cell["column"] - 1, text

    def hidden_columns(self, width: int) -> set[int]:
        """The hidden columns, known once the rows are read. One entry may cover a run of them."""
        return {
            column
            for run in self.column_dimensions.values()
            if run.get("hidden") in ("1", "true") or float(run.get("width", 1)) == 0
            for column in range(int(run["min"]) - 1, min(int(run.get("max", run["min"])), width))
        }

    def rows(self) -> Iterator[tuple[int, list[tuple[int, str]]]]:
        with self.source:
            for number, cells in self.parse():
                if nonempty := [cell for cell in cells if cell[1]]:
                    yield number, nonempty


def _unit_of_style(sheet: Any, style: int) -> str:
    """The currency or percent sign in a style's format for positive numbers, if any."""
    try:
        code = ReadOnlyCell(sheet, 1, 1, None, "n", style).number_format.partition(";")[0]
    except IndexError:  # Some programs write no styles.
        return ""
    # [$€-407] shows €. Other brackets, and a character after _ or *, show nothing.
    code = re.sub(r"\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].", lambda m: m[1] or "", code)
    # A quoted percent sign is mere text: it does not show the number times 100.
    if "%" in re.sub(r'"[^"]*"|\\.', "", code):
        return "%"
    sign = re.search(rf"(?<![A-Za-z]){CURRENCY}(?![A-Za-z])", re.sub(r'["\\]', "", code))
    return unit_of(sign[0]) if sign else ""


def read_workbook(
    path: Path, name: str, options: ReadOptions, scratch: Path, wanted: Wanted
) -> Body:
    """The body of the sheet that the options name, or else of the first with what is wanted."""
    spool, width = scratch / "sheet.jsonl", 0
    with _opened(path, name) as (book, awaits_calculation), spool.open("w") as file:
        title, notes = _choose(book, name, options, wanted)
        sheet = _Sheet(book[title])
        for row in sheet.rows():
            width = max(width, max(row[1])[0] + 1)
            print(json.dumps(row), file=file)
        merges = [cells.bounds for cells in getattr(sheet.merged_cells, "mergeCell", ())]
        hidden = sheet.hidden_columns(width)
    if sheet.errors:
        notes.append(Note(f"{counted(sheet.errors, 'cell')} with an error such as #N/A: missing"))
    # XlsxWriter saves 0 for every formula, and asks Excel to work them out.
    has_placeholders = awaits_calculation and not sheet.is_calculated
    unsaved = sheet.unsaved | (sheet.zeros if has_placeholders else {})

    def check(line: int) -> None:
        if line in unsaved:
            raise DataError(
                "this formula has no saved value",
                excerpt(name, line, unsaved[line]),
                "open the workbook in a spreadsheet and save it; `--skip-last` leaves out totals",
            )

    rows = partial(_rows, spool, width, merges)
    plain = Records(
        name, partial(rows, lambda *_: False), "|", notes, check, typed=sheet.typed, hidden=hidden
    )
    plain = plain._replace(formats=sheet.formats)
    body = Body(plain, options)
    # Of a header in tiers, the lowest names the columns.
    bottom = max((end for _, top, _, end in merges if top <= body.start < end), default=0)
    if bottom and options.has_header and options.skip is None:
        body = Body(plain, options._replace(skip=bottom - 1))
    headings, start = body.headings, body.start
    below = next(islice(plain.read(), start, None), (0, [""] * width))[1]

    def spreads(line: int, column: int) -> bool:
        """A merge across fills only real columns: some sheets merge just to make cells wide."""
        if line > start:
            return column >= len(headings) or bool(headings[column]) or not options.has_header
        return line == start and options.has_header and bool(below[column])

    return Body(plain._replace(read=partial(rows, spreads)), body.options)


def _choose(book: Any, name: str, options: ReadOptions, wanted: Wanted) -> tuple[str, list[Note]]:
    titles = [sheet.title for sheet in book.worksheets]
    if options.sheet:
        if options.sheet not in titles:
            hint = suggestion(options.sheet, titles, "sheets")
            raise DataError(f"{name} has no sheet {name_text(options.sheet)}", help=hint)
        return options.sheet, []
    visible = [title for title in titles if book[title].sheet_state == "visible"] or titles[:1]
    if len(visible) == 1:
        return visible[0], []
    return best_sheet({title: _top(book[title]) for title in visible}, options, wanted)


def _top(sheet: Any) -> list[list[str]]:
    """The first rows that are not empty."""
    rows = [dict(cells) for _, cells in islice(_Sheet(sheet).rows(), SAMPLE_ROWS)]
    columns = sorted({column for cells in rows for column in cells})
    return [[cells.get(column, "") for column in columns] for cells in rows]


def _rows(
    spool: Path, width: int, merges: list[Any], spreads: Callable[[int, int], bool]
) -> Iterator[Record]:
    """Every row, empty ones too, with a merged cell's value in each of its places."""
    waiting = sorted(merges, key=lambda merge: -merge[1])
    merged: list[tuple[int, int, int, str]] = []
    line = 0
    with spool.open() as file:
        for number, nonempty in map(json.loads, file):
            while line < number:
                line, cells = line + 1, [""] * width
                if line == number:
                    for column, cell in nonempty:
                        cells[column] = cell
                merged = [merge for merge in merged if merge[2] >= line]
                is_banner = filled(cells) < 2 and not merged
                while waiting and waiting[-1][1] <= line:
                    left, _, right, end = waiting.pop()
                    if left <= width:
                        right = left if is_banner else min(right, width)
                        merged.append((left - 1, right, end, cells[left - 1]))
                for left, right, _, cell in merged:
                    for column in range(left, right):
                        cells[column] = cell if column == left or spreads(line, column) else ""
                yield line, cells


@contextmanager
def _opened(path: Path, name: str) -> Iterator[tuple[Any, bool]]:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
            most = limits.most_unpacked(path.stat().st_size)
            limits.require(unpacked, most, f"{name} unpacks to {{}} bytes", None)
            # openpyxl reports this flag as set when it is absent.
            parts = (archive.read(p) for p in archive.namelist() if p.endswith("/workbook.xml"))
            awaits_calculation = any(b'fullCalcOnLoad="1"' in part for part in parts)
        with (
            warnings.catch_warnings(action="ignore"),  # They are about styles, not values.
            closing(openpyxl.load_workbook(path, read_only=True)) as book,
        ):
            yield book, awaits_calculation
    except Error:
        raise
    except Exception as error:  # openpyxl lets the errors of zip, XML and its own checks through.
        message = f"{name} is not a workbook that can be read: {error}"
        raise DataError(message, help="save it as .xlsx or .csv") from None
