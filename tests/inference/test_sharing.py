"""Queries that share messages and conditions, against enumeration and against queries alone."""

import pickle
import random
from fractions import Fraction
from itertools import product
from math import prod

import pytest

import exactbayes
from exactbayes.inference import messages, sharing
from exactbayes.language.resolve import queries
from exactbayes.queries import context


@pytest.fixture
def sent(monkeypatch):
    """For each query that used a tree, how many messages it computed."""
    counts, send = [], messages.MessageTree.send

    def counting(tree, edges):
        counts.append(len(edges))
        send(tree, edges)

    monkeypatch.setattr(messages.MessageTree, "send", counting)
    return counts


@pytest.fixture
def eager(monkeypatch):
    """Small models share all that they can, whatever it costs."""
    monkeypatch.setattr(context, "_MANY_TABLES", 0)
    monkeypatch.setattr(context, "_MANY_CLAUSES", 1)
    monkeypatch.setattr(queries, "_SEPARATE_TURNS", 1)
    monkeypatch.setattr(sharing.Sharing, "_can_pay", lambda *_: True)


def chain(steps):
    return f"""
        param n = {steps}
        param wet = 0.9
        variable Day[0..n] in {{rain, dry}}
        variable Seen[1..n] in {{0, 1}}
        P(Day[0]) = uniform
        P(Day[t]=rain | Day[t-1]) = {{rain: 0.7, dry: 0.3}} for t in 1..n
        P(Seen[t]=1 | Day[t]) = {{rain: wet, dry: 0.2}} for t in 1..n
    """


def random_network(rng, size=7):
    """The text of a network of two-state variables, some cells of which are 0, and its joint."""
    lines, tables = [f"variable X[0..{size - 1}] in {{0, 1}}"], []
    for child in range(size):
        parents = rng.sample(range(child), min(child, rng.randint(0, 2)))
        rows = {key: Fraction(rng.randint(0, 5), 5) for key in product((0, 1), repeat=len(parents))}
        tables.append((parents, rows))
        for key, chance in rows.items():
            given = ", ".join(f"X[{parent}]={state}" for parent, state in zip(parents, key))
            lines.append(f"P(X[{child}]=1 {'| ' + given if given else ''}) = {chance}")
    joint = {}
    for world in product((0, 1), repeat=size):
        ones = (rows[tuple(world[parent] for parent in parents)] for parents, rows in tables)
        joint[world] = prod(p if state else 1 - p for state, p in zip(world, ones))
    return "\n".join(lines), joint


def answer(model, query):
    try:
        value = model.query(query)
    except exactbayes.Error as error:
        return error.message
    return dict(value) if isinstance(value, exactbayes.Table) else value


@pytest.mark.parametrize("seed", range(8))
def test_changing_evidence_against_enumeration(eager, sent, seed):
    rng = random.Random(seed)
    text, joint = random_network(rng)
    model, seen = exactbayes.loads(text), {}
    for _ in range(30):
        if seen and rng.random() < 0.5:
            del seen[rng.choice(list(seen))]
        seen[rng.randrange(7)] = rng.randrange(2)
        a, b = rng.sample(range(7), 2)
        asked, value = rng.choice(
            [
                (f"P(X[{a}]=1", lambda x, _: x),
                (f"P(X[{a}]=1, X[{b}]=0", lambda x, y: x > y),
                (f"P(X[{a}] != X[{b}]", lambda x, y: x != y),
                (f"E(X[{a}] + 2 * X[{b}]", lambda x, y: x + 2 * y),
            ]
        )
        given = ", ".join(f"X[{place}]={state}" for place, state in seen.items())
        kept = {w: p for w, p in joint.items() if all(w[n] == s for n, s in seen.items())}
        found = answer(model, f"{asked} | {given})")
        if mass := sum(kept.values()):
            assert found == sum(p * value(w[a], w[b]) for w, p in kept.items()) / mass
        else:
            assert "has probability 0" in found
    assert len(sent) > 20


