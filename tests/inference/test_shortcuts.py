"""Each shortcut that rewrites a query, on against off, on inputs that fit it or nearly do."""

import random
import re
from fractions import Fraction
from functools import partial
from itertools import combinations
from math import comb

import pytest

import exactbayes
from exactbayes.base import limits
from exactbayes.inference import lowering, sum_moments, symmetry, urns
from exactbayes.inference.integration.distribution import Distributions
from exactbayes.language.expand import substitution
from exactbayes.model.core import quantities
from exactbayes.model.network import folds
from exactbayes.queries import moments
from exactbayes.queries.probability import Probability

ALWAYS = re.compile("")
# Every pass of lowering is a shortcut, but for the one that gives draws their factors.
OPTIONAL_PASSES = [
    rewrite for rewrite in dict.fromkeys(lowering.PASSES) if rewrite is not urns.add_draws
]
# Each is the place of a shortcut that is no pass, and what stands there when it is off.
SHORTCUTS = {
    "one table for terms of one form": (quantities, "form_of", lambda *_: object()),
    "a comparison as a fold": (quantities, "_compares_two", lambda *_: False),
    "a sum as a fold": (quantities.Quantities, "_is_worth_folding", lambda *_: False),
    "one variable on each side": (quantities, "one_on_each_side", lambda *_: None),
    "a link for few values": (quantities.Quantities, "_of_few_states", lambda self, one: one),
    "a mean term by term": (moments, "alike_terms", lambda *_: []),
    "moments with no distribution": (moments.Moments, "_of_sums", lambda self: None),
    "an event of one variable": (Probability, "_sole_variable", lambda self: None),
    "statements with nothing to expand": (substitution, "_EXPANDS", ALWAYS),
}
U = "variable U ~ {0: 1/3, 1: 2/3}\nparam k = 2\n"
MODELS = [
    "variable X[1..4] ~ uniform(1..3)",
    "variable X[1..4] ~ uniform(1..4)",
    "variable X[1..4] ~ {1: 1/2, 2: 1/3, 3: 1/6}",
    "variable X[1..3] ~ uniform(1..3)\nvariable X[4] ~ uniform(2..4)",
    "variable X[1..3] ~ uniform(1..3)\nvariable X[4] in {3, 2, 1}\nP(X[4]) = {3: 1/2, 2: 1/2}",
    "variable X[1..4] ~ uniform(1..2 + U)",
    "draw X[1..4] from 1..4",
    "draw X[1..4] from 1..5",
    "draw X[1..4] from {1: 2, 2: 1, 3: 1, 4: 1 + U}",
    "draw X[1..2] from 1..4\ndraw X[3..4] from 1..4",
    "draw X[1..4] from 1..4 with replacement",
]
# What may take the place of a term, so that the whole only nearly has a shortcut's form.
SPOILT_PAIRS = [
    "(X[a]=1) = (X[b]=1)",
    "(X[a]=2) = (X[b]=1)",
    "X[a] = X[a]",
    "X[a] != X[b]",
    "X[a] = X[b] + 1",
    "X[a] = 2",
]
TERMS = [
    "X[i]",
    "X[i] = i + 0",
    "X[i] != i + 0",
    "X[i] > k",
    "X[i] * U",
    "X[i] < X[1]",
    "mod(X[i], 2)",
    "X[i] = 5 - i",
]
CONDITIONS = [
    "",
    "",
    "",
    "| U=1",
    "| X[1]=2",
    "| X[2]!=2, X[3]=2",
    "| X[1] < X[2]",
    "| max(X) > 2",
    "| X[4]",
]


def pairs(rng):
    template = rng.choice(["X[a] = X[b]", "X[a] = X[b]", "X[a] != X[b]", "(X[a]=2) = (X[b]=2)"])
    items = [(template, a, b) for a, b in combinations(range(1, rng.choice([4, 5])), 2)]
    place, change = rng.randrange(len(items)), rng.random()
    if change < 0.35:
        items[place] = (rng.choice(SPOILT_PAIRS), *items[place][1:])
    elif change < 0.5:
        items[place : place + 1] = rng.choice([[], [items[0]], [items[place]] * 2])
    texts = (text.replace("[a]", f"[{a}]").replace("[b]", f"[{b}]") for text, a, b in items)
    return f"{rng.choice(['any', 'all', 'count'])}({', '.join(texts)})"


