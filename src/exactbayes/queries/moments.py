"""E, Var, sd, Cov and corr."""

from collections.abc import Mapping
from copy import copy
from typing import Any, cast

from exactbayes.base import limits
from exactbayes.base.errors import LimitError
from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.priors import ConjugateUpdate, priors_used, write_update
from exactbayes.inference.conditions import Conditions, definitions
from exactbayes.inference.engine import Engine
from exactbayes.inference.means import (
    alike_terms,
    has_plain_values,
    varies_with_gaps,
    weighted_sums,
)
from exactbayes.inference.posterior import GapError
from exactbayes.model.core.expressions import (
    Aggregate,
    QuotedExpression,
    as_written,
    parameters_in,
    plain_variable,
    variables_in,
)
from exactbayes.model.core.operators import square_root
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import MOST_TERMS, Page
from exactbayes.model.network.distributions import NamedDistribution
from exactbayes.model.network.folds import SUM
from exactbayes.model.network.variable import Key, combinations
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    UndefinedError,
    divide,
    is_zero,
    over_common_denominator,
    product,
    total,
)
from exactbayes.numbers.terms import (
    CompoundTerm,
    FunctionTerm,
    Part,
    Term,
    atoms,
    compound,
    joined,
    phrase,
    probability,
)
from exactbayes.queries.cellwise import cellwise
from exactbayes.queries.context import Context
from exactbayes.queries.linearity import write_by_independence, write_by_linearity
from exactbayes.queries.question import Question

# Each term takes an inference. A few are cheaper than the sum's distribution, and many are refused.
_FEW_TERMS, _MOST_TERMS = 3, 300
_SHORT = 100_000


