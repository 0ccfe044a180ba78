"""Betas and gammas whose shapes are in the hundreds and thousands, beside SciPy."""

import json
import pickle
import re
from fractions import Fraction
from math import comb, exp

import numpy
import pytest
import sympy
from scipy import integrate, special, stats

import exactbayes

TRIALS = "param t ~ beta(2, 3)\nvariable X ~ binomial(2400, t)\nvariable Y ~ binomial(50, t)"
COUNTS = "param r ~ gamma(shape=2, rate=1)\nvariable X ~ poisson(500 * r)\nvariable Y ~ poisson(r)"
SHARE, RATE = stats.beta(1202, 1203), stats.gamma(3002, scale=1 / 501)


@pytest.fixture
def check(cli):
    """Compares the product's own decimals."""

    def compare(text, expected):
        done = cli("repl", "--digits", "10", input="\n".join([text, *expected]))
        decimals = map(float, re.findall(r"≈ (\S+)", done.stdout))
        assert dict(zip(expected, decimals)) == pytest.approx(expected, rel=1e-7, abs=0)

    return compare


def mean_of(function, law):
    low, high = law.ppf([1e-14, 1 - 1e-14])
    return integrate.quad(lambda x: law.pdf(x) * function(x), low, high, epsabs=1e-13)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            TRIALS,
            {
                "E(t | X=1200)": SHARE.mean(),
                "Var(t | X=1200)": SHARE.var(),
                "P(t < 0.51 | X=1200)": SHARE.cdf(0.51),
                "quantile(t, 0.975 | X=1200)": SHARE.ppf(0.975),
                "P(Y > 30 | X=1200)": stats.betabinom(50, 1202, 1203).sf(30),
            },
        ),
        (
            COUNTS,
            {
                "Var(r | X=3000)": RATE.var(),
                "P(5.9 < r < 6.1 | X=3000)": RATE.cdf(6.1) - RATE.cdf(5.9),
                "quantile(r, 0.975 | X=3000)": RATE.ppf(0.975),
                "P(Y = 7 | X=3000)": stats.nbinom(3002, 501 / 502).pmf(7),
                "P(Y > 40 | X=3000)": stats.nbinom(3002, 501 / 502).sf(40),
            },
        ),
    ],
    ids=["beta and binomial", "gamma and Poisson"],
)
def test_a_posterior_after_much_data(check, text, expected):
    check(text, expected)


def test_a_quantile_as_a_float_in_python():
    quantile = exactbayes.loads("variable T ~ beta(1202, 1203)").query("quantile(T, 0.975)")
    assert float(quantile) == pytest.approx(SHARE.ppf(0.975), rel=1e-12)


@pytest.mark.parametrize(
    ("law", "query", "expected"),
    [
        ("beta(1202, 1203)", "quantile(T, 0.975)", SHARE.ppf(0.975)),
        ("beta(120.5, 880.5)", "P(T < 0.1)", special.betainc(120.5, 880.5, 0.1)),
        ("gamma(shape=300, rate=1)", "P(T < 20)", special.gammainc(300, 20)),
        ("poisson(1)", "P(T > 120)", stats.poisson(1).sf(120)),
        ("normal(mean=0, sd=1)", "quantile(T, 1e-30)", stats.norm.ppf(1e-30)),
        (
            "beta(121, 881)",
            "E(exp(T^2) / (1 + T))",
            stats.beta(121, 881).expect(lambda t: exp(t * t) / (1 + t), lb=0.03, ub=0.3),
        ),
    ],
)
def test_every_way_to_digits_in_python(law, query, expected):
    report = exactbayes.loads(f"variable T ~ {law}").report(query)
    value = pickle.loads(pickle.dumps(report.value))
    digits = value, value.evalf(), sympy.N(value, 25), sympy.N(2 * value) / 2, f"{value:.12e}"
    assert list(map(float, digits)) == pytest.approx([expected] * 5, rel=1e-9, abs=0)
    assert f"{value:.6f}" == f"{expected:.6f}"
    assert str(value) == json.loads(report.render("json"))["rows"][0]["value"]


def test_a_constant_in_a_formula_is_not_integrated_again():
    model = exactbayes.loads("variable U ~ uniform[0, 1]\nvariable Z ~ normal(mean=0, sd=1)")
    density = model.query("pdf(U | U * Z < 1/3)")
    whole = integrate.quad(lambda u: stats.norm.cdf(1 / (3 * u)), 0, 1)[0]
    assert not density.has(sympy.Integral)
    assert float(density.subs("U", 0.5)) == pytest.approx(stats.norm.cdf(2 / 3) / whole)


