"""Rows of a table that hold for a range of a real parent or an endless count."""

from fractions import Fraction

import pytest
import sympy

import exactbayes

ALARM = """
variable Heat ~ uniform[0, 40]
variable Wired in {yes, no} ~ uniform
variable Alarm in {yes, no}
P(Alarm=yes | Wired=yes, Heat > 30) = 0.9
P(Alarm=yes | Wired=yes, Heat %s) = Heat/30
P(Alarm=yes | Wired=no) = 0
"""


def test_each_row_holds_on_its_range():
    model = exactbayes.loads(ALARM % "<= 30")
    assert model.query("P(Alarm=yes)") == (Fraction(9, 10) * 10 + 15) / 40 / 2
    assert model.query("P(Alarm=yes | Heat=10, Wired=yes)") == Fraction(1, 3)
    assert model.query("P(Alarm=yes | Heat=30, Wired=yes)") == 1


def test_a_point_that_no_row_has_takes_the_mean_of_both_sides():
    model = exactbayes.loads(ALARM % "< 30")
    assert model.query("P(Alarm=yes | Heat=30, Wired=yes)") == Fraction(19, 20)


@pytest.mark.parametrize(
    ("test", "words"), [("< 20", "other values can occur"), ("< 31", "overlap|more than 1")]
)
def test_ranges_must_cover_what_can_occur_just_once(test, words):
    with pytest.raises(exactbayes.ModelError, match=words):
        exactbayes.loads(ALARM % test)


def test_rows_on_a_count_give_a_variable_its_states():
    model = exactbayes.loads(
        "variable N ~ poisson(2)\nvariable Z\n"
        "P(Z | N = 0) = {0: 1}\nP(Z | N > 0) = binomial(2, 1/2)"
    )
    assert model.query("P(Z=2)") == (1 - sympy.exp(-2)) / 4
