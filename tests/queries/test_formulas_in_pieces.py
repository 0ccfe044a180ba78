"""Answers that are formulas in a bare condition, or in a parameter that is compared."""

import json
import re

import pytest
import sympy

import exactbayes

MODEL = exactbayes.loads("""
variable X ~ uniform[0, 1]
variable Y ~ uniform[0, X]
variable U ~ uniform[0, 2]
variable A, B ~ normal(mean=0, sd=1)
variable C ~ normal(mean=2 * A + B + 1, sd=1)
variable Bus ~ uniform[0, 10]
define Paid = min(max(Bus - 2, 0), 5)
variable Eggs ~ poisson(3)
variable Chicks ~ binomial(Eggs, 1/2)
variable Rolls ~ geometric(1/6)
param p ~ beta(1, 1)
variable Heads ~ binomial(19, p)
class Kind ~ {a: 1/2, b: 1/2}
feature Size
P(Size | Kind=a) = density(2 * Size, 0 < Size < 1)
P(Size | Kind=b) = uniform[0, 2]
param t, r
variable Wait ~ exponential(rate=r)
""")


def record(query):
    return json.loads(MODEL.report(query).render("json"))


def pieces(query):
    return [(piece["where"], piece["value"]) for piece in record(query)["rows"][0]["pieces"]]


@pytest.mark.parametrize(
    ("query", "formula", "remark"),
    [
        ("E(Y | X)", "X/2", "This holds for 0 <= X <= 1."),
        ("Var(Y + 1 | X)", "X**2/12", "X <= 1."),
        ("E(Y + 1 | X)", "X/2 + 1", "X <= 1."),
        ("E(X | Y)", "(Y - 1)/log(Y)", "This holds for 0 < Y < 1."),
        ("median(Y | X)", "X/2", "This holds for 0 < X <= 1."),
        ("E(C | A, B)", "2*A + B + 1", None),
        ("E(A | C)", "(C - 1)/3", None),
        ("E(Heads | p)", "19*p", "This holds for 0 <= p <= 1."),
        ("E(Chicks | Eggs)", "Eggs/2", "Eggs is a whole number."),
        ("E(Eggs | Chicks) - E(Eggs)", "Chicks - 3/2", "This holds for Chicks >= 0."),
        ("E(exp(t * Rolls))", "exp(t)/(6 - 5*exp(t))", "It is finite only for t < log(6/5)."),
        ("E(exp(t * Wait)) where r = 2", "2/(2 - t)", "It is finite only for t < 2."),
    ],
)
def test_a_formula_in_one_piece_is_plain(query, formula, remark):
    found = record(query)
    names = {name: sympy.Symbol(name) for name in "ABC"}
    difference = sympy.sympify(found["rows"][0]["value"], names) - sympy.sympify(formula, names)
    assert sympy.simplify(difference) == 0
    remarks = [detail["remark"] for detail in found.get("details", ())]
    assert any(remark in text for text in remarks) if remark else not remarks


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "P(X < t)",
            [
                ("Interval.open(-oo, 0)", "0"),
                ("Interval.Ropen(0, 1)", "t"),
                ("Interval(1, oo)", "1"),
            ],
        ),
        ("P(Wait > t)", [("Interval.open(-oo, 0)", "1"), ("Interval(0, oo)", "exp(-r*t)")]),
        ("E(Bus | Paid)", [("{0}", "1"), ("Interval.open(0, 5)", "Paid + 2"), ("{5}", "17/2")]),
        (
            "P(Kind=a | Size)",
            [("Interval.Ropen(0, 1)", "4*Size/(4*Size + 1)"), ("Interval.Lopen(1, 2)", "0")],
        ),
        (
            "decide(Kind | Size)",
            [
                ("Interval.Ropen(0, 1/4)", ["b"]),
                ("{1/4}", ["a", "b"]),
                ("Interval.Lopen(1/4, 1)", ["a"]),
                ("Interval.Lopen(1, 2)", ["b"]),
            ],
        ),
        ("pdf(Y | X)", [("Interval.open(0, X)", "1/X")]),
    ],
)
def test_pieces(query, expected):
    assert pieces(query) == expected


@pytest.mark.long
@pytest.mark.parametrize("point", ["1/10", "1/4", "2/3", "1"])
@pytest.mark.parametrize("query", ["P(Y > 1/4 | X{})", "E(max(Y, U - 1) | X{}, Y + U > 1/2)"])
def test_a_formula_agrees_with_the_measurement(query, point):
    formula = sympy.sympify(record(query.format(""))["rows"][0]["value"])
    expected = sympy.sympify(record(query.format(f" = {point}"))["rows"][0]["value"])
    assert sympy.simplify(formula.subs("X", sympy.Rational(point)) - expected) == 0


def test_a_table_lists_the_values_of_every_piece():
    rows = record("P(if(Y > 1/2, 5, 3) | X)")["rows"]
    assert {row["at"]["value"]: row["pieces"][0]["value"] for row in rows} == {"3": "1", "5": "0"}


def test_a_density_whose_pieces_change_has_a_row_for_each_range():
    rows = record("pdf(U | U < t)")["rows"]
    assert {row["at"]["t"]: row["pieces"][0]["value"] for row in rows} == {
        "0 < t < 2": "1/t",
        "2 <= t": "1/2",
    }


def test_a_check_holds_on_every_piece_or_says_where_it_fails():
    assert MODEL.query("check P(X < t) + P(X > t) = 1") is True
    assert "That is for 0 < t < 1." in MODEL.report("check P(X < t) = P(X^2 < t)").render("text")


def test_the_working_goes_range_by_range():
    assert "Here 1/4 < X < 1." in MODEL.explain("P(Y > 1/4 | X)").render("text")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("E(Y | X, U)", "no formula in X and U was found"),
        ("P(floor(X + U) | X)", "no formula in X was found"),
        ("solve E(Y | X) = t for t", "X has no list of states, so it needs a value here"),
        ("map(Kind | Size)", "`map` needs a value for Size"),
        ("pdf(Paid | X)", "Paid has no density"),
        ("quantile(Eggs, t)", "needs a value for t"),
        ("E(Y | X, X)", "X is listed twice"),
    ],
)
def test_refusals(query, words):
    with pytest.raises(exactbayes.QueryError, match=re.escape(words)):
        MODEL.query(query)


def test_a_finite_model_still_asks_for_a_value():
    with pytest.raises(exactbayes.QueryError, match="needs a value for t"):
        exactbayes.loads("variable D ~ uniform(1..6)\nparam t").query("P(D < t)")


def test_a_bare_prior_is_the_same_name_outside_the_call():
    assert ": true" in MODEL.report("check E(Heads | p) = 19 * p").render("text")
    assert ": false" in MODEL.report("check E(Heads | p) = 18 * p").render("text")


def test_a_power_of_a_fraction_is_written_as_one():
    assert "1 - (5/6)^floor(Rolls)" in MODEL.report("cdf(Rolls)").render("text")
