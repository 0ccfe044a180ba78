"""No command loses a file."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import exactbayes

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX owners, links and signals")

CASES = "Y,X\na,u\na,u\na,v\nb,v\n"
MODEL = 'class Y in {a, b}\nfeature X in {u, v}\ndata "%s"\nP(Y=a)\n'
CLASSIFY = ("classify", "m.nb", "new.csv")
LEARN = ("learn", "cases.csv", "--class", "Y")
PREDICTIONS = "X,predicted,P(a),P(b)\nu,a,1.000000,0.000000\n"


@pytest.fixture(autouse=True)
def files(cli):
    Path("cases.csv").write_text(CASES)
    Path("new.csv").write_text("X\nu\n")
    Path("m.nb").write_text(MODEL % "cases.csv")


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("victim", ["cases.csv", "m.nb"])
@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("classify m.nb new.csv -o out.csv", "out.csv"),
        ("convert m.nb out.bif --force", "out.bif"),
        ("graph m.nb -o out.dot", "out.dot"),
        ("plot m.nb P(Y) -o out.svg", "out.svg"),
        ("test m.nb --update", "m.out"),
    ],
)
def test_what_is_read_is_never_written(cli, command, output, victim, link):
    link(victim, output)
    before, done = Path(victim).read_text(), cli(*command.split())
    reason = "is a link" if (output, link) == ("m.out", os.symlink) else "also an input"
    assert (done.exit_code, reason in done.stderr) == (1, True)
    assert Path(victim).read_text() == Path(output).read_text() == before


def test_a_models_data_is_an_input(cli):
    assert "also an input" in cli(*CLASSIFY, "-o", "cases.csv").stderr
    assert "also an input" in cli("repl", "m.nb", input=":save! cases.csv\n").stderr
    assert Path("cases.csv").read_text() == CASES
    assert "saved m.nb" in cli("repl", "m.nb", input="smooth X by 1\n:save\n").stderr


def test_a_golden_file_that_a_later_model_reads_is_kept(cli):
    Path("m.out").write_text(CASES)
    Path("z.nb").write_text(MODEL % "m.out")
    assert "also an input" in cli("test", ".", "--update").stderr
    assert Path("m.out").read_text() == CASES


@pytest.mark.long
@pytest.mark.parametrize(
    "command",
    [
        (*LEARN, "-o", "out.nb"),
        *(("convert", "m.nb", f"out.{e}") for e in "nb bif net xml".split()),
    ],
)
def test_an_edited_model_is_replaced_only_by_force(cli, command):
    output = Path(command[-1])
    cli(*command)
    output.write_bytes(output.read_bytes().replace(b"\n", b"\r\n"))
    Path("cases.csv").write_text(CASES + "b,u\n")
    assert cli(*command).exit_code == 0
    assert exactbayes.load(output).query("P(Y=a) * 5") == 3
    original = output.read_text()
    for edited in (
        original + "# mine\n",
        original.replace("Y", "Z"),
        "# mine\n" + original,
        "# mine",
    ):
        output.write_text(edited)
        done = cli(*command)
        assert (done.exit_code, "`--force`" in done.stderr) == (1, True)
        assert output.read_text() == edited
        assert cli(*command, "--force").exit_code == 0
        assert output.read_text() == original


@pytest.mark.long
@pytest.mark.parametrize(
    "command",
    [
        "classify m.nb new.csv -o out.csv",
        "classify m.nb new.csv -o out.tsv",
        "convert m.nb out.uai",
        "evaluate m.nb cases.csv --plot out.png",
        "sheet m.nb -o out.pdf",
        *(f"graph m.nb -o out.{ending}" for ending in ("dot", "mmd", "svg")),
        "plot m.nb P(Y) -o out.svg",
    ],
)
def test_no_output_replaces_a_file_that_we_did_not_write(cli, command):
    *_, name = words = command.split()
    if not shutil.which({"pdf": "pdflatex", "svg": "dot"}.get(name[-3:], "sh")):
        pytest.skip("needs LaTeX and Graphviz")
    output = Path(name)
    output.write_text(CASES)
    done = cli(*words)
    assert (done.exit_code, "`--force`" in done.stderr, output.read_text()) == (1, True, CASES)
    assert cli(*words, "--force").exit_code == 0
    first = output.read_bytes()
    Path("cases.csv").write_text(CASES + "b,u\n")
    Path("m.nb").write_text(MODEL % "cases.csv" + "variable Z ~ bernoulli(1/2)\n")
    assert cli(*words).exit_code == 0
    assert output.read_bytes() != first
    output.write_bytes(edited := output.read_bytes() + b"mine\n")
    assert (cli(*words).exit_code, output.read_bytes()) == (1, edited)


def test_the_same_output_needs_no_record(cli):
    Path("out.csv").write_text(PREDICTIONS)
    assert cli(*CLASSIFY, "-o", "out.csv").exit_code == 0
    Path("short.csv").write_text(PREDICTIONS[:-3])
    assert cli(*CLASSIFY, "-o", "short.csv").exit_code == 1


def test_one_foreign_file_stops_a_whole_set_of_sheets(cli):
    Path("v.nb").write_text("param a = 1 vary 1..5\n## {a}?\na + 1\n")
    Path("quiz-2.pdf").write_text("mine")
    assert "`--force`" in cli("sheet", "v.nb", "-o", "quiz.pdf", "--variants", 2).stderr
    assert [path.name for path in Path().glob("*.pdf")] == ["quiz-2.pdf"]


def test_packed_unmarked_and_empty_models(cli):
    Path("same.nb").write_text(exactbayes.learn("cases.csv", "Y").text)
    Path("piped.nb").write_text(cli(*LEARN, "--smooth", "2").stdout)
    Path("empty.nb").touch()
    for name in ("same.nb", "piped.nb", "empty.nb"):
        assert cli(*LEARN, "-o", name).exit_code == 0
    for source in ("m.nb", "same.nb"):
        assert cli("convert", source, "out.bif.gz").exit_code == 0
    Path("out.bif.gz").write_text("not packed")
    assert "`--force`" in cli("convert", "m.nb", "out.bif.gz").stderr


@pytest.mark.parametrize(
    ("command", "start"),
    [
        ("classify m.nb new.csv -o -", PREDICTIONS),
        ("learn cases.csv --class Y -o -", "# Learnt"),
        ("convert m.nb -", "variable Y"),
        ("convert m.nb - --format uai", "BAYES"),
        ("graph m.nb -o -", "digraph"),
        ("plot m.nb P(Y) -o - --format pdf", "%PDF"),
    ],
)
def test_a_dash_is_standard_output(cli, command, start):
    done = cli(*command.split())
    assert done.stdout_bytes.startswith(start.encode())
    assert "wrote" not in done.stderr
    assert len(list(Path().iterdir())) == 3


@pytest.mark.long
@posix
def test_a_dash_is_standard_input(cli, process):
    Path("-").write_text("X\nv\n")
    assert process("classify", "m.nb", "-", input="X\nu\n").stdout == PREDICTIONS
    assert cli("classify", "m.nb", "./-").stdout.splitlines()[1].startswith("v,")
    for model in (MODEL % "cases.csv", cli("convert", "m.nb", "-", "--format", "net").stdout):
        assert process("query", "-", "P(Y=a)", input=model).stdout == "P(Y=a) = 3/4 = 0.75\n"
    assert "only once" in cli("classify", "-", "-").stderr
    with Path("new.csv").open() as rows:
        done = process("classify", "m.nb", "-", "-o", "new.csv", stdin=rows)
    assert "also an input" in done.stderr


@pytest.mark.long
@posix
def test_a_stream_is_added_to(process):
    Path("log").write_text("old\n")
    with Path("log").open("a") as log:
        process(*CLASSIFY, "-o", "/dev/stdout", stdout=log)
        process(*CLASSIFY, "-o", "log", stdout=log)
        process(*CLASSIFY, "-o", f"/dev/fd/{log.fileno()}", pass_fds=[log.fileno()])
    assert Path("log").read_text() == "old\n" + PREDICTIONS * 3
    with Path("cases.csv").open("a") as cases:
        assert "also an input" in process(*CLASSIFY, stdout=cases).stderr
    assert Path("cases.csv").read_text() == CASES


@posix
def test_a_file_keeps_its_owner_mode_and_links(cli):
    output = Path("o" * 250 + ".csv")
    output.write_text("old")
    owner = (os.getuid(), [os.getgid(), *os.getgroups()][-1]) if os.getuid() else (1234, 5678)
    os.chown(output, *owner)
    output.chmod(0o640)
    Path("link.csv").symlink_to(output)
    cli(*CLASSIFY, "-o", "link.csv", "--force")
    status = output.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o640)
    assert output.read_text() == PREDICTIONS


def test_a_read_only_file_is_kept(cli):
    Path("out.nb").write_text("old")
    Path("out.nb").chmod(0o444)
    assert "read-only" in cli(*LEARN, "-o", "out.nb", "--force").stderr
    assert "read-only" in cli("repl", "m.nb", input=":save! out.nb\n").stderr
    assert Path("out.nb").read_text() == "old"


# Runs a command that sends itself a signal when its draft is complete but not yet in place.
# As a library may, it swallows what the signal first raises.
SIGNALLED = """
import contextlib, os, signal, sys
from exactbayes.__main__ import main
number, handler = signal.Signals[sys.argv.pop()], signal.Handlers[sys.argv.pop()]
signal.signal(number, handler)
def fsync(_):
    with contextlib.suppress(SystemExit):
        return signal.raise_signal(number)
    signal.pause()
