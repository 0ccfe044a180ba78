"""Entries that came before the declaration of a name that they use."""

from collections.abc import Iterator
from dataclasses import dataclass

from exactbayes.apps.repl.claims import Claim
from exactbayes.apps.repl.session import Session
from exactbayes.base.errors import Error, UndeclaredError
from exactbayes.base.text import listed, name_text
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import Statement


@dataclass(eq=False)
class PendingEntry:
    """A statement that waits for the `missing` names. `error` is None once it has been shown."""

    statement: Statement
    claims: list[Claim]
    missing: list[str]
    error: Error | None

    @property
    def text(self) -> str:
        return one_line(self.statement.span)

    @property
    def names(self) -> str:
        return listed(map(name_text, self.missing))


class PendingEntries:
    """The entries of a session that wait for a declaration."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.entries: list[PendingEntry] = []

    def keep(self, statement: Statement, error: Error) -> bool:
        """Whether declarations would cure all of the error, so that the statement waits."""
        names = [fault.name for fault in error.errors if isinstance(fault, UndeclaredError)]
        if len(names) < len(error.errors) or any(map(self._session.declares, names)):
            return False
        claims = self._session.claim_reader().of(statement)
        self.entries.append(PendingEntry(statement, claims, list(dict.fromkeys(names)), error))
        return True

    def overtake(self, later: Statement) -> None:
        """Forget what a later entry restates."""
        new = self._session.claim_reader().restated_by(later) if self.entries else []
        subjects = {claim.subject for claim in new}
        self.entries = [
            entry
            for entry in self.entries
            if not any(n.replaces(c) for c in entry.claims if c.subject in subjects for n in new)
        ]

    def drop(self, name: str) -> bool:
        """Forget what waits for `name`, and say whether anything did."""
        before, self.entries = self.entries, [e for e in self.entries if name not in e.missing]
        return len(self.entries) < len(before)

    def take_ready(self) -> list[PendingEntry]:
        ready = dict.fromkeys(
            e for e in self.entries if all(map(self._session.declares, e.missing))
        )
        self.entries = [entry for entry in self.entries if entry not in ready]
        return list(ready)

    def unshown_errors(self) -> Iterator[Error]:
        for entry in self.entries:
            if error := entry.error:
                entry.error = None
                error.errors[-1].hints.append(f"this entry waits until you declare {entry.names}")
                yield error
