"""HTML. Users' text is escaped, and is kept from MathJax.

A notebook gets mathematics as text, since it may strip MathML. A sheet gets it typeset.
"""

from html import escape

from exactbayes.base.text import printable, width
from exactbayes.explain.answers import Answer
from exactbayes.model.derivation import Equation, Grid, Heading, Prose, Remark, Step, Tree, words
from exactbayes.numbers.terms import PiecewiseFormula, Term
from exactbayes.output.render.decimal_marks import parts_of
from exactbayes.output.render.guard_digits import with_guard_digits
from exactbayes.output.render.layout import fitted, layout
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style
from exactbayes.output.render.subscripts import subscripted
from exactbayes.output.render.trees import middle, nodes_of

# A tree's measures, in pixels: a row, a character of a label, and the least length of an edge.
_ROW, _CHARACTER, _EDGE = 30, 7.4, 62


def as_html(answer: Answer, style: Style) -> str:
    answer, style = fitted(answer, style)
    title, steps = layout(answer)
    html = Html(TextPrinter(style))
    blocks = [f"<p><strong><code>{html.inline(title)}</code></strong></p>"] if title else []
    blocks += map(html.block, steps)
    return "\n".join(['<div class="exactbayes tex2jax_ignore mathjax_ignore">', *blocks, "</div>"])


def escaped(text: str) -> str:
    """Text as HTML, with its indices as subscripts."""
    return subscripted(text, literal, "<sub>", "</sub>")


def literal(text: str) -> str:
    # JupyterLab finds mathematics between dollars within one text node, whatever its class.
    return escape(printable(text)).replace("$", "<span>$</span>")


class Html:
    """Writes steps as HTML. A subclass changes how mathematics is set."""

    cell_style = ' style="text-align:left"'

    def __init__(self, printer: TextPrinter) -> None:
        self.printer = printer

    def math(self, text: str) -> str:
        """What the printer gave, as HTML."""
        return escaped(text)

    def inline(self, term: Term) -> str:
        return self.math(self.printer.in_prose(term))

    def cell(self, grid: Grid, column: int, term: Term) -> str:
        if isinstance(term, PiecewiseFormula):
            return self._pieces(term)
        return self.math("".join(self.printer.cell(grid, column, term)))

    def equation(self, equation: Equation) -> str:
        sides, last, pieces = self.printer.sides(equation), equation.sides[-1], ""
        if len(sides) > 1 and isinstance(last, PiecewiseFormula):
            sides[-1] = self.printer.sign(equation.relation).rstrip()
            pieces = self._pieces(last)
        return f"<div><code>{self.math(''.join(sides))}</code>{pieces}</div>"

    def _pieces(self, formula: PiecewiseFormula) -> str:
        rows = (
            "".join(f"<td{self.cell_style}><code>{self.math(text)}</code></td>" for text in piece)
            for piece in self.printer.pieces(formula)
        )
        return f"<table><tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>"

    def runs(self, remark: Remark) -> str:
        def run(part: Term | Prose) -> str:
            if isinstance(part, Prose):
                return (
                    f"<em>{literal(part.text)}</em>" if part.is_emphasised else literal(part.text)
                )
            return escaped(part) if isinstance(part, str) else self.inline(part)

        return "".join(map(run, parts_of(remark)))

    def block(self, step: Step) -> str:
        match step := with_guard_digits(step, self.printer):
            case Heading(text):
                return f"<h4>{escaped(text)}</h4>"
            case Remark():
                return f"<p>{self.runs(step)}</p>"
            case Equation():
                return self.equation(step)
            case Tree():
                return _svg(step, TextPrinter(self.printer.style))
        return self.table(step)

    def table(self, grid: Grid) -> str:
        def row(tag: str, terms: tuple[Term, ...]) -> str:
            cells = (
                escaped(term) if isinstance(term, str) else self.cell(grid, column, term)
                for column, term in enumerate(terms)
            )
            tagged = "".join(f"<{tag}{self.cell_style}>{cell}</{tag}>" for cell in cells)
            return f"<tr>{tagged}</tr>"

        body = "".join(row("td", terms) for terms in grid.rows)
        return f"<table><thead>{row('th', grid.headings)}</thead><tbody>{body}</tbody></table>"


def _svg(tree: Tree, printer: TextPrinter) -> str:
    def room(*terms: Term) -> float:
        return _CHARACTER * max(width(printer.in_prose(term)) for term in terms)

    def label(x: float, y: float, text: str, attributes: str = "") -> str:
        content = subscripted(
            printable(text), escape, '<tspan baseline-shift="sub" font-size="75%">', "</tspan>"
        )
        return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{content}</text>'

    def level(rows: range) -> float:
        return (middle(rows) + 1.5) * _ROW

    nodes, shapes = list(nodes_of(tree.branches, range(len(tree.branches)))), []
    start = 2.0
    for stage, heading in enumerate(tree.stages):
        stage_nodes = [node for node in nodes if node.stage == stage]
        end = start + max(_EDGE, room(*(node.factor for node in stage_nodes)) + 24)
        shapes.append(label(end + 4, 14, printer.term(heading), ' font-style="italic"'))
        for node in stage_nodes:
            here, there = level(node.parent_rows), level(node.rows)
            stroke = f'stroke="currentColor" stroke-width="{2.2 if node.is_marked else 0.8}"'
            path = f"M{start:.0f} {here:.0f}L{start + 14:.0f} {there:.0f}H{end:.0f}"
            shapes += [
                f'<path d="{path}" fill="none" {stroke}/>',
                label(start + 18, there - 5, printer.in_prose(node.factor), ' font-size="13"'),
                label(end + 4, there + 4, printer.term(node.state)),
            ]
        # A heading may reach over the edges of the next stage.
        overhang = _EDGE if stage + 1 < len(tree.stages) else 0
        under = room(heading) - overhang
        start = end + 10 + max(room(*(node.state for node in stage_nodes)), under)
    shapes.append(label(start + 8, 14, words("product"), ' font-style="italic"'))
    products = ["".join(printer.cell(tree.grid, 0, branch.product)) for branch in tree.branches]
    for row, (branch, product) in enumerate(zip(tree.branches, products)):
        weight = ' font-weight="bold"' if branch.is_marked else ""
        shapes.append(label(start + 8, (row + 1.5) * _ROW + 4, product, weight))
    # Bold digits are up to a fifth wider.
    right = start + 16 + 1.2 * room(words("product"), *products)
    bottom = (len(tree.branches) + 1) * _ROW
    name = escape(words("tree diagram"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {right:.0f} {bottom}" '
        f'width="{right:.0f}" style="max-width:100%" font-size="14" fill="currentColor" '
        f'role="group" aria-label="{name}">{"".join(shapes)}</svg>'
    )
