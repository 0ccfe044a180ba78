"""A file of rows as a table. DuckDB counts a plain file where it lies, and a copy of any other."""

import csv
import tempfile
from collections import deque
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from exactbayes.base import limits
from exactbayes.base.errors import DataError, Note, Span, excerpt
from exactbayes.base.text import counted, listed
from exactbayes.data import sql
from exactbayes.data.decimal_marks import decimal_marks
from exactbayes.data.delimited import Delimited
from exactbayes.data.duck import Database, DuckTable
from exactbayes.data.labels import plain
from exactbayes.data.options import ReadOptions, Wanted, ragged_note
from exactbayes.data.records import Body, Record
from exactbayes.data.table import clean
from exactbayes.data.totals import TAIL_ROWS, drop_totals, may_have_totals


class _RowTable(DuckTable):
    """The body of a file of rows, as a DuckDB table.

    The decimal `marks` are by position, as are the `empty` columns, which have neither heading
    nor cells.
    """

    def __init__(
        self,
        database: Database,
        body: Body,
        marks: Mapping[int, str],
        source: str,
        rows: int,
        empty: Collection[int] = (),
    ) -> None:
        self._body, self._marks, headings = body, marks, body.headings
        columns: dict[str, int] = {}
        for number, index in enumerate((i for i in range(len(headings)) if i not in empty), 1):
            name = headings[index] or f"c{number}"
            while not headings[index] and name in headings:
                name += "_"
            columns[name] = index
        super().__init__(database, columns, source, rows)
        self._replace({i: sql.plain(f"c{i}", mark) for i, mark in marks.items()})
        self.marks = {name: marks[index] for name, index in columns.items() if index in marks}
        self.formats = {name: f for name, index in columns.items() if any(f := body.formats(index))}
        self.hidden = {name for name, index in columns.items() if index in body.records.hidden}
        self.notes += body.notes
        unheaded = [name for name, index in columns.items() if not headings[index]]
        if body.options.has_header and unheaded:
            count = counted(len(unheaded), "column")
            message = f"{count} with no heading: read as {listed(unheaded)}"
            self.notes.append(Note(message))
        if "," in marks.values() and not body.options.decimal:
            message = f"{self.name} is read with decimal commas; `--decimal .` says otherwise"
            self.notes.append(Note(message))

    def place(self, column: str, cell: str) -> Span | None:
        position = self._positions[column]
        mark = self._marks.get(position)
        return self._body.place(position, lambda text: cell in (text, clean(plain(text, mark))))


class TidyCopy:
    """A copy of a body as strict CSV. `long_rows` counts the rows with a line break in a cell."""

    def __init__(self, body: Body, database: Database) -> None:
        self._body, self._database, self._rows, self.long_rows = body, database, 0, 0
        self._empty = {index for index, heading in enumerate(body.headings) if not heading}
        self._tail = deque[Record](maxlen=TAIL_ROWS)
        self._path = Path(tempfile.mkdtemp(dir=database.scratch), "tidy.csv")
        with self._path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            for line, cells in body:
                if writer.writerow(cells) > limits.ROW_BYTES // 4:
                    size = sum(len(cell.encode()) + cell.count('"') + 3 for cell in cells)
                    place = excerpt(database.name, line, cells[0][:60])
                    limits.require(size, limits.ROW_BYTES, "this row has {} bytes", place)
                self._tail.append((line, cells))
                self._rows += 1
                self.long_rows += "\n" in "".join(cells)
                if self._empty:
                    self._empty = {index for index in self._empty if not cells[index].strip()}

    @property
    def ragged_rows(self) -> int:
        return len(self._body.ragged)

    def table(self, wanted: Wanted) -> DuckTable:
        body, copy = self._body, self
        marks = {} if body.records.is_bare else decimal_marks(body, wanted)
        if may_have_totals(body, self._tail, marks) and drop_totals(body, marks):
            self._path.unlink()
            copy = TidyCopy(body, self._database)
        if body.ragged:
            if not copy._rows:
                hint = "`--separator`, `--skip` and `--columns` settle the layout"
                raise DataError(f"every row of {body.records.name} is ragged", help=hint)
            body.notes.append(ragged_note(sorted(body.ragged)))
        if copy.long_rows:
            count = counted(copy.long_rows, "row")
            body.notes.append(Note(f"{count} with a line break inside a quoted cell"))
        # Threads find their rows by line breaks, and so cannot share a file with some in cells.
        source = sql.csv_file(copy._path, ",", '"', len(body.headings), False, not copy.long_rows)
        return _RowTable(self._database, body, marks, source, copy._rows, copy._empty)


def delimited_table(
    text: Delimited, options: ReadOptions, database: Database, wanted: Wanted
) -> DuckTable:
    with suppress(DataError):  # The copy will name the fault, or find a reading without it.
        if table := _in_place(text, Body(text.records(), options), database, wanted):
            return table
    return _best_copy(text, options, database).table(wanted)


def _in_place(text: Delimited, body: Body, database: Database, wanted: Wanted) -> DuckTable | None:
    """The table over the file itself, if that is plain enough for DuckDB to read directly."""
    has_header, width = body.options.has_header, len(body.headings)
    header_rows = 1 if has_header else 0
    if body.start != header_rows or width < 2 or not all(body.headings) or body.options.skip_last:
        return None
    lines, is_even = text.plain_lines(width)
    rows = lines - header_rows
    source = sql.csv_file(text.file.path, text.separator, text.quote, width, has_header)
    if rows < 1 or not (is_even or database.count(source) == rows):
        return None
    marks = decimal_marks(body, wanted)
    if may_have_totals(body, text.last_rows(min(TAIL_ROWS, rows)), marks):
        return None
    return _RowTable(database, body, marks, source, rows)


def _best_copy(text: Delimited, options: ReadOptions, database: Database) -> TidyCopy:
    """A copy made by this way of reading the quotes, or by the other if that does better.

    Stray quotes can pair up across lines and swallow the rows between.
    So a reading whose cells span lines gives way to another, if every row then has its own line.
    """

    def copy(reading: Delimited) -> TidyCopy:
        return TidyCopy(Body(reading.records(), options), database)

    try:
        first = copy(text)
    except DataError as failure:
        if not (other := text.other_reading()):
            raise
        try:
            return copy(other)
        except DataError as error:
            raise (error if other.escape else failure) from None
    if first.long_rows and (other := text.other_reading()):
        with suppress(DataError):
            second = copy(other)
            if not second.long_rows and second.ragged_rows <= first.ragged_rows:
                return second
    return first
