"""What a line or a block says of a table, and its text with some rows taken out."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeAlias

from exactbayes.apps.repl.claims import Claim, RowsToRemove
from exactbayes.apps.repl.conditions import ALWAYS, Clause, Condition, RowConditions, meet, spelling
from exactbayes.apps.repl.remainders import names_left, relisted
from exactbayes.base.text import name_text, state_text
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.resolve.blocks import given_parents, is_sideways
from exactbayes.language.resolve.rows import distribution_in
from exactbayes.language.resolve.truths import with_truths
from exactbayes.language.syntax.nodes import (
    Call,
    Comparison,
    Entries,
    Expression,
    Group,
    Indexed,
    Name,
    as_label,
    conjuncts,
    names_in,
)
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import Block, BlockRow, Label, Line, Statement
from exactbayes.model.core.functions import DENSITIES
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.variable import Variable, keys
from exactbayes.numbers.arithmetic import exact_text
from exactbayes.output.network_files.nb import block_text
from exactbayes.program import compile_statements

# A state and its value, as in `{yes: 0.9}`.
_StateValue: TypeAlias = tuple[Name, Expression]


class Tables:
    """Removes rows from the lines and blocks that give a model's tables.

    `line` and `block` return the text that remains, or None if they have no row to remove.
    """

    def __init__(self, variables: Mapping[str, Variable], model: Iterable[Statement]) -> None:
        self._variables, self._model = variables, model
        self.conditions = RowConditions(variables)
        # The rows in which another cell is restated. All cells of a row must share one condition.
        self.cuts: RowsToRemove = lambda _: []

    @cached_property
    def _with_parents(self) -> set[str]:
        return given_parents(self._model)

    def row_text(
        self, function: str, cell: str, row: Condition, given: Sequence[Expression], value: str
    ) -> str:
        condition = self.conditions.written(row, given)
        if condition:
            return f"{function}({cell} | {condition}) = {value}"
        return f"{function}({cell}) = {value}"

    def _named_in(self, target: Call) -> list[Variable]:
        return [
            self._variables[name.text] for name in names_in(target) if name.text in self._variables
        ]

    def target_of(self, line: Line, iteration: Substitution) -> Call:
        """A line's left side, with its indices put in and the states of bare truths spelt out."""
        arguments, given = map(iteration.spliced, (line.target.arguments, line.target.given))
        target = line.target._replace(arguments=arguments, given=given)
        return with_truths(line._replace(target=target), self._variables).target

    def line(self, line: Line, to_remove: RowsToRemove, iteration: Substitution) -> str | None:
        target = iteration.apply(line.target)
        variables = self._named_in(target)
        if any(variable.role == "event" for variable in variables):
            subject = min(variable.name for variable in variables)
            return "" if to_remove(Claim(_fact(target), subject)) else None
        return _LineRemainder(self, line, to_remove, iteration).text()

    def copied_rows(
        self, name: str, wanted: Sequence[Condition], given: Sequence[Expression]
    ) -> Iterator[str]:
        """The `wanted` rows of a copied table, written out, since only a whole one is copied."""
        network = compile_statements(self._model).network
        table = network.conditionals[network.variables[name]].bind(network.defaults)
        if not isinstance(table, Tabular):
            return
        for key in keys(table.parents):
            row = frozenset((v.name, frozenset([v.states[s]])) for v, s in zip(table.parents, key))
            if any(meet(row, condition) for condition in wanted) and (cells := table.row(key)):
                pairs = zip(map(state_text, table.variable.states), map(exact_text, cells))
                listing = ", ".join(f"{state}: {cell}" for state, cell in pairs)
                yield self.row_text("P", name_text(name), row, given, f"{{{listing}}}")

    def block(self, block: Block, to_remove: RowsToRemove) -> str | None:
        """What remains of a block. Rows that lose the same cells stay together, in one block."""
        kind, conditions = "N" if block.kind == "counts" else "P", self.conditions
        sideways = is_sideways(block, self._variables, self._with_parents)
        lines: list[str] = []

        def clause_of(label: Label) -> Clause:
            if label.state:
                return conditions.fixed(label.name, label.state)
            return label.name.text, frozenset()

        def is_removed(heading: Label, labels: Sequence[Label], cell: Expression) -> bool:
            if sideways:
                heading, labels = labels[0], [heading]
            if not heading.state:
                return False
            row = frozenset(map(clause_of, labels))
            state = conditions.state(heading.name, heading.state)
            parents = frozenset(label.name.text for label in labels if label.state)
            if taken := to_remove(Claim(kind, heading.name.text, row, state, parents)):
                # A row that leaves a parent out holds for each of its states.
                lines.extend(
                    self.row_text(kind, heading.span.text, rest, (), one_line(cell.span))
                    for rest in conditions.less(row, taken)
                )
            return bool(taken)

        groups: dict[tuple[int, ...], list[BlockRow]] = {}
        for row in block.rows:
            cells = enumerate(zip(block.headings, row.cells))
            kept = (i for i, (heading, cell) in cells if not is_removed(heading, row.labels, cell))
            groups.setdefault(tuple(kept), []).append(row)
        if all(len(kept) == len(row.cells) for kept, rows in groups.items() for row in rows):
            return None
        return "\n".join([*_blocks(block, groups, sideways), *lines])


