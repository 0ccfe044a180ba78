"""The working of densities, priors and endless counts: its methods, and the truth of each line."""

import os
import random
import re
import shutil
import subprocess

import pytest
from workings import checked_equations

import exactbayes

MODEL = exactbayes.loads("""
variable Bus ~ uniform[0, 10]
variable A, B ~ uniform[0, 60]
variable Life, Other ~ exponential(rate=2)
variable T[1..5] ~ exponential(mean=3)
variable Share ~ beta(2, 3)
variable Heads ~ binomial(10, Share)
variable Z ~ normal(mean=0, sd=1)
variable M, N ~ normal(mean=10, sd=2)
variable S[1..25] ~ normal(mean=3, sd=2)
variable (H, W) ~ normal(mean=(68, 150), sd=(3, 25), corr=0.6)
param c, k
variable X ~ density(c * (1 - X^2), -1 < X < 1)
variable (U, V) ~ density(k * (U - V), 0 < V < U < 1)
variable R ~ uniform[0, 1]
variable Y ~ uniform[0, R]
define Paid = min(max(Bus - 2, 0), 5)
class Kind ~ {a: 1/2, b: 1/2}
feature Size
P(Size | Kind=a) = density(2 * Size, 0 < Size < 1)
P(Size | Kind=b) = exponential(mean=1)
variable Eggs ~ poisson(3)
variable Chicks ~ binomial(Eggs, 1/2)
variable Mine, Yours ~ geometric(1/2)
param rate ~ gamma(shape=2, rate=1)
variable C[1..3] ~ poisson(rate)
variable D ~ exponential(rate=rate)
variable Mu ~ normal(mean=0, sd=2)
variable Read[1..3] ~ normal(mean=Mu, sd=1)
""")


def flat(report):
    return " ".join(report.render("text").split())


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("P(2 < Bus < 5)", "= (5 - 2) / (10 - 0) = 3/10"),
        ("P(abs(A - B) < 15)", "= 1 - (2025/2 + 2025/2) / 3600 = 7/16"),
        ("P(X > 1/2)", "dx = [(3*x - x^3)/4] from 1/2 to 1 = 5/32"),
        ("P(U + V < 1)", "∫(0 to 1/2) ∫(v to 1 - v) 6*(u - v) du dv"),
        ("P(Life + Other > 1)", "1 - P(Life + Other > 1) = ∫(0 to 1) ∫(0 to 1 - life)"),
        ("E(Paid)", "E(Paid) = 5/4 + 3/2 = 11/4"),
        ("Cov(U, V)", "= 1/5 - 3/4 × 1/4 = 1/80"),
        ("P(max(T) > 2)", "= 1 - (1 - exp(-2/3))^5"),
        ("P(Mine <= Yours)", "Σ(mine = 1 to oo) Σ(yours = mine to oo)"),
        ("E(Eggs | Chicks=2)", "Σ(eggs = 2 to oo)"),
        ("P(Z > 2)", "= 1 - Φ((2 - 0) / 1) = 1 - Φ(2) ≈ 0.022750"),
        ("P(abs(Z) > 2)", "= 1 - P(-2 < Z < 2)"),
        ("P(M > N + 1)", "Var(M - N) = 2^2 + 2^2 = 8"),
        ("P(sum(S)/25 > 3.5)", "1 - Φ((3.5 - 3) / 0.4)"),
        ("P(H > 70 | W=170)", "E(H | W=170) = 68 + 45/625 × (170 - 150) = 69.44"),
        ("Var(H + W)", "= 3^2 + 25^2 + 2 × 45 = 724"),
        ("E(Share | Heads=7)", "beta(2 + 7, 3 + 3) = beta(9, 6)"),
        ("E(rate | C=(1, 2, 4))", "gamma(shape=2 + 7, rate=1 + 3) = gamma(shape=9, rate=4)"),
        ("Var(rate | D=2)", "gamma(shape=2 + 1, rate=1 + 2)"),
        ("P(Mu > 0 | Read=(1, 2, 3))", "normal(mean=24/13, variance=4/13)"),
        ("P(Life > 3 | Life > 1)", "= P(Life > 2) = exp(-2 × 2)"),
        ("E(Life | Life > 2)", "= 2 + E(Life) = 2 + 1/2"),
        ("P(R > 1/2 | Y=1/4)", "density(Y=1/4) = ∫(1/4 to 1) 1/r dr"),
        ("P(Kind=a | Size=1/2)", "density(Size=1/2 | Kind=b) = exp(-1 × 1/2)"),
        ("c", "1 / c = ∫(-1 to 1) (1 - x^2) dx = [x - x^3/3] from -1 to 1 = 4/3"),
        ("Var(Y)", "= E(Var(Y | R)) + Var(E(Y | R)) = 1/36 + 1/48 = 7/144"),
        ("Var(Size)", "= 19/36 + 1/36 = 5/9"),
        ("E(Heads)", "E(Heads | Share) = 10 × Share"),
        ("P(mod(Mine, 2) = 1)", "This is a summary"),
    ],
)
def test_the_method_and_its_truth(query, line):
    assert line in flat(MODEL.explain(query))
    assert checked_equations(MODEL, query) > 0


