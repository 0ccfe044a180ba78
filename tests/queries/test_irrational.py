"""Exponentials, logarithms, roots and π, wherever arithmetic stands."""

import math
from fractions import Fraction
from pathlib import Path

import pytest

import exactbayes
from exactbayes.numbers.arithmetic import UndefinedError

DIE = "variable D ~ uniform(1..4)\n"
CLASSES = """
class C in {a, b}
feature F in {y, n}
P(C=a) = exp(-1)
P(F=y | C) = {a: pi/4, b: 1/sqrt(3)}
"""
POSTERIOR = 1 / (1 + (math.e - 1) / math.sqrt(3) / (math.pi / 4))


@pytest.mark.parametrize(
    ("model", "query", "value"),
    [
        ("", "log2(8) + log10(1/100) + 27^(2/3)", 10),
        ("", "2^log2(3) + 0^pi + 4^(-1/2)", Fraction(7, 2)),
        ("", "exp(-oo) + (1/2)^oo + oo^(-1/2) + 2^-oo", 0),
        ("", "min(exp(oo), log2(oo), sqrt(oo), 2^oo)", math.inf),
        ("param r = pi/2", "2 * r / pi", 1),
        ("param r\nvariable X ~ bernoulli(exp(-r))", "P(X=1) where r = log(4)", Fraction(1, 4)),
        ("variable Z ~ normal(mean=0, sd=6*sqrt(40))", "Var(Z)", 1440),
        ("param n = floor(pi)\nvariable X[1..n] ~ bernoulli(1)", "E(sum(X) + X[ceil(pi/2)])", 4),
        (DIE, "P(pi < D or D = pi)", Fraction(1, 4)),
        (DIE, "E(exp(log(D - 1)) | D > 1)", 2),
        (DIE + "define R = sqrt(D)", "E(R^2)", Fraction(5, 2)),
        (DIE + "define R = sqrt(D)", "P(R = sqrt(2) or R = 2)", Fraction(1, 2)),
        ("param pi = 1/3", "3 * pi", 1),
        ("variable pi, log ~ uniform(1..2)", "E(pi + log)", 3),
        ("variable X in {pi, e} ~ uniform", "P(X = pi)", Fraction(1, 2)),
    ],
)
def test_rational_answers(model, query, value):
    assert exactbayes.loads(model).query(query) == value


@pytest.mark.parametrize(
    ("model", "query", "value"),
    [
        (CLASSES, "P(C=a | F=y)", POSTERIOR),
        (DIE, "E(D^sqrt(2))", sum(d ** math.sqrt(2) for d in range(1, 5)) / 4),
        ("variable X ~ binomial(3, 1/pi)", "P(X=3)", math.pi**-3),
        ("variable X ~ poisson(log(2))", "P(X < sqrt(2))", (1 + math.log(2)) / 2),
        ("variable Z ~ normal(mean=0, sd=1)", "P(0 < Z < sqrt(2))", math.erf(1) / 2),
    ],
)
def test_irrational_answers(model, query, value):
    assert float(exactbayes.loads(model).query(query)) == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    "query", ["log(0)", "log(1 - sqrt(2))", "log(-oo)", "(-8)^(1/3)", "(-1)^pi", "0^-pi", "(-1)^oo"]
)
def test_what_is_undefined(query):
    with pytest.raises(UndefinedError):
        exactbayes.loads("").query(query)


def test_equal_values_of_a_definition_are_one_state():
    model = exactbayes.loads(DIE + "define Q = if(D < 3, 1/(1 + sqrt(2)), if(D=3, sqrt(2) - 1, 0))")
    assert list(model.query("P(Q)").values()) == [Fraction(1, 4), Fraction(3, 4)]


def test_solve_keeps_to_where_a_function_is_defined():
    model = exactbayes.loads("param t")
    assert str(model.query("solve log(t) < 0 for t")) == "Interval.open(0, 1)"
    assert str(model.query("solve t^(1/3) < 2 for t")) == "Interval.Ropen(0, 8)"
    with pytest.raises(exactbayes.QueryError):  # It holds at -2 too.
        model.query("solve t^t = 1/4 for t")


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("variable X ~ binomial(pi, 1/2)", "must be a whole number"),
        ("variable X ~ bernoulli(pi)", "pi"),
        ("param a = pi\nparam pi = 3", "must be a number"),
        ("variable X ~ bernoulli(e^-1)", "exp(x)"),
    ],
)
def test_refusals(model, words):
    with pytest.raises(exactbayes.Error) as caught:
        exactbayes.loads(model)
    assert words in str(caught.value)


def test_classify_serves_an_irrational_table_and_convert_refuses_it(cli):
    Path("m.nb").write_text(CLASSES)
    Path("rows.csv").write_text("F\ny\n")
    assert f"{POSTERIOR:.6f}" in cli("classify", "m.nb", "rows.csv").stdout
    assert "only fractions" in cli("convert", "m.nb", "m.bif").stderr
    assert not Path("m.bif").exists()
