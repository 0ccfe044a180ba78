"""The values that a slider may give a parameter. Moving one rewrites the number in the text."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from exactbayes.editing.analysis import Analysis
from exactbayes.errors import Error, Span
from exactbayes.numbers import label_value
from exactbayes.resolve.declarations import choices_of
from exactbayes.syntax.statements import Param

_STEPS = 100


class Slider(NamedTuple):
    name: str
    span: Span
    choices: list[str]


def sliders(analysis: Analysis) -> Iterator[Slider]:
    for own in analysis.statements:
        if not isinstance(own, Param) or not own.value or own.is_prior:
            continue
        written = own.value.span.text
        if (value := label_value(written.replace(" ", ""))) is None:
            continue
        try:
            choices = choices_of(own) or {
                Fraction(label_value(t) or 0): t for t in _near(value, written)
            }
        except Error:
            continue
        choices[value] = written
        name = ", ".join(name.text for name in own.names)
        yield Slider(name, own.value.span, [choices[key] for key in sorted(choices)])


def _near(value: Fraction, written: str) -> list[str]:
    """In the form that the value is written in. What could be a probability stays one."""
    if "/" in written and 0 <= value <= 1 and value.denominator <= _STEPS:
        parts = value.denominator * max(24 // value.denominator, 1)
        return [str(Fraction(step, parts)) for step in range(parts + 1)]
    percent = "%" * written.endswith("%")
    if not percent and "." not in written and value.denominator == 1:
        top = max(2 * abs(value.numerator), 10)
        return list(
            map(
                str,
                range(-top if value < 0 else min(value.numerator, 1), top + 1, top // _STEPS + 1),
            )
        )
    most = Decimal(10) ** len(str(abs(int(value)))) if abs(value) > 1 else Decimal(1)
    steps = range(-_STEPS * (value < 0), _STEPS + 1)
    return [
        f"{(most * step / (1 if percent else _STEPS)).normalize():f}{percent}" for step in steps
    ]
