"""Finds the language's own notation in terms and steps, and puts a textbook's in its place.

A quotation is parsed again. One that is no expression as a whole, such as `X ~ binomial(n, p)`, is
cut at its relations, or else at its calls and brackets, and each piece is parsed by itself.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar, cast

from exactbayes.apps.sheets.textbook.expressions import ELLIPSIS, Typesetter
from exactbayes.apps.sheets.textbook.forms import Binding, Form, form
from exactbayes.apps.sheets.textbook.statements import stated
from exactbayes.base.errors import Error, Source
from exactbayes.base.keywords import KEYWORDS
from exactbayes.base.languages import ENGLISH, in_language
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.parser import parse
from exactbayes.language.syntax.phrases import phrase_of
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.derivation import Branch, Equation, Grid, Prose, Remark, Step, Tree, words
from exactbayes.numbers.terms import (
    Atom,
    BookPhrase,
    CompoundTerm,
    DisjunctionTerm,
    Event,
    FunctionTerm,
    Identifier,
    Notation,
    Phrase,
    Stacked,
    Term,
    Words,
    atoms,
    is_caption,
)
from exactbayes.output.render.decimal_marks import NUMERAL
from exactbayes.output.render.printer import BOOK_SIGNS, TextPrinter
from exactbayes.output.render.style import Style

S = TypeVar("S", bound=Step)
# Looser than any arithmetic, and loosest first, so that a cut there changes no meaning.
_CUTS = (("~", "∼", "≈"), (",", ";", "|"), ("=", "<", ">", "<=", ">=", "!=", "≤", "≥", "≠"))
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


def book_step(step: S) -> S:
    """A step with a textbook's notation for ours. One that has it already stays as it is."""
    return cast(S, _step(step))


def _step(step: Step) -> Step:
    match step:
        case Remark((str(text),)) if (statement := _statement(text)) and _is_given(statement):
            return stated(statement)
        case Remark(parts):
            return Remark(tuple(run for part in parts for run in _runs(part)))
        case Equation(sides, relation):
            first = book_term(sides[0], Binding.WORDS if relation == ":" else Binding.OR)
            return step._replace(sides=(first, *(book_term(s, Binding.OR) for s in sides[1:])))
        case Grid(headings, rows):
            return step._replace(headings=_each(headings), rows=tuple(map(_each, rows)))
        case Tree(stages, branches):
            paths = (
                Branch(_each(states), _each(factors), book_term(product), is_marked)
                for states, factors, product, is_marked in branches
            )
            return Tree(_each(stages), tuple(paths))
    return step


def _is_given(statement: statements.Statement) -> bool:
    return not isinstance(statement, statements.QueryStatement)


def _each(terms: Sequence[Term]) -> tuple[Term, ...]:
    return tuple(map(book_term, terms))


def _runs(part: Term | Prose) -> Sequence[Term | Prose]:
    if isinstance(part, Prose):
        return [part]
    return book_form(part).remark.parts if _is_quotation(part) else [book_term(part)]


def _is_quotation(term: Any) -> bool:
    is_notation = isinstance(term, Phrase | FunctionTerm | DisjunctionTerm)
    is_link = isinstance(term, Event) and isinstance(term.variable, Phrase)
    return (is_notation or is_link) and not isinstance(term, BookPhrase)


def book_term(term: Term, binding: Binding = Binding.WORDS) -> Term:
    """A term in a textbook's notation, in brackets unless it holds together that tightly."""
    if _is_quotation(term):
        return book_form(term).within(binding).phrase
    if not isinstance(term, CompoundTerm):
        return term
    if term.operator in FUNCTIONS and FUNCTIONS[term.operator].argument_kind == "table":
        with in_language(ENGLISH):
            text = TextPrinter(Style(exact=True)).term(term)
        return book_term(phrase_of(text), binding)
    # Its maker has put in any brackets that our notation needs, but words need their own.
    return term._replace(terms=tuple(book_term(operand, Binding.OR) for operand in term.terms))


def book_form(term: Any, is_prose: bool = False) -> Form:
    return _form(list(_atoms(term)), is_prose)


def _atoms(term: Notation) -> Iterator[Atom]:
    """The atoms of some notation, with each name that spells arithmetic taken apart."""
    if is_caption(term) or (isinstance(term, Phrase) and term.parts == (Identifier(term.text), "")):
        try:
            yield from atoms(phrase_of(str(term)))
        except (Error, ValueError):
            yield Words(str(term))
    elif isinstance(term, Phrase | FunctionTerm | DisjunctionTerm | Event):
        for part in term.parts:
            yield from _atoms(cast(Notation, part))
    else:
        yield term


