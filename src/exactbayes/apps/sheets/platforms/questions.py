"""Problems as a platform's questions.

A platform draws each question by itself, so all of a version is one question. But that cannot hold
an essay. So a part that is marked by hand is asked in it, and answered in a question that follows.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from html import escape
from typing import NamedTuple, TypeAlias

from exactbayes.apps.sheets.parts import Part, PosedProblem
from exactbayes.apps.sheets.platforms.boxes import Accuracy, Box, NumberBox, accuracy_of, boxes_of
from exactbayes.apps.sheets.platforms.markup import PlatformHtml, as_name, paragraph
from exactbayes.apps.sheets.sheet import SheetQuestion, Show, Title, Version, sheet_of, version
from exactbayes.base.text import counted
from exactbayes.model.derivation import Grid, words
from exactbayes.output.render.html import Html
from exactbayes.output.render.printer import TextPrinter


class MarkedBox(NamedTuple):
    """A box in a question, with the letter of its part and its share of that part's marks."""

    box: Box
    part: str
    marks: Fraction


# A string is HTML.
Piece: TypeAlias = str | Accuracy | MarkedBox


class QuizQuestion(NamedTuple):
    """With no field it is an essay, or if it has no marks either, only text."""

    name: str
    text: Sequence[Piece]
    feedback: str = ""
    marks: Fraction = Fraction(0)

    @property
    def fields(self) -> list[MarkedBox]:
        return [piece for piece in self.text if isinstance(piece, MarkedBox)]


class Pool(NamedTuple):
    """Questions of which each student is given one."""

    name: str
    questions: Sequence[QuizQuestion]


class QuizFile(NamedTuple):
    """A platform's file, and what the teacher should know about it."""

    content: bytes
    notes: Sequence[str]


class _Asked(NamedTuple):
    """A part in HTML. It has no fields if it is marked by hand."""

    label: str
    prose: str
    fields: Sequence[MarkedBox]
    solution: str
    marks: Fraction

    @property
    def boxes(self) -> list[Piece]:
        accuracy = accuracy_of(field.box for field in self.fields)
        return [accuracy, *self.fields] if accuracy else [*self.fields]


