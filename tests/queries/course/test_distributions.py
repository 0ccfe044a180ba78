"""Named distributions against SciPy, with and without an upper end."""

import itertools
import math
from fractions import Fraction

import pytest
import sympy
from scipy import stats

import exactbayes
from exactbayes.base.errors import LimitError

LAWS = {
    "bernoulli(0.3)": stats.bernoulli(0.3),
    "binomial(12, 1/6)": stats.binom(12, 1 / 6),
    "geometric(0.99)": stats.geom(0.99),
    "uniform(-2..7)": stats.randint(-2, 8),
    "hypergeometric(5, 3, 6)": stats.hypergeom(8, 5, 6),
    "geometric(1/6)": stats.geom(1 / 6),
    "negative_binomial(3, 0.4)": stats.nbinom(3, 0.4, loc=3),
    "poisson(2.5)": stats.poisson(2.5),
}
WAITS = """
variable C ~ {1: 1/4, 2: 3/4}
variable W ~ negative_binomial(C, 2/3)
variable N ~ poisson(C/2)
variable D ~ uniform(1..3)
"""
LEVELS = """
class C in {ill, well}
P(C=ill) = 1/5
feature X, Y as normal
assume naive
P(X | C=ill) = normal(mean=3, sd=2)
P(X | C=well) = normal(mean=-1, variance=2)
P(Y | C=ill) = normal(mean=1, sd=1)
P(Y | C=well) = normal(mean=0, sd=3)
"""


def near(model, query, expected):
    report = model.explain(query)
    report.render()
    assert float(report.value) == pytest.approx(expected, rel=1e-9, abs=1e-12), query


@pytest.mark.parametrize("text", LAWS)
def test_masses_tails_and_moments(text):
    model, law = exactbayes.loads(f"variable X ~ {text}"), LAWS[text]
    for k in range(-1, 9):
        near(model, f"P(X + 0 = {k})", law.pmf(k))
        near(model, f"P(X > {k}.5)" if k >= 0 else "P(X > -1)", law.sf(k))
    near(model, "E(X)", law.mean())
    near(model, "sd(X)", law.std())
    near(model, "E(X^3)", law.moment(3))


@pytest.fixture(scope="module")
def waits():
    """The outcomes of WAITS, as far out as floats can tell."""
    values = range(60)
    w = {c: stats.nbinom.pmf(values, c, 2 / 3, loc=c) for c in (1, 2)}
    n = {c: stats.poisson.pmf(values, c / 2) for c in (1, 2)}
    cases = itertools.product((1, 2), range(1, 60), range(25), (1, 2, 3))
    return {x: [0, 0.25, 0.75][x[0]] * w[x[0]][x[1]] * n[x[0]][x[2]] / 3 for x in cases}


CONDITIONS = {
    "": lambda c, w, n, d: True,
    " | W > D": lambda c, w, n, d: w > d,
    " | N = 2": lambda c, w, n, d: n == 2,
    " | W + N <= 4 or D = 1": lambda c, w, n, d: w + n <= 4 or d == 1,
    " | N != 1, W in 2..5": lambda c, w, n, d: n != 1 and 2 <= w <= 5,
}
QUANTITIES = {
    "W": lambda c, w, n, d: w,
    "W * N - D": lambda c, w, n, d: w * n - d,
    "max(N, D) + abs(W - 3)": lambda c, w, n, d: max(n, d) + abs(w - 3),
    "if(W > 3, N, 2^W)": lambda c, w, n, d: n if w > 3 else 2**w,
    "count(C = 1, W * N > 2, (W - 2) * (W - 4) > 0)": lambda c, w, n, d: (
        (c == 1) + (w * n > 2) + ((w - 2) * (w - 4) > 0)
    ),
}


@pytest.mark.long
@pytest.mark.parametrize("bar", CONDITIONS)
def test_moments_of_unbounded_variables_under_conditions(waits, bar):
    model = exactbayes.loads(WAITS)
    kept = {x: p for x, p in waits.items() if CONDITIONS[bar](*x)}
    for text, f in QUANTITIES.items():
        mass, one, two = (math.fsum(p * f(*x) ** k for x, p in kept.items()) for k in range(3))
        near(model, f"E({text}{bar})", one / mass)
        near(model, f"Var({text}{bar})", two / mass - (one / mass) ** 2)


def test_nothing_is_cut_off(waits):
    model = exactbayes.loads(WAITS)

    def chance(event):
        return math.fsum(p for (_, w, n, _), p in waits.items() if event(w, n))

    near(model, "E(2^W)", 1 / 4 * 4 + 3 / 4 * 16)
    inverse = math.fsum(p / w for (_, w, _, _), p in waits.items() if w > 2)
    near(model, "E(1/W | W > 2)", inverse / chance(lambda w, _: w > 2))
    near(model, "P(W > 3, W < N)", chance(lambda w, n: 3 < w < n))
    even = chance(lambda w, _: w % 2 == 0)
    near(model, "P(W < 5 | mod(W, 2) = 0)", chance(lambda w, _: w in (2, 4)) / even)


@pytest.mark.parametrize("query", ["P(W > 10^9)", "P(N > 20000)"])
def test_a_far_tail_is_refused(query):
    with pytest.raises(LimitError):
        exactbayes.loads(WAITS).query(query)


def test_an_endless_sum_is_harmless_where_it_is_ruled_out():
    model = exactbayes.loads("variable W ~ geometric(1/2)")
    assert model.query("E(2^W | W < 4)") == Fraction(3) / Fraction(7, 8)


def test_waits_with_a_parameter():
    model, p = exactbayes.loads("param p\nvariable W ~ geometric(p)"), sympy.Symbol("p")
    assert sympy.cancel(model.query("Var(W | W > 2)") - (1 - p) / p**2) == 0
    assert model.query("solve E(W) = 4 for p") == {sympy.Rational(1, 4)}


def test_normal_tails():
    model, ill, well = exactbayes.loads(LEVELS), stats.norm(3, 2), stats.norm(-1, 2**0.5)
    near(model, "P(X > 4.5 | C=ill)", ill.sf(4.5))
    near(model, "P(X > 12 | X > 11, C=well)", well.sf(12) / well.sf(11))
    near(model, "P(abs(2*X + 1) < 3 | C=well)", well.cdf(1) - well.cdf(-2))
    one, other = ill.sf(1) * stats.norm(1, 1).pdf(2), 4 * well.sf(1) * stats.norm(0, 3).pdf(2)
    near(model, "P(C=ill | X > 1, Y = 2)", one / (one + other))
    near(model, "P(X < 0 or Y > 1 | C=ill)", 1 - ill.sf(0) / 2)
    near(model, "Var(X)", (ill.moment(2) + 4 * well.moment(2)) / 5 - 0.2**2)
