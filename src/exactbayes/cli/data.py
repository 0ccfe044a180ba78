"""The commands that read a table: learn, classify and evaluate."""

import csv
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from exactbayes.cli import options
from exactbayes.cli.options import PATH, printing
from exactbayes.cli.progress import progress
from exactbayes.data.options import ReadOptions
from exactbayes.errors import FileError
from exactbayes.files import format_suffix, replacing, require_distinct, write_text
from exactbayes.numbers import label_value
from exactbayes.program import load_program
from exactbayes.queries.answers import Grid
from exactbayes.queries.context import Setting
from exactbayes.render.formats import render
from exactbayes.render.notation import Notation
from exactbayes.render.plain import step_lines
from exactbayes.text import counted, name_text, printable


def _names(_: click.Context, __: click.Parameter, lists: tuple[str, ...]) -> tuple[str, ...]:
    texts = (options.as_typed(text).replace("\n", " ") for text in lists)
    return tuple(
        name.strip() for names in csv.reader(texts, skipinitialspace=True) for name in names
    )


def _list(*names: str, help: str) -> Callable[[options.F], options.F]:
    return click.option(*names, multiple=True, callback=_names, metavar="A,B,...", help=help)


def _amount(text: str) -> object:
    if (value := label_value(str(text))) is None or value < 0:
        raise ValueError("write a number that is 0 or more, such as 1, 0.5 or 1/2")
    return value


