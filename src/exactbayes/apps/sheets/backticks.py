"""The mathematics that a problem's prose puts in backticks."""

import re
from collections.abc import Callable
from contextlib import suppress

from exactbayes.apps.sheets.textbook.quotations import book_form
from exactbayes.base.errors import ParseError, Span
from exactbayes.language.syntax.phrases import phrase_of
from exactbayes.model.derivation import Prose
from exactbayes.numbers.terms import Term

_STRING = r'"(?:[^"\\]|\\.)*"'

_SLOT = re.compile(r"(?P<digit>[0-9]?)\{(?P<query>[^{}]+)\}")
# Between the bars of an absolute value there is arithmetic, and no relation, list or loose bracket.
_BARS = re.compile(
    rf"{_STRING}|\| ?(?P<inner>(?:(?! (?:and|or|not)\b)[^|(),;=<>≤≥≠]"
    r"|\((?:[^|()]|\([^|()]*\))*\))+?)"
    r"(?<=[\w)\]!%']) ?\|"
)


def typeset(notation: str, span: Span, written: Callable[[str, Span], str | None]) -> Term | Prose:
    """`written` spells the value of what stands in braces, unless that is a set."""

    def spelt(slot: re.Match[str]) -> str:
        value = written(slot["query"], span)
        if value is None:
            return slot[0]
        is_set = re.search(r"(?:\bin|[∈∉]) *$", slot.string[: slot.start()])
        if is_set and not slot["query"].isidentifier():
            return f"{{{value}}}"
        is_plain = re.fullmatch(rf"[0-9.]+%?|{_STRING}", value) and not slot["digit"]
        return value if is_plain else f"{slot['digit']}({value})"

    def as_state(name: re.Match[str]) -> str:
        """A parameter that holds a word needs no braces where a state stands."""
        word = written(name[2], span) if name[2] else None
        return name[1] + word if word and word.startswith('"') else name[0]

    notation = re.sub(rf"{_STRING}|(= *)(\w+)\b(?![(\[])", as_state, notation)
    text = " ".join(_SLOT.sub(spelt, notation).split())
    unquoted = re.sub(_STRING, "", text)
    while (
        outer := re.sub(r"\([^][(){}]*\)|\[[^][(){}]*\]|\{[^][(){}]*\}", "", unquoted)
    ) != unquoted:
        unquoted = outer
    if bracket := re.search(r"[][(){}]", unquoted):
        raise ParseError(
            f"this notation has a `{bracket[0]}` with no partner",
            span,
            "pair it, or write it outside backticks",
        )
    with suppress(ValueError):
        if "#" not in text and not _groups_digits(text, unquoted):
            return book_form(phrase_of(_BARS.sub(_absolute, text)), is_prose=True).phrase
    return Prose(text)


def _groups_digits(text: str, outside_brackets: str) -> bool:
    """Whether a comma parts thousands, as in 1,000. It would be spaced as that of a list."""
    has_group = re.search(r"[0-9],[0-9]{3}\b", outside_brackets)
    return bool(has_group or re.search(r"[0-9],0[0-9]{2}\b", text))


def _absolute(bars: re.Match[str]) -> str:
    """`|x|` as a call, so that its bars are not taken for those of a condition."""
    if not bars["inner"]:
        return bars[0]
    gap = " " if bars.string[: bars.start()][-1:].isalpha() else ""
    return f"{gap}abs({bars['inner']})"
