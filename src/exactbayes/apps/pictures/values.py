"""Exact values and users' names, made fit to draw."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from fractions import Fraction
from math import isfinite

from exactbayes.base.languages import notation_text
from exactbayes.base.text import printable, state_text, width
from exactbayes.numbers.arithmetic import Symbolic, exact_text
from exactbayes.numbers.terms import Term
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style

LONGEST_FRACTION = 16
_SHORT_FRACTION = 9

_style: ContextVar[Style | None] = ContextVar("style", default=None)


@contextmanager
def in_style(style: Style) -> Iterator[None]:
    """Within this, the numbers in any picture are written in that style."""
    token = _style.set(style)
    try:
        yield
    finally:
        _style.reset(token)


def picture_printer(digits: int = 3) -> TextPrinter:
    """The printer of every number in a picture, where there is room for few digits."""
    return TextPrinter((_style.get() or Style())._replace(format="text", digits=digits))


def as_float(value: Term) -> float | None:
    """Where to draw a value, if anywhere. Its label is still exact."""
    with suppress(OverflowError):
        if isinstance(value, Symbolic) and (rounded := value.decimal(12)):
            number = float(rounded.text)
            return number if isfinite(number) else None
        if isinstance(value, int | Fraction) and not isinstance(value, bool):
            return float(value)
    return None


def value_text(value: Term) -> str:
    """The exact value if it is short enough to read, and its decimal."""
    printer = picture_printer()
    if printer.style.decimals:
        return short_value_text(value)
    exact, beside = printer.term(value), printer.beside(value).lstrip()
    if isinstance(value, Symbolic) and value.is_known_by_digits and not beside:
        return f"≈ {exact}"
    if beside and len(exact) > LONGEST_FRACTION:
        return beside
    return f"{exact} {beside}".strip()


def short_value_text(value: Term) -> str:
    """One form of a value: its decimal, unless that is rounded and the fraction is short."""
    printer = picture_printer()
    if near := printer.decimal(value):
        is_short = type(value) is Fraction and len(exact_text(value)) <= _SHORT_FRACTION
        if near.exact or printer.style.decimals or not is_short:
            return f"{'' if near.exact else '≈ '}{printer.numeral(near.text)}"
    return printer.term(value)


def state_label(state: str) -> str:
    """A state's name, with the language's decimal mark if it is a number."""
    return notation_text(state) if state_text(state) == state else state


def with_value(subject: str, value: Term, text_of: Callable[[Term], str] = value_text) -> str:
    """A query and its answer, as an equation."""
    subject, text = notation_text(subject), text_of(value)
    return f"{subject} {text}" if text.startswith(("=", "≈")) else f"{subject} = {text}"


def wrapped(text: str, columns: int, most_lines: int = 4) -> list[str]:
    """Lines of a label, by their width on the page, broken at spaces if there are any."""
    lines = [""]
    for character in printable(text) or '""':
        if width(lines[-1] + character) > columns:
            head, space, tail = lines[-1].rpartition(" ")
            lines[-1:] = [head, tail] if space and head else [lines[-1], ""]
        lines[-1] = (lines[-1] + character).lstrip()
        if len(lines) > most_lines:
            return [*lines[: most_lines - 1], lines[most_lines - 1] + "…"]
    return [line or " " for line in lines]
