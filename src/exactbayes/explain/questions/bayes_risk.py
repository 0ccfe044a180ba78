"""The words for bayes_error and bayes_risk."""

from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.cases import SummedCases, joint_name, unweighted
from exactbayes.explain.questions.summaries import regions_cut_short
from exactbayes.explain.questions.writer import Writer
from exactbayes.inference.evidence import observing
from exactbayes.model.derivation import MOST_TERMS, Page, words
from exactbayes.model.network.variable import Key, events, labels, terms_of
from exactbayes.numbers.arithmetic import Number, divide, least
from exactbayes.numbers.terms import CompoundTerm, compound, probability
from exactbayes.queries.bayes_risk import BayesRisk

_MOST_STATES = 6


class BayesRiskWriter(Writer[BayesRisk]):
    def write(self, page: Page) -> None:
        question = self.question
        name = probability(
            [question.variable.term], question.all_conditions.terms, question.call.function
        )
        if question.rule:
            from exactbayes.explain.questions.decision_rule import write_rule

            parts = write_rule(page, question.rule, words("Region by region"))
            page.heading(words("Sum"))
            page.sum(name, parts, question.rule.lost, result=True)
            return
        inferred, scale = question.inferred, question.inferred.numerator.scale
        regions = {k: [divide(w, scale) for w in row] for k, row in question.weights.items()}
        lost = {key: least(question.policy.risks(masses)) for key, masses in regions.items()}
        page.heading(words("Assumptions"))
        write_assumed(page, question.context.network, inferred.tables)
        if len(regions) * question.variable.size <= MOST_TERMS:
            self._write_masses(page, regions)
        page.heading(words("Region by region"))
        page.say("In each region the best action is taken; the table gives what it still loses.")
        states = range(question.variable.size if question.variable.size <= _MOST_STATES else 0)
        others = [*terms_of(question.observed), *question.given.only("event").terms]
        forced = question.given.only("do").terms
        headings = [probability([question.variable.fixed(s), *others], forced) for s in states]
        rows = []
        for key, masses in regions.items():
            decision = question.policy.decision(masses)
            rows.append(
                (*labels(question.observed, key), *masses[: len(states)], decision, lost[key])
            )
        # Translators: The action that is chosen.
        columns = [*terms_of(question.observed), *headings, words("decision"), words("lost")]
        page.table(columns, rows, regions_cut_short, len(question.observed))
        page.heading(words("Sum"))
        value, mass = question.table.cells[()], divide(inferred.denominator.weights[()], scale)
        if mass == 1 or len(lost) > MOST_TERMS:
            page.sum(name, list(lost.values()), value, result=True)
        else:
            page.say("The sum is divided by the probability of the conditions.")
            page.equation(
                name, CompoundTerm("/", (compound("+", *lost.values()), mass)), value, result=True
            )

    def _write_masses(self, page: Page, regions: dict[Key, list[Number]]) -> None:
        question = self.question
        given, targets = question.given, question.inferred.targets
        cases = SummedCases(
            question.context.network, question.inferred.numerator_source, given, unweighted(given)
        )
        if cases.listed is None:
            return
        page.heading(words("Cases"))
        cases.write(page)
        for key, row in regions.items():
            for state, mass in enumerate(row):
                terms = [*events(targets, (*key, state)), *given.only("event").clause_terms]
                event = observing(targets, (*key, state))
                if len(cases.where(event)) > 1:
                    cases.write_sum(page, joint_name(terms, given), event, mass)
