"""Piecewise formulas, normal tails and numbers that are known by their digits, in each format."""

import json
import math
from fractions import Fraction
from xml.etree import ElementTree

import pytest
import sympy
from scipy import optimize, stats

import exactbayes
from exactbayes.apps.python.results import python_value
from exactbayes.model.derivation import Equation, Grid
from exactbayes.numbers.arithmetic import INFINITY
from exactbayes.numbers.symbolic.closed import exp, number_of, square_root
from exactbayes.numbers.symbolic.functions import PI, inverse_erfc, log
from exactbayes.numbers.symbolic.monomials import VariableSymbol
from exactbayes.numbers.symbolic.normal_curve import normal_below
from exactbayes.numbers.symbolic.printing import sympy_text, term_of
from exactbayes.numbers.terms import (
    Actions,
    FormulaPiece,
    Identifier,
    Interval,
    PiecewiseFormula,
    Solution,
    State,
)
from exactbayes.output.render import markdown
from exactbayes.output.render.html import Html
from exactbayes.output.render.latex import typeset_steps
from exactbayes.output.render.mathml import TypesetHtml
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style
from exactbayes.output.render.text import step_lines
from exactbayes.program import ask

TEXT = TextPrinter(Style())
X = number_of(VariableSymbol("X"))
MODEL = """
variable Z, W ~ normal(mean=0, sd=1)
variable Life ~ exponential(rate=2)
variable Home ~ poisson(2)
variable Away ~ poisson(3)
variable Coin in {heads, tails} ~ uniform
param t
"""


def triangle(name="X"):
    x = number_of(VariableSymbol(name))
    rising = FormulaPiece(Solution(name, (Interval(0, 1, False, True),)), x)
    falling = FormulaPiece(Solution(name, (Interval(1, 2, False, False),)), 2 - x)
    return PiecewiseFormula((rising, falling), 0)


def equation(formula):
    return Equation((Identifier("f"), formula), result=True)


@pytest.fixture
def run(cli, tmp_path):
    def output(query, *options):
        (tmp_path / "m.nb").write_text(MODEL + query, encoding="utf-8")
        return cli("run", "m.nb", *options).output.strip()

    return output


def test_pieces_are_aligned_in_text():
    assert step_lines(equation(triangle()), TEXT) == [
        "f = X      if 0 < X <= 1",
        "    2 - X  if 1 < X < 2",
        "    0      otherwise",
    ]


def test_pieces_take_several_lines_of_a_table():
    grid = Grid(("Kind", "density"), ((State("a"), triangle()), (State("b"), 1)), 1)
    assert [line.rstrip() for line in step_lines(grid, TEXT)][2:] == [
        "a     X      if 0 < X <= 1",
        "      2 - X  if 1 < X < 2",
        "      0      otherwise",
        "b     1",
    ]
    assert "| a | X\u2003if 0 \\< X \\<= 1<br>2 - X" in markdown.block(grid, TEXT)


def test_pieces_are_cases_in_latex():
    [typeset] = typeset_steps([equation(triangle())], Style())
    assert r"\begin{cases} {X} & \text{if }0 < X \le 1 \\ {2 - X} &" in typeset


@pytest.mark.parametrize("writer", [Html(TEXT), TypesetHtml(Style())])
def test_a_name_stays_text_in_html(writer):
    formula = triangle("<b>&")
    for step in (equation(formula), Grid(("f",), ((formula,),))):
        tree = ElementTree.fromstring(writer.block(step).replace("<wbr>", ""))
        assert not list(tree.iter("b"))
        assert "<b>&" in "".join(tree.itertext())


def test_a_name_stays_text_in_latex():
    [typeset] = typeset_steps([equation(triangle(r"\input{x} & y"))], Style())
    assert r"\input" not in typeset
    assert typeset.count(" & ") == 4


def test_pieces_are_sympys_piecewise():
    value = python_value(triangle())
    assert sympy_text(value) == (
        "Piecewise((X, (X <= 1) & (X > 0)), (2 - X, (X > 1) & (X < 2)), (0, True))"
    )
    for read in (value, sympy.sympify(sympy_text(value))):
        assert [read.subs("X", x) for x in (-1, 1, 1.5, 2)] == [0, 1, 0.5, 0]


def test_a_piece_may_be_a_decision_or_infinite():
    cut = log(3)
    below, at = Interval(None, cut, False, False), Interval(cut, cut, True, True)
    pieces = (
        FormulaPiece(Solution("X", (below,)), Actions(("a",))),
        FormulaPiece(Solution("X", (at,)), Actions(("a", "b"))),
    )
    formula = PiecewiseFormula(pieces, INFINITY)
    assert TEXT.term(formula).startswith("a if X < log(3) (rounded: X < 1.098612); a or b (tie) if")
    assert sympy_text(python_value(formula)) == (
        "Piecewise((a, X < log(3)), ({a, b}, Eq(X, log(3))), (oo, True))"
    )


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (2 * log(Fraction(10, 9)), "2*log(10/9)"),
        (1 - exp(X / -2), "1 - exp(-X/2)"),
        (Fraction(260, 3) - 20 * square_root(1 + log(2)) / 3, "260/3 - 20*sqrt(1 + log(2))/3"),
        (12 * X * (1 - X).power(2), "12*X*(1 - X)^2"),
        (X.power(50) * (1 - X).power(60), "X^50*(1 - X)^60"),
        ((3 - 3 * X * X) / 4, "3*(1 - X^2)/4"),
        (X * exp(0 - X) + X * X * exp(0 - X), "(X^2 + X)*exp(-X)"),
        (exp((X - 3) * (X - 3) / -8) / square_root(8 * PI), "exp(-(X - 3)^2/8)/(2*sqrt(2*pi))"),
        (normal_below(0, 13, 2), "Φ(2/sqrt(13))"),
        (1 - exp(X) * X, "1 - X*exp(X)"),
        (normal_below(100, 225, X), "Φ((X - 100)/15)"),
        (100 + 15 * square_root(2) * inverse_erfc(Fraction(1, 20)), "100 + 15*Φ⁻¹(0.975)"),
        (square_root(2) * inverse_erfc(Fraction(39, 20)), "Φ⁻¹(0.025)"),
    ],
)
def test_a_formula_is_what_a_book_writes(number, text):
    assert TEXT.term(number) == text


