"""A part's blanks as a platform can mark them: a number within a tolerance, or a choice."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypeAlias

from exactbayes.apps.sheets.blanks import Blank, blanks
from exactbayes.apps.sheets.parts import Part, SheetPart, rounding
from exactbayes.apps.sheets.textbook.quotations import plain_text
from exactbayes.base import limits
from exactbayes.base.languages import decimal_text
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import Remark, plural_words, words
from exactbayes.numbers.arithmetic import (
    as_fraction,
    clear_of_0_and_1,
    exponent_of,
    fixed_point,
    round_half_up,
)
from exactbayes.numbers.terms import Actions, Term, Undefined

_SIGNIFICANT_DIGITS = 3
# How many places a platform is given beyond those that are asked for.
SPARE_PLACES = 3


class NumberBox(NamedTuple):
    """Its `right` values are the answer, and then any that a printed normal table gives."""

    label: Remark
    right: Sequence[Fraction]
    slips: Sequence[tuple[Fraction, str]]
    places: int = 0
    is_percent: bool = False
    is_whole: bool = False

    @property
    def tolerance(self) -> Fraction:
        """Half a unit in the last place, which holds every correct rounding to as many or more."""
        return Fraction(1, 2 * 10**self.places)

    @property
    def told_slips(self) -> list[tuple[Fraction, str]]:
        """The slips that get feedback: those that can be typed, and are marked wrong."""
        most = 10**limits.BOX_DIGITS
        return [(s, advice) for s, advice in self.slips if abs(s) < most and not self.accepts(s)]

    def spelt(self, number: Fraction) -> str:
        """A number as a platform's file has it."""
        return decimal(number, self.places + SPARE_PLACES)

    def accepts(self, slip: Fraction) -> bool:
        """Whether a slip would be marked right, whole or in any rounding that is asked for."""
        roundings = (rounded(slip, self.places + more) for more in range(SPARE_PLACES + 1))
        centres = [Fraction(self.spelt(value)) for value in self.right]
        return any(
            abs(typed - centre) <= self.tolerance
            for typed in (slip, *roundings)
            for centre in centres
        )


class ChoiceBox(NamedTuple):
    """If there is a tie, more than one of its `options` is `right`."""

    label: Remark
    options: Sequence[str]
    right: Sequence[str]


Box: TypeAlias = NumberBox | ChoiceBox


class Accuracy(NamedTuple):
    """What a student is told about the numbers of one part."""

    places: int
    allows_table: bool
    is_percent: bool
    is_whole: bool

    def sentences(self, has_tolerance: bool) -> list[str]:
        """With no tolerance, an answer is compared with a list of the correct roundings."""
        if self.is_whole:
            return [words("Give a whole number.")]
        said = [words("Give a percentage, without the % sign.")] if self.is_percent else []
        if self.is_percent or not self.places:
            said.append(plain_text(rounding(self.places).parts))
        else:
            said.append(
                plural_words(
                    "Give a decimal, rounded to {count} place.",
                    "Give a decimal, rounded to {count} places.",
                    self.places,
                )
            )
        if has_tolerance:
            tolerance = decimal_text(fixed_point(5, self.places + 1))
            said.append(words("The tolerance is ±{tolerance}.", tolerance=tolerance))
        if self.allows_table:
            said.append(words("You may use a normal table, with z to two places."))
        return said


def rounded(number: Fraction, places: int) -> Fraction:
    return Fraction(round_half_up(number, places), 10**places)


def decimal(number: Fraction, places: int) -> str:
    """The number to at most so many places, with a point and no exponent."""
    text = fixed_point(round_half_up(number, places), places)
    return text.rstrip("0").rstrip(".") if places else text