class PlatformProblem:
    """A problem's versions, each as a list of HTML and parts."""

    def __init__(
        self, number: int, versions: Sequence[PosedProblem], shows: Show, html: PlatformHtml
    ) -> None:
        self._number, self._html = number, html
        self.notes: list[str] = []
        plain = Html(TextPrinter(html.printer.style))
        self.name = as_name(
            f"{number}. {plain.runs(versions[0].title)}"
            if versions[0].title.parts
            else escape(words("Problem {number}", number=number))
        )
        boxes = [list(map(boxes_of, posed.all_parts)) for posed in versions]
        # One essay question serves every version, so they must agree on what it is for.
        has_boxes = [all(column) for column in zip(*boxes)]
        self._versions = [
            list(self._items(posed, [b if has else [] for b, has in zip(row, has_boxes)], shows))
            for posed, row in zip(versions, boxes)
        ]

    @property
    def varies(self) -> bool:
        return len(self._versions) > 1

    def as_whole_versions(self) -> Iterator[Pool]:
        """A pool with a question for each version, and then any essays."""
        parts = [[i for i in items if isinstance(i, _Asked)] for items in self._versions]
        is_essay = not any(part.fields for part in parts[0])
        questions = []
        for number, (items, asked) in enumerate(zip(self._versions, parts), 1):
            text: list[Piece] = []
            for item in items:
                if isinstance(item, str):
                    text.append(item)
                elif item.fields or is_essay:
                    text += [item.prose, *item.boxes]
                else:
                    below = words("Answer this part in its own question, which follows.")
                    text += [item.prose, paragraph(below)]
            name = f"{self.name}, {version(number)}" if self.varies else self.name
            marks = sum((part.marks for part in asked if part.fields or is_essay), Fraction())
            feedback = "\n".join(_lettered(p.label, p.solution) for p in asked if p.solution)
            questions.append(QuizQuestion(name, text, feedback, marks))
        yield Pool(self.name, questions)
        for twins in zip(*parts):
            if not (is_essay or twins[0].fields):
                yield _alone(self._essay(twins))

    def as_single_boxes(self) -> Iterator[Pool]:
        """A question for each box, of a problem that does not vary."""
        [items] = self._versions
        scene: list[str] = []
        for item in items:
            if isinstance(item, str):
                scene.append(item)
                continue
            if scene:
                yield _alone(QuizQuestion(self.name, scene))
                scene = []
            name = f"{self.name} {item.label}"
            for field in item.fields:
                text = [item.prose, *item._replace(fields=[field]).boxes]
                feedback = item.solution if field is item.fields[-1] else ""
                yield _alone(QuizQuestion(name, text, feedback, field.marks))
            if not item.fields:
                yield _alone(QuizQuestion(name, [item.prose], item.solution, item.marks))
        if scene:
            yield _alone(QuizQuestion(self.name, scene))

    def _essay(self, twins: Sequence[_Asked]) -> QuizQuestion:
        """It repeats only what is the same in every version."""
        label, prose, _, solution, marks = twins[0]
        asking = words("Answer part {part} of the problem above.", part=label)
        text = [f"<h4>{escape(self.name)}</h4>", paragraph(asking)]
        if all(twin.prose == prose for twin in twins):
            text.append(prose)
        feedback = solution if all(twin.solution == solution for twin in twins) else ""
        return QuizQuestion(f"{self.name} {label}", text, feedback, marks)

    def _items(
        self, posed: PosedProblem, boxes: Sequence[Sequence[Box]], shows: Show
    ) -> Iterator[str | _Asked]:
        html, of_parts = self._html, iter(boxes)
        for entry in sheet_of("", "", [posed], shows).entries:
            match entry:
                case Title():
                    if posed.title.parts:
                        yield f"<h4>{html.runs(posed.title)}</h4>"
                case SheetQuestion():
                    yield self._asked(entry, next(of_parts))
                case Version():
                    pass
                case _:
                    yield html.steps([entry])

    def _asked(self, question: SheetQuestion, boxes: Sequence[Box]) -> _Asked:
        part, label = question.part, question.label
        if isinstance(part, Part):
            self._take_notes(part, label, boxes)
        # Boxes say for themselves how to round.
        prose = part.prose if boxes else question.prose
        fields = [MarkedBox(box, label, part.marks / len(boxes)) for box in boxes]
        text = _lettered(label, self._html.steps(prose))
        return _Asked(label, text, fields, self._solution(question), part.marks)

    def _take_notes(self, part: Part, label: str, boxes: Sequence[Box]) -> None:
        place = f"problem {self._number} {label}"
        if not boxes:
            self.notes.append(
                f"no box can mark {place}, so it is an essay question, for you to mark"
            )
        for box in boxes:
            if not isinstance(box, NumberBox):
                continue
            if part.places not in (None, box.places):
                self.notes.append(
                    f"{place} asks for more than {counted(part.places or 0, 'place')} where "
                    "those would not tell the answer from a slip, or from 0 or 1"
                )
            if any(box.accepts(slip) for slip, _ in box.slips):
                self.notes.append(f"in {place}, a slip is too near the answer to be marked wrong")

    def _solution(self, question: SheetQuestion) -> str:
        html = self._html
        blocks = [html.steps(question.solution)]
        if picture := question.picture(html.printer.style):
            from exactbayes.apps.pictures.plots.formats import as_svg

            blocks.append(html.drawing(as_svg(picture)))
        blocks.append(
            html.in_style(question.working_style(html.printer.style)).steps(question.working)
        )
        answer = f"<strong>{escape(words('Answer:'))}</strong>"
        if isinstance(question.result, Grid):
            blocks += [f"<p>{answer}</p>", html.block(question.result)]
        elif question.result is not None:
            blocks.append(f"<p>{answer} {html.math(html.printer.value(question.result))}</p>")
        return "\n".join(filter(None, blocks))


def problems_of(
    sheets: Sequence[Sequence[PosedProblem]], shows: Show, html: PlatformHtml
) -> list[PlatformProblem]:
    """Each problem of these sheets, with each of its versions once."""
    return [
        PlatformProblem(number, list({p.wording: p for p in versions}.values()), shows, html)
        for number, versions in enumerate(zip(*sheets), 1)
    ]


def _alone(question: QuizQuestion) -> Pool:
    return Pool(question.name, [question])


def _lettered(label: str, html: str) -> str:
    """The HTML with a part's letter at the start of its first paragraph."""
    letter = f"<p><strong>{label}</strong>"
    is_text = html.startswith("<p>") and not html.startswith("<p><img")
    return f"{letter} {html[3:]}" if is_text else f"{letter}</p>\n{html}"
