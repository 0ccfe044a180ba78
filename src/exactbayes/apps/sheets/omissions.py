"""Finds the statements whose numbers a problem's prose leaves out.

Prose cannot be understood, but its numbers can be read. A given counts as shown if the prose has
it, or two numbers whose quotient it is, as in "nine in ten". Its complement will do too, unless
that is there for another given.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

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
    Repeated,
    Smooth,
    Statement,
    Transitions,
)
from exactbayes.model.derivation import Remark
from exactbayes.numbers.arithmetic import ONE, label_value
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style
from exactbayes.output.render.text import step_lines

_NUMBER = re.compile(r"(?<![A-Za-z_0-9.])[0-9]*\.?[0-9]+(?:/[0-9]+|%)?")
_SENTENCE_END = re.compile(r"[.!?:](?=\s+\S)|。.")
# The left side of a line that gives one state's probability, and not a whole distribution.
_ONE_STATE = re.compile(r"(P\([^|=()]*=)[^|()]*(.*?\)) ?=")


class ShownNumbers:
    """The numbers that a reader of some steps sees."""

    def __init__(self, steps: Sequence[SheetStep]) -> None:
        self.text = _text_of(steps)
        sentences = _text_of([step for step in steps if isinstance(step, Remark)])
        spoken = {*map(Fraction, numbers_in_words(sentences)), *numbers_in(sentences)}
        wholes = [number for number in spoken if number.denominator == 1]
        quotients = {top / bottom for bottom in wholes for top in {ONE, *spoken} if top < bottom}
        self._written = Counter(_each_number(self.text))
        self._numbers = spoken | quotients | set(self._written)

    def include_as_written(self, numbers: set[Fraction]) -> bool:
        """Whether each of them is there in digits, which its complement or a word is not."""
        return numbers <= self._written.keys()

    def include_itself(self, number: Fraction) -> bool:
        return number in self._numbers

    def include(self, number: Fraction, taken: Container[Fraction] = ()) -> bool:
        """Whether it or its complement is there. The `taken` are there once for other givens."""
        if number in self._numbers or number in (0, 1):
            return True
        rest = 1 - number
        return rest in self._numbers and (rest not in taken or self._written[rest] > 1)


class Omissions(NamedTuple):
    """What must be printed besides the prose: statements, and the queries of some parts."""

    statements: Sequence[Statement] = ()
    # Each by its place among the parts that are queries.
    queries: Sequence[int] = ()


def omitted(
    model: Sequence[Statement],
    items: Sequence[SheetStep | SheetPart],
    slots: Iterable[str],
    written: Mapping[str, str],
) -> Omissions:
    """What must be printed besides the `items`. `written` spells each parameter.

    If they only ask, a sentence to a part, that is the whole model or none of it.
    """
    steps: list[SheetStep] = []
    for item in items:
        steps += item.own_prose if isinstance(item, SheetPart) else [item]
    shown, slot_words = ShownNumbers(steps), set(words_in(" ".join(slots)))
    unshown = {name: text for name, text in written.items() if name not in slot_words}
    parts = [item for item in items if isinstance(item, Part)]
    queries = [
        place
        for place, part in enumerate(parts)
        if not part.is_in_notation
        and not all(map(shown.include, _parameter_numbers(part.parameters, unshown)))
    ]
    givens = [s for s in model if not isinstance(s, QueryStatement) and not _definition(s)]
    used = _definitions(
        model, [*(s.span.text for s in givens), *(p.query.span.text for p in parts)]
    )
    rows = [(s, numbers_with_values(_given_text(s), written)) for s in givens]
    missing = [
        statement
        for statement in (*givens, *used)
        if kind_of(statement) not in slot_words and not _is_shown(statement, shown, unshown, rows)
    ]
    only_asks = all(isinstance(item, SheetPart) and len(item.own_prose) <= 1 for item in items)
    if only_asks and not any(_SENTENCE_END.search(_text_of([step])) for step in steps):
        model_has_numbers = any(map(_given_text, model))
        prose_has_numbers = not numbers_in(shown.text) <= {0, 1}
        if missing or (model_has_numbers and not prose_has_numbers):
            return Omissions([s for s in model if not isinstance(s, QueryStatement)], queries)
    known = set(words_in(shown.text))
    asked = (p for place, p in enumerate(parts) if p.is_in_notation or place in queries)
    missing += _definitions(model, [part.query.span.text for part in asked], known)
    # "Take p = 0.5" says nothing until the paper says what p is.
    rebound = {n.text for p in parts if p.states_where for n, _ in p.query.parameter_bindings}
    missing += [
        statement
        for statement in (*givens, *used)
        if (rebound - known).intersection(words_in(one_line(statement.span)))
    ]
    names = _with_sources(words_in(" ".join(one_line(s.span) for s in missing)), written)
    printed = [
        statement
        for statement in model
        if statement in missing
        or (isinstance(statement, Param) and any(name.text in names for name in statement.names))
    ]
    return Omissions(printed, queries)


def given_numbers(model: Sequence[Statement], written: Mapping[str, str]) -> set[Fraction]:
    """The numbers that the model's statements and parameters give."""
    return numbers_in(" ".join([*map(_given_text, model), *written.values()]))


