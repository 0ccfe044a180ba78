"""The words for VPI."""

from functools import partial

from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.questions.decisions import measure_of, write_risks
from exactbayes.explain.questions.summaries import outcomes_cut_short, variables_left_out
from exactbayes.explain.questions.writer import Writer
from exactbayes.inference.posterior import Posterior
from exactbayes.model.derivation import MOST_TERMS, Page, comma_list, words
from exactbayes.model.network.variable import Key, events, keys, labels, terms_of
from exactbayes.numbers.arithmetic import Number, divide, is_zero, least, total
from exactbayes.numbers.terms import CompoundTerm, Term, Undefined, all_of, probability
from exactbayes.queries.information import Study, ValueOfInformation


class ValueOfInformationWriter(Writer[ValueOfInformation]):
    def heading(self) -> str:
        # Translators: A column's heading: the value of perfect information.
        return words("VPI")

    def write(self, page: Page) -> None:
        question = self.question
        for row in page.first(keys(question.given.bare)):
            for study in page.first(question.studies, left_out=variables_left_out):
                gain = question.attempt(partial(question.ranked_gain, study, row))
                if not isinstance(gain, Undefined):
                    self._write_study(page, study, row)

    def _write_study(self, page: Page, study: Study, row: Key) -> None:
        question = self.question
        policy, given = question.policy, question.given.at(row).terms
        now, later = map(policy.shown, question.risks(study, row))
        title = words("Deciding after learning {variables}", variables=comma_list(study.learnt))
        write = self._write_outcomes if study.inferred else self._write_rule
        parts = write(page, study, row, self.in_row(title, row))
        mean = words("mean expected utility") if policy.is_utility else words("mean risk")
        page.sum(mean, parts, later)
        difference = CompoundTerm("-", (later, now) if policy.is_utility else (now, later))
        page.equation(
            probability(terms_of(study.learnt), given, "VPI"),
            difference,
            question.gain(study, row),
            result=True,
        )

    def _write_now(self, page: Page, inferred: Posterior, priors: list[Number], row: Key) -> None:
        question = self.question
        page.heading(words("Assumptions"))
        write_assumed(page, question.context.network, inferred.tables)
        page.heading(self.in_row(words("Deciding now"), row))
        write_risks(page, question.policy, priors, question.given.at(row).terms)

    def _write_rule(self, page: Page, study: Study, row: Key, heading: str) -> list[Term]:
        from exactbayes.explain.questions.decision_rule import write_rule

        rule = self.question.rule(study, row)
        self._write_now(page, rule.inferred, rule.priors, row)
        return write_rule(page, rule, heading)

    def _write_outcomes(self, page: Page, study: Study, row: Key, heading: str) -> list[Term]:
        """Write the decision after each outcome. The result is each one's share of the mean."""
        question = self.question
        policy, given = question.policy, question.given.at(row).terms
        outcomes = question.outcomes(study, row)
        priors = [total(column) for column in zip(*outcomes.values())]
        assert study.inferred
        self._write_now(page, study.inferred, priors, row)
        page.heading(heading)
        if (
            question.variable not in study.learnt
            and len(outcomes) * len(policy.actions) <= MOST_TERMS
        ):
            for key, masses in outcomes.items():
                seen = [*events(study.learnt, key), *given]
                ways = [
                    CompoundTerm("*", (p, divide(m, p)))
                    for p, m in zip(priors, masses)
                    if not is_zero(p)
                ]
                mass = total(masses)
                page.sum(probability(seen[: len(key)], given), ways, mass)
                chances = [divide(joint, mass) for joint in masses]
                for state, (joint, chance) in enumerate(zip(masses, chances)):
                    name = probability([question.variable.fixed(state)], all_of(seen))
                    page.equation(name, CompoundTerm("/", (joint, mass)), chance)
                write_risks(page, policy, chances, all_of(seen))
        scores = [
            (total(masses), policy.shown(divide(least(policy.risks(masses)), total(masses))))
            for masses in outcomes.values()
        ]
        rows = [
            (*labels(study.learnt, key), p, policy.decision(masses), score)
            for (key, masses), (p, score) in zip(outcomes.items(), scores)
        ]
        page.table(
            [
                *terms_of(study.learnt),
                words("probability"),
                words("best action"),
                measure_of(policy),
            ],
            rows,
            outcomes_cut_short,
            len(study.learnt),
        )
        return [CompoundTerm("*", pair) for pair in scores]
