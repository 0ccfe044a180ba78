"""`exactbayes lsp`."""

from importlib.util import find_spec

import click

from exactbayes.apps.cli import options


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some editors add it.
@options.root
def lsp(roots: options.Roots) -> None:
    """Serve an editor, over standard input and output.

    It gives errors with quick fixes, completion, hover, answers as inlay hints, go to definition
    and rename.

    \b
    Examples:
      exactbayes lsp   # as the command in your editor's settings
    """
    if not find_spec("pygls"):
        raise click.ClickException('this needs pygls: in the checkout, run `pip install ".[lsp]"`')
    from exactbayes.apps.lsp.server import serve

    # An editor starts it in any folder, so the workspace takes the working folder's place.
    serve([root.resolve() for root in roots[1:]])
