"""Binds a network that has densities, and checks it for all the values that its variables can take.

A number that is out of its range, or a negative density, is a fault only where it has a probability
above 0. That probability is found as any other is.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import TypeAlias

from exactbayes.base.errors import Error, IncompleteError, ModelError
from exactbayes.base.text import listed, name_text
from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence, observing
from exactbayes.inference.integration.strategy import fully_integrated
from exactbayes.model.densities.laws import WRITTEN
from exactbayes.model.densities.symbols import symbol_of, value_of
from exactbayes.model.densities.tables import DensityTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.network import BoundNetwork, Network
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import (
    INFINITY,
    NeedsValuesError,
    Number,
    Values,
    compare,
    divide,
    is_formula,
    is_negative,
    is_zero,
    short_text,
    symbols_of,
    total,
)
from exactbayes.numbers.piecewise.branching import VALUE_ERRORS, outcomes
from exactbayes.numbers.piecewise.piecewise import parts_in, piecewise
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region
from exactbayes.numbers.piecewise.slabs import Edge
from exactbayes.numbers.symbolic.closed import number_of
from exactbayes.numbers.symbolic.collecting import without_denominators
from exactbayes.numbers.symbolic.monomials import VariableSymbol

Completion: TypeAlias = Callable[[Network, Values], Values]


def bound_and_checked(
    network: Network, values: Values, varied: Collection[str], complete: Completion
) -> BoundNetwork:
    """A network with these values, each prior's symbol, and each density's constant.

    `complete` gives a formula for every other parameter. Those that are `varied` get one too.
    """
    settled = frozenset(values.items()), frozenset(varied)
    has_formulas = any(map(is_formula, values.values()))
    return (_bound if has_formulas else _remembered)(network, *settled, complete)


def _bound(
    network: Network,
    pairs: frozenset[tuple[str, Number]],
    varied: frozenset[str],
    complete: Completion,
) -> BoundNetwork:
    values = dict(pairs)
    free = [p for name, p in network.parameters.items() if name not in values.keys() | varied]
    values |= {p.name: value_of(p.prior.variable) for p in free if p.prior}
    constants = [p.name for p in free if p.may_normalise]
    if constants:
        stand_ins = {name: number_of(VariableSymbol(name, is_positive=True)) for name in constants}
        trial = complete(network, values | stand_ins)
        found = {
            name: c for name in constants if (c := _constant(network, name, trial)) is not None
        }
        if len(found) == len(constants):
            values = dict(trial)
        values |= found
    bound = network.bind(complete(network, values))
    _require_valid(bound)
    return bound


_remembered = lru_cache(4)(_bound)


def _written_rows(network: Network) -> Iterator[tuple[DensityTable, Key]]:
    priors = (parameter.prior for parameter in network.parameters.values())
    bound_priors = network.priors.values() if isinstance(network, BoundNetwork) else priors
    for table in (*network.conditionals.values(), *bound_priors):
        if isinstance(table, DensityTable):
            yield from ((table, k) for k in keys(table.parents) if table.law(k).name == WRITTEN)


def _constant(network: Network, name: str, values: Values) -> Number | None:
    """The value that makes a density total 1, if the parameter is a factor of it."""
    for table, key in _written_rows(network):
        density = table.law(key).arguments["density"]
        if isinstance(density, DeferredNumber) and name in density.parameter_names:
            plain = table.bind({**values, name: 1})
            if table.bind(values).weight(key) != values[name] * plain.weight(key):
                return None
            whole = _total(plain, key)
            if symbols_of(whole) or whole is INFINITY or is_zero(whole):
                raise ModelError(
                    f"no one value of {name_text(name)} makes the density of {table.variable} "
                    f"total 1: without it, the total is {_described(whole)}",
                    table.law(key).span,
                    "mend the formula or its region",
                )
            return divide(1, whole)
    return None


def _total(table: DensityTable, key: Key) -> Number:
    """What a row's density totals, as a function of its numeric parents."""
    weight = table.weight(key)
    parents = symbols_of(weight).difference(map(symbol_of, table.members))
    whole = fully_integrated(weight, {symbol for symbol in parents if symbol.owner})
    return INFINITY if any(region.is_infinite for region, _ in parts_in(whole)) else whole


