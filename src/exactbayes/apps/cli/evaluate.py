"""The command that scores a model on a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exactbayes.apps.cli import options
from exactbayes.apps.cli.options import printing
from exactbayes.apps.cli.outputs import require_replaceable, write_marked, write_output
from exactbayes.apps.cli.printer import Printer
from exactbayes.apps.cli.progress import progress
from exactbayes.apps.cli.tables import open_data, reading_options, threshold_option
from exactbayes.base.errors import DataError, ModelError, Note
from exactbayes.model.network.conditionals import CountedTable
from exactbayes.numbers.arithmetic import Number, total
from exactbayes.output.render.formats import render
from exactbayes.program import load_program

if TYPE_CHECKING:
    from exactbayes.learning.evaluation import Evaluation


@click.command()
@click.argument("models", type=options.INPUT, nargs=-1, metavar="MODEL...")
@click.argument("data", type=options.INPUT)
@click.option("--folds", type=click.IntRange(2), metavar="K", help="Cross-validate in K folds.")
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses the folds.")
@click.option("--leave-one-out", is_flag=True, help="Score each case without its own counts.")
@click.option("--held-out", is_flag=True, help="State that the model never saw these rows.")
@threshold_option
@click.option("--weight", metavar="COLUMN", help='A column of counts, if not the model\'s, or "".')
@click.option(
    "-o", "--output", type=options.PATH, metavar="FILE", help="Write a report, as one .html file."
)
@click.option("--outcome", metavar="CLASS", help="The class that the report or plot is about.")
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
    models: tuple[Path, ...], data: Path, folds: int | None, leave_one_out: bool, **choices: Any
) -> None:
    """Score a model against a table's own labels, or compare several.

    With --folds or --leave-one-out, the model is made anew from the table, without the rows being
    scored. A report has ten folds by default, if the model was learnt from this table.

    \b
    Examples:
      exactbayes evaluate fruit.nb examples/fruit.csv --leave-one-out
      exactbayes evaluate naive.nb best.nb titanic.csv --folds 10 --plot roc.png
      exactbayes evaluate churn.nb customers.csv -o report.html
    """
    from exactbayes.learning.evaluation import Evaluation
    from exactbayes.learning.figures import comparison, figures
    from exactbayes.learning.reading import wanted_by
    from exactbayes.learning.thresholds import with_threshold

    if not models:
        raise click.UsageError("give a model and then a table, as in `evaluate m.nb rows.csv`")
    if folds and leave_one_out:
        raise click.UsageError("give --folds or --leave-one-out, not both")
    if choices["held_out"] and (folds or leave_one_out):
        raise click.UsageError(
            "--held-out scores the model as it stands, so it takes no --folds or --leave-one-out"
        )
    if (output := choices["output"]) and output.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("-o takes a file that ends in .html")
    if (plot := choices["plot"]) and plot.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise click.UsageError("--plot takes a file that ends in .svg, .png or .pdf")
    with printing(format=choices["format"], digits=choices["digits"]) as printer:
        if choices["outcome"] is not None and not (output or plot):
            printer.note(Note("--outcome does nothing without -o or --plot"))
        if choices["held_out"] and not output:
            printer.note(Note("--held-out does nothing without -o"))
        programs = {str(path): load_program(path, roots=choices["roots"]) for path in models}
        each = [wanted_by(program.network, labelled=True) for program in programs.values()]
        wanted = next((wanted for wanted in each if wanted.decimal), each[0])
        table = open_data(data, choices, wanted)
        weight = choices["weight"] and options.as_typed(choices["weight"])
        threshold = choices["threshold"] and options.as_typed(choices["threshold"])
        stated_missing, stated_case = table.missing, table.keeps_case
        evaluations: dict[str, Evaluation] = {}
        for name, program in programs.items():
            table.missing, table.keeps_case = stated_missing, dict(stated_case)
            evaluation = Evaluation(
                with_threshold(program.setting(choices["max_work"]), threshold),
                program.text() if program.network.target else "",
                table,
                weight,
            )
            first = next(iter(evaluations.values()), evaluation)
            is_comparable = (
                evaluation.target.name == first.target.name
                and set(evaluation.target.states) == set(first.target.states)
                and evaluation.weight == first.weight
            )
            if not is_comparable:
                raise DataError(
                    f"{name} and {models[0]} do not predict the same classes of the same cases",
                    help="evaluate them apart",
                )
            evaluations[name] = evaluation
        outcome = None
        if choices["outcome"] is not None:
            outcome = first.target.states[first.target.state(options.as_typed(choices["outcome"]))]
        if output:
            require_replaceable(output, b"", choices["force"], ".html")
            for evaluation in evaluations.values():
                table.missing = evaluation.reader.markers
                table.keeps_case = evaluation.reader.keeps_case
                evaluation.read_rows()
            table.missing, table.keeps_case = first.reader.markers, first.reader.keeps_case
            if not (folds or leave_one_out):
                folds = _folds_for_report(evaluations, choices["held_out"], printer)
        if choices["seed"] and not folds:
            printer.note(Note("--seed only chooses folds, so it does nothing without --folds"))
        if (folds or leave_one_out) and not any(each.estimated for each in evaluations.values()):
            hint = "its tables are all stated, so leave out `--folds` and `--leave-one-out`"
            raise ModelError("this model has no counts to estimate again", help=hint)
        edited = [name for name, evaluation in evaluations.items() if evaluation.is_edited]
        if edited and (folds or leave_one_out):
            # One that kept what all the rows taught it would beat any that was learnt anew.
            for evaluation in evaluations.values():
                evaluation.recipe = None
            whose = "every model's" if len(evaluations) > 1 else "its"
            printer.note(
                Note(
                    f"{edited[0]} was edited, includes another model, or was learnt by version "
                    f"0.1.0, so {whose} states, cuts and structure are kept as they are, which may "
                    "flatter it"
                )
            )
        dealt = first.deal(folds, choices["seed"]) if folds else None
        scores = {}
        with progress(table.rows * len(evaluations)) as advance:
            for name, evaluation in evaluations.items():
                table.missing, evaluation.advance = evaluation.reader.markers, advance
                table.keeps_case = evaluation.reader.keeps_case
                if dealt:
                    scores[name] = evaluation.in_folds(
                        dealt(), f"{folds} stratified folds, seed {choices['seed']}"
                    )
                elif leave_one_out:
                    scores[name] = evaluation.leaving_one_out()
                else:
                    scores[name] = evaluation.as_it_stands()
                if (scores[name].actual < 0).all():
                    raise evaluation.no_rows()
        if len({len(score.actual) for score in scores.values()}) > 1:
            raise DataError(
                "these models take different cells of the class as missing", help="give `--missing`"
            )
        [scored, *others] = scores.values()
        is_json = printer.style.format == "json"
        answers = comparison(scores, first.method) if others else figures(first, scored, is_json)
        for answer in answers:
            printer.say(render(answer, printer.style))
        notes = [
            note
            for name, evaluation in evaluations.items()
            for note in evaluation.notes(name, scores[name])
        ]
        if not (folds or leave_one_out or output):
            fate = "its scores may be too good; give `--folds 10`, or other rows"
            for name, evaluation in evaluations.items():
                table.missing = evaluation.reader.markers
                table.keeps_case = evaluation.reader.keeps_case
                # To compare the counts reads the rows again, so their number is compared first.
                if scores[name].weights.sum() in _totals(evaluation) and evaluation.has_seen_rows:
                    notes.append(_seen_rows_note(name, fate))
        printer.note(*dict.fromkeys(notes))
        if not (plot or output):
            return
        from exactbayes.apps.pictures.scores import ScoreCurves

        targets = {name: evaluation.target for name, evaluation in evaluations.items()}
        curves = ScoreCurves(scores, targets, outcome)
        if plot:
            content, notes = curves.as_file(first.method, plot.suffix[1:].lower())
            write_output(plot, content, choices["force"])
            printer.note(*notes, *options.wrote(plot))
        if output:
            from exactbayes.apps.report.page import as_html
            from exactbayes.apps.report.study import ModelStudy

            study = ModelStudy(
                evaluations, scores, curves, folds, leave_one_out, choices["held_out"]
            )
            write_marked(output, as_html(study), choices["force"], ".html")
            if outcome is None and curves.outcome is not None:
                about = first.target.fixed(first.target.state(curves.outcome))
                printer.note(Note(f"the report is about {about}; `--outcome` chooses another"))
            printer.note(*options.wrote(output))


def _totals(evaluation: "Evaluation") -> list[Number]:
    """The number of cases in each of a model's tables of counts."""
    tables = (table for table in evaluation.estimated if isinstance(table, CountedTable))
    return [total(map(total, table.counts.values())) for table in tables]


def _seen_rows_note(model: str, fate: str) -> Note:
    return Note(f"{model} has the counts of these very rows, so {fate}")


def _folds_for_report(
    evaluations: Mapping[str, "Evaluation"], is_held_out: bool, printer: Printer
) -> int | None:
    """The folds that keep a report from flattering, or None to score the models as they stand.

    Folds of another table would score a different model from the one that was given.
    """
    seen = [name for name, evaluation in evaluations.items() if evaluation.has_seen_rows]
    folds = None
    if seen:
        folds = None if is_held_out else next(iter(evaluations.values())).usual_folds()
        fate = f"it is scored in {folds} folds" if folds else "the report warns of flattery"
        printer.note(_seen_rows_note(seen[0], fate))
    elif not is_held_out:
        printer.note(
            Note(
                "the report warns that the model may have seen some of these rows; give "
                "`--held-out` if it saw none"
            )
        )
    return folds
