"""Golden files: each X.nb's output against X.out."""

import difflib
import io
import re
from collections.abc import Sequence
from pathlib import Path

from exactbayes.apps.cli.folders import models_in
from exactbayes.apps.cli.options import Roots
from exactbayes.apps.cli.printer import Printer
from exactbayes.base.errors import FileError
from exactbayes.base.files import read_source, write_text
from exactbayes.base.text import counted, printable
from exactbayes.output.render.style import Style
from exactbayes.program import load_program

_WORDING = re.compile(
    "|".join(
        [
            r"(?s:^explain [^\n]*\n\n.*?^Answer$)",
            r"^  (?:help: |That is ).*",
            r"(?<=error: ).*",
            r"^(?:\S.*:\d+:\d+: )?note: .*",
            r"^ *\d* \| .*",  # The line that a message quotes.
            r"(?<=\S) +(?:≈ -?[\d.]+|= -?\d+\.\d+)(?:e-?\d+)?(?=  |$)",  # An exact value's decimal.
            r"\((?:rounded:|that is,) .*\)",
            r"^[- ]+$",
        ]
    ),
    re.MULTILINE,
)


def transcript(
    model: Path, max_work: int, encoding: str | None, roots: Roots, sympy: bool = False
) -> tuple[str, bool]:
    """A model's whole output, errors and notes too, and whether it holds a failure."""
    text = io.StringIO()
    printer = Printer(Style(exact=True, sympy=sympy), max_work, text, text)
    with printer.reporting():
        program = load_program(model, encoding, roots, name=model.name)
        printer.run(program, program.queries)
    return text.getvalue(), printer.failed


def check_goldens(
    paths: Sequence[Path], update: bool, printer: Printer, encoding: str | None, roots: Roots
) -> None:
    """Compare each model's output with its golden file, or `update` those that differ."""
    outcomes = dict.fromkeys(["passed", "updated" if update else "failed"], 0)
    goldens = {model: _golden_of(model) for model in models_in(paths)}
    runs = ((model, transcript(model, printer.max_work, encoding, roots)) for model in goldens)
    # One model's golden file may be what a later model reads.
    for model, (actual, has_failure) in list(runs) if update else runs:
        golden = goldens[model]
        expected = read_source(golden).text if golden.exists() else None
        if expected is not None and expected.rstrip("\n") == actual.rstrip("\n"):
            outcomes["passed"] += 1
        elif update:
            write_text(golden, actual)
            warning = ", which records an error or a failed check" if has_failure else ""
            printer.say(printable(f"wrote {golden}{warning}"))
            outcomes["updated"] += 1
        else:
            printer.say(_difference(model, golden, expected, actual))
            spellings = (
                transcript(model, printer.max_work, encoding, roots, sympy)[0]
                for sympy in (False, True)
            )
            if expected is not None and _answers(expected) in map(_answers, spellings):
                printer.say(printable(f"{model}: only wording differs; every value is the same"))
            printer.failed = True
            outcomes["failed"] += 1
    printer.say(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    if failed := outcomes.get("failed"):
        printer.note(f"if the new output is right, `--update` writes {counted(failed, 'file')}")


def _golden_of(model: Path) -> Path:
    """A model's golden file, which must not be a link.

    Whoever sent the folder chose where a link leads, which would be shown or replaced.
    """
    golden = model.with_suffix(".out")
    if golden.is_symlink() or (golden.exists() and not golden.is_file()):
        message = f"{golden} is a link, or some other thing than a regular file"
        raise FileError(message, help="remove it, or put a copy of the golden file in its place")
    return golden


def _answers(text: str) -> list[str]:
    """The words of a transcript, without its working, decimals, notes or what an error says."""
    return _WORDING.sub("", text).split()


def _difference(model: Path, golden: Path, expected: str | None, actual: str) -> str:
    if expected is None:
        return printable(f"{model}: {golden} is missing")
    old, new = (text.rstrip("\n").split("\n") for text in (expected, actual))
    lines = difflib.unified_diff(old, new, str(golden), f"output of {model}", lineterm="")
    return "\n".join(map(printable, lines))
