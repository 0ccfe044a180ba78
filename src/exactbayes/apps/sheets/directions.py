"""The `#:` lines of a problem, which say how a part is set and marked, or put in a picture."""

import re
from fractions import Fraction
from typing import NamedTuple

from exactbayes.apps.sheets.figures import Figure, read_figure
from exactbayes.apps.sheets.prose import SOLUTION_WORDS, Direction
from exactbayes.base.errors import ParseError, Span
from exactbayes.base.text import half_width, nearest
from exactbayes.numbers.arithmetic import number_text

_AMOUNT = r"[0-9]{1,6}(?:\.[0-9]{1,2})?"
_PICTURE = re.compile(
    rf'picture\s*["“](?P<name>[^"”]+)["”](?:[,\s]*(?P<width>{_AMOUNT})\s*cm)?'
    r'(?:[,\s]*["“](?P<description>.*)["”])?',
    re.IGNORECASE,
)
_SETTING = re.compile(
    rf"(?P<amount>{_AMOUNT})\s*(?:decimal )?(?P<unit>mark|point|place|line)s?|in words"
    r"|(?P<percent>(?:in |as a )?(?:per ?cent(?:age)?|%))"
)
_WORDS = ("marks", "points", "places", "lines", "words", "solution", "picture", "percent")
_FORMS = (
    "write `#: 3 marks, 2 places, 6 lines`, `#: percent`, `#: in words`, `#: solution` or "
    '`#: picture "urn.png", 8 cm, "An urn"`'
)
_GREATEST = {"marks": 1000, "places": 30, "lines": 60}


class PartSettings(NamedTuple):
    """What a teacher says of one part: its marks, its answer's places, and lines to answer in."""

    marks: Fraction | None = None
    places: int | None = None
    lines: int | None = None
    is_in_words: bool = False
    is_percent: bool = False


def is_comment(direction: Direction) -> bool:
    """Whether it has none of the words of a direction, even misspelt."""
    words = re.findall(r"[a-z]+", half_width(direction.text).lower())
    is_near_solution = nearest(" ".join(words), SOLUTION_WORDS, 0.75)
    is_near_word = any(nearest(word, _WORDS, 0.75) for word in words)
    return not (is_near_solution or is_near_word or _SETTING.fullmatch(direction.text.lower()))


def opens_solution(direction: Direction) -> bool:
    return " ".join(half_width(direction.text).lower().rstrip(":.").split()) in SOLUTION_WORDS


def figure_of(direction: Direction) -> Figure | None:
    if not (found := _PICTURE.fullmatch(direction.text)):
        return None
    width = Fraction(found["width"]) if found["width"] else None
    if width is not None and not 1 <= width <= 16:
        raise ParseError("a picture is from 1 to 16 cm wide", direction.span, "change the width")
    figure = read_figure(found["name"], direction.span)
    return figure._replace(description=found["description"] or "", width=width)


def with_direction(settings: PartSettings, direction: Direction) -> PartSettings:
    """The settings, and those that one more line gives."""
    text = " ".join(half_width(direction.text).lower().split())
    # A comma between two digits is a decimal mark.
    for item in re.sub(r"(?<=[0-9]),(?=[0-9])", ".", text).split(","):
        if not (found := _SETTING.fullmatch(item.strip())):
            raise ParseError("this direction is not understood", direction.span, _FORMS)
        if found["percent"]:
            settings = settings._replace(is_percent=True)
            continue
        if not found["unit"]:
            settings = settings._replace(is_in_words=True)
            continue
        name = "marks" if found["unit"] == "point" else f"{found['unit']}s"
        if getattr(settings, name) is not None:
            raise ParseError(f"this part's {name} are given twice", direction.span, "remove one")
        amount = Fraction(found["amount"])
        _require_in_range(name, amount, direction.span)
        if name == "marks":
            settings = settings._replace(marks=amount)
        elif name == "places":
            settings = settings._replace(places=int(amount))
        else:
            settings = settings._replace(lines=int(amount))
    return settings


def _require_in_range(name: str, amount: Fraction, span: Span) -> None:
    if name == "marks":
        is_valid, allowed = amount > 0, "more than 0, and at most"
    else:
        is_valid, allowed = amount.denominator == 1, "a whole number, at most"
    if not is_valid or amount > _GREATEST[name]:
        hint = f"give {allowed} {_GREATEST[name]:,}"
        raise ParseError(f"a part cannot have {number_text(amount)} {name}", span, hint)
