"""The one form that tables, events and interventions all take for inference."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from exactbayes.base.errors import Error
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, over_common_denominator, symbols_of


class _Factor(NamedTuple):
    """The fields of `Factor`, kept apart because a named tuple cannot cache an attribute."""

    scope: tuple[Variable, ...]
    weights: Mapping[Key, Number]
    scale: Number = 1


class Factor(_Factor):
    """The function `weights[key] / scale` of the variables in `scope`.

    Weights are whole numbers, or polynomials, so that inference needs no gcd. A key that is
    absent has weight 0.
    """

    # Inference keeps this factor's array here once it is made, or False if it can have none.
    array: Any = None

    def __getstate__(self) -> None:
        """A pickled factor leaves its array behind."""


class UndefinedCases(NamedTuple):
    """Cases that have no value, such as a division by 0. They are harmless if they cannot occur."""

    cases: Factor
    error: Error


def scaled_factor(scope: tuple[Variable, ...], values: Mapping[Key, Number]) -> Factor:
    """A factor with these values, put over a common denominator and without the zeros."""
    weights, scale = over_common_denominator(list(values.values()))
    return Factor(scope, {key: w for key, w in zip(values, weights) if w != 0}, scale)


def symbols_in(factor: Factor) -> frozenset[Any]:
    """The symbols of the variables that a factor's weights vary with."""
    return frozenset().union(*map(symbols_of, factor.weights.values()))
