"""The language that a working is written in, and the catalogues that translate it.

A catalogue is a gettext file, `catalogues/CODE.po`, whose keys are the English templates.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gettext import GNUTranslations

ENGLISH = "en"
CATALOGUES = Path(__file__).parents[1] / "catalogues"

# In a model's notation: a quoted name, a decimal, or a comma between two items.
_PUNCTUATED = r'"(?:\\.|[^"\\])*"|(?P<decimal>(?<!\w)\d+\.\d+|(?<![\w.])\.\d+)|(?P<comma>,(?!\d))'

_language = ContextVar("language", default=ENGLISH)


def languages() -> list[str]:
    """The code of English, and of each language that has a catalogue."""
    return [ENGLISH, *sorted(path.stem for path in CATALOGUES.glob("*.po"))]


def current_language() -> str:
    return _language.get()


@contextmanager
def in_language(code: str) -> Iterator[None]:
    """Within this, whatever is worded or printed is in the language of that code."""
    token = _language.set(code)
    try:
        yield
    finally:
        _language.reset(token)


def translated(template: str) -> str:
    code = _language.get()
    return template if code == ENGLISH else _catalogue(code).gettext(template)


def translated_as(meaning: str, template: str) -> str:
    """The translation of a template in one of its meanings, which gettext calls a context."""
    code = _language.get()
    return template if code == ENGLISH else _catalogue(code).pgettext(meaning, template)


def translated_plural(one: str, many: str, count: int) -> str:
    """The translation in the form that suits `count`."""
    code = _language.get()
    if code == ENGLISH:
        return one if count == 1 else many
    return _catalogue(code).ngettext(one, many, count)


def decimal_mark() -> str:
    """A point or a comma, as the catalogue's header `X-Decimal-Mark` says."""
    code = _language.get()
    return "." if code == ENGLISH else _catalogue(code).info()["x-decimal-mark"]


def decimal_text(numerals: str) -> str:
    """Text that holds only numbers and signs, with the language's mark for each decimal point."""
    if (mark := decimal_mark()) == ".":
        return numerals
    return re.sub(r"([0-9]?)(?<!\.)\.(?=[0-9])", lambda point: (point[1] or "0") + mark, numerals)


def notation_text(notation: str) -> str:
    """Some of a model's notation for a sentence: `A=0,5; B=1` if the decimal mark is a comma."""
    if decimal_mark() == "." or not any(m["decimal"] for m in re.finditer(_PUNCTUATED, notation)):
        return notation

    def punctuated(match: re.Match[str]) -> str:
        if decimal := match["decimal"]:
            return decimal_text(decimal)
        return ";" if match["comma"] else match[0]

    return re.sub(_PUNCTUATED, punctuated, notation)


def count_text(count: int) -> str:
    """A whole number for a sentence. If the decimal mark is a comma, none groups its digits."""
    return f"{count:,}" if decimal_mark() == "." else str(count)


@cache
def _catalogue(code: str) -> "GNUTranslations":
    from gettext import GNUTranslations
    from io import BytesIO

    import polib

    return GNUTranslations(BytesIO(polib.pofile(CATALOGUES / f"{code}.po").to_binary()))
