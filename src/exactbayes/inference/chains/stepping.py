"""One step of a rule, taken from given values by listing the cases of its members."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, ModelError, QueryError
from exactbayes.base.text import name_text
from exactbayes.model.chains.rules import Rule, StepPart
from exactbayes.model.core.expressions import (
    Aggregate,
    Expression,
    NumericVariableValue,
    Operation,
    ParameterValue,
    VariableValue,
    evaluate,
)
from exactbayes.model.core.operators import OPERATIONS, SETTLING_VALUES
from exactbayes.model.network.conditionals import Conditional, DefinedTable, StatedTable, Tabular
from exactbayes.model.network.distributions import DISTRIBUTIONS
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.variable import Variable, keys
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    UndefinedError,
    Values,
    is_negative,
    is_zero,
    short_text,
    symbols_of,
    total,
)

# A value for each slot, as the label of a state or as a number.
ChainState: TypeAlias = tuple[Any, ...]
# The probability of each next state together with what the monitors read on the way.
Moves: TypeAlias = Mapping[tuple[ChainState, tuple[Any, ...]], Number]
# The values so far in a step: those of the slots, and then of its members.
_Case: TypeAlias = tuple[Any, ...]
_Choices: TypeAlias = Sequence[tuple[Any, Number]]

_BOUNDED_LAWS = ("listed", "bernoulli", "binomial", "hypergeometric", "uniform")


class NotListableError(QueryError):
    """A member of a step has values that cannot be listed."""


class Stepper:
    """Gives the moves from any state, for the `part` of a rule and the expressions that are read."""

    def __init__(
        self, rule: Rule, part: StepPart, read: Sequence[Expression], values: Values
    ) -> None:
        self.part = part
        self._values = values
        network = rule.network
        inputs = [network.variables.get(slot.before(rule.step)) for slot in part.slots]
        self._places = {v: place for place, v in enumerate([*inputs, *part.members]) if v}
        self._known: dict[ChainState, Moves] = {}
        self._noisy = None
        if any(_is_noise(network.conditionals[member]) for member in part.members):
            self._noisy = rule.inferred_step(rule, part, read, values)
            return
        self._members = [
            self._member(network.conditionals[v], network.parents[v]) for v in part.members
        ]
        self._read = [self._function(expression) for expression in read]
        sources = [
            place - (slot.lag > 1)
            if slot.lag != 1 or not slot.series
            else self._places[rule.member(slot.series)]
            for place, slot in enumerate(part.slots)
        ]
        self._next_state = _picker(sources)

    def moves(self, state: ChainState) -> Moves:
        if self._noisy and state not in self._known:
            self._known[state] = self._noisy.moves(state)
        if state not in self._known:
            cases: list[tuple[_Case, Number]] = [(state, 1)]
            for choices in self._members:
                cases = [
                    (
                        (*case, value),
                        chance if weight == 1 else weight if chance == 1 else weight * chance,
                    )
                    for case, weight in cases
                    for value, chance in choices(case)
                ]
                if len(cases) > limits.STEP_CASES:
                    raise NotListableError(
                        f"one step has over {limits.STEP_CASES:,} cases, the limit"
                    )
            moves: dict[tuple[ChainState, tuple[Any, ...]], Number] = {}
            for case, weight in cases:
                key = self._next_state(case), tuple([read(case) for read in self._read])
                moves[key] = moves[key] + weight if key in moves else weight
            self._known[state] = moves
        return self._known[state]

    def _member(
        self, table: Conditional, parents: Sequence[Variable]
    ) -> Callable[[_Case], _Choices]:
        """A function from the case so far to a member's values, each with its probability."""
        if isinstance(table, DefinedTable) and table.expression:
            value = self._function(table.expression)
            return lambda case: ((_as_label(value(case)), 1),)
        is_listed = isinstance(table, Tabular) or hasattr(table, "law")
        if not is_listed:
            raise NotListableError(f"the values of {table.variable} cannot be listed step by step")
        pick, rows = _picker([self._places[parent] for parent in parents]), dict[_Case, _Choices]()
        states = {parent: _states_by_label(parent) for parent in table.parents}
        bound = table if isinstance(table, StatedTable) else table.bind(self._values)

        def choices(case: _Case) -> _Choices:
            if (given := pick(case)) not in rows:
                known = dict(zip(parents, given))
                key = tuple(states[parent][known[parent]] for parent in table.parents)
                numbers: Any = {v: value for v, value in known.items() if v.is_numeric}
                rows[given] = _choices(bound, key, {**self._values, **numbers}, numbers)
            return rows[given]

        return choices

    def _function(self, expression: Expression) -> Callable[[_Case], Any]:
        """An expression as a function of a case."""

        def leaf(part: Any) -> Callable[[_Case], Any]:
            if isinstance(part, NumericVariableValue):
                return itemgetter(self._places[part.variable])
            if isinstance(part, VariableValue):
                by_label, place = (
                    dict(zip(part.variable.labels, part.values)),
                    self._places[part.variable],
                )
                return lambda case: by_label[case[place]]
            if isinstance(part, Aggregate):
                items = list(map(self._function, part.items))
                return lambda case: part.monoid.of([item(case) for item in items])
            constant = self._values[part.name] if isinstance(part, ParameterValue) else part.value
            _require_no_prior(constant)
            return lambda _: constant

        function = evaluate(expression, leaf, _composed)

        def located(case: _Case) -> Any:
            try:
                return function(case)
            except Error as error:
                raise error.at(expression.span) from None

        return located