def _described(number: Number) -> str:
    values = dict.fromkeys(value for _, value in parts_in(number)) if number != 0 else [0]
    return listed(map(short_text, values), "or")


def _require_valid(network: BoundNetwork) -> None:
    engine = Engine(network)
    known: dict[object, bool] = {}

    def can_happen(regions: list[Region], evidence: Evidence) -> bool:
        key = frozenset(regions), frozenset(evidence.allowed.items())
        if key not in known:
            within = Factor((), {(): piecewise((region, 1) for region in regions)})
            weights = engine.joint((), evidence.joined(Evidence(factors=(within,)))).weights
            known[key] = not all(map(is_zero, weights.values()))
        return known[key]

    def require(
        check: Callable[[], object], evidence: Evidence, region: Region = EVERYWHERE
    ) -> None:
        # A table that needs a parameter's value is refused, if a query needs that table.
        with suppress(NeedsValuesError, IncompleteError):
            for where, result in outcomes(check, region, is_soft=True, caught=VALUE_ERRORS):
                if isinstance(result, Error) and can_happen([where], evidence):
                    raise _with_cause(result, where)

    for requirement in network.requirements:
        if requirement.variables or not requirement.parameter_names.isdisjoint(network.priors):
            require(partial(requirement.evaluate, network.values), Evidence(requirement.condition))
    for table, key in _written_rows(network):
        row = observing(table.parents, key)
        with suppress(NeedsValuesError):
            _require_not_negative(table, key, lambda regions: can_happen(regions, row))  # noqa: B023
            whole = _total(table, key)
            require(partial(_require_one, table, key, whole), row)


def _with_cause(error: Error, region: Region) -> Error:
    """An error that arises on a region, with the variables whose values lead there."""
    owners = sorted(str(symbol.owner) for symbol in region.symbols if symbol.owner)
    if owners:
        error.hints = [f"that is so for some values that {listed(owners)} can take"]
    return error


def _require_not_negative(
    table: DensityTable, key: Key, can_happen: Callable[[list[Region]], bool]
) -> None:
    law, symbols = table.law(key), list(map(symbol_of, table.members))

    def is_below_zero() -> bool:
        return is_negative(law.height(list(map(number_of, symbols)), table.values))

    for region, result in outcomes(is_below_zero, is_soft=True, caught=VALUE_ERRORS):
        if result is not False:
            parents = {symbol for symbol in region.symbols if symbol.owner}.difference(symbols)
            size = fully_integrated(piecewise([(region.over(*symbols), 1)]), parents)
            if size != 0 and can_happen(
                [where._replace(is_infinite=False) for where, _ in parts_in(size)]
            ):
                fault = (
                    f"has no value ({result.message})"
                    if isinstance(result, Error)
                    else "is negative"
                )
                raise ModelError(
                    f"the density of {listed(table.members)} {fault} in part of its region",
                    law.span,
                    "mend the formula, or narrow the region",
                )


def _require_one(table: DensityTable, key: Key, whole: Number) -> None:
    """Raise an error unless a row's total is 1. This runs under `branching`."""
    value = total(
        part
        for region, part in parts_in(whole)
        if all(
            compare(f, 0) > 0 or (edge is Edge.CLOSED and is_zero(f))
            for slab in region.slabs
            for f, edge in slab.sides()
        )
    )
    numerator, _ = without_denominators(value - 1) if value is not INFINITY else (1, ())
    if not is_zero(numerator):
        parents = sorted(str(symbol.owner) for symbol in symbols_of(whole) if symbol.owner)
        hint = f"it must total 1 for every value of {listed(parents)}; " if parents else ""
        raise ModelError(
            f"the density of {listed(table.members)} totals {short_text(value)}, not 1",
            table.law(key).span,
            f"{hint}divide it by that, or declare `param c` and write `c *` before it",
        )
