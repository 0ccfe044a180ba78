"""The words for LR."""

from collections.abc import Sequence

from exactbayes.base.languages import notation_text
from exactbayes.explain.answers import AnswerColumn
from exactbayes.explain.questions.probability import ProbabilityWriter
from exactbayes.explain.questions.writer import Writer
from exactbayes.inference.conditions import Conditions
from exactbayes.model.derivation import Equation, Page, Remark, Step, sentence, words
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import symbols_of
from exactbayes.numbers.terms import (
    CompoundTerm,
    FunctionTerm,
    Identifier,
    Term,
    Undefined,
    Value,
    compound,
    joined,
    probability,
)
from exactbayes.queries.cellwise import cellwise
from exactbayes.queries.probability import Probability
from exactbayes.queries.ratios import LikelihoodRatio

# How many ratios are shown: of independent parts, and of observations that are all linked.
_MOST_PARTS, _MOST_LINKED = 50, 12


class LikelihoodRatioWriter(Writer[LikelihoodRatio]):
    def columns(self) -> Sequence[AnswerColumn]:
        question = self.question
        if not (question.table.variables and question.verdicts):
            return ()
        first, second = (notation_text(str(each)) for each in question.hypotheses)
        # Translators: Neither hypothesis is likelier than the other.
        names: dict[Value, str] = {1: first, -1: second, 0: words("tie")}
        verdicts = cellwise(
            question.context, names.__getitem__, [question.verdicts], question.call.span
        )
        return AnswerColumn("LR", question.table), AnswerColumn(words("verdict"), verdicts)

    def _verdict(self, sign: Value) -> Remark:
        first, second = map(str, self.question.hypotheses)
        if sign == 1:
            return sentence(
                "The ratio is above the threshold. Verdict: {likelier}.", likelier=first
            )
        if sign == -1:
            return sentence(
                "The ratio is below the threshold. Verdict: {likelier}.", likelier=second
            )
        return sentence("The ratio equals the threshold. Verdict: tie.")

    def details(self) -> Sequence[Step]:
        question = self.question
        if question.threshold is None:
            return ()
        quotient = CompoundTerm("/", tuple(prior.term() for prior in question.priors))
        steps: list[Step] = [
            # Translators: The likelihood ratio at which the two hypotheses are equally likely.
            Equation((Identifier(words("threshold")), quotient, question.threshold), result=True)
        ]
        if question.verdicts and not question.table.variables:
            steps.append(self._verdict(question.verdicts.cells[()]))
        if any(v in question.context.network.losses for v in question.given.evidence.allowed):
            steps.append(
                sentence("This threshold ignores the loss; `decide` takes it into account.")
            )
        return steps

    def write(self, page: Page) -> None:
        question = self.question
        for key in page.first(question.table.cells):
            if not isinstance(question.table.cells[key], Undefined):
                self._write_row(page, key)
        page.heading(words("Threshold"))
        for prior in question.priors:
            self._write_briefly(page, prior)

    def _pairs(self, parts: Sequence[Conditions], key: Key) -> list[list[Probability]]:
        """Each part's probability under each hypothesis."""
        question = self.question
        if len(question.events.members) == 1 and not key:
            return [question.likelihoods]
        return list(map(question.under_each, parts))

    def _are_alike(self, pairs: Sequence[Sequence[Probability]]) -> bool:
        """Whether no pair sets a mass against a density."""
        return all(len({self.question.likelihood(s, ()).order for s in p}) == 1 for p in pairs)

    def _write_row(self, page: Page, key: Key) -> None:
        question = self.question
        asked = question.events.at(key)

        def in_case(heading: str) -> str:
            return words("{heading} for {case}", heading=heading, case=asked) if key else heading

        parts = question.independent_parts(asked)
        is_cut_short, are_independent = len(parts) > _MOST_PARTS, len(parts) > 1
        parts = parts[:_MOST_PARTS]
        pairs = self._pairs(parts, key) if are_independent else []
        if are_independent and not is_cut_short:
            are_independent = self._are_alike(pairs) and question.is_product(key, pairs)
        if not are_independent:
            is_cut_short = len(asked.members) > _MOST_LINKED
            parts = [Conditions([condition]) for condition in asked.members[:_MOST_LINKED]]
            pairs = self._pairs(parts, key)
        are_single = all(len(part.members) == 1 for part in parts)
        for observation in asked.observations:
            fixed = [hypothesis.evidence.allowed for hypothesis in question.hypotheses]
            rows = [tuple(min(a.get(v, [0])) for v in observation.table.parents) for a in fixed]
            observation.table.derive(page, observation, rows)
        page.heading(in_case(words("Numbers from the tables")))
        for part, pair in zip(parts, pairs):
            if len(part.members) == 1 and not part.observations:
                for likelihood in pair:
                    self._write_briefly(page, likelihood)
        if are_single:
            page.heading(in_case(words("Each observation's own ratio")))
        else:
            # Translators: A part is some observations that are independent of all the others.
            page.heading(in_case(words("Each part's own ratio")))
            page.say("Observations that are linked under a hypothesis are taken as one part.")
        ratios = [self._write_ratio(page, part, pair, ()) for part, pair in zip(parts, pairs)]
        if len(asked.members) == 1:
            return
        page.heading(in_case(words("Likelihood ratio")))
        if is_cut_short:
            page.say(
                "This is a summary: only the first {count} ratios are shown.",
                count=str(len(parts)),
            )
        elif are_independent:
            if are_single:
                page.say(
                    "The observations are independent under each hypothesis, so ratios multiply."
                )
            else:
                page.say("The parts are independent under each hypothesis, so ratios multiply.")
            page.equation(
                self._term(asked), compound("*", *ratios), question.table.cells[key], result=True
            )
            return
        elif not self._are_alike(pairs):
            page.say("A mass is set against a density, so the observations are taken together.")
        else:
            page.say("The observations are linked under a hypothesis, so ratios do not multiply.")
        self._write_ratio(page, asked, question.likelihoods, key)

    def _term(self, asked: Conditions) -> FunctionTerm:
        versus = joined(
            (joined(hypothesis.terms) for hypothesis in self.question.hypotheses), " vs "
        )
        return probability(asked.terms, [versus], "LR")

    def _write_ratio(
        self, page: Page, asked: Conditions, pair: Sequence[Probability], key: Key
    ) -> Term:
        value = self.question.ratios(pair).cells[key]
        if not isinstance(value, Undefined):
            numbers, orders = zip(*(self.question.likelihood(side, key) for side in pair))
            quotients = []
            if orders[0] != orders[1] and 0 not in numbers:
                page.say("A value that has a probability of its own outweighs any density.")
            elif numbers[1] != 0:
                if not asked.observations:
                    function = "pdf" if any(orders) else "P"
                    terms = tuple(side.term(key, function) for side in pair)
                    quotients.append(CompoundTerm("/", terms))
                quotients.append(CompoundTerm("/", numbers))
            page.equation(self._term(asked), *quotients, value, result=True)
        return value

    def _write_briefly(self, page: Page, likelihood: Probability) -> None:
        """Write a probability as a table entry with its counts, if it is one; else its value."""
        value, order = self.question.likelihood(likelihood, ())
        working = Page()
        if not symbols_of(likelihood.table.cells[()]):
            ProbabilityWriter(likelihood).write(working)
        if len(working.steps) == 2:
            page.add(working.steps[1])
        elif not isinstance(value, Undefined):
            page.equation(likelihood.term((), "pdf" if order else "P"), value)
