"""`long_run` for a chain whose start has no table, and is not given in the query."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from exactbayes.base.errors import Span
from exactbayes.language.expand.steps import parts_within
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Call, Name
from exactbayes.model.chains.outputs import ChainOutput, Snapshot
from exactbayes.model.network.conditionals import StatedTable, TableWithoutPrior
from exactbayes.model.network.graph import reach
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable
from exactbayes.model.recompiler import Unroller
from exactbayes.numbers.arithmetic import Values


def with_unknown_starts(
    expression: nodes.Expression, network: Network, unroller: Unroller, values: Values
) -> tuple[nodes.Expression, Network]:
    """A query in which each `long_run` asks its query for every unknown start, and its network.

    That is not needed if the query is only about late steps, and the chain forgets its start.
    """
    named = _variables_named(expression, network)
    starts = _starts_behind(named, network)
    late = [table for table in map(network.conditionals.get, named) if _is_late(table)]
    if starts and len(late) == len(named) and unroller.forgets_start(network, late, values):
        network = network.replacing(map(_uniform, starts))
    return _listing_starts(expression, network), network


def _is_late(table: Any) -> bool:
    content = table.content if isinstance(table, ChainOutput) else None
    return isinstance(content, Snapshot) and content.is_late


def _variables_named(node: object, network: Network) -> list[Variable]:
    known: Mapping[str, Variable] = network.variables
    names = (part.text for part in parts_within(node) if type(part) is Name)
    return [known[name] for name in dict.fromkeys(names) if name in known]


def _starts_behind(variables: Sequence[Variable], network: Network) -> list[Variable]:
    """Those of some variables and their ancestors that have no table."""
    ancestors = reach(variables, network.parents.__getitem__)
    starts = (v for v in ancestors if isinstance(network.conditionals[v], TableWithoutPrior))
    return sorted(starts, key=network.places.__getitem__)


def _uniform(variable: Variable) -> StatedTable:
    row = (Fraction(1, variable.size),) * variable.size
    return StatedTable(variable, (), variable.span, {(): row})


def _listing_starts(node: Any, network: Network) -> Any:
    """A node in which each `long_run` has its unknown starts, or is its own query if it has none."""
    if not isinstance(node, tuple) or isinstance(node, Span | Name | nodes.Literal):
        return node
    if isinstance(node, Call) and node.function.text == "long_run":
        query: Any = node.arguments[0]
        named = _variables_named(query, network)
        unknown = (start for start in _starts_behind(named, network) if start not in named)
        if not (starts := [Name(start.name, True, node.span) for start in unknown]):
            return query
        return node._replace(arguments=(query._replace(given=(*query.given, *starts)), *starts))
    return tuple.__new__(type(node), [_listing_starts(part, network) for part in node])
