"""The REPL's loop and its commands."""

import sys
from collections.abc import Callable
from pathlib import Path

from exactbayes import __version__
from exactbayes.apps.cli.options import Roots
from exactbayes.apps.cli.printer import Printer
from exactbayes.apps.repl.claims import described
from exactbayes.apps.repl.entries import piped_entries
from exactbayes.apps.repl.help import help_on
from exactbayes.apps.repl.pending import PendingEntries
from exactbayes.apps.repl.session import Files, Session
from exactbayes.base.errors import Error, FileError, Note, QueryError, Source
from exactbayes.base.files import format_suffix, read_bytes, read_source, write_text
from exactbayes.base.text import nearest, printable
from exactbayes.language.resolve.model import Statement, Unreadable, read_statements
from exactbayes.language.resolve.queries import QueryStatement
from exactbayes.model.chains.folding import size_text
from exactbayes.output.network_files import MODULES, format_of
from exactbayes.program import load_program

_CHECKED_SINGLY = 100


class Repl:
    """The read-eval-print loop, whose entries are statements, queries and `:` commands."""

    def __init__(self, printer: Printer, encoding: str | None, roots: Roots) -> None:
        self._printer = printer
        self._roots = roots
        self._encoding = encoding
        self._session = Session()
        self._waiting: list[Statement] = []
        self._pending = PendingEntries(self._session)
        self._entered = 0
        self._commands: dict[str, Callable[[str], None]] = {
            "help": lambda topic: printer.say(help_on(topic)),
            "show": self._show,
            "undo": self._undo,
            "drop": self._drop,
            "decimals": self._decimals,
            "load": self._load,
            "reload": lambda _: self._load(str(self._file("", "load"))),
            "save": self._save,
            "save!": lambda name: self._save(name, force=True),
        }

    def run(self, model: Path | None) -> None:
        interactive = sys.stdin.isatty() and sys.stdout.isatty()
        entries = piped_entries()
        if interactive:
            from exactbayes.apps.repl.terminal import typed_entries

            self._printer.say(f"exactbayes {__version__}. Type :help for help.")
            entries = typed_entries(self._session, [*self._commands, "quit"])
        if model:
            self._load(str(model))
        for number, entry in enumerate(entries, 1):
            if entry.strip() in (":quit", ":q", ":exit", "quit", "exit"):
                break
            if interactive:
                self._printer.start_afresh()
            try:
                with self._printer.reporting():
                    self._take(entry, number)
                if interactive:
                    self._settle()
            except KeyboardInterrupt:
                if not interactive:
                    raise
                self._printer.say("\rStopped. The model is as it was.")
        self._settle()
        if interactive:
            self._printer.failed = False

    def _take(self, entry: str, number: int) -> None:
        command = entry.strip()
        if command.startswith(":") or command == "help":
            self._settle()
            word, _, argument = command.removeprefix(":").partition(" ")
            if word not in self._commands:
                near = nearest(word, [*self._commands, "quit"])
                hint = f"did you mean :{near}?" if near else ":help lists them"
                raise QueryError(f"there is no command :{word}", help=hint)
            self._commands[word](argument.strip())
            return
        for statement in read_statements(Source(f"<entry {number}>", entry, roots=self._roots)):
            with self._printer.reporting():
                self._statement(statement)

    def _statement(self, statement: Statement) -> None:
        if not isinstance(statement, Unreadable | QueryStatement):
            self._waiting.append(statement)
            # Compiling after every entry of a long paste or pipe would take quadratic time.
            if len(self._waiting) > (self._entered - _CHECKED_SINGLY) // 4:
                self._enter_waiting()
            return
        self._settle()
        if isinstance(statement, Unreadable):
            raise statement.error
        self._printer.ask(self._printer.setting(self._session.compiled), statement)

    def _enter_waiting(self) -> None:
        statements, self._waiting = self._waiting, []
        notes = self._session.compiled.network.notes
        self._enter(statements, is_new=True)
        while ready := self._pending.take_ready():
            self._printer.note(
                *(f"now entering `{entry.text}`" for entry in ready if not entry.error)
            )
            self._enter([entry.statement for entry in ready], is_new=False)
        self._entered += len(statements)
        self._print_notes(notes)

    def _enter(self, statements: list[Statement], is_new: bool) -> None:
        for statement, outcome in zip(statements, self._session.enter(statements)):
            with self._printer.reporting():
                if isinstance(outcome, Error):
                    if not self._pending.keep(statement, outcome):
                        raise outcome
                    continue
                if is_new:
                    self._pending.overtake(statement)
                if outcome:
                    self._printer.note(f"this replaces {described(outcome)}")

    def _settle(self) -> None:
        """Enter the waiting statements, and report the errors of those still pending.

        In a pipe, an entry may wait in silence for its names until the model is next used.
        """
        self._enter_waiting()
        for error in self._pending.unshown_errors():
            with self._printer.reporting():
                raise error

    def _print_notes(self, known: tuple[Note, ...] = ()) -> None:
        notes, old = self._session.compiled.network.notes, {note.message for note in known}
        self._printer.note(*(note for note in notes if note.message not in old))

    def _show(self, _: str) -> None:
        lines = self._session.listing()
        lines += [f"still to be given: {error.message}" for error in self._session.compiled.errors]
        lines += [f"waiting for {entry.names}: {entry.text}" for entry in self._pending.entries]
        self._printer.say("\n".join(map(printable, lines)) or "The model is empty.")

    def _undo(self, _: str) -> None:
        self._printer.note(f"undone: {self._session.undo()}")

    def _drop(self, what: str) -> None:
        if not what:
            raise QueryError("`:drop` needs a name, or a statement's number from `:show`")
        try:
            if not self._pending.drop(what):
                self._session.drop(what)
        except Error as error:
            if error.errors[0].span:
                self._printer.note("nothing is dropped, since the rest of the model needs it:")
            raise
        self._printer.note(f"dropped {what}")

    def _decimals(self, choice: str) -> None:
        style = self._printer.style
        is_on = {"on": True, "off": False, "": not style.decimals}.get(choice)
        if is_on is None:
            raise QueryError("`:decimals` takes `on` or `off`", help="alone, it switches over")
        self._printer.style = style._replace(decimals=is_on)
        self._printer.note(f"decimals are {'on' if is_on else 'off'}")

    def _file(self, name: str, command: str) -> Path:
        path = Path(name.strip("\"'")).expanduser() if name else self._session.files.last
        if path is None:
            raise FileError("no file is named yet", help=f"write `:{command} FILE.nb`")
        return path

    def _load(self, name: str) -> None:
        path = self._file(name, "load")
        if format_of(path, read_bytes(path)):
            program = load_program(path, self._encoding)
            self._printer.note(*program.network.notes)
            source = Source(f"<{path} as .nb>", program.text())
        else:
            source = read_source(path, self._encoding, self._roots)
        self._session.load(source, Files(path, {path.resolve(): read_bytes(path)}))
        self._pending.entries.clear()
        self._printer.note(f"loaded {path}, with {size_text(self._session.compiled.network)}")
        self._print_notes()

    def _save(self, name: str, force: bool = False) -> None:
        path, files = self._file(name, "save"), self._session.files
        if format_suffix(path) in MODULES or path.suffix == ".gz":
            raise FileError(
                "`:save` writes .nb text",
                help="name a .nb file; `exactbayes convert` makes the others",
            )
        if (
            not force
            and path.is_file()
            and read_bytes(path) not in (b"", files.seen.get(path.resolve()))
        ):
            message = f"{path} holds text that this model did not come from"
            raise FileError(message, help=f"`:save! {path}` replaces it")
        text = self._session.text(path.parent)
        write_text(path, text)
        files.last, files.seen[path.resolve()] = path, text.encode()
        self._printer.note(f"saved {path}")
