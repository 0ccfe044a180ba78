"""Each of a book's methods is chosen where it should be, and says only what is true."""

import re

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from workings import checked_equations

import exactbayes

MODEL = exactbayes.loads("""
variable Ill in {yes, no}
variable Test, Retest in {pos, neg}
P(Ill=yes) = 1%
P(Test=pos | Ill) = {yes: 90%, no: 5%}
P(Retest | Ill) = P(Test | Ill)
variable A, B ~ uniform(1..6)
variable D[1..4] ~ uniform(1..6)
variable Toss[1..30] ~ bernoulli(0.3)
variable Born[1..23] ~ uniform(1..365)
define Total = A + B
draw First, Second, Third from {heart: 13, other: 39}
draw Card[1..5] from 1..52
draw 5 as Hand from {ace: 4, king: 4, other: 44}
draw 5 as Rank from {1..13: 4}
draw 23 as Day from 1..365 with replacement
draw Hat[1..4] from 1..4
variable Urn ~ {2: 1/4, 6: 3/4}
draw 3 as Ball from {black: Urn, white: 10 - Urn}
variable Right ~ binomial(10, 0.25)
variable Wait ~ geometric(1/6)
variable Sky[1..4] in {rain, sun}
variable Seen[1..4] in {yes, no}
P(Sky[1]=rain) = 0.5
P(Sky[t]=rain | Sky[t-1]) = {rain: 0.7, sun: 0.3} for t in 2..4
P(Seen[t]=yes | Sky[t]) = {rain: 0.9, sun: 0.2} for t in 1..4
param theta ~ beta(1, 1)
variable Heads ~ binomial(10, theta)
variable Next ~ bernoulli(theta)
variable Car ~ uniform(1..3)
variable Open in 2..3
P(Open=3 | Car) = {1: 1/2, 2: 1, 3: 0}
""")


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("P(Test=pos)", "P(Test=pos) = 0.009 + 0.0495 = 0.0585"),
        ("P(Test=pos)", "┬─ 0.01 ─ yes ┬─ 0.9 ── pos 0.009 *"),
        ("P(Ill | Test=pos, Retest=pos)", "yes 0.01 0.81 0.0081 36/47"),
        ("P(Retest=pos | Test=pos)", "Tree diagram"),
        ("P(Car | Open=3)", "3 1/3 0 0 0"),
        ("P(Open=3)", "└─ 1/3 ─ 3 ┬─ 1 ─── 2 1/3 └─ 0 ─── 3 0 *"),
        ("P(Total=8)", "5 have Total=8: (2, 6), (3, 5), (4, 4), (5, 3), (6, 2)."),
        ("P(A=3 | A + B = 8)", "= 1/5"),
        ("P(A > 4)", "= 2/6 = 1/3"),
        ("P(all(Hat[i] != i for i in 1..4))", "= 9/24"),
        ("P(any(D[i]=6 for i in 1..4))", "= 1 - (5/6)^4"),
        ("P(max(D) <= 4)", "= (2/3)^4"),
        ("P(sum(Toss) >= 1)", "= 1 - 0.7^30"),
        ("P(sum(Toss) = 2)", "× 0.7^28 × 0.3^2"),
        ("P(count(D[i]=6 for i in 1..4) = 2)", "= choose(4, 2) × (1/6)^2 × (5/6)^2"),
        ("P(First=heart, Second=heart)", "= 13/52 × 12/51"),
        ("P(First=heart or Second=heart or Third=heart)", "= 1 - 39/52 × 38/51 × 37/50"),
        ("P(Second=heart | First=heart)", "= 12/51"),
        ("P(First=heart | Second=heart)", "heart 13/52 4/17"),
        ("P(Hand[ace]=2)", "= choose(4, 2) × choose(48, 3) / choose(52, 5)"),
        ("P(Hand[ace]=2, Hand[king]=1)", "choose(4, 2) × choose(4, 1) × choose(44, 2)"),
        ("P(Hand[ace] >= 1)", "= 1 - choose(48, 5) / choose(52, 5)"),
        ("P(Hand[ace] >= 2 | Hand[ace] >= 1)", "1 - choose(48, 5) / choose(52, 5)"),
        ("P(count(Card[i] <= 4 for i in 1..5) = 1)", "choose(4, 1) × choose(48, 4)"),
        (
            "P(count(Rank[r]=2 for r in 1..13) = 2)",
            "choose(13, 2) × choose(4, 2)^2 × choose(11, 1) × 4",
        ),
        ("P(max(Day) >= 2)", "= 1 - choose(365, 23) × factorial(23) / 365^23"),
        ("P(distinct(Born) < 23)", "= 1 - choose(365, 23) × factorial(23) / 365^23"),
        ("P(Urn | Ball[black]=2)", "= choose(6, 2) × choose(4, 1) / choose(10, 3)"),
        ("P(Right >= 8)", "= choose(10, 8) × 0.25^8 × 0.75^2 ≈ 0.000386238"),
        ("P(Right >= 1)", "= 1 - P(Right=0) = 1 - 0.75^10"),
        ("P(Wait > 3)", "= (5/6)^3"),
        ("E(Right)", "= 10 × 0.25 = 2.5"),
        ("Var(Wait)", "= (5/6) / (1/6)^2 = 30"),
        ("E(sum(D))", "= 4 × 7/2 = 14"),
        ("E(2 * A - B + 3)", "= 2 × 7/2 - 7/2 + 3"),
        ("E(Total | A > 4)", "= 11/2 + 7/2"),
        ("E(count(Hat[i] = i for i in 1..4))", "Linearity"),
        ("Var(A - 2 * B)", "= 35/12 + (-2)^2 × 35/12"),
        ("Var(A + Total)", "Distribution of"),
        ("P(Sky[2]=rain | Seen[1]=yes, Seen[2]=yes)", "(0.45 × 0.7 + 0.1 × 0.3) × 0.9 0.3105"),
        ("P(Sky[2] | Seen = (yes, yes, no, yes))", "Backward table"),
        ("P(Seen = (yes, yes, no, yes))", "Forward table"),
        ("P(Sky[4]=rain | Sky[1]=sun)", "0.3 × 0.7 + 0.7 × 0.3"),
        ("P(Next=1 | Heads=7)", "beta(1 + 7, 1 + 3) = beta(8, 4)"),
        ("E(theta | Heads=7)", "= 8 / (8 + 4) = 2/3"),
        ("P(Next=1 | Heads >= 7)", "prior_mean"),
    ],
)
def test_the_method_and_its_truth(query, line):
    assert line in " ".join(str(MODEL.explain(query)).split())
    assert checked_equations(MODEL, query) > 0


