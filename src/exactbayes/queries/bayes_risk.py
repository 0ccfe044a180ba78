"""bayes_error and bayes_risk: the best choice in every region, weighed by its mass."""

from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from exactbayes.base.errors import QueryError
from exactbayes.base.text import name_text
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.kernel import picker
from exactbayes.model.core.queries import FixedState, QueryCall
from exactbayes.model.features.normal import Normal
from exactbayes.model.network.conditionals import require_finished
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, Symbolic, Values, compare, divide, least, total
from exactbayes.numbers.terms import (
    Interval,
    Value,
)
from exactbayes.queries.answers import single
from exactbayes.queries.context import Context
from exactbayes.queries.decisions import Policy, policy_of
from exactbayes.queries.question import Question


class Stretch(NamedTuple):
    """A range of a normal feature in which one action is best, and what that loses there."""

    region: Key
    interval: Interval
    action: int
    lost: Number


class BayesRisk(Question):
    """`bayes_error` and `bayes_risk`: the expected loss of the best decision rule.

    A region is a state of the bare variables. `normal` is a bare normal feature's table.
    """

    def __init__(self, context: Context, call: QueryCall) -> None:
        measured = [c for c in call.given if isinstance(c, FixedState) and c.variable.kind]
        self.all_conditions = context.conditions([c for c in call.given if c not in measured])
        super().__init__(context, call, self.all_conditions.only("event", "do", "likelihood"))
        self.variable: Variable = call.subjects.variables[0]
        self.policy = policy_of(context, call)
        self.observed = self.all_conditions.bare
        if any(clause.variable in context.network.stand_ins for clause in measured):
            raise self.misuse("a normal feature that is averaged over cannot be compared too")
        if len(measured) > 1:
            raise self.misuse("the error over more than one normal feature has no closed form")
        if self.given.bare:
            raise self.misuse("an intervention has no probability to average by, so give its state")
        if self.variable in self.observed:
            raise self.misuse(f"{self.variable} is on both sides of the bar")
        tables = [context.network.conditionals[clause.variable] for clause in measured]
        require_finished(tables)
        self.normal = next((table for table in tables if isinstance(table, Normal)), None)
        if tables and not self.normal:
            raise self.misuse(f"the error over {tables[0].variable} has no closed form")
        parents, undefined_cases = (
            (self.normal.parents, self.normal.undefined_cases) if self.normal else ((), ())
        )
        targets = dict.fromkeys([*self.observed, self.variable, *parents])
        self.inferred = self.posterior(
            list(targets), None, Evidence(undefined_cases=undefined_cases)
        )
        self.table = single(self.attempt(self._mean))

    def _mean(self) -> Value:
        if self.normal:
            lost = total(stretch.lost for stretch in self.stretches)
        else:
            lost = total(least(self.policy.risks(rows[()])) for rows in self.weights.values())
        return divide(lost, self.inferred.denominator.weights[()])

    @cached_property
    def weights(self) -> dict[Key, dict[Key, list[Number]]]:
        """The weight of each of the subject's states, by region and by the normal's row."""
        count = len(self.observed)
        pick = picker(self.inferred.targets, self.normal.parents if self.normal else ())
        by_region: dict[Key, dict[Key, list[Number]]] = {}
        for key, weight in self.inferred.row(()).items():
            rows = by_region.setdefault(key[:count], {})
            rows.setdefault(pick(key), [0] * self.variable.size)[key[count]] = weight
        return by_region

    @cached_property
    def stretches(self) -> list[Stretch]:
        """The ranges of the normal feature, region by region."""
        assert self.normal
        return [
            Stretch(region, *stretch)
            for region, rows in self.weights.items()
            for stretch in _best_stretches(self.normal, rows, self.policy)
        ]


def _best_stretches(
    table: Normal, weights: dict[Key, list[Number]], policy: Policy
) -> list[tuple[Interval, int, Number]]:
    """Each interval of a normal feature, with its best action and what that loses there.

    `weights` holds, for each row of the feature's table, the weight of each true state.
    """
    from exactbayes.numbers.symbolic.normal_curve import density, normal_below
    from exactbayes.numbers.symbolic.probing import parameter_pieces

    costs = {key: policy.risks(state_weights) for key, state_weights in weights.items()}
    rows, name, actions = table.rows, table.variable.name, range(len(policy.actions))
    numbers = [number for key in costs for number in (*costs[key], *rows[key])]
    symbols = (symbol for n in numbers if isinstance(n, Symbolic) for symbol in n.names())
    if (symbol := next(symbols, None)) is not None:
        free = name_text(symbol)
        message = f"the error along {table.variable} has no closed form in {free}"
        raise QueryError(message, help=f"give it a value, as with `where {free} = ...`")

    def normal_mass(
        mean: Number, variance: Number, low: Number | None, high: Number | None
    ) -> Number:
        below = 0 if low is None else normal_below(mean, variance, low)
        return (1 if high is None else normal_below(mean, variance, high)) - below

    def best(point: Values) -> int:
        curves = {key: density(*rows[key], point[name]) for key in costs}
        scores = [total(risks[a] * curves[key] for key, risks in costs.items()) for a in actions]
        lowest = least(scores)
        return next(action for action in actions if not compare(scores[action], lowest))

    ranges = (p for p in parameter_pieces([name], best) if not p.is_point)
    stretches = []
    for action, group in groupby(ranges, lambda piece: piece.outcome):
        run = list(group)
        low, high = run[0].low, run[-1].high
        lost = total(
            risks[action] * normal_mass(*rows[key], low, high) for key, risks in costs.items()
        )
        stretches.append((Interval(low, high, False, False), action, lost))
    return stretches
