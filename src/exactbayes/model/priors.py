"""Parameters with Beta priors, integrated out of polynomials."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from math import comb, prod
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, QueryError
from exactbayes.base.text import listed, name_text
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.network import Network
from exactbayes.model.network.parameters import Inequality, Priors
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import (
    NeedsValuesError,
    Number,
    Symbolic,
    Values,
    divide,
    is_formula,
    total,
)
from exactbayes.numbers.symbolic.closed import ClosedForm, quotient
from exactbayes.numbers.symbolic.formula import Formula

# A parameter's name, or a number.
End: TypeAlias = str | Fraction
# Pairs of ends, the lower first.
Order: TypeAlias = tuple[tuple[End, End], ...]


def require_valid(network: Network, values: Values, priors: Priors) -> None:
    """Raise an error unless every table is valid for all values that the priors allow."""
    for requirement in network.requirements:
        if names := sorted(requirement.parameter_names & priors.keys()):
            try:
                requirement.evaluate(values)
            except NeedsValuesError:
                continue  # Its table is refused, if a query needs it.
            except Error as error:
                hint = f"a Beta prior lets {listed(names)} be anything from 0 to 1"
                error.hints = [hint]
                raise


def inequality(difference: Any, priors: Priors) -> Inequality:
    """The variable that says whether a formula in parameters with priors is above 0."""
    names = difference.names() if difference else list(priors)
    if (
        isinstance(difference, Formula)
        and difference.bottom.is_ground
        and priors.keys() >= set(names)
    ):
        slopes: list[Any] = [difference.derivative(name) for name in names]
        constant: Any = difference.at(dict.fromkeys(difference.algebra.names, 0))
        is_simple = len(names) == 1 or (len(names) == 2 and sum(slopes) == constant == 0)
        if is_simple and not any(map(is_formula, slopes)):
            other = names[1] if len(names) > 1 else Fraction(-constant) / slopes[0]
            if slopes[0] > 0:
                return Inequality(other, names[0])
            return Inequality(names[0], other)
    raise QueryError(
        "a parameter with a prior can be compared only with a number, or with another",
        help=f"write one such as {name_text(names[0])} > 1/2",
    )


def integrated(joint: Factor, priors: Priors) -> Factor:
    """`joint` with the parameters that have priors integrated out.

    Its `Inequality` variables, which come last in its scope, are summed out too.
    """
    inequalities = [variable for variable in joint.scope if isinstance(variable, Inequality)]
    split = len(joint.scope) - len(inequalities)
    scale_has_priors = bool(priors_in(joint.scale, priors))
    parts: dict[Key, list[Number]] = {}
    for key, weight in joint.weights.items():
        # State 0 is "true". In the other, the ends are the other way round.
        order = tuple(
            test.ends if state == 0 else test.ends[::-1]
            for test, state in zip(inequalities, key[split:])
        )
        if scale_has_priors:
            weight = divide(weight, joint.scale)
        parts.setdefault(key[:split], []).append(_integral(weight, priors, order))
    weights = {key: weight for key, integrals in parts.items() if (weight := total(integrals)) != 0}
    return Factor(joint.scope[:split], weights, 1 if scale_has_priors else joint.scale)


def priors_in(number: Number, priors: Priors) -> list[str]:
    """The names of the parameters with priors that a number mentions."""
    if not isinstance(number, Symbolic):
        return []
    return [name for name in number.names() if name in priors]


def _integral(weight: Number, priors: Priors, order: Order) -> Number:
    """The prior mean of `weight` times the indicator of `order`."""
    if not (names := priors_in(weight, priors)):
        return weight * _mean(dict.fromkeys(priors, 0), priors, order)
    if isinstance(weight, ClosedForm):
        fixed = [
            *(monomial.exponent for monomial in [*weight.top, *weight.bottom]),
            *(argument for atom in weight.atoms for argument in atom.arguments),
            *weight.bottom.values(),
        ]
        if not any(priors_in(number, priors) for number in fixed):
            top = {shape: _integral(c, priors, order) for shape, c in weight.top.items()}
            return quotient({shape: c for shape, c in top.items() if c != 0}, weight.bottom)
    elif isinstance(weight, Formula) and not priors_in(weight.denominator, priors):
        algebra, sums = weight.algebra, dict[tuple[int, ...], Fraction]()
        for powers, coefficient in weight.top.items():
            named = dict(zip(algebra.names, powers))
            rest = tuple(0 if name in priors else n for name, n in named.items())
            sums[rest] = sums.get(rest, 0) + int(coefficient) * _mean(named, priors, order)
        others = (
            algebra.quotient(algebra.ring({rest: 1}), algebra.one) * c for rest, c in sums.items()
        )
        return divide(total(others), weight.denominator)
    raise QueryError(
        f"this is not a polynomial in {listed(map(name_text, names))}, "
        "so its prior gives no exact answer",
        help=f"fix it, with `where {name_text(names[0])} = ...`",
    )


def _mean(powers: Mapping[str, int], priors: Priors, order: Order) -> Fraction:
    """The prior mean of a product of powers, times the indicator of `order`."""
    compared = {end for pair in order for end in pair if isinstance(end, str)}
    free = (_moment(*priors[name], powers[name]) for name in priors if name not in compared)
    shapes = {name: priors[name] for name in sorted(compared)}
    fractional = [name for name, (a, b) in shapes.items() if a.denominator > 1 or b.denominator > 1]
    if fractional:
        message = (
            f"comparing {name_text(fractional[0])} needs a prior whose shapes are whole numbers"
        )
        raise QueryError(message, help="its E, Var and sd can still be asked for")
    densities = {name: _density(int(a), int(b), powers[name]) for name, (a, b) in shapes.items()}
    within = sum(_chain_integral(chain, densities) for chain in _chains(order)) if order else 1
    return prod(free, start=Fraction(within))


@cache
def _known_moments(a: Fraction, b: Fraction) -> list[Fraction]:
    return [Fraction(1)]


def _moment(a: Fraction, b: Fraction, power: int) -> Fraction:
    """The mean of a power of a Beta(a, b) variable."""
    known = _known_moments(a, b)
    while len(known) <= power:
        known.append(known[-1] * (a + len(known) - 1) / (a + b + len(known) - 1))
    return known[power]


def _density(a: int, b: int, power: int) -> dict[int, Fraction]:
    """The Beta density times a power, as a coefficient for each power."""
    scale = Fraction((a + b - 1) * comb(a + b - 2, a - 1))
    return {power + a - 1 + k: scale * comb(b - 1, k) * (-1) ** k for k in range(b)}


@cache
def _chains(order: Order) -> list[list[End]]:
    """Every rising list of the parameters and the cuts, from 0 to 1, that keeps to `order`."""
    ends = dict.fromkeys(end for pair in order for end in pair)
    cuts = sorted(end for end in ends if not isinstance(end, str) and 0 < end < 1)
    names = [end for end in ends if isinstance(end, str)]
    limits.require(len(names), limits.COMPARED_PRIORS, "this compares {} parameters", None)
    chains: list[list[End]] = [[Fraction(0), *cuts, Fraction(1)]]
    for name in names:
        chains = [
            [*chain[:at], name, *chain[at:]] for chain in chains for at in range(1, len(chain))
        ]

    def place(chain: list[End], end: End) -> int:
        if not isinstance(end, str):
            end = min(max(end, Fraction(0)), Fraction(1))
        return chain.index(end)

    return [chain for chain in chains if all(place(chain, a) < place(chain, b) for a, b in order)]


def _chain_integral(
    chain: Sequence[End], densities: Mapping[str, Mapping[int, Fraction]]
) -> Fraction:
    """The integral of the densities over the region where the chain's ends are in rising order.

    `below` is the integral over all the ends so far, as a polynomial in their upper limit.
    """
    below, floor = {0: Fraction(1)}, Fraction(0)
    for end in chain[1:]:
        if not isinstance(end, str):
            below, floor = {0: _at(below, end)}, end
            continue
        rising: dict[int, Fraction] = {}
        for (m, c), (n, d) in product(below.items(), densities[end].items()):
            rising[m + n + 1] = rising.get(m + n + 1, 0) + c * d / (m + n + 1)
        below = {**rising, 0: -_at(rising, floor)}
    return below[0]


def _at(polynomial: Mapping[int, Fraction], point: Fraction) -> Fraction:
    return sum((c * point**n for n, c in polynomial.items()), Fraction(0))
