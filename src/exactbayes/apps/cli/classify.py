"""The command that adds predictions to a table."""

import sys
from pathlib import Path
from typing import Any

import click

from exactbayes.apps.cli import options
from exactbayes.apps.cli.options import INPUT, printing
from exactbayes.apps.cli.outputs import writing_output
from exactbayes.apps.cli.progress import progress
from exactbayes.apps.cli.tables import open_data, output_option, reading_options, threshold_option
from exactbayes.base.errors import FileError
from exactbayes.base.files import STDOUT
from exactbayes.base.text import counted, printable
from exactbayes.program import load_program


@click.command()
@click.argument("model", type=INPUT)
@click.argument("data", type=INPUT)
@output_option("OUT.csv", help="A .csv, .tsv, .xlsx or .parquet file; else standard output.")
@options.force
@options.digits
@click.option("--exact", is_flag=True, help="Write the probabilities as fractions.")
@click.option("--reasons", is_flag=True, help="Add the features that moved each row most.")
@threshold_option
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
      exactbayes classify churn.nb customers.csv --threshold Yes=0.3 -o calls.xlsx
    """
    from exactbayes.learning.predictions import Predictions
    from exactbayes.learning.reading import wanted_by
    from exactbayes.learning.thresholds import with_threshold
    from exactbayes.learning.typed_files import WRITERS

    with printing() as printer:
        if (suffix := output.suffix.lower()) not in (".csv", ".tsv", ".txt", "", *WRITERS):
            message = f"predictions are CSV, TSV, xlsx or Parquet, which {output} is not"
            raise FileError(message, help="end it in .csv, .tsv, .xlsx or .parquet")
        setting = load_program(model, roots=choices["roots"]).setting(choices["max_work"])
        threshold = choices["threshold"] and options.as_typed(choices["threshold"])
        setting = with_threshold(setting, threshold)
        table = open_data(data, choices, wanted_by(setting.network, labelled=False))
        predictions = Predictions(setting, table, digits, exact, choices["reasons"])
        rows, on_screen = table.rows, output == STDOUT and sys.stdout.isatty()
        with (
            writing_output(output, choices["force"], is_repeatable=suffix != ".xlsx") as write,
            progress(0 if on_screen else rows) as advance,
        ):
            if suffix in WRITERS:
                with WRITERS[suffix](predictions, table, advance).open("rb") as file:
                    while block := file.read(1 << 20):
                        write(block)
            else:
                for part in predictions.csv("\t" if suffix == ".tsv" else ",", advance):
                    shown = "\n".join(map(printable, part.split("\n"))) if on_screen else part
                    write(shown.encode())
        printer.note(*predictions.notes(), *options.wrote(output, f"{counted(rows, 'row')} to "))
