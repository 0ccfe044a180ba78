"""Amounts of money, and other numbers as accountants write them."""

import re
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from exactbayes.base.text import name_text, quoted
from exactbayes.data import sql
from exactbayes.data.decimal_marks import Numerals, ambiguous_mark
from exactbayes.data.labels import AMOUNT, CURRENCY, MINUS, is_plain_number
from exactbayes.data.table import DataTable

# Shift JIS has the yen sign where ASCII has the backslash.
_SAME_CURRENCY = {
    **dict.fromkeys(("USD", "US$", "＄"), "$"),
    **dict.fromkeys(("JPY", "円", "￥", "\\"), "¥"),
    **{"EUR": "€", "GBP": "£", "￡": "£", "INR": "₹", "KRW": "₩", "원": "₩", "kr.": "kr"},
}
_UNIT = re.compile(f"{CURRENCY}|%")
_DIGITS = re.compile(r"\.?[0-9](.*[0-9])?")
_NEGATIVE = f"{MINUS}|[(]"
_TRAILING_ZEROS = r"(\.[0-9]*[1-9])0+$|\.0+$"
# Where a currency is written in these ways, a comma parts the thousands.
_HAS_POINT = re.compile(
    r"^[^0-9]*[$£¥€₹₩＄￥￡\\][^0-9\s]*[0-9]|[$£¥]\s+\(?[0-9]|USD|GBP|JPY|[円元원]"
)


@cache
def _amount(mark: str) -> re.Pattern[str]:
    """Slow to compile, and a plain table never needs it."""
    return re.compile(AMOUNT[mark])


def is_amount(cell: str) -> bool:
    return bool(is_plain_number(cell)) or any(_amount(mark).fullmatch(cell) for mark in AMOUNT)


def is_dressed(cell: str) -> bool:
    """Whether a cell is a number with a currency, brackets, thousands marks or a spaced percent.

    So is one with decimals and then a minus. Without them, 2- may be a grade.
    """
    marks = rf"{CURRENCY}|\(|\s%|,[0-9]*%|[1-9][0-9]*,[0-9]{{3}}\b|\.[0-9]{{3}},"
    marks += rf"|[.,][0-9]+{MINUS}$"
    return bool(re.search(marks, cell)) and is_amount(cell)


def units(cells: Collection[str]) -> dict[str, str]:
    """Each currency or percent sign among some amounts, with a cell that has it."""
    found = ((_UNIT.search(cell), cell) for cell in cells if is_amount(cell))
    return {unit_of(unit[0]): cell for unit, cell in found if unit}


def unit_of(sign: str) -> str:
    return _SAME_CURRENCY.get(sign, sign)


class Amounts(NamedTuple):
    """The notation of a column of amounts: their decimal `mark`, and their `unit` if any."""

    mark: str
    unit: str
    scale: str = ""
    has_zones: bool = False

    def plain(self, cell: str) -> str:
        """(1.234,50 €) as -1234.5. A cell that is no amount stays as it is."""
        if not _amount(self.mark).fullmatch(cell):
            return cell
        digits = re.sub(f"{CURRENCY}|[^0-9{self.mark}]", "", cell).replace(",", ".")
        minus = "-" if re.search(_NEGATIVE, cell) else ""
        number = minus + re.sub(_TRAILING_ZEROS, r"\1", digits) if digits.strip("0.") else "0"
        return number + "%" * ("%" in cell)

    def sql(self, cell: str) -> str:
        """What `plain` does, for every row at once."""
        # Only the point of an abbreviation needs the slower pattern.
        signs = f"{CURRENCY}|" if self.unit.isalpha() or "." in self.unit else ""
        dressing = sql.literal(f"{signs}[^0-9{self.mark}]")
        digits = f"replace(regexp_replace({cell}, {dressing}, '', 'g'), ',', '.')"
        number = rf"regexp_replace({digits}, {sql.literal(_TRAILING_ZEROS)}, '\1')"
        minus = f"if(regexp_matches({cell}, {sql.literal(_NEGATIVE)}), '-', '')"
        plain = f"if(regexp_matches({cell}, '[1-9]'), {minus} || {number}, '0')"
        plain += f" || if(contains({cell}, '%'), '%', '')"
        return f"if(regexp_full_match({cell}, {sql.literal(AMOUNT[self.mark])}), {plain}, {cell})"

    def meanings(self, table: DataTable, column: str) -> dict[str, str]:
        return {cell: self.plain(cell) for cell in table.distinct(column)}


def proven_marks(cells: Collection[str]) -> set[str]:
    return _numerals(cells).sure


def amounts(table: DataTable, column: str, cells: Collection[str], shown: set[str]) -> Amounts:
    """The notation of a column with these cells, or an error if that is in doubt.

    The decimal marks that are `shown` elsewhere settle it only if its own cells do not.
    """
    found, name = units(cells), name_text(column)
    numerals = _numerals(cells)
    marks = {table.decimal} if table.decimal else numerals.sure
    if not marks and numerals.open:
        doubtful = [cell for cell in cells if is_amount(cell) and re.search("[.,][0-9]", cell)]
        has_point = any(map(_HAS_POINT.search, doubtful)) or not (found or shown)
        marks = shown | ({"."} if has_point and "." not in numerals.open else set())
        if len(marks) != 1:
            readings = {mark: Amounts(mark, "").plain(doubtful[0]) for mark in ",."}
            raise ambiguous_mark(doubtful[0], readings, table.place(column, doubtful[0]))
    if len(marks) > 1:
        one, other = (next(c for c in cells if proven_marks([c]) == {mark}) for mark in ".,")
        message = f"in {name}, {quoted(one)} and {quoted(other)} have different decimal marks"
        raise table.fault(column, other, message, "write all the numbers of a column in one way")
    return Amounts(min(marks, default="."), min(found, default=""))


def _numerals(cells: Collection[str]) -> Numerals:
    numerals = Numerals()
    for cell in filter(is_amount, cells):
        if digits := _DIGITS.search(_UNIT.sub("", cell)):
            numerals.add(re.sub(r"^\.", "0.", digits[0]))
    return numerals
