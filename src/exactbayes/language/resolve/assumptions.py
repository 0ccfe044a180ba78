"""Reads the `assume` and `smooth` statements."""

from collections.abc import Sequence
from functools import partial

from exactbayes.base.errors import IncompleteError, ModelError, Note, Span, each_of, grouped
from exactbayes.base.text import listed, nearest
from exactbayes.language.resolve.arithmetic import cell
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax.nodes import Call, Expression, Name
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import (
    BackoffStatement,
    Depends,
    IndependenceStatement,
    Naive,
    Smooth,
)
from exactbayes.model.network.backoff import BackoffSteps
from exactbayes.model.network.conditionals import DefinedTable, StatedTable
from exactbayes.model.network.network import Assumptions, Independence, SourceQuote
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, is_negative, short_text

_GROUPS = {"features": "feature", "class": "class", "all": "all"}
_UNCOUNTED = (StatedTable, DefinedTable)


def read_assumptions(reader: ModelReader) -> Assumptions:
    naive = None
    for statement in reader.each(Naive):
        with reader.of(statement):
            if not any(variable.role == "class" for variable in reader.variables.values()):
                hint = "declare one, as in `class C in {a, b}`"
                error = IncompleteError("`assume naive` needs a class", statement.span, hint)
                raise grouped([]) if reader.unusable else error
            naive = _quote(statement.span)
    included = reader.included.assumptions
    independences = list(included.independences)
    for independent in reader.each(IndependenceStatement):
        with reader.of(independent):
            *groups, given = _distinct([*independent.groups, independent.given], reader.scope)
            independences.append(Independence(tuple(groups), given, _quote(independent.span)))
    depends: dict[Variable, tuple[tuple[Variable, ...], SourceQuote]] = dict(included.depends)
    for listing in reader.each(Depends):
        with reader.of(listing):
            variables, parents = _distinct([listing.names, listing.parents], reader.scope)
            for name in listing.parents:
                reader.scope.variable(name)
            for variable in variables:
                if variable in depends:
                    raise ModelError(
                        f"{variable} has two `depends on` lists",
                        listing.span,
                        "name all its parents in one",
                        [(depends[variable][1].span, "the other is here")],
                    )
                depends[variable] = parents, _quote(listing.span)
    if included.naive and not naive:
        # An included `assume naive` is the whole model's only if it is about just its features.
        declared = reader.variables.values()
        rule = tuple(v for v in declared if v.role == "class"), included.naive
        covered = {variable for variable, its_rule in depends.items() if its_rule == rule}
        if covered == {variable for variable in declared if variable.role == "feature"}:
            naive, depends = included.naive, {v: depends[v] for v in depends if v not in covered}
    return Assumptions(naive, tuple(independences), depends)


def _quote(span: Span) -> SourceQuote:
    return SourceQuote(span, one_line(span))


def _distinct(lists: Sequence[Sequence[Name]], scope: Scope) -> list[tuple[Variable, ...]]:
    """The variables of each list. None may be named twice in all the lists together."""
    seen: set[Variable] = set()

    def add(name: Name) -> None:
        if (variable := scope.any_variable(name)) in seen:
            raise ModelError(f"this assumption names {variable} twice", name.span, "remove one")
        seen.add(variable)

    each_of(add, (name for names in lists for name in names))
    return [tuple(map(scope.any_variable, names)) for names in lists]


def read_smoothing(reader: ModelReader) -> dict[Variable, Number]:
    """Each variable's smoothing. A name overrides `features` or `class`, which override `all`."""
    amounts: dict[Variable | str, tuple[Number, Span]] = {}
    for statement in reader.each(Smooth):
        with reader.of(statement):
            [name] = statement.names
            amount, span, _ = cell(statement.amount, reader.scope)
            reader.diagnostics.require(partial(_check_smoothing, span), amount)
            if (target := _smoothing_target(name, reader.scope)) in amounts:
                other = [(amounts[target][1], "the other is here")]
                raise ModelError("this is smoothed twice", name.span, "remove one", other)
            amounts[target] = amount, name.span
            _spare_included(reader, target, name.span)

    def amount_for(variable: Variable) -> Number:
        for target in (variable, variable.role, "all"):
            if target in amounts:
                return amounts[target][0]
        return 0

    return {variable: amount_for(variable) for variable in reader.variables.values()}


def _spare_included(reader: ModelReader, target: Variable | str, span: Span) -> None:
    """An included table is finished. Refuse to smooth it by name; note that a group omits it."""
    tables = reader.included.tables
    if isinstance(target, Variable):
        if target in tables:
            message = f"the table of {target} is included, so it cannot be smoothed here"
            raise ModelError(message, span, "put `smooth` in the file that gives that table")
    elif spared := [
        v for v, t in tables.items() if target in ("all", v.role) and not isinstance(t, _UNCOUNTED)
    ]:
        message = f"this does not smooth the included tables of {listed(spared, most=4)}"
        reader.diagnostics.notes.append(Note(message, span))


def read_backoffs(reader: ModelReader) -> dict[Variable, tuple[BackoffSteps, Span]]:
    """Each variable's steps of `smooth X by m towards P(X | ...)`, and where they are written."""
    backoffs: dict[Variable, tuple[BackoffSteps, Span]] = {}
    for statement in reader.each(BackoffStatement):
        with reader.of(statement):
            variable = reader.scope.variable(statement.names[0])
            _spare_included(reader, variable, statement.names[0].span)
            steps = []
            for amount, table in statement.steps:
                names = _parents_named(table, variable)
                if names is None or len(statement.names) > 1:
                    raise ModelError(
                        "one variable leans towards its own table, with fewer parents",
                        table.span,
                        f"write one such as `smooth {variable} by 10 towards P({variable} | C)`",
                    )
                cases, span, _ = cell(amount, reader.scope)
                reader.diagnostics.require(partial(_check_smoothing, span), cases)
                parents = tuple(dict.fromkeys(map(reader.scope.variable, names)))
                steps.append((cases, parents))
            if variable in backoffs:
                other = [(backoffs[variable][1], "the other is here")]
                raise ModelError(
                    f"{variable} leans twice", statement.span, "join them with a comma", other
                )
            backoffs[variable] = steps, statement.span
    return backoffs


def _parents_named(table: Expression, variable: Variable) -> list[Name] | None:
    """The parents in `P(variable | A, B)`, or None if `table` has any other form."""
    match table:
        case Call(Name("P"), (Name(variable.name),), given, ()):
            names = [parent for parent in given if isinstance(parent, Name)]
            if len(names) == len(given):
                return names
    return None


def _smoothing_target(name: Name, scope: Scope) -> Variable | str:
    if name.text in _GROUPS and not name.quoted:
        return _GROUPS[name.text]
    if not scope.knows(name.text) and (near := nearest(name.text, [*_GROUPS, *scope.variables])):
        raise ModelError(f"there is no {name.text} to smooth", name.span, f"did you mean {near}?")
    return scope.any_variable(name)


def _check_smoothing(span: Span, amount: Number) -> None:
    if is_negative(amount):
        raise ModelError(f"smoothing cannot be negative, and this is {short_text(amount)}", span)
