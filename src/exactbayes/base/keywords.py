"""The language's keywords. The parser, its messages, completion and colouring all draw on this.

`grammar/nb.lark` says where each may stand, and a test holds the two together.
"""

from typing import Literal, TypeAlias

# A `block` is a statement whose braces hold lines. A `prefix` goes before a query, and an `option`
# after `data`. Only a `reserved` word needs quotes to be a name.
Place: TypeAlias = Literal["statement", "block", "prefix", "reserved", "option", "inner"]

KEYWORDS: dict[str, Place] = {
    **dict.fromkeys(("class", "feature", "variable", "define", "param", "assume"), "statement"),
    **dict.fromkeys(("probabilities", "counts", "joint", "loss", "utility", "data"), "block"),
    "transitions": "block",
    **dict.fromkeys(("smooth", "draw", "event", "include"), "statement"),
    **dict.fromkeys(("check", "explain", "formula", "solve", "bounds", "require"), "prefix"),
    "long_run": "prefix",
    **dict.fromkeys(("and", "or", "not", "in", "given", "on", "for", "where"), "reserved"),
    **dict.fromkeys(("vs", "else", "except"), "reserved"),
    **dict.fromkeys(("weight", "missing", "columns", "encoding", "separator"), "option"),
    **dict.fromkeys(("decimal", "sheet", "skip", "skip_last"), "option"),
    **dict.fromkeys(("dates", "currency", "percent", "nearest"), "option"),
    **dict.fromkeys(("header_rows", "ragged", "keep_case", "ignore_case"), "option"),
    **dict.fromkeys(("naive", "independent", "depends", "nothing", "of", "by", "as"), "inner"),
    **dict.fromkeys(("bins", "total", "uniform", "features"), "inner"),
    **dict.fromkeys(("if", "from", "with", "replacement", "disjoint", "vary", "towards"), "inner"),
}


def keywords(*places: Place) -> tuple[str, ...]:
    """The keywords that may stand in any of these places."""
    return tuple(word for word, place in KEYWORDS.items() if place in places)


RESERVED = frozenset(keywords("reserved"))
OPENING_WORDS = keywords("statement", "block", "prefix")
