"""Exercises whose answers follow by hand from the book's rules."""

import json
import pickle
from fractions import Fraction as F
from pathlib import Path

import pytest

import exactbayes

TWO = "event A, B\nP(A) = 0.5\nP(B) = 0.42\n"
ILLNESS = "event D, T\nP(D) = 1%\nP(T | D) = 0.9\nP(not T | not D) = 0.95\n"


def ends(model, query):
    found = model.query(f"bounds {query}")
    return found.inf, found.sup


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        (TWO + "P(A or B) = 0.76", "P(A and not B)", F(17, 50)),
        (TWO + "P(A or B) = 0.76", "independent(A, B)", False),
        (TWO + "P(A, B) = 0.21", "independent(A, B)", True),
        (TWO + "assume A, B disjoint", "P(A or B)", F(23, 25)),
        (TWO + "assume A, B independent", "P(count(A, B) = 1)", F(1, 2)),
        (TWO + "define Both = A and B\nP(Both) = 0.1", "P(Both | A)", F(1, 5)),
        (TWO, "P(A and B) + P(A or B)", F(23, 25)),
        (
            TWO + "P(A, B) = 0.2\ndefine N = count(A, B)",
            "P(N)",
            {"0": F(7, 25), "1": F(13, 25), "2": F(1, 5)},
        ),
        (TWO, "E(count(A, B))", F(23, 25)),
        (TWO, "decide(A)", ["true", "false"]),
        (ILLNESS, "P(D | T)", F(2, 13)),
        (ILLNESS, "odds(D | T)", F(2, 11)),
        (ILLNESS, "LR(T | D vs not D)", 18),
        (ILLNESS, "decide(D | T)", ["false"]),
        ("event A, B\nassume A, B independent\nP(A) = 1/3\nP(A or B) = 1/2", "P(B)", F(1, 4)),
        (
            "event A, B\nassume A, B disjoint\nassume P(A) >= 0.1\nassume P(B) >= 0.1",
            "independent(A, B)",
            False,
        ),
        ("param p = 1/2\nevent A\nP(A) = p", "P(not A) where p = 1/5", F(4, 5)),
        ("event F[1..12]\nassume F independent\nP(F) = 1/10", "P(any(F))", 1 - F(9, 10) ** 12),
        (
            ILLNESS
            + "event U\nP(U | D) = 0.9\nP(U | not D) = 0.05\nassume T, U independent given D",
            "P(D | T, U)",
            F(36, 47),
        ),
        ("param bounds = 3\nparam event = 2", "bounds - event", 1),
    ],
)
def test_what_the_facts_fix(text, query, expected):
    model = pickle.loads(pickle.dumps(exactbayes.loads(text)))
    assert model.explain(query).value == expected
    assert model.explain(query).render("latex").count("&") > 0


@pytest.mark.parametrize(
    ("text", "query", "cause"),
    [
        (TWO, "P(A and B)", "from 0 to 21/50"),
        (TWO, "independent(A, B)", "do not settle"),
        ("event A, B\nP(A or B) = 0.9\ndefine N = count(A, B)", "decide(N)", "do not fix"),
        (TWO, "Var(A)", "needs variables with tables"),
        (TWO + "variable D ~ uniform(1..6)", "P(A, D=6)", "A is an event and D has a table"),
        (TWO + "variable D ~ bernoulli(if(A, 1, 0))", "P(A)", "cannot depend on the event A"),
        (TWO + "assume P(A | B) = P(A)", "P(A)", "only with a number"),
        (TWO + "assume P(A) * P(B) = 0.2", "P(A)", "not linear"),
        (TWO + "assume P(A, B) < 0.2", "P(A)", "cannot use `<`"),
        ("event A, B\nassume A, B independent\nP(A, B) = 1/6", "P(A)", r"give P\(A\) or P\(B\)"),
        ("event A[1..17]\nP(any(A)) = 1", "P(A[1])", "131,072 cells"),
        ("variable D ~ uniform(1..6)\nassume P(D=1) = 1/6", "P(D)", "events alone"),
        ("variable D[1..9] ~ uniform(1..6)", "bounds P(sum(D) > 30)", "the limit is 65,536"),
        ("variable W ~ poisson(2)", "bounds P(W > 1)", "list of states"),
    ],
)
def test_what_is_refused(text, query, cause):
    with pytest.raises(exactbayes.Error, match=cause):
        exactbayes.loads(text).query(query)


def test_the_health_example(health):
    assert ends(health, "P(G=1 | S=0, T=1)") == (F(8, 9), 1)
    assert ends(health, "P(G=1 | S=1, T=0)") == (0, F(4, 7))
    assert health.query("bounds decide(G | S=0, T=1)") == ["1"]
    assert health.query("bounds decide(G | S=1, T=0)") == ["1", "0"]
    [row] = json.loads(health.report("bounds P(G=1)").render("json"))["rows"]
    assert row["value"] == "Interval(4/5, 4/5)"


def test_hundreds_of_features_go_by_frechet():
    model = exactbayes.loads("""
        class C ~ {a: 1/2, b: 1/2}
        feature X[1..300] ~ bernoulli(if(C=a, 0.999, 0.998))
        assume naive
    """)
    # All hold from 0.7 to 0.999 of the time under a, and from 0.4 to 0.998 under b.
    given = ", ".join(f"X[{i}]=1" for i in range(1, 301))
    assert ends(model, f"P(C=a | {given})") == (F(700, 700 + 998), F(999, 999 + 400))


def test_a_draw_and_a_definition_still_hold():
    model = exactbayes.loads("draw A, B from 1..3\nvariable D ~ uniform(1..3)\ndefine S = A + B")
    assert ends(model, "P(S = 4)") == (F(1, 3), F(1, 3))
    assert ends(model, "P(A = D or B = D)") == (0, 1)


def test_the_working_goes_by_the_book():
    text = str(exactbayes.loads(TWO + "P(A or B) = 0.76").explain("P(A and not B)"))
    assert "P(A and B) = P(A) + P(B) - P(A or B) = 0.5 + 0.42 - 0.76 = 0.16" in text
    assert "by total probability" in str(exactbayes.loads(ILLNESS).explain("P(D | T)"))
    open_ended = exactbayes.loads("event A, B\nP(A | B) = 1/2").explain("bounds P(B)")
    assert str(open_ended).count("only approached") == 1


def test_the_working_names_what_the_tables_imply():
    model = exactbayes.loads("variable A, B ~ uniform(1..2)\nvariable C ~ bernoulli(A / 3)")
    for query in ("P(A=1, B=1, C=1)", "E(A * B * C)", "map(*)"):
        text = str(model.explain(query))
        assert "A and B are taken as independent" in text
        assert "C is taken as independent of B given A" in text


def test_a_venn_diagram_gives_each_region(cli):
    Path("two.nb").write_text(TWO)
    drawn = cli("graph", "two.nb").stdout
    assert "0 to<br/>21/50" in drawn
    assert "2/25 to<br/>1/2" in drawn


def test_facts_in_the_repl(cli):
    entries = TWO + "P(A or B) = 0.1\nP(A or B) = 0.76\nP(A) = 0.6\ncheck P(A and B) = 0.26\n"
    done = cli("repl", input=entries)
    assert "contradict" in done.stderr
    assert "replaces the fact about P(A)" in done.stderr
    assert done.stdout.strip().endswith("true")
