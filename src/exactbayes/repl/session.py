"""A model that is being edited. A change either compiles or is not made."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from exactbayes.compiler.compile import Compiled, compile_model
from exactbayes.compiler.sources import open_data
from exactbayes.data.table import DataTable
from exactbayes.errors import Error, IncompleteError, QueryError, Source, Span, grouped
from exactbayes.program import read_statements
from exactbayes.repl.claims import Claim, Claims, Doomed
from exactbayes.syntax.nodes import one_line
from exactbayes.syntax.statements import Data, Declare, Query, Statement, Unreadable
from exactbayes.text import name_text, quoted, suggestion


class Passage(NamedTuple):
    """A stretch of the model's text. Comments and a file's queries are kept too, for saving."""

    text: str
    statement: Statement | None = None


@dataclass
class Files:
    """Where one model was last loaded or saved, and what each of its files then held."""

    last: Path | None = None
    seen: dict[Path, bytes] = field(default_factory=dict)


class State(NamedTuple):
    """`change` says what led here. Only loading gives other `files`, so undoing it does too."""

    passages: tuple[Passage, ...]
    compiled: Compiled
    files: Files
    change: str = ""


class Session:
    def __init__(self) -> None:
        self._tables: dict[Span, DataTable] = {}
        self._states = [State((), compile_model([]), Files())]

    @property
    def compiled(self) -> Compiled:
        return self._states[-1].compiled

    @property
    def statements(self) -> list[Statement]:
        return _statements(self._states[-1].passages)

    @property
    def files(self) -> Files:
        return self._states[-1].files

    def load(self, source: Source, files: Files) -> None:
        self._commit(_passages(source), f"loading {files.last}", files)

    def enter(self, statement: Statement) -> list[Claim]:
        """Add a statement, and return what it replaces."""
        claims = Claims(self.compiled.network.variables, self.statements)
        new: dict[str, list[Claim]] = {}
        for claim in claims.restated_by(statement):
            new.setdefault(claim.subject, []).append(claim)
        replaced: list[Claim] = []

        def doomed(old: Claim) -> bool:
            if found := any(claim.replaces(old) for claim in new.get(old.subject, ())):
                replaced.append(old._replace(state=None))
            return found

        parts = _parted(self._states[-1].passages, statement, claims)
        before, after = (_without(part, claims, doomed) for part in parts)
        if before and not before[-1].text.endswith("\n"):
            before.append(Passage("\n"))
        entry = [Passage(statement.span.text, statement), Passage("\n")]
        self._commit([*before, *entry, *after], f"`{one_line(statement.span.text)[:60]}`")
        return list(dict.fromkeys(replaced))

    def drop(self, what: str) -> None:
        """Remove a statement, by its number or its text, or all that is said about a name."""
        statements, network = self.statements, self.compiled.network
        claims = Claims(network.variables, statements)
        chosen = [s for n, s in enumerate(statements, 1) if what in (str(n), one_line(s.span.text))]
        name = what.removeprefix('"').removesuffix('"')
        names = [*network.variables, *network.parameters, *self.compiled.unusable]
        passages, change = self._states[-1].passages, f"dropping {what}"
        if chosen:
            self._commit((p for p in passages if p.statement is not chosen[0]), change)
        elif name in names:
            self._commit(_without(passages, claims, lambda claim: claim.subject == name), change)
        else:
            hint = (
                "`:show` numbers the statements"
                if what.isdigit()
                else suggestion(name, names, "names")
            )
            raise QueryError(f"there is no statement or name {name_text(name)} to drop", help=hint)

    def undo(self) -> str:
        """Take back the last change, and say what it was."""
        if len(self._states) == 1:
            raise QueryError("there is nothing to undo")
        return self._states.pop().change

    def text(self, folder: Path) -> str:
        """The model as a file in `folder`."""
        return "".join(_moved(passage, folder) for passage in self._states[-1].passages)

    def _commit(self, passages: Iterable[Passage], change: str, files: Files | None = None) -> None:
        passages = tuple(passages)
        compiled = compile_model(_statements(passages), self._open)
        if faults := [error for error in compiled.errors if not isinstance(error, IncompleteError)]:
            raise grouped(faults)
        self._states.append(State(passages, compiled, files or self.files, change))

    def _open(self, statement: Data) -> DataTable:
        """A table remembers its counts, so each later entry compiles without reading it again."""
        if statement.span not in self._tables:
            self._tables[statement.span] = open_data(statement)
        return self._tables[statement.span]


def _statements(passages: Sequence[Passage]) -> list[Statement]:
    return [passage.statement for passage in passages if passage.statement]


def _parted(
    passages: Sequence[Passage], new: Statement, claims: Claims
) -> tuple[Sequence[Passage], Sequence[Passage]]:
    """What goes before and after `new`. The chain rule needs a declaration to keep its place."""
    restated = {name.text for name in new.names} if isinstance(new, Declare) else set()
    for index, passage in enumerate(passages):
        if isinstance(passage.statement, Declare):
            names = [name.text for name in passage.statement.names]
            if restated.intersection(names):
                earlier = set(takewhile(lambda name: name not in restated, names))
                first = _without([passage], claims, lambda claim: claim.subject not in earlier)  # noqa: B023
                rest = _without([passage], claims, lambda claim: claim.subject in earlier)  # noqa: B023
                return [*passages[:index], *first], [*rest, *passages[index + 1 :]]
    return passages, []


def _without(passages: Sequence[Passage], claims: Claims, doomed: Doomed) -> list[Passage]:
    kept: list[Passage] = []
    rest = None
    for passage in passages:
        # A statement that has gone takes the rest of its line with it.
        text = re.sub(r"^[ \t]*(#.*)?\n", "", passage.text) if rest == "" else passage.text
        rest = passage.statement and claims.without(passage.statement, doomed)
        kept += (
            [passage._replace(text=text)] if rest is None else _passages(Source("<model>", rest))
        )
    return [passage for passage in kept if passage.text]


def _passages(source: Source) -> list[Passage]:
    passages, position, errors = [], 0, list[Error]()
    for statement in read_statements(source):
        if isinstance(statement, Unreadable):
            errors.append(statement.error)
        elif not isinstance(statement, Query):
            span = statement.span
            passages += [Passage(source.text[position : span.start]), Passage(span.text, statement)]
            position = span.end
    if errors:
        raise grouped(errors)
    return [passage for passage in [*passages, Passage(source.text[position:])] if passage.text]


def _moved(passage: Passage, folder: Path) -> str:
    """A data file's path is relative to the model, so it changes with the model's folder."""
    statement = passage.statement
    if not (isinstance(statement, Data) and statement.path):
        return passage.text
    path, home = statement.path, statement.span.source.folder
    if Path(path.text).is_absolute() or home.resolve() == folder.resolve():
        return passage.text
    moved = Path(os.path.relpath((home / path.text).resolve(), folder.resolve())).as_posix()
    return passage.text.replace(path.span.text, quoted(moved), 1)
