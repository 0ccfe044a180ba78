"""The command that rewrites a network in another format."""

from pathlib import Path

import click

from exactbayes.apps.cli import options
from exactbayes.apps.cli.options import INPUT, OUTPUT, Roots, printing
from exactbayes.apps.cli.outputs import write_marked
from exactbayes.base.errors import FileError
from exactbayes.base.files import STDOUT, format_suffix
from exactbayes.base.text import listed
from exactbayes.output.network_files import MODULES, network_text
from exactbayes.program import load_program

_ENDINGS = (".nb", *MODULES)


@click.command()
@click.argument("source", type=INPUT, metavar="IN")
@click.argument("output", type=OUTPUT, metavar="OUT")
@click.option(
    "--format",
    "chosen",
    type=click.Choice([ending[1:] for ending in _ENDINGS]),
    default="nb",
    help="For standard output.",
)
@options.force
@options.encoding
@options.root
@options.max_work
def convert(
    source: Path,
    output: Path,
    chosen: str,
    force: bool,
    encoding: str | None,
    roots: Roots,
    max_work: int,
) -> None:
    """Rewrite a model in the format that OUT's ending names.

    The endings are .nb, .bif, .xml (XMLBIF), .net, .xdsl and .uai, each with or without .gz.

    \b
    Examples:
      exactbayes convert examples/burglary.nb burglary.bif
      exactbayes convert alarm.bif.gz alarm.nb
      exactbayes convert alarm.nb - --format net
    """
    with printing() as printer:
        suffix = f".{chosen}" if output == STDOUT else format_suffix(output)
        if suffix not in _ENDINGS:
            hint = f"end it in {listed(_ENDINGS, 'or')}, with .gz after that if you like"
            raise FileError(f"the ending of {output} names no format", help=hint)
        network = load_program(source, encoding, roots).network
        text, notes = network_text(network, suffix, max_work)
        write_marked(output, text, force, suffix)
        printer.note(
            *network.notes,
            *notes,
            *options.unheeded_format(output, chosen, suffix[1:]),
            *options.wrote(output),
        )