class _LineRemainder:
    """What remains of one line of a table once some of its rows are removed."""

    def __init__(
        self, tables: Tables, line: Line, to_remove: RowsToRemove, iteration: Substitution
    ) -> None:
        self._tables, self._conditions = tables, tables.conditions
        self._line, self._to_remove, self._turn = line, to_remove, iteration
        self._function = line.target.function.text
        self._target = tables.target_of(line, iteration)
        self._given = list(conjuncts(self._target.given))
        self._bare_parents = [term for term in self._given if isinstance(term, Name)]
        self._is_copy = isinstance(line.value, Call) and line.value.function.text == "P"
        self._row = self._conditions.read(self._given)
        is_whole_table = self._is_copy or 0 < len(self._bare_parents) == len(self._given)
        parents = (name.text for term in self._given for name in islice(names_in(term), 1))
        # What all the line's claims share. Each adds its subject, and perhaps a state.
        self._claim = Claim(
            self._function,
            row=None if is_whole_table else self._row,
            parents=frozenset(parents),
            is_named=is_distribution(line.value),
        )
        # The rows that are left of each claim that is touched.
        self._rows_left: dict[Claim, list[Condition]] = {}

    def text(self) -> str | None:
        """The lines that remain, or None if the line is untouched."""
        value = self._line.value
        pairs = value.entries if isinstance(value, Entries) else ()
        entries = [(state, cell) for key, cell in pairs for state in self._turn.states(key)]
        match self._target.arguments:
            case (Comparison("=", Name() as name, right),) if label := as_label(right):
                claim = self._claim_about(name, label)
                head = f"{name_text(name.text)}={state_text(label.text)}"
                if entries and len(self._bare_parents) == 1:
                    return self._of_column(claim, head, entries)
                return self._of_cell(claim, head)
            case (Name() as name,) if entries:
                return self._of_row(name, entries)
        return self._of_variables()

    def _of_cell(self, claim: Claim, head: str) -> str | None:
        """For a line such as `P(X=a | Y=b) = 1/2`."""
        claim = claim._replace(is_number=not self._bare_parents)
        if self._keep(claim):
            return None
        return "\n".join(self._lines_left(head, claim, self._line.value))

    def _of_column(self, claim: Claim, head: str, entries: Sequence[_StateValue]) -> str | None:
        """For a line such as `P(X=a | Y) = {b: 1/2, c: 1/3}`."""
        cells: dict[Claim, _StateValue] = {}
        for state, value in entries:
            row = self._row | {self._conditions.fixed(self._bare_parents[0], state)}
            cells[claim._replace(row=row)] = state, value
        lines = self._untouched(cells)
        for cell in self._rows_left:
            _, value = cells[cell]
            lines += self._lines_left(head, cell, value)
        return "\n".join(lines) if self._rows_left else None

    def _of_row(self, name: Name, entries: Sequence[_StateValue]) -> str | None:
        """For a line such as `P(X | Y=b) = {a: 1/2, c: 1/2}`."""
        cells = {self._claim_about(name, state): (state, value) for state, value in entries}
        lines = self._untouched(cells)
        by_row: dict[Condition, list[_StateValue]] = {}
        for cell, rows in self._rows_left.items():
            for row in rows:
                by_row.setdefault(row, []).append(cells[cell])
        for row, entries_left in by_row.items():
            lines.append(self._row_text(name_text(name.text), row, _listing(entries_left)))
        return "\n".join(lines) if self._rows_left else None

    def _of_variables(self) -> str | None:
        """For a line such as `P(X, Z | Y) = uniform`, or a copy of another table."""
        line, claim = self._line, self._claim
        names = [name for name in line.target.arguments if isinstance(name, Name | Indexed)]
        kept = names_left(names, self._turn, lambda name: self._keep(claim._replace(subject=name)))
        first = relisted(line, names, kept)
        if first is None:
            return None
        lines = [first]
        for touched, rows in self._rows_left.items():
            if self._is_copy and rows:
                lines += self._tables.copied_rows(touched.subject, rows, self._given)
            else:
                lines += self._lines_left(name_text(touched.subject), touched, line.value)
        return "\n".join(filter(None, lines))

    def _claim_about(self, name: Name, state: Name) -> Claim:
        return self._claim._replace(subject=name.text, state=self._conditions.state(name, state))

    def _keep(self, claim: Claim) -> bool:
        """Say whether the claim stays as it is written. If not, record its remaining rows."""
        rows, less = claim.row or ALWAYS, self._conditions.less
        if removed := self._to_remove(claim):
            self._rows_left[claim] = less(rows, removed)
        elif (cuts := self._tables.cuts(claim)) and (outside := less(rows, cuts)):
            self._rows_left[claim] = [*outside, *less(rows, outside)]
        return claim not in self._rows_left

    def _untouched(self, cells: Mapping[Claim, _StateValue]) -> list[str]:
        """The line with only the cells that stay, if any do. It records the others' rows."""
        kept = [entry for cell, entry in cells.items() if self._keep(cell)]
        if not kept:
            return []
        return [f"{one_line(self._line.target.span)} = {_listing(kept)}"]

    def _lines_left(self, head: str, claim: Claim, value: Expression) -> list[str]:
        text = one_line(value.span)
        return [self._row_text(head, row, text) for row in self._rows_left[claim]]

    def _row_text(self, head: str, row: Condition, value: str) -> str:
        return self._tables.row_text(self._function, head, row, self._given, value)


