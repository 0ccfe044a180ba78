"""Answers that are known by hand, or from a plain recurrence."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from scipy import stats

import exactbayes

MIXED = exactbayes.loads("""
variable X ~ uniform[-1, 2]
variable U, U2 ~ uniform[0, 1]
variable Z, Z2 ~ normal(mean=0, sd=1)
variable K, K2 ~ geometric(1/2)
variable A, B ~ poisson(2)
variable C ~ bernoulli(1/2)
variable V ~ uniform[C, C + 1]
variable Below ~ uniform[0, U]
variable Wide ~ normal(mean=0, sd=1/U)
variable Tries ~ geometric(U)
variable Wait ~ exponential(rate=U + 1)
variable G ~ gamma(shape=5/2, rate=2)
variable G2 ~ gamma(shape=3/2, rate=2)
variable N ~ poisson(G)
variable Chance ~ beta(3/2, 5/2)
variable Third ~ negative_binomial(3, Chance)
variable Kept ~ binomial(K, 1/2)
define Y = max(X, 0)
define Ratio = Z / Z2
define Reading = if(C=1, 0, X)
""")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        # A coefficient that is 0 with a probability above 0.
        ("P(Z * Y > 0)", "1/3"),
        ("P(Z * Y >= 0)", "2/3"),
        ("P(U * Y < 1/2)", "1/2 + log(2)/3"),
        ("P((K - 1) * X <= 0)", "2/3"),
        ("P((K - 1) * X = 0)", "1/2"),
        ("E(floor(U * Below))", "0"),
        ("E(A | U * A = 0)", "0"),
        ("E(X | Y * U = 0)", "-1/2"),
        # Measurements on an edge, on a kink, on a mass, and two at once.
        ("P(C=1 | V = 1)", "1/2"),
        ("P(C=1 | abs(V - 1) = 0)", "1/2"),
        ("E(X | Y = 0)", "-1/2"),
        ("E(U | U + U2 = 1, U - U2 = 1/2)", "3/4"),
        ("E(U2 | sqrt(U) = U2 - 1/2)", "5/6"),
        ("P(1/sqrt(U) > U2 - 1/2)", "1"),
        # The infinite case is outweighed by a mass.
        ("E(1/V | Reading = 0)", "log(2)"),
        ("E(1/U | do(U = 1/4))", "4"),
        ("E(Below | do(U = 1/4))", "1/8"),
        # These have a closed form in only one order.
        ("P(Tries > 3)", "1/4"),
        ("P(Wait > 1)", "exp(-1) - exp(-2)"),
        ("E(Chance | Third = 7)", "9/22"),
        ("Var(N)", "15/8"),
        # Convolutions, and products of counts.
        ("E(G / (G + G2))", "5/8"),
        ("P(G + G2 < 2)", "1 - 71*exp(-4)/3"),
        ("P(K * K2 = 4)", "1/8"),
        ("P(K * K2 > 2)", "1/2"),
        ("P(A * B <= 1)", "2*exp(-2) + 3*exp(-4)"),
        ("P(A >= 1, B >= 2, A + B = 4)", "20*exp(-4)/3"),
        ("E(K | Kept = 2)", "3"),
    ],
)
def test_a_closed_form(query, expected):
    assert sympy.simplify(MIXED.query(query) - sympy.sympify(expected)) == 0


@pytest.mark.parametrize("query", ["E(U / U2)", "E(Tries)", "E(2^K)", "E(Wide^2)"])
def test_an_infinite_mean(query):
    assert MIXED.query(query) == math.inf


@pytest.mark.parametrize("query", ["E(Z / Z2)", "E(Ratio)", "E(Wide)", "E(1/U - 1/U2)"])
def test_a_mean_that_converges_in_only_one_order_does_not_exist(query):
    with pytest.raises(exactbayes.Error, match="does not exist"):
        MIXED.query(query)


@pytest.mark.parametrize("query", ["E(1/A)", "E(1/(K - 3))", "E((K - 2)/(K - 2))"])
def test_a_function_that_is_undefined_at_a_count_has_no_mean(query):
    with pytest.raises(exactbayes.Error, match="division by zero"):
        MIXED.query(query)


def test_a_condition_may_rule_out_where_a_function_is_undefined():
    expected = stats.poisson(2).expect(lambda k: 1 / k, lb=1, conditional=True)
    assert float(MIXED.query("E(1/A | A > 0)")) == pytest.approx(expected)


@pytest.mark.parametrize("measured", ["(U - 1/2)^2", "(U - U2)^2"])
def test_a_double_root_of_a_measurement_is_refused(measured):
    with pytest.raises(exactbayes.Error, match="cannot be solved"):
        MIXED.query(f"E(U | {measured} = 0)")


@pytest.mark.long
@pytest.mark.parametrize("shapes", [("3000", "7000"), ("1/2", "1/2"), ("1", "1")])
def test_a_beta_prior_with_many_trials(shapes):
    a, b = map(Fraction, shapes)
    model = exactbayes.loads(f"param p ~ beta({a}, {b})\nvariable K ~ binomial(200, p)")
    assert model.query("E(p | K=80)") == (a + 80) / (a + b + 200)
    if a.denominator == 1:
        tail = model.query("P(p > 3/10 | K=80)")
        assert isinstance(tail, Fraction)
        assert tail == pytest.approx(stats.beta(int(a) + 80, int(b) + 120).sf(0.3))


def test_many_flips_of_one_coin():
    model = exactbayes.loads("param p ~ beta(2, 3)\nvariable F[1..100] ~ bernoulli(p)")
    assert model.query("E(p | sum(F)=60)") == Fraction(62, 105)


@pytest.mark.long
def test_a_thinned_population():
    sightings = [4, 5, 3]
    lines = ["variable N0 ~ poisson(20)"]
    counts = np.arange(120)
    weights = stats.poisson(20).pmf(counts)
    for year, seen in enumerate(sightings, 1):
        lines += [
            f"variable S{year} ~ binomial(N{year - 1}, 1/2)",
            f"variable A{year} ~ poisson(10)",
            f"define N{year} = S{year} + A{year}",
            f"variable O{year} ~ binomial(N{year}, 1/5)",
        ]
        survivors = stats.binom.pmf(counts[:, None], counts, 0.5) @ weights
        weights = np.convolve(survivors, stats.poisson(10).pmf(counts))[: len(counts)]
        weights *= stats.binom.pmf(seen, counts, 0.2)
    answer = exactbayes.loads("\n".join(lines)).query("E(N3 | O1=4, O2=5, O3=3)")
    assert isinstance(answer, Fraction)
    assert answer == pytest.approx(counts @ weights / weights.sum())


def test_a_kalman_filter():
    readings = tuple(step * step % 7 for step in range(20))
    model = exactbayes.loads("""
