"""`exactbayes sheet`."""

import re
from collections.abc import Container, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, get_args

import click

from exactbayes.apps.cli import options
from exactbayes.apps.cli.options import PATH, Roots, printing
from exactbayes.apps.cli.outputs import require_replaceable, write_marked, write_output
from exactbayes.apps.sheets.figures import Figure
from exactbayes.apps.sheets.latex import as_pdfs
from exactbayes.apps.sheets.parts import PosedProblem
from exactbayes.apps.sheets.problems import Problem
from exactbayes.apps.sheets.sheet import DEFAULT_SPACE, Sheet, Show, key_of, sheet_of, version
from exactbayes.apps.sheets.variants import variants as variants_of
from exactbayes.base import limits
from exactbayes.base.errors import FileError, each_of
from exactbayes.base.files import inputs, read_source
from exactbayes.base.text import counted, listed
from exactbayes.model.derivation import words
from exactbayes.output.render.documents import engine_advice
from exactbayes.output.render.style import Style

_FORMATS = {".html": "html", ".tex": "latex", ".md": "markdown", ".pdf": "latex"}
_PLATFORMS = {".xml": "moodle", ".zip": "canvas"}
_OTHER_ENDINGS = {".htm": ".html", ".markdown": ".md"}


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True, metavar="FILE.nb...")
@click.option(
    "-o",
    "--output",
    type=PATH,
    required=True,
    help="A .html, .tex, .md or .pdf file; or .xml for Moodle, or .zip for Canvas.",
)
@click.option(
    "--show",
    type=click.Choice(get_args(Show)),
    help="How much a sheet prints.  [default: working; on a numbered sheet, questions]",
)
@click.option("--title", help="The heading.  [default: Problem sheet]")
@click.option(
    "--space",
    type=click.IntRange(0, 60),
    metavar="LINES",
    default=DEFAULT_SPACE,
    show_default=True,
    help="Lines to answer in, under each part that states none.",
)
@click.option(
    "--variants",
    type=click.IntRange(1, limits.VARIANTS),
    metavar="N",
    help="Make N different sheets, and one key for them all.",
)
@click.option("--seed", type=int, metavar="S", help="Which variants.  [default: 1]")
@click.option(
    "--key",
    type=click.Choice(get_args(Show)[1:]),
    help="How much the key prints.  [default: working]",
)
@click.option(
    "--digits",
    type=click.IntRange(1, 30),
    metavar="N",
    default=4,
    show_default=True,
    help="Places, not counting zeros that follow the point.",
)
@options.language
@options.force
@options.encoding
@options.root
@options.max_work
def sheet(
    files: tuple[Path, ...],
    output: Path,
    show: Show | None,
    title: str | None,
    space: int,
    variants: int | None,
    seed: int | None,
    key: Show | None,
    digits: int,
    force: bool,
    encoding: str | None,
    roots: Roots,
    max_work: int,
) -> None:
    """Make a problem sheet, with one problem from each file.

    \b
    Examples:
      exactbayes sheet examples/sheet/*.nb -o week3.html
      exactbayes sheet examples/sheet/*.nb -o week3.pdf --show questions
      exactbayes sheet examples/sheet/*.nb -o quiz.pdf --variants 30 --seed 7
      exactbayes sheet examples/sheet/*.nb -o moodle.xml --variants 30
    """
    if not variants and (seed is not None or key):
        raise click.UsageError(f"{'--key' if key else '--seed'} goes with --variants")
    ending = _OTHER_ENDINGS.get(output.suffix.lower(), output.suffix.lower())
    if key and ending in _PLATFORMS:
        raise click.UsageError(f"a {ending} quiz has no key; --show says how much its feedback has")
    with printing(max_work) as printer:
        if ending not in _FORMATS | _PLATFORMS:
            raise FileError(
                f"the ending of {output} names no format for a sheet",
                help=f"end it in {listed(_FORMATS, 'or')}; or .xml for Moodle, or .zip for Canvas",
            )
        inputs.update(files)
        problems = each_of(
            lambda path: Problem(read_source(path, encoding, roots), max_work), files
        )
        stated_notes = [note for problem in problems for note in problem.notes]
        printer.note(*stated_notes)
        title = words("Problem sheet") if title is None else options.as_typed(title)
        style = Style(digits=digits, school=True)
        if variants:
            posed = variants_of(problems, variants, 1 if seed is None else seed)
        else:
            posed = [each_of(Problem.stated, problems)]
        drawn_notes = dict.fromkeys(note for row in posed for each in row for note in each.notes)
        printer.note(*(note for note in drawn_notes if note not in stated_notes))
        if ending in _PLATFORMS:
            export = _writer("platforms.", _PLATFORMS[ending])
            content, notes = export(title, posed, show or "working", style)
            if ending == ".xml":
                write_marked(output, content.decode(), force, ending)
            else:
                write_output(output, content, force)
            printer.note(*dict.fromkeys(notes), f"wrote {output}")
            return
        if variants:
            sheets = _numbered(output, title, posed, show or "questions", key or "working", space)
        else:
            sheets = {output: sheet_of(title, "", posed[0], show or "working", space=space)}
        write = _writer("", _FORMATS[ending])
        texts = {path: write(sheet, style) for path, sheet in sheets.items()}
        figures = [figure for sheet in sheets.values() for figure in sheet.figures]
        _write_all(texts, figures, ending, force)
        *paths, last = texts
        if paths:
            ends = listed(dict.fromkeys([paths[0], paths[-1]]), "to")
            printer.note(f"wrote {counted(len(paths), 'sheet')}, {ends}, and {last}")
        else:
            printer.note(f"wrote {last}")
        if ending == ".tex":
            printer.note(*engine_advice(texts[last]))
        if variants and (stale := _other_variants(output, texts)):
            printer.note(f"the key does not cover {listed(stale)}, from an earlier run")


def _writer(package: str, name: str) -> Any:
    """A format's function, which is loaded only if it is used."""
    return getattr(import_module(f"exactbayes.apps.sheets.{package}{name}"), f"as_{name}")


def _numbered(
    output: Path,
    title: str,
    variants: Sequence[Sequence[PosedProblem]],
    shows: Show,
    key: Show,
    space: int,
) -> dict[Path, Sheet]:
    """Each variant's sheet, and then their key."""
    width = len(str(len(variants)))
    sheets = {
        f"{number:0{width}}": sheet_of(title, version(number), variant, shows, space=space)
        for number, variant in enumerate(variants, 1)
    }
    sheets["key"] = key_of(title, variants, key)
    return {output.with_stem(f"{output.stem}-{name}"): content for name, content in sheets.items()}


def _other_variants(output: Path, written: Container[Path]) -> list[Path]:
    numbered = re.compile(rf"{re.escape(output.stem)}-\d+{re.escape(output.suffix)}").fullmatch
    return sorted(p for p in output.parent.glob("*") if numbered(p.name) and p not in written)


def _write_all(texts: dict[Path, str], figures: Sequence[Figure], ending: str, force: bool) -> None:
    """Nothing is written until every file is ready, so that sheets and key stay of one set."""
    for path, text in texts.items():
        require_replaceable(path, text.encode(), force, ending)
    if ending == ".tex":
        folder = next(iter(texts)).parent
        for figure in dict.fromkeys(figures):
            write_output(folder / figure.file_name, figure.content, force)
    if ending == ".pdf":
        for path, content in zip(texts, as_pdfs(list(texts.values()), figures)):
            write_output(path, content, force)
    else:
        for path, text in texts.items():
            write_marked(path, text, force, ending)
