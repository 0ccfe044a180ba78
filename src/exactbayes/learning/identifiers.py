"""Numbers that name something and measure nothing: identifiers, postal codes, telephone numbers."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from fractions import Fraction

from exactbayes.base.text import half_width
from exactbayes.data.cases import CaseTable, Profile

# These patterns are for a heading's words, in lower case with a space between each two.
_NUMBER = "(number|num|no|nr|nbr|nummer|numero|número|#)"
_NUMBERED = (
    "customer|cust|client|account|acct|member|user|patient|employee|emp|staff|student|respondent"
    "|subject|participant|person|household|order|invoice|policy|contract|loan|claim|ticket|case"
    "|serial|sample|card|record|reference|ref|transaction|product|item|part|store|shop|branch"
    "|vendor|supplier|tracking|passport|id|identification|registration|security|flight"
    "|kunden|konto|personal|mitglieds|artikel|auftrags|bestell|rechnungs|vertrags|matrikel"
)
_POSTAL = (
    "zip|zip ?code|post(al)? ?code|postal|pin ?code|plz|postleitzahl|postnummer|postnr|cep|fips"
    "|c[oó]digo postal|code postal|郵便番号|邮编|邮政编码|우편번호"
)
_CODE_HEADING = re.compile(
    rf"(^| )(({_POSTAL})( ?(5|9|4|plus 4))?|id|identifier|code|ssn|isbn|ean|upc|sku|iban"
    rf"|({_NUMBERED}) ?({_NUMBER}|id|key)|{_NUMBER} (de )?cliente?)( [0-9])?$"
    rf"|^(id|plz|zip code|code postal) \w+$|(顧客|会員|社員)番号$"
)
_PHONE_HEADING = re.compile(
    rf"(^| )((tele|cell)?phone|tel|mobile|cell|fax|tel[eé]fono?|t[eé]l[eé]phone|handy|電話番号)"
    rf"( ?{_NUMBER})?( [0-9])?$"
)
# Income by zip is an income.
_RELATION = re.compile(r"\b(of|by|per|in|for|from|to|at|count|total)\b")
_QUANTITY_HEADING = re.compile(
    r"\b(year|yr|jahr|año|année|age|date|time|timestamp|income|salary|wage|revenue|sales|price|cost"
    r"|amount|balance|value|budget|profit|population|gdp|count|total|score|weight|height|size"
    r"|distance|duration|einkommen|gehalt|umsatz|preis|betrag)s?\b"
)
_ZIP_PLUS_4 = re.compile(r"[0-9]{5}-[0-9]{4}")
_PHONE = re.compile(r"\+[0-9][0-9 ()./-]{9,}|(\([0-9]{3}\) ?|[0-9]{3}[ .-])[0-9]{3}[ .-][0-9]{4}")
_CLOCK = re.compile(r"([01][0-9]|2[0-4])[0-5][0-9]([0-5][0-9])?")
# A date as 20240131, or the seconds or milliseconds since 1970.
_MOMENT = re.compile(r"(19|20)[0-9]{6}([0-9]{4}|[0-9]{6})?|1[0-9]{9}([0-9]{3})?")
_YEAR = re.compile(r"(1[89]|20)[0-9]{2}")
_PHONE_DIGITS, _LONG_DIGITS, _PADDED_DIGITS = 7, 8, 4
_FEWEST_CELLS, _SAMPLE_ROWS = 15, 1_000


def names_a_quantity(heading: str) -> bool:
    return bool(_QUANTITY_HEADING.search(_words(heading)))


def names_a_code(heading: str) -> bool:
    words = _words(heading)
    is_code = _CODE_HEADING.search(words) and not _RELATION.search(words)
    return bool(is_code) and not names_a_quantity(heading)


def holds_codes(table: CaseTable, column: str, profile: Profile, cells: Collection[str]) -> bool:
    """Whether a column's numbers are only names. `cells` is empty if they were too many to list."""
    words = _words(column)
    if not (profile.numbers and profile.whole):
        return False
    if names_a_code(column):
        return True
    if not _RELATION.search(words):
        # What is spent on a phone has fewer digits.
        is_long = all(len(cell) >= _PHONE_DIGITS for cell in cells)
        if _PHONE_HEADING.search(words) and is_long and (cells or profile.reach > 10**5):
            return True
    if names_a_quantity(column):
        return False
    if not cells and profile.reach > 10 ** (_LONG_DIGITS - 1):
        [(sample, _)] = table.coded([column], _SAMPLE_ROWS)
        cells = [cell for cell in sample if not table.is_missing(cell)]
    if _ZIP_PLUS_4.fullmatch(profile.stray) or _PHONE.fullmatch(profile.stray):
        return True
    if not cells or profile.numbers < profile.cells:
        return False
    return all(map(_PHONE.fullmatch, cells)) or _are_of_one_width(cells, profile)


def may_be_codes(heading: str, numbers: Sequence[Decimal | Fraction]) -> bool:
    """Whether some different numbers could be postal codes or the like, which no test can prove.

    Nearly all are whole numbers of one length, and they are neither round nor years. The rest may
    have lost their leading zeros.
    """
    if names_a_quantity(heading) or not all(0 <= n < 10**20 and n == int(n) for n in numbers):
        return False
    cells = [str(int(number)) for number in numbers]
    width = max(map(len, cells), default=0)
    is_even = sum(len(cell) == width for cell in cells) * 4 >= len(cells) * 3
    is_moment = all(_MOMENT.fullmatch(cell) or _YEAR.fullmatch(cell) for cell in cells)
    return width >= _PADDED_DIGITS and is_even and not (_are_round(cells) or is_moment)


def _are_round(cells: Collection[str]) -> bool:
    return sum(cell.endswith("0") for cell in cells) * 2 > len(cells)


def _are_of_one_width(cells: Collection[str], profile: Profile) -> bool:
    """Whether the cells are digits of one width, and either padded, or long and seldom repeated."""
    width = len(next(iter(cells)))
    if not all(len(cell) == width and cell.isdigit() for cell in cells):
        return False
    if any(cell.startswith("0") for cell in cells):
        return width >= _PADDED_DIGITS and not all(map(_CLOCK.fullmatch, cells))
    is_varied = profile.cells >= _FEWEST_CELLS and profile.distinct * 2 > profile.cells
    is_moment = all(map(_MOMENT.fullmatch, cells))
    return width >= _LONG_DIGITS and is_varied and not (_are_round(cells) or is_moment)


def _words(heading: str) -> str:
    parted = re.sub("(?<=[a-z])(?=[A-Z])", " ", half_width(heading))
    return " ".join(re.findall(r"[^\W\d_]+|[0-9]+|#", parted.lower()))
