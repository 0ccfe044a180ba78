"""The places where an expression may stand, and what each of them allows."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

# What some contexts allow, beyond arithmetic on numbers and parameters.
Construct: TypeAlias = Literal[
    "conditions",  # comparisons, `and`, `or`, `not`, `any` and `all`, outside the test of an `if`
    "membership",  # `x in {1, 2}` and `x in 1..6`
    "counts",  # `count`, `any` and `all`
    "unchecked logic",  # a number beside `and`, `or` or `not`, which is left to evaluation
    "variables",  # variables whose states can be listed
    "numeric variables",  # normal and unbounded variables, as numbers
    "absent values",  # `X = 7`, where X is defined and is never 7
]
ContextName: TypeAlias = Literal[
    "index",  # an index, an end of a range, or the `if` of a loop
    "number",  # a table's cell, a parameter's value or a weight
    "test",  # the test of an `if` within a number
    "event",  # an event in a model, or a cell that depends on the parents
    "definition",  # the right side of `define`
    "argument",  # an event or a quantity inside P(...), E(...) or the like
    "query",  # a query, outside P(...) and the like
]

ALLOWED: Mapping[ContextName, set[Construct]] = {
    "index": {"conditions", "membership", "unchecked logic"},
    "number": {"counts"},
    "test": {"conditions", "membership", "counts"},
    "event": {"conditions", "membership", "counts", "variables", "numeric variables"},
    "definition": {
        "conditions",
        "membership",
        "counts",
        "variables",
        "numeric variables",
        "absent values",
    },
    "argument": {"conditions", "membership", "counts", "variables", "numeric variables"},
    "query": {"conditions", "counts", "unchecked logic"},
}
