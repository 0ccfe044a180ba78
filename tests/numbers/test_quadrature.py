"""Integrals, sums and incomplete functions that are known by their digits, against mpmath."""

import pickle
import random
from fractions import Fraction as F

import mpmath as mp
import pytest
from flint import acb, arb, ctx

from exactbayes.base.errors import LimitError
from exactbayes.numbers.arithmetic import INFINITY, UndefinedError, slope, whole_power
from exactbayes.numbers.symbolic.balls import ball, ends_of
from exactbayes.numbers.symbolic.closed import exp, number_of, power, square_root, substituted
from exactbayes.numbers.symbolic.functions import PI, erfc, gamma, general_power, log
from exactbayes.numbers.symbolic.incomplete import beta_head, gamma_tail
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol
from exactbayes.numbers.symbolic.quadrature import proved_integral, proved_sum
from exactbayes.numbers.symbolic.zeros import sign_chart

T = VariableSymbol("t")
x = number_of(T)
oo, MINUS_OO = INFINITY, 0 - INFINITY
HALF = F(1, 2)


@pytest.fixture(autouse=True)
def _digits():
    with mp.workdps(30):
        yield


def real(number):
    if number in (oo, MINUS_OO):
        return number.direction * mp.inf
    with ctx.workprec(128):
        low, high = (mp.mpf(end.numerator) / end.denominator for end in ends_of(ball(number)))
    assert high - low <= abs(low) * 1e-17
    return low


def assert_near(number, expected):
    assert abs(real(number) - expected) <= abs(expected) * 1e-16


def normal(mean, sd):
    return exp((x - mean) * (x - mean) / (-2 * F(sd) ** 2)) / (sd * square_root(2 * PI))


