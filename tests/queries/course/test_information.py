"""MEU, VPI and separated on random networks, against their definitions."""

import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import pytest

import exactbayes

NODES = range(5)


def random_network(rng):
    parents = [[other for other in range(node) if rng.random() < 0.4] for node in NODES]
    lines, rows = [], {}
    for node, node_parents in enumerate(parents):
        slopes = [rng.randint(1, 9) for _ in range(len(node_parents) + 1)]
        terms = " + ".join(
            [str(slopes[0]), *(f"{k} * V{v}" for k, v in zip(slopes[1:], node_parents))]
        )
        lines.append(f"variable V{node} ~ bernoulli(({terms}) / {sum(slopes) + 1})\n")
        rows[node] = slopes

    def chance(x, node):
        first, *slopes = rows[node]
        top = first + sum(k * x[v] for k, v in zip(slopes, parents[node]))
        p = Fraction(top, sum(rows[node]) + 1)
        return p if x[node] else 1 - p

    cases = itertools.product((0, 1), repeat=len(NODES))
    return "".join(lines), parents, {x: math.prod(chance(x, v) for v in NODES) for x in cases}


def worth(joint, gains, subject, learnt):
    """The expected utility of acting for the best once `learnt` is known."""
    sums = {}
    for x, p in joint.items():
        utilities = sums.setdefault(tuple(x[v] for v in learnt), Counter())
        utilities.update({action: p * row[x[subject]] for action, row in enumerate(gains)})
    return sum(max(utilities.values()) for utilities in sums.values()) / sum(joint.values())


@pytest.mark.long
def test_utilities_and_information():
    rng = random.Random(1)
    for _ in range(25):
        text, _, joint = random_network(rng)
        subject, seen, one, other, _ = rng.sample(NODES, 5)
        gains = [[rng.randint(0, 9), rng.randint(-9, 0)][::way] for way in (1, -1, 1)]
        rows = "".join(f"a{n}: {a} {b}\n" for n, (a, b) in enumerate(gains))
        model = exactbayes.loads(f"{text}utility {{\nV{subject}=0 V{subject}=1\n{rows}}}")
        joint = {x: p for x, p in joint.items() if x[seen]}
        now = worth(joint, gains, subject, [])
        assert model.explain(f"MEU(V{subject} | V{seen}=1)").value == now
        both = worth(joint, gains, subject, [one, other]) - now
        assert model.explain(f"VPI(V{one}, V{other} | V{seen})").value[1] == both
        each = {f"V{v}": worth(joint, gains, subject, [v]) - now for v in NODES if v != seen}
        found = model.explain(f"VPI(* | V{seen}=1)").value
        assert dict(found) == each
        assert list(found.values()) == sorted(each.values(), reverse=True)


def is_separated(parents, one, other, given):
    """Whether `given` cuts them apart in the moral graph of their ancestors."""
    kept, reached = {one, other, *given}, {one}
    for node in reversed(NODES):
        kept.update(parents[node] if node in kept else ())
    for _, node in itertools.product(NODES, kept):
        family = {node, *parents[node]} - set(given)
        reached.update(family if family & reached else ())
    return other not in reached


def test_separation():
    rng = random.Random(2)
    for _ in range(25):
        text, parents, _ = random_network(rng)
        model = exactbayes.loads(text)
        for size in range(4):
            one, other, *given = rng.sample(NODES, 2 + size)
            condition = ", ".join(f"V{v}" for v in given)
            bar = f" | {condition}" if given else ""
            found = model.explain(f"separated(V{one}, V{other}{bar})").value
            assert found == is_separated(parents, one, other, given)
