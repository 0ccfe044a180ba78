"""A quiz in QTI 1.2, as Canvas imports it. A problem's versions are a question group.

Canvas has one box to a numerical question, and counts each answer that it lists as right. So a
version with several boxes compares what is typed with a list, and slips are named in the feedback
on a wrong answer.
"""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from hashlib import sha256
from io import BytesIO
from itertools import count
from xml.etree.ElementTree import Element
from zipfile import ZipFile, ZipInfo

from exactbayes.apps.sheets.parts import PosedProblem
from exactbayes.apps.sheets.platforms.boxes import (
    SPARE_PLACES,
    Accuracy,
    Box,
    ChoiceBox,
    NumberBox,
    decimal,
)
from exactbayes.apps.sheets.platforms.markup import (
    NO_MATHJAX,
    PlatformHtml,
    add,
    as_name,
    document,
    paragraph,
)
from exactbayes.apps.sheets.platforms.questions import (
    MarkedBox,
    Pool,
    QuizFile,
    QuizQuestion,
    problems_of,
)
from exactbayes.apps.sheets.sheet import Show
from exactbayes.base import limits
from exactbayes.base.errors import LimitError
from exactbayes.base.languages import decimal_text
from exactbayes.base.text import printable, quoted
from exactbayes.model.derivation import words
from exactbayes.numbers.arithmetic import fixed_point, round_half_up
from exactbayes.output.render.html import literal
from exactbayes.output.render.mathml import MathMl
from exactbayes.output.render.style import Style

# Canvas rounds what is typed in a numerical question to this many places.
_NUMERICAL_PLACES = 4
_MARK_PLACES = 4
_LONGEST_FRACTION = 10**6

_TEXT, _ESSAY = "text_only_question", "essay_question"
_NUMERICAL, _CHOICE = "numerical_question", "multiple_choice_question"
_DROPDOWNS, _BLANKS = "multiple_dropdowns_question", "fill_in_multiple_blanks_question"


class _CanvasHtml(PlatformHtml):
    folder = "pictures/"

    def math(self, text: str) -> str:
        """A lone number or word is plain text, since a question's length is limited."""
        lone = re.fullmatch(r"<mn>([^<]*)</mn>|<mi>([^<]{2,})</mi>|", text)
        return lone[1] or lone[2] or "" if lone else f"<math>{text}</math>"

    def display(self, text: str) -> str:
        return f'<math displaystyle="true">{text}</math>'


def as_canvas(
    title: str, sheets: Sequence[Sequence[PosedProblem]], shows: Show, style: Style
) -> QuizFile:
    html = _CanvasHtml(MathMl(style, stacked=False), MathMl(style))
    problems = problems_of(sheets, shows, html)
    pools = [
        pool
        for problem in problems
        for pool in (problem.as_whole_versions() if problem.varies else problem.as_single_boxes())
    ]
    notes = [note for problem in problems for note in problem.notes]
    notes += [
        f"Canvas gives the same marks to each box of {quoted(pool.name)}"
        for pool in pools
        if any(len({field.marks for field in q.fields}) > 1 for q in pool.questions)
    ]
    # Canvas writes over what it imported under the same identifier, so no other quiz may share it.
    shown = (piece for pool in pools for q in pool.questions for piece in (*q.text, q.feedback))
    texts = [title, *(piece for piece in shown if isinstance(piece, str))]
    identifier = f"quiz_{sha256(ascii(texts).encode()).hexdigest()[:16]}"
    name = as_name(literal(title)) or words("Problem sheet")
    pictures = {html.folder + file: content for file, content in html.pictures.items()}
    files = {
        "imsmanifest.xml": document(_manifest(identifier, list(pictures))).encode(),
        f"{identifier}.xml": document(_assessment(identifier, name, pools, html)).encode(),
    }
    return QuizFile(_zipped(files | pictures), notes)


def _zipped(files: dict[str, bytes]) -> bytes:
    """The same bytes on any machine: with no date, and no compression, which libraries vary."""
    with BytesIO() as buffer:
        with ZipFile(buffer, "w") as archive:
            for name, content in files.items():
                entry = ZipInfo(name)
                entry.create_system, entry.external_attr = 3, 0o644 << 16
                archive.writestr(entry, content)
        return buffer.getvalue()


