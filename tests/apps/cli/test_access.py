"""A model that someone sent reads nothing private, and nothing outlives the command."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import exactbayes
from exactbayes.base import limits

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, pipes and signals")
MODEL = 'class L\ndata "%s" columns L\nP(L)\n'
COMMANDS = [
    "run sent/m.nb",
    "query sent/m.nb P(L)",
    "repl sent/m.nb",
    "test sent",
    "sheet sent/m.nb -o out.md",
    "convert sent/m.nb -",
    "graph sent/m.nb",
    "plot sent/m.nb P(L) -o out.svg",
    "classify sent/m.nb rows.csv",
    "evaluate sent/m.nb rows.csv",
]


@pytest.fixture(autouse=True)
def folders(cli, monkeypatch):
    """The working folder is `work`, with `private` beside it."""
    for folder in ("private", "work/sent", "work/.hidden"):
        Path(folder).mkdir(parents=True)
    for name in ("private/s.txt", "work/.hidden/s.txt", "work/sent/.env", "work/open.txt"):
        Path(name).write_text("hunter2\n")
    monkeypatch.chdir("work")
    Path("rows.csv").write_text("L,Other\nhunter2,1\n")


@pytest.mark.long
@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_stays_inside_unless_it_is_given_a_root(cli, command):
    Path("sent/m.nb").write_text(MODEL % "../../private/s.txt")
    done = cli(*command.split(), input="")
    if command.startswith("test"):
        cli(*command.split(), "--update")
        done.stderr_bytes = Path("sent/m.out").read_bytes()
    assert "hunter2" not in done.stdout + done.stderr
    assert "leads outside" in done.stderr
    assert "leads outside" not in cli(*command.split(), "--root", "../private", input="").stderr


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("link", "leads outside"),
        ("folder/s.txt", "leads outside"),
        ("../../private/absent.txt", "leads outside"),
        ("ABSOLUTE", "leads outside"),
        (".env", "is hidden"),
        ("../.hidden/s.txt", "is hidden"),
        ("to-hidden", "is hidden"),
        ("pipe", "not a regular file"),
        ("..", "not a regular file"),
        ("a\\u0000b", "zero byte"),
        ("loop", "cannot read"),
        ("x" * 5000, "cannot read"),
    ],
    ids=lambda value: value[:20],
)
def test_what_a_model_may_not_read(path, words):
    links = {"link": "../../private/s.txt", "folder": "../../private", "to-hidden": ".env"}
    for name, target in {**links, "loop": "loop"}.items():
        Path("sent", name).symlink_to(target)
    os.mkfifo("sent/pipe")
    path = path.replace("ABSOLUTE", str(Path("../private/s.txt").resolve()))
    Path("sent/m.nb").write_text(MODEL % path)
    with pytest.raises(exactbayes.FileError, match=words):
        exactbayes.load("sent/m.nb")


def test_what_it_may_read():
    for path, root in [
        ("../open.txt", ()),
        ("../.hidden/s.txt", ".hidden"),
        ("../../private/s.txt", [".."]),
    ]:
        Path("sent/m.nb").write_text(MODEL % path)
        assert exactbayes.load("sent/m.nb", root=root).query("P(L=hunter2)") == 1
    assert exactbayes.loads(MODEL % "../private/s.txt", root="../private").variables["L"].states
    Path(".hidden/m.nb").write_text(MODEL % "s.txt")
    assert exactbayes.load(".hidden/m.nb").variables["L"].states == ("hunter2",)


@pytest.mark.parametrize("name", ["m.out", "other.nb"])
@pytest.mark.parametrize("target", ["../open.txt", "../../private/s.txt", "../absent.txt"])
def test_a_link_in_a_folder_of_golden_files_is_not_followed(cli, name, target):
    Path("sent/m.nb").write_text("1 + 1\n")
    Path("sent", name).symlink_to(target)
    for options in ([], ["--update"]):
        done = cli("test", "sent", *options)
        assert (done.exit_code, "hunter2" in done.output, "link" in done.stderr) == (1, False, True)
    assert Path("open.txt").read_text() == Path("../private/s.txt").read_text() == "hunter2\n"
    assert not Path("absent.txt").exists()


@pytest.mark.long
@pytest.mark.parametrize("size", [0, 1, 1000, -1])
def test_a_damaged_table_of_the_grammar_is_made_again(process, size):
    Path("m.nb").write_text("1 + 1\n")
    process("run", "m.nb")
    [kept] = Path(os.environ["XDG_CACHE_HOME"]).glob("exactbayes/grammar-*")
    kept.write_bytes(kept.read_bytes()[:size])
    done = process("run", "m.nb")
    assert (done.stdout, done.stderr) == ("1 + 1 = 2\n", "")
    assert kept.stat().st_size > 1000


@pytest.mark.long
def test_the_cached_parser_is_used_and_reports_errors_alike(process):
    Path("m.nb").write_text("variable X in {a, b}\nP(X=a) = * 2\n")
    first = process("run", "m.nb")
    [kept] = Path(os.environ["XDG_CACHE_HOME"]).glob("exactbayes/grammar-*")
    written = kept.stat().st_mtime_ns
    second = process("run", "m.nb")
    assert "error" in first.stderr
    assert (second.stderr, kept.stat().st_mtime_ns) == (first.stderr, written)


@pytest.mark.long
def test_a_cache_that_cannot_be_written_is_done_without(process, monkeypatch):
    Path("m.nb").write_text("1 + 1\n")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("m.nb").resolve()))
    done = process("run", "m.nb")
    assert (done.stdout, done.stderr) == ("1 + 1 = 2\n", "")


@pytest.mark.long
@pytest.mark.parametrize("stream", [0, 1, 2])
def test_a_closed_stream(process, stream):
    Path("m.nb").write_text("1 + 1\n")
    done = process("run", "m.nb", preexec_fn=lambda: os.close(stream))
    if stream == 1:
        assert (done.returncode, done.stderr[:31]) == (1, "error: cannot write the output:")
    else:
        assert (done.returncode, done.stdout) == (0, "1 + 1 = 2\n")
    assert (
        process("sheet", "m.nb", "-o", "s.md", preexec_fn=lambda: os.close(stream)).returncode == 0
    )


@pytest.fixture
def endless_programs(monkeypatch):
    """Each starts another process, and notes its number."""
    Path("bin").mkdir()
    for name in ("pdflatex", "dot"):
        Path("bin", name).write_text(f"#!/bin/sh\nsleep 100 &\necho $! > {Path.cwd()}/pid\nwait\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}")
    Path("m.nb").write_text("variable X ~ bernoulli(1/2)\nP(X=1)\n")


def wait_for_start():
    while not (Path("pid").exists() and Path("pid").read_text()):
        time.sleep(0.02)


def has_ended():
    for _ in range(100):
        command = ["ps", "-o", "stat=", "-p", Path("pid").read_text().strip()]
        if subprocess.run(command, capture_output=True, text=True).stdout.strip()[:1] in ("", "Z"):
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("command", ["sheet m.nb -o out.pdf", "graph m.nb -o out.svg"])
def test_another_program_has_a_time_limit(cli, monkeypatch, endless_programs, command):
    monkeypatch.setattr(limits, "PROGRAM_SECONDS", 1)
    assert "seconds, the limit" in cli(*command.split()).stderr
    assert has_ended()


def test_another_program_ends_if_an_interrupt_comes_while_it_starts(
    cli, monkeypatch, endless_programs
):
    class InterruptedStart(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            wait_for_start()
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    # Not SIGINT, which a shell has its background jobs ignore.
    earlier = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with monkeypatch.context() as patches:
            patches.setattr(subprocess, "Popen", InterruptedStart)
            assert "Aborted" in cli("graph", "m.nb", "-o", "out.svg").stderr
    finally:
        signal.signal(signal.SIGUSR1, earlier)
    assert has_ended()


@pytest.mark.long
def test_another_program_ends_with_the_command(endless_programs):
    with subprocess.Popen(
        [sys.executable, *"-m exactbayes sheet m.nb -o out.pdf".split()]
    ) as child:
        wait_for_start()
        child.terminate()
        assert child.wait(20) == -signal.SIGTERM
    assert has_ended()
