"""A surd is written and rounded as SymPy and Arb would do it, but loads neither."""

import subprocess
import sys
from fractions import Fraction

import pytest

from exactbayes.numbers.symbolic import balls, closed, textbook, writing


@pytest.mark.parametrize("square", [2, 8, Fraction(35, 12), Fraction(1, 3), 1234567, 3 * 10**41])
@pytest.mark.parametrize("factor", [1, -1, Fraction(-3, 7), Fraction(1, 10**9)])
def test_the_same_term_and_digits(square, factor):
    number = factor * closed.square_root(square)
    assert writing.written(number, 6) == textbook.written_by_sympy(number, 6)
    for digits in (0, 6, 40):
        assert number.decimal(digits) == balls.proved_decimal(number, digits)


def test_a_standard_deviation_and_a_beta_prior_load_no_library():
    script = """
import sys, exactbayes
model = exactbayes.loads("param t ~ beta(2, 3)\\nvariable X ~ binomial(10, t)")
print(model.report("sd(t | X=6)"), {"sympy", "flint"} & {*sys.modules})
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert "sqrt(14)/30" in done.stdout
    assert "set()" in done.stdout