def fold(rng):
    term, function = (
        rng.choice(TERMS + ["X[i]"] * 4),
        rng.choice(["sum", "sum", "max", "min", "distinct"]),
    )
    items = [re.sub(r"\bi\b", str(i), term) for i in range(1, 5)]
    if rng.random() < 0.4:
        items[rng.randrange(4)] = re.sub(r"\bi\b", str(rng.randint(1, 4)), rng.choice(TERMS))
    return f"{function}({', '.join(items)})"


def running_totals(rng):
    """An event about the totals of the first few terms, or of the last few."""
    function = rng.choice(["sum", "sum", "max", "min", "any", "all"])
    term = "X[i] > 1" if function in ("any", "all") else rng.choice(TERMS + ["X[i]"] * 6)
    items = [re.sub(r"\bi\b", str(i), term) for i in rng.choice([(1, 2, 3, 4), (4, 3, 2, 1)])]
    events = []
    for length in rng.sample([2, 3, 4, 4], 3):
        extra = ["1"] if function in ("sum", "max", "min") and rng.random() < 0.3 else []
        total = f"{function}({', '.join(items[:length] + extra)})"
        events.append(f"{total} + 0 {rng.choice('<>=')} {rng.randint(1, 5)}")
    return f"P(count({', '.join(events)}) = {rng.randint(0, 2)}"


