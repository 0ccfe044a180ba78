"""The normal curve's height and area, exactly and as a printed table gives them."""

from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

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


class TableReading(NamedTuple):
    """One way to read a table, which has z to two places and Φ(z) to four.

    A quantile's z may have more `places`, from a list of critical values. With a `share`, z is the
    nearest entry, and if two are as near it is that far from the lower to the higher.
    """

    places: int = 2
    share: Fraction | None = None


TABLE_READINGS = (
    *(TableReading(places) for places in (2, 3, 4)),
    *(TableReading(share=Fraction(halves, 2)) for halves in (0, 1, 2)),
)


def by_normal_table(number: Number, reading: TableReading = TABLE_READINGS[0]) -> Number:
    """A number as a printed table gives it."""
    places, share = reading

    def between(values: list[Fraction], distances: list[Fraction]) -> Fraction:
        nearest = [v for v, distance in zip(values, distances) if distance == min(distances)]
        return nearest[0] + (share or 0) * (nearest[-1] - nearest[0])

    def quantile(z: Fraction, level: Fraction) -> Fraction:
        if share is None:
            return _to_places(z, places)
        entries = _entries_beside(z)
        return between(entries, [abs(_area(entry) - level) for entry in entries])

    def area(z: Fraction) -> Fraction:
        if share is None:
            return _area(_to_places(z, 2))
        entries = _entries_beside(z)
        return between(list(map(_area, entries)), [abs(entry - z) for entry in entries])

    def tabled(atom: Atom) -> Number | None:
        if isinstance(atom, NormalQuantile):
            level = 1 - (as_fraction(atom.arguments[0]) or ZERO) / 2
            z = quantile(as_fraction(number_of(atom) * square_root(2)) or ZERO, level)
            return divide(z, square_root(2))
        if not isinstance(atom, NormalTail):
            return None
        return 2 - 2 * area(as_fraction(atom.arguments[0] * square_root(2)) or ZERO)

    return rewritten(number, tabled)


def _entries_beside(z: Fraction) -> list[Fraction]:
    return [Fraction(floor(100 * z), 100), Fraction(ceil(100 * z), 100)]


def _area(z: Fraction) -> Fraction:
    return _to_places(normal_below(0, 1, z), 4)


def _to_places(number: Number, places: int) -> Fraction:
    return Fraction(round_half_up(as_fraction(number) or ZERO, places), 10**places)
