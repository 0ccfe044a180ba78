import json
import shutil
import sys
from fractions import Fraction as F
from pathlib import Path
from xml.etree import ElementTree

import pytest

from exactbayes.apps.pictures.plots.tracing import trace
from exactbayes.language.resolve.queries import read_query, resolve_query
from exactbayes.program import load_program
from exactbayes.queries.context import Setting

NAME = r'<b>&"\N $x$ ]'
HOSTILE = f"variable {json.dumps(NAME)}, 健康 in {{_a, b}}\nP({json.dumps(NAME)}, 健康) = uniform\n"


def test_a_graph_has_the_arrows_and_the_posteriors(cli, root):
    dot = cli("graph", root / "examples/health.nb", "--given", "S=0, T=1").stdout
    assert all(part in dot for part in ("n0 -> n1", "n0 -> n2", " 0.980<", "given S=0, T=1"))
    assert (
        "n0 -.-> n1"
        in cli("graph", root / "examples/joint-counts.nb", "--format", "mermaid").stdout
    )


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_names_stay_text_in_a_drawn_graph(cli):
    Path("m.nb").write_text(HOSTILE, encoding="utf-8")
    assert cli("graph", "m.nb", "--given", "", "-o", "m.svg").exit_code == 0
    assert {NAME, "健康"} <= set(ElementTree.parse("m.svg").getroot().itertext())


def test_names_stay_text_in_mermaid_and_in_a_plot(cli):
    Path("m.nb").write_text(HOSTILE, encoding="utf-8")
    assert (
        "<b>#60;b#62;#38;#34;#92;N #36;x#36; #93;</b>"
        in cli("graph", "m.nb", "--format", "mermaid").stdout
    )
    assert cli("plot", "m.nb", f"P(健康 | {json.dumps(NAME)})", "-o", "m.svg").exit_code == 0
    # Matplotlib writes each text in a comment beside its outlines.
    assert all(
        text in Path("m.svg").read_text(encoding="utf-8") for text in ("1/2 = 0.5", "健康=_a")
    )


def test_a_curve_tips_where_the_decision_does(cli, root):
    model = root / "examples/prevalence.nb"
    program = load_program(model)
    network = program.network
    [iteration] = resolve_query(
        read_query("P(Disease=yes | Test=pos)"), network, program.recompiler, {}
    )
    query = iteration.query.body.expression
    curves = trace(Setting(network), {"sensitivity": F(4, 5)}, query, "prevalence")
    # Treating is better once 5 · 0.8p exceeds 0.096(1 - p).
    assert curves.tips == [(F(96, 4096), "wait → treat")]
    assert (curves.positions[0], curves.positions[-1], curves.lines[""][-1]) == (0, 1, 1)
    assert (
        cli(
            "plot", model, "formula P(Disease | Test=pos) where sensitivity = 1", "-o", "c.png"
        ).exit_code
        == 0
    )
    assert Path("c.png").read_bytes().startswith(b"\x89PNG")
    assert "--for prevalence" in cli("plot", model, "formula P(Test)", "-o", "c.png").stderr


def test_a_missing_extra_gets_its_install_command(cli, root, monkeypatch):
    model = root / "examples/health.nb"
    monkeypatch.setenv("PATH", "")
    assert "apt install graphviz" in cli("graph", model, "-o", "g.png").stderr
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install ".[pictures]"' in cli("plot", model, "P(G)", "-o", "p.png").stderr
    assert list(Path().iterdir()) == []


def test_a_table_of_decisions_has_nothing_to_draw(cli, root):
    done = cli("plot", root / "examples/health.nb", "decide(G | S)", "-o", "p.svg")
    assert "no numbers to draw" in done.stderr
