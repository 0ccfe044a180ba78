"""Rows that are named distributions, and large tables of them, whose cells wait for a query."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate, product
from math import prod
from operator import mul
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Span
from exactbayes.model.network.conditionals import (
    Conditional,
    Row,
    Rows,
    StatedTable,
    require_size,
)
from exactbayes.model.network.distributions import DISTRIBUTIONS, NamedDistribution, mass
from exactbayes.model.network.factor import Factor, scaled_factor
from exactbayes.model.network.parameters import defer, resolve
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, Rank, Symbolic, Values, symbols_of

Allowed: TypeAlias = Mapping[Variable, Collection[int]]

# A table with more cells than this is built only where a query needs it.
MANY_CELLS = 2_000
# One mass by its formula takes about as long as this many, each from the one before.
_MASSES_IN_TURN = 8


def masses(named: NamedDistribution) -> Sequence[Number]:
    """The probability of each state of a distribution."""
    if any(isinstance(argument, Symbolic) for argument in named.arguments):
        return [_mass(named, value) for value in named.states]
    return _plain_masses(named)


def _mass(named: NamedDistribution, value: int) -> Number:
    return defer(partial(mass, named.name, value), *named.arguments)


@lru_cache(100)
def _plain_masses(named: NamedDistribution) -> Sequence[Number]:
    # Each comes from the one before, so that no two long numbers need a gcd.
    first, *later = named.states
    ratio = DISTRIBUTIONS[named.name].ratio
    if ratio and (start := _mass(named, first)):
        return list(accumulate((ratio(k, *named.arguments) for k in later), mul, initial=start))
    return [mass(named.name, state, *named.arguments) for state in named.states]


def named_row(variable: Variable, named: NamedDistribution) -> Row:
    """The probability of each of a variable's states. Any other value must have none."""
    row: list[Number] = [0] * variable.size
    places = variable.whole_places
    for value, probability in zip(named.states, masses(named)):
        if value in places:
            row[places[value]] = probability
    return tuple(row)


class NamedTable(StatedTable):
    """A large table, of which some rows are `named` distributions and the others are `listed`.

    Its limits are on the cells that are built, so evidence can bring a query within them.
    """

    def __init__(
        self,
        variable: Variable,
        parents: Iterable[Variable],
        span: Span | None,
        listed: Rows,
        named: Mapping[Key, NamedDistribution],
    ) -> None:
        Conditional.__init__(self, variable, parents, span)
        self.listed = listed
        self.named = named
        self._last_row: tuple[Key | None, Row] = None, ()

    def row(self, key: Key) -> Row:
        if "rows" in vars(self):
            return self.rows[key]
        last_key, row = self._last_row
        if key != last_key:
            row = self.listed.get(key) or named_row(self.variable, self.named[key])
            self._last_row = key, row
        return row

    def cell(self, key: Key, state: int) -> Number:
        if key not in self.named:
            return self.listed[key][state]
        value, named = self._values.get(state), self.named[key]
        return _mass(named, value) if value is not None and value in named.states else 0

    @cached_property
    def _values(self) -> dict[int, int]:
        """The whole number that each state stands for, if any."""
        return {state: value for value, state in self.variable.whole_places.items()}

    @cached_property
    def rows(self) -> Rows:  # type: ignore[override]
        self._require_small(self.cells, self.named, self.variable.size)
        return {key: self.row(key) for key in keys(self.parents)}

    @cached_property
    def symbols(self) -> frozenset[Any]:
        return frozenset().union(*map(symbols_of, self._symbolic))

    @cached_property
    def _symbolic(self) -> list[Number]:
        """Those of its cells and its distributions' arguments that are no fractions."""
        rows = (*self.listed.values(), *(named.arguments for named in self.named.values()))
        return [number for row in rows for number in row if isinstance(number, Symbolic)]

    @property
    def contents(self) -> Hashable:
        """A key that tables with the same states and rows share."""
        return self.variable.states, *self.listed.items(), *self.named.items()

    def cells_within(self, allowed: Allowed) -> int:
        scope = (*self.parents, self.variable)
        return prod(len(allowed[v]) if v in allowed else v.size for v in scope)

    def factor_within(self, allowed: Allowed) -> Factor:
        """The table, but that it may lack the cells that are not `allowed`."""
        if "factors" in vars(self) or (size := self.cells_within(allowed)) == self.cells:
            return self.factors[0]
        scope = (*self.parents, self.variable)
        *by_parent, states = (sorted(allowed.get(v, range(v.size))) for v in scope)
        self._require_small(size, filter(self.named.__contains__, product(*by_parent)), len(states))
        values = [(state, self._values[state]) for state in states if state in self._values]
        cells: dict[Key, Number] = {}
        for key in product(*by_parent):
            named = self.named.get(key)
            if named and len(states) * _MASSES_IN_TURN < self.variable.size:
                support = named.states
                cells |= {(*key, state): _mass(named, k) for state, k in values if k in support}
            else:
                row = self.row(key)
                cells |= {(*key, state): row[state] for state in states}
        return scaled_factor(scope, cells)

    def is_like(self, other: "NamedTable", allowed: Allowed) -> bool:
        """Whether two tables have the same cells, and the same ones are `allowed`."""
        return (
            self.parents == other.parents
            and allowed.get(self.variable) == allowed.get(other.variable)
            and self.contents == other.contents
        )

    def _require_small(self, cells: int, named_keys: Iterable[Key], columns: int) -> None:
        require_size(self.variable, cells, self.span, len(self.parents))
        rows = map(self.named.__getitem__, named_keys)
        digits = sum(min(columns, len(named.states)) * named.digits for named in rows)
        limits.require(digits, limits.TABLE_DIGITS, "this table has {} digits or more", self.span)

    def bind(self, values: Values) -> Conditional:
        if not self._symbolic:
            return self
        named = {
            key: NamedDistribution(name, tuple(resolve(argument, values) for argument in arguments))
            for key, (name, arguments) in self.named.items()
        }
        ranks = {
            getattr(number, "rank", None) for row in named.values() for number in row.arguments
        }
        if Rank.PIECEWISE in ranks:  # Each mass is then found piece by piece.
            return super().bind(values)
        listed = {
            key: tuple(resolve(cell, values) for cell in row) for key, row in self.listed.items()
        }
        return NamedTable(self.variable, self.parents, self.span, listed, named)


def factors_within(tables: Sequence[NamedTable], allowed: Allowed) -> dict[NamedTable, Factor]:
    """Each table's `factor_within`. The members of a family share their weights."""
    factors: dict[NamedTable, Factor] = {}
    for earlier, table in zip([None, *tables], tables):
        if earlier and earlier.is_like(table, allowed):
            scope = (*table.parents, table.variable)
            factors[table] = Factor(scope, factors[earlier].weights, factors[earlier].scale)
        else:
            factors[table] = table.factor_within(allowed)
    return factors


def require_few_built(tables: Iterable[Conditional], allowed: Allowed) -> list[NamedTable]:
    """Those of some tables that are built on demand, unless they have too many cells in all."""
    cells, large = 0, [table for table in tables if isinstance(table, NamedTable)]
    for table in large:
        cells += min(table.cells_within(allowed), limits.TABLE_CELLS)
        what = "the tables have {} cells or more in all"
        limits.require(cells, limits.ALL_CELLS, what, table.span)
    return large
