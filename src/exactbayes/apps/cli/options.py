"""Options that several commands share."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast
from unicodedata import normalize

import click
from click.core import ParameterSource

from exactbayes.apps.cli.printer import Printer
from exactbayes.base import limits
from exactbayes.base.errors import LimitError
from exactbayes.base.files import STDIN, STDOUT, inputs
from exactbayes.base.languages import ENGLISH, in_language, languages
from exactbayes.data.access import allowed_roots
from exactbayes.numbers.arithmetic import decimal_value
from exactbayes.output.render.style import FORMATS, Style

Roots: TypeAlias = Sequence[Path]
F = TypeVar("F", bound=Callable[..., Any])


class _PathOrStream(click.Path):
    """A path argument for which `-` means a standard stream.

    `-` is told apart here, since a `Path` would make the same of `./-`.
    """

    def __init__(self, stream: Path) -> None:
        super().__init__(path_type=Path, readable=False, allow_dash=True)
        self._stream = stream

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = self._stream if value == "-" else super().convert(value, param, ctx)
        if path == STDIN and ctx:
            if STDIN.name in ctx.meta:
                self.fail("standard input can be read only once", param, ctx)
            ctx.meta[STDIN.name] = True
        return path


PATH = click.Path(path_type=Path, readable=False)
INPUT, OUTPUT = _PathOrStream(STDIN), _PathOrStream(STDOUT)


def _work(text: str) -> int:
    value = decimal_value(str(text).replace(",", "").replace("_", ""))
    if value is None or value < 1:
        raise ValueError("write a positive number, such as 5000000000 or 5e9")
    return int(value)


encoding = click.option("--encoding", metavar="NAME", help="The file's encoding, if not UTF-8.")
root = click.option(
    "--root",
    "roots",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    callback=lambda _, __, folders: allowed_roots(folders),
    metavar="FOLDER",
    help="Let models read data under this folder too.",
)
max_work = click.option(
    "--max-work",
    type=_work,
    metavar="N",
    default=str(limits.WORK),
    help=f"Refuse a query that needs more work than this.  [default: {limits.WORK:,}]",
)
digits = click.option(
    "--digits",
    type=click.IntRange(0, limits.SHOWN_DIGITS),
    metavar="N",
    default=6,
    show_default=True,
    help="Decimal places.",
)
force = click.option(
    "--force", is_flag=True, help="Replace a file that someone else wrote or edited."
)
exact = click.option("--exact", is_flag=True, help="Write fractions whole, however long.")
decimals = click.option(
    "--decimals", is_flag=True, help="Write rounded numbers, without their fractions."
)
format = click.option(
    "--format", type=click.Choice(FORMATS), default="text", show_default=True, help="How to write."
)
standalone = click.option(
    "--standalone", is_flag=True, help="Write a whole LaTeX document. Implies --format latex."
)


def language(command: F) -> F:
    """The option `--language`. The command runs in that language, and takes no argument for it."""

    @wraps(command)
    def translating(*arguments: Any, language: str, **choices: Any) -> Any:
        # JSON is read by programs.
        with in_language(ENGLISH if choices.get("format") == "json" else language):
            return command(*arguments, **choices)

    option = click.option(
        "--language",
        type=click.Choice(languages(), case_sensitive=False),
        default=ENGLISH,
        show_default=True,
        help="The language to write in. Errors, notes and JSON stay in English.",
    )
    return cast(F, option(translating))


def answering(command: F) -> F:
    """The options of a command that prints answers."""
    for option in (max_work, root, encoding, language, exact, decimals, digits, format):
        command = option(command)
    return command


@contextmanager
def printing(
    max_work: int = limits.WORK, standalone: bool = False, **choices: Any
) -> Iterator[Printer]:
    """Yield a command's printer, and then exit with status 1 if anything failed, or else 0."""
    inputs.clear()
    style = Style(**choices, bars=sys.stdout.isatty())
    if style.exact and style.decimals:
        raise click.UsageError("give --exact or --decimals, but not both")
    body = io.StringIO()
    printer = Printer(
        style._replace(format="latex", is_whole=True) if standalone else style,
        max_work,
        body if standalone else sys.stdout,
        sys.stderr,
    )
    if standalone and style.format not in ("text", "latex"):
        printer.note(f"--standalone writes LaTeX, so --format {style.format} does nothing")
    if style.decimals and printer.style.format == "json":
        printer.note("in JSON, `value` stays exact under --decimals; `decimal` is the rounded one")
    with printer.reporting():
        try:
            yield printer
        except MemoryError:
            raise LimitError(
                "this needs more memory than there is", help="ask for less at once"
            ) from None
    if standalone:
        from exactbayes.output.render.documents import document, engine_advice

        print(text := document(body.getvalue()), end="")
        printer.note(*engine_advice(text))
    sys.stdout.flush()
    sys.exit(int(printer.failed))


def wrote(output: Path, what: str = "") -> list[str]:
    """A note that a file was written, or none for standard output."""
    return [] if output == STDOUT else [f"wrote {what}{output}"]


def unheeded_format(output: Path, chosen: str, written: str) -> list[str]:
    """A note, if `--format` was given and a file's ending overruled it."""
    source = click.get_current_context().get_parameter_source("chosen")
    if chosen != written and source is ParameterSource.COMMANDLINE:
        return [f"--format is for standard output; the ending of {output} chose instead"]
    return []


def as_typed(argument: str) -> str:
    """An argument's text, which an ASCII locale would have garbled."""
    return normalize("NFC", os.fsencode(argument).decode(errors="replace"))
