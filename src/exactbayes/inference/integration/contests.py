"""Integrals of a beta or a gamma density times the distribution functions of others.

They give the probability that one such variable is the greatest, as in an A/B test. With whole
shapes a beta's distribution function is the tail of a binomial, so the integral is a sum of beta
functions. Each is a short fraction times the one before, which lets it be added in whole numbers.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from exactbayes.numbers.arithmetic import Number, Symbolic, divide, known_sign
from exactbayes.numbers.long_numbers import (
    binomial_coefficients,
    fraction,
    polynomial_product,
    sum_by_ratios,
)
from exactbayes.numbers.symbolic.closed import added
from exactbayes.numbers.symbolic.functions import gamma, general_power
from exactbayes.numbers.symbolic.incomplete import beta_constant, beta_head
from exactbayes.numbers.symbolic.monomials import NoClosedFormError

# The shapes a and b of u^(a - 1)·(1 - u)^(b - 1), and its coefficient.
BetaTerm = tuple[Number, Number, Number]

# If the binomial coefficients could take more bits than this in all, digits are proved instead.
_MOST_BITS = 10**9


def against_betas(terms: Iterable[BetaTerm], rivals: Sequence[tuple[Number, Number]]) -> Number:
    """The integral from 0 to 1 of some terms times I_u(a, b), for each rival's shapes a and b."""
    terms = list(terms)
    shapes: list[Any] = [shape for rival in rivals for shape in rival]
    powers: list[Any] = [shape for a, b, _ in terms for shape in (a, b)]
    if any(isinstance(n, Symbolic) or n <= 0 for n in (*shapes, *powers)):
        raise NoClosedFormError
    if any(shape.denominator > 1 for shape in shapes):
        raise NoClosedFormError
    return _below_all(terms, [(int(a), int(b)) for a, b in zip(shapes[::2], shapes[1::2])])


def _below_all(terms: Sequence[BetaTerm], rivals: Sequence[tuple[int, int]]) -> Number:
    """I_u(a, b) is the probability of fewer than b failures in a + b - 1 trials of chance u."""
    if len(rivals) == 1 and rivals[0][0] < rivals[0][1]:
        # Its complement, I_(1-u)(b, a), has fewer terms.
        whole = added(divide(factor, beta_constant(a, b)) for a, b, factor in terms)
        return whole - _below_all([(b, a, factor) for a, b, factor in terms], [rivals[0][::-1]])
    trials = sum(a + b - 1 for a, b in rivals)
    if trials * sum(b for _, b in rivals) > _MOST_BITS:
        raise NoClosedFormError
    # The ways for all the trials together to have each number of failures.
    ways = polynomial_product([binomial_coefficients(a + b - 1, b) for a, b in rivals])
    return added(factor * _sum_of_betas(ways, a + trials, b) for a, b, factor in terms)


def _sum_of_betas(weights: Sequence[int], a: Any, b: Any) -> Number:
    """The sum over k of `weights[k]` times B(a - k, b + k)."""
    ratios = [Fraction(b + k, a - k - 1).as_integer_ratio() for k in range(len(weights) - 1)]
    return divide(fraction(*sum_by_ratios(weights, ratios)), beta_constant(a, b))


def against_gamma(shape: Number, rate: Number, rival_shape: Number, rival_rate: Number) -> Number:
    """The integral from 0 on of x^(shape - 1)·exp(-rate·x) times a rival's tail beyond x.

    Of two gamma variables with rate 1, the first one's share of their sum is a beta variable.
    """
    if any(known_sign(number) <= 0 for number in (shape, rate, rival_shape, rival_rate)):
        raise NoClosedFormError
    share = beta_head(shape, rival_shape, divide(rate, rate + rival_rate))
    return gamma(shape) * general_power(rate, 0 - shape) * share
