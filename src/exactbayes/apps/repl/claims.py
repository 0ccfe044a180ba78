"""The single things that statements say, and which of them replaces which."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from exactbayes.apps.repl.conditions import ALWAYS, Condition, clause_text, meet
from exactbayes.base.text import listed, name_text
from exactbayes.numbers.terms import probability

DECLARATION = "the declaration of {}"


class Claim(NamedTuple):
    """One thing said about `subject`: a declaration, an assumption, a cell of a table, ....

    A table's `kind` is P or N. Its `row` is None for the whole table, and its `state` for a
    whole row. A table's claim also has its `parents`, and says whether they are all that the table
    has, and whether it gives a named distribution, or just one number, which may be meant as an
    answer to test.
    """

    kind: str
    subject: str = ""
    row: Condition | None = None
    state: str | None = None
    parents: frozenset[str] = frozenset()
    is_named: bool = False
    is_number: bool = False
    has_all_parents: bool = False

    def replaces(self, old: "Claim") -> bool:
        return self.overlap(old) is not None

    def overlap(self, old: "Claim") -> Condition | None:
        """The rows of `old` that this replaces, if any. What is no table goes whole."""
        if not {self.kind, old.kind} <= {"P", "N"}:
            return ALWAYS if self == old else None
        same_cell = None in (self.state, old.state) or self.state == old.state
        if self.subject != old.subject or not (same_cell or self.kind != old.kind):
            return None
        may_be_test = self.is_number and self.kind == "P"
        if may_be_test and old.is_named and self.state is not None:
            return None
        if self.row is None:
            return ALWAYS
        if self.parents == old.parents or (self.has_all_parents and self.parents > old.parents):
            return meet(self.row, old.row or ALWAYS)
        return ALWAYS if old.row is None and not may_be_test else None

    def __str__(self) -> str:
        subject = name_text(self.subject)
        if self.kind in ("P", "N"):
            clauses = {**dict.fromkeys(self.parents), **dict(self.row or ())}
            given = sorted(clause_text(name, states) for name, states in clauses.items())
            return str(probability([subject], given, self.kind))
        return self.kind.format(subject)


# The rows of a claim that are to go. Of what is no table, any at all means the whole.
RowsToRemove = Callable[[Claim], Sequence[Condition]]


def wholly(is_doomed: Callable[[Claim], bool]) -> RowsToRemove:
    return lambda claim: [ALWAYS] * is_doomed(claim)


def described(claims: Sequence[Claim]) -> str:
    """A declaration speaks for its table, and the members of a family are named together."""
    declared = dict.fromkeys(own.subject for own in claims if own.kind == DECLARATION)
    parts = [DECLARATION.format(listed(map(name_text, declared), most=5))] if declared else []
    parts += (str(own) for own in claims if own.subject not in declared)
    return listed(dict.fromkeys(parts), most=5)
