"""The constant that makes a written density total 1."""

from contextlib import suppress

from exactbayes.explain.continuous.drafts import UnsuitedError, by_first, require, require_equal
from exactbayes.explain.continuous.integrals import write_cells
from exactbayes.explain.continuous.integrands import Weight, WeightedRegion, cells_of
from exactbayes.explain.continuous.laws import over
from exactbayes.explain.continuous.scenario import Scenario
from exactbayes.inference.engine import Engine
from exactbayes.model.core.expressions import Expression, parameters_in, parts_of
from exactbayes.model.core.queries import QueryCall, variables_of
from exactbayes.model.densities.laws import WRITTEN
from exactbayes.model.densities.symbols import symbol_of
from exactbayes.model.densities.tables import DensityTable
from exactbayes.model.derivation import Page, and_series, words
from exactbayes.model.network.graph import reach
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import divide, symbols_of
from exactbayes.numbers.piecewise.piecewise import parts_in
from exactbayes.numbers.terms import Identifier


def write_constants(page: Page, engine: Engine, asked: Expression, names: set[str]) -> None:
    """Work out each of these parameters that is a density's constant, if the query rests on it."""
    scenario = Scenario(engine)
    calls = (part for part in parts_of(asked) if isinstance(part, QueryCall))
    used = set(reach((v for call in calls for v in variables_of(call)), scenario.causes))
    for table in (*engine.network.conditionals.values(), *engine.network.priors.values()):
        for key in keys(table.parents) if isinstance(table, DensityTable) else ():
            assert isinstance(table, DensityTable)
            law = table.law(key)
            density = law.arguments["density"] if law.name == WRITTEN else None
            held = density.parameter_names if isinstance(density, DeferredNumber) else set()
            for name in sorted(names & held):
                if (table.variable in used or name in parameters_in(asked)) and page.is_new(name):
                    with suppress(UnsuitedError):
                        by_first(page, [_write_constant], (scenario, name, table, key))


def _write_constant(page: Page, problem: tuple[Scenario, str, DensityTable, Key]) -> None:
    scenario, name, table, key = problem
    values, symbols = scenario.network.values, list(map(symbol_of, table.members))
    weight = table.bind({**values, name: 1}).weight(key)
    require(symbols_of(weight) <= set(symbols))
    pieces = [WeightedRegion(region, Weight(height, height)) for region, height in parts_in(weight)]
    page.heading(words("The constant {name}", name=Identifier(name)))
    page.say(
        "The density of {variables} must total 1, so {name} is 1 over the total without it.",
        variables=and_series([member.term for member in table.members]),
        name=Identifier(name),
    )
    whole, sides = write_cells(page, scenario, cells_of(pieces, symbols))
    require_equal(divide(1, whole), values[name])
    page.equation(over(1, Identifier(name)), *sides, whole)
    page.equation(Identifier(name), values[name], result=True)
