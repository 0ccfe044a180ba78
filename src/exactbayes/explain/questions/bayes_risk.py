"""The words for bayes_error and bayes_risk."""

from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.cases import SummedCases, joint_name, unweighted
from exactbayes.explain.questions.summaries import regions_cut_short, regions_left_out
from exactbayes.explain.questions.writer import Writer
from exactbayes.inference.evidence import observing
from exactbayes.model.derivation import MOST_TERMS, Equation, Page, words
from exactbayes.model.features.normal import Normal
from exactbayes.model.network.variable import Key, events, labels, terms_of
from exactbayes.numbers.arithmetic import Number, divide, least
from exactbayes.numbers.terms import Actions, CompoundTerm, Solution, compound, probability
from exactbayes.queries.bayes_risk import BayesRisk

_MOST_STATES = 6


class BayesRiskWriter(Writer[BayesRisk]):
    def write(self, page: Page) -> None:
        question = self.question
        if question.normal:
            self._write_stretches(page, question.normal)
            return
        inferred, scale = question.inferred, question.inferred.numerator.scale
        regions = {k: [divide(w, scale) for w in rows[()]] for k, rows in question.weights.items()}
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
        columns = [*terms_of(question.observed), *headings, words("decision"), words("lost")]
        page.table(columns, rows, regions_cut_short, len(question.observed))
        page.heading(words("Sum"))
        name = probability(
            [question.variable.term], question.all_conditions.terms, question.call.function
        )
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

    def _write_stretches(self, page: Page, normal: Normal) -> None:
        question = self.question
        page.heading(words("Region by region"))
        page.say(
            "The decision changes where two weighted normal curves cross. Each region loses the "
            "area there under the other curves, which erf gives."
        )
        for region, interval, action, lost in page.first(
            question.stretches, MOST_TERMS, regions_left_out
        ):
            page.steps += map(
                Equation, zip(terms_of(question.observed), labels(question.observed, region))
            )
            page.add(
                Equation((words("region"), Solution(normal.variable.name, (interval,))), ":", True)
            )
            page.steps += [
                Equation((words("decision"), Actions((question.policy.actions[action],))), ":"),
                Equation(
                    (words("lost"), divide(lost, question.inferred.denominator.weights[()])),
                    result=True,
                ),
            ]
        page.heading(words("Sum"))
        page.say("The answer is the sum of what the regions lose.")
