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
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import terms_of
from exactbayes.numbers.terms import FunctionTerm, Part, joined, probability
from exactbayes.queries.answers import single
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question

_MOST_MEMBERS = 12


def _tables_of(network: Network) -> list[Conditional]:
    require_finished(t for t in network.conditionals.values() if not isinstance(t, ArrowsAlone))
    return [network.conditionals[variable] for variable in network.order]


def joint_factors(
    network: Network, tables: Sequence[Conditional]
) -> dict[FunctionTerm, Conditional | None]:
    """The factors of the joint distribution, each with its table. A prior has none.

    A draw is one factor for all its members. So is a prior, for its parameter.
    """
    factors: dict[FunctionTerm, Conditional | None] = {}
    for table in tables:
        if not isinstance(table, DrawnTable):
            priors = terms_of(network.hidden.get(table.variable, ()))
            factors |= {probability([prior]): None for prior in priors}
            given = dict.fromkeys([*table.term.given, *terms_of(network.parents[table.variable])])
            factors[probability(table.term.subjects, [*given, *priors])] = table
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
        self.free = [t for t in _tables_of(context.network) if not isinstance(t, DefinedTable)]
        self.table = single(sum(table.free_parameters for table in self.free))


class Factorization(Question):
    """`factorization`: the joint distribution as a product of the model's tables."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.tables = _tables_of(context.network)
        self.table = single(joined(joint_factors(context.network, self.tables), " "))
