"""Random queries on folds and draws, against a list of every outcome."""

import itertools
import math
import operator
import random
from collections import Counter
from fractions import Fraction

import pytest

import exactbayes
from exactbayes.inference import lowering, symmetry

COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
FOLDS = {"sum": sum, "product": math.prod, "min": min, "max": max}
FOLDS["distinct"] = lambda values: len(set(values))
TESTS = {"count": sum, "any": any, "all": all}
PRIOR = {0: Fraction(1, 3), 1: Fraction(2, 3)}
# Ways to give U that prior.
PARENTS = [
    "variable U ~ {0: 1/3, 1: 2/3}\n",
    "variable U ~ {0: 1/3, 1: 2/3}\n",
    "param t ~ beta(2, 1)\nvariable U ~ bernoulli(t)\n",
    "variable V ~ uniform(1..3)\ndefine U = min(V - 1, 1)\n",
    "draw V[1..2] from 1..3\ndefine U = min(1, count(V[i] = 1 for i in 1..2))\n",
    "draw 1 as V from {a: 1, b: 2}\ndefine U = sum(V[b], 0, 0)\n",
]


def braces(values, texts):
    return "{" + ", ".join(f"{value}: {text}" for value, text in zip(values, texts)) + "}"


def sequences(values, lots, length, replaces):
    """Every way to draw in order, with its chance."""
    for picks in itertools.product(range(len(values)), repeat=length):
        left, chance = list(lots), Fraction(1)
        for pick in picks:
            chance *= Fraction(left[pick], sum(left) or 1)
            left[pick] -= not replaces and left[pick] > 0
        if chance:
            yield tuple(values[pick] for pick in picks), chance


def replacement(replaces):
    return " with replacement" if replaces else ""


def two_draws(rng):
    """The second urn may depend on the first draw."""
    slope, (one, other) = rng.randint(0, 1), (rng.random() < 0.5 for _ in range(2))
    text = f"draw X[1..2] from {{1: 1, 2: 1 + U, 3: 1}}{replacement(one)}\n"
    text += f"draw X[3..4] from {{2: {'X[2]' if slope else 1}, 3: 1, 4: 1}}"
    return text + replacement(other) + "\n", {
        (u, *first, *second): prior * p * q
        for u, prior in PRIOR.items()
        for first, p in sequences([1, 2, 3], [1, 1 + u, 1], 2, one)
        for second, q in sequences([2, 3, 4], [first[1] if slope else 1, 1, 1], 2, other)
    }


def random_model(rng):
    """The text of a model of U and X[1..n], and the chance of each (U, X[1], ..., X[n])."""
    kind = rng.choice(["alike", "alike", "ordered", "ordered", "hats", "counts", "counts", "two"])
    if kind == "two":
        return two_draws(rng)
    n, replaces = rng.randint(2, 4), kind == "alike" or rng.random() < 0.3
    values = list(range(1, n + 1))
    if kind in ("alike", "ordered"):
        values = sorted(rng.sample(range(-2, 5), rng.randint(2, 4)))
    lots = [rng.choice([1, 2, 3, 0] if place > 1 else [2, 3]) for place in range(len(values))]
    if kind == "hats" or rng.random() < 0.3:
        lots = [rng.randint(1 if kind == "hats" else 2, 2)] * len(values)
    slopes = [rng.random() < 0.3 for _ in lots] if rng.random() < 0.5 else [False] * len(lots)
    urns = [[lot + u * slope for lot, slope in zip(lots, slopes)] for u in PRIOR]
    urn = braces(values, (f"{lot} + U" if slope else f"{lot}" for lot, slope in zip(lots, slopes)))
    urn += replacement(replaces)
    taken = [n, n]
    if kind == "alike":
        text = f"variable X[1..{n}] in {{{', '.join(map(str, values))}}}\n"
        text += "param q = 1\n"
        for u, (first, *rest) in enumerate(urns if any(slopes) else urns[:1]):
            whole = f"({first} * q + {sum(rest)})"
            row = braces(values, (f"{lot} / {whole}" for lot in [f"{first} * q", *rest]))
            bar = f" | U={u}" if any(slopes) else ""
            text += f"P(X[i]{bar}) = {row} for i in 1..{n}\n"
    elif kind == "counts":
        least, varies = rng.randint(1, 3), rng.random() < 0.3
        count = f"{least} + U" if varies else least
        taken, text = [least, least + varies], f"draw {count} as X from {urn}\n"
    else:
        text = f"draw X[1..{n}] from {urn}\n"
    chances = Counter()
    for u, prior in PRIOR.items():
        for drawn, chance in sequences(values, urns[u], taken[u], replaces):
            chances[u, *(map(drawn.count, values) if kind == "counts" else drawn)] += prior * chance
    return text, chances


