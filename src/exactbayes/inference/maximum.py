"""The jointly most probable assignments, by elimination with `max` in place of a sum.

The search goes down from the last bucket to find the cells that a winner could use, and comes back
up to settle them exactly. It is guided by `estimates` in floats, or else by the exact maxima.
"""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from operator import itemgetter
from typing import NamedTuple

from exactbayes.base import limits
from exactbayes.inference.costs import WORK_PER_CELL
from exactbayes.inference.elimination import Elimination, SourcedFactor, take_step
from exactbayes.inference.engine import NUMPY_IMPORT, Engine, arrays_of, has_arrays
from exactbayes.inference.kernel import UNIT, contract, picker
from exactbayes.inference.plan import Bucket, buckets_of
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, compare, is_zero, product

_SHOWN_TIES = 10
_WORK_PER_ESTIMATE = 2


class _CellMaximum(NamedTuple):
    """A cell's greatest product, the ways to it, and how many of them each state starts."""

    weight: Number
    ways: int
    states: dict[Key, int]


def most_probable(engine: Engine, elimination: Elimination) -> tuple[Factor, int]:
    """The joint where it is greatest, and at how many assignments.

    Where very many tie, the factor has only a few of them.
    """
    variables, allowed = elimination.keep, elimination.evidence.allowed
    states = {v: sorted(allowed.get(v, range(v.size))) for v in variables}
    fixed = {
        v: min(possible)
        for v, possible in allowed.items()
        if len(possible) == 1 and v not in states
    }
    sourced_factors = elimination.sourced_factors
    if any(
        v not in states and v not in fixed for _, factor in sourced_factors for v in factor.scope
    ):
        sourced_factors = _summed(engine, elimination)
    buckets = buckets_of(
        [factor.scope for _, factor in sourced_factors], {v: len(states[v]) for v in states}
    )
    cells = sum(prod(len(states[v]) for v in bucket.removed + bucket.scope) for bucket in buckets)
    factors, work = [factor for _, factor in sourced_factors], _WORK_PER_ESTIMATE * cells
    is_worth_arrays = has_arrays(sourced_factors) or cells * WORK_PER_CELL > NUMPY_IMPORT
    if is_worth_arrays and work <= engine.max_work and (arrays := arrays_of(sourced_factors)):
        from exactbayes.inference.estimates import near_best

        candidates = near_best(arrays, buckets, states, fixed)
    else:
        plain = Elimination(sourced_factors, elimination.evidence, variables)
        plan = plain.begin_plan().finish(())
        engine.require_affordable(plan.work, plan)
        candidates = _truly_best(plain.factors, buckets)
    best = _settled(engine, buckets, factors, fixed, candidates)
    weight, ways, _ = best[-1][()]
    listed = ways if ways * len(variables) <= limits.TIED_STATES else min(ways, _SHOWN_TIES)
    winners = sorted(_winner(buckets, best, rank, variables) for rank in range(listed))
    return Factor(variables, dict.fromkeys(winners, weight), elimination.scale), ways


def _summed(engine: Engine, elimination: Elimination) -> list[SourcedFactor]:
    """Factors over just the variables that are kept."""
    plan = elimination.begin_plan()
    plan.eliminate(set(elimination.keep))
    engine.require_affordable(plan.work, plan)
    factors = elimination.factors[: plan.given]
    for step in plan.steps:
        factors.append(take_step(step, factors))
    return [(None, factors[index]) for index in plan.unused]


