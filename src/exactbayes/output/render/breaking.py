"""Breaks typeset equations into lines, and tables into parts.

Widths are reckoned in characters of plain text.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactbayes.base.text import width as text_width
from exactbayes.model.derivation import Equation, Grid
from exactbayes.numbers.terms import (
    BookPhrase,
    CompoundTerm,
    FunctionTerm,
    Notation,
    Part,
    Phrase,
    PiecewiseFormula,
    Term,
    Words,
    atoms,
    phrase,
)
from exactbayes.output.render.decimal_marks import marked_atoms
from exactbayes.output.render.printer import TextPrinter, signed
from exactbayes.output.render.style import Style

_LINE = 82
_PAGE = 92
_COLUMN_GAP = 2
# Longer text is wrapped.
WIDEST_COLUMN = 44
_LONGEST_LEFT = 32
_WIDEST_FRACTION = 44
_INDENT = 4
_LINES_KEPT_TOGETHER = 10


class _Piece(NamedTuple):
    """Typeset text that is not broken further, and its width."""

    text: str
    width: int


def segments(term: Notation, widest: int = _LINE // 2) -> list[Notation]:
    """Long notation, cut at each place where a line may end."""
    if text_width(str(term)) <= widest:
        return [term]
    groups: list[list[Part]] = [[]]
    last, depth, is_book = "", 0, isinstance(term, BookPhrase)
    for atom in marked_atoms(term):
        sign = atom.strip() if isinstance(atom, str) else "name"
        is_joint = last in (",", ";", "|", "∶") or sign in ("and", "or", "vs", "for", "where")
        is_joint |= isinstance(atom, Words) and atom.text.startswith(" ")
        is_joint |= isinstance(atom, str) and atom in (" = ", " + ", " - ") and is_book
        if sign and not depth and (is_joint or (last, sign) == (")", "name")):
            groups.append([])
        groups[-1].append(atom)
        last = sign or last
        if sign == "[":
            depth += 1
        elif sign == "]":
            depth -= 1
    return [phrase(*parts) for parts in groups]


def column_widths(grid: Grid, style: Style) -> list[int]:
    plain, columns = TextPrinter(style), zip(grid.headings, *grid.rows)

    def cell_width(place: int, term: Term) -> int:
        if isinstance(term, PiecewiseFormula):
            return _width(term, plain)
        return text_width("".join(plain.cell(grid, place, term)))

    return [max(cell_width(place, term) for term in column) for place, column in enumerate(columns)]


def page_wide_parts(grid: Grid, style: Style) -> list[Grid]:
    """A table in parts that each fit the page's width, and each repeat the rows' names."""
    widths = [min(width, WIDEST_COLUMN) + _COLUMN_GAP for width in column_widths(grid, style)]
    labels = list(range(min(max(grid.labels, 1), len(widths))))
    parts = [labels.copy()]
    for column in range(len(labels), len(widths)):
        if parts[-1] != labels and sum(widths[index] for index in (*parts[-1], column)) > _PAGE:
            parts.append(labels.copy())
        parts[-1].append(column)
    return [
        grid._replace(
            headings=tuple(grid.headings[index] for index in part),
            rows=tuple(tuple(row[index] for index in part) for row in grid.rows),
        )
        for part in parts
    ]


def aligned(equations: Sequence[Equation], latex: TextPrinter) -> str:
    """Equations lined up at their signs. Many short ones stand two abreast."""
    plain = TextPrinter(latex.style)
    indent = max(_width(equation.sides[0], plain) for equation in equations)
    room = _LINE - indent if indent <= _LONGEST_LEFT else None
    broken = [_lines(equation, latex, room) for equation in equations]
    lines = [line for group in broken for line in group]
    longest = max(sum(_width(side, plain) + 2 for side in equation.sides) for equation in equations)
    if (
        room
        and len(lines) >= 4
        and longest < _LINE // 2 + 8
        and not any(e.result for e in equations)
    ):
        pairs = [r" &\qquad ".join(lines[i : i + 2]) for i in range(0, len(lines), 2)]
        return "\\begin{alignat*}{2}\n" + " \\\\\n".join(pairs) + "\n\\end{alignat*}"
    return "\\begin{align*}\n" + " \\\\\n".join(map(_joined_lines, broken)) + "\n\\end{align*}"


def _joined_lines(lines: Sequence[str]) -> str:
    # A page may not end at a starred break.
    star = "*" if len(lines) <= _LINES_KEPT_TOGETHER else ""
    return f" \\\\{star}\n".join(lines)


class _Lines:
    """Lines being filled. They have `room` right of the signs, or else start flush left."""

    def __init__(self, start: _Piece, room: int | None) -> None:
        self.texts = [f"{start.text} &" if room else f"&{start.text}"]
        self.width = room or _LINE
        self._used = 0 if room else start.width
        self._margin = _Piece("&{}", 0) if room else _Piece(r"&\qquad{}", _INDENT)

    def end_line(self, indented: bool = False) -> None:
        if self._used:
            self.texts.append(self._margin.text)
            self._used = self._margin.width
            if indented:
                self.texts[-1] += r"\qquad{}"
                self._used += _INDENT

    def add(self, side: Sequence[_Piece], continues: bool = False) -> bool:
        """Add the pieces of one side, and say whether it had to be broken."""
        is_broken = False
        for index, (text, width) in enumerate(side):
            if self._used and self._used + width > self.width:
                is_broken = continues or index > 0
                self.end_line(indented=is_broken)
            self.texts[-1] += f" {text}"
            self._used += width
        return is_broken


def _lines(equation: Equation, latex: TextPrinter, room: int | None) -> list[str]:
    (start, *left), *sides = in_pieces(equation, latex, (room or _LINE) - 3 * _INDENT)
    lines = _Lines(start, room)
    fits = sum(piece.width for side in [[start], left, *sides] for piece in side) <= lines.width
    was_broken = lines.add(left, continues=True)
    for number, side in enumerate(sides):
        # The numbers start a line of their own, below the symbols that they stand for. So does
        # whatever follows a broken side, or it would seem to equal that side's last part alone.
        starts_numbers = number == 1 and not fits and len(equation.sides) > 3
        if was_broken or starts_numbers or len(side) > 1:
            lines.end_line()
        was_broken = lines.add(side)
    return lines.texts


def in_pieces(
    equation: Equation, printer: TextPrinter, widest: int, widest_fraction: int = _WIDEST_FRACTION
) -> list[list[_Piece]]:
    """The pieces of each side, the later ones with their signs, and then any decimal."""
    sides = [
        _pieces(sign, side, 0, printer, widest, widest_fraction)
        for sign, side in zip(["", *printer.signs(equation)], equation.sides)
    ]
    if ending := printer.ending(equation):
        sides.append([_Piece(ending, len(TextPrinter(printer.style).ending(equation)))])
    return sides


def _pieces(
    sign: str, term: Term, binding: int, printer: TextPrinter, widest: int, widest_fraction: int
) -> list[_Piece]:
    """`sign` and `term`, in parts if it is too wide and can be cut."""
    term = printer.written(term)
    width = _width(term, TextPrinter(printer.style)) + 3
    match term:
        case CompoundTerm("/" | "over") if width <= widest_fraction:
            pieces = [_Piece(printer.operand(term, binding), width)]
        case CompoundTerm("+" | "-" | "*" | "/" | "times" | "over", (first, *_)) if width > widest:
            term_binding = printer.binding(term)
            pieces = _pieces("", first, term_binding, printer, widest, widest_fraction)
            for operator, other in signed(term):
                joint = printer.sign({"/": "÷", "over": "÷", "times": "*"}.get(operator, operator))
                # What is subtracted or divided by needs brackets even at equal precedence.
                needed = term_binding + 1 if operator in ("-", "/", "over") else term_binding
                pieces += _pieces(joint, other, needed, printer, widest, widest_fraction)
            if term_binding < binding:
                opening, closing = printer.fences
                pieces[0] = pieces[0]._replace(text=opening + pieces[0].text)
                pieces[-1] = pieces[-1]._replace(text=pieces[-1].text + closing)
        case FunctionTerm() | Phrase() if width > widest:
            pieces = [
                _Piece(printer.notation(segment), _width(segment, printer) + 1)
                for segment in segments(term, widest // 2)
            ]
        case _:
            pieces = [_Piece(printer.operand(term, binding), width)]
    return [pieces[0]._replace(text=(sign + pieces[0].text).strip()), *pieces[1:]]


def _width(term: Term, plain: TextPrinter) -> int:
    """A term's width once it is typeset, with fractions and binomial coefficients stacked."""
    if isinstance(term, Fraction):
        return max(len(digits) for digits in plain.term(term).split("/"))
    if isinstance(term, FunctionTerm | Phrase):
        text = "".join(map(str, atoms(term)))
        wide = sum(character.isupper() or character == "_" for character in text)
        return text_width(text) + wide // 2
    if isinstance(term, PiecewiseFormula):
        return sum(max(map(text_width, column)) + 2 for column in zip(*plain.pieces(term)))
    if not isinstance(term, CompoundTerm):
        return len(plain.term(term))
    widths = [_width(operand, plain) for operand in term.terms]
    if term.operator in ("/", "over"):
        return max(
            len(plain.term(operand)) if isinstance(operand, Fraction) else width
            for operand, width in zip(term.terms, widths)
        )
    return max(widths) + 3 if term.operator == "choose" else sum(widths) + 2 * len(widths) - 1
