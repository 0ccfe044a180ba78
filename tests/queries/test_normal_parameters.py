"""Parameters beside a normal feature, against SymPy's own calculus."""

import pytest
import sympy
from sympy import Rational as R

import exactbayes

MODEL = exactbayes.loads("""
class Ill in {yes, no}
feature Level as normal
param p = 1/10
param m = 140
param s = 10
param cost = 5
P(Ill=yes) = p
P(Level | Ill=yes) = normal(mean=m, sd=s)
P(Level | Ill=no) = normal(mean=100, sd=10)
loss {
  Ill=yes Ill=no
  treat: 0 1
  wait: cost 0
}
""")
p, m, s, cost = sympy.symbols("p m s cost")
VALUES = {p: R(1, 10), m: 140, s: 10, cost: 5}
ILL, WELL = p * sympy.exp(-((125 - m) ** 2) / (2 * s**2)) / s, (1 - p) * sympy.exp(-R(25, 8)) / 10
POSTERIOR, QUERY = ILL / (ILL + WELL), "P(Ill=yes | Level=125)"


def assert_same(found, expected):
    assert abs((found - expected).n(50)) < 1e-40


def others(symbol):
    return {other: value for other, value in VALUES.items() if other != symbol}


def test_formula():
    point = {p: R(2, 7), m: 131, s: R(17, 2)}
    assert_same(MODEL.query(f"formula {QUERY}").subs(point), POSTERIOR.subs(point))


@pytest.mark.parametrize("symbol", [p, m, s])
def test_derivative(symbol):
    assert_same(MODEL.query(f"derivative({QUERY}, {symbol})"), POSTERIOR.diff(symbol).subs(VALUES))


def test_solve_in_a_prior_a_mean_and_a_cost():
    found = MODEL.query(f"solve {QUERY} > 1/2 for p")
    assert (found.left_open, found.right_open, found.end) == (True, False, 1)
    assert_same(found.start, 1 / (1 + sympy.exp(2)))
    means = MODEL.query(f"solve {QUERY} = 1/3 for m")
    assert len(means) == 2
    for mean in means:
        assert_same(POSTERIOR.subs(others(m)).subs(m, mean), R(1, 3))
    found = MODEL.query("solve decide(Ill | Level=125) = treat for cost")
    assert_same(found.start, (WELL / ILL).subs(VALUES))
    [root] = MODEL.query(f"solve p * {QUERY} = 1/2 for p")
    assert_same((p * POSTERIOR).subs(others(p)).subs(p, root), R(1, 2))


def test_a_spread_is_solved_for_by_its_digits():
    roots = MODEL.query(f"solve {QUERY} = 1/3 for s")
    assert len(roots) == 2
    for root in roots:
        assert abs(POSTERIOR.subs(others(s)).subs(s, root.evalf(30)).evalf(30) - R(1, 3)) < 1e-25


def test_the_error_moves_with_the_prior_by_the_two_kinds_of_mistake():
    cut = 120 + 5 * sympy.log(9) / 2
    missed = sympy.erfc((140 - cut) / sympy.sqrt(200)) / 2
    false_alarm = sympy.erfc((cut - 100) / sympy.sqrt(200)) / 2
    slope = MODEL.query("derivative(bayes_error(Ill | Level), p)")
    assert float(slope) == pytest.approx(float(missed - false_alarm))
