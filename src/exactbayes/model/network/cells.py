"""One number of a table, and the table that results when that number moves.

The rest of its row keeps its proportions, or shares equally if it is all 0.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactbayes.base.errors import QueryError, Span
from exactbayes.model.network.conditionals import (
    Conditional,
    CountedTable,
    Row,
    StatedTable,
    Tabular,
    require_size,
)
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.joint_tables import JointTable
from exactbayes.model.network.named_tables import NamedTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.noisy import NoisyMax
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.variable import Key, Variable, events, keys
from exactbayes.numbers.arithmetic import Number, Values, divide, is_zero, total
from exactbayes.numbers.terms import FunctionTerm, probability


class TableCell(NamedTuple):
    """The probability of a variable's `state`, in the `row` of some states of its parents."""

    variable: Variable
    parents: tuple[Variable, ...]
    row: Key
    state: int

    @property
    def term(self) -> FunctionTerm:
        return probability([self.variable.fixed(self.state)], events(self.parents, self.row))


class RowWeights(CountedTable):
    """Rows of probabilities, in the form of counts so that some may be undefined."""

    has_sole_cases = False


def has_cells(network: Network, variable: Variable) -> bool:
    """Whether a variable has a row of numbers for each state of its parents."""
    table = network.conditionals.get(variable)
    return (
        isinstance(table, Tabular | NoisyMax | MovedTable)
        and network.parents[variable] == table.parents
    )


def in_rows(table: Conditional) -> Tabular:
    """A bound table that `has_cells`, in a form whose rows can change one by one."""
    if isinstance(table, NoisyMax):
        return table.expanded()
    if isinstance(table, JointTable):
        # A row that has no probability says nothing, and a cell that moves may lead to it.
        margins = {key: tuple(table.margins(key)) for key in keys(table.parents)}
        return RowWeights(table.variable, table.parents, table.span, margins, 0)
    assert isinstance(table, Tabular)
    return table


def row_of(table: Tabular, cell: TableCell, span: Span) -> Row:
    if (row := table.row(cell.row)) is None:
        raise QueryError(
            f"{table.row_term(cell.row)} has no cases, so it has no numbers to move",
            span,
            f"add cases for that row, or add `smooth {table.variable} by 1`",
        )
    return row


def moved_row(row: Row, state: int, value: Number) -> Row:
    rest = total(cell for place, cell in enumerate(row) if place != state)
    shares = [divide(1, len(row) - 1) if is_zero(rest) else divide(cell, rest) for cell in row]
    return tuple(
        value if place == state else (1 - value) * share for place, share in enumerate(shares)
    )


def with_cases_moved(table: CountedTable, cell: TableCell, cases: int) -> CountedTable:
    """The table with more cases in a cell, which the rest of its row gives up in proportion."""
    counts = table.counts[cell.row]
    whole = total(counts)
    shares = [divide(count, whole) for count in counts]
    moved = moved_row(tuple(shares), cell.state, divide(counts[cell.state] + cases, whole))
    return table.recounted({**table.counts, cell.row: tuple(whole * share for share in moved)})


class MovedTable(Conditional):
    """A table with one cell moved to a `value`. It takes its form once parameters have values."""

    def __init__(self, table: Conditional, cell: TableCell, value: Number, place: Span) -> None:
        """`place` is where a query names the cell."""
        super().__init__(table.variable, table.parents, table.span)
        self._table, self._cell, self._value, self._place = table, cell, value, place

    @property
    def factors(self) -> Sequence[Factor]:
        raise AssertionError("a query binds its network before it uses a table")

    def bind(self, values: Values) -> Conditional:
        table, cell = in_rows(self._table.bind(values)), self._cell
        if isinstance(table, NamedTable):
            require_size(self.variable, self.cells, self._place, len(self.parents))
        rows = {key: row for key in keys(self.parents) if (row := table.row(key))}
        value = resolve(self._value, values)
        rows[cell.row] = moved_row(row_of(table, cell, self._place), cell.state, value)
        if table.has_gaps:
            return RowWeights(self.variable, self.parents, self.span, rows, 0)
        named = {key: law for key in rows if key != cell.row and (law := table.distribution(key))}
        return StatedTable(self.variable, self.parents, self.span, rows, named)


def with_moved_cell(network: Network, cell: TableCell, value: Number, place: Span) -> Network:
    """The network with a cell at a value, which may wait for a parameter."""
    moved = MovedTable(network.conditionals[cell.variable], cell, value, place)
    tables: list[Conditional] = [*_rest_of_joint(network, cell.variable), moved]
    if not (network.parameters or network.has_densities):
        tables = [table.bind({}) for table in tables]
    return network.replacing(tables)


def _rest_of_joint(network: Network, variable: Variable) -> Iterator[Conditional]:
    """The other tables of a variable's `joint` block, whose cells no longer hold once it moves."""
    table = network.conditionals[variable]
    for other in table.variables if isinstance(table, JointTable) else ():
        if other is not variable and isinstance(network.conditionals[other], JointTable):
            yield in_rows(network.conditionals[other])
