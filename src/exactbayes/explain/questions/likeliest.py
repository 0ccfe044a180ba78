"""The words for map."""

from collections.abc import Sequence

from exactbayes.base import limits
from exactbayes.base.languages import count_text
from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.cases import SummedCases, joint_name, unweighted
from exactbayes.explain.questions import write_for_chain
from exactbayes.explain.questions.summaries import assignments_left_out
from exactbayes.explain.questions.writer import Writer
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.evidence import observing
from exactbayes.model.derivation import Page, Remark, Step, and_list, sentence, words
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, events, keys
from exactbayes.numbers.arithmetic import Number, divide
from exactbayes.numbers.terms import CompoundTerm, all_of, joined, probability
from exactbayes.queries.likeliest import MostProbableStates


class MostProbableStatesWriter(Writer[MostProbableStates]):
    def details(self) -> Sequence[Step]:
        return [self._tie(row, *counts) for row, counts in self.question.long_ties.items()]

    def _tie(self, row: Key, ties: int, shown: int) -> Remark:
        if ties < 10**60:
            count = count_text(ties)
        else:
            # Translators: A huge count, as in "over 10^70 assignments tie".
            count = words("over {power}", power=limits.power_below(ties))
        if not row:
            return sentence(
                "{count} assignments tie; these are {shown} of them.", count=count, shown=str(shown)
            )
        return sentence(
            "{count} assignments tie, given {conditions}; these are {shown} of them.",
            count=count,
            conditions=str(self.question.given.at(row)),
            shown=str(shown),
        )

    def write(self, page: Page) -> None:
        if write_for_chain(page, self.question):
            return
        question = self.question
        for row in page.first(keys(question.given.bare)):
            if row in question.maxima:
                self._write_row(page, row, *question.maxima[row])

    def _write_row(
        self, page: Page, row: Key, source: Elimination, best: Factor, mass: Number
    ) -> None:
        question = self.question
        variables, given = question.variables, question.given.at(row)
        page.heading(words("Assumptions"))
        tables = question.context.engine.relevant(variables, given.evidence)
        write_assumed(page, question.context.network, tables)
        page.heading(words("Method"))
        used = [table.variable for table in tables]
        if hidden := [v for v in used if v not in variables and v not in given.evidence.allowed]:
            page.say("Sum out {variables}.", variables=and_list(hidden))
        page.say(
            "Remove {variables} in turn, keeping the greatest product in place of a sum; "
            "then trace back which states gave it.",
            variables=and_list(variables),
        )
        for key, weight in page.first(best.weights.items(), left_out=assignments_left_out):
            states, joint = events(variables, key), divide(weight, best.scale)
            within = unweighted(given).joined(observing(variables, key))
            cases = SummedCases(question.context.network, source, given, within)
            page.heading(words("The assignment {states}", states=joined(all_of(states))))
            name = joint_name([*states, *given.only("event").clause_terms], given)
            if cases.listed is None:
                page.equation(name, joint)
            else:
                cases.write(page)
                cases.write_sum(page, name, within, joint)
            if given.only("event", "likelihood").members:
                page.equation(joint_name(given.only("event").terms, given), mass)
                name, value = (
                    probability(all_of(states), given.terms),
                    question.table.cells[key + row],
                )
                page.equation(name, CompoundTerm("/", (joint, mass)), value, result=True)
