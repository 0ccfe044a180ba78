"""Independence, arrows and derivatives in models with densities."""

from fractions import Fraction

import pytest

import exactbayes

MODEL = exactbayes.loads("""
variable X, Y ~ normal(mean=0, sd=1)
variable A, B ~ exponential(rate=1)
variable (H, W) ~ normal(mean=(0, 0), sd=(1, 1), corr=1/2)
variable (U, V) ~ density(6 * (U - V), 0 < V < U < 1)
variable (S, T) ~ density(4 * S * T, 0 < S < 1 and 0 < T < 1)
variable Eggs ~ poisson(3)
variable Chicks ~ binomial(Eggs, 1/2)
variable Cut ~ uniform[0, S]
variable Coin ~ bernoulli(S)
define Sum = X + Y
define Capped = min(A, 1)
""")
PRIORS = exactbayes.loads("""
param a ~ uniform[1, 2]
param p ~ beta(a, 1)
param c
param k = 2
variable W ~ density(c * W^k, 0 < W < 1)
variable (U, V) ~ density(2, 0 < U < V < 1)
variable Y ~ uniform[0, V]
variable F ~ bernoulli(p)
variable G ~ bernoulli(a/2)
""")


@pytest.mark.parametrize(
    ("subjects", "verdict"),
    [
        ("X + Y, X - Y", True),
        ("X + Y, X - 2*Y", False),
        ("X, X^2", False),
        ("X, Y, X + Y", False),
        ("abs(X), X > 0", True),
        ("X, Y | X > 0", True),
        ("X, Y | X + Y = 1", False),
        ("X, Y | Sum", False),
        ("min(A, B), A < B", True),
        ("A + B, A / (A + B)", True),
        ("H, W", False),
        ("H, W - H/2", True),
        ("U, V", False),
        ("V / U, U", True),
        ("S, T", True),
        ("Chicks, Eggs", False),
        ("Chicks, Eggs - Chicks", True),
        ("Cut, Coin", False),
        ("Cut, Coin | S", True),
        ("Cut, Coin | T", False),
        ("Cut, T | Coin", True),
        ("S * X, Coin | S", True),
    ],
)
def test_independence(subjects, verdict):
    assert MODEL.query(f"independent({subjects})") is verdict


def test_the_working_gives_a_point():
    text = str(MODEL.explain("independent(U, V)"))
    assert "joint density = 3/2" in text
    assert "product of the marginals = 81/64" in text


def test_a_bare_condition_with_a_mass_is_refused():
    with pytest.raises(exactbayes.QueryError, match="mass"):
        MODEL.query("independent(A, A + B | Capped)")


def test_each_factor_names_what_it_uses():
    factors = "P(W) P(U, V) P(Y | V) P(a) P(p | a) P(F | p) P(G | a)"
    assert str(PRIORS.query("factorization()")).endswith(factors)


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("separated(a, p)", False),
        ("separated(G, p)", False),
        ("separated(F, G | p)", True),
        ("separated(U, Y | V)", True),
        ("derivative(P(F=1), a) where a = 3/2", Fraction(4, 25)),
        ("derivative(E(W), k)", Fraction(1, 16)),
    ],
)
def test_priors_of_priors_and_constants(query, value):
    assert PRIORS.query(query) == value


def test_the_constant_of_a_density_cannot_move():
    with pytest.raises(exactbayes.ModelError, match="totals"):
        PRIORS.query("derivative(E(W), c)")
