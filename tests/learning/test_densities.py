"""classify and evaluate, on models whose features have densities or endless counts."""

from pathlib import Path

import pytest
from scipy import stats

import exactbayes
from exactbayes.learning.classifier import Classifier

KINDS = "class Kind ~ {a: 1/4, b: 3/4}\n"
MIXED = """param c
feature Size, Calls
P(Size | Kind=a) = density(c * Size, 0 < Size < 1)
P(Size | Kind=b) = exponential(mean=1)
P(Calls | Kind=a) = poisson(2)
P(Calls | Kind=b) = geometric(1/3)
assume naive
"""
LEVEL = """feature Level as normal
P(Level | Kind=a) = normal(mean=0, sd=1)
P(Level | Kind=b) = normal(mean=1, sd=2)
"""


@pytest.fixture
def classified(cli):
    def rows(model, table, *options):
        Path("m.nb").write_text(KINDS + model, encoding="utf-8")
        Path("t.csv").write_text(table, encoding="utf-8")
        done = cli("classify", "m.nb", "t.csv", *options)
        assert done.exit_code == 0, done.output
        return [line.split(",") for line in done.stdout.splitlines()[1:]]

    return rows


def test_any_density_and_any_count_may_be_a_feature(classified):
    rows = classified(MIXED, "Size,Calls\n0.3,2\n2,1\n,0\n-1,1\n")
    a = 0.6 * stats.poisson.pmf(2, 2) / 4
    b = stats.expon.pdf(0.3) * stats.geom.pmf(2, 1 / 3) * 3 / 4
    assert float(rows[0][3]) == pytest.approx(a / (a + b), abs=1e-6)
    assert [row[2] for row in rows] == ["b", "b", "a", "(impossible)"]


@pytest.mark.parametrize(
    ("model", "given"),
    [
        (LEVEL + "variable Echo ~ normal(mean=Level, sd=1)", {"Level": "1", "Echo": "3"}),
        (LEVEL + "variable Echo ~ normal(mean=Level, sd=1)", {"Echo": "3"}),
        (LEVEL + "variable High ~ bernoulli(if(Level > 1, 0.9, 0.2))", {"High": "1"}),
        (LEVEL + "variable High ~ bernoulli(if(Level > 1, 0.9, 0.2))", {"Level": "2", "High": "1"}),
        (LEVEL + "define Capped = max(Level, 0)", {"Capped": "0"}),
        (MIXED + "define Both = Size + 1", {"Both": "1.5", "Calls": "1"}),
        (
            "feature (U, V) ~ normal(mean=(0, if(Kind=a, 0, 1)), sd=(1, 1), corr=1/2)",
            {"U": "1", "V": "2"},
        ),
        (
            "param p ~ beta(2, 1)\nfeature A, B ~ bernoulli(if(Kind=a, p, 1/2))\nassume naive",
            {"A": "1", "B": "1"},
        ),
    ],
)
def test_a_row_gets_the_answer_of_its_query(classified, model, given):
    table = f"{','.join(given)}\n{','.join(given.values())}\n"
    [row] = classified(model, table, "--reasons")
    conditions = ", ".join(f"{name}={cell}" for name, cell in given.items())
    loaded = exactbayes.loads(KINDS + model)
    expected = loaded.query(f"P(Kind=a | {conditions})")
    assert float(row[len(given) + 1]) == pytest.approx(float(expected), abs=1e-6)
    assert loaded.probability({"Kind": "a"}, given) == expected


def test_a_posterior_with_no_closed_form_is_rounded_even_if_exact(classified):
    model = "variable T ~ exponential(rate=2)\nfeature F ~ bernoulli(if(Kind=a, 1/(1 + T), 1/2))"
    [row] = classified(model, "F\n1\n", "--exact")
    mean = stats.expon(scale=1 / 2).expect(lambda t: 1 / (1 + t))
    assert row[2] == f"≈ {mean / (mean + 3 / 2):.6f}"


def test_a_normal_with_an_unobserved_child_is_still_worked_in_floats():
    setting = exactbayes.loads(KINDS + LEVEL + "define High = Level > 1").setting
    assert Classifier(setting, [setting.network.variables["Level"]])._has_bounds


def test_a_parameter_that_is_no_constant_needs_a_value(classified, cli):
    classified(MIXED, "Size\n1\n")
    model = KINDS + MIXED.replace("c * Size", "c + Size")
    Path("m.nb").write_text(model, encoding="utf-8")
    assert "need a value for c" in cli("classify", "m.nb", "t.csv").stderr


def test_evaluate_scores_such_a_model(classified, cli):
    classified(MIXED, "Kind,Size,Calls\na,0.5,0\nb,2,1\nb,0.5,0\nb,3,2\n")
    assert "3/4" in cli("evaluate", "m.nb", "t.csv", "--weight", "").stdout
