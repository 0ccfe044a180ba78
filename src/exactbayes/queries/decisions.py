"""decide, error, risk and MEU: the best choice for each row of the conditions."""

from collections.abc import Sequence

from exactbayes.base.errors import QueryError
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.network import Loss
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, compare, divide, least, total
from exactbayes.numbers.terms import (
    Actions,
    Undefined,
    Value,
)
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question


class Policy:
    """How to choose among actions, which under 0-1 loss are the variable's own states."""

    def __init__(self, variable: Variable, loss: Loss | None) -> None:
        self.costs = loss and loss.costs
        self.actions: Sequence[str] = list(self.costs or variable.states)
        self.is_utility = bool(loss and loss.is_utility)
        self._most = 1 if loss and loss.first_wins_ties else None

    def shown(self, cost: Number) -> Number:
        """A cost or a risk as the model states it: negated, if the model gives utilities."""
        return 0 - cost if self.is_utility else cost

    def risks(self, weights: Sequence[Number]) -> list[Number]:
        """Each action's loss, summed over the states with these weights."""
        if self.costs:
            return [total(c * w for c, w in zip(row, weights)) for row in self.costs.values()]
        whole = total(weights)
        return [whole - weight for weight in weights]

    def best(self, weights: Sequence[Number]) -> tuple[int, ...]:
        """The positions of the actions of least risk."""
        risks = self.risks(weights)
        lowest = least(risks)
        best = tuple(index for index, risk in enumerate(risks) if not compare(risk, lowest))
        return best[: self._most]

    def decision(self, weights: Sequence[Number]) -> Actions:
        """The actions of least risk, by name."""
        return Actions(tuple(self.actions[index] for index in self.best(weights)))


def policy_of(context: Context, call: QueryCall) -> Policy:
    """The policy that a call decides by. An error is always counted under 0-1 loss."""
    loss = context.network.losses.get(call.subjects.variables[0])
    has_utility = any(block.is_utility for block in context.network.losses.values())
    if call.function == "MEU" and not (loss and has_utility):
        if loss:
            hint = "ask for `risk`"
        else:
            hint = "add a block `utility { ... }`, with a row for each action"
        raise QueryError(f"`MEU` needs a utility for {call.subjects.variables[0]}", call.span, hint)
    if "risk" in call.function and has_utility:
        raise QueryError(
            f"`{call.function}` needs a loss, and this model has a utility",
            call.span,
            "ask for `MEU` or `VPI`",
        )
    return Policy(call.subjects.variables[0], None if "error" in call.function else loss)


class Decision(Question):
    """`decide`, `error`, `risk` and `MEU`: the best action, or its expected loss or utility."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.variable: Variable = call.subjects.variables[0]
        self.policy = policy_of(context, call)
        self.inferred = self.posterior([self.variable])
        self.decides = call.function == "decide"
        self.table = self.tabulate(self._choose)

    def _choose(self, row: Key) -> Value:
        weights = [self.inferred.weight(row, (state,)) for state in range(self.variable.size)]
        if self.decides:
            return self.policy.decision(weights)
        lowest = least(self.policy.risks(weights))
        return self.policy.shown(divide(lowest, self.inferred.denominator.weights[row]))

    def probabilities(self, row: Key) -> list[Number]:
        """The posterior probability of each state."""
        return [self.inferred.probability(row, (state,)) for state in range(self.variable.size)]

    def scores(self, row: Key) -> Sequence[Value]:
        """What a decision goes by: the actions' risks, or the states' probabilities."""
        if isinstance(decision := self.table.cells[row], Undefined):
            return [decision] * len(self.policy.actions)
        probabilities = self.probabilities(row)
        if not self.policy.costs:
            return probabilities
        return list(map(self.policy.shown, self.policy.risks(probabilities)))
