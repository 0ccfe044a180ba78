"""Means of long sums, and of what varies with real variables or endless counts."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import cast

from exactbayes.inference.empty_rows import GapTrials
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.expressions import Aggregate, Expression, form_of, variables_in
from exactbayes.model.network.conditionals import StatedTable
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import SUM
from exactbayes.model.network.named_tables import NamedTable
from exactbayes.model.network.network import BoundNetwork
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Infinity, Number, Rank, divide, is_zero, symbols_of


def alike_terms(
    sum: Expression, network: BoundNetwork, is_free: bool
) -> list[tuple[Expression, int]]:
    """The terms of a `sum` or a `count`, each with how many are known to have its mean.

    Where the query `is_free` of conditions, variables with one table or of one draw can be swapped.
    """
    if not (isinstance(sum, Aggregate) and sum.monoid == SUM):
        return []
    kinds: dict[Hashable, int] = {}

    @cache
    def kind(variable: Variable) -> int:
        table, signature = network.conditionals[variable], cast(Hashable, variable)
        if isinstance(table, DrawnTable) and table.draw.is_ordered:
            signature = table.draw
        elif isinstance(table, NamedTable):
            signature = table.parents, table.contents
        elif isinstance(table, StatedTable):
            signature = table.parents, tuple(map(table.row, keys(table.parents)))
        return kinds.setdefault(signature, len(kinds))

    groups: dict[Hashable, list[Expression]] = {}
    for place, item in enumerate(sum.items):
        variables = variables_in([item])
        item_kinds = set(map(kind, variables)) if is_free else set()
        key = (item_kinds.pop(), form_of(item, variables)) if len(item_kinds) == 1 else place
        groups.setdefault(key, []).append(item)
    return [(items[0], len(items)) for items in groups.values()]


def varies_with_gaps(inferred: Posterior, value: Callable[[Key], Number], row: Key) -> bool:
    """Whether the mean of a function of the targets changes with the undefined rows.

    The targets' distribution does not settle that, since the function varies within their states.
    """
    empty_rows = inferred.empty_rows
    if not empty_rows.passes_through_a_gap(row + key for key in inferred.possible_targets[row]):
        return False
    if not (trials := empty_rows.trials):
        return True
    sums, masses = weighted_sums(inferred, value, trials), empty_rows.denominator_by_trial.weights
    (first_sum, first_mass), *others = (
        (sums.get(row + trial, 0), masses.get(row + trial, 0)) for trial in keys(trials.picks)
    )
    return any(not is_zero(part * first_mass - first_sum * mass) for part, mass in others)


def weighted_sums(
    inferred: Posterior, value: Callable[[Key], Number], trials: GapTrials | None = None
) -> dict[Key, Number]:
    """For each condition, and any trial, its probability times a function of the targets' mean.

    It is `INFINITY` unless the integral or the sum of the size of each term converges. A function
    that is given piece by piece must not change its sign.
    """
    split = len(inferred.conditions)
    picks, kept, gaps = trials or GapTrials((), Evidence(), inferred.gaps)
    possible = dict.fromkeys(key[split:] for key in inferred.numerator.weights)
    values = {key: weight for key in possible if (weight := value(key)) != 0}

    def sums(function: dict[Key, Number]) -> dict[Key, Number]:
        weighing = Evidence(factors=(Factor(inferred.targets, function),))
        evidence = inferred.joint_evidence.joined(kept, weighing)
        joint = inferred.engine.joint(inferred.conditions + picks, evidence, gaps)
        return {row: divide(w, joint.scale) for row, w in inferred.narrowed(joint).weights.items()}

    found = sums(values)
    if bounds := _size_bounds(inferred, values):
        found |= {row: size for row, size in sums(bounds).items() if isinstance(size, Infinity)}
    return found


def _size_bounds(inferred: Posterior, values: dict[Key, Number]) -> dict[Key, Number]:
    """Bounds on the size of a function, unless its mean evidently converges absolutely."""
    from exactbayes.inference.integration.convergence import (
        has_every_moment,
        is_polynomial,
        size_bound,
    )

    varying = {key: value for key, value in values.items() if symbols_of(value)}
    if any(getattr(value, "rank", None) is Rank.PIECEWISE for value in varying.values()):
        return {}
    factors = (factor for _, factor in inferred.numerator_source.sourced_factors)
    if all(map(is_polynomial, varying.values())) and has_every_moment(inferred.tables, factors):
        return {}
    return {key: size_bound(value) for key, value in varying.items()}
