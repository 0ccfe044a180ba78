"""Conjugate updates of beta, gamma and normal priors, and means under a beta distribution."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

from exactbayes.explain.continuous.chances import Chance
from exactbayes.explain.continuous.drafts import UnsuitedError, require, resume
from exactbayes.explain.continuous.laws import NamedLaw, call_term, less, over, times, to_the
from exactbayes.explain.continuous.scenario import Scenario, is_measurement, unbranched
from exactbayes.inference.conditions import Condition, Conditions
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.overlay import is_inside
from exactbayes.inference.integration.windows import leading_order, narrowed, windows_in
from exactbayes.model.core.operators import worked_out
from exactbayes.model.densities.laws import Law
from exactbayes.model.densities.symbols import symbol_of, value_of
from exactbayes.model.derivation import Page, function_name, words
from exactbayes.model.network.distributions import INTERVAL
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, divide, product, symbols_of, total
from exactbayes.numbers.piecewise.piecewise import parts_in
from exactbayes.numbers.piecewise.regions import Region
from exactbayes.numbers.symbolic.closed import added, exp, number_of, substituted, terms_of
from exactbayes.numbers.symbolic.collecting import coefficients_of, collected
from exactbayes.numbers.symbolic.held import HeldSum
from exactbayes.numbers.symbolic.monomials import VariableSymbol, least_powers
from exactbayes.numbers.terms import CompoundTerm, Term, compound

_LONGEST_POLYNOMIAL = 200
_MOST_TERMS = 60
_MOST_RISES = 6


class _Powers(NamedTuple):
    """A factored polynomial: `rest` times p^k (1 - p)^m for each variable p and its (k, m)."""

    rest: Number
    powers: Mapping[Variable, tuple[int, int]]

    @property
    def term(self) -> Term:
        factors: list[Term] = [self.rest]
        for variable, (k, m) in self.powers.items():
            factors += to_the(variable.term, k), to_the(less(1, variable.term), m)
        return times(*factors)


def _in_powers(polynomial: Number, variables: Sequence[Variable]) -> _Powers:
    """The polynomial with each variable p, and 1 - p, factored out as often as they divide it."""
    require(0 < len(terms_of(polynomial)) <= _MOST_TERMS)
    powers = {}
    for variable in variables:
        symbol, p = symbol_of(variable), value_of(variable)
        least: dict[Any, Any] = least_powers(terms_of(polynomial))
        k, m = (int(least.get(atom, 0)) for atom in (symbol, HeldSum(1 - p)))
        polynomial = divide(polynomial, number_of(symbol, k) * number_of(HeldSum(1 - p), m))
        if not (coefficients := coefficients_of(polynomial, symbol)):
            raise UnsuitedError
        while total(coefficients) == 0:
            coefficients, m = list(accumulate(coefficients))[:-1], m + 1
        polynomial = added(c * number_of(symbol, n) for n, c in enumerate(coefficients))
        powers[variable] = k, m
    return _Powers(polynomial, powers)


def _likelihood(
    scenario: Scenario, events: Sequence[Condition], priors: Mapping[Variable, NamedLaw]
) -> Number:
    """The engine's probability or density of some events, as one formula in these variables."""
    stand_ins = {
        v: VariableSymbol(v.name, is_positive=p.name != "normal") for v, p in priors.items()
    }
    forced = scenario.given.only("do").evidence
    supposed = Evidence(
        {variable: frozenset([state]) for variable, state in scenario.case.items()},
        forced=tuple({*scenario.case, *forced.forced}),
        known={symbol.owner: value for symbol, value in scenario.known.items()}
        | {variable: number_of(symbol) for variable, symbol in stand_ins.items()},
    )
    _, weights, scale = scenario.engine.joint((), supposed.joined(Conditions(events).evidence))
    weight = weights.get((), 0)
    weight = narrowed(weight, leading_order([weight]), windows_in(symbols_of(weight)))
    support = Region()
    for variable, law in priors.items():
        [(region, _)] = parts_in(Law(*law).weight([stand_ins[variable]], {}))
        support = support.meet(region) or support

    def at_point() -> Number:
        return total(value for region, value in parts_in(weight) if is_inside(region))

    require(not any(region.ties or region.variables for region, _ in parts_in(weight)))
    formula = divide(unbranched(at_point, support), scale)
    return substituted(formula, {symbol: value_of(v) for v, symbol in stand_ins.items()})


