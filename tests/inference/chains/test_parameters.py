"""Chains with a parameter, and the values at which a step's probability falls to 0."""

import random

import pytest
from sympy import Matrix, Rational, Symbol, cancel, oo, sympify, zeros
from textbook_chains import SHAPES, Textbook, looked_up, random_targets

import exactbayes

p = Symbol("p")
QUERIES = {
    "P(any(X[t]=0 for t in 0..))": lambda book: book.wait_moment({0}, 0),
    "P(count(X[t]=1 for t in 0..) >= 2)": lambda book: book.visits_at_least({1}, 2),
    "long_run P(X[t] > 1)": lambda book: book.long_run({2, 3}),
    "P(X[7] > 1)": lambda book: sum(book.after(7).start[2:]),
    "E(sum(0.5^t * X[t] for t in 0..))": lambda book: sum(
        book.start * (book.identity - book.matrix / 2).inv() * Matrix(book.values)
    ),
}
RUIN = """
param p = 3/5
variable Up[1..] ~ bernoulli(p)
define X[0] = 1
define X[t] = if(X[t-1] in {0, 3}, X[t-1], X[t-1] + 2 * Up[t] - 1) for t in 1..
"""


def coin_chain(seed):
    """A model that a coin drives, and a function from the coin's chance to its `Textbook`."""
    targets = random_targets(random.Random(seed), 4, SHAPES[seed % 3], sides=2)
    rule = looked_up("X[t-1]", [looked_up("Coin[t]", row) for row in targets])
    text = "param p = 2/5\nvariable Coin[1..] ~ bernoulli(p)\ndefine X[0] = 3\n"

    def book(chance):
        matrix = zeros(4)
        for state, (tails, heads) in enumerate(targets):
            matrix[state, tails] += 1 - chance
            matrix[state, heads] += chance
        return Textbook(matrix, Matrix([[0, 0, 0, 1]]), range(4))

    return exactbayes.loads(f"{text}define X[t] = {rule} for t in 1.."), book


@pytest.mark.long
@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("seed", range(6))
def test_formulas_values_and_slopes(seed, query):
    model, book = coin_chain(seed)
    formula = sympify(model.query(f"formula {query}"))
    for value in (Rational(1, 7), Rational(5, 6)):
        assert formula.subs(p, value) == QUERIES[query](book(value))
    for value in (0, Rational(1, 3), 1):
        expected = QUERIES[query](book(value))
        assert model.query(f"{query} where p = {value}") == expected
        try:
            slope = model.query(f"derivative({query}, p) where p = {value}")
        except exactbayes.QueryError as error:
            assert formula.subs(p, value) != expected
            assert "has a jump" in str(error)
        else:
            assert formula.subs(p, value) == expected
            assert slope == formula.diff(p).subs(p, value)


@pytest.mark.parametrize(
    ("query", "slope"),
    [
        ("derivative(P(any(X[t]=2 for t in 0..)), p) where p = 0", 1),
        ("derivative(P(any(X[t]=3 for t in 0..)), p) where p = 1", 1),
        ("derivative(E(first(X[t] in {0, 3} for t in 0..)), p) where p = 0", 2),
        ("derivative(P(Up[300]=1), p) where p = 0", 1),
        ("derivative(long_run P(Up[t]=1), p) where p = 1", 1),
    ],
)
def test_a_move_that_cannot_happen_still_has_a_slope(query, slope):
    assert exactbayes.loads(RUIN).query(query) == slope


def test_an_answer_that_jumps_has_no_derivative():
    with pytest.raises(exactbayes.QueryError, match="has a jump"):
        exactbayes.loads(RUIN).query("derivative(P(any(Up[t]=1 for t in 1..)), p) where p = 0")


def test_a_value_that_a_parameter_rules_out_has_probability_0():
    assert exactbayes.loads(RUIN).query("P(X[301]=2) where p = 0") == 0


def test_a_formula_says_where_a_growing_total_is_infinite():
    formula = exactbayes.loads(RUIN).query("formula E(sum(3^t * (X[t] = 1) for t in 0..))")
    assert formula.subs(p, Rational(1, 2)) == oo
    assert formula.subs(p, Rational(1, 10)) == Rational(100, 19)


def test_the_formula_for_a_long_game_of_ruin():
    model = exactbayes.loads(RUIN.replace("{0, 3}", "{0, 40}"))
    odds = (1 - p) / p
    formula = model.query("formula P(any(X[t]=40 for t in 0..))")
    assert cancel(formula - (1 - odds) / (1 - odds**40)) == 0
