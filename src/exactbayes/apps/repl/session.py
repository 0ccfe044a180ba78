"""A model that is being edited. A change either compiles or is not made."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from exactbayes.apps.repl.claims import DECLARATION, Claim, RowsToRemove, wholly
from exactbayes.apps.repl.conditions import Condition
from exactbayes.apps.repl.extending import IncrementalCompiler
from exactbayes.apps.repl.restating import Claims
from exactbayes.base.errors import (
    Error,
    IncompleteError,
    LimitError,
    QueryError,
    Source,
    Span,
    grouped,
)
from exactbayes.base.text import family_of, name_text, quoted, suggestion
from exactbayes.data.table import DataTable
from exactbayes.language.expand.statements import expand
from exactbayes.language.resolve.data import open_data
from exactbayes.language.resolve.dependencies import DependencyRecord
from exactbayes.language.resolve.model import read_statements
from exactbayes.language.resolve.queries import read_query
from exactbayes.language.resolve.reader import IncludedFile
from exactbayes.language.resolve.truths import gives_one_probability
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import (
    Block,
    Data,
    Declare,
    Depends,
    DrawStatement,
    Include,
    Line,
    Param,
    QueryStatement,
    Statement,
    Unreadable,
)
from exactbayes.model.network.conditionals import UnfinishedTable
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number
from exactbayes.program import CompiledModel, compile_statements, open_include
from exactbayes.queries.context import Context


class TextSegment(NamedTuple):
    """A stretch of the model's text. Comments and a file's queries are kept too, for saving."""

    text: str
    statement: Statement | None = None


@dataclass
class Files:
    """Where one model was last loaded or saved, and what each of its files then held."""

    last: Path | None = None
    seen: dict[Path, bytes] = field(default_factory=dict)


class Change(NamedTuple):
    """How to take a change back: the passages that stood from `start` on, and the files."""

    description: str
    start: int
    passages: Sequence[TextSegment]
    files: Files


class _Restatement:
    """The `claims` of a new statement, by subject, and the earlier ones that it has `replaced`."""

    def __init__(self, claims: Iterable[Claim]) -> None:
        self.claims = _by_subject(claims)
        self.replaced: list[Claim] = []

    def rows_to_remove(self, old: Claim) -> list[Condition]:
        """The rows of `old` that are restated. They are noted in `replaced`."""
        rows = self._overlaps(old)
        self.replaced.extend(old._replace(state=None, row=row or old.row) for row in rows)
        return rows

    def shared_rows(self, old: Claim) -> list[Condition]:
        """The rows of `old` in which any cell is restated."""
        return self._overlaps(old._replace(state=None))

    def _overlaps(self, old: Claim) -> list[Condition]:
        overlaps = (claim.overlap(old) for claim in self.claims.get(old.subject, ()))
        return [rows for rows in overlaps if rows is not None]


class Session:
    """The model at the prompt: its text, its compiled form, and the changes that can be undone."""

    def __init__(self) -> None:
        self.compiled = compile_statements([])
        self._compiler = IncrementalCompiler(
            partial(compile_statements, opener=self._open, includer=self._include)
        )
        self.files = Files()
        self._passages: list[TextSegment] = []
        self._changes: list[Change] = []
        self._tables: dict[Span, DataTable] = {}
        self._included: dict[Include, IncludedFile] = {}
        self._variables: dict[str, Variable] = {}
        self._values: dict[str, Number] = {}

    def __iter__(self) -> Iterator[Statement]:
        return (passage.statement for passage in self._passages if passage.statement)

    def load(self, source: Source, files: Files) -> None:
        with self._checking():
            self._change(f"loading {files.last}", _passages(source))
            self.files = files

    def enter(self, statements: Sequence[Statement]) -> Iterator[list[Claim] | Error]:
        """Add statements, and give what each replaces, or why it is refused.

        They are compiled together, and in halves only if there is a fault among them.
        """
        try:
            with self._checking():
                replaced = list(map(self._add, statements))
        except Error as error:
            if len(statements) == 1:
                yield self._as_test(statements[0]) or error
                return
            yield from self.enter(statements[: len(statements) // 2])
            yield from self.enter(statements[len(statements) // 2 :])
        else:
            yield from replaced

    def _as_test(self, line: Statement) -> Error | None:
        """An error that suggests `check`, if the line seems to be an answer to test.

        Such a line gives one number, restates nothing, and is about a finished table.
        """
        if not (isinstance(line, Line) and gives_one_probability(line)):
            return None
        network, text = self.compiled.network, one_line(line.span)
        subjects = (self._variables.get(claim.subject) for claim in self.claim_reader().of(line))
        tables = (network.conditionals[variable] for variable in subjects if variable)
        if self._restates(line) or network.knowledge or self._is_about_included(line):
            return None
        if any(isinstance(table, UnfinishedTable) for table in tables):
            return None
        try:
            self.compiled.resolve(read_query(f"check {text}"))
        except Error:
            return None
        message = f"`P(...) = NUMBER` defines; to test an answer, write `check {text}`"
        return QueryError(message, help=self._advice_on_parents(line))

    def _is_about_included(self, line: Line) -> bool:
        """Whether a line gives a number to a variable that no entry declares."""
        subjects = {claim.subject for claim in self.claim_reader().of(line)}
        return bool(self.compiled.files) and subjects.isdisjoint(self._claims)

    def _advice_on_parents(self, line: Line) -> str | None:
        """A hint for a line that names only some parents, since it may have been meant as rows."""
        for claim in self.claim_reader().of(line):
            variable = self._variables.get(claim.subject)
            parents = self.compiled.network.parents.get(variable, ()) if variable else ()
            unnamed = [str(parent) for parent in parents if parent.name not in claim.parents]
            if unnamed and 0 < len(claim.parents) == len(parents) - len(unnamed):
                return f"to restate these rows, add {', '.join(unnamed)} to the condition"
        return None

    def claim_reader(self) -> Claims:
        """A reader of statements' claims, in the light of the model as it stands."""
        return Claims(self._variables, self._values, self.compiled.network, self)

    def declares(self, name: str) -> bool:
        network, unusable = self.compiled.network, self.compiled.unusable
        groups = (network.variables, network.parameters, unusable, self._definitions_of_all_steps)
        return any(name in names for names in groups)

    @property
    def _definitions_of_all_steps(self) -> Collection[str]:
        timeline = self.compiled.network.shape.timeline
        return timeline.definitions if timeline else ()

    def _restates(self, statement: Statement) -> bool:
        new = self.claim_reader().restated_by(statement)
        return any(
            claim.replaces(old) for claim in new for old in self._claims.get(claim.subject, ())
        )

    def _add(self, statement: Statement) -> list[Claim]:
        """Add a statement, and return the claims that it replaces."""
        claims = self.claim_reader()
        restatement = _Restatement(claims.restated_by(statement))
        # Data and parents change how earlier statements are read.
        if isinstance(statement, Data | Depends) or self._overlapped_claims(restatement):
            self._insert_replacing(statement, restatement, claims)
        else:
            self._append(statement, claims)
        if isinstance(statement, Declare | Param | Include):
            network = compile_statements([statement], self._open, includer=self._include).network
            self._variables |= network.variables
            self._values |= network.defaults
        return list(dict.fromkeys(restatement.replaced))

    def _overlapped_claims(self, restatement: _Restatement) -> list[Claim]:
        """The earlier claims that lose rows. All are tried, so that each is noted as replaced."""
        earlier = (old for subject in restatement.claims for old in self._claims.get(subject, ()))
        return [old for old in earlier if restatement.rows_to_remove(old)]

    def _insert_replacing(
        self, statement: Statement, restatement: _Restatement, claims: Claims
    ) -> None:
        """Rewrite the model with this statement in it, and without what the statement restates."""
        to_remove = restatement.rows_to_remove
        # A draw or a joint density goes whole, which may take more variables than were restated.
        for earlier in filter(_goes_whole, self):
            if claims.without(earlier, to_remove) is not None:
                restatement.replaced += claims.of(earlier)
        redeclares = any(claim.kind == DECLARATION for claim in restatement.replaced)
        parts = _parted(self._passages, statement, claims) if redeclares else (self._passages, [])
        claims.tables.cuts = restatement.shared_rows
        before, after = (_without(part, claims, to_remove) for part in parts)
        passages = [*before, *_line_end(before), *_segments_of(statement), *after]
        self._change(_description(statement), passages)

    def _append(self, statement: Statement, claims: Claims) -> None:
        """Add a statement that restates nothing, without reading the earlier ones again."""
        for claim in claims.of(statement):
            self._claims.setdefault(claim.subject, []).append(claim)
        self._changes.append(Change(_description(statement), len(self._passages), (), self.files))
        self._passages += [*_line_end(self._passages), *_segments_of(statement)]

    @cached_property
    def _claims(self) -> dict[str, list[Claim]]:
        """All that is said so far, so that an entry that restates nothing need not reread it."""
        claims = self.claim_reader()
        return _by_subject(claim for statement in self for claim in claims.of(statement))

    def drop(self, what: str) -> None:
        """Remove a statement, by its number or its text, or all that is said about a name."""
        network = self.compiled.network
        chosen = [s for n, s in enumerate(self, 1) if what in (str(n), one_line(s.span))]
        name = what.removeprefix('"').removesuffix('"')
        names = [*network.variables, *network.parameters, *self.compiled.unusable]
        names += [*network.shape.families, *self._definitions_of_all_steps]
        if chosen:
            kept = [passage for passage in self._passages if passage.statement is not chosen[0]]
        elif name in names:
            kept = _without(
                self._passages,
                self.claim_reader(),
                wholly(lambda claim: name in (claim.subject, family_of(claim.subject)[0])),
            )
            if self.compiled.files and kept == self._passages:
                hint = "drop the `include` by its number, which `:show` gives"
                raise QueryError(f"{name_text(name)} comes from an included file", help=hint)
        else:
            hint = (
                "`:show` numbers the statements"
                if what.isdigit()
                else suggestion(name, names, "names")
            )
            raise QueryError(f"there is no statement or name {name_text(name)} to drop", help=hint)
        with self._checking():
            self._change(f"dropping {what}", kept)

    def undo(self) -> str:
        """Take back the last change, and say what it was."""
        if not self._changes:
            raise QueryError("there is nothing to undo")
        description = self._take_back()
        self._adopt(self._compile())
        return description

    def listing(self) -> list[str]:
        """The lines that `:show` prints, with each statement numbered."""
        return [
            f"{'' if index else number:>3}  {line}"
            for number, statement in enumerate(self, 1)
            for index, line in enumerate(statement.span.text.split("\n"))
        ]

    def text(self, folder: Path) -> str:
        """The model as a file in `folder`."""
        return "".join(_moved(passage, folder) for passage in self._passages)

    def _change(self, description: str, passages: list[TextSegment]) -> None:
        self._changes.append(Change(description, 0, self._passages, self.files))
        self._passages = passages
        vars(self).pop("_claims", None)

    def _take_back(self) -> str:
        description, start, passages, self.files = self._changes.pop()
        self._passages[start:] = passages
        vars(self).pop("_claims", None)
        return description

    @contextmanager
    def _checking(self) -> Iterator[None]:
        """The changes made within stand only if the model then has no fault."""
        earlier, compiled = len(self._changes), self.compiled
        try:
            yield
            changed = self._compile()
            if faults := [e for e in changed.errors if not isinstance(e, IncompleteError)]:
                raise grouped(faults)
            _require_valid_densities(changed)
            earlier, compiled = len(self._changes), changed
        finally:
            while len(self._changes) > earlier:
                self._take_back()
            self._adopt(compiled)

    def _adopt(self, compiled: CompiledModel) -> None:
        self.compiled, self._variables = compiled, dict(compiled.network.variables)
        self._values = dict(compiled.network.defaults)

    def _compile(self) -> CompiledModel:
        return self._compiler.compile(list(self))

    def _include(self, statement: Include) -> IncludedFile:
        """The file as it was when its `include` was entered. Entering that again rereads it."""
        if statement not in self._included:
            self._included[statement] = open_include(statement)
        return self._included[statement]

    def _open(self, statement: Data) -> DataTable:
        """The data, opened once. It remembers its counts, so later entries need not read it."""
        if statement.span not in self._tables:
            self._tables[statement.span] = open_data(statement)
        return self._tables[statement.span]


