"""The spellings of `uniform` that are refused, each with its cures."""

from collections.abc import Sequence

from exactbayes.base.errors import Edit, Fix, ParseError
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Call, Comparison, Expression, Indexed, Name
from exactbayes.language.syntax.scanner import Chunk
from exactbayes.model.core.functions import OTHER_NAMES

NO_INTERVALS = "this version has no continuous uniform yet"
# What version 0.2 called the two ends.
_END_NAMES = ("a", "b")


class OldUniformError(ParseError):
    """`uniform(a, b)`. Its first fix keeps the meaning that this had up to version 0.2."""


def refuse_other_uniform(distribution: Expression | Indexed, chunk: Chunk) -> None:
    """`distribution` stands in `chunk` where a whole row does."""
    match distribution:
        case Indexed(name, _, span) if _means_uniform(name):
            hint = "for whole numbers, write a range, as in uniform(1..6)"
            raise ParseError(f"this means an interval, and {NO_INTERVALS}", span, hint)
        case Call(Name("uniform"), (only,)) if nodes.is_range(only):
            return
        case Call(Name("uniform"), (first, second), ()) if ends := _ends(first, second):
            raise _two_meanings(distribution, ends, chunk)
        case Call(Name("uniform")):
            hint = "write its two ends, as in uniform(1..6)"
            raise ParseError("uniform takes a range of whole numbers", distribution.span, hint)
        case Call(Name(name) as function, (low, high), ()) if _means_uniform(name):
            whole = f"uniform({low.span.text}..{high.span.text})"
            hint = f"for the whole numbers, write {whole}; {NO_INTERVALS}"
            raise ParseError(f"there is no distribution {name}", function.span, hint)


def _means_uniform(name: str) -> bool:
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
    dots = ".. " if high.startswith(".") else ".."
    if "\n" in first.to(second).text:
        joint = Edit(comma, comma + 1, "..")
    else:
        joint = Edit(first.end, second.start, dots)
    brackets = Edit(opening, opening + 1, "["), Edit(call.span.end - 1, call.span.end, "]")
    whole, interval = (
        " ".join(text.split())
        for text in (f"uniform({low}{dots}{high})", f"uniform[{low}, {high}]")
    )
    error = OldUniformError(
        "uniform with two numbers could mean the whole numbers or the interval",
        call.span,
        f"for the whole numbers, write {whole}; `exactbayes upgrade` does so in older models",
    )
    error.hints.append(f"the interval is written {interval}, but {NO_INTERVALS}")
    error.fixes = (
        Fix(f"Write {whole}, the whole numbers", (*arguments, joint)),
        Fix(f"Write {interval}, the interval (not yet computed)", (*arguments, *brackets)),
    )
    return error


def _as_operand(end: Expression) -> str:
    """An event, which counts as 1 or 0, binds more loosely than `..` does."""
    match end:
        case Comparison() | nodes.Member() | nodes.Prefix("not") | nodes.Chain(("and" | "or", *_)):
            return f"({end.span.text})"
    return end.span.text
