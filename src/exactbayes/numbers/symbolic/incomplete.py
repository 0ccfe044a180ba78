"""The regularised incomplete gamma and beta functions, each as an atom and its normal form."""

from collections.abc import Callable
from fractions import Fraction
from math import ceil, inf, log, sqrt
from typing import Any

from exactbayes.base import limits
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    Symbolic,
    UndefinedError,
    divide,
    known_sign,
    short_text,
    symbols_of,
    to_sympy,
)
from exactbayes.numbers.long_numbers import choose, fraction, sum_by_ratios
from exactbayes.numbers.symbolic.balls import right_of_zero
from exactbayes.numbers.symbolic.closed import added, exp, number_of, square_root
from exactbayes.numbers.symbolic.functions import erfc, gamma, general_power
from exactbayes.numbers.symbolic.held import MOST_WRITTEN_DEGREE, short_power
from exactbayes.numbers.symbolic.monomials import Atom, NoClosedFormError

# A recurrence is written out only up to this many terms.
_MOST_STEPS = 32
# With whole shapes and at a fraction, it is summed if the sum has no more digits than this.
_MOST_DIGITS = 50_000
_LARGEST_SHAPES = 10**15
_HALF = Fraction(1, 2)


class GammaTail(Atom):
    """Γ(a, x)/Γ(a): the chance that a gamma variable of shape a and rate 1 exceeds x."""

    is_positive = True
    is_known_by_digits = True

    def __init__(self, a: Number, x: Number) -> None:
        super().__init__(a, x)
        self.is_long = _is_long(a)

    def applied(self, *arguments: Number) -> Number:
        return gamma_tail(*arguments)

    def slope(self, place: int) -> Number:
        if place == 0:
            return super().slope(place)
        a, x = self.arguments
        return 0 - poisson_term(a - 1, x)

    def ball(self, *arguments: Any) -> Any:
        a, x = arguments

        def log_density(z: Any) -> Any:
            return (a - 1) * z.log() - z - a.lgamma()

        if not (a.real > 0 and x.real > 0):
            return _no_number(a + x)
        middle = (x + 0 * a).mid()
        value = _accurate(lambda: middle.gamma_upper(a, regularized=1))
        return value + _change(log_density, (a - 1) / x - 1, x, middle)

    def to_sympy(self) -> Any:
        import sympy

        a, x = map(to_sympy, self.arguments)
        return sympy.uppergamma(a, x, evaluate=False) / sympy.gamma(a, evaluate=not self.is_long)

    def at_edge(self, *ends: Number) -> Number:
        a, x = self.arguments
        if ends[1] is INFINITY and not symbols_of(a):
            return poisson_term(a - 1, x)
        if ends[0] is INFINITY and not isinstance(ends[1], Infinity):
            return 1
        raise NoClosedFormError

    @property
    def edges(self) -> tuple[Number, ...]:
        return self.arguments


def poisson_term(a: Number, x: Number) -> Number:
    """x^a·exp(-x)/Γ(a + 1)."""
    return divide(short_power(x, a) * exp(0 - x), gamma(a + 1))


def gamma_tail(a: Number, x: Number) -> Number:
    """Γ(a, x)/Γ(a), for a > 0 and x >= 0."""
    _require_shapes(a)
    if known_sign(x) < 0:
        raise UndefinedError(f"the incomplete gamma function is needed at {short_text(x)}")
    if x == 0 or x is INFINITY:
        return 1 if x == 0 else 0
    if isinstance(a, Symbolic) or a > _MOST_STEPS:
        return number_of(GammaTail(a, x))
    steps = ceil(a) - 1
    start = a - steps
    if start == 1:
        first = exp(0 - x)
    elif start == _HALF:
        first = erfc(square_root(x))
    else:
        first = number_of(GammaTail(start, x))
    return added([first, *(poisson_term(start + step, x) for step in range(steps))])


def whole_gamma_tail(a: int, x: Number) -> Number:
    """`gamma_tail` of a whole shape. At a fraction it is a closed form, unless that is too long."""
    if isinstance(x, Symbolic) or x <= 0:
        return gamma_tail(a, x)
    if a * max(x.numerator, a * x.denominator).bit_length() * 3 // 10 > _MOST_DIGITS:
        return gamma_tail(a, x)
    ratios = [(x.numerator, k * x.denominator) for k in range(1, a)]
    return fraction(*sum_by_ratios([1] * a, ratios)) * exp(0 - x)


