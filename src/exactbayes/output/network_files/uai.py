"""The UAI competitions' format: bare numbers, with no names."""

import re
from collections.abc import Iterator

from exactbayes.base.errors import ModelError, ParseError, Source
from exactbayes.model.network.network import Network
from exactbayes.output.network_files.cursor import Cursor
from exactbayes.output.network_files.exporting import Export
from exactbayes.output.network_files.importing import NetworkBuilder

_COMMENT = r"#[^\n]*"
_WORD, _COUNT = re.compile(r"\S+"), re.compile(r"[0-9]{1,12}(?!\S)")
# UAI does not name its writer, and two go against its order. Only their layouts tell them.
_AGRUM = re.compile(r"\s*BAYES[\d\s]++(?>(?:(?<=\d   )# .*+[\d\s]++)+)")
_PGMPY = re.compile(r"BAYES\n(?>(?:[\d ]++\n)+)\n(?>(?:\d++\n.++\n?)+)")


def read(source: Source) -> Network:
    cursor, builder = Cursor(source, _COMMENT, "UAI", closing=""), NetworkBuilder(source)
    kind = cursor.expect(_WORD, "the word BAYES")
    span = cursor.span(kind)

    def count(what: str) -> int:
        nonlocal span
        match = cursor.expect(_COUNT, what)
        span = cursor.span(match)
        return int(match[0])

    if kind[0] != "BAYES":
        if kind[0] == "MARKOV":
            reason = "a MARKOV network has no conditional tables"
        else:
            reason = "it must start with BAYES"
        raise ModelError(f"this is no Bayesian network: {reason}", span)
    states = 0
    for index in range(count("the number of variables")):
        size = count("a variable's number of states")
        # Nothing but this number says how much there is, so the file's own length must bound it.
        states += size
        if states > len(source.text):
            raise ParseError("the file is too short to have tables for so many states", span)
        builder.declare(f"X{index}", [str(state) for state in range(size)], span)
    table_count = count("the number of tables")
    start, headings = span.end, []
    for _ in range(table_count):
        names = [f"X{count('a variable')}" for _ in range(count("a table's number of variables"))]
        headings.append(builder.heading(names[-1] if names else "", names[:-1], span))
    has_comments = len(re.findall(_COMMENT, source.text[start : cursor.position])) >= table_count
    is_agrum = has_comments and bool(_AGRUM.fullmatch(source.text, 0, cursor.position))
    may_be_agrum, may_be_pgmpy = has_comments and not is_agrum, bool(_PGMPY.fullmatch(source.text))
    ambiguous = []
    for heading in headings:
        numbers = [
            cursor.expect(_WORD, "a probability")[0] for _ in range(count("a table's length"))
        ]
        heading = heading._replace(span=span)
        rows = heading.cut(numbers, first_fastest=is_agrum)
        try:
            builder.table(heading, rows)
        except ModelError as error:
            hint = "pgmpy writes UAI tables in an order of its own; export BIF from it instead"
            error.hints.append(hint)
            raise
        if may_be_agrum or may_be_pgmpy:
            other = heading.cut(numbers, first_fastest=True, child_slowest=may_be_pgmpy)
            may_be_pgmpy &= all(map(builder.is_distribution, other.values()))
            if other != rows:
                ambiguous.append(span)
    if ambiguous and (may_be_agrum or may_be_pgmpy):
        writer = "aGrUM" if may_be_agrum else "pgmpy"
        cure = "remove the comments" if may_be_agrum else "put an empty line before the last table"
        raise ModelError(
            f"the order of this table cannot be known: {writer} may have written the file, and does"
            " not follow the standard",
            ambiguous[0],
            f"export BIF instead; or, if the standard's order is right, {cure}",
        )
    if extra := cursor.take(_WORD):
        raise ParseError("this comes after the last table", cursor.span(extra), "remove it")
    return builder.network("UAI")


def write(export: Export) -> Iterator[str]:
    number = {table.variable: index for index, table in enumerate(export.tables)}
    sizes = " ".join(str(variable.size) for variable in number)
    renamed = "variables become X0, X1, ... and states 0, 1, ..., in order"
    export.changes.append(f"UAI has no names: {renamed}")
    if any(len(table.parents) > 1 for table in export.tables):
        export.changes.append("aGrUM and pgmpy misread UAI's standard order; give them BIF instead")
    yield f"BAYES\n{len(number)}\n{sizes}\n{len(number)}"
    for table in export.tables:
        scope = [number[variable] for variable in (*table.parents, table.variable)]
        yield " ".join(map(str, [len(scope), *scope]))
    for table in export.tables:
        yield f"\n{table.cells}\n{export.flat(table)}"
