"""What books and other languages write, and how it is written here."""

import re

from exactbayes.language.syntax.uniform import means_uniform

_AND, _OR, _NOT = "write `and`, or a comma", "write `or`", "write `not`, as in P(not A)"
_RANGE = "write a range with two dots and no brackets, as in 1..6; it includes both ends"
_IF = "write if(EVENT, a, b), as in if(X > 3, 1, 0)"
_DRAW = (
    "name each one drawn, as in `draw First, Second from ...` or `draw Card[1..5] from ...`, "
    "or keep only the counts, as in `draw 5 as Hand from ...`"
)
ENDLESS = "every number here is finite; leave out an endless end, as in X > 0 for 0 < X < oo"
_DENSITY = "`variable X ~ density(2 * X, 0 < X < 1)`"
_SIGNS = {
    "∞": ENDLESS,
    "∫": "ask for the probability or the mean that the integral stands for",
    "&∩∧⋂": _AND,
    "∪∨⋃": _OR,
    "¬′ᶜ": _NOT,
    "∈": "write `in`, as in X in {1, 2}",
    "∉": "write `not in`",
    "²³": "write `^` for a power, as in X^2",
    "·⋅": "write `*` to multiply",
    "√": "write sqrt(x)",
    "∑": "write one such as sum(1/2^k for k in 1..10)",
    "∼˜": "write `~`",
    "…": _RANGE,
}
_NAME, _OPERAND = r"\w+(?:\[[^\]§]*\])?", r"(?:\w+(?:\[[^\]§]*\])?|\([^()§]*\))"
# Two numbers in brackets, with the fault before or after them.
_ENDS = r"(?=§|[^§]*\) *§)§?[\[(] *(-?[\d.][\d./]*) *, *(-?[\d.][\d./]*) *[\])]"
# `§` stands just before the fault. The first pattern that is found gives the hint.
_SLIPS = {
    r"^assume .*§(?:mutually|exclusive)": "write `disjoint` for mutually exclusive events",
    r"^event .*§(?:in|~)": "an event has no states; for those, declare a `variable`",
    r"^[fg]\w*\([\w, ]+\) *=.*§": f"declare a density with its variable, as in {_DENSITY}",
    r"^(?:variable |feature )?(\w+) §(?:with|has) (?:the |a )?(?:density|pdf)": (
        r"write `variable \1 ~ density(FORMULA, REGION)`, as in density(2 * \1, 0 < \1 < 1)"
    ),
    r"^(?:variable|feature|param) .*§(?:is|follows)\b": "write `~` before a distribution",
    r"^(?:variable )?(\w+) *§(?:\||given\b)[^~]*~ *(.*)": (
        r"write `variable \1 ~ \2`; a variable in its arguments becomes a parent"
    ),
    r"~ *(?:iid §|i§\.i\.d)|§iid\b": "leave out `iid`: variables declared together are independent",
    r"\bdensity\(.*, *([\w./-]+?) *§\.\. *([\w./-]+)": r"write the region as in \1 < X < \2",
    r"\bdensity\(.*\) *§(?:on|for|if|where)\b": f"the region goes inside, as in {_DENSITY}",
    rf"^(variable|feature) (\w+) in {_ENDS}": (
        r"for an interval, write `\1 \2 ~ uniform[\3, \4]` or another density; "
        r"states go in braces, as in {\3, \4}"
    ),
    rf"({_OPERAND}) in {_ENDS}": (
        r"for an interval, write \2 <= \1 <= \3; states go in braces, as in {\2, \3}"
    ),
    r"^(?:explain )?solve .*§where\b": "put `where` last: solve ... for a where b = 1/2",
    r"^(?:probabilities|counts|joint|loss|utility)\b[\s\S]*?(\w+) *§([<>]=?) *([\d./-]+)": (
        r"a block takes only states: add `define Inside = \1 \2 \3`, "
        "and write Inside=true and Inside=false"
    ),
    r"=§=": "write a single `=`",
    r"=§([<>])([\w.]+) *[,)]": r'write `\1=` to compare, or ="\1\2" for a state',
    r"=§([<>])": r"write `\1=`",
    r"= *([\w.]+\+)§[,)]": r'a state with a sign in it goes in quotes: "\1"',
    r"= *(\d[\w.]*-\d+)§(_\w*)": r'a state with a sign in it goes in quotes: "\1\2"',
    r"§≈": "`check` is exact; for a rounded answer write `check abs(QUERY - 0.35) < 0.005`",
    r"\bvary \{[^}]*\.\d*\.\.": "a range is of whole numbers; list others, as in {0.1, 0.2}",
    r"<§>": "write `!=`",
    r"\|§\|": "write `or`; a single `|` means 'given'",
    r"\*§\*": "write `^` for a power",
    rf"^variable ({_NAME}) *§= *(?:[\w\[\]]+ *[-+*/^]|(?:sum|max|min|count|if)\()": (
        r"write `define \1 = ...` for a function of other variables"
    ),
    r"^(?:variable|class|feature) [^~]*§=": (
        "write `in` before its states, or `~` before its distribution; `define` takes `=`"
    ),
    r"^define [^=]*§~": "`define` takes `=`; for a distribution write `variable X ~ ...`",
    rf"^(?:let|var|set|def|const) §({_NAME}) *=": (
        r"write `define \1 = ...` for a function of variables, or `param \1 = ...` for a number"
    ),
    r"^§for\b": "a `for` follows what it repeats, as in P(D[i]=6) for i in 1..3",
    r"\bfor \w+ *§, *\w+ in\b|\bfor \w+ in [^,]*§, *\w+ in\b": (
        "give each name its own `for`, with no comma: `for i in 1..6 for j in 1..6`"
    ),
    r"\bfor \w+ in [^,]*§,": "a `for` ends its list; beside other items, put it inside all(...)",
    r"\bfor (?:all|each|every) §|, *\w+ *= *\w+§\.\.": "write one such as `for i in 1..6`",
    r"\(§\[.*\bfor\b": "leave out these square brackets",
    r"= *§\[.*,": "a family's states go in round brackets, as in Obs = (yes, yes, no)",
    r"\w\[[^\]]*\]§\[": "several indices share their brackets, as in X[1, 2]",
    r"\w\[[^\]()]*§(?:\)|$)": "close the index with `]`",
    r"(\w+) §between (\S+) and ([\w.]+)": r"write \2 <= \1 <= \3",
    r"^draw [^{]*§in\b": "write `from`",
    r"\bfor \w+ §(?:=|from\b)": "write one such as `for i in 1..6`",
    r"\bin range\((\d+)\) *§": r"write 1..\1; a range includes both ends",
    r"\bin range\([^()]*\) *§": _RANGE,
    rf"\bfor \w+ in ({_NAME}) *§(?:[),]|$)": r"loop over indices, as in \1[i] for i in 1..6",
    r"§\.\.\.|\.\.§\.|\d §to\b|\bin \d+ *§:|\bin \d+ *- *\d+§|\[\w+§:": _RANGE,
    r"\bin \{ *-?\d+ *\.\. *\w+ *§\}|\bin §\[ *-?\d+ *\.\.": _RANGE,
    r"~ *(?:uniform *)?§?[({]* *(-?\d+) *§?\.\. *(\w+)": r"write uniform(\1..\2)",
    r"[{,] *(\w+) *§=[^{]*\}": r"write a colon, as in {\1: ...}",
    r"~ *(?:uniform *)?§?\(?(\{)[^:]*\}": (
        "list the states first, as in `variable X in {a, b} ~ uniform`, "
        "or give each its probability, as in {a: 1/2, b: 1/2}"
    ),
    r"^draw .*§without\b": "leave this out: nothing is put back unless you add `with replacement`",
    r"^draw \d+ §": _DRAW,
    r"^draw .*[{,] *(\d+) §(\w+)": r"put each state before its count, as in {\2: \1, ...}",
    r"\bin \([^()]*,[^()]*\) *§": "states go in braces, as in {1, 2}",
    r"\b([PE])(?:§[\[{]|\[[^\]]*§)": r"write round brackets: \1(...)",
    rf"({_OPERAND})§!(?!=)": r"write factorial(\1)",
    r"§[!~](?!=)": _NOT,
    rf"(?<![\w'‘])({_OPERAND})§['’](?!\w)": r"write `not \1` for the complement",
    r"§\\": "write `A and not B`",
    r"\w §U \w": _OR,
    r"§xor\b": "write `(A or B) and not (A and B)`",
    r"\bif\b.*§.*\b(?:then|else)\b|\bif\b.*§(?:then|else)\b|§if\b.*\belse\b|§\?.*:": _IF,
    r"^[PE]\(.*§(?:if|given|when)\b|§given\b": "inside a query, write `|` for 'given'",
    rf"({_OPERAND}) *(?:§(?:mod\b|%)|%§|% §) *(\w+)": r"write mod(\1, \2)",
    rf"({_NAME}) §is (?:even|odd)\b": r"write mod(\1, 2) = 0 for even, and = 1 for odd",
    r"§is\b": "write `=`",
    r"(\w+) *§(?:choose |C(?=\d))(\w+)": r"write choose(\1, \2)",
    r"\bat §(?:least|most)\b": "compare a number, as in X >= 1 or count(A=6, B=6) >= 1",
    r"[-+*/^(,=<>] *§\|[^|]+\|": "write abs(x)",
    r"§['‘’]": "a name goes in double quotes",
    r'§["“”][^"“”]*$': "this string has no closing quote on its line",
    r"§[\[\]]": "states go in braces, as in {yes, no}, and arithmetic in round brackets",
    r"\d§,\d": "write a decimal with a point, as in 0.01, and no thousands marks",
    r"§\?": "to ask for a probability, write it alone, with no `= ?`",
    r"[{ ,]§\+|-§\s*[,}]|-\s+§[,}]": 'a state that is a sign goes in quotes, as in {"+", "-"}',
    r"§;": "write one statement a line, with commas inside lists",
    r"§//|/§/": "a comment starts with `#`",
    r"\d§\.(?![\d.])": "write a digit after the point, or leave the point out",
}
_REACH = 120


