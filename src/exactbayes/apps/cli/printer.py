"""Runs queries and sends answers, notes and errors where they belong."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from exactbayes.apps.cli.progress import watching
from exactbayes.base.errors import Error, Note
from exactbayes.explain.answers import Answer
from exactbayes.inference.conditions import Conditions
from exactbayes.output.render.formats import render
from exactbayes.output.render.style import Style
from exactbayes.queries.context import Context, Setting

# The language loads on first use, since `learn` reads no model.
if TYPE_CHECKING:
    from exactbayes.language.resolve.queries import QueryStatement
    from exactbayes.program import CompiledModel, Program


class Printer:
    """The writer of a command's answers, notes and errors.

    `failed` tells whether there has been an error or a failed check.
    """

    def __init__(self, style: Style, max_work: int, out: TextIO, err: TextIO) -> None:
        self.style = style
        self.max_work = max_work
        self.failed = False
        self._out = out
        self._err = err
        # For each place that output goes to, whether its last block took several lines.
        self._was_long: dict[object, bool] = {}

    def say(self, text: str, stream: TextIO | None = None, *, apart: bool = False) -> None:
        """Print one block. One-line answers stand together; anything longer stands apart."""
        stream = stream or self._out
        is_long = apart or "\n" in text or self.style.format in ("markdown", "latex")
        place = "terminal" if stream.isatty() else stream
        needs_gap = place in self._was_long and (is_long or self._was_long[place])
        if needs_gap and not (self.style.format == "json" and stream is self._out):
            text = "\n" + text
        print(text, file=stream, flush=True)
        self._was_long[place] = is_long

    def start_afresh(self) -> None:
        """Put no blank line before the next block."""
        self._was_long.clear()

    def note(self, *notes: Note | str) -> None:
        for note in notes:
            self.say(str(Note(note) if isinstance(note, str) else note), self._err)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Print any `Error` that the block raises, and go on after the block."""
        try:
            yield
        except Error as error:
            self.failed = True
            self.say(str(error), self._err)

    def setting(self, model: "Program | CompiledModel") -> Setting:
        return model.setting(self.max_work, watching)

    def show(self, answer: Answer) -> None:
        self.say(render(answer, self.style))
        self.note(*answer.notes)
        self.failed |= answer.failed

    def ask(self, setting: Setting, query: "QueryStatement") -> None:
        from exactbayes.program import ask

        with self.reporting():
            answer = ask(setting, query)
            if answer.failed or query.mode != "require" or query.explain:
                self.show(answer)

    def posteriors(self, program: "Program", given: str) -> tuple[Conditions, list[Answer]]:
        """Every variable's posterior, under conditions written as they are after the bar."""
        from exactbayes.explain.posteriors import posterior_answers
        from exactbayes.language.resolve.queries import resolve_given
        from exactbayes.queries.posteriors import require_few_posteriors

        require_few_posteriors(program.network)
        clauses, notes = resolve_given(given, program.network)
        context = Context(self.setting(program), program.network.defaults)
        posteriors = posterior_answers(context, clauses)
        self.note(*notes, *context.notes)
        return posteriors

    def run(self, program: "Program", queries: Iterable["QueryStatement"]) -> None:
        self.note(*program.network.notes)
        setting = self.setting(program)
        for query in queries:
            self.ask(setting, query)
