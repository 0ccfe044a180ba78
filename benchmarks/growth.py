"""Ordinary jobs as whole processes, at a size and at ten times it.

The larger should take at most ten times the CPU time and the memory. Where its input or its
fractions force more than that, the job says why, and its target allows for just that much.
The arguments, if any, are words from the names of the jobs to run.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from harness import Targets, in_turn, script

ROUNDS, GROWTH = 3, 10

COMMAND = script("exactbayes")
RUN = [COMMAND, "run"]
REPL = ["sh", "-c", 'exec "$0" repl < "$1"', COMMAND]
# This reads a model up to its first blank line, and asks each later line by itself.
PYTHON = [
    sys.executable,
    "-c",
    "import exactbayes, sys\n"
    "text, queries = open(sys.argv[1]).read().split('\\n\\n')\n"
    "model = exactbayes.loads(text)\n"
    "for query in queries.splitlines(): model.query(query)",
]


class Job(NamedTuple):
    """A model's `text` for each size, and the `command` that takes a file of it.

    `arithmetic` does, for a size, just the arithmetic that the answer's fractions force. Its time
    is allowed on top of ten times. If the job `is_longer_text`, the file grows more than tenfold,
    and the target is that growth.
    """

    size: int
    text: Callable[[int], str]
    command: list[str] = RUN
    arithmetic: Callable[[int], object] | None = None
    is_longer_text: bool = False


def chain(steps: int, *lines: str) -> str:
    """A hidden chain, with more lines before its blank one."""
    return "\n".join(
        [
            f"variable Day[0..{steps}] in {{rain, dry}}",
            f"variable Seen[1..{steps}] in {{0, 1}}",
            "P(Day[0]) = uniform",
            f"P(Day[t]=rain | Day[t-1]) = {{rain: 0.7, dry: 0.3}} for t in 1..{steps}",
            f"P(Seen[t]=1 | Day[t]) = {{rain: 0.9, dry: 0.2}} for t in 1..{steps}",
            *lines,
            "\n",
        ]
    )


def seen(steps: int) -> str:
    return f"Seen = ({', '.join(str(int(step % 3 > 0)) for step in range(steps))})"


def smoothing(steps: int) -> str:
    return chain(steps) + f"P(Day[t]=rain | {seen(steps)}) for t in 1..{steps}"


def filtering(steps: int) -> str:
    return chain(steps) + f"P(Day[t]=rain | Seen[i]=mod(i, 2) for i in 1..t) for t in 1..{steps}"


def named_evidence(steps: int) -> str:
    queries = (f"P(Day[{step}]=rain | Data=true)" for step in range(1, steps + 1))
    return chain(steps, f"define Data = ({seen(steps)})") + "\n".join(queries)


def repeated_evidence(steps: int) -> str:
    queries = (f"P(Day[{step}]=rain | {seen(steps)})" for step in range(1, steps + 1))
    return chain(steps) + "\n".join(queries)


def sample(query: str) -> Callable[[int], str]:
    return lambda size: f"draw B[1..{size // 10}] from 1..{size}\n{query}"


def unknown_size(distribution: str) -> Callable[[int], str]:
    return lambda size: (
        f"variable N ~ uniform(100..{size})\nvariable Seen ~ {distribution}\nE(N | Seen=20)"
    )


def independent_events(events: int) -> str:
    return (
        f"event A[1..{events}]\nP(A[i]) = 1/(i + 1) for i in 1..{events}\nassume A independent\n"
        "P(any(A))\nP(count(A) >= 2 | A[1] or A[2])"
    )


def few_of_many(query: str) -> Callable[[int], str]:
    return lambda events: f"variable A[i] ~ bernoulli(i/10^6) for i in 1..{events}\n{query}"


def beta_and_binomial(trials: int) -> str:
    return (
        f"param t ~ beta(2, 3)\nvariable X ~ binomial({trials}, t)\n"
        f"E(t | X={trials * 3 // 8})\nP(t > 2/5 | X={trials * 3 // 8})"
    )


def two_betas(shape: int) -> str:
    return (
        f"param a ~ beta({shape}, {2 * shape})\nparam b ~ beta({shape + 9}, {2 * shape})\nP(a > b)"
    )


def two_counts(query: str) -> Callable[[int], str]:
    return lambda trials: (
        f"variable X ~ binomial({trials}, 0.5)\nvariable Y ~ binomial({trials}, 0.48)\n{query}"
    )


def walk(states: int) -> str:
    top = states - 1
    return (
        f"variable Win[1..] ~ bernoulli(9/19)\ndefine X[0] = {top // 2}\n"
        f"define X[t] = if(X[t-1] in {{0, {top}}}, X[t-1], X[t-1] + 2 * Win[t] - 1) for t in 1..\n"
        f"P(any(X[t] = {top} for t in 0..))"
    )


def entries(count: int) -> str:
    return "".join(f"variable X{n} ~ bernoulli(1/{n + 2})\nP(X{n}=1)\n" for n in range(count))


def forward_and_back(steps: int) -> list[Fraction]:
    """Every step's probability of rain, by the two passes in whole numbers."""
    likelihoods = [(9, 2) if step % 3 else (1, 8) for step in range(steps)]
    forwards, (rain, dry) = [], (1, 1)
    for if_rain, if_dry in likelihoods:
        rain, dry = (7 * rain + 3 * dry) * if_rain, (3 * rain + 7 * dry) * if_dry
        forwards.append((rain, dry))
    answers, (rain, dry) = [], (1, 1)
    for (if_rain, if_dry), (wet, fine) in zip(reversed(likelihoods), reversed(forwards)):
        answers.append(Fraction(wet * rain, wet * rain + fine * dry))
        rain, dry = rain * if_rain, dry * if_dry
        rain, dry = 7 * rain + 3 * dry, 3 * rain + 7 * dry
    return answers[::-1]


