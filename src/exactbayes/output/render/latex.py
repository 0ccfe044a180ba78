"""LaTeX that needs only amsmath and booktabs. Users' text is always escaped."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, starmap

from exactbayes.base.keywords import KEYWORDS, RESERVED
from exactbayes.base.languages import decimal_text
from exactbayes.base.text import WIDE_BREAK, family_of, greek, name_text, printable, width
from exactbayes.explain.answers import Answer
from exactbayes.model.derivation import Equation, Grid, Heading, Prose, Remark, Step, Tree, words
from exactbayes.numbers.arithmetic import Number, Symbolic
from exactbayes.numbers.long_numbers import whole_text
from exactbayes.numbers.terms import (
    BETWEEN,
    SERIES,
    THIN_SPACE,
    Atom,
    FunctionTerm,
    Identifier,
    Notation,
    Phrase,
    Stacked,
    State,
    Term,
    Words,
    is_caption,
)
from exactbayes.output.render.breaking import (
    WIDEST_COLUMN,
    aligned,
    column_widths,
    page_wide_parts,
    segments,
)
from exactbayes.output.render.decimal_marks import (
    NUMERAL,
    list_separator,
    marked_atoms,
    parts_of,
)
from exactbayes.output.render.guard_digits import with_guard_digits
from exactbayes.output.render.layout import fitted, layout
from exactbayes.output.render.printer import (
    ATOM,
    FENCES,
    LOGARITHM_BASES,
    TextPrinter,
    mean_label,
)
from exactbayes.output.render.style import Style
from exactbayes.output.render.subscripts import subscripted
from exactbayes.output.render.trees import middle, nodes_of

_ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "…": r"\ldots{}",
    "`": r"\textasciigrave{}",
}
# pdflatex knows these only as mathematics.
_SYMBOLS = zip(
    "∩∪∈∞−∼←→≈≤≥≠αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
    re.findall(
        r"\S+",
        "cap cup in infty mathord- sim "
        "leftarrow rightarrow approx le ge neq alpha beta gamma delta varepsilon zeta eta theta "
        "iota kappa lambda mu nu xi pi rho sigma tau upsilon varphi chi psi omega "
        "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
    ),
)
_ESCAPES |= {character: rf"\ensuremath{{\{command}}}" for character, command in _SYMBOLS}
_SIGNS = {
    **{"|": r"\mid", "!=": r"\neq", "≠": r"\neq", "<=": r"\le", "≤": r"\le", ">=": r"\ge"},
    **{"≥": r"\ge", "≈": r"\approx", "*": r"\times", "×": r"\times", "…": r"\ldots"},
    **{"{": r"\{", "}": r"\}", "%": r"\%", "^": r"\mathbin{\hat{}}", ":": r"\colon\quad"},
    **{"..": r"\,.\,.\,", "~": r"\sim", "'": "{}'", "[": "{}_{", "]": "}"},
}
_SIGNS |= {"÷": r"\div", "∼": r"\sim", "∈": r"\in", "∉": r"\notin", "∩": r"\cap", "∪": r"\cup"}
_SIGNS |= {"∑": r"\sum", "∏": r"\prod", "⋃": r"\bigcup", "⋂": r"\bigcap", "∞": r"\infty"}
_SIGNS |= {"⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", "#": r"\#"}
_SIGNS |= {"∣": r"\vert", "∶": ":", "!": "!", ";": ";", THIN_SPACE: r"\,"}
_SHAPES = {
    "fraction": r"\frac{%s}{%s}",
    "binomial": r"\binom{%s}{%s}",
    "root": r"\sqrt{%s}",
    "power": "{%s}^{%s}",
    "index": "{%s}_{%s}",
    "limits": "%s_{%s}^{%s}",
}
_HEADING = r"\medskip\noindent\textbf{%s}\nopagebreak"
_PAGE_ROWS = 36


def escaped(text: str) -> str:
    typeset = "".join(_ESCAPES.get(character, character) for character in printable(text))
    typeset = re.sub(r"(?<![^\s(])'(?=\w)", "‘", typeset)
    # TeX would join these into a dash or a quotation mark, and ends no line between ideographs.
    typeset = re.sub(r"([-,'])(?=\1)", r"\1\\kern0pt{}", typeset)
    return re.sub(WIDE_BREAK, r"\\hspace{0pt}", typeset)


def _prose(text: str) -> str:
    return subscripted(text, escaped, r"\textsubscript{", "}")


def _name(name: str) -> str:
    family, indices = family_of(name)
    if indices and name_text(name) == name:
        typeset = (index if index.lstrip("-").isdigit() else _word(index) for index in indices)
        return f"{_word(family)}_{{{list_separator().join(typeset)}}}"
    return _word(name)


def _word(name: str) -> str:
    if (letter := greek(name)) in _ESCAPES and letter.isalpha():
        return _ESCAPES[letter]
    return name if re.fullmatch("[A-Za-z]", name) else rf"\text{{{escaped(name)}}}"


class Latex(TextPrinter):
    """Prints terms for LaTeX's mathematics mode."""

    close_times = r" \, "
    fences = r"\bigl(", r"\bigr)"
    exponent_binding = 2

    def __init__(self, style: Style, stacked: bool = True) -> None:
        """Fractions are `stacked`, or else written with a slash."""
        super().__init__(style)
        self._stacked = stacked

    def words(self, text: str) -> str:
        return rf"\text{{{_prose(text)}}}"

    def notation(self, term: Notation) -> str:
        if is_caption(term):
            return self.words(str(term))
        typeset: list[str] = []
        for last, atom in pairwise(["", *marked_atoms(term)]):
            if typeset[-1:] == [_SIGNS["^"]] and str(atom).isalnum():
                typeset[-1] = f"{{}}^{{{self._atom(atom)}}}"
            elif atom == "(" and isinstance(last, Identifier):
                typeset[-1] += "("
            elif atom == "[" and isinstance(last, Identifier):
                typeset[-1] = f"{_word(last.text)}_{{"
            elif atom_text := self._atom(atom):
                typeset.append(atom_text)
        return " ".join(typeset)

    def _levels(self, stacked: Stacked) -> str:
        shape, operands, _ = stacked
        texts = tuple(map(self.notation, operands))
        if shape == "cases":
            return self.cases(list(zip(texts[::2], texts[1::2])))
        return _SHAPES[shape] % texts

    def _atom(self, atom: Atom) -> str:
        if isinstance(atom, Stacked):
            return self._levels(atom)
        if isinstance(atom, Words):
            return rf"\text{{{escaped(atom.text)}}}"
        if not isinstance(atom, str):
            if isinstance(atom, State) and re.fullmatch(r"-?[0-9./]+", atom.text):
                return atom.text
            return _name(atom.text) if type(atom) is Identifier else _word(atom.text)
        sign = atom.strip(" ")
        if NUMERAL.fullmatch(sign) and not sign.endswith("%"):
            return self.numeral(sign)
        if sign in KEYWORDS:
            is_infix = sign == "if" or (sign in RESERVED and sign != "not")
            return self.words(f" {sign} " if is_infix else f"{sign} ")
        if sign == "=":
            return "=" if self.style.school and atom != sign else "{=}"
        if sign in _SIGNS:
            return _SIGNS[sign]
        return sign if re.fullmatch(r"[-+/<>(),0-9.]*", sign) else self.words(sign)

    def breakable(self, term: Notation) -> str:
        """Notation for running text, with the places where TeX may end a line."""
        return r" \allowbreak ".join(map(self.notation, segments(term)))

    def sign(self, sign: str) -> str:
        return f" {_SIGNS.get(sign, sign)} "

    def numeral(self, text: str) -> str:
        return re.sub(
            r"[eE]\+?(-?\d+)", r" \\times 10^{\1}", decimal_text(text).replace(",", "{,}")
        )

    def number(self, number: Number) -> str:
        if isinstance(number, Symbolic):
            return r"-\infty" if number.is_negative() else r"\infty"
        top, bottom = (self._whole(abs(n)) for n in (number.numerator, number.denominator))
        fraction = rf"\frac{{{top}}}{{{bottom}}}" if self._stacked else f"{top}/{bottom}"
        magnitude = top if bottom == "1" else fraction
        return f"-{magnitude}" if number < 0 else magnitude

    def _whole(self, number: int) -> str:
        digits = whole_text(number)
        if self.style.exact or len(digits) <= 40:
            return digits
        count = f"{len(digits):,}" if list_separator() == "," else len(digits)
        length = self.words(" " + words("({count} digits)", count=count))
        return rf"{digits[:8]}\ldots{digits[-8:]}{length}"

    def cases(self, pieces: Sequence[tuple[str, str]]) -> str:
        rows = r" \\ ".join(f"{{{value}}} & {where}" for value, where in pieces)
        return rf"\begin{{cases}} {rows} \end{{cases}}"

    def bracketed(self, text: str) -> str:
        return rf"\left({text}\right)"

    def quotient(self, top: Term, bottom: Term, is_close: bool) -> str:
        if not self._stacked:
            return f"{self.operand(top, 2 if is_close else ATOM)}/{self.operand(bottom, 4)}"
        # A fraction within a fraction reads better with a slash.
        inline = Latex(self.style, stacked=False)
        return rf"\frac{{{inline.term(top)}}}{{{inline.term(bottom)}}}"

    def applied(self, function: str, terms: Sequence[Term]) -> str:
        arguments = f"{list_separator()} ".join(map(self.term, terms))
        match function:
            case "sqrt":
                return rf"\sqrt{{{arguments}}}"
            case "exp":
                return self.power(Identifier("e"), terms[0])
            case "Φ":
                return rf"\Phi{self.bracketed(arguments)}"
            case "Φ⁻¹":
                return rf"\Phi^{{-1}}{self.bracketed(arguments)}"
            case "choose":
                return rf"\binom{{{self.term(terms[0])}}}{{{self.term(terms[1])}}}"
            case "factorial":
                return f"{self.operand(terms[0], ATOM)}!"
            case "prior_mean" | "posterior_mean":
                under = escaped(mean_label(function))
                return rf"\operatorname{{E}}_{{\text{{{under}}}}}\left[{arguments}\right]"
        if self.style.school and function in FENCES:
            left, right = (_SIGNS[fence] for fence in FENCES[function])
            return rf"\left{left} {arguments} \right{right} "
        if self.style.school and function in LOGARITHM_BASES:
            return rf"\log_{{{LOGARITHM_BASES[function]}}}{self.bracketed(arguments)}"
        name = escaped(self.function_name(function))
        return rf"\operatorname{{{name}}}{self.bracketed(arguments)}"

    def over_range(self, operator: str, body: Term, variable: Term, low: Term, high: Term) -> str:
        name, start, end = map(Latex(self.style, stacked=False).term, (variable, low, high))
        if operator == BETWEEN:
            return rf"\left[{self.term(body)}\right]_{{{start}}}^{{{end}}}"
        if operator == SERIES:
            return rf"\sum_{{{name}={start}}}^{{{end}}} {self.operand(body, 2)}"
        return rf"\int_{{{start}}}^{{{end}}} {self.operand(body, 2)} \, d{name}"

    def power(self, base: Term, exponent: Term) -> str:
        return f"{{{self.operand(base, ATOM)}}}^{{{Latex(self.style, False).term(exponent)}}}"


