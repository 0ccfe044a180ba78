"""Floating-point likelihoods for many rows at once, each with a proven bound on its error.

Every quantity is a sum or a product of numbers that are not negative, so each IEEE operation adds
at most U to its relative error, and a computed 0 is a true 0. Numbers are kept as a mantissa and a
whole exponent, so they cannot underflow. A row that the argument does not cover gets an infinite
error, and so goes to exact arithmetic.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactbayes.data.labels import cell_number
from exactbayes.inference.plan import FactorShape, Plan
from exactbayes.model.features.words import BagOfWords
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number

Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.int32]

U = 2.0**-53
# Two numbers this small still have a product that does not underflow.
_SMALLEST = 2.0**-400
CELLS_AT_ONCE = 4_000_000
_LOG2_E, _LN_2 = 1.4426950408889634, 0.6931471805599453


class Scaled(NamedTuple):
    """`mantissa * 2**exponent`, by row and class, with each row's relative `error`."""

    mantissa: Floats
    exponent: NDArray[np.int64]
    error: "Floats | float"

    def times(self, other: "Scaled") -> "Scaled":
        mantissa, carry = np.frexp(self.mantissa * other.mantissa)
        return Scaled(
            mantissa, self.exponent + other.exponent + carry, self.error + other.error + U
        )

    def replaced(self, rows: NDArray[Any], other: "Scaled") -> "Scaled":
        """These numbers with `rows` taken from `other`. The arrays are changed in place."""
        error = np.zeros(len(self.mantissa)) + self.error
        self.mantissa[rows], self.exponent[rows], error[rows] = other
        return self._replace(error=error)

    def take(self, rows: Codes) -> "Scaled":
        return Scaled(
            self.mantissa.take(rows, axis=0), self.exponent.take(rows, axis=0), self.error
        )

    def normalised(self) -> tuple[Floats, Floats]:
        """Each row divided by its sum, or left as zeros, and a bound on each cell's absolute error.

        While the errors add up to less than 1/1000, twice their sum covers their products too.
        """
        exponent = np.where(self.mantissa > 0, self.exponent, -(2**62))
        shift = np.maximum(exponent - exponent.max(axis=1, keepdims=True), -2000)
        weights = np.ldexp(self.mantissa, shift.astype(np.int32))
        sums = weights.sum(axis=1, keepdims=True)
        shares = weights / np.where(sums > 0, sums, 1)
        relative = np.reshape(2 * (2 * self.error + (weights.shape[1] + 2) * U), (-1, 1))
        # The last term is for weights that the shift has flushed to 0.
        return shares, np.where(relative < 1e-3, shares * np.minimum(relative, 1) + 1e-290, np.inf)


def scaled(quotients: Sequence[Sequence[tuple[Number, Number]]]) -> Scaled:
    """Exact quotients of whole numbers, each rounded once."""
    mantissas, exponents = [], []
    for row in quotients:
        for top, bottom in row:
            assert isinstance(top, int) and isinstance(bottom, int)
            shift = top.bit_length() - bottom.bit_length()
            mantissas.append((top << max(-shift, 0)) / (bottom << max(shift, 0)))
            exponents.append(shift)
    shape = (len(quotients), -1)
    return Scaled(np.reshape(mantissas, shape), np.reshape(exponents, shape).astype(np.int64), U)


def unbounded(rows: int, classes: int) -> Scaled:
    """Placeholders with an infinite error, which send their rows to exact arithmetic."""
    return Scaled(np.ones((rows, classes)), np.zeros((rows, classes), np.int64), np.inf)


def text_likelihoods(table: BagOfWords, texts: Sequence[str]) -> Scaled:
    """The likelihood of each text under each class. An empty text is a missing one."""
    nothing = [(1, 1)] * len(table.empty_text)
    rows = [list(table.beyond_empty(table.known(t)).values()) if t else nothing for t in texts]
    is_given = np.array(list(map(bool, texts)), np.int32)
    return scaled(rows).times(scaled([nothing, list(table.empty_text.values())]).take(is_given))


def normal_likelihoods(rows: Sequence[Any], cells: Sequence[str]) -> Scaled:
    """The density of each cell under each mean and variance. An empty cell is a missing one."""
    large = 10**50
    if not all(abs(mean) < large and Fraction(1, large) < v < large for mean, v in rows):
        return unbounded(len(cells), 1)
    values = {cell: cell_number(cell) or 0 for cell in set(cells)}
    floats = {cell: float(min(max(value, -large), large)) for cell, value in values.items()}
    x = np.array(list(map(floats.__getitem__, cells)))[:, None]
    mean, variance = np.array(rows, np.float64).T
    rate, distance = _LOG2_E / (2 * variance), x - mean
    halvings = np.minimum(distance * distance * rate, 2.0**40)
    slip = 2 * U * (np.abs(x) + np.abs(mean)) + 1e-300
    error = rate * slip * (2 * np.abs(distance) + slip) + 8 * U * halvings + 80 * U
    error = np.where((halvings < 2.0**40) & (np.abs(x) < large / 2), error, np.inf)
    # The library's exp has no stated bound. This series has positive terms, and is complete to U.
    whole = np.ceil(halvings)
    power, series = (whole - halvings) * _LN_2, np.ones_like(halvings)
    for term in range(18, 0, -1):
        series = 1 + series * power / term
    is_present = np.array(list(map(bool, cells)))[:, None]
    return Scaled(
        np.where(is_present, series / np.sqrt(variance), 1),
        np.where(is_present, -whole, 0).astype(np.int64),
        np.where(is_present, error, 0).max(axis=1),
    )


