"""Random Markov chains as models, and a textbook's formulas on their explicit matrices."""

import random
from functools import cached_property
from itertools import product

from sympy import Matrix, Rational, diag, eye, ones, oo, zeros

FORMS = ("transitions", "driven", "lookback", "constant")
SHAPES = ("any", "reducible", "periodic")
SIDES = 4


class Textbook:
    """A chain's `matrix`, the row of its `start`, and the value of X in each of its states.

    Sets of states are given as sets of those values.
    """

    def __init__(self, matrix, start, values):
        self.matrix, self.start, self.values = matrix, start, values
        self.identity, self.ones = eye(len(values)), ones(len(values), 1)

    def only(self, values):
        """The diagonal matrix that keeps the states with these values."""
        return diag(*(int(value in values) for value in self.values))

    def after(self, steps):
        """The same chain, begun some steps later."""
        return Textbook(self.matrix, self.start * self.matrix**steps, self.values)

    def leading_to(self, kept):
        """The diagonal matrix of the states from which one that is `kept` can be reached."""
        paths = (self.identity + self.matrix) ** len(self.values) * kept * self.ones
        return diag(*(int(weight != 0) for weight in paths))

    def reached(self):
        """The diagonal matrix of the states that can be reached."""
        paths = self.start * (self.identity + self.matrix) ** len(self.values)
        return diag(*(int(weight != 0) for weight in paths))

    def _waiting(self, target):
        """The steps Q that are taken before a target, and the fundamental matrix."""
        before = (self.leading_to(self.only(target)) - self.only(target)) * self.matrix
        return before, (self.identity - before).inv()

    def entrance(self, target):
        """The law of the state in which a target is first met, from each state."""
        return self._waiting(target)[1] * self.only(target)

    def wait_moment(self, target, power):
        """The mean of a power, up to 2, of the first time in a target, or of 0 if there is none."""
        q, n = self._waiting(target)
        series = [n, q * n**2, q * (self.identity + q) * n**3][power]
        return (self.start * series * self.only(target) * self.ones)[0]

    def avoiding(self, target, steps):
        """The row of being in each state after some steps, with no target before that."""
        return self.start * ((self.identity - self.only(target)) * self.matrix) ** steps

    def visits_at_least(self, target, times):
        entrance = self.entrance(target)
        return (self.start * entrance * (self.matrix * entrance) ** (times - 1) * self.ones)[0]

    @cached_property
    def average(self):
        """The limit of the averages of the matrix's powers: the projection on its fixed vectors."""
        gap = self.matrix - self.identity
        right, left = Matrix.hstack(*gap.nullspace()), Matrix.hstack(*gap.T.nullspace()).T
        return right * (left * right).inv() * left

    def long_run(self, *events):
        """The share of the time at which these events hold at successive steps."""
        row = self.start * self.average
        for event in events:
            row = row * self.only(event) * self.matrix
        return (row * self.ones)[0]

    def _series(self, step, rewards):
        """The sum of start · step^t · rewards, none of them negative."""
        paths = (self.identity + step) ** len(self.values)
        useful = [i for i, w in enumerate(self.start * paths) if w and (paths * rewards)[i]]
        if not useful:
            return 0
        gap = (self.identity - step).extract(useful, useful)
        if any(gap[:size, :size].det() <= 0 for size in range(1, len(useful) + 1)):
            return oo
        return (self.start[:, useful] * gap.inv() * rewards[useful, :])[0]

    def total(self, rewards, discount):
        """The mean of a discounted total. It is nan if both signs have infinite sums."""
        even = Matrix([rewards[value] for value in self.values])
        step, odd = abs(discount) * self.matrix, -even if discount < 0 else even

        def part(side):
            now, later = (r.applyfunc(lambda x: max(side * x, 0)) for r in (even, odd))
            return self._series(step**2, now + step * later)

        return part(1) - part(-1)

    def product_of_totals(self, one, other):
        """The mean of the product of two totals, each as its rewards and a discount below 1."""
        (r, d), (s, e) = ((diag(*(w[v] for v in self.values)), x) for w, x in (one, other))
        later_r, later_s = (
            x * self.matrix * (self.identity - x * self.matrix).inv() * w
            for w, x in ((r, d), (s, e))
        )
        visits = (self.identity - d * e * self.matrix).inv()
        return (self.start * visits * (r * s + r * later_s + s * later_r) * self.ones)[0]


def random_targets(chance, size, shape, sides=SIDES):
    """For each state, where each side of a die leads."""
    period = chance.choice([2, min(3, size)])
    cut = chance.randrange(1, size - 1)

    def allowed(state):
        if shape == "periodic":
            return [other for other in range(size) if other % period == (state + 1) % period]
        if shape == "reducible" and state <= cut:
            return range(1, cut + 1) if state else [0]
        return range(size)

    return [chance.choices(allowed(state), k=sides) for state in range(size)]


def random_chain(seed, form, shape):
    """The text of a model of X[0..], whose values are from 0 to 3, and its `Textbook`."""
    chance = random.Random(f"{seed} {form} {shape}")
    size, kinds = 4, {"lookback": 2, "constant": 2}.get(form, 1)
    tables = [random_targets(chance, size, shape) for _ in range(kinds)]
    states = list(product(range(kinds), range(size)))
    matrix, start = zeros(len(states)), zeros(1, len(states))
    for place, (kind, value) in enumerate(states):
        for target in tables[kind][value]:
            following = int(value > 1) if form == "lookback" else kind, target
            matrix[place, states.index(following)] += Rational(1, SIDES)
    other = chance.randrange(size - 1)
    for kind, weight in enumerate([Rational(1, 5), Rational(4, 5)] if form == "constant" else [1]):
        start[kind * size + other] = weight * Rational(1, 3)
        start[kind * size + size - 1] = weight * Rational(2, 3)
    law = f"{{{other}: 1/3, {size - 1}: 2/3}}"
    lines = _matrix_lines(matrix, law) if form == "transitions" else _die_lines(form, tables, law)
    return "\n".join(lines), Textbook(matrix, start, [value for _, value in states])


def _matrix_lines(matrix, law):
    rows = (f"{state}: {' '.join(map(str, row))}" for state, row in enumerate(matrix.tolist()))
    return ["variable X[0..] in 0..3", f"P(X[0]) = {law}", "transitions X {", "0 1 2 3", *rows, "}"]


def looked_up(index, entries):
    """An expression for the entry at an index."""
    *others, last = entries
    return "".join(f"if({index}={i}, {e}, " for i, e in enumerate(others)) + (
        f"{last}{')' * len(others)}"
    )


def _die_lines(form, tables, law):
    def rule(table, t="t", before="t-1"):
        return looked_up(f"X[{before}]", [looked_up(f"Die[{t}]", row) for row in table])

    lines = [f"variable Die[1..] in 0..{SIDES - 1} ~ uniform", "variable Start in 0..3"]
    lines += [f"P(Start) = {law}", "define X[0] = Start"]
    if form == "driven":
        return [*lines, f"define X[t] = {rule(tables[0])} for t in 1.."]
    if form == "constant":
        choice = f"if(Kind=1, {rule(tables[1])}, {rule(tables[0])})"
        return [*lines, "variable Kind ~ bernoulli(4/5)", f"define X[t] = {choice} for t in 1.."]
    choice = f"if(X[t-2] > 1, {rule(tables[1])}, {rule(tables[0])})"
    second = f"define X[1] = {rule(tables[0], '1', '0')}"
    return [*lines, second, f"define X[t] = {choice} for t in 2.."]