class Writer:
    """Each method gives some text, and the function of an outcome that it means."""

    def __init__(self, rng, outcomes):
        self.rng, self.outcomes, self.n = rng, outcomes, len(outcomes[0]) - 1
        self.defined = []

    def seen(self, function):
        return function(self.rng.choice(self.outcomes))

    def indices(self):
        low, high = self.rng.choice([(1, self.n)] * 3 + [(2, self.n), (1, self.n - 1)])
        return f"{low}..{high}", range(low, high + 1)

    def term(self):
        return self.rng.choice(
            [("X[i]", lambda x, i: x[i])] * 5
            + [
                ("mod(X[i], 2)", lambda x, i: x[i] % 2),
                ("X[i] * X[i] / 2", lambda x, i: Fraction(x[i] ** 2, 2)),
                ("i * X[i]", lambda x, i: i * x[i]),
                ("distinct(X[i], X[i] * X[i], 1)", lambda x, i: len({x[i], x[i] ** 2, 1})),
                ("max(X[i] - U, 1)", lambda x, i: max(x[i] - x[0], 1)),
                ("X[i] + U", lambda x, i: x[i] + x[0]),
                ("X[i] - X[1]", lambda x, i: x[i] - x[1]),
                ("if(X[i] - i = 0, 3, 1)", lambda x, i: 3 if x[i] == i else 1),
            ]
        )

    def events(self):
        """A comprehension of events."""
        (span, indices), (text, term) = self.indices(), self.term()
        sign, holds = self.rng.choice(list(COMPARISONS.items()))
        c, form = self.seen(lambda x: term(x, 1)), self.rng.randrange(7)
        if form == 0:
            return f"X[i] + 0 {sign} i for i in {span}", lambda x: [holds(x[i], i) for i in indices]
        if form == 1:
            order, keeps = self.rng.choice([("<", operator.lt), ("!=", operator.ne)])
            sign, holds = self.rng.choice([("=", operator.eq), ("!=", operator.ne), (sign, holds)])
            pairs = [(i, j) for i in indices for j in range(1, self.n + 1) if keeps(i, j)]
            if pairs:
                return (
                    f"X[i] {sign} X[j] for i in {span} for j in 1..{self.n} if i {order} j",
                    lambda x: [holds(x[i], x[j]) for i, j in pairs],
                )
        if form == 2:
            k = self.rng.randint(1, 2)
            return (
                f"count({text} + 0 = v for i in {span}) + 0 {sign} {k} for v in 0..3",
                lambda x: [holds(sum(term(x, i) == v for i in indices), k) for v in range(4)],
            )
        return f"{text} + 0 {sign} {c} for i in {span}", lambda x: [
            holds(term(x, i), c) for i in indices
        ]

    def number(self):
        rng, form = self.rng, self.rng.randrange(11)
        if form == 0:
            i = rng.randint(1, self.n)
            return f"X[{i}]", lambda x: x[i]
        if form == 1:
            (a, f), (b, g) = self.number(), self.number()
            return f"({a} - 2 * {b})", lambda x: f(x) - 2 * g(x)
        if form == 10:
            name, (span, indices) = rng.choice(["sum", "max", "distinct"]), self.indices()
            return (
                f"if(X[2] + 0 = 0, 7, {name}(X[i] / X[2] for i in {span}))",
                lambda x: FOLDS[name](Fraction(x[i], x[2]) for i in indices) if x[2] else 7,
            )
        if form == 9:
            span, indices = self.indices()
            return f"count(X[i] = X[j] for i in {span} for j in {span} if i < j)", lambda x: sum(
                x[i] == x[j] for i, j in itertools.combinations(indices, 2)
            )
        if form < 5:
            text, events = self.events()
            return self.named(f"count({text})"), lambda x: sum(events(x))
        (span, indices), (text, term) = self.indices(), self.term()
        (name, fold), text = rng.choice(list(FOLDS.items())), f"{text} for i in {span}"
        kept, top = len(indices), rng.random() < 0.5
        if form == 6:
            return f"{name}(X[1] + 1, 2, X[2] + 1, X[1], X[2])", lambda x: fold(
                [x[1] + 1, 2, x[2] + 1, x[1], x[2]]
            )
        if form == 5:
            kept = rng.randint(1, kept)
            text = f"{'highest' if top else 'lowest'}({kept}, {text})"
        return self.named(f"{name}({text})"), lambda x: fold(
            sorted((term(x, i) for i in indices), reverse=top)[:kept]
        )

    def named(self, text):
        if self.rng.random() < 0.8:
            return text
        self.defined.append(f"define Y{len(self.defined)} = {text}\n")
        return f"Y{len(self.defined) - 1}"

    def event(self):
        form = self.rng.randrange(8)
        if form == 0:
            (a, f), (b, g) = self.event(), self.event()
            return f"({a} or not {b})", lambda x: f(x) or not g(x)
        if form < 3:
            name, (text, events) = self.rng.choice(["any", "all"]), self.events()
            text = self.named(f"{name}({text})")
            if text.startswith("Y"):
                text += " = true"
            return text, lambda x: TESTS[name](events(x))
        if form == 3:
            i = self.rng.randint(0, self.n)
            c = self.seen(lambda x: x[i])
            return f"{f'X[{i}]' if i else 'U'} = {c}", lambda x: x[i] == c
        (text, number), (sign, holds) = self.number(), self.rng.choice(list(COMPARISONS.items()))
        c = self.seen(number)
        if "/" in str(c):
            text = f"{text} + 0"
        return f"{text} {sign} {c}", lambda x: holds(number(x), c)