class TableProduct:
    """The weights of the classes as a product of one cell of each table, with nothing to sum out.

    A table whose own variable is missing gives 1.
    """

    def __init__(
        self, factors: Sequence[Factor], observed: Sequence[Variable], target: Variable
    ) -> None:
        self._classes, self.is_usable = target.size, True
        place = {variable: index for index, variable in enumerate(observed)}
        # Each table has a row for each state of its other variables, and a column for each class.
        self._tables: list[tuple[list[tuple[int, int]], Floats, float]] = []
        for factor in factors:
            scope, table = factor.scope, _dense(factor)
            self.is_usable &= np.count_nonzero(table >= _SMALLEST) == len(factor.weights)
            if target in scope:
                table = np.moveaxis(table, scope.index(target), -1)
            else:
                table = table[..., None]
            # A code of -1 finds this padding, which comes first once the codes are moved up by 1.
            table = np.pad(table, [(1, 0)] * (table.ndim - 1) + [(0, 0)], constant_values=1)
            places = [
                (place[variable], variable.size + 1) for variable in scope if variable is not target
            ]
            self._tables.append(
                (places, table.reshape(-1, table.shape[-1]), table[table > 0].min(initial=1))
            )

    def weights(self, codes: Codes) -> Scaled:
        columns = np.ascontiguousarray(codes.T) + 1
        mantissa, least = np.ones((len(codes), self._classes)), 1.0
        exponent = np.zeros(mantissa.shape, np.int64)
        for places, table, smallest in self._tables:
            rows = np.zeros(len(codes), np.int32)
            for place, size in places:
                rows = rows * size + columns[place]
            mantissa *= table.take(rows, axis=0)
            if (least := least * smallest) < _SMALLEST:
                mantissa, carry = np.frexp(mantissa)
                exponent, least = exponent + carry, 0.5
        mantissa, carry = np.frexp(mantissa)
        return Scaled(mantissa, exponent + carry, 2 * U * len(self._tables))


class BatchElimination:
    """Variable elimination down to the class, with the rows as one more axis."""

    def __init__(
        self, factors: Sequence[Factor], observed: Sequence[Variable], target: Variable
    ) -> None:
        self._row = row = Variable("", ())
        self._observed, self._target, self._factors = observed, target, factors
        self._scopes = [factor.scope for factor in factors] + [(row, v) for v in observed]
        sizes = {variable: variable.size for scope in self._scopes for variable in scope}
        sizes[row] = 64
        cells = [np.prod([sizes[v] for v in scope], dtype=object) for scope in self._scopes]
        plan = Plan(map(FactorShape, self._scopes, cells), sizes).finish({row, target})
        self._steps = plan.steps
        largest = max([*cells, *(step.products for step in plan.steps)])
        self._rows_at_once = 64 * CELLS_AT_ONCE // largest
        self._tables = [_dense(factor) for factor in factors] if largest <= CELLS_AT_ONCE else []
        # NumPy's einsum has 52 labels.
        self.is_usable = (
            bool(self._tables)
            and all(len(s.result.scope + s.removed) < 52 for s in plan.steps)
            and all(
                np.count_nonzero(table >= _SMALLEST) == len(f.weights)
                for table, f in zip(self._tables, factors)
            )
        )

    def weights(self, codes: Codes) -> Scaled:
        """Each row's weight for each class, in proportion to its posterior.

        `codes` has a column for each observed variable, with -1 where it is missing.
        """
        size = self._rows_at_once
        parts = [
            self._eliminate(codes[start : start + size]) for start in range(0, len(codes), size)
        ]
        mantissa, exponent = np.frexp(np.concatenate([weights for weights, _ in parts]))
        return Scaled(mantissa, exponent.astype(np.int64), np.concatenate([e for _, e in parts]))

    def _eliminate(self, codes: Codes) -> tuple[Floats, Floats]:
        scopes, arrays = list(self._scopes), list(self._tables)
        for variable, column in zip(self._observed, codes.T):
            is_allowed = (column[:, None] == np.arange(variable.size)) | (column[:, None] < 0)
            arrays.append(is_allowed * 1.0)
        error = np.full(len(codes), len(self._tables) * U)
        for step in self._steps:
            inputs, removed = step.inputs, step.removed
            scope = tuple(sorted(step.result.scope, key=lambda variable: variable is not self._row))
            label = {variable: index for index, variable in enumerate(scope + removed)}
            operands: list[Any] = []
            for index in inputs:
                operands += arrays[index], [label[variable] for variable in scopes[index]]
            result = np.einsum(*operands, [label[variable] for variable in scope])
            # A power of two brings each row's greatest cell near 1, and rounds nothing.
            flat = np.reshape(result, (len(codes) if self._row in scope else 1, -1))
            flat = np.ldexp(flat, -np.frexp(flat.max(axis=1, keepdims=True))[1])
            error += (1 + np.prod([variable.size for variable in removed])) * U
            error += np.where(((flat > 0) & (flat < _SMALLEST)).any(axis=1), np.inf, 0)
            scopes.append(scope)
            arrays.append(flat.reshape(np.shape(result)))
            # Any other array will do here, so that the memory of the inputs is freed.
            for index in inputs:
                arrays[index] = error
        return np.broadcast_to(arrays[-1], (len(codes), self._target.size)), error


def _dense(factor: Factor) -> Floats:
    table = np.zeros([variable.size for variable in factor.scope])
    for key, weight in factor.weights.items():
        table[key] = weight / factor.scale  # type: ignore[assignment]
    return table
