"""Linear functions of normal variables: their mean and variance, and standardising in Φ."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from exactbayes.explain.continuous.chances import Chance
from exactbayes.explain.continuous.drafts import UnsuitedError, require, require_equal
from exactbayes.explain.continuous.laws import NamedLaw, less, over, squared, times, value_of_term
from exactbayes.explain.continuous.scenario import Scenario, is_measurement, unbranched
from exactbayes.explain.distributions import distribution_heading
from exactbayes.inference.conditions import Condition, Conditions
from exactbayes.inference.engine import owners_of
from exactbayes.inference.integration.isolating import Limits
from exactbayes.model.core.expressions import (
    Expression,
    FlatOperation,
    as_written,
    parts_of,
)
from exactbayes.model.core.operators import COMPARISONS
from exactbayes.model.core.queries import EventClause, FixedState, Measurement
from exactbayes.model.densities.symbols import value_of
from exactbayes.model.derivation import MOST_TERMS, Page
from exactbayes.model.network.conditionals import DefinedTable
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    Symbolic,
    divide,
    is_negative,
    number_text,
    symbols_of,
    total,
)
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.piecewise.slabs import linear_part
from exactbayes.numbers.symbolic.closed import square_root, substituted
from exactbayes.numbers.symbolic.monomials import VariableSymbol
from exactbayes.numbers.symbolic.normal_curve import normal_below
from exactbayes.numbers.terms import (
    CompoundTerm,
    Part,
    Term,
    compound,
    in_decimals,
    joined,
    phrase,
)

_MOST_LINKED = 4


class LinearQuantity(NamedTuple):
    """A linear function of real variables, and what the working calls it."""

    term: Part
    number: Number

    @property
    def constant(self) -> Number:
        return substituted(self.number, dict.fromkeys(symbols_of(self.number), 0))

    @property
    def slopes(self) -> dict[VariableSymbol, Number]:
        if not (slopes := linear_part(self.number - self.constant)):
            raise UnsuitedError
        return dict(sorted(slopes.items(), key=lambda item: item[0].serial))


def require_normal(scenario: Scenario, variables: Sequence[Variable]) -> None:
    """Give up unless the variables are jointly normal: each with a linear mean, and one spread."""
    for variable in variables:
        law = scenario.law(variable)
        if not law or law.name != "normal" or symbols_of(law.variance):
            raise UnsuitedError
        if symbols_of(mean := law.arguments["mean"]):
            require(LinearQuantity("", mean).slopes)


def by_standardising(page: Page, chance: Chance, measured: Sequence[Condition] = ()) -> Number:
    """Write the event as ranges of one normal quantity, in Φ. Others may be `measured`."""
    scenario = chance.scenario
    require(chance.variables and not chance.is_density)
    require_normal(scenario, scenario.random(scenario.mentioned([*chance.events, *measured])))
    regions = scenario.regions(chance.events)
    quantity = next(_compared(scenario, chance.events), None)
    if not (quantity and regions):
        raise UnsuitedError
    page.heading(distribution_heading("normal"))
    if measured:
        mean, variance = write_given_measurements(page, scenario, quantity, measured)
    else:
        mean, variance = write_moments(page, scenario, quantity)
    ranges = [_range(region, quantity) for region in regions]
    outside = scenario.regions(chance.events, False)
    is_complement = len(outside) < len(regions)
    if is_complement:
        ranges = [_range(region, quantity) for region in outside]
    require(len(ranges) <= MOST_TERMS // 4)
    spread = square_root(variance)

    def in_phi(is_worked_out: bool) -> Term:
        def phi(end: Number) -> Term:
            score = over(less(end, mean), spread)
            return CompoundTerm(
                "Φ", (in_decimals(value_of_term(score)) if is_worked_out else score,)
            )

        tops = [1 if high is INFINITY else phi(high) for _, high in ranges]
        areas = [
            top if isinstance(low, Infinity) else less(top, phi(low))
            for top, (low, _) in zip(tops, ranges)
        ]
        return compound("+", *areas)

    def below(end: Number) -> Number:
        if isinstance(end, Infinity):
            return int(end is INFINITY)
        return normal_below(mean, variance, end)

    ends = [end for limits in ranges for end in limits if not isinstance(end, Infinity)]
    is_plain = not any(isinstance(number, Symbolic) for number in (mean, spread, *ends))
    sides = [in_phi(False), in_phi(True)] if is_plain else [in_phi(False)]
    worked = total(below(high) - below(low) for low, high in ranges)
    if not is_complement:
        return chance.conclude(page, worked, *sides)
    if is_plain and len(ranges) == 1 and len(ends) == 2:
        between = joined([number_text(ends[0]), quantity.term, number_text(ends[1])], " < ")
        sides.insert(0, scenario.name([between], also=Conditions(measured).clause_terms))
    return chance.conclude(page, 1 - worked, *(less(1, side) for side in sides))


def _compared(scenario: Scenario, events: Sequence[Condition]) -> Iterator[LinearQuantity]:
    """What each comparison in some events compares with a constant, as it was written."""
    for clause, _, _ in events:
        if isinstance(clause, EventClause):
            yield from _compared_in(scenario, clause.event)
        elif isinstance(clause, FixedState):
            table = scenario.table(clause.variable)
            if isinstance(table, DefinedTable):
                yield from _compared_in(scenario, table.expression)


def _compared_in(scenario: Scenario, event: Expression) -> Iterator[LinearQuantity]:
    for chain in (part for part in parts_of(event) if isinstance(part, FlatOperation)):
        for place, (operator, operands, *_) in enumerate(chain.operations):
            if operator in COMPARISONS and (
                quantity := _difference(scenario, _before(chain, place), operands[0])
            ):
                yield quantity


def _difference(scenario: Scenario, left: Expression, right: Expression) -> LinearQuantity | None:
    """The side of a comparison that varies, or the difference of both. `abs` is looked into."""
    sides = [_quantity(scenario, side) for side in (left, right)]
    varying = [side for side in sides if symbols_of(side.number)]
    if len(varying) < 2:
        return varying[0] if varying else None
    first, second = sides
    if not (isinstance(left, FlatOperation) or isinstance(right, FlatOperation)):
        return LinearQuantity(phrase(first.term, " - ", second.term), first.number - second.number)
    bracketed = phrase(first.term, " - ", "(", second.term, ")")
    difference = LinearQuantity(bracketed, first.number - second.number)
    slopes: dict[VariableSymbol, Any] = difference.slopes
    if len(slopes) > _MOST_LINKED or any(isinstance(s, Symbolic) for s in slopes.values()):
        return difference
    parts: list[Part] = []
    for symbol, slope in sorted(slopes.items(), key=lambda item: item[1] < 0):
        parts.append(" - " if slope < 0 else " + ")
        parts += [number_text(abs(slope)), " * "] if abs(slope) != 1 else []
        parts.append(symbol.owner.term)
    spelt = phrase(*parts[1:]) if parts[0] == " + " else phrase("-", *parts[1:])
    return LinearQuantity(spelt, difference.number - difference.constant)


def _quantity(scenario: Scenario, expression: Expression) -> LinearQuantity:
    if isinstance(expression, FlatOperation) and expression.operations[-1].operator == "abs":
        return _quantity(scenario, _before(expression, -1))
    variable = scenario.variable_of(expression)
    term = variable.term if variable else as_written(expression).term
    return LinearQuantity(term, unbranched(lambda: 0 + scenario.value(expression)))


def _before(chain: FlatOperation, place: int) -> Expression:
    """What one operation of a chain is applied to."""
    earlier = chain.operations[:place]
    return chain._replace(operations=earlier) if earlier else chain.first


def _range(region: Region, quantity: LinearQuantity) -> Limits:
    """A region as a range of one quantity."""
    require(len(region.slabs) == 1)
    [(direction, low, high)] = region.slabs
    symbol, slope = next(iter(quantity.slopes.items()))
    slopes = linear_part(direction) or {}
    require(symbol in slopes)
    scale = divide(slope, slopes[symbol])
    require(scale * direction + quantity.constant == quantity.number)
    if is_negative(scale):
        low, high = high, low
    return Limits(
        scale * low.value + quantity.constant if low else 0 - INFINITY,
        scale * high.value + quantity.constant if high else INFINITY,
    )


def write_moments(
    page: Page, scenario: Scenario, quantity: LinearQuantity
) -> tuple[Number, Number]:
    """Write and give the mean and the variance of a linear function of normals."""
    slopes = quantity.slopes
    variables = owners_of(slopes)
    laws = [law for variable in variables if (law := scenario.constant_law(variable))]
    if len(laws) == len(variables) == 1 and quantity.number == value_of(variables[0]):
        return laws[0].arguments["mean"], laws[0].variance
    if quantity.term in (variables[0].term, phrase(variables[0].term)):
        law = _marginal(page, scenario, variables[0])
        return law.arguments["mean"], law.variance
    covariances: list[Term] = []
    if len(laws) < len(variables) or len(scenario.random(variables)) > len(variables):
        is_independent = False
    else:
        is_independent = not any(scenario.ancestry(scenario.causes(v)) for v in variables)
    if not is_independent:
        require(len(variables) <= _MOST_LINKED)
        laws = [_marginal(page, scenario, variable) for variable in variables]
        for one, other in combinations(variables, 2):
            pair = [LinearQuantity(variable.term, value_of(variable)) for variable in (one, other)]
            if scenario.covariance(value_of(one), value_of(other)) != 0:
                covariance = write_covariance(page, scenario, *pair)
                covariances.append(
                    _multiple(2 * slopes[one.symbol] * slopes[other.symbol], covariance)
                )
    alike = Counter((slope, *law.moments()) for slope, law in zip(slopes.values(), laws))
    require(len(alike) <= MOST_TERMS)
    means = [_multiple(slope, mean, copies) for (slope, mean, _), copies in alike.items()]
    variances = [
        times(copies, 1 if slope in (1, -1) else squared(slope), variance)
        for (slope, _, variance), copies in alike.items()
    ]
    if quantity.constant != 0:
        means.append(_multiple(quantity.constant, 1))
    page.say("{quantity} is normal, as a linear function of normals is.", quantity=quantity.term)
    mean, variance = (
        total(map(value_of_term, terms)) for terms in (means, variances + covariances)
    )
    page.sum(scenario.name([quantity.term], "E"), means, mean)
    page.sum(scenario.name([quantity.term], "Var"), variances + covariances, variance)
    return mean, variance


def _multiple(slope: Number, term: Term, copies: int = 1) -> Term:
    if not isinstance(slope, Symbolic) and slope < 0:
        return CompoundTerm("minus", (times(copies, -slope, term),))
    return times(copies, slope, term)


def _marginal(page: Page, scenario: Scenario, variable: Variable) -> NamedLaw:
    """A normal variable's own distribution. If its mean varies, its moments are written."""
    if law := scenario.constant_law(variable):
        return law
    law = scenario.law(variable)
    assert law
    centre = law.arguments["mean"]
    mean, spread = scenario.mean(centre), scenario.covariance(centre, centre)
    page.say(
        "{variable} is {centre} plus independent normal noise, so their variances add.",
        variable=variable.term,
        centre=centre,
    )
    page.equation(scenario.name([variable.term], "E"), mean)
    variance = spread + law.variance
    page.sum(scenario.name([variable.term], "Var"), [spread, law.moments()[1]], variance)
    return NamedLaw("normal", {"mean": mean, "variance": variance})


