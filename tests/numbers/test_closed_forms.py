"""Closed forms against mpmath: arithmetic, identities, derivatives, limits and sign charts."""

import pickle
import random
from fractions import Fraction as F
from itertools import pairwise

import mpmath as mp
import pytest
from flint import ctx

from exactbayes.base.errors import LimitError
from exactbayes.numbers.arithmetic import (
    INFINITY,
    UndefinedError,
    divide,
    product,
    sign,
    slope,
    whole_power,
)
from exactbayes.numbers.symbolic.asymptotics import limit
from exactbayes.numbers.symbolic.balls import ball
from exactbayes.numbers.symbolic.closed import exp, number_of, power, square_root, substituted
from exactbayes.numbers.symbolic.functions import PI, erfc, gamma, general_power, inverse_erfc, log
from exactbayes.numbers.symbolic.incomplete import gamma_tail
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol
from exactbayes.numbers.symbolic.zeros import sign_chart

T = VariableSymbol("t")
x = number_of(T)
HALF = F(1, 2)
# Primes that are too long to be searched for.
P, Q, R = 2**89 - 1, 2**107 - 1, 2**61 - 1
SEEDS = range(8)


@pytest.fixture(autouse=True)
def _digits():
    with mp.workdps(60):
        yield


def real(number):
    with ctx.workprec(300):
        return mp.ldexp(*map(int, ball(number).mid().man_exp()))


def positive(value):
    if value <= 0:
        raise ZeroDivisionError
    return value


def random_form(draw, depth, leaf=None):
    """A closed form, and a function that gives mpmath's value for it at a value of the leaf."""
    if not depth:
        if leaf is not None and draw.random() < 0.6:
            return leaf, lambda t: t
        constant = F(draw.choice([-7, -3, -2, -1, 1, 2, 3, 4, 6, 12]), draw.choice([1, 1, 2, 3]))
        return constant, lambda t: real(constant)
    (a, f), (b, g) = (random_form(draw, n, leaf) for n in (depth - 1, draw.randrange(depth)))
    times = F(draw.choice([-3, -1, 1, 2, 3]), draw.choice([2, 2, 3]))
    rules = [
        (lambda: a + b, lambda t: f(t) + g(t)),
        (lambda: a - b, lambda t: f(t) - g(t)),
        (lambda: a * b, lambda t: f(t) * g(t)),
        (lambda: divide(a, b), lambda t: f(t) / g(t)),
        (lambda: power(a, times), lambda t: positive(f(t)) ** real(times)),
        (lambda: power(a * a, times), lambda t: positive(f(t) ** 2) ** real(times)),
        (lambda: log(a), lambda t: mp.log(positive(f(t)))),
        (lambda: log(a * b), lambda t: mp.log(positive(f(t) * g(t)))),
        (lambda: a * exp(b) if depth < 3 else a, lambda t: f(t) * mp.exp(g(t) * (depth < 3))),
        (lambda: erfc(b), lambda t: mp.erfc(g(t))),
    ]
    form, value = draw.choice(rules)
    try:
        return form(), value
    except (UndefinedError, LimitError):
        return a, f


def is_near(one, other, tolerance=1e-25):
    return abs(one - other) <= tolerance * (1 + abs(other))


@pytest.mark.parametrize("seed", SEEDS)
def test_constants(seed):
    draw = random.Random(seed)
    for _ in range(40):
        form, value = random_form(draw, 3)
        try:
            expected = value(0)
        except ZeroDivisionError:
            continue
        assert is_near(real(form), expected), form
        if abs(expected) > 1e-20:
            assert sign(form) == mp.sign(expected)
        copy = pickle.loads(pickle.dumps(form))
        assert copy == form
        assert hash(copy) == hash(form)


@pytest.mark.parametrize("seed", SEEDS)
def test_values_and_derivatives(seed):
    draw = random.Random(seed)
    for _ in range(30):
        form, value = random_form(draw, 3, x)
        for point in (F(-13, 11), F(5, 7)):
            try:
                expected, rise = value(real(point)), mp.diff(value, real(point))
            except ZeroDivisionError:
                continue
            assert is_near(real(substituted(form, {T: point})), expected), form
            assert is_near(real(substituted(slope(form, T), {T: point})), rise), form


@pytest.mark.long
@pytest.mark.parametrize("seed", SEEDS)
def test_random_charts(seed):
    draw = random.Random(seed)
    for _ in range(12):
        form, value = random_form(draw, 2, x)
        shift = F(draw.randint(-9, 9), 4)
        try:
            chart = sign_chart(form - shift, T)
        except (NoClosedFormError, LimitError):
            continue
        assert all(real(left) < real(right) for left, right in pairwise(chart.points))
        for point in (F(n, 7) + F(1, 101) for n in range(-30, 30)):
            try:
                expected = value(real(point)) - real(shift)
            except ZeroDivisionError:
                continue
            if abs(expected) > 1e-20:
                assert chart.sign_at(point) == mp.sign(expected), (str(form - shift), point)


