"""The analysis, in a process of its own, since only a process can be stopped in mid-arithmetic."""

import asyncio
import os
import pickle
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from exactbayes.apps.editing import names
from exactbayes.apps.editing.analysis import Analysis, Finding, Reply
from exactbayes.apps.editing.completion import completions
from exactbayes.base.errors import Error, Source
from exactbayes.data.access import named_file
from exactbayes.data.table import DataTable
from exactbayes.language.resolve.data import open_data
from exactbayes.language.syntax.statements import Data, Statement
from exactbayes.program import open_include

# The offsets at which a query starts and ends, and its key.
Place = tuple[int, int, str]

_tables: dict[object, DataTable] = {}
_MOST_TABLES = 8


class Text(NamedTuple):
    """One version of a document, with the folders of a `Source`."""

    content: str
    folder: Path
    roots: tuple[Path, ...]
    version: int


def _stamp(statement: Statement) -> object:
    """What tells whether a `data` statement's file has changed. None if there is no such file."""
    if isinstance(statement, Data) and statement.path:
        with suppress(OSError, Error):
            path = named_file(statement.path.text, statement.path.span)
            status = path.stat()
            return path, status.st_mtime_ns, status.st_size
    return None


def _open(statement: Data) -> DataTable:
    """A statement's table, cached with its counts so that a keystroke need not read the file."""
    if not (stamp := _stamp(statement)):
        return open_data(statement)
    key = statement.span.text, statement.wanted, stamp
    _tables[key] = table = _tables.pop(key, None) or open_data(statement)
    for old in list(_tables)[:-_MOST_TABLES]:
        del _tables[old]
    return table


@lru_cache(4)
def _analysis(content: str, folder: Path, roots: tuple[Path, ...], version: int) -> Analysis:
    return Analysis(Source("model", content, folder, roots=roots), _open, _stamp, open_include)


def read(analysis: Analysis) -> tuple[list[Finding], list[Place]]:
    """The document's errors and notes, and the place of each query."""
    places = []
    for statement, key in analysis.questions:
        span = statement.span
        places.append((span.start, span.start + len(span.text.rstrip()), key))
    return analysis.findings, places


def reply(analysis: Analysis, place: int, seconds: float | None) -> Reply | None:
    """The reply to the query at index `place`, or None if it takes over `seconds`."""
    return analysis.reply_within(seconds, analysis.questions[place].statement)


def complete(analysis: Analysis, line: str, is_asked: bool) -> tuple[str, list[tuple[str, str]]]:
    return completions(analysis.network, line, is_asked)


def meaning(analysis: Analysis, offset: int) -> str:
    """The hover text for the name at `offset`."""
    word = names.word_at(analysis, offset)
    return names.meaning(analysis, word) if word else ""


def declaration(analysis: Analysis, offset: int) -> tuple[Path | None, str, int, int] | None:
    """Where the name at `offset` is declared: any included file, the text, a start and an end."""
    word = names.word_at(analysis, offset)
    if not word:
        return None
    span = names.declaration(analysis, word)
    return (
        (names.included_path(analysis, span), span.source.text, span.start, span.end)
        if span
        else None
    )


def rename(analysis: Analysis, offset: int, new: str) -> list[tuple[int, int, str]]:
    """The edits that rename the name at `offset`."""
    if not (word := names.word_at(analysis, offset)):
        raise Error("there is no name here")
    return [(span.start, span.end, text) for span, text in names.renamed(analysis, word, new)]


class Worker:
    """A process that runs this module's functions, one at a time. Cancelling a call ends it."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._lock = asyncio.Lock()
        self._scratch: TemporaryDirectory[str] | None = None

    async def _start(self) -> asyncio.subprocess.Process:
        """Start the process.

        If it is killed it cannot remove its copies of tables, so its temporary folder is ours.
        """
        self._scratch = TemporaryDirectory(prefix="exactbayes-", ignore_cleanup_errors=True)
        environment = {**os.environ, "TMPDIR": self._scratch.name}
        # With -P, no file in the editor's folder can stand in for a module.
        return await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", __name__, stdin=-1, stdout=-1, env=environment
        )

    async def call(self, function: Any, document: Text, *more: object) -> Any:
        async with self._lock:
            self._process = process = self._process or await self._start()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(pickle.dumps((function.__name__, tuple(document), more)))
                size = int(await process.stdout.readuntil())
                result, failure = pickle.loads(await process.stdout.readexactly(size))
            except asyncio.IncompleteReadError:
                self.stop()
                raise Error("the analysis ended early, perhaps for want of memory") from None
            except asyncio.CancelledError:
                self.stop()
                raise
        if failure:
            raise Error(failure)
        return result

    def stop(self) -> None:
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError, RuntimeError):
                self._process.kill()
        if self._scratch:
            self._scratch.cleanup()
        self._process = self._scratch = None


def _serve() -> None:
    requests, results = sys.stdin.buffer, sys.stdout.buffer
    while requests.peek(1):  # type: ignore[union-attr]
        name, document, more = pickle.load(requests)
        try:
            outcome = globals()[name](_analysis(*document), *more), ""
        except Error as error:
            outcome = None, error.message
        content = pickle.dumps(outcome)
        results.write(b"%d\n%b" % (len(content), content))
        results.flush()


if __name__ == "__main__":
    _serve()
