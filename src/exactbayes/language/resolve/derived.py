"""Variables whose states follow from others': by `define`, by a distribution, or by a draw."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, ErrorGroup, ModelError, QueryError
from exactbayes.base.text import listed, name_text, state_text
from exactbayes.language.resolve.events import Events
from exactbayes.language.resolve.lines import condition_of, load_laws, numeric_tests
from exactbayes.language.resolve.numerals import with_named_numerals
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.resolve.rows import (
    VaryingCells,
    advice_for,
    density_in,
    distribution_in,
    named_rows,
    refuse_other_distribution,
)
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.nodes import Call, Entries, Name, names_in
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import Declare, Define, Line
from exactbayes.model.core.builders import quantities_for
from exactbayes.model.core.expressions import parameters_in, variables_in
from exactbayes.model.core.quantities import TablesByForm
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.draws import Draw, DrawnTable, Urn
from exactbayes.model.network.graph import parents_first
from exactbayes.model.network.variable import COUNT, REAL, Variable, assignment
from exactbayes.numbers.arithmetic import label_value

Derived: TypeAlias = Define | Declare | statements.DrawStatement
Lines: TypeAlias = Mapping[str, Sequence[Line]]

_RUNNING_TOTAL_HINT = (
    "for a running total, ask about the sum itself, as in Var(sum(D)); "
    "or give the steps no end, as in `for t in 1..`, so that only those asked about are built"
)


def derive(reader: ModelReader, declarations: Sequence[Declare], lines: Lines) -> list[Conditional]:
    """Declare the derived variables, each after those it names, wherever they are written.

    The `declarations` take their states from their `lines`. The others' tables are returned.
    """
    written: list[Derived] = [
        *declarations,
        *reader.each(statements.DrawStatement),
        *reader.each(Define),
    ]
    # `parents_first` sorts variables, so a stand-in with no states represents each statement.
    steps = {Variable(_names(statement)[0].text, ()): statement for statement in written}
    makers = {name.text: step for step, statement in steps.items() for name in _names(statement)}
    uses = {
        step: [
            makers[n.text]
            for part in _parts(statement, lines)
            for n in names_in(part)
            if n.text in makers and not _is_in_its_density(n, statement, lines)
        ]
        for step, statement in steps.items()
    }
    order, cycles = parents_first(uses)
    reader.unusable.update(dict.fromkeys(makers, ErrorGroup()))
    for cycle in cycles:
        message = f"the definition of {listed(map(str, cycle))} goes round in a circle"
        reader.diagnostics.errors.append(
            ModelError(message, steps[cycle[0]].span, "use other variables")
        )
    valueless: dict[str, Error] = {
        name: ModelError(
            f"a definition cannot use the parameter {name_text(name)} unless it has a value",
            help="its states must be fixed: give it a value, or put the comparison in a query",
        )
        for name in reader.parameters
        if name not in reader.diagnostics.defaults
    }
    unusable = ChainMap(valueless, reader.unusable)
    scope = Scope(reader.variables, reader.diagnostics.defaults, unusable, reader.scope.families)
    scope.notes = reader.scope.notes
    tables: list[Conditional] = []
    by_form: TablesByForm = {}
    for statement in map(steps.__getitem__, order):
        variables: list[Variable] = []
        with reader.of(statement):
            if isinstance(statement, Declare):
                variables = [_distributed(reader, statement, lines[statement.names[0].text])]
            else:
                if isinstance(statement, Define):
                    new_tables = [_defined(reader, statement, scope, by_form)]
                else:
                    new_tables = _drawn(reader, statement)
                variables = [table.variable for table in new_tables]
                tables += new_tables
            for variable in variables:
                reader.variables[variable.name] = variable
                reader.unusable.pop(variable.name, None)
        hint = _RUNNING_TOTAL_HINT if isinstance(statement, Define) else None
        reader.count_states(sum(variable.size for variable in variables), statement.span, hint)
    return tables


def _names(statement: Derived) -> Sequence[Name]:
    return [statement.name] if isinstance(statement, Define) else statement.names


def _is_in_its_density(name: Name, statement: Derived, lines: Lines) -> bool:
    """Whether a name is one of those that a declaration's line gives a density to."""
    rows = lines[statement.names[0].text] if isinstance(statement, Declare) else ()
    subjects = (
        subject for line in rows if density_in(line.value) for subject in line.target.arguments
    )
    return any(isinstance(subject, Name) and subject.text == name.text for subject in subjects)


def _parts(statement: Derived, lines: Lines) -> list[nodes.Expression]:
    """The expressions in which a statement may name other variables."""
    if isinstance(statement, Define):
        return [statement.expression]
    if isinstance(statement, Declare):
        row_lines = lines[statement.names[0].text]
        return [part for line in row_lines for part in (line.value, *line.target.given)]
    return [statement.urn, statement.size] if statement.size else [statement.urn]


def _defined(
    reader: ModelReader, statement: Define, scope: Scope, by_form: TablesByForm
) -> Conditional:
    node = with_named_numerals(statement.expression, reader.scope)
    text = one_line(statement.name.span.to(statement.expression.span))
    if any(map(partial(_is_continuous, reader), names_in(node))):
        expression = Events(reader.scope, "definition").resolve(node)
        if table := load_laws().continuous_definition(reader, statement, expression, text):
            defined: Conditional = table
            return defined
    expression = Events(scope, "definition").resolve(node)
    reader.shaping.update(parameters_in(expression))
    quantities = quantities_for([expression], reader.diagnostics.defaults, by_form)
    variable = quantities.variable_for(expression, statement.name.text)
    if quantities.undefined_cases:
        _, error = quantities.undefined_cases[0]
        raise QueryError(
            error.message, error.span, "multiply it out instead, or guard it with if(...)"
        )
    return DefinedTable(
        variable, variables_in([expression]), statement.span, quantities.chain, text, expression
    )


