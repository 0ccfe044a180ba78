"""A symbol is compared with nothing in silence, and tables under a prior are proved valid."""

import random
from fractions import Fraction
from itertools import product

import pytest
import sympy

import exactbayes
from exactbayes.numbers.symbolic.bernstein import is_negative_somewhere

MODEL = exactbayes.loads("""
param p = 1/2
param k = 3
variable X ~ binomial(5, p)
variable D, E ~ uniform(1..4)
variable W ~ geometric(1/2)
variable Y ~ bernoulli(if(D = k, 1, 1/4))
""")


@pytest.mark.parametrize(
    "query",
    [
        "P(X = k)",
        "P(X != k)",
        "P(X in {1, k})",
        "P(X + 1 in {k})",
        "P(X + k in {4, 5})",
        "E(distinct(D, k))",
        "E(if(D = k, 1, 0))",
        "E(count(D = k, E = k))",
        "P(Y = 1)",
        "P(W = k)",
        "if(k = 3, 1, 0)",
        "distinct(k, 3)",
        "k = 3",
        "E(D) + 1/2 != k",
    ],
)
def test_equality_needs_a_value_as_any_comparison_does(query):
    with pytest.raises(exactbayes.QueryError, match="needs a value for k"):
        MODEL.query(f"formula {query}")
    assert MODEL.query(f"formula {query} where k = 3, p = 1/2") == MODEL.query(f"({query})")


def test_what_is_still_answered():
    p = sympy.Symbol("p")
    assert sympy.expand(MODEL.query("formula P(X = k) where k = 3") - 10 * p**3 * (1 - p) ** 2) == 0
    assert sympy.expand(MODEL.query("formula P(X = 5)")) == p**5
    assert MODEL.query("formula P(D + k = E + k)") == Fraction(1, 4)
    assert MODEL.query("P(D in {1, k})") == MODEL.query("P(D in {1, E} | E=3)") == Fraction(1, 2)
    assert MODEL.query("solve P(D = k) > 0 for k") == sympy.FiniteSet(1, 2, 3, 4)
    free = exactbayes.loads("param q\nvariable A ~ bernoulli(q)")
    assert (free.query("check P(A=0) = 1 - q"), free.query("check P(A=0) = q")) == (True, False)


@pytest.mark.parametrize("query", ["P(D = k)", "P(D != k)", "E(distinct(D, k))", "P(Y = 1)"])
def test_there_is_no_derivative_at_a_jump(query):
    with pytest.raises(exactbayes.QueryError, match="tied here"):
        MODEL.query(f"derivative({query}, k)")
    assert MODEL.query(f"derivative({query}, k) where k = 5/2") == 0


def test_the_highest_and_the_lowest_of_symbols():
    assert MODEL.query("solve E(sum(highest(1, D, k))) > 3 for k") == sympy.Interval.open(
        Fraction(5, 2), sympy.oo
    )
    assert MODEL.query("E(sum(lowest(1, W, 2)))") == Fraction(3, 2)
    assert MODEL.query("E(sum(lowest(2, W, 2, D)))") == MODEL.query("E(W + 2 + D - max(W, 2, D))")
    assert MODEL.query("derivative(E(sum(highest(2, D, E, k))), k) where k = 5/2") == Fraction(3, 4)
    assert MODEL.query("sum(highest(1, sqrt(2), 1, sqrt(3)))") == sympy.sqrt(3)


def test_a_branch_that_is_not_taken_needs_no_value():
    for test in (
        "if(i=0, 0, 6/i) = 6",
        "i != 0 and 6/i = 6",
        "not (i = 0 or 6/i < 6)",
        "i + 2 in {k}",
    ):
        assert dict(MODEL.query(f"P(D=i) for i in 0..2 if {test}")) == {"1": Fraction(1, 4)}
    text = "variable A ~ uniform(0..2)\nvariable B ~ bernoulli(if(A != 0 and 2/A = 1, 1, 0))"
    assert exactbayes.loads(text).query("P(B=1)") == Fraction(1, 3)


def test_in_allows_what_equality_does():
    model = exactbayes.loads("""
        variable Up[1..2] ~ bernoulli(1/2)
        define Pos[0] = 1
        define Pos[t] = if(Pos[t-1] in {0, 3}, Pos[t-1], Pos[t-1] + 2 * Up[t] - 1) for t in 1..2
        define Far = Pos[1] in 5..9 or Pos[1] in {7}
        variable C[i] ~ bernoulli(if(i in {1, 2}, 1/2, 1/3)) for i in 1..3
        variable S[j] ~ bernoulli(if(j in {main}, 1/2, 1/5)) for j in {main, spare}
    """)
    assert (model.query("P(Pos[2] = 3)"), model.query("P(Far=true)")) == (Fraction(1, 4), 0)
    assert model.query("E(sum(C) + sum(S))") == Fraction(4, 3) + Fraction(7, 10)
    assert list(model.query("P(Pos[1] in {i, 9}) for i in 1..2").values()) == [0, Fraction(1, 2)]
    for query in ("P(Up[1] in {0, 2})", "P(Up[1] + 1 in {two})"):
        with pytest.raises(exactbayes.UnknownNameError):
            model.query(query)