def write_given_measurements(
    page: Page,
    scenario: Scenario,
    quantity: LinearQuantity,
    measured: Sequence[Condition],
    shown: Sequence[str] = ("E", "Var"),
) -> tuple[Number, Number]:
    """Give the mean and the variance of a normal quantity, once others are measured.

    Those that are `shown` are written.
    """
    require(all(map(is_measurement, measured)) and quantity.slopes)
    readings = [_reading(scenario, condition) for condition in measured]
    terms, number = Conditions(measured).clause_terms, quantity.number
    mean, variance = scenario.mean(number, measured), scenario.covariance(number, number, measured)
    formulas: dict[str, list[Term]] = {"E": [], "Var": []}
    if len(readings) == 1:
        [(reading, value)] = readings
        prior_mean, prior_variance = write_moments(page, scenario, quantity)
        expected, spread = write_moments(page, scenario, reading)
        covariance = write_covariance(page, scenario, quantity, reading)
        shift = compound("*", over(covariance, spread), less(value, expected))
        formulas["E"].append(compound("+", prior_mean, shift))
        formulas["Var"].append(less(prior_variance, over(squared(covariance), spread)))
        require_equal(value_of_term(formulas["E"][0]), mean)
        page.say(
            "Given {measurement}, {quantity} is still normal. Its mean moves by the covariance "
            "over the variance of {reading}, times how far {reading} is from its own mean.",
            measurement=terms[0],
            quantity=quantity.term,
            reading=reading.term,
        )
    else:
        page.say(
            "This is a summary: given {measurements}, {quantity} is still normal, and its mean and "
            "its variance come from the joint density.",
            measurements=joined(terms),
            quantity=quantity.term,
        )
    for function in shown:
        name = scenario.name([quantity.term], function, terms)
        moment = mean if function == "E" else variance
        page.equation(name, *formulas[function], moment, result=len(shown) == 1)
    return mean, variance


