"""Cases that set the lowest versions in pyproject.toml."""

from fractions import Fraction

import polars as pl

import exactbayes
from exactbayes.numbers.symbolic.balls import proved_units
from exactbayes.numbers.symbolic.functions import inverse_erfc
from exactbayes.numbers.symbolic.primes import prime_powers
from exactbayes.numbers.symbolic.roots import algebraic_roots


def test_a_lazy_frame_of_categorical_columns():
    columns = {"Y": list("aabbb"), "X": list("uuvuv"), "Z": list("pqpqp")}
    model = exactbayes.learn(pl.DataFrame(columns).cast(pl.Categorical).lazy(), "Y", smooth=0)
    assert model.query("P(X=u | Y=b)") == Fraction(1, 3)


def test_flint_has_workprec_and_erfcinv():
    assert proved_units(inverse_erfc(Fraction(1, 2)), 12) == 476_936_276_204


def test_flint_has_factor_smooth():
    assert dict(prime_powers(1009**2 * 1013)) == {1009: 2, 1013: 1}


def test_flint_has_complex_roots():
    [root] = algebraic_roots([-1, -1, 0, 0, 0, 1])
    assert proved_units(root, 12) == 1_167_303_978_261