def _as_conjugate(law: NamedLaw | None) -> NamedLaw | None:
    """A distribution as a beta, as a gamma with a rate, or as a normal, if it is one."""
    match law:
        case NamedLaw("beta" | "normal"):
            return law
        case NamedLaw("gamma" | "exponential", arguments):
            return NamedLaw("gamma", {"shape": arguments.get("shape", 1), "rate": law.rate})
        case NamedLaw(name, {"a": 0, "b": 1}) if name == INTERVAL:
            return NamedLaw("beta", {"a": 1, "b": 1})
    return None


def write_priors(page: Page, priors: Mapping[Variable, NamedLaw]) -> None:
    headings = {
        "beta": words("Beta prior"),
        "gamma": words("Gamma prior"),
        "normal": words("Normal prior"),
    }
    for variable, prior in priors.items():
        resume(page, headings[prior.name])
        page.say("{parameter} has the prior {prior}.", parameter=variable.term, prior=prior.term)


def write_update(
    page: Page, scenario: Scenario, data: Sequence[Condition], targets: Sequence[Variable]
) -> Scenario:
    """Write the priors, and the posteriors that some data give. Give the scenario that has those.

    The data must bear on the `targets` only through those variables, or by fixing others.
    """
    named = scenario.mentioned(data)
    priors = {
        variable: prior
        for variable in scenario.ancestry(named)
        if variable not in named
        and variable.is_real
        and not scenario.ancestry(scenario.causes(variable))
        and (prior := _as_conjugate(scenario.constant_law(variable)))
    }
    require(priors and all(condition.kind == "event" for condition in data))
    require(len(priors) == 1 or all(prior.name == "beta" for prior in priors.values()))
    after = replace(scenario.supposing(data), posteriors=priors)
    sources = [cause for v in named for cause in (scenario.causes(v) if after.is_fixed(v) else [v])]
    require(priors.keys() >= set(after.ancestry(sources)) & set(after.ancestry(targets)))
    require(not any(map(after.is_fixed, targets)))
    likelihood = _likelihood(scenario, data, priors)
    write_priors(page, priors)
    function = function_name("density") if any(map(is_measurement, data)) else "P"
    name = scenario.name(Conditions(data).clause_terms, function, [v.term for v in priors])
    variable, prior = next(iter(priors.items()))
    if prior.name == "normal":
        posterior = _normal_update(page, scenario, data, variable, prior)
        return replace(after, posteriors={variable: posterior})
    update = _beta_update if prior.name == "beta" else _gamma_update
    formula, increments = update(likelihood, list(priors))
    page.say("The likelihood {name} is {formula}.", name=name, formula=formula)
    posteriors = dict(priors)
    for variable, steps in increments.items():
        if any(step != 0 for step in steps):
            family, before = priors[variable]
            sums = {word: compound("+", before[word], step) for word, step in zip(before, steps)}
            posteriors[variable] = NamedLaw(family, {w: worked_out(s) for w, s in sums.items()})
            page.say(
                "So the posterior of {parameter} is {sums} = {posterior}.",
                parameter=variable.term,
                sums=call_term(family, sums),
                posterior=posteriors[variable].term,
            )
    return replace(after, posteriors=posteriors)


# A likelihood as it is shown, and what it adds to the two arguments of each prior.
_Update = tuple[Term, Mapping[Variable, tuple[Number, Number]]]


def _beta_update(likelihood: Number, variables: Sequence[Variable]) -> _Update:
    factored = _in_powers(likelihood, variables)
    require(not symbols_of(factored.rest))
    return factored.term, factored.powers


def _gamma_update(likelihood: Number, variables: Sequence[Variable]) -> _Update:
    """The update by a likelihood of the form c x^k exp(-t x)."""
    [variable] = variables
    symbol, terms = symbol_of(variable), collected(likelihood, symbol_of(variable))
    require(len(terms) == 1)
    [((exponent, powers), constant)] = terms.items()
    k, time = dict(powers).get(symbol, 0), divide(0 - exponent, value_of(variable))
    require(not symbols_of(time) and all(atom is symbol for atom, _ in powers))
    return times(constant, to_the(variable.term, k), exp(exponent)), {variable: (k, time)}


