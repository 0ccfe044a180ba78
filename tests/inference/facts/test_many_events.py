"""Many independent events, which need no joint table."""

from fractions import Fraction
from math import prod

import pytest

import exactbayes
from exactbayes.inference.facts import knowledge


def events(count, *lines):
    facts = f"P(A[i]) = 1/(i + 1) for i in 1..{count}"
    return "\n".join([f"event A[1..{count}]", facts, *lines])


def test_a_hundred_events():
    model = exactbayes.loads(events(100, "assume A independent"))
    assert model.query("P(any(A))") == 1 - prod(Fraction(i, i + 1) for i in range(1, 101))
    assert model.query("P(A[1] or A[2] | A[99])") == Fraction(2, 3)
    assert model.query("independent(A)") is True


MORE = [
    [],
    ["event F", "P(F | A[1]) = 1/2", "P(F | not A[1]) = 1/5"],
    ["event F", "P(F) = 1/4", "assume F, A[2] disjoint"],
    ["P(A[1] and A[2]) = 1/6"],
    ["P(A[1] and A[2]) = 1/7"],
    ["P(not A[3]) = 1/2"],
    ["define D = A[1] and A[4]", "P(D or A[2]) = 2/5"],
]
QUERIES = [
    "P(any(A))",
    "P(count(A) = 2 | A[1] or A[2])",
    "E(count(A) | not A[3])",
    "P(A[3] and not A[4])",
    "P(A[2] | A[1], not A[1])",
    "odds(all(A))",
    "LR(count(A) > 1 | A[1] vs not A[1])",
    "independent(A)",
    "independent(A[1], A[2] | count(A) = 1)",
    "independent(A[1], A[2], A[3] | A[4])",
    "bounds 2 * P(any(A)) - P(A[1])",
    "bounds P(F and A[3])",
    "bounds P(F | count(A) = 1)",
    "P(F)",
    "P(F and A[4])",
    "P(any(A) | do(A[1]=true))",
    "decide(A[1] | count(A) = 1)",
]


def answers(text):
    try:
        model = exactbayes.loads(text)
    except exactbayes.Error as error:
        return error.message
    found = []
    for query in QUERIES:
        try:
            found.append(model.query(query))
        except exactbayes.Error as error:
            found.append(type(error).__name__ if "probability 0" not in error.message else None)
    return found


@pytest.mark.long
@pytest.mark.parametrize("lines", MORE)
def test_against_the_whole_joint_table(monkeypatch, lines):
    text = events(4, "assume A independent", *lines)
    expected = answers(text)
    monkeypatch.setattr(knowledge, "MANY_EVENTS", 2)
    assert answers(text) == expected
