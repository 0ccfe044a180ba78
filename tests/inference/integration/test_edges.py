"""A measurement at which a density collapses is the limit from beside it, or else an error."""

import pytest

import exactbayes

MODEL = """
variable X, Y ~ uniform[0, 1]
variable Part ~ uniform[0, X]
variable Piece ~ uniform[0, Part]
variable Wait ~ exponential(rate=X)
variable Ramp ~ density(2 * Ramp / X^2, 0 < Ramp < X)
variable Blur ~ normal(mean=1, sd=X)
variable Gap ~ uniform[0, abs(X - Y)]
"""


@pytest.mark.parametrize(
    "query",
    [
        "E(Part + 1 | X=0)",
        "P(Part < 1/2 | X=0)",
        "P(Piece < 1/2 | X=0)",
        "P(Wait > 1 | X=0)",
        "P(Ramp < 1/2 | X=0)",
        "2 * E(Part | X=1)",
    ],
)
def test_the_answer_is_the_limit(query):
    assert exactbayes.loads(MODEL).query(query) == 1


@pytest.mark.parametrize(
    "query", ["E(Wait | X=0)", "P(Blur > 0 | X=0)", "P(Gap < 1/2 | X - Y = 0)"]
)
def test_a_limit_that_is_not_found_is_an_error(query):
    with pytest.raises(exactbayes.Error, match="spread of another variable"):
        exactbayes.loads(MODEL).query(query)
