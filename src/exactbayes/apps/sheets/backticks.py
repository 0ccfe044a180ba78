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


def typeset(notation: str, span: Span, written: Callable[[str], str | None]) -> Term | Prose:
    def spelt(name: re.Match[str]) -> str:
        value = written(name[2])
        if value is None:
            return name[0]
        is_plain = re.fullmatch(rf"[0-9.]+%?|{_STRING}", value) and not name[1]
        return value if is_plain else f"{name[1]}({value})"

    def as_state(name: re.Match[str]) -> str:
        """A parameter that holds a word needs no braces where a state stands."""
        word = written(name[2]) if name[2] else None
        return name[1] + word if word and word.startswith('"') else name[0]

    notation = re.sub(rf"{_STRING}|(= *)(\w+)\b(?![(\[])", as_state, notation)
    text = " ".join(re.sub(r"([0-9]?)\{(\w+)\}", spelt, notation).split())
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
        if "#" not in text:
            return book_form(phrase_of(text), is_prose=True).phrase
    return Prose(text)
