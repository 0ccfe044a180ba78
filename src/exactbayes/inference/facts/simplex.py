"""The revised simplex method in whole numbers. No result leaves without its proof being checked."""

import sys
from array import array
from collections.abc import Sequence
from fractions import Fraction
from operator import mul
from typing import NamedTuple, TypeAlias

from exactbayes.base import limits

Column: TypeAlias = tuple[int, ...]


# The products of a few hundred rows then add up to less than 2^63.
_ENTRY_BITS, _WEIGHT_BITS = 16, 34


class Optimum(NamedTuple):
    """The greatest value of an objective, and a point that has it."""

    value: Fraction
    point: dict[int, Fraction]


class Basis:
    """A simplex basis with its inverse.

    Each of `rows` is a basic variable's value and a row of the inverse, all times `scale`. A member
    of None is an artificial variable.
    """

    def __init__(
        self, members: Sequence[int | None], rows: Sequence[list[int]], scale: int
    ) -> None:
        self.members = list(members)
        self.rows = list(rows)
        self.scale = scale

    def prices(self, costs: Sequence[int], artificial: int) -> list[int]:
        """The objective and then the dual solution, times `scale`."""
        basic_costs = [artificial if member is None else costs[member] for member in self.members]
        return [sum(map(mul, basic_costs, entries)) for entries in zip(*self.rows)]

    def enter(self, index: int, column: Column) -> None:
        """Pivot the column at `index` into the basis."""
        steps = [sum(map(mul, row, (0, *column))) for row in self.rows]
        # Breaking ties by the rows of the inverse keeps a degenerate program from cycling.
        leaving, place = [i for i, step in enumerate(steps) if step > 0], 0
        while len(leaving) > 1:
            best = leaving[0]
            for i in leaving:
                if self.rows[i][place] * steps[best] < self.rows[best][place] * steps[i]:
                    best = i
            top, bottom = self.rows[best][place], steps[best]
            leaving = [i for i in leaving if self.rows[i][place] * bottom == top * steps[i]]
            place += 1
        [at] = leaving
        pivot, pivot_row, scale = steps[at], self.rows[at], self.scale
        self.rows = [
            row
            if row is pivot_row
            else [(a * pivot - step * b) // scale for a, b in zip(row, pivot_row)]
            for row, step in zip(self.rows, steps)
        ]
        self.members[at], self.scale = index, pivot

    @property
    def point(self) -> dict[int, Fraction]:
        pairs = zip(self.members, self.rows)
        return {
            member: Fraction(row[0], self.scale)
            for member, row in pairs
            if member is not None and row[0]
        }


class _PricingGuide:
    """A rough pricing of all columns at once: each row is one long number, 64 bits to a column."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._count = len(columns)
        self._ones = _packed([1] * self._count)
        self._shifts, self._rows = list[int](), list[int]()
        for row in zip(*columns):
            shift = max(max(map(abs, row)).bit_length() - _ENTRY_BITS, 0)
            self._shifts.append(shift)
            raised = [(entry >> shift) + (1 << _ENTRY_BITS) for entry in row]
            self._rows.append(_packed(raised) - (self._ones << _ENTRY_BITS))

    def best(self, weights: Sequence[int]) -> list[int]:
        """The place of the column whose weighted sum seems greatest, if there are any."""
        scaled = [weight << shift for weight, shift in zip(weights, self._shifts)]
        excess = max(max(map(abs, scaled), default=0).bit_length() - _WEIGHT_BITS, 0)
        sums = (self._ones << 63) + _dot([weight >> excess for weight in scaled], self._rows)
        each = array("Q", sums.to_bytes(8 * self._count, sys.byteorder))
        return [each.index(max(each))] if each else []


def _packed(numbers: Sequence[int]) -> int:
    return int.from_bytes(array("Q", numbers), sys.byteorder)


class LinearProgram:
    """The x >= 0 with Σ x[j]·columns[j] = targets, none of which is negative.

    `point` is one such x. If there is none, `conflict` holds rows that are enough to show it.
    """

    def __init__(self, columns: Sequence[Column], targets: Sequence[int]) -> None:
        self._columns, self._targets, self._work = columns, targets, 0
        count = len(targets)
        rows = [[target, *(int(i == k) for k in range(count))] for i, target in enumerate(targets)]
        self._start = Basis([None] * count, rows, 1)
        nothing = [0] * len(columns)
        shortfall, *self._barrier = self._climb(self._start, range(len(columns)), nothing, -1)
        # A column with a price above 0 here is 0 in every solution.
        self._barred = [_dot(self._barrier, column) for column in columns]
        _verify(min(self._barred, default=0) >= 0 and _dot(self._barrier, targets) == shortfall)
        self.conflict = [row for row, price in enumerate(self._barrier) if price and shortfall]
        self.point = None if shortfall else self._checked(self._start.point)

    def greatest(self, costs: Sequence[int]) -> Optimum:
        """Maximise costs·x. The program must have a point, and the costs a bound on it."""
        basis = Basis(self._start.members, self._start.rows, self._start.scale)
        allowed = [index for index, price in enumerate(self._barred) if not price]
        value, *prices = self._climb(basis, allowed, costs, 0)
        gains = (c * basis.scale - _dot(prices, column) for c, column in zip(costs, self._columns))
        lift = max(
            (-(-gain // price) for gain, price in zip(gains, self._barred) if price), default=0
        )
        dual = [price + lift * barrier for price, barrier in zip(prices, self._barrier)]
        # A point that reaches a dual solution's value is the best.
        best = Optimum(Fraction(value, basis.scale), self._checked(basis.point))
        _verify(
            all(_dot(dual, column) >= c * basis.scale for c, column in zip(costs, self._columns))
        )
        _verify(_dot(dual, self._targets) == value)
        _verify(sum(costs[index] * x for index, x in best.point.items()) == best.value)
        return best

    def _climb(
        self, basis: Basis, allowed: Sequence[int], costs: Sequence[int], artificial: int
    ) -> list[int]:
        """Pivot until the basis is optimal, and return its `prices`.

        The guide proposes each step. Only exact gains take one, or say that none is left.
        """
        guide = _PricingGuide([(costs[j], *self._columns[j]) for j in allowed])
        size = len(self._targets)
        while True:
            objective, *prices = basis.prices(costs, artificial)
            weights = [basis.scale, *(-price for price in prices)]
            for candidates in ([allowed[place] for place in guide.best(weights)], allowed):
                gains = {j: _dot(weights, (costs[j], *self._columns[j])) for j in candidates}
                if max(gains.values(), default=0) > 0:
                    break
            else:
                return [objective, *prices]
            entering = max(gains, key=gains.__getitem__)
            pivoting = size * (4 + basis.scale.bit_length() // 64)
            self._spend(size * (pivoting + len(candidates) + len(allowed) // 32))
            basis.enter(entering, self._columns[entering])

    def _spend(self, work: int) -> None:
        self._work += work
        limits.require(self._work, limits.WORK, "this linear program takes {} steps or more", None)

    def _checked(self, point: dict[int, Fraction]) -> dict[int, Fraction]:
        for row, target in enumerate(self._targets):
            _verify(sum(self._columns[index][row] * x for index, x in point.items()) == target)
        _verify(all(x > 0 for x in point.values()))
        return point


def _dot(one: Sequence[int], other: Sequence[int]) -> int:
    return sum(map(mul, one, other))


def _verify(holds: bool) -> None:
    """Unlike `assert`, this cannot be turned off."""
    if not holds:
        raise AssertionError("a linear program's proof does not hold")
