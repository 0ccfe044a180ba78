"""Endless families in the pictures, the editors, the REPL, sheets and the Python API."""

import pickle
import re
from fractions import Fraction
from pathlib import Path

import pytest

import exactbayes
from exactbayes.apps.editing import names
from exactbayes.apps.editing.analysis import Analysis
from exactbayes.apps.editing.page import Playground
from exactbayes.apps.pictures.plots.choosing import picture_of
from exactbayes.apps.pictures.plots.picture import Stroke
from exactbayes.apps.pictures.states import state_diagram
from exactbayes.base.errors import Source
from exactbayes.language.resolve.queries import read_query

MATRIX = "transitions Sky {\n  rain dry\n  rain: 1/2 1/2\n  dry: 1/4 3/4\n}\n"
SKY = "variable Sky[0..] in {rain, dry}\n" + MATRIX
RULE = (
    "define Purse[t] = if(Purse[t-1] in {0, 3}, Purse[t-1], Purse[t-1] + 2*Win[t] - 1) for t in 1.."
)
RUIN = f"variable Win[1..] ~ bernoulli(1/3)\ndefine Purse[0] = 1\n{RULE}\n"
WAIT = "define Wait = first(Purse[t] in {0, 3} for t in 0..)\n"


def moves(text, family):
    diagram = state_diagram(exactbayes.loads(text).setting, family)
    return {(diagram.states[a], diagram.states[b]): chance for a, b, chance in diagram.arrows}


def saved(text):
    Path("m.nb").write_text(text, encoding="utf-8")
    return "m.nb"


@pytest.mark.parametrize("end", ["", "5"])
def test_a_matrix_is_drawn_for_an_endless_or_a_finite_family(end):
    assert moves(SKY.replace("0..", f"0..{end}"), "Sky") == {
        ("rain", "rain"): "1/2",
        ("rain", "dry"): "1/2",
        ("dry", "rain"): "1/4",
        ("dry", "dry"): "3/4",
    }


def test_a_defined_chain_has_the_states_that_it_reaches():
    assert moves(RUIN.replace("1/3", "p") + "param p", "Purse") == {
        ("0", "0"): "1",
        ("1", "0"): "1 - p",
        ("1", "2"): "p",
        ("2", "1"): "1 - p",
        ("2", "3"): "p",
        ("3", "3"): "1",
    }


def test_a_state_holds_all_that_the_next_step_needs():
    text = """variable X[0..1] ~ bernoulli(1/2)
variable X[2..] in {0, 1}
P(X[t]=1 | X[t-2]) = {0: 1/3, 1: 1} for t in 2.."""
    found = moves(text, "X")
    assert found["X[t]=1, X[t-1]=0", "X[t]=0, X[t-1]=1"] == "2/3"
    assert len(found) == 6


@pytest.mark.parametrize(
    ("text", "family", "message"),
    [
        (SKY, "Skye", "did you mean Sky"),
        (RUIN.replace("{0, 3}", "{0}"), "Purse", "over 60 states"),
        ("variable D[1..3] ~ uniform(1..6)", "D", "do not follow one matrix"),
        ("variable X[1..] ~ bernoulli(1/2)\ndefine Y[t] = t * X[t] for t in 1..", "Y", "changes"),
        ("variable X[k, 1..] ~ bernoulli(1/2) for k in {a, b}", "X", "as in X[a, t]"),
    ],
)
def test_a_diagram_that_cannot_be_drawn_says_why(cli, text, family, message):
    result = cli("graph", saved(text), "--states", family)
    assert result.exit_code
    assert message in result.stderr


@pytest.mark.parametrize("kind", ["dot", "mermaid"])
def test_a_state_stays_text(cli, kind):
    model = saved(SKY.replace("rain", '"<i>|a"'))
    drawn = cli("graph", model, "--states", "Sky", "--format", kind).stdout
    assert "n0 --" in drawn or "n0 -> n1" in drawn
    assert "<i>" not in drawn


def test_the_network_is_drawn_as_its_start_and_its_rule(cli):
    drawn = cli("graph", saved(RUIN)).stdout
    shown = re.findall("<b>(.*?)</b>", drawn)
    edges = {(shown[int(a)], shown[int(b)]) for a, b in re.findall(r"n(\d) -> n(\d)", drawn)}
    assert edges == {("Purse[0]", "Purse[t-1]"), ("Purse[t-1]", "Purse[t]"), ("Win[t]", "Purse[t]")}


def test_a_plot_has_a_line_for_each_value_from_the_first_step():
    picture = picture_of(exactbayes.loads(RUIN).setting, read_query("P(Purse[t]) for t in 0..2"))
    assert [entry.text for entry in picture.legend] == [f"Purse={n}" for n in range(4)]
    lines = [[y for _, y in shape.points] for shape in picture.shapes if type(shape) is Stroke]
    assert lines == [[0, 2 / 3, 2 / 3], [1, 0, 2 / 9], [0, 1 / 3, 0], [0, 0, 1 / 9]]


