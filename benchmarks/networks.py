"""Posteriors on the bnlearn networks, beside pyAgrum, pgmpy and Lea.

FOLDER holds NAME.bif.gz files. Each run draws new queries: up to ten childless variables are
observed, in the states of one sampled case, and another variable is asked about.

Each library gets a fresh process for each network and each job. Importing the library and loading
the network are outside the clock, and nothing is asked before it starts. Inside it is all the rest
of five queries: the first call, any import or engine that it needs, and reading out every number.
Ours are asked as text. pyAgrum gets them by position, and keeps one engine for all five.

Times are what a user waits, and each library has its usual threads. On a busy machine, --cpu takes
CPU time instead. pyAgrum and BLAS then get one thread, as their idle threads would count too.
"""

import argparse
import gzip
import multiprocessing
import os
import random
import resource
import signal
import statistics
import tempfile
import time
import warnings
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from harness import Targets, process, script

QUERIES = 5
# All posteriors and `map` are timed on these.
WHOLE = [
    "alarm",
    "insurance",
    "hailfinder",
    "hepar2",
    "win95pts",
    "andes",
    "pathfinder",
    "pigs",
    "water",
]
PEER_SECONDS = 60
PEER_BYTES = 8 << 30
# The variable of the environment that passes --cpu to each fresh process.
BY_CPU = "BENCHMARK_BY_CPU"


class Timing(NamedTuple):
    """The seconds of loading and of each query, and the answers as lists of floats."""

    load: float
    times: list[float]
    answers: list
    megabytes: float


def timed(load, ask, queries, engine_of=lambda network: network):
    """`ask` is given the loaded network's engine, which counts as part of the first query."""
    clock = time.process_time if os.environ.get(BY_CPU) else time.perf_counter
    start = clock()
    network = load()
    marks, answers = [clock()], []
    engine = engine_of(network)
    for query in queries:
        answers.append(ask(engine, query))
        marks.append(clock())
    times = [after - before for before, after in pairwise(marks)]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Timing(marks[0] - start, times, answers, megabytes)


def drawn(path, seed):
    """Each query's target and evidence, and the states of every variable."""
    from exactbayes.program import load_program

    draw, network = random.Random(f"{seed} {path.name}"), load_program(path).network
    inner = {parent for parents in network.parents.values() for parent in parents}
    leaves = [variable for variable in network.order if variable not in inner]
    queries = []
    for _ in range(QUERIES):
        case = {}
        for variable in network.order:
            row = network.conditionals[variable].row(
                tuple(map(case.get, network.parents[variable]))
            )
            [case[variable]] = draw.choices(range(variable.size), row)
        evidence = {v.name: v.states[case[v]] for v in draw.sample(leaves, min(10, len(leaves)))}
        queries.append((draw.choice([v for v in network.order if v in inner]).name, evidence))
    return queries, {name: variable.states for name, variable in network.variables.items()}


def ours(path, job, queries):
    from exactbayes import load
    from exactbayes.base.text import name_text, state_text

    # The peers import NumPy with themselves, and we on loading a network.
    import_module("numpy")

    def text(target, evidence):
        given = ", ".join(f"{name_text(v)}={state_text(state)}" for v, state in evidence.items())
        return f"map(* | {given})" if job == "map" else f"P({name_text(target)} | {given})"

    def ask(model, query):
        if job == "all":
            return [list(table.values()) for table in model.posteriors(query).values()]
        return [list(model.query(query).values())]

    asked = [query[1] if job == "all" else text(*query) for query in queries]
    timing = timed(partial(load, path), ask, asked)
    return timing._replace(answers=[float(p) for a in timing.answers for row in a for p in row])


def pyagrum(plain, job, queries, states):
    import pyagrum as gum

    if os.environ.get(BY_CPU):
        gum.setNumberOfThreads(1)
    number = {name: index for index, name in enumerate(states)}
    engine_of = gum.LazyPropagation if job == "all" else gum.VariableElimination

    def ask(engine, query):
        target, evidence = query
        engine.setEvidence(evidence)
        if job == "all":
            engine.makeInference()
            return [engine.posterior(node).tolist() for node in number.values()]
        engine.setTargets({target})
        return [engine.posterior(target).tolist()]

    asked = [
        (number[target], {number[v]: states[v].index(state) for v, state in evidence.items()})
        for target, evidence in queries
    ]
    timing = timed(partial(gum.loadBN, str(plain)), ask, asked, engine_of)
    return timing._replace(answers=[p for a in timing.answers for row in a for p in row])


def pgmpy(path, queries):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    def load():
        return BIFReader(string=gzip.decompress(path.read_bytes()).decode()).get_model()

    def ask(engine, query):
        target, evidence = query
        return engine.query([target], evidence, show_progress=False).values.tolist()

    return within_limits(load, ask, queries, VariableElimination)


