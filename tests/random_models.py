"""Random models of real variables and counts, each with samples drawn from it by NumPy."""

import operator
from fractions import Fraction
from random import Random
from typing import NamedTuple

import numpy as np

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# Each is exact as a float, so a sample that lands on a mass compares as it should.
CONSTANTS = [0, 1, 2, 1, Fraction(1, 2), Fraction(3, 2)]
WINDOW = 0.01


class Sampled(NamedTuple):
    """An expression, and its value in each sample."""

    text: str
    values: np.ndarray


class Question(NamedTuple):
    """A query for a mean, and the samples of what it is the mean of."""

    text: str
    values: np.ndarray

    def agrees_with(self, answer: float) -> bool:
        """Whether an answer is within five standard errors, and the bias of a window."""
        size, mean = len(self.values), self.values.mean()
        bias = 2 * WINDOW * (1 + abs(mean)) if " = " in self.text else 0
        return abs(answer - mean) <= 5 * self.values.std() / size**0.5 + 20 / size + bias


class RandomModel:
    """A few variables, some of them parents of others, and some definitions."""

    def __init__(self, seed: int, samples: int = 200_000) -> None:
        self.random, self.generator = Random(seed), np.random.default_rng(seed)
        self.samples = samples
        self.lines: list[str] = []
        self.variables: list[Sampled] = []
        self.kinds: dict[str, list[Sampled]] = {}
        for name in "ABC"[: self.random.choice([2, 2, 3])]:
            kind, law, values = self.random.choice(self._laws())
            self.lines.append(f"variable {name} ~ {law.replace('@', name)}")
            self.variables.append(Sampled(name, values().astype(float)))
            self.kinds.setdefault(kind, []).append(self.variables[-1])
        if self.random.random() < 0.4:
            text, values = self.expression(1)
            self.lines.append(f"define D = {text}")
            self.variables.append(Sampled("D", values))

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def _laws(self):
        """Each law that the next variable may have: its kind, its text and a sampler."""
        g, n = self.generator, self.samples
        laws = [
            ("share", "uniform[0, 1]", lambda: g.random(n)),
            ("real", "uniform[-1, 2]", lambda: g.uniform(-1, 2, n)),
            ("share", "beta(2, 3)", lambda: g.beta(2, 3, n)),
            ("share", "beta(2, 11)", lambda: g.beta(2, 11, n)),
            ("share", "density(2 * @, 0 < @ < 1)", lambda: g.random(n) ** 0.5),
            ("real", "density(1 - abs(@), -1 < @ < 1)", lambda: g.triangular(-1, 0, 1, n)),
            ("positive", "exponential(rate=2)", lambda: g.exponential(1 / 2, n)),
            ("positive", "gamma(shape=2, rate=1)", lambda: g.gamma(2, 1, n)),
            ("real", "normal(mean=1, sd=1)", lambda: g.normal(1, 1, n)),
            ("count", "poisson(2)", lambda: g.poisson(2, n)),
            ("count", "geometric(1/2)", lambda: g.geometric(1 / 2, n)),
            ("finite", "binomial(2, 1/3)", lambda: g.binomial(2, 1 / 3, n)),
        ]
        children = {
            "share": [
                ("finite", "binomial(3, #)", lambda x: g.binomial(3, x)),
                ("share", "uniform[0, #]", lambda x: g.uniform(0, x)),
            ],
            "positive": [
                ("count", "poisson(#)", g.poisson),
                ("positive", "uniform[#, # + 1]", lambda x: g.uniform(x, x + 1)),
            ],
            "real": [("real", "normal(mean=#, sd=1)", g.normal)],
            "count": [
                ("count", "binomial(#, 1/3)", lambda x: g.binomial(x.astype(int), 1 / 3)),
                ("real", "uniform[#, # + 2]", lambda x: g.uniform(x, x + 2)),
            ],
            "finite": [
                ("positive", "exponential(rate=# + 1)", lambda x: g.exponential(1 / (x + 1))),
                ("count", "geometric(1/(# + 2))", lambda x: g.geometric(1 / (x + 2))),
            ],
        }
        for parent_kind, parents in self.kinds.items():
            name, values = parents[-1]
            for kind, law, draw in children[parent_kind] * 3:
                laws.append((kind, law.replace("#", name), lambda d=draw, x=values: d(x)))
        return laws

    def expression(self, depth: int) -> Sampled:
        if depth == 0:
            return self.random.choice(self.variables)
        a, x = self.expression(depth - 1)
        b, y = self.expression(self.random.randrange(depth))
        c = self.random.choice(CONSTANTS)
        condition, holds = self.comparison(0)
        return self.random.choice(
            [
                Sampled(f"({a} + {b})", x + y),
                Sampled(f"({a} - 2 * {b})", x - 2 * y),
                Sampled(f"({a} * {b})", x * y),
                Sampled(f"min({a}, {b})", np.minimum(x, y)),
                Sampled(f"max({a}, {b})", np.maximum(x, y)),
                Sampled(f"max({a}, {c})", np.maximum(x, float(c))),
                Sampled(f"min({a}, {c})", np.minimum(x, float(c))),
                Sampled(f"abs({a} - {c})", abs(x - float(c))),
                Sampled(f"floor({a})", np.floor(x)),
                Sampled(f"mod(floor({a}), 2)", np.floor(x) % 2),
                Sampled(f"if({condition}, {a}, {c})", np.where(holds, x, float(c))),
            ]
        )

    def comparison(self, depth: int) -> Sampled:
        a, x = self.expression(depth)
        c = self.random.choice(CONSTANTS)
        b, y = self.random.choice([Sampled(str(c), float(c)), self.expression(0)])
        sign, holds = self.random.choice(list(COMPARISONS.items()))
        return Sampled(f"{a} {sign} {b}", holds(x, y))

    def condition(self) -> Sampled:
        """A comparison, or a measurement: of a mass if the samples have one, else in a window."""
        if self.random.random() < 0.5:
            return self.comparison(self.random.randrange(2))
        text, values = self.expression(self.random.randrange(2))
        c = self.random.choice(CONSTANTS)
        is_exact = values == float(c)
        if is_exact.any():
            return Sampled(f"{text} = {c}", is_exact)
        # No comparison turns at this value, where a window would straddle it.
        return Sampled(f"{text} = 0.3", abs(values - 0.3) < WINDOW)

    def question(self) -> Question:
        """A query whose conditions enough of the samples meet."""
        while True:
            depth = self.random.choice([0, 1, 1, 2])
            word, make = self.random.choice([("P", self.comparison), ("E", self.expression)])
            text, values = make(depth)
            conditions = [self.condition() for _ in range(self.random.choice([0, 1, 1, 2]))]
            if len({condition.text for condition in conditions}) < len(conditions):
                continue
            if conditions:
                text += " | " + ", ".join(condition.text for condition in conditions)
                values = values[np.all([condition.values for condition in conditions], axis=0)]
            if len(values) >= 400:
                return Question(f"{word}({text})", values.astype(float))
