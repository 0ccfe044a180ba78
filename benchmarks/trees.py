"""Fault trees, from text to answer in one process, beside ProbLog with PySDD.

The folder holds the Aralia trees as .nb files. The last line of each is its query and the exact
answer, or a comment that names its top event. Times are CPU time, with all imports done first.
"""

import argparse
import gc
import multiprocessing
import os
import re
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from importlib import import_module
from itertools import combinations
from math import isclose
from pathlib import Path

from harness import Targets
from problog.program import PrologString
from problog.sdd_formula import SDD

import exactbayes

OUR_SECONDS = 60
TINY_TREE = "variable a in {true, false}\nP(a=true) = 0.5\ndefine b = (not a)\n"
# This times the file on standard input in a new process, whichever version that imports.
IN_A_PROCESS = f"""
import gc, importlib, pkgutil, sys, time, exactbayes.inference
for module in pkgutil.iter_modules(exactbayes.inference.__path__, "exactbayes.inference."):
    importlib.import_module(module.name)
exactbayes.loads({TINY_TREE!r}).query("P(b=true)")
model = sys.stdin.read()
gc.collect()
start = time.process_time()
exactbayes.loads(model).query(sys.argv[1])
print(time.process_time() - start)
"""


def parts(path: Path) -> tuple[str, str, Fraction | None]:
    """A tree's model, its top event, and that event's probability if the file has it."""
    model, _, last = path.read_text().rstrip().rpartition("\n")
    if asked := re.fullmatch(r"P\((\w+)=true\) +#=> (\S+)", last):
        return model, asked[1], Fraction(asked[2])
    return model, re.search(r"top event is (\w+)", last)[1], None


def clauses(gate: str) -> list[list[str]]:
    """A gate as the bodies of some clauses, each a list of literals."""
    literals = [
        rf"\+n_{name}" if negated else f"n_{name}"
        for negated, name in re.findall(r"(not )?\b(?!or\b|and\b|not\b|count\b)([A-Za-z]\w*)", gate)
    ]
    if not (counted := re.search(r"(>?=) (\d+)\)$", gate)):
        return [[literal] for literal in literals] if " or " in gate else [literals]
    return [
        [*some, *(rf"\+{other}" for other in literals if counted[1] == "=" and other not in some)]
        for some in combinations(literals, int(counted[2]))
    ]


def as_problog(model: str, top: str) -> str:
    facts = [f"{p}::n_{name}." for name, p in re.findall(r"^P\((\w+)=true\) = (.+)", model, re.M)]
    rules = [
        f"n_{name} :- {', '.join(body)}."
        for name, gate in re.findall(r"^define (\w+) = (.+)", model, re.M)
        for body in clauses(gate)
    ]
    return "\n".join([*facts, *rules, f"query(n_{top})."])


def by_problog(program: str) -> float:
    [probability] = SDD.create_from(PrologString(program)).evaluate().values()
    return probability


def by_exactbayes(model: str, top: str) -> Fraction | None:
    try:
        return exactbayes.loads(model).query(f"P({top}=true)")
    except exactbayes.LimitError:
        return None


def warm_up() -> None:
    """Load both sides' libraries, which is on neither's clock."""
    for module in ("array_elimination", "diagrams", "lowering"):
        import_module(f"exactbayes.inference.{module}")
    by_exactbayes(TINY_TREE, "b")
    by_problog(as_problog(TINY_TREE, "b"))


def timed(most_seconds: int, job: Callable[..., object], *arguments: str) -> tuple | None:
    """The CPU time and the result of a job in a forked process, or None if it runs on."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run() -> None:
        signal.alarm(most_seconds)
        # A forked process first has to copy the pages of memory that it writes to.
        warm_up()
        gc.collect()
        start = time.process_time()
        result = job(*arguments)
        sender.send((time.process_time() - start, result))

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        child.join()


def to_earlier(model: str, top: str, package: Path) -> float | None:
    """Our time over that of an earlier version, or None if that version refuses the tree."""

    def seconds(search_path: str) -> float | None:
        command = [sys.executable, "-c", IN_A_PROCESS, f"P({top}=true)"]
        environment = {**os.environ, "PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(command, input=model, env=environment, capture_output=True, text=True)
        return None if done.returncode else float(done.stdout)

    if not (first := seconds(str(package))):
        return None
    # Noise counts for more in a short time, and more rounds then cost little.
    rounds = [(seconds(""), seconds(str(package))) for _ in range(7 if first < 1 else 1)]
    now, then = map(min, zip(*rounds))
    return now / then


def main(options: argparse.Namespace) -> None:
    sys.set_int_max_str_digits(0)
    warm_up()
    named = [options.folder / f"{name}.nb" for name in options.names]
    to_peer, to_old, longest = [], [], 0.0
    with Targets() as targets:
        for path in named or sorted(options.folder.glob("*.nb")):
            model, top, expected = parts(path)
            ours = timed(2 * OUR_SECONDS, by_exactbayes, model, top)
            if not ours or expected not in (None, ours[1]):
                sys.exit(f"{path.stem} has no answer, or a wrong one")
            seconds, answer = ours
            longest = max(longest, seconds)
            line = f"{path.stem}: {'refused' if answer is None else 'answered'} in {seconds:.3f} s"
            if peer := answer and timed(options.peer_seconds, by_problog, as_problog(model, top)):
                if not isclose(peer[1], answer, rel_tol=1e-6, abs_tol=1e-15):
                    sys.exit(f"{path.stem}: ProbLog gives {peer[1]}, not {float(answer)}")
                to_peer.append(seconds / peer[0])
                line += f"; ProbLog {peer[0]:.3f} s, ratio {to_peer[-1]:.3f}"
            if ratio := answer and options.earlier and to_earlier(model, top, options.earlier):
                to_old.append(ratio)
                line += f"; to the earlier version {ratio:.2f}"
            print(line, flush=True)
        what = f"To ProbLog, geometric mean of the {len(to_peer)} that it finishes"
        targets.at_most(what, statistics.geometric_mean(to_peer), 0.5)
        targets.at_most("The most seconds to an answer or a refusal", longest, OUR_SECONDS)
        if to_old:
            print(f"To the earlier version: geometric mean {statistics.geometric_mean(to_old):.2f}")
            targets.at_most(f"The greatest of those {len(to_old)}", max(to_old), 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="of the trees; by default, all")
    parser.add_argument("--peer-seconds", type=int, default=20, help="when to stop ProbLog")
    parser.add_argument("--earlier", type=Path, help="a folder that holds another `exactbayes`")
    main(parser.parse_args())
