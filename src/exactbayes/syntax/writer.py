"""Writes .nb text that is tidy to read."""

from collections.abc import Sequence

from exactbayes.text import width


def block_text(
    kind: str, headings: Sequence[str], rows: Sequence[tuple[str, Sequence[str]]]
) -> str:
    """A block with its labels to the left and its cells aligned to the right."""
    labels = ["", *(f"{label}:" if label else "" for label, _ in rows)]
    lines = [headings, *(cells for _, cells in rows)]
    indent = max(map(width, labels))
    widths = [max(map(width, column)) for column in zip(*lines)]
    body = (
        "  " * bool(indent)
        + label
        + " " * (indent - width(label))
        + "".join(" " * (2 + room - width(cell)) + cell for cell, room in zip(cells, widths))
        for label, cells in zip(labels, lines)
    )
    return "\n".join([f"{kind} {{", *body, "}"])
