"""parameters and factorization: questions about the model's tables themselves."""

from collections.abc import Sequence

from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.conditionals import (
    ArrowsAlone,
    Conditional,
    DefinedTable,
    require_finished,
)
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.graph import parents_first, reach
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable, terms_of
from exactbayes.numbers.terms import FunctionTerm, Part, joined, probability
from exactbayes.queries.answers import single
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question

_MOST_MEMBERS = 12


def _tables_of(network: Network) -> list[Conditional]:
    require_finished(t for t in network.conditionals.values() if not isinstance(t, ArrowsAlone))
    return [network.conditionals[variable] for variable in network.order]


def members_of(network: Network, table: Conditional) -> Sequence[Variable]:
    """The variables that share a joint density with a table's own, which is among them."""
    first = network.conditionals[getattr(table, "first", table.variable)]
    members: Sequence[Variable] = getattr(first, "members", [table.variable])
    return members


def factor_term(network: Network, table: Conditional) -> FunctionTerm:
    """The notation for the factor that a table is part of, given all that it uses."""
    members = members_of(network, table)
    causes = [*network.parents[members[0]], *network.hidden.get(members[0], ())]
    return probability(terms_of(members), terms_of(c for c in causes if c.role != "link"))


def _priors_of(network: Network, variable: Variable) -> list[Variable]:
    """The priors that a variable uses, each after those that it uses in turn."""
    direct = network.hidden.get(variable, ())
    used = reach(direct, lambda prior: network.hidden.get(prior, ()))
    return parents_first({p: network.hidden.get(p, ()) for p in (*direct, *used)})[0]


def joint_factors(
    network: Network, tables: Sequence[Conditional]
) -> dict[FunctionTerm, Conditional | None]:
    """The factors of the joint distribution, each with its table. A prior has none.

    A draw is one factor for all its members. So is a prior, for its parameter.
    """
    factors: dict[FunctionTerm, Conditional | None] = {}
    for table in tables:
        if not isinstance(table, DrawnTable):
            for prior in _priors_of(network, table.variable):
                factors[probability([prior.term], terms_of(network.hidden.get(prior, ())))] = None
            factors.setdefault(factor_term(network, table), table)
        elif table.variable is table.draw.members[0]:
            members: list[Part] = [*terms_of(table.draw.members)]
            if len(members) > _MOST_MEMBERS:
                members = [members[0], "…", members[-1]]
            factors[probability(members, terms_of(table.parents))] = table
    return factors


class ParameterCount(Question):
    """`parameters`: how many free numbers the model's tables hold."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.free = [
            table
            for table in _tables_of(context.network)
            if not isinstance(table, DefinedTable)
            and table.variable is members_of(context.network, table)[0]
        ]
        self.table = single(sum(table.free_parameters for table in self.free))


class Factorization(Question):
    """`factorization`: the joint distribution as a product of the model's tables."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.tables = _tables_of(context.network)
        self.table = single(joined(joint_factors(context.network, self.tables), " "))
