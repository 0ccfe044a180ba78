"""HTML with its mathematics in MathML Core, which needs no script and no font of ours."""

import re
from collections.abc import Sequence
from html import escape

from exactbayes.base.keywords import KEYWORDS, RESERVED
from exactbayes.base.languages import decimal_text
from exactbayes.base.text import family_of, greek, name_text, printable
from exactbayes.model.derivation import Equation, Grid
from exactbayes.numbers.arithmetic import Infinity, Number, Symbolic
from exactbayes.numbers.terms import (
    BETWEEN,
    SERIES,
    THIN_SPACE,
    Atom,
    CompoundTerm,
    FunctionTerm,
    Identifier,
    Notation,
    Phrase,
    Stacked,
    Term,
    Words,
    is_caption,
)
from exactbayes.output.render.breaking import in_pieces, segments
from exactbayes.output.render.decimal_marks import list_separator, marked_atoms
from exactbayes.output.render.html import Html
from exactbayes.output.render.printer import (
    ATOM,
    FENCES,
    LOGARITHM_BASES,
    TextPrinter,
    mean_label,
)
from exactbayes.output.render.style import Style

_SIGNS = {"!=": "≠", "<=": "≤", ">=": "≥", "*": "×", "-": "−", "~": "∼", "|": "∣", "'": "′"}
_SIGNS |= {"∶": ":"}
_SHAPES = {
    "fraction": "<mfrac>%s%s</mfrac>",
    "binomial": '<mrow><mo>(</mo><mfrac linethickness="0">%s%s</mfrac><mo>)</mo></mrow>',
    "root": "<msqrt>%s</msqrt>",
    "power": "<msup>%s%s</msup>",
    "index": "<msub>%s%s</msub>",
    "limits": "<msubsup>%s%s%s</msubsup>",
}
# About the characters that a phone has room for.
_WIDEST = 30
# A fraction that fits a page stays whole, though a phone must scroll it.
_WIDEST_FRACTION = 72


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(printable(text))}</{name}>"


def _row(*parts: str) -> str:
    return f"<mrow>{''.join(parts)}</mrow>"


def _tight(sign: str, space: str = "0") -> str:
    return _tag("mo", sign, f' stretchy="false" lspace="{space}" rspace="{space}"')


def _word(text: str) -> str:
    is_numeral = re.fullmatch(r"-?[0-9.,/]+", text)
    return _tag("mn", text.replace("-", "−")) if is_numeral else _tag("mi", greek(text))


