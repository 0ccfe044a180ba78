"""Reads the `assume` and `smooth` statements."""

from collections.abc import Sequence
from functools import partial

from exactbayes.compiler.draft import Draft
from exactbayes.errors import Error, IncompleteError, ModelError, Span, collecting, grouped
from exactbayes.expressions.arithmetic import cell
from exactbayes.expressions.scope import Scope
from exactbayes.network.network import Assumptions, Independence
from exactbayes.network.variable import Variable
from exactbayes.numbers import Number, is_negative, short_text
from exactbayes.syntax.nodes import Name
from exactbayes.syntax.statements import Depends, Independent, Naive, Smooth
from exactbayes.text import nearest

_GROUPS = {"features": "feature", "class": "class", "all": "all"}


def read_assumptions(draft: Draft) -> Assumptions:
    naive = None
    for statement in draft.each(Naive):
        with draft.reading(statement):
            if not any(variable.role == "class" for variable in draft.variables.values()):
                hint = "declare one, as in `class C in {a, b}`"
                error = IncompleteError("`assume naive` needs a class", statement.span, hint)
                raise grouped([]) if draft.unusable else error
            naive = statement.span
    independences = []
    for independent in draft.each(Independent):
        with draft.reading(independent):
            *groups, given = _distinct([*independent.groups, independent.given], draft.scope)
            independences.append(Independence(tuple(groups), given, independent.span))
    depends: dict[Variable, tuple[tuple[Variable, ...], Span]] = {}
    for listing in draft.each(Depends):
        with draft.reading(listing):
            variables, parents = _distinct([listing.names, listing.parents], draft.scope)
            for name in listing.parents:
                draft.scope.variable(name)
            for variable in variables:
                if variable in depends:
                    raise ModelError(
                        f"{variable} has two `depends on` lists",
                        listing.span,
                        "name all its parents in one",
                        [(depends[variable][1], "the other is here")],
                    )
                depends[variable] = parents, listing.span
    return Assumptions(naive, tuple(independences), depends)


def _distinct(lists: Sequence[Sequence[Name]], scope: Scope) -> list[tuple[Variable, ...]]:
    seen: set[Variable] = set()
    errors: list[Error] = []
    for name in (name for names in lists for name in names):
        with collecting(errors):
            if (variable := scope.any_variable(name)) in seen:
                raise ModelError(f"this assumption names {variable} twice", name.span, "remove one")
            seen.add(variable)
    if errors:
        raise grouped(errors)
    return [tuple(map(scope.any_variable, names)) for names in lists]


def read_smoothing(draft: Draft) -> dict[Variable, Number]:
    """Each variable's smoothing. A name overrides `features` or `class`, which override `all`."""
    amounts: dict[Variable | str, tuple[Number, Span]] = {}
    for statement in draft.each(Smooth):
        with draft.reading(statement):
            amount = cell(statement.amount, draft.scope)
            draft.require(partial(_check_smoothing, statement.amount.span), amount)
            for name in statement.targets:
                target = _smoothed(name, draft.scope)
                if target in amounts:
                    other = [(amounts[target][1], "the other is here")]
                    raise ModelError("this is smoothed twice", name.span, "remove one", other)
                amounts[target] = amount, name.span
    return {
        variable: next((amounts[t][0] for t in (variable, variable.role, "all") if t in amounts), 0)
        for variable in draft.variables.values()
    }


def _smoothed(name: Name, scope: Scope) -> Variable | str:
    if name.text in _GROUPS and not name.quoted:
        return _GROUPS[name.text]
    if not scope.knows(name.text) and (near := nearest(name.text, [*_GROUPS, *scope.variables])):
        raise ModelError(f"there is no {name.text} to smooth", name.span, f"did you mean {near}?")
    return scope.any_variable(name)


def _check_smoothing(span: Span, amount: Number) -> None:
    if is_negative(amount):
        raise ModelError(f"smoothing cannot be negative, and this is {short_text(amount)}", span)
