"""What a student might type about densities: each message, and where its advice leads."""

from fractions import Fraction

import pytest
from scipy import stats

import exactbayes

UNIT = "variable X ~ uniform[0, 1]\n"
COINS = "variable A, B ~ bernoulli(1/2)\n"
COUNTED = "variable X in {a, b}\nN(X) = {a: 3, b: 0}\n"


def answer(text):
    return exactbayes.loads(text).query(text.splitlines()[-1])


def advice(text):
    with pytest.raises(exactbayes.Error) as caught:
        answer(text)
    first = caught.value.errors[0]
    return " ".join([first.message, *first.hints])


@pytest.mark.parametrize(
    ("typed", "cure", "book"),
    [
        ("N(0, 1)", "normal(mean=0, sd=1)", stats.norm()),
        ("N(1, 4)", "normal(mean=1, variance=4)", stats.norm(1, 2)),
        ("N(1, 3^2)", "normal(mean=1, variance=3^2)", stats.norm(1, 3)),
        ("normal(1, 4)", "normal(mean=1, sd=4)", stats.norm(1, 4)),
        ("Normal(mu=1, sigma=4)", "normal(mean=1, sd=4)", stats.norm(1, 4)),
        ("normal(var=4, mean=1)", "normal(mean=1, variance=4)", stats.norm(1, 2)),
        ("Exp(2)", "exponential(rate=2)", stats.expon(scale=1 / 2)),
        ("exp(2)", "exponential(mean=2)", stats.expon(scale=2)),
        ("exponential(lambda=2)", "exponential(rate=2)", stats.expon(scale=1 / 2)),
        ("Gamma(3, 2)", "gamma(shape=3, rate=2)", stats.gamma(3, scale=1 / 2)),
        ("gamma(alpha=3, beta=2)", "gamma(shape=3, scale=2)", stats.gamma(3, scale=2)),
        ("chi2(3)", "gamma(shape=3/2, scale=2)", stats.chi2(3)),
        ("Beta(2, 3)", "beta(2, 3)", stats.beta(2, 3)),
        ("U(0, 2)", "uniform[0, 2]", stats.uniform(0, 2)),
        ("Unif[0, 2]", "uniform[0, 2]", stats.uniform(0, 2)),
        ("uniform[0, 1)", "uniform[0, 1]", stats.uniform()),
        ("uniform(0, 1]", "uniform[0, 1]", stats.uniform()),
        ("triangular(0, 1, 2)", "density(min(X, 2 - X), 0 < X < 2)", stats.triang(0.5, 0, 2)),
    ],
)
def test_the_spelling_that_is_offered_is_the_books_distribution(typed, cure, book):
    assert cure in advice(f"variable X ~ {typed}\nE(X)")
    assert float(answer(f"variable X ~ {cure}\nP(X < 0.7)")) == pytest.approx(book.cdf(0.7))


@pytest.mark.parametrize(
    ("name", "book"),
    [
        ("weibull", stats.weibull_min(2, scale=3)),
        ("pareto", stats.pareto(2)),
        ("rayleigh", stats.rayleigh(scale=3)),
        ("laplace", stats.laplace(1, 3)),
        ("cauchy", stats.cauchy(1, 3)),
        ("t", stats.t(4)),
    ],
)
def test_the_formula_that_is_offered_for_a_lacking_family_is_its_density(name, book):
    density = advice(f"variable X ~ {name}(1)\nE(X)").rpartition("write density")[2]
    formula = density.replace(", X > 0", "").replace(", X > m", "")
    model = "param k = 2\nparam s = 3\nparam m = 1\nparam n = 4\nparam c = 3/8\nparam X = 2"
    assert float(answer(f"{model}\n{formula}")) == pytest.approx(book.pdf(2))