JOBS = {
    "smoothing by `for`": Job(100, smoothing, arithmetic=forward_and_back),
    "filtering by `for`": Job(100, filtering, arithmetic=forward_and_back),
    "smoothing by a query for each step": Job(100, named_evidence, RUN, forward_and_back),
    "smoothing by `model.query`": Job(100, named_evidence, PYTHON, forward_and_back),
    "smoothing, each query listing all that was seen": Job(
        30, repeated_evidence, is_longer_text=True
    ),
    "the variance of a sample's sum": Job(60, sample("Var(sum(B))")),
    "the variance of a larger sample's sum": Job(300, sample("Var(sum(B))")),
    "a sample's fourth moment, given two things": Job(
        100, sample("E(sum(B)^4 | B[1]=5, min(B) > 3)")
    ),
    "a sample's sum against its first": Job(100, sample("Cov(sum(B), B[1])")),
    "an unknown size, uniform": Job(200, unknown_size("uniform(1..N)")),
    "an unknown size, binomial": Job(200, unknown_size("binomial(N, 0.3)")),
    "an unknown size, hypergeometric": Job(200, unknown_size("hypergeometric(50, N - 50, 40)")),
    "an unknown size, from the greatest of four": Job(
        100,
        lambda size: (
            f"variable N ~ uniform(70..{size})\nvariable Seen[1..4] ~ uniform(1..N)\n"
            "E(N | max(Seen) = 60)"
        ),
    ),
    "the greatest of a sample": Job(100, sample("E(max(B))")),
    "independent events": Job(16, independent_events),
    "a few of many different events": Job(200, few_of_many("P(sum(A) >= 3)")),
    "the sensitivity of that": Job(50, few_of_many("sensitivity(P(sum(A) >= 3))")),
    "a beta prior and a binomial": Job(800, beta_and_binomial),
    "one beta above another": Job(200, two_betas),
    "two counts, far apart": Job(200, two_counts("P(abs(X - Y) > 40)")),
    "two counts, the greater": Job(200, two_counts("E(max(X, Y))")),
    "two counts, a quantile of the gap": Job(200, two_counts("quantile(X - Y, 0.95)")),
    "a walk as sums of its steps": Job(
        20,
        lambda steps: (
            f"variable C[1..{steps}] ~ bernoulli(1/2)\n"
            f"P(all(2 * sum(C[j] for j in 1..i) >= i for i in 1..{steps}))"
        ),
    ),
    "a walk": Job(100, walk),
    "a REPL with a query after each entry": Job(100, entries, REPL),
}


def measure(name: str, job: Job, folder: str, targets: Targets) -> None:
    sizes = job.size, GROWTH * job.size
    paths = [Path(folder, f"{size}.nb") for size in sizes]
    lengths = [path.write_text(job.text(size)) for path, size in zip(paths, sizes)]
    small, large = in_turn(ROUNDS, *([*job.command, path] for path in paths))
    print(f"\n{name}")
    for size, run in zip(sizes, (small, large)):
        print(f"  at {size:,}: {run.cpu_seconds:.2f} s of CPU, {run.megabytes:.0f} MB")
    target: float = GROWTH
    if job.is_longer_text:
        target = lengths[1] / lengths[0]
        print(f"  its text is {target:.0f} times as long")
    if job.arithmetic:
        start = time.process_time()
        job.arithmetic(sizes[1])
        forced = time.process_time() - start
        target += forced / small.cpu_seconds
        print(f"  at {sizes[1]:,}, its bare arithmetic takes {forced:.2f} s")
    targets.at_most("  CPU time, large / small", large.cpu_seconds / small.cpu_seconds, target)
    targets.at_most("  memory, large / small", large.megabytes / small.megabytes, GROWTH)


with Targets() as targets, tempfile.TemporaryDirectory() as folder:
    for name, job in JOBS.items():
        if all(word in name for word in sys.argv[1:]):
            measure(name, job, folder, targets)
