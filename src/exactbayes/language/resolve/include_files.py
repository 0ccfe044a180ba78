"""Finds and reads the files that a model includes, and those that they include in turn."""

import os
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from pathlib import Path

from exactbayes.base import limits
from exactbayes.base.errors import Error, ModelError, Source, each_of, grouped
from exactbayes.base.files import decoded, inputs, read_bytes
from exactbayes.base.text import quoted
from exactbayes.data.access import named_file
from exactbayes.language.expand.statements import ExpandedStatements, expand
from exactbayes.language.expand.words import stated_words, without_words
from exactbayes.language.resolve.model import read_statements
from exactbayes.language.resolve.reader import IncludedFile, Includer
from exactbayes.language.syntax.statements import Include, QueryStatement, Statement, Unreadable
from exactbayes.model.network.conditionals import Conditional
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import Unrolling
from exactbayes.numbers.arithmetic import Values

# Given a file's path, content, encoding and name, this gives its network, or None for .nb text.
NetworkReader = Callable[[Path, bytes, str | None, str], Network | None]


def read_included(statement: Include, read_network: NetworkReader) -> IncludedFile:
    """The file that an `include` names, as it is now."""
    written, including = statement.path, statement.span.source
    path = named_file(written.text, written.span)
    encoding = statement.encoding.text if statement.encoding else None
    # Its name starts as the including file's does, so a golden file holds no folder.
    start = including.folder if including.folder == Path() else Path(including.name).parent
    name = os.path.normpath(start / written.text)
    inputs.add(path)
    try:
        content = read_bytes(path)
        real = Path(os.path.realpath(path))
        if network := read_network(path, content, encoding, name):
            return IncludedFile(real, content, Source(name, ""), (), network)
        # Only the folder that really holds the file is sure to be allowed: a link's may not be.
        home = path if Path(os.path.realpath(path.parent)) == real.parent else real
        source = decoded(content, home, encoding, name, (including.folder, *including.roots))
        statements = read_statements(source)
    except Error as error:
        for fault in error.errors:
            if any("`--encoding" in hint for hint in fault.hints):
                cure = f"`include {quoted(written.text)} encoding cp1252`"
                fault.hints = [f"save it as UTF-8, or name its encoding, as in {cure}"]
        raise
    model = [part for part in statements if not isinstance(part, QueryStatement)]
    return IncludedFile(real, content, source, model, None)


def blamed_on(statement: Include, errors: Iterable[Error]) -> Error:
    """The errors of an included file, each made to point to its `include` too."""
    faults = [fault.at(statement.path.span) for error in errors for fault in error.errors]
    for fault in faults:
        if fault.span and not statement.span.holds(fault.span):
            fault.related.append((statement.span, "the file is included here"))
    return grouped(faults)


