"""What each statement defines and reads, once its loops and families are expanded."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from exactbayes.base.errors import Span
from exactbayes.language.syntax.nodes import Indexed, Literal, Name
from exactbayes.language.syntax.scanner import words_in
from exactbayes.language.syntax.statements import (
    Block,
    Declare,
    Define,
    DrawStatement,
    Line,
    Statement,
    Unreadable,
)

# The start of `P(X=a | Y=b)` as far as its bar, and then its condition.
_CONDITION = re.compile(r"^(\s*P\([^|()]*)\|[^()]*")


class Dependencies(NamedTuple):
    """The names in a statement, by the part that they play.

    `declares` lists its variables in order; a draw of counts declares its family as one.
    `tabulates` holds the variables whose tables it may give numbers to. `parents` stand right of
    the bar in a line of probabilities, and `reads` holds the names that stand anywhere else.

    Each set errs on the side of too many: it may hold the name of a state or a function too.
    """

    declares: tuple[str, ...] = ()
    tabulates: frozenset[str] = frozenset()
    parents: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()

    @property
    def names(self) -> frozenset[str]:
        """Every name in the statement."""
        return self.reads | self.parents


class DependencyRecord:
    """The dependencies of a model's statements, from what they were `expanded` to.

    Each is worked out when it is first asked for, since a sound model that is only run needs none.
    """

    def __init__(self, expanded: Sequence[Statement]) -> None:
        self._expanded = expanded
        self._known: dict[Span, Dependencies] = {}

    def joined(self, later: "DependencyRecord") -> "DependencyRecord":
        return DependencyRecord([*self._expanded, *later._expanded])

    def of(self, written: Statement) -> Dependencies:
        """The dependencies of a statement as it is written, over all iterations of its loops."""
        iterations = self._iterations.get(_place(written.span), ())
        return _union([self.at(span) for span in iterations])

    def at(self, span: Span) -> Dependencies:
        """The dependencies of one iteration, given the span of any statement that it expands to."""
        if span not in self._known:
            self._known[span] = _union([_dependencies(part) for part in self._parts[span]])
        return self._known[span]

    @cached_property
    def _parts(self) -> dict[Span, list[Statement]]:
        """The expanded statements of each iteration. Iterations differ in their spans' sources."""
        parts: dict[Span, list[Statement]] = {}
        for statement in self._expanded:
            parts.setdefault(statement.span, []).append(statement)
        return parts

    @cached_property
    def _iterations(self) -> dict[tuple[str, int], list[Span]]:
        iterations: dict[tuple[str, int], list[Span]] = {}
        for span in self._parts:
            iterations.setdefault(_place(span), []).append(span)
        return iterations


def names_within(node: tuple[object, ...]) -> frozenset[str]:
    """Every name in a statement or any part of one. An unexpanded `D[i]` gives D and i."""
    names: set[str] = set()
    pending = [node]
    while pending:
        part = pending.pop()
        if type(part) is Name:
            names.add(part.text)
        elif type(part) is not Span and type(part) is not Literal:
            if type(part) is Indexed:
                names.add(part.text)
            pending += [field for field in part if isinstance(field, tuple)]
    return frozenset(names)


def _place(span: Span) -> tuple[str, int]:
    """Where a statement starts, which is the same for all that it expands to."""
    return span.source.text, span.start


def _dependencies(statement: Statement) -> Dependencies:
    """The dependencies of one expanded statement."""
    if isinstance(statement, Unreadable):
        return _guessed(statement.span.text)
    if isinstance(statement, Line) and statement.target.function.text == "P":
        function, subjects, given, versus, _ = statement.target
        reads = names_within((function, subjects, versus, statement.value))
        return Dependencies((), names_within(subjects), names_within(given), reads)
    reads = names_within(statement)
    match statement:
        case Declare(names=names):
            return Dependencies(_texts(names), reads=reads)
        case Define(name):
            return Dependencies((name.text,), frozenset([name.text]), reads=reads)
        case DrawStatement(names, size):
            members = _texts(names)
            families = tuple(member.rpartition("[")[0] for member in members)
            return Dependencies(families if size else members, frozenset(members), reads=reads)
        case Block("probabilities", headings):
            return Dependencies(tabulates=names_within(headings), reads=reads)
        case Line() | Block("counts" | "joint"):
            # The totals of counts give the parents their tables.
            return Dependencies(tabulates=reads, reads=reads)
    return Dependencies(reads=reads)


def _guessed(text: str) -> Dependencies:
    """The dependencies of a statement that has no tree, from its words."""
    reads = frozenset(words_in(_CONDITION.sub(r"\1", text)))
    return Dependencies(parents=frozenset(words_in(text)) - reads, reads=reads)


def _texts(names: Iterable[Name]) -> tuple[str, ...]:
    return tuple(name.text for name in names)


def _union(parts: Sequence[Dependencies]) -> Dependencies:
    if len(parts) == 1:
        return parts[0]
    return Dependencies(
        tuple(dict.fromkeys(name for part in parts for name in part.declares)),
        frozenset(name for part in parts for name in part.tabulates),
        frozenset(name for part in parts for name in part.parents),
        frozenset(name for part in parts for name in part.reads),
    )
