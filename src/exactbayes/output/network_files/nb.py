"""Writes .nb text that is tidy to read, with every number exact."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from exactbayes.base.text import printable, state_text, width
from exactbayes.model.network.variable import assignment
from exactbayes.numbers.arithmetic import number_text
from exactbayes.output.network_files.exporting import Export

_LINE = 90


def write(export: Export) -> Iterator[str]:
    for table in export.tables:
        states = map(state_text, table.variable.states)
        yield list_text(f"variable {table.variable} in {{", states, "}")
    for table in export.tables:
        headings = [str(table.variable.fixed(state)) for state in range(table.variable.size)]
        rows = [
            (assignment(table.parents, key), list(map(number_text, row)))
            for key, row in table.rows.items()
        ]
        yield "\n" + block_text("probabilities", headings, rows)


def block_text(
    kind: str, headings: Sequence[str], rows: Sequence[tuple[str, Sequence[str]]]
) -> str:
    """A block with its labels to the left and its cells aligned to the right."""
    labels = ["", *(f"{label}:" if label else "" for label, _ in rows)]
    lines = [headings, *(cells for _, cells in rows)]
    indent = max(map(width, labels))
    widths = [max(map(width, column)) for column in zip(*lines)]
    margin = "  " if indent else ""
    body = (
        margin
        + label
        + " " * (indent - width(label))
        + "".join(" " * (2 + room - width(cell)) + cell for cell, room in zip(cells, widths))
        for label, cells in zip(labels, lines)
    )
    return "\n".join([f"{kind} {{", *body, "}"])


def list_text(opening: str, items: Iterable[str], closing: str) -> str:
    """A comma list on one line if it fits, or else filled into indented lines."""
    items = list(items)
    if len(line := f"{opening}{', '.join(items)}{closing}") <= _LINE:
        return line
    lines = [opening, " "]
    for item in items:
        if len(lines[-1]) + len(item) > _LINE and lines[-1] != " ":
            lines.append(" ")
        lines[-1] += f" {item},"
    return "\n".join([*lines, closing])


def comment_text(text: str) -> str:
    return "\n".join(f"# {line}" for line in textwrap.wrap(printable(text), _LINE + 8))
