"""Each question finds its writer by name, and the queries themselves hold no working."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import exactbayes
from exactbayes.explain.questions import writer_of
from exactbayes.explain.questions.writer import Writer
from exactbayes.model.core.functions import FUNCTIONS, QUERIES
from exactbayes.model.derivation import Page
from exactbayes.queries import events
from exactbayes.queries.question import Question
from exactbayes.queries.sensitivity import DecisionSensitivity, ProbabilitySensitivity


def class_of(function):
    module, _, name = FUNCTIONS[function].answered_by.partition(".")
    return getattr(import_module(f"exactbayes.queries.{module}"), name)


KINDS = [
    *(class_of(function) for function in QUERIES if function != "sensitivity"),
    *(ProbabilitySensitivity, DecisionSensitivity, *events._QUESTIONS.values()),
]


@pytest.mark.parametrize("kind", KINDS)
def test_each_question_has_a_writer(kind):
    assert type(writer_of(object.__new__(kind))).__name__ == f"{kind.__name__}Writer"


@pytest.mark.parametrize("module", ["median", "moments"])
def test_a_question_needs_no_writer(module):
    kind = type("Median", (Question,), {"__module__": f"exactbayes.queries.{module}"})
    writer, page = writer_of(object.__new__(kind)), Page()
    writer.write(page)
    assert type(writer) is Writer
    assert (writer.heading(), writer.columns(), writer.details()) == ("value", (), ())
    assert [step.parts for step in page.steps] == [("This function has no working to show.",)]


def test_queries_write_no_steps():
    for path in (Path(exactbayes.__file__).parent / "queries").glob("*.py"):
        for line in path.read_text(encoding="utf-8").splitlines():
            if "model.derivation" in line:
                assert line.endswith(" import MOST_TERMS"), path.name


def test_a_plain_probability_loads_no_working(root):
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from exactbayes.__main__ import main; main()"
    )
    command = [sys.executable, "-c", code, "query", root / "examples/health.nb", "P(G | S, T=1)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    prefix = "exactbayes.explain."
    names = {name.removeprefix(prefix) for name in loaded if name.startswith(prefix)}
    assert names == {"answers", "ask", "repeated", "questions", "questions.writer"}
