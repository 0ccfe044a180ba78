"""Rewrites what an earlier version of the language wrote, so that every answer stays the same."""

from exactbayes.base.errors import Edit, Error, Source
from exactbayes.language.syntax.parser import parse_statement
from exactbayes.language.syntax.scanner import chunks
from exactbayes.language.syntax.uniform import OldUniformError


def upgrade_edits(text: str) -> list[Edit]:
    """The edits to a model's text, whose line ends may be of any kind."""
    # A `Source` would drop the carriage returns, and so move every later offset.
    source = Source("", text.replace("\r\n", " \n"))
    edits: list[Edit] = []
    for chunk in chunks(source):
        try:
            parse_statement(chunk)
        except OldUniformError as error:
            edits += error.fixes[0].edits
        except Error:
            continue  # No version could read it.
    return edits
