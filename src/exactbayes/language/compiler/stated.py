"""Joins the written rows of one variable into its table, and checks their sums."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import TypeVar

from exactbayes.base import limits
from exactbayes.base.errors import Error, IncompleteError, ModelError, Span, each_of, grouped
from exactbayes.base.text import counted, listed, quoted, state_text
from exactbayes.language.compiler.guards import GuardedRow, chosen_row, under_guard
from exactbayes.model.core.diagnostics import Diagnostics
from exactbayes.model.core.model import MISSING, Condition, FeatureRow, WrittenRow
from exactbayes.model.features import KINDS
from exactbayes.model.features.kind import FeatureKind, FeatureStatement
from exactbayes.model.network import named_tables
from exactbayes.model.network.conditionals import (
    Cell,
    Conditional,
    Row,
    StatedTable,
    check_cell,
    require_size,
)
from exactbayes.model.network.named_tables import NamedTable, named_row
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.model.network.variable import Key, Variable, assignment, combinations, keys
from exactbayes.numbers.arithmetic import Number, Symbolic, is_negative, is_zero, short_text, total
from exactbayes.numbers.terms import FunctionTerm, probability

T = TypeVar("T")


def stated_table(
    diagnostics: Diagnostics, written: Sequence[WrittenRow], parents: Sequence[Variable]
) -> StatedTable:
    """A variable's table of probabilities, from its written rows."""
    variable, span = written[0].variable, written[0].span
    if any(row.guard for row in written):
        return _guarded_table(diagnostics, written, parents)
    rows, errors = [], list[Error]()
    is_on_demand = waits_for_queries(written, parents)
    needs_splitting = any(row.apart for row in written)
    for row in _joined(_split(written) if needs_splitting else written):
        try:
            numbers = () if is_on_demand and row.named else complete(diagnostics, row)[0]
        except Error as error:
            numbers = ()
            errors.append(error)
        rows.append((row.condition, (numbers, row.named), row.span))
    try:
        covering = _covering(variable, parents, rows, is_on_demand).items()
        named = {key: distribution for key, (_, distribution) in covering if distribution}
        numbered = {key: numbers for key, (numbers, _) in covering if numbers}
        require_size(variable, len(numbered) * variable.size, span, len(parents))
        kind = NamedTable if is_on_demand else StatedTable
        table = kind(variable, parents, span, numbered, named)
    except Error as error:
        errors.append(error)
    if errors:
        raise grouped(errors)
    return table


def waits_for_queries(written: Sequence[WrittenRow], parents: Sequence[Variable]) -> bool:
    """Whether a table is large, and is mostly named distributions, which need not be listed yet."""
    if combinations([*parents, written[0].variable]) <= named_tables.MANY_CELLS:
        return False
    named = sum(row.named is not None for row in written)
    return 2 * named >= len(written) and not any(row.guard for row in written)


def _guarded_table(
    diagnostics: Diagnostics, written: Sequence[WrittenRow], parents: Sequence[Variable]
) -> StatedTable:
    """A table in which some rows hold only for a range of a numeric parent."""
    variable, span = written[0].variable, written[0].span
    require_size(variable, combinations([*parents, variable]), span, len(parents))
    groups: dict[str, list[WrittenRow]] = {}
    for row in written:
        groups.setdefault("".join(row.guard.text.split()) if row.guard else "", []).append(row)
    choices: dict[Key, list[GuardedRow]] = {key: [] for key in keys(parents)}
    for row in (row for group in groups.values() for row in _joined(_split(group))):
        checks = Diagnostics()
        numbers, _ = complete(checks, row)
        guarded = partial(under_guard, row.guard) if row.guard else None
        diagnostics.requirements += (
            map(guarded, checks.requirements) if guarded else checks.requirements
        )
        states = [sorted((row.condition or {}).get(p, range(p.size))) for p in parents]
        for key in itertools.product(*states):
            choices[key].append((row.guard, numbers))
    if absent := [key for key, rows in choices.items() if not rows]:
        raise _uncovered(variable, parents, absent, span)
    rows = {
        key: chosen_row(diagnostics, each, str(_row_term(variable, assignment(parents, key))), span)
        for key, each in choices.items()
    }
    return StatedTable(variable, parents, span, rows)


def stated_feature(
    diagnostics: Diagnostics,
    written: Sequence[FeatureRow],
    parents: tuple[Variable, ...],
    smoothing: Number,
    tables: Mapping[Variable, Conditional],
) -> FeatureKind:
    """The table of a feature that has a `kind`, from its written rows."""
    variable, span = written[0].variable, written[0].span
    kind = KINDS[variable.kind]
    if kind.row_function == "N":
        rows = _joined_counts(written, parents)
    else:
        rows = _covering(variable, parents, [(r.condition, r.cells, r.span) for r in written])
    return kind.stated(
        FeatureStatement(
            variable,
            parents,
            span,
            rows,
            smoothing,
            tables,
            diagnostics.require,
            written[0].members,
        )
    )


