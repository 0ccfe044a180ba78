"""CSV and its kin: finding the separator and the quote, and reading the rows."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from exactbayes import limits
from exactbayes.data.records import SAMPLE_ROWS, Record, Records
from exactbayes.errors import DataError, FileError, excerpt
from exactbayes.files import unknown_encoding, wrong_encoding

# On a tie the rarer in ordinary cells wins: 1,5;2,5 has decimal commas.
_SEPARATORS = "\t;,|"
_UNREADABLE = re.compile("[\0\udc80-\udcff]")
# A mark that parts no more than this share of the rows alike is just text in a single column.
_ONE_COLUMN = 0.3
_SAMPLED_WIDTH = 100_000
_BLOCK = 1 << 22


class Dialect(NamedTuple):
    """A `quote` of "" means that quotes are ordinary characters."""

    separator: str
    quote: str


class TextFile(NamedTuple):
    path: Path
    name: str
    encoding: str | None

    def lines(self) -> Iterator[str]:
        try:
            with self.path.open(
                encoding=self.encoding or "utf-8", errors="surrogateescape"
            ) as file:
                for number, line in enumerate(file, 1):
                    if (not line.isascii() or "\0" in line) and (bad := _UNREADABLE.search(line)):
                        shown = _UNREADABLE.sub("\ufffd", line[: bad.end() + 60].rstrip())
                        raise self._wrong_encoding(number, shown)
                    yield line.removeprefix("\ufeff") if number == 1 else line
        except LookupError:
            raise unknown_encoding(self.encoding) from None
        except UnicodeError:
            raise self._wrong_encoding(1, "") from None

    def _wrong_encoding(self, line: int, text: str) -> FileError:
        error = wrong_encoding(self.encoding, excerpt(self.name, line, text, "\ufffd"))
        error.hints.append('in a model, write it as `data "file" encoding "cp1252"`')
        return error

    def records(self, dialect: Dialect) -> Records:
        return Records(
            self.name, lambda: _rows(self.lines(), dialect, self.name), dialect.separator
        )

    def dialects(self, separator: str | None) -> list[Dialect]:
        """The ways to read this file, the likeliest first, going by its first lines."""
        lines = [line[:_SAMPLED_WIDTH] for line in islice(self.lines(), SAMPLE_ROWS)]
        quote = '"'
        wrapped = r"(?:^|[\t;,|]) *{0}[^{0}\n]*{0} *(?:[\t;,|]|$)"
        if not any(re.search(wrapped.format('"'), line) for line in lines):
            single = sum(bool(re.search(wrapped.format("'"), line)) for line in lines)
            quote = "'" if single * 2 >= sum("'" in line for line in lines) > 0 else quote
        if separator is None:
            evenness = {mark: _evenness(lines, Dialect(mark, quote)) for mark in _SEPARATORS}
            best = max(evenness, key=evenness.__getitem__)
            separator = best if evenness[best] > _ONE_COLUMN else ","
        # A file that quotes a cell of its first line surely means its quotes.
        is_sure = bool(lines and re.search(wrapped.format(quote), lines[0]))
        return [Dialect(separator, quote), *([] if is_sure else [Dialect(separator, "")])]

    def plain_lines(self, dialect: Dialect) -> int | None:
        """The number of lines, if DuckDB would read them just as `records` does."""
        if codecs.lookup(self.encoding or "utf-8").name != "utf-8" or dialect.separator == " ":
            return None
        quote, separator = (re.escape(mark.encode()) for mark in (dialect.quote, dialect.separator))
        empty_row = re.compile(rb"\n[ \t\r\xc2\xa0" + quote + separator + rb"]*\n")
        indented_quote = f"  {dialect.quote}".encode()
        lines = 0
        with self.path.open("rb") as file:
            while block := file.read(_BLOCK) + file.readline():
                block = b"\n" + (block if file.peek(1) else block.rstrip(b"\r\n") + b"\n")
                try:
                    block.decode()
                except UnicodeError:
                    return None
                if b"\0" in block or empty_row.search(block) or indented_quote in block:
                    return None
                lines += block.count(b"\n") - 1
        return lines


def _evenness(lines: Sequence[str], dialect: Dialect) -> float:
    """The share of rows that have the commonest number of cells, if that is more than one."""
    rows = csv.reader(
        lines, delimiter=dialect.separator, quotechar=dialect.quote, skipinitialspace=True
    )
    widths = Counter[int]()
    with suppress(csv.Error):
        widths.update(len(cells) for cells in rows if "".join(cells).strip())
    share = max((count for width, count in widths.items() if width > 1), default=0)
    return share / max(widths.total(), 1)


def _rows(lines: Iterable[str], dialect: Dialect, name: str) -> Iterator[Record]:
    separator, quote = dialect
    if quote:
        blank = "[ ]" if separator == "\t" else r"[ \t]"
        # The csv module allows spaces before an opening quote only, and not after a closing one.
        loose = re.compile(f"(?<={quote}){blank}+(?={re.escape(separator)}|$)")
        lines = (
            loose.sub("", line) if quote in line and separator != " " else line for line in lines
        )
    if separator == " ":
        lines = (line.strip(" \n") + "\n" for line in lines)
    reader = csv.reader(
        lines,
        delimiter=separator,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    # This setting is process-wide, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"the quotes of the row that starts here do not pair up ({error})",
            excerpt(name, line, ""),
            f"close the quote; inside a quoted cell, write {quote * 2} for {quote}",
        ) from None
