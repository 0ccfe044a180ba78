"""A model with every name resolved, but its tables not yet joined, counted or checked."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base.errors import Error, ModelError, Span
from exactbayes.data.table import DataTable
from exactbayes.model.core.diagnostics import Diagnostics
from exactbayes.model.network.backoff import BackoffSteps
from exactbayes.model.network.conditionals import Cell, Conditional
from exactbayes.model.network.distributions import NamedDistribution
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.network import Assumptions, Loss, ModelShape
from exactbayes.model.network.parameters import DeferredNumber, Parameter
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number

# The states of each parent for which a row holds.
Condition: TypeAlias = Mapping[Variable, frozenset[int]]

# Stands among a row's states for its `?`.
MISSING = -1


class WrittenRow(NamedTuple):
    """Some or all of one row, as one line or one row of a block gives it.

    `cells` go by state, or by MISSING. A `condition` of None is `else`. A row that is `named` is
    whole and valid, and has no `cells`. `apart` holds parents whose states its line gave different
    numbers. It holds only where its `guard`, a test of numeric parents, is 1.
    """

    counts: bool
    variable: Variable
    condition: Condition | None
    cells: Sequence[tuple[int, Cell]]
    span: Span
    total: Cell | None = None
    named: NamedDistribution | None = None
    apart: tuple[Variable, ...] = ()
    guard: Cell | None = None

    @property
    def numbers(self) -> list[Number]:
        cells = (self.guard, *(cell for _, cell in self.cells))
        return [*(c.value for c in cells if c), *(self.named.arguments if self.named else ())]


class FeatureRow(NamedTuple):
    """One row for a variable that has no states. Its `cells` are a `Law`, or the counts of words.

    A joint density is the row of the first of its `members`.
    """

    variable: Variable
    condition: Condition
    cells: Any
    span: Span
    members: tuple[Variable, ...] = ()

    @property
    def numbers(self) -> list[Number]:
        if isinstance(self.cells, dict):
            return [cell.value for cell in self.cells.values()]
        return list(self.cells.arguments.values())


class Copy(NamedTuple):
    """A table that reuses another: `P(variable | parents) = P(original | original_parents)`."""

    variable: Variable
    parents: tuple[Variable, ...]
    original: Variable
    original_parents: tuple[Variable, ...]
    span: Span


class WeightedData(NamedTuple):
    """One `data` statement's table, its column of weights, and the `options` for its cells."""

    table: DataTable
    weight: str | None
    is_file: bool
    span: Span
    options: Mapping[str, Sequence[str]]

    def column(self, name: str) -> str | None:
        """The column that matches a variable's name, unless it is the column of weights."""
        column = self.table.find(name)
        return None if column == self.weight else column


class WrittenTables(NamedTuple):
    """The tables of a model as they were written, by variable.

    A variable's table is in one of `rows`, `features`, `copies` and `defined`; a draw's members
    and a joint table's variables count as `defined`. `margins` only check a block's sums.
    """

    rows: dict[Variable, list[WrittenRow]]
    features: dict[Variable, list[FeatureRow]]
    copies: dict[Variable, Copy]
    defined: dict[Variable, Conditional]
    margins: list[WrittenRow]

    def add(self, entry: WrittenRow | FeatureRow | Copy) -> None:
        """File an entry under its variable, which may have only one table."""
        variable = entry.variable
        if isinstance(entry, FeatureRow):
            self.features.setdefault(variable, []).append(entry)
            return
        rows = self.rows.get(variable)
        first_row = rows[0] if rows else None
        other = self.defined.get(variable) or self.copies.get(variable) or first_row
        continues_table = (
            isinstance(entry, WrittenRow)
            and first_row is not None
            and first_row.counts == entry.counts
        )
        if other and not continues_table:
            raise _second_table(variable, entry.span, other.span)
        if isinstance(entry, Copy):
            self.copies[variable] = entry
        else:
            self.rows.setdefault(variable, []).append(entry)

    def numeric_parents(self) -> dict[Variable, tuple[Variable, ...]]:
        """The numeric variables in each table's numbers. A joint density's members form a chain."""
        numbers = {v: [n for row in rows for n in row.numbers] for v, rows in self.rows.items()}
        numbers |= {
            v: [n for row in rows for n in row.numbers] for v, rows in self.features.items()
        }
        parents = {}
        for variable, written in numbers.items():
            deferred = (number for number in written if isinstance(number, DeferredNumber))
            members = self.members_of(variable)
            used = dict.fromkeys(
                v for number in deferred for v in number.variables if v not in members
            )
            parents[variable] = tuple(used)
            for place, member in enumerate(members[1:], 1):
                finite = _conditioned_on(row.condition for row in self.features[variable])
                parents[member] = (*finite, *used, *members[:place])
        return {variable: found for variable, found in parents.items() if found}

    def members_of(self, variable: Variable) -> tuple[Variable, ...]:
        """The variables of the joint density that a variable is the first of, or just that one."""
        rows = self.features.get(variable)
        return (rows and rows[0].members) or (variable,)

    def add_whole(self, table: Conditional) -> None:
        """File a table that needs no compiling."""
        variable = table.variable
        rows = self.rows.get(variable, ())
        if (
            other := self.defined.get(variable)
            or self.copies.get(variable)
            or next(iter(rows), None)
        ):
            raise _second_table(variable, table.span, other.span)
        self.defined[variable] = table

    def parents(self) -> dict[Variable, tuple[tuple[Variable, ...], Span]]:
        """What each table is conditioned on, and where it is written."""
        parents = {
            variable: (_conditioned_on(row.condition for row in rows), rows[0].span)
            for tables in (self.rows, self.features)
            for variable, rows in tables.items()
        }
        parents |= {v: (copy.parents, copy.span) for v, copy in self.copies.items()}
        return parents | {v: (t.parents, t.span) for v, t in self.defined.items() if t.span}


def _second_table(variable: Variable, span: Span | None, other: Span | None) -> ModelError:
    message = f"{variable} has a table already, and a variable gets only one"
    return ModelError(message, span, "remove one", [(other, "the other is here")])


def _conditioned_on(conditions: Iterable[Condition | None]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(parent for condition in conditions for parent in condition or ()))


class ResolvedModel(NamedTuple):
    """A model's declarations and written tables, with every name resolved.

    `unusable` holds the names whose declaration is faulty or unfinished, each with its error. Each
    of the `facts` is a `Fact`, or an `Independence` of events.
    """

    variables: Sequence[Variable]
    parameters: Sequence[Parameter]
    assumptions: Assumptions
    smoothing: Mapping[Variable, Number]
    tables: WrittenTables
    losses: Mapping[Variable, Loss]
    data: Sequence[WeightedData]
    data_options: Mapping[str, Sequence[str]]
    unusable: Mapping[str, Error]
    diagnostics: Diagnostics
    shape: ModelShape
    facts: Sequence[Any] = ()
    backoff_steps: Mapping[Variable, tuple[BackoffSteps, Span]] = {}
    states_from_data: Set[Variable] = frozenset()

    @property
    def has_draws(self) -> bool:
        """Whether the model has a `draw`, or a table that starts with a hypergeometric row."""
        names = (rows[0].named.name for rows in self.tables.rows.values() if rows[0].named)
        return "hypergeometric" in names or DrawnTable in map(type, self.tables.defined.values())
