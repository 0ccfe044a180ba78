"""How some probabilities change as one cell of a table goes from 0 to 1, for every cell.

Each is a straight line in the cell, so its two ends say everything. They come from the gradient.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from operator import mul
from typing import NamedTuple, TypeGuard

from exactbayes.base import limits
from exactbayes.base.errors import QueryError
from exactbayes.base.text import counted
from exactbayes.inference.costs import WORK_PER_ROW
from exactbayes.inference.engine import Engine, Fillings
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.gradients import Gradient, GradientJob, gradient_job
from exactbayes.model.network.cells import TableCell, has_cells, in_rows
from exactbayes.model.network.conditionals import Conditional, CountedTable, DefinedTable, Tabular
from exactbayes.model.network.factor import Factor, UndefinedCases
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import (
    Number,
    divide,
    is_zero,
    over_common_denominator,
    symbols_of,
    total,
)

# For one cell and one line, each so many bits in the numbers add a unit of work.
_BITS_A_UNIT = 10


class WeightLine(NamedTuple):
    """The weights of some evidence if a cell is 0, and if it is 1."""

    at_0: Number
    at_1: Number

    @property
    def slope(self) -> Number:
        return self.at_1 - self.at_0


class CellLines(NamedTuple):
    """A cell, its `value`, and a line for each evidence, with weights times `multiple`."""

    cell: TableCell
    value: Number
    lines: Sequence[WeightLine]
    multiple: Number


class LinesOfCells:
    """The line of each of the `evidences` in each cell that any of them draws on.

    Each of them lies within the conditions, which are `given`. Their probabilities are `totals`,
    over `scale`. In a row of two states, the first cell stands for both.
    The `fixed_variables` have some probabilities that bear on the evidence, and are no cells.
    """

    def __init__(self, engine: Engine, evidences: Sequence[Evidence], given: Evidence) -> None:
        self._engine, self._count = _in_rows(engine, evidences), len(evidences)
        network = self._engine.network
        relevant = _relevant(self._engine, evidences)
        self._tables = [
            table
            for table in network.conditionals.values()
            if table in relevant and _can_move(table) and has_cells(network, table.variable)
        ]
        self.fixed_variables = [
            variable
            for variable, table in network.conditionals.items()
            if table in relevant and variable.size > 1 and not _is_all_cells(network, table)
        ]
        self.totals: list[Number] = []
        self.scale: Number = 1
        self._gradients: list[Gradient] = []
        gaps = [t for t in relevant if isinstance(t, CountedTable) and t.has_gaps]
        undefined = [
            *((given, _empty_rows(table)) for table in gaps),
            *((given, case) for table in relevant for case in table.undefined_cases),
            *((e, case) for e in evidences for case in e.undefined_cases),
        ]
        self._faults = [error for _, (_, error) in undefined]
        reaching = [e.joined(Evidence(factors=(cases,))) for e, (cases, _) in undefined]
        if self._tables:
            self._find([*evidences, *reaching], {table: table.filled for table in gaps})

    def _find(self, evidences: Sequence[Evidence], filled: Fillings) -> None:
        engine = self._engine
        jobs: list[GradientJob] = []
        for evidence in evidences:
            jobs.append(gradient_job(engine, self._tables, evidence, filled))
            # The jobs are much alike, so the first ones tell whether to plan the rest.
            work = sum(job.work for job in jobs) * len(evidences) // len(jobs)
            self._require_affordable(work, jobs[-1].scale, len(evidences))
        scales, self.scale = over_common_denominator([divide(1, job.scale) for job in jobs])
        with engine.watching(work) as advance:
            for job, scale in zip(jobs, scales):
                gradient = job.run()
                advance(job.work / (work or 1))
                self._gradients.append(
                    gradient if scale == 1 else gradient.mapped(partial(mul, scale))
                )
        if engine.network.has_densities:
            self._gradients = _at_exact_measurements(self._gradients)
        self.totals = [gradient.total for gradient in self._gradients]

    def _require_affordable(self, work: int, scale: Number, lines: int) -> None:
        cells = sum(table.cells for table in self._tables)
        bits = scale.bit_length() if isinstance(scale, int) else 0
        work += cells * (WORK_PER_ROW + lines * bits // _BITS_A_UNIT)
        if work > self._engine.max_work:
            reason = (
                f"it draws on {limits.rough(cells)} cells, in {counted(len(self._tables), 'table')}"
            )
            self._engine.refuse(work, reason)

    def totals_with(self, table: Tabular) -> list[Number]:
        """The `totals`, if this took the place of its variable's table."""
        present = self._engine.network.conditionals[table.variable]
        assert isinstance(present, Tabular)
        # Cells that the evidence rules out have no derivative, so only the others are read.
        row = cache(table.row)
        return [
            total(
                (row(key[:-1]) or (0,) * table.variable.size)[key[-1]] * weight
                for key, weight in gradient.partials[present].items()
            )
            for gradient in self._gradients[: self._count]
        ]

    def __iter__(self) -> Iterator[CellLines]:
        for table in self._tables:
            for key in keys(table.parents):
                for found in self._of_row(table, key):
                    for line, fault in zip(found.lines[self._count :], self._faults):
                        if not all(map(is_zero, line)):
                            raise QueryError(
                                f"moving {found.cell.term} can leave this with no value: "
                                f"{fault.message}",
                                help=fault.hints[0] if fault.hints else None,
                            )
                    yield found._replace(lines=found.lines[: self._count])

    def _of_row(self, table: Tabular, key: Key) -> Iterator[CellLines]:
        # A row that varies with a prior has no one value to move from.
        if (row := table.row(key)) is None or any(map(symbols_of, row)):
            return
        states = range(len(row))
        partials = [[g.partials[table].get((*key, s), 0) for s in states] for g in self._gradients]
        # The row adds up to 1 however it moves, so equal derivatives change nothing.
        if all(slope == slopes[0] for slopes in partials for slope in slopes):
            return
        # Whole numbers all through: the row is `cells` over `whole`, and no step divides.
        cells, whole = over_common_denominator(row)
        within = [total(map(mul, cells, slopes)) for slopes in partials]
        outside = [whole * weight - inner for weight, inner in zip(self.totals, within)]
        for state in states if len(row) > 2 else (0,):
            rest = whole - cells[state]
            if is_zero(rest):
                rest, others = len(row) - 1, [total(slopes) - slopes[state] for slopes in partials]
            else:
                others = [w - cells[state] * slopes[state] for w, slopes in zip(within, partials)]
            lines = [
                WeightLine(rest * base + whole * other, rest * (base + whole * slopes[state]))
                for base, other, slopes in zip(outside, others, partials)
            ]
            cell = TableCell(table.variable, table.parents, key, state)
            yield CellLines(cell, row[state], lines, whole * rest)


