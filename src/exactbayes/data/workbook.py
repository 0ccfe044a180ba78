"""Excel's xlsx."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from exactbayes import limits
from exactbayes.data.records import SAMPLE_ROWS, Record, Records, filled
from exactbayes.data.table import cell_text
from exactbayes.errors import DataError, Error, Note
from exactbayes.text import listed, name_text, suggestion


def read_workbook(path: Path, name: str, sheet: str | None) -> tuple[Records, list[Note]]:
    with _opened(path, name) as book:
        titles = [own.title for own in book.worksheets]
        used = [title for title in titles if _holds_a_table(book[title])]
        chosen = sheet or (used or titles)[0]
        if chosen not in titles:
            hint = suggestion(chosen, titles, "sheets")
            raise DataError(f"{name} has no sheet {name_text(chosen)}", help=hint)
        width = max(
            (len(cells) for _, cells in islice(_rows(book[chosen]), SAMPLE_ROWS)), default=0
        )
    notes = []
    if len(used) > 1 and not sheet:
        others = listed(map(name_text, used[1:]), "or")
        notes.append(Note(f"read the sheet {name_text(chosen)}; `--sheet` can choose {others}"))

    def read() -> Iterator[Record]:
        # A workbook does not store the empty cells that end a row.
        with _opened(path, name) as book:
            for number, cells in _rows(book[chosen]):
                yield number, cells + [""] * (width - len(cells))

    return Records(name, read), notes


def _holds_a_table(sheet: Any) -> bool:
    return sum(filled(cells) > 1 for _, cells in islice(_rows(sheet), SAMPLE_ROWS)) > 1


def _rows(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some writers state a size that would cut rows off.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        # Excel shows 15 digits, and what lies beyond them is the noise of its own arithmetic.
        yield number, [cell_text(float(f"{v:.15g}") if isinstance(v, float) else v) for v in values]


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
        most = limits.most_unpacked(path.stat().st_size)
        limits.require(unpacked, most, f"{name} unpacks to {{}} bytes", None)
        with warnings.catch_warnings(action="ignore"):  # They are about styles, not values.
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            yield book
    except Error:
        raise
    except Exception as error:  # openpyxl lets the errors of zip, XML and its own checks through.
        raise DataError(
            f"{name} is not a workbook that can be read: {error}", help="save it as .xlsx or .csv"
        ) from None