def _goes_whole(statement: Statement) -> bool:
    is_joint = isinstance(statement, Declare) and statement.is_joint
    return is_joint or isinstance(statement, DrawStatement)


def _require_valid_densities(compiled: CompiledModel) -> None:
    """Refuse a density that is negative or does not total 1, which would spoil every query.

    What only stands in the way of checking is left for a query to report.
    """
    if compiled.network.has_densities:
        with suppress(IncompleteError, LimitError, QueryError):
            Context(compiled.setting(), compiled.network.defaults)


def _by_subject(claims: Iterable[Claim]) -> dict[str, list[Claim]]:
    groups: dict[str, list[Claim]] = {}
    for claim in claims:
        groups.setdefault(claim.subject, []).append(claim)
    return groups


def _description(statement: Statement) -> str:
    return f"`{one_line(statement.span)[:60]}`"


def _segments_of(statement: Statement) -> list[TextSegment]:
    return [TextSegment(statement.span.text, statement), TextSegment("\n")]


def _line_end(passages: Sequence[TextSegment]) -> list[TextSegment]:
    return [TextSegment("\n")] if passages and not passages[-1].text.endswith("\n") else []


def _parted(
    passages: Sequence[TextSegment], new: Statement, claims: Claims
) -> tuple[Sequence[TextSegment], Sequence[TextSegment]]:
    """What goes before and after `new`. The chain rule needs a declaration to keep its place."""
    # Entries are compiled together afterwards, so the model's last record may lack some of these.
    statements = [passage.statement for passage in passages if passage.statement]
    declarations = [
        statement for statement in statements if not isinstance(statement, Line | Block)
    ]
    record = DependencyRecord(expand([*declarations, new], {}).statements)
    restated = set(record.of(new).declares)
    if not restated:
        return passages, []
    for index, passage in enumerate(passages):
        names = record.of(passage.statement).declares if passage.statement else ()
        if restated.intersection(names):
            earlier = set(takewhile(lambda name: name not in restated, names))
            first = _without([passage], claims, wholly(lambda c: c.subject not in earlier), True)  # noqa: B023
            rest = _without([passage], claims, wholly(lambda c: c.subject in earlier))  # noqa: B023
            return [*passages[:index], *first], [*rest, *passages[index + 1 :]]
    return passages, []


