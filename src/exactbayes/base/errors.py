"""Errors as data: a message, a span of the source and a hint."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from exactbayes.base.text import printable, width

S = TypeVar("S")
T = TypeVar("T")

_SHOWN_ERRORS = 20
_SHOWN_COLUMNS = 100


class Source:
    """A named text that spans point into.

    Paths in it start from `folder`, and must stay under that or one of the `roots`.

    An excerpt of a large file starts at `first_line`.

    `under` makes a view of the text for some `cause`, such as one iteration of a loop, which errors
    then name. A view's `spelt` holds its substitutions: each start offset maps to the end offset
    and the text that replaces what lies between.
    """

    cause = ""
    spelt: dict[int, tuple[int, str]]

    def __init__(
        self,
        name: str,
        text: str,
        folder: Path = Path(),
        first_line: int = 1,
        roots: Sequence[Path] = (),
    ) -> None:
        self.name = name
        self.roots = roots
        self.first_line = first_line
        self.folder = folder
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")

    def under(self, cause: str) -> "Source":
        """A view of this source whose errors name `cause`. It starts with this one's spellings."""
        view = Source.__new__(Source)
        vars(view).update(vars(self), cause=cause, spelt=dict(self.spelt) if self.cause else {})
        return view

    @cached_property
    def _line_starts(self) -> list[int]:
        starts = [0]
        for line in self.text.split("\n"):
            starts.append(starts[-1] + len(line) + 1)
        return starts

    def locate(self, offset: int) -> tuple[int, int, str]:
        """The line number, the column counted from 0, and the line's text."""
        starts = self._line_starts
        line = bisect_right(starts, min(offset, len(self.text)))
        text = self.text[starts[line - 1] : starts[line] - 1]
        return line + self.first_line - 1, offset - starts[line - 1], text

    def at(self, line: int, column: int, length: int) -> "Span":
        """The span that starts at a line, counted from 1, and a column, counted from 0."""
        starts = self._line_starts
        start = min(starts[min(line, len(starts) - 1) - 1] + column, len(self.text))
        return Span(self, start, start + length)


class Span(NamedTuple):
    """The part of a source between two offsets."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        """The text, with the substitutions of the source's view made."""
        source, position, end = self
        if not source.cause:
            return source.text[position:end]
        parts = []
        for start, (stop, text) in sorted(source.spelt.items()):
            if position <= start and stop <= end:
                parts += [source.text[position:start], text]
                position = stop
        return "".join([*parts, source.text[position:end]])

    def under(self, cause: str) -> "Span":
        """The same span in a view that also names `cause`, such as one iteration of a loop."""
        view = self.source.under(", ".join(filter(None, [self.source.cause, cause])))
        view.spelt = self.source.spelt if self.source.cause else {}
        return Span(view, self.start, self.end)

    def to(self, last: "Span") -> "Span":
        """The span from the start of this one to the end of `last`."""
        return Span(self.source, self.start, last.end)

    def holds(self, other: "Span") -> bool:
        """Whether `other` lies within this span."""
        return (
            self.source.text is other.source.text
            and self.start <= other.start
            and other.end <= self.end
        )

    def __str__(self) -> str:
        line, column, _ = self.source.locate(self.start)
        return f"{self.source.name}:{line}:{column + 1}"


# The place of what was asked in Python values, and so has no text.
NOWHERE = Span(Source("", ""), 0, 0)


def excerpt(name: str, line: int, text: str, marked: str = "") -> Span:
    """One line of a file, or the first place in it that holds `marked`."""
    start = text.find(marked) if marked else -1
    source = Source(name, text, first_line=line)
    return Span(source, start, start + len(marked)) if start >= 0 else Span(source, 0, len(text))


class Edit(NamedTuple):
    """The text that replaces what lies between two offsets."""

    start: int
    end: int
    text: str


class Fix(NamedTuple):
    """A correction that an editor can apply. Its edits do not overlap."""

    title: str
    edits: tuple[Edit, ...]


def edited(text: str, edits: Iterable[Edit]) -> str:
    """`text` with the edits applied."""
    parts, position = [], 0
    for start, end, replacement in sorted(edits):
        parts += [text[position:start], replacement]
        position = end
    return "".join([*parts, text[position:]])


class Error(Exception):
    """The base class of every error in the input. `str()` gives the whole report."""

    fixes: Sequence[Fix] = ()

    def __init__(
        self,
        message: str,
        span: Span | None = None,
        help: str | None = None,
        related: Iterable[tuple[Span | None, str]] = (),
    ) -> None:
        super().__init__(message)
        self.message = message
        self.span = None if span == NOWHERE else span
        self.hints = [help] if help else []
        self.related = [
            (place, remark) for place, remark in dict(related).items() if place and place != span
        ]

    @property
    def errors(self) -> "Sequence[Error]":
        """The single faults that this error reports."""
        return [self]

    def at(self, span: Span | None) -> Self:
        """This error, placed at `span` unless it already has a narrower place."""
        if self.span is None and span != NOWHERE:
            self.span = span
        return self

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return str(self).split("\n")

    def __str__(self) -> str:
        lines = _report("error", self.message, self.span)
        for span, remark in self.related:
            lines += _report("note", remark, span)
        return "\n".join(lines + [f"  help: {printable(hint)}" for hint in self.hints])


