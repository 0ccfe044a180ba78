"""decide, error and risk, and their means over all that could be observed."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from exactbayes.network.conditionals import Row
from exactbayes.network.variable import Key, Variable, probability_text
from exactbayes.numbers import Number, compare, divide, least, total
from exactbayes.queries.answers import Actions, Code, Column, Grid, Step, Undefined, Value, single
from exactbayes.queries.conditions import Conditions
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question
from exactbayes.syntax.nodes import Call
from exactbayes.text import state_text

# More columns than this would bury the decision itself.
_MOST_COLUMNS = 6


class _Choice(Question):
    """A choice among actions, which under 0-1 loss are the subject's own states."""

    usage = "NAME(G | S, T=1)"

    def __init__(self, context: Context, call: Call) -> None:
        super().__init__(context, call)
        self.variable: Variable = self.subject()
        self.conditions = self.given()
        loss = context.network.losses.get(self.variable)
        ignores_loss = call.function.text.endswith("error")
        self.costs: Mapping[str, Row] | None = None if ignores_loss or not loss else loss.costs
        self.actions: Sequence[str] = list(self.costs or self.variable.states)

    def risks(self, weights: Sequence[Number]) -> list[Number]:
        """Each action's loss, summed over the states with these weights."""
        if self.costs:
            return [total(c * w for c, w in zip(row, weights)) for row in self.costs.values()]
        whole = total(weights)
        return [whole - weight for weight in weights]

    def best(self, weights: Sequence[Number]) -> Actions:
        risks = self.risks(weights)
        lowest = least(risks)
        return Actions(
            tuple(a for a, risk in zip(self.actions, risks) if not compare(risk, lowest))
        )


class Decision(_Choice):
    """`decide`, `error` and `risk`: one choice for each row of the conditions."""

    def __init__(self, context: Context, call: Call) -> None:
        super().__init__(context, call)
        self.inferred = self.posterior([self.variable], self.conditions)
        compute = self._decision if call.function.text == "decide" else self._least_risk
        self.table = self.tabulate(self.inferred, self.conditions, compute)

    def weights(self, row: Key) -> list[Number]:
        return [self.inferred.weight(row, (state,)) for state in range(self.variable.size)]

    def probabilities(self, row: Key) -> list[Number]:
        return [self.inferred.probability(row, (state,)) for state in range(self.variable.size)]

    def _decision(self, row: Key) -> Value:
        return self.best(self.weights(row))

    def _least_risk(self, row: Key) -> Value:
        return divide(least(self.risks(self.weights(row))), self.inferred.bottom.weights[row])

    def _scores(self) -> tuple[list[str], dict[Key, Sequence[Value]]]:
        """What each row's decision goes by: the actions' risks, or the states' probabilities."""
        if self.costs:
            headings = [f"risk of {state_text(action)}" for action in self.actions]
        else:
            given = self.conditions.text() if len(self.conditions.text()) < 16 else "…"
            states = map(self.variable.fixed, range(self.variable.size))
            headings = [probability_text(state, given) for state in states]
        scores: dict[Key, Sequence[Value]] = {}
        for row, decision in self.table.cells.items():
            if isinstance(decision, Undefined):
                scores[row] = [decision] * len(headings)
            else:
                probabilities = self.probabilities(row)
                scores[row] = self.risks(probabilities) if self.costs else probabilities
        return headings, scores

    def columns(self) -> tuple[Column, ...]:
        if self.call.function.text != "decide" or not self.table.variables:
            return ()
        decision = Column("decision", self.table)
        if len(self.actions) > _MOST_COLUMNS:
            return (decision,)
        headings, scores = self._scores()
        return *(
            Column(heading, self.table._replace(cells={row: scores[row][i] for row in scores}))
            for i, heading in enumerate(headings)
        ), decision

    def details(self) -> tuple[Step, ...]:
        if self.call.function.text != "decide" or self.table.variables:
            return ()
        headings = ("action", "risk") if self.costs else (Code(str(self.variable)), "probability")
        rows = zip((Code(state_text(action)) for action in self.actions), self._scores()[1][()])
        return (Grid(headings, tuple(rows), labels=1),) if len(self.actions) <= 30 else ()


class BayesRisk(_Choice):
    """`bayes_error` and `bayes_risk`: the best choice in every region, weighed by its mass."""

    def __init__(self, context: Context, call: Call) -> None:
        super().__init__(context, call)
        self.observed = self.conditions.bare
        if any(clause.bare for clause in self.conditions.only("do").clauses):
            raise self.misuse("an intervention has no probability to average by, so give its state")
        if self.variable in self.observed:
            raise self.misuse(f"{self.variable} is on both sides of the bar")
        self.events: Conditions = self.conditions.only("event", "do", "likelihood")
        self.inferred = self.posterior([*self.observed, self.variable], self.events)
        self.table = single(self.attempt(self.inferred, self.events, (), self._mean))

    @cached_property
    def regions(self) -> dict[Key, list[Number]]:
        """For each possible state of the bare variables, the weight of each of the subject's."""
        regions: dict[Key, list[Number]] = {}
        for key, weight in self.inferred.row(()).items():
            regions.setdefault(key[:-1], [0] * self.variable.size)[key[-1]] = weight
        return regions

    def _mean(self) -> Value:
        lost = total(least(self.risks(weights)) for weights in self.regions.values())
        return divide(lost, self.inferred.bottom.weights[()])
