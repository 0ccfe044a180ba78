"""Sums that stop once their result is settled, against following every total."""

import random
from fractions import Fraction
from math import prod

import pytest

import exactbayes
from exactbayes.inference import lowering, merged_totals
from exactbayes.model.network import folds

TEXT = """
    variable U ~ {0: 1/3, 1: 2/3}
    variable A[i] ~ bernoulli((i + U)/12) for i in 1..9
    variable D[1..3] ~ {-1: 1/6, 1/2: 1/3, 4: 1/2}
    draw B[1..4] from {0: 4, 1: 2, 3: 2}
    define Count = sum(A)
    define Down = sum(A) >= 2
    variable Alarm ~ bernoulli(if(Count > 1, 9/10, 1/10))
"""
SUMS = {
    "sum(A)": (0, 9),
    "Count": (0, 9),
    "sum(i * A[i] for i in 1..9)": (0, 45),
    "sum(3, 0 - A[1], 0 - A[2], A[3], A[4], A[5], A[6])": (1, 7),
    "sum(D[1], D[2], D[3], A[1], A[2], A[3])": (-3, 15),
    "sum(B[1], B[2], B[3], B[4], A[1], A[2])": (0, 10),
}
CONDITIONS = ["", "", "| U=1", "| A[2]=1", "| A[1]=0, A[3]=1", "| Down=true", "| Alarm=1", "| A[4]"]


def answer(query):
    value = exactbayes.loads(TEXT).query(query)
    return dict(value) if isinstance(value, exactbayes.Table) else value


@pytest.fixture
def saturated(monkeypatch):
    """A function that has small sums taken for large ones, and gives the folds that stop early."""

    def start():
        found, original = [], merged_totals.saturating_sum
        monkeypatch.setattr(folds, "_MOST_TABULATED", 80)
        monkeypatch.setattr(lowering, "_FEW_CASES", 0)
        monkeypatch.setattr(
            merged_totals, "saturating_sum", lambda top: found.append(top) or original(top)
        )
        return found

    return start


def test_on_against_off(saturated):
    rng, queries = random.Random(1), []
    for _ in range(60):
        total, (low, high) = rng.choice(list(SUMS.items()))
        bound = rng.choice([low + rng.randint(0, 2), high - rng.randint(0, 2)])
        event = f"{total} + 0 {rng.choice(['<', '<=', '=', '!=', '>', '>='])} {bound}"
        queries.append(f"P({event} {rng.choice(CONDITIONS)})")
    off = list(map(answer, queries))
    found = saturated()
    assert list(map(answer, queries)) == off
    assert len(found) > 40


@pytest.mark.parametrize("event", ["sum(A) >= 2", "sum(A) = 8 | U=1", "Down=true", "Alarm=1"])
def test_sensitivity_on_against_off(saturated, event):
    off = answer(f"sensitivity(P({event}))")
    found = saturated()
    assert answer(f"sensitivity(P({event}))") == off
    assert found


@pytest.mark.long
def test_a_few_of_many_different_parts():
    model = exactbayes.loads("variable A[i] ~ bernoulli(i/10^6) for i in 1..1500")
    chances = [Fraction(i, 10**6) for i in range(1, 1501)]
    none = prod(1 - p for p in chances)
    one = none * sum(p / (1 - p) for p in chances)
    assert model.query("P(sum(A) >= 2)") == 1 - none - one
    assert model.query("P(count(A[i]=0 for i in 1..1500) = 1499)") == one