def _joined_counts(
    written: Sequence[FeatureRow], parents: Sequence[Variable]
) -> Mapping[Key, Mapping[str, Cell]]:
    rows: dict[Key, dict[str, Cell]] = {}
    for row in written:
        if len(row.condition) < len(parents):
            raise ModelError("every row of counts must have the same conditions", row.span)
        known = rows.setdefault(tuple(min(row.condition[parent]) for parent in parents), {})
        for word, cell in row.cells.items():
            if known.setdefault(word, cell) is not cell:
                raise ModelError(
                    f"the count of {quoted(word)} is given twice", cell.span, "remove one"
                )
    return rows


def _covering(
    variable: Variable,
    parents: Sequence[Variable],
    rows: Sequence[tuple[Condition | None, T, Span]],
    is_on_demand: bool = False,
) -> dict[Key, T]:
    """The one row that holds for each combination of the parents' states."""
    if not is_on_demand or combinations(parents) > limits.EXPANSION:
        cells = combinations(parents) * max(variable.size, 1)
        require_size(variable, cells, rows[0][2], len(parents))
    row_indices: dict[Key, int] = {}
    fallback = None
    for index, (condition, _, span) in enumerate(rows):
        if condition is None:
            fallback = index
            continue
        states = [sorted(condition.get(parent, range(parent.size))) for parent in parents]
        for key in itertools.product(*states):
            if row_indices.setdefault(key, index) != index:
                raise _overlap(variable, assignment(parents, key), span, rows[row_indices[key]][2])
    if fallback is None and len(row_indices) < combinations(parents):
        raise _uncovered(
            variable, parents, [k for k in keys(parents) if k not in row_indices], rows[0][2]
        )
    return {key: rows[row_indices.get(key, fallback or 0)][1] for key in keys(parents)}


def written_counts(
    diagnostics: Diagnostics, written: Sequence[WrittenRow], parents: Sequence[Variable]
) -> tuple[dict[Key, Row], dict[Key, Number]]:
    """Each written row's counts by state, and its total with the missing cases."""

    def counted_row(row: WrittenRow) -> tuple[Key, tuple[Row, Number]]:
        condition = row.condition or {}
        if absent := [parent for parent in parents if parent not in condition]:
            raise ModelError(
                f"this row of counts leaves out {listed(absent)}, which other rows of "
                f"{row.variable} have",
                row.span,
                "count the cases for each state separately",
            )
        return tuple(min(condition[parent]) for parent in parents), complete(diagnostics, row)

    rows = each_of(counted_row, _joined(written))
    counts = {key: by_state for key, (by_state, _) in rows}
    totals = {key: row_total for key, (_, row_total) in rows}
    return counts, totals


def complete(diagnostics: Diagnostics, row: WrittenRow) -> tuple[Row, Number]:
    """A number for every state, with any remainder filled in, and the row's total."""
    if row.named:
        return named_row(row.variable, row.named), 1
    variable, cells = row.variable, _by_state(row)
    if len(cells) == 1 and variable.size == 2 and not row.counts:  # The commonest row.
        [(state, (p, _, _))] = cells.items()
        if type(p) is Fraction and 0 <= p.numerator <= p.denominator:
            return ((1 - p, p) if state else (p, 1 - p)), 1
    for cell in cells.values():
        diagnostics.require(partial(check_cell, row.counts, cell), cell.value)
    written_sum = total(cell.value for cell in cells.values())
    absent = [state for state in range(variable.size) if state not in cells]
    whole: Number = 1
    if row.counts:
        if row.total is None and absent:
            raise IncompleteError(
                f"{_title(row)} has no count for {listed(map(variable.fixed, absent))}",
                row.span,
                "list every state, or add a `total` column, from which one state takes the rest",
            )
        whole = row.total.value if row.total else written_sum
    rest = whole - written_sum
    diagnostics.require(partial(_check_sum, row, absent), written_sum, whole, rest)
    rest = rest if len(absent) == 1 else 0
    return tuple(cells[s].value if s in cells else rest for s in range(variable.size)), whole


def _split(written: Sequence[WrittenRow]) -> Iterator[WrittenRow]:
    """Where one line tells a parent's states apart, the lines that complete its rows do too."""
    apart = {parent for row in written for parent in row.apart}
    for row in written:
        condition = row.condition or {}
        parents = [parent for parent in condition if parent in apart]
        for key in itertools.product(*(sorted(condition[parent]) for parent in parents)):
            fixed = {parent: frozenset([state]) for parent, state in zip(parents, key)}
            yield row._replace(condition={**condition, **fixed}) if fixed else row