def _is_continuous(reader: ModelReader, name: Name) -> bool:
    """Whether a name is that of a numeric variable, a family of them, or a prior."""
    variable = reader.variables.get(reader.scope.families.get(name.text, [name.text])[0])
    return variable.is_numeric if variable else name.text in reader.priors


def _distributed(reader: ModelReader, declaration: Declare, lines: Sequence[Line]) -> Variable:
    """A variable whose states are the union of the supports of its lines' rows."""
    [name], role = declaration.names, declaration.role
    texts: dict[str, None] = {}
    kind, ranges = "", set[range]()
    for line in lines:
        if isinstance(line.value, Entries):
            # Of 1 and 1.0, the spelling that comes first is the state's.
            texts.update(dict.fromkeys(_texts_of(ranges)))
            texts.update(dict.fromkeys(state.text for state, _ in line.value.entries))
        elif isinstance(line.value, Call) and distribution_in(line.value):
            tests = numeric_tests(line.target.given, reader.scope)
            finite = [item for item in nodes.conjuncts(line.target.given) if item not in tests]
            condition = condition_of(finite, reader)
            for _, named, _ in named_rows(line.value, condition, reader, joins_cases=True):
                if named.is_unbounded:
                    kind = kind or COUNT
                else:
                    ranges.add(named.states)
        elif density_in(line.value) or len(line.target.arguments) > 1:
            kind = REAL
        else:
            refuse_other_distribution(line.value, name.text)
    if kind == REAL and all(_is_plain_normal(reader, line) for line in lines):
        kind = "normal"
    elif kind == COUNT and any(
        value.denominator > 1 for value in filter(None, map(label_value, texts))
    ):
        kind = REAL
    if kind and role == "class":
        hint = f"declare {name_text(name.text)} with `variable`, or give it a bounded distribution"
        raise ModelError("a class needs a list of states that ends", name.span, hint)
    if not (texts or ranges or kind):
        hint = f"list them, as in `{role} {name_text(name.text)} in 1..6`, or write uniform(1..6)"
        value = lines[0].value
        if isinstance(value, nodes.Chain) or any(map(reader.scope.is_variable, names_in(value))):
            hint = f"for a function of other variables, write `define {name_text(name.text)} = ...`"
        elif isinstance(value, Call):
            hint = advice_for(value, name.text) or hint
        raise ModelError(f"{name_text(name.text)} has no states", name.span, hint)
    states = _in_order(texts | dict.fromkeys(_texts_of(ranges))) if texts else _texts_of(ranges)
    limits.require(len(states), limits.STATES, "this has {} states", name.span)
    return Variable(name.text, () if kind else states, role, name.span, kind=kind)


def _is_plain_normal(reader: ModelReader, line: Line) -> bool:
    """Whether a line gives one variable a normal curve that nothing continuous moves."""
    is_normal = density_in(line.value) == "normal" and len(line.target.arguments) == 1
    return is_normal and not any(_is_continuous(reader, name) for name in names_in(line.value))


def _texts_of(ranges: Iterable[range]) -> list[str]:
    numbers: list[int] = []
    for values in sorted(ranges, key=lambda values: values.start):
        numbers += range(max(values.start, numbers[-1] + 1), values.stop) if numbers else values
        if len(numbers) > limits.ALL_STATES:
            break  # The caller refuses far fewer.
    return list(map(str, numbers))


def _in_order(texts: Mapping[str, None]) -> list[str]:
    """Numbers rising, each once, and then words as written."""
    numbers: dict[Fraction, str] = {}
    words = []
    for text in texts:
        value = label_value(text)
        if value is None:
            words.append(text)
        else:
            numbers.setdefault(value, text)
    return [numbers[value] for value in sorted(numbers)] + words


def _drawn(reader: ModelReader, statement: statements.DrawStatement) -> list[Conditional]:
    """The tables of a draw's members: one for each thing drawn, or for each state's count."""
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
        taken, *lots = (varying.whole(cell, "a count in a draw") for cell in cells)
        for cell, number in zip(cells, [taken, *lots]):
            if number < 0:
                message = f"a count in a draw cannot be negative, and this is {cell.text}"
                raise ModelError(message, cell.span)
        if taken > sum(lots) and not (replaces and any(lots)):
            raise ModelError(
                f"this draws {taken:,}, but the urn holds only {sum(lots):,}",
                span.under(assignment(varying.variables, key)) if key else span,
                "draw fewer" if replaces else "draw fewer, or add `with replacement`",
            )
        urns[key] = Urn(tuple(lots), taken)
    sizes = [len(states)] * len(names)
    if count:
        most = (_most_drawn(urn, replaces) for urn in urns.values())
        sizes = [max(counts) + 1 for counts in zip(*most)]
    limits.require(max(sizes), limits.STATES, "this has {} states", span)
    limits.require(sum(sizes), limits.ALL_STATES, "the members have {} states in all", span)
    members = [
        Variable(
            name.text, map(str, range(member_size)) if count else states, "variable", name.span
        )
        for name, member_size in zip(names, sizes)
    ]
    draw = Draw(members, varying.variables, urns, not count, replaces, span, one_line(span))
    return [DrawnTable(member, draw) for member in members]


def _most_drawn(urn: Urn, replaces: bool) -> list[int]:
    """The greatest number of each state that a draw can give."""
    if replaces:
        return [urn.taken if lot > 0 else 0 for lot in urn.copies]
    return [min(lot, urn.taken) for lot in urn.copies]
