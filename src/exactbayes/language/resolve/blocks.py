"""Reads `probabilities`, `counts`, `loss` and `utility` blocks."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product

from exactbayes.base.errors import ModelError, each_of
from exactbayes.base.text import counted, listed, name_text, state_text
from exactbayes.language.resolve.arithmetic import cell
from exactbayes.language.resolve.lines import refuse_repeat, state_of
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax.messages import CELL_HELP
from exactbayes.language.syntax.nodes import names_in
from exactbayes.language.syntax.statements import Block, BlockRow, Depends, Label, Statement
from exactbayes.model.core.model import MISSING, Condition, WrittenRow
from exactbayes.model.network.conditionals import Cell, Row
from exactbayes.model.network.network import Loss
from exactbayes.model.network.variable import Variable

# A heading's variable and state, or None for `total`.
Column = tuple[Variable, int] | None
_SHOWN_CASES = 6


def read_block(block: Block, reader: ModelReader) -> Iterator[WrittenRow]:
    """The table rows that a `probabilities` or `counts` block gives."""
    counts = block.kind == "counts"
    columns = columns_of(block, reader.scope)
    for row in block.rows:
        with reader.of(block):
            cells = cells_of(block, row, reader.scope)
            condition = row_condition(row.labels, reader.scope, counts)
            total = cells[columns.index(None)] if None in columns else None
            by_variable: dict[Variable, list[tuple[int, Cell]]] = {}
            for column, column_cell in zip(columns, cells):
                if column:
                    by_variable.setdefault(column[0], []).append((column[1], column_cell))
            for variable, state_cells in by_variable.items():
                yield WrittenRow(counts, variable, condition, state_cells, row.span, total)


def is_sideways(
    block: Block, variables: Mapping[str, Variable], with_parents: Container[str]
) -> bool:
    """Whether a block has features down the side and the class on top, as in journals."""

    def role(label: Label) -> str | None:
        variable = variables.get(label.name.text)
        return variable.role if variable else None

    headings = [label for label in block.headings if not label.is_word("total")]
    labels = [label for row in block.rows for label in row.labels if not label.is_word("total")]
    return (
        block.kind == "counts"
        and {role(label) for label in headings} == {"class"}
        and {role(label) for label in labels} == {"feature"}
        and all(len(row.labels) == 1 for row in block.rows)
        and headings[0].name.text not in with_parents
    )


def given_parents(statements: Iterable[Statement]) -> set[str]:
    """The names that a `depends on` gives parents to."""
    return {
        name.text
        for statement in statements
        if isinstance(statement, Depends) and statement.parents
        for name in statement.names
    }


def transposed(block: Block, reader: ModelReader) -> tuple[Block, list[WrittenRow]]:
    """A sideways block the usual way up, and the rows that its `total` column sums."""
    for row in block.rows:
        cells_of(block, row, reader.scope)
    body = block._replace(rows=tuple(r for r in block.rows if not r.labels[0].is_word("total")))
    has_margin = any(heading.is_word("total") for heading in block.headings)
    margins = list(read_block(body, reader)) if has_margin else []
    for margin in margins:
        if len(margin.cells) < margin.variable.size:
            hint = "the `total` column only checks the sums of a table with the class on top"
            raise ModelError(f"every state of {margin.variable} needs a column", block.span, hint)
    rows = [
        BlockRow((heading,), tuple(row.cells[index] for row in block.rows), heading.span)
        for index, heading in enumerate(block.headings)
        if not heading.is_word("total")
    ]
    headings = tuple(row.labels[0] for row in block.rows)
    return Block(block.kind, headings, tuple(rows), block.span), margins


def read_loss(block: Block, scope: Scope) -> tuple[Variable, Loss]:
    """The variable of a `loss` or `utility` block, and its costs. A utility is negated."""
    _require_one_variable(block, scope)
    columns = [column for column in columns_of(block, scope) if column]
    variable, kind = columns[0][0], block.kind
    place = {state: index for index, (_, state) in enumerate(columns)}
    if absent := [variable.fixed(state) for state in range(variable.size) if state not in place]:
        span = block.headings[0].span.to(block.headings[-1].span)
        raise ModelError(f"this {kind} has no column for {listed(absent)}", span, "add one")
    costs: dict[str, Row] = {}

    def add(row: BlockRow) -> None:
        if len(row.labels) != 1 or row.labels[0].state or row.labels[0].is_word("else"):
            hint = "start the row with the action's name and a colon, as in `treat:`"
            raise ModelError(f"each row of a {kind} is an action", row.span, hint)
        if (action := row.labels[0].name.text) in costs:
            message = f"the action {state_text(action)} is listed twice"
            raise ModelError(message, row.labels[0].span, "remove or rename one")
        if used := [n for node in row.cells for n in names_in(node) if scope.is_variable(n)]:
            message = f"a {kind} cannot use the variable {name_text(used[0].text)}"
            raise ModelError(message, used[0].span, hint_for_varying_loss(variable, used[0].text))
        cells = cells_of(block, row, scope)
        costs[action] = tuple(cells[place[state]].value for state in range(variable.size))
        if kind == "utility":
            costs[action] = tuple(0 - gain for gain in costs[action])

    each_of(add, block.rows)
    return variable, Loss(costs, block.span, kind == "utility")


def hint_for_varying_loss(variable: Variable, name: str) -> str:
    """What to ask where an action's loss or utility would vary with a variable or a prior."""
    mean = f"E(if({variable.fixed(0)}, {name_text(name)}, 0))"
    return f"its cells are fixed numbers; ask for each action's mean instead, as in {mean}"


