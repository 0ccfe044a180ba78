"""The commands that draw: graph and plot."""

from pathlib import Path

import click

from exactbayes.apps.cli import options
from exactbayes.apps.cli.options import INPUT, OUTPUT, Roots, printing
from exactbayes.apps.cli.outputs import write_output
from exactbayes.apps.cli.printer import Printer
from exactbayes.apps.pictures.graph import Drawing, image
from exactbayes.apps.pictures.values import in_style
from exactbayes.base.errors import FileError
from exactbayes.base.files import STDOUT
from exactbayes.base.text import listed
from exactbayes.language.resolve.queries import (
    read_query,
    resolve_given,
)
from exactbayes.model.chains.folding import folded
from exactbayes.model.derivation import words
from exactbayes.output.render.style import Style
from exactbayes.program import Program, ask, load_program
from exactbayes.queries.context import Context

_IMAGES = ("svg", "png", "pdf")
_GRAPHS = {".dot": "dot", ".gv": "dot", ".mmd": "mermaid"} | {f".{kind}": kind for kind in _IMAGES}


def _kind(output: Path, chosen: str, kinds: dict[str, str]) -> str:
    """The picture format: by the file's ending, or as `chosen` for standard output."""
    if output == STDOUT:
        return chosen
    if output.suffix.lower() not in kinds:
        raise FileError(
            f"the ending of {output} names no picture", help=f"end it in {listed(kinds, 'or')}"
        )
    return kinds[output.suffix.lower()]


@click.command()
@click.argument("model", type=INPUT)
@click.option(
    "-o",
    "--output",
    type=OUTPUT,
    default="-",
    metavar="FILE",
    help="Ending in .dot, .mmd, .svg, .png or .pdf.",
)
@click.option(
    "--given", metavar="EVIDENCE", help='Draw posteriors under these conditions; "" for priors.'
)
@click.option("--states", metavar="FAMILY", help="Draw this chain's state diagram.")
@click.option(
    "--format",
    "chosen",
    type=click.Choice(["dot", "mermaid", *_IMAGES]),
    default="dot",
    help="For standard output.",
)
@options.decimals
@options.language
@options.force
@options.encoding
@options.root
@options.max_work
def graph(
    model: Path,
    output: Path,
    given: str | None,
    states: str | None,
    chosen: str,
    decimals: bool,
    force: bool,
    encoding: str | None,
    roots: Roots,
    max_work: int,
) -> None:
    """Draw the network, a chain's states, or a Venn diagram of up to three events.

    \b
    Examples:
      exactbayes graph examples/burglary.nb --format mermaid
      exactbayes graph examples/burglary.nb --given "John=yes" -o alarm.svg
      exactbayes graph examples/ruin.nb --states Purse -o ruin.svg
    """
    if states is not None and given is not None:
        raise click.UsageError("--given does not go with --states")
    with printing(max_work) as printer, in_style(Style(decimals=decimals)):
        kind = _kind(output, chosen, _GRAPHS)
        program = load_program(model, encoding, roots)
        network = program.network
        printer.note(*network.notes)
        roles = {variable.role for variable in network.variables.values()} - {"define"}
        draw = _venn if roles == {"event"} else _network
        if states is None:
            text = draw(printer, program, given and options.as_typed(given), kind)
        else:
            text = _states(printer, program, options.as_typed(states), kind)
        write_output(output, image(text, kind) if kind in _IMAGES else text.encode(), force)
        printer.note(*options.unheeded_format(output, chosen, kind), *options.wrote(output))


def _network(printer: Printer, program: Program, given: str | None, kind: str) -> str:
    drawing = Drawing(folded(program.network), {}, frozenset(), "")
    if given is not None:
        conditions, answers = printer.posteriors(program, given)
        tables = {answer.table.variables[0]: answer.table for answer in answers}
        observed = [
            *conditions.evidence.allowed,
            *(observation.table.variable for observation in conditions.observations),
        ]
        # Translators: The caption of a picture of conditional probabilities, as in "given S=1".
        caption = words("given {conditions}", conditions=conditions) if conditions.members else ""
        drawing = Drawing(program.network, tables, frozenset(observed), caption)
    return drawing.mermaid() if kind == "mermaid" else drawing.dot()


def _states(printer: Printer, program: Program, family: str, kind: str) -> str:
    from exactbayes.apps.pictures.states import state_diagram

    diagram = state_diagram(printer.setting(program), family)
    return diagram.mermaid() if kind == "mermaid" else diagram.dot()


def _venn(printer: Printer, program: Program, given: str | None, kind: str) -> str:
    from exactbayes.apps.pictures.venn import venn

    if kind == "mermaid":
        raise FileError("Mermaid cannot draw a Venn diagram", help="write .svg, .png, .pdf or .dot")
    context = Context(printer.setting(program), program.network.defaults)
    return venn(context, resolve_given(given or "", program.network)[0])


@click.command()
@click.argument("model", type=INPUT)
@click.argument("text", metavar="QUERY")
@click.option(
    "-o",
    "--output",
    type=OUTPUT,
    required=True,
    metavar="FILE",
    help="Ending in .svg, .png or .pdf.",
)
@click.option(
    "--format", "chosen", type=click.Choice(_IMAGES), default="svg", help="For standard output."
)
@click.option(
    "--for", "moving", metavar="PARAMETER", help="Draw a curve along this parameter or cell."
)
@options.decimals
@options.language
@options.force
@options.encoding
@options.root
@options.max_work
def plot(
    model: Path,
    text: str,
    output: Path,
    chosen: str,
    moving: str | None,
    decimals: bool,
    force: bool,
    encoding: str | None,
    roots: Roots,
    max_work: int,
) -> None:
    """Draw a query: a density or a region with its event shaded, a decision rule, bars or a curve.

    \b
    Examples:
      exactbayes plot examples/lab-value.nb "bayes_error(Ill | Level)" -o error.svg
      exactbayes plot examples/health.nb "P(G | S, T)" -o health.png
      exactbayes plot examples/prevalence.nb "P(Disease=yes | Test)" --for prevalence -o test.png
      exactbayes plot examples/health.nb "sensitivity(P(G=1 | S=0, T=1))" -o tornado.svg
      exactbayes plot examples/ruin.nb "P(Purse[t]) for t in 0..20" -o purse.svg
    """
    from exactbayes.apps.pictures.charts import bars
    from exactbayes.apps.pictures.plots.choosing import picture_of
    from exactbayes.apps.pictures.plots.curves import curve_picture
    from exactbayes.apps.pictures.plots.formats import as_file

    with printing(max_work) as printer, in_style(Style(decimals=decimals)):
        kind = _kind(output, chosen, {f".{kind}": kind for kind in _IMAGES})
        asked = read_query(options.as_typed(text))
        whole = printer.setting(load_program(model, encoding, roots))
        picture = None if moving else picture_of(whole, asked)
        if picture := picture or curve_picture(whole, asked, moving and options.as_typed(moving)):
            content, notes = as_file(picture, kind)
        else:
            content, notes = bars(ask(whole, asked._replace(explain=False)), kind)
        write_output(output, content, force)
        printer.note(
            *whole.network.notes,
            *notes,
            *options.unheeded_format(output, chosen, kind),
            *options.wrote(output),
        )
