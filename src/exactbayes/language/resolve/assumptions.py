"""Reads the `assume` and `smooth` statements."""

from collections.abc import Sequence
from functools import partial

from exactbayes.base.errors import IncompleteError, ModelError, Span, each_of, grouped
from exactbayes.base.text import nearest
from exactbayes.language.resolve.arithmetic import cell
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax.nodes import Call, Name
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import (
    BackoffStatement,
    Depends,
    IndependenceStatement,
    Naive,
    Smooth,
)
from exactbayes.model.network.backoff import Leans
from exactbayes.model.network.network import Assumptions, Independence, SourceQuote
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, is_negative, short_text

_GROUPS = {"features": "feature", "class": "class", "all": "all"}


def read_assumptions(reader: ModelReader) -> Assumptions:
    naive = None
    for statement in reader.each(Naive):
        with reader.of(statement):
            if not any(variable.role == "class" for variable in reader.variables.values()):
                hint = "declare one, as in `class C in {a, b}`"
                error = IncompleteError("`assume naive` needs a class", statement.span, hint)
                raise grouped([]) if reader.unusable else error
            naive = _said(statement.span)
    independences = []
    for independent in reader.each(IndependenceStatement):
        with reader.of(independent):
            *groups, given = _distinct([*independent.groups, independent.given], reader.scope)
            independences.append(Independence(tuple(groups), given, _said(independent.span)))
    depends: dict[Variable, tuple[tuple[Variable, ...], SourceQuote]] = {}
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
                depends[variable] = parents, _said(listing.span)
    return Assumptions(naive, tuple(independences), depends)


def _said(span: Span) -> SourceQuote:
    return SourceQuote(span, one_line(span))


def _distinct(lists: Sequence[Sequence[Name]], scope: Scope) -> list[tuple[Variable, ...]]:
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
            [name], (amount, span, _) = statement.names, cell(statement.amount, reader.scope)
            reader.diagnostics.require(partial(_check_smoothing, span), amount)
            if (target := _smoothed(name, reader.scope)) in amounts:
                other = [(amounts[target][1], "the other is here")]
                raise ModelError("this is smoothed twice", name.span, "remove one", other)
            amounts[target] = amount, name.span
    return {
        variable: next((amounts[t][0] for t in (variable, variable.role, "all") if t in amounts), 0)
        for variable in reader.variables.values()
    }


def read_leans(reader: ModelReader) -> dict[Variable, tuple[Leans, Span]]:
    found: dict[Variable, tuple[Leans, Span]] = {}
    for statement in reader.each(BackoffStatement):
        with reader.of(statement):
            variable, leans = reader.scope.variable(statement.names[0]), []
            for amount, table in statement.steps:
                match table:
                    case Call(Name("P"), (Name(variable.name),), given, ()) if not statement.names[
                        1:
                    ] and all(isinstance(own, Name) for own in given):
                        cases, span, _ = cell(amount, reader.scope)
                        reader.diagnostics.require(partial(_check_smoothing, span), cases)
                        leans.append(
                            (
                                cases,
                                tuple(
                                    dict.fromkeys(
                                        reader.scope.variable(own)
                                        for own in given
                                        if isinstance(own, Name)
                                    )
                                ),
                            )
                        )
                    case _:
                        hint = (
                            f"write one such as `smooth {variable} by 10 towards P({variable} | C)`"
                        )
                        raise ModelError(
                            "one variable leans towards its own table, with fewer parents",
                            table.span,
                            hint,
                        )
            if variable in found:
                other = [(found[variable][1], "the other is here")]
                raise ModelError(
                    f"{variable} leans twice", statement.span, "join them with a comma", other
                )
            found[variable] = leans, statement.span
    return found


def _smoothed(name: Name, scope: Scope) -> Variable | str:
    if name.text in _GROUPS and not name.quoted:
        return _GROUPS[name.text]
    if not scope.knows(name.text) and (near := nearest(name.text, [*_GROUPS, *scope.variables])):
        raise ModelError(f"there is no {name.text} to smooth", name.span, f"did you mean {near}?")
    return scope.any_variable(name)


def _check_smoothing(span: Span, amount: Number) -> None:
    if is_negative(amount):
        raise ModelError(f"smoothing cannot be negative, and this is {short_text(amount)}", span)
