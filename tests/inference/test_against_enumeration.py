from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import Node, mean, model_text, worlds
from strategies import events, networks, quantities

import exactbayes


def ask(nodes, query, more=""):
    """The answer, or None where it is refused as undefined."""
    try:
        return exactbayes.loads(model_text(nodes) + more).query(query)
    except exactbayes.QueryError as error:
        assert "probability 0" in error.message
        return None


@given(networks(), st.data())
def test_any_event_given_any_event(nodes, data):
    (text, event), (given_text, condition) = data.draw(events(nodes)), data.draw(events(nodes))
    assert ask(nodes, f"P({text} | {given_text})") == mean(nodes, event, condition)


@given(networks(least=3), st.data())
def test_tables(nodes, data):
    a, b, c = data.draw(st.permutations(nodes))[:3]
    text, condition = data.draw(events(nodes))
    table = ask(nodes, f"P({a.name}, {b.name} | {c.name}, {text})")
    for i, j, k in product(range(a.size), range(b.size), range(c.size)):
        expected = mean(
            nodes,
            lambda w: (w[a.name], w[b.name]) == (i, j),
            lambda w: w[c.name] == k and condition(w),
        )
        assert (table and table[i, j, k]) == expected


@given(networks(), st.data())
def test_moments_and_definitions(nodes, data):
    (text, quantity), (given_text, condition) = (
        data.draw(quantities(nodes)),
        data.draw(events(nodes)),
    )
    first = mean(nodes, quantity, condition)
    assert ask(nodes, f"E({text} | {given_text})") == first
    assert ask(nodes, f"E(D | {given_text})", f"define D = {text}") == first
    if first is not None:
        spread = mean(nodes, lambda world: (quantity(world) - first) ** 2, condition)
        assert ask(nodes, f"Var({text} | {given_text})") == spread


@pytest.mark.long
@given(networks(), st.data())
def test_interventions_and_likelihoods(nodes, data):
    forced, weighed = data.draw(st.permutations(nodes))[:2]
    weights = data.draw(st.lists(st.integers(0, 4), min_size=weighed.size, max_size=weighed.size))
    (text, event), (given_text, condition) = data.draw(events(nodes)), data.draw(events(nodes))
    query = (
        f"P({text} | do({forced.name}=1), {given_text}, "
        f"likelihood({weighed.name}, {dict(enumerate(weights))}))"
    )
    expected = mean(
        nodes, event, lambda w: condition(w) * weights[w[weighed.name]], {forced.name: 1}
    )
    assert ask(nodes, query) == expected


@pytest.mark.long
@given(networks(), st.data())
def test_map_lists_every_best_assignment(nodes, data):
    names = [
        node.name for node in data.draw(st.permutations(nodes))[: data.draw(st.integers(2, 4))]
    ]
    text, condition = data.draw(events(nodes))
    masses = Counter()
    for world, p in worlds(nodes):
        masses[tuple(str(world[name]) for name in names)] += p * condition(world)
    best, whole = max(masses.values()), sum(masses.values())
    expected = {key: p / whole for key, p in masses.items() if p == best} if whole else None
    assert ask(nodes, f"map({', '.join(names)} | {text})") == expected


@given(networks(least=3), st.data())
def test_bayes_error_and_independence(nodes, data):
    a, b, c = (node.name for node in data.draw(st.permutations(nodes))[:3])
    joint = Counter()
    for w, p in worlds(nodes):
        for key in product((w[a], None), (w[b], None), (w[c], None)):
            joint[key] += p
    cells = [key for key in joint if None not in key]
    right = sum(max(joint[i, j, k] for i in range(3)) for j, k in {key[1:] for key in cells})
    assert ask(nodes, f"bayes_error({a} | {b}, {c})") == 1 - right
    factorizes = all(
        joint[i, j, k] * joint[None, None, k] == joint[i, None, k] * joint[None, j, k]
        for i, j, k in cells
    )
    assert ask(nodes, f"independent({a}, {b} | {c})") is factorizes


@pytest.mark.long
@given(st.lists(st.tuples(*[st.integers(0, 1)] * 4), min_size=1, max_size=8), st.data())
def test_data_with_no_assumption_is_its_own_joint(rows, data):
    names = ["X0", "X1", "X2", "X3"]
    text, event = data.draw(events([Node(name, 2, (), {}) for name in names]))
    lines = [", ".join(map(str, row)) for row in [names, *rows]]
    model = exactbayes.loads("variable X2, X0, X3, X1 in 0..1\ndata {\n" + "\n".join(lines) + "\n}")
    holding = sum(event(dict(zip(names, row))) for row in rows)
    assert model.query(f"P({text})") == Fraction(holding, len(rows))


def test_an_undefined_row_that_is_cut_off_is_harmless():
    model = exactbayes.loads("""
        variable A, B, C in {0, 1}
        P(A) = uniform
        N(B | A=0) = {0: 1, 1: 3}
        P(C=1 | B=0) = 1/5
        P(C=1 | B=1) = 2/5
    """)
    assert model.query("P(C=1 | B=1)") == Fraction(2, 5)
    assert model.query("P(B=1 | A=0)") == Fraction(3, 4)
    with pytest.raises(exactbayes.QueryError, match=r"P\(B \| A=1\)"):
        model.query("P(C=1)")
