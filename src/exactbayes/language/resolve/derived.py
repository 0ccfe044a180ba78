"""Variables whose states follow from others': by `define`, by a distribution, or by a draw."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, ErrorGroup, ModelError, QueryError
from exactbayes.base.text import listed, name_text, state_text
from exactbayes.language.resolve.events import Events
from exactbayes.language.resolve.lines import condition_of
from exactbayes.language.resolve.numerals import with_named_numerals
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.resolve.rows import (
    VaryingCells,
    distribution_in,
    named_rows,
    refuse_other_distribution,
)
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.nodes import Call, Entries, Name, names_in
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import Declare, Define, Line
from exactbayes.model.core.expressions import parameters_in, variables_in
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.draws import Draw, DrawnTable, Urn
from exactbayes.model.network.graph import parents_first
from exactbayes.model.network.variable import Variable, assignment
from exactbayes.numbers.arithmetic import label_value

Derived: TypeAlias = Define | Declare | statements.DrawStatement
Lines: TypeAlias = Mapping[str, Sequence[Line]]


def derive(reader: ModelReader, declarations: Sequence[Declare], lines: Lines) -> list[Conditional]:
    """One may use another that is written after it, so each waits for those that it names.

    The `declarations` take their states from their `lines`. The others' tables are returned.
    """
    written: list[Derived] = [
        *declarations,
        *reader.each(statements.DrawStatement),
        *reader.each(Define),
    ]
    steps = {Variable(_names(own)[0].text, ()): own for own in written}
    makers = {name.text: step for step, own in steps.items() for name in _names(own)}
    uses = {
        step: [
            makers[n.text]
            for part in _parts(own, lines)
            for n in names_in(part)
            if n.text in makers
        ]
        for step, own in steps.items()
    }
    order, cycles = parents_first(uses)
    reader.unusable.update(dict.fromkeys(makers, ErrorGroup()))
    for cycle in cycles:
        message = f"the definition of {listed(map(str, cycle))} goes round in a circle"
        reader.diagnostics.errors.append(
            ModelError(message, steps[cycle[0]].span, "use other variables")
        )
    fixed: dict[str, Error] = {
        name: ModelError(
            f"a definition cannot use the parameter {name_text(name)} unless it has a value",
            help="its states must be fixed: give it a value, or put the comparison in a query",
        )
        for name in reader.parameters
        if name not in reader.diagnostics.defaults
    }
    unusable = ChainMap(fixed, reader.unusable)
    scope = Scope(reader.variables, reader.diagnostics.defaults, unusable, reader.scope.families)
    tables: list[Conditional] = []
    for own in map(steps.__getitem__, order):
        made: list[Variable] = []
        with reader.of(own):
            if isinstance(own, Declare):
                made = [_distributed(reader, own, lines[own.names[0].text])]
            else:
                found = (
                    [_defined(reader, own, scope)]
                    if isinstance(own, Define)
                    else _drawn(reader, own)
                )
                made = [table.variable for table in found]
                tables += found
            for variable in made:
                reader.variables[variable.name] = variable
                reader.unusable.pop(variable.name, None)
        reader.count_states(sum(variable.size for variable in made), own.span)
    return tables


def _names(statement: Derived) -> Sequence[Name]:
    return [statement.name] if isinstance(statement, Define) else statement.names


def _parts(statement: Derived, lines: Lines) -> list[nodes.Expression]:
    if isinstance(statement, Define):
        return [statement.expression]
    if isinstance(statement, Declare):
        return [
            p for line in lines[statement.names[0].text] for p in (line.value, *line.target.given)
        ]
    return [statement.urn, *([statement.size] if statement.size else [])]


def _defined(reader: ModelReader, statement: Define, scope: Scope) -> Conditional:
    expression = Events(scope, defines=True).resolve(
        with_named_numerals(statement.expression, reader.scope)
    )
    reader.shaping.update(parameters_in(expression))
    quantities = Quantities(reader.diagnostics.defaults)
    variable, _ = quantities.link(quantities.of(expression), statement.name.text)
    for _, error in quantities.doubts:
        raise QueryError(
            error.message, error.span, "multiply it out instead, or guard it with if(...)"
        )
    text = one_line(statement.name.span.to(statement.expression.span))
    return DefinedTable(
        variable, variables_in([expression]), statement.span, quantities.chain, text, expression
    )


def _distributed(reader: ModelReader, declaration: Declare, lines: Sequence[Line]) -> Variable:
    [name], role = declaration.names, declaration.role
    texts: dict[str, None] = {}
    kind, ranges = "", set[range]()
    for line in lines:
        if isinstance(line.value, Entries):
            # Of 1 and 1.0, the spelling that comes first is the state's.
            texts.update(dict.fromkeys(_spelt(ranges)))
            texts.update(dict.fromkeys(state.text for state, _ in line.value.entries))
        elif isinstance(line.value, Call) and distribution_in(line.value):
            condition = condition_of(line.target.given, reader)
            for _, named, _ in named_rows(line.value, condition, reader):
                kind = "unbounded" if named.is_endless else kind
                ranges.add(named.states)
        elif isinstance(line.value, Call) and line.value.function.text == "normal":
            kind = "normal"
        else:
            refuse_other_distribution(line.value)
    if kind and role == "class":
        hint = f"declare {name_text(name.text)} with `variable`, or give it a bounded distribution"
        raise ModelError("a class needs a list of states that ends", name.span, hint)
    if not (texts or ranges or kind):
        hint = f"list them, as in `{role} {name_text(name.text)} in 1..6`, or write uniform(1..6)"
        if isinstance(lines[0].value, nodes.Chain):
            hint = f"for a function of other variables, write `define {name_text(name.text)} = ...`"
        raise ModelError(f"{name_text(name.text)} has no states", name.span, hint)
    states = _in_order(texts | dict.fromkeys(_spelt(ranges))) if texts else _spelt(ranges)
    limits.require(len(states), limits.STATES, "this has {} states", name.span)
    return Variable(name.text, () if kind else states, role, name.span, kind=kind)


def _spelt(ranges: Iterable[range]) -> list[str]:
    return list(map(str, sorted(set[int]().union(*ranges))))


def _in_order(texts: Mapping[str, None]) -> list[str]:
    """Numbers rising, each once, and then words as written."""
    numbers: dict[Fraction, str] = {}
    words = [
        t for t in texts if (value := label_value(t)) is None or not numbers.setdefault(value, t)
    ]
    return [numbers[value] for value in sorted(numbers)] + words


def _drawn(reader: ModelReader, statement: statements.DrawStatement) -> list[Conditional]:
    names, count, listing, replaces, span = statement
    states: dict[str, None] = {}
    for state, _ in listing.entries:
        if state.text in states:
            hint = f"give it once, with its count, as in {{{state_text(state.text)}: 2}}"
            raise ModelError(f"the urn lists {state_text(state.text)} twice", state.span, hint)
        states[state.text] = None
    size = count or nodes.Literal(Fraction(len(names)), str(len(names)), span)
    varying = VaryingCells([size, *(lot for _, lot in listing.entries)], reader)
    urns = {}
    for condition, cells in varying.cases({}, span):
        key = tuple(min(condition[parent]) for parent in varying.variables)
        taken, *lots = (varying.whole(own, "a count in a draw") for own in cells)
        for own in (own for own, lot in zip(cells, [taken, *lots]) if lot < 0):
            raise ModelError(
                f"a count in a draw cannot be negative, and this is {own.text}", own.span
            )
        if taken > sum(lots) and not (replaces and any(lots)):
            raise ModelError(
                f"this draws {taken:,}, but the urn holds only {sum(lots):,}",
                span.under(assignment(varying.variables, key)) if key else span,
                "draw fewer" + ", or add `with replacement`" * (not replaces),
            )
        urns[key] = Urn(tuple(lots), taken)
    sizes = [len(states)] * len(names)
    if count:
        most = (
            [u.taken * (lot > 0) if replaces else min(lot, u.taken) for lot in u.lots]
            for u in urns.values()
        )
        sizes = [max(own) + 1 for own in zip(*most)]
    limits.require(max(sizes), limits.STATES, "this has {} states", span)
    limits.require(sum(sizes), limits.ALL_STATES, "the members have {} states in all", span)
    members = [
        Variable(name.text, map(str, range(own)) if count else states, "variable", name.span)
        for name, own in zip(names, sizes)
    ]
    draw = Draw(members, varying.variables, urns, not count, replaces, span, one_line(span))
    return [DrawnTable(member, draw) for member in members]