# fmt: off
INTEGRALS = {
    "tail of a square": (erfc(x * x / square_root(2)) * exp(-2 * x), 0, oo,
        lambda: mp.quad(lambda t: mp.erfc(t * t / mp.sqrt(2)) * mp.exp(-2 * t), [0, 1, 2, 4, 9])),
    "quotient": (2 * exp(-2 * x) / (1 + x), 0, oo, lambda: 2 * mp.exp(2) * mp.e1(2)),
    "orthant": (normal(0, 1) * erfc(x), 0, oo, lambda: mp.atan(1 / mp.sqrt(2)) / mp.pi),
    "left orthant": (normal(0, 1) * erfc(0 - x), MINUS_OO, 0,
        lambda: mp.atan(1 / mp.sqrt(2)) / mp.pi),
    "line": (normal(0, 1) * erfc(3 - 2 * x), MINUS_OO, oo, lambda: mp.erfc(1)),
    "power tower": (exp(0 - x * log(x)), 0, 1, lambda: mp.nsum(lambda n: n**-n, [1, mp.inf])),
    "root": (exp(0 - x) / square_root(x), 0, oo, lambda: mp.sqrt(mp.pi)),
    "steep root": (exp(0 - x) * power(x, F(-99, 100)), 0, oo, lambda: mp.gamma(mp.mpf(1) / 100)),
    "logarithm": (log(x) * exp(0 - x), 0, oo, lambda: -mp.euler),
    "two singular ends": (log(x) * log(1 - x), 0, 1, lambda: 2 - mp.pi**2 / 6),
    "irrational ends": (1 / square_root(2 - x * x), 0 - square_root(2), square_root(2),
        lambda: mp.pi),
    "irrational power": (general_power(x, PI - 4) * exp(0 - x), 0, oo, lambda: mp.gamma(mp.pi - 3)),
    "heavy tails": (1 / (1 + x * x), MINUS_OO, oo, lambda: mp.pi),
    "narrow normal": (normal(10**6, F(1, 1000)), MINUS_OO, oo, lambda: 1),
    "narrow normal, half": (x * normal(10**6, F(1, 1000)), 0, oo, lambda: 10**6),
    "narrow normal, cut": (normal(10**6, F(1, 1000)) * erfc(1000 * (x - 10**6) + 1), 0, oo,
        lambda: mp.erfc(1 / mp.sqrt(3))),
    "far tail": (normal(0, 1), 100, oo, lambda: mp.ncdf(-100)),
    "narrow gamma": (whole_power(x, 4999) * exp(0 - x) / gamma(5000), 0, oo, lambda: 1),
    "narrow beta": (whole_power(x, 4999) / square_root(1 - x), 0, 1, lambda: mp.beta(5000, 0.5)),
    "cancelling ends": ((exp(0 - x) - exp(-3 * x)) / x, 0, oo, lambda: mp.log(3)),
    "cancelling tails": (1 / x - 1 / (1 + x), 1, oo, lambda: mp.log(2)),
    "cancelling bottom": (x / (exp(x) - 1), 0, oo, lambda: mp.pi**2 / 6),
    "Gumbel": (x * exp(0 - x - exp(0 - x)), MINUS_OO, oo, lambda: +mp.euler),
    "logistic": (x * x * exp(x) / (1 + exp(x)) / (1 + exp(x)), MINUS_OO, oo, lambda: mp.pi**2 / 3),
    "lognormal": (exp(log(x) * log(x) / -2), 0, oo, lambda: mp.sqrt(2 * mp.pi * mp.e)),
    "essential end": (exp(-1 / x) / (x * x * x), 0, oo, lambda: 1),
    "normal tail": (erfc(0 - x), MINUS_OO, 0, lambda: 1 / mp.sqrt(mp.pi)),
    "gamma tail": (gamma_tail(F(7, 5), x), 0, oo, lambda: mp.mpf(7) / 5),
    "long gamma tail": (gamma_tail(100, x), 0, oo, lambda: 100),
    "beta head": (beta_head(HALF, F(5, 2), x), 0, 1, lambda: mp.mpf(5) / 6),
}
SUMS = {
    "powers": (exp(x * log(2 / x)) / exp(x * log(2)), 1,
        lambda: mp.nsum(lambda n: n**-n, [1, mp.inf])),
    "two Poissons": (exp(x * log(3)) / gamma(x + 1) * (1 - gamma_tail(x + 1, 2)), 0,
        lambda: sum(3**k / mp.factorial(k) * mp.gammainc(k + 1, 0, 2, True) for k in range(60))),
    "mean by tails": (1 - gamma_tail(x + 1, 2), 0, lambda: 2),
    "far Poisson": (exp(x * log(2000) - 2000) / gamma(x + 1), 0, lambda: 1),
    "logarithm": (exp(x * log(F(9, 10))) / x, 1, lambda: mp.log(10)),
    "high power": (whole_power(x, -20), 1, lambda: mp.zeta(20)),
    "root of 0": (square_root(x) * exp(0 - x), 0, lambda: mp.polylog(-0.5, mp.exp(-1)).real),
}
# fmt: on


@pytest.mark.long
@pytest.mark.parametrize("name", INTEGRALS)
def test_integral(name):
    function, low, high, expected = INTEGRALS[name]
    assert_near(proved_integral(function, T, low, high), expected())


@pytest.mark.long
@pytest.mark.parametrize("name", SUMS)
def test_sum(name):
    function, low, expected = SUMS[name]
    assert_near(proved_sum(function, T, low), expected())


@pytest.mark.long
@pytest.mark.parametrize("seed", range(6))
def test_random_normal_tails(seed):
    draw = random.Random(seed)
    a, b, cut = (F(draw.randint(-30, 30) or 1, 10) for _ in range(3))
    function = normal(0, 1) * erfc(a * x + b)
    halves = proved_integral(function, T, MINUS_OO, cut) + proved_integral(function, T, cut, oo)
    assert_near(halves, mp.erfc(real(b / square_root(1 + 2 * a * a))))


def test_divergence_is_proved():
    assert proved_integral(x / (1 + x * x), T, 0, oo) is oo
    assert proved_integral(exp(0 - x) / x, T, 0, oo) is oo
    assert proved_integral(log(x) / x, T, 0, 1) is MINUS_OO
    assert proved_integral(1 / (x * log(x)), T, 2, oo) is oo
    assert proved_integral(erfc(x), T, MINUS_OO, 0) is oo
    assert proved_sum(1 / (x + 1), T, 0) is oo
    assert proved_sum(gamma(x + 1) * exp(-9 * x), T, 0) is oo
    with pytest.raises(UndefinedError):
        proved_integral(x / (1 + x * x), T, MINUS_OO, oo)


