"""`exactbayes sheet`."""

import re
from collections.abc import Container, Sequence
from importlib import import_module
from pathlib import Path
from typing import get_args

import click

from exactbayes.apps.cli import options
from exactbayes.apps.cli.options import PATH, Roots, printing
from exactbayes.apps.cli.outputs import require_replaceable, write_marked, write_output
from exactbayes.apps.sheets.latex import as_pdfs
from exactbayes.apps.sheets.problems import Problem
from exactbayes.apps.sheets.sheet import Sheet, Show, key_of, sheet_of, version
from exactbayes.apps.sheets.variants import variants as variants_of
from exactbayes.base import limits
from exactbayes.base.errors import FileError, each_of
from exactbayes.base.files import inputs, read_source
from exactbayes.base.text import counted, listed
from exactbayes.output.render.documents import engine_advice
from exactbayes.output.render.style import Style

_FORMATS = {".html": "html", ".tex": "latex", ".md": "markdown", ".pdf": "latex"}
_OTHER_ENDINGS = {".htm": ".html", ".markdown": ".md"}


@click.command()
@click.argument("files", type=PATH, nargs=-1, required=True, metavar="FILE.nb...")
@click.option("-o", "--output", type=PATH, required=True, help="A .html, .tex, .md or .pdf file.")
@click.option(
    "--show",
    type=click.Choice(get_args(Show)),
    help="How much a sheet prints.  [default: working; with --variants, questions]",
)
@click.option("--title", default="Problem sheet", show_default=True, help="The heading.")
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
@options.force
@options.encoding
@options.root
@options.max_work
def sheet(
    files: tuple[Path, ...],
    output: Path,
    show: Show | None,
    title: str,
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
    """
    if not variants and (seed is not None or key):
        raise click.UsageError(f"{'--key' if key else '--seed'} goes with --variants")
    with printing(max_work) as printer:
        ending = _OTHER_ENDINGS.get(output.suffix.lower(), output.suffix.lower())
        if ending not in _FORMATS:
            raise FileError(
                f"the ending of {output} names no format for a sheet",
                help=f"end it in {listed(_FORMATS, 'or')}",
            )
        inputs.update(files)
        problems = each_of(
            lambda path: Problem(read_source(path, encoding, roots), max_work), files
        )
        printer.note(*(note for problem in problems for note in problem.notes))
        title = options.as_typed(title)
        if variants:
            sheets = _variants(
                output,
                title,
                problems,
                variants,
                1 if seed is None else seed,
                show or "questions",
                key or "working",
            )
        else:
            sheets = {
                output: sheet_of(title, "", each_of(Problem.stated, problems), show or "working")
            }
        module = import_module(f"exactbayes.apps.sheets.{_FORMATS[ending]}")
        write, style = getattr(module, f"as_{_FORMATS[ending]}"), Style(digits=digits, school=True)
        texts = {path: write(content, style) for path, content in sheets.items()}
        _write_all(texts, ending, force)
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


def _variants(
    output: Path,
    title: str,
    problems: Sequence[Problem],
    count: int,
    seed: int,
    shows: Show,
    key: Show,
) -> dict[Path, Sheet]:
    variants = variants_of(problems, count, seed)
    sheets = {
        f"{number:0{len(str(count))}}": sheet_of(title, version(number), variant, shows)
        for number, variant in enumerate(variants, 1)
    }
    sheets["key"] = key_of(title, variants, key)
    return {output.with_stem(f"{output.stem}-{name}"): content for name, content in sheets.items()}


def _other_variants(output: Path, written: Container[Path]) -> list[Path]:
    numbered = re.compile(rf"{re.escape(output.stem)}-\d+{re.escape(output.suffix)}").fullmatch
    return sorted(p for p in output.parent.glob("*") if numbered(p.name) and p not in written)


def _write_all(texts: dict[Path, str], ending: str, force: bool) -> None:
    """Nothing is written until every file is ready, so that sheets and key stay of one set."""
    for path, text in texts.items():
        require_replaceable(path, text.encode(), force, ending)
    if ending == ".pdf":
        for path, content in zip(texts, as_pdfs(list(texts.values()))):
            write_output(path, content, force)
    else:
        for path, text in texts.items():
            write_marked(path, text, force, ending)