OTHER_TABLES = """
    variable Gap in {a, b}
    N(Gap | Day[2]=rain) = {a: 1, b: 2}
    N(Gap | Day[2]=dry) = {a: 0, b: 0}
    draw Ball[1..2] from 1..3
    define Both = Seen[1]=1 and Seen[2]=1
    define Total = sum(Seen)
"""
QUERIES = [
    "P(Day[t]=rain | Seen = (1, 0, 0, 1, 1)) for t in 0..n",
    "P(Day[t]=rain | Seen = (1, 0, 0, 1, 1)) where wet = 1/2 for t in 0..n",
    "P(Day[t]=rain | Seen = (1, 0, 0, 1, 1)) where wet = 1/t for t in 1..n",
    "P(Day[t] | Day[t-1], Seen = (1, 0, 0, 1, 1)) for t in 1..n",
    "P(Day[t]=rain | Seen[i]=mod(i, 2) for i in 1..t) for t in 1..n",
    "P(Day[t]=rain | Seen[i]=mod(i + t, 2) for i in 1..n) for t in 1..n",
    "P(Day[t]=rain | Seen[n + 1 - i]=1 for i in 1..n if i != t) for t in 1..n",
    "P(Day[1]=rain | Seen[t]=1, Seen[4]=0) for t in 1..n",
    "P(Day[1]=rain | Seen[i]=1 for i in 1..t) for t in 1..n+1",
    "P(Day[t]=rain | do(Day[2]=dry), Seen[3]=1) for t in 0..n",
    "P(Day[t]=rain | likelihood(Day[1], {rain: 3, dry: 1}), Seen[3]=1) for t in 0..n",
    "P(Day[t]=rain | Both=true) for t in 0..n",
    "P(Day[t]=rain | Total=2) for t in 0..n",
    "P(Day[t]=rain | Gap=a) for t in 0..n",
    "P(Day[t]=rain | Ball[1]=2, Seen[2] > P(Seen[1]=1 | Day[1])) for t in 0..n",
    "E(1 / Seen[t] | Seen[2]=1) for t in 1..n",
    "Var(Seen[t] + Seen[1] | Day[3]=dry) for t in 1..n",
    "map(Day[t] | Seen[2]=1) for t in 1..n",
    "entropy(Day[t] | Seen[2]=1) for t in 1..n",
    "formula P(Day[t]=rain | Seen[n]=1) for t in 4..n",
]


def test_on_against_off(request):
    text = chain(5) + OTHER_TABLES
    workings = [f"P(Day[{t}]=rain, Day[1]=dry | Seen[1]=1, Seen[4]=0)" for t in (2, 3)]
    alone = [answer(exactbayes.loads(text), query) for query in QUERIES]
    explained = [str(exactbayes.loads(text).explain(query)) for query in workings]
    request.getfixturevalue("eager")
    sent, model = request.getfixturevalue("sent"), exactbayes.loads(text)
    assert [answer(model, query) for query in QUERIES] == alone
    assert [str(model.explain(query)) for query in workings] == explained
    assert sum(isinstance(value, dict) for value in alone) > 15
    assert len(sent) > 50


def test_late_turns_read_their_conditions_as_early_ones_do():
    model = exactbayes.loads("variable X[1..12] ~ uniform(1..3)")
    table = model.query("P(X[t]=1 | X[1] != 9) for t in 1..12")
    assert list(table.values()) == [Fraction(1, 3)] * 12
    with pytest.raises(exactbayes.QueryError, match="an `or` beside a comma"):
        model.query("P(X[1]=1 | X[2]=1 or X[3]=1, X[i]=1 for i in 1..t if i > 11) for t in 1..12")


@pytest.mark.parametrize("end", ["n", "t"], ids=["smoothing", "filtering"])
def test_every_step_of_a_chain_takes_a_few_passes(sent, end):
    steps, model = 120, exactbayes.loads(chain(120))
    table = model.query(f"P(Day[t]=rain | Seen[i]=1 for i in 1..{end}) for t in 1..n")
    assert len(sent) > 0.7 * steps
    assert sum(sent) < 12 * steps
    rain = dry = 1
    for _ in range(steps):
        rain, dry = 9 * (7 * rain + 3 * dry), 2 * (3 * rain + 7 * dry)
    assert table[steps] == Fraction(rain, rain + dry)
    assert pickle.loads(pickle.dumps(model.setting.last_bound)).model is None


def test_unrelated_evidence_builds_no_tree(sent):
    rng, model = random.Random(1), exactbayes.loads(chain(60))
    for _ in range(30):
        model.query(f"P(Day[3] | Seen = ({', '.join(rng.choices('01', k=60))}))")
    assert not sent
