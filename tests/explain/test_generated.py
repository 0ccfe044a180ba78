"""In generated models that mix every form, each line of each working is asked as a query."""

import os
import random
import re
from fractions import Fraction

import pytest
from workings import checked_equations

import exactbayes

RUNS = int(os.environ.get("FUZZ_RUNS", "240"))
# Declarations, each with events and quantities. PARENT is 0 or 1, or a variable with those states.
PARTS = [
    ("variable B ~ bernoulli((1 + PARENT) / 4)", "B=1;B=0", "B"),
    ("variable K ~ binomial(3, 0.25 + 0.5 * PARENT)", "K>=1;K=2;K!=0;K<3", "K;K^2"),
    (
        "variable D[1..2] ~ uniform(1..3 + PARENT)",
        "D[1]=2;D[1]<D[2];sum(D)>3;D=(1, 2);max(D)=3;any(D[i]=1 for i in 1..2)",
        "D[1];sum(D);max(D[1], D[2]);min(D);count(D[i]=3 for i in 1..2);sum(highest(1, D));"
        "distinct(D);(D[1]=1, D[2]=2)",
    ),
    (
        "variable W ~ geometric(1 / (2 + PARENT))",
        "W>=0;W>2;W=1;W<=2;W!=2;W in {1, 3};W>30",
        "W;min(W, 2);abs(W - 2)",
    ),
    ("variable N ~ poisson(1 + PARENT)", "N<=1;N>2;N=0;N>=0", "N;N^2"),
    (
        "variable M\nP(M | C=0) = geometric(1/3)\nP(M | C=1) = uniform(-2..2)",
        "M>=0;M<0;M>1;M=1",
        "M",
    ),
    ("variable Z ~ normal(mean=PARENT, sd=2)", "Z>1;Z<0;0<Z<1", "Z"),
    ("draw 2 as R from {a: 2, b: 1 + PARENT}", "R[a]=1;R[b]>0", "R[a];R[b]"),
    ("draw F, G from {1: 2, 2: 1, 5: 1 + PARENT}", "F=1;G=5;F=G;F<G", "F;F + G"),
    ("variable Y ~ hypergeometric(3, 2 + PARENT, 2)", "Y=1;Y>0", "Y"),
    (
        "param t ~ beta(2, 1)\nvariable H[1..2] ~ bernoulli(if(PARENT=1, t, 1 - t))",
        "H[1]=1;H[2]=0;t>1/2;sum(H)=1",
        "t;H[1];sum(H)",
    ),
    ("variable S in 0..1\nN(S | C=0) = {0: 1, 1: 2}", "S=1;S=0", "S;S - S"),
    (
        "variable Q in 0..2\nN(Q | C=0) = {0: 1, 1: 2, 2: 0}\n"
        "N(Q | C=1) = {0: 3, 1: 0, 2: 1}\nsmooth Q by 1",
        "Q=1;Q>0",
        "Q",
    ),
    ("variable A ~ uniform(1..2)\ndefine T = A + C\ndefine Big = T > 1", "T=2;Big;not Big", "T;A"),
    (
        "variable V[0] ~ bernoulli(0.3)\n"
        "variable V[i] ~ bernoulli(0.2 + 0.5 * V[i-1]) for i in 1..2",
        "V[2]=1;V[0]=0;V[1]=1",
        "V[2];sum(V)",
    ),
]
FORMS = ["P(EVENT GIVEN)"] * 5 + ["P(EVENT or EVENT GIVEN)", "P(EVENT, EVENT GIVEN)", "P(C GIVEN)"]
FORMS += ["P(sum(VALUE, VALUE) = 2 GIVEN)", "P(VALUE + VALUE > 2 GIVEN)", "odds(EVENT GIVEN)"]
FORMS += ["E(VALUE GIVEN)", "E(VALUE - 2 * VALUE + 1 GIVEN)", "E(max(VALUE, 2) GIVEN)"]
FORMS += ["Var(VALUE GIVEN)", "Var(VALUE + VALUE)", "Var((EVENT))", "Cov(VALUE, VALUE GIVEN)"]
FORMS += [
    "map(C GIVEN)",
    "decide(C GIVEN)",
    "LR(EVENT | C=1 vs C=0)",
    "independent((EVENT), (EVENT))",
]


