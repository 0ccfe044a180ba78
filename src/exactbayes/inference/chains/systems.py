"""Solves x = b + Ax exactly, for a sparse A, and checks the solution by multiplying back.

The unknowns are taken one strongly connected part at a time. Within a part they are eliminated
while the matrix stays sparse, and FLINT solves the dense rest.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from heapq import heappop, heapreplace
from math import lcm
from typing import Any, TypeAlias

from exactbayes.inference.chains.budget import Budget, fraction_cost
from exactbayes.inference.chains.fields import FlintFractions, field_for, number_cost
from exactbayes.inference.chains.graphs import components
from exactbayes.numbers.arithmetic import Number

# A number for each of several right sides. One that is absent is 0.
Vector: TypeAlias = Mapping[Hashable, Any]
Matrix: TypeAlias = Mapping[int, Mapping[int, Any]]

# An elimination that makes no more new entries than this is always taken.
_CHEAP_FILL = 9
# So is one that makes no more than one for this many unknowns.
_UNKNOWNS_A_FILL = 20


class SingularError(Exception):
    """A system has no single solution."""


class LinearSolution:
    """The solution of a system. A column of `matrix` that has no row stands for 0."""

    def __init__(
        self, matrix: Matrix, constants: Mapping[int, Vector], budget: Budget | None = None
    ) -> None:
        self._budget = budget or Budget()
        numbers = [a for row in matrix.values() for a in row.values()]
        numbers += [b for side in constants.values() for b in side.values()]
        self._field = field_for(numbers, len(matrix))
        lift = self._field.lift
        self._one = lift(1)
        rows = {i: {j: lift(a) for j, a in row.items() if j in matrix} for i, row in matrix.items()}
        sides = {i: {c: lift(b) for c, b in constants.get(i, {}).items()} for i in matrix}
        self._values: dict[int, Vector] = {}
        for component in self._budget.paced(list(components(rows))):
            self._solve(component, rows, sides)
        for unknown in self._budget.paced(rows):
            if self._combined(sides[unknown], rows[unknown]) != self._values[unknown]:
                raise AssertionError("the solution of a linear system does not satisfy it")

    def __getitem__(self, unknown: int) -> dict[Hashable, Number]:
        return {c: self._lowered(value) for c, value in self._values.get(unknown, {}).items()}

    def remainder(self, unknown: int) -> Number:
        """What an unknown's values for all the right sides lack of adding up to 1."""
        rest = self._one
        for value in self._values[unknown].values():
            rest -= value
        return self._lowered(rest)

    def shares(self) -> dict[int, Number]:
        """Each unknown's share of their total, if there is one right side."""
        values = {i: value for i, vector in self._values.items() for value in vector.values()}
        whole = self._field.lift(0)
        for value in self._budget.paced(values.values()):
            whole += value
            self._budget.spend(self._field.cost(whole))
        return {i: self._lowered(values[i] / whole) for i in self._budget.paced(values)}

    def _lowered(self, value: Any) -> Number:
        number = self._field.lower(value)
        self._budget.spend(number_cost(number))
        return number

    def _combined(self, start: Vector, row: Mapping[int, Any]) -> dict[Hashable, Any]:
        """A vector plus a combination of unknowns that have been found, without its zeros."""
        sums = dict(start)
        for unknown, weight in row.items():
            _add_multiple(sums, weight, self._values[unknown])
        self._budget.spend(len(row) * sum(map(self._field.cost, sums.values())))
        return {column: value for column, value in sums.items() if value}

    def _solve(self, component: Sequence[int], rows: Matrix, sides: Mapping[int, Vector]) -> None:
        if len(component) == 1 and (only := component[0]) not in rows[only]:
            self._values[only] = self._combined(sides[only], rows[only])
            return
        inside = set(component)
        inner = {i: {j: a for j, a in rows[i].items() if j in inside} for i in component}
        constants = {
            i: self._combined(sides[i], {j: a for j, a in rows[i].items() if j not in inside})
            for i in component
        }
        eliminated = list(self._eliminated(inner, constants))
        if inner:
            self._values |= _solved_densely(inner, constants, self._budget)
        for unknown, row in self._budget.paced(eliminated[::-1]):
            self._values[unknown] = self._combined(constants[unknown], row)

    def _eliminated(
        self, rows: dict[int, dict[int, Any]], constants: dict[int, dict[Hashable, Any]]
    ) -> Iterator[tuple[int, Mapping[int, Any]]]:
        """Take unknowns out of `rows`, the cheapest first. Each comes with what is then its row."""
        users: dict[int, set[int]] = {unknown: set() for unknown in rows}
        for unknown, row in rows.items():
            for other in row:
                users[other].add(unknown)
        depths = dict.fromkeys(rows, 0)

        def rank(unknown: int) -> tuple[int, int, int]:
            """Among cheap ones, the least combined go first, which keeps the numbers short."""
            fill = len(rows[unknown]) * len(users[unknown])
            return max(fill, _CHEAP_FILL), depths[unknown], unknown

        heap = sorted(map(rank, rows))
        has_dense_method = isinstance(self._field, FlintFractions)
        for _ in self._budget.paced(range(len(rows))):
            while (current := rank(heap[0][-1])) > heap[0]:
                heapreplace(heap, current)
            heappop(heap)
            fill, depth, unknown = current
            if has_dense_method and fill > max(_CHEAP_FILL, len(rows) // _UNKNOWNS_A_FILL):
                return
            row, side = rows.pop(unknown), constants[unknown]
            if unknown in row:
                if not (rest := self._one - row.pop(unknown)):
                    raise SingularError
                row = {other: a / rest for other, a in row.items()}
                side = constants[unknown] = {column: b / rest for column, b in side.items()}
            cost = sum(map(self._field.cost, (*row.values(), *side.values())))
            self._budget.spend(cost * len(users[unknown]))
            for other in row:
                users[other].discard(unknown)
            for user in users.pop(unknown) - {unknown}:
                weight = rows[user].pop(unknown)
                depths[user] = max(depths[user], depth + 1)
                _add_multiple(rows[user], weight, row)
                _add_multiple(constants[user], weight, side)
                for other in row:
                    users[other].add(user)
            yield unknown, row


def _add_multiple(sums: dict[Any, Any], weight: Any, terms: Mapping[Any, Any]) -> None:
    for key, term in terms.items():
        sums[key] = sums[key] + weight * term if key in sums else weight * term


def _solved_densely(
    rows: Matrix, constants: Mapping[int, Vector], budget: Budget
) -> dict[int, Vector]:
    from flint import fmpq_mat

    places = {unknown: place for place, unknown in enumerate(rows)}
    columns = list(dict.fromkeys(column for unknown in rows for column in constants[unknown]))
    budget.spend(_dense_cost(rows, constants, len(columns)))
    matrix = fmpq_mat(len(rows), len(rows))
    for unknown, row in rows.items():
        for other, weight in row.items():
            matrix[places[unknown], places[other]] = -weight
        matrix[places[unknown], places[unknown]] += 1
    entries = [constants[unknown].get(column, 0) for unknown in rows for column in columns]
    try:
        solution = matrix.solve(fmpq_mat(len(rows), len(columns), entries)).tolist()
    except ZeroDivisionError:
        raise SingularError from None
    return {
        unknown: {column: value for column, value in zip(columns, values) if value}
        for unknown, values in zip(rows, solution)
    }


def _dense_cost(rows: Matrix, constants: Mapping[int, Vector], columns: int) -> int:
    """The nanoseconds for Dixon's method, which finds the solution one word at a time."""
    size = len(rows)
    entries = ((*rows[unknown].values(), *constants[unknown].values()) for unknown in rows)
    bits = sum(lcm(*{int(entry.q) for entry in row}).bit_length() for row in entries)
    lifting = size * (size + bits // 60) * (bits // 30)
    return size**3 // 2 + columns * (lifting + size * fraction_cost(bits))


def stationary(
    matrix: Matrix, members: Sequence[int], budget: Budget | None = None
) -> dict[int, Number]:
    """The one stationary law of a closed class: the shares of the visits in a round trip."""
    first = members[0]
    inflows: dict[int, dict[int, Number]] = {member: {} for member in members}
    for member in members:
        for target, probability in matrix[member].items():
            if target != first:
                inflows[target][member] = probability
    shares = LinearSolution(inflows, {first: {0: 1}}, budget).shares()
    return {member: shares[member] for member in members}
