import re
from fractions import Fraction

import pytest
from click.testing import CliRunner

import exactbayes
from exactbayes.apps.cli.main import commands

MODEL = """
variable A in {"1/3", b}
variable B in {y, n}
param p = 1/3
P(A="1/3") = p
P(B=y | A) = {"1/3": 2/7, b: 1/11}
"""
LONG = MODEL.replace("2/7", "2000003/7000001")


def shown(query, format="text", model=MODEL, **options):
    return exactbayes.loads(model).report(query).render(format, **options)


@pytest.mark.parametrize(
    ("query", "ending"),
    [
        ("P(A=b)", " ≈ 0.667"),
        ("1/8", " = 0.125"),
        ("1/16", " ≈ 0.062"),
        ("6/2", " = 3"),
        ("sqrt(2)", " ≈ 1.414"),
        ("1/3^20", " ≈ 2.87e-10"),
        ("1 - 1/30000", " ≈ 0.99997"),
        ("P(A=b) where p = 1/7", ": ≈ 0.857"),
        ("solve P(A=b) = 1/3 for p", ": p ≈ 0.667"),
        ("solve P(A=b) > 1/2 for p", ": 0 <= p < 0.5"),
        ("solve P(A=b) > 1/3 for p", ": 0 <= p < 0.667 (rounded)"),
        ("solve abs(p - 1/3) < 1/100000 for p", ": 0.33332 < p < 0.33334 (rounded)"),
    ],
)
def test_only_what_is_rounded_says_so(query, ending):
    assert shown(query, digits=3, decimals=True) == query + ending


def test_bounds():
    model = "event A, B\nP(A) = 2/3\nP(B) = 1/2"
    assert shown("bounds(P(A and B))", model=model, decimals=True).endswith("≈ 0.166667 to 0.5")


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_no_fraction_is_left_but_a_label(format):
    text = shown("explain P(A | B=y)", format, decimals=True)
    assert "0.611111" in text
    assert set(re.findall(r"\d+/\d+", text)) == {"1/3"}
    assert not re.search(r"frac\{\d+\}\{\d+\}", text)


def test_latex_marks_a_rounded_value_after_a_colon():
    assert r"\approx 0.857143" in shown("P(A=b) where p = 1/7", "latex", decimals=True)


def test_a_line_adds_up():
    dice = "variable D, F ~ uniform(1..6)"
    text = shown("explain E(max(D, F))", model=dice, digits=2, decimals=True)
    products = re.findall(r"(\d) × (0\.\d+)", text)
    assert len(products) == 6
    assert round(sum(int(k) * Fraction(p) for k, p in products), 2) == round(Fraction(161, 36), 2)


@pytest.mark.parametrize(
    ("query", "format"), [("formula P(B=y)", "text"), ("explain P(A | B=y)", "json")]
)
def test_formulas_and_json_stay_exact(query, format):
    assert shown(query, format, decimals=True) == shown(query, format)


def test_exact_conflicts():
    with pytest.raises(exactbayes.Error, match="not both"):
        shown("1/3", exact=True, decimals=True)
    result = CliRunner().invoke(commands, ["repl", "--exact", "--decimals"])
    assert result.exit_code == 2
    assert "not both" in result.output


def test_the_repl_switches():
    entries = ":decimals\n2/6\n:decimals off\n2/6\n:decimals of\n"
    output = CliRunner().invoke(commands, ["repl"], input=entries).output
    assert output.index("2/6 ≈ 0.333333") < output.index("2/6 = 1/3")
    assert "takes `on` or `off`" in output


@pytest.mark.parametrize("query", ["sensitivity(P(A=b | B=y))", "sensitivity(decide(A | B=y))"])
def test_sensitivity_rounds_only_long_fractions(query):
    assert "2/7" in shown(query)
    assert "rounded" not in shown(query)
    assert "2000003/7000001" not in shown(query, model=LONG)
    assert "--exact" in shown(query, model=LONG)
    assert "2000003/7000001" in shown(query, model=LONG, exact=True)
    assert r"\mid" in shown(query, "latex").partition("midrule")[2].partition("bottomrule")[0]
