"""A whole model, from its statements."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from exactbayes.base import limits
from exactbayes.base.errors import Error, FileError, IncompleteError, ModelError, Source, Span
from exactbayes.base.text import family_of, name_text
from exactbayes.language.expand.statements import expand
from exactbayes.language.resolve.assumptions import read_assumptions, read_leans, read_smoothing
from exactbayes.language.resolve.blocks import (
    given_parents,
    is_sideways,
    read_block,
    read_loss,
    transposed,
)
from exactbayes.language.resolve.data import Opener, read_data
from exactbayes.language.resolve.declarations import declare
from exactbayes.language.resolve.lines import read_line
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.resolve.rows import distribution_in
from exactbayes.language.syntax.nodes import Call, Entries, Name, names_in
from exactbayes.language.syntax.parser import parse
from exactbayes.language.syntax.phrases import DECIMAL, one_line
from exactbayes.language.syntax.scanner import words_in
from exactbayes.language.syntax.statements import AssumedComparison, Block, Disjoint, Line, Param
from exactbayes.language.syntax.statements import Statement as Statement
from exactbayes.language.syntax.statements import Unreadable as Unreadable
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.core.model import ResolvedModel, WrittenTables
from exactbayes.model.network.conditionals import Conditional, EventPlaceholder
from exactbayes.model.network.network import Loss, ModelShape
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.model.network.variable import Variable, combinations
from exactbayes.numbers.arithmetic import Values

_MOST_SUGGESTIONS = 100
_MATHEMATICA = re.compile(
    r"\s*(\(\*+ *Content-type: application/.*(wolfram|mathematica)|Notebook\[)"
)


def read_statements(source: Source) -> list[Statement]:
    if _MATHEMATICA.match(source.text):
        raise FileError(
            "this is a Mathematica notebook, which has the same extension as a model",
            Span(source, 0, 1),
            "a model is plain text, such as `variable Coin in {heads, tails}`",
        )
    return parse(source)


def resolve_model(statements: Sequence[Statement], opener: Opener, values: Values) -> ResolvedModel:
    """`values` replace those that the parameters are declared with."""
    reader = ModelReader(expand(statements, values))
    data, data_options = read_data(reader, opener)
    defined = {table.variable: table for table in declare(reader, data, values)}
    every = reader.statements
    facts = _read_facts(reader, defined)
    assumptions, smoothing = read_assumptions(reader), read_smoothing(reader)
    leans = read_leans(reader)
    _require_few_cells(reader)
    with_parents = given_parents(reader.statements)
    tables, losses = WrittenTables({}, {}, {}, defined, []), dict[Variable, Loss]()
    for statement in reader.statements:
        try:
            if isinstance(statement, Line):
                for row in read_line(statement, reader):
                    tables.add(row)
            elif isinstance(statement, Block) and statement.kind in ("loss", "utility"):
                _add_loss(statement, reader, losses)
            elif isinstance(statement, Block):
                _add_block(statement, reader, tables, with_parents)
        except Error as error:
            reader.record(statement, error)
    return ResolvedModel(
        list(reader.variables.values()),
        list(reader.parameters.values()),
        assumptions,
        smoothing,
        tables,
        losses,
        [cases for _, cases in data],
        data_options,
        reader.unusable,
        reader.diagnostics,
        ModelShape(
            reader.scope.families,
            frozenset(reader.shaping),
            decimals=_in_decimals(every, reader, tables),
        ),
        facts,
        leans,
        reader.states_from_data,
    )


def _require_few_cells(reader: ModelReader) -> None:
    """A distribution in its parents is spelt out cell by cell, so it is sized first."""
    sizes: dict[Variable, int] = {}
    cells = 0
    for target, value, span, _ in reader.each(Line):
        match target.arguments:
            case (Name(text),) if distribution_in(value) and text in reader.variables:
                variable = reader.variables[text]
                parents = {reader.variables.get(name.text) for name in names_in(value)}
                size = combinations(filter(None, {variable, *parents}))
                # A line for some of the rows counts for all, since others must give the rest.
                size = max(min(size, limits.TABLE_CELLS), sizes.get(variable, 0))
                cells, sizes[variable] = cells + size - sizes.get(variable, 0), size
                limits.require(
                    cells, limits.ALL_CELLS, "the tables have {} cells or more in all", span
                )


def _in_decimals(
    every: Sequence[Statement], reader: ModelReader, tables: WrittenTables
) -> frozenset[Variable]:
    """`every` holds the facts too, which the reader no longer does."""
    names = (own.names[0].text for own in reader.each(Param) if DECIMAL.search(own.span.text))
    search = re.compile(
        "|".join([DECIMAL.pattern, *(rf"\b{re.escape(n)}\b" for n in names)])
    ).search
    found = {
        variable
        for own in (tables.rows, tables.features)
        for variable, rows in own.items()
        if any(search(row.span.text) for row in rows)
    }
    if every is not reader.statements:
        facts = set(map(id, every)) - set(map(id, reader.statements))
        if any(search(own.span.text) for own in every if id(own) in facts):
            found.update(v for v in reader.variables.values() if v.role == "event")
    return frozenset(found | {v for v, copy in tables.copies.items() if copy.original in found})


def _read_facts(reader: ModelReader, defined: dict[Variable, Conditional]) -> list[Any]:
    """Take the statements about events from the reader. `defined` gains the events themselves."""
    events = [variable for variable in reader.variables.values() if variable.role == "event"]
    if not events and {AssumedComparison, Disjoint}.isdisjoint(map(type, reader.statements)):
        return []
    from exactbayes.language.resolve.facts import Facts

    facts, found = Facts(reader, defined.values()), list[Any]()
    for statement in filter(facts.takes, reader.statements):
        with reader.of(statement):
            found += list(facts.read(statement))
    reader.statements = [own for own in reader.statements if not facts.takes(own)]
    defined.update((variable, EventPlaceholder(variable)) for variable in events)
    return found


def _add_loss(block: Block, reader: ModelReader, losses: dict[Variable, Loss]) -> None:
    variable, loss = read_loss(block, reader.scope)
    for other in (own for own in losses.values() if own.is_utility != loss.is_utility):
        hint = "keep one: a utility is a loss with its sign changed"
        raise ModelError(
            "a model has a loss or a utility, not both",
            loss.span,
            hint,
            [(other.span, "the other is here")],
        )
    if (other := losses.setdefault(variable, loss)) is not loss:
        message = f"{variable} has two {'utilities' if loss.is_utility else 'losses'}"
        raise ModelError(message, loss.span, "remove one", [(other.span, "the other is here")])
    costs = (own for row in loss.costs.values() for own in row if isinstance(own, DeferredNumber))
    for name in (n for own in costs for n in own.waits_for if reader.parameters[n].prior):
        hint = "let it depend on a variable that the parameter governs"
        raise ModelError(
            f"a {block.kind} cannot use {name_text(name)}, which has a prior", block.span, hint
        )


def _add_block(
    block: Block, reader: ModelReader, tables: WrittenTables, with_parents: set[str]
) -> None:
    if is_sideways(block, reader.variables, with_parents):
        block, margins = transposed(block, reader)
        tables.margins.extend(margins)
    for row in list(read_block(block, reader)):
        tables.add(row)


def suggest_check(
    statements: Iterable[Statement], errors: Sequence[Error], model: ResolvedModel
) -> None:
    """`P(...) = NUMBER` always defines, though it is often meant as a test.

    Where there are no counts, a table that is merely unfinished is no sign of that.
    """
    if not errors:
        return
    has_counts = model.data or any(
        r[0].counts and r[0].condition for r in model.tables.rows.values()
    )
    events = {family_of(v.name)[0] for v in model.variables if v.role == "event"}
    lines = [
        own
        for own in statements
        if isinstance(own, Line) and gives_one_probability(own)
        if events.isdisjoint(words_in(own.span.text))
    ]
    for error in errors[:_MOST_SUGGESTIONS]:
        spans = [span for span in (error.span, *(place for place, _ in error.related)) if span]
        blamed = [line for line in lines if any(map(line.span.holds, spans))]
        is_telling = has_counts or not isinstance(error, IncompleteError)
        if blamed and is_telling and isinstance(error, ModelError):
            test = f"check {one_line(blamed[-1].span)}"
            hint = f"`P(...) = NUMBER` defines; to test an answer, write `{test}`"
            error.hints = list(dict.fromkeys([*error.hints, hint]))


def gives_one_probability(line: Line) -> bool:
    is_uniform = isinstance(line.value, Name) and line.value.is_word("uniform")
    value = line.value
    is_row = isinstance(value, Call) and (
        value.function.text not in FUNCTIONS
        or FUNCTIONS[value.function.text].takes in ("events", "table")
    )
    is_table = is_uniform or is_row or isinstance(value, Entries)
    return line.target.function.text == "P" and not is_table
