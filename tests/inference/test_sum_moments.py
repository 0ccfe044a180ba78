"""The moments of long sums, against enumeration and a book's formulas."""

from fractions import Fraction
from itertools import permutations

import pytest

import exactbayes
from exactbayes.inference import lowering, sum_moments

URN = [1, 1, 2, 3, 5, 5, 6]
QUANTITIES = {
    "sum(B)": sum,
    "(sum(B) / 4 - 3)^2": lambda b: (Fraction(sum(b), 4) - 3) ** 2,
    "sum(i * B[i] for i in 1..4)": lambda b: sum(i * x for i, x in enumerate(b, 1)),
    "B[1] + B[2] - count(B[i] > 2 for i in 1..4)": lambda b: b[0] + b[1] - sum(x > 2 for x in b),
    "sum(B) * B[4] - B[1] * B[2]": lambda b: sum(b) * b[3] - b[0] * b[1],
    "-S": lambda b: -sum(b),
}
CONDITIONS = {
    "": lambda b: True,
    "| B[2]=5": lambda b: b[1] == 5,
    "| B[1] < B[3]": lambda b: b[0] < b[2],
    "| max(B) = 5": lambda b: max(b) == 5,
    "| B[i] != 3 for i in 1..4": lambda b: 3 not in b,
    "| B[1] > 1, count(B[i] = 5 for i in 1..4) = 1": lambda b: b[0] > 1 and b.count(5) == 1,
}


@pytest.mark.long
@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_draw_against_enumeration(monkeypatch, condition):
    monkeypatch.setattr(sum_moments, "FEW_ADDITIONS", 0)
    monkeypatch.setattr(lowering, "_FEW_CASES", 0)
    monkeypatch.setattr("exactbayes.queries.moments.Moments._infer", None)
    model = exactbayes.loads("draw B[1..4] from {1: 2, 2: 1, 3: 1, 5: 2, 6: 1}\ndefine S = sum(B)")
    draws = list(filter(CONDITIONS[condition], permutations(URN, 4)))

    def covariance(one, other):
        xs, ys, n = list(map(one, draws)), list(map(other, draws)), len(draws)
        return Fraction(n * sum(x * y for x, y in zip(xs, ys)) - sum(xs) * sum(ys)) / n**2

    for text, value in QUANTITIES.items():
        assert model.query(f"Var({text} {condition})") == covariance(value, value), text
        assert model.query(f"Cov({text}, B[3] {condition})") == covariance(value, lambda b: b[2])


def test_a_large_sample_has_the_finite_population_correction():
    model = exactbayes.loads("draw B[1..60] from 1..600")
    spread = Fraction(600**2 - 1, 12)
    assert model.query("Var(sum(B))") == 60 * spread * Fraction(540, 599)
    assert model.query("Cov(sum(B[1..30]), sum(B[31..60]))") == -900 * spread / 599
    assert model.query("E((sum(B) - 18030)^3)") == 0
    assert "= 326703600 - 18030^2 = 1622700" in str(model.explain("Var(sum(B))"))
    with pytest.raises(exactbayes.QueryError, match="has probability 0"):
        model.query("Var(sum(B) | B[1]=1, B[2]=1)")


def test_a_sum_along_a_chain_has_a_covariance_for_each_pair():
    model = exactbayes.loads("""
        variable X[1..120] in {0, 1}
        P(X[1]) = uniform
        P(X[t]=1 | X[t-1]) = {0: 1/4, 1: 3/4} for t in 2..120
    """)
    pairs = sum(Fraction(1, 2) ** abs(s - t) for s in range(120) for t in range(120))
    assert model.query("Var(sum(X))") == pairs / 4


def test_two_wide_variables_need_no_joint_table():
    model = exactbayes.loads("variable X, Y ~ uniform(1..2000)")
    assert model.query("Var(X - Y)") == 2 * Fraction(2000**2 - 1, 12)
    assert model.query("E(X * Y | X > 1000)") == Fraction(3001, 2) * Fraction(2001, 2)


def test_a_term_with_no_value_is_still_an_error(monkeypatch):
    monkeypatch.setattr(sum_moments, "FEW_ADDITIONS", 0)
    with pytest.raises(exactbayes.QueryError, match="division by zero"):
        exactbayes.loads("variable X[1..4] ~ uniform(0..2)").query(
            "Var(sum(2 / X[i] for i in 1..4))"
        )
