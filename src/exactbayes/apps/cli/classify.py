"""The command that adds predictions to a table."""

import sys
from pathlib import Path
from typing import Any

import click

from exactbayes.apps.cli import options
from exactbayes.apps.cli.options import INPUT, printing
from exactbayes.apps.cli.outputs import writing_output
from exactbayes.apps.cli.progress import progress
from exactbayes.apps.cli.tables import open_data, output_option, reading_options
from exactbayes.base.errors import FileError
from exactbayes.base.files import STDOUT, format_suffix
from exactbayes.base.text import counted, printable
from exactbayes.program import load_program


@click.command()
@click.argument("model", type=INPUT)
@click.argument("data", type=INPUT)
@output_option("OUT.csv", help="CSV or TSV; else standard output.")
@options.force
@options.digits
@click.option("--exact", is_flag=True, help="Write the probabilities as fractions.")
@click.option("--reasons", is_flag=True, help="Add the features that moved each row most.")
@reading_options
@options.root
@options.max_work
def classify(
    model: Path, data: Path, output: Path, digits: int, exact: bool, **choices: Any
) -> None:
    """Add a prediction and each class's probability to every row of a table.

    \b
    Examples:
      exactbayes classify fruit.nb examples/fruit.csv -o predictions.csv
    """
    from exactbayes.learning.predictions import Predictions
    from exactbayes.learning.reading import wanted_by

    with printing() as printer:
        if output.suffix.lower() not in (".csv", ".tsv", ".txt", ""):
            message = f"predictions are CSV or TSV, which {output} is not"
            raise FileError(message, help="end it in .csv")
        setting = load_program(model, roots=choices["roots"]).setting(choices["max_work"])
        table = open_data(data, choices, wanted_by(setting.network, labelled=False))
        predictions = Predictions(setting, table, digits, exact, choices["reasons"])
        rows, on_screen = table.rows, output == STDOUT and sys.stdout.isatty()
        with (
            writing_output(output, choices["force"]) as write,
            progress(0 if on_screen else rows) as advance,
        ):
            for part in predictions.csv("\t" if format_suffix(output) == ".tsv" else ",", advance):
                shown = "\n".join(map(printable, part.split("\n"))) if on_screen else part
                write(shown.encode())
        printer.note(*predictions.notes(), *options.wrote(output, f"{counted(rows, 'row')} to "))
