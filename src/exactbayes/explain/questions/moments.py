"""The words for E, Var, sd, Cov and corr."""

from functools import partial
from typing import TYPE_CHECKING, Any, cast

from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.distributions import distribution_heading
from exactbayes.explain.questions import write_for_chain
from exactbayes.explain.questions.linearity import write_by_independence, write_by_linearity
from exactbayes.explain.questions.summaries import values_cut_short
from exactbayes.explain.questions.writer import Writer
from exactbayes.model.core.expressions import plain_variable
from exactbayes.model.derivation import MOST_TERMS, Page, words
from exactbayes.model.network.distributions import NamedDistribution
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import Number, Symbolic, divide, over_common_denominator
from exactbayes.numbers.terms import CompoundTerm, Part, Term, atoms, compound, joined, phrase
from exactbayes.queries.moments import Mean, Moments

if TYPE_CHECKING:
    from exactbayes.explain.continuous.moments import ContinuousMoments

_SHORT = 100_000


class MeanWriter(Writer[Mean]):
    def write(self, page: Page) -> None:
        if not (
            write_for_chain(page, self.question) or write_by_linearity(page, self, MomentsWriter)
        ):
            MomentsWriter(self.question.whole).write(page)


class MomentsWriter(Writer[Moments]):
    """The working of the means of some quantities. A subclass adds to it in `write_row`."""

    # The writer of the row in hand, if that has densities, priors or endless counts.
    _continuous: "ContinuousMoments | None" = None

    def write(self, page: Page) -> None:
        question = self.question
        page.heading(words("Assumptions"))
        write_assumed(page, question.context.network, question.tables)
        for row, _ in page.first(question.table.defined):
            self.write_givens(page, row)
            self.write_row(page, row)

    def write_givens(self, page: Page, row: Key, with_table: bool = True) -> None:
        """Write what the means come from: a named distribution, posteriors, or a table."""
        question = self.question
        self._continuous = None
        if question.of_sums:
            page.heading(self.in_row(words("Sum"), row))
            page.say(
                "This is a summary: the sum has too many values to list, so its powers are "
                "multiplied out, and their means are found term by term."
            )
            return
        if question.inferred.numerator_source.integrates or not question.is_plain:
            from exactbayes.explain.continuous.moments import ContinuousMoments

            continuous = ContinuousMoments(question, row, partial(self.in_row, row=row))
            continuous.write_givens(page)
            if continuous.has_methods:
                self._continuous = continuous
                return
        if named := self.named(row):
            page.heading(self.in_row(distribution_heading(named.name), row))
            page.say(
                "{quantity} is {distribution}.",
                quantity=question.quantities[0].term,
                distribution=named.term,
            )
            return
        if with_table:
            self._write_distribution(page, row)

    def named(self, row: Key) -> NamedDistribution | None:
        """The quantity's named distribution, if it is a variable with just its parents given."""
        question = self.question
        first, *others = (quantity.expression for quantity in question.quantities)
        if question.of_sums or others or not (variable := plain_variable(first)):
            return None
        if question.inferred.numerator_source.integrates or not question.is_plain:
            return None
        table = question.context.network.conditionals[variable]
        allowed, factors, *_ = question.given.at(row).evidence
        if (
            factors
            or set(allowed) != set(table.parents)
            or any(len(states) != 1 for states in allowed.values())
        ):
            return None
        return table.distribution(tuple(min(allowed[parent]) for parent in table.parents))

    def write_row(self, page: Page, row: Key) -> None:
        page.heading(self.in_row(words("Mean"), row))
        for place in range(len(self.question.quantities)):
            self.write_mean(page, row, place)

    def _write_distribution(self, page: Page, row: Key) -> None:
        question = self.question
        terms, given = [quantity.term for quantity in question.quantities], question.given.at(row)
        if given.members:
            page.heading(
                words(
                    "Distribution of {quantities}, given {conditions}",
                    quantities=joined(terms),
                    conditions=given,
                )
            )
        else:
            page.heading(words("Distribution of {quantities}", quantities=joined(terms)))
        weights = question.inferred.row(row)
        rows = [
            (*(values[s] for values, s in zip(question.values, key)), share)
            for key, share in zip(weights, self._shares(page, row, list(weights.values())))
        ]
        page.table([*terms, words("probability")], rows, values_cut_short, len(terms))

    def _shares(self, page: Page, row: Key, weights: list[Any]) -> list[Term]:
        """The weights as probabilities, over one short denominator if any, to be added by eye."""
        shares: list[Any] = [
            divide(weight, self.question.inferred.denominator.weights[row]) for weight in weights
        ]
        if page.has_decimals or any(isinstance(share, Symbolic) for share in shares):
            return shares
        tops, bottom = over_common_denominator(shares[: MOST_TERMS + 1])
        is_short = len(shares) <= MOST_TERMS and 1 < cast(int, bottom) < _SHORT
        return [CompoundTerm("/", (top, bottom)) for top in tops] if is_short else shares

    def write_mean(self, page: Page, row: Key, *factors: int) -> None:
        """Write the mean of the product of the quantities in these places."""
        question = self.question
        terms: list[Part] = [question.quantities[place].term for place in dict.fromkeys(factors)]
        bracketed = [phrase("(", t, ")") if len(list(atoms(t))) > 1 else t for t in terms]
        is_power = len(terms) == 1 < len(factors)
        is_product = len(factors) > 1
        subject: Part
        if is_power:
            subject = phrase(bracketed[0], "^", str(len(factors)))
        elif is_product:
            subject = joined(bracketed, " * ")
        else:
            subject = terms[0]
        if self._continuous:
            self._continuous.write_mean(page, subject, *factors)
            return
        name, mean = question.term(row, "E", subject), question.mean(row, *factors)
        if question.of_sums:
            page.equation(name, mean, result=not is_product)
            return
        if not is_product and (named := self.named(row)):
            page.equation(name, named.moments()[0], mean, result=True)
            return
        sums: dict[Key, Number] = {}
        for key, weight in question.inferred.row(row).items():
            states = tuple(key[place] for place in factors)
            sums[states] = sums.get(states, 0) + weight
        products = []
        for key, share in zip(sums, self._shares(page, row, list(sums.values()))):
            values = [question.values[place][state] for place, state in zip(factors, key)]
            shown = [CompoundTerm("^", (values[0], len(factors)))] if is_power else values
            products.append(compound("*", *shown, share))
        page.sum(name, products, mean, result=not is_product)