def test_what_is_rational_is_a_fraction():
    assert log(8) / log(2) == 3
    assert log(F(1, 1000)) / log(10) == -3
    assert power(27, F(2, 3)) == 9
    assert exp(log(2)) == 2
    assert log(exp(F(3, 7))) == F(3, 7)
    assert general_power(general_power(2, square_root(2)), square_root(2)) == 4
    assert square_root(6) * square_root(10) / square_root(15) == 2
    assert 1 / (1 + square_root(2)) - square_root(2) == -1
    assert gamma(HALF) * gamma(F(5, 2)) / PI == F(3, 4)
    assert erfc(inverse_erfc(F(3, 2))) == F(3, 2)
    assert general_power(0, PI) == 0


def test_long_cofactors():
    assert square_root(P * P) == P
    assert power((P * Q) ** 3, F(2, 3)) == (P * Q) ** 2
    assert square_root(P * P * Q) / square_root(Q) == P
    assert square_root(P * Q) * square_root(Q * R) / square_root(P * R) == Q
    assert log(P * Q) - log(P) - log(Q) == 0
    assert log(P * Q * Q) + erfc(4) + log(2) - log(2 * P) - 2 * log(Q) == erfc(4)
    assert (log(P * Q) - log(Q)) / log(P**3) == F(1, 3)


def test_what_has_no_value():
    for attempt in (
        lambda: square_root(1 - square_root(2)),
        lambda: log(log(HALF)),
        lambda: PI / 0,
        lambda: gamma(0 - PI),
        lambda: inverse_erfc(2),
        lambda: inverse_erfc(F(-1, 2)),
    ):
        with pytest.raises(UndefinedError):
            attempt()


def test_too_many_digits_are_refused():
    with pytest.raises(LimitError):
        gamma_tail(F(1, 3), 1).decimal(5000)


LIMITS = [
    (x * log(x), 0, 1, 0),
    (exp(x * log(1 + 2 / x)), INFINITY, -1, exp(2)),
    (square_root(log(x) * log(x) + 1), INFINITY, -1, INFINITY),
    (square_root(log(x) * log(x) + 1) / log(x), 0, 1, -1),
    (square_root(x * x + 1) / x, 0 - INFINITY, 1, -1),
    (x * erfc(x) * exp(x * x), INFINITY, -1, 1 / square_root(PI)),
    (erfc(x), 0 - INFINITY, 1, 2),
    (log(1 + exp(x)) - x, INFINITY, -1, 0),
    (1 / (1 - x), 1, 1, 0 - INFINITY),
    (x * gamma(x), 0, 1, 1),
]


@pytest.mark.parametrize(("function", "end", "side", "expected"), LIMITS)
def test_limit(function, end, side, expected):
    assert limit(function, T, end, side) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_random_limits(seed):
    draw = random.Random(seed)
    for _ in range(25):
        form, value = random_form(draw, 2, x)
        try:
            near, far = value(mp.mpf(10) ** -20), value(mp.mpf(10) ** -40)
            found = limit(form, T, 0, 1)
        except (ZeroDivisionError, OverflowError, NoClosedFormError):
            continue
        if found in (INFINITY, 0 - INFINITY):
            assert found.direction * (far - near) > 0, form
        else:
            assert abs(far - real(found)) <= abs(near - real(found)) * 0.95 + 1e-15, form


@pytest.mark.parametrize("seed", SEEDS)
def test_polynomials_have_each_root_once(seed):
    draw = random.Random(seed)
    roots = [F(draw.randint(-5, 5), 2) for _ in range(5)]
    chart = sign_chart(product(x - root for root in roots) * (exp(x) + x * x), T)
    assert chart.points == sorted(set(roots))


def test_hard_charts():
    def signs(function):
        return list(sign_chart(function, T).signs)

    assert signs(square_root(x * x) - x) == [1, 0, 0]
    assert signs(exp(x) - 1 - x) == [1, 0, 1]
    assert signs(exp(x) - 1 - x - F(1, 10**30)) == [1, 0, -1, 0, 1]
    assert signs(square_root(whole_power(x, 3) - x - 1) - 1) == [None, -1, -1, 0, 1]
    assert signs(square_root(log(x)) - F(1, 4)) == [None, None, None, -1, -1, 0, 1]
    root = square_root(1 + 1 / x)
    assert sign_chart(root - 4 / root, T).points == [-1, 0, F(1, 3)]


def test_a_root_equals_itself():
    function = exp(x) - 3 * x
    low, high = sign_chart(function, T).points
    assert low != high
    assert sign_chart(-2 * function * exp(0 - x), T).points == [low, high]
    assert pickle.loads(pickle.dumps(low)) - low == 0
    assert is_near(real(high), -mp.lambertw(-mp.mpf(1) / 3, -1))
    [root] = sign_chart(whole_power(x, 3) - x - 1, T).points
    assert whole_power(root, 3) - root == 1
    assert root * root - 1 / root == 1
