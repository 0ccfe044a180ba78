"""The command that rewrites a network in another format."""

from pathlib import Path

import click

from exactbayes.cli import options
from exactbayes.cli.options import PATH, printing
from exactbayes.files import format_suffix, require_distinct
from exactbayes.program import load_program


@click.command()
@click.argument("source", type=PATH, metavar="IN")
@click.argument("output", type=PATH, metavar="OUT")
@options.encoding
def convert(source: Path, output: Path, encoding: str | None) -> None:
    """Rewrite a model in the format that OUT's ending names.

    The endings are .nb, .bif, .xml (XMLBIF), .net, .xdsl and .uai, each with or without .gz.

    \b
    Examples:
      exactbayes convert examples/burglary.nb burglary.bif
      exactbayes convert alarm.bif.gz alarm.nb
    """
    from exactbayes.formats.files import network_text, require_writable, write_packed

    with printing() as printer:
        require_writable(output)
        require_distinct(output, source)
        network = load_program(source, encoding).network
        text, notes = network_text(network, format_suffix(output))
        write_packed(output, text)
        printer.note(*network.notes, *notes, f"wrote {output}")
