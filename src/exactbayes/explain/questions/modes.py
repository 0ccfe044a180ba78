"""The words for mode."""

from collections.abc import Sequence

from exactbayes.explain.questions.distributions import DistributionWriter
from exactbayes.inference.integration.distribution import INDEX, Distribution, MassRun
from exactbayes.inference.integration.modes import peaks, ratio_of_neighbours
from exactbayes.model.derivation import Page, Step, rows_cut_short, words
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import slope
from exactbayes.numbers.symbolic.closed import number_of, substituted
from exactbayes.numbers.symbolic.roots import X
from exactbayes.numbers.terms import CompoundTerm, Interval, Solution, Term, phrase
from exactbayes.queries.modes import Mode


class ModeWriter(DistributionWriter[Mode]):
    equates = False

    def heading(self) -> str:
        # Translators: The likeliest value of a distribution.
        return words("mode")

    def details(self) -> Sequence[Step]:
        return [] if self.question.is_named else [self.naming()]

    def write_row(self, page: Page, row: Key, distribution: Distribution) -> None:
        if distribution.runs:
            page.heading(self.in_row(words("The likeliest values"), row))
            page.say("A mode is as likely as its neighbours, or more. Of those, the likeliest win.")
            if len(distribution.runs) == 1 and not distribution.masses:
                self._write_ratio(page, row, distribution.runs[0])
        elif distribution.masses:
            page.heading(self.in_row(words("The likeliest values"), row))
            headings = [words("value"), words("probability")]
            page.table(headings, list(map(tuple, distribution.masses)), rows_cut_short)
        else:
            page.heading(self.in_row(words("The density"), row))
            self.write_density(page, distribution)
            self._write_peaks(page, row, distribution)

    def _write_ratio(self, page: Page, row: Key, run: MassRun) -> None:
        if (run.start, run.step) == (0, 1) and (ratio := ratio_of_neighbours(run)) is not None:
            after, here = (self.chance(row, "=", phrase(self.letter, n)) for n in (" + 1", ""))
            shown = self.shown(substituted(ratio, {INDEX: number_of(X)}))
            page.equation(CompoundTerm("/", (after, here)), shown)

    def _write_peaks(self, page: Page, row: Key, distribution: Distribution) -> None:
        page.heading(self.in_row(words("Where it is greatest"), row))
        page.say("That is at an end of a piece, or else where the derivative is 0.")
        if len(distribution.density) == 1:
            rise = self.shown(slope(distribution.density[0].function, X))
            page.equation(CompoundTerm("f′", (self.letter,)), rise)
        rows: list[tuple[Term, ...]] = [
            (Solution(self.question.letter, (Interval(low, high, True, True),)), height)
            for low, high, height in dict.fromkeys(peaks(distribution))
        ]
        # Translators: The headings of columns: a place on the line, and the density there.
        page.table([words("where"), words("density")], rows, rows_cut_short)
