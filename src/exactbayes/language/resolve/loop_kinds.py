"""What a query's `for` runs over, as far as can be told before the query is resolved."""

from exactbayes.language.syntax.nodes import Call, Indexed, Name, StateRange, parts_within
from exactbayes.language.syntax.statements import QueryStatement


def counts_steps(asked: QueryStatement) -> bool:
    """Whether the first loop of a query runs over a range, and its name stands in an index."""
    if not (asked.loops and isinstance(asked.loops[0].states, StateRange)):
        return False
    indices = [part.indices for part in parts_within(asked.expression) if isinstance(part, Indexed)]
    names = (part.text for part in parts_within(tuple(indices)) if isinstance(part, Name))
    return asked.loops[0].name.text in names


def tabulates_a_member(asked: QueryStatement) -> bool:
    """Whether a query has one loop, and asks for one member's distribution, as P(X[t]) does."""
    match asked.expression, asked.loops:
        case Call(Name("P"), (Indexed(),)), (_,):
            return True
    return False