def _joined(written: Iterable[WrittenRow]) -> list[WrittenRow]:
    """One row for each condition."""
    rows: dict[object, WrittenRow] = {}
    for row in written:
        key = None if row.condition is None else frozenset(row.condition.items())
        if (first := rows.setdefault(key, row)) is row:
            continue
        if first.named or row.named:
            raise _overlap(row.variable, _condition_text(row.condition or {}), row.span, first.span)
        if first.total and row.total and not _alike(first.total, row.total):
            raise ModelError(
                f"{_title(row)} has two different totals",
                row.total.span,
                "make them agree",
                [(first.total.span, "the other is here")],
            )
        rows[key] = row._replace(cells=[*first.cells, *row.cells], total=row.total or first.total)
    return list(rows.values())


def _alike(one: Cell, other: Cell) -> bool:
    if isinstance(one.value, DeferredNumber):
        return one.text == other.text
    return one.value == other.value


def _by_state(row: WrittenRow) -> dict[int, Cell]:
    cells: dict[int, Cell] = {}
    for state, cell in row.cells:
        if state == MISSING and not row.counts:
            hint = "only counts can have it"
            raise ModelError("`?` counts the cases where a variable is missing", cell.span, hint)
        if state in cells:
            event = f"{row.variable}=?" if state == MISSING else row.variable.fixed(state)
            earlier = [(cells[state].span, "it is first given here")]
            raise ModelError(
                f"{_title(row, event)} is given twice", cell.span, "remove one", earlier
            )
        cells[state] = cell
    return cells


def _check_sum(
    row: WrittenRow, absent: Sequence[int], written_sum: Number, whole: Number, rest: Number
) -> None:
    if is_zero(rest) or (len(absent) == 1 and not is_negative(rest)):
        return
    span = row.cells[0][1].span if len(row.cells) == 1 else row.span
    title, variable = _title(row), row.variable
    terms = " + ".join(cell.text for _, cell in row.cells[:8])
    if len(row.cells) > 8:
        terms += " + …"
    sum_text = (
        short_text(written_sum) if len(row.cells) == 1 else f"{terms} = {short_text(written_sum)}"
    )
    goal = f"the total of {short_text(whole)}" if row.counts else "1"
    if is_negative(rest):
        raise ModelError(f"{title} adds up to {sum_text}, more than {goal}", span, "mend a number")
    if absent:
        raise IncompleteError(
            f"{title} leaves {short_text(rest)} for {listed(map(variable.fixed, absent))}, "
            "and does not say how it is shared",
            span,
            "give all but one of them",
        )
    hint = "mend a number, or leave one state out to take the remainder"
    if row.counts:
        hint += f"; cases where {variable} is missing go in a column `{variable}=?`"
    elif not isinstance(rest, Symbolic):
        hint += "; for a third write 1/3, not 0.333"
    raise ModelError(f"{title} adds up to {sum_text}, not {goal}", span, hint)


def _title(row: WrittenRow, event: object = None) -> FunctionTerm:
    condition = "else" if row.condition is None else _condition_text(row.condition)
    return _row_term(event or row.variable, condition, "N" if row.counts else "P")


def _row_term(subject: object, condition: str, function: str = "P") -> FunctionTerm:
    given = [condition] if condition else []
    return probability([str(subject)], given, function)


def _condition_text(condition: Condition) -> str:
    clauses = []
    for parent, states in condition.items():
        if len(states) == 1:
            clauses.append(str(parent.fixed(min(states))))
        else:
            listing = ", ".join(state_text(parent.states[state]) for state in sorted(states))
            clauses.append(f"{parent} in {{{listing}}}")
    return ", ".join(clauses)


def _overlap(variable: Variable, where: str, span: Span, other: Span) -> Error:
    return ModelError(
        f"two rows give {_row_term(variable, where)}",
        span,
        "make their conditions exclude each other; in a block, `else` covers what no row does",
        [(other, "the other is here")],
    )


def row_to_add(variable: Variable, condition: str) -> str:
    """The outline of a line that would give a missing row, for a hint."""
    if variable.kind:
        kind = KINDS[variable.kind]
        return f"{_row_term(variable, condition, kind.row_function)} = {kind.row_hint}"
    if variable.size <= 2:
        return f"{_row_term(variable.fixed(0), condition)} = ..."
    return f"{_row_term(variable, condition)} = {{{state_text(variable.states[0])}: ..., ...}}"


def _uncovered(
    variable: Variable, parents: Sequence[Variable], absent: Sequence[Key], span: Span
) -> Error:
    where = [assignment(parents, key) for key in absent[:4]]
    more = f"; and {counted(len(absent) - 4, 'more row')}" if len(absent) > 4 else ""
    message = f"the table of {variable} has no row for {'; '.join(where)}{more}"
    return IncompleteError(message, span, f"add `{row_to_add(variable, where[0])}`")