def as_latex(answer: Answer, style: Style) -> str:
    answer, style = fitted(answer, style)
    title, steps = layout(answer)
    latex, blocks = Latex(style), []
    if title and answer.working:
        subject = latex.breakable(answer.subject)
        blocks.append(rf"\subsection*{{\raggedright\boldmath ${subject}$}}" + "\n\\hrule")
    elif title:
        blocks.append(rf"\medskip\noindent ${latex.breakable(title)}$\nopagebreak")
    return "\n\n".join(blocks + typeset_steps(steps, style))


def runs(remark: Remark, style: Style) -> str:
    """A remark as a paragraph, with its terms set as mathematics."""
    latex = Latex(style, stacked=False)

    def run(part: Term | Prose) -> str:
        if isinstance(part, Prose):
            return rf"\emph{{{escaped(part.text)}}}" if part.is_emphasised else escaped(part.text)
        if isinstance(part, str):
            return _prose(part)
        if isinstance(part, Phrase | FunctionTerm):
            return f"${latex.breakable(part)}$"
        return f"${latex.in_prose(part)}$"

    return "".join(map(run, parts_of(remark)))


def typeset_steps(steps: Sequence[Step], style: Style, heading: str = _HEADING) -> list[str]:
    """The steps as LaTeX paragraphs. `heading` has `%s` where a heading's text goes."""
    latex, blocks = Latex(style), list[str]()
    for kind, group in groupby((with_guard_digits(step, latex) for step in steps), type):
        run = list(group)
        if kind is Equation:
            # No blank line before it, or TeX would set an empty paragraph above the display.
            opening = ""
            if blocks and not blocks[-1].endswith(r"\par"):
                opening = blocks.pop() + "\n"
            blocks.append(opening + aligned([s for s in run if isinstance(s, Equation)], latex))
        for step in run:
            if isinstance(step, Heading):
                blocks.append(heading % _prose(step.text))
            elif isinstance(step, Remark):
                blocks.append(runs(step, style))
            elif isinstance(step, Grid):
                blocks += _tabulars(step, Latex(style, stacked=False))
            elif isinstance(step, Tree) and style.is_whole:
                blocks.append(_tree(step, Latex(style, stacked=False)))
            elif isinstance(step, Tree):
                blocks += _tabulars(step.grid, Latex(style, stacked=False))
    return blocks


