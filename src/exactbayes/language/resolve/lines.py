"""Reads the line forms, `P(...) = ...` and `N(...) = ...`, as rows of tables."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from exactbayes.base.errors import Error, ModelError, Span, each_of
from exactbayes.base.text import name_text, quoted, state_text
from exactbayes.language.resolve.arithmetic import cell, is_plain_number
from exactbayes.language.resolve.events import Events
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.resolve.rows import (
    VaryingCells,
    density_in,
    distribution_in,
    named_rows,
    refuse_other_distribution,
)
from exactbayes.language.resolve.scope import Scope, members
from exactbayes.language.syntax.nodes import (
    Call,
    Comparison,
    Entries,
    Expression,
    Group,
    Member,
    Name,
    as_label,
    conjuncts,
    names_in,
)
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import Line
from exactbayes.model.core.expressions import number, parameters_in, variables_in
from exactbayes.model.core.model import MISSING, Condition, Copy, FeatureRow, WrittenRow
from exactbayes.model.features import KINDS
from exactbayes.model.network.conditionals import Cell
from exactbayes.model.network.distributions import NamedDistribution
from exactbayes.model.network.named_tables import masses
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import exact_text


def read_line(line: Line, reader: ModelReader) -> Sequence[WrittenRow | FeatureRow | Copy]:
    """The table rows that one line gives, or the copy of a table that it asks for."""
    target, value, scope = line.target, line.value, reader.scope
    counts = target.function.text == "N"
    match target.arguments:
        case (Name(text), *others) if text in scope.variables and scope.variables[text].kind:
            variable = scope.variables[text]
            if variable.is_numeric and not counts:
                return _law_rows(line, reader)
            if not others:
                return _feature_rows(line, variable, reader)
    if not target.arguments or target.versus:
        raise _not_a_row(target.span, counts)
    if isinstance(value, Call) and value.function.text == "P" and not counts:
        return [_copy(line, value, scope)]
    may_have_tests = target.given and reader.has_numeric_variables and not counts
    if may_have_tests and (tests := numeric_tests(target.given, scope)):
        return _guarded_rows(line, tests, reader)
    condition = condition_of(target.given, reader, counts)
    if isinstance(value, Name) and value.is_word("uniform") and not counts:
        [variable] = _bare(target.arguments, scope, "write P(X) = uniform, with no state")
        share = Cell(Fraction(1, variable.size), value.span, value.text)
        cells = [(state, share) for state in range(variable.size)]
        return [WrittenRow(False, variable, condition, cells, line.span)]
    match target.arguments, value:
        case (Name() as name,), Entries(entries):
            variable = scope.variable(name)
            states = each_of(lambda entry: state_of(variable, entry[0]), entries)
            return _rows(line, variable, condition, states, [node for _, node in entries], reader)
        case (Name() as name,), Call() as call if distribution_in(call) and not counts:
            variable = scope.variable(name)
            return [_named_row(variable, *row) for row in named_rows(call, condition, reader)]
        case (Name() as name,), _ if density_in(value):
            variable = scope.variable(name)
            hint = f"declare {variable} with no `in`, and it takes any real value"
            if variable in reader.states_from_data:
                raise ModelError(
                    f"{variable} takes its states from its column of data, so it has no density",
                    value.span,
                    f"to keep this density, rename {variable} or the column; to fit a normal "
                    f"curve to the column, write `feature {variable} as normal`",
                )
            raise ModelError(
                f"{variable} has a list of states, so it has no density", value.span, hint
            )
        case (Comparison("=", Name() as name, right),), _ if not distribution_in(value):
            variable = scope.variable(name)
            state = _state(variable, right, reader)
            if isinstance(value, Entries):
                return _column(line, variable, state, condition, value, reader)
            if is_plain_number(value):  # The commonest line of a large model.
                cells = [(state, cell(value, scope))]
                return [WrittenRow(counts, variable, condition, cells, line.span)]
            return _rows(line, variable, condition, [state], [value], reader)
        case (Name() as name,), _:
            variable, function = scope.variable(name), target.function.text
            refuse_other_distribution(value, variable.name)
            raise ModelError(
                f"this gives one number for all the states of {variable}",
                line.span,
                f"name a state, as in {function}({variable.fixed(0)}) = ..., or give them all: "
                f"{{{state_text(variable.states[0])}: ..., ...}}{'' if counts else ', or uniform'}",
            )
    raise _not_a_row(line.span, counts)


def numeric_tests(given: Sequence[Expression], scope: Scope) -> list[Expression]:
    """The conditions of a line that compare a variable which has no list of states."""
    return [
        item
        for item in conjuncts(given)
        if not isinstance(item, Name) and _numeric_names(item, scope)
    ]


def _numeric_names(item: Expression, scope: Scope) -> list[Name]:
    variables = scope.variables
    return [n for n in names_in(item) if n.text in variables and variables[n.text].is_numeric]


def _guarded_rows(line: Line, tests: Sequence[Expression], reader: ModelReader) -> list[WrittenRow]:
    """The rows of a line, each with the guard that its tests hold."""
    others = [item for item in conjuncts(line.target.given) if item not in tests]
    bare = {name.text: name for test in tests for name in _numeric_names(test, reader.scope)}
    plain = line._replace(target=line.target._replace(given=(*others, *bare.values())))
    test = Group(tuple(tests), tests[0].span.to(tests[-1].span))
    varying = VaryingCells([test], reader, events=[test])
    text = ", ".join(one_line(item.span) for item in tests)
    return [
        row._replace(condition=narrower, guard=guard._replace(text=text))
        for row in read_line(plain, reader)
        if isinstance(row, WrittenRow)
        for narrower, [guard] in varying.cases(row.condition or {}, line.span)
    ]


def _cases(
    line: Line, condition: Condition, values: Sequence[Expression], reader: ModelReader
) -> tuple[tuple[Variable, ...], Iterable[tuple[Condition, list[Cell]]]]:
    """The parents that a line's numbers vary with, and its cells for each of their states."""
    varying = VaryingCells(values, reader)
    bare = {node.text for node in line.target.given if isinstance(node, Name)}
    for parent in (*varying.variables, *varying.numeric_variables):
        if parent not in condition and parent.name not in bare and not line.is_open:
            hint = f"add {parent} right of the bar, as in P(X=a | {parent}) = ..."
            raise ModelError(
                f"this depends on {parent}, which is not in its condition", line.value.span, hint
            )
    return tuple(varying.variables), varying.cases(condition, line.span)