class ParseError(Error):
    """Text that is not in the language."""


class ModelError(Error):
    """A model that is invalid."""


class UnknownNameError(Error):
    """A variable, state, parameter or function that does not exist."""


class UndeclaredError(UnknownNameError):
    """A variable or parameter that a later statement could declare."""

    name = ""

    def of(self, name: str) -> Self:
        """This error, with the `name` that is undeclared."""
        self.name = name
        return self


class CoverageError(ModelError):
    """The ranges that a table's rows hold for overlap, or leave out values that can occur."""


class IncompleteError(ModelError):
    """A model that more statements could make valid."""


class QueryError(Error):
    """A query that has no answer."""


class NotFixedError(QueryError):
    """The facts leave room for more than one answer."""


class LimitError(Error):
    """Input past a documented limit."""


class FileError(Error):
    """A file that cannot be read or written."""


class DataError(Error):
    """A table of data that is ambiguous or does not fit the model."""


class ErrorGroup(Error):
    """Several independent faults. With none, it stands for a fault already reported."""

    def __init__(self, errors: Iterable[Error] = ()) -> None:
        self._errors = [single for error in errors for single in error.errors]
        super().__init__(f"{len(self._errors)} errors")

    def __reduce__(self) -> tuple[type[Self], tuple[Sequence[Error]]]:
        return type(self), (self._errors,)

    @property
    def errors(self) -> Sequence[Error]:
        return self._errors

    def __str__(self) -> str:
        reports = [str(error) for error in self._errors[:_SHOWN_ERRORS]]
        if len(self._errors) > _SHOWN_ERRORS:
            reports.append(f"and {len(self._errors) - _SHOWN_ERRORS:,} more errors")
        return "\n\n".join(reports)


def grouped(errors: Iterable[Error]) -> Error:
    """One error that reports all of `errors`, each once and in the order of their places."""
    distinct: dict[object, Error] = {}
    for error in ErrorGroup(errors).errors:
        distinct.setdefault(_duplicate_key(error), error)
    ordered = sorted(distinct.values(), key=lambda error: error.span.start if error.span else 0)
    return ordered[0] if len(ordered) == 1 else ErrorGroup(ordered)


def _duplicate_key(error: Error) -> object:
    """A key that errors share if only the first of them is to be reported.

    Such are the iterations of a loop, or the members of a family, that fail alike.
    """
    span = error.span
    if span is None:
        return error.message
    if span.source.cause:
        text = span.source.text
        previous_newline = text.rfind("\n", 0, span.start)
        return text, previous_newline, type(error)
    without_indices = re.sub(r"(?<=\w)\[[-\w, ]+\]", "[]", error.message)
    return without_indices, span


@contextmanager
def collecting(errors: list[Error]) -> Iterator[None]:
    """Add a fault to `errors` and carry on, so that one run finds every independent fault."""
    try:
        yield
    except Error as error:
        errors.extend(error.errors)


def each_of(function: Callable[[S], T], items: Iterable[S]) -> list[T]:
    """Like `map`, but with the faults of all the items in one error."""
    results, failures = [], []
    for item in items:
        try:
            results.append(function(item))
        except Error as error:
            failures.append(error)
    if failures:
        raise grouped(failures)
    return results


class Note(NamedTuple):
    """Something that the user should know, which is no fault."""

    message: str
    span: Span | None = None

    def __str__(self) -> str:
        line = f"note: {printable(self.message)}"
        return f"{printable(str(self.span))}: {line}" if self.span else line


def _report(severity: str, message: str, span: Span | None) -> list[str]:
    """The lines of one message: its headline, then any source line with the span underlined."""
    if span is None:
        return [f"{severity}: {printable(message)}"]
    number, column, line = span.source.locate(span.start)
    first = max(0, column - _SHOWN_COLUMNS // 2) if len(line) > _SHOWN_COLUMNS else 0
    last = first + _SHOWN_COLUMNS
    lead = "…" if first else ""
    before = lead + printable(line[first:column])
    marked = printable(line[column : min(column + span.end - span.start, last)])
    tail = "…" if len(line) > last else ""
    shown = lead + printable(line[first:last]) + tail
    if span.source.cause:
        message += f" (for {span.source.cause})"
    gutter = f"{number:>3}"
    return [
        printable(f"{span}: {severity}: {message}"),
        f"{gutter} | {shown}".rstrip(),
        f"{' ' * len(gutter)} | {' ' * width(before)}{'^' * max(1, width(marked))}",
    ]