def _listing(entries: Iterable[_StateValue]) -> str:
    texts = (f"{state_text(state.text)}: {one_line(value.span)}" for state, value in entries)
    return f"{{{', '.join(texts)}}}"


def _fact(target: Call) -> str:
    """The kind of the claim that a fact makes. `P(not A)` says the same thing as `P(A)`."""
    event, given = (spelling(Group(side, target.span)) for side in (target.arguments, target.given))
    if re.fullmatch(r"not (\S+|\([^()]*\))", event):
        event = event.removeprefix("not ").removeprefix("(").removesuffix(")")
    text = " | ".join(filter(None, [event, given])).replace("{", "{{").replace("}", "}}")
    return f"the fact about {target.function.text}({text})"


def is_distribution(value: Expression) -> bool:
    return bool(distribution_in(value)) or (
        isinstance(value, Call) and value.function.text in DENSITIES
    )


def _blocks(
    block: Block, groups: Mapping[tuple[int, ...], Sequence[BlockRow]], sideways: bool
) -> Iterator[str]:
    for kept, rows in groups.items():
        # A sideways block's `total` column only checks sums that no longer hold.
        columns = [i for i in kept if not (sideways and block.headings[i].state is None)]
        if any(block.headings[i].state for i in columns):
            yield block_text(
                block.kind,
                [block.headings[i].span.text for i in columns],
                [
                    (
                        ", ".join(label.span.text for label in row.labels),
                        [one_line(row.cells[i].span) for i in columns],
                    )
                    for row in rows
                ],
            )
