import json
import subprocess
import sys
from fractions import Fraction as F
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import model_text, worlds
from strategies import networks

import exactbayes

ENDINGS = [".nb", ".bif", ".xml", ".net", ".xdsl", ".bif.gz"]
NAMES = [
    "a b",
    "a_b",
    "a-b",
    "table",
    "in",
    "--> */ % }",
    '"\\',
    " x\n",
    "喫煙",
    "１",
    "1",
    "1.0",
    "",
    "?",
    "'q'",
]


def converted(cli, text, *endings):
    Path("0.nb").write_text(text, encoding="utf-8")
    paths = ["0.nb", *(f"{step}{ending}" for step, ending in enumerate(endings, 1))]
    done = [cli("convert", *paths[step : step + 2], "--force") for step in range(len(endings))]
    assert [run.exit_code for run in done] == [0] * len(done), done[-1].output
    return exactbayes.load(paths[-1]), done[0].stderr


@settings(max_examples=25)
@given(networks(most=4), st.sampled_from([*ENDINGS, ".uai"]))
def test_the_fractions_come_back(cli, nodes, ending):
    model, _ = converted(cli, model_text(nodes), ending, ".nb")
    joint = model.probability([node.name for node in nodes])
    assert list(joint.values()) == [p for _, p in worlds(nodes)]


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_names_come_back(cli, ending):
    listing = ", ".join(map(json.dumps, NAMES))
    first, second = map(json.dumps, NAMES[:2])
    text = f"variable {listing} in {{{listing}}}\nP({listing}) = uniform"
    text = text.replace(f"P({first}, ", f"P({first} | {second}) = uniform\nP(")
    assert converted(cli, text, ending, ".nb")[0].variables == exactbayes.loads(text).variables


def test_rounding_is_announced_and_never_reaches_zero(cli):
    model, notes = converted(cli, "variable X in 0..1\nP(X=1) = (1/3)^900", ".bif")
    assert "1 row had to be rounded" in notes
    assert abs(model.query("P(X=1)") * 3**900 - 1) < F(1, 10**15)


def test_definitions_counts_and_parameters(cli, root):
    for example, query in (
        ("dice", "P(Sum | D[1] = D[2])"),
        ("screening", "P(Disease | Test, Retest)"),
        ("prevalence", "P(Test)"),
    ):
        text = (root / f"examples/{example}.nb").read_text()
        assert converted(cli, text, ".net")[0].query(query) == exactbayes.loads(text).query(query)
    assert "as words" in cli("convert", root / "examples/spam.nb", "spam.bif").stderr
    assert not Path("spam.bif").exists()


GAP = "variable B in {x, y}\nvariable C in {u, v}\nN(C | B=x) = {u: 2, v: 5}\n"


@pytest.mark.parametrize("ending", [*ENDINGS, ".uai"])
def test_a_row_with_no_cases_is_not_invented(cli, ending):
    Path("gap.nb").write_text(GAP + "P(B=x) = 1/3")
    done = cli("convert", "gap.nb", f"new{ending}")
    assert "P(C | B=y) has no cases" in done.stderr
    assert "`smooth C by 1`" in done.stderr
    assert (done.exit_code, Path(f"new{ending}").exists()) == (1, False)


def test_a_row_that_is_smoothed_or_cannot_occur_is_written(cli):
    smoothed, _ = converted(cli, GAP + "P(B=x) = 1/3\nsmooth C by 1", ".bif")
    assert smoothed.query("P(C=u)") == F(1, 3) * F(3, 9) + F(2, 3) * F(1, 2)
    assert converted(cli, GAP + "P(B=x) = 1", ".bif")[0].query("P(C=u)") == F(2, 7)


AWKWARD = """
variable "wet grass", Rain in {"<5", 2.5}
variable Hose in 0..2
P(Rain="<5") = 1/3
P(Hose) = {0: 1/7, 1: 1e-30}
probabilities {
  "wet grass"="<5"
  Rain="<5", Hose=0: 0.9
  Rain=2.5, Hose=2: 0.3
  else: 1/9
}
"""


@pytest.mark.peers
@pytest.mark.parametrize("ending", [".bif", ".bifxml", ".net", ".xdsl", ".uai"])
def test_pyagrum_loads_what_is_written(cli, ending):
    gum = pytest.importorskip("pyagrum")
    model, _ = converted(cli, AWKWARD, ending)
    network = gum.loadBN(f"1{ending}")
    assert network.size() == 3
    if ending not in (".uai", ".xdsl"):
        name = next(name for name in network.names() if name.startswith("wet"))
        found = gum.getPosterior(network, target=name).tolist()
        assert found == pytest.approx(list(map(float, model.probability("wet grass").values())))


@pytest.mark.long
@pytest.mark.peers
@pytest.mark.parametrize("reader", ["BIF", "XMLBIF", "NET", "XDSL", "UAI"])
def test_pgmpy_loads_what_is_written(cli, reader):
    readers = pytest.importorskip("pgmpy.readwrite")
    converted(cli, AWKWARD, f".{reader.lower()}")
    network = getattr(readers, f"{reader}Reader")(f"1.{reader.lower()}").get_model()
    assert len(network.edges()) == 2
    if reader != "UAI":
        table = next(cpd for cpd in network.get_cpds() if cpd.variable.startswith("wet"))
        assert table.get_values()[0].tolist() == pytest.approx([0.9, *[1 / 9] * 4, 0.3])


@pytest.mark.long
@pytest.mark.peers
def test_the_oracle_example(cli, root):
    pytest.importorskip("pgmpy")
    cli("convert", root / "examples/burglary.nb", "alarm.bif")
    command = [sys.executable, root / "examples/oracle.py", "alarm.bif", "John=yes"]
    assert (
        "8 probabilities"
        in subprocess.run(command, capture_output=True, text=True, check=True).stdout
    )


@pytest.mark.long
@pytest.mark.peers
def test_the_oracle_example_where_names_were_respelt(cli, root):
    pytest.importorskip("pgmpy")
    Path("m.nb").write_text(
        'variable "O2 level" ~ {"<5": 0.2, ">=5": 0.8}\nvariable Age in {"0-3", "4+"}\n'
        'P(Age="4+" | "O2 level") = {"<5": 0.9, ">=5": 0.3}'
    )
    cli("convert", "m.nb", "m.bif")
    assert "lt_5, ge_5" in Path("m.bif").read_text()
    command = [sys.executable, root / "examples/oracle.py", "m.bif", "Age=4+"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "2 probabilities" in done.stdout
