"""The joint totals of some folds, over variables that are independent of each other."""

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from math import comb, lcm
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Span
from exactbayes.model.network.folds import (
    DISTINCT,
    FEWER_CASES,
    MONOIDS,
    SUM,
    Fold,
    is_rational_extreme,
    require_few,
)
from exactbayes.numbers.arithmetic import Number, are_rational
from exactbayes.numbers.long_numbers import polynomial_product

# A total for each fold.
Totals: TypeAlias = tuple[Any, ...]
Weights: TypeAlias = Mapping[Totals, Number]

# A case that holds a set of values counts as this many.
_SET_COST = 5
# With more values than this for each copy, products of polynomials beat the recurrence for a power.
_VALUES_A_COPY = 20
# So many take no longer than importing FLINT, which multiplies so many bits in the time of one.
_FEW_ADDITIONS, _BITS_AN_ADDITION = 200_000, 12


def require_additions(count: int, bits: int, other_bits: int, span: Span | None) -> None:
    """Raise if there are too many additions.

    Each is of a product of numbers of these lengths, and long ones count as several.
    """
    _require_few_additions(count * _cost(bits, other_bits), span)


def _require_few_additions(count: int, span: Span | None) -> None:
    limits.require(count, limits.ADDITIONS, "this takes about {} additions", span, FEWER_CASES)


def _cost(bits: int, other_bits: int) -> int:
    return 1 + (bits + 100) * (other_bits + 100) // 200_000


def _length(weights: Weights) -> int:
    return max((w.bit_length() for w in weights.values() if isinstance(w, int)), default=0)


class _Shortcut(NamedTuple):
    """A convolution that is ready to `run`, and its `work` in additions."""

    work: int
    run: Callable[[], Weights]


