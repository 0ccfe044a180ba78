"""The sign of a polynomial in parameters, where some others are known to be positive.

Each parameter that those hold in a range is written as a function of one that is just positive.
A polynomial is then positive if its terms all are, or if it is a quadratic with no real root.
"""

from collections.abc import Collection
from typing import Any


def assumed_sign(polynomial: Any, positives: Collection[Any]) -> int:
    """1 or -1 if a polynomial has that sign but for a set of no size, and 0 if that is not shown.

    It and the `positives` are elements of one SymPy ring over the integers.
    """
    content, factors = polynomial.factor_list()
    result = 1 if content > 0 else -1
    for factor, times in factors:
        if times % 2:
            result *= next((side for side in (1, -1) if _is_positive(side * factor, positives)), 0)
    return result


def _is_positive(polynomial: Any, positives: Collection[Any]) -> bool:
    if any(polynomial * known.content() == known for known in positives):
        return True
    moved, are_positive = polynomial, set()
    for axis, symbol in enumerate(polynomial.ring.gens):
        ends = [p for p in positives if p.degree(axis) == 1 and sum(p.degrees()) == 1]
        if ends and moved.degree(axis) > 0:
            moved = _from_ends(moved, axis, symbol, ends)
            are_positive.add(axis)
    if all(
        coefficient > 0 and all(n % 2 == 0 or axis in are_positive for axis, n in enumerate(powers))
        for powers, coefficient in moved.terms()
    ):
        return True
    if 2 not in polynomial.degrees():
        return False
    axis = polynomial.degrees().index(2)
    c, b, a = (polynomial.coeff_wrt(axis, power) for power in range(3))
    return all(part and assumed_sign(part, positives) == 1 for part in (a, 4 * a * c - b * b))


def _from_ends(polynomial: Any, axis: int, symbol: Any, ends: list[Any]) -> Any:
    """A positive multiple of a polynomial, in a new parameter that is above 0 in place of one.

    Each of the `ends` is slope·x + constant, and is positive.
    """
    lines = {end.LC > 0: (end.LC, end.const()) for end in ends}
    if len(lines) == 1:
        [(slope, constant)] = lines.values()
        direction = 1 if slope > 0 else -1
        top, bottom = direction * (symbol - constant), symbol.ring(abs(slope))
    else:
        (rise, low), (fall, high) = lines[True], lines[False]
        # x = (lower + upper·u) / (1 + u), where lower = -low/rise and upper = -high/fall.
        top, bottom = low * fall + high * rise * symbol, -rise * fall * (1 + symbol)
    degree = polynomial.degree(axis)
    parts = (
        polynomial.coeff_wrt(axis, n) * top**n * bottom ** (degree - n) for n in range(degree + 1)
    )
    return sum(parts, polynomial.ring.zero)