os.fsync = fsync
main()
"""


@pytest.mark.long
@posix
@pytest.mark.parametrize(
    ("handler", "name"), [("SIG_DFL", "SIGTERM"), ("SIG_DFL", "SIGHUP"), ("SIG_IGN", "SIGHUP")]
)
def test_a_signal_leaves_nothing_behind(tmp_path, handler, name):
    Path("temp").mkdir()
    Path("out.csv").write_text("old")
    before = set(Path().rglob("*"))
    command = [
        sys.executable,
        "-c",
        SIGNALLED,
        *CLASSIFY,
        "-o",
        "out.csv",
        "--force",
        handler,
        name,
    ]
    done = subprocess.run(command, env={**os.environ, "TMPDIR": str(tmp_path / "temp")})
    expected = (0, PREDICTIONS) if handler == "SIG_IGN" else (-signal.Signals[name], "old")
    assert (done.returncode, Path("out.csv").read_text()) == expected
    assert set(Path().rglob("*")) == before


def test_windows_leaves_a_query_as_typed():
    code = (
        "import click.core, os, types; from exactbayes.__main__ import main;"
        "click.core.os = types.SimpleNamespace(**{**vars(os), 'name': 'nt'}); main()"
    )
    Path("price.nb").write_text('variable X in {"$LOW", other}\nP(X="$LOW") = 1/4')
    command = [sys.executable, "-c", code, "query", "price.nb", 'P(X="$LOW")']
    found = subprocess.check_output(command, env={**os.environ, "LOW": "other"}, text=True)
    assert found == 'P(X="$LOW") = 1/4 = 0.25\n'
