"""`sensitivity` of every cell, beside its query alone, as whole processes.

Usage: python benchmarks/sensitivity.py FOLDER, where FOLDER holds the bnlearn networks as .bif.gz.
"""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

from harness import Targets, in_turn, script

from exactbayes.base.text import name_text, state_text
from exactbayes.program import load_program

TARGETED = ("hepar2", "alarm", "win95pts")
LARGEST = ("andes", "pathfinder", "pigs", "link", "munin1", "munin", "mildew", "barley", "diabetes")
ROUNDS = 5


def queries(path: Path, observed: int | None) -> list[str]:
    """A probability and a decision about a root, given some leaves of one sampled case, or all."""
    network, draw, case = load_program(path).network, random.Random(path.name), {}
    for variable in network.order:
        table = network.conditionals[variable]
        row = table.row(tuple(case[parent] for parent in table.parents))
        [case[variable]] = draw.choices(range(variable.size), row)
    parents = {parent for family in network.parents.values() for parent in family}
    leaves = [variable for variable in network.order if variable not in parents]
    seen = draw.sample(leaves, min(observed or len(leaves), len(leaves)))
    target = draw.choice([v for v in network.order if v in parents and not network.parents[v]])
    given = ", ".join(f"{name_text(v.name)}={state_text(v.states[case[v]])}" for v in seen)
    return [f"P({target.fixed(case[target])} | {given})", f"decide({target} | {given})"]


def command(path: Path, query: str) -> list[object]:
    return [script("exactbayes"), "query", path, query, "--format", "json"]


def once(path: Path, query: str) -> tuple[float, str]:
    """The seconds that a query takes, and how many rows it has, or why it is refused."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command(path, query))), capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        return seconds, "refused" if "too large" in done.stderr else "no answer"
    return seconds, f"{len(json.loads(done.stdout)['rows']):,} rows"


def main(folder: Path) -> None:
    with Targets() as targets:
        for name in TARGETED:
            path = folder / f"{name}.bif.gz"
            # With every leaf observed, the query draws on every cell.
            for query in queries(path, None):
                whole = f"sensitivity({query})"
                alone, all_cells = in_turn(ROUNDS, command(path, query), command(path, whole))
                what = f"{name}, {query.partition('(')[0]}, {once(path, whole)[1]}"
                targets.at_most(what, all_cells.seconds / alone.seconds, 5)
        for name in LARGEST:
            path = folder / f"{name}.bif.gz"
            for query in queries(path, 10):
                (alone, _), (seconds, rows) = once(path, query), once(path, f"sensitivity({query})")
                kind = query.partition("(")[0]
                print(
                    f"{name}, {kind}: {alone:.1f} s alone, {seconds:.1f} s for {rows}", flush=True
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
