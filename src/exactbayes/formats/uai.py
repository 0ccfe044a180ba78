"""The UAI competitions' format: bare numbers, with no names."""

import re
from collections.abc import Iterator

from exactbayes.errors import ModelError, Note, ParseError, Source, Span
from exactbayes.formats.plain import Plain
from exactbayes.formats.sketch import Sketch
from exactbayes.network.network import Network

_TOKEN = re.compile(r"#[^\n]*|[^\s#]+")


class _Tokens:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._matches = _TOKEN.finditer(source.text)
        self.span = Span(source, 0, 1)
        self.comments = 0

    def next(self) -> str | None:
        for match in self._matches:
            if not match[0].startswith("#"):
                self.span = Span(self._source, *match.span())
                return match[0]
            self.comments += 1
        return None

    def word(self, what: str) -> str:
        if (word := self.next()) is None:
            raise ParseError(
                f"the file ends where UAI needs {what}", self.span, "it seems to be cut short"
            )
        return word

    def count(self, what: str) -> int:
        if not re.fullmatch("[0-9]{1,12}", word := self.word(what)):
            raise ParseError(f"expected {what}, found `{word[:30]}`", self.span)
        return int(word)


def read(source: Source) -> Network:
    tokens, sketch = _Tokens(source), Sketch(source)
    if (kind := tokens.word("the word BAYES")) != "BAYES":
        reason = (
            "a MARKOV network has no conditional tables"
            if kind == "MARKOV"
            else "it must start with BAYES"
        )
        raise ModelError(f"this is no Bayesian network: {reason}", tokens.span)
    states = 0
    for index in range(tokens.count("the number of variables")):
        size = tokens.count("a variable's number of states")
        # Nothing but this number says how much there is, so the file's own length must bound it.
        if (states := states + size) > len(source.text):
            raise ParseError("the file is too short to have tables for so many states", tokens.span)
        sketch.declare(f"X{index}", [str(state) for state in range(size)], tokens.span)
    scopes, number = [], tokens.count("the number of tables")
    before = tokens.comments
    for _ in range(number):
        names = [
            f"X{tokens.count('a variable')}"
            for _ in range(tokens.count("a table's number of variables"))
        ]
        scopes.append(sketch.family(names[-1] if names else "", names[:-1], tokens.span))
    is_agrum = False
    for index, (child, parents) in enumerate(scopes):
        size, span = tokens.count("a table's length"), tokens.span
        if index == 0:
            is_agrum = tokens.comments - before == number
        numbers = [tokens.word("a probability") for _ in range(size)]
        rows = sketch.cut(child, parents[::-1] if is_agrum else parents, numbers, span)
        try:
            sketch.table(
                child, parents, {k[::-1]: r for k, r in rows.items()} if is_agrum else rows, span
            )
        except ModelError as error:
            error.hints.append(
                "pgmpy writes UAI tables in an order of its own; export BIF from it instead"
            )
            raise
    if tokens.next() is not None:
        raise ParseError("this comes after the last table", tokens.span, "remove it")
    if any(len(parents) > 1 for _, parents in scopes):
        sketch.notes.append(Note(_AGRUM_ORDER if is_agrum else _STANDARD_ORDER))
    return sketch.network("UAI")


_AGRUM_ORDER = (
    "a comment after each scope is aGrUM's sign, so tables are read in its order, with the first "
    "parent fastest; remove the comments for the standard order"
)
_STANDARD_ORDER = (
    "UAI does not record the order of a table; this is read by the standard, with the last parent "
    "fastest, which aGrUM and pgmpy do not follow"
)


def write(plain: Plain) -> Iterator[str]:
    number = {table.variable: index for index, table in enumerate(plain.tables)}
    sizes = " ".join(str(variable.size) for variable in number)
    plain.notes.append(
        Note("UAI has no names: variables become X0, X1, ... and states 0, 1, ..., in order")
    )
    if any(len(table.parents) > 1 for table in plain.tables):
        plain.notes.append(
            Note("aGrUM and pgmpy misread UAI's standard order; give them BIF instead")
        )
    yield (f"BAYES\n{len(number)}\n{sizes}\n{len(number)}")
    for table in plain.tables:
        scope = [number[variable] for variable in (*table.parents, table.variable)]
        yield " ".join(map(str, [len(scope), *scope]))
    for table in plain.tables:
        yield f"\n{table.cells}\n{plain.flat(table)}"
