"""Beta priors against SymPy's integrals."""

import pytest
from sympy import Interval, Poly, Rational, Symbol, integrate, sqrt, symbols

import exactbayes

s, t = symbols("s t")
HALF = Rational(1, 2)
MODEL = """
param t ~ beta(2, 3)
param s ~ beta(3, 1)
param p = 1/3
variable A, B ~ bernoulli(t)
variable H ~ binomial(4, s)
variable M ~ bernoulli(t * s)
variable K ~ binomial(2, t * p)
variable W ~ geometric(t)
variable X[1..12] ~ bernoulli(s)
"""


def mean(f, ts=(0, 1), ss=(0, 1)):
    inner = Poly(f * 12 * t * (1 - t) ** 2 * 3 * s**2, t).integrate().as_expr()
    return integrate((inner.subs(t, ts[1]) - inner.subs(t, ts[0])).expand(), (s, *ss))


TWO = s**2 * (1 - s) ** 2
CASES = {
    "P(A=1 | B=0, M=1)": lambda: mean(t * (1 - t) * t * s) / mean((1 - t) * t * s),
    "P(A=1 | B=1) where t = 1/4": lambda: Rational(1, 4),
    "P(t > s | M=0, H=2)": lambda: mean((1 - t * s) * TWO, (s, 1)) / mean((1 - t * s) * TWO),
    "P(t < s, s < 1/2, A=1)": lambda: mean(t, (0, s), (0, HALF)),
    "P(t > 1/2 or s < t)": lambda: 1 - mean(1, (0, s), (0, HALF)) - mean(1, (0, HALF), (HALF, 1)),
    "E(t | p < t < 1/2)": lambda: mean(t, (HALF * 2 / 3, HALF)) / mean(1, (HALF * 2 / 3, HALF)),
    "E(if(t > s, t, s))": lambda: mean(t, (s, 1)) + mean(s, (0, s)),
    "E(t | W > 3)": lambda: mean(t * (1 - t) ** 3) / mean((1 - t) ** 3),
    "E(W)": lambda: integrate(12 * (1 - t) ** 2, (t, 0, 1)),
    "E(1/t)": lambda: integrate(12 * (1 - t) ** 2, (t, 0, 1)),
    "P(t * t > 1/4)": lambda: mean(1, (HALF, 1)),
    "P(t > A)": lambda: mean(1 - t),
    "E(max(t, s))": lambda: mean(t, (s, 1)) + mean(s, (0, s)),
    "E(t | do(A=1))": lambda: mean(t),
    "sd(t)": lambda: sqrt(mean(t**2) - mean(t) ** 2),
    "corr(A, B)": lambda: (mean(t**2) - mean(t) ** 2) / mean(t) / mean(1 - t),
    "E(s | sum(X) = 5)": lambda: Rational(3 + 5, 4 + 12),
    "E(count(X[i] = X[i+1] for i in 1..11))": lambda: 11 * mean(s**2 + (1 - s) ** 2),
    "formula P(K=2 | A=1)": lambda: Symbol("p") ** 2 * mean(t**3) / mean(t),
    "derivative(E(K), p)": lambda: 2 * mean(t),
    "solve E(K) > 1/2 for p": lambda: Interval.Lopen(HALF / 2 / mean(t), 1),
    "independent(A, B)": lambda: False,
    "independent(A, H)": lambda: True,
    "independent(A, H | M)": lambda: False,
    "separated(A, B)": lambda: False,
}


@pytest.fixture(scope="module")
def model():
    return exactbayes.loads(MODEL)


@pytest.mark.long
@pytest.mark.parametrize("query", CASES)
def test_priors_are_integrated_out(model, query):
    report = model.explain(query)
    report.render()
    assert report.value == CASES[query]()
