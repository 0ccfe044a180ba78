"""What the right side of a line gives, for each state of the variables that it holds."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import accumulate, product
from math import prod
from operator import mul
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, ModelError, Span, each_of
from exactbayes.base.text import listed, name_text, suggestion
from exactbayes.language.resolve.arithmetic import cell, is_plain_number
from exactbayes.language.resolve.events import Events
from exactbayes.language.resolve.reader import ModelReader
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Call, Comparison, Name, names_in
from exactbayes.model.core.expressions import Expression, number, parameters_in, variables_in
from exactbayes.model.core.functions import FUNCTIONS, distribution_as_meant
from exactbayes.model.core.model import Condition
from exactbayes.model.network import distributions
from exactbayes.model.network.conditionals import Cell
from exactbayes.model.network.distributions import DISTRIBUTIONS, NamedDistribution
from exactbayes.model.network.parameters import DeferredNumber, defer
from exactbayes.model.network.variable import Variable, assignment
from exactbayes.numbers.arithmetic import Number, Symbolic, short_text

Case: TypeAlias = Mapping[Variable, int]


class VaryingCells:
    """Arithmetic in numbers, parameters and `variables`."""

    def __init__(self, written: Sequence[nodes.Expression], reader: ModelReader) -> None:
        self._reader, scope = reader, reader.scope
        self._cells = each_of(partial(_resolved, scope), written)
        self.variables = variables_in(own for own in self._cells if not isinstance(own, Cell))

    def cases(self, condition: Condition, span: Span) -> Iterator[tuple[Condition, list[Cell]]]:
        """The cells under each narrower condition that fixes those variables."""
        if not self.variables:
            yield condition, [_at(own, {}) for own in self._cells]
            return
        states = [sorted(condition.get(v, range(v.size))) for v in self.variables]
        limits.require(prod(map(len, states)), limits.EXPANSION, "this line gives {} rows", span)
        for key in product(*states):
            case = dict(zip(self.variables, key))
            narrower = {**condition, **{v: frozenset([state]) for v, state in case.items()}}
            yield narrower, [_at(own, case) for own in self._cells]

    def whole(self, own: Cell, what: str) -> int:
        """A number that decides what the model is made of, and so must be known now."""
        value: Any = own.value
        if isinstance(value, DeferredNumber):
            value = self._reader.shaped_by(value, own.span)
        if value.denominator != 1:
            raise ModelError(f"{what} must be a whole number, and is {short_text(value)}", own.span)
        return int(value)


def _resolved(scope: Scope, node: nodes.Expression) -> Cell | Expression:
    is_plain = is_plain_number(node) or not any(
        n.text in scope.variables or n.text in scope.families for n in names_in(node)
    )
    return cell(node, scope) if is_plain else Events(scope).resolve(node)


def _at(own: Cell | Expression, case: Case) -> Cell:
    if isinstance(own, Cell):
        return own
    span = own.span.under(assignment(case, tuple(case.values())))
    compute = partial(_number, own, case, span)
    names = parameters_in(own)
    value = DeferredNumber(names, compute) if names else compute({})
    return Cell(value, span, own.span.text if names else short_text(value))


def _number(expression: Expression, case: Case, span: Span, values: Any) -> Number:
    try:
        return 0 + number(expression, values, case)
    except Error as error:
        error.span = span
        raise


def distribution_in(value: nodes.Expression) -> str | None:
    is_one = isinstance(value, Call) and value.function.text in DISTRIBUTIONS
    return value.function.text if isinstance(value, Call) and is_one else None


def arguments_of(call: Call, names: Sequence[str]) -> list[nodes.Expression]:
    """In the order of `names`, by which they may be given."""
    function, found = call.function.text, dict[str, nodes.Expression]()
    hint = f"write {function}({', '.join(names)})"
    for place, argument in enumerate(call.arguments):
        match argument:
            case Comparison("=", Name(name) as label, value):
                if name not in names:
                    message = f"{function} has no argument {name_text(name)}"
                    raise ModelError(message, label.span, hint)
            case _:
                name, value = names[min(place, len(names) - 1)], argument
        if found.setdefault(name, value) is not value and place < len(names):
            raise ModelError(f"this gives {name} twice", argument.span, hint)
    if call.given or len(call.arguments) != len(names):
        raise ModelError(f"{function} takes {listed(names)}", call.span, hint)
    return [found[name] for name in names]


def named_rows(
    call: Call, condition: Condition, reader: ModelReader
) -> Iterator[tuple[Condition, NamedDistribution, Span]]:
    """The distribution under each narrower condition, with its arguments checked."""
    name = call.function.text
    own = DISTRIBUTIONS[name]
    match call.arguments:
        case (nodes.Chain(("..",), ends),):
            varying = VaryingCells(ends, reader)
        case _:
            varying = VaryingCells(arguments_of(call, own.arguments), reader)
    cells = digits = 0
    for narrower, given in varying.cases(condition, call.span):
        span = (
            call.span.under(
                assignment(varying.variables, tuple(min(narrower[v]) for v in varying.variables))
            )
            if varying.variables
            else call.span
        )
        try:
            sizes = [
                varying.whole(c, f"in {name}, {word}")
                for c, word in zip(given[: own.sizes], own.arguments)
            ]
            named = NamedDistribution(name, (*sizes, *(c.value for c in given[own.sizes :])))
            reader.diagnostics.require(partial(_check, name, span), *named.arguments)
            size = named.states.stop - named.states.start
        except Error as error:
            error.hints = error.hints or [f"it is written {name}{FUNCTIONS[name].example}"]
            raise error.at(span) from None
        limits.require(size, limits.STATES, "this has {} states", span)
        cells += size
        limits.require(cells, limits.TABLE_CELLS, "this table has {} cells or more", call.span)
        if own.sizes and name != "uniform":
            limits.require(min(size, sizes[0]), limits.TRIALS, "this has {} trials or more", span)
        digits += size * named.digits
        limits.require(digits, limits.TABLE_DIGITS, "this table has {} digits or more", span)
        yield narrower, named, span


def _check(name: str, span: Span, *arguments: Number) -> None:
    try:
        DISTRIBUTIONS[name].check(name, *arguments)
    except Error as error:
        raise error.at(span) from None


def masses(named: NamedDistribution) -> Sequence[Number]:
    """The probability of each of its states."""
    if any(isinstance(own, Symbolic) for own in named.arguments):
        return [
            defer(partial(distributions.mass, named.name, k), *named.arguments)
            for k in named.states
        ]
    return _plain_masses(named)


@lru_cache(100)
def _plain_masses(named: NamedDistribution) -> Sequence[Number]:
    # Each comes from the one before, so that no two long numbers need a gcd.
    first, *later = named.states
    if (ratio := DISTRIBUTIONS[named.name].ratio) and (
        start := distributions.mass(named.name, first, *named.arguments)
    ):
        return list(accumulate((ratio(k, *named.arguments) for k in later), mul, initial=start))
    return [distributions.mass(named.name, state, *named.arguments) for state in named.states]


def refuse_other_distribution(value: nodes.Expression) -> None:
    """`value` stands where a whole row does, and is none."""
    if isinstance(value, Call | Name):
        name = value.function if isinstance(value, Call) else value
        known = [*DISTRIBUTIONS, "normal"]
        if name.text.casefold() == "beta":
            hint = "write `param theta ~ beta(1, 1)`, and use theta in a table"
            raise ModelError("only a parameter has a Beta prior", name.span, hint)
        if name.text in known:
            hint = f"write {name.text}{FUNCTIONS[name.text].example}"
            raise ModelError(f"{name.text} needs its arguments", name.span, hint)
        if isinstance(value, Call) and (name.text not in FUNCTIONS or name.text == "N"):
            meant = as_meant(value)
            hint = f"write {meant}" if meant else suggestion(name.text, known, "distributions")
            hint += ", or with variance=" * hint.endswith("sd=...)")
            raise ModelError(f"there is no distribution {name_text(name.text)}", name.span, hint)


def as_meant(call: Call) -> str | None:
    arguments = ", ".join(own.span.text for own in call.arguments)
    return distribution_as_meant(call.function.text, arguments)
