"""Where to cut a column of numbers. Floats choose the places; the cuts are exact and round."""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from heapq import heappop, heappush
from itertools import pairwise
from math import floor, log2
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactbayes.data.scales import round_moments
from exactbayes.learning.columns import entropy

Cuts = tuple[Fraction, ...]

_MOST_CUTS = 20


def by_class(values: Sequence[Any], counts: NDArray[np.float64], scale: str = "") -> Cuts:
    """Cuts that separate the classes.

    By Fayyad and Irani's rule, a cut must save more bits than it takes to describe.
    `counts` has the cases of each class for each of the rising `values`, and no empty row.
    """
    waiting: list[tuple[float, int, int, Fraction]] = []

    def consider(start: int, stop: int) -> None:
        if stop - start < 2:
            return
        below = counts[start:stop].cumsum(axis=0)
        whole, below = below[-1], below[:-1]
        above = np.maximum(whole - below, 0)
        bits = (entropy(below) + entropy(above)).round(9)
        best = int(bits.argmin())
        gain = float(entropy(whole) - bits[best])
        if gain > _cost(whole, below[best], above[best]):
            # A cut that is all but as good may be far rounder.
            worse = np.flatnonzero(bits > bits[best] + max(1, gain / 500))
            first = worse[worse < best].max(initial=-1) + 1
            last = worse[worse > best].min(initial=len(bits))
            low, left, right, high = (
                Fraction(values[start + offset]) for offset in (first, best, best + 1, last)
            )
            cut = _roundest(low, (left + right) / 2, high, scale)
            heappush(waiting, (-gain, start, stop, cut))

    cuts: list[Fraction] = []
    consider(0, len(values))
    while waiting and len(cuts) < _MOST_CUTS:
        _, start, stop, cut = heappop(waiting)
        cuts.append(cut)
        middle = bisect_left(values, cut, start, stop)
        consider(start, middle)
        consider(middle, stop)
    return tuple(sorted(cuts))


def _cost(whole: Any, below: Any, above: Any) -> float:
    """The bits that it takes to describe a cut, from the class counts on either side."""
    of_whole, of_below, of_above = [
        np.count_nonzero(counts > 1e-9) * entropy(counts) / counts.sum()
        for counts in (whole, below, above)
    ]
    subsets = log2(max(3 ** int(np.count_nonzero(whole)) - 2, 1))
    return float(log2(max(whole.sum() - 1, 1)) + subsets - of_whole + of_below + of_above)


def even(values: Sequence[Any], counts: NDArray[np.float64], bins: int, scale: str = "") -> Cuts:
    """Cuts that share the cases about equally, each the roundest number near its quantile."""
    if len(values) < 2:
        return (Fraction(values[0] if values else 0),)
    below = counts.sum(axis=1).cumsum()
    cuts = set()
    for index in range(1, bins):
        shares = np.array([index - 0.25, index, index + 0.25]) / bins
        low, near, high = np.searchsorted(below, shares * below[-1]).clip(1, len(values) - 1)
        cuts.add(_roundest(values[low - 1], values[near], values[high], scale))
    return tuple(sorted(cuts))


def between_all(values: Sequence[int], scale: str) -> Cuts:
    """Cuts that give each of the rising values a bin of its own."""
    return tuple(_roundest(a, Fraction(a + b, 2), b, scale) for a, b in pairwise(values))


def _roundest(low: Any, near: Any, high: Any, scale: str) -> Fraction:
    """The roundest number above `low` and up to `high`, or of several the closest to `near`."""
    low, near, high = map(Fraction, (low, near, high))
    if scale:
        return next(round_moments(low, near, high))
    step = Fraction(10) ** len(str(int(max(abs(low), abs(high)))))
    while True:
        for unit in (step, step / 2):
            first, last = floor(low / unit) + 1, floor(high / unit)
            if first <= last:
                return Fraction(min(max(round(near / unit), first), last) * unit)
        step /= 10