def generated(seed):
    rng = random.Random(seed)
    parts = rng.sample(PARTS, rng.choice([1, 2, 2, 3]))
    lines = [f"variable C ~ bernoulli({rng.choice(['1/2', '1/3', '0.15'])})"]
    lines += [text.replace("PARENT", rng.choice(["C", "C", "0", "1"])) for text, _, _ in parts]
    words = {
        "EVENT": [event for _, events, _ in parts for event in events.split(";")],
        "VALUE": [f"({q})" if " " in q else q for *_, every in parts for q in every.split(";")],
    }
    given = rng.choice(["", "", "| EVENT", "| C=0", "| C=1, EVENT", "| EVENT, EVENT", "| do(C=0)"])
    form = rng.choice(FORMS).replace("GIVEN", given)
    return "\n".join(lines), re.sub("EVENT|VALUE", lambda word: rng.choice(words[word[0]]), form)


class Judge:
    """It has equal shares where the working says that they stand in, and tries a formula that is
    about every value of an endless variable on one of them.
    """

    def __init__(self, text):
        if "N(S" in text:
            text += "\nN(S | C=1) = {0: 1, 1: 1}"
        self._model = exactbayes.loads(text)

    def query(self, text):
        try:
            return self._model.query(text)
        except exactbayes.Error as error:
            if not isinstance(error.errors[0], exactbayes.ModelError):
                raise
            return self._model.query(re.sub(r"(?<=[( ])[WNMZ](?=[,)]| \|)", r"\g<0> > 1", text))


@pytest.mark.long
@pytest.mark.parametrize("part", range(8))
def test_whatever_is_answered_is_explained_in_true_lines(part):
    checked = 0
    for text, query in map(generated, range(part, RUNS, 8)):
        model = exactbayes.loads(text)
        try:
            model.query(query)
        except exactbayes.Error:
            continue
        try:
            checked += checked_equations(model, query, Judge(text))
        except Exception as error:
            error.add_note(f"{text}\nexplain {query}")
            raise
    assert checked > RUNS / 8


def working(text, query):
    return " ".join(exactbayes.loads(text).explain(query).render("text").split())


def test_names_say_what_is_meant():
    dice = "variable A, B ~ uniform(1..2)"
    assert "E(max(A, B)) = 1 × 1/4 + 2 × 3/4" in working(dice, "E(max(A, B) - min(A, B))")
    assert "E((A=1)^2)" in working(dice, "Var(count(A=1, B=1))")
    coin = "param t ~ beta(2, 2)\nvariable H, J ~ bernoulli(t)"
    assert "P(H=1) = prior_mean(t)" in working(coin, "P(H=1)")
    assert "= posterior_mean(t)" in working(coin, "P(H=1 | J=1)")


def test_a_tail_is_not_worked_in_a_circle():
    calls = "variable X ~ poisson(3)"
    assert "P(X <= 1) = exp(-3) + 3*exp(-3) =" in working(calls, "P(X <= 1)")
    assert "= 1 - (P(X=0) + P(X=1) + … + P(X=30)) =" in working(calls, "P(X > 30)")


@pytest.mark.parametrize("digits", [2, 4, 6])
def test_the_printed_terms_add_up_to_the_printed_sum(digits):
    rng, sums = random.Random(digits), 0
    for _ in range(40):
        model = exactbayes.loads(
            f"variable X ~ binomial({rng.randint(7, 12)}, 0.{rng.randint(11, 89)})"
        )
        text = " ".join(
            model.explain(f"P(X <= {rng.randint(1, 3)})").render("text", digits=digits).split()
        )
        for terms, result in re.findall(r"≈ ([\d.e-]+(?: \+ [\d.e-]+)+) ≈ ([\d.]+) ", text):
            unit, sums = Fraction(1, 10 ** len(result.partition(".")[2])), sums + 1
            assert abs(sum(map(Fraction, terms.split(" + "))) - Fraction(result)) < unit / 2, text
    assert sums > 20
