"""The working of one mean, by the first method that suits it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from exactbayes.explain.continuous.chances import Chance
from exactbayes.explain.continuous.drafts import UnsuitedError, by_first, require, require_equal
from exactbayes.explain.continuous.integrals import write_cells, write_laws
from exactbayes.explain.continuous.integrands import Function, JointWeight
from exactbayes.explain.continuous.laws import NamedLaw, over, squared, times, value_of_term
from exactbayes.explain.continuous.memory import write_fresh_start
from exactbayes.explain.continuous.normals import (
    LinearQuantity,
    require_normal,
    write_given_measurements,
)
from exactbayes.explain.continuous.priors import beta_mean, betas_among
from exactbayes.explain.continuous.rules import cases_of, write_chance
from exactbayes.explain.continuous.scenario import Scenario, line_of, unbranched
from exactbayes.inference.conditions import Condition, Conditions
from exactbayes.inference.engine import owners_of
from exactbayes.model.densities.symbols import symbol_of, value_of
from exactbayes.model.derivation import Page
from exactbayes.model.network.conditionals import DefinedTable
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, Symbolic, divide, symbols_of, total
from exactbayes.numbers.terms import CompoundTerm, FunctionTerm, Part, Term, compound

_MOST_CASES = 12


@dataclass(frozen=True)
class Average:
    """The mean of a `function` of some `named` variables, in a scenario with further `conditions`.

    The working calls that function `subject`. If it is just one variable, that is `variable`.
    """

    scenario: Scenario
    subject: Part
    function: Function
    named: Sequence[Variable]
    variable: Variable | None = None
    conditions: Sequence[Condition] = ()
    answer: Number | None = None
    is_result: bool = False

    @classmethod
    def of_number(cls, scenario: Scenario, subject: Part, number: Number) -> "Average":
        named = owners_of(symbols_of(number))
        variable = next((variable for variable in named if number == value_of(variable)), None)
        return cls(scenario, subject, lambda _: number, named, variable)

    def name(self, function: str = "E") -> FunctionTerm:
        conditions = Conditions(self.conditions).clause_terms
        return self.scenario.name([self.subject], function, conditions)

    @cached_property
    def variables(self) -> list[Variable]:
        """The random variables that the function rests on, parents first."""
        return self.scenario.random(self.named)

    @cached_property
    def number(self) -> Number:
        """The function as one formula in the numeric variables."""
        require(self.variables)
        return unbranched(lambda: 0 + self.function(self.scenario))

    @property
    def law(self) -> NamedLaw:
        """The named distribution of the variable, where no condition changes it."""
        law = self.scenario.law(self.variable) if self.variable and not self.conditions else None
        if not law:
            raise UnsuitedError
        return law

    def conclude(self, page: Page, worked: Number, *sides: Term, function: str = "E") -> Number:
        """Write the last line of a method that has `worked` a number out, and give its value."""
        value = worked if self.answer is None else self.answer
        require_equal(worked, value)
        page.equation(self.name(function), *sides, value, result=self.is_result)
        return value


def write_mean(page: Page, average: Average) -> Number:
    """Work a mean out, with no heading, and give its value."""
    return by_first(page, _METHODS, average, None)


def has_beta_prior(average: Average) -> bool:
    """Whether the function's variables are parameters, or were updated, and have betas."""
    scenario, variables = average.scenario, average.scenario.ancestry(average.named)
    laws = (scenario.law(v) if v.role == "param" else scenario.posteriors.get(v) for v in variables)
    return bool(variables) and all(law and law.name == "beta" for law in laws)


def _by_beta_moments(page: Page, average: Average) -> Number:
    require(has_beta_prior(average) and not average.conditions)
    formula, value = beta_mean(average.number, betas_among(average.scenario, average.variables))
    return average.conclude(page, value, formula)


def _by_formula(page: Page, average: Average) -> Number:
    formula, _ = average.law.moments()
    require(not any(map(symbols_of, average.law.arguments.values())))
    return average.conclude(page, value_of_term(formula), formula)


def _by_variance(page: Page, average: Average) -> Number:
    """The mean square of a count or a normal, from its variance."""
    require(len(average.variables) == 1 and not average.conditions)
    [variable] = average.variables
    law = average.scenario.constant_law(variable)
    if not (law and variable.is_numeric and (law.discrete or law.name == "normal")):
        raise UnsuitedError
    require(average.number == value_of(variable) * value_of(variable))
    mean, variance = law.moments()
    variance_name, mean_name = (average.scenario.name([variable.term], f) for f in ("Var", "E"))
    formula = compound("+", variance, squared(mean))
    page.add(law.statement(variable.term))
    names = compound("+", variance_name, squared(mean_name))
    return average.conclude(page, value_of_term(formula), names, formula)


def _by_memorylessness(page: Page, average: Average) -> Number:
    if not (average.variable and average.conditions):
        raise UnsuitedError
    law, waited = write_fresh_start(page, average.scenario, average.variable, average.conditions)
    names = compound("+", waited, replace(average, conditions=()).name())
    formula = compound("+", waited, law.moments()[0])
    return average.conclude(page, value_of_term(formula), names, formula)


