"""The methods for a variance that are shorter than the mean square less the squared mean."""

from collections.abc import Callable
from dataclasses import replace

from exactbayes.explain.continuous.drafts import UnsuitedError, by_first, require
from exactbayes.explain.continuous.laws import less, squared, times, value_of_term
from exactbayes.explain.continuous.means import (
    Average,
    as_line,
    as_normal,
    by_case,
    has_beta_prior,
    write_given_parents,
    write_mean,
)
from exactbayes.explain.continuous.memory import write_fresh_start
from exactbayes.explain.continuous.normals import write_given_measurements, write_moments
from exactbayes.model.derivation import Page, words
from exactbayes.numbers.arithmetic import Number, Symbolic, symbols_of, total
from exactbayes.numbers.terms import FunctionTerm, compound, phrase


def write_variance(page: Page, average: Average, retitled: Callable[[str], str] | None) -> Number:
    """Work out the variance of an average's function, and give its value."""
    return by_first(page, _METHODS, average, retitled)


def _write_part(page: Page, average: Average) -> Number:
    """A variance on the way to another, by any method."""
    return by_first(page, [*_METHODS, _by_mean_square], average, None)


def _by_formula(page: Page, average: Average) -> Number:
    require(not (has_beta_prior(average) and average.is_result))
    _, formula = average.law.moments()
    require(not any(map(symbols_of, average.law.arguments.values())))
    return average.conclude(page, value_of_term(formula), formula, function="Var")


def _by_memorylessness(page: Page, average: Average) -> Number:
    if not (average.variable and average.conditions):
        raise UnsuitedError
    law, _ = write_fresh_start(page, average.scenario, average.variable, average.conditions)
    name, formula = replace(average, conditions=()).name("Var"), law.moments()[1]
    return average.conclude(page, value_of_term(formula), name, formula, function="Var")


def _of_normals(page: Page, average: Average) -> Number:
    scenario, quantity = average.scenario, as_normal(average)
    page.heading(words("Variance"))
    if average.conditions:
        _, variance = write_given_measurements(
            page, scenario, quantity, average.conditions, ["Var"]
        )
    else:
        require(len(quantity.slopes) > 1)
        _, variance = write_moments(page, scenario, quantity)
    require(average.answer is None or variance == average.answer)
    return variance


def _by_line(page: Page, average: Average) -> Number:
    require(isinstance(average.subject, FunctionTerm))
    if not symbols_of(average.function(average.scenario)):
        return average.conclude(page, 0, function="Var")
    inner, _, slope = as_line(average)
    variance = _write_part(page, inner)
    formula = times(1 if slope == 1 else squared(slope), variance)
    return average.conclude(page, slope * slope * variance, formula, function="Var")


def _introduce(page: Page) -> None:
    page.heading(words("Total variance"))
    page.say(
        "By the law of total variance, a variance is the mean of the conditional variances "
        "plus the variance of the conditional means."
    )


def _by_parents(page: Page, average: Average) -> Number:
    _introduce(page)
    means, variances = (write_given_parents(page, average, function) for function in ("E", "Var"))
    within, between = write_mean(page, variances), _write_part(page, means)
    names = compound("+", variances.name(), means.name("Var"))
    parts = compound("+", within, between)
    return average.conclude(page, within + between, names, parts, function="Var")


def _by_cases(page: Page, average: Average) -> Number:
    _introduce(page)
    cases = [
        (weight, write_mean(page, case), _write_part(page, case))
        for weight, case in by_case(page, average)
    ]
    require(not (average.conditions and any(isinstance(case[0], Symbolic) for case in cases)))
    centre = total(weight * mean for weight, mean, _ in cases)
    page.sum(average.name(), [compound("*", weight, mean) for weight, mean, _ in cases], centre)
    within = compound("+", *(compound("*", weight, variance) for weight, _, variance in cases))
    between = compound("+", *(compound("*", w, squared(less(m, centre))) for w, m, _ in cases))
    values = list(map(value_of_term, (within, between)))
    sides = compound("+", within, between), compound("+", *values)
    return average.conclude(page, total(values), *sides, function="Var")


def _by_mean_square(page: Page, average: Average) -> Number:
    subject = average.subject if average.variable else phrase("(", average.subject, ")")
    square = replace(
        average,
        subject=phrase(subject, "^", "2"),
        function=lambda case: average.function(case) * average.function(case),
        variable=None,
    )
    mean, mean_square = write_mean(page, average), write_mean(page, square)
    formula = less(mean_square, squared(mean))
    return average.conclude(page, mean_square - mean * mean, formula, function="Var")


# Each raises `UnsuitedError` if it does not suit. The shorter ones come first.
_METHODS: list[Callable[[Page, Average], Number]] = [
    _by_formula,
    _by_memorylessness,
    _by_line,
    _of_normals,
    _by_parents,
    _by_cases,
]
