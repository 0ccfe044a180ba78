"""The words for P and odds."""

from exactbayes.explain.questions import write_for_chain, write_posterior
from exactbayes.explain.questions.writer import Writer, write_undefined
from exactbayes.model.derivation import MOST_TERMS, Page, words
from exactbayes.model.network.variable import keys
from exactbayes.numbers.terms import CompoundTerm, Undefined
from exactbayes.queries.probability import Odds, Probability


class ProbabilityWriter(Writer[Probability]):
    def write(self, page: Page) -> None:
        if write_for_chain(page, self.question):
            return
        question = self.question
        asked, given = question.events, question.given
        targets = list(keys(asked.bare))
        for row in page.first(keys(given.bare)):
            values = [question.table.cells[target + row] for target in targets]
            if not write_undefined(page, given.at(row), values):
                events = [(asked.at(t).clause_terms, question.summed or [t]) for t in targets]
                stated = list(map(asked.at, targets))
                write_posterior(page, question.inferred, given, row, events, stated)


class OddsWriter(Writer[Odds]):
    def heading(self) -> str:
        # Translators: p / (1 - p).
        return words("odds")

    def write(self, page: Page) -> None:
        chance = self.question.probability
        ProbabilityWriter(chance).write(page)
        page.heading(words("Odds"))
        for key, odds in page.first(self.question.table.cells.items(), MOST_TERMS):
            p = chance.table.cells[key]
            if not isinstance(odds, Undefined):
                quotient = [] if p == 1 else [CompoundTerm("/", (p, CompoundTerm("-", (1, p))))]
                page.equation(chance.term(key, "odds"), *quotient, odds, result=True)
