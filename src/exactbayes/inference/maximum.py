"""The jointly most probable assignments, by elimination with `max` in place of a sum."""

import operator
from collections.abc import Sequence

from exactbayes.inference.engine import Engine, prepare, take_step
from exactbayes.inference.evidence import Evidence, observing
from exactbayes.inference.kernel import UNIT, contract, restrict
from exactbayes.inference.plan import Step
from exactbayes.network.factor import Factor
from exactbayes.network.variable import Key, Variable
from exactbayes.numbers import Number, compare, greatest, product


def most_probable(engine: Engine, variables: Sequence[Variable], evidence: Evidence) -> Factor:
    """P(variables, evidence) at just those assignments where it is greatest."""
    factors, _, plan = prepare(engine.factors(variables, evidence), evidence, variables)
    given = len(factors)
    plan.eliminate(set(variables))
    sums = len(plan.steps)
    plan.finish(())
    engine.require_affordable(plan)
    scale = product(factor.scale for factor in factors)
    for number, step in enumerate(plan.steps):
        factors.append(take_step(step, factors, operator.add if number < sums else _greater))
    best = factors[-1].weights.get(())
    winners: list[dict[Variable, int]] = [] if best is None else [{}]
    for number in reversed(range(sums, len(plan.steps))):
        winners = _extended(winners, plan.steps[number], factors, factors[given + number])
        engine.require_rows(len(winners), "its answer would have {} tied rows or more")
    found = sorted(tuple(winner[variable] for variable in variables) for winner in winners)
    return Factor(tuple(variables), dict.fromkeys(found, best or 0), scale)


def _greater(one: Number, other: Number) -> Number:
    return greatest([one, other])


def _extended(
    winners: list[dict[Variable, int]], step: Step, factors: Sequence[Factor], result: Factor
) -> list[dict[Variable, int]]:
    """Undo one step: add each choice of its removed variables that attains its maximum."""
    choices: dict[Key, list[Key]] = {}
    extended = []
    for winner in winners:
        key = tuple(winner[variable] for variable in result.scope)
        if key not in choices:
            fixed = observing(result.scope, key).allowed
            left, right, *_ = *(restrict(factors[i], fixed, ()) for i in step.inputs), UNIT
            options = contract(left, right, step.removed).weights
            choices[key] = [k for k, w in options.items() if compare(w, result.weights[key]) == 0]
        *others, last = choices[key]
        extended += [winner | dict(zip(step.removed, choice)) for choice in others]
        winner.update(zip(step.removed, last))
        extended.append(winner)
    return extended