def _normal_update(
    page: Page, scenario: Scenario, data: Sequence[Condition], variable: Variable, prior: NamedLaw
) -> NamedLaw:
    """The update of a normal mean by readings of it that have normal errors."""
    readings: dict[Number, list[Number]] = {}
    for condition in data:
        fixing = scenario.fixed_by(condition)
        law = scenario.law(fixing.variable) if fixing else None
        if not (fixing and law and law.name == "normal"):
            raise UnsuitedError
        require(law.arguments["mean"] == value_of(variable) and not symbols_of(law.variance))
        require(scenario.ancestry(scenario.causes(fixing.variable)) == [variable])
        readings.setdefault(law.variance, []).append(fixing.value)
    precisions = [over(1, prior.variance), *(over(len(xs), v) for v, xs in readings.items())]
    weighted = [over(prior.arguments["mean"], prior.variance)]
    for variance, values in readings.items():
        is_short = len(values) <= _MOST_RISES
        weighted.append(over(compound("+", *values) if is_short else total(values), variance))
    page.say(
        "A precision is 1 over a variance. The precisions of the prior and of the readings add, "
        "and each is the weight of its value in the mean."
    )
    terms = Conditions(data).clause_terms
    variance = divide(1, total(map(worked_out, precisions)))
    mean = variance * total(map(worked_out, weighted))
    names = [scenario.name([variable.term], function, terms) for function in ("Var", "E")]
    page.equation(names[0], over(1, compound("+", *precisions)), variance)
    page.equation(names[1], compound("*", variance, compound("+", *weighted)), mean)
    posterior = NamedLaw("normal", {"mean": mean, "variance": variance})
    page.say(
        "So the posterior of {parameter} is {posterior}.",
        parameter=variable.term,
        posterior=posterior.term,
    )
    return posterior


def betas_among(scenario: Scenario, variables: Sequence[Variable]) -> dict[Variable, NamedLaw]:
    """The distributions of the real variables among these, which must all be betas."""
    laws = {variable: scenario.constant_law(variable) for variable in variables if variable.is_real}
    betas = {variable: law for variable, law in laws.items() if law and law.name == "beta"}
    require(betas and len(betas) == len(laws))
    return betas


def beta_mean(polynomial: Number, betas: Mapping[Variable, NamedLaw]) -> tuple[Term, Number]:
    """The mean of c p^k (1 - p)^m: the formula with the numbers put in, and its value."""
    rest, powers = _in_powers(polynomial, list(betas))
    require(not symbols_of(rest))
    factors: list[Term] = [rest]
    values = [rest]
    for variable, (k, m) in powers.items():
        if k == m == 0:
            continue
        require(k >= 0)
        a, b = betas[variable].arguments.values()
        tops = [*(a + i for i in range(k)), *(b + i for i in range(m))]
        bottoms = [a + b + i for i in range(k + m)]
        values.append(divide(product(tops), product(bottoms)))
        if k + m > _MOST_RISES:
            factors.append(over(CompoundTerm("B", (a + k, b + m)), CompoundTerm("B", (a, b))))
        else:
            bottom = compound("+", a, b) if k + m == 1 else compound("*", *bottoms)
            factors.append(over(compound("*", *tops), bottom))
    return times(*factors), product(values)


def by_beta_mean(page: Page, chance: Chance) -> Number:
    """Write a probability as the mean, under beta distributions, of a polynomial in them."""
    scenario = chance.scenario
    require(not chance.is_density)
    betas = betas_among(scenario, chance.variables)
    require(betas.keys().isdisjoint(scenario.mentioned(chance.events)))
    polynomial = _likelihood(scenario, chance.events, betas)
    factored = _in_powers(polynomial, list(betas))
    write_priors(page, {v: law for v, law in betas.items() if v not in scenario.posteriors})
    name = CompoundTerm("posterior_mean" if scenario.posteriors else "prior_mean", (factored.term,))
    if not symbols_of(factored.rest):
        formula, value = beta_mean(polynomial, betas)
        return chance.conclude(page, value, name, formula)
    require(len(str(factored.rest)) <= _LONGEST_POLYNOMIAL)
    page.say("Under beta(a, b), the mean of p^k (1 - p)^m is B(a + k, b + m) / B(a, b).")
    return chance.conclude(page, chance.value, name)
