"""The user's choices about output."""

from typing import NamedTuple

FORMATS = ("text", "markdown", "latex", "json", "html")


class Style(NamedTuple):
    """The options for writing an answer.

    `exact` writes long fractions whole. `bars` draws distributions, for a terminal. With `sympy`,
    formulas keep SymPy's spelling. `school` rounds halves up, and counts `digits` from the first
    that is not 0, and has a book's signs. LaTeX that `is_whole` has our preamble, and so may draw
    trees. With `decimals`, numbers are rounded, and their fractions are left out.
    """

    format: str = "text"
    digits: int = 6
    exact: bool = False
    bars: bool = False
    sympy: bool = False
    school: bool = False
    is_whole: bool = False
    decimals: bool = False