def numbers_with_values(text: str, written: Mapping[str, str]) -> set[Fraction]:
    """The numbers in some notation, and those of the parameters that it names."""
    return numbers_in(text) | _parameter_numbers(words_in(text), written)


def _parameter_numbers(names: Iterable[str], written: Mapping[str, str]) -> set[Fraction]:
    return numbers_in(" ".join(written.get(name, "") for name in _with_sources(names, written)))


def _with_sources(names: Iterable[str], written: Mapping[str, str]) -> set[str]:
    """The names, and those of the parameters that their values are worked out from."""
    found = set(names)
    while more := set(words_in(" ".join(written.get(name, "") for name in found))) - found:
        found |= more
    return found


def _definition(statement: Statement) -> Define | None:
    inner = statement.statement if isinstance(statement, Repeated) else statement
    return inner if isinstance(inner, Define) else None


def _definitions(
    model: Sequence[Statement], texts: Iterable[str], known: Iterable[str] = ()
) -> list[Statement]:
    """The definitions that some notation needs, but for those of the `known` names."""
    unread, seen = list(texts), set(known)
    needed: list[Statement] = []
    while unread:
        names = set(words_in(unread.pop())) - seen
        seen |= names
        for statement in model:
            if (definition := _definition(statement)) and definition.name.text in names:
                needed.append(statement)
                unread.append(one_line(statement.span))
    return needed


def _row_of(statement: Statement) -> str:
    """A name that the lines for the states of one distribution share."""
    text = one_line(statement.span)
    found = _ONE_STATE.match(text)
    return "".join((found[1] + found[2]).split()) if found else text


def _is_shown(
    statement: Statement,
    shown: ShownNumbers,
    unshown: Mapping[str, str],
    rows: Sequence[tuple[Statement, set[Fraction]]],
) -> bool:
    """Whether the prose has the statement's numbers.

    `unshown` spells parameters in no slot, and `rows` has the numbers of each statement.
    """
    if kind_of(statement) == "data":
        return False
    if isinstance(statement, Smooth):
        return mentions_smoothing(shown.text)
    text, whole = _given_text(statement), one_line(statement.span)
    named = words_in(text if isinstance(statement, Param) else whole)
    numbers = numbers_in(text) | _parameter_numbers(named, unshown)
    # Such a line has one number from each row, so none of them is the rest of another.
    is_column = bool(_ONE_STATE.match(whole))
    row = _row_of(statement)
    others = {number for each, given in rows if _row_of(each) != row for number in given}
    with_slots = next((given for each, given in rows if each is statement), numbers)
    taken = others | with_slots if is_column else others - with_slots
    left_out = [number for number in numbers if not shown.include(number, taken)]
    if not left_out:
        return True
    # One chance of a whole row may be left as "the rest".
    is_whole_row = not is_column and len(numbers) > 1 and sum(numbers) == 1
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
    return set(_each_number(text))


def _each_number(text: str) -> list[Fraction]:
    values = map(label_value, _NUMBER.findall(half_width(text).replace("..", " ")))
    return [value for value in values if value is not None]


def _text_of(steps: Iterable[SheetStep]) -> str:
    """The steps as text, with numbers written as a model writes them."""
    printer = TextPrinter(Style())
    worded = (step for step in steps if not isinstance(step, Figure))
    text = " ".join(line for step in worded for line in step_lines(step, printer))
    text = re.sub(rf"(?<=[0-9]){re.escape(decimal_mark())}(?=[0-9])", ".", text)
    return re.sub(r"(?<=[0-9])\s%", "%", text)
