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
    """The cells of a line, as arithmetic in numbers, parameters and `variables`."""

    def __init__(self, written: Sequence[nodes.Expression], reader: ModelReader) -> None:
        self._reader, scope = reader, reader.scope
        self._cells = each_of(partial(_resolved, scope), written)
        self.variables = variables_in(entry for entry in self._cells if not isinstance(entry, Cell))

    def cases(self, condition: Condition, span: Span) -> Iterator[tuple[Condition, list[Cell]]]:
        """The cells under each narrower condition that fixes those variables."""
        if not self.variables:
            yield condition, [_cell_at(entry, {}) for entry in self._cells]
            return
        states = [sorted(condition.get(v, range(v.size))) for v in self.variables]
        limits.require(prod(map(len, states)), limits.EXPANSION, "this line gives {} rows", span)
        for key in product(*states):
            case = dict(zip(self.variables, key))
            narrower = {**condition, **{v: frozenset([state]) for v, state in case.items()}}
            yield narrower, [_cell_at(entry, case) for entry in self._cells]

    def whole(self, number_cell: Cell, what: str) -> int:
        """A cell's value as an integer. It decides the model's structure, so cannot be deferred."""
        value: Any = number_cell.value
        if isinstance(value, DeferredNumber):
            value = self._reader.shaped_by(value, number_cell.span)
        if isinstance(value, Symbolic) or value.denominator != 1:
            raise ModelError(
                f"{what} must be a whole number, and is {short_text(value)}", number_cell.span
            )
        return int(value)


def _resolved(scope: Scope, node: nodes.Expression) -> Cell | Expression:
    is_plain = is_plain_number(node) or not any(
        n.text in scope.variables or n.text in scope.families for n in names_in(node)
    )
    return cell(node, scope) if is_plain else Events(scope).resolve(node)


def _cell_at(entry: Cell | Expression, case: Case) -> Cell:
    """The cell that an entry gives when its variables take the states in `case`."""
    if isinstance(entry, Cell):
        return entry
    span = entry.span.under(assignment(case, tuple(case.values())))
    compute = partial(_number, entry, case, span)
    names = parameters_in(entry)
    if names:
        return Cell(DeferredNumber(names, compute), span, entry.span.text)
    value = compute({})
    return Cell(value, span, short_text(value))


def _number(expression: Expression, case: Case, span: Span, values: Any) -> Number:
    try:
        return 0 + number(expression, values, case)
    except Error as error:
        error.span = span
        raise


def distribution_in(value: nodes.Expression) -> str | None:
    """The name of the distribution that an expression calls, if it does."""
    if isinstance(value, Call) and value.function.text in DISTRIBUTIONS:
        return value.function.text
    return None


def arguments_of(call: Call, names: Sequence[str]) -> list[nodes.Expression]:
    """A call's arguments in the order of `names`. Each may be given by position or by name."""
    function, by_name = call.function.text, dict[str, nodes.Expression]()
    hint = f"write {function}({', '.join(names)})"
    for place, argument in enumerate(call.arguments):
        match argument:
            case Comparison("=", Name(name) as label, value):
                if name not in names:
                    message = f"{function} has no argument {name_text(name)}"
                    raise ModelError(message, label.span, hint)
            case _:
                name, value = names[min(place, len(names) - 1)], argument
        if by_name.setdefault(name, value) is not value and place < len(names):
            raise ModelError(f"this gives {name} twice", argument.span, hint)
    if call.given or len(call.arguments) != len(names):
        raise ModelError(f"{function} takes {listed(names)}", call.span, hint)
    return [by_name[name] for name in names]


def named_rows(
    call: Call, condition: Condition, reader: ModelReader
) -> Iterator[tuple[Condition, NamedDistribution, Span]]:
    """The distribution under each narrower condition, with its arguments checked."""
    name = call.function.text
    family = DISTRIBUTIONS[name]
    match call.arguments:
        case (nodes.Chain(("..",), ends),):
            varying = VaryingCells(ends, reader)
        case _:
            varying = VaryingCells(arguments_of(call, family.arguments), reader)
    cells = digits = 0
    for narrower, arguments in varying.cases(condition, call.span):
        span = call.span
        if varying.variables:
            key = tuple(min(narrower[variable]) for variable in varying.variables)
            span = span.under(assignment(varying.variables, key))
        try:
            sizes = [
                varying.whole(c, f"in {name}, {word}")
                for c, word in zip(arguments[: family.sizes], family.arguments)
            ]
            named = NamedDistribution(name, (*sizes, *(c.value for c in arguments[family.sizes :])))
            reader.diagnostics.require(partial(_check, name, span), *named.arguments)
            size = named.states.stop - named.states.start
        except Error as error:
            error.hints = error.hints or [f"it is written {name}{FUNCTIONS[name].example}"]
            raise error.at(span) from None
        limits.require(size, limits.STATES, "this has {} states", span)
        cells += size
        limits.require(cells, limits.TABLE_CELLS, "this table has {} cells or more", call.span)
        if family.sizes and name != "uniform":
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
    """The probability of each state of a distribution."""
    if any(isinstance(argument, Symbolic) for argument in named.arguments):
        return [
            defer(partial(distributions.mass, named.name, k), *named.arguments)
            for k in named.states
        ]
    return _plain_masses(named)


@lru_cache(100)
def _plain_masses(named: NamedDistribution) -> Sequence[Number]:
    # Each comes from the one before, so that no two long numbers need a gcd.
    first, *later = named.states
    if ratio := DISTRIBUTIONS[named.name].ratio:
        start = distributions.mass(named.name, first, *named.arguments)
        if start:
            return list(accumulate((ratio(k, *named.arguments) for k in later), mul, initial=start))
    return [distributions.mass(named.name, state, *named.arguments) for state in named.states]


def refuse_other_distribution(value: nodes.Expression) -> None:
    """Raise if `value`, which should be a whole row, is a misused or unknown distribution."""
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
            if hint.endswith("sd=...)"):
                hint += ", or with variance="
            raise ModelError(f"there is no distribution {name_text(name.text)}", name.span, hint)


def as_meant(call: Call) -> str | None:
    """How to write the distribution that a call seems to mean, if any."""
    arguments = ", ".join(argument.span.text for argument in call.arguments)
    return distribution_as_meant(call.function.text, arguments)