class Moments(Question):
    """The moments of some quantities, from their joint distribution. Its answer is the mean."""

    def __init__(self, context: Context, call: QueryCall, given: Conditions | None = None) -> None:
        super().__init__(context, call, given)
        self.quantities: list[QuotedExpression] = list(call.subjects)
        linker = Quantities(context.values, context.network)
        links = [linker.link(linker.of(quantity.expression)) for quantity in self.quantities]
        # An event counts as 1 or 0.
        self.values: list[list[Number]] = [[0 + value for value in values] for _, values in links]
        self._is_plain = all(has_plain_values(context.network, values) for values in self.values)
        self.inferred = self.posterior([link for link, _ in links], None, definitions(linker))
        self._update: ConjugateUpdate | None = None
        self._sums: dict[tuple[int, ...], Mapping[Key, Number]] = {}
        self.table = self.tabulate(self.inferred, self.value)

    def value(self, row: Key) -> Number:
        """The answer for one row of the conditions."""
        return self.mean(row, 0)

    def mean(self, row: Key, *factors: int) -> Number:
        """The mean of the product of the quantities in these places."""
        weights, bottom = self.inferred.row(row), self.inferred.bottom

        def value(key: Key) -> Number:
            return product(self.values[place][key[place]] for place in factors)

        if self._is_plain:
            return divide(total(value(key) * w for key, w in weights.items()), bottom.weights[row])
        if varies_with_gaps(self.inferred, value, row):
            raise GapError(row)
        if factors not in self._sums:
            self._sums[factors] = weighted_sums(self.inferred, value)
        return divide(self._sums[factors].get(row, 0) * bottom.scale, bottom.weights[row])

    def derive(self, page: Page) -> None:
        page.heading("Assumptions")
        write_assumed(page, self.context.network, self.inferred.tables)
        for row, _ in page.first(self.table.defined):
            self.write_givens(page, row)
            self.derive_row(page, row)

    def write_givens(self, page: Page, row: Key, with_table: bool = True) -> None:
        """Write what the means come from: a named distribution, Beta posteriors, or a table."""
        if named := self.named(row):
            page.heading(f"The {named.title} distribution{self.suffix(row)}")
            page.remark(self.quantities[0].term, " is ", named.term, ".")
            return
        asked = parameters_in(Aggregate(SUM, tuple(self.quantities), False, self.call.span, ""))
        used = {*priors_used(self.inferred), *asked}
        if names := [name for name in self.context.network.priors if name in used]:
            self._update = write_update(page, self.inferred, self.given.at(row), names)
        if with_table:
            self._write_distribution(page, row)

    def named(self, row: Key) -> NamedDistribution | None:
        """The quantity's named distribution, if it is a variable with just its parents given."""
        first, *others = (quantity.expression for quantity in self.quantities)
        if others or not (variable := plain_variable(first)) or priors_used(self.inferred):
            return None
        table = self.context.network.conditionals[variable]
        allowed, factors, *_ = self.given.at(row).evidence
        if (
            factors
            or set(allowed) != set(table.parents)
            or any(len(states) != 1 for states in allowed.values())
        ):
            return None
        return table.distribution(tuple(min(allowed[parent]) for parent in table.parents))

    def derive_row(self, page: Page, row: Key) -> None:
        page.heading(f"Mean{self.suffix(row)}")
        for place in range(len(self.quantities)):
            self.write_mean(page, row, place)

    def term(self, row: Key, function: str, *subjects: Part) -> FunctionTerm:
        """The call of `function` in this row, as written: on `subjects`, or the quantities."""
        return probability(
            subjects or [quantity.term for quantity in self.quantities],
            self.given.at(row).terms,
            function,
        )

    def _write_distribution(self, page: Page, row: Key) -> None:
        terms, given = [quantity.term for quantity in self.quantities], self.given.at(row)
        page.heading("What is given")
        if self._is_plain:
            suffix = f", given {given}" if given.each else ""
            page.heading(f"Distribution of {joined(terms)}{suffix}")
            weights = self.inferred.row(row)
            rows = [
                (*(values[s] for values, s in zip(self.values, key)), share)
                for key, share in zip(weights, self._shares(page, row, list(weights.values())))
            ]
            page.table([*terms, "probability"], rows, "values", len(terms))
        for variable in self.context.network.stand_ins:
            page.remark(
                f"Means that involve {variable} come from the exact moments "
                "of its distribution, with nothing cut off."
            )
            self.context.network.conditionals[variable].describe(page)

    def _shares(self, page: Page, row: Key, weights: list[Any]) -> list[Term]:
        """The weights as probabilities, over one short denominator if any, to be added by eye."""
        shares: list[Any] = [
            divide(weight, self.inferred.bottom.weights[row]) for weight in weights
        ]
        if page.has_decimals or any(isinstance(share, Symbolic) for share in shares):
            return shares
        tops, bottom = over_common_denominator(shares[: MOST_TERMS + 1])
        is_short = len(shares) <= MOST_TERMS and 1 < cast(int, bottom) < _SHORT
        return [CompoundTerm("/", (top, bottom)) for top in tops] if is_short else shares

    def write_mean(self, page: Page, row: Key, *factors: int) -> None:
        """Write the mean of the product of the quantities in these places."""
        terms: list[Part] = [self.quantities[place].term for place in dict.fromkeys(factors)]
        bracketed = [phrase("(", t, ")") if len(list(atoms(t))) > 1 else t for t in terms]
        is_square = len(factors) > len(terms)
        is_product = len(factors) > 1
        subject: Part
        if is_square:
            subject = phrase(bracketed[0], "^", "2")
        elif is_product:
            subject = joined(bracketed, " * ")
        else:
            subject = terms[0]
        name, mean = self.term(row, "E", subject), self.mean(row, *factors)
        named = None if is_product else self.named(row)
        if named or not self._is_plain:
            sides = [named.moments()[0]] if named else []
            if self._update and all(len(values) == 1 for values in self.values):
                worked = self._update.mean(product(self.values[place][0] for place in factors))
                sides = [] if worked is None else [worked]
            page.equation(name, *sides, mean, result=not is_product)
            return
        sums: dict[Key, Number] = {}
        for key, weight in self.inferred.row(row).items():
            states = tuple(key[place] for place in factors)
            sums[states] = sums.get(states, 0) + weight
        products = []
        for key, share in zip(sums, self._shares(page, row, list(sums.values()))):
            values = [self.values[place][state] for place, state in zip(factors, key)]
            shown = [CompoundTerm("^", (values[0], 2))] if is_square else values
            products.append(compound("*", *shown, share))
        page.sum(name, products, mean, result=not is_product)


