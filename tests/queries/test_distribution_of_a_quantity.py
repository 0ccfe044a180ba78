"""pdf, cdf, quantile, median, mode, and P of a quantity, against SciPy and enumeration."""

import json
import re
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
import sympy
from scipy import stats

import exactbayes

MODEL = exactbayes.loads("""
variable X ~ uniform[0, 1]
variable Y ~ uniform[0, 2]
variable Z ~ normal(mean=0, sd=1)
variable Life ~ exponential(rate=2)
variable Third ~ gamma(shape=5/2, rate=2)
variable Share ~ beta(200, 300)
variable Bus ~ uniform[0, 10]
define Paid = min(max(Bus - 2, 0), 5)
variable Split ~ density(1/2, 0 < Split < 1 or 2 < Split < 3)
variable Step ~ density(if(Step < 1, 1/2, 1/4), 0 < Step < 3)
variable Twin ~ density(15/128 * Twin^2 * (4 - Twin^2), -2 < Twin < 2)
variable Cup ~ beta(1/2, 1/2)
variable N, M ~ poisson(3)
variable Many ~ poisson(1000000)
variable Rolls ~ geometric(1/6)
variable Rare ~ geometric(1/1000000000)
variable Kept ~ binomial(N, 1/2)
variable D[1..3] ~ uniform(1..6)
variable Coin ~ bernoulli(1/3)
param p ~ beta(1, 1)
variable Heads ~ binomial(19, p)
param r, w, t
variable Wait ~ exponential(rate=r)
variable Width ~ uniform[0, w]
""")


def record(query):
    return json.loads(MODEL.report(query).render("json"))


def value(query):
    [row] = record(query)["rows"]
    return row["value"]


def decimal(query):
    [row] = json.loads(MODEL.report(query).render("json", digits=12))["rows"]
    return float(row.get("decimal", row["value"]))


def at(query, point):
    formula = sympy.sympify(re.sub(r"\bN\b", "n", value(query)), {"Z": sympy.Symbol("Z")})
    [symbol] = formula.free_symbols
    return float(formula.subs(symbol, sympy.Rational(point)))


CONTINUOUS = {
    "X + Y": stats.trapezoid(1 / 3, 2 / 3, scale=3),
    "2 * Z + 1": stats.norm(1, 2),
    "Z^2": stats.chi2(1),
    "abs(Z)": stats.halfnorm(),
    "exp(Z)": stats.lognorm(1),
    "Z | Z > 0": stats.halfnorm(),
    "Life | Life > 1": stats.expon(1, 1 / 2),
    "Third": stats.gamma(2.5, scale=1 / 2),
    "sqrt(X)": stats.beta(2, 1),
    "1 / X": stats.pareto(1),
    "p | Heads=7": stats.beta(8, 13),
    "X | X + Y = 1/2": stats.uniform(0, 1 / 2),
}
DISCRETE = {
    "N": stats.poisson(3),
    "N + M": stats.poisson(6),
    "Kept": stats.poisson(1.5),
    "N | Kept=2": stats.poisson(1.5, loc=2),
    "Rolls": stats.geom(1 / 6),
    "-Rolls + 0 * X | Rolls < 2": stats.randint(-1, 0),
    "floor(Life)": stats.planck(2),
    "N | N + M = 10": stats.binom(10, 1 / 2),
}


def with_level(subject, level):
    quantity, bar, conditions = subject.partition("|")
    return f"quantile({quantity}, {level} {bar}{conditions})"


@pytest.mark.long
@pytest.mark.parametrize("subject", CONTINUOUS)
def test_continuous_quantities_agree_with_scipy(subject):
    expected = CONTINUOUS[subject]
    for point in ("-0.7", "0.3", "1.2", "2.6"):
        assert at(f"pdf({subject})", point) == pytest.approx(expected.pdf(float(point)))
        assert at(f"cdf({subject})", point) == pytest.approx(expected.cdf(float(point)))
    for level in (0.05, 0.5, 0.9):
        assert decimal(with_level(subject, level)) == pytest.approx(expected.ppf(level))


