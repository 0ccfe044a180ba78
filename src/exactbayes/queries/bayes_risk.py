"""bayes_error and bayes_risk: the best choice in every region, weighed by its mass."""

from functools import cached_property
from typing import TYPE_CHECKING

from exactbayes.model.core.queries import FixedState, QueryCall
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, divide, least, total
from exactbayes.numbers.terms import Value
from exactbayes.queries.answers import single
from exactbayes.queries.context import Context
from exactbayes.queries.decisions import policy_of
from exactbayes.queries.loading import answerer
from exactbayes.queries.question import Question

if TYPE_CHECKING:
    from exactbayes.queries.decision_rule import DecisionRule


class BayesRisk(Question):
    """`bayes_error` and `bayes_risk`: the expected loss of the best decision rule.

    If a bare variable has no list of states, the answer comes from the `rule`. If not, it is a sum
    over regions, each of which is a state of the bare variables.
    """

    rule: "DecisionRule | None" = None

    def __init__(self, context: Context, call: QueryCall) -> None:
        self.all_conditions = context.conditions(call.given)
        super().__init__(context, call, self.all_conditions.only("event", "do", "likelihood"))
        self.variable: Variable = call.subjects.variables[0]
        self.policy = policy_of(context, call)
        self.observed = [
            c.variable for c in call.given if isinstance(c, FixedState) and c.state is None
        ]
        if self.given.bare:
            raise self.misuse("an intervention has no probability to average by, so give its state")
        if self.variable in self.observed:
            raise self.misuse(f"{self.variable} is on both sides of the bar")
        if any(variable.is_numeric for variable in self.observed):
            self.table = single(self.attempt(self._by_rule))
        else:
            self.inferred = self.posterior([*self.observed, self.variable])
            self.table = single(self.attempt(self._by_regions))

    def _by_rule(self) -> Value:
        rule: DecisionRule = answerer("decision_rule.DecisionRule")(
            self.context, self.given, self.variable, self.policy, self.observed
        )
        self.rule = rule
        return rule.lost

    def _by_regions(self) -> Value:
        lost = total(least(self.policy.risks(weights)) for weights in self.weights.values())
        return divide(lost, self.inferred.denominator.weights[()])

    @cached_property
    def weights(self) -> dict[Key, list[Number]]:
        """The weight of each of the subject's states, by region."""
        by_region: dict[Key, list[Number]] = {}
        for key, weight in self.inferred.row(()).items():
            by_region.setdefault(key[:-1], [0] * self.variable.size)[key[-1]] = weight
        return by_region
