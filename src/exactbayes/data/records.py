"""A file's rows, and which of them are titles, headings and cases."""

from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from statistics import median_high
from typing import NamedTuple, TypeAlias

from exactbayes.base.errors import DataError, Note, Span, excerpt
from exactbayes.base.text import counted, name_text
from exactbayes.data.options import ReadOptions, file_advice
from exactbayes.data.survey_headers import SAMPLE_ROWS, Header, header_of, joined_headings
from exactbayes.data.table import clean

# A row's first line in its file, and its cells as they stand there.
Record: TypeAlias = tuple[int, list[str]]

_MOST_TITLES = 30


class Records(NamedTuple):
    """A file whose rows can be read again and again. `separator` is for showing one.

    `check` refuses a line whose cells are unknown. In a file that `is_bare` of titles, totals and
    padding, every row after the first is a case as it stands. The `typed` columns hold numbers
    that were never text, and so have no locale. `hidden` columns are not shown to its readers.
    `may_hold` is a quick search for a pattern. `formats` has, by column and by unit, the first
    cells that are shown in that unit, each by its line.
    """

    name: str
    read: Callable[[], Iterator[Record]]
    separator: str = ","
    notes: Sequence[Note] = ()
    check: Callable[[int], None] = lambda line: None
    is_bare: bool = False
    typed: Container[int] = ()
    hidden: Container[int] = ()
    may_hold: Callable[[str], bool] = lambda pattern: True
    formats: Mapping[int, Mapping[str, Mapping[int, str]]] = {}


