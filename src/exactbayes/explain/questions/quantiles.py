"""The words for quantile and median."""

from typing import TYPE_CHECKING, Any, cast

from exactbayes.explain.questions.distributions import DistributionWriter
from exactbayes.explain.questions.writer import write_undefined
from exactbayes.inference.integration.cumulative import distribution_function
from exactbayes.inference.integration.distribution import Distribution
from exactbayes.inference.integration.families import family_of
from exactbayes.model.derivation import Equation, Page, words
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import Infinity, Number, compare, divide, exact_text, is_zero
from exactbayes.numbers.symbolic.closed import square_root
from exactbayes.numbers.symbolic.monomials import NoClosedFormError
from exactbayes.numbers.terms import CompoundTerm, Identifier, in_decimals
from exactbayes.queries.quantiles import Quantile

if TYPE_CHECKING:
    from exactbayes.queries.waits import WaitDistributions

# Further than this from 0, the exact sum of a count's masses is too long to read.
_MOST_SUMMED = 200


class QuantileWriter(DistributionWriter[Quantile]):
    def write(self, page: Page) -> None:
        question = self.question
        for row in page.first(keys(question.given.bare)):
            value: Any = question.table.cells[row]
            if write_undefined(page, question.given.at(row), [value]):
                continue
            page.heading(self.in_row(words("Where the level is reached"), row))
            page.say(
                "The answer is the least {x} at which {chance} is {level} or more.",
                x=self.letter,
                chance=self.chance(row, "<=", self.letter),
                level=question.level,
            )
            if question.waits:
                self._write_wait(page, row, question.waits, value)
                continue
            if isinstance(value, Infinity):
                page.say("There is none, since the values have no upper end.")
                continue
            try:
                self.write_row(page, row, question.distributions.given(row))
            except NoClosedFormError:
                page.say("It is found by trying whole numbers, halving their range each time.")
            page.equation(question.term(row), value, result=True)

    def _write_wait(self, page: Page, row: Key, waits: "WaitDistributions", value: Number) -> None:
        """The probabilities on each side of the level, for a `first` or a `count` with no end."""
        text = exact_text(value)
        page.equation(self.chance(row, "<", text), waits.at_most(row, value, "<"), result=True)
        if not isinstance(value, Infinity):
            page.equation(self.chance(row, "<=", text), waits.at_most(row, value), result=True)
        page.equation(self.question.term(row), value, result=True)

    def _write_normal(self, page: Page, value: Number, mean: Number, variance: Number) -> None:
        """The standard normal quantile, and then the mean plus so many standard deviations."""
        question, spread = self.question, square_root(variance)
        z = Identifier(question.other_letter if question.letter == "z" else "z")
        page.say(
            "The distribution is normal, with mean {mean} and standard deviation {spread}.",
            mean=mean,
            spread=spread,
        )
        page.add(Equation((CompoundTerm("Φ", (z,)), in_decimals(question.level))))
        page.equation(z, divide(value - mean, spread), result=True)
        scaled = CompoundTerm("+", (mean, CompoundTerm("*", (z, spread))))
        page.add(Equation((self.letter, scaled)))

    def write_row(self, page: Page, row: Key, distribution: Distribution) -> None:
        level, value = self.question.level, cast(Number, self.question.table.cells[row])
        if distribution.runs and compare(value * value, _MOST_SUMMED**2) > 0:
            page.say("It is found by trying whole numbers, halving their range each time.")
        elif distribution.has_masses and not is_zero(mass := distribution.mass_at(value)):
            reached, text = distribution.cumulative(value), exact_text(value)
            page.equation(self.chance(row, "<", text), reached - mass, result=True)
            page.equation(self.chance(row, "<=", text), reached, result=True)
        elif (family := family_of(distribution)) and family.name == "normal":
            self._write_normal(page, value, **family.arguments)
        else:
            pieces = distribution_function(distribution)
            piece = next(piece for piece in pieces if compare(piece.high, value) >= 0)
            self.write_area(page, row, distribution, piece)
            page.say("So this equation is solved for {x}:", x=self.letter)
            page.add(Equation((self.shown(piece.function), level)))