def test_what_cannot_be_proved_is_refused():
    with pytest.raises(NoClosedFormError):
        proved_integral(1 / (x * log(x) * log(x)), T, 2, oo)
    with pytest.raises((NoClosedFormError, LimitError)):
        proved_integral(1 / (3 * x - 1), T, 0, 1)
    with pytest.raises(LimitError):
        proved_sum(1 / (x * x), T, 1)


def test_atoms_print_compare_and_pickle():
    other = VariableSymbol("s", is_positive=True)
    function = exp(-2 * x) / (1 + x)
    renamed = substituted(function, {T: number_of(other)})
    integral, series = proved_integral(function, T, 0, oo), proved_sum(function, T, 0)
    assert integral == proved_integral(renamed, other, 0, oo) != series
    assert series == proved_sum(renamed, other, 0)
    assert str(integral) == "Integral(exp(-2*x)/(x + 1), (x, 0, oo))"
    assert str(series) == "Sum(exp(-2*k)/(k + 1), (k, 0, oo))"
    assert integral.decimal(15).text == "0.361328616888223"
    for number in (integral, series):
        assert number.is_known_by_digits
        assert pickle.loads(pickle.dumps(number)) - number == 0


@pytest.mark.parametrize("a", [1, 4, HALF, F(7, 2), F(7, 5), 40, F(10001, 2), PI])
def test_gamma_tail(a):
    assert gamma_tail(a, 0) == 1
    for point in (F(1, 3), a, 2 * a + 30):
        assert_near(gamma_tail(a, point), mp.gammainc(real(a), real(point), regularized=True))
    density = general_power(x, a - 1) * exp(0 - x) / gamma(a)
    assert slope(gamma_tail(a, x), T) + density == 0


@pytest.mark.parametrize(("a", "b"), [(2, 3), (HALF, 3), (3, HALF), (HALF, F(5, 2)), (400, 700)])
def test_beta_head(a, b):
    assert (beta_head(a, b, 0), beta_head(a, b, 1), beta_head(a, a, HALF)) == (0, 1, HALF)
    for point in (F(1, 10), F(3, 8), F(9, 10)):
        assert_near(beta_head(a, b, point), mp.betainc(real(a), real(b), 0, real(point), True))
        assert beta_head(a, b, point) + beta_head(b, a, 1 - point) == 1


def test_quantiles_are_found():
    chart = sign_chart(gamma_tail(F(7, 5), x) - F(1, 20), T)
    assert list(chart.signs) == [None, 1, 1, 0, -1]
    assert_near(F(1, 20), mp.gammainc(mp.mpf(7) / 5, real(chart.points[1]), regularized=True))
    chart = sign_chart(beta_head(HALF, F(5, 2), x) - HALF, T)
    assert list(chart.signs) == [None, -1, -1, 0, 1, 1, None]
    assert_near(HALF, mp.betainc(0.5, 2.5, 0, real(chart.points[1]), True))


@pytest.mark.parametrize(
    ("function", "reach", "value"),
    [
        (erfc(x - 9), 18, lambda z: (z - 9).erfc()),
        (gamma_tail(40, x), 80, lambda z: z.gamma_upper(40, regularized=1)),
        (beta_head(HALF, F(5, 2), x), 1, lambda z: z.beta_lower(0.5, 2.5, regularized=1)),
    ],
)
def test_wide_balls_hold_their_points(function, reach, value):
    draw = random.Random(1)
    for _ in range(200):
        middle = [reach * draw.random(), reach * draw.choice([0, draw.uniform(-0.5, 0.5)])]
        radii = [reach * 10 ** draw.uniform(-4, -0.5) if part else 0 for part in middle]
        corner = [part + draw.choice([-0.99, 0.99]) * r for part, r in zip(middle, radii)]
        with ctx.workprec(200):
            wide = ball(function, {T: acb(*map(arb, middle, radii))})
            assert not wide.is_finite() or wide.overlaps(value(acb(*corner)))