class MathMl(TextPrinter):
    """Prints terms as runs of MathML elements."""

    close_times = '<mspace width="0.17em"></mspace>'
    fences = _tight("("), _tight(")")
    exponent_binding = 2

    def __init__(self, style: Style, stacked: bool = True) -> None:
        """Fractions are `stacked`, or else written with a slash."""
        super().__init__(style)
        self._stacked = stacked

    def words(self, text: str) -> str:
        return _tag("mtext", text.replace(" ", "\u00a0"))

    def notation(self, term: Notation) -> str:
        if is_caption(term):
            return self.words(str(term))
        rows: list[list[str]] = [[]]  # A further one for each index that is open.
        for atom in marked_atoms(term):
            row = rows[-1]
            if atom == "[" and row:
                rows.append([])
            elif atom == "]" and len(rows) > 1:
                index = _row(*rows.pop())
                rows[-1][-1] = f"<msub>{rows[-1][-1]}{index}</msub>"
            elif str(atom).isalnum() and len(row) > 1 and row[-1] == self._atom("^"):
                row[-2:] = [f"<msup>{row[-2]}{_word(str(atom))}</msup>"]
            elif element := self._atom(atom):
                row.append(element)
        return "".join(part for row in rows for part in row)

    def _levels(self, stacked: Stacked) -> str:
        shape, operands, _ = stacked
        texts = tuple(_row(self.notation(operand)) for operand in operands)
        if shape == "cases":
            return self.cases(list(zip(texts[::2], texts[1::2])))
        return _SHAPES[shape] % texts

    def _atom(self, atom: Atom) -> str:
        if isinstance(atom, Stacked):
            return self._levels(atom)
        if isinstance(atom, Words):
            return self.words(atom.text)
        if atom == THIN_SPACE:
            return self.close_times
        if not isinstance(atom, str):
            family, indices = family_of(atom.text)
            if type(atom) is Identifier and indices and name_text(atom.text) == atom.text:
                index = _row(_tight(list_separator()).join(map(_word, indices)))
                return f"<msub>{_word(family)}{index}</msub>"
            return _word(atom.text)
        if (sign := atom.strip()) in KEYWORDS:
            is_infix = sign == "if" or (sign in RESERVED and sign != "not")
            return self.words(f" {sign} " if is_infix else f"{sign} ")
        if not sign:
            return ""
        if re.fullmatch(r"-?[0-9.,]*[0-9][eE][-+]?[0-9]+", sign):
            return self.numeral(sign.lower())
        if re.fullmatch(r"-?[0-9.]*[0-9]\S*|∞", sign):
            return _tag("mn", sign.replace("-", "−"))
        if sign == "∣":
            return _tight("|")
        if sign in "∑∏⋃⋂":
            return _tight(sign)
        is_spaced = self.style.school and atom != sign
        if sign in "(){}/^='⌊⌋⌈⌉!#" and not (sign == "=" and is_spaced):
            return _tight(_SIGNS.get(sign, sign), "0.1em" if sign == "=" else "0")
        return self.sign(sign) if sign not in ",;" else _tag("mo", sign)

    def sign(self, sign: str) -> str:
        spaces = ' lspace="0" rspace="0.6em"' if sign == ":" else ""
        return _tag("mo", _SIGNS.get(sign, sign), f' form="infix"{spaces}')

    def numeral(self, text: str) -> str:
        digits, _, exponent = decimal_text(text).partition("e")
        tens = f"{self.sign('*')}<msup><mn>10</mn>{_word(exponent)}</msup>" if exponent else ""
        return _word(digits) + tens

    def number(self, number: Number) -> str:
        if isinstance(number, Symbolic):
            is_below = isinstance(number, Infinity) and number.direction < 0
            return _tag("mn", "−∞" if is_below else "∞")
        top, *bottom = (
            _tag("mn", digits) for digits in super().number(number).lstrip("-").split("/")
        )
        if bottom and self._stacked:
            magnitude = f"<mfrac>{top}{bottom[0]}</mfrac>"
        else:
            magnitude = _tight("/").join([top, *bottom])
        return self.negative(magnitude) if number < 0 else magnitude

    def negative(self, text: str) -> str:
        return _tight("−") + text

    def cases(self, pieces: Sequence[tuple[str, str]]) -> str:
        cell = '<mtd style="text-align:left">{}</mtd>'.format
        rows = "".join(f"<mtr>{cell(value)}{cell(where)}</mtr>" for value, where in pieces)
        return _row("<mo>{</mo>", f"<mtable>{rows}</mtable>")

    def bracketed(self, text: str) -> str:
        is_tall = "<mfrac" in text
        return _row("<mo>(</mo>", text, "<mo>)</mo>") if is_tall else text.join(self.fences)

    def quotient(self, top: Term, bottom: Term, is_close: bool) -> str:
        inline = MathMl(self.style, stacked=False)
        if not self._stacked:
            return (
                self.operand(top, 2 if is_close else ATOM) + _tight("/") + self.operand(bottom, 4)
            )
        return f"<mfrac>{_row(inline.term(top))}{_row(inline.term(bottom))}</mfrac>"

    def applied(self, function: str, terms: Sequence[Term]) -> str:
        inner = _tag("mo", list_separator()).join(map(self.term, terms))
        match function:
            case "sqrt":
                return f"<msqrt>{inner}</msqrt>"
            case "exp":
                return self.power(Identifier("e"), terms[0])
            case "Φ⁻¹":
                return f"<msup><mtext>Φ</mtext>{_word('-1')}</msup>{self.bracketed(inner)}"
            case "choose":
                pair = "".join(_row(self.term(term)) for term in terms)
                return self.bracketed(f'<mfrac linethickness="0">{pair}</mfrac>')
            case "factorial":
                return self.operand(terms[0], ATOM) + _tight("!")
            case "prior_mean" | "posterior_mean":
                under = _tag("mtext", mean_label(function))
                return f"<msub><mtext>E</mtext>{under}</msub>{self.bracketed(inner)}"
        if self.style.school and function in FENCES:
            return inner.join(map(self._atom, FENCES[function]))
        if self.style.school and function in LOGARITHM_BASES:
            base = _word(LOGARITHM_BASES[function])
            return f"<msub><mtext>log</mtext>{base}</msub>{self.bracketed(inner)}"
        return _tag("mtext", self.function_name(function)) + self.bracketed(inner)

    def over_range(self, operator: str, body: Term, variable: Term, low: Term, high: Term) -> str:
        name, start, end = map(MathMl(self.style, stacked=False).term, (variable, low, high))
        if operator == BETWEEN:
            inside = _row("<mo>[</mo>", self.term(body), "<mo>]</mo>")
            return f"<msubsup>{inside}{_row(start)}{_row(end)}</msubsup>"
        if operator == SERIES:
            limits = _row(name, _tight("="), start) + _row(end)
            return f"<munderover><mo>∑</mo>{limits}</munderover>{self.operand(body, 2)}"
        integral = f"<msubsup><mo>∫</mo>{_row(start)}{_row(end)}</msubsup>"
        return f"{integral}{self.operand(body, 2)}{self.close_times}<mi>d</mi>{name}"

    def power(self, base: Term, exponent: Term) -> str:
        above = MathMl(self.style, stacked=False).term(exponent)
        return f"<msup>{_row(self.operand(base, ATOM))}{_row(above)}</msup>"


class TypesetHtml(Html):
    """Writes steps as HTML with MathML.

    Browsers do not break a formula, so each piece that may start a line is a formula by itself.
    """

    cell_style = ""

    def __init__(self, style: Style) -> None:
        super().__init__(MathMl(style, stacked=False))

    def math(self, text: str) -> str:
        return f"<math>{text}</math>"

    def cell(self, grid: Grid, column: int, term: Term) -> str:
        if self.printer.is_rounded(term) or not isinstance(term, CompoundTerm):
            return "<wbr>".join(map(self.math, filter(None, self.printer.cell(grid, column, term))))
        [pieces] = in_pieces(Equation((term,)), self.printer, _WIDEST // 2)
        return "<wbr>".join(self.math(piece.text) for piece in pieces)

    def inline(self, term: Term) -> str:
        parts = segments(term, _WIDEST) if isinstance(term, Phrase | FunctionTerm) else [term]
        return "<wbr>".join(self.math(self.printer.in_prose(part)) for part in parts)

    def equation(self, equation: Equation) -> str:
        sides = in_pieces(equation, MathMl(self.printer.style), _WIDEST, _WIDEST_FRACTION)
        spans = (
            "<wbr>".join(f'<math displaystyle="true">{piece.text}</math>' for piece in side)
            for side in sides
        )
        body = "".join(f"<span>{span}</span>" for span in spans)
        return f'<div class="equation">{body}</div>'

    def table(self, grid: Grid) -> str:
        return f'<div class="table">{super().table(grid)}</div>'
