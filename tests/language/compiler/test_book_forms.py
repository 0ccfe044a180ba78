"""Joint tables, lines on bare truths, and models of arrows alone."""

from fractions import Fraction as F
from itertools import product
from pathlib import Path

import pytest
from workings import checked_equations

import exactbayes

NAMES = "variable A, B, C in {0, 1}\n"
CELLS = {(0, 0): (F(1, 10), F(2, 10)), (0, 1): (F(3, 10), 0), (1, 1): (F(1, 4), F(3, 20))}
ROWS = "".join(f"A={a}, B={b}: {x} {y}\n" for (a, b), (x, y) in CELLS.items())
JOINT = f"joint {{\nC=0 C=1\n{ROWS}}}\n"
PAIR = "variable A, B in {0, 1}\njoint {\n%s\n}\n"
TRUTHS = "variable A, B in {true, false}\nP(A) = 1/4\n"
ARROWS = "variable A, B, C in {y, n}\nassume C depends on A, B\n"


def refusal(text, query="1"):
    with pytest.raises(exactbayes.Error) as caught:
        exactbayes.loads(text).query(query)
    return str(caught.value)


@pytest.mark.parametrize("names", [NAMES, "class C in {0, 1}\nfeature A, B in {0, 1}\n"])
def test_a_joint_table_is_the_joint_distribution(names):
    table = exactbayes.loads(names + JOINT + "smooth all by 1").query("P(A, B, C)")
    for a, b, c in product((0, 1), repeat=3):
        assert table[a, b, c] == CELLS.get((a, b), (0, 0))[c]


@pytest.mark.parametrize("query", ["P(C=1)", "P(A | C=0)", "P(A=1 or C=1 | B=1)", "P(S=1 | A)"])
def test_a_joint_table_is_worked_by_adding_cells(query):
    model = exactbayes.loads(NAMES + JOINT + "define S = B + C")
    assert "Adding cells" in str(model.explain(query))
    assert checked_equations(model, query)


def test_a_joint_table_takes_parameters_and_totals():
    model = exactbayes.loads(
        "param p\n"
        + PAIR % "B=0 B=1 total\nA=0: p (1/2 - p) 1/2\nA=1: 0 1/2 1/2\ntotal: p (1 - p) 1"
    )
    assert model.query("P(A=0 | B=1) where p = 1/4") == F(1, 3)
    assert str(model.query("solve P(B=0) > 1/4 for p")) == "Interval.Lopen(1/4, 1/2)"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PAIR % "B=0 B=1\nA=0: 0.5 0.2\nA=1: 0.1 0.1", "9/10, not 1"),
        (PAIR % "B=0 B=1\nA=0: 0.5 0.6\nA=1: 0 -0.1", "negative"),
        (PAIR % "B=0 B=1 total\nA=0: 0.5 0.5 0.9", "this row adds up to 1, not 9/10"),
        (PAIR % "B=0 B=1\nA=0: 0.5 0.5\ntotal: 0.5 0.4", "this column adds up to 1/2"),
        (PAIR % "B=0 A=1\n0.5 0.5", "of one variable"),
        (PAIR % "B=0 B=1\nB=0: 0.5 0.5", "along the top and down the side"),
        (PAIR % "B=0\nA=0: 0.5\nA=0: 0.5", "twice"),
        (PAIR % "B=0\nA=0: 0.5\nelse: 0.5", "no `else`"),
        (NAMES + "joint {\nC=0\nA=0: 0.5\nB=0: 0.5\n}", "the same variables"),
        (NAMES + JOINT + "P(A=0) = 1/2", "has a table already"),
        (NAMES + "P(A=0) = 1/2\n" + JOINT, "has a table already"),
        (NAMES + JOINT + "assume C depends on A, B", "A=1, B=0 has probability 0"),
        ("param p ~ beta(1, 1)\n" + PAIR % "B=0\nA=0: p\nA=1: (1 - p)", "has a prior"),
    ],
)
def test_faulty_joint_tables(text, words):
    assert words in refusal(text)


def test_a_joint_table_says_nothing_of_cause():
    text = PAIR % "B=0 B=1\nA=0: 0.1 0.2\nA=1: 0.3 0.4"
    assert "`do` needs causes" in refusal(text, "P(B=0 | do(A=0))")
    model = exactbayes.loads(text + "assume A depends on B")
    assert model.query("P(B=0 | do(A=0))") == F(2, 5)


def test_joint_is_still_a_name():
    model = exactbayes.loads("param joint = 2\nvariable X in {joint, loose} ~ uniform")
    assert model.query("joint * P(X=joint)") == 1


def test_only_a_joint_table_replaces_one(cli):
    typed = PAIR % "B=0\nA=0: 1" + "P(A=0) = 1/3\njoint {\nB=1\nA=0: 1/7\nA=1: 6/7\n}\nP(A=0, B=1)"
    done = cli("repl", input=typed)
    assert "check P(A=0) = 1/3" in done.stderr
    assert "= 1/7" in done.stdout


@pytest.mark.parametrize(
    "lines",
    [
        "P(B | A) = 1/2\nP(B | not A) = 1/6",
        "P(not B | A) = 1/2\nP(B | A=false) = sqrt(1/36)",
        "P(B | A) = if(A, 1/2, 1/6)",
    ],
)
def test_bare_truths(lines):
    assert exactbayes.loads(TRUTHS + lines).query("P(A=true | B=true)") == F(1, 2)


def test_a_named_state_leaves_bare_conditions_as_they_were():
    assert exactbayes.loads(TRUTHS + "P(B=true | A) = 1/3").query("P(B=true | not A)") == F(1, 3)


def test_restating_a_bare_truth_replaces_its_row_alone(cli):
    typed = TRUTHS + "P(B | A) = 1/2\nP(B | not A) = 1/6\nP(B | A) = 1\nP(B=true)"
    assert "= 3/8" in cli("repl", input=typed).stdout


def test_arrows_alone(cli):
    model = exactbayes.loads(ARROWS)
    assert model.query("separated(A, B) and not separated(A, B | C)")
    assert model.query("factorization()") == "P(A) P(B) P(C | A, B)"
    assert "C has no table" in refusal(ARROWS, "P(C)")
    assert "C has no table" in refusal(ARROWS + "P(A) = uniform")
    assert "cycle" in refusal(ARROWS + "assume A depends on C")
    Path("m.nb").write_text(ARROWS)
    assert "n1 -> n2" in cli("graph", "m.nb").stdout
