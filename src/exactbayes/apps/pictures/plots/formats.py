"""A picture in SVG, TikZ or Markdown, or by Matplotlib. Each draws the same canvas."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import Any

from exactbayes.apps.pictures import charts, optional
from exactbayes.apps.pictures.plots.canvas import DOT_RADIUS, FONT_SIZE, Canvas
from exactbayes.apps.pictures.plots.picture import Dot, Picture, Point, Shade, Stroke
from exactbayes.base.errors import Note
from exactbayes.base.text import printable
from exactbayes.model.derivation import words
from exactbayes.output.render.latex import escaped

# The size of a pixel in LaTeX, in points.
_POINTS = 0.6


def as_file(picture: Picture, kind: str) -> tuple[bytes, list[Note]]:
    """A file of the format `kind`, and any notes. Only PNG and PDF need Matplotlib."""
    if kind == "svg":
        return as_svg(picture, "background:white").encode(), []
    return charts.picture("", kind, lambda figure, axes: paint(Canvas(picture), figure, axes))


def as_svg(picture: Picture, style: str = "max-width:100%") -> str:
    """An SVG element, whose axes and words take the colour of the text around it."""

    def paint(colour: str) -> str:
        return f"#{colour}" if colour else "currentColor"

    def path(points: Sequence[Point]) -> str:
        return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)

    canvas, elements = Canvas(picture), []
    for shape in canvas.shapes:
        colour = paint(shape.colour)
        match shape:
            case Stroke(points, _, width, is_dashed):
                dashes = ' stroke-dasharray="4 3"' if is_dashed else ""
                look = f'fill="none" stroke="{colour}" stroke-width="{width}"{dashes}'
                elements.append(f'<path d="{path(points)}" {look}/>')
            case Shade(loops, _, opacity):
                outline = "".join(f"{path(loop)}Z" for loop in loops)
                elements.append(f'<path d="{outline}" fill="{colour}" fill-opacity="{opacity}"/>')
            case Dot((x, y), _, is_filled):
                look = f'fill="{colour if is_filled else "white"}" stroke="{colour}"'
                elements.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{DOT_RADIUS}" {look}/>')
    for (x, y), text, anchor, colour in canvas.texts:
        look = f'text-anchor="{anchor}" fill="{paint(colour)}"'
        elements.append(f'<text x="{x:.1f}" y="{y:.1f}" {look}>{escape(text)}</text>')
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" '
        f'viewBox="0 0 {canvas.width:.0f} {canvas.height:.0f}" '
        f'width="{canvas.width:.0f}" style="{style}" class="plot" font-family="sans-serif" '
        f'font-size="{FONT_SIZE}" stroke-linejoin="round" role="img" '
        f'aria-label="{_description(picture)}">{"".join(elements)}</svg>'
    )


def as_markdown(picture: Picture) -> str:
    """An image that holds its own SVG, so that the document stays one file."""
    content = b64encode(as_file(picture, "svg")[0]).decode()
    return f'<img alt="{_description(picture)}" src="data:image/svg+xml;base64,{content}">'


def _description(picture: Picture) -> str:
    return escape(printable(words("A picture of {title}", title=picture.title)))


def as_tikz(picture: Picture) -> str:
    def paint(colour: str) -> str:
        red, green, blue = bytes.fromhex(colour or "000000")
        return f"color={{rgb,255:red,{red};green,{green};blue,{blue}}}"

    def path(points: Sequence[Point]) -> str:
        return " --\n  ".join(f"({x:.1f},{y:.1f})" for x, y in points)

    canvas = Canvas(picture)
    units = f"x={_POINTS}pt, y=-{_POINTS}pt"
    lines = [
        rf"\begin{{tikzpicture}}[{units}, font=\footnotesize, inner sep=0pt, line join=round]",
        rf"\path (0,0) rectangle ({canvas.width:.0f},{canvas.height:.0f});",
    ]
    for shape in canvas.shapes:
        colour = paint(shape.colour)
        match shape:
            case Stroke(points, _, width, is_dashed):
                look = f"line width={width * _POINTS:.2f}pt{', dashed' if is_dashed else ''}"
                lines.append(rf"\draw[{colour}, {look}] {path(points)};")
            case Shade(loops, _, opacity):
                outline = " ".join(f"{path(loop)} -- cycle" for loop in loops)
                lines.append(rf"\fill[{colour}, opacity={opacity}] {outline};")
            case Dot(at, _, is_filled):
                look = colour if is_filled else f"{colour}, fill=white"
                lines.append(rf"\filldraw[{look}] {path([at])} circle[radius={DOT_RADIUS}];")
    anchors = {"start": "base west", "middle": "base", "end": "base east"}
    for at, text, anchor, colour in canvas.texts:
        look = f"{paint(colour)}, anchor={anchors[anchor]}"
        label = escaped(text).replace("⁻¹", "$^{-1}$")  # pdfLaTeX has no raised minus.
        lines.append(rf"\node[{look}] at {path([at])} {{{label}}};")
    return "\n".join([*lines, r"\end{tikzpicture}"])


def paint(canvas: Canvas, figure: Any, axes: Any) -> None:
    """Draw on Matplotlib's axes, with one point to a pixel."""
    paths, patches = optional("matplotlib.path").Path, optional("matplotlib.patches")
    figure.set_layout_engine("none")
    figure.set_size_inches(canvas.width / 72, canvas.height / 72)
    axes.set(position=(0, 0, 1, 1), xlim=(0, canvas.width), ylim=(canvas.height, 0))
    axes.set_axis_off()
    for order, shape in enumerate(canvas.shapes):
        look = {"color": f"#{shape.colour or '000000'}", "zorder": order}
        match shape:
            case Stroke(points, _, width, is_dashed):
                axes.plot(*zip(*points), "--" if is_dashed else "-", linewidth=width, **look)
            case Shade(loops, _, opacity):
                closed = (paths([*loop, loop[0]], closed=True) for loop in loops)
                outline = paths.make_compound_path(*closed)
                axes.add_patch(patches.PathPatch(outline, alpha=opacity, linewidth=0, **look))
            case Dot(at, _, is_filled):
                face = look["color"] if is_filled else "white"
                axes.plot(*at, "o", markersize=2 * DOT_RADIUS, markerfacecolor=face, **look)
    sides = {"start": "left", "middle": "center", "end": "right"}
    for at, text, anchor, colour in canvas.texts:
        axes.text(*at, text, ha=sides[anchor], size=FONT_SIZE - 1, color=f"#{colour or '000000'}")
