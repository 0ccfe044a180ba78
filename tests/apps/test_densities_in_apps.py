"""Continuous variables in editors, graphs, sheets, network files and the Python API."""

import json
import pickle
import re
from fractions import Fraction
from html import unescape
from pathlib import Path

import pytest

import exactbayes
from exactbayes.apps.editing.analysis import Analysis
from exactbayes.apps.editing.completion import completions
from exactbayes.apps.editing.names import meaning, word_at
from exactbayes.base.errors import Source

MODEL = """param c
variable Coin ~ bernoulli(1/2)
variable X ~ density(c * (1 - X^2), -1 < X < 1)
variable (H, W) ~ normal(mean=(68, 150 + Coin), sd=(3, 25), corr=0.6)
variable Share ~ beta(2, 3)
variable Y ~ uniform[0, Share]
variable Heads ~ binomial(3, Share)
"""


@pytest.fixture
def run(cli):
    def output(command, text, *options):
        Path("m.nb").write_text(text, encoding="utf-8")
        return cli(command, "m.nb", *options).output

    return output


@pytest.mark.parametrize(
    ("word", "told"),
    [("W)", "corr=0.6"), ("Y ~", "Y, a real number"), ("uniform", "between the ends")],
)
def test_hovering_tells_of_a_density(word, told):
    analysis = Analysis(Source("", MODEL))
    assert told in meaning(analysis, word_at(analysis, MODEL.index(word)))


@pytest.mark.parametrize("line", ["variable T ~ ", "param rate ~ "])
def test_densities_are_offered_after_a_tilde(line):
    _, choices = completions(Analysis(Source("", MODEL)).network, line, True)
    assert {"gamma(", "density(", "uniform["} <= {choice for choice, _ in choices}


def test_a_graph_has_numeric_parents_and_joins_a_joint_density(run):
    edges = re.findall(r"n\d \S+ n\d", run("graph", MODEL, "--format", "mermaid"))
    assert edges == ["n0 --> n2", "n0 --> n3", "n4 --> n5", "n4 --> n6", "n2 -.- n3"]


def test_a_factorization_has_numeric_parents():
    assert "P(Y | Share) P(Heads | Share)" in exactbayes.loads(MODEL).query("factorization()")


def test_all_says_what_it_leaves_out(run):
    assert "leaves out X, H, W, Share and Y" in run("query", MODEL, "--all")


def test_a_network_file_cannot_hold_a_density(run):
    assert "X is continuous, which a network file cannot hold" in run("convert", MODEL, "m.bif")


def test_a_sheet_gives_densities_in_words(run):
    run("sheet", MODEL + "c", "-o", "s.md")
    sheet = Path("s.md").read_text(encoding="utf-8").replace("`", "")
    assert "X has the density c × (1 - X^2) if -1 < X < 1, and 0 otherwise." in sheet
    assert "Y has the uniform density from 0 to Share." in sheet
    assert not re.search(r"param |density\(|uniform\W*\[|normal\(|beta\(", sheet)


def test_a_sheet_prints_an_interval_that_its_prose_leaves_out(run):
    problem = "variable T ~ uniform[0, 17]\n## A bus comes. Is it over 3 minutes?\nP(T > 3)"
    run("sheet", problem, "-o", "s.md")
    assert "from `0` to `17`" in Path("s.md").read_text(encoding="utf-8")


def test_a_sheet_expects_irrational_answers_and_a_normal_tables(run):
    problem = """variable Z ~ normal(mean=100, sd=15)
variable Life ~ exponential(rate=2)
P(Z > 120)
E(1/(1 + Life))"""
    run("sheet", problem, "-o", "s.html")
    page = Path("s.html").read_text(encoding="utf-8")
    tail, mean = (json.loads(unescape(m)) for m in re.findall(r'data-expects="([^"]*)"', page))
    assert Fraction("0.0918") in map(Fraction, tail["tabled"])
    assert float(Fraction(mean["value"])) == pytest.approx(0.722657233776445)


def test_python_measures_and_pickles():
    model = exactbayes.loads(MODEL)
    assert model.variables["Y"].parents == ("Share",)
    assert model.probability({"Heads": 3}, {"Share": 0.25}) == Fraction(1, 64)
    assert model.probability({"Heads": 3}, "Share") == model.query("P(Heads=3 | Share)")
    copy = pickle.loads(pickle.dumps(model))
    assert copy.query("c + E(Y)") == Fraction(3, 4) + Fraction(1, 5)
