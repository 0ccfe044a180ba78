import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import exactbayes

COIN = "variable Coin in {heads, tails}\nP(Coin) = uniform\n"


def test_query_prints_one_json_line_for_each(cli, root):
    done = cli("query", root / "examples/health.nb", "P(G=1)", "decide(G)", "--format", "json")
    assert [json.loads(line)["rows"][0]["value"] for line in done.stdout.splitlines()] == [
        "4/5",
        ["1"],
    ]


def test_statuses(cli):
    Path("coin.nb").write_text(COIN)
    assert cli("query", "coin.nb", "check P(Coin=heads) = 1/2").exit_code == 0
    assert cli("query", "coin.nb", "check P(Coin=heads) = 1/3").exit_code == 1
    assert cli("query", "coin.nb", "P(Coin=head)").exit_code == 1
    assert "did you mean coin.nb?" in cli("run", "coins.nb").stderr
    assert cli("query", "coin.nb").exit_code == 2
    assert cli("run", "coin.nb", "--digits", "-1").exit_code == 2


def test_a_failed_query_does_not_stop_the_rest(cli):
    Path("coin.nb").write_text(COIN + "P(Dice)\nP(Coin=tails)\n")
    done = cli("run", "coin.nb")
    assert (done.exit_code, done.stdout.strip()) == (1, "P(Coin=tails) = 1/2 = 0.5")
    assert done.stderr.startswith("coin.nb:3:3: error")


def test_help_has_examples_and_version_is_given(cli):
    from exactbayes.apps.cli.main import commands

    for command in commands.list_commands(None):
        assert f"exactbayes {command} " in cli(command, "--help").stdout.partition("Examples:")[2]
    assert cli("--version").stdout == f"exactbayes {exactbayes.__version__}\n"


def test_golden_files_change_only_on_request(cli):
    model, golden = Path("coin.nb"), Path("coin.out")
    model.write_text(COIN + "P(Coin=heads)\n")
    assert cli("test", ".").exit_code == 1
    assert not golden.exists()
    assert cli("test", ".", "--update").exit_code == 0
    golden.write_bytes(golden.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("test", model).exit_code == 0
    model.write_text(model.read_text().replace("uniform", "{heads: 1/4}"))
    done = cli("test", model)
    assert done.exit_code == 1
    assert "-P(Coin=heads) = 1/2 = 0.5\n+P(Coin=heads) = 1/4 = 0.25" in done.stdout
    assert "1/2" in golden.read_text()


@pytest.mark.long
def test_output_does_not_depend_on_the_surroundings(process, root, tmp_path):
    odd = {"PYTHONHASHSEED": "7", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    environment = {**os.environ, **odd, "COLUMNS": "20"}
    done = process("test", root / "examples", root / "tests/golden", env=environment, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    done = process("query", root / "examples/health-japanese.nb", "P(健康=はい)", env=environment)
    assert done.stdout == "P(健康=はい) = 4/5 = 0.8\n"


def test_a_query_loads_no_heavy_library(root):
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from exactbayes.__main__ import main; main()"
    )
    command = [sys.executable, "-c", code, "query", root / "examples/health.nb", "P(G | S=0, T=1)"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "click" in loaded
    heavy = {"sympy", "numpy", "gmpy2", "flint", "duckdb", "prompt_toolkit", "rich", "narwhals"}
    assert not loaded & heavy


@pytest.mark.long
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_or_a_closed_pipe_gives_no_traceback(process, root):
    with Path("/dev/full").open("w") as full:
        done = process("run", root / "examples/health.nb", stdout=full)
    assert (done.returncode, done.stderr) == (
        1,
        "error: cannot write the output: No space left on device\n",
    )
    reader, writer = os.pipe()
    os.close(reader)
    done = process("run", root / "examples/health.nb", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, "")


def test_every_given_counts(cli, root):
    done = cli("query", root / "examples/health.nb", "--all", "--given", "S=0", "--given", "T=1")
    assert "48/49" in done.stdout


@pytest.mark.parametrize(
    "command",
    [
        "convert health.nb out.net --format bif",
        "graph health.nb -o out.dot --format mermaid",
        "run health.nb --standalone --format json",
        "learn fruit.csv --class Fruit --sheet One",
    ],
)
def test_an_option_that_has_no_effect_gets_a_note(cli, root, command):
    words = [root / "examples" / w if w.endswith((".nb", ".csv")) else w for w in command.split()]
    told, plain = cli(*words), cli(*words[:-2])
    assert told.exit_code == 0
    assert told.stderr.count("note:") == plain.stderr.count("note:") + 1
