"""Finds the statements whose numbers a problem's prose leaves out.

Prose cannot be understood, but its numbers can be read. A given counts as shown if the prose has
it, or its complement, or two numbers whose quotient it is, as in "nine in ten".
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from exactbayes.apps.sheets.figures import Figure, SheetStep
from exactbayes.apps.sheets.givens import kind_of
from exactbayes.apps.sheets.number_words import mentions_smoothing, numbers_in_words
from exactbayes.apps.sheets.parts import Part, SheetPart
from exactbayes.base.languages import decimal_mark
from exactbayes.base.text import half_width
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.scanner import words_in
from exactbayes.language.syntax.statements import (
    Block,
    Declare,
    Define,
    DrawStatement,
    Line,
    Param,
    QueryStatement,
    Smooth,
    Statement,
    Transitions,
)
from exactbayes.model.derivation import Remark
from exactbayes.numbers.arithmetic import label_value
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style
from exactbayes.output.render.text import step_lines

_NUMBER = re.compile(r"(?<![A-Za-z_0-9.])[0-9]*\.?[0-9]+(?:/[0-9]+|%)?")
_SENTENCE_END = re.compile(r"[.!?:](?=\s+\S)|。.")
# A slot may round what it shows.
_ROUNDING = Fraction(1, 100)


class ShownNumbers:
    """The numbers that a reader of some steps sees."""

    def __init__(self, steps: Sequence[SheetStep]) -> None:
        self.text = _text_of(steps)
        sentences = _text_of([step for step in steps if isinstance(step, Remark)])
        spoken = {Fraction(1), *map(Fraction, numbers_in_words(sentences)), *numbers_in(sentences)}
        wholes = [number for number in spoken if number.denominator == 1]
        quotients = {top / bottom for bottom in wholes for top in spoken if top < bottom}
        self._numbers = spoken | quotients | numbers_in(self.text)

    def include_as_written(self, numbers: set[Fraction]) -> bool:
        """Whether each of them is there in digits, which its complement or a word is not."""
        return numbers <= numbers_in(self.text)

    def include(self, number: Fraction) -> bool:
        if number in self._numbers or number == 0:
            return True
        if number.denominator == 1:
            return False
        return any(
            abs(shown - wanted) <= _ROUNDING * min(abs(number), abs(1 - number))
            for shown in self._numbers
            for wanted in (number, 1 - number)
        )


def omitted(
    model: Sequence[Statement],
    items: Sequence[SheetStep | SheetPart],
    slots: Iterable[str],
    written: Mapping[str, str],
) -> list[Statement]:
    """What must be printed besides the `items`. `written` spells each parameter.

    If they only ask, a sentence to a part, that is the whole model or none of it.
    """
    steps: list[SheetStep] = []
    for item in items:
        steps += item.own_prose if isinstance(item, SheetPart) else [item]
    shown, slot_words = ShownNumbers(steps), set(words_in(" ".join(slots)))
    unshown = {name: text for name, text in written.items() if name not in slot_words}
    missing = [
        statement
        for statement in model
        if kind_of(statement) not in slot_words and not _is_shown(statement, shown, unshown)
    ]
    only_asks = all(isinstance(item, SheetPart) and len(item.prose) == 1 for item in items)
    if only_asks and not any(_SENTENCE_END.search(_text_of([step])) for step in steps):
        model_has_numbers = any(map(_given_text, model))
        prose_has_numbers = not numbers_in(shown.text) <= {0, 1}
        if missing or (model_has_numbers and not prose_has_numbers):
            return [statement for statement in model if not isinstance(statement, QueryStatement)]
    definitions = _unexplained(model, items, shown)
    # These are printed with their parameters' names, which then need their values.
    in_words = [*definitions, *(s for s in missing if isinstance(s, DrawStatement | Smooth))]
    texts = [*map(_given_text, missing), *(one_line(each.span) for each in in_words)]
    names, missing = set(words_in(" ".join(texts))), [*missing, *definitions]
    return [
        statement
        for statement in model
        if statement in missing
        or (isinstance(statement, Param) and any(name.text in names for name in statement.names))
    ]


def _unexplained(
    model: Sequence[Statement], items: Sequence[SheetStep | SheetPart], shown: ShownNumbers
) -> list[Statement]:
    """The definitions of the names that a question in notation needs, and the prose lacks."""
    asked = (item.query for item in items if isinstance(item, Part) and item.is_in_notation)
    texts, known = [query.span.text for query in asked], set(words_in(shown.text))
    definitions = [(s, getattr(s, "statement", s)) for s in model]
    needed: list[Statement] = []
    while texts:
        names = set(words_in(texts.pop())) - known
        known |= names
        for statement, definition in definitions:
            if isinstance(definition, Define) and definition.name.text in names:
                needed.append(statement)
                texts.append(one_line(statement.span))
    return needed


def _is_shown(statement: Statement, shown: ShownNumbers, unshown: Mapping[str, str]) -> bool:
    """Whether the prose has the statement's numbers. `unshown` spells parameters in no slot."""
    if kind_of(statement) == "data":
        return False
    if isinstance(statement, Smooth):
        return mentions_smoothing(shown.text)
    text = _given_text(statement)
    values = (unshown[word] for word in words_in(text) if word in unshown)
    numbers = numbers_in(" ".join([text, *values]))
    left_out = [number for number in numbers if not shown.include(number)]
    if not left_out:
        return True
    # One chance of a whole row may be left as "the rest".
    is_whole_row = len(numbers) > 1 and sum(numbers) == 1
    return is_whole_row and len(left_out) == 1


def _given_text(statement: Statement) -> str:
    """The part of a statement that gives numbers, less its states and indices."""
    match statement:
        case Line(value=value) | Declare(distribution=value) if value:
            text = one_line(value.span)
        case Param(value=value, is_prior=True) if value:
            text = one_line(value.span)
        case Block(rows=rows) | Transitions(rows=rows):
            text = " ".join(one_line(cell.span) for row in rows for cell in row.cells)
        case DrawStatement(span=span):
            text = one_line(span).partition(" from ")[2]
        case _:
            return ""
    return re.sub(r"(?<!\buniform)\[[^\]]*\]|[^{},]*:", " ", text)


def numbers_in(text: str) -> set[Fraction]:
    values = map(label_value, _NUMBER.findall(half_width(text).replace("..", " ")))
    return {value for value in values if value is not None}


def _text_of(steps: Iterable[SheetStep]) -> str:
    """The steps as text, with numbers written as a model writes them."""
    printer = TextPrinter(Style())
    worded = (step for step in steps if not isinstance(step, Figure))
    text = " ".join(line for step in worded for line in step_lines(step, printer))
    text = re.sub(rf"(?<=[0-9]){re.escape(decimal_mark())}(?=[0-9])", ".", text)
    return re.sub(r"(?<=[0-9])\s%", "%", text)
