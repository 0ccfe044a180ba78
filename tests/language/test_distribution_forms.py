"""Intervals, joint declarations and copies of a density, as they are expanded."""

import pytest

from exactbayes.base.errors import Source
from exactbayes.language.expand.statements import expand
from exactbayes.language.syntax.nodes import INTERVAL, Group, Literal, names_in
from exactbayes.language.syntax.parser import parse
from exactbayes.language.syntax.statements import Declare, Line, Unreadable


def expanded(text, kind=Line):
    statements = expand(parse(Source("m", text)), {}).statements
    return [statement for statement in statements if isinstance(statement, kind)]


def subjects(line):
    return [name.text for name in line.target.arguments]


@pytest.mark.parametrize("start", ["variable X ~", "param p ~", "P(X | C=a) =", "feature (X) ~"])
def test_square_brackets_are_an_interval(start):
    call = expanded(f"{start} uniform[-1/2, 2 * W[1]]", object)[-1].value
    assert (call.function.text, call.span.text) == (INTERVAL, "uniform[-1/2, 2 * W[1]]")
    assert [name.text for name in names_in(call)] == ["W[1]"]


def test_an_interval_takes_indices():
    _, line = expanded("variable X[i] ~ uniform[i, X[i-1]] for i in 1..2")
    low, high = line.value.arguments
    assert (type(low), low.value, high.text) == (Literal, 2, "X[1]")


def test_brackets_make_one_line():
    text = "feature (H[i], W[i]) ~ normal(mean=(68, i), sd=(3, 25), corr=0.6) for i in 1..2"
    assert [len(statement.names) for statement in expanded(text, Declare)] == [1] * 4
    lines = expanded(text)
    assert list(map(subjects, lines)) == [["H[1]", "W[1]"], ["H[2]", "W[2]"]]
    assert lines[1].is_open
    assert type(lines[1].value.arguments[0].right) is Group


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("variable A, B ~ density(2 * A, 0 < A < 1)", "density(2 * B, 0 < B < 1)"),
        ("variable T[1..3] ~ density(2*T, 0 < T < 1)", "density(2*T[3], 0 < T[3] < 1)"),
        ("variable T[1..3] ~ density(1, 0 < abs(T[1]) < 1)", "density(1, 0 < abs(T[3]) < 1)"),
        ("variable T[i] ~ density(i, T[i-1] < T) for i in 1..2", "density(2, T[1] < T[2])"),
        ("variable (U[i], V[i]) ~ density(2, V < U) for i in 1..2", "density(2, V[2] < U[2])"),
        ("variable (U, V) ~ density(k * (U - V), V < U)", "density(k * (U - V), V < U)"),
    ],
)
def test_a_density_is_in_the_variables_that_it_is_given_to(text, last):
    density = expanded(text)[-1].value
    assert density.span.text == last
    [written] = expanded(f"variable Other ~ {last}")
    assert [n.text for n in names_in(density)] == [n.text for n in names_in(written.value)]


def test_a_joint_density_without_its_brackets_is_refused():
    [refused] = expanded("variable X, Y ~ density(X + Y, 0 < X < 1, 0 < Y < 1)", Unreadable)
    assert "variable (X, Y)" in str(refused.error)
