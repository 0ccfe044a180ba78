"""The words for pdf, cdf, and P of a quantity."""

from collections.abc import Sequence
from typing import TypeVar

from exactbayes.explain.questions.writer import Writer, write_undefined
from exactbayes.inference.integration.cumulative import distribution_function
from exactbayes.inference.integration.distribution import Distribution, Stretch
from exactbayes.inference.integration.families import Family, family_of
from exactbayes.model.derivation import (
    MOST_TERMS,
    Page,
    Remark,
    Step,
    plural,
    remark,
    rows_cut_short,
    sentence,
    words,
)
from exactbayes.model.network.distributions import INTERVAL
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    Symbolic,
    compare,
    divide,
    exact_text,
    is_formula,
)
from exactbayes.numbers.symbolic.closed import number_of, square_root, substituted
from exactbayes.numbers.symbolic.lowest_terms import in_lowest_terms
from exactbayes.numbers.symbolic.monomials import VariableSymbol
from exactbayes.numbers.symbolic.roots import X
from exactbayes.numbers.terms import (
    INTEGRAL,
    CompoundTerm,
    FunctionTerm,
    Identifier,
    Interval,
    Part,
    Solution,
    Term,
    Undefined,
    compound,
    phrase,
    probability,
)
from exactbayes.queries.distributions import (
    Cumulative,
    Density,
    DensityAtPoint,
    DistributionQuestion,
    ValueProbabilities,
)

D = TypeVar("D", bound=DistributionQuestion)

_MOST_STRETCHES = 6


class DistributionWriter(Writer[D]):
    """What the writers of the questions about one distribution share."""

    def write(self, page: Page) -> None:
        question = self.question
        for row in page.first(keys(question.given.bare)):
            if not write_undefined(page, question.given.at(row), [question.table.cells[row]]):
                self.write_row(page, row, question.distributions.given(row))

    def write_row(self, page: Page, row: Key, distribution: Distribution) -> None:
        raise NotImplementedError

    @property
    def letter(self) -> Identifier:
        """What the working calls a value of the quantity."""
        return Identifier(self.question.letter)

    def shown(self, function: Number, letter: str = "") -> Number:
        """A function of `X`, as one of a letter."""
        symbol = VariableSymbol(letter or self.question.letter)
        return in_lowest_terms(substituted(function, {X: number_of(symbol)}))

    def chance(self, row: Key, sign: str, value: Part) -> FunctionTerm:
        """The probability that the quantity compares so with a value."""
        event = phrase(self.question.quantity.term, f" {sign} ", value)
        return probability([event], self.question.given.at(row).terms)

    def say_range(self, page: Page, stretch: Stretch) -> None:
        low, high = (None if isinstance(end, Infinity) else end for end in stretch[:2])
        if (low, high) != (None, None):
            values = Solution(self.question.letter, (Interval(low, high, False, False),))
            page.say("For {values}:", values=values)

    def write_density(self, page: Page, distribution: Distribution) -> None:
        """Write the density on each of its stretches."""
        for stretch in page.first(distribution.density, _MOST_STRETCHES, _pieces_left_out):
            self.say_range(page, stretch)
            page.equation(CompoundTerm("f", (self.letter,)), self.shown(stretch.function))

    def write_area(self, page: Page, row: Key, distribution: Distribution, piece: Stretch) -> None:
        """Write one piece of the distribution function, as an integral of the density."""
        self.say_range(page, piece)
        sides: list[Term] = [self.chance(row, "<=", self.letter)]
        for low, high, density in () if distribution.runs else distribution.density:
            if compare(low, piece.low) <= 0 < compare(high, piece.low):
                inner = self.question.other_letter
                body = self.shown(density, inner)
                area = CompoundTerm(INTEGRAL, (body, Identifier(inner), piece.low, self.letter))
                before = distribution.cumulative(piece.low)
                sides.append(area if before == 0 else compound("+", before, area))
        page.equation(*sides, self.shown(piece.function))

    def family_remarks(self) -> list[Step]:
        """The name of each row's distribution, where it has one."""
        question = self.question
        remarks: list[Step] = []
        for row in list(keys(question.given.bare))[:MOST_TERMS]:
            if isinstance(question.table.cells[row], Undefined):
                continue
            if not (family := family_of(question.distributions.given(row))):
                continue
            if row:
                remarks.append(
                    sentence(
                        "Given {conditions}, this is {family}.",
                        conditions=str(question.given.at(row)),
                        family=_written(family),
                    )
                )
            else:
                # Translators: As in "This is normal(mean=0, sd=1)": it is that distribution.
                remarks.append(sentence("This is {family}.", family=_written(family)))
        if not question.is_named:
            remarks.append(self.naming())
        return remarks

    def naming(self) -> Remark:
        """The remark that says what the letter in an answer stands for."""
        name, quantity = Identifier(self.question.name), self.question.quantity.term
        return sentence("Here {name} is a value of {quantity}.", name=name, quantity=quantity)


