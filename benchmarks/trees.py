"""Fault trees, from text to answer in one process, beside ProbLog with PySDD.

Usage: python benchmarks/trees.py FOLDER [NAME ...], where FOLDER holds the Aralia trees as .nb.
A file's last line is its query and the exact answer, or a comment that names its top event.
"""

import gc
import multiprocessing
import re
import resource
import statistics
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

PEER_SECONDS, OUR_SECONDS = 20, 60
TINY_TREE = "variable a in {true, false}\nP(a=true) = 0.5\ndefine b = (not a)\n"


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
        resource.setrlimit(resource.RLIMIT_CPU, (most_seconds, most_seconds))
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


def main(folder: Path, names: list[str]) -> None:
    sys.set_int_max_str_digits(0)
    warm_up()
    ratios, longest = [], 0.0
    with Targets() as targets:
        for path in [folder / f"{name}.nb" for name in names] or sorted(folder.glob("*.nb")):
            model, top, expected = parts(path)
            ours = timed(2 * OUR_SECONDS, by_exactbayes, model, top)
            if not ours or expected not in (None, ours[1]):
                sys.exit(f"{path.stem} has no answer, or a wrong one")
            seconds, answer = ours
            longest = max(longest, seconds)
            line = f"{path.stem}: {'refused' if answer is None else 'answered'} in {seconds:.3f} s"
            if peer := answer and timed(PEER_SECONDS, by_problog, as_problog(model, top)):
                if not isclose(peer[1], answer, rel_tol=1e-6, abs_tol=1e-15):
                    sys.exit(f"{path.stem}: ProbLog gives {peer[1]}, not {float(answer)}")
                ratios.append(seconds / peer[0])
                line += f"; ProbLog {peer[0]:.3f} s; ratio {ratios[-1]:.3f}"
            print(line, flush=True)
        what = f"To ProbLog, geometric mean of the {len(ratios)} that it ends in {PEER_SECONDS} s"
        targets.at_most(what, statistics.geometric_mean(ratios), 0.5)
        targets.at_most("The most seconds to an answer or a refusal", longest, OUR_SECONDS)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