def _require_one_variable(block: Block, scope: Scope) -> None:
    headings = each_of(lambda label: _variable_and_state(label, scope, False), block.headings)
    first = headings[0][0]
    for (other, _), heading in zip(headings, block.headings):
        if other is not first:
            cases = islice(product(range(first.size), range(other.size)), _SHOWN_CASES)
            *events, _ = (f"{first.fixed(i)} and {other.fixed(j)}" for i, j in cases)
            last = len(events) + 1 if first.size * other.size <= _SHOWN_CASES else "..."
            tests = "".join(f"if({event}, {n}, " for n, event in enumerate(events, 1))
            raise ModelError(
                f"a {block.kind} is about one variable, and this has {first} and {other}",
                heading.span,
                f"number their cases, with `define Case = {tests}{last}{')' * len(events)}`, and "
                f"head the columns Case=1, Case=2 and so on; or give {other} a `{block.kind}` of "
                "its own",
            )


def columns_of(block: Block, scope: Scope) -> list[Column]:
    columns: dict[Column, None] = {}

    def add(heading: Label) -> None:
        is_total = block.kind in ("counts", "joint") and heading.is_word("total")
        column = None if is_total else _variable_and_state(heading, scope, block.kind == "counts")
        if column in columns:
            raise ModelError("this column is headed twice", heading.span, "remove one")
        columns[column] = None

    each_of(add, block.headings)
    if not block.rows or not any(columns):
        raise ModelError(
            f"this block has no {'column of a state' if block.rows else 'rows'}",
            block.span,
            "write a line of headings such as `X=1  Y=1`, then a line for each row",
        )
    return list(columns)


def _variable_and_state(label: Label, scope: Scope, may_be_missing: bool) -> tuple[Variable, int]:
    if label.state is None:
        known = scope.variables.get(label.name.text)
        hint = f"write one such as {known.fixed(0) if known else 'X=1'}"
        if label.name.text.casefold() == "total":
            hint = "only `counts` and `joint` have a `total` column, in small letters"
        raise ModelError("a variable and its state are needed here", label.span, hint)
    if (numeric := scope.variables.get(label.name.text)) and numeric.is_numeric:
        raise ModelError(
            f"{numeric} has no list of states, and a block takes only states",
            label.span,
            f"for its ranges, add one such as `define High = {numeric} > 1.5`, and write High=true "
            f"and High=false; for its own rows, write lines, as in P({numeric} | C=a) = ...",
        )
    variable = scope.variable(label.name)
    state = state_of(variable, label.state)
    if state == MISSING and not may_be_missing:
        hint = "it can only head a column of counts"
        raise ModelError("`?` counts the cases where a variable is missing", label.span, hint)
    return variable, state


def cells_of(block: Block, row: BlockRow, scope: Scope) -> list[Cell]:
    if len(row.cells) != len(block.headings):
        raise ModelError(
            f"this row has {counted(len(row.cells), 'cell')}, "
            f"but there {'is' if len(block.headings) == 1 else 'are'} "
            f"{counted(len(block.headings), 'heading')}",
            row.span,
            CELL_HELP,
        )
    return [cell(node, scope) for node in row.cells]


def row_condition(labels: Sequence[Label], scope: Scope, counts: bool) -> Condition | None:
    if labels and labels[0].is_word("else"):
        if counts:
            hint = "write each row that has cases; a row that is not written has none"
            raise ModelError("counts have no `else` row", labels[0].span, hint)
        return None
    condition: dict[Variable, frozenset[int]] = {}
    for label in labels:
        variable, state = _variable_and_state(label, scope, may_be_missing=False)
        refuse_repeat(condition, variable, label.span)
        condition[variable] = frozenset([state])
    return condition