def _pieces_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: {count} more piece is found in the same way.",
        "This is a summary: {count} more pieces are found in the same way.",
        count,
    )


def _written(family: Family) -> Remark:
    """A distribution as a model would state it."""
    name, arguments = family
    if name == INTERVAL:
        return remark("uniform[", arguments["a"], ", ", arguments["b"], "]")
    if name == "beta":
        return remark(CompoundTerm(name, tuple(arguments.values())))
    variance = arguments.get("variance")
    if variance is not None and not is_formula(variance):
        sd = square_root(variance)
        arguments = arguments if isinstance(sd, Symbolic) else {"mean": arguments["mean"], "sd": sd}
    named = (CompoundTerm("=", (Identifier(word), value)) for word, value in arguments.items())
    return remark(CompoundTerm(name, tuple(named)))


class DensityWriter(DistributionWriter[Density]):
    def heading(self) -> str:
        return words("density")

    def details(self) -> Sequence[Step]:
        return self.family_remarks()

    def write_row(self, page: Page, row: Key, distribution: Distribution) -> None:
        question = self.question
        if question.is_named:
            self._write_marginal(page, row, distribution)
            return
        page.heading(self.in_row(words("From the distribution function"), row))
        page.say("The density is the derivative of the distribution function F.")
        pieces = distribution_function(distribution)
        for stretch in page.first(distribution.density, _MOST_STRETCHES, _pieces_left_out):
            area = next(piece for piece in pieces if compare(piece.high, stretch.low) > 0)
            self.say_range(page, stretch)
            name = CompoundTerm("F", (self.letter,))
            page.equation(name, self.chance(row, "<=", self.letter), self.shown(area.function))
            page.equation(CompoundTerm("f", (self.letter,)), self.shown(stretch.function))

    def _write_marginal(self, page: Page, row: Key, distribution: Distribution) -> None:
        question = self.question
        page.heading(self.in_row(words("The density"), row))
        given = question.given.at(row)
        inferred = question.distributions.inferred
        if not given.members:
            page.say("Every other variable is integrated or summed out of the joint density.")
        else:
            page.say(
                "The joint density is multiplied by the conditions, every other variable is "
                "integrated or summed out, and the result is divided by its total, {total}.",
                total=divide(inferred.denominator.weights[row], inferred.denominator.scale),
            )
        self.write_density(page, distribution)


class CumulativeWriter(DistributionWriter[Cumulative]):
    def heading(self) -> str:
        return words("probability")

    def details(self) -> Sequence[Step]:
        return self.family_remarks()

    def write_row(self, page: Page, row: Key, distribution: Distribution) -> None:
        page.heading(self.in_row(words("The distribution function"), row))
        if distribution.has_masses:
            page.say("At each value that has a probability of its own, it steps up by that much.")
        if not (distribution.density or distribution.runs):
            write_running_totals(page, distribution)
            return
        pieces = distribution_function(distribution)
        for piece in page.first(pieces, _MOST_STRETCHES, _pieces_left_out):
            self.write_area(page, row, distribution, piece)


def write_running_totals(page: Page, distribution: Distribution) -> None:
    """Write each value of a finite distribution, with its probability and the total so far."""
    totals = distribution_function(distribution)
    rows = [(*mass, total.function) for mass, total in zip(distribution.masses, totals)]
    # Translators: The headings of columns. The total so far is the cumulative probability.
    page.table([words("value"), words("probability"), words("total so far")], rows, rows_cut_short)


class ValueProbabilitiesWriter(Writer[ValueProbabilities]):
    def write(self, page: Page) -> None:
        question = self.question
        for row, distribution in page.first(question.rows.items()):
            if isinstance(distribution, Undefined):
                write_undefined(page, question.given.at(row), [distribution])
                continue
            page.heading(self.in_row(words("Value by value"), row))
            page.say(
                "The probability of a value is the total of the cases in which {quantity} has it.",
                quantity=question.quantity.term,
            )
            given = question.given.at(row).terms
            for place, value in page.first(enumerate(question.values), MOST_TERMS):
                event = phrase(question.quantity.term, " = ", exact_text(value))
                page.equation(probability([event], given), question.table.cells[place, *row])


class DensityAtPointWriter(Writer[DensityAtPoint]):
    def heading(self) -> str:
        return words("density")

    def write(self, page: Page) -> None:
        question = self.question
        name, point = question.quantity.term, question.point.term
        for row in page.first(keys(question.given.bare)):
            value = question.table.cells[row]
            if write_undefined(page, question.given.at(row), [value]):
                continue
            page.heading(self.in_row(words("The density at a point"), row))
            page.say(
                "It is the probability that {name} lies in a narrow window at {point}, over the "
                "window's width. The limit is the same on both sides.",
                name=name,
                point=point,
            )
            event = phrase(name, " = ", point)
            term = probability([event], question.given.at(row).terms, "pdf")
            page.equation(term, value, result=True)
