"""A model that is being edited. A change either compiles or is not made."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from exactbayes.compiler.compile import Compiled, compile_model
from exactbayes.compiler.sources import open_data
from exactbayes.data.table import DataTable
from exactbayes.errors import Error, IncompleteError, QueryError, Source, Span, grouped
from exactbayes.program import read_statements
from exactbayes.repl.claims import Claim, Claims, Doomed
from exactbayes.syntax.nodes import one_line
from exactbayes.syntax.statements import Data, Query, Statement, Unreadable
from exactbayes.text import name_text, quoted, suggestion


class Passage(NamedTuple):
    """A stretch of the model's text. Comments and a file's queries are kept too, for saving."""

    text: str
    statement: Statement | None = None


class State(NamedTuple):
    passages: tuple[Passage, ...]
    compiled: Compiled


class Session:
    def __init__(self) -> None:
        self._tables: dict[Span, DataTable] = {}
        self._states = [State((), compile_model([]))]

    @property
    def compiled(self) -> Compiled:
        return self._states[-1].compiled

    @property
    def statements(self) -> list[Statement]:
        return _statements(self._states[-1].passages)

    def load(self, source: Source) -> None:
        self._commit(_passages(source))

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

        passages = self._without(claims, doomed)
        if passages and not passages[-1].text.endswith("\n"):
            passages.append(Passage("\n"))
        self._commit([*passages, Passage(statement.span.text, statement), Passage("\n")])
        return list(dict.fromkeys(replaced))

    def drop(self, what: str) -> None:
        """Remove a statement, by its number or its text, or all that is said about a name."""
        statements, network = self.statements, self.compiled.network
        claims = Claims(network.variables, statements)
        chosen = [s for n, s in enumerate(statements, 1) if what in (str(n), one_line(s.span.text))]
        name = what.removeprefix('"').removesuffix('"')
        names = [*network.variables, *network.parameters, *self.compiled.unusable]
        if chosen:
            self._commit(p for p in self._states[-1].passages if p.statement is not chosen[0])
        elif name in names:
            self._commit(self._without(claims, lambda claim: claim.subject == name))
        else:
            hint = (
                "`:show` numbers the statements"
                if what.isdigit()
                else suggestion(name, names, "names")
            )
            raise QueryError(f"there is no statement or name {name_text(name)} to drop", help=hint)

    def undo(self) -> None:
        if len(self._states) == 1:
            raise QueryError("there is nothing to undo")
        self._states.pop()

    def text(self, folder: Path) -> str:
        """The model as a file in `folder`."""
        return "".join(_moved(passage, folder) for passage in self._states[-1].passages)

    def _without(self, claims: Claims, doomed: Doomed) -> list[Passage]:
        passages: list[Passage] = []
        removed_line = False
        for passage in self._states[-1].passages:
            rest = passage.statement and claims.without(passage.statement, doomed)
            if rest is None:
                passages.append(
                    passage._replace(text=passage.text.removeprefix("\n" * removed_line))
                )
            else:
                passages += _passages(Source("<model>", rest))
            removed_line = rest == ""
        return [passage for passage in passages if passage.text]

    def _commit(self, passages: Iterable[Passage]) -> None:
        passages = tuple(passages)
        compiled = compile_model(_statements(passages), self._open)
        if faults := [error for error in compiled.errors if not isinstance(error, IncompleteError)]:
            raise grouped(faults)
        self._states.append(State(passages, compiled))

    def _open(self, statement: Data) -> DataTable:
        """A table remembers its counts, so each later entry compiles without reading it again."""
        if statement.span not in self._tables:
            self._tables[statement.span] = open_data(statement)
        return self._tables[statement.span]


def _statements(passages: Sequence[Passage]) -> list[Statement]:
    return [passage.statement for passage in passages if passage.statement]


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
