"""A piece of a statement as a term, which keeps its author's spelling."""

import re
from functools import lru_cache

from exactbayes.base.errors import Source, Span
from exactbayes.base.keywords import RESERVED, keywords
from exactbayes.base.text import unquoted
from exactbayes.language.syntax.grammar import tokens_of
from exactbayes.language.syntax.scanner import chunks
from exactbayes.numbers.terms import Identifier, Part, Phrase, State

_LONGEST_CAPTION = 40
# What shows that a text holds a decimal or a percentage.
DECIMAL = re.compile(r"(?<!\.)\.[0-9]|[0-9]%")


def one_line(span: Span) -> str:
    """Its text, without comments."""
    return _on_one_line(span.text)


@lru_cache(4)
def _on_one_line(text: str) -> str:
    if text.isprintable() and "#" not in text and "  " not in text:
        return text.strip()
    string_or_gap = r'(?<!\\)("(?:[^"\\]|\\.)*")|(?:\s|#.*)+'
    return re.sub(string_or_gap, lambda match: match[1] or " ", text).strip()


def quotation(span: Span) -> Phrase:
    return Phrase(_parts, one_line(span))


def phrase_of(text: str) -> Phrase:
    return Phrase(_parts(text), text)


@lru_cache(4)
def _parts(text: str) -> tuple[Part, ...]:
    parts: list[Part] = []
    end, prefixes = 0, keywords("prefix")
    for token in tokens_of(" ".join(chunk.text for chunk in chunks(Source("", text)))):
        word: str = token.value
        is_prefix = word in prefixes and all(part in (" ", *prefixes) for part in parts)
        is_filter = word == "if" and "for" in parts and _ends_operand(parts[-1])
        is_word = token.type == "NAME" or word.isalpha()
        if token.start_pos != end:
            parts.append(" ")
        if token.type == "STRING":
            name = unquoted(word)
            # In quotes, `[` is no index.
            parts.append(State(name) if "[" in name else Identifier(name))
        elif is_word and not (word in RESERVED or is_prefix or is_filter):
            parts.append(Identifier(word))
        else:
            parts.append(word)
        end = token.end_pos
    return tuple(parts)


def _ends_operand(part: Part) -> bool:
    return not isinstance(part, str) or part[-1] in ")]}0123456789"


class Abridged(str):
    """Both ends of a text. It keeps the `whole`, which a sheet prints."""

    whole: Span


def caption(span: Span) -> str:
    """Its text, or just both ends of it, to name a step of arithmetic."""
    source, start, end = span
    if end - start <= _LONGEST_CAPTION:
        return " ".join(span.text.split())
    ends = f"{source.text[start : start + 16]} … {source.text[end - 16 : end]}"
    abridged = Abridged(" ".join(ends.split()))
    abridged.whole = span
    return abridged