def _is_noise(table: Conditional) -> bool:
    """Whether a table draws a real number, or a count with no upper end."""
    if not table.variable.is_numeric or isinstance(table, DefinedTable):
        return False
    if not hasattr(table, "law"):
        return True
    return any(table.law(key)[0] not in _BOUNDED_LAWS for key in keys(table.parents))


def _composed(
    operation: Operation, operands: Sequence[Callable[[_Case], Any]]
) -> Callable[[_Case], Any]:
    """An operation on functions of a case. A branch that is not taken is not evaluated."""
    function = OPERATIONS[operation.operator]
    match operation.operator, *operands:
        case "if", test, then, otherwise:
            return lambda case: then(case) if test(case) else otherwise(case)
        case name, left, right if name in SETTLING_VALUES:
            settled = SETTLING_VALUES[name]
            return lambda case: settled if left(case) is settled else right(case)
        case _, left, right:
            return lambda case: function(left(case), right(case))
    return lambda case: function(*[operand(case) for operand in operands])


def _picker(places: Sequence[int]) -> Callable[[_Case], _Case]:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _as_label(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    if type(value) is int and value.bit_length() > limits.NUMBER_DIGITS:
        raise GrowthError
    return (
        value.numerator
        if getattr(value, "denominator", 0) == 1 and not hasattr(value, "rank")
        else value
    )


class GrowthError(Exception):
    """A value has grown too long for its chain to have few states."""


def _states_by_label(variable: Variable) -> dict[Any, int]:
    return {label: state for state, label in enumerate(variable.labels)}


def _require_no_prior(number: object) -> None:
    if names := sorted(symbol.name for symbol in symbols_of(number)):
        raise QueryError(
            f"{name_text(names[0])} is continuous, so the chain would have endless states",
            help=f"fix it, as with `where {name_text(names[0])} = 1/2`, or ask about given steps",
        )


def _choices(table: Any, key: Any, values: Values, numbers: Mapping[Variable, Number]) -> _Choices:
    """The values that one row gives a probability, given the `numbers` of its numeric parents."""
    try:
        if isinstance(table, Tabular):
            if (row := table.row(key)) is None:
                hint = f"add cases for that row, or add `smooth {table.variable} by 1`"
                raise UndefinedError(
                    f"the chain reaches {table.row_term(key)}, which has no cases", help=hint
                )
            cells = [(label, cell) for label, cell in zip(table.variable.labels, row) if cell != 0]
        else:
            cells = _masses(table, key, values)
        chances = [(label, resolve(cell, values)) for label, cell in cells]
        for _, chance in chances:
            _require_no_prior(chance)
        if numbers and (
            any(is_negative(p) for _, p in chances) or not is_zero(total(p for _, p in chances) - 1)
        ):
            raise ModelError("these are not probabilities that add up to 1", table.span)
    except Error as error:
        if numbers:
            reached = ", ".join(
                f"{v.name.partition('[')[0]} is {short_text(n)}" for v, n in numbers.items()
            )
            error.hints = [f"that is so once {reached}"]
        raise error.at(table.span) from None
    return [(label, chance) for label, chance in chances if not is_zero(chance)]


def _masses(table: Any, key: Any, values: Values) -> _Choices:
    """The masses of a count whose size is another's value, as in a binomial of survivors."""
    name, arguments, *_ = table.law(key)
    if name == "listed":
        return [(_as_label(value), mass) for value, mass in arguments.items()]
    if name in DISTRIBUTIONS:
        distribution = DISTRIBUTIONS[name]
        numbers = [resolve(argument, values) for argument in arguments.values()]
        distribution.check(name, *numbers)
        low, high = distribution.ends(*numbers[: distribution.sizes])
        if not isinstance(high, Infinity):
            return [(k, distribution.mass(k, *numbers)) for k in range(int(low), int(high) + 1)]
    raise NotListableError(f"the values of {table.variable} cannot be listed step by step")
