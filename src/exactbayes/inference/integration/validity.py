"""Checks a network's numbers for all the values that its variables can take.

A number that is out of its range, or a negative density, is a fault only on a region that has a
probability above 0.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

from exactbayes.base.errors import CoverageError, Error, IncompleteError, ModelError
from exactbayes.base.text import listed
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.possibility import Possibility
from exactbayes.inference.integration.strategy import fully_integrated
from exactbayes.model.core.model import Condition
from exactbayes.model.densities.laws import WRITTEN
from exactbayes.model.densities.symbols import symbol_of
from exactbayes.model.densities.tables import DensityTable
from exactbayes.model.network.network import BoundNetwork, Network
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import (
    INFINITY,
    NeedsValuesError,
    Number,
    Symbolic,
    compare,
    is_negative,
    is_zero,
    short_text,
    symbols_of,
    total,
)
from exactbayes.numbers.piecewise.branching import VALUE_ERRORS, Outcome, outcomes
from exactbayes.numbers.piecewise.piecewise import parts_in, piecewise
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region
from exactbayes.numbers.piecewise.slabs import Edge
from exactbayes.numbers.symbolic.closed import number_of
from exactbayes.numbers.symbolic.collecting import without_denominators

# A total that is known only by its digits is taken for 1 within this, and is then divided out.
_NEAR_ONE = Fraction(1, 10**15)


def written_rows(network: Network) -> Iterator[tuple[DensityTable, Key]]:
    """The rows that are written with `density(...)`, in tables and in priors."""
    priors = (parameter.prior for parameter in network.parameters.values())
    bound_priors = network.priors.values() if isinstance(network, BoundNetwork) else priors
    for table in (*network.conditionals.values(), *bound_priors):
        if isinstance(table, DensityTable):
            yield from ((table, k) for k in keys(table.parents) if table.law(k).name == WRITTEN)


def row_total(table: DensityTable, key: Key) -> Number:
    """What a row's density totals, as a function of its numeric parents."""
    weight = table.weight(key)
    parents = symbols_of(weight).difference(map(symbol_of, table.members))
    try:
        row_sum = fully_integrated(weight, {symbol for symbol in parents if symbol.owner})
    except Error as error:
        raise error.at(table.law(key).span) from None
    return INFINITY if any(region.is_infinite for region, _ in parts_in(row_sum)) else row_sum


def require_valid(network: BoundNetwork, interventions: Evidence | None = None) -> None:
    """Raise an error if a table is invalid for some values that its numeric parents can take.

    The `interventions` of `do` may give them values that they could not take otherwise.
    """
    possibility = Possibility(network, interventions)
    for table, key in written_rows(network):
        if symbol_of(table.variable) in possibility.point:
            continue
        row = {parent: frozenset([state]) for parent, state in zip(table.parents, key)}
        with suppress(NeedsValuesError):
            _require_not_negative(table, key, row, possibility)
            row_sum = row_total(table, key)
            if _is_near_one(row_sum):
                table.divide_row(key, row_sum)
            elif fault := _fault(partial(_require_one, table, key, row_sum), row, possibility):
                raise fault[0]
    for requirement in network.requirements:
        if requirement.variables or not requirement.parameter_names.isdisjoint(network.priors):
            check = partial(requirement.evaluate, network.values)
            priors = (
                network.values[name] for name in requirement.parameter_names & network.priors.keys()
            )
            symbols = set(map(symbol_of, requirement.variables)).union(*map(symbols_of, priors))
            if _passes_on(possibility.enclosing(symbols), check, possibility):
                continue
            if fault := _fault(check, requirement.condition, possibility):
                raise _with_cause(*fault)


def checked_function(compute: Callable[[], Number], network: BoundNetwork) -> Number:
    """A number that varies with priors. An error counts only at values that they can take."""
    if fault := _fault(compute, {}, Possibility(network)):
        raise _with_cause(*fault)
    results = outcomes(compute, is_soft=True, caught=VALUE_ERRORS)
    return piecewise((region, n) for region, n in results if not isinstance(n, Error))


def _outcomes(
    check: Callable[[], object], possibility: Possibility, region: Region = EVERYWHERE
) -> list[Outcome[object]]:
    return outcomes(check, region, is_soft=True, caught=VALUE_ERRORS, point=possibility.point)


def _passes_on(region: Region, check: Callable[[], object], possibility: Possibility) -> bool:
    """Whether a check passes all over a region. That needs no integral, and words no error."""
    with suppress(Error):
        results = _outcomes(check, possibility, region)
        return not any(isinstance(result, Error) for _, result in results)
    return False


def _fault(
    check: Callable[[], object], row: Condition, possibility: Possibility
) -> tuple[Error, Region] | None:
    """An error that a check raises on a region that can happen, and that region."""
    # A table that is unfinished, or needs a parameter's value, is refused if a query needs it.
    with suppress(NeedsValuesError, IncompleteError):
        for region, result in _outcomes(check, possibility):
            if isinstance(result, Error) and possibility.can_happen(region, row, result.span):
                return result, region
    return None


def _with_cause(error: Error, region: Region) -> Error:
    """An error that arises on a region, with the variables whose values lead there."""
    owners = sorted(str(symbol.owner) for symbol in region.symbols if symbol.owner)
    if owners and not isinstance(error, CoverageError):
        error.hints = [
            f"that is so for some values that {listed(owners)} can take; keep it in range, "
            "with min, max or if"
        ]
    return error


def _require_not_negative(
    table: DensityTable, key: Key, row: Condition, possibility: Possibility
) -> None:
    law, symbols = table.law(key), list(map(symbol_of, table.members))

    def is_below_zero() -> bool:
        return is_negative(law.height(list(map(number_of, symbols)), table.values))

    for region, result in _outcomes(is_below_zero, possibility):
        is_faulty = result is True or isinstance(result, Error)
        if is_faulty and possibility.can_happen(region.over(*symbols), row, law.span):
            fault = (
                f"has no value ({result.message})" if isinstance(result, Error) else "is negative"
            )
            raise ModelError(
                f"the density of {listed(table.members)} {fault} in part of its region",
                law.span,
                "mend the formula, or narrow the region",
            )


def _is_near_one(row_sum: Number) -> bool:
    """Whether a total has no closed form, and is within `_NEAR_ONE` of 1."""
    if not isinstance(row_sum, Symbolic) or row_sum.symbols or not row_sum.is_known_by_digits:
        return False
    return compare(row_sum, 1 - _NEAR_ONE) > 0 > compare(row_sum, 1 + _NEAR_ONE)


def _require_one(table: DensityTable, key: Key, row_sum: Number) -> None:
    """Raise an error unless a row's total is 1. This runs under `branching`."""
    value = total(part for region, part in parts_in(row_sum) if _holds(region))
    if value is not INFINITY and is_zero(without_denominators(value - 1)[0]):
        return
    hint = "divide it by that, or declare `param c` and write `c *` before it"
    if parents := sorted(str(symbol.owner) for symbol in symbols_of(row_sum) if symbol.owner):
        hint = f"it must total 1 for every value of {listed(parents)}"
    elif value is INFINITY or value == 0:
        hint = "mend the formula or its region"
    raise ModelError(
        f"the density of {listed(table.members)} totals {short_text(value)}, not 1",
        table.law(key).span,
        hint,
    )


def _holds(region: Region) -> bool:
    sides = (side for slab in region.slabs for side in slab.sides())
    return all(compare(f, 0) >= (0 if edge is Edge.CLOSED else 1) for f, edge in sides)
