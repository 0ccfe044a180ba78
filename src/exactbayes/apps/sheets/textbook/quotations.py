"""Finds the language's own notation in terms and steps, and puts a textbook's in its place.

A quotation is parsed again. One that is no expression as a whole, such as `X ~ binomial(n, p)`, is
cut at its relations, or else at its calls and brackets, and each piece is parsed by itself.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar, cast

from exactbayes.apps.sheets.textbook.expressions import ELLIPSIS, Typesetter
from exactbayes.apps.sheets.textbook.forms import Binding, Form, form
from exactbayes.apps.sheets.textbook.statements import stated
from exactbayes.base.errors import Error, Source
from exactbayes.base.keywords import KEYWORDS
from exactbayes.base.languages import ENGLISH, decimal_mark, in_language
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.parser import parse
from exactbayes.language.syntax.phrases import Abridged, one_line, phrase_of
from exactbayes.model.core.functions import FUNCTIONS, PI
from exactbayes.model.derivation import (
    Branch,
    Equation,
    Grid,
    Heading,
    Prose,
    QuotedStatement,
    Remark,
    Step,
    Tree,
    words,
)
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
    State,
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
_STRING = r'"(?:[^"\\]|\\.)*"'
# Within words: a name in quotes, which stays as it is, the start of a call, or one of our signs.
_NOTATION = re.compile(
    rf"{_STRING}|(?<!\w)(?P<function>[A-Za-z]\w*)\(|[<>!]=|(?<=[\w)\]]) ?\* ?(?=[\w(Φ])"
    r"|(?u:\b(?:oo|pi)\b)|(?<= )in (?P<range>-?[0-9]+\.\.-?[0-9]+)(?![\w*/^]| [-+*/])",
    re.ASCII,
)
_SIGNS_IN_WORDS = BOOK_SIGNS | {"oo": "∞", PI: "π"}


def book_step(step: S) -> S:
    """A step with a textbook's notation for ours. One that has it already stays as it is."""
    return cast(S, _step(step))


def _step(step: Step) -> Step:
    match step:
        case Remark((QuotedStatement(source=text),)) if statement := _statement(text):
            return stated(statement) if _is_given(statement) else book_form(phrase_of(text)).remark
        case Heading(text):
            return step._replace(text=book_text(text))
        case Remark(parts):
            return Remark(tuple(run for part in parts for run in _runs(part)))
        case Equation(sides, relation):
            first = book_term(sides[0]) if relation == ":" else _left_side(sides[0])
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


def _left_side(term: Term) -> Term:
    if not _is_quotation(term):
        return book_term(term, Binding.OR)
    whole = book_form(term)
    return whole.symbol or whole.within(Binding.OR).phrase


def _is_given(statement: statements.Statement) -> bool:
    return not isinstance(statement, statements.QueryStatement)


def _each(terms: Sequence[Term]) -> tuple[Term, ...]:
    return tuple(map(book_term, terms))


def _runs(part: Term | Prose) -> Sequence[Term | Prose]:
    if isinstance(part, Prose):
        return [part]
    if isinstance(part, str):
        return list(_in_words(part))
    return book_form(part).remark.parts if _is_quotation(part) else [book_term(part)]


def book_text(text: str) -> str:
    """A heading or a label, with a textbook's notation on one line."""
    return plain_text(_in_words(text))


def plain_text(parts: Iterable[Term | Prose]) -> str:
    return "".join(TextPrinter(Style(school=True)).runs(Remark(tuple(parts))))


def _in_words(text: str) -> Iterator[Term | Prose]:
    """Words that may hold our notation, with each call and each sign replaced."""
    done, before = 0, ""
    while found := _NOTATION.search(text, done):
        before += text[done : found.start()]
        done = found.end()
        if found["function"] in FUNCTIONS and (call := _call_at(text, found.start())):
            whole, done = call
            # A sign beside it might otherwise seem to belong to a part of it.
            following = text[done:].lstrip()[:1]
            if following == "^":
                whole = whole.within(Binding.ATOM)
            elif {before.rstrip()[-1:], following} & set("*×/^+-=<>≤≥≠≈!"):
                whole = whole.within(Binding.POWER)
            yield from (before, *whole.remark.parts) if before else whole.remark.parts
            before = ""
        elif found["range"]:
            before += "∈ " + plain_text([book_form(phrase_of(found["range"])).phrase])
        else:
            sign = found[0].strip()
            before += found[0].replace(sign, _SIGNS_IN_WORDS.get(sign, sign))
    if rest := before + text[done:]:
        yield rest


