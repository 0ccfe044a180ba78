"""The probability of an event on one count that has a named distribution."""

from collections.abc import Sequence
from itertools import chain, islice

from exactbayes.base.languages import count_text
from exactbayes.explain.continuous.chances import Chance
from exactbayes.explain.continuous.drafts import UnsuitedError, require
from exactbayes.explain.continuous.laws import less, to_the
from exactbayes.explain.distributions import distribution_heading
from exactbayes.inference.integration.bounding import ranges_of
from exactbayes.model.densities.symbols import symbol_of
from exactbayes.model.derivation import MOST_TERMS, Page
from exactbayes.model.network.distributions import DISTRIBUTIONS, NamedDistribution
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Number,
    Symbolic,
    greatest,
    least,
    total,
    whole_power,
)
from exactbayes.numbers.terms import CompoundTerm, Event, State, Term, compound


def by_formula(page: Page, chance: Chance) -> Number:
    """Add the masses of the event's values, or if those are endless, take the others' from 1."""
    variable = chance.sole_variable
    law = chance.scenario.constant_law(variable)
    if not (law and (named := law.discrete) and variable.is_count):
        raise UnsuitedError
    distribution = DISTRIBUTIONS[named.name]
    if not chance.is_part:
        page.heading(distribution_heading(named.name))
        page.add(law.statement(variable.term))
    runs = _runs(chance, named, True)
    is_complement = runs is None
    if runs is None and (runs := _runs(chance, named, False)) is None:
        raise UnsuitedError
    values = list(islice(chain(*runs), MOST_TERMS + 1))
    if named.name == "geometric" and is_complement and len(runs) == 1 and values[0] == 1:
        failure, failures = 1 - named.arguments[0], len(runs[0])
        return chance.conclude(page, whole_power(failure, failures), to_the(failure, failures))

    def name(value: int) -> Term:
        return chance.scenario.name([Event(variable.term, State(str(value)))])

    masses = [distribution.mass(value, *named.arguments) for value in values]
    formulas = [distribution.worked(value, *named.arguments) for value in values]
    worked = 1 - total(masses) if is_complement else total(masses)
    sides: list[Term]
    if len(values) == 1:
        sides = [name(values[0])] if is_complement else []
        sides += formulas[0] or masses
    elif len(values) > MOST_TERMS:
        page.say(
            "This is a summary: the sum has {count} terms, of which only the ends are shown.",
            count=count_text(sum(map(len, runs))),
        )
        sides = [CompoundTerm("+", (name(values[0]), name(values[1]), "…", name(runs[-1][-1])))]
        worked = chance.value
    else:
        for value, formula, mass in zip(values, formulas, masses):
            if formula and formula != [mass]:
                page.equation(name(value), *formula, mass)
        sides = [compound("+", *masses)] if masses else []
    return chance.conclude(page, worked, *(less(1, s) if is_complement else s for s in sides))


def _runs(chance: Chance, named: NamedDistribution, truth: bool) -> Sequence[range] | None:
    """The possible values at which the event holds, or else fails. None if they are endless."""
    distribution, symbol = DISTRIBUTIONS[named.name], symbol_of(chance.sole_variable)
    first, last = distribution.ends(*named.arguments[: distribution.sizes])
    runs = []
    for region in chance.scenario.regions(chance.events, truth):
        for _, limits in ranges_of(region, symbol):
            low, high = greatest([first, limits.low]), least([last, limits.high])
            if high is INFINITY:
                return None
            if isinstance(low, Symbolic) or isinstance(high, Symbolic):
                raise UnsuitedError
            require(high < 2**62)
            runs.append(range(int(low), int(high) + 1))
    return sorted(filter(None, runs), key=lambda run: run.start)
