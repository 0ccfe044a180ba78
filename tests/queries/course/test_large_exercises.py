"""Exercises far too large to list, against icepool and the textbooks' formulas."""

from fractions import Fraction
from math import comb, factorial, perm

import icepool
import pytest
from sympy import Rational, subfactorial
from sympy.functions.combinatorial.numbers import stirling

import exactbayes
from exactbayes.base.errors import LimitError

CARDS = """
draw C[1..5] from 0..51
define R[i] = mod(C[i], 13) for i in 1..5
define S[i] = floor(C[i] / 13) for i in 1..5
"""
HATS = "draw H[1..52] from 1..52"


def dice(count, sides=6):
    return f"variable D[1..{count}] ~ uniform(1..{sides})"


def pairs(count, sign="="):
    return f"D[i] {sign} D[j] for i in 1..{count} for j in 1..{count} if i < j"


def ask(text, query):
    report = exactbayes.loads(text).explain(query)
    report.render()
    return report.value


@pytest.mark.parametrize(
    ("text", "quantity", "die"),
    [
        (dice(100), "sum(D)", lambda: 100 @ icepool.d6),
        (dice(4), "sum(highest(3, D))", lambda: icepool.d6.highest(4, 3)),
        (dice(9, 8), "sum(lowest(2, D))", lambda: icepool.d8.lowest(9, 2)),
        (dice(12, 20), "distinct(D)", lambda: icepool.d20.pool(12).unique().size()),
        (
            dice(20, 10),
            "max(count(D[i] = v for i in 1..20) for v in 1..10)",
            lambda: icepool.d10.pool(20).largest_count(),
        ),
        (
            "draw 13 as S from {1..4: 13}",
            "max(S)",
            lambda: icepool.Deck(range(4), times=13).deal(13).largest_count(),
        ),
        ("draw L[1..6] from 1..49", "sum(L)", lambda: icepool.Deck(range(1, 50)).deal(6).sum()),
        (
            "draw L[1..6] from 1..49",
            "max(L)",
            lambda: icepool.Deck(range(1, 50)).deal(6).highest(1).sum(),
        ),
    ],
)
def test_dice_and_cards_agree_with_icepool(text, quantity, die):
    found, die = ask(f"{text}\ndefine X = {quantity}", "P(X)"), die()
    assert {int(k): p for k, p in found.items() if p} == {k: die.probability(k) for k in die}


@pytest.mark.long
@pytest.mark.parametrize(
    ("text", "event", "hands"),
    [
        ("draw 5 as R from {1..13: 4}", "count(R[r] = 2 for r in 1..13) = 2", 123_552),
        ("draw 5 as S from {1..4: 13}", "max(S) = 5", 5_148),
        (CARDS, "all(S[i] = S[1] for i in 2..5)", 5_148),
        (CARDS, "any(count(R[i] = r for i in 1..5) = 4 for r in 0..12)", 624),
        (CARDS, "count(R[i] = R[j] for i in 1..5 for j in 1..5 if i < j) = 4", 3_744),
        # With aces low only, there are nine runs.
        (CARDS, "distinct(R) = 5 and max(R) - min(R) = 4 and distinct(S) > 1", 9 * (4**5 - 4)),
    ],
)
def test_poker_hands(text, event, hands):
    assert exactbayes.loads(text).query(f"P({event})") == Fraction(hands, comb(52, 5))


def birthdays(twins):
    """The chance that 23 people hold so many pairs, and no three who share a day."""
    pairings = perm(23, 2 * twins) // 2**twins // factorial(twins)
    return Fraction(pairings * perm(365, 23 - twins), 365**23)


EXERCISES = [
    ("draw 23 as B from 1..365 with replacement", "P(max(B) < 3)", sum(map(birthdays, range(12)))),
    (dice(23, 365), f"P(any({pairs(23)}))", 1 - birthdays(0)),
    (dice(23, 365), f"P(count({pairs(23)}) = 2)", birthdays(2)),
    (dice(23, 365), f"E(count({pairs(23)}))", Fraction(comb(23, 2), 365)),
    (dice(60, 365), "P(any(D[i] = D[1] for i in 2..60))", 1 - Fraction(364, 365) ** 59),
    (dice(200, 50), "P(distinct(D) = 50)", stirling(200, 50) * factorial(50) / 50**200),
    ("param t ~ beta(1, 1)\nvariable X[1..150] ~ bernoulli(t)", "P(sum(X) = 40)", Fraction(1, 151)),
    (dice(1000), "Var(sum(D))", Fraction(35_000, 12)),
    (
        "variable W[i] ~ geometric(i/30) for i in 1..30",
        "Var(sum(W))",
        sum(Fraction(30 * (30 - i), i * i) for i in range(1, 31)),
    ),
    (HATS, "P(all(H[i] != i for i in 1..52))", subfactorial(52) / factorial(52)),
    (HATS, "P(H[1] = 1 | count(H[i] = i for i in 1..52) = 2)", Fraction(2, 52)),
    ("draw D[1..20] from 1..20", f"E(count({pairs(20, '>')}))", Fraction(comb(20, 2), 2)),
    (
        "draw D[1..9] from 1..9",
        f"E(count({pairs(9, '>')}) | D[1] = 9)",
        8 + Fraction(comb(8, 2), 2),
    ),
]


@pytest.mark.long
@pytest.mark.parametrize(("text", "query", "answer"), EXERCISES, ids=[e[1] for e in EXERCISES])
def test_textbook_answers(text, query, answer):
    assert exactbayes.loads(text).query(query) == answer


def test_a_run_of_heads():
    ways = [2**n for n in range(8)]
    while len(ways) <= 50:
        ways.append(sum(ways[-8:]))
    query = "P(any(all(S[t+k] = 1 for k in 0..7) for t in 1..43))"
    assert ask("variable S[1..50] ~ bernoulli(1/2)", query) == 1 - Fraction(ways[50], 2**50)


def test_distinct_sees_formulas_meet():
    text = "param p\nvariable D ~ uniform(0..1)"
    assert ask(text, "solve P(distinct(2*p, 1, D) = 1) > 0 for p") == {Rational(1, 2)}


@pytest.mark.long
@pytest.mark.parametrize(
    ("text", "query"),
    [
        (dice(40, 365), f"P(any({pairs(40, '<')}))"),
        (dice(100), "Var(product(D))"),
        ("draw 2000 as B from 1..100 with replacement", "P(min(B) >= 1)"),
    ],
)
def test_what_is_too_large_is_refused(text, query):
    with pytest.raises(LimitError):
        exactbayes.loads(text).query(query)
