"""How cells are spelt: which are one label, and what number. The patterns serve DuckDB too."""

import re
from fractions import Fraction

from exactbayes.base.text import half_width
from exactbayes.numbers.arithmetic import decimal_value

NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?"
FORMULA_START = r"^[-=+@\t\r][\s\S]"
_GAPS = " \u00a0\u2009\u202f'\u2019"
# These two are by decimal mark. Groups of two digits are India's.
THOUSANDS = {".": f"[,{_GAPS}]", ",": f"[.{_GAPS}]"}
_UNSIGNED = {
    mark: f"([0-9]+|[1-9][0-9]{{0,2}}{pairs}({THOUSANDS[mark]}[0-9]{{3}})+)([{mark}][0-9]+)?"
    for mark, pairs in ((".", "(?:,[0-9]{2})*"), (",", ""))
}
NUMERAL = {mark: f"[-+]?{digits}([eE][-+]?[0-9]+)?%?" for mark, digits in _UNSIGNED.items()}
CURRENCY = (
    r"(?:(?:US|AU?|CA?|HK|MX|NT|NZ|R|S)?\$|[€£¥₹₩₽₺₪₫฿₱₦₴＄￡￥円元원\\]|kr\.?|Fr\.|руб\.?|грн\.?|zł|Kč|Rs\.?|Rp|USD|EUR"
    "|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD|INR|KRW|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|AED)"
)
MINUS = "[-−–▲△]"
# N is the digits, C a currency, and M a minus, which alone beside a currency is 0.
_AMOUNT_FORMS = r"(?:M|\+)? (?:C N|N C|N|N %)|C M N|C N M|N M C?|\( (?:C N|N C|N|N %) \)"
_AMOUNT_FORMS += r"|C \( N \)|\( N \) C|C M|M C"
AMOUNT = {
    mark: _AMOUNT_FORMS.translate(
        {
            ord(" "): "[ \u00a0\u2009\u202f]*",
            ord("N"): rf"(?:{digits}|\.[0-9]+)" if mark == "." else digits,
            ord("C"): CURRENCY,
            ord("M"): MINUS,
        }
    )
    for mark, digits in _UNSIGNED.items()
}
# However its digits are marked, a spreadsheet takes this for a number or for text.
ANY_NUMBER = "|".join([f"{NUMBER}%?", *NUMERAL.values(), *AMOUNT.values()])
_DECIMAL = re.compile(r"(-?)([0-9]*)\.([0-9]+)")
is_plain_number = re.compile(NUMBER).fullmatch


def cell_number(cell: str) -> Fraction | None:
    return decimal_value(half_width(cell))


def plain(cell: str, mark: str | None) -> str:
    """1.234,5 as 1234.5, if the decimal `mark` is a comma. Any other cell stays as it is."""
    if mark and re.fullmatch(NUMERAL[mark], cell):
        return re.sub(THOUSANDS[mark], "", cell).replace(",", ".")
    return cell


def csv_cell(text: str, separator: str) -> str:
    """A cell for a CSV file. An apostrophe keeps a spreadsheet from running it as a formula."""
    if re.match(FORMULA_START, text) and not re.fullmatch(ANY_NUMBER, text):
        text = f"'{text}"
    # A spreadsheet in another locale splits at semicolons, so those are quoted too.
    is_safe = set(text).isdisjoint(f'"\r\n;,{separator}')
    return text if is_safe else '"' + text.replace('"', '""') + '"'


def as_meant(cell: str) -> str:
    """The cell without the apostrophe of `csv_cell`, and with no-break spaces made ordinary."""
    text = cell[1:] if cell[:1] == "'" and re.match(FORMULA_START, cell[1:]) else cell
    return text.replace("\u00a0", " ").replace("\u202f", " ")


def label(cell: str) -> str:
    """One text for all spellings of a label.

    1.0 is 1, since pandas writes whole numbers so beside a blank. But 1.10 and 01 may be a version
    and a code, so they are not 1.1 and 1.
    """
    text = half_width(as_meant(cell))
    if match := _DECIMAL.fullmatch(text):
        minus, whole, places = match.groups()
        text = f"{minus}{whole or 0}"
        if places.strip("0"):
            text += f".{places}"
    return "0" if text == "-0" else text
