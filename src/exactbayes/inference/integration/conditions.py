"""Conditions that hold a variable with no list of states at one value."""

from collections.abc import Iterator, Mapping

from exactbayes.inference.evidence import Evidence
from exactbayes.model.core.expressions import Expression
from exactbayes.model.densities.quantities import ContinuousQuantities
from exactbayes.model.densities.symbols import held_at, indicator, symbol_of
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, Values


def measured(
    difference: Expression, name: str, values: Values, sides: tuple[int, ...] = (-1, 1)
) -> Evidence:
    """The evidence that an expression was measured as 0."""
    quantities = ContinuousQuantities(values)
    factor = quantities.measurement(difference, name, sides)
    return Evidence(
        factors=(*quantities.chain, factor), undefined_cases=tuple(quantities.undefined_cases)
    )


def settings(known: Mapping[Variable, Number]) -> Iterator[Factor]:
    """The factors that stand for the tables of variables whose values are known."""
    for variable, value in known.items():
        yield Factor((), {(): indicator(held_at(symbol_of(variable), value))})
