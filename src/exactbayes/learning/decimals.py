"""A batch of probabilities as the cells of a file, with a fixed number of places.

One that would falsely read as 0 or 1 gets more places, as `clear_of_0_and_1` gives them. Its text
then depends only on which range its distance from that end lies in, so it is looked up.
"""

from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactbayes.learning.bounded import Floats, U
from exactbayes.numbers.arithmetic import (
    MOST_ADDED_PLACES,
    Number,
    Symbolic,
    clear_of_0_and_1,
    fixed_point,
    round_half_even,
)
from exactbayes.numbers.symbolic.balls import proved_units

_WIDEST = len("0.") + MOST_ADDED_PLACES


def units_of(probability: Number, places: int) -> int:
    """A probability rounded half to even, in whole numbers of its last place."""
    if isinstance(probability, Symbolic):
        return proved_units(probability, places)
    return round_half_even(probability, places)


def decimal_text(probability: Number, places: int) -> str:
    return fixed_point(*clear_of_0_and_1(probability, places, units_of))


class _Ranges(NamedTuple):
    """The texts of probabilities that are very near 0 or 1.

    `texts` has a row of padded bytes for each range between the rising `edges`: first for all
    those distances from 0, and then from 1.
    """

    edges: Floats
    texts: NDArray[np.uint8]


@cache
def _ranges(places: int) -> _Ranges:
    edges = [
        Fraction(2 * units + 1, 2 * 10**more)
        for more in range(MOST_ADDED_PLACES, places, -1)
        for units in range(5)
    ] + [Fraction(1, 2 * 10**places)]
    inside = [edge * Fraction(99, 100) for edge in edges]
    texts = [decimal_text(p, places) for p in [*inside, *(1 - distance for distance in inside)]]
    padded = np.array(texts, f"S{_WIDEST}").view(np.uint8).reshape(len(texts), _WIDEST)
    return _Ranges(np.array(list(map(float, edges))), padded)


def near_ends(
    shares: Floats, errors: Floats, units: NDArray[np.int64], possible: Any, places: int
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each cell's row of longer texts, or -1 for none; and the rows whose bounds leave it open.

    `possible` tells the cells that are not exactly 0.
    """
    longer, doubtful = np.full(units.shape, -1), np.zeros(len(units), bool)
    is_small = (units == 0) & possible
    rows = np.flatnonzero(is_small.any(axis=1))
    if len(rows):
        is_small, shares, errors = is_small[rows], shares[rows], errors[rows]
        edges = _ranges(places).edges
        is_large = units[rows] == 10**places
        # A probability is as far from 1 as the others of its row add up to.
        distance, error = (
            np.where(is_large, np.where(is_large, 0, part).sum(axis=1, keepdims=True), part)
            for part in (shares, errors)
        )
        error = 2 * error + 2 * (units.shape[1] + 4) * U * distance
        low = np.searchsorted(edges, distance - error)
        high = np.searchsorted(edges, distance + error)
        is_near = is_small | is_large
        doubtful[rows] = (is_near & ((low != high) | (high == len(edges)))).any(axis=1)
        is_near &= ~doubtful[rows, None]
        longer[rows] = np.where(is_near, low + is_large * len(edges), -1)
    return longer, doubtful


def decimal_lines(
    units: NDArray[np.int64], longer: NDArray[np.int64], places: int, separator: str
) -> list[str]:
    """Each row's probabilities, each after a separator, and the end of its line."""
    count, classes = units.shape
    is_longer = longer >= 0
    has_longer = is_longer.any()
    width = len("0.") + places if places else len("0")
    # Each cell has room for a separator and the widest text. Unused bytes stay 0, and are dropped.
    cell_width = 1 + (_WIDEST if has_longer else width)
    text = np.zeros((count, classes * cell_width + 1), np.uint8)
    text[:, -1] = ord("\n")
    cells = text[:, :-1].reshape(count, classes, -1)
    cells[:, :, 0] = ord(separator)
    if places:
        cells[:, :, 2] = ord(".")
    rest = units
    for place in range(places + 1):
        units, rest = rest, rest // 10
        position = 1 if place == places else width - place
        cells[:, :, position] = units - rest * 10 + ord("0")
    if has_longer:
        cells[is_longer, 1:] = _ranges(places).texts[longer[is_longer]]
    return text.tobytes().translate(None, b"\0").decode().splitlines(keepends=True)
