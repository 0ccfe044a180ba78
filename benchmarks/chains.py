"""Markov chains beside Storm's exact engine: equal answers, and CPU time from text to answer."""

import gc
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import stormpy
from harness import Targets

import exactbayes

RANDOM_CHAINS = 150
ROUNDS = 5


class Job(NamedTuple):
    """A model and a query, and the same in the PRISM language."""

    text: str
    query: str
    program: str
    property: str


def ours(job: Job) -> object:
    return exactbayes.loads(job.text).query(job.query)


def storms(job: Job) -> object:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chain.pm")
        path.write_text(job.program)
        program = stormpy.parse_prism_program(str(path))
    properties = stormpy.parse_properties(job.property, program)
    model = stormpy.build_model[stormpy.Rational](program, properties)
    result = stormpy.model_checking(model, properties[0], only_initial_states=True)
    return result.get_value(model.initial_states[0])


def prism(*lines: str) -> str:
    rewards = 'rewards "steps" true : 1; endrewards\nrewards "value" true : x; endrewards'
    return "\n".join(["dtmc", "module chain", *lines, "endmodule", rewards])


def line(states: int, win: str = "9/19") -> tuple[str, str]:
    """Gambler's ruin."""
    top = states - 1
    text = f"""
        variable Win[1..] ~ bernoulli({win})
        define X[0] = {top // 2}
        define X[t] = if(X[t-1] in {{0, {top}}}, X[t-1], X[t-1] + 2 * Win[t] - 1) for t in 1..
    """
    return text, prism(
        f"x : [0..{top}] init {top // 2};",
        f"[] x>0 & x<{top} -> {win} : (x'=x+1) + 1-{win} : (x'=x-1);",
        f"[] x=0 | x={top} -> true;",
    )


def grid(side: int) -> tuple[str, str]:
    """A walk on a square, which stops at its edge."""
    top = side - 1
    text = f"""
        variable Way[1..] in {{north, south, east, west}} ~ uniform
        define X[0] = {side // 3}
        define Y[0] = {side // 2}
        define Out[t] = X[t] in {{0, {top}}} or Y[t] in {{0, {top}}} for t in 0..
        define X[t] = if(Out[t-1], X[t-1], X[t-1] + (Way[t]=east) - (Way[t]=west)) for t in 1..
        define Y[t] = if(Out[t-1], Y[t-1], Y[t-1] + (Way[t]=north) - (Way[t]=south)) for t in 1..
    """
    out = f"x=0 | x={top} | y=0 | y={top}"
    return text, prism(
        f"x : [0..{top}] init {side // 3};",
        f"y : [0..{top}] init {side // 2};",
        f"[] !({out}) -> 1/4 : (x'=x+1) + 1/4 : (x'=x-1) + 1/4 : (y'=y+1) + 1/4 : (y'=y-1);",
        f"[] {out} -> true;",
    )


def linked(targets: list[list[int]], chance: random.Random) -> tuple[str, str]:
    """A chain that starts in its last state, with a random probability for each of its links."""
    top = len(targets) - 1
    lines = [f"variable X[0..] in 0..{top}", f"P(X[0]={top}) = 1"]
    commands = [f"x : [0..{top}] init {top};"]
    for state, own in enumerate(targets):
        weights = [chance.randint(1, 9) for _ in own]
        row = {target: Fraction(weight, sum(weights)) for target, weight in zip(own, weights)}
        law = ", ".join(f"{target}: {p}" for target, p in row.items())
        lines.append(f"P(X[t] | X[t-1]={state}) = {{{law}}} for t in 1..")
        updates = " + ".join(f"{p} : (x'={target})" for target, p in row.items())
        commands.append(f"[] x={state} -> {updates};")
    return "\n".join(lines), prism(*commands)


def five_links(states: int, absorbing: int = 2) -> tuple[str, str]:
    chance = random.Random(1)
    others = [chance.sample(range(states), 5) for _ in range(absorbing, states)]
    return linked([[state] for state in range(absorbing)] + others, chance)


def dense(states: int) -> str:
    """A model whose `transitions` have no zero."""
    chance = random.Random(1)
    rows = [[chance.randint(1, 9) for _ in range(states)] for _ in range(states)]
    return "\n".join(
        [
            f"variable X[0..] in 0..{states - 1}\nP(X[0]=1) = 1\ntransitions X {{",
            " ".join(map(str, range(states))),
            *(f"{i}: " + " ".join(f"{w}/{sum(row)}" for w in row) for i, row in enumerate(rows)),
            "}",
        ]
    )