def _without(
    passages: Sequence[TextSegment], claims: Claims, to_remove: RowsToRemove, closed: bool = False
) -> list[TextSegment]:
    kept: list[TextSegment] = []
    rest = None
    for passage in passages:
        # A statement that has gone takes the rest of its line with it.
        text = re.sub(r"^[ \t]*(#.*)?\n", "", passage.text) if rest == "" else passage.text
        rest = claims.without(passage.statement, to_remove, closed) if passage.statement else None
        if rest is None:
            kept.append(passage._replace(text=text))
        else:
            kept += _passages(Source("<model>", rest))
    return [passage for passage in kept if passage.text]


def _passages(source: Source) -> list[TextSegment]:
    passages, position, errors = [], 0, list[Error]()
    for statement in read_statements(source):
        if isinstance(statement, Unreadable):
            errors.append(statement.error)
        elif not isinstance(statement, QueryStatement):
            span = statement.span
            passages += [
                TextSegment(source.text[position : span.start]),
                TextSegment(span.text, statement),
            ]
            position = span.end
    if errors:
        raise grouped(errors)
    return [passage for passage in [*passages, TextSegment(source.text[position:])] if passage.text]


def _moved(passage: TextSegment, folder: Path) -> str:
    """The passage's text for a model in `folder`, to which the paths in it are relative."""
    statement = passage.statement
    if not (isinstance(statement, Data | Include) and statement.path):
        return passage.text
    path, home = statement.path, statement.span.source.folder
    if Path(path.text).is_absolute() or home.resolve() == folder.resolve():
        return passage.text
    moved = Path(os.path.relpath((home / path.text).resolve(), folder.resolve())).as_posix()
    return passage.text.replace(path.span.text, quoted(moved), 1)
