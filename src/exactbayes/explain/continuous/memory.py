"""Memorylessness: an exponential or a geometric wait starts afresh after any time."""

from collections.abc import Sequence

from exactbayes.explain.continuous.drafts import UnsuitedError, require
from exactbayes.explain.continuous.laws import NamedLaw
from exactbayes.explain.continuous.scenario import Scenario
from exactbayes.inference.conditions import Condition
from exactbayes.inference.integration.bounding import ranges_of
from exactbayes.inference.integration.isolating import Limits
from exactbayes.model.densities.symbols import symbol_of
from exactbayes.model.derivation import Page, words
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import INFINITY, Infinity, Number, sign


def range_of(scenario: Scenario, variable: Variable, events: Sequence[Condition]) -> Limits:
    """The one range of a variable on which some events hold. A count's starts after its `low`."""
    require(scenario.random(scenario.mentioned(events)) == [variable])
    found = [
        r for region in scenario.regions(events) for _, r in ranges_of(region, symbol_of(variable))
    ]
    require(len(found) == 1)
    low, high = found[0]
    return Limits(low - 1 if variable.is_count else low, high)


def write_fresh_start(
    page: Page, scenario: Scenario, variable: Variable, conditions: Sequence[Condition]
) -> tuple[NamedLaw, Number]:
    """Say that a wait starts afresh, if the conditions are that it has lasted. Give how long."""
    law = scenario.constant_law(variable)
    if not law or law.name not in ("exponential", "geometric"):
        raise UnsuitedError
    waited, end = range_of(scenario, variable, conditions)
    require(end is INFINITY and not isinstance(waited, Infinity) and sign(waited) > 0)
    page.heading(words("Memorylessness"))
    page.add(law.statement(variable.term))
    page.say(
        "That has no memory: once {variable} is past {waited}, "
        "what is left of it has the same distribution.",
        variable=variable.term,
        waited=waited,
    )
    return law, waited