def as_normal(average: Average) -> LinearQuantity:
    """The function as a normal quantity. Whatever its conditions name must be normal too."""
    scenario = average.scenario
    named = [*average.named, *scenario.mentioned(average.conditions)]
    require_normal(scenario, scenario.random(named))
    quantity = LinearQuantity(average.subject, average.number)
    require(quantity.slopes)
    return quantity


def _by_normal_conditioning(page: Page, average: Average) -> Number:
    require(average.conditions)
    quantity = as_normal(average)
    mean, _ = write_given_measurements(page, average.scenario, quantity, average.conditions, ["E"])
    require(average.answer is None or mean == average.answer)
    return mean


def write_given_parents(page: Page, average: Average, function: str) -> Average:
    """Write a variable's mean or variance as a formula in its parents. Give that one's average."""
    scenario, law = average.scenario, average.law
    parents = owners_of(frozenset().union(*map(symbols_of, law.arguments.values())))
    require(parents)
    formula = law.moments()[0 if function == "E" else 1]
    name = scenario.name([average.subject], function, [parent.term for parent in parents])
    page.add(law.statement(average.variable.term if average.variable else ""))
    number = value_of_term(formula)
    is_product = isinstance(formula, CompoundTerm) and formula.operator == "*"
    page.equation(name, *([formula] if is_product else [formula, number]))
    return Average.of_number(scenario, name, number)


def as_line(average: Average) -> tuple[Average, Number, Number]:
    """A function as a + b X, for one variable that is not defined: X's average, a and b."""
    require(len(average.named) == 1 and average.named[0].is_numeric and not average.conditions)
    [variable] = average.named
    require(not isinstance(average.scenario.table(variable), DefinedTable))
    require(average.subject != variable.term)
    intercept, slope = line_of(average.number, symbol_of(variable))
    require(not symbols_of(intercept))
    inner = Average.of_number(average.scenario, variable.term, value_of(variable))
    return inner, intercept, slope


def _by_parents(page: Page, average: Average) -> Number:
    """The law of total mean, over numeric parents."""
    page.say("By the law of total mean, a mean is the mean of its conditional means.")
    inner = write_given_parents(page, average, "E")
    return average.conclude(page, write_mean(page, inner), inner.name())


def _by_line(page: Page, average: Average) -> Number:
    require(isinstance(average.subject, FunctionTerm))
    if not symbols_of(average.function(average.scenario)):
        return average.conclude(page, average.function(average.scenario))
    inner, intercept, slope = as_line(average)
    write_laws(page, average.scenario, inner.named)
    mean = write_mean(page, inner)
    terms = [times(slope, mean)] if intercept == 0 else [intercept, times(slope, mean)]
    return average.conclude(page, intercept + slope * mean, compound("+", *terms))


def by_case(page: Page, average: Average) -> list[tuple[Number, Average]]:
    """The average in each state of a finite variable that it rests on, with that state's weight."""
    scenario, conditions = average.scenario, average.conditions
    cases = []
    entries = cases_of(scenario, average.variables)
    require(len(entries) <= _MOST_CASES)
    for entry in entries:
        condition = scenario.state_condition(entry.table.variable, entry.state)
        weight = entry.value
        if conditions:
            weight = scenario.supposing(conditions).probability([condition])
            terms = Conditions(conditions).clause_terms
            page.equation(scenario.name([condition.clause.term], also=terms), weight)
        if weight != 0:
            case = scenario.supposing([condition])
            case, rest = case.separated(Conditions(conditions), average.named)
            require(not (rest and isinstance(weight, Symbolic)))
            part = replace(average, scenario=case, conditions=rest, answer=None, is_result=False)
            cases.append((weight, part))
    return cases


def _by_cases(page: Page, average: Average) -> Number:
    """The law of total mean, over a finite variable."""
    page.say("By the law of total mean, a mean is the mean of its conditional means.")
    pairs = [(weight, write_mean(page, case)) for weight, case in by_case(page, average)]
    products = compound("+", *(compound("*", *pair) for pair in pairs))
    return average.conclude(page, total(weight * mean for weight, mean in pairs), products)


def _by_integral(page: Page, average: Average) -> Number:
    scenario, conditions = average.scenario, average.conditions
    integrand = JointWeight(scenario, conditions, average.named)
    cells = integrand.cells(average.function)
    write_laws(page, scenario, [*average.named, *scenario.mentioned(conditions)])
    if not conditions:
        value, sides = write_cells(page, scenario, cells)
        return average.conclude(page, value, *sides)
    below = Chance(scenario, conditions, is_part=True)
    bottom = write_chance(page, below)
    top, sides = write_cells(page, scenario, cells)
    page.equation(compound("*", average.name(), below.name), *sides, top)
    return average.conclude(page, divide(top, bottom), over(top, bottom))


# Each raises `UnsuitedError` if it does not suit. The shorter ones come first.
_METHODS: list[Callable[[Page, Average], Number]] = [
    _by_beta_moments,
    _by_formula,
    _by_variance,
    _by_memorylessness,
    _by_normal_conditioning,
    _by_line,
    _by_parents,
    _by_cases,
    _by_integral,
]
