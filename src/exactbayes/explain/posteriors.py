"""Every variable's posterior, each as the answer to a query."""

from collections.abc import Sequence

from exactbayes.explain.answers import Answer
from exactbayes.inference.conditions import Conditions
from exactbayes.model.core.queries import Clause
from exactbayes.model.derivation import words
from exactbayes.numbers.terms import phrase
from exactbayes.queries.context import Context
from exactbayes.queries.posteriors import all_posteriors


def posterior_answers(
    context: Context, clauses: Sequence[Clause]
) -> tuple[Conditions, list[Answer]]:
    """The clauses as conditions, and an answer for every variable given those."""
    given, posteriors = all_posteriors(context, clauses)
    heading = words("probability")
    return given, [
        Answer(phrase(call.term), phrase(call.term), table, heading, is_probability=True)
        for call, table in posteriors
    ]
