"""A network as DOT or Mermaid, with any posteriors as bars in its nodes."""

import html
import re
import shutil
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple, cast

from exactbayes.apps.pictures.values import as_float, state_label, wrapped
from exactbayes.base.errors import FileError
from exactbayes.base.languages import decimal_text
from exactbayes.base.processes import Job, run_all
from exactbayes.base.text import printable
from exactbayes.model.chains.folding import continuations
from exactbayes.model.derivation import plural_words
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, total
from exactbayes.numbers.terms import Range, Value
from exactbayes.output.render.printer import decimal
from exactbayes.queries.answers import AnswerTable

_BAR_POINTS = 70
MOST_BARS = 8
_FILLS = {"class": "#fde9c8", "feature": "#e3eefa", "define": "#ffffff"}
_PLAIN, _OBSERVED, _BAR, _TRACK = "#f1f1f1", "#d5d5d5", "#3b75af", "#ffffff"


def drawn_together(network: Network) -> Iterator[tuple[Variable, Variable]]:
    """Neighbouring members of each draw or joint density: dependent, though none is a cause."""
    tables = network.conditionals.values()
    for draw in dict.fromkeys(table.draw for table in tables if isinstance(table, DrawnTable)):
        yield from pairwise(draw.members)
    for members in dict.fromkeys(joint_members(network, table.variable) for table in tables):
        yield from pairwise(members)


def joint_members(network: Network, variable: Variable) -> tuple[Variable, ...]:
    """The variables that share a density with this one, itself among them."""
    if not variable.is_real:
        return (variable,)
    from exactbayes.model.densities.tables import DensityTable, JointMember

    table = network.conditionals[variable]
    if isinstance(table, JointMember):
        table = network.conditionals[table.first]
    return table.members if isinstance(table, DensityTable) else (variable,)


def arrows(network: Network) -> Iterator[tuple[Variable, Variable]]:
    """Each parent and its child. The members of a joint density all have the first's parents."""
    for child in network.parents:
        yield from ((parent, child) for parent in network.parents[joint_members(network, child)[0]])


class Bar(NamedTuple):
    """One state's probability, as a length and as text."""

    state: str
    share: float
    text: str


def _bar(label: str, value: Value) -> Bar:
    return Bar(label, as_float(value) or 0, rounded_text(value))


def rounded_text(value: Value) -> str:
    """A probability, or its bounds, to three places. A formula is `?`."""
    if isinstance(value, Range):
        return "–".join(map(rounded_text, dict.fromkeys(value)))
    if approximation := decimal(value, 3):
        return decimal_text(approximation.text)
    return str(value) if value in (0, 1) else "?"


def bars_of(variable: Variable, posterior: AnswerTable) -> list[Bar]:
    """The likeliest few states, in their own order, and one bar for any others."""
    cells = {state: value for (state,), value in posterior.cells.items()}
    shown = list(cells)
    if len(cells) > MOST_BARS:
        shown = sorted(cells, key=lambda state: -(as_float(cells[state]) or 0))[: MOST_BARS - 1]
    bars = [_bar(state_label(variable.states[s]), cells[s]) for s in cells if s in shown]
    if others := [value for state, value in cells.items() if state not in shown]:
        # Translators: The label of one bar that stands for all the other states of a variable.
        label = plural_words("({count} other)", "({count} others)", len(others))
        are_known = all(as_float(value) is not None for value in others)
        rest = _bar(label, total(cast(list[Number], others))) if are_known else Bar(label, 0, "?")
        bars.append(rest)
    return bars


