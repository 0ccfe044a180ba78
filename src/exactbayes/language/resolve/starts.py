"""`long_run` for a chain whose start has no table, and is not given in the query."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial

from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Call, Name, parts_within, rewritten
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
    calls = (part.function.text for part in parts_within(expression) if isinstance(part, Call))
    if "long_run" not in calls:
        return expression, network
    named = _variables_named(expression, network)
    starts = _starts_behind(named, network)
    tables = (network.conditionals[variable] for variable in named)
    late = [table for table in tables if isinstance(table, ChainOutput) and _is_late(table)]
    if starts and len(late) == len(named) and unroller.forgets_start(network, late, values):
        network = network.replacing(map(_uniform, starts))
    return rewritten(expression, partial(_listing_starts, network)), network


def _is_late(table: ChainOutput) -> bool:
    return isinstance(table.content, Snapshot) and table.content.is_late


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


def _listing_starts(network: Network, node: object) -> Call | None:
    """A `long_run` with its unknown starts, or its own query if it has none."""
    match node:
        case Call(Name("long_run"), (Call() as query,)):
            named = _variables_named(query, network)
            unknown = (start for start in _starts_behind(named, network) if start not in named)
            if not (starts := [Name(start.name, True, node.span) for start in unknown]):
                return query
            given = (*query.given, *starts)
            return node._replace(arguments=(query._replace(given=given), *starts))
    return None