def _rows(
    line: Line,
    variable: Variable,
    condition: Condition,
    states: Sequence[int],
    values: Sequence[Expression],
    reader: ModelReader,
) -> list[WrittenRow]:
    apart, cases = _cases(line, condition, values, reader)
    counts = line.target.function.text == "N"
    return [
        WrittenRow(counts, variable, narrower, list(zip(states, cells)), line.span, apart=apart)
        for narrower, cells in cases
    ]


def _column(
    line: Line,
    variable: Variable,
    state: int,
    condition: Condition,
    entries: Entries,
    reader: ModelReader,
) -> list[WrittenRow]:
    """The rows of `P(X=a | Y) = {...}`, which gives one cell for each state of Y."""
    bare = [node for node in line.target.given if isinstance(node, Name)]
    if len(bare) != 1:
        raise ModelError(
            f"a column of {variable.fixed(state)} needs one bare parent, whose states it lists",
            line.span,
            f"write P({variable.fixed(state)} | Y) = {{...}} with any other parents fixed, "
            f"or list the states of {variable}, as in P({variable}) = {{...}}",
        )
    parent, rows = reader.scope.variable(bare[0]), list[WrittenRow]()
    for key, value in entries.entries:
        narrower = {**condition, parent: frozenset([_parent_state(parent, key)])}
        rows += _rows(line, variable, narrower, [state], [value], reader)
    return [row._replace(apart=(parent, *row.apart)) for row in rows]


def _parent_state(parent: Variable, state: Name) -> int:
    if (index := state_of(parent, state)) == MISSING:
        raise ModelError("`?` cannot be a condition", state.span, f"write a state of {parent}")
    return index