class Drawing(NamedTuple):
    """A network to draw. `posteriors` is empty for the arrows alone."""

    network: Network
    posteriors: Mapping[Variable, AnswerTable]
    observed: frozenset[Variable]
    caption: str

    def bars(self, variable: Variable) -> list[Bar]:
        return bars_of(variable, self.posteriors[variable]) if variable in self.posteriors else []

    def dot(self) -> str:
        number = {variable: index for index, variable in enumerate(self.network.conditionals)}
        lines = [
            "digraph {",
            '  graph [fontname="sans-serif", pad=0.2]',
            (
                '  node [fontname="sans-serif", fontsize=11, shape=box, style="rounded,filled",'
                ' color="#777777"]'
            ),
            '  edge [color="#555555", arrowsize=0.8]',
        ]
        if self.caption:
            lines.append(f"  label=<{dot_text(self.caption, 80)}>")
        for variable, index in number.items():
            fill = _OBSERVED if variable in self.observed else _FILLS.get(variable.role, _PLAIN)
            lines.append(
                f'  n{index} [fillcolor="{fill}", label=<{"".join(self._dot_label(variable))}>]'
            )
        for parent, child in arrows(self.network):
            # An arrow that is only the chain rule's is no cause.
            style = " [style=dashed]" if child in self.network.by_order else ""
            lines.append(f"  n{number[parent]} -> n{number[child]}{style}")
        for start, later in continuations(self.network):
            lines.append(f'  n{number[start]} -> n{number[later]} [style=dotted, label=" …"]')
        for one, other in drawn_together(self.network):
            lines.append(
                f"  {{rank=same; n{number[one]} -> n{number[other]} [style=dotted, dir=none]}}"
            )
        return "\n".join([*lines, "}", ""])

    def _dot_label(self, variable: Variable) -> Iterator[str]:
        yield '<table border="0" cellspacing="2" cellpadding="0">'
        yield f'<tr><td colspan="3"><b>{dot_text(variable.name, 26)}</b></td></tr>'
        for state, share, text in self.bars(variable):
            filled = round(share * _BAR_POINTS)
            parts = "".join(
                f'<td bgcolor="{colour}" width="{width}" height="9" fixedsize="true"></td>'
                for colour, width in ((_BAR, filled), (_TRACK, _BAR_POINTS - filled))
                if width
            )
            yield f'<tr><td align="right">{dot_text(state, 20)} </td>'
            yield (
                '<td><table border="0" cellspacing="0"'
                f' cellpadding="0"><tr>{parts}</tr></table></td>'
            )
            yield f'<td align="left"> {text}</td></tr>'
        yield "</table>"

    def mermaid(self) -> str:
        number = {variable: index for index, variable in enumerate(self.network.conditionals)}
        lines = ["flowchart TD"]
        for variable, index in number.items():
            label = [f"<b>{mermaid_text(variable.name)}</b>"]
            for state, share, text in self.bars(variable):
                filled = round(share * 10)
                label.append(f"{mermaid_text(state)} {'█' * filled}{'░' * (10 - filled)} {text}")
            lines.append(f'  n{index}("{"<br>".join(label)}")')
        for parent, child in arrows(self.network):
            arrow = "-.->" if child in self.network.by_order else "-->"
            lines.append(f"  n{number[parent]} {arrow} n{number[child]}")
        lines += [
            f"  n{number[one]} -.- n{number[other]}" for one, other in drawn_together(self.network)
        ]
        lines += [
            f"  n{number[start]} -. … .-> n{number[later]}"
            for start, later in continuations(self.network)
        ]
        return "\n".join([*lines, ""])


def image(dot: str, kind: str) -> bytes:
    """A DOT graph, drawn by Graphviz as a file of the format `kind`."""
    if not shutil.which("dot"):
        hint = "run `apt install graphviz`, `brew install graphviz` or `winget install graphviz`"
        raise FileError("this picture needs Graphviz's `dot` program", help=hint)
    if kind == "png":
        dot = dot.replace("pad=0.2]", "pad=0.2, dpi=144]", 1)
    job = Job(["dot", f"-T{kind}", "-o", "picture", "graph.dot"], "graph.dot", dot, "picture")
    instead = "write a .dot file instead"
    [(content, log)] = run_all([job], instead)
    if content is None:
        raise FileError(f"Graphviz could not draw this: {log.strip()[:200]}", help=instead)
    return content


def dot_text(text: str, columns: int) -> str:
    """A text wrapped and escaped for an HTML label in DOT."""
    # Even in an HTML label, Graphviz reads \N and the like as escapes.
    return "<br/>".join(html.escape(line).replace("\\", "\\\\") for line in wrapped(text, columns))


def mermaid_text(text: str) -> str:
    return re.sub(r"[^\w .,]|_", lambda mark: f"#{ord(mark[0])};", printable(text))
