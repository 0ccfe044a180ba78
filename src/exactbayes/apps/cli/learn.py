"""The command that writes a model of a table."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exactbayes.apps.cli import options
from exactbayes.apps.cli.options import INPUT, printing
from exactbayes.apps.cli.outputs import write_marked
from exactbayes.apps.cli.tables import list_option, open_data, output_option, reading_options
from exactbayes.base.errors import FileError
from exactbayes.base.text import counted, name_text, printable
from exactbayes.data.options import Wanted
from exactbayes.model.derivation import Grid
from exactbayes.numbers.arithmetic import label_value
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.text import step_lines

if TYPE_CHECKING:
    from exactbayes.learning.held_out import HeldOut

_ROLES = ("categorical", "normal", "words", "word_set", "ignore", "features")


def _amount(text: str) -> object:
    if (value := label_value(str(text))) is None or value < 0:
        raise ValueError("write a number that is 0 or more, such as 1, 0.5 or 1/2")
    return value


@click.command()
@click.argument("data", type=INPUT)
@click.option("--class", "target", required=True, metavar="COLUMN", help="What to predict.")
@output_option("MODEL.nb", help="Else standard output.")
@options.force
@click.option(
    "--smooth", type=_amount, default="1", metavar="A", help="Added to each count.  [default: 1]"
)
@click.option(
    "--structure",
    type=click.Choice(["naive", "tan", "best"]),
    default="naive",
    show_default=True,
    help="Independent features, a tree of them, or whatever predicts best.",
)
@click.option(
    "--cuts", multiple=True, metavar="COLUMN=A,B,...", help="Where to cut a column of numbers."
)
@list_option("--features", help="The only columns to predict from.")
@list_option("--ignore", help="Columns to leave out.")
@list_option("--categorical", help="Columns whose every value is a state.")
@list_option("--normal", help="Columns of normally distributed numbers.")
@list_option("--words", help="Columns of text, with each word counted (multinomial).")
@list_option("--word-set", help="Columns of text, with each word present or absent (Bernoulli).")
@click.option("--weight", metavar="COLUMN", help="A column of counts.")
@click.option("--no-score", is_flag=True, help="Do not score the model on held-out rows.")
@reading_options
def learn(data: Path, target: str, output: Path, weight: str | None, **choices: Any) -> None:
    """Write a model of a table, as counts that you can read and edit.

    \b
    Examples:
      exactbayes learn examples/fruit.csv --class Fruit -o fruit.nb
      exactbayes learn titanic.csv --class Survived --structure best --cuts Age=18,65
      exactbayes learn sms.tsv --columns Label,Text --class Label --words Text
    """
    from exactbayes.learning.held_out import held_out
    from exactbayes.learning.learn import LearntModel, rising

    with printing() as printer:
        if output.suffix.lower() not in (".nb", ""):
            message = f"a model is a .nb file, which {output} is not"
            raise FileError(message, help="change its ending")
        roles = {role: choices[role] or () for role in _ROLES}
        table = open_data(data, choices, Wanted(options.as_typed(target)))
        weight = weight and options.as_typed(weight)
        pairs = [options.as_typed(text).rpartition("=") for text in choices["cuts"]]
        names = [name for name, *_ in pairs]
        if len({*names}) < len(names) or any("=" in n and not table.find(n) for n in names):
            raise click.UsageError("give --cuts once for each column: --cuts A=1,2 --cuts B=3")
        cuts = {
            name: rising(name, points.split(",")) if name else rising(points, [])
            for name, _, points in pairs
        }
        learnt = LearntModel(
            table,
            options.as_typed(target),
            choices["smooth"],
            roles,
            weight,
            choices["structure"],
            cuts,
        )
        write_marked(output, learnt.text, choices["force"])
        missing = {column: f"{count:,}" for column, count in learnt.missing.items()}
        tells = {column: f"{share:.1%}" for column, share in learnt.tells.items()}
        ranked = sorted(learnt.findings, key=lambda c: -round(learnt.tells.get(c, -1), 9))
        rows = tuple(
            (name_text(c), tells.get(c, ""), missing.get(c, ""), learnt.findings[c]) for c in ranked
        )
        lines = step_lines(
            Grid(("column", "tells", "missing", "kind"), rows, 4), TextPrinter(printer.style)
        )
        report = [f"Read {counted(table.rows, 'row')} of {data}."]
        report += [f"  {line}".rstrip() for line in lines]
        printer.say("\n".join(map(printable, report)), sys.stderr)
        scores, notes = (None, []) if choices["no_score"] else held_out(learnt)
        if scores:
            lines = step_lines(_scores(scores), TextPrinter(printer.style))
            report = [_how_scored(scores, table.rows), *(f"  {line}".rstrip() for line in lines)]
            printer.say("\n".join(map(printable, report)), sys.stderr)
        printer.note(*learnt.notes, *notes, *options.wrote(output))


def _how_scored(scores: "HeldOut", rows: int) -> str:
    cases = f"{scores.cases:,.2f}".rstrip("0").removesuffix(".")
    sample = f", in a sample of {counted(scores.rows, 'row')}" if scores.rows < rows else ""
    return f"Tested on {cases} cases that were held out of learning{sample}."


def _scores(scores: "HeldOut") -> Grid:
    named = {"this model": scores.model, f"always guessing {scores.commonest}": scores.baseline}
    rows = tuple(
        (name, f"{accuracy:.1%}", f"{loss:.3f}".replace("inf", "infinite"))
        for name, (accuracy, loss) in named.items()
    )
    return Grid(("predictions", "accuracy", "log loss (lower is better)"), rows, 3)
