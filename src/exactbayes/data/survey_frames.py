"""A frame that was read from a survey's export, and so has the rest of the header as rows."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import narwhals.stable.v2 as nw

from exactbayes.base.errors import DataError
from exactbayes.data.frames import FrameTable
from exactbayes.data.survey_headers import SAMPLE_ROWS, Header, header_of, joined_headings
from exactbayes.data.table import cell_text

# What pandas, Polars and DuckDB call a column with no heading.
_UNHEADED = re.compile(r"Unnamed: [0-9]+|_duplicated_[0-9]+|__UNNAMED__[0-9]+|column[0-9]+")


def top_rows(columns: Iterable[str], rows: Iterable[Sequence[object]]) -> list[list[str]]:
    """A frame's headings and some of its rows, as its file had them."""
    headings = ["" if _UNHEADED.fullmatch(column) else column for column in columns]
    return [headings, *(list(map(cell_text, row)) for row in rows)]


def frame_table(native: Any, header_rows: int | None) -> FrameTable:
    """The frame as a table of cases. Its headings count as the first of the `header_rows`."""
    table = FrameTable(native)
    frame = table.frame
    if header_rows == 1 or not table.rows:
        return table
    kinds = frame.collect_schema().dtypes()
    if not header_rows and all(kind.is_numeric() for kind in kinds):
        return table
    top = top_rows(table.columns, table.head(SAMPLE_ROWS))
    header = Header(header_rows) if header_rows else header_of(top)
    if header.rows == 1:
        return table
    if isinstance(frame, nw.LazyFrame):
        raise DataError(
            "this frame seems to start with more of a survey's header",
            help="filter those rows out, or give the file; `header_rows=1` reads them as cases",
        )
    notes = [] if header_rows else header.notes(None, keyword_advice)
    names = zip(frame.columns, joined_headings(top[0], top[1]))
    cases = frame[header.rows - 1 :].rename({old: new for old, new in names if new})
    table = FrameTable(cases.to_native())
    table.notes += notes
    return table


def keyword_advice(_: str, in_a_model: str) -> str:
    """How to give an option of a number in Python."""
    return f"give {in_a_model.replace(' ', '=')}"
