"""Start-up beside ProbLog, growth to 10,000 variables, and the cost of a formula.

The argument, if any, is the `exactbayes` command of version 0.1.0, in an environment of its own.
"""

import random
import statistics
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Targets, in_turn, script, seconds

import exactbayes

HEALTH_IN_PROBLOG = r"""
0.8::g.
0.4::s :- g.  0.8::s :- \+g.
0.8::t :- g.  0.2::t :- \+g.
evidence(s, false).  evidence(t, true).
query(g).
"""


def naive(count: int) -> str:
    names, pick = [f"F{i}" for i in range(count)], random.Random(1).randint
    lines = ["class C in {a, b}", f"feature {', '.join(names)} in {{1, 0}}", "assume naive"]
    lines += [f"P({name}=1 | C={c}) = {pick(1, 99)}/100" for name in names for c in "ab"]
    query = f"P(C | {', '.join(f'{name}={pick(0, 1)}' for name in names)})"
    return "\n".join([*lines, "P(C) = uniform", query])


def chain(count: int) -> str:
    pick = random.Random(1).randint
    lines = [f"variable {', '.join(f'X{i}' for i in range(count))} in {{1, 0}}", "P(X0) = uniform"]
    for i in range(1, count):
        lines += [f"P(X{i}=1 | X{i - 1}={state}) = {pick(1, 99)}/100" for state in (0, 1)]
    return "\n".join([*lines, f"P(X0 | X{count - 1}=1)"])


def lattice() -> str:
    """40 variables with two parents each. Three entries, spread along it, are parameters."""
    pick, parameters = random.Random(1).randint, {5: "a", 20: "b", 33: "c"}
    lines = [f"variable {', '.join(f'X{i}' for i in range(40))} in {{1, 0}}"]
    lines += ["param a, b, c = 1/3", "P(X0, X1) = uniform"]
    for i in range(2, 40):
        for s, t in ((0, 0), (0, 1), (1, 0), (1, 1)):
            cell = parameters.get(i) if s and t else None
            lines.append(f"P(X{i}=1 | X{i - 1}={s}, X{i - 2}={t}) = {cell or f'{pick(1, 99)}%'}")
    return "\n".join(lines)


with Targets() as targets, tempfile.TemporaryDirectory() as folder:
    program = Path(folder, "health.pl")
    program.write_text(HEALTH_IN_PROBLOG)
    ours = [script("exactbayes"), "query", ROOT / "examples/health.nb", "P(G | S=0, T=1)"]
    mine, peer = in_turn(21, ours, [script("problog"), program])
    print(f"one query: exactbayes {mine.seconds:.3f} s, problog {peer.seconds:.3f} s")
    targets.at_most("start-up / problog", mine.seconds / peer.seconds, 1.2)

    for model in (naive, chain):
        paths = [Path(folder, f"{count}.nb") for count in (1_000, 10_000)]
        for path in paths:
            path.write_text(model(int(path.stem)))
        small, large = in_turn(3, *([script("exactbayes"), "run", path] for path in paths))
        print(f"{model.__name__}: 1,000 in {small.seconds:.2f} s, 10,000 in {large.seconds:.2f} s")
        targets.at_most(f"{model.__name__} 10,000 / 1,000", large.seconds / small.seconds, 25)
        targets.at_most(f"{model.__name__} megabytes", large.megabytes, 500)
        for earlier in sys.argv[1:]:
            now, then = in_turn(
                5, *([command, "run", paths[1]] for command in (script("exactbayes"), earlier))
            )
            print(f"{model.__name__}: {now.seconds:.2f} s, and {then.seconds:.2f} s in 0.1.0")
            targets.at_most(f"{model.__name__} / 0.1.0", now.seconds / then.seconds, 1 / 2)

    network, query = exactbayes.loads(lattice()), "P(X2=1 | X39=1, X25=0)"
    network.query(f"formula {query}")  # This imports SymPy.
    number, formula = (
        statistics.median(seconds(lambda text=text: network.query(text)) for _ in range(11))
        for text in (query, f"formula {query}")
    )
    print(f"40 variables: number {number * 1000:.1f} ms, formula {formula * 1000:.1f} ms")
    targets.at_most("formula / number", formula / number, 50)
