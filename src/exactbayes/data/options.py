"""What a user can say about a data file, where detection cannot tell."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from exactbayes.base.errors import DataError, Note
from exactbayes.base.text import counted, listed

DATE_ORDERS = ("dmy", "mdy", "ymd")
_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}
RAGGED = ("error", "skip")


class Wanted(NamedTuple):
    """The columns by which a workbook's sheet is chosen. The class counts for most.

    `decimal` is the mark that a model has kept for its `numeric` columns.
    """

    target: str = ""
    features: tuple[str, ...] = ()
    decimal: str | None = None
    numeric: tuple[str, ...] = ()


class ReadOptions(NamedTuple):
    """The user's settings for reading a data file.

    `columns` are the headings of a file with no header. `skip` and `skip_last` count the rows
    above and below the table.
    `missing` holds the markers of a missing cell, in place of the usual ones. `dates` holds the
    order of day, month and year, or the first year that two digits can mean, or both.
    Letter case tells labels apart in the columns of `keep_case`, and not in those of `ignore_case`.
    """

    columns: Sequence[str] = ()
    no_header: bool = False
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    skip: int | None = None
    skip_last: int | None = None
    missing: Sequence[str] | None = None
    dates: Sequence[str] = ()
    header_rows: int | None = None
    ragged: str | None = None
    keep_case: Sequence[str] = ()
    ignore_case: Sequence[str] = ()

    @property
    def has_header(self) -> bool:
        return not (self.columns or self.no_header)

    def checked(self) -> "ReadOptions":
        """These options, validated, with a separator such as `tab` as its character."""
        separator = self.separator and _NAMED.get(self.separator, self.separator)
        if separator is not None and (len(separator.encode()) != 1 or separator in "\"'\r\n\0"):
            raise DataError("a separator is one plain character, or `tab`")
        if self.decimal not in (None, ".", ","):
            raise DataError('the decimal mark is "." or ","')
        years = [word for word in self.dates if re.fullmatch("[12][0-9]{3}", word)]
        orders = [word for word in self.dates if word in DATE_ORDERS]
        if len(self.dates) > bool(years) + bool(orders):
            hint = "a year may follow, as in `dmy,1950`: the first that two digits can mean"
            raise DataError("the order of `dates` is dmy, mdy or ymd", help=hint)
        if not all(isinstance(n, int) and n >= 0 for n in (self.skip or 0, self.skip_last or 0)):
            raise DataError("the number of rows to skip is a whole number, 0 or more")
        if self.header_rows is not None:
            if not isinstance(self.header_rows, int) or self.header_rows < 1:
                raise DataError("the number of a header's rows is a whole number, 1 or more")
            if not self.has_header:
                hint = "`--skip` leaves out rows above the table"
                raise DataError("a table with no header has no header rows", help=hint)
        if self.ragged not in (None, *RAGGED):
            raise DataError("`ragged` is `error` or `skip`")
        if not all(map(str.strip, self.columns)):
            raise DataError("one of the names of the columns is empty", help="name every column")
        return self._replace(separator=separator)


def file_advice(option: str, in_a_model: str) -> str:
    """How to say something of a file: by an `option` of a command, or in a model."""
    return f"give {option} (in a model, {in_a_model})"


def ragged_note(lines: Sequence[int]) -> Note:
    """The note on the rows that were skipped for having too many cells or too few."""
    where = f"line{'s' * (len(lines) > 1)} {listed(map(str, lines), most=5)}"
    return Note(f"{counted(len(lines), 'ragged row')} skipped, at {where}")
