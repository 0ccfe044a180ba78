"""What a user can say about a data file, where detection cannot tell."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from exactbayes.base.errors import DataError

DATE_ORDERS = ("dmy", "mdy", "ymd")
_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}


class ReadOptions(NamedTuple):
    """The user's settings for reading a data file.

    `columns` are the headings of a file with no header. `skip` and `skip_last` count the rows
    above and below the table.
    `missing` holds the markers of a missing cell, in place of the usual ones. `dates` holds the
    order of day, month and year, or the first year that two digits can mean, or both.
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
        if not all(map(str.strip, self.columns)):
            raise DataError("one of the names of the columns is empty", help="name every column")
        return self._replace(separator=separator)