@pytest.mark.parametrize("subject", DISCRETE)
def test_counts_agree_with_scipy(subject):
    expected = DISCRETE[subject]
    for point in ("-1.5", "0", "1", "2.5", "7"):
        whole = float(point) // 1
        assert at(f"cdf({subject})", point) == pytest.approx(expected.cdf(whole))
    for level in (0.05, 0.55, 0.99):
        assert decimal(with_level(subject, level)) == expected.ppf(level)


@pytest.mark.long
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("quantile(Z, 1e-20)", stats.norm.ppf(1e-20)),
        ("quantile(Share, 0.025)", stats.beta.ppf(0.025, 200, 300)),
        ("quantile(Many, 0.001)", stats.poisson.ppf(0.001, 10**6)),
        ("median(Rare)", 693147181),
        ("quantile(N - M, 0.9)", stats.skellam.ppf(0.9, 3, 3)),
        ("quantile(1 / Z, 0.7)", 1 / stats.norm.ppf(0.8)),
        ("quantile(Z + Life, 0.9)", stats.exponnorm.ppf(0.9, 1 / 2)),
    ],
)
def test_hard_quantiles(query, expected):
    assert decimal(query) == pytest.approx(expected, rel=1e-9)


@pytest.mark.long
def test_a_density_with_no_antiderivative_has_an_integral_for_its_cdf():
    expected = stats.norm.expect(lambda z: min(max(1.2 - z, 0), 1))
    assert at("cdf(Z + X)", "1.2") == pytest.approx(expected, rel=1e-6)


@pytest.mark.long
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("median(D[1])", "3"),
        ("median(Split)", "1"),
        ("quantile(Split, 0.6)", "11/5"),
        ("quantile(Paid, 0.1)", "0"),
        ("quantile(Paid, 0.2)", "0"),
        ("quantile(Paid, 0.5)", "3"),
        ("quantile(Paid, 0.7)", "5"),
        ("quantile(Paid, 1)", "5"),
        ("quantile(Rolls, 11/36)", "2"),
        ("quantile(Rolls, 1)", "oo"),
        ("median(N / 2)", "3/2"),
        ("median(N^2)", "9"),
        ("median(if(Coin=1, Rolls, X))", "3/4"),
        ("median(X | X = 1/4)", "1/4"),
        ("median(Life)", "log(2)/2"),
        ("median(Wait)", "log(2)/r"),
        ("median(Width)", "w/2"),
        ("derivative(median(Wait), r) where r = 1", "-log(2)"),
        ("solve median(Wait) = 3 for r", "{log(2)/3}"),
        ("solve mode(Z + t) = 3 for t", "{3}"),
        ("solve pdf(Wait = 1) = pdf(Wait = 2) * 2 for r", "{log(2)}"),
        ("mode(N)", "{2, 3}"),
        ("mode(N / 2 + 1)", "{2, 5/2}"),
        ("mode(Many)", "{999999, 1000000}"),
        ("mode(Rolls)", "{1}"),
        ("mode(N + Rolls)", "{5}"),
        ("mode(if(Coin=1, N + 20, M))", "{2, 3}"),
        ("mode(Paid)", "{5}"),
        ("mode(Life)", "{0}"),
        ("mode(Cup)", "{0, 1}"),
        ("mode(Third)", "{3/4}"),
        ("mode(Share)", "{199/498}"),
        ("mode(Twin)", "{-sqrt(2), sqrt(2)}"),
        ("mode(exp(Z))", "{exp(-1)}"),
        ("mode(X + Y)", "Interval(1, 2)"),
        ("mode(Split)", "Union(Interval(0, 1), Interval(2, 3))"),
        ("pdf(X = 2)", "0"),
        ("pdf(N = 1/2)", "0"),
        ("pdf(2 * X = 1)", "1/2"),
        ("pdf(X + Y = 1)", "1/2"),
        ("pdf(Paid = 1 | Paid > 0)", "1/8"),
        ("pdf(X = 1/4 | X + Y = 1/2)", "2"),
    ],
)
def test_exact_answers(query, expected):
    assert value(query) == expected


