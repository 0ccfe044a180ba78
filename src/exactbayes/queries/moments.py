"""E, Var, sd, Cov and corr."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from typing import TYPE_CHECKING, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import LimitError
from exactbayes.inference.conditions import Conditions, definitions
from exactbayes.inference.engine import Engine, owners_of
from exactbayes.inference.evidence import unconstrained
from exactbayes.inference.means import (
    alike_terms,
    varies_with_gaps,
    weighted_sums,
)
from exactbayes.inference.posterior import impossible_condition
from exactbayes.model.core.builders import quantities_for
from exactbayes.model.core.expressions import (
    Aggregate,
    Expression,
    QuotedExpression,
    as_written,
    parts_of,
    variables_in,
)
from exactbayes.model.core.operators import square_root
from exactbayes.model.core.queries import QueryCall, Subjects
from exactbayes.model.network.conditionals import Conditional
from exactbayes.model.network.variable import Key, combinations
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    UndefinedError,
    divide,
    is_zero,
    product,
    symbols_of,
    total,
)
from exactbayes.numbers.terms import (
    FunctionTerm,
    Part,
    probability,
)
from exactbayes.queries.cellwise import cellwise
from exactbayes.queries.context import Context
from exactbayes.queries.loading import answerer
from exactbayes.queries.question import Question

if TYPE_CHECKING:
    from exactbayes.inference.sum_moments import SumMoments

# The terms of a sum, each with its number of copies.
_Terms: TypeAlias = Sequence[tuple[Expression, int]]

# Each term takes an inference. A few are cheaper than the sum's distribution, and many are refused.
_FEW_TERMS, _MOST_TERMS = 3, 300


class Moments(Question):
    """The moments of some quantities. Its answer is the mean.

    They come from the quantities' joint distribution, unless they are `of_sums` that are long.
    """

    # The most quantities in a product whose mean it needs.
    _order = 1

    def __init__(self, context: Context, call: QueryCall, given: Conditions | None = None) -> None:
        super().__init__(context, call, given)
        self.quantities: list[QuotedExpression] = list(call.subjects.expressions)
        self.of_sums = self._of_sums()
        if not self.of_sums:
            self._infer()
        self.table = self.tabulate(self.value)

    def _of_sums(self) -> "SumMoments | None":
        network, expressions = self.context.network, [q.expression for q in self.quantities]
        if network.has_densities or network.shape.timeline:
            return None
        variables = variables_in(expressions)
        if len(variables) < 2 and all(network.conditionals[v].is_plain for v in variables):
            return None
        from exactbayes.inference.sum_moments import sum_moments

        self.require_rows(self.given.bare)
        engine, given = self.context.engine, self.given
        return sum_moments(engine, expressions, self._order, given.bare, given.evidence)

    def _infer(self) -> None:
        """Find the joint distribution."""
        linker = quantities_for((q.expression for q in self.quantities), self.context.values)
        links = [linker.link(linker.quantity(quantity.expression)) for quantity in self.quantities]
        # An event counts as 1 or 0.
        self.values: list[list[Number]] = [[0 + value for value in values] for _, values in links]
        self.is_plain = not any(symbols_of(value) for values in self.values for value in values)
        # The tables of these variables may have empty rows, though no link depends on them.
        symbols = {s for values in self.values for value in values for s in symbols_of(value)}
        varying = unconstrained(owners_of(symbols))
        # A chain tells oo from -oo itself. An integral tells only that it does not converge.
        self._has_signed_sums = all(s.owner and s.owner.role == "link" for s in symbols)
        targets = [link for link, _ in links]
        self.inferred = self.posterior(targets, None, definitions(linker).joined(varying))
        self._sums: dict[tuple[int, ...], Mapping[Key, Number]] = {}

    @property
    def tables(self) -> list[Conditional]:
        """The tables that the answer draws on."""
        if not self.of_sums:
            return self.inferred.tables
        variables = variables_in(quantity.expression for quantity in self.quantities)
        return self.context.engine.relevant([*self.given.bare, *variables], self.given.evidence)

    def value(self, row: Key) -> Number:
        """The answer for one row of the conditions."""
        return self.mean(row, 0)

    def mean(self, row: Key, *factors: int) -> Number:
        """The mean of the product of the quantities in these places."""
        if self.of_sums:
            if not self.of_sums.is_possible(row):
                raise impossible_condition(row, self.why_impossible())
            return self.of_sums.mean(row, factors)
        weights, bottom = self.inferred.row(row), self.inferred.denominator

        def value(key: Key) -> Number:
            return product(self.values[place][key[place]] for place in factors)

        if self.is_plain:
            return divide(total(value(key) * w for key, w in weights.items()), bottom.weights[row])
        if varies_with_gaps(self.inferred, value, row):
            raise self.inferred.empty_rows.error(row)
        if factors not in self._sums:
            self._sums[factors] = weighted_sums(self.inferred, value)
        weighted = self._sums[factors].get(row, 0)
        if isinstance(weighted, Infinity) and not self._has_signed_sums:
            subjects = [self.quantities[place] for place in factors]
            weighted = answerer("divergence.by_signs")(self.inferred, value, row, subjects)
        return divide(weighted * bottom.scale, bottom.weights[row])

    def term(self, row: Key, function: str, *subjects: Part) -> FunctionTerm:
        """The call of `function` in this row, as written: on `subjects`, or the quantities."""
        return probability(
            subjects or [quantity.term for quantity in self.quantities],
            self.given.at(row).terms,
            function,
        )

    def covariance(self, row: Key, one: int, other: int) -> Number:
        means = [self.mean(row, place) for place in (one, other)]
        for place, mean in zip((one, other), means):
            if isinstance(mean, Infinity):
                name = self.quantities[place].term
                raise UndefinedError(
                    f"the mean of {name} is infinite, so it has no `{self.call.function}`",
                    help=f"if it may be infinite itself, add the condition {name} < oo",
                )
        return self.mean(row, one, other) - means[0] * means[1]


class Mean(Question):
    """`E`: a mean. That of a sum may be taken term by term, if its distribution is out of reach.

    `parts` are then the terms' moments, each with its number of copies. If not, it has the `whole`.
    """

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        [written] = call.subjects.expressions
        terms = alike_terms(written.expression, context.network, not self.given.members)
        self.parts: list[tuple[int, Moments]] = []
        may_split = 0 < len(terms) <= _MOST_TERMS
        if may_split and _has_many_cases(terms) and any(_has_fold(item) for item, _ in terms):
            # Each such term is easy, where all of them together are seldom within reach.
            with suppress(LimitError):
                self._by_terms(terms)
                return
        mixes_variables = any(len(variables_in([item])) > 1 for item, _ in terms)
        if not mixes_variables or len(terms) > _FEW_TERMS:
            try:
                self.whole = Moments(context, call, self.given)
                self.table = self.whole.table
                return
            except LimitError:
                if not may_split or _has_many_cases(terms):
                    raise
        self._by_terms(terms)

    def _by_terms(self, terms: _Terms) -> None:
        context, call = self.context, self.call
        shared, parts = copy(context), []
        shared.engine = Engine(context.network, context.engine.max_work // len(terms))
        for item, times in terms:
            part = call._replace(subjects=Subjects(expressions=[as_written(item)]))
            parts.append((times, Moments(shared, part, self.given)))
        self.parts = parts
        self.table = cellwise(
            context,
            lambda *means: total(times * mean for (_, times), mean in zip(terms, means)),
            [part.table for _, part in parts],
            call.span,
        )


def _has_many_cases(terms: _Terms) -> bool:
    return sum(combinations(variables_in([item])) for item, _ in terms) > limits.TABLE_CELLS


def _has_fold(expression: Expression) -> bool:
    return any(isinstance(part, Aggregate) for part in parts_of(expression))


class Variance(Moments):
    """`Var`: the mean square less the square of the mean."""

    _order = 2

    def value(self, row: Key) -> Number:
        return self.covariance(row, 0, 0)


class StandardDeviation(Variance):
    """`sd`: the square root of the variance."""

    def value(self, row: Key) -> Number:
        return square_root(self.covariance(row, 0, 0))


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