def _reading(command: options.F) -> options.F:
    for option in (
        click.option("--skip", type=click.IntRange(0), metavar="N", help="Rows above the table."),
        click.option("--sheet", metavar="NAME", help="A workbook's sheet, if not the first."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--separator", metavar="CHAR", help="Between cells, if detection fails."),
        click.option("--encoding", metavar="NAME", help="The data's encoding, if not UTF-8."),
        click.option("--no-header", is_flag=True, help="There is no header; use c1, c2, ...."),
        _list("--columns", help="There is no header; these are the columns' names."),
    ):
        command = option(command)
    return command


def _open(data: Path, given: dict[str, Any]) -> Any:
    from exactbayes.data.opening import open_table

    return open_table(data, ReadOptions(**{name: given.pop(name) for name in ReadOptions._fields}))


@click.command()
@click.argument("data", type=PATH)
@click.option("--class", "target", required=True, metavar="COLUMN", help="What to predict.")
@click.option("-o", "--output", type=PATH, metavar="MODEL.nb", help="Else standard output.")
@click.option(
    "--smooth", type=_amount, default="1", metavar="A", help="Added to each count.  [default: 1]"
)
@_list("--ignore", help="Columns to leave out.")
@_list("--categorical", help="Columns whose every value is a state.")
@_list("--normal", help="Columns of normally distributed numbers.")
@_list("--words", help="Columns of text, with each word counted (multinomial).")
@_list("--word-set", help="Columns of text, with each word present or absent (Bernoulli).")
@click.option("--weight", metavar="COLUMN", help="A column of counts.")
@_reading
def learn(
    data: Path, target: str, output: Path | None, smooth: Any, weight: str | None, **given: Any
) -> None:
    """Write a naive Bayes model of a table, as counts that you can read and edit.

    \b
    Examples:
      exactbayes learn examples/fruit.csv --class Fruit -o fruit.nb
      exactbayes learn sms.tsv --columns Label,Text --class Label --words Text
    """
    from exactbayes.classifier.learn import Choices, learn_model

    with printing() as printer:
        require_distinct(output, data)
        if output and output.suffix.lower() not in (".nb", ""):
            raise FileError(
                f"a model is a .nb file, which {output} is not", help="change its ending"
            )
        kinds = {kind: given.pop(kind) for kind in ("categorical", "normal", "words", "word_set")}
        kinds["left out"] = given.pop("ignore")
        choices = Choices(
            options.as_typed(target), smooth, kinds, weight and options.as_typed(weight)
        )
        learnt = learn_model(_open(data, given), choices)
        if output:
            write_text(output, learnt.text)
        else:
            sys.stdout.write(learnt.text)
        rows = tuple(
            (name_text(c), "" if n is None else f"{n:,}", kind) for c, kind, n in learnt.findings
        )
        lines = step_lines(Grid(("column", "missing", "kind"), rows, 3), Notation(printer.style))
        report = [
            f"Read {counted(learnt.rows, 'row')} of {data}.",
            *(f"  {line}".rstrip() for line in lines),
        ]
        printer.say("\n".join(map(printable, report)), sys.stderr)
        printer.note(*learnt.notes, *[f"wrote {output}"] * bool(output))


@click.command()
@click.argument("model", type=PATH)
@click.argument("data", type=PATH)
@click.option(
    "-o", "--output", type=PATH, metavar="OUT.csv", help="CSV or TSV; else standard output."
)
@options.digits
@click.option("--exact", is_flag=True, help="Write the probabilities as fractions.")
@_reading
@options.max_work
def classify(
    model: Path,
    data: Path,
    output: Path | None,
    digits: int,
    exact: bool,
    max_work: int,
    **given: Any,
) -> None:
    """Add a prediction and each class's probability to every row of a table.

    \b
    Examples:
      exactbayes classify fruit.nb examples/fruit.csv -o predictions.csv
    """
    from exactbayes.classifier.predictions import Predictions

    with printing() as printer:
        require_distinct(output, model, data)
        if output and output.suffix.lower() not in (".csv", ".tsv", ".txt", ""):
            raise FileError(
                f"predictions are CSV or TSV, which {output} is not", help="end it in .csv"
            )
        setting = Setting(load_program(model).network, max_work)
        predictions = Predictions(setting, _open(data, given), digits, exact)
        rows, on_screen = predictions.reader.rows, not output and sys.stdout.isatty()
        with progress(0 if on_screen else rows) as advance:
            parts = predictions.csv(
                "\t" if output and format_suffix(output) == ".tsv" else ",", advance
            )
            if output:
                with (
                    replacing(output) as draft,
                    draft.open("w", encoding="utf-8", newline="") as file,
                ):
                    file.writelines(parts)
            elif on_screen:
                sys.stdout.writelines("\n".join(map(printable, part.split("\n"))) for part in parts)
            else:
                sys.stdout.writelines(parts)
        printer.note(
            *predictions.notes(), *[f"wrote {counted(rows, 'row')} to {output}"] * bool(output)
        )


@click.command()
@click.argument("model", type=PATH)
@click.argument("data", type=PATH)
@click.option("--folds", type=click.IntRange(2), metavar="K", help="Cross-validate in K folds.")
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses the folds.")
@click.option(
    "--leave-one-out", is_flag=True, help="Score each row with its own counts taken away."
)
@options.format
@options.digits
@_reading
@options.max_work
def evaluate(
    model: Path, data: Path, folds: int | None, seed: int, leave_one_out: bool, **given: Any
) -> None:
    """Score a model's decisions against a table's own labels.

    With --folds or --leave-one-out, the model's counts are made anew from the table, without the
    rows being scored.

    \b
    Examples:
      exactbayes evaluate fruit.nb examples/fruit.csv --leave-one-out
    """
    from exactbayes.classifier.evaluation import Evaluation

    if folds and leave_one_out:
        raise click.UsageError("give --folds or --leave-one-out, not both")
    with printing(format=given["format"], digits=given["digits"]) as printer:
        evaluation = Evaluation(
            Setting(load_program(model).network, given["max_work"]), _open(data, given)
        )
        with progress(evaluation.reader.rows) as evaluation.advance:
            if folds:
                evaluation.in_folds(folds, seed)
            elif leave_one_out:
                evaluation.leaving_one_out()
            else:
                evaluation.as_it_stands()
        for answer in evaluation.answers():
            printer.say(render(answer, printer.style))
        printer.note(*evaluation.notes())
