"""A whole model laid out for reading."""

from exactbayes.explain.answers import Answer
from exactbayes.explain.questions.summaries import tables_left_out
from exactbayes.model.chains.folding import folded
from exactbayes.model.derivation import Page
from exactbayes.model.network.conditionals import TableWithoutPrior
from exactbayes.model.network.network import Network
from exactbayes.numbers.terms import Part, joined, phrase, probability
from exactbayes.queries.answers import single
from exactbayes.queries.factorization import joint_factors

_MOST_TABLES = 30


def overview(network: Network) -> Answer:
    """The model's factorization, with each of its tables below."""
    network = folded(network)
    known = (network.conditionals[variable] for variable in network.order)
    factors = joint_factors(network, [t for t in known if not isinstance(t, TableWithoutPrior)])
    page = Page()
    for term, table in page.first(factors.items(), _MOST_TABLES, tables_left_out):
        page.heading(str(term))
        if table:
            table.describe(page)
    shown: list[Part] = [*list(factors)[:_MOST_TABLES]]
    if len(factors) > _MOST_TABLES or network.shape.timeline:
        shown.append("…")
    query = phrase(probability((), (), "factorization"))
    return Answer(query, query, single(joined(shown, " ")), details=page.steps)
