"""A quiz in Moodle XML. A version is a Cloze question, and a problem's versions are a category.

Mathematics is LaTeX for Moodle's MathJax filter, since its editor and its sanitiser drop MathML.
"""

import re
from base64 import b64encode
from collections.abc import Sequence
from fractions import Fraction
from html import escape
from math import lcm
from xml.etree.ElementTree import Element
from xml.sax.saxutils import unescape

from exactbayes.apps.sheets.parts import PosedProblem
from exactbayes.apps.sheets.platforms.boxes import Accuracy, Box, NumberBox, decimal
from exactbayes.apps.sheets.platforms.markup import (
    NO_MATHJAX,
    PlatformHtml,
    add,
    as_name,
    document,
    paragraph,
)
from exactbayes.apps.sheets.platforms.mathjax import for_mathjax
from exactbayes.apps.sheets.platforms.questions import (
    MarkedBox,
    QuizFile,
    QuizQuestion,
    problems_of,
)
from exactbayes.apps.sheets.sheet import Show
from exactbayes.base.languages import decimal_text
from exactbayes.base.text import quoted
from exactbayes.model.derivation import words
from exactbayes.output.render.html import literal
from exactbayes.output.render.latex import Latex
from exactbayes.output.render.style import Style

_MARK_PLACES = 7


class _MoodleHtml(PlatformHtml):
    """A formula is a `<tex>` element, until `_shielded` has told it from the text around it."""

    folder = "@@PLUGINFILE@@/"

    def math(self, text: str) -> str:
        return f"<tex>{escape(for_mathjax(text))}</tex>" if text else ""

    def display(self, text: str) -> str:
        return self.math(rf"\displaystyle {{}}{text}")


def as_moodle(
    title: str, sheets: Sequence[Sequence[PosedProblem]], shows: Show, style: Style
) -> QuizFile:
    html, quiz = _MoodleHtml(Latex(style, stacked=False), Latex(style)), Element("quiz")
    problems, notes = problems_of(sheets, shows, html), []
    home = as_name(literal(title)) or words("Problem sheet")
    for pool in (pool for problem in problems for pool in problem.as_whole_versions()):
        first, *others = pool.questions
        if others:
            _add_category(quiz, [home, pool.name], first.marks)
        else:
            _add_category(quiz, [home])
            if _scale(first) > 1:
                marks = decimal(first.marks, _MARK_PLACES)
                notes.append(f"in the quiz, give {quoted(pool.name)} a maximum mark of {marks}")
        for question in pool.questions:
            _add_question(quiz, question, html)
    notes += [note for problem in problems for note in problem.notes]
    return QuizFile(_with_cdata(document(quiz)).encode(), notes)


def _with_cdata(xml: str) -> str:
    """Outside CDATA, Moodle's reader drops a space that is alone between two entities."""
    # No text holds `]]>`, since each is HTML, in which `>` only ends a tag.
    return re.sub(r"(?<=<text>)[^<]+", lambda text: f"<![CDATA[{unescape(text[0])}]]>", xml)


def _add_category(quiz: Element, path: Sequence[str], marks: Fraction | None = None) -> None:
    """The questions that follow go into this category."""
    # A doubled slash is part of a name, and spaces keep it apart from those between names.
    names = (escape(name, quote=False).replace("/", "//") for name in path)
    category = add(quiz, "question", type="category")
    add(category, "category/text", " / ".join(["top", *names]))
    if marks:
        advice = words(
            "Add one random question from this category, with a maximum mark of {marks}.",
            marks=decimal_text(decimal(marks, _MARK_PLACES)),
        )
        add(add(category, "info", format="html"), "text", paragraph(advice))


def _add_question(quiz: Element, question: QuizQuestion, html: PlatformHtml) -> None:
    def add_html(tag: str, text: str) -> None:
        element = add(entry, tag, format="html")
        add(element, "text", text)
        for name in dict.fromkeys(re.findall(f'src="{html.folder}([^"]*)"', text)):
            content = b64encode(html.pictures[name]).decode()
            add(element, "file", content, name=name, path="/", encoding="base64")

    entry = add(quiz, "question", type="cloze" if question.fields else "essay")
    add(entry, "name/text", escape(question.name, quote=False))
    add_html("questiontext", _text(question, html))
    add_html("generalfeedback", _shielded(question.feedback))
    add(entry, "defaultgrade", decimal(question.marks, _MARK_PLACES))
    if not question.fields:
        add(entry, "responseformat", "editor")
        add_html("graderinfo", _shielded(question.feedback))


def _scale(question: QuizQuestion) -> int:
    """What makes each box's marks whole, as Cloze needs. Moodle takes their sum for the total."""
    return lcm(*(field.marks.denominator for field in question.fields))


def _text(question: QuizQuestion, html: PlatformHtml) -> str:
    blocks, scale = [], _scale(question)
    for piece in question.text:
        match piece:
            case MarkedBox(box, _, marks):
                label = _shielded(html.runs(box.label))
                cloze = f"{{{marks * scale}:{_cloze(box)}}}"
                blocks.append(f'<div style="margin-bottom:1em">{label} {cloze}</div>')
            case Accuracy():
                blocks.append(_shielded(paragraph(" ".join(piece.sentences(has_tolerance=True)))))
            case _:
                blocks.append(_shielded(piece))
    return "\n".join(blocks)


def _cloze(box: Box) -> str:
    """A box's type and its answers. Moodle takes the first that fits, so the right ones lead."""
    if not isinstance(box, NumberBox):
        # Radio buttons, since a drop-down list cannot keep its text from MathJax.
        options = (("=" if o in box.right else "%0%") + _in_cloze(o) for o in box.options)
        return f"MULTICHOICE_V:{'~'.join(options)}"
    margin = box.spelt(box.tolerance)
    answers = [f"={box.spelt(value)}:{margin}" for value in box.right]
    slips = box.told_slips
    # Where two slips round alike, each is first looked for in full.
    crowded = [
        (slip, advice)
        for slip, advice in slips
        if any(0 < abs(slip - other) <= 2 * box.tolerance for other, _ in slips)
    ]
    for some, width in (crowded, box.spelt(box.tolerance / 100)), (slips, margin):
        answers += [f"%0%{box.spelt(slip)}:{width}#{_in_cloze(advice)}" for slip, advice in some]
    return f"NUMERICAL:{'~'.join(answers)}"


def _in_cloze(text: str) -> str:
    """Text within a box's braces, where Moodle decodes entities once and takes the rest as HTML."""
    # Its editing form would spoil a `&#`.
    return _shielded(literal(text)).replace("&", "&amp;").replace("#", r"\#")


def _shielded(html: str) -> str:
    """HTML in which no text can be taken for Cloze, a filter's markup or an emoticon."""

    def entities(text: str, characters: str = r"[{}~\\$@\[:(-]") -> str:
        return re.sub(characters, lambda match: f"&#{ord(match[0])};", text)

    def shielded(match: re.Match[str]) -> str:
        if match["formula"] is not None:
            # The filter leaves a formula alone, but Cloze comes first.
            return rf"\({re.sub(r'[{](?=[0-9]*:)', '{ ', match['formula'])}\)"
        if match["tag"]:
            return re.sub(r'(?<= alt=")[^"]*', lambda alt: entities(alt[0]), match["tag"])
        # MathJax sees decoded text, and the editor decodes too, so these also stand apart.
        return entities(re.sub(r"[\\$`{]", rf"<span {NO_MATHJAX}>\g<0></span>", match[0]))

    return re.sub(r"<tex>(?P<formula>[^<]*)</tex>|(?P<tag><[^>]*>)|[^<]+", shielded, html)
