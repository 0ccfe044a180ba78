"""CSV written inside a model."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence

from exactbayes.base.errors import DataError, Error, Span, grouped
from exactbayes.base.text import counted, name_text
from exactbayes.data.options import ReadOptions, ragged_note
from exactbayes.data.table import DataTable, Group, Tally, clean, column_name


class InlineTable(DataTable):
    """The rows of a `data` block, each with its place in the model's text."""

    def __init__(self, body: str, span: Span, options: ReadOptions) -> None:
        """`body` lines up with `span`. With `columns`, it has no line of headings."""
        from exactbayes.data.survey_headers import Header, header_of, joined_headings

        lines = list(_lines(body, span))
        if not lines:
            raise DataError("this data is empty", span, "write the headings, then a line a case")
        top, notes = [cells for cells, _ in lines], []
        header = Header(0 if options.columns else options.header_rows or 1)
        if header.rows > len(lines):
            raise DataError("this data has no rows below its header", span, "lower `header_rows`")
        if options.has_header and not options.header_rows and (header := header_of(top)).rows > 1:
            notes = header.notes(lines[1][1], self.advice)
        headings = joined_headings(*top[:2]) if header.rows > 1 else top[0]
        super().__init__("the data", options.columns or headings, span)
        self._rows = lines[header.rows :]
        self.notes += notes
        for heading, times in Counter(self.columns).items():
            if times > 1 or not heading:
                twice = f"two columns are headed {name_text(heading)}"
                fault = twice if heading else "a column has no heading"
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
        if ragged and options.ragged != "skip":
            raise grouped(ragged)
        if ragged:
            width = len(self.columns)
            skipped = [
                span.source.locate(line.start)[0]
                for cells, line in self._rows
                if len(cells) != width
            ]
            self.notes.append(ragged_note(skipped))
            self._rows = [row for row in self._rows if len(row[0]) == width]
        self._place = {column: index for index, column in enumerate(self.columns)}

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return [cells for cells, _ in self._rows]

    def advice(self, option: str, in_a_model: str) -> str:
        return f"write {in_a_model}"

    def count(self, groups: Sequence[Group]) -> list[Tally]:
        places = ([self._place[column_name(column)] for column in group] for group in groups)
        return [
            dict(Counter(tuple(cells[place] for place in group_places) for cells, _ in self._rows))
            for group_places in places
        ]

    def place(self, column: str, cell: str) -> Span | None:
        place = self._place[column]
        for cells, line in self._rows:
            if cells[place] == cell:
                start = 0
                for earlier in cells[:place]:
                    start = line.text.find(earlier, start) + len(earlier)
                start = line.text.find(cell, start)
                if not cell or start < 0:
                    return line
                return Span(line.source, line.start + start, line.start + start + len(cell))
        return None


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
