"""Words for a syntax error: what was expected, and the likely slip."""

import re
from collections.abc import Mapping, Sequence

from exactbayes.base.errors import ParseError, Span
from exactbayes.base.keywords import OPENING_WORDS, RESERVED, keywords
from exactbayes.base.text import listed, nearest
from exactbayes.language.syntax.grammar import Token
from exactbayes.language.syntax.scanner import Chunk
from exactbayes.language.syntax.slips import slip
from exactbayes.model.core.functions import QUERIES, usage_hint

CELL_HELP = (
    "a cell is a number, a fraction such as 1/3, a parameter or a bracketed expression such as "
    "(1 - p); a space, or a comma and a space, separates cells"
)

_DESCRIPTIONS = {
    "NAME": "a name",
    "STRING": "a name",
    "NUMBER": "a number",
    "NEWLINE": "the end of the line",
    "$END": "the end of the line",
}
_OPERATORS = ("+", "-", "*", "/", "^", "=", "and", "or", "not", "in")


def syntax_error(
    chunk: Chunk, tokens: Sequence[Token], kinds: Sequence[str], accepted: Mapping[str, str]
) -> ParseError:
    """`kinds` are those of the tokens that fit. `accepted` spells each that could come next."""
    if len(kinds) < len(tokens):
        start, found = tokens[len(kinds)].start_pos, tokens[len(kinds)].value.strip()
    else:
        start, found = len(chunk.text.rstrip()), ""

    def span(start: int, text: str) -> Span:
        offset = chunk.span.start + start
        return Span(chunk.span.source, offset, offset + len(text))

    cure = slip(chunk.text, start, found)
    if kinds == ["NAME"] and found[:1] not in "<>=" and not cure:
        word, near = tokens[0].value, nearest(tokens[0].value, OPENING_WORDS)
        place = span(tokens[0].start_pos, word)
        # `Var X in {a, b}` is meant as a declaration.
        if word in QUERIES and not re.search(r"\bin\b|~", chunk.text):
            hint = usage_hint(word)
            return ParseError(f"`{word}` needs brackets round what follows it", place, hint)
        return ParseError(
            f"no statement starts with `{word}`",
            place,
            f"did you mean `{near}`?"
            if near
            else f"write a query such as P(X), or start with {listed(OPENING_WORDS, 'or', 20)}",
        )
    seen = f"`{found[:40]}`" if found else "the end of the line"
    return ParseError(
        f"expected {_expected(accepted, kinds)}, found {seen}",
        span(start, found),
        cure or _hint(chunk.text, start, found, kinds, accepted),
    )


def _expected(accepted: Mapping[str, str], kinds: Sequence[str]) -> str:
    # The grammar admits these in many places where they are seldom what was meant.
    rare = {"["} if "SOLVE" in kinds else {"[", "for"}
    if kinds and kinds[-1] in ("IN", "CLASS", "FEATURE", "VARIABLE"):
        rare.add("(")
    if "LBRACE" in kinds and kinds[kinds.index("LBRACE") - 1] == "IN":
        rare |= {"..", ":", "?"}
    spellings = {k: s for k, s in accepted.items() if k != "COUNTS_OF_WORDS" and s not in rare}
    spellings = spellings or dict(accepted)
    words = []
    if "INEQUALITY" in spellings or "^" in spellings.values():
        spellings = {k: s for k, s in spellings.items() if s not in (*_OPERATORS, "(")}
        spellings.pop("INEQUALITY", None)
        words.append("an operator")
    if "NUMBER" in spellings:
        spellings = {k: s for k, s in spellings.items() if s not in ("-", "not", *OPENING_WORDS)}
    words += sorted({_DESCRIPTIONS.get(kind, f"`{s}`") for kind, s in spellings.items()})
    return listed(words, "or")


def _hint(
    text: str, start: int, found: str, kinds: Sequence[str], accepted: Mapping[str, str]
) -> str | None:
    first, last = (kinds[0].lower(), kinds[-1]) if kinds else ("", "")
    if found in RESERVED and "NAME" in accepted:
        return f'`{found}` is reserved; as a name it needs quotes: "{found}"'
    words = sorted(word for word in accepted.values() if word.isalpha())
    if found.isalpha() and (near := nearest(found, words)):
        return f"did you mean `{near}`?"
    if first == "include":
        return 'name one file, in double quotes: `include "network.bif"`'
    if first == "data":
        return 'write `data "file.csv"`, or put the rows between braces'
    if first in keywords("block") and len(kinds) > 1:
        if ":" in text[text.rfind("\n", 0, start) + 1 : start]:
            return CELL_HELP
        if first == "transitions":
            return "its first line lists the states, and rows follow, such as `rain:  1/2  1/2`"
        return "a block has a line of headings (`X=1  Y=1`), then rows such as `C=a:  0.5  0.2`"
    if found == "|" and "VBAR" in kinds:
        return "a query has one bar; join its conditions with commas"
    if last == "NUMBER" and re.match(r"[\w(]", found):
        quote = 'a name that starts with a digit goes in quotes: "2nd"'
        return f"write `*` to multiply; {quote}" if "^" in accepted.values() else quote
    if last == "NAME" and re.match(r"[-./]|[^\W\d]", found):
        return 'put commas between names, and quotes round one with spaces or signs: "petal width"'
    return None
