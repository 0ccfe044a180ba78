"""Reads a `joint` block, whose cells are the probabilities of a row's states and a column's."""

from collections.abc import Container, Sequence
from functools import partial

from exactbayes.base.errors import ModelError, Span
from exactbayes.base.text import listed
from exactbayes.language.resolve.blocks import cells_of, columns_of, row_condition
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.syntax.statements import Block, BlockRow
from exactbayes.model.network.conditionals import Cell, check_cell, require_size
from exactbayes.model.network.joint_tables import JointTable
from exactbayes.model.network.variable import Key, Variable, assignment, combinations, keys
from exactbayes.numbers.arithmetic import Number, is_zero, short_text, total


def read_joint(block: Block, reader: ModelReader, with_parents: Container[str]) -> list[JointTable]:
    """A table for each variable. The class comes first, and any that are `with_parents` last."""
    heading, states = _heading(block, reader)
    labelled, rows = _rows(block, heading, reader)
    variables = [*labelled, heading]
    require_size(heading, combinations(variables), block.span, 1)
    cells = {
        (*key, state): cell
        for key, row in rows.items()
        for state, cell in zip(states, row)
        if state is not None
    }
    for cell in cells.values():
        reader.diagnostics.require(partial(check_cell, False, cell), cell.value)
    _check_margins(block, states, list(rows.values()), reader)
    whole = total(cell.value for cell in cells.values())
    reader.diagnostics.require(partial(_check_whole, block.span), whole)
    chain = sorted(variables, key=lambda v: (v.role != "class", v.name in with_parents))
    places = list(map(variables.index, chain))
    joint = {tuple(key[place] for place in places): cell.value for key, cell in cells.items()}
    tables = [JointTable(chain, place, joint, block.span) for place in range(len(chain))]
    for table in (table for table in tables if table.variable.name in with_parents):
        for key in keys(table.parents):
            reader.diagnostics.require(partial(_check_cause, table, key), total(table.margins(key)))
    return tables


def _heading(block: Block, reader: ModelReader) -> tuple[Variable, list[int | None]]:
    """The variable along the top, and the state of each column, which is None for `total`."""
    columns = columns_of(block, reader.scope)
    variable = next(column[0] for column in columns if column)
    for column, label in zip(columns, block.headings):
        if column and column[0] is not variable:
            hint = f"put {column[0]} down the side, as in `A=a, {label.span.text}:`"
            raise ModelError("a joint table's columns are of one variable", label.span, hint)
    return variable, [column[1] if column else None for column in columns]


def _is_total(row: BlockRow) -> bool:
    return len(row.labels) == 1 and row.labels[0].is_word("total")


def _rows(
    block: Block, heading: Variable, reader: ModelReader
) -> tuple[list[Variable], dict[Key, list[Cell]]]:
    """The variables down the side, and the cells for each combination of their states."""
    labelled: list[Variable] = []
    rows: dict[Key, list[Cell]] = {}
    for row in (row for row in block.rows if not _is_total(row)):
        if (condition := row_condition(row.labels, reader.scope, counts=False)) is None:
            hint = "write each row; one that is not written has probability 0"
            raise ModelError("a joint table has no `else` row", row.span, hint)
        if heading in condition:
            message = f"{heading} is both along the top and down the side"
            raise ModelError(message, row.span, "remove one")
        labelled = labelled if rows else list(condition)
        if condition.keys() != set(labelled):
            hint = f"the first row names {listed(labelled) if labelled else 'none'}"
            raise ModelError("each row of a joint table names the same variables", row.span, hint)
        key = tuple(min(condition[variable]) for variable in labelled)
        if key in rows:
            raise ModelError("this row is given twice", row.span, "remove one")
        rows[key] = cells_of(block, row, reader.scope)
    return labelled, rows


def _check_margins(
    block: Block, states: Sequence[int | None], rows: list[list[Cell]], reader: ModelReader
) -> None:
    """Hold a `total` column and a `total` row to the cells that they add up."""

    def check(line: str, margin: Cell, cells: Sequence[Cell]) -> None:
        added = total(cell.value for cell in cells if cell is not margin)
        reader.diagnostics.require(partial(_check_margin, line, margin.span), margin.value, added)

    if None in states:
        for row in rows:
            check("row", row[states.index(None)], row)
    for totals in filter(_is_total, block.rows):
        for place, margin in enumerate(cells_of(block, totals, reader.scope)):
            check("column", margin, [row[place] for row in rows])


def _check_margin(line: str, span: Span, margin: Number, added: Number) -> None:
    if not is_zero(margin - added):
        message = f"this {line} adds up to {short_text(added)}, not {short_text(margin)}"
        raise ModelError(message, span, "mend a number")


def _check_cause(table: JointTable, key: Key, chance: Number) -> None:
    """Parents that are named as causes may be set by `do`, which needs every row."""
    if is_zero(chance):
        raise ModelError(
            f"{assignment(table.parents, key)} has probability 0, so this does not give "
            f"{table.row_term(key)}",
            table.span,
            f"remove `assume {table.variable} depends on ...`, or give each variable its table",
        )


def _check_whole(span: Span, whole: Number) -> None:
    if not is_zero(whole - 1):
        raise ModelError(
            f"this joint table adds up to {short_text(whole)}, not 1",
            span,
            "mend a number; if each row adds up to 1, write `probabilities` in place of `joint`",
        )
