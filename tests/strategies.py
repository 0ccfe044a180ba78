"""Random networks, and random events as both .nb text and a Python function."""

import operator
from fractions import Fraction
from itertools import product

from hypothesis import strategies as st
from oracle import Node, model_text

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


@st.composite
def networks(draw, least=2, most=5):
    """Small weights make zeros and ties common."""
    random, nodes = draw(st.randoms(use_true_random=True)), []
    for index in range(draw(st.integers(least, most))):
        parents = random.sample(nodes, random.randint(0, min(3, index)))
        size, rows = random.choice([2, 2, 3]), {}
        for key in product(*(range(parent.size) for parent in parents)):
            weights = [random.choice([0, 1, 1, 2, 3, 7]) for _ in range(size)]
            weights[0] += not any(weights)
            rows[key] = tuple(Fraction(weight, sum(weights)) for weight in weights)
        nodes.append(Node(f"X{index}", size, tuple(parent.name for parent in parents), rows))
    return nodes


@st.composite
def with_an_empty_row(draw):
    """A model in which one row has no cases, and the networks that fill it: equal shares first."""
    nodes = draw(networks(least=3).filter(lambda nodes: any(node.parents for node in nodes)))
    node = draw(st.sampled_from([node for node in nodes if node.parents]))
    key, states = draw(st.sampled_from(sorted(node.rows))), range(node.size)
    counts = model_text([node._replace(rows={k: r for k, r in node.rows.items() if k != key})])
    text = model_text([other._replace(rows={}) if other is node else other for other in nodes])
    rows = [[Fraction(1, node.size)] * node.size, *([s == o for o in states] for s in states)]
    return text + counts.partition("\n")[2].replace("P(", "N("), [
        [node._replace(rows={**node.rows, key: row}) if other is node else other for other in nodes]
        for row in rows
    ]


def quantities(nodes):
    leaves = st.sampled_from([(node.name, operator.itemgetter(node.name)) for node in nodes])
    constants = st.integers(-2, 3).map(lambda n: (f"({n})", lambda world: n))
    return st.recursive(
        leaves, lambda inner: _joined(inner, ARITHMETIC, inner | constants), max_leaves=5
    )


def events(nodes):
    simple = [
        (f"{node.name}{sign}{state}", lambda w, n=node.name, f=test, s=state: f(w[n], s))
        for node in nodes
        for sign, test in COMPARISONS.items()
        for state in range(node.size)
    ]
    simple += [(f"{n.name} in {{0, 1}}", lambda w, n=n.name: w[n] < 2) for n in nodes]
    leaves = st.sampled_from(simple) | _joined(quantities(nodes), COMPARISONS, quantities(nodes))
    logic = {"and": operator.and_, "or": operator.or_}

    def compound(inner):
        negated = inner.map(lambda e: (f"(not {e[0]})", lambda world: not e[1](world)))
        return _joined(inner, logic, inner) | negated

    return st.recursive(leaves, compound, max_leaves=4)


def _joined(left, operations, right):
    def join(one, sign, other):
        return f"({one[0]} {sign} {other[0]})", lambda w: operations[sign](one[1](w), other[1](w))

    return st.builds(join, left, st.sampled_from(sorted(operations)), right)
