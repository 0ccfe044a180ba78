"""The user's choices about output."""

from typing import NamedTuple

FORMATS = ("text", "markdown", "latex", "json", "html")


class Style(NamedTuple):
    """`exact` writes long fractions whole. `bars` draws distributions, for a terminal."""

    format: str = "text"
    digits: int = 6
    exact: bool = False
    bars: bool = False