class IncludeTree:
    """All the files that some statements include, however indirectly.

    `files` gives the file of each `include`. `order` holds each file once, after those that it
    includes, with the chain of statements that first led to it.
    """

    def __init__(self, statements: Sequence[Statement], includer: Includer) -> None:
        self.files: dict[Include, IncludedFile] = {}
        self.order: dict[Path, tuple[IncludedFile, tuple[Include, ...]]] = {}
        self._includer = includer
        self._bytes = self._cells = 0
        self._add_all(statements, ())

    def paths_in(self, statements: Iterable[Statement]) -> dict[Path, Include]:
        """The files that these statements include directly."""
        return {self.files[s].path: s for s in statements if isinstance(s, Include)}

    def _add_all(self, statements: Sequence[Statement], chain: tuple[Include, ...]) -> None:
        includes = [statement for statement in statements if isinstance(statement, Include)]
        each_of(lambda statement: self._add(statement, chain), includes)

    def _add(self, statement: Include, chain: tuple[Include, ...]) -> None:
        what = "a model and its files have {} `include` statements or more"
        limits.require(len(self.files) + 1, limits.INCLUDES, what, statement.span)
        try:
            self.files[statement] = file = self._includer(statement)
            if file.path not in self.order:
                self._refuse_circle(file, (*chain, statement))
                self._count(file)
                if faults := [s.error for s in file.statements if isinstance(s, Unreadable)]:
                    raise grouped(faults)
                self._add_all(file.statements, (*chain, statement))
                self.order[file.path] = file, (*chain, statement)
        except Error as error:
            raise blamed_on(statement, [_copy_of(fault) for fault in error.errors]) from None

    def _refuse_circle(self, file: IncludedFile, chain: Sequence[Include]) -> None:
        # The first source has no path, so each is known by its text and its folder.
        for place, statement in enumerate(chain):
            source = statement.span.source
            if source.text == file.source.text and source.folder.samefile(file.source.folder):
                names = ", which includes ".join(link.path.text for link in chain[place:])
                raise ModelError(
                    f"these files make a circle: {source.name} includes {names}",
                    chain[-1].path.span,
                    "remove one `include`, and put what both need in a file of its own",
                )

    def _count(self, file: IncludedFile) -> None:
        self._bytes += len(file.content)
        what = "the included files hold {} bytes or more in all"
        limits.require(self._bytes, limits.FILE_BYTES, what, None)
        if file.network:
            tables = file.network.conditionals.values()
            self._cells += sum(len(getattr(t, "rows", ())) * t.variable.size for t in tables)
            what = "the tables have {} cells or more in all"
            limits.require(self._cells, limits.ALL_CELLS, what, None)


def _copy_of(error: Error) -> Error:
    """An error that can gain places, though the original is kept with a file that was read."""
    twin = copy(error)
    twin.related = list(error.related)
    return twin


def with_new_variables(network: Network) -> Network:
    """A file's network, with variables whose roles one model may set. The numbers are shared."""
    twins = {variable: copy(variable) for variable in network.conditionals}

    def moved(table: Conditional) -> Conditional:
        twin = copy(table)
        twin.variable = twins[table.variable]
        twin.parents = tuple(map(twins.__getitem__, table.parents))
        return twin

    shape = network.shape._replace(decimals=frozenset(twins.values()))
    return Network(map(moved, network.conditionals.values()), notes=network.notes, shape=shape)


def expand_together(
    statements: Sequence[Statement], tree: IncludeTree, values: Values, unrolling: Unrolling
) -> tuple[ExpandedStatements, dict[Path, ExpandedStatements]]:
    """The expansion of a model's own statements, and that of each file in its `tree`."""
    files = [file for file, _ in tree.order.values()]
    written, words = _without_words(statements, tree)
    known = [v for file in files if file.network for v in file.network.conditionals]
    whole = expand(written, values, unrolling, known)._replace(words=words)
    # The views of a source share its text.
    groups: dict[int, list[Statement]] = {
        id(file.source.text): [] for file in files if file.statements
    }
    rest: list[Statement] = []
    for statement in whole.statements:
        groups.get(id(statement.span.source.text), rest).append(statement)
    by_file = {
        file.path: whole._replace(statements=groups.get(id(file.source.text), [])) for file in files
    }
    return whole._replace(statements=rest), by_file


def _without_words(
    statements: Sequence[Statement], tree: IncludeTree
) -> tuple[list[Statement], dict[str, str]]:
    """The statements of every file with word parameters put in, and those parameters.

    A file gets only its own words and those that it includes, or another's could rename its states.
    """
    texts = {path: file.statements for path, (file, _) in tree.order.items()}
    everything = [*(statement for text in texts.values() for statement in text), *statements]
    if not (all_words := stated_words(everything)):
        return everything, {}
    visible: dict[Path, dict[str, str]] = {}
    result: list[Statement] = []
    for path, text in texts.items():
        visible[path] = stated_words(text)
        for inner in tree.paths_in(text):
            visible[path] |= visible[inner]
        result += without_words(text, visible[path])
    result += without_words(statements, all_words)
    # Only all the files together show that a word's name is declared twice.
    result += (s for s in without_words(everything, all_words) if isinstance(s, Unreadable))
    return result, all_words
