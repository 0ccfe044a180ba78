"""The named distributions of real variables.

Each density is plain arithmetic with plain comparisons, and `branching` finds its pieces.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from exactbayes.base.errors import ModelError
from exactbayes.model.core.functions import NAMED_ARGUMENTS
from exactbayes.model.network.distributions import INTERVAL
from exactbayes.numbers.arithmetic import Number, compare, divide, is_negative, is_zero, product
from exactbayes.numbers.arithmetic import short_text as text
from exactbayes.numbers.symbolic.closed import exp, square_root
from exactbayes.numbers.symbolic.functions import PI, gamma
from exactbayes.numbers.symbolic.held import held_power


class DensityFamily(NamedTuple):
    """A family of densities, such as the gamma.

    `arguments` holds, for each argument, the names that it may go by. Where books differ, there are
    several, and then all must be given by name. Both functions take the arguments by name.
    """

    arguments: tuple[tuple[str, ...], ...]
    # Of a value, and the arguments: the density there.
    density: Callable[..., Number]
    # Of the arguments: each number that must be above 0, under the words for it.
    positives: Callable[..., Mapping[str, Number]]

    @property
    def needs_names(self) -> bool:
        return any(len(names) > 1 for names in self.arguments)


def _uniform(x: Number, a: Number, b: Number) -> Number:
    return divide(1, b - a) if compare(x, a) > 0 and compare(x, b) < 0 else 0


def _gamma(x: Number, shape: Number = 1, **spread: Number) -> Number:
    if compare(x, 0) <= 0:
        return 0
    [(name, value)] = spread.items()
    rate = value if name == "rate" else divide(1, value)
    powers = held_power(rate, shape) * held_power(x, shape - 1)
    return divide(powers * exp(0 - rate * x), gamma(shape))


def _beta(x: Number, a: Number, b: Number) -> Number:
    if compare(x, 0) <= 0 or compare(x, 1) >= 0:
        return 0
    scale = divide(gamma(a + b), gamma(a) * gamma(b))
    return scale * held_power(x, a - 1) * held_power(1 - x, b - 1)


def _spread(sd: Number | None = None, variance: Number = 1) -> Number:
    return square_root(variance) if sd is None else sd


def _normal(x: Number, mean: Number, **spread: Number) -> Number:
    variance = spread["variance"] if "variance" in spread else spread["sd"] * spread["sd"]
    height = exp(divide((x - mean) * (x - mean), -2 * variance))
    return divide(height, _spread(**spread) * square_root(2 * PI))


def _all_but(*free: str) -> Callable[..., Mapping[str, Number]]:
    return lambda **arguments: {k: value for k, value in arguments.items() if k not in free}


FAMILIES = {
    INTERVAL: DensityFamily(
        (("a",), ("b",)), _uniform, lambda a, b: {"the upper end less the lower": b - a}
    ),
    "exponential": DensityFamily(NAMED_ARGUMENTS["exponential"], _gamma, _all_but()),
    "gamma": DensityFamily(NAMED_ARGUMENTS["gamma"], _gamma, _all_but()),
    "beta": DensityFamily((("a",), ("b",)), _beta, _all_but()),
    "normal": DensityFamily(NAMED_ARGUMENTS["normal"], _normal, _all_but("mean")),
}


def check_arguments(name: str, arguments: Mapping[str, Number]) -> None:
    """Raise an error if an argument of a named density is out of its range."""
    for words, value in FAMILIES[name].positives(**arguments).items():
        if is_zero(value) or is_negative(value):
            if name == "normal":
                raise ModelError(f"a normal's spread must be positive, and this is {text(value)}")
            shown = "uniform[a, b]" if name == INTERVAL else name
            raise ModelError(f"in {shown}, {words} must be more than 0, and is {text(value)}")


def check_correlation(corr: Number) -> None:
    if any(is_zero(gap) or is_negative(gap) for gap in (1 - corr, 1 + corr)):
        hint = "if one variable is a function of the other, write that with `define`"
        raise ModelError(f"corr must lie strictly between -1 and 1, and is {text(corr)}", help=hint)


def joint_normal(
    values: Sequence[Number], members: Sequence[Mapping[str, Any]], corr: Number
) -> Number:
    """The density of normals with these arguments, of which the first two have a correlation.

    It is the first one's density, times the second one's given the first.
    """
    first, second, *others = members
    one, other = (_spread(**{k: v for k, v in m.items() if k != "mean"}) for m in (first, second))
    shift = divide(corr * other * (values[0] - first["mean"]), one)
    given = {"mean": second["mean"] + shift, "variance": other * other * (1 - corr * corr)}
    return product(_normal(x, **arguments) for x, arguments in zip(values, [first, given, *others]))
