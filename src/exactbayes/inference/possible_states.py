"""The states that evidence about a maximum, a minimum or a sum rules out for its terms."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from exactbayes.inference.evidence import Evidence
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import MONOIDS, SUM, Fold
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import are_rational

Allowed = dict[Variable, frozenset[int]]


def possible_states(evidence: Evidence, tables: Iterable[Conditional]) -> Allowed:
    """The states that the evidence allows, less some that could have no weight.

    From `max(X) = 60` it follows that no X is above 60, so no such cell of a table is needed.
    """
    defined = (table.chain for table in tables if isinstance(table, DefinedTable))
    pieces = [*evidence.factors, *(piece for chain in defined for piece in chain)]
    allowed = dict(evidence.allowed)
    factors = [p for p in pieces if isinstance(p, Factor) and len(p.scope) in (1, 2)]
    # Evidence on a fold's result is a factor on its link, or goes through the variable it defines.
    for factor in sorted(factors, key=lambda factor: len(factor.scope)):
        first, last = factor.scope[0], factor.scope[-1]
        if first.role == "link":
            keys = (key for key in factor.weights if key[-1] in allowed.get(last, key[-1:]))
            _keep(allowed, first, (key[0] for key in keys))
    for fold in pieces:
        if isinstance(fold, Fold) and fold.link in allowed:
            totals = [total for total, state in fold.results.items() if state in allowed[fold.link]]
            for variable, (low, high) in _ranges(fold, totals).items():
                values = enumerate(fold.terms[variable])
                _keep(allowed, variable, (state for state, x in values if low <= x <= high))
    return allowed


def _keep(allowed: Allowed, variable: Variable, states: Iterable[int]) -> None:
    kept = frozenset(states)
    allowed[variable] = allowed.get(variable, kept) & kept


def _ranges(fold: Fold, totals: Sequence[Any]) -> Mapping[Variable, tuple[Any, Any]]:
    """The least and the greatest that each term can be, if the fold has one of these totals."""
    numbers = [*totals, *(value for values in fold.terms.values() for value in values)]
    numbers += [] if fold.start is None else [fold.start]
    if not totals or not are_rational(numbers):
        return {}
    ends = {variable: (min(values), max(values)) for variable, values in fold.terms.items()}
    least, most = min(totals), max(totals)
    if fold.monoid == MONOIDS["max"]:
        return {variable: (low, most) for variable, (low, _) in ends.items()}
    if fold.monoid == MONOIDS["min"]:
        return {variable: (least, high) for variable, (_, high) in ends.items()}
    if fold.monoid != SUM:
        return {}
    lows, highs = (fold.start + sum(column) for column in zip(*ends.values()))
    return {v: (least - highs + high, most - lows + low) for v, (low, high) in ends.items()}
