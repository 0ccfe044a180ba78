"""One row of the table of a variable that has no list of states, and its weight."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from exactbayes.base.errors import QueryError, Span
from exactbayes.model.densities.families import FAMILIES, joint_normal
from exactbayes.model.densities.symbols import held_at
from exactbayes.model.network.distributions import DISTRIBUTIONS
from exactbayes.model.network.parameters import resolve
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    UndefinedError,
    Values,
    VariesError,
    compare,
    is_formula,
    short_text,
    symbols_of,
    total,
)
from exactbayes.numbers.piecewise.branching import as_piecewise
from exactbayes.numbers.piecewise.piecewise import parts_in, piecewise
from exactbayes.numbers.piecewise.slabs import is_whole
from exactbayes.numbers.symbolic.closed import number_of
from exactbayes.numbers.symbolic.monomials import VariableSymbol

# The names of the laws that are no family's.
LISTED, WRITTEN, JOINT_NORMAL = "listed", "density", "joint normal"


class Law(NamedTuple):
    """A distribution with its arguments, which may wait for parameters or vary with parents.

    A `LISTED` law has a probability for each value. A `WRITTEN` one has a `density` and a `region`.
    The arguments of a `JOINT_NORMAL` are `corr`, and each member's under its place and their name.
    """

    name: str
    arguments: Mapping[Any, Number]
    span: Span | None = None
    text: str = ""

    def weight(self, symbols: Sequence[VariableSymbol], values: Values) -> Number:
        """The density, or the mass, of the variables with these symbols."""
        if self.name == LISTED:
            return total(
                piecewise([(region, 1)]) * resolve(mass, values)
                for value, mass in self.arguments.items()
                if (region := held_at(symbols[0], value))
            )
        if self.name in DISTRIBUTIONS and not symbols[0].is_whole:
            # Another row makes the variable real, so this one ties it to a count.
            count = VariableSymbol(symbols[0].name, is_whole=True)
            masses = parts_in(self.weight([count], values))
            tied = ((held_at(symbols[0], number_of(count), region), m) for region, m in masses)
            return piecewise((region, mass) for region, mass in tied if region)
        point = list(map(number_of, symbols))
        function = as_piecewise(lambda: self.height(point, values), is_soft=True)
        return piecewise((region.over(*symbols), height) for region, height in parts_in(function))

    def has_fixed_width(self, values: Values) -> bool:
        """Whether it is known that variables change no more than its position."""
        if self.name not in FAMILIES:
            return False

        def widths() -> list[Number]:
            arguments = {name: resolve(number, values) for name, number in self.arguments.items()}
            return list(FAMILIES[self.name].positives(**arguments).values())

        try:
            return not any(map(symbols_of, widths()))
        except (VariesError, UndefinedError):
            return False

    def height(self, point: Sequence[Number], values: Values) -> Number:
        """The density, or the mass, at a point. If that varies, this runs under `branching`."""
        if self.name == WRITTEN:
            is_inside = resolve(self.arguments["region"], values) != 0
            return resolve(self.arguments["density"], values) if is_inside else 0
        arguments = {name: resolve(number, values) for name, number in self.arguments.items()}
        if self.name == JOINT_NORMAL:
            corr = arguments.pop("corr", 0)
            members = [
                {name: number for (at, name), number in arguments.items() if at == place}
                for place in range(len(point))
            ]
            _assume_positive(1 - corr, 1 + corr)
            for member in members:
                _assume_positive(*FAMILIES["normal"].positives(**member).values())
            return joint_normal(point, members, corr)
        if self.name in FAMILIES:
            _assume_positive(*FAMILIES[self.name].positives(**arguments).values())
            return FAMILIES[self.name].density(*point, **arguments)
        return _mass(self.name, point[0], list(arguments.values()), self.span)


def _mass(name: str, count: Number, arguments: Sequence[Number], span: Span | None) -> Number:
    distribution = DISTRIBUTIONS[name]
    sizes = arguments[: distribution.sizes]
    for word, size in zip(distribution.arguments, sizes):
        if not is_whole(size):
            raise QueryError(
                f"in {name}, {word} must be a whole number, and is {short_text(size)}", span
            )
    low, high = distribution.ends(*sizes)
    if compare(count, low) < 0 or (not isinstance(high, Infinity) and compare(count, high) > 0):
        return 0
    for word, value in zip(distribution.arguments, arguments):
        _assume_positive(*((value, 1 - value) if word == "p" else (value,)))
    return distribution.mass(count, *arguments)


def _assume_positive(*numbers: Any) -> None:
    """Let formulas take the signs that they have wherever the model is valid."""
    for number in numbers:
        if is_formula(number):
            number.algebra.assume_positive(number)
