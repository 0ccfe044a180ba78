"""LR: how much likelier some evidence is under one hypothesis than under another."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from exactbayes.base.errors import QueryError
from exactbayes.inference.conditions import Condition, Conditions
from exactbayes.inference.evidence import Evidence
from exactbayes.model.core.expressions import parameters_in, variables_in
from exactbayes.model.core.queries import EventClause, ForcedValue, Measurement, QueryCall
from exactbayes.model.network.conditionals import TableWithoutPrior
from exactbayes.model.network.graph import Parents, reach
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    compare,
    is_formula,
    is_zero,
    product,
    ratio,
    symbols_of,
)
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

    def independent_parts(self, asked: Conditions) -> list[Conditions]:
        """The observations, in the smallest parts that both hypotheses d-separate."""
        scopes = list(map(self._variables_of, asked.members))
        if not all(scopes):
            return [asked]
        # An observation's node is its place. Any other node is a variable under one hypothesis.
        links: dict[Hashable, list[Hashable]] = defaultdict(list)
        for side, hypothesis in enumerate(self.hypotheses):
            stated = list(map(self._variables_of, hypothesis.members))
            if not all(stated):
                return [asked]
            allowed, _, forced, *_ = hypothesis.evidence
            set_by_hand = [c.variable for c, _, _ in hypothesis.members if type(c) is ForcedValue]
            fixed = {*set_by_hand, *(v for v, states in allowed.items() if len(states) == 1)}
            parents = {**self.context.network.causes, **dict.fromkeys([*forced, *set_by_hand], ())}
            for place, clique in enumerate([*scopes, *stated, *_families(parents, scopes, stated)]):
                hub = place if place < len(scopes) else (side, place)
                for variable in clique:
                    if variable not in fixed:
                        links[hub].append((side, variable))
                        links[side, variable].append(hub)
        first_of: dict[Hashable, int] = {}
        parts: dict[int, list[Condition]] = defaultdict(list)
        for place, condition in enumerate(asked.members):
            if place not in first_of:
                starts: list[Hashable] = [place]
                first_of |= dict.fromkeys(reach(starts, links.__getitem__), place)
            parts[first_of[place]].append(condition)
        return list(map(Conditions, parts.values()))

    def is_product(self, key: Key, pairs: Sequence[Sequence[Probability]]) -> bool:
        """Whether the ratios of some pairs multiply to the answer in one row."""
        answer: Any = self.table.cells[key]
        ratios: list[Any] = [self.ratios(pair).cells[()] for pair in pairs]
        if any(isinstance(each, Undefined) for each in ratios):
            return False
        if any(isinstance(each, Infinity) for each in ratios):
            return isinstance(answer, Infinity) and 0 not in ratios
        try:
            return not isinstance(answer, Infinity) and is_zero(product(ratios) - answer)
        except QueryError:
            return True  # Digits cannot prove two numbers equal, so the graph has the last word.


def _families(parents: Parents, *scopes: Sequence[Sequence[Variable]]) -> list[list[Variable]]:
    """Each ancestor of some variables with its parents: the cliques of their moral graph."""
    variables = (variable for each in scopes for scope in each for variable in scope)
    return [[v, *parents.get(v, ())] for v in reach(variables, lambda v: parents.get(v, ()))]