def _manifest(identifier: str, pictures: Sequence[str]) -> Element:
    namespace = "http://www.imsglobal.org/xsd/imscp_v1p1"
    manifest = Element("manifest", identifier=f"{identifier}_manifest", xmlns=namespace)
    add(manifest, "organizations")
    resources = add(manifest, "resources")
    quiz = add(resources, "resource", identifier=identifier, type="imsqti_xmlv1p2")
    for path in (f"{identifier}.xml", *pictures):
        add(quiz, "file", href=path)
    quiz.set("href", f"{identifier}.xml")
    return manifest


def _assessment(identifier: str, title: str, pools: Sequence[Pool], html: PlatformHtml) -> Element:
    root = Element("questestinterop", xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2")
    assessment = add(root, "assessment", ident=identifier, title=title)
    quiz = add(assessment, "section", ident="root_section")
    for number, pool in enumerate(pools, 1):
        section = quiz
        if len(pool.questions) > 1:
            section = add(quiz, "section", ident=f"{identifier}_{number}", title=pool.name)
            selection = add(section, "selection_ordering/selection")
            add(selection, "selection_number", "1")
            marks = decimal(pool.questions[0].marks, _MARK_PLACES)
            add(selection, "selection_extension/points_per_item", marks)
        for place, question in enumerate(pool.questions, 1):
            _Item(section, f"{identifier}_{number}_{place}", question, html)
    return root


class _Item:
    """Adds a question to a section."""

    def __init__(
        self, section: Element, identifier: str, question: QuizQuestion, html: PlatformHtml
    ) -> None:
        self._question, self._html, self._kind = question, html, _kind(question)
        self._answer_numbers = count(1)
        # Canvas puts a blank at the first `[name]`, so a name must be in none of the text.
        digest = sha256(identifier.encode()).hexdigest()[:6]
        self._blanks = [f"box{n}_{digest}" for n, _ in enumerate(question.fields, 1)]
        item = add(section, "item", ident=identifier, title=question.name)
        metadata = add(item, "itemmetadata/qtimetadata")
        marks = decimal(question.marks, _MARK_PLACES)
        for label, entry in ("question_type", self._kind), ("points_possible", marks):
            pair = add(metadata, "qtimetadatafield")
            add(pair, "fieldlabel", label)
            add(pair, "fieldentry", entry)
        self._presentation = add(item, "presentation")
        _add_html(self._presentation, self._text())
        if self._kind == _TEXT:
            return
        self._rules = add(item, "resprocessing")
        limit = {"maxvalue": "100", "minvalue": "0"}
        add(self._rules, "outcomes/decvar", varname="SCORE", vartype="Decimal", **limit)
        self._add_feedback(item, "general_fb", question.feedback)
        self._add_responses()
        self._add_feedback(item, "general_incorrect_fb", "\n".join(self._slips()))

    def _text(self) -> str:
        blocks, blanks = [], iter(self._blanks)
        for piece in self._question.text:
            match piece:
                case MarkedBox(box):
                    blank = f" [{next(blanks)}]" if self._kind in (_BLANKS, _DROPDOWNS) else ""
                    if self._kind == _BLANKS and isinstance(box, ChoiceBox):
                        options = "; ".join(listed for listed, _ in _typed_options(box).values())
                        blocks.append(paragraph(words("Type one of: {options}", options=options)))
                    blocks.append(f"<p>{self._html.runs(box.label)}{blank}</p>")
                case Accuracy():
                    blocks.append(paragraph(" ".join(piece.sentences(self._kind == _NUMERICAL))))
                case _:
                    blocks.append(piece)
        if len(text := "\n".join(blocks)) > limits.CANVAS_QUESTION:
            raise LimitError(
                f"{quoted(self._question.name)} is {len(text):,} characters of HTML, "
                f"and Canvas would drop a question of more than {limits.CANVAS_QUESTION:,}",
                help="shorten its tables or its prose, or make two problems of it",
            )
        return text

    def _slips(self) -> Iterator[str]:
        for box, part, _ in self._question.fields:
            if isinstance(box, NumberBox) and box.told_slips:
                is_alone = sum(field.part == part for field in self._question.fields) == 1
                label = "" if is_alone else f" {self._html.runs(box.label)}"
                yield f"<p><strong>{part}</strong>{label}</p>"
                for slip, advice in box.told_slips:
                    number = decimal_text(decimal(slip, box.places + 1))
                    yield paragraph(
                        words("Did you get {number}? {advice}", number=number, advice=advice)
                    )

    def _add_feedback(self, item: Element, identifier: str, html: str) -> None:
        if html:
            rule = add(self._rules, "respcondition", **{"continue": "Yes"})
            add(rule, "conditionvar/other")
            add(rule, "displayfeedback", feedbacktype="Response", linkrefid=identifier)
            _add_html(add(add(item, "itemfeedback", ident=identifier), "flow_mat"), html)

    def _add_responses(self) -> None:
        boxes = [field.box for field in self._question.fields]
        if self._kind in (_ESSAY, _NUMERICAL):
            response = add(self._presentation, "response_str", ident="response1")
            kind = {"fibtype": "Decimal"} if boxes else {}
            add(add(response, "render_fib", **kind), "response_label", ident="answer1")
        if self._kind == _ESSAY:
            add(add(self._rules, "respcondition", **{"continue": "No"}), "conditionvar/other")
        for box, blank in zip(boxes, self._blanks):
            if self._kind == _NUMERICAL and isinstance(box, NumberBox):
                self._add_ranges(box)
            else:
                self._add_list(box, blank)

    def _add_ranges(self, box: NumberBox) -> None:
        for value in map(Fraction, map(box.spelt, box.right)):
            either = add(self._scoring(), "or")
            add(either, "varequal", box.spelt(value), respident="response1")
            both = add(either, "and")
            add(both, "vargte", box.spelt(value - box.tolerance), respident="response1")
            add(both, "varlte", box.spelt(value + box.tolerance), respident="response1")

    def _add_list(self, box: Box, blank: str) -> None:
        """The options of a choice, or all that a blank accepts."""
        if isinstance(box, NumberBox):
            answers = dict.fromkeys(_spellings(box), True)
        elif self._kind == _BLANKS:
            answers = {_typed_options(box)[option][1]: True for option in box.right}
        else:
            answers = {option: option in box.right for option in box.options}
        name = "response1" if self._kind == _CHOICE else f"response_{blank}"
        response = add(self._presentation, "response_lid", ident=name)
        if self._kind != _CHOICE:
            add(response, "material/mattext", blank)
        choices, is_scored = add(response, "render_choice"), False
        for text, is_right in answers.items():
            number = str(next(self._answer_numbers))
            label = add(choices, "response_label", ident=number)
            if self._kind == _CHOICE:
                _add_html(label, literal(text))
            else:
                add(label, "material/mattext", printable(text), texttype="text/plain")
            # Canvas takes each spelling of a blank as right, with no rule for it.
            if is_right and not (is_scored and self._kind == _BLANKS):
                add(self._scoring(), "varequal", number, respident=name)
                is_scored = True

    def _scoring(self) -> Element:
        """A new rule that gives the marks for one box. Its condition is to be filled in."""
        is_alone = self._kind in (_NUMERICAL, _CHOICE)
        rule = add(self._rules, "respcondition", **{"continue": "No" if is_alone else "Yes"})
        condition = add(rule, "conditionvar")
        share = decimal(Fraction(100, len(self._blanks)), 2)
        add(rule, "setvar", share, varname="SCORE", action="Set" if is_alone else "Add")
        return condition


def _kind(question: QuizQuestion) -> str:
    match boxes := [field.box for field in question.fields]:
        case []:
            return _ESSAY if question.marks else _TEXT
        case [NumberBox(places=places)] if places <= _NUMERICAL_PLACES:
            return _NUMERICAL
        case [ChoiceBox()]:
            return _CHOICE
    return _DROPDOWNS if all(isinstance(box, ChoiceBox) for box in boxes) else _BLANKS


def _add_html(parent: Element, html: str) -> None:
    add(parent, "material/mattext", f"<div {NO_MATHJAX}>{html}</div>", texttype="text/html")


def _typed_options(box: ChoiceBox) -> dict[str, tuple[str, str]]:
    """How each option is listed, and what is typed for it.

    A blank ignores case and is strict about all else, so any but plain words are numbered.
    """
    plain = {option.lower() for option in box.options if re.fullmatch(r"[\w-]+", option)}
    if len(plain) == len(box.options):
        return {option: (option, option) for option in box.options}
    return {o: (f"{number} ({o})", str(number)) for number, o in enumerate(box.options, 1)}


def _spellings(box: NumberBox) -> Iterator[str]:
    """Each correct rounding to the places asked for or a few more, and the exact fraction."""
    for value in box.right:
        for places in range(0 if box.is_whole else box.places, box.places + SPARE_PLACES + 1):
            padded = fixed_point(round_half_up(value, places), places)
            for text in padded, decimal(value, places):
                yield from (decimal_text(text), text, re.sub(r"^(-?)0\.", r"\1.", text))
                if box.is_percent:
                    yield from (decimal_text(f"{text}%"), f"{text}%")
    if (exact := box.right[0]).denominator <= _LONGEST_FRACTION:
        yield str(exact)
