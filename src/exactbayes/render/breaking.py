"""Breaks LaTeX equations into lines. Widths are reckoned in characters of plain text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactbayes.queries.answers import Code, Equation, Formed, Term
from exactbayes.render.notation import Notation

_LINE = 82
_LONGEST_LEFT = 32
_INDENT = 4
_LINES_KEPT_TOGETHER = 10
_PHRASE = re.compile(
    r'(?:"(?:[^"\\]|\\.)*"|.)+?(?:[,|] |\) (?=P\()| (?=and |or |vs )|$)', re.DOTALL
)


class _Piece(NamedTuple):
    text: str
    width: int


def phrases(code: str) -> list[str]:
    """A query's text, cut at each place where a line may end."""
    return _PHRASE.findall(code) if len(code) > _LINE // 2 else [code]


def aligned(equations: Sequence[Equation], latex: Notation) -> str:
    """Equations lined up at their signs. Many short ones stand two abreast."""
    plain = Notation(latex.style)
    indent = max(len(plain.term(equation.sides[0])) for equation in equations)
    room = _LINE - indent if indent <= _LONGEST_LEFT else None
    broken = [list(_lines(equation, latex, room)) for equation in equations]
    lines = [line for own in broken for line in own]
    longest = max(len(" = ".join(map(plain.term, equation.sides))) for equation in equations)
    if room and len(lines) >= 4 and longest < _LINE // 2 and not any(e.result for e in equations):
        pairs = [r" &\qquad ".join(lines[i : i + 2]) for i in range(0, len(lines), 2)]
        return "\\begin{alignat*}{2}\n" + " \\\\\n".join(pairs) + "\n\\end{alignat*}"
    # A page may not end at a starred break.
    whole = (f" \\\\{'*' * (len(own) <= _LINES_KEPT_TOGETHER)}\n".join(own) for own in broken)
    return "\\begin{align*}\n" + " \\\\\n".join(whole) + "\n\\end{align*}"


def _lines(equation: Equation, latex: Notation, room: int | None) -> Iterator[str]:
    """One equation, in lines with `room` characters right of the signs, or else flush left."""
    relation, plain = latex.relation(equation.relation), Notation(latex.style)
    first, *rest = equation.sides
    is_label, most = equation.relation == ":", room or _LINE
    widest = most - 2 * _INDENT
    left = [_Piece(latex.term(first), 0)] if room else _pieces("", first, 0, latex, widest)
    left[-1] = left[-1]._replace(text=left[-1].text + relation * is_label)
    sides = [_pieces("" if is_label else relation, side, 0, latex, widest) for side in rest]
    if equation.result and (decimal := latex.beside(equation.sides[-1])):
        width = len(plain.beside(rest[-1]))
        sides.append([_Piece(rf"\quad {decimal}" if is_label else decimal, width)])
    line, used = (f"{left[0].text} &", 0) if room else (f"&{left[0].text}", left[0].width)
    margin, indent = ("&{}", 0) if room else (r"&\qquad{}", _INDENT)
    fits = sum(piece.width for side in [left, *sides] for piece in side) <= most
    is_broken = False
    for number, side in enumerate([left[1:], *sides]):
        # The numbers start a line of their own, below the symbols that they stand for. So does
        # whatever follows a broken side, or it would seem to equal that side's last part alone.
        starts_line = is_broken or (number == 2 and not fits and len(rest) > 2)
        is_broken = False
        for index, (text, width) in enumerate(side):
            is_start = number > 0 and index == 0
            if used and (used + width > most or (is_start and (starts_line or len(side) > 1))):
                yield line
                is_broken = not is_start
                line, used = margin + r"\qquad{}" * is_broken, indent + _INDENT * is_broken
            line, used = f"{line} {text}", used + width
    yield line


def _pieces(sign: str, term: Term, binding: int, latex: Notation, widest: int) -> list[_Piece]:
    """`sign` and `term`, in parts if it is too wide and can be cut."""
    width = _width(term, Notation(latex.style)) + 3
    match term:
        case Formed("+" | "*" | "/" as operator, (first, *others)) if width > widest:
            own = latex.binding(term)
            joint = r"\div" if operator == "/" else latex.relation(operator)
            pieces = _pieces("", first, own, latex, widest)
            for other in others:
                pieces += _pieces(joint, other, own + (operator == "/"), latex, widest)
            if own < binding:
                pieces[0] = pieces[0]._replace(text=rf"\bigl({pieces[0].text}")
                pieces[-1] = pieces[-1]._replace(text=rf"{pieces[-1].text}\bigr)")
        case Code(text) | str(text) if width > widest and "(" in text:
            pieces = [_Piece(latex.code(phrase), len(phrase)) for phrase in phrases(text)]
        case _:
            pieces = [_Piece(latex.operand(term, binding), width)]
    return [pieces[0]._replace(text=f"{sign} {pieces[0].text}".strip()), *pieces[1:]]


def _width(term: Term, plain: Notation) -> int:
    if isinstance(term, Formed) and term.operator == "/":
        return max(len(plain.term(part)) for part in term.terms)
    return len(plain.term(term))
