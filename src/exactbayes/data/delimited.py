"""CSV and its kin: finding the separator and the quote, and reading the rows."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import DataError, FileError, Note, excerpt
from exactbayes.base.files import unknown_encoding, wrong_encoding
from exactbayes.data.records import Record, Records, filled
from exactbayes.data.survey_headers import SAMPLE_ROWS

# On a tie the rarer in ordinary cells wins: 1,5;2,5 has decimal commas.
_SEPARATORS = "\t;,|"
_UNREADABLE = re.compile("[\0\udc80-\udcff]")
# A mark that parts no more than this share of the rows alike is just text in a single column.
_ONE_COLUMN = 0.3
_SAMPLED_WIDTH = 100_000
_BLOCK = 1 << 19
_WRAPPED = r"(?:^|[\t;,|]) *{0}[^{0}\n]*{0} *(?:[\t;,|]|$)"
_ESCAPED = (
    r"(?:^|{1}) *{0}[^{0}\\\n]*(?:\\[^{0}][^{0}\\\n]*)*\\{0}(?:[^{0}\\\n]|\\.)*{0} *(?:{1}|$)"
)


class TextFile(NamedTuple):
    """A text file that can be read many times. Errors call it `name`."""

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
                        readable = _UNREADABLE.sub("\ufffd", line[: bad.end() + 60].rstrip())
                        raise self._wrong_encoding(number, readable)
                    yield line.removeprefix("\ufeff") if number == 1 else line
        except LookupError:
            raise unknown_encoding(self.encoding) from None
        except UnicodeError:
            raise self._wrong_encoding(1, "") from None

    def _wrong_encoding(self, line: int, text: str) -> FileError:
        error = wrong_encoding(self.encoding, excerpt(self.name, line, text, "\ufffd"))
        error.hints.append('in a model, write it as `data "file" encoding "cp1252"`')
        return error

    def head(self) -> list[str]:
        return [line[:_SAMPLED_WIDTH] for line in islice(self.lines(), SAMPLE_ROWS)]

    def holds(self, pattern: str) -> bool:
        """Whether the regular expression matches anywhere in the file."""
        search = re.compile(pattern, re.MULTILINE).search
        with self.path.open(encoding=self.encoding or "utf-8", errors="replace") as file:
            return any(map(search, iter(lambda: file.read(_BLOCK) + file.readline(), "")))


class Delimited(NamedTuple):
    """One way to read a file. A `quote` of "" means that quotes are ordinary characters."""

    file: TextFile
    separator: str
    quote: str
    escape: str | None = None

    def _reader(self, lines: Iterable[str], strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote or None,
            escapechar=self.escape,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def evenness(self, lines: Sequence[str]) -> float:
        """The share of rows that have the commonest number of cells, if that is more than one."""
        widths = Counter[int]()
        with suppress(csv.Error):
            widths.update(len(cells) for cells in self._reader(lines, False) if filled(cells))
        share = max((count for width, count in widths.items() if width > 1), default=0)
        return share / max(widths.total(), 1)

    def other_reading(self) -> "Delimited | None":
        """The way of reading to try if the quotes do not pair up, if there is one."""
        file, separator, quote, _ = self
        if file.holds(rf"\\{quote}") and file.holds(_ESCAPED.format(quote, re.escape(separator))):
            return self._replace(escape="\\")
        # A file that quotes a cell in its first row, or in most, surely means its quotes.
        lines = file.head()
        rows = [line for line in lines if filled(line.split(separator)) > 1] or lines[:1]
        quoted = [bool(re.search(_WRAPPED.format(quote), row)) for row in rows]
        if quoted and (quoted[0] or sum(quoted) * 2 > len(quoted)):
            return None
        return self._replace(quote="")

    def plain_lines(self, width: int) -> tuple[int, bool]:
        """The number of lines, or 0 if there is anything on which readers of CSV differ.

        And whether they are sure to be rows: each has `width` cells, no quote, and the same end.
        """
        file, separator, quote = self.file, self.separator.encode(), self.quote.encode()
        if codecs.lookup(file.encoding or "utf-8").name != "utf-8" or separator == b" ":
            return 0, False
        empty_row = re.compile(rb"\n[ \t\r\xc2\xa0" + re.escape(quote + separator) + rb"]*\n")
        loose_quotes = b"  " + quote, quote + b" " + quote
        ordinary = bytes(set(range(256)) - set(b"\0\r\n" + separator + quote))
        lines, is_even = 0, True
        with file.path.open("rb") as raw:
            end = b"\r\n" if raw.readline().endswith(b"\r\n") else b"\n"
            raw.seek(0)
            while block := raw.read(_BLOCK) + raw.readline():
                is_last = not raw.peek(1)
                if is_last:
                    block = block.rstrip(b"\r\n") + end
                try:
                    block.decode()
                except UnicodeError:
                    return 0, False
                marks = block.translate(None, ordinary)
                is_loose = quote in marks and any(map(block.__contains__, loose_quotes))
                is_long = len(block) > limits.ROW_BYTES
                if is_loose or is_long or b"\0" in marks or empty_row.search(b"\n" + block):
                    return 0, False
                count = marks.count(b"\n")
                lines += count
                row = separator * (width - 1) + end
                is_even = is_even and marks == row * count
        return lines, is_even

    def last_rows(self, count: int) -> list[Record]:
        """The last rows, numbered from 0, of a file that has `plain_lines`."""
        with self.file.path.open("rb") as raw:
            raw.seek(max(self.file.path.stat().st_size - limits.ROW_BYTES, 0))
            lines = raw.read().rstrip(b"\r\n").splitlines()[-count:]
        texts = (line.decode(errors="replace") for line in lines)
        return list(enumerate(self._reader(texts, strict=False)))

    def records(self) -> Records:
        name = self.file.name
        notes = []
        if not self.quote:
            notes.append(Note(f"the quotes in {name} do not pair up, so they are read as text"))
        return Records(name, self._rows, self.separator, notes, may_hold=self.file.holds)

    def _rows(self) -> Iterator[Record]:
        held: list[str] = []

        def holding() -> Iterator[str]:
            for text in self.file.lines():
                held.append(text)
                yield text

        # This setting is process-wide, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))
        source, line, quote = holding(), 1, self.quote
        reader = self._reader(source)
        while True:
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                cells = self._padded_row(line, held, source)
            # The csv module would drop the backslash of C:\temp.
            if self.escape and set(re.findall(r"\\(.)", "".join(held))) - {quote, "\\"}:
                raise DataError(
                    f"this file writes \\{quote} for a quote, so a lone backslash is ambiguous",
                    excerpt(self.file.name, line, held[0].strip()),
                    "write \\\\ for a backslash, or save the file with its quotes doubled",
                )
            if self.separator == " " and held[-1].rstrip("\n").endswith(" "):
                cells.pop()
            yield line, cells
            line += len(held)
            held.clear()

    def _padded_row(self, line: int, held: list[str], rest: Iterator[str]) -> list[str]:
        """A row with blanks after a closing quote, which only the lenient reader allows.

        That one allows anything, so the strict one must find the same cells but for their blanks.
        """
        blanks = dict.fromkeys(ord(blank) for blank in " \t" if blank != self.separator)
        with suppress(csv.Error):
            cells = next(self._reader(chain(held[:], rest), strict=False))
            bare = next(self._reader(text.translate(blanks) for text in held))
            if bare == [cell.translate(blanks) for cell in cells]:
                return cells
        place, most = excerpt(self.file.name, line, held[0][:60].strip()), limits.ROW_BYTES
        limits.require(len(held[0].encode()), most, "this row has {} bytes", place)
        fault = "the quotes of the row that starts here do not pair up"
        if sum(map(len, held)) > most:
            fault = f"a quoted cell that starts here runs past the limit of {most:,} bytes"
        hint = f"close any open quote; in a quoted cell, write {self.quote * 2} for {self.quote}"
        raise DataError(fault, place, hint)


def likeliest_reading(file: TextFile, separator: str | None) -> Delimited:
    """The separator and the quote that best fit the file's first lines."""
    lines, quote = file.head(), '"'
    if not any(re.search(_WRAPPED.format('"'), line) for line in lines):
        single_quoted = sum(bool(re.search(_WRAPPED.format("'"), line)) for line in lines)
        with_apostrophe = sum("'" in line for line in lines)
        if with_apostrophe > 0 and single_quoted * 2 >= with_apostrophe:
            quote = "'"
    if separator is None:
        evenness = {mark: Delimited(file, mark, quote).evenness(lines) for mark in _SEPARATORS}
        best = max(evenness, key=evenness.__getitem__)
        separator = best if evenness[best] > _ONE_COLUMN else ","
    return Delimited(file, separator, quote)