def _named_row(
    variable: Variable, condition: Condition, named: NamedDistribution, span: Span
) -> WrittenRow:
    """The row of a named distribution, whose support must lie within the variable's states."""

    def outside(what: str) -> ModelError:
        return ModelError(
            f"{named.name} {what} here, which is outside the states of {variable}",
            span,
            f"declare {variable} with no `in`, and it takes the states of its distribution",
        )

    if named.is_unbounded:
        raise outside("has no upper end")
    if not variable.has_all(named.states):
        for value, mass in zip(named.states, masses(named)):
            if mass != 0 and value not in variable.whole_places:
                raise outside(f"can give {value}")
    return WrittenRow(False, variable, condition, (), span, named=named)


def _law_rows(line: Line, reader: ModelReader) -> list[FeatureRow]:
    """The rows of a real variable or an endless count, or of several with a joint density."""
    names = [name for name in line.target.arguments if isinstance(name, Name)]
    members = tuple(map(reader.scope.any_variable, names))
    if len(names) < len(line.target.arguments) or not all(v.is_numeric for v in members):
        raise _not_a_row(line.span, False)
    if tests := numeric_tests(line.target.given, reader.scope):
        raise ModelError(
            f"{members[0]} has no list of states, so its rows cannot hold for ranges",
            tests[0].span,
            f"add `define Inside = {one_line(tests[0].span)}`, and write the rows for Inside=true "
            "and Inside=false",
        )
    laws = load_laws().read_laws(line.value, names, condition_of(line.target.given, reader), reader)
    return [FeatureRow(members[0], narrower, law, line.span, members) for narrower, law in laws]


def load_laws() -> Any:
    """The reader of densities, which a model of plain tables never loads."""
    from exactbayes.language.resolve import laws

    return laws


def _feature_rows(line: Line, variable: Variable, reader: ModelReader) -> list[FeatureRow]:
    """The rows of a feature that has no states, which is a text."""
    kind, function = KINDS[variable.kind], line.target.function.text
    condition = condition_of(line.target.given, reader, counts=function == "N")
    match line.value:
        case Entries(entries):
            call = ""
        case Call(Name(call), arguments, ()):
            named = [a for a in arguments if isinstance(a, Comparison) and a.operator == "="]
            entries = ()
            if len(named) == len(arguments):
                entries = tuple((_label(a.left), a.right) for a in named)
        case _:
            call, entries = "", ()
    labels = [(None if name.is_word("?") else name.text, name.span) for name, _ in entries]
    rows = []
    _, cases = _cases(line._replace(is_open=True), condition, [node for _, node in entries], reader)
    for narrower, written in cases:
        cells = None
        if function == kind.row_function:
            cells = kind.cells_of(call, [(*label, c) for label, c in zip(labels, written)])
        if not cells:
            hint = f"write {kind.row_function}({variable} | C=a) = {kind.row_example}"
            raise ModelError(
                f"this is no table for a feature `as {variable.kind}`", line.span, hint
            )
        rows.append(FeatureRow(variable, narrower, cells, line.span))
    return rows


def state_of(variable: Variable, state: Name) -> int:
    """The index of a state as a table writes it, or MISSING for `?`."""
    if state.is_word("?"):
        return MISSING
    if variable.cuts and state.text not in variable.states:
        bins = ", ".join(map(quoted, variable.states))
        raise ModelError(f"a table of {variable} goes by its bins", state.span, f"they are {bins}")
    return variable.state(state.text, state.span)


def refuse_repeat(condition: Condition, variable: Variable, span: Span) -> None:
    if variable in condition:
        raise ModelError(f"{variable} is fixed twice in this row", span, "remove one")


