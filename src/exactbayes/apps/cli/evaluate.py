"""The command that scores a model on a table."""

from pathlib import Path
from typing import Any

import click

from exactbayes.apps.cli import options
from exactbayes.apps.cli.options import printing
from exactbayes.apps.cli.outputs import write_output
from exactbayes.apps.cli.progress import progress
from exactbayes.apps.cli.tables import open_data, reading_options
from exactbayes.base.errors import DataError, Note
from exactbayes.output.render.formats import render
from exactbayes.program import load_program
from exactbayes.queries.context import Setting


@click.command()
@click.argument("models", type=options.INPUT, nargs=-1, metavar="MODEL...")
@click.argument("data", type=options.INPUT)
@click.option("--folds", type=click.IntRange(2), metavar="K", help="Cross-validate in K folds.")
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses the folds.")
@click.option("--leave-one-out", is_flag=True, help="Score each case without its own counts.")
@click.option("--weight", metavar="COLUMN", help='A column of counts, if not the model\'s, or "".')
@click.option(
    "--plot",
    type=options.PATH,
    metavar="FILE",
    help="Draw ROC and calibration, as .svg, .png or .pdf.",
)
@options.force
@options.format
@options.digits
@reading_options
@options.root
@options.max_work
def evaluate(
    models: tuple[Path, ...], data: Path, folds: int | None, leave_one_out: bool, **given: Any
) -> None:
    """Score a model against a table's own labels, or compare several.

    With --folds or --leave-one-out, the model is made anew from the table, without the rows being
    scored.

    \b
    Examples:
      exactbayes evaluate fruit.nb examples/fruit.csv --leave-one-out
      exactbayes evaluate naive.nb best.nb titanic.csv --folds 10 --plot roc.png
    """
    from exactbayes.learning.evaluation import Evaluation
    from exactbayes.learning.figures import comparison, figures

    if not models:
        raise click.UsageError("give a model and then a table, as in `evaluate m.nb rows.csv`")
    if folds and leave_one_out:
        raise click.UsageError("give --folds or --leave-one-out, not both")
    if (plot := given["plot"]) and plot.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise click.UsageError("--plot takes a file that ends in .svg, .png or .pdf")
    with printing(format=given["format"], digits=given["digits"]) as printer:
        if given["seed"] and not folds:
            printer.note(Note("--seed only chooses folds, so it does nothing without --folds"))
        programs = {str(path): load_program(path, roots=given["roots"]) for path in models}
        table, weight = (
            open_data(data, given),
            given["weight"] and options.as_typed(given["weight"]),
        )
        stated, evaluations = table.missing, dict[str, Evaluation]()
        for name, (network, _, text) in programs.items():
            table.missing = stated
            own = Evaluation(
                Setting(network, given["max_work"]), text() if network.target else "", table, weight
            )
            first = next(iter(evaluations.values()), own)
            if (own.target.name, {*own.target.states}, own.weight) != (
                first.target.name,
                {*first.target.states},
                first.weight,
            ):
                raise DataError(
                    f"{name} and {models[0]} do not predict the same classes of the same cases",
                    help="evaluate them apart",
                )
            evaluations[name] = own
        edited = [name for name, own in evaluations.items() if own.is_edited]
        if edited and (folds or leave_one_out):
            # One that kept what all the rows taught it would beat any that was learnt anew.
            for own in evaluations.values():
                own.recipe = None
            whose = "every model's" if len(evaluations) > 1 else "its"
            printer.note(
                Note(
                    f"{edited[0]} was edited, or learnt by version 0.1.0, so {whose} states, "
                    "cuts and structure are kept as they are, which may flatter it"
                )
            )
        dealt = first.deal(folds, given["seed"]) if folds else None
        scores = {}
        with progress(table.rows * len(evaluations)) as advance:
            for name, own in evaluations.items():
                table.missing, own.advance = own.reader.markers, advance
                if dealt:
                    scores[name] = own.in_folds(
                        dealt(), f"{folds} stratified folds, seed {given['seed']}"
                    )
                else:
                    scores[name] = own.leaving_one_out() if leave_one_out else own.as_it_stands()
                if (scores[name].actual < 0).all():
                    raise own.no_rows()
        if len({len(own.actual) for own in scores.values()}) > 1:
            raise DataError(
                "these models take different cells of the class as missing", help="give `--missing`"
            )
        [scored, *others] = scores.values()
        is_json = printer.style.format == "json"
        for answer in (
            comparison(scores, first.method) if others else figures(first, scored, is_json)
        ):
            printer.say(render(answer, printer.style))
        notes = [
            note for name, own in evaluations.items() for note in own.notes(name, scores[name])
        ]
        printer.note(*dict.fromkeys(notes))
        if plot:
            from exactbayes.apps.pictures.scores import roc_and_calibration

            targets = {name: own.target for name, own in evaluations.items()}
            content, notes = roc_and_calibration(
                scores, targets, first.method, plot.suffix[1:].lower()
            )
            write_output(plot, content, given["force"])
            printer.note(*notes, *options.wrote(plot))