class Body:
    """The rows below a file's header, each with one cell for each heading.

    `headings` has "" for a column with none. The body comes after `start` records, and is without
    the lines that are `dropped`. Reading it fills `ragged` with the lines that were skipped.
    """

    def __init__(self, records: Records, options: ReadOptions) -> None:
        self.records, self.options, self.notes = records, options, list(records.notes)
        self.dropped: Container[int] = ()
        self.ragged: set[int] = set()
        self._read, skip = records.read, options.skip or 0
        self._end: int | None = None
        if options.skip_last:
            # Empty rows are not counted.
            last = deque((n for n, cells in records.read() if filled(cells)), options.skip_last)
            self._end = end = last[0] if last else 0
            self._read = lambda: takewhile(lambda row: row[0] < end, records.read())
        sample = dict(enumerate(islice(self._read(), skip, skip + SAMPLE_ROWS), skip))
        nonempty = {index: row for index, row in sample.items() if any(map(str.strip, row[1]))}
        if not nonempty:
            hint = "it needs a header, then a row a case"
            raise DataError(f"{records.name} has no rows", help=hint)
        rows = list(nonempty.values())
        titles, found = _layout([cells for _, cells in rows], options, records.is_bare)
        if titles:
            message = f"{counted(titles, 'title row')} skipped; `--skip 0` reads from the top"
            self.notes.append(Note(message, self.span(rows[0])))
        self.start = list(nonempty)[titles] + options.has_header
        line, cells = header = rows[titles]
        records.check(line)
        if found.rows > 1:
            # A stated number of rows counts a row of empty cells, but not an empty line.
            counted_rows = sample if options.header_rows else nonempty
            below = [i for i, row in counted_rows.items() if i >= self.start and row[1]]
            if len(below) < found.rows - 1:
                hint = "give a smaller `--header-rows`"
                raise DataError(f"{records.name} has no rows below its header", help=hint)
            second, self.start = sample[below[0]], below[found.rows - 2] + 1
            self.headings = joined_headings(cells, second[1])
            if not options.header_rows:
                self.notes += found.notes(self.span(second), file_advice)
        elif options.has_header:
            self.headings = [clean(cell).replace("\n", " ") for cell in cells]
        else:
            self.headings = list(map(clean, options.columns)) or [""] * len(cells)
        for heading, times in Counter(self.headings).items():
            if heading and times > 1:
                raise DataError(
                    f"{times} columns are headed {name_text(heading)}",
                    None if options.columns else self.span(header, self.headings.index(heading)),
                    "rename one, or give all the names with `--columns A,B,... --skip 1`; "
                    f"if the headings are in the next row, give `--skip {self.start}`; "
                    "if the file has no header, give `--no-header` or `--columns A,B,...`",
                )

    def __iter__(self) -> Iterator[Record]:
        width = len(self.headings)
        needed = max((i for i, heading in enumerate(self.headings, 1) if heading), default=width)
        blanks: list[int] = []
        for line, cells in islice(self._read(), self.start, None):
            self.records.check(line)
            if line in self.dropped:
                continue
            if not "".join(cells).strip() and not self.records.is_bare:
                if max(len(cells), 1) >= width:
                    blanks.append(line)
                continue
            # A row of empty cells is a case, so that predictions stay in line with their rows.
            # Those at the end are what spreadsheets leave behind.
            yield from ((blank, [""] * width) for blank in blanks)
            blanks = []
            if len(cells) < needed or (len(cells) > width and filled(cells[width:])):
                if self.options.ragged == "skip":
                    self.ragged.add(line)
                    continue
                raise DataError(
                    f"this row has {counted(len(cells), 'cell')}, "
                    f"but the table has {counted(needed, 'column')}",
                    self.span((line, cells)),
                    "mend or remove the row: a cell that holds the separator needs quotes, and a "
                    "missing cell needs its separator; `--separator`, `--skip` and `--skip-last` "
                    "settle the layout, and `--ragged skip` (in a model, `ragged skip`) leaves "
                    "out such rows",
                )
            yield line, cells if len(cells) == width else (cells + [""] * width)[:width]

    def formats(self, column: int) -> dict[str, str]:
        """The units that a column's cases are shown in, each with a cell. "" is no unit."""
        return {
            unit: cell
            for unit, cells in self.records.formats.get(column, {}).items()
            for line, cell in reversed([*cells.items()])
            if self.start < line < (self._end or line + 1) and line not in self.dropped
        }

    def head(self, cells: int) -> list[Record]:
        """The first rows, with about so many cells."""
        return list(islice(self, max(cells // len(self.headings), 20)))

    def span(self, record: Record, column: int | None = None) -> Span:
        """The span of a row, or of one of its cells, for a message to point at."""
        line, cells = record
        text = self.records.separator.join(cells).replace("\n", " ")
        whole = excerpt(self.records.name, line, text)
        if column is None:
            return whole
        start = sum(len(cell) + 1 for cell in cells[:column])
        return Span(whole.source, start, start + len(cells[column]))

    def place(self, column: int, is_wanted: Callable[[str], bool]) -> Span | None:
        """The span of the column's first cell that `is_wanted`."""
        for line, cells in self:
            if is_wanted(cells[column].strip()):
                return self.span((line, cells), column)
        return None


def filled(cells: Iterable[str]) -> int:
    """How many of the cells are not blank."""
    return len(list(filter(None, map(str.strip, cells))))


def _layout(
    rows: Sequence[Sequence[str]], options: ReadOptions, is_bare: bool
) -> tuple[int, Header]:
    """How many of these rows, none empty, are titles, and the header that follows them."""
    titles = _titles(rows, options)
    if options.has_header and options.header_rows != 1 and not is_bare:
        # A row of questions with many parts has so many blanks that it looks like a title.
        for top in range(titles + 1):
            if options.header_rows and (filled(rows[top]) > 1 or top == titles):
                return top, Header(options.header_rows)
            found = header_of(rows[top:])
            if found.rows > 1 and (top == titles or not found.is_doubtful):
                return top, found
    return titles, Header(1)


def _titles(rows: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """How many of these rows, none empty, stand above the table. They are far emptier than it."""
    counts = list(map(filled, rows))
    usual = median_high(counts)
    full = [cells for cells, count in zip(rows, counts) if count >= usual]
    [(width, _)] = Counter(map(len, full)).most_common(1)
    left = min(next(i for i, cell in enumerate(cells) if cell.strip()) for cells in full)

    def is_title(cells: Sequence[str]) -> bool:
        # Without a header, a row of the table's width may be a case with many cells missing.
        if options.skip is not None or (not options.has_header and len(cells) == width):
            return False
        is_caption = usual > 1 and filled(cells) == 1 and filled(cells[: left + 1]) == 1
        return is_caption or filled(cells) * 2 < usual

    return len(list(takewhile(is_title, rows[:_MOST_TITLES])))
