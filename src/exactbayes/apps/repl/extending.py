"""Compiles only the newest entries of a session, if they cannot change the earlier tables.

That is so when they declare new variables and give just those their tables. They are then compiled
by themselves, with the earlier variables that they name as roots. Anything else, and any fault,
has the whole model compiled, so the result is the same either way.
"""

from collections.abc import Callable, Sequence
from operator import is_

from exactbayes.base import limits
from exactbayes.base.errors import Error, IncompleteError, grouped
from exactbayes.language.compiler.compile import compile_model
from exactbayes.language.expand.statements import expand
from exactbayes.language.resolve.data import open_data
from exactbayes.language.resolve.dependencies import names_within
from exactbayes.language.resolve.model import resolve_model
from exactbayes.language.resolve.reader import Included
from exactbayes.language.syntax.nodes import Name
from exactbayes.language.syntax.statements import (
    Block,
    Declare,
    Define,
    Depends,
    IndependenceStatement,
    Line,
    Naive,
    Param,
    Repeated,
    Statement,
)
from exactbayes.model.network.conditionals import Conditional
from exactbayes.model.network.network import Network
from exactbayes.program import CompiledModel

# The statements that say nothing of any variable that they do not name, but for `assume naive`.
_LOCAL = (Declare, Define, Line, Block, Param, Depends, IndependenceStatement, Naive)


class _Base:
    """The last model that had no error, which later entries may extend."""

    def __init__(self, statements: Sequence[Statement], compiled: CompiledModel) -> None:
        self.statements, self.compiled = statements, compiled
        self.naive = [statement for statement in statements if isinstance(statement, Naive)]
        # A new variable with one of these names could change what an earlier statement means.
        self.names = set[str]().union(*map(names_within, statements))
        self.states, self.cells = _size(compiled.network)

    def absorb(self, entries: Sequence[Statement], compiled: CompiledModel, added: Network) -> None:
        self.statements, self.compiled = [*self.statements, *entries], compiled
        self.names.update(*map(names_within, entries))
        states, cells = _size(added)
        self.states, self.cells = self.states + states, self.cells + cells


class IncrementalCompiler:
    """Compiles one version of a model after another, by `compile_all` where it must."""

    def __init__(self, compile_all: Callable[[Sequence[Statement]], CompiledModel]) -> None:
        self._compile_all = compile_all
        self._base: _Base | None = None

    def compile(self, statements: Sequence[Statement]) -> CompiledModel:
        base = self._base
        is_longer = base and len(statements) >= len(base.statements)
        if base and is_longer and all(map(is_, base.statements, statements)):
            entries = statements[len(base.statements) :]
            if extended := _extended(base, entries) if entries else base.compiled:
                return extended
        compiled = self._compile_all(statements)
        if not compiled.errors:
            self._base = _Base(statements, compiled) if _may_extend(statements, compiled) else None
        return compiled


def _may_extend(statements: Sequence[Statement], compiled: CompiledModel) -> bool:
    """Whether a model is one of finite tables, which no query compiles again."""
    network = compiled.network
    bodies = (s.statement if isinstance(s, Repeated) else s for s in statements)
    if network.has_densities or network.knowledge or network.shape.timeline:
        return False
    return not network.shape.parameters and all(isinstance(body, _LOCAL) for body in bodies)


def _new_names(entry: Statement, may_add_features: bool) -> list[str] | None:
    """The names that an entry declares, or None if it is not a plain declaration or table."""
    match entry:
        case Declare(role, names) if role == "variable" or (role == "feature" and may_add_features):
            pass
        case Define(name):
            names = (name,)
        case Line(target, value) if target.function.text == "P":
            # A copy of a table needs more than its variable.
            return None if "P" in names_within((value,)) else []
        case Block("probabilities"):
            return []
        case _:
            return None
    # A name that looks like a number, or like a member, bears on the reading of other text.
    is_plain = all(type(name) is Name and name.text.isidentifier() for name in names)
    return [name.text for name in names] if is_plain else None


def _extended(base: _Base, entries: Sequence[Statement]) -> CompiledModel | None:
    """The model with some more entries, or None if it must be compiled whole."""
    network = base.compiled.network
    for entry in entries:
        new = _new_names(entry, bool(base.naive))
        if new is None or not base.names.isdisjoint(new):
            return None
    named = frozenset[str]().union(*map(names_within, entries))
    if any(name in network.parameters or name in network.shape.families for name in named):
        return None
    if network.has_numerals or not named.isdisjoint(network.shape.words):
        return None
    try:
        part = _compiled_apart(entries, sorted(named), base)
    except Error:
        return None
    if part is None:
        return None
    added = part.network
    states, cells = _size(added)
    if base.states + states > limits.ALL_STATES or base.cells + cells > limits.ALL_CELLS:
        return None
    compiled = base.compiled._replace(
        network=network.joined(added),
        errors=part.errors,
        dependencies=base.compiled.dependencies.joined(part.dependencies),
    )
    if not part.errors:
        base.absorb(entries, compiled, added)
    return compiled


def _compiled_apart(
    entries: Sequence[Statement], named: Sequence[str], base: _Base
) -> CompiledModel | None:
    """The tables of the entries' own variables, unless there is more to them than a missing row."""
    network = base.compiled.network
    used = {name: network.variables[name] for name in named if name in network.variables}
    if network.target and any(isinstance(e, Declare) and e.role == "feature" for e in entries):
        entries, used[network.target.name] = [*base.naive, *entries], network.target
    roots = {variable: Conditional(variable, (), variable.span) for variable in used.values()}  # type: ignore[abstract]
    included = Included(used, roots, {variable: network.parents[variable] for variable in roots})
    expanded = expand(entries, {}, known=list(roots))
    model, record = resolve_model(expanded, open_data, {}, included)
    if model.diagnostics.errors or model.unusable:
        return None
    whole = compile_model(model, included._replace(parents=dict.fromkeys(roots, ())))
    errors = list(grouped(model.diagnostics.errors).errors)
    if whole.has_densities or not all(isinstance(error, IncompleteError) for error in errors):
        return None
    if any(whole.conditionals[variable] is not root for variable, root in roots.items()):
        return None
    tables = (table for variable, table in whole.conditionals.items() if variable not in roots)
    added = Network(tables, notes=whole.notes, shape=whole.shape)
    return base.compiled._replace(network=added, errors=errors, dependencies=record)


def _size(network: Network) -> tuple[int, int]:
    """At least the states and the cells of a network that count towards the limits."""
    tables = network.conditionals.values()
    cells = (
        min(table.cells, limits.TABLE_CELLS) for table in tables if table.variable.role != "define"
    )
    return sum(table.variable.size for table in tables), sum(cells)
