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
        """The rows of `old` that this replaces, if any. Any claim but a table's goes whole."""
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


# Gives the rows to remove from a claim. If it is not about a table, any row means all of it.
RowsToRemove = Callable[[Claim], Sequence[Condition]]


def wholly(is_removed: Callable[[Claim], bool]) -> RowsToRemove:
    """Removes all the rows of each claim that passes the test."""
    return lambda claim: [ALWAYS] if is_removed(claim) else []


def described(claims: Sequence[Claim]) -> str:
    """The claims in words. A declaration covers its table, and a family is named together."""
    declared = dict.fromkeys(claim.subject for claim in claims if claim.kind == DECLARATION)
    parts = [DECLARATION.format(listed(map(name_text, declared), most=5))] if declared else []
    parts += (str(claim) for claim in claims if claim.subject not in declared)
    return listed(dict.fromkeys(parts), most=5)
