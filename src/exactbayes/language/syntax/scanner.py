"""Cuts a text into statements, so that each parses, or fails, by itself.

Every character keeps its offset: folding and blanking replace one character with one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from exactbayes.base import limits
from exactbayes.base.errors import Error, ParseError, Source, Span
from exactbayes.base.keywords import keywords
from exactbayes.base.text import NARROW

_FOLDS = NARROW | str.maketrans("、–×÷∣\u200b\ufeff\x1a", ",-*/|   ")
# An escaped quote opens nothing, or a line of them would be scanned once for each.
_STRING = r'(?<!\\)(?:"(?:[^"\\\n]|\\.)*+"|["“”„](?:[^"“”„\\\n]|\\.)*+["“”])'
_MARK = rf"(?P<string>{_STRING})|(?P<comment>#.*)|[(){{}}\n]"
# CSV has no backslash escapes, and a cell such as C# is no comment.
_CSV_MARK = r'(?P<string>"[^"\n]*"|[“”„][^"“”„\n]*[“”])|(?P<comment>(?<![^\s{])#.*)|[}]'
_KEYWORD = re.compile(rf"[^\S\n]*({'|'.join(keywords('block'))})\b")
# Most lines have nothing to blank or to carry over, and need no walk from mark to mark.
_PLAIN = r'[^\n"“”„#(){}\\]++|"[^\n"\\]*+"'
_PLAIN_LINE = re.compile(
    rf"(?![^\S\n]*data\b)(?:{_PLAIN}|\((?:{_PLAIN})*\)|\{{(?:{_PLAIN})*\}})*(?=\n|\Z)"
)
_NEXT_STATEMENT = re.compile(r"\n(?=[^\s)}])")
_HALF_OPEN = re.compile(r"\[[^][(),]+,[^][(),]+\)|\([^][(),]+,[^][(),]+\]")
_HALF_OPEN_HINT = "write an interval as uniform[0, 1] in a distribution, or 0 <= X < 1 in an event"
_CLOSER = {"(": ")", "{": "}"}
_MOST_RECOVERIES = 20


class UnclosedError(ParseError):
    """A bracket that the text leaves open."""


class Chunk(NamedTuple):
    """One statement's text as the grammar sees it, and the inline CSV that was taken out."""

    text: str
    span: Span
    csv: str = ""
    error: Error | None = None


def chunks(source: Source) -> Iterator[Chunk]:
    folded = source.text.translate(_FOLDS)
    start = recoveries = 0
    while start < len(folded):
        try:
            chunk = _statement(source, folded, start)
        except Error as error:
            # Each recovery may scan to the end again, so their number is bounded.
            recoveries += 1
            resume = _NEXT_STATEMENT.search(folded, error.span.start if error.span else start)
            end = resume.start() if resume and recoveries < _MOST_RECOVERIES else len(folded)
            chunk = Chunk(folded[start:end], Span(source, start, end), error=error)
            if _HALF_OPEN.search(chunk.text.partition("\n")[0]):
                error.hints = [_HALF_OPEN_HINT]
        if chunk.text.strip():
            yield chunk
        start = chunk.span.end + 1


def is_unfinished(text: str) -> bool:
    """Whether `text` ends inside a bracket, so that its statement goes on."""
    return any(isinstance(chunk.error, UnclosedError) for chunk in chunks(Source("", text)))


def words_in(text: str) -> list[str]:
    """Every name that `text` may hold, even if it does not parse."""
    found = re.findall(r'["“]([^"“”\n]*)["”]|#.*|(\w+)', normalize("NFC", text.translate(_FOLDS)))
    return [word for word in map("".join, found) if word]


def _statement(source: Source, folded: str, start: int) -> Chunk:
    plain = _PLAIN_LINE.match(folded, start)
    # A string keeps its characters as they were before folding.
    if plain and ('"' not in plain[0] or source.text.startswith(plain[0], start)):
        return Chunk(plain[0], Span(source, start, plain.end()))
    keyword = match[1] if (match := _KEYWORD.match(folded, start)) else ""
    pieces: list[str] = []
    opened: list[int] = []
    position, csv_from, csv = start, None, ""
    while mark := re.compile(_MARK if csv_from is None else _CSV_MARK).search(folded, position):
        pieces.append(folded[position : mark.start()])
        text, position = mark[0], mark.end()
        here = Span(source, mark.start(), position)
        if mark["string"]:
            text = f'"{here.text[1:-1]}"'
        elif mark["comment"]:
            text = " " * len(text)
        elif text == "\n" and not opened:
            return Chunk("".join(pieces), Span(source, start, here.start), csv)
        elif text == "\n":
            in_block = keyword and len(opened) == 1 and folded[opened[0]] == "{"
            text = "\n" if in_block else " "
        elif text in _CLOSER:
            opened.append(here.start)
            limits.require(len(opened), limits.NESTING, "brackets nest {} deep", here)
            if keyword == "data" and text == "{":
                csv_from = len(pieces) + 1
        else:
            _close(opened, here, folded)
            if csv_from is not None:
                csv = "".join(pieces[csv_from:])
                pieces[csv_from:], csv_from = [" " * len(csv)], None
        pieces.append(text)
    if opened:
        bracket = folded[opened[-1]]
        span = Span(source, opened[-1], opened[-1] + 1)
        raise UnclosedError(f"this `{bracket}` is never closed", span, f"add `{_CLOSER[bracket]}`")
    return Chunk("".join(pieces) + folded[position:], Span(source, start, len(folded)), csv)


def _close(opened: list[int], here: Span, folded: str) -> None:
    bracket = folded[here.start]
    if not opened:
        raise ParseError(f"this `{bracket}` closes nothing", here, "remove it, or open it earlier")
    opener = opened.pop()
    if (wanted := _CLOSER[folded[opener]]) != bracket:
        raise ParseError(
            f"expected `{wanted}`, found `{bracket}`",
            here,
            related=[(Span(here.source, opener, opener + 1), "the bracket opens here")],
        )
