"""Entropy, mutual information, and a query inside another."""

import math
from fractions import Fraction

import pytest

import exactbayes

BITS = exactbayes.loads("""
variable A, B ~ bernoulli(1/2)
define Parity = mod(A + B, 2)
variable Copy ~ bernoulli(1/4 + A/2)
""")
STAGES = exactbayes.loads("""
variable N ~ uniform(1..3)
variable K ~ binomial(N, 1/2)
variable X ~ uniform[0, 1]
variable Y ~ uniform[0, X]
variable Eggs ~ poisson(3)
variable Chicks ~ binomial(Eggs, 1/2)
variable M ~ normal(mean=0, sd=1)
variable Z ~ normal(mean=2*M, sd=1)
param p ~ beta(2, 3)
variable H ~ binomial(10, p)
""")
NOISE = math.log2(4) / 4 + 3 * math.log2(4 / 3) / 4


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("entropy(A, B, Parity)", 2),
        ("entropy(A | A=1)", 0),
        ("information(A, Parity)", 0),
        ("information(A, Parity | B=1)", 1),
        ("information(A, A)", 1),
        ("information(A, Copy)", 1 - NOISE),
        ("E(entropy(Copy | A))", NOISE),
    ],
)
def test_bits(query, value):
    assert float(BITS.query(query)) == pytest.approx(value)


def test_a_star_ranks_what_is_not_fixed():
    assert list(BITS.query("information(Parity, * | B=1)")) == ["A", "Parity", "Copy"]


def test_the_working_of_information():
    text = str(BITS.explain("information(A, Copy)"))
    assert "entropy(A) + entropy(Copy) - entropy(A, Copy)" in text


@pytest.mark.long
@pytest.mark.parametrize("pair", ["K | N", "Y | X", "Chicks | Eggs", "M | Z", "H | p"])
def test_the_laws_of_total_mean_and_variance(pair):
    subject = pair.split()[0]
    assert STAGES.query(f"E(E({pair})) = E({subject})") is True
    assert STAGES.query(f"E(Var({pair})) + Var(E({pair})) = Var({subject})") is True


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("Var(E(K | N))", Fraction(1, 6)),
        ("Var(E(Y | X))", Fraction(1, 48)),
        ("P(E(K | N) > 1)", Fraction(1, 3)),
        ("P(N=3 | E(K | N) >= 1)", Fraction(1, 2)),
        ("E(E(K | N) | K=0)", Fraction(11, 14)),
        ("E(E(K | N, K > 2) | N=3)", 3),
        ("E((K - E(K))^2)", Fraction(2, 3)),
        ("E(error(K | N)) - bayes_error(K | N)", 0),
    ],
)
def test_an_inner_query_is_a_quantity(query, value):
    assert STAGES.query(query) == value


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("E(P(K | N))", "not one quantity"),
        ("E(decide(K | N))", "not a number"),
        ("E(E(K | N, K > 2))", "probability 0"),
        ("bounds E(E(K | N))", "inside another"),
        ("P(K, *)", "cannot stand here"),
    ],
)
def test_refusals(query, message):
    with pytest.raises(exactbayes.QueryError, match=message):
        STAGES.query(query)


def test_the_working_names_the_law_only_where_it_holds():
    text = str(STAGES.explain("Var(E(Y | X))"))
    assert "Var(Y) = E(Var(Y | X)) + Var(E(Y | X)) = 1/36 + 1/48 = 7/144" in text
    assert "law of total" not in str(STAGES.explain("E(E(K | N) | K=0)"))