def _tabulars(grid: Grid, latex: Latex) -> Iterator[str]:
    for part in page_wide_parts(grid, latex.style):
        yield from _page_high_tabulars(part, latex)


def _page_high_tabulars(grid: Grid, latex: Latex) -> Iterator[str]:
    """A long table is cut into several, since a tabular cannot cross a page."""

    def may_wrap(term: Term) -> bool:
        return isinstance(term, str) or (grid.is_compact and isinstance(term, Phrase))

    def cell(column: int, term: Term) -> str:
        if isinstance(term, str):
            return _prose(term)
        if isinstance(term, Phrase) and may_wrap(term):
            # A bare `\raggedright` would take over the `\\` that ends the row.
            return rf"\rightskip=0pt plus 1fil ${latex.breakable(term)}$"
        return f"${''.join(latex.cell(grid, column, term))}$"

    first_row = grid.rows[0] if grid.rows else ()
    widths = column_widths(grid, latex.style)
    # A wrapped name takes several lines.
    lines = widths[0] // WIDEST_COLUMN + 1 if grid.is_compact else 1
    page_rows = max(_PAGE_ROWS // lines, 1)
    columns = "".join(
        r"p{0.45\linewidth}" if column_width > WIDEST_COLUMN and may_wrap(term) else "l"
        for column_width, term in zip(widths, first_row)
    )
    head, *rows = (" & ".join(starmap(cell, enumerate(row))) for row in (grid.headings, *grid.rows))
    for start in range(0, len(rows), page_rows):
        yield "\n".join(
            [
                r"\smallskip\noindent\hspace{1.5em}{\renewcommand{\arraystretch}{1.25}%",
                rf"\begin{{tabular}}{{{columns}}}",
                rf"\toprule {head} \\ \midrule",
                *(rf"{row} \\" for row in rows[start : start + page_rows]),
                r"\bottomrule",
                r"\end{tabular}}\smallskip\par",
            ]
        )


def _tree(tree: Tree, latex: Latex) -> str:
    """A tree diagram in TikZ, which only a whole document is sure to have loaded.

    Lengths are in characters.
    """
    plain = TextPrinter(latex.style)

    def room(*terms: Term) -> int:
        return max(width(plain.in_prose(term)) for term in terms)

    nodes, lines = list(nodes_of(tree.branches, range(len(tree.branches)))), []
    start = 0
    for stage, heading in enumerate(tree.stages):
        stage_nodes = [node for node in nodes if node.stage == stage]
        end = start + 6 + room(*(node.factor for node in stage_nodes))
        lines.append(rf"\node[right] at ({end},-1) {{${latex.term(heading)}$}};")
        lines += [
            rf"\draw[{'very thick' if node.is_marked else 'thin'}] "
            rf"({start},{middle(node.parent_rows)}) -- ({start + 3},{middle(node.rows)}) -- "
            rf"node[above, inner sep=1pt, font=\small] {{${latex.in_prose(node.factor)}$}} "
            rf"({end},{middle(node.rows)}) node[right] {{${latex.term(node.state)}$}};"
            for node in stage_nodes
        ]
        start = end + 2 + room(*(node.state for node in stage_nodes))
        # A heading may reach over the edges of the next stage.
        overhang = 6 if stage + 1 < len(tree.stages) else 0
        start = max(start, end + 2 + room(heading) - overhang)
    lines.append(rf"\node[right] at ({start + 1},-1) {{{escaped(words('product'))}}};")
    for row, branch in enumerate(tree.branches):
        bold = r"\boldmath" if branch.is_marked else ""
        product, _ = latex.cell(tree.grid, 0, branch.product)
        lines.append(rf"\node[right] at ({start + 1},{row}) {{\mbox{{{bold}${product}$}}}};")
    return "\n".join(
        [
            r"\smallskip\noindent\hspace{1.5em}\begin{tabular}{@{}l@{}}",
            r"\begin{tikzpicture}[x=0.53em, y=-1.45em, text height=1.5ex, text depth=0.3ex]",
            *lines,
            r"\end{tikzpicture}\end{tabular}\smallskip\par",
        ]
    )