def slip(text: str, start: int, found: str) -> str | None:
    """The cure for a statement that does not parse at `found`, which is at `start`."""
    before, after = text[:start].lstrip(), text[start : start + _REACH]
    before = before if len(before) <= _REACH else f"… {before[-_REACH:]}"
    marked = "§".join(part.replace("§", "?") for part in (before, after)).rstrip()
    if bare := re.match(r"([\w\[\]., ]+?) *§[~∼] *(?:(\w+)\((.*)\)|(.*))$", marked):
        names, function, arguments, other = bare.groups()
        if not re.match(r"(?:variable|class|feature|define|param) ", names):
            return _declaration(names, function or "", arguments or "", other or "...")
    for pattern, hint in _SLIPS.items():
        if match := re.search(pattern, marked):
            return re.sub(r"\(\(([^()]*)\)\)", r"(\1)", match.expand(hint))
    return sign_in(found)


def _declaration(names: str, function: str, arguments: str, other: str) -> str:
    """The cure for a distribution that has no `variable` before it."""
    from exactbayes.model.core.book_spellings import advice_on

    start = f"{'param' if function.casefold() == 'beta' else 'variable'} {names} ~ "
    if means_uniform(function) and "," in arguments:
        low, _, high = map(str.strip, arguments.partition(","))
        return (
            f"write `{start}uniform[{low}, {high}]` for the interval, "
            f"or `{start}uniform({low}..{high})` for the whole numbers"
        )
    other = re.sub(r"^(\w+)(?=\[)", lambda m: "uniform" if means_uniform(m[1]) else m[1], other)
    return advice_on(function, arguments, names, start) or f"write `{start}{other}`"


def sign_in(word: str) -> str | None:
    """The cure for a mathematical sign, which may have been read as part of a name."""
    return next((hint for signs, hint in _SIGNS.items() if not set(signs).isdisjoint(word)), None)
