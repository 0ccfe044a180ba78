"""What has no value, such as 1/0 or a row with no cases, matters only where it can occur."""

from fractions import Fraction as F
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import mean
from strategies import events, with_an_empty_row

import exactbayes

DICE = exactbayes.loads("variable X, Y in 0..9\nP(X, Y) = uniform")
CASES = list(product(range(10), repeat=2))


@pytest.mark.parametrize(
    ("query", "event", "condition"),
    [
        ("P(X/Y > 1 | Y > 0)", lambda x, y: x > y, lambda x, y: y > 0),
        ("P(X/Y > 1/2 | X < Y)", lambda x, y: 2 * x > y, lambda x, y: x < y),
        ("P(Y > 0 and X/Y > 1)", lambda x, y: x > y > 0, lambda x, y: True),
        ("P(Y = 0 or X/Y > 1)", lambda x, y: x > y or not y, lambda x, y: True),
        ("P(X=4 | X/Y = 2, Y != 0)", lambda x, y: x == 4, lambda x, y: x == 2 * y > 0),
        ("P(X/(X - Y) + Y > 5 | X != Y)", lambda x, y: F(x, x - y) + y > 5, lambda x, y: x != y),
        ("E(X * Y^-1 | X < Y)", F, lambda x, y: x < y),
    ],
)
def test_a_division_by_zero_that_is_ruled_out(query, event, condition):
    values = [event(*case) for case in CASES if condition(*case)]
    assert DICE.query(query) == F(sum(values), len(values))


@pytest.mark.parametrize(
    "query",
    [
        "P(X/Y > 1)",
        "P(Y > 0 | X/Y > 1)",
        "Var(X/Y | X > 0)",
        "independent(X/Y, X)",
        "map(X | 1/Y>0)",
    ],
)
def test_a_division_by_zero_that_can_occur(query):
    with pytest.raises(exactbayes.QueryError, match="division by zero where Y is 0"):
        DICE.query(query)


def test_it_spoils_only_its_own_row_and_any_shared_work():
    table = DICE.query("P(X/Y > 1 | Y)")
    assert (table[0], table[4]) == (None, F(1, 2))
    with pytest.raises(exactbayes.QueryError, match="division by zero"):
        exactbayes.loads(DICE.text + "\ndefine R = X/Y")


EMPTY_ROW = """
variable B in {x, y}
variable C in {u, v}
variable D in {0, 1}
P(B=x) = 1/2
N(C | B=x) = {u: 1, v: 3}
P(D=1 | C) = 1/3
"""


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("P(C=u or C=v)", 1),
        ("P(C in {u, v} | B=y)", 1),
        ("P(B=y or C=u)", F(5, 8)),
        ("P(B=y and (C=u or C=v))", F(1, 2)),
        ("P(D=1 | B=y, C in {u, v})", F(1, 3)),
        ("E(D)", F(1, 3)),
    ],
)
def test_an_answer_that_is_the_same_whatever_an_empty_row_holds(query, expected):
    assert exactbayes.loads(EMPTY_ROW).query(query) == expected


@pytest.mark.long
@given(with_an_empty_row(), st.data())
def test_an_answer_is_given_just_if_no_filling_of_an_empty_row_changes_it(case, data):
    text, fillings = case
    (asked, event), (given_text, condition) = (data.draw(events(fillings[0])) for _ in range(2))
    answers = {mean(nodes, event, condition) for nodes in fillings}
    try:
        assert {exactbayes.loads(text).query(f"P({asked} | {given_text})")} == answers
    except exactbayes.QueryError:
        # A condition whose own probability rests on the row is refused too.
        masses = {mean(nodes, condition) for nodes in fillings}
        assert len(answers) > 1 or None in answers or len(masses) > 1


@pytest.mark.parametrize(
    ("kind", "observed"), [("normal", "2"), ("words", '"1 3"'), ("word_set", '"3"')]
)
def test_a_class_with_no_cases_is_harmless_at_prior_zero(kind, observed):
    body = f"feature X as {kind}\nassume naive\ndata {{\nC,X\na,1\na,3\nb,3\nb,1\nb,5\n}}"
    query = f"P(C=a | X={observed})" if kind != "words" else 'P(C=a | X="3")'
    expected = exactbayes.loads(f"class C in {{a, b}}\n{body}").query(query)
    assert 0 < expected < 1
    model = exactbayes.loads(f"class C in {{a, none, b}}\n{body}")
    assert model.query(query) == expected
    assert "C=none) has no" not in str(model.explain(query))
    with pytest.raises(exactbayes.QueryError, match=r"P\(X \| C=none\), which has no cases"):
        exactbayes.loads(f"class C in {{a, none, b}}\nP(C) = uniform\n{body}").query(query)


@pytest.mark.filterwarnings("ignore:1 row")
def test_classify_marks_a_row_that_rests_on_a_class_with_no_cases(cli):
    body = "feature X as normal\nassume naive\ndata {\nC,X\na,1\na,3\nb,4\nb,6\n}"
    Path("new.csv").write_text("X\n1\n")
    for prior, expected in (("", "a"), ("P(C) = uniform", "(undefined)")):
        model = exactbayes.loads(f"class C in {{a, b, none}}\n{prior}\n{body}")
        assert model.classify("new.csv")[0]["predicted"] == expected
    Path("d.csv").write_text("C,X\na,1\na,3\nb,\n")
    with pytest.raises(
        exactbayes.DataError, match=r"P\(X \| C=b\) has no variance: it has 0 cases"
    ):
        exactbayes.learn("d.csv", "C", normal="X")
