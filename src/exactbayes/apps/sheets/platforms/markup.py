"""HTML for a platform, which has none of our style sheet and keeps pictures as files."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from hashlib import sha256
from html import escape, unescape
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from exactbayes.apps.sheets.figures import Figure, SheetStep
from exactbayes.base.text import printable
from exactbayes.model.derivation import Equation, Grid, Heading, Tree
from exactbayes.numbers.terms import Term
from exactbayes.output.render.breaking import in_pieces
from exactbayes.output.render.html import Html, escaped
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style

# The classes that keep each version of MathJax from looking for its delimiters.
NO_MATHJAX = 'class="mathjax_ignore tex2jax_ignore asciimath2jax_ignore"'
# About the characters that a line of a quiz has room for.
_WIDEST = 40
_LONGEST_NAME = 100


class PlatformHtml(Html, ABC):
    """Writes steps as HTML, and gathers the `pictures` that it names."""

    cell_style = ""
    # What a picture's name follows in its address.
    folder: str

    def __init__(self, printer: TextPrinter, display_printer: TextPrinter) -> None:
        super().__init__(printer)
        self._display_printer = display_printer
        self.pictures: dict[str, bytes] = {}

    @abstractmethod
    def display(self, text: str) -> str:
        """What the display printer gave, as HTML."""

    def in_style(self, style: Style) -> "PlatformHtml":
        """A writer with another style, which adds to the same `pictures`."""
        other = copy(self)
        other.printer, other._display_printer = copy(self.printer), copy(self._display_printer)
        other.printer.style = other._display_printer.style = style
        return other

    def steps(self, steps: Iterable[SheetStep]) -> str:
        return "\n".join(map(self._step, steps))

    def _step(self, step: SheetStep) -> str:
        match step:
            case Figure():
                self.pictures[step.file_name] = step.content
                return f"<p>{step.as_html(self.folder + step.file_name)}</p>"
            case Tree():
                return self.drawing(self.block(step))
            case Heading(text):
                return f"<p><em>{escaped(text)}</em></p>"
        return self.block(step)

    def drawing(self, svg: str) -> str:
        """An SVG element as an image, since a sanitiser drops it from HTML."""
        content = for_xml(svg.replace("<svg ", '<svg color="black" ', 1)).encode()
        name = f"picture-{sha256(content).hexdigest()[:12]}.svg"
        self.pictures[name] = content
        description = "".join(re.findall(r'^<svg [^>]*aria-label="([^"]*)"', svg))
        return (
            f'<p><img alt="{description}" '
            f'style="max-width:100%;background:white" src="{self.folder}{name}"></p>'
        )

    def cell(self, grid: Grid, column: int, term: Term) -> str:
        return self.math("".join(self.printer.cell(grid, column, term)))

    def equation(self, equation: Equation) -> str:
        """Each piece is a formula by itself, so that a line may end after it."""
        sides = in_pieces(equation, self._display_printer, _WIDEST)
        pieces = " ".join(self.display(piece.text) for side in sides for piece in side)
        return f'<p style="margin-left:1em;line-height:2.4">{pieces}</p>'

    def table(self, grid: Grid) -> str:
        look = 'border="1" cellpadding="5" style="border-collapse:collapse;margin-bottom:1em"'
        table = super().table(grid).replace("<table>", f"<table {look}>", 1)
        return f'<div style="overflow-x:auto">{table}</div>'


def paragraph(text: str) -> str:
    return f"<p>{escape(printable(text))}</p>"


def as_name(html: str) -> str:
    """A line of HTML as plain text, short enough for a name."""
    text = unescape(re.sub(r"<[^>]*>", "", html)).strip()
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…"


def for_xml(text: str) -> str:
    """XML has no way to write these two, which `printable` lets through."""
    return text.replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def add(parent: Element, path: str, text: str | None = None, /, **attributes: str) -> Element:
    """Add a new element for each name in the path, one within another, and return the last."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = text
    parent.attrib |= attributes
    return parent


def document(root: Element) -> str:
    indent(root)
    return for_xml(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')
