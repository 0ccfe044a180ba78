"""`exactbayes upgrade`."""

import re
from pathlib import Path

import click

from exactbayes.apps.cli import options
from exactbayes.apps.cli.folders import models_in
from exactbayes.apps.cli.options import PATH, printing
from exactbayes.apps.editing.upgrade import upgrade_edits
from exactbayes.base.errors import FileError, edited
from exactbayes.base.files import decoded, read_bytes, write_bytes
from exactbayes.base.text import counted, printable

_LINE_END = re.compile(r"\r\n|\r|\n")


@click.command()
@click.argument("paths", type=PATH, nargs=-1, required=True, metavar="PATH...")
@options.encoding
def upgrade(paths: tuple[Path, ...], encoding: str | None) -> None:
    """Rewrite models of an earlier version in place, so that they give the same answers.

    It changes uniform(a, b) to uniform(a..b) and nothing else, and lists the lines that it changes.

    \b
    Examples:
      exactbayes upgrade my-model.nb
      exactbayes upgrade exercises/
    """
    with printing() as printer:
        models, changed = models_in(paths), 0
        for model in models:
            with printer.reporting():
                lines = _upgrade_file(model, encoding)
                changed += bool(lines)
                for number, line in lines:
                    printer.say(printable(f"{model}:{number}: {line.strip()}"))
        printer.note(f"changed {changed:,} of {counted(len(models), 'model')}")


def _upgrade_file(path: Path, encoding: str | None) -> list[tuple[int, str]]:
    """Rewrite one file, and return the changed lines with their numbers."""
    content, codec = read_bytes(path), encoding or "utf-8"
    decoded(content, path, encoding, str(path))  # This says where a file is not text.
    old = content.decode(codec)
    new = edited(old, upgrade_edits(old))
    if new == old:
        return []
    if old.encode(codec) != content:
        raise FileError(
            f"{path} cannot be written as {codec} again without other changes",
            help="name its encoding exactly, as in utf-16-be, or save it as UTF-8",
        )
    write_bytes(path, new.encode(codec))
    pairs = enumerate(zip(_LINE_END.split(old), _LINE_END.split(new)), 1)
    return [
        (number, after.lstrip("\ufeff")) for number, (before, after) in pairs if before != after
    ]
