"""A whole model, from its statements."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from exactbayes.base import limits
from exactbayes.base.errors import Error, FileError, IncompleteError, ModelError, Source, Span
from exactbayes.base.text import family_of, name_text
from exactbayes.language.expand.statements import ExpandedStatements
from exactbayes.language.expand.statements import expand as expand
from exactbayes.language.resolve.assumptions import read_assumptions, read_backoffs, read_smoothing
from exactbayes.language.resolve.blocks import (
    given_parents,
    hint_for_varying_loss,
    is_sideways,
    read_block,
    read_loss,
    transposed,
)
from exactbayes.language.resolve.data import Opener, read_data
from exactbayes.language.resolve.declarations import declare
from exactbayes.language.resolve.dependencies import DependencyRecord as DependencyRecord
from exactbayes.language.resolve.dependencies import names_within
from exactbayes.language.resolve.joints import read_joint
from exactbayes.language.resolve.lines import read_line
from exactbayes.language.resolve.reader import NOTHING_INCLUDED, Included, ModelReader
from exactbayes.language.resolve.rows import density_in, distribution_in
from exactbayes.language.resolve.truths import gives_one_probability, with_truths
from exactbayes.language.syntax.nodes import Name, names_in
from exactbayes.language.syntax.parser import parse
from exactbayes.language.syntax.phrases import DECIMAL, one_line
from exactbayes.language.syntax.statements import AssumedComparison, Block, Disjoint, Line, Param
from exactbayes.language.syntax.statements import Include as Include
from exactbayes.language.syntax.statements import Statement as Statement
from exactbayes.language.syntax.statements import Unreadable as Unreadable
from exactbayes.model.core.model import Copy, FeatureRow, ResolvedModel, WrittenRow, WrittenTables
from exactbayes.model.network.conditionals import Conditional, EventPlaceholder
from exactbayes.model.network.joint_tables import JointTable
from exactbayes.model.network.network import Loss, ModelShape
from exactbayes.model.network.parameters import DeferredNumber, Parameter
from exactbayes.model.network.variable import Variable, combinations
from exactbayes.numbers.arithmetic import Values

_MOST_SUGGESTIONS = 100
_MATHEMATICA = re.compile(
    r"\s*(\(\*+ *Content-type: application/.*(wolfram|mathematica)|Notebook\[)"
)

_CELLS_A_NAMED_ROW = 10


def read_statements(source: Source) -> list[Statement]:
    """Parse a model, unless it is a Mathematica notebook with the same extension."""
    if _MATHEMATICA.match(source.text):
        raise FileError(
            "this is a Mathematica notebook, which has the same extension as a model",
            Span(source, 0, 1),
            "a model is plain text, such as `variable Coin in {heads, tails}`",
        )
    return parse(source)


def resolve_model(
    expanded: ExpandedStatements,
    opener: Opener,
    values: Values,
    included: Included = NOTHING_INCLUDED,
) -> tuple[ResolvedModel, DependencyRecord]:
    """The model that the statements describe, and what each of them defines and reads.

    Errors go to its diagnostics. `values` replace those that the parameters are declared with.
    """
    reader = ModelReader(expanded, included)
    data, data_options = read_data(reader, opener)
    defined = dict(included.tables)
    defined |= {table.variable: table for table in declare(reader, data, values)}
    all_statements = reader.statements
    facts = [*included.facts, *_read_facts(reader, defined)]
    assumptions, smoothing = read_assumptions(reader), read_smoothing(reader)
    backoffs = read_backoffs(reader)
    _require_few_cells(reader)
    with_parents = given_parents(reader.statements)
    with_parents.update(v.name for v, parents in included.parents.items() if parents)
    tables, losses = WrittenTables({}, {}, {}, defined, []), dict(included.losses)
    for statement in reader.statements:
        try:
            if isinstance(statement, Line):
                for row in read_line(with_truths(statement, reader.variables), reader):
                    _refuse_included(row, included)
                    tables.add(row)
            elif isinstance(statement, Block) and statement.kind in ("loss", "utility"):
                _add_loss(statement, reader, losses)
            elif isinstance(statement, Block) and statement.kind == "joint":
                _add_joint(statement, reader, tables, with_parents)
            elif isinstance(statement, Block):
                _add_block(statement, reader, tables, with_parents)
        except Error as error:
            reader.record(statement, error)
    model = ResolvedModel(
        list(reader.variables.values()),
        _with_constants_marked(reader),
        assumptions,
        smoothing,
        tables,
        losses,
        [cases for _, cases in data],
        {**included.data_options, **data_options},
        reader.unusable,
        reader.diagnostics,
        ModelShape(
            reader.scope.families,
            frozenset(reader.shaping),
            decimals=_in_decimals(all_statements, reader, tables) | included.decimals,
            timeline=expanded.timeline,
            words=expanded.words,
        ),
        facts,
        backoffs,
        reader.states_from_data,
    )
    return model, reader.dependencies


def _refuse_included(row: WrittenRow | FeatureRow | Copy, included: Included) -> None:
    for variable in (isinstance(row, FeatureRow) and row.members) or (row.variable,):
        if table := included.tables.get(variable):
            raise ModelError(
                f"{variable} has a table already, and a variable gets only one",
                row.span,
                "change it in the included file; or, to try another number, end a query with "
                "`where P(...) = NUMBER`",
                [(table.span, "the other is here")],
            )


def _with_constants_marked(reader: ModelReader) -> list[Parameter]:
    """The parameters, with those marked that have no value and stand in just one density."""
    valueless = {name for name, p in reader.parameters.items() if p.value is None and not p.prior}
    densities = [line for line in reader.each(Line) if density_in(line.value) == "density"]
    included = reader.included.parameters
    if not (valueless and (densities or included)):
        return list(reader.parameters.values())
    places: dict[str, set[int]] = {name: set() for name in valueless}
    for statement in reader.statements:
        read = names_within(statement.value or () if isinstance(statement, Param) else statement)
        for name in valueless & read:
            places[name].add(statement.span.start)
    starts = [{line.span.start} for line in densities]
    return [
        p._replace(may_normalise=places.get(name) in starts)
        if name not in included
        else p._replace(may_normalise=p.may_normalise and not places[name])
        for name, p in reader.parameters.items()
    ]


def _require_few_cells(reader: ModelReader) -> None:
    """Check the limit on cells before any distribution in its parents is spelt out.

    A long row is listed only where a query needs it, so it counts for just a few cells.
    """
    sizes: dict[Variable, int] = {}
    cells = 0
    for target, value, span, _ in reader.each(Line):
        match target.arguments:
            case (Name(text),) if distribution_in(value) and text in reader.variables:
                variable = reader.variables[text]
                parents = {reader.variables.get(name.text) for name in names_in(value)}
                rows = combinations(v for v in parents - {variable} if v and v.size)
                size = rows * min(variable.size or 1, _CELLS_A_NAMED_ROW)
                # A line for some of the rows counts for all, since others must give the rest.
                counted = sizes.get(variable, 0)
                sizes[variable] = max(min(size, limits.TABLE_CELLS), counted)
                cells += sizes[variable] - counted
                limits.require(
                    cells, limits.ALL_CELLS, "the tables have {} cells or more in all", span
                )


def _in_decimals(
    all_statements: Sequence[Statement], reader: ModelReader, tables: WrittenTables
) -> frozenset[Variable]:
    """The variables whose tables or facts are written in decimals.

    `all_statements` holds the facts too, which the reader no longer does.
    """
    names = (param.names[0].text for param in reader.each(Param) if DECIMAL.search(param.span.text))
    patterns = [DECIMAL.pattern, *(rf"\b{re.escape(name)}\b" for name in names)]
    search = re.compile("|".join(patterns)).search
    variables = {
        variable
        for rows_by_variable in (tables.rows, tables.features)
        for variable, rows in rows_by_variable.items()
        if any(search(row.span.text) for row in rows)
    }
    variables.update(
        variable
        for variable, table in tables.defined.items()
        if isinstance(table, JointTable) and table.span and search(table.span.text)
    )
    if all_statements is not reader.statements:
        facts = set(map(id, all_statements)) - set(map(id, reader.statements))
        if any(
            search(statement.span.text) for statement in all_statements if id(statement) in facts
        ):
            variables.update(v for v in reader.variables.values() if v.role == "event")
    return frozenset(
        variables | {v for v, copy in tables.copies.items() if copy.original in variables}
    )


def _read_facts(reader: ModelReader, defined: dict[Variable, Conditional]) -> list[Any]:
    """Take the statements about events from the reader. `defined` gains the events themselves."""
    events = [variable for variable in reader.variables.values() if variable.role == "event"]
    if not events and {AssumedComparison, Disjoint}.isdisjoint(map(type, reader.statements)):
        return []
    from exactbayes.language.resolve.facts import Facts

    fact_reader, facts = Facts(reader, defined.values()), list[Any]()
    for statement in filter(fact_reader.is_fact, reader.statements):
        with reader.of(statement):
            facts += list(fact_reader.read(statement))
    reader.statements = [
        statement for statement in reader.statements if not fact_reader.is_fact(statement)
    ]
    defined.update((variable, EventPlaceholder(variable)) for variable in events)
    return facts


def file_loss(variable: Variable, loss: Loss, losses: dict[Variable, Loss]) -> None:
    """Add a variable's loss or utility to the model's `losses`."""
    for other in losses.values():
        if other.is_utility != loss.is_utility:
            raise ModelError(
                "a model has a loss or a utility, not both",
                loss.span,
                "keep one: a utility is a loss with its sign changed",
                [(other.span, "the other is here")],
            )
    if (other := losses.setdefault(variable, loss)) is not loss:
        message = f"{variable} has two {'utilities' if loss.is_utility else 'losses'}"
        raise ModelError(message, loss.span, "remove one", [(other.span, "the other is here")])


def _add_loss(block: Block, reader: ModelReader, losses: dict[Variable, Loss]) -> None:
    variable, loss = read_loss(block, reader.scope)
    file_loss(variable, loss, losses)
    for row in loss.costs.values():
        for cost in row:
            if isinstance(cost, DeferredNumber):
                _refuse_priors(cost, block, reader, partial(hint_for_varying_loss, variable))


def _refuse_priors(
    number: DeferredNumber, block: Block, reader: ModelReader, hint_for: Callable[[str], str]
) -> None:
    for name in number.parameter_names:
        if reader.parameters[name].prior:
            message = f"a {block.kind} cannot use {name_text(name)}, which has a prior"
            raise ModelError(message, block.span, hint_for(name))


def _add_joint(
    block: Block, reader: ModelReader, tables: WrittenTables, with_parents: set[str]
) -> None:
    chain = read_joint(block, reader, with_parents)
    for number in chain[-1].joint.values():
        if isinstance(number, DeferredNumber):
            _refuse_priors(number, block, reader, "write the tables that use {} as lines".format)
    for table in chain:
        tables.add_whole(table)


def _add_block(
    block: Block, reader: ModelReader, tables: WrittenTables, with_parents: set[str]
) -> None:
    if is_sideways(block, reader.variables, with_parents):
        block, margins = transposed(block, reader)
        tables.margins.extend(margins)
    for row in list(read_block(block, reader)):
        tables.add(row)


def suggest_check(
    statements: Iterable[Statement],
    errors: Sequence[Error],
    model: ResolvedModel,
    record: DependencyRecord,
) -> None:
    """Add a hint about `check` to the errors that blame a line `P(...) = NUMBER`.

    Such a line always defines, though it is often meant as a test. Where there are no counts, a
    table that is merely unfinished is no sign of that.
    """
    if not errors:
        return
    has_counts = model.data or any(
        rows[0].counts and rows[0].condition for rows in model.tables.rows.values()
    )
    events = {family_of(v.name)[0] for v in model.variables if v.role == "event"}
    lines = [
        statement
        for statement in statements
        if isinstance(statement, Line) and gives_one_probability(statement)
        if not events
        or events.isdisjoint(family_of(name)[0] for name in record.of(statement).names)
    ]
    for error in errors[:_MOST_SUGGESTIONS]:
        spans = [span for span in (error.span, *(place for place, _ in error.related)) if span]
        blamed = [line for line in lines if any(map(line.span.holds, spans))]
        is_telling = has_counts or not isinstance(error, IncompleteError)
        if blamed and is_telling and isinstance(error, ModelError):
            test = f"check {one_line(blamed[-1].span)}"
            hint = f"`P(...) = NUMBER` defines; to test an answer, write `{test}`"
            error.hints = list(dict.fromkeys([*error.hints, hint]))