def test_counts_stay_counts(root):
    model = exactbayes.load(root / "examples/joint-counts.nb")
    assert re.search(r"P\(G=1 \| S=0, T=1\) = \d+/\d+ = ", str(model.explain("P(G=1 | S=0, T=1)")))
    assert "Counting the cases" in str(model.explain("P(G=1 | S=0, T=1)"))


def test_products_of_0_that_are_left_out_are_counted():
    model = exactbayes.loads("variable N ~ uniform(1..6)\nvariable K ~ uniform(1..N)")
    assert "Left out: 15 cases whose product is 0." in str(model.explain("P(K)"))


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("p^2 / (1 - (1 - p)^2)", "p/(2 - p)"),
        ("p * p", "p^2"),
        ("1 - p", "1 - p"),
        ("(1 - p) / (2 - p)", "(1 - p)/(2 - p)"),
        ("120 * p^7 * (1 - p)^3", "120*p^7*(1 - p)^3"),
        ("p / (p - 1)", "p/(p - 1)"),
        ("-p / 3", "-p/3"),
    ],
)
def test_formulas_are_written_as_people_do(formula, text):
    model = exactbayes.loads("param p")
    assert str(model.report(formula)).endswith(f"= {text}")
    assert model.query(f"({formula}) - ({text})") == 0


def test_json_keeps_sympys_spelling():
    assert '"value": "p**2"' in exactbayes.loads("param p").report("p^2").render("json")


