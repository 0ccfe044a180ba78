"""The answers that a student gets with a printed normal table."""

from contextlib import suppress
from fractions import Fraction

from exactbayes.base.errors import QueryError
from exactbayes.numbers.arithmetic import Symbolic, as_fraction
from exactbayes.numbers.terms import Term


def tabled_values(value: Term) -> list[Fraction]:
    """What each way of reading a table gives, if that is not the value itself."""
    if not isinstance(value, Symbolic) or (number := as_fraction(value)) is None:
        return []
    from exactbayes.numbers.symbolic.normal_curve import TABLE_READINGS, by_normal_table

    found = []
    for reading in TABLE_READINGS:
        # Far out, a table has only 0 and 1, which may leave no value.
        with suppress(QueryError):
            tabled = as_fraction(by_normal_table(value, reading))
            if tabled and tabled not in (1, number):
                found.append(tabled)
    return list(dict.fromkeys(found))