class Mean(Question):
    """`E`: a mean. That of a sum may be taken term by term, if its distribution is out of reach."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        [written] = call.subjects
        terms = alike_terms(written.expression, context.network, not self.given.each)
        self._parts: list[tuple[int, Moments]] = []
        mixes_variables = any(len(variables_in([item])) > 1 for item, _ in terms)
        if not mixes_variables or len(terms) > _FEW_TERMS:
            try:
                self._whole = Moments(context, call, self.given)
                self.table = self._whole.table
                return
            except LimitError:
                cases = sum(combinations(variables_in([item])) for item, _ in terms)
                if not 0 < len(terms) <= _MOST_TERMS or cases > limits.TABLE_CELLS:
                    raise
        shared = copy(context)
        shared.engine = Engine(context.network, context.engine.max_work // len(terms))
        for item, times in terms:
            part = call._replace(subjects=[as_written(item)])
            self._parts.append((times, Moments(shared, part, self.given)))
        self.table = cellwise(
            context,
            lambda *means: total(times * mean for (_, times), mean in zip(terms, means)),
            [part.table for _, part in self._parts],
            call.span,
        )

    def derive(self, page: Page) -> None:
        if not write_by_linearity(page, self, self._parts, Moments):
            self._whole.derive(page)


class Variance(Moments):
    """`Var`: the mean square less the square of the mean."""

    def derive(self, page: Page) -> None:
        is_of_one = self.call.function in ("Var", "sd")
        if not (is_of_one and write_by_independence(page, self, Variance)):
            super().derive(page)

    def value(self, row: Key) -> Number:
        return self.covariance(row, 0, 0)

    def covariance(self, row: Key, one: int, other: int) -> Number:
        return self.mean(row, one, other) - self.mean(row, one) * self.mean(row, other)

    def derive_row(self, page: Page, row: Key) -> None:
        if named := self.named(row):
            variance = self.covariance(row, 0, 0)
            page.equation(self.term(row, "Var"), named.moments()[1], variance, result=True)
        else:
            super().derive_row(page, row)
            self.write_covariance(page, row, 0, len(self.quantities) - 1)

    def write_covariance(self, page: Page, row: Key, one: int, other: int) -> None:
        page.heading(f"{'Variance' if one == other else 'Covariance'}{self.suffix(row)}")
        self.write_mean(page, row, one, other)
        means = self.mean(row, one), self.mean(row, other)
        product_of_means = (
            CompoundTerm("^", (means[0], 2)) if one == other else CompoundTerm("*", means)
        )
        name = (
            self.term(row, "Var", self.quantities[one].term)
            if one == other
            else self.term(row, "Cov")
        )
        page.equation(
            name,
            CompoundTerm("-", (self.mean(row, one, other), product_of_means)),
            self.covariance(row, one, other),
            result=True,
        )


class StandardDeviation(Variance):
    """`sd`: the square root of the variance."""

    def value(self, row: Key) -> Number:
        return square_root(self.covariance(row, 0, 0))

    def derive_row(self, page: Page, row: Key) -> None:
        super().derive_row(page, row)
        page.heading(f"Standard deviation{self.suffix(row)}")
        page.equation(
            self.term(row, "sd"),
            CompoundTerm("sqrt", (self.covariance(row, 0, 0),)),
            self.table.cells[row],
            result=True,
        )


class Covariance(Variance):
    """`Cov`: the mean of the product less the product of the means."""

    def value(self, row: Key) -> Number:
        return self.covariance(row, 0, 1)


class Correlation(Variance):
    """`corr`: the covariance over the product of the standard deviations."""

    def value(self, row: Key) -> Number:
        variances = [self.covariance(row, place, place) for place in (0, 1)]
        for quantity, variance in zip(self.quantities, variances):
            if is_zero(variance):
                message = f"{quantity.term} is a constant here, so it has no correlation"
                raise UndefinedError(message, quantity.span)
        covariance, spread = self.covariance(row, 0, 1), product(variances)
        return divide(covariance, square_root(spread)) if covariance != 0 else 0

    def derive_row(self, page: Page, row: Key) -> None:
        super().derive_row(page, row)
        for place in (0, 1):
            self.write_covariance(page, row, place, place)
        page.heading(f"Correlation{self.suffix(row)}")
        spread = CompoundTerm(
            "sqrt", (CompoundTerm("*", (self.covariance(row, 0, 0), self.covariance(row, 1, 1))),)
        )
        page.equation(
            self.term(row, "corr"),
            CompoundTerm("/", (self.covariance(row, 0, 1), spread)),
            self.table.cells[row],
            result=True,
        )
