"""A jump to a far step gives what listing every step gives."""

from itertools import product

import pytest
from textbook_chains import FORMS, SHAPES, random_chain

import exactbayes
from exactbayes.inference.chains import chains
from exactbayes.language.resolve import endless

QUERIES = [
    "P(X[9] > 1)",
    "P(X[8] > 1 | X[1] != 1, X[12] != 2)",
    "P(X[0] = 3 | X[11] > 0)",
    "P(X[7] = X[8] or X[12] = 0 | X[6] < 3)",
    "Cov(X[6], X[10] | X[2] > 0)",
    "P(X[10] > 0 | X[0])",
    "E(X[6] | X[9] + X[10] > 1)",
]


def outcomes(text):
    model = exactbayes.loads(text)
    for query in QUERIES:
        try:
            yield str(model.report(query))
        except exactbayes.QueryError as error:
            yield type(error)


@pytest.mark.long
@pytest.mark.parametrize(("form", "shape"), list(product(FORMS, SHAPES)))
def test_a_jump_changes_no_answer(form, shape, monkeypatch):
    text, _ = random_chain(1, form, shape)
    jumps, after_steps = [], chains.after_steps
    monkeypatch.setattr(chains, "after_steps", lambda *a: jumps.append(a) or after_steps(*a))
    monkeypatch.setattr(endless, "_FAR", 0)
    jumped = list(outcomes(text))
    assert jumps
    jumps.clear()
    monkeypatch.setattr(endless, "_MOST_JUMPS", 0)
    assert list(outcomes(text)) == jumped
    assert not jumps


@pytest.mark.long
def test_a_step_with_many_draws_is_answered():
    model = exactbayes.loads("""
        variable Die[1.., 1..10] in 1..6 ~ uniform
        define X[0] = 0
        define X[t] = mod(X[t-1] + sum(Die[t, i] for i in 1..10), 3) for t in 1..
    """)
    assert 3 * model.query("P(X[5] = 0)") == 1


def test_each_step_of_a_loop_goes_on_from_the_last(monkeypatch):
    """Two states that are left with chances 1/4 and 1/2 come to 1/3 by a factor of 1/4 a step."""
    model = exactbayes.loads("""
        variable X[0..] in {a, b}
        P(X[0]=a) = 1
        transitions X {
              a   b
          a: 3/4 1/4
          b: 1/2 1/2
        }
    """)
    jumps, after_steps = [], chains.after_steps
    monkeypatch.setattr(chains, "after_steps", lambda *a: jumps.append(a) or after_steps(*a))
    for step in [*range(100, 110), 50]:
        assert 3 * 4**step * model.query(f"P(X[{step}]=b)") == 4**step - 1
    assert len(jumps) == 2


def test_a_long_walk_makes_no_arrays(monkeypatch):
    """Its tables are nearly all zeros, which an array would hold."""
    monkeypatch.setattr("exactbayes.inference.engine.arrays_of", None)
    model = exactbayes.loads("""
        variable X[0] ~ uniform(0..1000)
        variable Win[1..10] ~ bernoulli(1/2)
        define X[t] = if(X[t-1] in {0, 1000}, X[t-1], X[t-1] + 2 * Win[t] - 1) for t in 1..10
    """)
    assert model.query("E(X[10])") == 500
