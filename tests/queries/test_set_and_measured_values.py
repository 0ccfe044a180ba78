"""Variables with no list of states that are set by `do`, measured, or bare."""

from fractions import Fraction

import pytest

import exactbayes

SHARE = "variable X ~ uniform[0, 1]\n"
COIN = SHARE + "variable Y ~ binomial(2, X)"
SPREAD = SHARE + "variable Y ~ normal(mean=0, sd=X)"
SLOPE = SHARE + "variable Y ~ density(1 + X * (2 * Y - 1), 0 < Y < 1)"
CHAIN = SHARE + "variable U ~ uniform[0, X]\nvariable Y ~ binomial(2, U)"
UNSEEN = """
variable K ~ {a: 1, b: 0}
variable X
P(X | K=a) = uniform[0, 1]
P(X | K=b) = uniform[0, 3]
variable Y ~ binomial(1, X)
"""


@pytest.mark.parametrize(
    ("model", "query", "message"),
    [
        (COIN, "P(Y=2 | do(X = 2))", "must be a probability"),
        (SPREAD, "Var(Y | do(X = -1))", "must be positive"),
        (SLOPE, "P(Y < 1/10 | do(X = 5))", "is negative"),
        (CHAIN, "E(Y | do(X = 2))", "must be a probability"),
        (UNSEEN, "E(Y | do(K=b))", "must be a probability"),
    ],
)
def test_an_intervention_that_makes_a_table_invalid_is_refused(model, query, message):
    with pytest.raises(exactbayes.Error, match=message):
        exactbayes.loads(model).query(query)


@pytest.mark.parametrize(
    ("model", "query", "expected"),
    [
        (COIN, "P(Y=2 | do(X = 1))", 1),
        (SPREAD, "Var(Y | do(X = 3))", 9),
        (SLOPE, "E(Y | do(X = -1))", Fraction(1, 3)),
        (CHAIN, "E(Y | do(X = 2), do(U = 1/2))", 1),
        (UNSEEN, "E(Y | do(K=a))", Fraction(1, 2)),
    ],
)
def test_an_intervention_that_keeps_the_tables_valid_is_answered(model, query, expected):
    assert exactbayes.loads(model).query(query) == expected


def test_a_measurement_of_infinite_density_is_refused_by_name():
    model = exactbayes.loads("variable Z, W ~ normal(mean=0, sd=1)")
    with pytest.raises(exactbayes.Error, match=r"density at Z\*W = 0 is infinite"):
        model.query("P(Z > 0 | Z*W = 0)")


def test_a_bare_condition_may_stand_beside_its_call():
    model = exactbayes.loads("variable Z, W ~ normal(mean=3, sd=1)")
    assert model.query("E(Z + W | Z) - Z") == 3
    assert model.query("E(Z + W | Z) = Z + 3") is True
    with pytest.raises(exactbayes.Error, match="W is a variable, where a number is needed"):
        model.query("E(Z + W | Z) = Z + W")


def test_the_density_of_a_distance_has_no_root_of_a_square():
    model = exactbayes.loads("variable Z, W ~ normal(mean=0, sd=1)")
    assert "sqrt" not in str(model.query("pdf(sqrt(Z^2 + W^2))"))