def test_a_table_has_the_values_that_can_occur():
    rolls = [(a, b) for a, b in product(range(1, 7), repeat=2) if a <= b and a < 3]
    counts = Counter((a, a * b) for a, b in rolls)
    rows = record("P(D[1] * D[2] | D[1] <= D[2], D[1] < 3, D[1])")["rows"]
    found = {(int(r["at"]["D[1]"]), int(r["at"]["value"])): r["value"] for r in rows}
    assert {product for _, product in found} == {a * b for a, b in rolls}
    for (first, result), probability in found.items():
        if first < 3:
            assert Fraction(probability) == Fraction(counts[first, result], 7 - first)


def test_a_count_is_listed_if_it_has_an_end():
    assert [row["value"] for row in record("P(N | N < 3)")["rows"]] == ["2/17", "6/17", "9/17"]
    assert [row["value"] for row in record("P(floor(Y + 1/2))")["rows"]] == ["1/4", "1/2", "1/4"]


@pytest.mark.parametrize(
    ("query", "family"),
    [
        ("P(p | Heads=7)", "beta(8, 13)"),
        ("P(Share)", "beta(200, 300)"),
        ("pdf(1 - Cup)", "beta(1/2, 1/2)"),
        ("pdf(Z^2)", "gamma(shape=1/2, rate=1/2)"),
        ("pdf(-log(X))", "exponential(rate=1)"),
        ("pdf(Wait)", "exponential(rate=r)"),
        ("pdf(2 * Z + 1)", "normal(mean=1, sd=2)"),
        ("cdf(Y | Y > 1)", "uniform[1, 2]"),
        ("pdf(Z | Z > 0)", None),
        ("pdf(Life | Life > 1)", None),
        ("pdf(exp(Z))", None),
        ("pdf(if(Coin=1, Life, Third))", None),
    ],
)
def test_a_family_is_named(query, family):
    names = re.findall(r"This is (.*)\.", MODEL.report(query).render("text"))
    assert names == ([family] if family else [])


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("pdf(Step = 1)", "jump at 1: it is 1/2 just below, and 1/4 just above"),
        ("pdf(Paid = 0)", "has a mass"),
        ("pdf(X = 1/2 | X = 1/2)", "has a mass"),
        ("pdf(Paid)", "the value 0 has a probability of its own"),
        ("pdf(D[1])", "is discrete"),
        ("P(N)", "endlessly many values"),
        ("pdf(N + X)", "no formula was found"),
        ("cdf(X < 1)", "this is an event"),
        ("quantile(X, 90)", "at most 1"),
        ("quantile(0.5, X)", "comes after the quantity"),
        ("median(X | X > 1)", "probability 0"),
        ("1 - cdf(X)", "not a formula in pieces"),
        ("mode(N) + 1", "not a set of several values"),
        ("P(D[1] + D[2]) - P(D[1] - D[2])", "do not have the same rows"),
        ("solve P(D[1] + D[2]) = t for t", "may change with the parameter"),
        ("bounds P(D[1] + D[2])", "bounds"),
    ],
)
def test_refusals(query, words):
    with pytest.raises(exactbayes.QueryError, match=re.escape(words)):
        MODEL.query(query)


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("pdf(X + Y)", "F(x) = P(X + Y <= x) = x^2/4"),
        ("pdf(p | Heads=7)", "1/20"),
        ("cdf(Paid)", "P(Paid <= x) = 1/5 + ∫(0 to x) 1/10 du = (x + 2)/10"),
        ("cdf(D[1])", "total so far"),
        ("median(Life)", "1 - exp(-2*x) = 1/2"),
        ("median(N)", "P(N <= 3) = 13*exp(-3)"),
        ("median(Many)", "halving"),
        ("mode(N)", "3/(x + 1)"),
        ("mode(X + Y)", "1 <= x <= 2"),
        ("P(min(N, 1))", "P(min(N, 1) = 0) = exp(-3)"),
        ("pdf(X + Y = 1)", "narrow window"),
    ],
)
def test_the_working(query, line):
    assert line in MODEL.explain(query).render("text")
