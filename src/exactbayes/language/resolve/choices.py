"""The values that `vary` gives a parameter."""

from collections.abc import Iterator
from fractions import Fraction
from typing import TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import ModelError
from exactbayes.base.text import name_text, state_text
from exactbayes.language.expand.words import is_word_parameter
from exactbayes.language.resolve.scope import state_range
from exactbayes.language.syntax.nodes import Expression, StateRange, SteppedRange
from exactbayes.language.syntax.statements import Param
from exactbayes.numbers.arithmetic import exact_text, fixed_point, label_value, number_text

# A number, or a word.
Choice: TypeAlias = Fraction | str


def choices_of(statement: Param) -> dict[Choice, str]:
    """The values that `vary` may draw, each with its text."""
    return dict(_choices(statement))


def check_choices(statement: Param) -> None:
    """Refuse faulty choices. A range is not listed, since a sheet compiles again for each draw."""
    next(_choices(statement), None)


def _choices(statement: Param) -> Iterator[tuple[Choice, str]]:
    """Each value with its text. Every fault is raised before the first."""
    if not (choices := statement.choices):
        return
    if not statement.value or statement.is_prior:
        hint = f"write one such as `param {name_text(statement.names[0].text)} = 2 vary 1..6`"
        raise ModelError("a parameter that varies needs a value too", statement.span, hint)
    if isinstance(choices, StateRange):
        yield from ((Fraction(n), str(n)) for n in state_range(choices))
    elif isinstance(choices, SteppedRange):
        yield from _steps(choices)
    elif is_word_parameter(statement):
        yield from ((word.text, state_text(word.text)) for word in choices.states)
    else:
        numbers: list[tuple[Choice, str]] = []
        for choice in choices.states:
            if choice.quoted or (value := label_value(choice.text)) is None:
                hint = "write numbers, such as 0.5, 1% or 1/6; or make the stated value a word too"
                raise ModelError("this parameter's value must be a number", choice.span, hint)
            numbers.append((value, choice.text))
        yield from numbers


def _steps(choices: SteppedRange) -> Iterator[tuple[Choice, str]]:
    """The values from the lower end up, written as that end and the step are."""
    low, high, step = map(_number, choices[:3])
    if step <= 0:
        raise ModelError("a step must be above 0", choices.step.span, "write one such as `by 0.1`")
    if low > high:
        raise ModelError("this range is empty", choices.span, "put the lower end first")
    count = (high - low) // step + 1
    limits.require(count, limits.STATES, "this range has {} values", choices.span)
    written = choices.low.span.text + " " + choices.step.span.text
    # Zeros that are written at the end of a step, as in 0.50, are kept in every value.
    step_text = choices.step.span.text.rstrip("%")
    places = len(step_text.partition(".")[2]) if step_text.endswith("0") else 0
    for value in (low + number * step for number in range(count)):
        if "/" in written:
            yield value, exact_text(value)
        elif "%" in written:
            yield value, _padded(100 * value, places) + "%"
        else:
            yield value, _padded(value, places)


def _padded(value: Fraction, places: int) -> str:
    units = value * 10**places
    return fixed_point(int(units), places) if units.denominator == 1 else number_text(value)


def _number(node: Expression) -> Fraction:
    if (value := label_value(node.span.text.replace(" ", ""))) is None:
        hint = "write one such as `vary 0.1..0.5 by 0.1`"
        raise ModelError("a range with a step needs plain numbers", node.span, hint)
    return value
