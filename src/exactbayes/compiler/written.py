"""Gathers what the statements write about each variable, before any parents are known."""

from collections.abc import Mapping
from typing import NamedTuple

from exactbayes.compiler.blocks import is_sideways, read_block, read_loss, transposed
from exactbayes.compiler.draft import Draft
from exactbayes.compiler.families import FamilyRow, family_of, read_family_line
from exactbayes.compiler.rows import Copy, WrittenRow, read_line
from exactbayes.compiler.sources import Family
from exactbayes.compiler.tables import complete, conditioned_on
from exactbayes.errors import ModelError, Span
from exactbayes.network.conditionals import Defined
from exactbayes.network.network import Loss
from exactbayes.network.variable import Variable
from exactbayes.syntax.statements import Block, Line


class Written(NamedTuple):
    """A variable's own table is in one of `rows`, `families`, `copies` and `defined`."""

    rows: dict[Variable, list[WrittenRow]]
    families: dict[Variable, list[FamilyRow]]
    copies: dict[Variable, Copy]
    defined: Mapping[Variable, Defined]
    losses: dict[Variable, Loss]

    def own(self) -> dict[Variable, tuple[Family, Span]]:
        """What each own table is conditioned on, and where it is written."""
        own = {
            variable: (conditioned_on(row.condition for row in rows), rows[0].span)
            for tables in (self.rows, self.families)
            for variable, rows in tables.items()
        }
        own |= {v: (copy.parents, copy.span) for v, copy in self.copies.items()}
        return own | {v: (t.parents, t.span) for v, t in self.defined.items() if t.span}

    def add(self, entry: WrittenRow | Copy) -> None:
        variable = entry.variable
        rows = self.rows.get(variable)
        other = self.defined.get(variable) or self.copies.get(variable) or (rows and rows[0])
        both_rows = isinstance(entry, WrittenRow) and rows and rows[0].counts == entry.counts
        if other and not both_rows:
            raise ModelError(
                f"{variable} has a table already, and a variable gets only one",
                entry.span,
                "remove one",
                [(other.span, "the other is here")],
            )
        if isinstance(entry, Copy):
            self.copies[variable] = entry
        else:
            self.rows.setdefault(variable, []).append(entry)


def gather(draft: Draft, defined: list[Defined]) -> Written:
    written = Written({}, {}, {}, {table.variable: table for table in defined}, {})
    for statement in draft.statements:
        with draft.reading(statement):
            if isinstance(statement, Line) and (variable := family_of(statement, draft.scope)):
                line = read_family_line(statement, variable, draft.scope)
                written.families.setdefault(variable, []).append(line)
            elif isinstance(statement, Line):
                entries = read_line(statement, draft.scope)
                for entry in entries if isinstance(entries, list) else [entries]:
                    written.add(entry)
            elif isinstance(statement, Block) and statement.kind == "loss":
                _add_loss(written, statement, draft)
            elif isinstance(statement, Block):
                for row in list(read_block(_upright(statement, draft), draft)):
                    written.add(row)
    return written


def _upright(block: Block, draft: Draft) -> Block:
    if not is_sideways(block, draft.variables, draft.statements):
        return block
    upright, margins = transposed(block, draft)
    for margin in margins:
        if len(margin.cells) < margin.variable.size:
            hint = "the `total` column only checks the sums of a table with the class on top"
            raise ModelError(f"every state of {margin.variable} needs a column", block.span, hint)
        complete(draft, margin)
    return upright


def _add_loss(written: Written, block: Block, draft: Draft) -> None:
    variable, loss = read_loss(block, draft.scope)
    if (other := written.losses.setdefault(variable, loss)) is not loss:
        related = [(other.span, "the other is here")]
        raise ModelError(f"{variable} has two losses", block.span, "remove one", related)
