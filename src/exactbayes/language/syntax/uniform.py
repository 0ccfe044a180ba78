"""The spellings of `uniform`: its interval, and those that are refused, each with its cures."""

from collections.abc import Sequence
from typing import Any

from exactbayes.base.errors import Edit, Fix, ParseError
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import (
    Call,
    Comparison,
    Expression,
    Indexed,
    Name,
    StateList,
    StateRange,
)
from exactbayes.language.syntax.scanner import Chunk
from exactbayes.model.core.functions import OTHER_NAMES

# What version 0.2 called the two ends.
_END_NAMES = ("a", "b")


class OldUniformError(ParseError):
    """`uniform(a, b)`. Its first fix keeps the meaning that this had up to version 0.2."""


def as_distribution(node: Expression | Indexed, chunk: Chunk) -> Any:
    """What `node` means where a whole row stands in `chunk`. There no family is called uniform."""
    match node:
        case Indexed(name) if means_uniform(name):
            return _interval(node)
        case Call(Name("uniform"), (only,)) if nodes.is_range(only):
            pass
        case Call(Name("uniform"), (first, second), ()) if ends := _ends(first, second):
            raise _two_meanings(node, ends, chunk)
        case Call(Name("uniform")):
            hint = "write its two ends, as in uniform(1..6)"
            raise ParseError("uniform takes a range of whole numbers", node.span, hint)
        case Call(Name(name) as function, (low, high), ()) if means_uniform(name):
            whole, interval = _spellings(low.span.text, high.span.text)
            hint = f"for the whole numbers, write {whole}; for the interval, {interval}"
            raise ParseError(f"there is no distribution {name}", function.span, hint)
    return node


def as_prior(node: Expression | Indexed, chunk: Chunk) -> Any:
    """What `node` means after a parameter's `~`, where a distribution is continuous."""
    match node:
        case Call(Name(name), (first, second), ()) if means_uniform(name):
            if ends := _ends(first, second):
                _, interval = _spellings(*map(_as_operand, ends))
                raise ParseError(
                    "an interval takes square brackets", node.span, f"write {interval}"
                )
    return as_distribution(node, chunk)


def _interval(node: Indexed) -> Call:
    """`uniform[a, b]`, which the grammar reads as a member of a family."""
    name, ends, span = node.text, node.indices, node.span
    if len(ends) != 2 or any(isinstance(end, StateList | StateRange) for end in ends):
        texts = ("0", "60")
        if isinstance(ends[0], StateRange):
            texts = ends[0].low.span.text, ends[0].high.span.text
        whole, interval = _spellings(*texts)
        hint = f"for the whole numbers, write {whole}; for the interval, {interval}"
        raise ParseError("an interval takes two ends, with a comma between", span, hint)
    word = span._replace(end=span.start + len(name))
    if name != "uniform":
        whole, interval = _spellings(*(end.span.text for end in ends))
        hint = f"for the interval, write {interval}; for the whole numbers, {whole}"
        raise ParseError(f"there is no distribution {name}", word, hint)
    return Call(Name(nodes.INTERVAL, False, word), ends, (), (), span)


def _spellings(low: str, high: str) -> list[str]:
    """How the whole numbers between two ends are written, and how the interval is."""
    texts = f"uniform({low}{_dots(high)}{high})", f"uniform[{low}, {high}]"
    return [" ".join(text.split()) for text in texts]


def _dots(high: str) -> str:
    return ".. " if high.startswith(".") else ".."


def means_uniform(name: str) -> bool:
    """Whether a name is `uniform`, or a book's word for it."""
    return OTHER_NAMES.get(name.casefold(), name.casefold()) == "uniform"


def _ends(*arguments: Expression) -> list[Expression]:
    """The lower end and the upper, or nothing if the arguments do not give one of each."""
    found = {}
    for name, argument in zip(_END_NAMES, arguments):
        match argument:
            case Comparison("=", Name(label), value):
                found[label] = value
            case _:
                found[name] = argument
    return [found[name] for name in _END_NAMES] if found.keys() == {*_END_NAMES} else []


def _two_meanings(call: Call, ends: Sequence[Expression], chunk: Chunk) -> OldUniformError:
    low, high = map(_as_operand, ends)
    first, second = (argument.span for argument in call.arguments)
    arguments = Edit(first.start, first.end, low), Edit(second.start, second.end, high)

    def position(sign: str, start: int) -> int:
        """The chunk's text has no comments and no full-width signs."""
        return chunk.span.start + chunk.text.index(sign, start - chunk.span.start)

    comma, opening = position(",", first.end), position("(", call.span.start)
    if "\n" in first.to(second).text:
        joint = Edit(comma, comma + 1, "..")
    else:
        joint = Edit(first.end, second.start, _dots(high))
    brackets = Edit(opening, opening + 1, "["), Edit(call.span.end - 1, call.span.end, "]")
    whole, interval = _spellings(low, high)
    error = OldUniformError(
        "uniform with two numbers could mean the whole numbers or the interval",
        call.span,
        f"for the whole numbers, write {whole}; `exactbayes upgrade` does so in older models",
    )
    error.hints.append(f"for any real number between the ends, write {interval}")
    error.fixes = (
        Fix(f"Write {whole}, the whole numbers", (*arguments, joint)),
        Fix(f"Write {interval}, the interval", (*arguments, *brackets)),
    )
    return error


def _as_operand(end: Expression) -> str:
    """An event, which counts as 1 or 0, binds more loosely than `..` does."""
    match end:
        case Comparison() | nodes.Member() | nodes.Prefix("not") | nodes.Chain(("and" | "or", *_)):
            return f"({end.span.text})"
    return end.span.text
