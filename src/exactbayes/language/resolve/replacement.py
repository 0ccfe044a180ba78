"""A model as it would be if everything drawn were put back, which is a classic slip."""

from typing import Any

from exactbayes.language.resolve.rows import arguments_of
from exactbayes.language.syntax.nodes import Call, Chain, Name
from exactbayes.language.syntax.statements import Declare, DrawStatement, Line, Repeated, Statement
from exactbayes.model.network.distributions import DISTRIBUTIONS


def with_replacement(statement: Statement) -> Statement:
    """The statement with draws put back, and so hypergeometric made binomial."""
    match statement:
        case Repeated():
            return statement._replace(statement=with_replacement(statement.statement))
        case DrawStatement():
            return statement._replace(replaces=True)
        case Declare():
            return statement._replace(distribution=_binomial(statement.distribution))
        case Line():
            return statement._replace(value=_binomial(statement.value))
    return statement


def _binomial(value: Any) -> Any:
    if not (isinstance(value, Call) and value.function.text == "hypergeometric"):
        return value
    good, bad, draws = arguments_of(value, DISTRIBUTIONS["hypergeometric"].arguments)
    share = Chain(("/",), (good, Chain(("+",), (good, bad), value.span)), value.span)
    return value._replace(function=Name("binomial", False, value.span), arguments=(draws, share))
