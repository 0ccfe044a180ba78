"""Builds one statement's nodes. Each public method is given the parts of the rule of its name."""

import re
import unicodedata
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from exactbayes.base.errors import ParseError, Span
from exactbayes.base.keywords import keywords
from exactbayes.base.text import quoted, suggestion, unquoted
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.grammar import Token
from exactbayes.language.syntax.messages import CELL_HELP
from exactbayes.language.syntax.nodes import Expression, Name
from exactbayes.language.syntax.scanner import Chunk
from exactbayes.language.syntax.slips import sign_in
from exactbayes.language.syntax.statements import Label, Statement
from exactbayes.language.syntax.uniform import as_distribution, as_prior, means_uniform
from exactbayes.numbers.arithmetic import ZERO, read_decimal

T = TypeVar("T")

# These two save much of the time for the commonest nodes. So short a number is within the limits.
_new = tuple.__new__
_short_decimal = cache(read_decimal)
_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!="}


class Builder:
    """The actions of the grammar's rules, for one statement."""

    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk
        self._source, self._offset, _ = chunk.span
        start = self._offset + len(chunk.text) - len(chunk.text.lstrip())
        self._whole = Span(self._source, start, self._offset + len(chunk.text.rstrip()))

    def _place(self, token: Token) -> Span:
        return _new(
            Span, (self._source, self._offset + token.start_pos, self._offset + token.end_pos)
        )

    def _span(self, first: Any, last: Any = None) -> Span:
        last = last or first
        start = self._offset + first.start_pos if type(first) is Token else first.span.start
        end = self._offset + last.end_pos if type(last) is Token else last.span.end
        return _new(Span, (self._source, start, end))

    # Words

    def name(self, token: Token) -> Name:
        text, span = token.value, self._place(token)
        if text.isascii() and text.isidentifier():
            return _new(Name, (text, False, span))
        if token.type == "STRING":
            return Name(unicodedata.normalize("NFC", _unquote(text, span)), True, span)
        text = unicodedata.normalize("NFC", text)
        if token.type == "NAME" and not text.isidentifier():
            hint = sign_in(text) or f"put it in double quotes: {quoted(text)}"
            raise ParseError(f"`{text}` is not a name", span, hint)
        return Name(text, False, span)

    def _word(self, part: Name | Token) -> Name:
        return self.name(part) if isinstance(part, Token) else part

    def indexed(self, family: Token, *parts: Any) -> nodes.Indexed:
        return nodes.Indexed(self.name(family).text, parts[1::2], self._span(family, parts[-1]))

    def loop(self, first: Token, name: Name, _: Token, states: Any, *rest: Any) -> nodes.Loop:
        if not isinstance(name, Name):
            raise ParseError(
                "a loop's name has no index", name.span, "write one such as `for i in 1..6`"
            )
        last = rest[-1] if rest else None
        return nodes.Loop(name, states, last, self._span(first, last or states))

    def repeated(self, statement: Statement, *loops: nodes.Loop) -> Statement:
        body = statement._replace(span=self._whole._replace(end=loops[0].span.start))
        return statements.Repeated(body, loops, self._whole)

    def names(self, *parts: Any) -> tuple[Name, ...]:
        return parts[::2]

    def arguments(self, *parts: Any) -> tuple[Any, ...]:
        if type(parts[-1]) is not nodes.Loop:
            return parts[::2]
        *items, body = parts[: -len(loops := _only(nodes.Loop, parts)) : 2]
        return *items, nodes.Comprehension(body, loops, self._span(body, loops[-1]))

    def numeral(self, *tokens: Token) -> Name:
        for token in tokens:
            if token.type == "NUMBER":
                self.literal(token)  # This refuses one that is past the limits.
        return Name("".join(_texts(tokens)), False, self._span(tokens[0], tokens[-1]))

    def state_list(self, *parts: Any) -> nodes.StateList:
        return nodes.StateList(parts[1:-1:2], self._span(parts[0], parts[-1]))

    def state_range(self, low: Any, dots: Token, high: Any = None) -> nodes.StateRange:
        span = self._span(low, high or dots)
        if self._chunk.text.startswith("...", dots.start_pos):
            raise ParseError("this range has three dots", span, sign_in("…"))
        return nodes.StateRange(low, high, span)

    # Expressions

    def literal(self, token: Token) -> nodes.Literal:
        text, span = token.value, self._place(token)
        value = _short_decimal(text) if len(text) <= 5 else read_decimal(text, span)
        return _new(nodes.Literal, (value, text, span))

    def expression(self, *parts: Any) -> nodes.Chain:
        return nodes.Chain(_texts(parts[1::2]), parts[::2], self._span(parts[0], parts[-1]))

    conjunction = sum = product = power = expression

    def prefix(self, operator: Token, operand: Expression) -> nodes.Prefix:
        return nodes.Prefix(operator.value, operand, self._span(operator, operand))

    def comparison(self, *parts: Any) -> Expression:
        if len(parts) == 3:
            left, sign, right = parts
            operator = _SIGNS.get(sign.value, sign.value)
            return _new(nodes.Comparison, (operator, left, right, self._span(left, right)))
        links = tuple(self.comparison(*parts[i : i + 3]) for i in range(0, len(parts) - 1, 2))
        if not {"=", "!=", "≠"}.isdisjoint(_texts(parts[1::2])):
            raise ParseError(
                "an equation has just two sides",
                self._span(parts[3]),
                "write `|` for 'given'"
                if "/" in parts[2].span.text
                else "put a comma or `and` between two conditions",
            )
        return nodes.Chain(("and",) * (len(links) - 1), links, self._span(parts[0], parts[-1]))

    def member(self, subject: Expression, *rest: Any) -> Expression:
        member = nodes.Member(subject, rest[-1], self._span(subject, rest[-1]))
        return nodes.Prefix("not", member, member.span) if rest[0].value == "not" else member

    def call(self, function: Token, *parts: Any) -> nodes.Call:
        arguments, given, versus = (*parts[1:-1:2], (), (), ())[:3]
        name = self.name(function)
        for first in (*arguments[:1], *given[:1], *versus[:1]):
            if nodes.is_range(first) and (name.text != "uniform" or given):
                raise _misplaced_range(name, first.span)
        return nodes.Call(name, arguments, given, versus, self._span(function, parts[-1]))

    def long_run(self, word: Token, query: nodes.Call) -> nodes.Call:
        return nodes.Call(self.name(word), (query,), (), (), self._span(word, query))

    def ends(self, low: Expression, dots: Token, high: Expression) -> tuple[nodes.Chain]:
        return (nodes.Chain(("..",), (low, high), self.state_range(low, dots, high).span),)

    def everything(self, star: Token) -> tuple[nodes.Everything]:
        return (nodes.Everything(self._span(star)),)

    def with_everything(self, first: Expression, _: Token, star: Token) -> tuple[Expression, ...]:
        return first, *self.everything(star)

    def group(self, *parts: Any) -> nodes.Group:
        return nodes.Group(parts[1:-1:2], self._span(parts[0], parts[-1]))

    def entry(self, key: Name | Token, _: Token, value: Expression) -> tuple[Name, Expression]:
        return self._word(key), value

    def mapping(self, *parts: Any) -> nodes.Entries:
        return nodes.Entries(_only(tuple, parts), self._span(parts[0], parts[-1]))

    def word_counts(self, token: Token) -> nodes.Entries:
        source, start, _ = span = self._span(token)
        entries = tuple(
            (
                Name(
                    entry[2],
                    entry[1] != entry[2],
                    Span(source, start + entry.start(), start + entry.end(1)),
                ),
                nodes.Literal(
                    Fraction(int(entry[3])),
                    entry[3],
                    Span(source, start + entry.start(3), start + entry.end()),
                ),
            )
            for entry in re.finditer(r'("?(\w+)"?): (\d+)', token.value)
        )
        return nodes.Entries(entries, span)

    # Variables and assumptions

    def declare(self, role: Token, names: tuple[Name, ...], *rest: Any) -> Statement:
        # The rest is a domain, or `~` and a distribution, or all three.
        domain = rest[0] if len(rest) % 2 else None
        distribution = as_distribution(rest[-1], self._chunk) if len(rest) > 1 else None
        return statements.Declare(role.value, names, domain, distribution, self._whole)

    def declare_joint(self, role: Token, _: Token, names: Any, *rest: Any) -> Statement:
        distribution = as_distribution(rest[-1], self._chunk)
        return statements.Declare(role.value, names, None, distribution, self._whole, is_joint=True)

    def event(self, role: Token, names: tuple[Name, ...]) -> Statement:
        return statements.Declare(role.value, names, None, None, self._whole)

    def draw(self, _: Token, *parts: Any) -> Statement:
        count, names = (None, parts[0]) if type(parts[0]) is tuple else (parts[0], parts[2:3])
        replaces = type(parts[-1]) is Token
        return statements.DrawStatement(
            names, count, parts[-3 if replaces else -1], replaces, self._whole
        )

    def declare_rest(self, *parts: Any) -> Statement:
        domain = parts[2] if len(parts) in (3, 5) else None
        return statements.DeclareRest(domain, parts[-1] if len(parts) > 3 else (), self._whole)

    def domain(self, _: Token, states: T) -> T:
        return states

    def bins(self, *parts: Any) -> statements.Bins:
        return statements.Bins(_only(Name, parts), self._span(parts[1], parts[-1]))

    def kind(self, _: Token, *tokens: Token) -> statements.As:
        return statements.As("".join(_texts(tokens)), self._span(tokens[0], tokens[-1]))

    def define(self, _: Token, name: Name, __: Token, expression: Expression) -> Statement:
        return statements.Define(name, expression, self._whole)

    def param(self, _: Token, names: tuple[Name, ...], *rest: Any) -> Statement:
        after = dict(zip(_texts(rest[::2]), rest[1::2]))
        value = as_prior(after["~"], self._chunk) if "~" in after else after.get("=")
        choices = after.get("vary")
        if step := after.get("by"):
            if not (isinstance(choices, nodes.StateRange) and choices.high):
                hint = "write one such as `vary 0.1..0.5 by 0.1`"
                raise ParseError("`by` needs a range with two ends", step.span, hint)
            choices = nodes.SteppedRange(
                choices.low, choices.high, step, choices.span.to(step.span)
            )
        return statements.Param(names, value, "~" in after, choices, self._whole)

    def naive(self, _: Token, names: tuple[Name, ...]) -> Statement:
        if len(names) > 1 or not names[0].is_word("naive"):
            raise ParseError(
                "this is not a whole assumption",
                self._span(names[0], names[-1]),
                "write `assume naive`, `assume A, B independent given C` "
                "or `assume A depends on B`",
            )
        return statements.Naive(self._whole)

    def independent(self, _: Token, names: tuple[Name, ...], *rest: Any) -> Statement:
        given = rest[-1] if len(rest) > 1 else ()
        return statements.IndependenceStatement(
            tuple((name,) for name in names), given, True, self._whole
        )

    def independent_of(self, *parts: Any) -> Statement:
        left, right, given = (*_only(tuple, parts), ())[:3]
        return statements.IndependenceStatement((left, right), given, False, self._whole)

    def disjoint(self, _: Token, names: tuple[Name, ...], __: Token) -> Statement:
        return statements.Disjoint(names, self._whole)

    def claim(self, _: Token, *parts: Any) -> Statement:
        links: Any = tuple(self.comparison(*parts[i : i + 3]) for i in range(0, len(parts) - 1, 2))
        return statements.AssumedComparison(links, self._whole)

    def depends(self, *parts: Any) -> Statement:
        names, parents = _only(tuple, parts)
        nothing = len(parents) == 1 and parents[0].is_word("nothing")
        return statements.Depends(names, () if nothing else parents, self._whole)

    # Numbers

    def block(self, kind: Token, *parts: Any) -> Statement:
        [headings], rows = _only(tuple, parts), _only(statements.BlockRow, parts)
        return statements.Block(kind.value, headings, rows, self._whole)

    def transitions(self, _: Token, family: Name, *parts: Any) -> Statement:
        rows = _only(statements.BlockRow, parts)
        return statements.Transitions(family, _only(Name, parts), rows, self._whole)

    def headings(self, *parts: Any) -> tuple[Label, ...]:
        return _only(Label, parts)

    labels = headings

    def heading(self, name: Name, *rest: Any) -> Label:
        state = self._word(rest[-1]) if rest else None
        return Label(name, state, self._span(name, state))

    label = heading

    def word_label(self, word: Name | Token) -> tuple[Label]:
        return (self.heading(self._word(word)),)

    def row(self, *parts: Any) -> statements.BlockRow:
        labels = parts[0] if type(parts[0]) is tuple else ()
        cells = [part for part in (parts[1:] if labels else parts) if type(part) is not Token]
        for left, right in pairwise(cells):
            if self._chunk.text[right.span.start - self._offset - 1].strip():
                raise ParseError("these cells run together", self._span(left, right), CELL_HELP)
        span = self._span((labels or cells)[0], cells[-1])
        return statements.BlockRow(labels, tuple(map(_cell, cells)), span)

    def option(self, word: Token, *values: Any) -> tuple[Name, tuple[Name, ...]]:
        name = self.name(word)
        if name.text not in keywords("option"):
            hint = f"{suggestion(name.text, keywords('option'), 'options')} (a path goes in quotes)"
            raise ParseError(f"`data` has no option `{name.text}`", name.span, hint)
        lists = {"columns", "missing", "dates", "currency", "percent", "nearest"}
        lists |= {"keep_case", "ignore_case"}
        if len(values) > 1 and name.text not in lists:
            raise ParseError(f"`{name.text}` takes one value", values[2].span, "remove the others")
        return name, values[::2]

    def any_data(self, *parts: Any) -> statements.AnyData:
        options: dict[str, tuple[Name, ...]] = {}
        for word, values in _only(tuple, parts):
            if options.setdefault(word.text, values) is not values:
                raise ParseError(f"`{word.text}` is given twice", word.span, "keep one")
        return statements.AnyData(options, self._whole)

    def data(self, *parts: Any) -> Statement:
        options = self.any_data(*parts).options
        if type(parts[1]) is Token and parts[1].type == "STRING":
            span = self._span(parts[1])
            path = Name(_unquote(parts[1].value, span), True, span)
            return statements.Data(path, options, "", span, self._whole)
        braces = self._span(parts[-2], parts[-1])
        inside = Span(braces.source, braces.start + 1, braces.end - 1)
        return statements.Data(None, options, self._chunk.csv, inside, self._whole)

    def include(self, _: Token, path: Token, *option: Any) -> Statement:
        span = self._span(path)
        if option and (option[0].value != "encoding" or not isinstance(option[1], Name)):
            hint = 'write `include "file"`, or `include "file" encoding cp1252`'
            raise ParseError("the one option of `include` is `encoding`", self._span(*option), hint)
        name = Name(_unquote(path.value, span), True, span)
        return statements.Include(name, option[1] if option else None, self._whole)

    def smooth(self, _: Token, names: tuple[Name, ...], __: Token, amount: Expression) -> Statement:
        return statements.Smooth(names, amount, self._whole)

    def lean(self, _: Token, names: tuple[Name, ...], *parts: Any) -> Statement:
        return statements.BackoffStatement(names, tuple(zip(parts[1::5], parts[3::5])), self._whole)

    # Queries

    def binding(self, unknown: Any, _: Token, value: Expression) -> tuple[Any, Expression]:
        return unknown, value

    def question(self, *parts: Any) -> tuple[str, Expression, Any, Any]:
        if len(parts) == 1:
            return "ask", parts[0], None, None
        if parts[0].value == "bounds":
            call = nodes.Call(self.name(parts[0]), parts[1:], (), (), self._span(*parts))
            return "ask", call, None, None
        unknown, candidates = (*parts[3::2], None, None)[:2]
        return parts[0].value, parts[1], unknown, candidates

    def query(self, *parts: Any) -> Statement:
        (mode, expression, unknown, candidates), *bindings = _only(tuple, parts)
        loops = _only(nodes.Loop, parts)
        if type(expression) is nodes.Comparison and mode == "ask" and len(parts) == 1 + len(loops):
            sign, target, value, _ = expression
            if sign == "=" and type(target) is nodes.Call and target.function.text in ("P", "N"):
                if target.arguments and type(target.arguments[0]) is not nodes.Comparison:
                    value = as_distribution(value, self._chunk)
                line = statements.Line(target, value, self._whole)
                return self.repeated(line, *loops) if loops else line
        explain = type(parts[0]) is Token
        subject = self._whole._replace(start=self._span(parts[0]).end) if explain else self._whole
        return statements.QueryStatement(
            mode,
            expression,
            unknown,
            tuple(bindings),
            loops,
            explain,
            subject,
            self._whole,
            candidates,
        )