def mean(chances, function):
    return sum(p * function(x) for x, p in chances.items()) / sum(chances.values())


def covariance(chances, f, g):
    return mean(chances, lambda x: f(x) * g(x)) - mean(chances, f) * mean(chances, g)


def random_case(seed):
    """A model, a query and its answer."""
    rng = random.Random(seed)
    text, chances = random_model(rng)
    writer, given = Writer(rng, list(chances)), []
    if rng.random() < 0.1:
        given.append("do(U=1)")
        chances = {x: p for x, p in chances.items() if x[0] == 1}
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        condition, holds = writer.event()
        kept = {x: p for x, p in chances.items() if holds(x)}
        if kept and condition not in given and not (given and condition.startswith("U")):
            chances, given = kept, [*given, condition]
    bar = f" | {', '.join(given)}" if given else ""
    form = rng.randrange(10)
    (a, f), (b, g) = (writer.event() if form < 3 else writer.number() for _ in range(2))
    if form < 3:
        query, answer = f"P({a}{bar})", mean(chances, f)
    elif form == 3 and "X[1] =" not in bar:
        query = f"P(X[1]{bar})"
        answer = {str(v): mean(chances, lambda x, v=v: x[1] == v) for v in {x[1] for x in chances}}
    elif form == 8 and "U =" not in bar and "U=" not in bar:
        query = f"E({a}{bar + ', ' if bar else ' | '}U)"
        rows = {u: {x: p for x, p in chances.items() if x[0] == u} for u in PRIOR}
        means = {u: mean(row, f) for u, row in rows.items() if row}
        answer = {str(u): expectation for u, expectation in means.items() if expectation}
    elif form == 9 and "X[1] =" not in bar and "X[2] =" not in bar:
        query, pairs = f"map(X[1], X[2]{bar})", {x[1:3] for x in chances}
        table = {pair: mean(chances, lambda x, pair=pair: x[1:3] == pair) for pair in pairs}
        answer = {tuple(map(str, k)): p for k, p in table.items() if p == max(table.values())}
    elif form == 4:
        query, answer = f"Cov({a}, {b}{bar})", covariance(chances, f, g)
    elif form == 5:
        query, answer = f"Var({a}{bar})", covariance(chances, f, f)
    else:
        query, answer = f"E({a}{bar})", mean(chances, f)
    if "param q" in text and form != 9 and rng.random() < 0.3:
        query = f"formula {query}"
    return rng.choice(PARENTS) + text + "".join(writer.defined), query, answer


