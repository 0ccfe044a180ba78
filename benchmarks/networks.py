"""Posteriors on the bnlearn networks, beside pyAgrum, pgmpy and Lea.

Usage: networks.py FOLDER [--seed N] [--pyagrum-only] [--lea]

FOLDER holds NAME.bif.gz files. Its queries.jsonl has a `model`, a `target` and `evidence` on each
line. With --seed, or without that file, queries of the same kind are drawn: up to ten childless
variables are observed, in the states of one sampled case, and another variable is asked about.
"""

import argparse
import gzip
import json
import multiprocessing
import random
import resource
import signal
import statistics
import subprocess
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

from harness import ROOT, Targets, script, seconds

import exactbayes
from exactbayes.base.text import name_text, state_text
from exactbayes.program import load_program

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
PEER_SECONDS = 20
PEER_BYTES = 8 << 30


def drawn(path, seed):
    draw, network = random.Random(seed), load_program(path).network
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
    return queries


def ours(path, queries):
    exactbayes.load(ROOT / "examples/health.nb").query("P(G)")
    # Imports are no part of loading, for any library.
    import_module("exactbayes.inference.array_elimination")

    models = []
    load = seconds(lambda: models.append(exactbayes.load(path)))
    answers = []

    def ask(text):
        return seconds(lambda: answers.append(models[0].query(text)))

    given = [", ".join(f"{name_text(v)}={state_text(s)}" for v, s in e.items()) for _, e in queries]
    times = [
        ask(f"P({name_text(target)} | {condition})")
        for (target, _), condition in zip(queries, given)
    ]
    found = [[float(p) for p in answer.values()] for answer in answers]
    if path.name.split(".")[0] not in WHOLE:
        return load, times, found, None
    every = [
        seconds(lambda evidence=evidence: models[0].posteriors(evidence)) for _, evidence in queries
    ]
    return load, times, found, (every, [ask(f"map(* | {condition})") for condition in given])


def pyagrum(path, queries):
    import pyagrum as gum

    # pyAgrum cannot read some of the published names, so it gets plain ones, and goes by position.
    variables = exactbayes.load(path).variables
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "plain.bif")
        subprocess.run(
            [script("exactbayes"), "convert", path, plain], check=True, capture_output=True
        )
        network = gum.loadBN(str(plain))
    number, answers = {name: index for index, name in enumerate(variables)}, []

    def ask(network, target, evidence):
        engine = gum.VariableElimination(network)
        engine.setEvidence(evidence)
        engine.addTarget(target)
        answers.append(engine.posterior(target).tolist())

    def ask_all(evidence):
        engine = gum.LazyPropagation(network)
        engine.setEvidence(evidence)
        engine.makeInference()
        return [engine.posterior(node).tolist() for node in network.nodes()]

    ask(gum.fastBN("a->b"), 0, {1: 0})
    asked = [
        (
            number[target],
            {number[name]: variables[name].states.index(s) for name, s in evidence.items()},
        )
        for target, evidence in queries
    ]
    times = [seconds(lambda query=query: ask(network, *query)) for query in asked]
    is_whole = path.name.split(".")[0] in WHOLE
    return [seconds(lambda e=e: ask_all(e)) for _, e in asked if is_whole], times, answers[1:]


def pgmpy(path, queries):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    models = []
    load = seconds(
        lambda: models.append(
            BIFReader(string=gzip.decompress(path.read_bytes()).decode()).get_model()
        )
    )
    engine = VariableElimination(models[0])
    return (
        load,
        within_limits(lambda t, e: engine.query([t], e, show_progress=False), queries),
        None,
    )


def lea(path, queries):
    import lea

    network, nodes = load_program(path).network, {}

    def build(*_):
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

    def ask(target, evidence):
        nodes[target].given(*(nodes[name] == state for name, state in evidence.items())).calc()

    return None, within_limits(build, [((), ())]) and within_limits(ask, queries), None


def within_limits(ask, queries):
    """The times, or None if the queries together run out of time, memory or stack."""

    def give_up(*_):
        raise TimeoutError

    resource.setrlimit(resource.RLIMIT_AS, (PEER_BYTES, PEER_BYTES))
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PEER_SECONDS)
    try:
        return [seconds(lambda query=query: ask(*query)) for query in queries]
    except (TimeoutError, MemoryError, RecursionError, ValueError):
        return None
    finally:
        signal.alarm(0)


def measured(library, *arguments):
    warnings.simplefilter("ignore")
    return library(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def apart(library, *arguments):
    """Each library gets a fresh process for each network."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measured, (library, *arguments))


def milliseconds(times):
    return f"{statistics.median(times) * 1000:,.1f}" if times else "-"


def ratio(times, others):
    return statistics.median(a / b for a, b in zip(times, others))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--pyagrum-only", action="store_true")
    parser.add_argument("--lea", action="store_true", help="which finishes only the smallest")
    options = parser.parse_args()
    listing = options.folder / "queries.jsonl"
    listed = (
        list(map(json.loads, listing.read_text().splitlines()))
        if options.seed is None and listing.exists()
        else []
    )

    with Targets() as targets:
        print(
            "| Network | exactbayes | pyAgrum | pgmpy | To pyAgrum | To the faster | All | `map` |"
        )
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        ratios, fastest, wholes, loads, memories = [], [], [], [], []
        for path in sorted(options.folder.glob("*.bif.gz")):
            queries = [(q["target"], q["evidence"]) for q in listed if q["model"] == path.name]
            queries = queries or apart(drawn, path, options.seed)[0]
            (load, times, answers, whole), megabytes = apart(ours, path, queries)
            (propagation, peer_times, peer_answers), _ = apart(pyagrum, path, queries)
            worst = max(abs(p - q) for pair in zip(answers, peer_answers) for p, q in zip(*pair))
            assert worst < 1e-5, f"{path.name} differs from pyAgrum by {worst}"
            peer_load, pgmpy_times, _ = (
                (None,) * 3 if options.pyagrum_only else apart(pgmpy, path, queries)[0]
            )
            ratios.append(ratio(times, peer_times))
            fastest.append(max(ratios[-1], ratio(times, pgmpy_times or peer_times)))
            wholes += [[ratio(query_times, propagation) for query_times in whole]] if whole else []
            loads += [load / peer_load] if peer_load else []
            memories.append(megabytes)
            cells = [path.name.split(".")[0], *map(milliseconds, (times, peer_times, pgmpy_times))]
            cells += [
                f"{figure:.2f}"
                for figure in (ratios[-1], fastest[-1], *(wholes[-1] if whole else ()))
            ]
            print(f"| {' | '.join(cells + [''] * (8 - len(cells)))} |", flush=True)
            if options.lea:
                print(f"Lea: {milliseconds(apart(lea, path, queries)[0][1])}")
        mean = statistics.geometric_mean
        targets.at_most("one posterior / pyAgrum's, geometric mean", mean(ratios), 1.2)
        targets.at_most("greatest ratio to the faster peer", max(fastest), 8)
        for what, query_ratios, target in zip(("all posteriors", "map"), zip(*wholes), (1.2, 2)):
            targets.at_most(
                f"{what} / pyAgrum's for all posteriors, geometric mean", mean(query_ratios), target
            )
        targets.at_most("greatest megabytes", max(memories), 2000)
        if loads:
            targets.at_most("greatest load / pgmpy's", max(loads), 1)


if __name__ == "__main__":
    main()