def _form(items: Sequence[Atom], is_prose: bool) -> Form:
    if whole := _parsed(items, is_prose):
        return whole
    signs = [item.strip() if isinstance(item, str) else None for item in items]
    outer = list(_outermost(signs))
    for cuts in _CUTS:
        if places := [start for start, end in outer if signs[start] in cuts]:
            parts: list[Atom | Form] = []
            for start, end in pairwise([-1, *places, len(items)]):
                if start >= 0:
                    sign = BOOK_SIGNS.get(str(signs[start]), str(signs[start]))
                    parts.append(f"{sign} " if sign in ",;" else f" {sign} ")
                piece = _form(_trimmed(items[start + 1 : end]), is_prose)
                parts.append(piece if "∼" in cuts else piece.within(Binding.OR))
            return form(*parts, binding=Binding.RELATION)
    return form(*_groups(items, outer, is_prose))


def _groups(
    items: Sequence[Atom], outer: Sequence[tuple[int, int]], is_prose: bool
) -> Iterator[Atom | Form]:
    """Each call and bracket by itself, and what stands between them as it was written."""
    for start, end in outer:
        group = items[start:end]
        if len(group) == 1:
            yield _word(group[0])
        elif whole := _parsed(group, is_prose):
            yield whole.within(Binding.ATOM if whole.binding != Binding.POWER else Binding.POWER)
        else:
            opening = 1 if isinstance(group[0], str) else 2
            yield from (*group[:opening], _form(group[opening:-1], is_prose), group[-1])


def _word(atom: Atom) -> Atom:
    if not isinstance(atom, str):
        return atom
    sign = atom.strip()
    if sign in ("and", "or"):
        return Words(f" {words('and') if sign == 'and' else words('or')} ")
    return "∈" if sign == "in" else atom.replace(sign, BOOK_SIGNS.get(sign, sign))


def _outermost(signs: Sequence[str | None]) -> Iterator[tuple[int, int]]:
    """Where each call, bracket or single atom starts and ends. A name's sign is None."""
    start = 0
    while start < len(signs):
        is_call = signs[start] is None and signs[start + 1 : start + 2] in (["("], ["["])
        end, depth = start + 1, 0
        if is_call or signs[start] in _OPENING:
            for place in range(start + is_call, len(signs)):
                depth += (signs[place] in _OPENING) - (signs[place] in _CLOSING)
                if not depth:
                    end = place + 1
                    break
        yield start, end
        start = end


def _trimmed(items: Sequence[Atom]) -> Sequence[Atom]:
    kept = [place for place, item in enumerate(items) if item not in ("", " ")]
    return items[kept[0] : kept[-1] + 1] if kept else ()


def _parsed(items: Sequence[Atom], is_prose: bool) -> Form | None:
    """The form of an expression, or of what could stand between a function's brackets."""
    if any(isinstance(item, Words | Stacked) for item in items):
        return None
    text, unsigned = _text("f(", items)
    query = _statement(text + ")")
    if not items or not isinstance(query, statements.QueryStatement):
        return None
    call = nodes.rewritten(query.expression, _interval)
    if not isinstance(call, nodes.Call) or call.given or call.span.end != len(text) + 1:
        return None
    setter = Typesetter(is_prose, unsigned)
    if len(call.arguments) == 1 and (is_prose or " = " in text):
        return setter.form(call.arguments[0])
    whole = setter.listed(call.arguments)
    return whole._replace(binding=Binding.RELATION) if len(call.arguments) > 1 else whole


def _interval(node: object) -> nodes.Call | None:
    """`uniform[a, b]`, which the grammar reads as a member of a family."""
    if isinstance(node, nodes.Indexed) and node.text == "uniform" and len(node.indices) == 2:
        name = nodes.Name(nodes.INTERVAL, False, node.span)
        return nodes.Call(name, node.indices, (), (), node.span)
    return None


def _text(text: str, items: Sequence[Atom]) -> tuple[str, set[int]]:
    """`text` and the atoms, with a `*` where a factor follows with no sign, and those places.

    After a `/` none is put in, since `1/2x` has two readings.
    """
    unsigned: set[int] = set()
    divides, last = [False], ""
    for item in items:
        word = ELLIPSIS if item == "…" else str(item)
        is_name = not isinstance(item, str)
        ends_factor = last == ")" or NUMERAL.fullmatch(last)
        starts_factor = word == "(" or (is_name and word not in KEYWORDS)
        if ends_factor and starts_factor and not divides[-1]:
            text += "*"
            unsigned.add(len(text))
        sign = "" if is_name else word.strip()
        if sign in _OPENING:
            divides.append(False)
        elif sign in _CLOSING and len(divides) > 1:
            divides.pop()
        elif sign in ("/", "+", "-", ",", "=", "<", ">"):
            divides[-1] = sign == "/" or (divides[-1] and last in ("^", "/"))
        text += word
        last = last if word == " " and last == ")" else word
    return text, unsigned


def _statement(text: str) -> statements.Statement | None:
    try:
        found = parse(Source("", text))
    except Error:
        return None
    is_one = len(found) == 1 and not isinstance(found[0], statements.Unreadable)
    return found[0] if is_one else None
