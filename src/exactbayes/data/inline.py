"""CSV written inside a model."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence

from exactbayes.data.table import DataTable, Tally, clean
from exactbayes.errors import DataError, Error, Span, grouped
from exactbayes.text import counted, name_text


class InlineTable(DataTable):
    def __init__(self, body: str, span: Span, columns: Sequence[str] = ()) -> None:
        """`body` lines up with `span`. With `columns`, it has no line of headings."""
        self.name = "the data"
        self.span = span
        lines = list(_lines(body, span))
        if not lines:
            raise DataError("this data is empty", span, "write the headings, then a line a case")
        self.columns, self._rows = (tuple(columns), lines) if columns else (lines[0][0], lines[1:])
        for heading, times in Counter(self.columns).items():
            if times > 1 or not heading:
                fault = (
                    f"two columns are headed {name_text(heading)}"
                    if heading
                    else "a column has no heading"
                )
                raise DataError(fault, lines[0][1], "give each column a heading of its own")
        ragged: list[Error] = [
            DataError(
                f"this row has {counted(len(cells), 'cell')}, "
                f"but there are {counted(len(self.columns), 'heading')}",
                line,
                "separate cells with commas, write ? for a missing one, and quote one with a comma",
            )
            for cells, line in self._rows
            if len(cells) != len(self.columns)
        ]
        if ragged:
            raise grouped(ragged)
        self._place = {column: index for index, column in enumerate(self.columns)}

    def count(self, groups: Sequence[tuple[str, ...]]) -> list[Tally]:
        return [
            dict(Counter(tuple(cells[self._place[c]] for c in group) for cells, _ in self._rows))
            for group in groups
        ]

    def fault(self, column: str, cell: str, message: str, help: str) -> DataError:
        place = self._place[column]
        cells, line = next(row for row in self._rows if row[0][place] == cell)
        start = 0
        for earlier in cells[:place]:
            start = line.text.find(earlier, start) + len(earlier)
        if cell and (start := line.text.find(cell, start)) >= 0:
            line = Span(line.source, line.start + start, line.start + start + len(cell))
        return DataError(message, line, help)


def _lines(body: str, span: Span) -> Iterator[tuple[tuple[str, ...], Span]]:
    header = body.strip().partition("\n")[0]
    # Cells pasted from a spreadsheet come with tabs between them.
    separator = next((mark for mark in ",\t;" if mark in header), ",")
    start = span.start
    for line in body.split("\n"):
        here = Span(span.source, start + len(line) - len(line.lstrip()), start + len(line.rstrip()))
        start += len(line) + 1
        text = line.strip(" ") if separator == "\t" else line.replace("\t", " ").strip()
        try:
            [cells] = csv.reader([text], delimiter=separator, skipinitialspace=True)
        except csv.Error as error:
            raise DataError(f"this row cannot be read: {error}", here) from None
        if line.strip():
            yield tuple(map(clean, cells)), here
