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
from exactbayes.apps.sheets.prose import (
    SOLUTION_WORD,
    Direction,
    Notation,
    Paragraph,
    Passage,
    Placeholder,
    passages,
)
from exactbayes.base.errors import ModelError, Note, Source, Span
from exactbayes.language.resolve.queries import QueryStatement
from exactbayes.language.syntax.scanner import words_in

Material: TypeAlias = Paragraph | Figure

# What may lie between prose and the query that it touches: only lines of comment.
_TOUCHING = re.compile(r"\n(?:[^\S\n]*#.*\n)*[^\S\n]*")
_TRAILING_DIRECTION = re.compile(r"[^\S\n]*(#:(.*))")
_NEXT_LINE = re.compile(r".*\n[^\S\n]*")
# Prose that opens as a solution would, and a comment that names one with a blank line below it.
_UNMARKED_SOLUTION = re.compile(
    rf"^[^\S\n]*(##[ #*]*{SOLUTION_WORD}\**(?:[:：].*|\.?[^\S\n]*$)"
    rf"|#+[ :]*{SOLUTION_WORD}[:.]?(?=[^\S\n]*\n[^\S\n]*\n\s*##(?!#)))",
    re.MULTILINE,
)
_HOW_TO_HIDE = "a solution goes right below `#: solution`, with `##` alone between its paragraphs"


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

    @property
    def slots(self) -> Iterator[str]:
        """What its prose has in braces, within backticks too."""
        for run in (run for paragraph in self.paragraphs for run in paragraph):
            if isinstance(run, Placeholder):
                yield run.query
            elif isinstance(run, Notation):
                yield from re.findall(r"\{([^{},]+)\}", run.text)


class ProblemOutline:
    """A problem's `sections` in the order of the file, and `notes` on what may be slips in it."""

    def __init__(
        self, source: Source, names: Container[str], questions: Sequence[QueryStatement]
    ) -> None:
        """The model's `names` tell a mistyped query from braces that are meant as text."""
        self._source = source
        self._unasked = {question.span.start: question for question in questions}
        self._questions = questions
        self._solutions: list[Span] = []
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
            if not material:
                raise ModelError("this solution is empty", span, _HOW_TO_HIDE)
            self._part_above(span).solution += material
        self.notes += self._possible_leaks()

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

    def text_above_slot(self, name: str) -> str:
        """The prose before the first section with a slot for that name, if there is one."""
        texts: list[str] = []
        for section in self.sections:
            if name in words_in(" ".join(section.slots)):
                return " ".join(texts)
            runs = (run for text in section.paragraphs for run in text if not section.is_title)
            texts += [run.text for run in runs if not isinstance(run, Placeholder)]
        return ""

    def _read_passage(self, passage: Passage) -> Iterator[tuple[Span, list[Material]]]:
        """Add the passage's section, and yield its solution, if it has one."""
        section = Section(passage.span.start, is_title=passage.is_title)
        material, settings_span, solution_span = section.prose, None, None
        following = _TOUCHING.match(self._source.text, passage.span.end)
        has_query = following and not passage.is_title and following.end() in self._unasked
        for block in passage.blocks:
            if not isinstance(block, Direction):
                material.append(block)
            elif block.may_be_comment and not self._follows_part(block.span):
                continue
            elif block.may_be_comment and has_query:
                self.notes.append(_printed("the prose below this comment", block.span))
            elif opens_solution(block):
                if block.may_be_comment:
                    message = "this is read as `#: solution`, so what follows is not on the paper"
                    self.notes.append(Note(message, block.span))
                material, solution_span = [], block.span
                yield solution_span, material
            elif figure := figure_of(block):
                material.append(figure)
            elif self._is_setting(block):
                section.settings = with_direction(section.settings, block)
                settings_span = block.span
                self._note_if_below_query(block.span, bool(has_query))
        if solution_span:
            self._solutions.append(Span(self._source, solution_span.start, passage.span.end))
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

    def _follows_part(self, span: Span) -> bool:
        is_after_query = any(query.span.start < span.start for query in self._questions)
        return is_after_query or "in words" in self._source.text[: span.start]

    def _note_if_below_query(self, span: Span, has_query: bool) -> None:
        text = self._source.text
        if has_query and any(
            _NEXT_LINE.fullmatch(text, query.span.end, span.start)
            for query in self._questions
            if query.span.end <= span.start
        ):
            message = (
                "this goes with the next part, not with the query just above; move it above "
                "its own query, or put a blank line above it"
            )
            self.notes.append(Note(message, span))

    def _possible_leaks(self) -> Iterator[Note]:
        """Prose that is on the paper, and looks like a solution."""
        for found in _UNMARKED_SOLUTION.finditer(self._source.text):
            span = Span(self._source, *found.span(1))
            is_hidden = any(s.start <= span.start < s.end for s in self._solutions)
            if self._follows_part(span) and not is_hidden:
                what = "this" if re.match("##(?!#)", found[1]) else "the prose below this comment"
                yield _printed(what, span)
        asked = {"".join(query.span.text.split()): query for query in self._questions}
        answers = [
            slot
            for section in self.sections
            for paragraph in section.paragraphs
            for slot in paragraph
            if isinstance(slot, Placeholder)
            and asked.get("".join(slot.query.split()), section.query) is not section.query
        ]
        yield from (_printed("this answer to a part", slot.span) for slot in answers)
        last_part = max((s.start for s in self.sections if s.is_part), default=0)
        ending = [s.start for s in self.sections if s.start > last_part and s.paragraphs]
        if ending and not answers and any(last_part < s.start < ending[0] for s in self._solutions):
            span = Span(self._source, ending[0], ending[0] + 2)
            yield _printed("this prose after the last solution", span)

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


def _printed(what: str, span: Span) -> Note:
    return Note(f"{what} is printed on the paper; {_HOW_TO_HIDE}", span)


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
    if section.settings.is_percent:
        raise ModelError("an answer in words is no percentage", span, "take `percent` away")