@pytest.mark.parametrize(
    ("text", "query", "lines"),
    [
        (
            "param t\nvariable T ~ exponential(rate=2)",
            "solve P(T < t) = 10% for t",
            "1 - exp(-2*t) = 0.1 exp(-2*t) = 0.9",
        ),
        (
            "param s\nvariable X ~ normal(mean=5, sd=s)",
            "solve P(X > 7) < 0.05 for s",
            "Φ(2/s) = 0.95 2/s = Φ⁻¹(0.95) s = 2/Φ⁻¹(0.95)",
        ),
        (
            "param q\nvariable X ~ binomial(2, q)",
            "solve P(X=1) > 3/8 for q",
            "16*q^2 - 16*q + 3 = 0 That has 2 roots: q = 1/4 = 0.25 q = 3/4",
        ),
    ],
)
def test_solve_shows_its_algebra(text, query, lines):
    model = exactbayes.loads(text)
    assert lines in flat(model.explain(query))
    assert checked_equations(model, query) > 1


def test_dependent_variables_are_not_called_independent():
    for query in ("P(Y < R/2)", "P(U + V < 1)", "Cov(H, W)", "P(Chicks < Eggs)"):
        assert "independent" not in flat(MODEL.explain(query))


TYPESET = ["P(U + V < 1)", "P(abs(A - B) < 15)", "P(Mine <= Yours)", "P(max(T) > 2)", "Var(Y)"]
TYPESET += ["E(rate | C=(1, 2, 4))", "P(H > 70 | W=170)", "c"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    body = "\n\n".join(MODEL.explain(query).render("latex") for query in TYPESET)
    assert r"\int_{0}^{1/2} \int_{v}^{1 - v}" in body
    preamble = r"\documentclass{article}\usepackage{amsmath,booktabs}\begin{document}"
    (tmp_path / "key.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "key.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


# A part's statements, its events, its quantities, and what may be measured of it.
PARTS = [
    ("variable U ~ uniform[0, 1 + PARENT]", "U<1/2;U>1/4;1/3<U<3/4", "U;U^2;max(U, 1/2)", "U=1/2"),
    ("variable T ~ exponential(rate=1 + PARENT)", "T>1;T<2;T>1/2", "T;min(T, 1)", "T=1"),
    ("variable G ~ gamma(shape=2, scale=1 + PARENT)", "G>1;G<3", "G", "G=2"),
    ("variable Z ~ normal(mean=PARENT, sd=2)", "Z>1;Z<0;abs(Z)<1", "Z;2 * Z + 1", "Z=1"),
    ("variable N ~ poisson(1 + PARENT)", "N<=1;N>2;N=1", "N;N^2", "N=2"),
    ("variable W ~ geometric(1 / (2 + PARENT))", "W>2;W=1;W<=3", "W;min(W, 3)", "W=2"),
    (
        "param c\nvariable X ~ density(c * X * (2 - X), 0 < X < 2)",
        "X>1/2;X^2<2",
        "X;abs(X - 1)",
        "X=1/2",
    ),
    (
        "variable R ~ uniform[0, 1]\nvariable Y ~ uniform[0, R + PARENT]",
        "Y<1/2;R>1/2;Y<R/2",
        "R;Y;R * Y",
        "Y=1/4;R=1/2",
    ),
    (
        "variable (A, B) ~ density(A + B, 0 < A < 1, 0 < B < 1)",
        "A<B/2;A+B>1",
        "A;B",
        "A=1/4;A+B=1/2",
    ),
    (
        "param p ~ beta(2, 1)\nvariable H, J ~ binomial(2 + PARENT, p)",
        "H=1;J>0;p>1/2",
        "p;H;J",
        "H=2;J=0",
    ),
    (
        "variable L ~ gamma(shape=2, rate=2)\nvariable K ~ poisson(L)\n"
        "variable V ~ exponential(rate=L)",
        "K=0;L>1;K>1",
        "L;K",
        "K=2;V=1",
    ),
    (
        "variable Mu ~ normal(mean=1, sd=1)\nvariable O, Q ~ normal(mean=Mu + PARENT, variance=2)",
        "Mu>0;O>1;O<Q",
        "Mu;O;O - Q",
        "O=2;Q=0",
    ),
]
FORMS = ["P(EVENT GIVEN)"] * 4 + ["P(EVENT or EVENT GIVEN)", "P(EVENT, EVENT GIVEN)", "P(C GIVEN)"]
FORMS += ["P(VALUE < VALUE GIVEN)", "E(VALUE GIVEN)", "E(VALUE GIVEN)", "E(VALUE + VALUE GIVEN)"]
FORMS += ["Var(VALUE GIVEN)", "sd(VALUE GIVEN)", "Cov(VALUE, VALUE GIVEN)"]
GIVENS = ["", "", "", "| EVENT", "| SEEN", "| SEEN", "| C=0", "| C=1, EVENT", "| do(C=0), SEEN"]
RUNS = int(os.environ.get("CONTINUOUS_WORKINGS", 120))


def generated(seed):
    rng = random.Random(seed)
    parts = rng.sample(PARTS, rng.choice([1, 1, 2]))
    lines = [f"variable C ~ bernoulli({rng.choice(['1/2', '1/3', '0.15'])})"]
    lines += [part[0].replace("PARENT", rng.choice(["C", "0", "0", "1"])) for part in parts]
    words = {
        word: [choice for part in parts for choice in part[place].split(";")]
        for place, word in enumerate(["EVENT", "VALUE", "SEEN"], 1)
    }
    form = rng.choice(FORMS).replace("GIVEN", rng.choice(GIVENS))
    query = re.sub("EVENT|VALUE|SEEN", lambda word: rng.choice(words[word[0]]), form)
    return "\n".join(lines), query


@pytest.mark.long
@pytest.mark.parametrize("part", range(4))
def test_each_line_is_true_in_mixed_models(part):
    checked = 0
    for text, query in map(generated, range(part, RUNS, 4)):
        model = exactbayes.loads(text)
        try:
            model.query(query)
        except exactbayes.Error:
            continue
        try:
            checked += checked_equations(model, query)
            assert not re.search(r"case \d|floor\(|Piecewise|varies", flat(model.explain(query)))
        except Exception as error:
            error.add_note(f"{text}\nexplain {query}")
            raise
    assert checked > RUNS / 4


def test_a_shared_exponential_of_a_sum_is_factored_out():
    model = exactbayes.loads("variable T[1..3] ~ exponential(rate=2)")
    assert "11/36 + 11/72 + 11/36 + 11/72 = 11/12" in flat(model.explain("E(max(T))"))
