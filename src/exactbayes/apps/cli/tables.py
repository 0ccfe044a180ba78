"""Options of the commands that read a table."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click import option

from exactbayes.apps.cli.options import OUTPUT, F, as_typed
from exactbayes.data.options import RAGGED, ReadOptions, Wanted

_MISSING = 'What marks a missing cell, in place of ?, NA, N/A and nan; "" for blanks alone.'


def _names(_: click.Context, __: click.Parameter, lists: tuple[str, ...]) -> list[str] | None:
    rows = csv.reader((as_typed(text).replace("\n", " ") for text in lists), skipinitialspace=True)
    return [name.strip() for names in rows for name in names] if lists else None


def list_option(name: str, help: str) -> Callable[[F], F]:
    """A repeatable option that takes names with commas between them."""
    return option(name, multiple=True, callback=_names, metavar="A,B,...", help=help)


def reading_options(command: F) -> F:
    """Add the options that say how to read a table."""
    for decorate in (
        list_option("--missing", help=_MISSING),
        list_option("--ignore-case", help="Columns in which a and A are one label."),
        list_option("--keep-case", help="Columns in which No and no are two labels."),
        option("--ragged", type=click.Choice(RAGGED), help="For rows of the wrong length."),
        option("--header-rows", type=click.IntRange(1), metavar="N", help="Rows of the header."),
        option("--skip", type=click.IntRange(0), metavar="N", help="Rows above the table."),
        option("--skip-last", type=click.IntRange(0), metavar="N", help="Rows below the table."),
        option("--sheet", metavar="NAME", help="A workbook's sheet, if the guess is wrong."),
        option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        option(
            "--dates",
            multiple=True,
            callback=_names,
            metavar="ORDER",
            help="The order in dates: dmy, mdy or ymd. In dmy,1950, two-digit years start at 1950.",
        ),
        option("--separator", metavar="CHAR", help="Between cells, if detection fails."),
        option("--encoding", metavar="NAME", help="The data's encoding, if not UTF-8."),
        option("--no-header", is_flag=True, help="There is no header; use c1, c2, ...."),
        list_option("--columns", help="There is no header; these are the columns' names."),
    ):
        command = decorate(command)
    return command


def output_option(metavar: str, help: str) -> Callable[[F], F]:
    return option("-o", "--output", type=OUTPUT, default="-", metavar=metavar, help=help)


threshold_option = click.option(
    "--threshold",
    metavar="[CLASS=]P",
    help="Of two classes, predict this one if its probability is at least P.",
)


def open_data(data: Path, choices: dict[str, Any], wanted: Wanted | None = None) -> Any:
    """Open a table as the `reading_options` among `choices` say."""
    from exactbayes.data.opening import open_table

    stated = {name: choices[name] for name in ReadOptions._fields if choices[name] is not None}
    return open_table(data, ReadOptions(**stated), wanted=wanted)
