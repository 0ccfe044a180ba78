"""The `##` lines of a model: paragraphs of words, notation in backticks and values in braces."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from unicodedata import normalize

from exactbayes.apps.sheets.backticks import typeset
from exactbayes.base.errors import Error, Source, Span
from exactbayes.language.resolve.queries import read_query
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.derivation import Prose, Remark, Step
from exactbayes.numbers.terms import Term

SOLUTION_WORDS = (
    *("solution", "solutions", "worked solution", "model solution", "answer", "answers"),
    *("model answer", "key", "answer key", "lösung", "solución", "解答"),
)
SOLUTION_WORD = rf"(?i:{'|'.join(SOLUTION_WORDS)})"
_GAP = r"[^\S\n]*"
# A mistyped `#:` would put a solution on the paper. So other marks will do before the words of a
# direction, and a comment will if it only names a solution and prose is right below it.
_DIRECTION = (
    rf"#:|#+{_GAP}[:：](?={_GAP}(?:{SOLUTION_WORD}[:.]?{_GAP}$|[0-9.,]+{_GAP}(?:mark|point|place|line)s?"
    rf"{_GAP}(?:,|$)|(?:in words|percent){_GAP}(?:,|$)|picture{_GAP}[\"“]))"
    rf"|(?P<comment>#|###+)(?={_GAP}{SOLUTION_WORD}[:.]?{_GAP}\n{_GAP}##(?!#))"
)
# A third `#`, or a rule of signs, makes an ordinary comment.
_LINE = re.compile(
    rf"^{_GAP}(?:(?P<direction>{_DIRECTION}){_GAP}"
    rf"|##(?!#|[ =*-]{{3,}}$){_GAP}(?P<title>#+(?!\S){_GAP})?)(?P<text>.*?){_GAP}$",
    re.MULTILINE,
)
# What may end a slot, to say how its number is printed.
FORM = r"(?::(?P<form>%|\.[0-9]{1,2}%?)f?)?"
_INSERT = re.compile(
    r"(?P<text>\{\{|\}\}|\\[a-zA-Z]+\*?(?:\{[^{}]*\})+|[_^]\{[^{}]*\}|\{[0-9]+\})|`(?P<notation>[^`]+)`"
    r'|\{(?P<query>(?:"[^"]*"|[^{}"]|\{[^{}]*\})+?)'
    rf"{FORM}\}}"
)
# A star within a word, or between spaces, is a product.
_EMPHASIS = re.compile(r"(?<![A-Za-z0-9*])(\*{1,2})(?![\s*])([^*]+?)(?<!\s)\1(?![A-Za-z0-9*])")
_ITEM = re.compile(r"(?:[-•]|\(?(?:[0-9]|[ivx]+)[.)]) ")
# Lines of Chinese or Japanese are joined with no space.
_WIDE_GAP = re.compile(r"(?<=[\u3001-\u9fff]) {2,}(?=[\u3001-\u9fff])")
_SLOT = "\0"


class Notation(NamedTuple):
    """Mathematics that the prose puts in backticks."""

    text: str
    span: Span


class Placeholder(NamedTuple):
    """A query, at the offset `start`, whose value goes in the text. `form` follows a colon."""

    query: str
    form: str
    span: Span
    start: int


Paragraph = Sequence[Prose | Notation | Placeholder]


class Direction(NamedTuple):
    """What follows `#:` on a line. One with no colon `may_be_comment`."""

    text: str
    span: Span
    may_be_comment: bool = False


class Passage(NamedTuple):
    """Lines of prose and directions that follow one another, or else one title."""

    blocks: Sequence[Paragraph | Direction]
    is_title: bool
    span: Span

    @property
    def paragraphs(self) -> list[Paragraph]:
        return [block for block in self.blocks if not isinstance(block, Direction)]


def passages(source: Source, names: Container[str]) -> Iterator[Passage]:
    """The file's prose. The model's `names` tell a mistyped query from braces meant as text."""
    runs: list[list[re.Match[str]]] = []
    for line in _LINE.finditer(source.text):
        last = runs[-1][-1] if runs else None
        if last and last.end() + 1 == line.start() and not (last["title"] or line["title"]):
            runs[-1].append(line)
        else:
            runs.append([line])
    for run in runs:
        if blocks := list(_blocks(source, run, names)):
            yield Passage(
                blocks, bool(run[0]["title"]), Span(source, run[0].start(), run[-1].end())
            )


def _blocks(
    source: Source, run: Sequence[re.Match[str]], names: Container[str]
) -> Iterator[Paragraph | Direction]:
    lines: list[re.Match[str]] = []
    for line in run:
        if lines and (line["direction"] or not line["text"] or _ITEM.match(line["text"])):
            yield _paragraph(source, lines, names)
            lines = []
        if line["direction"]:
            span = Span(source, line.start("direction"), line.end("text"))
            yield Direction(line["text"], span, bool(line["comment"]))
        elif line["text"]:
            lines.append(line)
    if lines:
        yield _paragraph(source, lines, names)


def _paragraph(source: Source, lines: Sequence[re.Match[str]], names: Container[str]) -> Paragraph:
    # Blanks stand for the ends and the starts of lines, so that every character keeps its place.
    start, text = lines[0].start("text"), ""
    for line in lines:
        text = text.ljust(line.start("text") - start) + line["text"]
    inserts: list[Prose | Notation | Placeholder] = []

    def set_aside(found: re.Match[str]) -> str:
        span = Span(source, start + found.start(), start + found.end())
        if found["notation"]:
            inserts.append(Notation(found["notation"], span))
        elif found["query"] and _is_query(found["query"], names):
            first = start + found.end("query") - len(found["query"].lstrip())
            inserts.append(Placeholder(found["query"].strip(), found["form"] or "", span, first))
        else:
            return found[0][0] if found[0] in ("{{", "}}") else found[0]
        return _SLOT

    marked = _WIDE_GAP.sub("", _INSERT.sub(set_aside, text))
    remaining_inserts = iter(inserts)
    parts: list[Prose | Notation | Placeholder] = []
    # The pieces come in threes: plain words, the stars, and the words between the stars.
    for place, piece in enumerate(_EMPHASIS.split(" ".join(marked.split()))):
        if place % 3 == 1:
            continue
        for number, words in enumerate(piece.split(_SLOT)):
            if number > 0:
                parts.append(next(remaining_inserts))
            if words:
                parts.append(Prose(normalize("NFC", words), place % 3 == 2))
    return parts


def _is_query(text: str, names: Container[str]) -> bool:
    """A set such as {H, T} is text, and a query with a slip in it is still a query."""
    with suppress(Error):
        read_query(text)
        return True
    opening = re.match(r"\s*(\w*)\s*(.?)", text)
    assert opening
    return (opening[1] in FUNCTIONS and opening[2] == "(") or (
        opening[1] in names and opening[2] != ","
    )


def filled(
    paragraph: Paragraph,
    written: Callable[[str, Span], str | None],
    value: Callable[[Placeholder], Term | Prose | Sequence[Step]],
) -> list[Step]:
    """The paragraph with its placeholders filled in and its notation typeset.

    `written` spells a slot in notation. A `value` that is a table ends the text before it.
    """
    steps: list[Step] = []
    parts: list[Term | Prose] = []
    for part in paragraph:
        content: Term | Prose | Sequence[Step]
        if isinstance(part, Placeholder):
            content = value(part)
        elif isinstance(part, Notation):
            content = typeset(part.text, part.span, written)
        else:
            content = part
        if isinstance(content, list):
            if parts:
                steps.append(Remark(tuple(parts)))
            steps += content
            parts = []
        else:
            parts.append(content)  # type: ignore[arg-type]
    if parts:
        steps.append(Remark(tuple(parts)))
    return steps
