"""LR: how much likelier some evidence is under one hypothesis than under another."""

from collections.abc import Sequence
from functools import cached_property

from exactbayes.inference.conditions import Conditions
from exactbayes.inference.evidence import Evidence
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import Equation, Page, Step, remark
from exactbayes.model.network.conditionals import TableWithoutPrior
from exactbayes.model.network.graph import open_path
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import Number, compare, is_formula, ratio
from exactbayes.numbers.terms import (
    CompoundTerm,
    FunctionTerm,
    Identifier,
    Phrase,
    Term,
    Undefined,
    compound,
    joined,
    probability,
)
from exactbayes.queries.answers import AnswerColumn, AnswerTable
from exactbayes.queries.cellwise import cellwise
from exactbayes.queries.context import Context
from exactbayes.queries.probability import Probability
from exactbayes.queries.question import Question

_MOST_RATIOS = 12


class LikelihoodRatio(Question):
    """`LR`: the probability of the evidence under one hypothesis, over that under the other."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        self.asked = context.conditions(call.subjects)
        super().__init__(context, call)
        self.hypotheses = [self.given, context.conditions(call.versus)]
        if any(hypothesis.bare for hypothesis in self.hypotheses):
            raise self.misuse("each hypothesis needs a state")
        self.likelihoods = self._under_each(self.asked)
        self.table = self._ratios(self.likelihoods)._replace(subjects=0)

    def _under_each(self, asked: Conditions) -> list[Probability]:
        return [Probability(self.context, self.call, (asked, h)) for h in self.hypotheses]

    def _ratios(self, pair: Sequence[Probability]) -> AnswerTable:
        return cellwise(self.context, ratio, [side.table for side in pair], self.call.span)

    @cached_property
    def priors(self) -> list[Probability]:
        """Each hypothesis' own probability, the second first. An intervention has none."""
        evidence = Evidence().joined(*(hypothesis.evidence for hypothesis in self.hypotheses))
        lacks_prior = any(
            isinstance(table, TableWithoutPrior)
            for table in self.context.engine.relevant((), evidence)
        )
        if lacks_prior or any(h.only("do", "likelihood").each for h in self.hypotheses):
            return []
        return [
            Probability(self.context, self.call, (h, Conditions())) for h in self.hypotheses[::-1]
        ]

    @cached_property
    def threshold(self) -> Number | None:
        """The ratio at which the hypotheses are equally probable, if their priors give one."""
        if not self.priors:
            return None
        value = self._ratios(self.priors).cells[()]
        return None if isinstance(value, tuple | str | Phrase) else value

    @cached_property
    def verdicts(self) -> AnswerTable | None:
        """The likelier hypothesis in each row, unless that depends on a parameter."""
        threshold = self.threshold
        if threshold is None or any(map(is_formula, [threshold, *self.table.cells.values()])):
            return None
        words = {1: str(self.hypotheses[0]), -1: str(self.hypotheses[1]), 0: "tie"}
        return cellwise(
            self.context, lambda lr: words[compare(lr, threshold)], [self.table], self.call.span
        )

    def columns(self) -> Sequence[AnswerColumn]:
        if not (self.table.variables and self.verdicts):
            return ()
        return AnswerColumn("LR", self.table), AnswerColumn("verdict", self.verdicts)

    def details(self) -> Sequence[Step]:
        if self.threshold is None:
            return ()
        quotient = CompoundTerm("/", tuple(prior.term() for prior in self.priors))
        steps: list[Step] = [
            Equation((Identifier("threshold"), quotient, self.threshold), result=True)
        ]
        if self.verdicts and not self.table.variables:
            first, second = map(str, self.hypotheses)
            verdict = str(self.verdicts.cells[()])
            side = {first: "is above", second: "is below", "tie": "equals"}[verdict]
            steps.append(remark(f"The ratio {side} the threshold. Verdict: {verdict}."))
        if any(v in self.context.network.losses for v in self.given.evidence.allowed):
            steps.append(remark("This threshold ignores the loss; `decide` takes it into account."))
        return steps

    def derive(self, page: Page) -> None:
        for key in page.first(self.table.cells):
            if not isinstance(self.table.cells[key], Undefined):
                self._derive_row(page, key)
        page.heading("Threshold")
        for prior in self.priors:
            _write_briefly(page, prior)

    def _derive_row(self, page: Page, key: Key) -> None:
        asked = self.asked.at(key)
        suffix = f" for {asked}" if key else ""
        singles = [Conditions([condition]) for condition in asked.each[:_MOST_RATIOS]]
        is_whole = len(asked.each) == 1 and not key
        pairs = [self.likelihoods] if is_whole else list(map(self._under_each, singles))
        for observation in asked.observations:
            fixed = [hypothesis.evidence.allowed for hypothesis in self.hypotheses]
            rows = [tuple(min(a.get(v, [0])) for v in observation.table.parents) for a in fixed]
            observation.table.derive(page, observation, rows)
        page.heading(f"Numbers from the tables{suffix}")
        for pair in pairs:
            for likelihood in pair:
                if not likelihood.asked.observations:
                    _write_briefly(page, likelihood)
        page.heading(f"Each observation's own ratio{suffix}")
        ratios = [self._write_ratio(page, single, pair, ()) for single, pair in zip(singles, pairs)]
        if len(asked.each) == 1:
            return
        page.heading(f"Likelihood ratio{suffix}")
        are_defined = not any(isinstance(value, Undefined) for value in ratios)
        if len(asked.each) > len(singles):
            page.summary(f"only the first {len(singles)} ratios are shown")
        elif self._are_separated(asked) and are_defined:
            page.remark(
                "The observations are independent under each hypothesis, so ratios multiply."
            )
            page.equation(
                self._term(asked), compound("*", *ratios), self.table.cells[key], result=True
            )
            return
        else:
            page.remark(
                "The observations are linked under a hypothesis, so ratios do not multiply."
            )
        self._write_ratio(page, asked, self.likelihoods, key)

    def _term(self, asked: Conditions) -> FunctionTerm:
        versus = joined((joined(hypothesis.terms) for hypothesis in self.hypotheses), " vs ")
        return probability(asked.terms, [versus], "LR")

    def _write_ratio(
        self, page: Page, asked: Conditions, pair: Sequence[Probability], key: Key
    ) -> Term:
        value = self._ratios(pair).cells[key]
        if not isinstance(value, Undefined):
            numbers = tuple(side.table.cells[key] for side in pair)
            quotients = []
            if numbers[1] != 0:
                if not asked.observations:
                    quotients.append(CompoundTerm("/", tuple(side.term(key) for side in pair)))
                quotients.append(CompoundTerm("/", numbers))
            page.equation(self._term(asked), *quotients, value, result=True)
        return value

    def _are_separated(self, asked: Conditions) -> bool:
        """Whether the states that each hypothesis fixes d-separate the observations."""
        groups = [
            [condition.observation.table.variable]
            if condition.observation
            else list(condition.evidence.allowed)
            for condition in asked.each
        ]
        variables = [variable for group in groups for variable in group]
        if (
            not all(groups)
            or self.context.network.stand_ins
            or len(set(variables)) < len(variables)
        ):
            return False
        for allowed, factors, forced, _ in (hypothesis.evidence for hypothesis in self.hypotheses):
            if factors or any(len(s) != 1 or v in variables for v, s in allowed.items()):
                return False
            parents = {**self.context.network.causes, **dict.fromkeys(forced, ())}
            if open_path(parents, groups, list(allowed)):
                return False
        return True


def _write_briefly(page: Page, likelihood: Probability) -> None:
    """Write a probability as a table entry with its counts, if it is one; else just its value."""
    working = Page()
    likelihood.derive(working)
    if len(working.steps) == 2:
        page.add(working.steps[1])
    elif not isinstance(value := likelihood.table.cells[()], Undefined):
        page.equation(likelihood.term(), value)