class VarianceWriter(MomentsWriter):
    def write(self, page: Page) -> None:
        if write_for_chain(page, self.question):
            return
        is_of_one = self.question.call.function in ("Var", "sd")
        if not (is_of_one and write_by_independence(page, self.question, VarianceWriter)):
            super().write(page)

    def write_row(self, page: Page, row: Key) -> None:
        question = self.question
        if named := self.named(row):
            variance = question.covariance(row, 0, 0)
            page.equation(question.term(row, "Var"), named.moments()[1], variance, result=True)
        elif not (self._continuous and self._continuous.write_spread(page)):
            super().write_row(page, row)
            self.write_covariance(page, row, 0, len(question.quantities) - 1)

    def write_covariance(self, page: Page, row: Key, one: int, other: int) -> None:
        question = self.question
        page.heading(self.in_row(words("Variance") if one == other else words("Covariance"), row))
        self.write_mean(page, row, one, other)
        means = question.mean(row, one), question.mean(row, other)
        product_of_means = (
            CompoundTerm("^", (means[0], 2)) if one == other else CompoundTerm("*", means)
        )
        name = (
            question.term(row, "Var", question.quantities[one].term)
            if one == other
            else question.term(row, "Cov")
        )
        page.equation(
            name,
            CompoundTerm("-", (question.mean(row, one, other), product_of_means)),
            question.covariance(row, one, other),
            result=True,
        )


class StandardDeviationWriter(VarianceWriter):
    def write_row(self, page: Page, row: Key) -> None:
        question = self.question
        super().write_row(page, row)
        page.heading(self.in_row(words("Standard deviation"), row))
        page.equation(
            question.term(row, "sd"),
            CompoundTerm("sqrt", (question.covariance(row, 0, 0),)),
            question.table.cells[row],
            result=True,
        )


class CovarianceWriter(VarianceWriter):
    """A covariance is worked out as a variance is, but of two quantities."""


class CorrelationWriter(VarianceWriter):
    def write_row(self, page: Page, row: Key) -> None:
        question = self.question
        super().write_row(page, row)
        for place in (0, 1):
            self.write_covariance(page, row, place, place)
        page.heading(self.in_row(words("Correlation"), row))
        spread = CompoundTerm(
            "sqrt",
            (CompoundTerm("*", (question.covariance(row, 0, 0), question.covariance(row, 1, 1))),),
        )
        page.equation(
            question.term(row, "corr"),
            CompoundTerm("/", (question.covariance(row, 0, 1), spread)),
            question.table.cells[row],
            result=True,
        )
