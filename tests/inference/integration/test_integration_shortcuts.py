"""Each shortcut of the integrator gives the answer that is found without it."""

from fractions import Fraction

import pytest
import sympy

import exactbayes

MODEL = """
variable U[1..4] ~ uniform[0, 1]
variable T ~ exponential(rate=1)
variable P1 ~ beta(2, 11)
variable F[1..12] ~ bernoulli(P1)
variable N ~ poisson(4)
variable Seen, Kept ~ binomial(N, 1/2)
variable Y ~ uniform[0, U[1]]
"""
QUERIES = [
    "P(sum(U) < 3/2)",
    "E(max(U) - min(U) | U[1] < U[2])",
    "P(U[1] + U[2] < T, T < 2 * U[3])",
    "E(P1 | sum(F) = 5, P1 < 1/2)",
    "P(max(U) > 1/2 | min(U) <= 1/3)",
    "E(Kept | Seen = 2)",
    "E(U[1] | Y = 1/4, U[2] > U[1])",
]
# What to put in place of each name, to turn a shortcut off.
SHORTCUTS = {
    "pruning": {"numbers.piecewise.regions.pruned": lambda slabs: slabs},
    "joining neighbours": {
        "numbers.piecewise.piecewise.with_neighbours_joined": list,
        "numbers.piecewise.branching.with_neighbours_joined": list,
    },
    "chained sums": {"model.densities.quantities._MOST_SUMMED_AT_ONCE": 100},
    "held powers": {
        "numbers.symbolic.held.MOST_MULTIPLIED_OUT": 100,
        "inference.integration.factoring.factored": list,
    },
    "known variables first": {"inference.integration.elimination._fixed_by": lambda factor: []},
    "impossible states": {"inference.integration.elimination.without_impossible_states": list},
    "extremes term by term": {"model.densities.quantities._term_by_term": lambda event: event},
    "counts from 0": {"inference.integration.strategy.from_zero": lambda part, count: part},
    "remembered steps": {"inference.integration.strategy.has_formulas": lambda weight: True},
}


def answers():
    model = exactbayes.loads(MODEL)
    return list(map(model.query, QUERIES))


@pytest.fixture(scope="module")
def expected():
    return answers()


@pytest.mark.long
@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_a_shortcut_changes_no_answer(shortcut, expected, monkeypatch):
    for name, plain in SHORTCUTS[shortcut].items():
        monkeypatch.setattr(f"exactbayes.{name}", plain)
    for query, answer, value in zip(QUERIES, answers(), expected):
        assert sympy.simplify(answer - value) == 0, query


def test_observing_a_normal_feature_is_measuring_it():
    model = exactbayes.loads("""
class Kind ~ {a: 1/3, b: 2/3}
feature Size
P(Size | Kind=a) = normal(mean=1, sd=2)
P(Size | Kind=b) = normal(mean=3, sd=1)
""")
    observed, measured = (model.query(f"P(Kind=a | {c})") for c in ("Size = 2", "2 * Size = 4"))
    assert sympy.simplify(observed - measured) == 0


@pytest.mark.parametrize(
    ("rate", "mean"),
    [
        ("if(S <= 2, A, 3 * A)", 1),
        ("if(S <= 2, A, S * A)", Fraction(9, 8)),
        ("A * mod(S, 2) + floor(S/2)", Fraction(5, 4)),
        ("if(A < 1/S, 1, 0) + 1", Fraction(73, 48)),
        ("sum(if(S > i, A, 0) for i in 0..3)", Fraction(5, 4)),
    ],
)
def test_rows_are_joined_only_if_their_arguments_are_alike(rate, mean):
    model = f"variable S ~ uniform(1..4)\nvariable A ~ uniform[0, 1]\nvariable Y ~ poisson({rate})"
    assert exactbayes.loads(model).query("E(Y)") == mean
