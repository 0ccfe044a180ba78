"""Each context allows just what its row of the table says."""

from typing import get_args

import pytest

import exactbayes
from exactbayes.model.core.contexts import ALLOWED, Construct, ContextName

MODEL = """
variable A, X[0..9] ~ uniform(1..2)
variable Z ~ normal(mean=0, sd=1)
define S = A + 1
"""
# For each context, a line of the model and a query, with a place for an expression in one of them.
PLACES = {
    "index": ("", "P(A=1) for i in 1..1 if ({}) != 7"),
    "number": ("param x = {}", "1"),
    "test": ("param x = if(({}) != 7, 1, 0)", "1"),
    "event": ("variable Y ~ bernoulli(if(({}) != 7, 1, 0) / A)", "1"),
    "definition": ("define Y = {}", "1"),
    "argument": ("", "P(({}) != 7)"),
    "query": ("", "{}"),
}
EXAMPLES = {
    "conditions": "1 < 2",
    "membership": "1 in {1, 2}",
    "counts": "count(1 < 2)",
    "unchecked logic": "if(1 < 2, 1, not 1)",
    "variables": "A + 1",
    "numeric variables": "Z > 0",
    "absent values": "S = 9",
}


def test_every_context_and_construct_has_an_example():
    assert set(ALLOWED) == set(PLACES) == set(get_args(ContextName))
    assert set(EXAMPLES) == set(get_args(Construct))


@pytest.mark.parametrize("construct", EXAMPLES)
@pytest.mark.parametrize("context", PLACES)
def test_a_context_allows_what_its_row_says(context, construct):
    line, query = (text.format(EXAMPLES[construct]) for text in PLACES[context])
    if construct in ALLOWED[context]:
        exactbayes.loads(MODEL + line).query(query)
    else:
        with pytest.raises(exactbayes.Error):
            exactbayes.loads(MODEL + line).query(query)
