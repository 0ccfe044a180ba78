"""A file of rows as a table, with no row lost on the way to DuckDB."""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from exactbayes import limits
from exactbayes.data import sql
from exactbayes.data.delimited import Dialect, TextFile
from exactbayes.data.duck import DuckTable
from exactbayes.data.options import ReadOptions
from exactbayes.data.records import Header, Records, cases, find_header
from exactbayes.data.table import Group
from exactbayes.errors import DataError, Note, Span, excerpt
from exactbayes.files import reading
from exactbayes.text import counted, listed


class RowTable(DuckTable):
    """A file of rows. DuckDB reads it as it stands if it is plain, and else reads a tidy copy.

    `readings` are the ways to cut it into cells, the likeliest first.
    """

    def __init__(
        self,
        readings: Sequence[Records],
        options: ReadOptions,
        scratch: Path,
        text: tuple[TextFile, Dialect] | None = None,
    ) -> None:
        self._readings, self._options, self._copy = readings, options, scratch / "tidy.csv"
        self._expected_rows: int | None = None
        source = text and self._in_place(*text)
        empty, notes = (set(), []) if source else self._tidy()
        headings = self._header.headings
        kept = [index for index, heading in enumerate(headings) if heading or index not in empty]
        columns: dict[str, int] = {}
        for number, index in enumerate(kept, 1):
            name = headings[index] or f"c{number}"
            while not headings[index] and name in headings:
                name += "_"
            columns[name] = index
        if options.has_header and (unnamed := [n for n, i in columns.items() if not headings[i]]):
            notes.append(
                Note(
                    f"{counted(len(unnamed), 'column')} with no heading: read as {listed(unnamed)}"
                )
            )
        super().__init__(readings[0].name, columns, source or self._tidy_source(), scratch)
        self.notes += self._header.notes + notes

    def _in_place(self, file: TextFile, dialect: Dialect) -> str | None:
        self._records, has_header = self._readings[0], self._options.has_header
        try:
            self._header: Header = find_header(self._records, self._options)
        except DataError:
            return None
        headings, start, _ = self._header
        is_plain = start == has_header and len(headings) > 1 and all(headings)
        if not is_plain or (lines := file.plain_lines(dialect)) is None:
            return None
        self._expected_rows = lines - has_header
        return sql.csv_file(file.path, *dialect, len(headings), has_header)

    def _tidy(self) -> tuple[set[int], list[Note]]:
        """Write the copy by the first reading that fits, and return the columns that are empty.

        Stray quotes can pair up across lines and swallow the rows between. So a reading whose
        cells span lines gives way to one that ignores quotes, if every row then fits.
        """
        self._expected_rows = None
        first, *others = self._readings
        try:
            empty, long_rows = self._write(first)
            failure = None
        except DataError as error:
            failure, long_rows = error, 1
        for other in others if long_rows else ():
            try:
                note = Note(f"the quotes in {other.name} do not pair up, so they are read as text")
                return self._write(other)[0], [note]
            except DataError:
                if not failure:
                    self._write(first)
        if failure:
            raise failure
        return empty, [
            Note(f"{counted(long_rows, 'row')} with a line break inside a quoted cell")
        ] * bool(long_rows)

    def _write(self, records: Records) -> tuple[set[int], int]:
        self._records, self._header = records, find_header(records, self._options)
        empty = {index for index, heading in enumerate(self._header.headings) if not heading}
        long_rows = 0
        with self._copy.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
            for line, cells in cases(records, self._header):
                if writer.writerow(cells) > limits.ROW_BYTES // 4:
                    size = sum(len(cell.encode()) + cell.count('"') + 3 for cell in cells)
                    place = excerpt(records.name, line, cells[0][:60])
                    limits.require(size, limits.ROW_BYTES, "this row has {} bytes", place)
                long_rows += "\n" in "".join(cells)
                if empty:
                    empty = {index for index in empty if not cells[index].strip()}
        self._has_line_breaks = bool(long_rows)
        return empty, long_rows

    def _tidy_source(self) -> str:
        # Threads find their rows by line breaks, and so cannot share a file with some in cells.
        width, parallel = len(self._header.headings), not self._has_line_breaks
        return sql.csv_file(self._copy, ",", '"', width, False, parallel)

    def _fall_back(self) -> None:
        with reading(Path(self.name)):
            self.notes += self._tidy()[1]
        self._source = self._tidy_source()
        self._raw.clear()

    def _fetch(self, query: Callable[[str], str]) -> list[tuple[Any, ...]]:
        try:
            return super()._fetch(query)
        except DataError:
            if self._expected_rows is None:
                raise
        self._fall_back()
        return super()._fetch(query)

    def _count_raw(self, groups: Sequence[Group]) -> list[dict[tuple[str, ...], int]]:
        super()._count_raw(groups)
        if self._expected_rows not in (None, self._raw.get((), {}).get(())):
            self._fall_back()
        return super()._count_raw(groups)

    def place(self, column: str, cell: str) -> Span | None:
        position = self._positions[column]
        for record in cases(self._records, self._header):
            if self.clean(record[1][position]) == cell:
                return self._records.span(record, column=position)
        return None
