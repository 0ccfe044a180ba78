"""Fractions and formulas need no compiled library, so a browser loads none for them."""

import json
import subprocess
import sys
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import pytest

PROGRAM = """
import json, sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))
from click.testing import CliRunner
from exactbayes.apps.cli.main import commands
done = [CliRunner().invoke(commands, own, catch_exceptions=False) for own in json.load(sys.stdin)]
print(json.dumps([[own.exit_code, own.output] for own in done]))
"""
ALL = "gmpy2 numpy oxidd duckdb threadpoolctl defusedxml narwhals"
SAMPLES = sorted((Path(__file__).parent.parent / "output/network_files/samples").iterdir())


def without(libraries, *commands):
    """Each command's exit code and output, in a process where these cannot be imported."""
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, libraries],
        input=json.dumps(commands, default=str),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.long
def test_every_example_matches_its_golden_file(root):
    examples = sorted((root / "examples").glob("*.nb"))
    for code, output in without(ALL, *(["test", example] for example in examples)):
        assert code == 0, output


@pytest.mark.long
def test_each_format_is_queried_and_converted(cli):
    commands = [["query", sample, "--all"] for sample in SAMPLES] + [
        ["convert", sample, "-", "--format", kind]
        for sample in SAMPLES
        for kind in ("nb", "bif", "xml", "net", "xdsl", "uai")
    ]
    assert without(ALL, *commands) == [[0, cli(*command).output] for command in commands]


def tangle(count, states):
    """Every two roots have an observed child, so a table on the way has all the roots but one."""
    pairs = list(combinations(range(count), 2))
    lines = [f"variable R{i} in 1..{states}\nP(R{i}) = uniform" for i in range(count)]
    for i, j in pairs:
        share = Fraction(1, 3**20 + i + j)
        lines += [
            f"variable C{i}_{j} in 0..1",
            f"probabilities {{\nC{i}_{j}=1\nR{i}=1, R{j}=2: {share}\nelse: 1/2\n}}",
        ]
    Path("tangle.nb").write_text("\n".join(lines))
    return ["query", "tangle.nb", f"P(R0 | {', '.join(f'C{i}_{j}=1' for i, j in pairs)})"]


@pytest.mark.long
@pytest.mark.parametrize("libraries", [ALL, "gmpy2 threadpoolctl"])
def test_a_query_that_would_take_arrays_has_the_same_answer(cli, libraries):
    query = tangle(6, 9)
    assert without(libraries, query) == [[0, cli(*query).output]]


def test_a_query_too_large_for_the_plain_path_is_refused(cli):
    [(code, output)] = without(ALL, tangle(10, 9))
    assert code == 1
    assert "--max-work" in output
