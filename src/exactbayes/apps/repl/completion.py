"""Completion at the prompt: commands and paths, and else what an editor would offer."""

import re
from collections.abc import Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from exactbayes.apps.editing.completion import completions
from exactbayes.apps.repl.session import Session


class ModelCompleter(Completer):
    """Completes commands, file paths, and the names of the session's model."""

    def __init__(self, session: Session, commands: Iterable[str]) -> None:
        self._session = session
        self._commands = [f":{command}" for command in commands]

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        word = line = document.current_line_before_cursor
        if path := re.match(r":(?:load|save!?)\s+(.*)", line):
            yield from PathCompleter(expanduser=True).get_completions(Document(path[1]), event)
            return
        if re.fullmatch(r":\w*", line):
            choices = [
                (command, "command")
                for command in self._commands
                if command.startswith(line) and command != line
            ]
        else:
            network = self._session.compiled.network
            word, choices = completions(network, line, event.completion_requested)
        yield from (Completion(choice, -len(word), display_meta=kind) for choice, kind in choices)