SOURCES = [
    "variable X[1..4] ~ uniform(1..3)",
    "variable X[1..4] ~ {1: 0.2, 2: 0.3, 3: 0.5}",
    "variable X[1..4] ~ {1: 1/2, 2: 0, 3: 1/2}",
    "draw X[1..4] from {1: 2, 2: 3, 3: 1}",
    "draw X[1..4] from {1: 2, 2: 2, 3: 2} with replacement",
    "draw X[1..4] from 1..5",
    "draw 4 as X from {1..4: 3}",
    "draw 3 as X from {1: 2, 2: 1, 3: 4, 4: 3} with replacement",
    "variable K ~ {1: 1/3, 2: 2/3}\ndraw X[1..4] from {1: K, 2: 3, 3: 1}",
    "variable X[1..4] in 1..3\nP(X[1]) = uniform\n"
    "P(X[t] | X[t-1]) = {1: X[t-1]/4, 2: 1/4, 3: (3 - X[t-1])/4} for t in 2..4",
]
EVENTS = [
    *("X[1] = 1", "X[2] > 1", "X[4] = 3", "X[1] = 2 or X[3] = 2", "X[1] = X[2]", "X[1] + X[2] = 4"),
    *("sum(X) >= 9", "max(X) = 2", "min(X) >= 2", "distinct(X) = 2", "X[2] != 1 and X[3] < 3"),
    *("any(X[i] = 1 for i in 1..4)", "count(X[i] = 3 for i in 1..3) = 1", "sum(X) = 4 + X[1]"),
]
QUANTITIES = [
    "sum(X)",
    "X[1] - 2 * X[2]",
    "X[1] * X[2] + X[3] / 2",
    "count(X[i] = 1 for i in 1..4)",
]


@pytest.mark.long
@given(st.sampled_from(SOURCES), st.data())
@pytest.mark.parametrize("subject", ["P(EVENT", "P(EVENT, EVENT", "P(X[3]", "E(SUM", "Var(SUM"])
def test_every_method_is_true_on_draws_trials_and_chains(subject, source, data):
    def drawn(word):
        return f"({data.draw(st.sampled_from(EVENTS if word[0] == 'EVENT' else QUANTITIES))})"

    query = subject + data.draw(st.sampled_from([")", " | EVENT)", " | X[1]=1)"]))
    query, model = re.sub("EVENT|SUM", drawn, query), exactbayes.loads(source)
    try:
        model.query(query)
    except exactbayes.QueryError:
        reject()
    checked_equations(model, query)
    assert "part of" not in str(model.explain(query))


@pytest.mark.parametrize(
    ("text", "query", "line"),
    [
        (
            "variable C ~ {a: 1/2, b: 1/2, c: 0}\nvariable M in 0..1\nN(M "
            "| C=a) = {0: 1, 1: 2}\nN(M | C=b) = {0: 2, 1: 2}",
            "P(C | M=1)",
            "c 0 — 0 0",
        ),
        ("variable C[1..9] ~ bernoulli(1/2)", "P(sum(C)=8)", "(0, 1, 1, 1, 1, 1, 1, 1, 1),"),
        (
            "variable X ~ bernoulli(1/2)\nvariable Y[1..3] ~ poisson(1 + X)",
            "P(X=1 | Y=(1, 1, 0))",
            "P(Y[1]=1, Y[2]=1, Y[3]=0 | X=1)",
        ),
        (
            "variable A, C ~ uniform(1..2)\nvariable B ~ uniform(1..A)",
            "Var(A*B + C)",
            "A*B and C are",
        ),
        ("variable W ~ geometric(1/6)", "P(W > 5 | W > 2)", "= P(W > 3) = (5/6)^3"),
        ("variable K ~ poisson(2)", "P(K = 2 | K >= 1)", "P(K >= 1) = 1 - P(K=0)"),
        (
            "variable H ~ normal(mean=170, sd=8)",
            "P(H > 180)",
            "1 - Φ((180 - 170) / 8) = 1 - Φ(1.25)",
        ),
        (
            "variable X ~ bernoulli(1/2)\ndefine S[1] = X\ndefine "
            "S[t] = 2 * S[t-1] - S[t-1] for t in 2..400",
            "E(S[400])",
            "Distribution of",
        ),
    ],
)
def test_awkward_models(text, query, line):
    assert line in " ".join(str(exactbayes.loads(text).explain(query)).split())
