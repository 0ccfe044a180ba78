"""The prompt: history, completion, highlighting and entries of several lines."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style

from exactbayes.apps.repl.completion import ModelCompleter
from exactbayes.apps.repl.session import Session
from exactbayes.base.text import printable
from exactbayes.language.syntax.scanner import is_unfinished
from exactbayes.model.chains.folding import size_text
from exactbayes.output.render.lexer import NbLexer

# The terminal's own sixteen colours suit both light and dark backgrounds.
_STYLE = {
    "pygments.keyword": "ansiblue bold",
    "pygments.operator.word": "ansiblue nobold",
    "pygments.name.builtin": "ansimagenta",
    "pygments.literal.number": "ansicyan",
    "pygments.literal.string": "ansigreen",
    "pygments.comment": "ansibrightblack",
    "bottom-toolbar": "noreverse ansibrightblack",
}


def typed_entries(session: Session, commands: Iterable[str]) -> Iterator[str]:
    keys = KeyBindings()

    @keys.add("enter")
    def _(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_unfinished(buffer.text) and not buffer.text.startswith(":"):
            buffer.insert_text("\n  ")
        else:
            buffer.validate_and_handle()

    @keys.add("}")
    def _(event: KeyPressEvent) -> None:
        before = event.current_buffer.document.current_line_before_cursor
        if before.isspace():
            event.current_buffer.delete_before_cursor(len(before))
        event.current_buffer.insert_text("}")

    prompt: PromptSession[str] = PromptSession(
        "nb> ",
        multiline=True,
        prompt_continuation="... ",
        key_bindings=keys,
        history=_history(),
        completer=ModelCompleter(session, commands),
        lexer=PygmentsLexer(NbLexer),
        style=Style.from_dict(_STYLE),
        include_default_pygments_style=False,
        bottom_toolbar=lambda: _status(session, prompt.default_buffer.text),
        reserve_space_for_menu=4,
    )
    while True:
        try:
            yield prompt.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _history() -> History:
    path = Path(click.get_app_dir("exactbayes"), "history")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)


def _status(session: Session, typed: str) -> str:
    if "\n" in typed and is_unfinished(typed):
        return "A bracket is open. Close it and press Enter, or press Ctrl-C to start again."
    network, errors = session.compiled.network, session.compiled.errors
    if errors:
        return printable(f"Still to be given: {errors[0].message}")
    return f"{size_text(network)}. Tab completes; :help helps; Ctrl-D leaves."
