"""What the right side of a line gives, for each state of the variables that it holds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from math import prod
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
from exactbayes.language.syntax.phrases import one_line
from exactbayes.model.core.expressions import Expression, number, parameters_in, variables_in
from exactbayes.model.core.functions import DENSITIES, FUNCTIONS
from exactbayes.model.core.model import Condition
from exactbayes.model.network.conditionals import FEWER_STATES, Cell
from exactbayes.model.network.distributions import DISTRIBUTIONS, NamedDistribution
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.model.network.variable import Variable, assignment
from exactbayes.numbers.arithmetic import Number, Symbolic, short_text

Case: TypeAlias = Mapping[Variable, int]
NamedRow: TypeAlias = tuple[Condition, NamedDistribution, Span]


class VaryingCells:
    """The cells of a line, as arithmetic in numbers, parameters and `variables`."""

    def __init__(
        self,
        written: Sequence[nodes.Expression],
        reader: ModelReader,
        events: Sequence[nodes.Expression] = (),
    ) -> None:
        """Those of the `written` that are among the `events` count as 1 or 0."""
        self._reader, scope = reader, reader.scope
        self._cells = each_of(
            lambda node: Events(scope).event(node) if node in events else _resolved(scope, node),
            written,
        )
        used = variables_in(entry for entry in self._cells if not isinstance(entry, Cell))
        self.variables = [variable for variable in used if not variable.is_numeric]
        self.numeric_variables = [variable for variable in used if variable.is_numeric]

    def cases(self, condition: Condition, span: Span) -> Iterator[tuple[Condition, list[Cell]]]:
        """The cells under each narrower condition that fixes those variables."""
        if not self.variables:
            yield condition, [_cell_at(entry, {}, condition) for entry in self._cells]
            return
        states = [sorted(condition.get(v, range(v.size))) for v in self.variables]
        limits.require(prod(map(len, states)), limits.EXPANSION, "this line gives {} rows", span)
        for key in product(*states):
            case = dict(zip(self.variables, key))
            narrower = {**condition, **{v: frozenset([state]) for v, state in case.items()}}
            yield narrower, [_cell_at(entry, case, narrower) for entry in self._cells]

    @property
    def may_join(self) -> bool:
        """Whether the cells vary with one finite variable, and with a numeric one or a prior."""
        arguments = (entry for entry in self._cells if not isinstance(entry, Cell))
        has_priors = any(parameters_in(entry) & self._reader.priors for entry in arguments)
        return len(self.variables) == 1 and bool(self.numeric_variables or has_priors)

    def joined_cases(
        self, condition: Condition, span: Span
    ) -> Iterator[tuple[Condition, list[Cell]]]:
        """The same as `cases`, with those of one variable that give the same cells made one."""
        arguments = [entry for entry in self._cells if not isinstance(entry, Cell)]
        if not self.may_join:
            yield from self.cases(condition, span)
            return
        from exactbayes.model.densities.alike import alike_states

        [parent] = self.variables
        states = sorted(condition.get(parent, range(parent.size)))
        for group in alike_states(arguments, parent, states):
            narrower = {**condition, parent: frozenset(group)}
            yield narrower, [_cell_at(entry, {parent: group[0]}, narrower) for entry in self._cells]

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
    is_plain = is_plain_number(node) or not any(map(scope.is_variable, names_in(node)))
    return cell(node, scope) if is_plain else Events(scope).resolve(node)


def _cell_at(entry: Cell | Expression, case: Case, condition: Condition) -> Cell:
    """The cell that an entry gives when its variables take the states in `case`."""
    if isinstance(entry, Cell):
        return entry
    span = entry.span.under(assignment(case, tuple(case.values()))) if case else entry.span
    compute = partial(_number, entry, case, span)
    names = parameters_in(entry)
    numeric = tuple(variable for variable in variables_in([entry]) if variable.is_numeric)
    if names or numeric:
        return Cell(DeferredNumber(names, compute, numeric, condition), span, entry.span.text)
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


def density_in(value: nodes.Expression) -> str | None:
    """The name of the distribution of a real variable that an expression calls, if it does."""
    if isinstance(value, Call) and value.function.text in DENSITIES:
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
    call: Call, condition: Condition, reader: ModelReader, joins_cases: bool = False
) -> Sequence[NamedRow]:
    """The distribution under each narrower condition, with its arguments checked."""
    match call.arguments:
        case (nodes.Chain(("..",), ends),):
            varying = VaryingCells(ends, reader)
        case _:
            varying = VaryingCells(
                arguments_of(call, DISTRIBUTIONS[call.function.text].arguments), reader
            )
    joins_cases = joins_cases and varying.may_join
    key = call, tuple(condition.items()), joins_cases, *varying.variables
    if key not in reader.named_rows:
        reader.named_rows[key] = list(_named_rows(call, condition, reader, varying, joins_cases))
    return reader.named_rows[key]


def _named_rows(
    call: Call, condition: Condition, reader: ModelReader, varying: VaryingCells, joins_cases: bool
) -> Iterator[NamedRow]:
    name = call.function.text
    family = DISTRIBUTIONS[name]
    cases = varying.joined_cases if joins_cases else varying.cases
    for narrower, arguments in cases(condition, call.span):
        span = call.span
        if varying.variables:
            key = tuple(min(narrower[variable]) for variable in varying.variables)
            span = span.under(assignment(varying.variables, key))
        try:
            sizes = [
                _size(name, word, c, varying)
                for c, word in zip(arguments[: family.sizes], family.arguments)
            ]
            named = NamedDistribution(name, (*sizes, *(c.value for c in arguments[family.sizes :])))
            reader.diagnostics.require(partial(_check, name, span), *named.arguments)
            size = 0 if named.is_unbounded else named.states.stop - named.states.start
        except Error as error:
            error.hints = error.hints or [f"it is written {name}{FUNCTIONS[name].example}"]
            raise error.at(span) from None
        limits.require(size, limits.STATES, "this has {} states", span)
        if size and family.sizes and name != "uniform":
            limits.require(min(size, sizes[0]), limits.TRIALS, "this has {} trials or more", span)
        _require_few_digits(size * named.digits, span)
        yield narrower, named, span


def within_limits(rows: Iterable[NamedRow], line: Span) -> Iterator[NamedRow]:
    """The same rows, unless they are too many to list all their cells."""
    cells = digits = 0
    for narrower, named, span in rows:
        size = 0 if named.is_unbounded else len(named.states)
        cells, digits = cells + size, digits + size * named.digits
        what = "this table has {} cells or more"
        limits.require(cells, limits.TABLE_CELLS, what, line, FEWER_STATES)
        _require_few_digits(digits, span)
        yield narrower, named, span


def _require_few_digits(digits: int, span: Span) -> None:
    limits.require(digits, limits.TABLE_DIGITS, "this table has {} digits or more", span)


def _size(name: str, word: str, size: Cell, varying: VaryingCells) -> Any:
    """An argument that must be whole. It may be a count with no upper end."""
    if not (isinstance(size.value, DeferredNumber) and size.value.variables):
        return varying.whole(size, f"in {name}, {word}")
    if reals := [variable for variable in size.value.variables if variable.is_real]:
        message = f"in {name}, {word} must be a whole number, and {reals[0]} is continuous"
        raise ModelError(message, size.span, f"round it first: `define N = floor({reals[0]})`")
    if not DISTRIBUTIONS[name].takes_endless_sizes:
        message = f"in {name}, {word} needs an upper end, and {size.value.variables[0]} has none"
        raise ModelError(
            message, size.span, f"give it one, as in min({size.text}, 100), by `define`"
        )
    return size.value


def _check(name: str, span: Span, *arguments: Number) -> None:
    try:
        DISTRIBUTIONS[name].check(name, *arguments)
        DISTRIBUTIONS[name].ends(*arguments[: DISTRIBUTIONS[name].sizes])
    except Error as error:
        raise error.at(span) from None


def refuse_other_distribution(value: nodes.Expression, variable: str) -> None:
    """Raise if `value`, which should be a variable's row, is a misused or unknown distribution."""
    if isinstance(value, Call | Name):
        name = value.function if isinstance(value, Call) else value
        known = [*DISTRIBUTIONS, *filter(str.isidentifier, DENSITIES)]
        if name.text in known:
            hint = f"write {name.text}{FUNCTIONS[name.text].example}"
            raise ModelError(f"{name.text} needs its arguments", name.span, hint)
        if isinstance(value, Call) and (name.text not in FUNCTIONS or name.text == "N"):
            hint = advice_for(value, variable) or suggestion(name.text, known, "distributions")
            raise ModelError(f"there is no distribution {name_text(name.text)}", name.span, hint)


def advice_for(call: Call, variable: str = "X", start: str = "") -> str | None:
    """How to write the distribution that a call seems to mean, if any, after the text `start`."""
    from exactbayes.model.core.book_spellings import advice_on

    arguments = ", ".join(one_line(argument.span) for argument in call.arguments)
    return advice_on(call.function.text, arguments, variable, start)
