"""Ends against SciPy's HiGHS. With FACT_SETS=1000 set, it tries the full number."""

import os
import random
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

import exactbayes
from exactbayes.inference.facts import tables


def an_event(pick, names, depth=2):
    """As text, which is Python too."""
    if not depth or pick.random() < 0.35:
        return pick.choice(["", "", "not "]) + pick.choice(names)
    one, other = (an_event(pick, names, depth - 1) for _ in range(2))
    return f"({one} {pick.choice(['and', 'or'])} {other})"


def indicator(text, names):
    cases = product([True, False], repeat=len(names))
    return np.array([int(eval(text, {}, dict(zip(names, case)))) for case in cases])


def ends(equations, inequalities, top, bottom):
    """Those of top·x / bottom·x, where each equation is 0 and each inequality at least 0."""
    found = []
    for sign in (1, -1):
        result = linprog(
            sign * np.array(top, float),
            A_ub=-np.array(inequalities, float) if inequalities else None,
            b_ub=[0] * len(inequalities) or None,
            A_eq=np.array([*equations, bottom], float),
            b_eq=[0] * len(equations) + [1],
            method="highs",
        )
        if result.status:
            return None
        found.append(sign * result.fun)
    return found


def some_facts(pick, names):
    """Most are true of a table with many zeros. The rest are guesses, which often conflict."""
    joint = np.array([pick.choice([0, 0, 1, 1, 2, 5]) for _ in range(2 ** len(names))])
    joint[pick.randrange(len(joint))] += 1
    for _ in range(pick.randint(1, 7)):
        event, other = an_event(pick, names), an_event(pick, names)
        event_row, other_row, kind = indicator(event, names), indicator(other, names), pick.random()
        given = other_row if kind < 0.35 else np.ones(len(joint), int)
        top = event_row * given if kind < 0.8 else event_row - 2 * other_row
        is_true = joint @ given and pick.random() < 0.85
        value = F(int(joint @ top), int(joint @ given)) if is_true else F(pick.randint(0, 4), 4)
        left = f"P({event} | {other})" if kind < 0.35 else f"P({event})"
        if kind >= 0.8:
            left += f" - 2 * P({other})"
        sign = pick.choice(["=", "=", "<=", ">="])
        row = (top * value.denominator - value.numerator * given) * (-1 if sign == "<=" else 1)
        yield f"assume {left} {sign} {value}", sign == "=", row, given


def is_possible(facts, size):
    rows = [[row for _, is_equation, row, _ in facts if is_equation == kind] for kind in (1, 0)]
    return all(
        ends(*rows, condition, condition)
        for condition in [np.ones(size), *(fact[3] for fact in facts)]
    )


@pytest.mark.long
@pytest.mark.parametrize("seed", range(int(os.environ.get("FACT_SETS", 60))))
def test_ends_and_contradictions(seed):
    pick = random.Random(seed)
    names = list("ABCDE"[: pick.randint(2, 5)])
    facts, size = list(some_facts(pick, names)), 2 ** len(names)
    text = "\n".join([*(fact[0] for fact in facts), f"event {', '.join(names)}"])
    if not is_possible(facts, size):
        with pytest.raises(exactbayes.Error, match=r"contradict|cannot hold") as caught:
            exactbayes.loads(text)
        error = caught.value.errors[0]
        places = [error.span, *(span for span, _ in error.related)]
        blamed = [facts[text.count("\n", 0, span.start)] for span in places]
        assert not is_possible(blamed, size)
        assert all(is_possible([f for f in blamed if f is not dropped], size) for dropped in blamed)
        return
    model = exactbayes.loads(text)
    rows = [[row for _, is_equation, row, _ in facts if is_equation == kind] for kind in (1, 0)]
    for event, given in ((an_event(pick, names), an_event(pick, names)) for _ in range(2)):
        bottom, query = indicator(given, names), f"P({event} | {given})"
        if (expected := ends(*rows, indicator(event, names) * bottom, bottom)) is None:
            with pytest.raises(exactbayes.QueryError, match="probability 0"):
                model.query(f"bounds {query}")
            continue
        found = model.explain(f"bounds {query}").value
        assert [float(found.inf), float(found.sup)] == pytest.approx(expected, abs=1e-9)
        if found.inf == found.sup:
            assert model.explain(query).value == found.inf
        else:
            with pytest.raises(exactbayes.QueryError, match="do not fix"):
                model.query(query)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FACT_SETS", 60))))
def test_a_network_lies_within_its_bounds(seed, monkeypatch):
    """The peer gets the whole joint table, with nothing left out or taken together."""
    monkeypatch.setattr(tables, "_MANY", 2)
    pick = random.Random(seed)
    count = pick.randint(3, 6)
    cases = np.array(list(product((0, 1), repeat=count)))
    lines, equations = [f"variable X[0..{count - 1}] in 0..1"], []
    for child in range(count):
        parents = pick.choice([[0], [0], [child - 1], [], [0, child - 1]]) if child else []
        for key in product((0, 1), repeat=len(parents := sorted(set(parents)))):
            p, where = pick.choice([0, 1, 3, 5, 7, 8, 9, 10]), (cases[:, parents] == key).all(1)
            given = ", ".join(f"X[{parent}]={state}" for parent, state in zip(parents, key))
            bar = f" | {given}" if given else ""
            lines.append(f"P(X[{child}]=1{bar}) = {p}/10")
            equations.append(where * (10 * cases[:, child] - p))
    model, order, split = exactbayes.loads("\n".join(lines)), list(range(count)), pick.randint(1, 2)
    pick.shuffle(order)
    fixed = [(v, pick.randint(0, 1)) for v in order[: pick.randint(split + 1, count)]]
    sides = fixed[:split], fixed[split:]
    top, bottom = (np.prod([cases[:, v] == s for v, s in side], axis=0) for side in sides)
    query = f"P({' | '.join(', '.join(f'X[{v}]={s}' for v, s in side) for side in sides)})"
    if (expected := ends(equations, [], top * bottom, bottom)) is None:
        with pytest.raises(exactbayes.QueryError, match="probability 0"):
            model.query(f"bounds {query}")
        return
    found = model.explain(f"bounds {query}").value
    assert [float(found.inf), float(found.sup)] == pytest.approx(expected, abs=1e-9)
    if model.query(f"P({query.partition('|')[2]}"):
        assert found.inf <= model.query(query) <= found.sup
