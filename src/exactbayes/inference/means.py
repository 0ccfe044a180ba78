"""Means of long sums, and of what varies even within one state: in a region, or with a prior."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import cast

from exactbayes.inference.empty_rows import GapTrials
from exactbayes.inference.evidence import Evidence, unconstrained
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.expressions import Aggregate, Expression, form_of, variables_in
from exactbayes.model.network.conditionals import StatedTable
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import SUM
from exactbayes.model.network.network import BoundNetwork
from exactbayes.model.network.polynomials import Monomial, Polynomial, terms_of
from exactbayes.model.network.variable import Key, Variable, combinations, keys
from exactbayes.numbers.arithmetic import Number, Symbolic, divide, is_zero, total


def has_plain_values(network: BoundNetwork, values: Iterable[Number]) -> bool:
    """Whether no value varies within its state, as one in a region or with a prior does."""
    symbolic = (value for value in values if isinstance(value, Symbolic))
    return not any(
        isinstance(value, Polynomial) or network.priors.keys() & set(value.names())
        for value in symbolic
    )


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

    Each power of a region's variable takes one elimination, in which its table holds moments.
    """
    split, engine = len(inferred.conditions), inferred.engine
    picks, kept, gaps = trials or GapTrials((), Evidence(), inferred.gaps)
    coefficients: dict[frozenset[object], tuple[Monomial, dict[Key, Number]]] = {}
    for key in dict.fromkeys(key[split:] for key in inferred.numerator.weights):
        for monomial, coefficient in terms_of(value(key)).items():
            powers = frozenset((region.variable, power) for region, power in monomial)
            coefficients.setdefault(powers, (monomial, {}))[1][key] = coefficient
    sums: dict[Key, Number] = {}
    for monomial, by_target in coefficients.values():
        tables = ((engine.network.stand_ins[region.variable], power) for region, power in monomial)
        filled = {**gaps, **{table: table.weighted(power) for table, power in tables}}
        if combinations(inferred.targets) == 1:
            # With one formula for every case, only this term's own variables matter.
            evidence = inferred.evidence.joined(unconstrained(t.variable for t in filled))
            weighing = Factor((), {(): total(by_target.values())})
        else:
            evidence, weighing = inferred.joint_evidence, Factor(inferred.targets, by_target)
        evidence = evidence.joined(kept, Evidence(factors=(weighing,)))
        _, weights, scale = engine.joint(inferred.conditions + picks, evidence, filled)
        for row, weight in weights.items():
            sums[row] = sums.get(row, 0) + divide(weight, scale)
    return sums
