"""The normal curve's height and area, exactly and as a printed table gives them."""

from fractions import Fraction

from exactbayes.numbers.arithmetic import ZERO, Number, as_fraction, divide, round_half_up
from exactbayes.numbers.symbolic.closed import exp, number_of, rewritten, square_root
from exactbayes.numbers.symbolic.functions import NormalQuantile, NormalTail, erfc
from exactbayes.numbers.symbolic.monomials import Atom


def density(mean: Number, variance: Number, at: Number) -> Number:
    """The normal density times √(2π). That factor is common to all, and cancels in any answer."""
    return divide(exp(divide((at - mean) * (at - mean), -2 * variance)), square_root(variance))


def normal_below(mean: Number, variance: Number, at: Number) -> Number:
    """The probability that a normal variable is below `at`."""
    return divide(erfc(divide(mean - at, square_root(2 * variance))), 2)


def by_normal_table(number: Number) -> Number:
    """A number as a printed table gives it: each z to two places, and each Φ(z) to four."""

    def tabled(atom: Atom) -> Number | None:
        if isinstance(atom, NormalQuantile):
            return divide(_to_places(number_of(atom) * square_root(2), 2), square_root(2))
        if not isinstance(atom, NormalTail):
            return None
        z = _to_places(atom.arguments[0] * square_root(2), 2)
        return 2 - 2 * _to_places(normal_below(0, 1, z), 4)

    return rewritten(number, tabled)


def _to_places(number: Number, places: int) -> Fraction:
    return Fraction(round_half_up(as_fraction(number) or ZERO, places), 10**places)
