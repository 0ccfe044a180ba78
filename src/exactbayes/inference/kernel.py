"""The plain arithmetic of factors: dictionaries of whatever can be added and multiplied."""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, total

UNIT = Factor((), {(): 1})


def picker(scope: Sequence[Variable], wanted: Sequence[Variable]) -> Callable[[Key], Key]:
    """A function from a key over `scope` to the key over `wanted`."""
    places = [scope.index(variable) for variable in wanted]
    if len(places) > 1:
        return operator.itemgetter(*places)
    return operator.itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def restrict(
    factor: Factor, allowed: Mapping[Variable, frozenset[int]], keep: Collection[Variable]
) -> Factor:
    """Drop the states that are ruled out, and the variables left with one state, unless kept."""
    weights = factor.weights
    scope = []
    for place, variable in enumerate(factor.scope):
        states = allowed.get(variable)
        if states is not None:
            weights = {key: weight for key, weight in weights.items() if key[place] in states}
        if states is None or len(states) > 1 or variable in keep:
            scope.append(variable)
    if len(scope) < len(factor.scope):
        pick = picker(factor.scope, scope)
        weights = {pick(key): weight for key, weight in weights.items()}
    return Factor(tuple(scope), weights, factor.scale)


def contract(left: Factor, right: Factor, scope: tuple[Variable, ...]) -> Factor:
    """The product of two factors' weights, with every variable outside `scope` summed away.

    Scales are left to the caller, who can multiply them all at once.
    """
    shared = [variable for variable in left.scope if variable in right.scope]
    left_part, right_part = picker(left.scope, shared), picker(right.scope, shared)
    pick = picker(left.scope + right.scope, scope)
    matches: dict[Key, list[tuple[Key, Number]]] = {}
    for item in right.weights.items():
        matches.setdefault(right_part(item[0]), []).append(item)
    weights: dict[Key, Any] = {}
    for left_key, weight in left.weights.items():
        for right_key, other in matches.get(left_part(left_key), ()):
            key = pick(left_key + right_key)
            known = weights.get(key)
            weights[key] = weight * other if known is None else known + weight * other
    return Factor(scope, weights)


def marginal(factor: Factor, scope: tuple[Variable, ...]) -> Factor:
    """`factor` over `scope`, in that order, with its other variables summed away."""
    if scope == factor.scope:
        return factor
    if not scope:
        weights = [*factor.weights.values()]
        return Factor((), {(): total(weights)} if weights else {}, factor.scale)
    return contract(factor, UNIT, scope)._replace(scale=factor.scale)