def condition_of(
    items: Sequence[Expression], reader: ModelReader, counts: bool = False
) -> Condition:
    """The states of each parent that the right side of a line's bar allows."""
    scope = reader.scope
    condition: dict[Variable, frozenset[int]] = {}
    for item in conjuncts(items):
        match item:
            case Comparison("=" | "!=" as sign, Name() as name, right):
                variable = scope.variable(name)
                states = frozenset([_state(variable, right, reader)])
                if sign == "!=":
                    states = frozenset(range(variable.size)) - states
            case Comparison(_, Name() as name, right) if as_label(right):
                variable = scope.variable(name)
                allowed = allowed_states(item, scope)
                if variable not in allowed:
                    raise _not_a_row(item.span, counts)
                states = allowed[variable]
            case Member(Name() as name, listing):
                variable = scope.variable(name)
                states = members(variable, listing)
            case Name() if scope.any_variable(item).is_numeric:
                continue  # It is in the row's numbers, and indexes no rows.
            case Name():
                variable = scope.variable(item)
                states = frozenset(range(variable.size))
            case _:
                raise _not_a_row(item.span, counts)
        if counts and len(states) != 1:
            message = f"a row of counts needs one state of {variable}"
            raise ModelError(
                message, item.span, f"write a line for each, as with {variable.fixed(0)}"
            )
        refuse_repeat(condition, variable, item.span)
        condition[variable] = states
    return condition


def allowed_states(event: Expression, scope: Scope) -> Condition:
    """The states in which an event on one variable holds. Any other event gives no condition."""
    holds = Events(scope).event(event)
    match variables_in([holds]):
        case [variable] if not (parameters_in(holds) or variable.is_numeric):
            states = (s for s in range(variable.size) if number(holds, {}, {variable: s}))
            return {variable: frozenset(states)}
    return {}


def _state(variable: Variable, node: Expression, reader: ModelReader) -> int:
    """A state as it is written, or as arithmetic on indices and parameters gives it."""
    label, parameters = as_label(node), reader.parameters
    if label:
        is_spelt = label.text not in parameters or label.text in variable.states
    else:
        is_spelt = node.span.text in variable.states
    if is_spelt or not all(name.text in parameters for name in names_in(node)):
        return state_of(variable, _label(node))
    value = cell(node, reader.scope).value
    if isinstance(value, DeferredNumber):
        value = reader.shaped_by(value, node.span)
    return state_of(variable, Name(exact_text(value), False, node.span))


def _label(expression: Expression) -> Name:
    if label := as_label(expression):
        return label
    hint = f"a state with signs in it needs quotes: {quoted(expression.span.text)}"
    raise ModelError("a state is needed here", expression.span, hint)


def _bare(items: Sequence[Expression], scope: Scope, help: str) -> tuple[Variable, ...]:
    variables: dict[Variable, frozenset[int]] = {}
    for item in items:
        if not isinstance(item, Name):
            raise ModelError("a variable alone is needed here", item.span, help)
        refuse_repeat(variables, scope.variable(item), item.span)
        variables[scope.variable(item)] = frozenset()
    return tuple(variables)


def _copy(line: Line, original: Call, scope: Scope) -> Copy:
    help = "copy a whole table, as in P(B | C) = P(A | C); to compare answers, put `check` first"
    if numeric := _numeric_names(line.target, scope) + _numeric_names(original, scope):
        name = numeric[0]
        raise ModelError(
            f"{name_text(name.text)} has no list of states, so a table with it cannot be copied",
            name.span,
            "write the rows again; to compare answers, put `check` first",
        )
    copied_to, copied_from = (
        _bare(c.arguments + c.given, scope, help) for c in (line.target, original)
    )
    if (
        len(line.target.arguments) != 1
        or len(original.arguments) != 1
        or len(copied_to) != len(copied_from)
    ):
        raise ModelError("the two sides do not have the same shape", line.span, help)
    return Copy(copied_to[0], copied_to[1:], copied_from[0], copied_from[1:], line.span)


def _not_a_row(span: Span, counts: bool) -> Error:
    function = "N" if counts else "P"
    return ModelError(
        "this is not a row of one variable's table",
        span,
        f"a table is given as {function}(X=a | Y=b) = NUMBER or {function}(X | Y=b) = {{a: ...}}, "
        "and a joint table as `data weight n { ... }`",
    )