def test_an_order_among_betas_and_fractions_is_a_fraction():
    shapes = (121, 91), (111, 101), (150, 120), (190, 150)
    a, b, c, d = (stats.beta(*pair) for pair in shapes)
    model = exactbayes.loads("\n".join(f"param {v} ~ beta{s}" for v, s in zip("abcd", shapes)))
    above = integrate.quad(lambda x: a.pdf(x) * b.cdf(x), 0.6, 1, epsabs=1e-13)[0]
    expected = {"P(a > b | a > 0.6)": above / a.sf(0.6)}
    expected["P(a > b + 0.01)"] = mean_of(lambda x: b.cdf(x - 0.01), a)
    grid = numpy.linspace(0, 1, 20_001)
    below = integrate.cumulative_trapezoid(a.cdf(grid) * b.pdf(grid), grid, initial=0)
    expected["P(a < b < c < d)"] = integrate.trapezoid(below * c.pdf(grid) * d.sf(grid), grid)
    for query, probability in expected.items():
        assert isinstance(value := model.query(query), Fraction)
        assert float(value) == pytest.approx(probability, rel=1e-5)


def test_a_very_long_tail_of_a_prior_is_a_fraction():
    value = exactbayes.loads("param a ~ beta(9000, 40)").query("P(a > 0.99512345)")
    assert isinstance(value, Fraction)
    assert float(value) == pytest.approx(stats.beta(9000, 40).sf(0.99512345))


def test_the_mode_of_a_narrow_posterior():
    assert "601/1003" in str(exactbayes.loads("variable T ~ beta(602, 403)").report("mode(T)"))


@pytest.mark.parametrize(
    "shapes",
    [
        (121, 881, 151, 851),
        (881, 121, 851, 151),
        (3, 400, 2, 500),
        (400, 3, 500, 1),
        (3, 9, 90, 200),
    ],
)
def test_one_beta_exceeds_another_exactly(shapes):
    """With whole shapes these are order statistics of uniforms, so the law is hypergeometric."""
    a, b, c, d = shapes
    ours, theirs, first = a + b - 1, c + d - 1, a + c - 1
    ways = sum(comb(ours, k) * comb(theirs, first - k) for k in range(a))
    model = exactbayes.loads(f"variable A ~ beta({a}, {b})\nvariable B ~ beta({c}, {d})")
    assert model.query("P(A > B)") == Fraction(ways, comb(ours + theirs, first))


@pytest.mark.parametrize("half", [0, 0.5])
def test_three_arms_and_margins(check, half):
    shapes = [(hits + half, 1000 - hits + half) for hits in (120, 150, 140)]
    a, b, c = (stats.beta(*pair) for pair in shapes)
    text = "\n".join(f"variable {v} ~ beta{s}" for v, s in zip("ABC", shapes))
    expected = {"P(B > A + 0.01)": mean_of(lambda x: a.cdf(x - 0.01), b)}
    if not half:
        expected["P(B > A and B > C)"] = mean_of(lambda x: a.cdf(x) * c.cdf(x), b)
        expected["P(A < C < B)"] = mean_of(lambda x: a.cdf(x) * b.sf(x), c)
        expected["E(max(A, B))"] = mean_of(lambda x: x * b.cdf(x), a) + mean_of(
            lambda x: x * a.cdf(x), b
        )
    check(text, expected)


def test_one_gamma_exceeds_another(check):
    text = """
        variable A ~ gamma(shape=1200, rate=100)
        variable B ~ gamma(shape=1500, rate=120)
        variable C ~ gamma(shape=1300, rate=100)
    """
    assert isinstance(exactbayes.loads(text).query("P(A > B)"), Fraction)
    race, total = special.betainc(1500, 1200, 120 / 220), stats.gamma(2500, scale=1 / 100)
    check(text, {"P(A > B)": race, "P(A + C > 25)": total.sf(25)})


def test_a_large_gamma_against_other_laws(check):
    text = """
        variable G ~ gamma(shape=250, rate=200)
        variable H ~ gamma(shape=40.5, rate=30)
        variable F ~ beta(210, 230)
        variable Z ~ normal(mean=0, sd=1)
    """
    g, h = stats.gamma(250, scale=1 / 200), stats.gamma(40.5, scale=1 / 30)
    expected = {
        "E(min(G, H))": mean_of(lambda x: x * h.sf(x), g) + mean_of(lambda x: x * g.sf(x), h),
        "P(F > G / 3)": mean_of(lambda x: g.cdf(3 * x), stats.beta(210, 230)),
        "P(G > abs(Z))": mean_of(stats.halfnorm.cdf, g),
    }
    check(text, expected)


def test_a_root_is_not_taken_past_the_closed_edge_of_a_condition():
    text = "variable G ~ gamma(shape=2, rate=2)\nvariable H ~ gamma(shape=2.5, rate=3)"
    g, h = stats.gamma(2, scale=1 / 2), stats.gamma(2.5, scale=1 / 3)
    density = exactbayes.loads(text).query("pdf(H - G | H >= G)")
    at_half = density.subs(*density.free_symbols, sympy.Rational(1, 2))
    expected = mean_of(lambda x: h.pdf(x + 0.5), g) / mean_of(h.sf, g)
    assert float(at_half) == pytest.approx(expected)


def test_the_greatest_of_many_normals(check):
    expected = mean_of(lambda x: 12 * x * stats.norm.cdf(x) ** 11, stats.norm())
    check("variable Z[1..12] ~ normal(mean=0, sd=1)", {"E(max(Z))": expected})