@pytest.mark.parametrize(
    "command",
    ["convert m.nb m.bif", "query m.nb --all", "classify m.nb d.csv", "evaluate m.nb d.csv"],
)
def test_what_needs_every_variable_is_refused(cli, command):
    saved(RUIN + "class C ~ bernoulli(1/2)")
    Path("d.csv").write_text("C,Win[1]\n0,1\n", encoding="utf-8")
    result = cli(*command.split())
    assert result.exit_code
    assert "give Win an upper end" in result.stderr


def test_the_python_api_serves_any_step_and_survives_pickling():
    model = pickle.loads(pickle.dumps(exactbayes.loads(SKY)))
    assert list(model.variables) == ["Sky[0]", "Sky[t]"]
    assert model.variables["Sky[t]"].parents == ("Sky[t-1]",)
    expected = Fraction(1, 3) + Fraction(2, 3) / 4**500
    assert model.probability({"Sky[500]": "rain"}, {"Sky[0]": "rain"}) == expected
    assert "t-1" in model._repr_latex_()
    for refused in (model.posteriors, lambda: model.probability("Sky")):
        with pytest.raises(exactbayes.Error, match="Sky"):
            refused()


def test_hover_shows_the_start_and_the_rule():
    page = Playground()
    page.read(text := RUIN + WAIT + SKY)

    def hover(word):
        return page.meaning(text[: text.index(word) + 1])

    assert "define Purse[0] = 1" in hover("Purse")
    assert RULE in hover("Purse")
    assert re.search(r"\nSky\[t-1\] +Sky\[t\]=rain", hover("Sky"))
    assert hover("Wait") == WAIT.strip()
    assert [diagram["title"] for diagram in page.diagrams(30)] == ["Purse", "Sky"]


@pytest.mark.parametrize("old", ["Sky", "Wait", "Purse"])
def test_renaming_reaches_every_use(old):
    analysis = Analysis(Source("", text := RUIN + WAIT + SKY + "E(Wait)\n"))
    edits = names.renamed(analysis, names.word_at(analysis, text.index(old)), "New")
    assert len(edits) == text.count(old)


@pytest.mark.parametrize(("old", "new"), [("1/3", "1/4"), ("{0, 3}, P", "{0, 3, 2}, P")])
def test_an_edit_to_a_rule_changes_every_key(old, new):
    def keys(model):
        text = model + WAIT + "E(Wait)\nP(Purse[9]=0)\nlong_run E(Purse[t])\n"
        return {question.key for question in Analysis(Source("", text)).questions}

    assert keys(RUIN).isdisjoint(keys(RUIN.replace(old, new)))


@pytest.mark.parametrize(
    ("entries", "answer"),
    [
        (SKY + MATRIX.replace("1/4 3/4", "1/2 1/2") + "long_run P(Sky[t]=rain)", "= 1/2"),
        (RUIN + "variable Win[1..] ~ bernoulli(1/2)\nlong_run P(Purse[t]=3)", "= 1/3"),
        (RUIN + "define Purse[n] = Purse[n-1] for n in 1..\nE(Purse[50])", "= 1"),
        (SKY.replace("0..", "0..3") + SKY + "long_run P(Sky[t]=rain)", "= 1/3"),
        (SKY + "variable Sky[0..3] in {rain, dry}\nP(Sky[1]=dry | Sky[0]=dry)", "= 3/4"),
    ],
)
def test_restating_replaces_a_rule_at_every_step(cli, entries, answer):
    result = cli("repl", input=entries)
    assert "this replaces" in result.stderr
    assert "error" not in result.stderr
    assert answer in result.stdout


def test_a_family_is_dropped_with_its_rule(cli):
    result = cli("repl", input=SKY + RUIN + WAIT + ":drop Wait\n:drop Purse\n:drop Sky\n:show")
    assert result.stdout.split() == "1 variable Win[1..] ~ bernoulli(1/3)".split()


@pytest.mark.parametrize(
    "prose", ["", "## The weather follows this matrix.\n##\n## {transitions}\n"]
)
def test_a_sheet_prints_the_matrix(cli, prose):
    text = "param p = 1/2 vary {1/2, 1/5}\n" + SKY.replace("1/2 1/2", "p (1-p)")
    model = saved(f"{text}{prose}long_run P(Sky[t]=rain)\n")
    assert cli("sheet", model, "-o", "s.md", "--show", "answers").exit_code == 0
    sheet = Path("s.md").read_text(encoding="utf-8")
    assert "| dry | 1/4 | 3/4 |" in sheet
    assert "**Answer:** 1/3" in sheet
