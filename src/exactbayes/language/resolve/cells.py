"""The cells of tables that a query names, after `where`, in `derivative`, or as what `solve` seeks.

A cell that is set becomes other numbers in its table. One that varies becomes a parameter, so
the rest of the pipeline knows nothing of cells.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import count

from exactbayes.base.errors import Error, QueryError, Span
from exactbayes.base.text import listed, name_text
from exactbayes.language.resolve.clauses import Clauses
from exactbayes.language.resolve.numerals import with_named_numerals
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.resolve.truths import with_truths
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Call, Name
from exactbayes.language.syntax.statements import Line
from exactbayes.model.core.queries import FixedState
from exactbayes.model.network.cells import TableCell, has_cells, in_rows, row_of, with_moved_cell
from exactbayes.model.network.conditionals import (
    Cell,
    DefinedTable,
    StatedTable,
    check_cell,
    require_finished,
)
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.parameters import DeferredNumber, Parameter, resolve
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, Values, short_text
from exactbayes.numbers.terms import FunctionTerm

_FORM = "a cell is written as in P(X=a | Y=b), with a state for X and for each of its parents"


class _StatedValues(dict[str, Number]):
    """The parameters' values. To ask for one that has none is an error about a cell."""

    def __init__(self, values: Values, cell: TableCell, span: Span) -> None:
        super().__init__(values)
        self._cell, self._span = cell, span

    def __missing__(self, name: str) -> Number:
        raise QueryError(
            f"{self._cell.term} depends on {name_text(name)}, which has no value",
            self._span,
            f"give it one, with `where {name_text(name)} = ...`",
        )


class CellMover:
    """Moves the cells of one query. `network` is the model as they leave it.

    `values` are the query's values for parameters, and gain those of the cells that vary.
    `settings` holds the value of each cell that is only set.
    """

    def __init__(self, network: Network, scope: Scope, values: dict[str, Number]) -> None:
        self.network, self.values, self._scope = network, values, scope
        self.settings: list[tuple[FunctionTerm, Number]] = []
        self._set: dict[TableCell, tuple[Number, Span]] = {}
        self._varied: dict[TableCell, Name] = {}
        self._sought: TableCell | None = None

    def set(self, call: Call, value: Number) -> None:
        """Read one cell of a `where`."""
        cell = self._cell(call)
        if cell in self._set:
            raise QueryError(f"{cell.term} is set twice", call.span, "remove one")
        _require_other_row(cell, self._set, call.span)
        check_cell(False, Cell(value, call.span, short_text(value)), value)
        self._set[cell] = value, call.span

    def sought(self, call: Call) -> Name:
        """The parameter that stands for the unknown of `solve`."""
        self._sought = cell = self._cell(call)
        if cell in self._set:
            message = f"{cell.term} is what is sought, so `where` cannot set it"
            raise QueryError(message, self._set[cell][1], "remove this")
        return self._parameter_of(call)

    def with_parameters(self, expression: nodes.Expression) -> nodes.Expression:
        """An expression with a parameter in place of the cell of each `derivative`."""

        def replacement(node: object) -> Call | None:
            match node:
                case Call(Name("derivative"), (query, Call() as cell)):
                    arguments = self.with_parameters(query), self._parameter_of(cell)
                    return node._replace(arguments=arguments)
            return None

        return nodes.rewritten(expression, replacement)

    def move(self) -> None:
        """Change the network. Cells that vary go last, so they start from the rows as set."""
        for cell, (value, span) in self._set.items():
            if cell not in self._varied:
                self.network = with_moved_cell(self.network, cell, value, span)
                self.settings.append((cell.term, value))
        for cell, name in self._varied.items():
            if cell != self._sought:
                self.values[name.text] = self._present_value(cell, name.span)
        for cell, name in self._varied.items():
            self._vary(cell, name)

    def _present_value(self, cell: TableCell, span: Span) -> Number:
        if cell in self._set:
            return self._set[cell][0]
        # Other rows may vary with a prior, or wait for a value.
        table = self.network.conditionals[cell.variable]
        values = _StatedValues({**self.network.defaults, **self.values}, cell, span)
        if isinstance(table, StatedTable):
            return resolve(table.row(cell.row)[cell.state], values)
        return row_of(in_rows(table.bind(values)), cell, span)[cell.state]

    def _vary(self, cell: TableCell, name: Name) -> None:
        def checked(values: Values) -> Number:
            value = values[name.text]
            check_cell(False, Cell(value, name.span, name.text), value)
            return value

        number = DeferredNumber(frozenset([name.text]), checked)
        parameter = Parameter(name.text, self.values.get(name.text), name.span, cell=cell.term)
        network = self.network.with_parameter(parameter, number)
        self.network = with_moved_cell(network, cell, number, name.span)

    def _parameter_of(self, call: Call) -> Name:
        cell = self._cell(call)
        if cell not in self._varied:
            _require_other_row(cell, self._varied, call.span)
            taken = {name.text for name in self._varied.values()}
            names = (f"x{number}" if number > 1 else "x" for number in count(1))
            text = next(n for n in names if n not in taken and not self._scope.knows(n))
            self._varied[cell] = Name(text, True, call.span)
        return self._varied[cell]._replace(span=call.span)

    def _cell(self, call: Call) -> TableCell:
        if call.function.text != "P" or call.versus:
            raise QueryError("this is neither a parameter nor a cell", call.span, _FORM)
        if self.network.shape.timeline:
            message = "a cell cannot move in a model that has an endless family"
            raise QueryError(message, call.span, "make the number a `param`")
        # A line may name a true-or-false variable bare, and so may the cell that it states.
        line = Line(call, nodes.Literal(Fraction(0), "0", call.span), call.span)
        call = with_truths(line, self.network.variables).target
        subject, given = (self._states(items, call) for items in (call.arguments, call.given))
        if len(subject) != 1:
            raise QueryError("this is not a cell of a table", call.span, _FORM)
        [(variable, state)] = subject.items()
        _require_cells(self.network, variable, call.span)
        parents = self.network.conditionals[variable].parents
        if given.keys() != set(parents):
            raise _wrong_parents(TableCell(variable, parents, (), state), given, call.span)
        return TableCell(variable, parents, tuple(given[parent] for parent in parents), state)

    def _states(self, items: tuple[nodes.Expression, ...], call: Call) -> dict[Variable, int]:
        named = [with_named_numerals(item, self._scope) for item in items]
        states: dict[Variable, int] = {}
        for clause in Clauses(self.network, self._scope).resolve(named, asked=True):
            if not isinstance(clause, FixedState) or clause.state is None:
                raise QueryError("this is not a cell of a table", call.span, _FORM)
            if states.setdefault(clause.variable, clause.state) != clause.state:
                raise QueryError(f"{clause.variable} has two states here", call.span, _FORM)
        return states


