"""No answer depends on the numbers that stand in for a row with no cases."""

import random
from fractions import Fraction

import pytest

import exactbayes

MODEL = """
variable G ~ {a: 1/2, b: 1/2}
variable S in 0..1
param t ~ beta(1, 1)
param k = 2
variable W ~ poisson(1 + 2 * S)
variable T ~ geometric(1 / (2 + S))
variable L ~ normal(mean=S, sd=1)
variable V ~ normal(mean=5, sd=1 + S)
variable H ~ bernoulli(if(S=1, t, 1 - t))
variable J ~ bernoulli(t)
variable B ~ binomial(2, (1 + S) / (2 + k))
draw 2 as R from {red: 1 + S, blue: 2}
define Twice = 2 * B
"""
EMPTY = exactbayes.loads(MODEL + "N(S | G=a) = {0: 3, 1: 1}")
FILLED = [exactbayes.loads(MODEL + f"P(S=1 | G) = {{a: 1/4, b: {p}}}") for p in ("0", "1/3", "1")]
QUANTITIES = "W T L V t t^2 W*t T+B V-5 B Twice R[red] H J S-S W-2*S min(T,2) sum(B,J,H)".split()
EVENTS = "W=0;T>2;L>0;V>5;t>1/2;H=1;J=1;B=2;R[red]=1;S=1;G=a;G=b;G=b".split(";")
FORMS = ["E(Q|C)", "Var(Q|C)", "Cov(Q,Q|C)", "P(X|C)", "P(X|C)", "decide(J|C)", "map(J|C)"]
FORMS += ["derivative(E(Q|C), k)", "bayes_error(J|H,C)", "independent(J,H|C)"]


def answer(model, query):
    try:
        found = model.query(query)
    except exactbayes.Error as error:
        return error
    return dict(found) if isinstance(found, exactbayes.Table) else found


@pytest.mark.long
@pytest.mark.parametrize("seed", range(6))
def test_an_answer_is_the_same_however_the_row_is_filled(seed):
    rng, answered = random.Random(seed), 0
    for _ in range(40):
        conditions = ", ".join(dict.fromkeys(rng.sample(EVENTS, rng.randint(1, 3))))
        words = {"Q": QUANTITIES, "X": EVENTS, "C": [conditions]}
        form = rng.choice(FORMS).replace("Cov", "#")
        query = "".join(rng.choice(words[c]) if c in words else c for c in form).replace("#", "Cov")
        if not isinstance(found := answer(EMPTY, query), exactbayes.Error):
            answered += 1
            for other in (answer(model, query) for model in FILLED):
                # Where a filling rules the condition out, only that is said.
                assert (
                    other == found
                    or "probability 0" in str(other)
                    or abs(float(other - found)) < 1e-12
                ), query
    assert answered >= 5


@pytest.mark.parametrize(
    "query",
    ["E(W | G=b)", "Var(V | G=b)", "E(L)", "E(t | H=1, G=b)", "P(t > 1/2 | H=1, G=b)", "Cov(W, T)"],
)
def test_what_the_row_would_change_is_refused(query):
    with pytest.raises(exactbayes.QueryError, match=r"depends on P\(S \| G=b\)"):
        EMPTY.query(query)


def test_what_it_would_not_change_is_answered():
    assert dict(EMPTY.query("E(W | G)")) == {"a": Fraction(3, 2), "b": None}
    assert (EMPTY.query("E(V | G=b)"), EMPTY.query("E(t | J=1, G=b)")) == (5, Fraction(2, 3))
    assert EMPTY.query("E(W | S=1)") == 3
