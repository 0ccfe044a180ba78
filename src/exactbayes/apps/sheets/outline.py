"""How a file's prose, directions and queries make up a problem, whatever its parameters' values."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from exactbayes.apps.sheets.directions import (
    PartSettings,
    figure_of,
    is_comment,
    opens_solution,
    with_direction,
)
from exactbayes.apps.sheets.figures import Figure
from exactbayes.apps.sheets.prose import Direction, Paragraph, Passage, Placeholder, passages
from exactbayes.base.errors import ModelError, Note, Source, Span
from exactbayes.language.resolve.queries import QueryStatement

Material: TypeAlias = Paragraph | Figure

# What may lie between prose and the query that it touches: only lines of comment.
_TOUCHING = re.compile(r"\n(?:[^\S\n]*#.*\n)*[^\S\n]*")
_TRAILING_DIRECTION = re.compile(r"[^\S\n]*(#:(.*))")


@dataclass
class Section:
    """Prose that stands together. It is a part if it has a query, or is answered in words."""

    start: int
    prose: list[Material] = field(default_factory=list)
    is_title: bool = False
    query: QueryStatement | None = None
    settings: PartSettings = field(default_factory=PartSettings)
    solution: list[Material] = field(default_factory=list)

    @property
    def is_part(self) -> bool:
        return bool(self.query) or self.settings.is_in_words

    @property
    def paragraphs(self) -> list[Paragraph]:
        return [item for item in self.prose if not isinstance(item, Figure)]


class ProblemOutline:
    """A problem's `sections` in the order of the file, and `notes` on what may be slips in it."""

    def __init__(
        self, source: Source, names: Container[str], questions: Sequence[QueryStatement]
    ) -> None:
        """The model's `names` tell a mistyped query from braces that are meant as text."""
        self._source = source
        self._unasked = {question.span.start: question for question in questions}
        self.sections: list[Section] = []
        self.notes: list[Note] = []
        solutions = [
            solution
            for passage in passages(source, names)
            for solution in self._read_passage(passage)
        ]
        self.sections += [Section(start, query=query) for start, query in self._unasked.items()]
        self.sections.sort(key=lambda section: section.start)
        for section in self.sections:
            self._read_trailing_direction(section)
        for span, material in solutions:
            self._part_above(span).solution += material

    @property
    def has_prose(self) -> bool:
        """Whether it has words, other than a title and solutions."""
        worded = [section for section in self.sections if section.paragraphs]
        return len(worded) > 1 or not all(section.is_title for section in worded)

    @property
    def placeholders(self) -> list[Placeholder]:
        """Those that a student sees, and so not those of a solution."""
        paragraphs = (paragraph for section in self.sections for paragraph in section.paragraphs)
        return [part for text in paragraphs for part in text if isinstance(part, Placeholder)]

    def _read_passage(self, passage: Passage) -> Iterator[tuple[Span, list[Material]]]:
        """Add the passage's section, and yield its solution, if it has one."""
        section = Section(passage.span.start, is_title=passage.is_title)
        material, settings_span, solution_span = section.prose, None, None
        for block in passage.blocks:
            if not isinstance(block, Direction):
                material.append(block)
            elif opens_solution(block):
                material, solution_span = [], block.span
                yield solution_span, material
            elif figure := figure_of(block):
                material.append(figure)
            elif self._is_setting(block):
                section.settings = with_direction(section.settings, block)
                settings_span = block.span
        following = _TOUCHING.match(self._source.text, passage.span.end)
        has_query = following and not passage.is_title and following.end() in self._unasked
        if has_query and solution_span:
            hint = "put the solution below its own query, and a blank line after it"
            raise ModelError("this solution runs into a query", solution_span, hint)
        if following and has_query and (section.prose or settings_span):
            section.query = self._unasked.pop(following.end())
        if settings_span:
            _require_part(section, settings_span)
        elif section.paragraphs and not (section.is_title or section.query or solution_span):
            self._note_unanswered(passage.span)
        if section.prose or section.query:
            self.sections.append(section)

    def _is_setting(self, direction: Direction) -> bool:
        if is_comment(direction):
            self.notes.append(Note("this is no direction, so it is only a comment", direction.span))
            return False
        return True

    def _note_unanswered(self, span: Span) -> None:
        if span.text.rstrip().endswith(("?", "？")):
            message = (
                "no query is right below this question, so it is not a part; "
                "a line `#: in words` below it makes it one"
            )
            self.notes.append(Note(message, span))

    def _read_trailing_direction(self, section: Section) -> None:
        """Read the settings at the end of a query's own line."""
        if section.query and (
            found := _TRAILING_DIRECTION.match(self._source.text, section.query.span.end)
        ):
            direction = Direction(found[2].strip(), Span(self._source, *found.span(1)))
            if self._is_setting(direction):
                section.settings = with_direction(section.settings, direction)
                _require_part(section, direction.span)

    def _part_above(self, span: Span) -> Section:
        for section in reversed(self.sections):
            if section.is_part and section.start < span.start:
                return section
        raise ModelError("no part is above this solution", span, "put it below its part's query")


def _require_part(section: Section, span: Span) -> None:
    """Refuse settings that have no part to go with, or that do not suit it."""
    if not section.is_part:
        hint = "put it just above the part's query, or add `in words` for a part with no query"
        raise ModelError("this direction goes with no part", span, hint)
    if not section.settings.is_in_words:
        return
    if section.query:
        hint = "take away `in words`, or put a blank line above the query"
        raise ModelError("a part that is answered in words has no query", span, hint)
    if not section.paragraphs:
        hint = "put it just below the `##` lines that ask"
        raise ModelError("this part has no question", span, hint)
    if section.settings.places is not None:
        raise ModelError("an answer in words has no places", span, "take them away")
