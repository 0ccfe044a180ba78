"""LR: how much likelier some evidence is under one hypothesis than under another."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from exactbayes.inference.conditions import Condition, Conditions
from exactbayes.inference.evidence import Evidence
from exactbayes.model.core.expressions import parameters_in, variables_in
from exactbayes.model.core.queries import EventClause, Measurement, QueryCall
from exactbayes.model.network.conditionals import TableWithoutPrior
from exactbayes.model.network.graph import open_path
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, compare, is_formula, ratio, symbols_of
from exactbayes.numbers.terms import Phrase, Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.cellwise import cellwise
from exactbayes.queries.context import Context
from exactbayes.queries.probability import Probability
from exactbayes.queries.question import Question


class CaseLikelihood(NamedTuple):
    """The probability of some evidence, or its density in as many quantities as its `order`."""

    value: Value
    order: int


def _has_measurement(conditions: Conditions) -> bool:
    return any(isinstance(condition.clause, Measurement) for condition in conditions.members)


class LikelihoodRatio(Question):
    """`LR`: the probability of the evidence under one hypothesis, over that under the other."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        self.events = context.conditions(call.subjects.events)
        super().__init__(context, call)
        self.hypotheses = [self.given, context.conditions(call.versus)]
        if any(hypothesis.bare for hypothesis in self.hypotheses):
            raise self.misuse("each hypothesis needs a state")
        self.likelihoods = self.under_each(self.events)
        self.table = self.ratios(self.likelihoods)._replace(subjects=0)

    def under_each(self, asked: Conditions) -> list[Probability]:
        """The probability of some evidence under each hypothesis."""
        return [Probability(self.context, self.call, (asked, h)) for h in self.hypotheses]

    def ratios(self, pair: Sequence[Probability]) -> AnswerTable:
        """The first probability over the second."""
        tables = [side.table for side in pair]
        if not _has_measurement(pair[0].events):
            return cellwise(self.context, ratio, tables, self.call.span)
        from exactbayes.inference.integration.windows import narrow_ratio

        return cellwise(self.context, narrow_ratio, tables, self.call.span)

    def likelihood(self, side: Probability, key: Key) -> CaseLikelihood:
        """One cell of a probability, which for a measurement may be a density."""
        value: Any = side.table.cells[key]
        if isinstance(value, Undefined) or not _has_measurement(side.events):
            return CaseLikelihood(value, 0)
        from exactbayes.inference.integration.windows import leading_order, narrowed

        order = leading_order([value])
        return CaseLikelihood(narrowed(value, order, symbols_of(value)), len(order))

    @cached_property
    def priors(self) -> list[Probability]:
        """Each hypothesis' own probability, the second first.

        An intervention has none, and neither has a measurement.
        """
        observed = (seen.table.variable for h in self.hypotheses for seen in h.observations)
        if any(map(_has_measurement, self.hypotheses)) or any(v.is_numeric for v in observed):
            return []
        evidence = Evidence().joined(*(hypothesis.evidence for hypothesis in self.hypotheses))
        lacks_prior = any(
            isinstance(table, TableWithoutPrior)
            for table in self.context.engine.relevant((), evidence)
        )
        if lacks_prior or any(h.only("do", "likelihood").members for h in self.hypotheses):
            return []
        return [
            Probability(self.context, self.call, (h, Conditions())) for h in self.hypotheses[::-1]
        ]

    @cached_property
    def threshold(self) -> Number | None:
        """The ratio at which the hypotheses are equally probable, if their priors give one."""
        if not self.priors:
            return None
        value = self.ratios(self.priors).cells[()]
        return None if isinstance(value, tuple | str | Phrase) else value

    @cached_property
    def verdicts(self) -> AnswerTable | None:
        """The sign of each ratio less the threshold, unless that depends on a parameter.

        It is 1 where the first hypothesis is the likelier, and -1 where the second is.
        """
        threshold = self.threshold
        if threshold is None or any(map(is_formula, [threshold, *self.table.cells.values()])):
            return None
        return cellwise(
            self.context, lambda lr: compare(lr, threshold), [self.table], self.call.span
        )

    def _variables_of(self, condition: Condition) -> list[Variable]:
        """The variables that an observation is of, or none if it also holds a prior."""
        clause = condition.clause
        if not isinstance(clause, EventClause | Measurement):
            return [clause.variable]
        expression = clause.event if isinstance(clause, EventClause) else clause.difference
        has_prior = parameters_in(expression) & self.context.network.priors.keys()
        return [] if has_prior else variables_in([expression])

    def are_separated(self, asked: Conditions) -> bool:
        """Whether the states that each hypothesis fixes d-separate the observations."""
        groups = list(map(self._variables_of, asked.members))
        variables = [variable for group in groups for variable in group]
        if not all(groups) or len(set(variables)) < len(variables):
            return False
        for allowed, factors, forced, *_ in (hypothesis.evidence for hypothesis in self.hypotheses):
            if factors or any(len(s) != 1 or v in variables for v, s in allowed.items()):
                return False
            parents = {**self.context.network.causes, **dict.fromkeys(forced, ())}
            if open_path(parents, groups, list(allowed)):
                return False
        return True
