"""Mutations of the project's own files give answers or errors of ours, and nothing else."""

import io
import os
import random
import re
from pathlib import Path

import pytest

from exactbayes.apps.cli.printer import Printer
from exactbayes.language.resolve.queries import read_query
from exactbayes.output.render.style import FORMATS, Style
from exactbayes.program import load_program

ROOT = Path(__file__).parent.parent
RUNS = int(os.environ.get("FUZZ_RUNS", "250"))
SEEDS = {
    "models": sorted((ROOT / "examples").glob("*.nb"))
    + sorted((ROOT / "tests/golden").glob("*.nb")),
    **{
        kind: sorted((ROOT / "tests/output/network_files/samples").glob(f"*.{kind}"))
        for kind in ("bif", "xml", "net", "xdsl", "uai")
    },
}
TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
ODD = [
    "0",
    "1",
    "-1",
    "1e999",
    "99999999999",
    "0.5",
    "",
    "\n",
    "?",
    '"',
    "(",
    ")",
    "{",
    "}",
    "é",
    "\x1b",
    "explain ",
    "formula ",
]


def mutated(text, draw):
    for _ in range(draw.choice([1, 1, 2, 4])):
        parts = text.splitlines(keepends=True) if draw.random() < 0.3 else TOKEN.findall(text)
        if not parts:
            break
        at = draw.randrange(len(parts))
        alike = [
            part for part in parts if part[0].isalpha() == parts[at][0].isalpha() and part.strip()
        ]
        other = draw.choice(ODD if draw.random() < 0.25 else alike or ODD)
        parts[at] = draw.choice(["", other, other, other, other + parts[at]])
        text = "".join(parts[:at] if draw.random() < 0.02 else parts)
    return text


@pytest.mark.long
@pytest.mark.parametrize("kind", SEEDS)
def test_mutations(kind, tmp_path):
    output, answered = io.StringIO(), 0
    for run in range(RUNS):
        draw = random.Random(run)
        seed = draw.choice(SEEDS[kind])
        path = tmp_path / f"{run}{seed.suffix}"
        path.write_text(mutated(re.sub(r"(?m)^#.*\n", "", seed.read_text("utf-8")), draw), "utf-8")
        printer = Printer(Style(draw.choice(FORMATS)), 3_000_000, output, output)
        with printer.reporting():
            program = load_program(path)
            queries = program.queries or [read_query("map(*)")]
            printer.run(program, [query._replace(explain=draw.random() < 0.5) for query in queries])
            answered += 1
        path.unlink()
    assert 0 < answered < RUNS
    assert "\x1b" not in output.getvalue()
