import gzip
import re
import signal
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path
from unittest.mock import Mock

import pytest

import exactbayes
from exactbayes.base import limits

NAMES = ", ".join(f"X{i}" for i in range(200))


def test_the_table_in_the_docs_has_every_limit(root):
    shown = re.findall(
        r"\| ([\d,]+) \|$", (root / "docs/limits.md").read_text(encoding="utf-8"), re.M
    )
    assert {f"{value:,}" for name, value in vars(limits).items() if name.isupper()} == set(shown)


@pytest.mark.long
@pytest.mark.parametrize(
    "text",
    [
        "variable X in 1..1e30",
        f"variable {NAMES} in 1..100000",
        "variable A, B, C in 1..1000\nP(A, B) = uniform\nP(C | A, B) = uniform",
        f"variable A in 1..1000\nvariable {NAMES} in 1..1000\nP({NAMES} | A) = uniform",
        "variable A, B in 1..5000\nP(A, B) = uniform\ndefine C = A * B",
        "variable A in 1..5000\nP(A) = uniform\ndefine C = A ^ A",
        "variable X[1..21] ~ uniform(1..100000)",
        "variable A[1..10] ~ uniform(1..100000)\ndefine B[i] = A[1] + i for i in 1..11",
        "variable X ~ hypergeometric(10^30, 10^30, 9000)",
        f"feature *\ndata {{\n{NAMES}\n{NAMES}\n}}",
        "param p = " + " * ".join(["9^100000"] * 30),
    ],
    ids=lambda text: text[:30],
)
def test_a_model_past_a_limit_is_refused(text):
    with pytest.raises(exactbayes.Error, match="the limit is"):
        exactbayes.loads(text)


@pytest.mark.parametrize("states", ["", "in 1..1500"])
def test_tables_that_are_built_on_demand_meet_the_limit_in_a_query(states):
    family = f"variable B[1..5] {states} ~ uniform(1..A)"
    model = exactbayes.loads(f"variable A ~ uniform(1..1500)\n{family}")
    with pytest.raises(exactbayes.Error, match="the limit is"):
        model.posteriors()


def test_a_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    for name, read in (
        ("a.bif.gz", exactbayes.load),
        ("a.csv.gz", lambda p: exactbayes.learn(p, "a")),
    ):
        (tmp_path / name).write_bytes(gzip.compress(b"a,b\n" * 1_000_000))
        with pytest.raises(exactbayes.LimitError):
            read(tmp_path / name)


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
def test_ctrl_c_and_a_full_disk_leave_the_old_file(process, root, tmp_path):
    import resource

    rows, output = "S,T\n" + "0,1\n" * 2_000_000, tmp_path / "out.csv"
    (tmp_path / "d.csv").write_text(rows)
    output.write_text("old")
    arguments = [
        "classify",
        root / "examples/health.nb",
        tmp_path / "d.csv",
        "-o",
        output,
        "--force",
    ]
    full = process(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5,) * 2)
    )
    assert (full.returncode, full.stderr) == (1, f"error: cannot write {output}: File too large\n")
    command = [sys.executable, "-m", "exactbayes", *arguments]
    interruptible = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **interruptible) as child:
        while child.poll() is None and not any(tmp_path.glob(".*out.csv")):
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        assert child.stderr.read().strip() == "Aborted!"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["d.csv", "out.csv"]
    assert output.read_text() == "old"


def test_ties_are_counted_before_they_are_listed():
    model = exactbayes.loads("variable A, B, C in 1..1000\nP(A, B, C) = uniform")
    found = model.query("map(*)")
    assert (len(found), found.ties, {*map(str, found.values())}) == (10, 10**9, {"1/1000000000"})
    assert "1,000,000,000 assignments tie" in str(found)


def test_solve_counts_its_ranges_before_it_tries_them(monkeypatch):
    model = exactbayes.loads("variable X in 1..1001\nparam p\nP(X) = uniform")
    model.query("solve p > 0 for p")  # What loads later would keep the mock.
    monkeypatch.setattr("exactbayes.numbers.symbolic.line.between", Mock(side_effect=[Fraction(0)]))
    with pytest.raises(exactbayes.LimitError, match="1,002 ranges"):
        model.query("solve E(X | X) > p for p")


@pytest.mark.parametrize(
    "sizes", [(10**9, 10**9, 1000), (5, 10**9, 10**8), (10**9, 7, 10**9 - 3), (6, 9, 11)]
)
def test_a_hypergeometric_from_a_huge_urn(sizes):
    good, bad, draws = sizes
    model = exactbayes.loads(f"variable X ~ hypergeometric{sizes}")
    assert model.query("E(X)") * (good + bad) == draws * good


@pytest.mark.long
def test_the_search_for_a_rare_variant_stops_and_says_so(cli):
    Path("p.nb").write_text("param a = 1 vary 1..90000\nrequire a < 2\n## {a}?\na + 1\n")
    assert "stops once 2,000 draws" in cli("sheet", "p.nb", "-o", "z.md", "--variants", 2).stderr