def _can_move(table: Conditional) -> TypeGuard[Tabular]:
    """Whether a table's cells are numbers that could be other than they are."""
    return isinstance(table, Tabular) and table.variable.size > 1


def _is_all_cells(network: Network, table: Conditional) -> bool:
    """Whether a table has no probabilities but cells that can move. A definition has none."""
    is_definition = isinstance(table, DefinedTable)
    return is_definition or (has_cells(network, table.variable) and not table.symbols)


def _relevant(engine: Engine, evidences: Sequence[Evidence]) -> set[Conditional]:
    return {table for evidence in evidences for table in engine.relevant((), evidence)}


def _in_rows(engine: Engine, evidences: Sequence[Evidence]) -> Engine:
    """An engine for the same network, with the tables that the evidences draw on as rows."""
    network, relevant = engine.network, _relevant(engine, evidences)
    tables = [in_rows(table) for table in relevant if has_cells(network, table.variable)]
    return Engine(network.replacing(tables), engine.max_work, engine.progress)


def _empty_rows(table: CountedTable) -> UndefinedCases:
    rows = {key: 1 for key in keys(table.parents) if table.row(key) is None}
    error = QueryError(
        f"{table.term} has a row with no cases to go by",
        help=f"add cases for every row, or add `smooth {table.variable} by 1`",
    )
    return UndefinedCases(Factor(table.parents, rows), error)


def _at_exact_measurements(gradients: Sequence[Gradient]) -> list[Gradient]:
    """The gradients in the limit in which the windows of the measurements close."""
    from exactbayes.inference.integration.windows import leading_order, narrowed, windows_in

    weights = [w for g in gradients for table in g.partials.values() for w in table.values()]
    windows = windows_in(symbol for weight in weights for symbol in symbols_of(weight))
    if not windows:
        return list(gradients)
    if (order := leading_order(weights)) != leading_order(g.total for g in gradients):
        raise QueryError(
            "moving a cell that is 0 can turn a measurement's density into a mass, so this jumps",
            help="give a range in place of the measured value, as in 2.9 < X < 3.1",
        )
    return [g.mapped(partial(narrowed, order=order, windows=windows)) for g in gradients]
