"""Decides whether a polynomial is negative somewhere on the unit cube.

In the Bernstein basis a polynomial lies between its least and its greatest coefficient, and its
values at the corners are coefficients. Halving a box brings the coefficients closer to the values.
So a negative corner shows a negative value, and boxes with no negative coefficient prove none.
"""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise, product
from math import comb, prod
from typing import Any, TypeAlias

from exactbayes.base import limits

Powers: TypeAlias = tuple[int, ...]
Coefficients: TypeAlias = Mapping[Powers, Fraction]
Line: TypeAlias = Sequence[Fraction]


def is_negative_somewhere(polynomial: Any) -> bool | None:
    """Whether a polynomial is negative somewhere on the unit cube, or None if that is undecided.

    The polynomial is an element of a SymPy ring over the integers.
    """
    content, factors = polynomial.factor_list()
    # An even power changes no sign. Different irreducible factors cannot all change at once.
    signs = [_constant_sign(factor) for factor, times in factors if times % 2]
    if 0 in signs:
        return True
    if None in signs:
        return None
    return bool(content * prod(filter(None, signs)) < 0)


def _constant_sign(factor: Any) -> int | None:
    """1 or -1 if an irreducible polynomial keeps that sign, 0 if it has both, None if unknown."""
    used = [axis for axis, degree in enumerate(factor.degrees()) if degree]
    terms = {tuple(p[axis] for axis in used): Fraction(int(c)) for p, c in factor.terms()}
    for sign in (1, -1):
        if _constant_outweighs_losses(sign * factor):
            return sign
    if prod(factor.degree(axis) + 1 for axis in used) > limits.BERNSTEIN_COEFFICIENTS:
        return None
    verdicts = []
    for sign in (1, -1):
        goes_below = _goes_below_zero({powers: sign * c for powers, c in terms.items()})
        if goes_below is False or (goes_below is None and _has_no_real_crossing(sign * factor)):
            return sign
        verdicts.append(goes_below)
    return 0 if verdicts == [True, True] else None


def _constant_outweighs_losses(polynomial: Any) -> bool:
    """Whether the constant term makes up for all the negative coefficients.

    On the cube no term is larger than its coefficient, so this needs no Bernstein coefficients.
    """
    losses = sum(c for powers, c in polynomial.terms() if c < 0 and any(powers))
    return bool(polynomial.const() + losses >= 0)


def _has_no_real_crossing(polynomial: Any) -> bool:
    """a x^2 + b x + c is never negative if a, c and 4ac - b^2 are not.

    This proves what only touches 0, as a sum of squares does, where halving would never end.
    """
    if 2 not in polynomial.degrees():
        return False
    axis = polynomial.degrees().index(2)
    c, b, a = (polynomial.coeff_wrt(axis, power) for power in range(3))
    return all(is_negative_somewhere(part) is False for part in (a, c, 4 * a * c - b * b))


def _goes_below_zero(terms: Coefficients) -> bool | None:
    """Halve boxes until a corner is negative or no coefficient is. None past the work limit."""
    degrees = [max(powers) for powers in zip(*terms)]
    cube: Coefficients = {
        powers: terms.get(powers, Fraction(0))
        for powers in product(*(range(degree + 1) for degree in degrees))
    }
    for axis in range(len(degrees)):
        cube = _along(cube, axis, _in_bernstein_basis)
    corners = list(product(*((0, degree) for degree in degrees)))
    # What is linear in a parameter is least at one of its ends, so only the others are halved.
    curved = [axis for axis, degree in enumerate(degrees) if degree > 1]
    boxes, work = deque([(cube, 0)]), 0
    while boxes:
        box, depth = boxes.popleft()
        if any(box[corner] < 0 for corner in corners):
            return True
        if min(box.values()) < 0:
            axis = curved[depth % len(curved)]
            work += len(box) * (degrees[axis] + depth // 50)
            if work > limits.BERNSTEIN_COEFFICIENTS:
                return None
            boxes += [(_along(box, axis, half), depth + 1) for half in (_lower_half, _upper_half)]
    return False


def _along(box: Coefficients, axis: int, change: Callable[[Line], Line]) -> Coefficients:
    """`box` with `change` applied to each line of coefficients along one axis."""
    lines: dict[tuple[Powers, Powers], list[Fraction]] = {}
    for powers in sorted(box):
        lines.setdefault((powers[:axis], powers[axis + 1 :]), []).append(box[powers])
    return {
        (*before, power, *after): coefficient
        for (before, after), line in lines.items()
        for power, coefficient in enumerate(change(line))
    }


def _in_bernstein_basis(line: Line) -> Line:
    row = [c / comb(len(line) - 1, power) for power, c in enumerate(line)]
    coefficients = []
    while row:
        coefficients.append(row[0])
        row = [left + right for left, right in pairwise(row)]
    return coefficients


def _lower_half(line: Line) -> Line:
    """The Bernstein coefficients on the lower half of the range, by de Casteljau's algorithm."""
    coefficients = []
    while line:
        coefficients.append(line[0])
        line = [(left + right) / 2 for left, right in pairwise(line)]
    return coefficients


def _upper_half(line: Line) -> Line:
    return _lower_half(line[::-1])[::-1]
