"""The values that a slider may give a parameter. Moving one rewrites the number in the text."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from exactbayes.apps.editing.analysis import Analysis
from exactbayes.base.errors import Error, Span
from exactbayes.language.resolve.choices import choices_of
from exactbayes.language.syntax.statements import Param
from exactbayes.model.network.network import Network
from exactbayes.numbers.arithmetic import label_value

_STEPS = 100
# Below this a probability moves by ratios, in these steps to each power of ten.
_RARE = Fraction(1, 20)
_DECADE = tuple(map(Decimal, ("1", "1.2", "1.5", "2", "2.5", "3", "4", "5", "6", "7", "8", "9")))
_MOST_DECADES = 30


class Slider(NamedTuple):
    """The values offered for a parameter. It `is_listed` if they are those of its `vary`."""

    name: str
    span: Span
    choices: list[str]
    is_listed: bool


def sliders(analysis: Analysis) -> Iterator[Slider]:
    for statement in analysis.statements:
        if not isinstance(statement, Param) or not statement.value or statement.is_prior:
            continue
        written = statement.value.span.text
        if (value := label_value(written.replace(" ", ""))) is None:
            continue
        try:
            is_chance = value in (0, 1) and _is_probability(
                analysis.network, statement.names[0].text
            )
            form = f"{value}.0" if is_chance and written.isdigit() else written
            choices = choices_of(statement) or {
                Fraction(label_value(t) or 0): t for t in _near(value, form)
            }
        except Error:
            continue
        choices[value] = written
        name = ", ".join(name.text for name in statement.names)
        texts = [choices[key] for key in sorted(choices)]
        yield Slider(name, statement.value.span, texts, bool(statement.choices))


def _is_probability(network: Network, name: str) -> bool:
    """Whether the model holds at a half, but not at 2."""

    def holds_at(value: Fraction) -> bool:
        try:
            network.bind({**network.defaults, name: value})
        except Error:
            return False
        return True

    has_values = network.parameters.keys() <= network.defaults.keys()
    if name in network.shape.parameters or not has_values:
        return False
    return holds_at(Fraction(1, 2)) and not holds_at(Fraction(2))


def _near(value: Fraction, written: str) -> list[str]:
    """Values near this one, written in the same form. What could be a probability stays one."""
    if "/" in written and 0 <= value <= 1 and value.denominator <= _STEPS:
        parts = value.denominator * max(24 // value.denominator, 1)
        return [_as_ratio(Fraction(step, parts)) for step in range(parts + 1)]
    if value.denominator == 1 and written.lstrip("- ").isdigit():
        top = max(2 * abs(value.numerator), 10)
        least = -top if value < 0 else min(value.numerator, 1)
        return list(map(str, range(least, top + 1, top // _STEPS + 1)))
    if 0 < value < _RARE:
        decades = min(len(str(value.denominator // value.numerator)) + 1, _MOST_DECADES)
        if "/" in written:
            sizes = {int(size) for size in _ladder(0, decades)}
            return [_as_ratio(Fraction(1, size)) for size in sizes]
        steps = _ladder(-decades, 0)
    else:
        most = Decimal(10) ** len(str(abs(int(value)))) if abs(value) > 1 else Decimal(1)
        first = -_STEPS if value < 0 else 0
        steps = [most * step / _STEPS for step in range(first, _STEPS + 1)]
    return [_as_percentage(step) if written.endswith("%") else _as_decimal(step) for step in steps]


def _ladder(first: int, last: int) -> list[Decimal]:
    """Round numbers from one power of ten to another."""
    steps = [step.scaleb(power) for power in range(first, last) for step in _DECADE]
    return [*steps, Decimal(1).scaleb(last)]


# These keep their form even at 0 and 1, so that the text is never taken for a whole number's.
def _as_ratio(value: Fraction) -> str:
    return f"{value.numerator}/{value.denominator}"


def _as_decimal(value: Decimal) -> str:
    return f"{value:.1f}" if value == int(value) else f"{value.normalize():f}"


def _as_percentage(value: Decimal) -> str:
    return f"{(100 * value).normalize():f}%"