def random_jobs(seed: int) -> list[Job]:
    """Queries on a chain that is by turns periodic, reducible, and neither by design."""
    chance = random.Random(seed)
    states, period = chance.randint(6, 45), chance.randint(2, 3)

    def allowed(state: int) -> range:
        if seed % 3 == 0:
            return range((state + 1) % period, states, period)
        return (
            range(state - state % 2, state - state % 2 + 2)
            if seed % 3 == 1 and state < 4
            else range(states)
        )

    targets = [sorted(set(chance.choices(allowed(state), k=3))) for state in range(states)]
    text, program = linked(targets, chance)
    low = chance.randrange(3)
    ever, late = f"any(X[t] <= {low} for t in 0..)", f"first(X[t] = {low + 1} for t in 0..)"
    pairs = {
        f"P({ever})": f"P=? [F x<={low}]",
        f"P(all(X[t] != {low} for t in 0..))": f"P=? [G x!={low}]",
        f"E(first(X[t] <= {low} for t in 0..))": f'R{{"steps"}}=? [F x<={low}]',
        f"P({late} <= 6)": f"P=? [F<=6 x={low + 1}]",
        f"P({late} < first(X[t] = {low} for t in 0..))": f"P=? [x!={low} U x={low + 1}]",
        "E(X[30])": 'R{"value"}=? [I=30]',
        f"long_run P(X[t] <= {low})": f"LRA=? [x<={low}]",
    }
    return [Job(text, query, program, formula) for query, formula in pairs.items()]


def require_equal(job: Job, mine: object, peers: object) -> None:
    if str(mine) != str(peers):
        sys.exit(f"{job.text}\n{job.query} is {mine}, and Storm gives {peers}")


def timed(function: Callable[[Job], object], job: Job) -> tuple[float, object]:
    gc.collect()
    start = time.process_time()
    answer = function(job)
    return time.process_time() - start, answer


def ratio(name: str, model: tuple[str, str], query: str, formula: str, rounds: int = 1) -> float:
    """Our median time over Storm's. The two take turns."""
    job = Job(model[0], query, model[1], formula)
    mine, peers = zip(*((timed(ours, job), timed(storms, job)) for _ in range(rounds)))
    require_equal(job, mine[0][1], peers[0][1])
    own, peer = (statistics.median(seconds for seconds, _ in runs) for runs in (mine, peers))
    print(f"{name}: exactbayes {own:.3f} s, Storm {peer:.3f} s, ratio {own / peer:.2f}")
    return own / peer


def alone(name: str, text: str, query: str) -> None:
    print(f"{name}: exactbayes {timed(ours, Job(text, query, '', ''))[0]:.3f} s")


sys.set_int_max_str_digits(0)
with Targets() as targets:
    jobs = [job for seed in range(RANDOM_CHAINS) for job in random_jobs(seed)]
    for job in jobs:
        require_equal(job, ours(job), storms(job))
    print(f"{len(jobs)} answers on {RANDOM_CHAINS} random chains equal Storm's")

    reaches = "P(any(X[t]=0 for t in 0..))", "P=? [F x=0]"
    ratios = [
        ratio("a line of 1,000 states", line(1000), *reaches, ROUNDS),
        ratio("a 20 by 20 grid", grid(20), *reaches, ROUNDS),
        ratio("200 states with five links each", five_links(200), *reaches, ROUNDS),
    ]
    targets.at_most("reaching a state / Storm", statistics.geometric_mean(ratios), 0.5)

    wait = "first(X[t] in {0, 999} for t in 0..)"
    ratio("mean wait, line", line(1000), f"E({wait})", 'R{"steps"}=? [F x=0 | x=999]')
    ratio("long run, links", five_links(100, 0), "long_run P(X[t] < 9)", "LRA=? [x<9]")
    ratio("step 1,000, line of 100", line(100), "E(X[1000])", 'R{"value"}=? [I=1000]')
    ratio("a 30 by 30 grid", grid(30), *reaches)
    ratio("a fair line of 100,000 states", line(100_000, "1/2"), *reaches)
    alone("variance of the wait, line", line(1000)[0], f"Var({wait})")
    alone("visits, grid", grid(20)[0], "E(count(X[t]=9 and Y[t]=9 for t in 0..))")
    alone("ten visits, grid", grid(20)[0], "P(count(X[t]=9 and Y[t]=9 for t in 0..) >= 10)")
    alone("long run, dense 200 by 200", dense(200), "long_run P(X[t]=0)")
    with_parameter = "param p = 9/19\n" + line(100, "p")[0]
    alone("formula, line of 100", with_parameter, f"formula {reaches[0]}")