@pytest.mark.parametrize(
    ("query", "text", "value"),
    [
        ("P(Z > 2)", "1 - Φ(2)", stats.norm.sf(2)),
        ("P(Z < 2)", "Φ(2)", stats.norm.cdf(2)),
        ("P(-1/2 < Z < 3/2)", "Φ(3/2) - Φ(-1/2)", stats.norm.cdf(1.5) - stats.norm.cdf(-0.5)),
        ("P(abs(Z) < 1)", "2*Φ(1) - 1", 2 * stats.norm.cdf(1) - 1),
        ("P(Z < 1, W < 1)", "Φ(1)^2", stats.norm.cdf(1) ** 2),
        ("P(Z > 10)", "1 - Φ(10)", stats.norm.sf(10)),
        ("P(Z > 13 | Z > 12)", "(1 - Φ(13))/(1 - Φ(12))", stats.norm.sf(13) / stats.norm.sf(12)),
        ("P(Z > 1 | Z < 2)", "1 - Φ(1)/Φ(2)", 1 - stats.norm.cdf(1) / stats.norm.cdf(2)),
    ],
)
def test_normal_tails_are_in_phi_but_for_json(run, query, text, value):
    assert f" = {text} ≈ " in " ".join(run(query).split())
    assert r"\Phi" in run(query, "--format", "latex")
    [row] = json.loads(run(query, "--format", "json"))["rows"]
    in_doubles = sympy.lambdify([], sympy.sympify(row["value"]), "math")()
    assert in_doubles == pytest.approx(value, rel=1e-9, abs=0)


@pytest.mark.long
@pytest.mark.parametrize(
    ("query", "digits", "kind"),
    [("P(Z > Life^2)", "0.377954", "Integral"), ("P(Home > Away)", "0.246989", "Sum")],
)
def test_a_number_with_no_closed_form_shows_only_its_digits(run, query, digits, kind):
    assert run(query) == run(query, "--exact") == f"{query} ≈ {digits}"
    assert rf"\approx {digits}" in run(query, "--format", "latex")
    [row] = json.loads(run(query, "--format", "json"))["rows"]
    assert kind in row["value"]
    for value in (sympy.sympify(row["value"]), exactbayes.loads(MODEL).query(query)):
        assert float(value.evalf(8)) == pytest.approx(float(digits), abs=1e-6)


def test_a_table_and_a_set_show_only_digits(run):
    assert "heads  ≈ 0.377954" in run("P(Z > Life^2 | Coin)")
    assert run("solve exp(-t) = t for t").endswith(": t ≈ 0.567143")
    assert run("solve exp(-t) < t for t").endswith(": t > 0.567143 (rounded)")
    [row] = json.loads(run("solve exp(-t) = t for t", "--format", "json"))["rows"]
    assert [float(root) for root in sympy.sympify(row["value"])] == [pytest.approx(0.56714329)]


def test_a_sign_comes_out_of_a_bracket():
    assert TEXT.term(term_of(sympy.sympify("1 + (-1 - 2*t)*exp(-t)"))) == "1 - (2*t + 1)*exp(-t)"


def test_sympy_finds_each_root_in_its_own_bracket(run):
    [row] = json.loads(run("solve exp(t) = 5 * t + 2 for t", "--format", "json"))["rows"]
    roots = sorted(map(float, sympy.sympify(row["value"])))
    assert roots == pytest.approx(
        [optimize.brentq(lambda t: math.exp(t) - 5 * t - 2, *ends) for ends in ((-1, 0), (1, 5))]
    )


def test_a_formula_rounds_its_integrals_and_keeps_their_variable_apart():
    program = exactbayes.loads(MODEL + "E(1/(1 + Life))")._program
    integral = ask(program.setting(), program.queries[0]).table.cells[()]
    formula = integral * number_of(VariableSymbol("x"))
    assert step_lines(equation(formula), TEXT) == ["f ≈ 0.722657*x"]
    assert sympy.Symbol("x") not in formula.to_sympy().atoms(sympy.Integral).pop().variables
    assert float(python_value(formula).subs("x", 2)) == pytest.approx(2 * 0.722657)


@pytest.mark.parametrize("form", ["text", "json", "latex"])
def test_too_many_digits_of_an_integral_are_refused(run, form):
    refusal = run("P(Z > Life^2)", "--digits", "500", "--format", form)
    assert "no closed form" in refusal
    assert "fewer digits" in refusal
