"""One row of a question about moments, as the methods for densities see it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from exactbayes.explain.continuous.drafts import UnsuitedError, by_first, require
from exactbayes.explain.continuous.means import Average, as_normal, has_beta_prior, write_mean
from exactbayes.explain.continuous.normals import write_covariance
from exactbayes.explain.continuous.priors import betas_among, write_priors, write_update
from exactbayes.explain.continuous.scenario import Scenario
from exactbayes.explain.continuous.variances import write_variance
from exactbayes.explain.distributions import distribution_heading
from exactbayes.inference.conditions import Condition
from exactbayes.model.derivation import Page, words
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import Number, product
from exactbayes.numbers.terms import Part
from exactbayes.queries.moments import Moments


class ContinuousMoments:
    """The writer of one row's moments. `in_row` marks a heading with that row."""

    def __init__(self, question: Moments, row: Key, in_row: Callable[[str], str]) -> None:
        self._question, self._row, self._in_row = question, row, in_row
        model = Scenario(question.context.engine)
        self._named = [v for quantity in question.quantities for v in model.named_in(quantity)]
        self._conditions: list[Condition]
        self._scenario, self._conditions = model.separated(question.given.at(row), self._named)

    @property
    def has_methods(self) -> bool:
        """Whether the methods serve. A quantity with few values and no named law has a table."""
        with suppress(UnsuitedError):
            return not self._question.is_plain or bool(self._average("", 0).law)
        return False

    def _average(self, subject: Part, *factors: int) -> Average:
        quantities = [self._question.quantities[place] for place in factors]
        return Average(
            self._scenario,
            subject,
            lambda case: product(0 + case.value(quantity) for quantity in quantities),
            list(dict.fromkeys(v for q in quantities for v in self._scenario.named_in(q))),
            self._scenario.variable_of(quantities[0].expression) if len(factors) == 1 else None,
            self._conditions,
            self._question.mean(self._row, *factors),
            len(factors) == 1,
        )

    def write_givens(self, page: Page) -> None:
        """Write any conjugate update, Beta priors or named distribution."""
        methods: list[Callable[[Page, None], None]] = [self._write_update, self._write_law]
        with suppress(UnsuitedError):
            by_first(page, methods, None, self._in_row)

    def _write_update(self, page: Page, _: None) -> None:
        require(self._conditions)
        self._scenario = write_update(page, self._scenario, self._conditions, self._named)
        self._conditions = []

    def _write_law(self, page: Page, _: None) -> None:
        average = replace(self._average("", 0), named=self._named)
        if has_beta_prior(average):
            write_priors(page, betas_among(self._scenario, average.variables))
        elif average.variable and average.variables == [average.variable]:
            page.heading(distribution_heading(average.law.name))
            page.add(average.law.statement(average.variable.term))

    def write_mean(self, page: Page, subject: Part, *factors: int) -> None:
        """Write the mean of the product of the quantities in these places."""
        average = self._average(subject, *factors)
        try:
            require(not self._question.inferred.empty_rows.reached_rows)
            write_mean(page, average)
        except UnsuitedError:
            page.say(
                "This is a summary: no short method suits. The mean is an exact integral or sum "
                "over the tables and densities."
            )
            name = self._question.term(self._row, "E", subject)
            page.equation(name, self._question.mean(self._row, *factors), result=average.is_result)

    def write_spread(self, page: Page) -> bool:
        """Write the variance or the covariance without a mean square. Return whether that suits."""
        question, row = self._question, self._row
        averages = [self._average(q.term, place) for place, q in enumerate(question.quantities)]
        value = question.covariance(row, 0, len(averages) - 1)
        try:
            require(not question.inferred.empty_rows.reached_rows)
            if len(averages) == 1:
                write_variance(page, replace(averages[0], answer=value), self._in_row)
            else:
                by_first(page, [_by_correlation], (averages, value), self._in_row)
        except UnsuitedError:
            return False
        return True


def _by_correlation(page: Page, problem: tuple[list[Average], Number]) -> None:
    (one, other), value = problem
    require(not one.conditions)
    page.heading(words("Covariance"))
    require(write_covariance(page, one.scenario, as_normal(one), as_normal(other)) == value)
