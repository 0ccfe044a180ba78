"""How good some probabilities are. They are those of `classify --digits 9`; the rest is exact.

One that would round up to a whole percent is a unit lower, so that it is on its true side of a
threshold.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from itertools import pairwise
from math import isqrt
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactbayes.learning.reading import ABSENT

PLACES = 9
ONE = 10**PLACES
PERCENT = ONE // 100
# Below this many units, nine places would say too little of a logarithm.
SMALL = 10_000
# What a row is counted under when it has no single decision.
TIE, NONE = -1, -2
# The chances at which the bands of the calibration table meet, in hundredths.
BANDS = (0, 50, 60, 70, 80, 90, 99, 100)
TENTHS = tuple(range(0, 101, 10))
# A normal variable is within this many standard deviations of its mean 95% of the time.
SPREAD = Fraction(196, 100)

# Its products and logarithms are correctly rounded, to far more digits than are shown.
_DECIMALS = Context(prec=24, Emax=MAX_EMAX, Emin=MIN_EMIN)


# Some cases, their mean chance of a class, and the share of them that have it.
Band: TypeAlias = tuple[Any, Fraction, Fraction]


class Scored(NamedTuple):
    """Each row's class, decision, and probabilities in `units` of the last place.

    Where the probability of its own class is below `SMALL`, `small` has it as a fraction too.
    """

    actual: NDArray[Any]
    decided: NDArray[Any]
    units: NDArray[Any]
    small: NDArray[Any]
    weights: NDArray[Any]

    @classmethod
    def blank(cls, actual: NDArray[Any], weights: NDArray[Any], classes: int) -> "Scored":
        units = np.zeros((len(actual), classes), np.int32)
        return cls(actual, np.full(len(actual), NONE), units, np.full(len(actual), None), weights)

    @classmethod
    def joined(cls, parts: Sequence["Scored"], classes: int) -> "Scored":
        nothing = np.zeros(0, np.int64)
        return cls._make(map(np.concatenate, zip(*parts or [cls.blank(nothing, nothing, classes)])))

    def only(self, rows: NDArray[np.bool_]) -> "Scored":
        return Scored._make(array[rows] for array in self)

    def with_one_decision(self) -> "Scored":
        return self.only(self.has_chances & (self.decided >= 0))

    @property
    def has_chances(self) -> NDArray[np.bool_]:
        mask: NDArray[np.bool_] = (self.decided != NONE) & (self.actual != ABSENT)
        return mask

    @property
    def chances(self) -> NDArray[Any]:
        """The units of each row's own class."""
        return np.asarray(self.units[np.arange(len(self.actual)), self.actual])

    @property
    def is_right(self) -> NDArray[Any]:
        mask: NDArray[Any] = self.has_chances & (self.decided == self.actual)
        return mask

    @property
    def cases(self) -> Any:
        return sum(self.weights.tolist())

    def mean(self, values: NDArray[Any]) -> Fraction:
        return Fraction(
            sum(v * w for v, w in zip(values.tolist(), self.weights.tolist())), self.cases
        )

    def by(self, keys: NDArray[Any]) -> dict[int, Any]:
        """The cases with each key, in rising order."""
        distinct, places = np.unique(keys, return_inverse=True)
        sums = np.zeros(len(distinct), self.weights.dtype)
        np.add.at(sums, places, self.weights)
        return dict(zip(distinct.tolist(), sums.tolist()))

    def accuracy(self) -> Fraction:
        return self.mean(self.is_right)

    def confusion(self) -> Counter[tuple[int, int]]:
        """The cases with each class and decision."""
        size = self.units.shape[1] + 2
        pairs = self.by(self.actual.astype(np.int64) * size + self.decided + 2)
        return Counter({(key // size, key % size - 2): cases for key, cases in pairs.items()})

    def commonest_first(self) -> list[int]:
        """The classes that occur."""
        cases = self.by(self.actual)
        return sorted(cases.keys() - {ABSENT}, key=lambda state: (-cases[state], state))

    def baseline(self) -> "Scored":
        """The scores of guessing the commonest class, with each class's share as its chance."""
        cases, rows = Counter(self.by(self.actual)), len(self.actual)
        known = cases.total() - cases[ABSENT]
        shares = [Fraction(cases[state], known) for state in range(self.units.shape[1])]
        units = np.array([round(share * ONE) for share in shares], np.int32)
        return self._replace(
            decided=np.full(rows, self.commonest_first()[0]),
            units=np.broadcast_to(units, self.units.shape),
            small=np.array(shares, object)[self.actual],
        )

    def squared_errors(self) -> NDArray[Any]:
        """Each row's squared error, in units of 1 / ONE^2.

        It is summed over the classes, or for two classes is that of either.
        """
        errors = self.units.astype(np.int64)
        errors[np.arange(len(errors)), self.actual] -= ONE
        if errors.shape[1] == 2:
            errors = errors[:, :1]
        squares: NDArray[Any] = (errors * errors).sum(axis=1)
        return squares

    def brier(self) -> Fraction:
        return Fraction(self.mean(self.squared_errors()), ONE * ONE)

    def log_loss(self) -> Fraction | None:
        """The mean log loss, or None if it is infinite."""
        is_small = self.chances < SMALL
        if any(chance == 0 for chance in self.small[is_small]):
            return None
        usual, small = self.only(~is_small), self.only(is_small)
        chances = [
            (Fraction(units, ONE), cases) for units, cases in usual.by(usual.chances).items()
        ]
        # One logarithm serves all the chances that have the same weight.
        products: dict[Any, Decimal] = {}
        for chance, cases in [*chances, *zip(small.small.tolist(), small.weights.tolist())]:
            products[cases] = _DECIMALS.multiply(products.get(cases, 1), _decimal(chance))
        return Fraction(
            -sum(cases * Fraction(_DECIMALS.ln(product)) for cases, product in products.items()),
            self.cases,
        )

    def losses(self) -> NDArray[Any]:
        """Each row's log loss, in units of 1 / ONE. None is infinite."""
        logs = {
            units: _logarithm(Fraction(units, ONE))
            for units in set(self.chances.tolist())
            if units >= SMALL
        }
        pairs = zip(self.chances.tolist(), self.small.tolist())
        return np.array(
            [logs[units] if units >= SMALL else _logarithm(small) for units, small in pairs], object
        )

    def roc(self, state: int) -> list[tuple[Any, Any]]:
        """A class's ROC curve: the false and the true positives, in cases, at each threshold."""
        members, others = self.only(self.actual == state), self.only(self.actual != state)
        hits, alarms = (part.by(part.units[:, state]) for part in (members, others))
        points = [(0, 0)]
        for chance in sorted({*hits, *alarms}, reverse=True):
            false_positives, true_positives = points[-1]
            points.append(
                (false_positives + alarms.get(chance, 0), true_positives + hits.get(chance, 0))
            )
        return points

    def reaching(self, state: int) -> list[tuple[Any, Any]]:
        """The false and the true positives at each whole percent, from 0 to 99.

        A case is positive if its chance of the class is at least that.
        """
        cases = Counter(self.by(self.units[:, state] // PERCENT * 2 + (self.actual == state)))
        points = [(cases[200], cases[201])]
        for percent in range(99, -1, -1):
            alarms, hits = points[-1]
            points.append((alarms + cases[2 * percent], hits + cases[2 * percent + 1]))
        return points[:0:-1]

    def auc(self) -> Fraction | None:
        """The mean, over the classes that occur, of the area for each against the rest."""
        areas = []
        classes = self.units.shape[1]
        for state in range(1 if classes == 2 else classes):
            points = self.roc(state)
            if whole := 2 * points[-1][0] * points[-1][1]:
                strips = ((x2 - x1) * (y1 + y2) for (x1, y1), (x2, y2) in pairwise(points))
                areas.append(Fraction(sum(strips), whole))
        return sum(areas, Fraction(0)) / len(areas) if areas else None

    def calibration(self, state: int | None = None) -> dict[int, Band]:
        """For each band of a class's chance: its cases, mean chance and share in that class.

        A `state` has the bands of `TENTHS`. With none, each row's likeliest class has `BANDS`.
        """
        edges = BANDS if state is None else TENTHS
        claimed = self.units.argmax(axis=1) if state is None else np.full(len(self.actual), state)
        claims, is_true = self.units[np.arange(len(claimed)), claimed], claimed == self.actual
        bands = np.searchsorted(np.array(edges[1:-1]) * PERCENT, claims)
        by_band = {}
        for band in np.unique(bands).tolist():
            in_band = self.only(rows := bands == band)
            mean_claim = in_band.mean(claims[rows]) / ONE
            by_band[band] = in_band.cases, mean_claim, in_band.mean(is_true[rows])
        return by_band


class ScoreDifference(NamedTuple):
    """A mean difference, and the margin of its 95% interval. It `is_clear` if that leaves out 0."""

    mean: Fraction
    margin: Fraction
    is_clear: bool

    @classmethod
    def of(
        cls, scored: Scored, one: NDArray[Any], other: NDArray[Any], unit: int = 1
    ) -> "ScoreDifference":
        """`one - other`, which have a value for each row, in units of 1 / `unit`."""
        gaps = one.astype(object) - other.astype(object)
        mean, cases = scored.mean(gaps) / unit, scored.cases
        variance = (scored.mean(gaps * gaps) / unit**2 - mean**2) / (cases - 1) if cases > 1 else 0
        margin = SPREAD * Fraction(isqrt(int(variance * ONE**4)), ONE**2)
        return cls(mean, margin, cases > 1 and abs(mean) > margin)

    @classmethod
    def in_accuracy(cls, one: Scored, other: Scored) -> "ScoreDifference":
        return cls.of(one, one.is_right * 1, other.is_right * 1)

    @classmethod
    def in_brier_score(cls, one: Scored, other: Scored) -> "ScoreDifference":
        return cls.of(one, one.squared_errors(), other.squared_errors(), ONE**2)


def scored_by_all(models: Iterable[Scored]) -> NDArray[np.bool_]:
    """The rows to which every model gives probabilities."""
    rows: NDArray[np.bool_] = np.logical_and.reduce([scored.has_chances for scored in models])
    return rows


def gain(roc: Sequence[tuple[Any, Any]], share: Fraction) -> Fraction:
    """The share of a class that is in the `share` of cases with the highest chance of it.

    Cases with the same chance count in proportion.
    """
    wanted = share * sum(roc[-1])
    place = bisect_left(roc, wanted, key=sum)
    before, after = roc[place - 1], roc[place]
    part = (wanted - sum(before)) / (sum(after) - sum(before))
    return Fraction(before[1] + part * (after[1] - before[1]), roc[-1][1])


def _decimal(chance: Fraction) -> Decimal:
    """Long numbers are cut to 128 bits first, since making decimals of them is slow."""
    top, bottom = (max(part.bit_length() - 128, 0) for part in chance.as_integer_ratio())
    quotient = _DECIMALS.divide(chance.numerator >> top, chance.denominator >> bottom)
    if top or bottom:
        return _DECIMALS.multiply(quotient, _DECIMALS.power(2, top - bottom))
    return quotient


def _logarithm(chance: Fraction) -> int | None:
    """The negative logarithm in units of 1 / ONE, or None if it is infinite."""
    return round(-_DECIMALS.ln(_decimal(chance)) * ONE) if chance else None
