"""Restating some rows changes those and no other, however the table was written."""

import json
from fractions import Fraction as F
from itertools import product

import pytest

PARENTS = "variable C ~ uniform(1..3)\nvariable D in {u, v} ~ uniform\n"
X = "variable X in {0, 1}\n"
TABLES = {
    "arithmetic": X + "P(X=1 | C, D) = C/5",
    "distribution": X + "P(X | C, D) = bernoulli(C/5)",
    "declaration": "variable X ~ bernoulli(C/5 + if(D=u, 0, 1/10))",
    "ranges": X + "P(X=1 | C=1, D) = 0.1\nP(X | C > 1, D) = {0: 0.8, 1: 0.2}",
    "sets": X + "P(X=1 | C in {1, 3}, D) = 0.1\nP(X=1 | C=2, D!=u) = 0.2\nP(X=1 | C=2, D=u) = 1",
    "columns": X + "P(X=1 | D, C<3) = {u: 0.1, v: 0.2}\nP(X=1 | C=3) = 0.3",
    "uniform": X + "P(X | C, D) = uniform",
    "loop": X + "P(X=1 | C=c, D) = c/7 for c in 1..3",
    "block": X + "probabilities {\n X=1\n C=1, D=u: 0.1\n C=3: 0.3\n else: 0.4\n}",
    "copy": X + "variable Y in {0, 1}\nP(Y=1 | C, D) = C/5\nP(X | C, D) = P(Y | C, D)",
}
RESTATED = {
    "P(X=1 | C=3, D=v) = 5/9": [(3, "v")],
    "P(X | D = u, C = 1) = {0: 4/9, 1: 5/9}": [(1, "u")],
    "P(X=1 | C>1, D=u) = 5/9": [(2, "u"), (3, "u")],
    "P(X | C=2, D) = bernoulli(5/9)": [(2, "u"), (2, "v")],
}
ROWS = list(product((1, 2, 3), "uv"))


@pytest.fixture
def answers(cli):
    def run(entries):
        done = cli("repl", "--format", "json", input=entries)
        assert "error" not in done.stderr, done.stderr
        return [F(json.loads(line)["rows"][0]["value"]) for line in done.stdout.splitlines()]

    return run


@pytest.mark.parametrize("restated", RESTATED)
@pytest.mark.parametrize("table", TABLES)
def test_only_the_restated_rows_change(answers, table, restated):
    every = "".join(f"P(X=1 | C={c}, D={d})\n" for c, d in ROWS)
    found = answers(f"{PARENTS}{TABLES[table]}\n{every}{restated}\n{every}")
    expected = [F(5, 9) if row in RESTATED[restated] else old for row, old in zip(ROWS, found)]
    assert found[len(ROWS) :] == expected


@pytest.mark.parametrize(
    "rows", ["P(X | C>1) = {a: 0.1, b: 0.2}", "P(X=a | C>1) = 0.1\nP(X=b | C>1) = 0.2"]
)
def test_one_cell_of_a_row_leaves_the_others(answers, rows):
    table = f"variable X in {{a, b, c}}\n{rows}\nP(X | C=1) = uniform\n"
    asked = "P(X=a | C=3) = 1/2\nP(X=a | C=3)\nP(X=b | C=3)\nP(X=a | C=2)\n"
    assert answers(PARENTS + table + asked) == [F(1, 2), F(1, 5), F(1, 10)]


def test_a_row_of_one_member_of_a_chain(answers):
    chain = "variable S[0..2] in 0..1\nP(S[0]=1) = 1\n"
    chain += "P(S[t] | S[t-1]) = bernoulli(1/4 + S[t-1]/2) for t in 1..2\n"
    asked = "P(S[2]=1 | S[1]=0) = 1/2\nP(S[2]=1 | S[1]=0)\nP(S[2]=1 | S[1]=1)\nP(S[1]=1)\n"
    assert answers(chain + asked) == [F(1, 2), F(3, 4), F(3, 4)]


@pytest.mark.parametrize(
    ("first", "second", "asked"),
    [
        ("P(A|B) = 1/2", "P(A | B) = 1/3", "P(A | B)"),
        ("P(A, B) = 1/2", "P( B and A ) = 1/3", "P(A, B)"),
        ("P(A or not B) = 1/2", "P((not B) or A) = 1/3", "P(A or not B)"),
        ("P(A=false) = 1/2", "P(A=true) = 1/3", "P(A)"),
        ("P(B | not A) = 1/2", "P(B | A=false) = 1/3", "P(B | not A)"),
        ("P(not A) = 1/2", "P(A) = 1/3", "P(A)"),
    ],
)
def test_a_fact_is_restated_however_it_is_spelt(answers, first, second, asked):
    assert answers(f"event A, B\n{first}\n{second}\n{asked}\n") == [F(1, 3)]
