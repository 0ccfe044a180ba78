"""Binds a network that has densities: a symbol for each prior, and a value for each constant."""

from collections.abc import Callable, Collection
from functools import lru_cache
from typing import TypeAlias

from exactbayes.base.errors import ModelError
from exactbayes.base.text import listed, name_text
from exactbayes.inference.integration.validity import require_valid, row_total, written_rows
from exactbayes.model.densities.symbols import value_of
from exactbayes.model.network.network import BoundNetwork, Network
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Number,
    Values,
    divide,
    is_formula,
    is_zero,
    short_text,
    symbols_of,
)
from exactbayes.numbers.piecewise.piecewise import parts_in
from exactbayes.numbers.symbolic.closed import number_of
from exactbayes.numbers.symbolic.monomials import VariableSymbol

# Adds a formula for each parameter that some values leave out.
Completion: TypeAlias = Callable[[Network, Values], Values]


def bound_and_checked(
    network: Network, values: Values, varied: Collection[str], complete: Completion
) -> BoundNetwork:
    """A network as one query sees it, once it is shown to be valid.

    A prior or a density's constant that is `varied` is a parameter like any other.
    """
    has_formulas = any(map(is_formula, values.values()))
    bind = _bound if has_formulas else _remembered
    return bind(network, frozenset(values.items()), frozenset(varied), complete)


def _bound(
    network: Network,
    pairs: frozenset[tuple[str, Number]],
    varied: frozenset[str],
    complete: Completion,
) -> BoundNetwork:
    values = dict(pairs)
    free = [
        parameter
        for name, parameter in network.parameters.items()
        if name not in varied and (name not in values or is_formula(values[name]))
    ]
    values |= {p.name: value_of(p.prior.variable) for p in free if p.prior}
    candidates = [parameter.name for parameter in free if parameter.may_normalise]
    stand_ins = {name: number_of(VariableSymbol(name, is_positive=True)) for name in candidates}
    trial = complete(network, values | stand_ins)
    constants = {name: _constant(network, name, trial) for name in candidates}
    if None in constants.values():
        # One that is no factor is a formula too, and all formulas must share one algebra.
        plain = values | {name: stand_ins[name] for name, c in constants.items() if c is not None}
        trial = complete(network, plain)
        constants = {name: _constant(network, name, trial) for name in plain.keys() & constants}
    bound = network.bind({**trial, **{n: c for n, c in constants.items() if c is not None}})
    require_valid(bound)
    return bound


_remembered = lru_cache(4)(_bound)


def _constant(network: Network, name: str, values: Values) -> Number | None:
    """The value that makes a density total 1, if the parameter is a factor of it."""
    for table, key in written_rows(network):
        density = table.law(key).arguments["density"]
        if isinstance(density, DeferredNumber) and name in density.parameter_names:
            plain = table.bind({**values, name: 1})
            if table.bind(values).weight(key) != values[name] * plain.weight(key):
                return None
            whole = row_total(plain, key)
            if symbols_of(whole) or whole is INFINITY or is_zero(whole):
                totals = dict.fromkeys(value for _, value in parts_in(whole)) or [0]
                raise ModelError(
                    f"no one value of {name_text(name)} makes the density of {table.variable} "
                    f"total 1: without it, the total is {listed(map(short_text, totals), 'or')}",
                    table.law(key).span,
                    "mend the formula or its region",
                )
            return divide(1, whole)
    return None