def boxes_of(part: SheetPart) -> list[Box]:
    """A box for each thing that the part asks, or none if some of it cannot be marked."""
    if not isinstance(part, Part) or part.answer.ties:
        return []
    if not all(map(_can_be_typed, part.answer.table.cells.values())):
        return []
    found = [
        _number(b, part.settings.is_percent) if "value" in b.expects else _choice(b, part)
        for b in blanks(part)
    ]
    numbers = [box for box in found if isinstance(box, NumberBox)]
    places = _places(numbers, part.places)
    sizes = (abs(box.right[0]) * 10**places for box in numbers)
    if places > limits.BOX_PLACES or any(size >= 10**limits.BOX_DIGITS for size in sizes):
        return []
    is_whole = part.places is None and all(_is_plainly_whole(box, part) for box in numbers)
    boxes = [
        box._replace(places=places, is_whole=is_whole) if isinstance(box, NumberBox) else box
        for box in found
        if box
    ]
    return boxes if len(boxes) == len(found) else []


def accuracy_of(boxes: Iterable[Box]) -> Accuracy | None:
    numbers = [box for box in boxes if isinstance(box, NumberBox)]
    if not numbers:
        return None
    first, allows_table = numbers[0], any(len(box.right) > 1 for box in numbers)
    return Accuracy(first.places, allows_table, first.is_percent, first.is_whole)


def _is_plainly_whole(box: NumberBox, part: Part) -> bool:
    """Whether a student can be told so. That would give away a probability of 0 or 1."""
    call, value = part.resolved[0].expression, box.right[0]
    is_state = isinstance(call, QueryCall) and call.function in ("median", "quantile")
    return value.denominator == 1 and not box.is_percent and (is_state or value not in (0, 1))


def _can_be_typed(value: Term) -> bool:
    return isinstance(value, bool | Actions | Undefined) or as_fraction(value) is not None


def _number(blank: Blank, is_percent: bool) -> NumberBox:
    def fraction(text: str) -> Fraction:
        # `Decimal` reads digits beyond the interpreter's limit on `int`.
        top, _, bottom = text.partition("/")
        return Fraction(int(Decimal(top)), int(Decimal(bottom or 1)))

    expects: dict[str, Any] = blank.expects
    slips: dict[Fraction, str] = {}
    for text, advice in expects["slips"]:
        slips.setdefault(fraction(text), advice)
    right = [
        v for v in map(fraction, [expects["value"], *expects.get("tabled", ())]) if v not in slips
    ]
    return NumberBox(blank.label, right, list(slips.items()), is_percent=is_percent)


def _choice(blank: Blank, part: Part) -> ChoiceBox | None:
    expects: dict[str, Any] = blank.expects
    variables, right = expects["variables"], expects["right"]
    if any(isinstance(value, bool) for value in part.answer.table.cells.values()):
        # The further spellings are for typing.
        return ChoiceBox(blank.label, variables[0][1][:2], right[0])
    call = part.resolved[0].expression
    # For any other query, a blank knows only the right choices.
    if not (isinstance(call, QueryCall) and call.function in ("decide", "map")):
        return None
    if not 1 < prod(len(states) for _, states in variables) <= limits.BOX_CHOICES:
        return None

    def option(states: Sequence[str]) -> str:
        if len(states) == 1:
            return states[0].strip() or f'"{states[0]}"'
        return ", ".join(f"{name}={state}" for (name, _), state in zip(variables, states))

    options = list(map(option, product(*(states for _, states in variables))))
    if len(set(options)) < len(options):
        return None
    return ChoiceBox(blank.label, options, list(map(option, right)))


def _places(boxes: Sequence[NumberBox], asked: int | None) -> int:
    """The places asked for, or those of three digits; but more if that keeps a slip out."""

    def fewest(box: NumberBox) -> int:
        shift = 2 if box.is_percent else 0
        value = box.right[0] / 10**shift
        exponent = exponent_of(abs(value.numerator), value.denominator) if value else 0
        is_probability = 0 <= value <= 1
        # A probability of 0 or 1 must not be given away by its places.
        usual = max(_SIGNIFICANT_DIGITS - 1 - exponent, 3 if is_probability else 1, shift)
        places = usual if asked is None else asked + shift
        return clear_of_0_and_1(value, places, round_half_up)[1] - shift

    def accepted(places: int) -> int:
        tried = (box._replace(places=places) for box in boxes)
        return sum(box.accepts(slip) for box in tried for slip, _ in box.slips)

    least = max(map(fewest, boxes), default=0)
    if least > limits.BOX_PLACES:
        return least
    return min(range(least, least + limits.PLACES_AGAINST_SLIPS + 1), key=accepted)
