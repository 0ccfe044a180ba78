"""The key under which a query's reply and working are kept: a hash of all that can affect them.

Inference uses only the tables of the variables that a query names, and of their ancestors. The
others sum to 1, so neither their empty rows nor their zeros can matter. A key therefore leaves
out the statements that only give those other tables. It always covers:

- the network's structure, since the working lists the variables that it drops, in order;
- each statement that gives no table, such as an assumption, a loss, smoothing or data;
- each statement that reads a parameter, with the rest of its tables and their ancestors, since
  every query checks all such tables against its values;
- each density, and each table that uses a numeric variable, likewise.

Wherever that argument may fail, the key covers the whole model.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from hashlib import sha256
from typing import TypeAlias

from exactbayes.language.resolve.dependencies import Dependencies, names_within
from exactbayes.language.syntax.nodes import Everything
from exactbayes.language.syntax.statements import QueryStatement, Statement
from exactbayes.model.core.functions import QUERIES
from exactbayes.model.network.graph import reach
from exactbayes.model.network.variable import Variable
from exactbayes.program import CompiledModel

# Tells apart the versions of any file that a statement reads.
Stamp: TypeAlias = Callable[[Statement], object]
# A variable, or a statement by its place in the model.
_Node: TypeAlias = Variable | int

# The query functions that use no tables but those of their variables' ancestors.
_ANCESTRAL = {
    *("P", "odds", "LR", "E", "Var", "sd", "Cov", "corr", "independent", "separated"),
    *("decide", "error", "risk", "MEU", "bayes_error", "bayes_risk", "map"),
}
_NOT_ANCESTRAL = set(QUERIES) - _ANCESTRAL


class QueryKeys:
    """The keys of queries about the `model`, which has been `compiled`."""

    def __init__(
        self, model: Sequence[Statement], compiled: CompiledModel, stamp: Stamp | None
    ) -> None:
        self._model, self._compiled, self._network = model, compiled, compiled.network
        self._versions = [(statement.span.text, stamp and stamp(statement)) for statement in model]
        self._included = [
            (sha256(file.content).digest(), stamp and list(map(stamp, file.statements)))
            for file in compiled.files.values()
        ]
        self._digests: dict[frozenset[str], str] = {}

    def of(self, query: QueryStatement) -> str:
        names = names_within(query)
        if not self._is_ancestral(query, names):
            return _digest([self._whole_model, query.span.text])
        families = frozenset(self._members.keys() & map(_family, names))
        if families not in self._digests:
            members = (member for family in families for member in self._members[family])
            self._digests[families] = self._needed_by(members)
        return _digest([self._shared, self._digests[families], query.span.text])

    def _is_ancestral(self, query: QueryStatement, names: frozenset[str]) -> bool:
        """Whether the query is sure to use only the tables of its variables' ancestors."""
        # One fact bears on every event, a numeral may name a variable, and an error any table.
        if self._network.knowledge or self._network.has_numerals or self._compiled.errors:
            return False
        # The members that are spelt out do not show all that an endless rule reads, and a word
        # parameter may stand for any name.
        if self._network.shape.timeline or self._network.shape.words:
            return False
        # The statements of an included file are not among the model's.
        if self._included:
            return False
        # Other values may give the model another shape, and a failed check tries other models.
        if query.bindings or query.mode not in ("ask", "require"):
            return False
        return _NOT_ANCESTRAL.isdisjoint(names) and not _has_star(query.expression)

    @cached_property
    def _whole_model(self) -> str:
        return _digest([self._versions, self._included])

    @cached_property
    def _shared(self) -> str:
        """A hash of what can affect any query."""
        network = self._network
        structure = [
            (
                (variable.name, variable.role, variable.kind, variable.states),
                (type(table).__name__, variable in network.shape.decimals),
                (_names(table.parents), _names(network.hidden.get(variable, ()))),
            )
            for variable, table in network.conditionals.items()
        ]
        shape = network.shape.families, sorted(network.shape.parameters), _names(network.by_order)
        without_tables, with_parameters = [], []
        for place, dependencies in enumerate(self._dependencies):
            if not dependencies.tabulates:
                without_tables.append(self._versions[place])
            if network.parameters.keys() & dependencies.names:
                with_parameters.append(place)
        with_densities = [
            variable
            for variable, parents in network.parents.items()
            if any(member.is_numeric for member in (variable, *parents))
        ]
        checked = self._needed_by([*with_parameters, *with_densities])
        return _digest([structure, shape, without_tables, checked])

    def _needed_by(self, starts: Iterable[_Node]) -> str:
        """A hash of the statements that these nodes need, however indirectly, or that they are."""
        needed = reach(starts, self._needs.__getitem__)
        places = sorted(node for node in needed if isinstance(node, int))
        return _digest([self._versions[place] for place in places])

    @cached_property
    def _needs(self) -> dict[_Node, list[_Node]]:
        """What each variable and statement needs directly.

        A variable needs its parents, and the statements that give its table. A statement needs
        the variables that it names, such as the original of a copy.
        """
        variables = self._network.variables
        needs: dict[_Node, list[_Node]] = {
            variable: list(parents) for variable, parents in self._network.parents.items()
        }
        for place, dependencies in enumerate(self._dependencies):
            needs[place] = [variables[name] for name in dependencies.names if name in variables]
            for name in variables.keys() & dependencies.tabulates:
                needs[variables[name]].append(place)
        return needs

    @cached_property
    def _dependencies(self) -> list[Dependencies]:
        return [self._compiled.dependencies.of(statement) for statement in self._model]

    @cached_property
    def _members(self) -> dict[str, list[Variable]]:
        """The variables by family. A query is not expanded here, so `D[1]` counts as all of D."""
        members: dict[str, list[Variable]] = {}
        for name, variable in self._network.variables.items():
            members.setdefault(_family(name), []).append(variable)
        return members


def _family(name: str) -> str:
    """A name without its indices, whether or not it has them all."""
    return name.partition("[")[0]


def _has_star(node: object) -> bool:
    """Whether a part of a query holds the `*` that stands for every variable."""
    return isinstance(node, Everything) or (isinstance(node, tuple) and any(map(_has_star, node)))


def _names(variables: Iterable[Variable]) -> list[str]:
    return [variable.name for variable in variables]


def _digest(parts: object) -> str:
    return sha256(repr(parts).encode(errors="replace")).hexdigest()[:24]