def lea(path, queries):
    import lea

    from exactbayes.program import load_program

    network, nodes = load_program(path).network, {}

    def build():
        for variable in network.order:
            table = network.conditionals[variable]
            rows = {
                tuple(p.states[s] for p, s in zip(table.parents, key)): lea.pmf(
                    dict(zip(variable.states, row))
                )
                for key, row in table.rows.items()
            }
            parents = [nodes[parent.name] for parent in table.parents]
            nodes[variable.name] = lea.joint(*parents).switch(rows) if parents else rows[()]

    def ask(_, query):
        target, evidence = query
        nodes[target].given(*(nodes[name] == state for name, state in evidence.items())).calc()

    return within_limits(build, ask, queries)


def within_limits(*arguments):
    """The timing, or None if it runs out of time, memory or stack."""

    def give_up(*_):
        raise TimeoutError

    resource.setrlimit(resource.RLIMIT_AS, (PEER_BYTES, PEER_BYTES))
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PEER_SECONDS)
    try:
        return timed(*arguments)
    except (TimeoutError, MemoryError, RecursionError, ValueError):
        return None
    finally:
        signal.alarm(0)


def apart(function, *arguments):
    """The result of a function in a fresh process."""
    with multiprocessing.get_context("spawn").Pool(1, warnings.simplefilter, ["ignore"]) as pool:
        return pool.apply(function, arguments)


def compared(path, plain, job, queries, states):
    """Our timing and pyAgrum's, once their answers are seen to agree."""
    mine, peer = apart(ours, path, job, queries), apart(pyagrum, plain, job, queries, states)
    worst = max(abs(p - q) for p, q in zip(mine.answers, peer.answers, strict=True))
    assert worst < 1e-5, f"{path.name} differs from pyAgrum by {worst}"
    return mine, peer


def milliseconds(timing):
    return f"{statistics.mean(timing.times) * 1000:,.1f}" if timing else "-"


def ratio(timing, other):
    return sum(timing.times) / sum(other.times)


def compare_on(path, plain, options):
    """Print a network's row, and give its figures by name."""
    name = path.name.split(".")[0]
    queries, states = apart(drawn, path, options.seed)
    # pyAgrum cannot read some of the published names, so it gets plain ones.
    process(script("exactbayes"), "convert", path, plain)
    mine, peer = compared(path, plain, "one", queries, states)
    other = None if options.pyagrum_only else apart(pgmpy, path, queries)
    figures = {
        "one": ratio(mine, peer),
        "first": mine.times[0] / peer.times[0],
        "faster": max(ratio(mine, peer), ratio(mine, other or peer)),
        "megabytes": mine.megabytes,
    }
    if other:
        figures["load"] = mine.load / other.load
    if name in WHOLE:
        every, propagation = compared(path, plain, "all", queries, states)
        likeliest = apart(ours, path, "map", queries)
        figures |= {"all": ratio(every, propagation), "map": ratio(likeliest, propagation)}
        figures["megabytes"] = max(timing.megabytes for timing in (mine, every, likeliest))
    cells = [name, *map(milliseconds, (mine, peer, other))]
    for column in ("one", "first", "faster", "all", "map"):
        cells.append(f"{figures[column]:.2f}" if column in figures else "")
    print(f"| {' | '.join(cells)} |", flush=True)
    if options.lea:
        print(f"Lea: {milliseconds(apart(lea, path, queries))}")
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="of the networks; by default, all")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="to repeat a run")
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--pyagrum-only", action="store_true")
    parser.add_argument("--lea", action="store_true", help="which finishes only the smallest")
    options = parser.parse_args()
    paths = [options.folder / f"{name}.bif.gz" for name in options.names]
    if options.cpu:
        os.environ |= {BY_CPU: "1", "OPENBLAS_NUM_THREADS": "1"}

    with Targets() as targets, tempfile.TemporaryDirectory() as folder:
        print(f"seed {options.seed}")
        print(
            "| Network | exactbayes | pyAgrum | pgmpy | To pyAgrum | First call | To the faster "
            "| All | `map` |"
        )
        print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
        rows = [
            compare_on(path, Path(folder, path.stem), options)
            for path in paths or sorted(options.folder.glob("*.bif.gz"))
        ]
        mean = statistics.geometric_mean
        for what, summary, column, target in (
            ("one posterior / pyAgrum's, geometric mean", mean, "one", 1.2),
            ("greatest ratio to the faster peer", max, "faster", 8),
            ("all posteriors / pyAgrum's, geometric mean", mean, "all", 1.2),
            ("map / pyAgrum's for all posteriors, geometric mean", mean, "map", 2),
            ("greatest megabytes", max, "megabytes", 2000),
            ("greatest load / pgmpy's", max, "load", 1),
        ):
            if figures := [row[column] for row in rows if column in row]:
                targets.at_most(what, summary(figures), target)


if __name__ == "__main__":
    main()
