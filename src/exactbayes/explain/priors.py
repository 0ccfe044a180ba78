"""The working of a query in which parameters are integrated out."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import comb
from typing import Any, NamedTuple

from exactbayes.inference.conditions import Conditions
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.posterior import Posterior
from exactbayes.model.derivation import Page, words
from exactbayes.model.network.parameters import Inequality, Priors
from exactbayes.numbers.arithmetic import Number, Symbolic, divide, is_formula, value_at
from exactbayes.numbers.terms import (
    CompoundTerm,
    FunctionTerm,
    Identifier,
    Term,
    compound,
    probability,
    raised,
)

_LONGEST_POLYNOMIAL = 200
_MOST_TERMS = 60
_MOST_RISES = 6


class _Powers(NamedTuple):
    """A factored polynomial: `rest` times p^k (1 - p)^m for each parameter p and its (k, m)."""

    rest: Number
    powers: Mapping[str, tuple[int, int]]

    @property
    def term(self) -> Term:
        factors = raised(self.rest, 1)
        for name, (k, m) in self.powers.items():
            factors += raised(Identifier(name), k)
            factors += raised(CompoundTerm("-", (1, Identifier(name))), m)
        return compound("*", *factors)


class ConjugateUpdate(NamedTuple):
    """A conjugate update: the Beta posteriors from a `likelihood` of the form c p^k (1 - p)^m."""

    likelihood: Number
    shapes: Priors

    def mean(self, polynomial: Number) -> Term | None:
        """A polynomial's posterior mean with the numbers put in, if it too is c p^k (1 - p)^m."""
        factored = _in_powers(polynomial, self.shapes)
        if not factored or isinstance(factored.rest, Symbolic):
            return None
        factors = raised(factored.rest, 1)
        for name, (k, m) in factored.powers.items():
            if k == m == 0:
                continue
            a, b = self.shapes[name]
            top: Term
            bottom: Term
            if k + m > _MOST_RISES:
                top, bottom = CompoundTerm("B", (a + k, b + m)), CompoundTerm("B", (a, b))
            else:
                top = compound("*", *(a + i for i in range(k)), *(b + i for i in range(m)))
                bottom = compound("*", *(a + b + i for i in range(k + m)))
            if k + m == 1:
                bottom = CompoundTerm("+", (a, b))
            factors.append(CompoundTerm("/", (top, bottom)))
        return compound("*", *factors)

    def write_chance(self, page: Page, inferred: Posterior, both: Evidence) -> list[Term] | None:
        """The sides of an equation for an event's posterior probability, or None if it has none.

        `both` is the conditions and the event together. If that compares a parameter with a bound,
        the density is written, and there are no sides.
        """
        if (joint := _polynomial(inferred, both)) is None:
            for name, (a, b) in self.shapes.items():
                if a.denominator == b.denominator == 1:
                    scale = (a + b - 1) * comb(int(a + b - 2), int(a - 1))
                    density = _Powers(scale, {name: (int(a - 1), int(b - 1))}).term
                    page.say(
                        "The density of {parameter} is then {density}.",
                        parameter=Identifier(name),
                        density=density,
                    )
            page.say("The probability is an integral of the density.")
            return []
        chance = divide(joint, self.likelihood)
        factored = _in_powers(chance, self.shapes)
        if not factored:
            return None
        mean = self.mean(chance)
        if mean is None:
            return None
        name = "posterior_mean" if is_formula(self.likelihood) else "prior_mean"
        return [CompoundTerm(name, (factored.term,)), mean]


def priors_used(inferred: Posterior) -> list[str]:
    """The names of the parameters with priors that the answer depends on."""
    network = inferred.engine.network
    if not network.priors:
        return []
    variables = [table.variable for table in inferred.tables] + list(network.stand_ins)
    names = {cause.name for variable in variables for cause in network.hidden.get(variable, ())}
    names.update(
        str(end)
        for compared in inferred.joint_evidence.variables()
        if isinstance(compared, Inequality)
        for end in compared.ends
    )
    return [name for name in network.priors if name in names]


def write_update(
    page: Page, inferred: Posterior, given: Conditions, names: Iterable[str]
) -> ConjugateUpdate | None:
    """Write each prior, and its posterior if that is a Beta distribution too."""
    priors = {name: inferred.engine.network.priors[name] for name in names}
    page.heading(words("Beta prior"))
    for name, shapes in priors.items():
        page.say(
            "{parameter} has the prior {prior}.",
            parameter=Identifier(name),
            prior=CompoundTerm("beta", shapes),
        )
    likelihood = _polynomial(inferred, given.evidence) if priors else None
    factored = None if likelihood is None else _in_powers(likelihood, priors)
    if likelihood is None or not factored or isinstance(factored.rest, Symbolic):
        return None
    if any(map(any, factored.powers.values())):
        likelihood_name = probability(
            given.only("event", "likelihood").terms,
            [*map(Identifier, priors), *given.only("do").terms],
            "weight" if given.likelihood_conditions else "P",
        )
        page.say("The likelihood {name} is {formula}.", name=likelihood_name, formula=factored.term)
    for name, (k, m) in factored.powers.items():
        if k == m == 0:
            continue
        a, b = priors[name]
        sums = CompoundTerm("beta", (CompoundTerm("+", (a, k)), CompoundTerm("+", (b, m))))
        priors[name] = a + k, b + m
        page.say(
            "So the posterior of {parameter} is {sums} = {posterior}.",
            parameter=Identifier(name),
            sums=sums,
            posterior=CompoundTerm("beta", priors[name]),
        )
    return ConjugateUpdate(likelihood, priors)


def write_integral(
    page: Page, inferred: Posterior, name: FunctionTerm, evidence: Evidence, value: Number
) -> None:
    """Write a probability as the prior mean of a polynomial, where that is short enough to read."""
    page.say("Under beta(a, b), the mean of p^k (1 - p)^m is B(a + k, b + m) / B(a, b).")
    polynomial, sides = _polynomial(inferred, evidence), list[Term]()
    factored = is_formula(polynomial) and _in_powers(polynomial, inferred.engine.network.priors)
    if factored and len(str(factored.rest)) <= _LONGEST_POLYNOMIAL:
        sides.append(CompoundTerm("prior_mean", (factored.term,)))
    page.equation(name, *sides, value)


def _polynomial(inferred: Posterior, evidence: Evidence) -> Number | None:
    """The probability of some evidence given the parameters, unless it compares one."""
    if any(isinstance(variable, Inequality) for variable in evidence.variables()):
        return None
    engine = inferred.engine
    _, weights, scale = engine.unintegrated(engine.elimination((), evidence, inferred.gaps))
    return divide(weights.get((), 0), scale)


def _in_powers(polynomial: Any, names: Iterable[str]) -> _Powers | None:
    """The polynomial with each parameter p, and 1 - p, factored out as often as they divide it."""
    if isinstance(polynomial, int | Fraction):
        return _Powers(polynomial, {})
    is_polynomial = is_formula(polynomial) and not is_formula(polynomial.denominator)
    if not is_polynomial or len(polynomial.top) > _MOST_TERMS:
        return None
    symbols, powers = polynomial.algebra.symbols, dict[str, Any]()
    for name in names:
        powers[name] = [0, 0]
        for root, base in enumerate((symbols[name], 1 - symbols[name])):
            while value_at(polynomial, {**symbols, name: root}) == 0:
                polynomial = divide(polynomial, base)
                powers[name][root] += 1
    return _Powers(polynomial, powers)