variable X[0] ~ normal(mean=0, sd=1)
variable X[t] ~ normal(mean=X[t-1], sd=1) for t in 1..20
variable Y[t] ~ normal(mean=X[t], sd=2) for t in 1..20
""")
    mean, variance = Fraction(0), Fraction(1)
    for reading in readings:
        gain = (variance + 1) / (variance + 5)
        mean, variance = mean + gain * (reading - mean), (1 - gain) * (variance + 1)
    assert model.query(f"E(X[20] | Y = {readings})") == mean


def test_a_switchpoint():
    counts = (4, 5, 3, 4, 1, 0, 1, 2)
    model = exactbayes.loads("""
variable S ~ uniform(1..8)
variable Early, Late ~ exponential(rate=1)
variable Y[t] ~ poisson(if(t < S, Early, Late)) for t in 1..8
""")

    def evidence(run):
        return Fraction(math.factorial(sum(run)), (len(run) + 1) ** (sum(run) + 1))

    weights = [evidence(counts[:n]) * evidence(counts[n:]) for n in range(8)]
    assert model.query(f"P(S=5 | Y = {counts})") == weights[4] / sum(weights)


def test_order_statistics():
    model = exactbayes.loads("variable U[1..6] ~ uniform[0, 1]")
    assert model.query("E(sum(highest(3, U)))") == Fraction(6 + 5 + 4, 7)
    assert model.query("E(sum(lowest(2, U)))") == Fraction(1 + 2, 7)


@pytest.mark.parametrize(
    ("event", "expected"),
    [("max(Z) < 1", 0.8413447**10), ("max(Z) >= 0", 1 - 0.5**10), ("min(Z) > -1", 0.8413447**10)],
)
def test_the_extremes_of_normals(event, expected):
    model = exactbayes.loads("variable Z[1..10] ~ normal(mean=0, sd=1)")
    assert float(model.query(f"P({event})")) == pytest.approx(expected)


def test_too_many_pieces_are_refused(monkeypatch):
    monkeypatch.setattr("exactbayes.base.limits.INTEGRATED_PIECES", 10)
    with pytest.raises(exactbayes.LimitError, match="pieces"):
        exactbayes.loads("variable U[1..12] ~ uniform[0, 1]").query("P(sum(U) < 5)")
