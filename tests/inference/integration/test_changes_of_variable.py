"""Distances from 0, extremes of many values, heavy tails and poles."""

from fractions import Fraction
from math import e, exp, pi, sqrt

import pytest
from scipy import stats

import exactbayes

MODEL = exactbayes.loads("""
variable Wide ~ bernoulli(1/2)
variable A, B ~ normal(mean=0, sd=1 + Wide)
variable Z[1..4] ~ normal(mean=0, sd=1)
define Top = max(Z)
variable U[1..4] ~ uniform[-1, 1]
define Capped[i] = min(U[i], 0) for i in 1..4
param c, k, j
variable (X, Y) ~ density(c, X^2 + 4 * Y^2 < 4 and Y > 0)
variable T ~ density(k/(1 + T^2/5)^3)
variable Low ~ density(j/(1 - Low^3), Low < 0)
""")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("E(sqrt(Z[1]^2 + Z[2]^2))", stats.rayleigh.mean()),
        ("P(sqrt(Z[1]^2 + Z[2]^2) < 2)", stats.rayleigh.cdf(2)),
        ("P(Z[1]^2 + Z[2]^2 + Z[3]^2 < 2)", stats.chi2.cdf(2, 3)),
        ("pdf(A^2 + B^2 = 1)", 1 / sqrt(e) / 4 + exp(-1 / 8) / 16),
        ("P(Wide=1 | A^2 + B^2 = 0)", 1 / 5),
        ("E(A | A > 0, B < 0, A^2 + B^2 = 1)", 2 / pi),
        ("c", 1 / pi),
        ("E(Y)", 4 / (3 * pi)),
        ("P(Top < 1)", stats.norm.cdf(1) ** 4),
        ("P(Z[1] = Top)", 1 / 4),
        ("k", stats.t.pdf(0, 5)),
    ],
)
def test_against_known_values(query, expected):
    assert MODEL.query(f"abs({query} - {expected:.12f}) < 1/10^10") is True


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Var(T)", Fraction(5, 3)),
        ("E(Low)", -1),
        ("P(Capped[1] = max(Capped))", Fraction(33, 64)),
        ("E(max(U) - min(U))", Fraction(6, 5)),
    ],
)
def test_a_rational_answer_is_a_fraction(query, expected):
    assert MODEL.query(query) == expected


@pytest.mark.parametrize("query", ["E(T^6)", "E(1/(Z[1] - 1)^2)", "E(1/(A^2 + B^2))"])
def test_an_infinite_mean(query):
    assert MODEL.report(query).render("text").strip().endswith("= oo")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("pdf(A^2 + B^2 = 0)", "0 just below, and 5/16 just above"),
        ("pdf(U[1]^2 + U[2]^2 = 0)", "cannot be solved"),
        ("E(1/Z[1])", "has no value"),
    ],
)
def test_refusals(query, message):
    with pytest.raises(exactbayes.Error, match=message):
        MODEL.query(query)


@pytest.mark.parametrize(
    ("formula", "total"), [("exp(-X^2)", "Φ"), ("exp(-X^2)/(1 + X)", "about 0.544256, not 1")]
)
def test_a_message_writes_a_number_as_an_answer_does(formula, total):
    with pytest.raises(exactbayes.Error, match=total):
        exactbayes.loads(f"variable X ~ density({formula}, 0 < X < 1)").query("E(X)")


def test_a_margin_compares_equal_numbers_that_are_known_by_digits():
    model = exactbayes.loads("variable X ~ density(1/(pi * (1 + X^2)))")
    assert model.query("abs(P(X < 1) - 3/4) < 1/10^20") is True
    assert model.query("abs(P(X < 1) - 3/4) > 1/10^20") is False