def _sum_by_polynomials(one: Weights, other: Weights) -> _Shortcut:
    """The weights of a sum are the coefficients of a product of polynomials."""
    sides = one, other
    denominator = lcm(*{total.denominator for weights in sides for (total,) in weights})
    lows = [min(weights)[0] for weights in sides]
    lengths = [int((max(weights)[0] - low) * denominator) + 1 for weights, low in zip(sides, lows)]

    def run() -> Weights:
        polynomials: list[list[Any]] = [[0] * length for length in lengths]
        for coefficients, weights, low in zip(polynomials, sides, lows):
            for (total,), weight in weights.items():
                coefficients[int((total - low) * denominator)] = weight
        least, step = sum(lows), 1 if denominator == 1 else Fraction(1, denominator)
        return {(least + n * step,): w for n, w in enumerate(polynomial_product(polynomials)) if w}

    bits = sum(lengths) * (_length(one) + _length(other) + 100)
    return _Shortcut(bits // _BITS_AN_ADDITION, run)


def _extreme_by_running_totals(one: Weights, other: Weights, is_minimum: bool) -> _Shortcut:
    """The maximum is at most x if both are, so its weights are differences of such products."""

    def run() -> Weights:
        values = sorted({*one, *other}, reverse=is_minimum)
        within = [accumulate([weights.get(v, 0) for v in values]) for weights in (one, other)]
        both = pairwise([0, *map(operator.mul, *within)])
        return {value: now - before for value, (before, now) in zip(values, both) if now != before}

    return _Shortcut((len(one) + len(other)) * _cost(_length(one), _length(other)), run)


class Convolution:
    """Convolves independent variables' weights over the joint totals of some folds."""

    def __init__(self, folds: Sequence[Fold]) -> None:
        self._folds = folds
        self._adds = [fold.monoid.add for fold in folds]
        self._cap = next((place for place, fold in enumerate(folds) if fold.is_capped), None)
        self._is_one_sum = [fold.monoid for fold in folds] == [SUM] and self._cap is None
        self._bulk = _SET_COST if any(fold.monoid == DISTINCT for fold in folds) else 1
        self._work = self._cases = 0
        self.zero = tuple(fold.monoid.zero for fold in folds)

    def with_copies(self, so_far: Weights, one: Weights, copies: int) -> Weights:
        """`so_far`, convolved with so many more variables that each have the weights `one`."""
        are_many = copies > 1 and len(one) <= _VALUES_A_COPY * copies
        if are_many and so_far == {self.zero: 1} and self._is_whole_sum(one):
            return _whole_sum({key[0]: weight for key, weight in one.items()}, copies)
        cap = self._cap
        if copies > 1 and len(one) == 2 and cap is None:
            return self._times(so_far, self._binomial(one, copies), {})
        idle = [] if cap is None else [key for key in one if key[cap] == 0]
        if len(idle) != 1 or copies == 1:
            steps: dict[Totals, list[tuple[Totals, Number]]] = {}
            for left in reversed(range(copies)):
                so_far = self._times(so_far, one, steps, left)
            return so_far
        return self._by_how_many(so_far, one, copies, idle[0])

    def _binomial(self, one: Weights, copies: int) -> Weights:
        """The totals of copies with two outcomes, where it matters only how many give the first."""
        bits = copies * _length(one) // 2
        require_additions(copies, bits, bits, self._folds[0].link.span)
        runs = []
        for key, weight in one.items():
            totals = zip(*(f.monoid.multiples(value, copies) for f, value in zip(self._folds, key)))
            runs.append(list(zip(totals, accumulate([1, *[weight] * copies], operator.mul))))
        convolved: dict[Totals, Number] = {}
        ways = 1
        for count, ((a, first), (b, second)) in enumerate(zip(runs[0], reversed(runs[1]))):
            key = tuple(add(x, y) for add, x, y in zip(self._adds, a, b))
            convolved[key] = convolved.get(key, 0) + ways * first * second
            ways = ways * (copies - count) // (count + 1)
        return convolved

    def _by_how_many(self, so_far: Weights, one: Weights, copies: int, idle: Totals) -> Weights:
        """Convolve by how many tallies are other than 0, since only a few of them can be."""
        busy = {key: weight for key, weight in one.items() if key != idle}
        idles: list[Weights] = [{self.zero: 1}]
        for _ in range(copies):
            idles.append(self._times(idles[-1], {idle: one[idle]}, {}))
        convolved: dict[Totals, Number] = {}
        steps: dict[Totals, list[tuple[Totals, Number]]] = {}
        most = min(copies, len(self._folds[self._cap or 0].results) - 1)
        for count in range(most + 1):
            ways = comb(copies, count)
            for key, weight in self._times(so_far, idles[copies - count], {}).items():
                convolved[key] = convolved.get(key, 0) + ways * weight
            if count == most:
                break
            so_far = self._times(so_far, busy, steps, (most - count) // 4)
            if not so_far:
                break
        return convolved

    def _times(
        self,
        so_far: Weights,
        one: Weights,
        steps: dict[Totals, list[tuple[Totals, Number]]],
        to_come: int = 0,
    ) -> Weights:
        """The convolution of `so_far` and `one`.

        `steps` remembers where each total leads, since most are met again. As much work is
        `to_come` so many times, so what is too large is refused early.
        """
        convolved: dict[Totals, Number] = {}
        span = self._folds[0].link.span
        work = len(so_far) * len(one) * _cost(_length(so_far), _length(one))
        shortcut = self._shortcut(so_far, one, work)
        work = shortcut.work if shortcut else work
        self._work += work
        _require_few_additions(self._work + to_come * work, span)
        if shortcut:
            return shortcut.run()
        if self._is_one_sum:
            sums: dict[Any, Number] = {}
            for (value,), other in one.items():
                for (total,), weight in so_far.items():
                    sums[total + value] = sums.get(total + value, 0) + weight * other
            return {(total,): weight for total, weight in sums.items()}
        self._cases += len(one) * len(so_far.keys() - steps.keys()) * self._bulk
        require_few(self._cases, span)
        for key, weight in so_far.items():
            if key not in steps:
                steps[key] = self._steps(key, one)
            for after, other in steps[key]:
                convolved[after] = convolved.get(after, 0) + weight * other
        return convolved

    def _shortcut(self, one: Weights, other: Weights, work: int) -> _Shortcut | None:
        """For one sum or extreme, a way that takes less than the `work` of going by pairs."""
        if work <= _FEW_ADDITIONS or len(self._folds) > 1 or self._cap is not None:
            return None
        are_whole = set(map(type, [*one.values(), *other.values()])) == {int}
        if not (are_whole and are_rational(total for (total,) in [*one, *other])):
            return None
        monoid = self._folds[0].monoid
        if monoid == SUM:
            shortcut = _sum_by_polynomials(one, other)
        elif is_rational_extreme(monoid, ()):
            shortcut = _extreme_by_running_totals(one, other, monoid == MONOIDS["min"])
        else:
            return None
        return shortcut if shortcut.work < work else None

    def _steps(self, key: Totals, one: Weights) -> list[tuple[Totals, Number]]:
        pairs = list(one.items())
        if (cap := self._cap) is not None:
            fold = self._folds[cap]
            pairs = [
                (added, weight) for added, weight in pairs if key[cap] + added[cap] in fold.results
            ]
            if fold.ways:
                pairs = [
                    (added, weight * fold.ways(key[cap], added[cap])) for added, weight in pairs
                ]
        return [
            (tuple([add(a, b) for add, a, b in zip(self._adds, key, added)]), weight)
            for added, weight in pairs
        ]

    def _is_whole_sum(self, one: Weights) -> bool:
        if not self._is_one_sum:
            return False
        are_whole = {type(n) for key, weight in one.items() for n in (key[0], weight)} == {int}
        return are_whole and max(one)[0] - min(one)[0] <= 8 * len(one)


def _whole_sum(one: Mapping[int, Any], copies: int) -> Weights:
    """A polynomial's power b = a^m, term by term, from a·b' = m·a'·b."""
    low = min(one)
    first = one[low]
    others = [(value - low, weight) for value, weight in one.items() if value != low]
    length = copies * (max(one) - low)
    bits = sum(one.values()).bit_length()
    require_additions(length * len(one), copies * bits, bits, None)
    coefficients = [first**copies]
    for n in range(1, length + 1):
        terms = (
            ((copies + 1) * k - n) * weight * coefficients[n - k] for k, weight in others if k <= n
        )
        coefficients.append(sum(terms) // (n * first))
    return {(copies * low + n,): weight for n, weight in enumerate(coefficients) if weight}
