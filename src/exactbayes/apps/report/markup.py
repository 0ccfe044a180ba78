"""HTML elements and decimals. Any text that is not `Markup` is escaped."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from html import escape

from exactbayes.base.text import printable
from exactbayes.numbers.arithmetic import clear_of_0_and_1, fixed_point, round_half_even

_LONGEST_LABEL = 80
# Stands for a share of no cases.
NO_VALUE = "–"


class Markup(str):
    """Text that is HTML already."""


def tag(name: str, *children: str, **attributes: str) -> Markup:
    """An element. In an attribute's name `_` stands for `-`, and a last one is dropped."""
    pairs = (f' {k.strip("_").replace("_", "-")}="{escape(v)}"' for k, v in attributes.items())
    opening = f"<{name}{''.join(pairs)}>"
    if name == "input":
        return Markup(opening)
    parts = (c if isinstance(c, Markup) else escape(printable(c)) for c in children)
    return Markup(f"{opening}{''.join(parts)}</{name}>")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], caption: str = "") -> Markup:
    """A table whose rows each start with their name. A name alone heads the rows below it."""

    def row(name: str, *cells: str) -> Markup:
        if not cells:
            return tag("tr", tag("th", name, colspan=str(len(headings))))
        return tag("tr", tag("th", name, scope="row"), *(tag("td", cell) for cell in cells))

    head = tag("thead", tag("tr", *(tag("th", heading, scope="col") for heading in headings)))
    parts = [tag("caption", caption)] if caption else []
    body = tag("tbody", *(row(*cells) for cells in rows))
    return tag("div", tag("table", *parts, head, body), class_="table")


def bullets(items: Iterable[str]) -> Markup:
    return tag("ul", *(tag("li", item) for item in items))


def aside(text: str) -> Markup:
    return tag("p", text, class_="aside")


def short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"


def decimal(number: Fraction | int, places: int) -> str:
    return fixed_point(round_half_even(number, places), places)


def score(number: Fraction | None) -> str:
    """A number to 3 places, or more if it would falsely read as 0 or 1."""
    return NO_VALUE if number is None else fixed_point(*clear_of_0_and_1(number, 3))


def percent(share: Fraction | int) -> str:
    """A share, which reads as 0% or 100% only if it is."""
    units, places = clear_of_0_and_1(share, 3)
    return f"{fixed_point(units, places - 2)}%"


def share_text(part: Fraction | int, whole: Fraction | int) -> str:
    return percent(Fraction(part, whole)) if whole else NO_VALUE


def amount(number: Fraction | int) -> str:
    """A number of cases or a loss: whole if it is, and else to 2 places, or more if below 1."""
    if number.denominator == 1:
        return f"{int(number):,}"
    if (size := abs(Fraction(number))) < 1:
        return score(Fraction(number))
    whole, hundredths = divmod(round_half_even(size, 2), 100)
    return f"{'-' * (number < 0)}{whole:,}.{hundredths:02}"


def cases_text(number: Fraction | int) -> str:
    return f"{amount(number)} {'case' if number == 1 else 'cases'}"