def _misplaced_range(function: Name, span: Span) -> ParseError:
    if means_uniform(function.text):
        hint = f"write uniform({span.text})"
        return ParseError(f"there is no distribution {function.text}", function.span, hint)
    hint = f"write one such as `X in {span.text}`, or `sum(i for i in {span.text})`"
    return ParseError("a range cannot stand alone here", span, hint)


def _texts(tokens: tuple[Token, ...]) -> tuple[str, ...]:
    return tuple([token.value for token in tokens])


def _only(kind: type[T], parts: tuple[Any, ...]) -> tuple[T, ...]:
    return tuple([part for part in parts if type(part) is kind])


def _unquote(token: str, span: Span) -> str:
    try:
        text = unquoted(token)
        text.encode()  # Half of a surrogate pair could never be printed.
    except ValueError:
        raise ParseError(
            "this string has an escape that JSON does not",
            span,
            "write \\\\ for a backslash, or / in a path",
        ) from None
    return text


def _cell(cell: Name | nodes.Group) -> Expression:
    """The grammar reads a bare cell as a state: here it becomes a number or a parameter."""
    if isinstance(cell, nodes.Group) or cell.quoted or cell.text.isidentifier():
        return cell
    if len(cell.text) != cell.span.end - cell.span.start:
        raise ParseError("a cell cannot hold a space outside brackets", cell.span, CELL_HELP)
    top, *bottom = (
        nodes.Literal(read_decimal(part) or ZERO, part, cell.span) for part in cell.text.split("/")
    )
    return nodes.Chain(("/",), (top, *bottom), cell.span) if bottom else top