def _require_other_row(cell: TableCell, others: Iterable[TableCell], span: Span) -> None:
    for other in others:
        if (other.variable, other.row) == (cell.variable, cell.row):
            raise QueryError(
                f"{other.term} and {cell.term} are in one row, and moving one moves the other",
                span,
                "move just one, or write the row with a `param` for each",
            )


def _require_cells(network: Network, variable: Variable, span: Span) -> None:
    table = network.conditionals[variable]
    require_finished([table])
    if variable.size == 1:
        message = f"{variable} has just one state, so its probability cannot move"
        raise QueryError(message, span, "give it another state")
    if has_cells(network, variable):
        return
    if isinstance(table, DefinedTable):
        reason, hint = "comes from a `define`", "move a cell of a variable that it is defined from"
    elif isinstance(table, DrawnTable):
        reason, hint = "comes from a `draw`", "make a count in its urn a `param`"
    else:
        reason, hint = "depends on a continuous variable", "put a `param` in its table"
    raise QueryError(f"{variable} {reason}, so it has no cells to move", span, hint)


def _wrong_parents(cell: TableCell, given: Mapping[Variable, int], span: Span) -> Error:
    if absent := [parent for parent in cell.parents if parent not in given]:
        fault = f"it leaves out {listed(absent)}"
    else:
        fault = (
            f"it does not depend directly on {listed(v for v in given if v not in cell.parents)}"
        )
    example = cell._replace(row=tuple(given.get(parent, 0) for parent in cell.parents))
    return QueryError(
        f"this is not a cell of the table of {cell.variable}, since {fault}",
        span,
        f"a cell fixes exactly its variable's parents, as {example.term} does",
    )