def cases(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        one, other = (rng.choice([pairs, fold, fold])(rng) for _ in range(2))
        bound = rng.randint(0, 4)
        asked = rng.choice(
            [
                f"E({one}",
                f"E({one}",
                f"P({one} + 0 <= {bound}",
                f"P({one} + 0 = {bound}, {other} + 0 > 0",
                f"P({one} + 0 > {bound}, X[1]=2",
                "P(X[3] in {2, 3}",
            ]
        )
        yield U + rng.choice(MODELS), f"{asked} {rng.choice(CONDITIONS)})"
    for _ in range(count // 8):
        asked = rng.choice([f"Var({fold(rng)} + X[2]", f"Cov(sum(X), {fold(rng)}"])
        yield U + rng.choice(MODELS), f"{asked} {rng.choice(CONDITIONS)})"
    for _ in range(count // 16):
        seen = f"{rng.choice(['', 'not '])}{rng.choice(['all', 'any'])}(X[i] > 1 for i in 1..2)"
        yield U + rng.choice(MODELS), f"P(X[3] < X[1] + X[2] | {seen})"
    for _ in range(count // 6):
        yield U + rng.choice(MODELS), f"{running_totals(rng)} {rng.choice(CONDITIONS)})"
    for event in ("sum(X) > 5", "sum(X) >= 11", "count(X[i] > 1 for i in 1..4) = 0"):
        yield U + MODELS[3], f"P(U | {event})"
    for event in ("V - W > 2", "abs(V - W) < 3", "V > 4 or W < 3"):
        yield U + "variable V ~ binomial(9, 1/3)\nvariable W ~ uniform(1..9)", f"P(U | {event})"


def answers(every):
    found = []
    for text, query in every:
        try:
            value = exactbayes.loads(text).query(query)
        except exactbayes.Error as error:
            assert "probability 0" in error.message or "has no state" in error.message, query
            value = None
        found.append(dict(value) if isinstance(value, exactbayes.Table) else value)
    return found


@pytest.fixture(scope="module")
def plain():
    """The cases, and their answers from whole tables with every shortcut off."""
    every = list(cases(1, 260))
    with pytest.MonkeyPatch.context() as patch:
        for place in SHORTCUTS.values():
            patch.setattr(*place)
        patch.setattr(quantities, "PASSES", [])
        patch.setattr(lowering, "PASSES", [urns.add_draws])
        patch.setattr(lowering, "_FEW_CASES", 10**9)
        return every, answers(every)


def make_eager(patch):
    """Small queries take the shortcuts of large ones."""
    patch.setattr(lowering, "_FEW_CASES", 0)
    patch.setattr(folds, "_MOST_TABULATED", 0)
    patch.setattr(symmetry, "_FEW_VALUES", 2)
    patch.setattr(sum_moments, "FEW_ADDITIONS", 0)


@pytest.fixture
def eager(monkeypatch):
    make_eager(monkeypatch)


def snapshot(pieces):
    """All that a pass can change."""
    factors = [id(factor) for _, factor in pieces.sourced_factors]
    draws = [vars(pending) for pending in pieces.draws]
    return repr(vars(pieces) | {"sourced_factors": factors, "draws": draws})


class Run:
    """A case under some passes: its answer, the passes that acted, and the shapes left."""

    def __init__(self, case, passes):
        self.acted, self.shapes = set(), []
        with pytest.MonkeyPatch.context() as patch:
            make_eager(patch)
            patch.setattr(lowering, "PASSES", [partial(self._apply, passes)])
            [self.answer] = answers([case])

    def _apply(self, passes, pieces):
        before = snapshot(pieces)
        for rewrite in passes:
            rewrite(pieces)
            after = snapshot(pieces)
            if after != before:
                self.acted.add(rewrite)
            before = after
        self.shapes.append(
            (
                sorted(len(factor.weights) for _, factor in pieces.sourced_factors),
                [
                    (fold.monoid, len(fold.terms), len(set().union(*fold.terms.values())))
                    for fold in pieces.folds
                ],
            )
        )


@pytest.fixture(scope="module")
def with_every_pass(plain):
    return [Run(case, lowering.PASSES) for case in plain[0]]


def disagreements(every, found, expected):
    return [case for case, one, other in zip(every, found, expected, strict=True) if one != other]


@pytest.mark.long
def test_with_every_shortcut_on(plain, eager, monkeypatch):
    """Each must also do something in some case, or this would show nothing about it."""
    taken = set()

    def watched(name, function, off):
        def call(*arguments):
            result = function(*arguments)
            if result != off(*arguments):
                taken.add(name)
            return result

        return call

    functions = {name: place for name, place in SHORTCUTS.items() if callable(place[2])}
    for name, (owner, attribute, off) in functions.items():
        monkeypatch.setattr(owner, attribute, watched(name, getattr(owner, attribute), off))
    assert disagreements(plain[0], answers(plain[0]), plain[1]) == []
    assert taken == set(functions)


@pytest.mark.long
@pytest.mark.parametrize("name", SHORTCUTS)
def test_with_one_shortcut_off(plain, eager, monkeypatch, name):
    monkeypatch.setattr(*SHORTCUTS[name])
    every, expected = (part[list(SHORTCUTS).index(name) % 4 :: 4] for part in plain)
    assert disagreements(every, answers(every), expected) == []


@pytest.mark.parametrize(
    "rewrite", [*quantities.PASSES, *lowering.PASSES], ids=lambda rewrite: rewrite.__name__
)
def test_a_pass_states_its_condition(rewrite):
    assert "Condition: " in rewrite.__doc__


@pytest.mark.long
@pytest.mark.parametrize("rewrite", quantities.PASSES, ids=lambda rewrite: rewrite.__name__)
def test_a_pass_of_the_core_on_against_off(plain, eager, monkeypatch, rewrite):
    """Alone in the list, it acts in some case, and changes no answer."""
    results = []

    def watched(aggregate):
        results.append(rewrite(aggregate))
        return results[-1]

    monkeypatch.setattr(quantities, "PASSES", [watched])
    assert disagreements(plain[0], answers(plain[0]), plain[1]) == []
    assert any(results)


@pytest.mark.long
@pytest.mark.parametrize("rewrite", OPTIONAL_PASSES, ids=lambda rewrite: rewrite.__name__)
def test_a_pass_on_against_off(plain, with_every_pass, rewrite):
    """Wherever it acts the answer is the same without it, and somewhere the work is not."""
    others = [other for other in lowering.PASSES if other is not rewrite]
    makes_a_difference = False
    for case, expected, on in zip(*plain, with_every_pass, strict=True):
        if rewrite in on.acted:
            off = Run(case, others)
            assert on.answer == off.answer == expected, case
            makes_a_difference |= on.shapes != off.shapes or not off.acted <= on.acted
    assert makes_a_difference


@pytest.mark.long
@pytest.mark.parametrize("rewrite", OPTIONAL_PASSES, ids=lambda rewrite: rewrite.__name__)
def test_a_pass_needs_no_other_shortcut(plain, eager, monkeypatch, with_every_pass, rewrite):
    alone = [other for other in lowering.PASSES if other in (rewrite, urns.add_draws)]
    monkeypatch.setattr(lowering, "PASSES", alone)
    for case, expected, on in zip(*plain, with_every_pass, strict=True):
        if rewrite in on.acted:
            assert answers([case]) == [expected], case


def test_a_variable_that_is_read_in_two_ways_makes_no_pairs():
    model = exactbayes.loads("variable A, B, C ~ bernoulli(1/2)")
    events = "(A=1)=(B=1)", "(A=0)=(C=1)", "(B=1)=(C=1)"
    assert (
        model.query(f"P(any({', '.join(events)}))")
        == model.query(f"P({' or '.join(events)})")
        == 0.75
    )


# Each pair of these has one form, or would if true were not told from 1.
DEFINITIONS = [
    "{0}=1",
    "{0}",
    "{0} + {1}",
    "{0} * {0} + {1}",
    "{0}=1 or {1}=1",
    "{0}=1 or {0}=1",
    "if({0}=1, {1}=1, {2}=1)",
    "if({0}=1, {1}, {2})",
    "if(1 < 2, {0}=1, 3)",
    "if(1 < 2, {0}, 3)",
    "sqrt({0} + 2 * {1})",
    "if({0}=0, 0, {1} / {0})",
    "count({0}=1, {1}=1) >= k",
]


def test_definitions_of_one_form_on_against_off(monkeypatch):
    lines = ["variable A, B, C in {1, 0}", "variable D in {0, 1}", "param k = 1"]
    lines += [f"P({name}=1) = 1/{n}" for n, name in enumerate("ABCD", 2)]
    bodies = [form.format(*names) for form in DEFINITIONS for names in ("ABC", "CAB", "DBA")]
    lines += [f"define X{n} = {body}" for n, body in enumerate(bodies)]
    lines += [f"define Y{n} = X{n} + 1" for n in range(len(bodies))]

    def results():
        model = exactbayes.loads("\n".join(lines))
        tables = model.setting.network.conditionals.values()
        distinct = {id(f.weights) for table in tables for f in table.factors}
        queries = (f"P(X{n}, Y{n} | A)" for n in range(len(bodies)))
        return len(distinct), [dict(model.query(query)) for query in queries]

    tables_on, on = results()
    monkeypatch.setattr(*SHORTCUTS["one table for terms of one form"])
    tables_off, off = results()
    assert on == off
    assert tables_on < tables_off


@pytest.mark.parametrize("level", ["0.001", "1/16", "5/16", "1/2", "0.7", "15/16", "1"])
def test_quantiles_and_modes_by_weights_on_against_off(monkeypatch, level):
    text = "variable X ~ binomial(4, 1/2)\nvariable Y ~ {3: 1/3, 1/2: 1/3, -1: 1/3, 9: 0}"
    queries = [
        f"{function}({quantity}{more}{given})"
        for function, more in (("quantile", f", {level}"), ("mode", ""))
        for quantity in ("X", "Y", "abs(X - 2) * Y")
        for given in ("", " | X > Y")
    ]
    on = answers([(text, query) for query in queries])
    monkeypatch.setattr(Distributions, "weighted", lambda *_: None)
    assert answers([(text, query) for query in queries]) == on
    assert None not in on


@pytest.mark.parametrize("seen", ["all(U[t]=y for t in 1..30)", "not any(U[t]=n for t in 1..30)"])
def test_the_likeliest_path_given_a_long_conjunction(seen):
    model = exactbayes.loads(
        """
        variable D[0..30] in {r, d}
        variable U[1..30] in {y, n}
        P(D[0]) = uniform
        P(D[t]=r | D[t-1]) = {r: 0.7, d: 0.3} for t in 1..30
        P(U[t]=y | D[t]) = {r: 0.9, d: 0.2} for t in 1..30
        """
    )
    listed = ", ".join(f"U[{t}]=y" for t in range(1, 31))
    assert dict(model.query(f"map(D | {seen})")) == dict(model.query(f"map(D | {listed})"))


def test_the_mean_number_of_records_is_taken_term_by_term():
    model = exactbayes.loads("variable X[1..12] ~ uniform(1..100)")
    mean = model.query("E(count(X[i] > max(X[j] for j in 1..i-1) for i in 2..12))")
    assert mean == sum(Fraction(x, 100) ** n / 100 for n in range(1, 12) for x in range(100))


def test_a_walk_that_is_written_as_sums_of_its_steps():
    """By the ballot theorem, and by the reflection principle."""
    votes = exactbayes.loads("draw V[1..25] from {1: 15, -1: 10}")
    assert votes.query("P(all(sum(V[j] for j in 1..i) > 0 for i in 1..25))") == Fraction(5, 25)
    coins = exactbayes.loads("variable C[1..100] ~ bernoulli(1/2)")
    never_behind = coins.query("P(all(2 * sum(C[j] for j in 1..i) >= i for i in 1..100))")
    assert never_behind == Fraction(comb(100, 50), 2**100)


def test_many_folds_have_a_limit_together(monkeypatch):
    monkeypatch.setattr(limits, "ALL_CELLS", 500)
    model = exactbayes.loads("variable X[1..9] ~ uniform(1..12)")
    with pytest.raises(exactbayes.LimitError, match="cases or more in all"):
        model.query("P(count(X[i] > max(X[j] for j in 1..i-1) for i in 2..9) = 2)")
