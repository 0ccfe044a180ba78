"""decide, error, risk and MEU: the best choice for each row of the conditions."""

from collections.abc import Sequence

from exactbayes.base.errors import QueryError
from exactbayes.base.text import listed, state_text
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import MOST_TERMS, Grid, Page, Step
from exactbayes.model.network.network import Loss
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, compare, divide, least, total
from exactbayes.numbers.terms import (
    Actions,
    CompoundTerm,
    Part,
    State,
    Term,
    Undefined,
    Value,
    probability,
)
from exactbayes.queries.answers import AnswerColumn
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question, write_undefined

# More than this would bury the decision itself.
_MOST_COLUMNS = 6
_MOST_ACTIONS = 30
_LONGEST_CONDITION = 15


class Policy:
    """How to choose among actions, which under 0-1 loss are the variable's own states."""

    def __init__(self, variable: Variable, loss: Loss | None) -> None:
        self.costs = loss and loss.costs
        self.actions: Sequence[str] = list(self.costs or variable.states)
        self.is_utility = bool(loss and loss.is_utility)
        self.measure = "expected utility" if self.is_utility else "risk"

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
        return tuple(index for index, risk in enumerate(risks) if not compare(risk, lowest))

    def decision(self, weights: Sequence[Number]) -> Actions:
        """The actions of least risk, by name."""
        return Actions(tuple(self.actions[index] for index in self.best(weights)))

    def write_risks(
        self, page: Page, probabilities: Sequence[Number], given: Sequence[Part]
    ) -> list[Number]:
        """Write each action's risk or expected utility, and return those."""
        risks = list(map(self.shown, self.risks(probabilities)))
        if not self.costs:
            page.remark("Every mistake costs 1, so a choice risks the chance that it is wrong.")
        for index, action in page.first(enumerate(self.actions), MOST_TERMS, "action"):
            if self.costs:
                payoffs = map(self.shown, self.costs[action])
                terms = [CompoundTerm("*", factors) for factors in zip(payoffs, probabilities)]
            else:
                terms = [CompoundTerm("-", (1, probabilities[index]))]
            name = probability([State(action)], given, "EU" if self.is_utility else "R")
            page.sum(name, terms, risks[index], result=True)
        return risks


def policy_of(context: Context, call: QueryCall) -> Policy:
    """The policy that a call decides by. An error is always counted under 0-1 loss."""
    loss = context.network.losses.get(call.subjects[0])
    has_utility = any(block.is_utility for block in context.network.losses.values())
    if call.function == "MEU" and not (loss and has_utility):
        if loss:
            hint = "ask for `risk`"
        else:
            hint = "add a block `utility { ... }`, with a row for each action"
        raise QueryError(f"`MEU` needs a utility for {call.subjects[0]}", call.span, hint)
    if "risk" in call.function and has_utility:
        raise QueryError(
            f"`{call.function}` needs a loss, and this model has a utility",
            call.span,
            "ask for `MEU` or `VPI`",
        )
    return Policy(call.subjects[0], None if "error" in call.function else loss)


class Decision(Question):
    """`decide`, `error`, `risk` and `MEU`: the best action, or its expected loss or utility."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.variable: Variable = call.subjects[0]
        self.policy = policy_of(context, call)
        self.inferred = self.posterior([self.variable])
        self._decides = call.function == "decide"
        self.table = self.tabulate(self.inferred, self._choose)

    def _choose(self, row: Key) -> Value:
        weights = [self.inferred.weight(row, (state,)) for state in range(self.variable.size)]
        if self._decides:
            return self.policy.decision(weights)
        lowest = least(self.policy.risks(weights))
        return self.policy.shown(divide(lowest, self.inferred.bottom.weights[row]))

    def _probabilities(self, row: Key) -> list[Number]:
        return [self.inferred.probability(row, (state,)) for state in range(self.variable.size)]

    def _scores(self, row: Key) -> Sequence[Value]:
        """What a decision goes by: the actions' risks, or the states' probabilities."""
        if isinstance(decision := self.table.cells[row], Undefined):
            return [decision] * len(self.policy.actions)
        probabilities = self._probabilities(row)
        if not self.policy.costs:
            return probabilities
        return list(map(self.policy.shown, self.policy.risks(probabilities)))

    def columns(self) -> Sequence[AnswerColumn]:
        if not (self._decides and self.table.variables):
            return ()
        decision = AnswerColumn("decision", self.table)
        if len(self.policy.actions) > _MOST_COLUMNS:
            return [decision]
        given = self.given.terms if len(str(self.given)) <= _LONGEST_CONDITION else ["…"]
        actions = self.policy.actions
        headings: list[Term]
        if self.policy.costs:
            headings = [f"{self.policy.measure} of {state_text(action)}" for action in actions]
        else:
            headings = [probability([self.variable.fixed(s)], given) for s in range(len(actions))]
        scores = zip(*map(self._scores, self.table.cells))
        tables = (
            self.table._replace(cells=dict(zip(self.table.cells, column))) for column in scores
        )
        return [*map(AnswerColumn, headings, tables), decision]

    def details(self) -> Sequence[Step]:
        if not self._decides or self.table.variables or len(self.policy.actions) > _MOST_ACTIONS:
            return ()
        headings = (
            ("action", self.policy.measure)
            if self.policy.costs
            else (self.variable.term, "probability")
        )
        return [Grid(headings, tuple(zip(map(State, self.policy.actions), self._scores(()))), 1)]

    def derive(self, page: Page) -> None:
        from exactbayes.explain.methods import write_probability
        from exactbayes.explain.problem import ProbabilityProblem, TargetEvent

        states = [TargetEvent([self.variable.fixed(s)], [(s,)]) for s in range(self.variable.size)]
        for row, value in page.first(self.table.cells.items()):
            given = self.given.at(row)
            if write_undefined(page, given, [value]):
                continue
            write_probability(page, ProbabilityProblem(self.inferred, self.given, row, states))
            page.heading(f"{self.policy.measure.capitalize()} of each action{self.suffix(row)}")
            risks = self.policy.write_risks(page, self._probabilities(row), given.terms)
            page.heading(f"Verdict{self.suffix(row)}")
            if isinstance(value, Actions):
                best, tied = listed(map(State, value.names)), len(value.names) > 1
                verdict = f"actions {best} tie for" if tied else f"action {best} has"
                aim = f"{'greatest' if self.policy.is_utility else 'least'} {self.policy.measure}"
                page.remark(f"Given {str(given) or 'nothing'}, the {verdict} the {aim}.")
            else:
                name = probability([self.variable.term], given.terms, self.call.function)
                pick = "max" if self.policy.is_utility else "min"
                lowest = [CompoundTerm(pick, tuple(risks))] if 1 < len(risks) <= MOST_TERMS else []
                page.equation(name, *lowest, value, result=True)