def at_one(value):
    return value if isinstance(value, Fraction) else value.subs("q", 1)


def check(seed):
    text, query, answer = random_case(seed)
    report = exactbayes.loads(text).explain(query)
    report.render()
    if isinstance(answer, dict):
        found = {key: at_one(p) for key, p in report.value.items() if p and at_one(p)}
    else:
        found = at_one(report.value)
    assert found == answer, text + query


@pytest.fixture(params=["as shipped", "never whole", "always by value"])
def _paths(request, monkeypatch):
    """Small cases would not otherwise take the paths that large ones do."""
    if request.param != "as shipped":
        monkeypatch.setattr(lowering, "_FEW_CASES", 0)
    if request.param == "always by value":
        monkeypatch.setattr(symmetry, "_FEW_VALUES", 0)
        monkeypatch.setattr(symmetry, "_FEW_TOTALS", 0)


@pytest.mark.long
@pytest.mark.usefixtures("_paths")
def test_random_queries_equal_enumeration():
    for seed in range(150):
        check(seed)


@pytest.mark.usefixtures("_paths")
def test_distinct_values_of_dice_with_unknown_sides():
    text = "variable N ~ uniform(1..4)\nvariable D[1..4] ~ uniform(1..N)\n"
    model = exactbayes.loads(text + "variable F[1..4] ~ uniform(1..3)")
    rolls = [(n, x) for n in range(1, 5) for x in itertools.product(range(1, n + 1), repeat=4)]
    sides = {(n, x): Fraction(1, n**4) for n, x in rolls if len(set(x)) == 2}
    assert model.query("E(N | distinct(D) = 2)") == mean(sides, lambda x: x[0])
    fair = dict.fromkeys(itertools.product((1, 2, 3), repeat=4), Fraction(1))
    low = {x: p for x, p in fair.items() if 3 not in x}
    assert model.query("E(distinct(F))") == mean(fair, lambda x: len(set(x)))
    bar = ", ".join(f"F[{i}] < 3" for i in range(1, 5))
    assert model.query(f"E(distinct(F) | {bar})") == mean(low, lambda x: len(set(x)))
    query = "E(distinct(F[i] + k for i in 1..4 for k in 0..1))"
    assert model.query(query) == mean(fair, lambda x: len({v + k for v in x for k in (0, 1)}))


def test_an_item_with_no_value_spoils_its_fold():
    model = exactbayes.loads("variable D[1..7] ~ uniform(0..2)")
    with pytest.raises(exactbayes.Error, match=r"where D\[3\] is 0"):
        model.query("E(max(1/D[i] for i in 1..3) | D[1] > 0, D[2] > 0)")
    assert model.query("E(sum(1/D[i] for i in 1..7) | min(D) > 0)") == 7 * Fraction(3, 4)