@pytest.mark.parametrize(
    ("typed", "cure"),
    [
        ("X ~ Exp(2)", "`variable X ~ exponential(rate=2)`"),
        ("X ~ U(0, 1)", "`variable X ~ uniform[0, 1]`"),
        ("param r ~ Gamma(2, 1)", "gamma(shape=2, rate=1)"),
        ("variable X ~ lognormal(0, 1)", "`define X = exp(LogX)`"),
        ("variable (X, Y) ~ normal(mean=(0, 0), sd=(1, 1), rho=0.5)", "sd=(1, 1), corr=0.5)"),
        ("f(x) = 2x", "`variable X ~ density(2 * X, 0 < X < 1)`"),
        ("variable X with density 2*X on [0, 1]", "`variable X ~ density(FORMULA, REGION)`"),
        ("variable X ~ density(2*x, 0 < x < 1)", "did you mean X?"),
        ("variable X ~ density(2X, 0 < X < 1)", "write `*` to multiply"),
        ("variable X ~ density(e^(-X), X > 0)", "exp(x)"),
        ("variable X ~ density(exp(-X), 0 < X < inf)", "leave out an endless end"),
        ("variable X ~ density(exp(-X), 0 < X < ∞)", "leave out an endless end"),
        ("variable X ~ density(exp(-|X|)/2)", "abs(x)"),
        ("variable X ~ density(2*X, 0, 1)", "write 0 < X < 1"),
        ("variable X ~ density(2*X, 0..1)", "0 < X < 1"),
        ("variable X ~ density(sin(X)/2, 0 < X < pi)", "no trigonometric functions"),
        ("variable X in [0, 1]", "`variable X ~ uniform[0, 1]`"),
        ("variable X[1..5] ~ iid uniform[0, 1]", "leave out `iid`"),
        ("variable X[1..4] ~ uniform[0, 1]\nP(mean(X) > 0.6)", "sum(X)/4"),
        ("variable X[1..3] ~ uniform[0, 1]\nE(median(X))", "max(lowest(2, X))"),
        (
            "feature X as normal\nvariable A in 0..1\nP(A=1 | X>0) = 1\nP(A=1 | X<=0) = 0\nP(A)",
            "no table",
        ),
        (UNIT + "variable Y\nP(Y | X > 1/2) = beta(1, 2)", "`define Inside = X > 1/2`"),
        (UNIT + "Y | X ~ uniform[0, X]", "`variable Y ~ uniform[0, X]`"),
        (UNIT + "P(X in [0, 1/2])", "0 <= X <= 1/2"),
        (UNIT + "P(X <= x)", "`param x`"),
        (UNIT + "F(1/2)", "P(X <= 1/2)"),
        (UNIT + "density(X)", "pdf(X)"),
        (UNIT + "percentile(X, 90)", "quantile"),
        ("invNorm(0.9)", "quantile(Z, "),
        ("integral(x^2, 0, 1)", "3 * E(X^2)"),
        (COINS + "H(A)", "entropy(X)"),
        (COINS + "P(B=1 | do(A=1), A=0, B=0)", "For a counterfactual"),
        (COUNTED + "P(X=a | X=b)", "`smooth X by 1`"),
        ("param a, b\nsolve a * b = 1 where b = 2 for a", "put `where` last"),
        ("param n\nsolve n > 1 for n where n = 3", "n is what is sought"),
        (
            "variable A ~ uniform(1..3000)\nvariable B in 1..3000\nP(B | A) = uniform",
            "fewer states",
        ),
        (UNIT + "utility {\nX>0.5 X<=0.5\ngo: 1 0\n}", "`define Inside = X > 0.5`"),
        (UNIT + "counts {\nX=0 X=1\n1 2\n}", "a block takes only states"),
        (UNIT + COINS + "loss {\nA=0 A=1\ngo: X 0\n}", "a loss cannot use the variable X"),
        (UNIT + "data {\nX\n0.3\n0.5\n}", "`feature X as normal`"),
        (UNIT + "variable Y\nP(Y) = P(X)", "a density cannot be copied"),
        (UNIT + "variable A ~ bernoulli(X)\nvariable B in 0..1\nP(B | X) = P(A | X)", "be copied"),
    ],
)
def test_the_first_message_holds_the_cure(typed, cure):
    assert cure in advice(typed)


@pytest.mark.parametrize("text", [UNIT + "P(X < 1 | X = 2)", COINS + "P(A=1 | B > 1)"])
def test_only_counts_are_told_to_smooth(text):
    assert "smooth" not in advice(text)


@pytest.mark.parametrize(
    ("left", "least"), [("choose(n, 2)", 6), ("factorial(n)", 4), ("floor(n)", 11), ("n^n", 3)]
)
def test_solve_does_not_ask_for_a_value_of_what_it_seeks(left, least):
    text = f"param n\nsolve {left} > 10 for n"
    assert "`for n in 1..100`" in advice(text)
    assert min(answer(f"{text} in 1..100")) == least


def test_a_utility_over_two_variables_is_given_one_for_their_cases():
    block = "utility {\n%s\ngo: 1 2 3 6\n}\n"
    hint = advice(COINS + block % "A=0,B=0 A=0,B=1 A=1,B=0 A=1,B=1")
    mended = f"{COINS}{hint.split('`')[1]}\n{block % 'Case=1 Case=2 Case=3 Case=4'}"
    assert answer(mended + "MEU(Case | A=1)") == Fraction(9, 2)


@pytest.mark.parametrize(
    ("prior", "weight", "mean"),
    [
        ("beta(1, 1)", "b", "1/2"),
        ("uniform[1, 2]", "b - 1", "1/2"),
        ("beta(1, 1)", "max(b - 1/2, 0)", "1/8"),
    ],
)
def test_a_weight_may_use_a_prior_that_keeps_it_from_being_negative(prior, weight, mean):
    query = f"odds(A=1 | likelihood(A, {{1: {weight}, 0: 1}}))"
    assert answer(f"param b ~ {prior}\n{COINS}{query}") == Fraction(mean)