def _call_at(text: str, start: int) -> tuple[Form, int] | None:
    """The form of the call that starts there and its end, unless it reads well as it is."""
    depth = 0
    for mark in re.compile(rf"{_STRING}|[()]").finditer(text, start):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if not depth:
            call = _with_points(text[start : mark.end()])
            if call is None or re.match(r"(P|E|Var|Cov|N|do)\(", call):
                return None
            try:
                whole = _parsed(list(atoms(phrase_of(call))), False)
            except (Error, ValueError):
                return None
            return (whole, mark.end()) if whole else None
    return None


def _with_points(call: str) -> str | None:
    """A call as a model spells it, or None if a comma in it might or might not be a decimal's."""
    bare = re.sub(_STRING, "", call)
    if decimal_mark() == "." or not re.search("[0-9],[0-9]", bare):
        return call
    functions = (FUNCTIONS.get(name) for name in re.findall(r"(\w+)\(", bare))
    has_no_lists = "{" not in bare and all(each and each.arity == 1 for each in functions)
    if ";" not in bare and not has_no_lists:
        return None
    return re.sub(rf"{_STRING}|[,;]", lambda m: {",": ".", ";": ","}.get(m[0], m[0]), call)


def _is_quotation(term: Any) -> bool:
    is_notation = isinstance(term, Phrase | FunctionTerm | DisjunctionTerm)
    is_link = isinstance(term, Event) and isinstance(term.variable, Phrase)
    return (is_notation or is_link) and not isinstance(term, BookPhrase)


def book_term(term: Term, binding: Binding = Binding.WORDS) -> Term:
    """A term in a textbook's notation, in brackets unless it holds together that tightly."""
    if _is_quotation(term):
        return book_form(term).within(binding).phrase
    if isinstance(term, State) and term.text == "oo":
        return BookPhrase(("∞",))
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
    if isinstance(term, Phrase) and isinstance(text := term.text, Abridged):
        yield from atoms(phrase_of(one_line(text.whole)))
    elif is_caption(term) or (
        isinstance(term, Phrase) and term.parts == (Identifier(term.text), "")
    ):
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
    if ".." in items and (whole := _parsed([Identifier("x"), " in ", *items], is_prose)):
        return form(*whole.phrase.parts[2:]) if whole.phrase.parts[1] == " ∈ " else form(*items)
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
        if _parts_operands(items, start):
            yield Words(" ")
        elif len(group) == 1:
            yield _word(group[0])
        elif whole := _parsed(group, is_prose):
            is_base = _trimmed(items[end:])[:1] == ["^"]
            yield whole.within(Binding.ATOM if is_base else Binding.POWER)
        else:
            opening = 1 if isinstance(group[0], str) else 2
            yield from (*group[:opening], _form(group[opening:-1], is_prose), group[-1])


def _parts_operands(items: Sequence[Atom], place: int) -> bool:
    """Whether a space is all that parts two numerals or names. Mathematics mode would drop it."""
    if items[place] != " " or not 0 < place < len(items) - 1:
        return False
    sides = items[place - 1], items[place + 1]
    return all(not isinstance(side, str) or NUMERAL.fullmatch(side) for side in sides)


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

    After a `/` or in an exponent none is put in, since `1/2x` and `e^-2x` have two readings.
    """
    unsigned: set[int] = set()
    divides, last = [False], ""
    for item in items:
        word = ELLIPSIS if item == "…" else str(item)
        is_name = not isinstance(item, str)
        ends_factor = last == ")" or NUMERAL.fullmatch(last)
        starts_factor = word == "(" or (is_name and word not in KEYWORDS)
        is_in_exponent = re.search(r"\^ ?-?[0-9.]+$" if is_name else r"\^ ?-[0-9.]+$", text[-30:])
        is_multiple_of_pi = word == PI and re.fullmatch("[0-9] ", text[-2:])
        if (
            (ends_factor or is_multiple_of_pi)
            and starts_factor
            and not (divides[-1] or is_in_exponent)
        ):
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
