"""Solves x = b + Ax exactly, for a sparse A, and checks the solution by multiplying back.

The unknowns are taken one strongly connected part at a time. Within a part they are eliminated
while the matrix stays sparse, and FLINT solves the dense rest.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from heapq import heapify, heappop, heappush
from typing import Any, TypeAlias

from exactbayes.inference.chains.graphs import components
from exactbayes.numbers.arithmetic import Number, Symbolic, divide, total
from exactbayes.numbers.long_numbers import from_lowest_terms

# A number for each of several right sides. One that is absent is 0.
Vector: TypeAlias = Mapping[Hashable, Any]
Matrix: TypeAlias = Mapping[int, Mapping[int, Any]]

# With fewer unknowns than this, loading FLINT costs more than it saves.
_FEW_UNKNOWNS = 30
# An elimination that makes no more new entries than this is always taken.
_CHEAP_FILL = 9


class SingularError(Exception):
    """A system has no single solution."""


class LinearSolution:
    """The solution of a system. A column of `matrix` that has no row stands for 0."""

    def __init__(self, matrix: Matrix, constants: Mapping[int, Vector]) -> None:
        numbers = (
            n for table in (matrix, constants) for row in table.values() for n in row.values()
        )
        self._uses_flint = len(matrix) > _FEW_UNKNOWNS and Symbolic not in {
            base for kind in set(map(type, numbers)) for base in kind.__mro__
        }
        lift = _flint_fractions() if self._uses_flint else _as_fraction
        rows = {i: {j: lift(a) for j, a in row.items() if j in matrix} for i, row in matrix.items()}
        sides = {i: {c: lift(b) for c, b in constants.get(i, {}).items()} for i in matrix}
        self._values: dict[int, Vector] = {}
        for component in components(rows):
            self._solve(component, rows, sides)
        for unknown, row in rows.items():
            if not _are_equal(_combined(sides[unknown], row, self._values), self._values[unknown]):
                raise AssertionError("the solution of a linear system does not satisfy it")

    def __getitem__(self, unknown: int) -> dict[Hashable, Number]:
        values = self._values.get(unknown, {})
        if not self._uses_flint:
            return {column: value for column, value in values.items() if value != 0}
        return {c: from_lowest_terms(int(v.p), int(v.q)) for c, v in values.items() if v != 0}

    def _solve(self, component: Sequence[int], rows: Matrix, sides: Mapping[int, Vector]) -> None:
        inside = set(component)
        inner = {i: {j: a for j, a in rows[i].items() if j in inside} for i in component}
        constants = {
            i: _combined(
                sides[i], {j: a for j, a in rows[i].items() if j not in inside}, self._values
            )
            for i in component
        }
        eliminated = list(self._eliminated(inner, constants))
        if inner:
            self._values |= _solved_densely(inner, constants)
        for unknown, row in reversed(eliminated):
            self._values[unknown] = _combined(constants[unknown], row, self._values)

    def _eliminated(
        self, rows: dict[int, dict[int, Any]], constants: dict[int, dict[Hashable, Any]]
    ) -> Iterator[tuple[int, Mapping[int, Any]]]:
        """Take unknowns out of `rows`, the cheapest first. Each comes with its row in the others."""
        users: dict[int, set[int]] = {unknown: set() for unknown in rows}
        for unknown, row in rows.items():
            for other in row:
                users[other].add(unknown)
        heap = [(len(row) * len(users[unknown]), unknown) for unknown, row in rows.items()]
        heapify(heap)
        while heap:
            cost, unknown = heappop(heap)
            if (current := len(rows[unknown]) * len(users[unknown])) > cost:
                heappush(heap, (current, unknown))
                continue
            if self._uses_flint and current > max(_CHEAP_FILL, len(rows) // 20):
                return
            row = rows.pop(unknown)
            if unknown in row:
                if (rest := 1 - row.pop(unknown)) == 0:
                    raise SingularError
                row = {other: a / rest for other, a in row.items()}
                constants[unknown] = {column: b / rest for column, b in constants[unknown].items()}
            for other in row:
                users[other].discard(unknown)
            for user in users.pop(unknown) - {unknown}:
                weight = rows[user].pop(unknown)
                _add_multiple(rows[user], weight, row)
                _add_multiple(constants[user], weight, constants[unknown])
                for other in row:
                    users[other].add(user)
            yield unknown, row


def _as_fraction(number: Number) -> Number:
    """The same number, of a type whose quotients are exact."""
    return Fraction(number) if isinstance(number, int) else number


def _flint_fractions() -> Any:
    from flint import fmpq

    return lambda number: fmpq(number.numerator, number.denominator)


def _add_multiple(sums: dict[Any, Any], weight: Any, terms: Mapping[Any, Any]) -> None:
    for key, term in terms.items():
        sums[key] = sums[key] + weight * term if key in sums else weight * term


def _combined(
    start: Vector, row: Mapping[int, Any], values: Mapping[int, Vector]
) -> dict[Hashable, Any]:
    sums = dict(start)
    for unknown, weight in row.items():
        _add_multiple(sums, weight, values[unknown])
    return sums


def _are_equal(one: Vector, other: Vector) -> bool:
    return one == other or all(one.get(c, 0) - other.get(c, 0) == 0 for c in {*one, *other})


def _solved_densely(rows: Matrix, constants: Mapping[int, Vector]) -> dict[int, Vector]:
    from flint import fmpq_mat

    places = {unknown: place for place, unknown in enumerate(rows)}
    columns = list(dict.fromkeys(column for unknown in rows for column in constants[unknown]))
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
    return {unknown: dict(zip(columns, values)) for unknown, values in zip(rows, solution)}


def stationary(matrix: Matrix, members: Sequence[int]) -> dict[int, Number]:
    """The one stationary law of a closed class, from its balance equations."""
    first, *others = members
    inflows: dict[int, dict[int, Any]] = {member: {} for member in members}
    for member in others:
        for target, probability in matrix[member].items():
            inflows[target][member] = probability
    del inflows[first]
    visits = LinearSolution(inflows, {target: {0: p} for target, p in matrix[first].items()})
    weights: dict[int, Number] = {first: 1, **{member: visits[member][0] for member in others}}
    whole = total(weights.values())
    return {member: divide(weight, whole) for member, weight in weights.items()}
