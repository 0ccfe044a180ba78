"""What a line or a block says of a table, and its text with some rows taken out."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from exactbayes.apps.repl.claims import Claim, RowsToRemove
from exactbayes.apps.repl.conditions import ALWAYS, Condition, RowConditions, meet, spelling
from exactbayes.apps.repl.remainders import names_left, relisted
from exactbayes.base.text import name_text, state_text
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.resolve.blocks import given_parents, is_sideways
from exactbayes.language.resolve.rows import distribution_in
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
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.variable import Variable, keys
from exactbayes.numbers.arithmetic import exact_text
from exactbayes.output.network_files.nb import block_text
from exactbayes.program import compile_statements


class Tables:
    """`line` and `block` give the text less the doomed rows, or None if it has none of them."""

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
        return f"{function}({cell}{' | ' * bool(condition)}{condition}) = {value}"

    def _named_in(self, target: Call) -> list[Variable]:
        return [
            self._variables[own.text] for own in names_in(target) if own.text in self._variables
        ]

    def line(self, line: Line, doomed: RowsToRemove, turn: Substitution) -> str | None:
        target, value, conditions = line.target, line.value, self.conditions
        if any(own.role == "event" for own in self._named_in(turn.of(target))):
            subject = min(own.name for own in self._named_in(turn.of(target)))
            return "" if doomed(Claim(_fact(turn.of(target)), subject)) else None
        function, given = target.function.text, list(conjuncts(turn.spliced(target.given)))
        bare = [own for own in given if isinstance(own, Name)]
        is_copy = isinstance(value, Call) and value.function.text == "P"
        row = conditions.read(given)
        claim = Claim(
            function,
            row=None if is_copy or 0 < len(bare) == len(given) else row,
            parents=frozenset(n.text for own in given for n in islice(names_in(own), 1)),
            is_named=is_distribution(value),
        )
        # The rows that are left of each claim that is touched.
        left: dict[Claim, list[Condition]] = {}

        def is_kept(cell: Claim) -> bool:
            rows = cell.row or ALWAYS
            if taken := doomed(cell):
                left[cell] = conditions.less(rows, taken)
            elif (cuts := self.cuts(cell)) and (outside := conditions.less(rows, cuts)):
                left[cell] = [*outside, *conditions.less(rows, outside)]
            return cell not in left

        def lines(cell: str, own: Claim, text: str) -> list[str]:
            return [self.row_text(function, cell, rest, given, text) for rest in left.get(own, ())]

        def listing(entries: Iterable[tuple[Name, Expression]]) -> str:
            texts = (f"{state_text(s.text)}: {one_line(own.span)}" for s, own in entries)
            return f"{{{', '.join(texts)}}}"

        pairs = value.entries if isinstance(value, Entries) else ()
        entries = [(state, own) for key, own in pairs for state in turn.states(key)]
        match turn.spliced(target.arguments):
            case (Comparison("=", Name() as name, right),) if label := as_label(right):
                cell = claim._replace(subject=name.text, state=conditions.state(name, label))
                head = f"{name_text(name.text)}={state_text(label.text)}"
                if not (entries and len(bare) == 1):
                    cell = cell._replace(is_number=not bare)
                    return (
                        None
                        if is_kept(cell)
                        else "\n".join(lines(head, cell, one_line(value.span)))
                    )
                column = {
                    cell._replace(row=row | {conditions.fixed(bare[0], state)}): (state, own)
                    for state, own in entries
                }
                spared = [entry for own, entry in column.items() if is_kept(own)]
                rows = [f"{one_line(target.span)} = {listing(spared)}"] * bool(spared)
                for own in left:
                    rows += lines(head, own, one_line(column[own][1].span))
                return "\n".join(rows) if left else None
            case (Name() as name,) if entries:
                cells = {
                    claim._replace(subject=name.text, state=conditions.state(name, state)): (
                        state,
                        own,
                    )
                    for state, own in entries
                }
                whole = [entry for cell, entry in cells.items() if is_kept(cell)]
                by_condition: dict[Condition, list[tuple[Name, Expression]]] = {}
                for cell, rests in left.items():
                    for rest in rests:
                        by_condition.setdefault(rest, []).append(cells[cell])
                rows = [f"{one_line(target.span)} = {listing(whole)}"] if whole else []
                for rest, pairs_left in by_condition.items():
                    head = name_text(name.text)
                    rows.append(self.row_text(function, head, rest, given, listing(pairs_left)))
                return "\n".join(rows) if left else None
        names = [own for own in target.arguments if isinstance(own, Name | Indexed)]
        kept = names_left(names, turn, lambda name: is_kept(claim._replace(subject=name)))
        if (first := relisted(line, names, kept)) is None:
            return None
        rows = []
        for own, rests in left.items():
            if is_copy and rests:
                rows += self._copied_rows(own.subject, rests, given)
            else:
                rows += lines(name_text(own.subject), own, one_line(value.span))
        return "\n".join(filter(None, [first, *rows]))

    def _copied_rows(
        self, name: str, wanted: Sequence[Condition], given: Sequence[Expression]
    ) -> Iterator[str]:
        """Only a whole table can be copied, so the rest of one is written out."""
        network = compile_statements(self._model).network
        table = network.conditionals[network.variables[name]].bind(network.defaults)
        if not isinstance(table, Tabular):
            return
        for key in keys(table.parents):
            row = frozenset((v.name, frozenset([v.states[s]])) for v, s in zip(table.parents, key))
            if any(meet(row, own) for own in wanted) and (cells := table.row(key)):
                pairs = zip(map(state_text, table.variable.states), map(exact_text, cells))
                listing = ", ".join(f"{state}: {cell}" for state, cell in pairs)
                yield self.row_text("P", name_text(name), row, given, f"{{{listing}}}")

    def block(self, block: Block, doomed: RowsToRemove) -> str | None:
        """Rows that lose the same cells stay together, in a block of their own."""
        kind, conditions = "N" if block.kind == "counts" else "P", self.conditions
        sideways = is_sideways(block, self._variables, self._with_parents)
        lines: list[str] = []

        def is_doomed(heading: Label, labels: Sequence[Label], cell: Expression) -> bool:
            if sideways:
                heading, labels = labels[0], [heading]
            if not heading.state:
                return False
            row = frozenset(
                conditions.fixed(x.name, x.state) if x.state else (x.name.text, frozenset[str]())
                for x in labels
            )
            state = conditions.state(heading.name, heading.state)
            parents = frozenset(x.name.text for x in labels if x.state)
            if taken := doomed(Claim(kind, heading.name.text, row, state, parents)):
                # A row that leaves a parent out holds for each of its states.
                lines.extend(
                    self.row_text(kind, heading.span.text, rest, (), one_line(cell.span))
                    for rest in conditions.less(row, taken)
                )
            return bool(taken)

        groups: dict[tuple[int, ...], list[BlockRow]] = {}
        for row in block.rows:
            cells = enumerate(zip(block.headings, row.cells))
            kept = (i for i, (heading, cell) in cells if not is_doomed(heading, row.labels, cell))
            groups.setdefault(tuple(kept), []).append(row)
        if all(len(kept) == len(row.cells) for kept, rows in groups.items() for row in rows):
            return None
        return "\n".join([*_blocks(block, groups, sideways), *lines])


def _fact(target: Call) -> str:
    """`P(not A)` says the same thing as `P(A)`."""
    event, given = (spelling(Group(side, target.span)) for side in (target.arguments, target.given))
    if re.fullmatch(r"not (\S+|\([^()]*\))", event):
        event = event.removeprefix("not ").removeprefix("(").removesuffix(")")
    text = " | ".join(filter(None, [event, given])).replace("{", "{{").replace("}", "}}")
    return f"the fact about {target.function.text}({text})"


def is_distribution(value: Expression) -> bool:
    return bool(distribution_in(value)) or (
        isinstance(value, Call) and value.function.text == "normal"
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
                        ", ".join(x.span.text for x in row.labels),
                        [one_line(row.cells[i].span) for i in columns],
                    )
                    for row in rows
                ],
            )