PRIORS = "param a, b, c, d ~ beta(1, 1)\nparam k = 1\nvariable X ~ bernoulli(%s)"


@pytest.mark.parametrize(
    "p",
    [
        "20*a*(1-a)*b*c*d",
        "((a - 1/24)^2 + (b - 1/24)^2 - 1/400)/2",
        "(a - 1/3)^2 + (b - 1/7)^2/4 - 1e-12",
        "(a - 1/100) * (a - 1/99)",
        "4.001*a*(1-a)*b",
    ],
)
def test_a_table_that_a_prior_can_break_is_refused(p):
    for query in ("P(X=1)", "solve P(X=1) > k for k", "derivative(P(X=1) * k, k)"):
        with pytest.raises(exactbayes.ModelError, match="must be a probability"):
            exactbayes.loads(PRIORS % p).query(query)


@pytest.mark.parametrize(
    "p",
    [
        "4*a*(1-a)*b*c*d",
        "(a - b)^2",
        "a*b + (1-a)*c",
        "27/4*a^2*(1-a)",
        "1 - (1-a)*(1-b)*(1-c)",
        "(a - 1/3)^2 + b^2/2 + 1e-6",
    ],
)
def test_a_valid_one_is_proved(p):
    expected = sympy.sympify(p, rational=True)
    for name in "abcd":
        expected = sympy.integrate(expected, (sympy.Symbol(name), 0, 1))
    assert exactbayes.loads(PRIORS % p).query("P(X=1)") == expected


def test_what_cannot_be_proved_is_refused():
    with pytest.raises(exactbayes.ModelError, match="cannot be proved"):
        exactbayes.loads(PRIORS % "(a - 1/3)^4 + (b - 1/3)^4").query("P(X=1)")
    with pytest.raises(exactbayes.ModelError, match="cannot be negative"):
        exactbayes.loads(PRIORS % "a").query("P(X=1 | likelihood(X, {1: b - 1/4, 0: 1}))")


@pytest.mark.long
def test_proofs_agree_with_a_fine_grid():
    rng, ring = random.Random(1), sympy.ring("x, y", sympy.ZZ)[0]
    grid, verdicts = [Fraction(n, 16) for n in range(17)], []
    for _ in range(60):
        terms = {powers: rng.randint(-6, 9) for powers in product(range(3), repeat=2)}
        least = min(sum(c * u**i * v**j for (i, j), c in terms.items()) for u in grid for v in grid)
        verdicts.append(verdict := is_negative_somewhere(ring(terms)))
        assert verdict if least < 0 else least < 1 or verdict is False
    assert {True, False} <= set(verdicts)


@pytest.mark.parametrize(
    ("chance", "mean"),
    [("a^2 - a*b + b^2", Fraction(5, 12)), ("(a - 1/3)^2 + (b - 1/3)^2", Fraction(2, 9))],
)
def test_a_sum_of_squares_that_touches_0_is_proved(chance, mean):
    assert exactbayes.loads(PRIORS % chance).query("P(X=1)") == mean


@pytest.mark.parametrize(
    ("chance", "low", "high"),
    [("k*a^2", "3/8", "1"), ("k*a*(1 - a)", "3/4", "4"), ("k + a*(1 - a)", "-1/24", "3/4")],
)
def test_solve_never_answers_where_the_model_may_be_invalid(chance, low, high):
    """The means of a² and a(1 - a) are 1/3 and 1/6, and their greatest values 1 and 1/4."""
    valid = sympy.Interval(0, sympy.Rational(high))
    holds = sympy.Interval.open(sympy.Rational(low), sympy.oo)
    assert exactbayes.loads(PRIORS % chance).query("solve P(X=1) > 1/8 for k") == valid & holds


def test_independence_at_one_point_has_no_derivative():
    model = exactbayes.loads(
        "param p = 1/2\nvariable B ~ bernoulli(p)\nvariable Z ~ bernoulli(1/2)"
    )
    with pytest.raises(exactbayes.QueryError, match="tied"):
        model.query("derivative(if(independent(Z=1, B+Z=1), 1, 0), p)")
    assert model.query("derivative(if(independent(Z, B), p, 0), p)") == 1


def test_a_tie_spoils_only_the_derivatives_that_need_its_table():
    assert MODEL.query("derivative(P(X=5) * k, k)") == Fraction(1, 32)
    with pytest.raises(exactbayes.QueryError, match="tied"):
        MODEL.query("derivative(P(Y=1), k)")


def test_the_branch_that_a_loop_does_not_take_may_name_no_member():
    model = exactbayes.loads("variable D[1..3] ~ uniform(1..4)")
    assert model.query("E(sum(if(i=1, 0, D[i-1]) for i in 1..3))") == 5
    assert model.query("E(sum(if(i<3, D[i+1], 1) for i in 1..3))") == 6