def _truly_best(
    factors: Sequence[Factor], buckets: Sequence[Bucket]
) -> Callable[[int, Key], list[Key]]:
    """Each cell's best choices, in any kind of number, and with no time spent on zeros."""
    maxima: list[Factor] = []
    choices: list[dict[Key, list[Key]]] = []
    for removed, scope, factor_indexes, earlier in buckets:
        joint, parts = UNIT, [*(factors[i] for i in factor_indexes), *(maxima[i] for i in earlier)]
        for part in sorted(parts, key=lambda part: len(part.weights)):
            joint = contract(joint, part, tuple(dict.fromkeys(joint.scope + part.scope)))
        most: dict[Key, Number] = {}
        best_choices: dict[Key, list[Key]] = {}
        choices.append(best_choices)
        choice_of, key_of = picker(joint.scope, removed), picker(joint.scope, scope)
        for cell, weight in sorted(joint.weights.items(), key=itemgetter(0)):
            key = key_of(cell)
            order = compare(weight, most[key]) if key in most else 1
            if order > 0:
                most[key], best_choices[key] = weight, []
            if order >= 0:
                best_choices[key].append(choice_of(cell))
        maxima.append(Factor(scope, most))
    return lambda place, key: choices[place].get(key, [])


def _settled(
    engine: Engine,
    buckets: Sequence[Bucket],
    factors: Sequence[Factor],
    fixed: Mapping[Variable, int],
    candidates: Callable[[int, Key], list[Key]],
) -> list[dict[Key, _CellMaximum]]:
    """For each bucket, the exact maxima of the cells that a winner could use."""
    # For each cell to settle: each choice, its own factors' product, and the cells it leads to.
    options: list[dict[Key, list[tuple[Key, Number, list[Key]]]]] = [{} for _ in buckets]
    options[-1][()], work = [], 0
    for place, (removed, scope, factor_indexes, earlier) in reversed(list(enumerate(buckets))):
        observed = tuple(
            {v: None for index in factor_indexes for v in factors[index].scope if v in fixed}
        )
        whole, tail = removed + scope + observed, tuple(map(fixed.__getitem__, observed))
        tables = [(factors[i].weights.get, picker(whole, factors[i].scope)) for i in factor_indexes]
        parts = [(options[i], picker(whole, buckets[i].scope)) for i in earlier]
        work += WORK_PER_CELL * len(options[place])
        if work > engine.max_work:
            engine.refuse(work, "too many assignments all but tie")
        for key, choices in options[place].items():
            for choice in candidates(place, key):
                full = choice + key + tail
                weight = product([get(pick(full), 0) for get, pick in tables])
                if not is_zero(weight):
                    keys = [pick(full) for _, pick in parts]
                    choices.append((choice, weight, keys))
                    for (pending, _), part in zip(parts, keys):
                        pending.setdefault(part, [])
    best: list[dict[Key, _CellMaximum]] = []
    for bucket, cells in zip(buckets, options):
        best.append({})
        for key, choices in cells.items():
            most: Number = 0
            states: dict[Key, int] = {}
            for choice, weight, keys in choices:
                ways = 1
                for index, part in zip(bucket.earlier, keys):
                    weight, ways = weight * best[index][part][0], ways * best[index][part][1]
                if not ways:
                    continue
                order = compare(weight, most) if states else 1
                if order > 0:
                    most, states = weight, {choice: ways}
                elif order == 0:
                    most, states = weight, states | {choice: ways}
            best[-1][key] = _CellMaximum(most, sum(states.values()), states)
    return best


def _winner(
    buckets: Sequence[Bucket],
    best: Sequence[Mapping[Key, _CellMaximum]],
    rank: int,
    variables: Sequence[Variable],
) -> Key:
    """The most probable assignment that has this rank among those that tie.

    The ways through a cell are numbered by its state, and then by those through its parts.
    """
    assignment: dict[Variable, int] = {}

    def cell(place: int) -> _CellMaximum:
        return best[place][tuple(map(assignment.__getitem__, buckets[place].scope))]

    pending = [(len(buckets) - 1, rank)]
    for place, rest in pending:
        for choice, ways in cell(place).states.items():
            if rest < ways:
                assignment.update(zip(buckets[place].removed, choice))
                break
            rest -= ways
        for part in buckets[place].earlier:
            rest, part_rank = divmod(rest, cell(part).ways)
            pending.append((part, part_rank))
    return tuple(map(assignment.__getitem__, variables))
