from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import model_text
from strategies import networks

import exactbayes

DATA = "data {\nU, T, S, G\n" + "\n".join(",".join(row) for row in product("01", repeat=4)) + "\n}"


@pytest.mark.parametrize(
    ("assumptions", "factorization"),
    [
        ("", "P(G) P(S | G) P(T | G, S) P(U | G, S, T)"),
        ("assume naive", "P(G) P(S | G) P(T | G) P(U | G)"),
        ("assume S, T, U independent given G", "P(G) P(S | G) P(T | G) P(U | G)"),
        ("assume U independent of S, T given G", "P(G) P(S | G) P(T | G, S) P(U | G)"),
        (
            "assume S independent of T, U given G\nassume U depends on G, T",
            "P(G) P(S | G) P(T | G) P(U | G, T)",
        ),
        ("assume naive\nassume S depends on G, U", "P(G) P(U | G) P(S | G, U) P(T | G)"),
        ("assume naive\nassume U depends on nothing", "P(G) P(S | G) P(T | G) P(U)"),
    ],
)
def test_parents(assumptions, factorization):
    model = exactbayes.loads(f"feature S, T, U\nclass G\n{assumptions}\n{DATA}")
    assert model.query("factorization()") == factorization


def test_the_same_counts_with_and_without_the_assumption(root):
    text = (root / "examples/joint-counts.nb").read_text()
    query = "P(G=1 | S=0, T=1)"
    assert exactbayes.loads(text).query(query) == Fraction(34, 37)
    assert exactbayes.loads(text + "assume naive").query(query) == Fraction(48, 49)


@pytest.mark.parametrize(("k", "n", "r"), [(2, 2, 1), (3, 5, 2), (4, 1, 3)])
def test_the_parameters_of_a_naive_model(k, n, r):
    names = ", ".join(f"F{i}" for i in range(n))
    model = exactbayes.loads(
        f"class C in 1..{k}\nfeature {names} in 0..{r}\nassume naive\n"
        f"P(C) = uniform\nP({names} | C) = uniform"
    )
    assert model.query("parameters()") == (k - 1) + n * r * k


@given(networks(least=3), st.data())
def test_an_assumption_that_compiles_is_true_of_the_numbers(nodes, data):
    a, b, *rest = (node.name for node in data.draw(st.permutations(nodes)))
    condition = ", ".join(rest[: data.draw(st.integers(1, 2))])
    try:
        model = exactbayes.loads(
            f"{model_text(nodes)}assume {a}, {b} independent given {condition}"
        )
    except exactbayes.ModelError as error:
        assert "not independent" in error.message
    else:
        assert model.query(f"independent({a}, {b} | {condition})")


@pytest.mark.parametrize(
    ("tables", "line"),
    [
        ("P(S, T | G) = uniform", "assume S, T independent given G"),
        ("P(S | G) = uniform\nP(T | S) = uniform", "assume T depends on S"),
    ],
)
def test_silent_independence_is_refused_with_the_line_that_mends_it(tables, line):
    text = f"class G in 0..1\nfeature S, T in 0..1\nP(G) = uniform\n{tables}\n"
    with pytest.raises(exactbayes.ModelError, match=f"`{line}`"):
        exactbayes.loads(text)
    assert exactbayes.loads(text + line).query("P(G=1 | T=1)") == Fraction(1, 2)


def test_the_chains_order_is_noted_only_where_it_matters():
    text = f"class G\nfeature S, T, U\n{DATA}\n"
    assert exactbayes.loads(text).notes == ()
    assert exactbayes.loads(text + "assume naive\nsmooth all by 1").notes == ()
    assert exactbayes.loads(text + "smooth all by 1").notes[0].endswith("it is G, S, T, U")


@pytest.mark.parametrize("variable", ["G", "U"])
def test_declaration_order_is_never_read_as_cause(variable):
    with pytest.raises(exactbayes.QueryError, match="depends on"):
        exactbayes.loads(f"class G\nfeature S, T, U\n{DATA}").query(f"P(S | do({variable}=1))")
