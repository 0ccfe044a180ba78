"""Compiles each included file by itself, and joins the results.

So a file's assumptions, smoothing, data and order of declarations decide its tables and no others.
Only expansion takes all the files at once, since families and the steps of a chain are shared.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from exactbayes.base.errors import Error, IncompleteError, ModelError, Span, grouped
from exactbayes.base.text import name_text
from exactbayes.language.compiler.compile import compile_model
from exactbayes.language.expand.statements import ExpandedStatements
from exactbayes.language.resolve.data import Opener
from exactbayes.language.resolve.include_files import (
    IncludeTree,
    blamed_on,
    expand_together,
    with_new_variables,
)
from exactbayes.language.resolve.model import Statement, file_loss, resolve_model
from exactbayes.language.resolve.reader import Included
from exactbayes.model.core.model import ResolvedModel
from exactbayes.model.network.conditionals import UnfinishedTable
from exactbayes.model.network.network import Assumptions, Loss, Network
from exactbayes.model.network.timeline import Unrolling
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Values

K = TypeVar("K")
T = TypeVar("T")


def compile_included(
    statements: Sequence[Statement],
    tree: IncludeTree,
    opener: Opener,
    values: Values,
    unrolling: Unrolling,
) -> tuple[ExpandedStatements, Included]:
    """A model's own statements, expanded, and what it includes. Errors in the files are raised."""
    expanded, by_file = expand_together(statements, tree, values, unrolling)
    parts: dict[Path, Included] = {}

    def joined(including: Sequence[Statement]) -> Included:
        whole = Included()
        for path, statement in tree.paths_in(including).items():
            try:
                whole = _joined(whole, parts[path])
            except Error as error:
                raise blamed_on(statement, [error]) from None
        return whole

    for path, (file, chain) in tree.order.items():
        try:
            if file.network:
                parts[path] = _of_network(with_new_variables(file.network))
            else:
                inner = joined(file.statements)
                model, _ = resolve_model(by_file[path], opener, values, inner)
                parts[path] = _of_model(model, inner)
        except Error as error:
            for statement in reversed(chain):
                error = blamed_on(statement, [error])
            raise error from None
    return expanded, joined(statements)


def _of_network(network: Network) -> Included:
    return Included(
        network.variables,
        network.conditionals,
        network.parents,
        network.hidden,
        network.by_order,
        network.parameters,
        network.losses,
        network.assumptions,
        network.requirements,
        network.notes,
        network.shape.decimals,
        network.data_options,
    )


def _of_model(model: ResolvedModel, inner: Included) -> Included:
    """What a model hands on. It must have no fault, but may leave a variable with no table."""
    network, written = compile_model(model, inner), model.tables.parents()
    awaited = {
        variable
        for variable, table in network.conditionals.items()
        if isinstance(table, UnfinishedTable) and variable not in written
        if model.smoothing[variable] == 0 and variable not in model.backoff_steps
    }
    excused = {
        id(error)
        for variable in awaited
        for error in model.diagnostics.faulty.get(variable, ())
        if isinstance(error, IncompleteError)
    }
    if faults := [error for error in model.diagnostics.errors if id(error) not in excused]:
        raise grouped(faults)
    assumptions, target = network.assumptions, network.target
    if assumptions.naive and target:
        # It is about these features alone, whatever features and class the model gains later.
        features = (variable for variable in model.variables if variable.role == "feature")
        depends = {**dict.fromkeys(features, ((target,), assumptions.naive)), **assumptions.depends}
        assumptions = assumptions._replace(depends=depends)
    tables = {v: table for v, table in network.conditionals.items() if v not in awaited}
    return _of_network(network)._replace(
        tables=tables,
        parents={variable: network.parents[variable] for variable in tables},
        assumptions=assumptions,
        facts=model.facts,
        has_draws=model.has_draws or inner.has_draws,
    )


def _joined(one: Included, other: Included) -> Included:
    """Two files' models as one. What both have from a third file is there once."""
    firsts = one.declared
    for name, declared in other.declared.items():
        first = firsts.get(name, declared)
        # A parameter is copied by each model that has it, so only its place tells it.
        if first is not declared and (type(first) is Variable or first.span != declared.span):
            message = f"{name_text(name)} is declared twice"
            earlier = [(first.span, "it is first declared here")]
            raise ModelError(message, declared.span, "rename it in one of the files", earlier)
    losses: dict[Variable, Loss] = dict(one.losses)
    for variable, loss in other.losses.items():
        file_loss(variable, loss, losses)
    ours, theirs = one.assumptions, other.assumptions
    return Included(
        {**one.variables, **other.variables},
        _union(one.tables, other.tables, "tables", lambda table: table.span),
        {**one.parents, **other.parents},
        {**one.hidden, **{v: causes for v, causes in other.hidden.items() if causes}},
        _once([*one.by_order, *other.by_order]),
        {**one.parameters, **other.parameters},
        losses,
        Assumptions(
            ours.naive or theirs.naive,
            _once([*ours.independences, *theirs.independences]),
            _union(ours.depends, theirs.depends, "lists of parents", lambda rule: rule[1].span),
        ),
        _once([*one.requirements, *other.requirements]),
        _once([*one.notes, *other.notes]),
        one.decimals | other.decimals,
        {**one.data_options, **other.data_options},
        _once([*one.facts, *other.facts]),
        one.has_draws or other.has_draws,
    )


def _union(
    one: Mapping[K, T], other: Mapping[K, T], what: str, place: Callable[[T], Span | None]
) -> dict[K, T]:
    """The entries of both mappings. Those with the same key must be written in the same place."""
    for key, entry in other.items():
        if key in one and place(one[key]) != place(entry):
            first = [(place(one[key]), "the other is here")]
            raise ModelError(f"{key} has two {what}", place(entry), "remove one", first)
    return {**one, **other}


def _once(items: Iterable[T]) -> tuple[T, ...]:
    return tuple({id(item): item for item in items}.values())
