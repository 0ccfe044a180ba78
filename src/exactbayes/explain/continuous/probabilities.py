"""The working of a probability under conditions, by the first method that suits it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from exactbayes.explain.bayes import likelihood_name, write_bayes_table
from exactbayes.explain.continuous.chances import Chance
from exactbayes.explain.continuous.drafts import UnsuitedError, by_first, require, require_equal
from exactbayes.explain.continuous.laws import less, over, to_the
from exactbayes.explain.continuous.memory import range_of, write_fresh_start
from exactbayes.explain.continuous.normals import by_standardising
from exactbayes.explain.continuous.priors import write_update
from exactbayes.explain.continuous.rules import independent_groups, write_chance, write_part
from exactbayes.explain.continuous.scenario import Scenario, is_measurement
from exactbayes.explain.observations import write_weights
from exactbayes.explain.problem import ProbabilityProblem, TargetEvent, states_left_out
from exactbayes.inference.conditions import Condition, Conditions
from exactbayes.model.derivation import MOST_TERMS, Page, words
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.factor import Factor, symbols_in
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    divide,
    greatest,
    number_text,
    product,
    sign,
    whole_power,
)
from exactbayes.numbers.symbolic.closed import exp
from exactbayes.numbers.terms import CompoundTerm, Term, compound, phrase

_MOST_STATES = 6


class _Question(NamedTuple):
    """The `chances` that a problem asks for, and the `conditions` outside their scenario."""

    problem: ProbabilityProblem
    chances: Sequence[Chance]
    conditions: Sequence[Condition]

    @property
    def scenario(self) -> Scenario:
        return self.chances[0].scenario


def write_probability(page: Page, problem: ProbabilityProblem) -> None:
    problem.write_assumptions(page)
    try:
        by_first(page, [_write_by_method], problem, problem.in_row)
    except UnsuitedError:
        problem.write_heading(page, words("Result"))
        page.say(
            "This is a summary: no short method suits. The tables and densities are multiplied, "
            "and each variable is then summed or integrated out, exactly."
        )
        for wanted in page.first(problem.wanted, MOST_TERMS, states_left_out):
            problem.write_answer(page, wanted)


def _write_by_method(page: Page, problem: ProbabilityProblem) -> None:
    require(not problem.inferred.empty_rows.reached_rows)
    model = Scenario(problem.inferred.engine)
    shown = problem.wanted[:_MOST_STATES]
    events = [_events(model, problem, wanted) for wanted in shown]
    scenario, conditions = model.separated(problem.given, model.mentioned(events[0]))
    chances = [
        Chance(scenario, each, problem.name(wanted), problem.value(wanted))
        for each, wanted in zip(events, shown)
    ]
    method = by_first(
        page,
        _CONDITIONAL_METHODS if conditions else [_each_in_turn],
        _Question(problem, chances, conditions),
    )
    if method is not _by_bayes_table and len(problem.wanted) > len(shown):
        page.add(states_left_out(len(problem.wanted) - len(shown)))


def _events(model: Scenario, problem: ProbabilityProblem, wanted: TargetEvent) -> list[Condition]:
    if wanted.conditions:
        return list(wanted.conditions.members)
    require(len(wanted.keys) == 1 and not problem.inferred.event)
    return list(map(model.state_condition, problem.inferred.targets, wanted.keys[0]))


def _each_in_turn(page: Page, question: _Question) -> None:
    for chance in question.chances:
        write_chance(page, chance)


def _by_memorylessness(page: Page, question: _Question) -> None:
    [chance, *others], scenario = question.chances, question.scenario
    require(not others)
    variable = chance.sole_variable
    law, waited = write_fresh_start(page, scenario, variable, question.conditions)
    low, high = range_of(scenario, variable, chance.events)
    low, high = greatest([low, waited]) - waited, high - waited
    require(sign(high) > 0 and (low != 0 or high is not INFINITY))

    def tail(time: Number) -> tuple[Term, Number]:
        if time == 0:
            return 1, 1
        if law.discrete:
            failure = 1 - law.arguments["p"]
            return to_the(failure, time), whole_power(failure, int(time))  # type: ignore[arg-type]
        exponent = CompoundTerm("minus", (compound("*", law.rate, time),))
        return CompoundTerm("exp", (exponent,)), exp(0 - law.rate * time)

    formula, value = tail(low)
    if isinstance(high, Infinity):
        event = phrase(variable.term, " > ", number_text(low))
    else:
        event = phrase(variable.term, " <= ", number_text(high))
        if low != 0:
            event = phrase(number_text(low), " < ", event)
        formula, value = less(formula, tail(high)[0]), value - tail(high)[1]
    chance.conclude(page, value, scenario.name([event]), formula)


def _by_update(page: Page, question: _Question) -> None:
    targets = question.scenario.mentioned(question.chances[0].events)
    updated = write_update(page, question.scenario, question.conditions, targets)
    for chance in question.chances:
        write_chance(page, replace(chance, scenario=updated))


def _by_normal_conditioning(page: Page, question: _Question) -> None:
    for chance in question.chances:
        by_standardising(page, chance, question.conditions)


def _by_bayes_table(page: Page, question: _Question) -> object:
    problem = question.problem
    require(write_bayes_table(page, problem, lambda _, c: partial(_write_likelihoods, problem, c)))
    return _by_bayes_table


def _write_likelihoods(problem: ProbabilityProblem, cause: Variable, page: Page) -> Sequence[Term]:
    """Write and give the likelihood of each state of a cause."""
    model = Scenario(problem.inferred.engine).supposing(problem.given.only("do").members)
    table, events = model.table(cause), problem.given.only("event", "likelihood").members
    require(isinstance(table, Tabular) and not table.symbols)
    if problem.given.likelihood_conditions:
        write_weights(page, problem)
    page.heading(words("Likelihoods"))
    likelihoods: list[Term] = []
    for state in range(cause.size):
        condition = model.state_condition(cause, state)
        if (prior := model.probability([condition])) == 0:
            likelihoods.append("—")
            continue
        scenario = model.supposing([condition])
        groups = independent_groups(scenario, events)
        require(len(groups) <= MOST_TERMS)
        factors = [_write_factor(page, scenario, group) for group in groups]
        likelihoods.append(likelihood := product(factors))
        require_equal(prior * likelihood, problem.mass((state,)))
        if len(groups) > 1 or problem.given.likelihood_conditions:
            name = likelihood_name(problem, cause.fixed(state))
            page.equation(name, compound("*", *factors), likelihood)
    return likelihoods


def _write_factor(page: Page, scenario: Scenario, events: Sequence[Condition]) -> Number:
    """The probability of some events, or the weight of an observation that is written already."""
    if not Conditions(events).likelihood_conditions:
        return write_part(page, scenario, events)
    require(len(events) == 1)
    weights = []
    for factor in events[0].evidence.factors:
        if not isinstance(factor, Factor) or symbols_in(factor):
            raise UnsuitedError
        weight = factor.weights.get(tuple(map(scenario.state, factor.scope)), 0)
        weights.append(divide(weight, factor.scale))
    return product(weights)


def _by_quotient(page: Page, question: _Question) -> None:
    scenario, conditions = question.scenario, question.conditions
    joints = [Chance(scenario, [*chance.events, *conditions]) for chance in question.chances]
    tops = [write_chance(page, joint) for joint in joints]
    below = Chance(scenario, conditions)
    bottom = write_chance(page, below)
    if any(map(is_measurement, conditions)):
        page.heading(words("Bayes' rule with densities"))
        page.say("A measured value has probability 0, so its density takes that place.")
    else:
        page.heading(words("Conditional probability"))
    for chance, joint, top in zip(question.chances, joints, tops):
        names = [over(joint.name, below.name)] if len(joints) == 1 else []
        chance.conclude(page, divide(top, bottom), *names, over(top, bottom))


# Each raises `UnsuitedError` if it does not suit. The shorter ones come first.
_CONDITIONAL_METHODS: list[Callable[[Page, _Question], object]] = [
    _by_memorylessness,
    _by_bayes_table,
    _by_update,
    _by_normal_conditioning,
    _by_quotient,
]
