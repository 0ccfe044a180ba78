"""parameters and factorization: questions about the model's tables themselves."""

from collections.abc import Sequence

from exactbayes.base.text import listed
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import Page, Step, remark
from exactbayes.model.network.conditionals import (
    Conditional,
    DefinedTable,
    TableWithoutPrior,
    require_finished,
)
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable, combinations, terms_of
from exactbayes.numbers.arithmetic import short_text
from exactbayes.numbers.terms import FunctionTerm, Part, compound, joined, phrase, probability
from exactbayes.queries.answers import Answer, single
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question

_MOST_VARIABLES = 12
_MOST_TABLES = 30
_MOST_COUNTED = 40


def _tables_of(network: Network) -> list[Conditional]:
    require_finished(network.conditionals.values())
    return [network.conditionals[variable] for variable in network.order]


def _factors(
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
            factors[probability(table.term.subjects, [*table.term.given, *priors])] = table
        elif table.variable is table.draw.members[0]:
            members: list[Part] = [*terms_of(table.draw.members)]
            if len(members) > _MOST_VARIABLES:
                members = [members[0], "…", members[-1]]
            factors[probability(members, terms_of(table.parents))] = table
    return factors


class ParameterCount(Question):
    """`parameters`: how many free numbers the model's tables hold."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.free = [t for t in _tables_of(context.network) if not isinstance(t, DefinedTable)]
        self.table = single(sum(table.free_parameters for table in self.free))

    def details(self) -> Sequence[Step]:
        joint = combinations(table.variable for table in self.free)
        if any(isinstance(table, DrawnTable) for table in self.free):
            return [remark("A draw counts as none, since its urn settles all its probabilities.")]
        if not joint:
            return []
        return [remark(f"The full joint distribution would need {short_text(joint - 1)}.")]

    def derive(self, page: Page) -> None:
        page.heading("Free numbers in each table")
        page.remark("A row sums to 1, so it has one free number fewer than it has states.")
        sizes = [(t.term, t.free_parameters, combinations(t.parents)) for t in self.free]
        rows = [(term, free // count, count, free) for term, free, count in sizes]
        page.table(["table", "in each row", "rows", "parameters"], rows, "tables", 1, _MOST_COUNTED)
        page.heading("Sum")
        page.sum(probability((), (), "parameters"), [row[-1] for row in rows], self.table.cells[()])


class Factorization(Question):
    """`factorization`: the joint distribution as a product of the model's tables."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.tables = _tables_of(context.network)
        self.table = single(joined(_factors(context.network, self.tables), " "))

    def derive(self, page: Page) -> None:
        if any(self.context.network.hidden.values()):
            page.heading("The factors")
            page.remark(
                "There is one for each table, given its parents, and one for each draw or prior."
            )
            return
        tables = self.tables[:_MOST_VARIABLES]
        order = [table.variable for table in tables]
        joint = probability(terms_of(order))
        full = [probability([v.term], terms_of(order[:index])) for index, v in enumerate(order)]
        page.heading("The chain rule, which always holds")
        if len(self.tables) > len(tables):
            page.summary(f"it covers the first {len(tables)} of {len(self.tables):,} variables")
        page.equation(joint, compound("*", *full))
        page.heading("What the assumptions remove")
        for index, table in enumerate(tables):
            if dropped := [variable for variable in order[:index] if variable not in table.parents]:
                reason = self._reason(table, dropped)
                page.remark(f"{table.variable} does not need {listed(dropped)}: {reason}.")
                page.equation(full[index], table.term)
        if all(len(table.parents) == index for index, table in enumerate(tables)):
            page.remark("Nothing: every variable keeps all those before it.")
        page.heading("What is left")
        page.equation(joint, compound("*", *(table.term for table in tables)))

    def _reason(self, table: Conditional, dropped: list[Variable]) -> str:
        """Why a table is not conditioned on the `dropped` variables that come before it."""
        variable = table.variable
        naive, independences, depends = self.context.network.assumptions
        if isinstance(table, DefinedTable):
            return f"it is defined by {listed(table.parents) or 'a constant'} alone"
        if variable in depends:
            return depends[variable][1].text
        if naive and variable.role == "feature":
            return naive.text
        for groups, _, quote in independences:
            others = {v for group in groups if variable not in group for v in group}
            if any(variable in group for group in groups) and not others.isdisjoint(dropped):
                return quote.text
        return f"its table is conditioned on {listed(table.parents) or 'nothing'}"


def overview(network: Network) -> Answer:
    """A whole model laid out for reading."""
    known = (network.conditionals[variable] for variable in network.order)
    factors = _factors(network, [t for t in known if not isinstance(t, TableWithoutPrior)])
    page = Page()
    for term, table in page.first(factors.items(), _MOST_TABLES, "table"):
        page.heading(str(term))
        if table:
            table.describe(page)
    shown: list[Part] = [*list(factors)[:_MOST_TABLES]]
    if len(factors) > _MOST_TABLES:
        shown.append("…")
    query = phrase(probability((), (), "factorization"))
    return Answer(query, query, single(joined(shown, " ")), details=page.steps)