class BetaHead(Atom):
    """I_x(a, b): the chance that a beta variable of shapes a and b is below x."""

    is_known_by_digits = True

    def __init__(self, a: Number, b: Number, x: Number) -> None:
        super().__init__(a, b, x)
        self.is_positive = not isinstance(x, Symbolic)
        self.is_long = _is_long(a + b)

    def applied(self, *arguments: Number) -> Number:
        return beta_head(*arguments)

    def slope(self, place: int) -> Number:
        if place < 2:
            return super().slope(place)
        a, b, x = self.arguments
        return short_power(x, a - 1) * short_power(1 - x, b - 1) * beta_constant(a, b)

    def ball(self, *arguments: Any) -> Any:
        a, b, x = arguments

        def log_density(z: Any) -> Any:
            constant = (a + b).lgamma() - a.lgamma() - b.lgamma()
            return (a - 1) * z.log() + (b - 1) * (1 - z).log() + constant

        def at_middle() -> Any:
            if (value := _by_series(a, b, middle)) is not None:
                return value
            if middle.real * (a + b).real > a.real:
                return 1 - (1 - middle).beta_lower(b, a, regularized=1)
            return middle.beta_lower(a, b, regularized=1)

        if not all(part.real > 0 for part in (a, b, x, 1 - x)):
            return _no_number(a + b + x)
        middle = (x + 0 * (a + b)).mid()
        rate = (a - 1) / x - (b - 1) / (1 - x)
        return _accurate(at_middle) + _change(log_density, rate, x, middle)

    def to_sympy(self) -> Any:
        from sympy import betainc_regularized

        a, b, x = map(to_sympy, self.arguments)
        return betainc_regularized(a, b, 0, x)

    def at_edge(self, *ends: Number) -> Number:
        a, b, x = self.arguments
        if ends[2] != 0 or symbols_of(a) or symbols_of(b):
            raise NoClosedFormError
        return divide(general_power(x, a) * beta_constant(a, b), a)

    @property
    def edges(self) -> tuple[Number, ...]:
        return *self.arguments, 1 - self.arguments[2]


def beta_constant(a: Number, b: Number) -> Number:
    """1/B(a, b)."""
    if (wholes := _wholes(a, b)) and sum(wholes) <= limits.SUMMED_TERMS:
        return (sum(wholes) - 1) * choose(sum(wholes) - 2, wholes[0] - 1)
    return divide(gamma(a + b), gamma(a) * gamma(b))


def beta_head(a: Number, b: Number, x: Number, *, most_digits: int = _MOST_DIGITS) -> Number:
    """The regularised incomplete beta function, for a, b > 0 and x from 0 to 1."""
    _require_shapes(a, b)
    if known_sign(x) < 0 or known_sign(1 - x) < 0:
        raise UndefinedError(f"the incomplete beta function is needed at {short_text(x)}")
    if x in (0, 1) or (x == _HALF and a == b):
        return x
    if (wholes := _wholes(a, b)) and not isinstance(x, Symbolic):
        trials = sum(wholes) - 1
        if trials * x.denominator.bit_length() * 3 // 10 <= most_digits:
            return _binomial_tail(trials, wholes[0], x)
    if wholes and symbols_of(x) and min(wholes) > 1 and sum(wholes) > MOST_WRITTEN_DEGREE:
        return number_of(BetaHead(a, b, x))
    if steps := _small_whole(b):
        terms: list[Number] = [1]
        for step in range(1, steps):
            terms.append(terms[-1] * (1 - x) * divide(a + (step - 1), step))
        return general_power(x, a) * added(terms)
    if _small_whole(a) or _is_upper_side(a, b, x):
        return 1 - beta_head(b, a, 1 - x)
    return number_of(BetaHead(a, b, x))


def beta_area(a: Number, b: Number, low: Number, high: Number) -> Number:
    """The chance that a beta variable lies between two points.

    Under shapes that a prior and a count can give, it is a fraction even if that is very long.
    """
    wholes = _wholes(a, b)
    most = limits.RESULT_DIGITS if wholes and max(wholes) <= 2 * limits.TRIALS else _MOST_DIGITS
    return beta_head(a, b, high, most_digits=most) - beta_head(a, b, low, most_digits=most)


