"""One probability that a working needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from exactbayes.explain.continuous.drafts import require, require_equal
from exactbayes.explain.continuous.scenario import Scenario, is_measurement
from exactbayes.inference.conditions import Condition, Conditions
from exactbayes.model.derivation import Page, function_name
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.terms import FunctionTerm, Term


@dataclass(frozen=True)
class Chance:
    """The probability of some `events` in a scenario, or their density if one is a measurement.

    It may be a whole query, with its own `query` term and its `answer`. If it `is_part`, it is one
    of several like it, and its distribution needs no introduction.
    """

    scenario: Scenario
    events: Sequence[Condition]
    query: FunctionTerm | None = None
    answer: Number | None = None
    is_part: bool = False

    @property
    def is_density(self) -> bool:
        return any(map(is_measurement, self.events))

    @property
    def name(self) -> FunctionTerm:
        function = function_name("density") if self.is_density else "P"
        return self.query or self.scenario.name(Conditions(self.events).clause_terms, function)

    @cached_property
    def variables(self) -> list[Variable]:
        """The random variables that it rests on, parents first."""
        return self.scenario.random(self.scenario.mentioned(self.events))

    @property
    def sole_variable(self) -> Variable:
        """The one random variable that a probability rests on."""
        require(len(self.variables) == 1 and not self.is_density)
        return self.variables[0]

    @cached_property
    def value(self) -> Number:
        """The engine's answer, for a probability."""
        return self.scenario.probability(self.events) if self.answer is None else self.answer

    def conclude(self, page: Page, worked: Number, *sides: Term) -> Number:
        """Write the last line of a method that has `worked` a number out, and give its value."""
        value = worked if self.is_density else self.value
        require_equal(worked, value)
        page.equation(self.name, *sides, value, result=self.query is not None)
        return value