def write_covariance(
    page: Page, scenario: Scenario, one: LinearQuantity, other: LinearQuantity
) -> Number:
    """Write and give a covariance. For a joint normal, it is corr times both spreads."""
    covariance = scenario.covariance(one.number, other.number)
    variables = [v for quantity in (one, other) for v in owners_of(quantity.slopes)]
    laws = [law for variable in variables if (law := scenario.constant_law(variable))]
    sides = []
    if len(laws) == 2 and [one.number, other.number] == list(map(value_of, variables)):
        spreads = [square_root(law.variance) for law in laws]
        sides.append(compound("*", divide(covariance, spreads[0] * spreads[1]), *spreads))
    page.equation(scenario.name([one.term, other.term], "Cov"), *sides, covariance)
    return covariance


def _reading(scenario: Scenario, condition: Condition) -> tuple[LinearQuantity, Number]:
    """The quantity that a condition measures, and its value."""
    if fixing := scenario.fixed_by(condition):
        return LinearQuantity(fixing.variable.term, value_of(fixing.variable)), fixing.value
    clause = condition.clause
    if not (isinstance(clause, Measurement) and isinstance(clause.difference, FlatOperation)):
        raise UnsuitedError
    left, right = _before(clause.difference, -1), clause.difference.operations[-1].operands[0]
    if not (quantity := _difference(scenario, left, right)):
        raise UnsuitedError
    gap = unbranched(lambda: scenario.value(clause.difference))
    value = quantity.number - gap
    require(quantity.slopes)
    return quantity, quantity.number + gap if symbols_of(value) else value
