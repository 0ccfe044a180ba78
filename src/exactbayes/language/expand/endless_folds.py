"""`any`, `all`, `first`, `count` and `sum` over an endless loop.

Each becomes the same fold over the steps that are listed, joined to variables for the rest.
"""

from collections.abc import Callable, Sequence

from exactbayes.base.errors import Span
from exactbayes.language.expand.firsts import first_of, never, numeral
from exactbayes.language.expand.steps import use_of
from exactbayes.language.syntax.nodes import Call, Chain, Expression, Group, Name, Prefix
from exactbayes.model.chains.outputs import SummaryKind

FOLDS = ("any", "all", "first", "count", "sum")


def monitored(function: str, body: Expression, index: str) -> tuple[Expression, Expression | None]:
    """What must be read at each step to come, and the discount of a sum that has one."""
    discount = None
    if function == "sum":
        body, discount = _without_discount(body, index)
    return Prefix("not", body, body.span) if function == "all" else body, discount


def _without_discount(body: Expression, index: str) -> tuple[Expression, Expression | None]:
    """A product without its factors `base^index`, and the product of those bases."""
    match body:
        case Group((inner,)):
            return _without_discount(inner, index)
        case Prefix("-", inner):
            rest, discount = _without_discount(inner, index)
            return body._replace(operand=rest), discount
        case Chain(("^",), (base, Name() as power)) if power.is_word(index):
            if not use_of(base, {index}):
                return numeral(1, body.span), base
        case Chain(("^",), (base, Group((Chain(("+" | "-",), (Name() as power, shift)) as step,)))):
            if power.is_word(index) and not use_of((base, shift), {index}):
                exponent = step._replace(operands=(numeral(0, step.span), shift))
                return body._replace(operands=(base, exponent)), base
        case Chain(("^",), (base, Prefix("-", power) | Group((Prefix("-", power),)))):
            if isinstance(power, Name) and power.is_word(index) and not use_of(base, {index}):
                one = numeral(1, body.span)
                return one, Chain(("/",), (one, base), body.span)
        case Chain(("*" | "/", *_) as operators, operands):
            rests, bases = zip(*(_without_discount(operand, index) for operand in operands))
            if any(bases):
                ones = tuple(base or numeral(1, body.span) for base in bases)
                return Chain(operators, rests, body.span), Chain(operators, ones, body.span)
    return body, None


def joined_to_the_rest(
    call: Call,
    listed: Sequence[tuple[int, Expression]],
    following: int,
    discount: Expression | None,
    output: Callable[[SummaryKind], Name],
) -> Expression:
    """A fold of the `listed` items, each with its index, and of all from the index `following` on.

    `output` gives the variable that holds a kind of `Summary` of those later items.
    """
    function, span = call.function.text, call.span
    items = tuple(item for _, item in listed)
    if function in ("any", "all"):
        happens = output("happens")
        rest: Expression = happens if function == "any" else Prefix("not", happens, span)
        return call._replace(arguments=(*items, rest))
    if function == "first":
        later = Chain(("+",), (numeral(following, span), output("wait")), span)
        rest = _call("if", span, output("happens"), later, never(span))
        if not listed:
            return rest
        return _call("if", span, _call("any", span, *items), first_of(listed, span), rest)
    if function == "count":
        rest = _call("if", span, output("recurs"), never(span), output("count"))
    else:
        rest = output("total")
        if discount:
            weight = Chain(("^",), (discount, numeral(following, span)), span)
            rest = Chain(("*",), (weight, rest), span)
    return (
        Chain(("+",), (call._replace(arguments=items), rest), span)
        if items
        else Group((rest,), span)
    )


def _call(function: str, span: Span, *arguments: Expression) -> Call:
    return Call(Name(function, False, span), arguments, (), (), span)
