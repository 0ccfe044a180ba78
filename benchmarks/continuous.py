"""Exercises with densities beside `sympy.stats`, and the cost of many uniforms."""

import signal
import statistics
import tempfile
from pathlib import Path

import sympy
from harness import Targets, in_turn, script, seconds
from sympy import Interval, Rational, Symbol, exp, oo, sqrt
from sympy.core.cache import clear_cache
from sympy.stats import (
    Beta,
    ContinuousRV,
    E,
    Exponential,
    Gamma,
    Geometric,
    Normal,
    P,
    Poisson,
    Uniform,
    variance,
)

import exactbayes

PEER_SECONDS = 10
x = Symbol("x")

# Each exercise as a model, a query, and a function that asks `sympy.stats` the same.
EXERCISES = {
    "uniform given a tail": (
        "variable X ~ uniform[0, 30]",
        "P(X > 25 | X > 15)",
        lambda: P((v := Uniform("X", 0, 30)) > 25, v > 15),
    ),
    "exponential given a tail": (
        "variable X ~ exponential(rate=2)",
        "E(X | X > 1)",
        lambda: E(v := Exponential("X", 2), v > 1),
    ),
    "variance of a gamma": (
        "variable X ~ gamma(shape=3, scale=2)",
        "Var(X)",
        lambda: variance(Gamma("X", 3, 2)),
    ),
    "tail of a gamma": (
        "variable X ~ gamma(shape=3, scale=2)",
        "P(X > 4)",
        lambda: P(Gamma("X", 3, 2) > 4),
    ),
    "head of a beta": (
        "variable X ~ beta(2, 3)",
        "P(X < 1/2)",
        lambda: P(Beta("X", 2, 3) < Rational(1, 2)),
    ),
    "tail of a normal": (
        "variable X ~ normal(mean=100, sd=15)",
        "P(X > 130)",
        lambda: P(Normal("X", 100, 15) > 130),
    ),
    "half a normal": (
        "variable X ~ normal(mean=0, sd=1)",
        "E(X | X > 0)",
        lambda: E(v := Normal("X", 0, 1), v > 0),
    ),
    "lognormal": (
        "variable X ~ normal(mean=0, sd=1)",
        "E(exp(X))",
        lambda: E(exp(Normal("X", 0, 1))),
    ),
    "two normals": (
        "variable X ~ normal(mean=1, sd=3)\nvariable Y ~ normal(mean=0, sd=4)",
        "P(X > Y)",
        lambda: P(Normal("X", 1, 3) - Normal("Y", 0, 4) > 0),
    ),
    "written density": (
        "variable X ~ density(3 / X^4, X > 1)",
        "Var(X)",
        lambda: variance(ContinuousRV(x, 3 / x**4, Interval(1, oo))),
    ),
    "root of a uniform": (
        "variable X ~ uniform[0, 4]",
        "E(sqrt(X))",
        lambda: E(sqrt(Uniform("X", 0, 4))),
    ),
    "sum of two uniforms": (
        "variable X, Y ~ uniform[0, 1]",
        "P(X + Y < 1/2)",
        lambda: P(Uniform("X", 0, 1) + Uniform("Y", 0, 1) < Rational(1, 2)),
    ),
    "race of exponentials": (
        "variable X ~ exponential(rate=2)\nvariable Y ~ exponential(rate=3)",
        "P(X < Y)",
        lambda: P(Exponential("X", 2) < Exponential("Y", 3)),
    ),
    "tail of a Poisson": ("variable N ~ poisson(3)", "P(N > 4)", lambda: P(Poisson("N", 3) > 4)),
    "variance of a geometric": (
        "variable N ~ geometric(1/6)",
        "Var(N)",
        lambda: variance(Geometric("N", Rational(1, 6))),
    ),
}
MANY_UNIFORMS = {
    "sum": "P(sum(U) < 10)",
    "greatest": "E(max(U))",
    "range": "E(max(U) - min(U))",
}


class OutOfTime(BaseException):
    """The peer took too long. It is no `Exception`, since SymPy catches those."""


def give_up(*_: object) -> None:
    raise OutOfTime


def peer_seconds(ask, expected) -> float | None:
    """The time that `sympy.stats` takes from an empty cache, or None unless it is right."""
    answers = []
    clear_cache()
    signal.alarm(PEER_SECONDS)
    try:
        taken = seconds(lambda: answers.append(ask().doit()))
        is_closed = not answers[0].has(sympy.Integral, sympy.Sum)
        return taken if is_closed and abs(sympy.N(answers[0] - expected)) < 1e-12 else None
    except (OutOfTime, Exception):
        return None
    finally:
        signal.alarm(0)


signal.signal(signal.SIGALRM, give_up)
with Targets() as targets, tempfile.TemporaryDirectory() as folder:
    ratios = []
    for name, (text, query, ask) in EXERCISES.items():
        answer = exactbayes.loads(text).query(query)
        # The first run of each loads modules.
        if peer_seconds(ask, answer) is None or (peer := peer_seconds(ask, answer)) is None:
            print(f"{name}: sympy.stats gives no right answer in {PEER_SECONDS} s")
            continue
        clear_cache()
        mine = seconds(lambda text=text, query=query: exactbayes.loads(text).query(query))
        ratios.append(mine / peer)
        print(f"{name}: exactbayes {mine:.4f} s, sympy.stats {peer:.4f} s")
    targets.at_most("exercises / sympy.stats", statistics.geometric_mean(ratios), 0.1)

    trivial, path = Path(folder, "half.nb"), Path(folder, "model.nb")
    trivial.write_text("1/2\n")
    for name, query in MANY_UNIFORMS.items():
        path.write_text(f"variable U[1..24] ~ uniform[0, 1]\n{query}\n")
        mine, least = in_turn(7, *([script("exactbayes"), "run", p] for p in (path, trivial)))
        print(f"{name} of 24 uniforms: {mine.seconds:.3f} s, and `1/2` {least.seconds:.3f} s")
        targets.at_most(f"{name} of 24 uniforms / `1/2`", mine.seconds / least.seconds, 10)
