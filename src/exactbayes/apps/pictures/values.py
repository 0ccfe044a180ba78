"""Exact values and users' names, made fit to draw."""

from contextlib import suppress
from fractions import Fraction
from math import isfinite

from exactbayes.base.languages import notation_text
from exactbayes.base.text import printable, state_text, width
from exactbayes.numbers.arithmetic import Symbolic
from exactbayes.numbers.terms import Term
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style

LONGEST_FRACTION = 16
_MOST_LINES = 4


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
    printer = TextPrinter(Style(digits=3))
    exact, beside = printer.term(value), printer.beside(value).lstrip()
    if isinstance(value, Symbolic) and value.is_known_by_digits and not beside:
        return f"≈ {exact}"
    if beside and len(exact) > LONGEST_FRACTION:
        return beside
    return f"{exact} {beside}".strip()


def state_label(state: str) -> str:
    """A state's name, with the language's decimal mark if it is a number."""
    return notation_text(state) if state_text(state) == state else state


def with_value(subject: str, value: Term) -> str:
    """A query and its answer, as an equation."""
    subject, text = notation_text(subject), value_text(value)
    return f"{subject} {text}" if text.startswith(("=", "≈")) else f"{subject} = {text}"


def wrapped(text: str, columns: int) -> list[str]:
    """Lines of a label, by their width on the page, broken at spaces if there are any."""
    lines = [""]
    for character in printable(text) or '""':
        if width(lines[-1] + character) > columns:
            head, space, tail = lines[-1].rpartition(" ")
            lines[-1:] = [head, tail] if space and head else [lines[-1], ""]
        lines[-1] = (lines[-1] + character).lstrip()
        if len(lines) > _MOST_LINES:
            return [*lines[: _MOST_LINES - 1], lines[_MOST_LINES - 1] + "…"]
    return [line or " " for line in lines]