def _is_long(degree: Number) -> bool:
    return not isinstance(degree, Symbolic) and degree > MOST_WRITTEN_DEGREE


def _wholes(*shapes: Number) -> list[int] | None:
    wholes = [int(n) for n in shapes if not isinstance(n, Symbolic) and n.denominator == 1]
    return wholes if len(wholes) == len(shapes) else None


def _binomial_tail(trials: int, least: int, chance: Fraction | int) -> Number:
    """The probability of at least so many successes, summed in whole numbers."""
    success, failure = chance.numerator, chance.denominator - chance.numerator
    ratios = [(k * failure, (trials - k + 1) * success) for k in range(trials, least, -1)]
    top, bottom = sum_by_ratios([1] * (len(ratios) + 1), ratios)
    return fraction(top * success**trials, bottom * chance.denominator**trials)


def _small_whole(shape: Number) -> int | None:
    if isinstance(shape, Symbolic) or shape.denominator > 1 or shape > _MOST_STEPS:
        return None
    return int(shape)


def _is_upper_side(a: Number, b: Number, x: Number) -> bool:
    """Whether a fraction is past the mean. Just one of I_x(a, b) and its complement is."""
    if isinstance(a, Symbolic) or isinstance(b, Symbolic) or isinstance(x, Symbolic):
        return False
    return (x * (a + b), a) > (a, b)


def _require_shapes(*shapes: Number) -> None:
    for shape in shapes:
        if shape == 0 or known_sign(shape) < 0:
            raise UndefinedError(f"a shape must be positive, and this is {short_text(shape)}")


def _no_number(like: Any) -> Any:
    """A ball that is not finite, and is complex if `like` is."""
    return right_of_zero(0 * like)


def _accurate(evaluate: Callable[[], Any]) -> Any:
    """A ball, worked out again with more bits if Arb's series cancelled."""
    from flint import ctx

    for factor in (1, 2, 8):
        with ctx.workprec(factor * ctx.prec):
            value = evaluate()
        if value.rel_accuracy_bits() > ctx.prec // 2:
            break
    return value


def _by_series(a: Any, b: Any, x: Any) -> Any:
    """A ball for I_x(a, b) under large shapes, where Arb's own choice of a method is slow.

    It is x^a·(1 - x)^b/(a·B(a, b)) times the series F(a + b, 1; a + 1; x), whose terms are
    positive. Arb bounds the terms that are left out. The result is None if that is not accurate.
    """
    from flint import acb, ctx

    if not (x.imag.is_zero() and MOST_WRITTEN_DEGREE < (a + b).real < _LARGEST_SHAPES):
        return None
    lower, upper = _terms_needed(a, b, x), _terms_needed(b, a, 1 - x)
    is_upper = upper < lower and (x * (a + b)).real > a.real
    if is_upper:
        a, b, x = b, a, 1 - x
    if (terms := upper if is_upper else lower) > limits.SUMMED_TERMS:
        return None
    series = acb(x).hypgeom([a + b, 1], [a + 1], n=ceil(terms))
    first = a * x.log() + b * (1 - x).log() + (a + b).lgamma() - (a + 1).lgamma() - b.lgamma()
    value = first.exp() * (series if isinstance(x, acb) else series.real)
    if value.rel_accuracy_bits() < ctx.prec // 2:
        return None
    return 1 - value if is_upper else value


def _terms_needed(*balls: Any) -> float:
    """About how many terms of the series for I_x(a, b) count at the working precision."""
    from flint import ctx

    a, b, x = (float(ball.real) for ball in balls)
    if not 0 < x < 1:
        return inf
    fall, first_ratio = ctx.prec * log(2), x * (a + b) / (a + 1)
    rising = max(0, (x * (a + b) - a) / (1 - x))
    bell = rising + sqrt(2 * fall * (a + rising) / (1 - x)) + fall / -log(x)
    return 2 + min(bell, fall / -log(max(first_ratio, x)) if first_ratio < 1 else inf)


def _change(log_density: Callable[[Any], Any], rate: Any, x: Any, middle: Any) -> Any:
    """A ball about 0 that holds a density's integral from the `middle` of `x` to any point of it.

    `rate` holds the derivative of `log_density` on `x`. Arb's series are poor on wide balls.
    """
    step = x - middle
    direct, centred = log_density(x), log_density(middle) + rate * step
    return step * (direct if direct.real.rad() < centred.real.rad() else centred).exp()
