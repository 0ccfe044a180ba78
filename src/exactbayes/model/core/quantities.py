"""Functions of variables, such as `A + B >= 10`, built as chains of small factors."""

import itertools
import operator
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cmp_to_key, partial
from math import isqrt
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, Span
from exactbayes.model.core import pairs
from exactbayes.model.core.expressions import (
    Aggregate,
    Expression,
    FlatOperation,
    NumericVariableValue,
    Operation,
    ParameterValue,
    VariableValue,
    evaluate,
    form_of,
    parts_of,
    variables_in,
)
from exactbayes.model.core.operators import (
    ARITHMETIC,
    COMPARISONS,
    LOGIC,
    OPERATIONS,
    SETTLING_VALUES,
    power,
)
from exactbayes.model.network.factor import Factor, UndefinedCases
from exactbayes.model.network.folds import (
    DISTINCT,
    FEWER_CASES,
    MONOIDS,
    PAIRS,
    Fold,
    representatives,
    require_few,
    totals_of,
)
from exactbayes.model.network.variable import Key, Variable, combinations, keys
from exactbayes.numbers.arithmetic import (
    Symbolic,
    UndefinedError,
    Values,
    compare,
    exact_text,
    symbols_of,
)
from exactbayes.numbers.terms import Undefined

# Up to this many combinations, one table is cheaper than another link in the chain.
_MOST_DIRECT_CASES = 64
# A comparison of more pairs of values goes by digits. With fewer one table is safer, since digits
# make a plan wider where the two variables are linked in another way too.
_MOST_COMPARED_CASES = limits.TABLE_CELLS
_LONG_SUM_HINT = (
    "to compare two variables, put one on each side, as in X > Y + 10; "
    "to add many, write sum(X, Y, Z)"
)
# These run once for each case, so they skip the check on length, and powers must be shorter.
_ON_VARIABLES: dict[str, Callable[..., Any]] = OPERATIONS | {
    "+": operator.add,
    "-": operator.sub,
    "^": partial(power, most_digits=limits.NUMBER_DIGITS // 10),
}
# A pass gives an expression that equals an aggregate and is cheaper, or None if the condition in
# its docstring does not hold. The first that gives one is taken.
PASSES: Sequence[Callable[[Aggregate], Expression | None]] = (
    pairs.count_equal_pairs,
    pairs.any_pair_equal,
    pairs.all_pairs_differ,
)


class Quantity(NamedTuple):
    """A number, or a truth value, for each combination of the states in `scope`, in order.

    Where it has none, the value is `Undefined`.
    """

    scope: tuple[Variable, ...]
    values: Mapping[Key, Any]
    span: Span
    caption: str

    @property
    def is_event(self) -> bool:
        return isinstance(next(_defined(self.values.values()), None), bool)


# For each form of expression, the factor that links a variable to it, and that variable's values.
TablesByForm: TypeAlias = dict[Hashable, tuple[Factor, Quantity]]


class Quantities:
    """A builder that turns expressions into quantities.

    `chain` gathers the factors and folds that define new link variables, and `undefined_cases` the
    cases in which an expression has no value. Builders with the same `values` may share the tables
    of their `definitions`.
    """

    def __init__(self, values: Values, definitions: TablesByForm | None = None) -> None:
        self.chain: list[Factor | Fold] = []
        self.undefined_cases: list[UndefinedCases] = []
        self._values = values
        self._cases = 0
        self._tables_by_role: dict[str, TablesByForm] = {
            "link": {},
            "define": {} if definitions is None else definitions,
        }
        self._has_undefined = False

    def quantity(self, expression: Expression) -> Quantity:
        """An expression as a quantity. Its undefined cases get a placeholder, and are recorded."""
        for part in parts_of(expression):
            if isinstance(part, FlatOperation):
                _refuse_long_sum(part)
        return self._without_undefined(self._evaluate(expression))

    def _evaluate(self, expression: Expression) -> Quantity:
        return evaluate(
            expression, self._leaf, self._apply, lambda quantity: quantity.values.get(())
        )

    def _without_undefined(self, quantity: Quantity) -> Quantity:
        """The quantity with a stand-in for each undefined value, whose cases are recorded."""
        values = quantity.values
        if not self._has_undefined:
            return quantity
        if next(_defined(values.values()), None) is None:
            raise next(iter(values.values())).why()
        for undefined in dict.fromkeys(v for v in values.values() if isinstance(v, Undefined)):
            cases = {key: 1 for key, value in values.items() if value is undefined}
            self.undefined_cases.append(
                UndefinedCases(Factor(quantity.scope, cases), undefined.why())
            )
            stand_in = quantity.is_event or next(_defined(values.values()))
            values = {**values, **dict.fromkeys(cases, stand_in)}
        return quantity._replace(values=values)

    def link(self, quantity: Quantity, name: str | None = None) -> tuple[Variable, list[Any]]:
        """A new variable that equals `quantity`, and the value of each of its states.

        With a `name` it is one of the model's own variables.
        """
        distinct: dict[Any, Any] = {value: value for value in quantity.values.values()}
        is_irrational = name is not None and any(isinstance(value, Symbolic) for value in distinct)
        if is_irrational:
            distinct = _in_order(distinct)
        forms = dict.fromkeys(distinct.values())
        variable, values = _variable(forms, quantity.is_event, quantity, name)
        if is_irrational:
            variable.labels = tuple(values)
        places = {value: index for index, value in enumerate(values)}
        position = {value: places[form] for value, form in distinct.items()}
        weights = {(*key, position[value]): 1 for key, value in quantity.values.items()}
        self.chain.append(Factor((*quantity.scope, variable), weights))
        return variable, values

    def variable_for(self, expression: Expression, name: str) -> Variable:
        """A variable of the model, with this name, that equals an expression."""

        def linked() -> Quantity:
            quantity = self.quantity(expression)
            return _of_link(quantity, *self.link(quantity, name))

        return self._shared(expression, name, "define", linked).scope[0]

    def _shared(
        self, expression: Expression, name: str, role: str, linked: Callable[[], Quantity]
    ) -> Quantity:
        """An expression as a function of the variable that `linked` makes, with a name and a role.

        If that took just one table for an expression of the same form, this one shares the table.
        """
        variables = variables_in([expression])
        tables, form = self._tables_by_role[role], form_of(expression, variables)
        if form in tables:
            factor, quantity = tables[form]
            link = Variable(name, factor.scope[-1].states, role, expression.span)
            link.labels = factor.scope[-1].labels
            self.chain.append(Factor((*variables, link), factor.weights))
            return quantity._replace(scope=(link,))
        chain_length = len(self.chain)
        quantity = linked()
        match self.chain[chain_length:]:
            case [Factor() as factor] if not self._has_undefined:
                if factor.scope == (*variables, *quantity.scope):
                    tables[form] = factor, quantity
        return quantity

    def _leaf(self, leaf: Any) -> Quantity:
        if isinstance(leaf, VariableValue):
            values: dict[Key, Any] = {(state,): value for state, value in enumerate(leaf.values)}
            return Quantity((leaf.variable,), values, leaf.span, leaf.caption)
        if isinstance(leaf, NumericVariableValue):
            return Quantity((), {(): leaf.value}, leaf.span, str(leaf.variable))
        if isinstance(leaf, Aggregate):
            return self._aggregate(leaf)
        if isinstance(leaf, ParameterValue):
            return Quantity((), {(): self._values[leaf.name]}, leaf.span, leaf.name)
        return Quantity((), {(): leaf.value}, leaf.span, "a constant")

    def _aggregate(self, aggregate: Aggregate) -> Quantity:
        for rewrite in PASSES:
            if rewritten := rewrite(aggregate):
                return self._evaluate(rewritten)
        parts = list(map(self._item, aggregate.items))
        if self._has_undefined:
            values = (value for part in parts for value in part.values.values())
            undefined = list(
                dict.fromkeys(value for value in values if isinstance(value, Undefined))
            )
            if undefined:
                return self._folded_with_undefined(aggregate, parts, undefined)
        return self._folded(aggregate, parts)

    def _folded_with_undefined(
        self, aggregate: Aggregate, parts: Sequence[Quantity], undefined: Sequence[Undefined]
    ) -> Quantity:
        """The aggregate of parts that are undefined in some cases.

        A second fold finds a part with no value, so that an `if` outside can still avoid it. It
        takes the maximum of each part's index in `undefined`, or -1 where the part is defined.
        """
        index_parts, defined_parts = [], []
        for part in parts:
            cells = part.values.items()
            stand_in = next(_defined(part.values.values()), False)
            indices = {
                key: undefined.index(v) if isinstance(v, Undefined) else -1 for key, v in cells
            }
            values = {key: stand_in if isinstance(v, Undefined) else v for key, v in cells}
            index_parts.append(part._replace(values=indices))
            defined_parts.append(part._replace(values=values))
        maximum = aggregate._replace(monoid=MONOIDS["max"], is_event=False)
        folds = [self._folded(maximum, index_parts), self._folded(aggregate, defined_parts)]
        scope = union_of(folds)
        cases = (
            undefined[index] if index >= 0 else value for index, value in cases_of(folds, scope)
        )
        return Quantity(scope, dict(zip(keys(scope), cases)), aggregate.span, aggregate.caption)

    def _folded(self, aggregate: Aggregate, parts: Sequence[Quantity]) -> Quantity:
        """The aggregate of parts that each depend on one variable at most."""
        monoid, _, is_event, span, caption = aggregate
        start, terms = monoid.zero, dict[Variable, tuple[Any, ...]]()
        if monoid in (DISTINCT, PAIRS):
            parts = _numbered(parts)
        for scope, values, *_ in parts:
            lifted = tuple(map(monoid.lift, values.values()))
            if not scope:
                start = monoid.add(start, lifted[0])
            else:
                earlier = terms.get(scope[0])
                terms[scope[0]] = tuple(map(monoid.add, earlier, lifted)) if earlier else lifted
        if not terms:
            return Quantity((), {(): monoid.finish(start)}, span, caption)
        totals = totals_of(monoid, start, list(terms.values()), span)
        link, results = _variable(totals, is_event, aggregate)
        self.chain.append(
            Fold(link, {result: i for i, result in enumerate(results)}, monoid, start, terms)
        )
        return Quantity((link,), {(i,): result for i, result in enumerate(results)}, span, caption)

    def _item(self, item: Expression) -> Quantity:
        """An item as a function of one variable at most."""

        def linked() -> Quantity:
            return self._of_one_variable(self._evaluate(item))

        if not isinstance(item, FlatOperation) or len(variables_in([item])) < 2:
            return linked()
        return self._shared(item, item.operations[-1].caption, "link", linked)

    def _apply(self, operation: Operation, operands: Sequence[Quantity]) -> Quantity:
        function = _ON_VARIABLES[operation.operator]
        if operation.operator in ARITHMETIC and any(operand.is_event for operand in operands):
            function = partial(_on_indicators, function)
        elif operation.operator == "if" and not (operands[1].is_event and operands[2].is_event):
            operands = [operands[0], *map(_as_number, operands[1:])]
        if self._has_undefined:
            function = partial(_propagating_undefined, function)
        scope = union_of(operands)
        is_large = combinations(scope) > _MOST_DIRECT_CASES
        if is_large and all(len(operand.scope) < len(scope) for operand in operands):
            operands = [self._of_one_variable(operand) for operand in operands]
            scope = union_of(operands)
        if combinations(scope) > _MOST_COMPARED_CASES and _compares_two(operation, operands):
            return self._compared_by_digits(operation, operands)
        self._cases += combinations(scope)
        is_sum = operation.operator in ("+", "-")
        require_few(self._cases, operation.span, _LONG_SUM_HINT if is_sum else FEWER_CASES)
        return self._tabulated(function, operands, operation)

    def _compared_by_digits(self, operation: Operation, sides: Sequence[Quantity]) -> Quantity:
        """A comparison by two digits of each value's rank, so that no table has every pair."""
        values = sorted({value for side in sides for value in side.values.values()})
        base = isqrt(len(values)) + 1
        digits = {value: divmod(rank, base) for rank, value in enumerate(values)}
        holds = COMPARISONS[operation.operator]

        def digits_of(side: Quantity) -> tuple[Quantity, Quantity]:
            pairs = {key: digits[value] for key, value in side.values.items()}
            high = side._replace(
                values={key: pair[0] for key, pair in pairs.items()},
                caption=f"part of {side.caption}",
            )
            link, highs = self.link(high)
            states = {digit: state for state, digit in enumerate(highs)}
            # With both digits in one table, a plan sees that few of their cases can occur.
            low = high._replace(
                scope=(*side.scope, link),
                values={(*key, states[pair[0]]): pair[1] for key, pair in pairs.items()},
            )
            return _of_link(high, link, highs), self._of_one_variable(low)

        def by_first_difference(order: int, holds_of_lows: bool) -> bool:
            return holds(order, 0) if order else holds_of_lows

        self._cases += 2 * sum(len(side.values) for side in sides) + 2 * base**2
        require_few(self._cases, operation.span)
        part = operation._replace(caption=f"part of {operation.caption}")
        (left_high, left_low), (right_high, right_low) = map(digits_of, sides)
        of_highs = self._of_one_variable(self._tabulated(compare, [left_high, right_high], part))
        of_lows = self._of_one_variable(self._tabulated(holds, [left_low, right_low], part))
        return self._tabulated(by_first_difference, [of_highs, of_lows], operation)

    def _tabulated(
        self, function: Callable[..., Any], operands: Sequence[Quantity], operation: Operation
    ) -> Quantity:
        """A function of some quantities, case by case."""
        scope = union_of(operands)
        values: dict[Key, Any] = {}
        failure = None
        for key, case in zip(keys(scope), cases_of(operands, scope)):
            try:
                values[key] = function(*case)
            except UndefinedError as error:
                values[key] = failure = failure or self._undefined(error, operation, operands)
        return Quantity(scope, values, operation.span, operation.caption)

    def _undefined(
        self, error: Error, operation: Operation, operands: Sequence[Quantity]
    ) -> Undefined:
        """The value for the cases in which an operation raises this error."""
        self._has_undefined = True
        return Undefined(partial(_undefined_error(error, operation, operands).at, None))

    def _of_one_variable(self, quantity: Quantity) -> Quantity:
        """The same quantity as a function of one variable at most."""
        return quantity if len(quantity.scope) < 2 else _of_link(quantity, *self.link(quantity))


def _compares_two(operation: Operation, operands: Sequence[Quantity]) -> bool:
    """Whether an operation compares fractions, with a different variable on each side."""
    return (
        operation.operator in COMPARISONS
        and [len(side.scope) for side in operands] == [1, 1]
        and operands[0].scope != operands[1].scope
        and all(isinstance(v, int | Fraction) for side in operands for v in side.values.values())
    )


def _of_link(quantity: Quantity, link: Variable, values: Sequence[Any]) -> Quantity:
    """A quantity as a function of its link, whose states have these values."""
    return quantity._replace(scope=(link,), values={(i,): v for i, v in enumerate(values)})


def _variable(
    distinct: Collection[Any], is_event: bool, of: Quantity | Aggregate, name: str | None = None
) -> tuple[Variable, list[Any]]:
    """A variable with a state for each of these values."""
    values = list(_defined(distinct))
    if is_event:
        values, states = [True, False], ["true", "false"]
    else:
        if all(isinstance(value, int | Fraction) for value in values):
            values.sort()
        limits.require(len(values), limits.STATES, "this takes {} values", of.span)
        states = [_state_name(value, place) for place, value in enumerate(values)]
    undefined = [value for value in distinct if isinstance(value, Undefined)]
    role = "link" if name is None else "define"
    states += ["undefined"] * len(undefined)
    return Variable(name or of.caption, states, role, of.span), values + undefined


def _state_name(value: Any, place: int) -> str:
    """A value that varies is never shown as a state, and spelling it out would be slow."""
    if isinstance(value, str):
        return value
    return f"case {place + 1}" if symbols_of(value) else exact_text(value)


def _in_order(numbers: Iterable[Any]) -> dict[Any, Any]:
    """The numbers from the least up, each with the one form that all its equals share."""
    fractions_first = sorted(numbers, key=lambda number: isinstance(number, Symbolic))
    rank = cmp_to_key(compare)
    runs = (list(run) for _, run in itertools.groupby(sorted(fractions_first, key=rank), rank))
    return {number: run[0] for run in runs for number in run}


def _numbered(parts: Sequence[Quantity]) -> list[Quantity]:
    """The parts with each value replaced by an integer code.

    Equal values share a code, as different formulas may be equal at a point.
    """
    every = dict.fromkeys(value for part in parts for value in part.values.values())
    numbers = {value: place for place, value in enumerate(every)}
    numbers |= {form: numbers[same] for form, same in representatives(every).items()}
    return [p._replace(values={key: numbers[v] for key, v in p.values.items()}) for p in parts]


def cases_of(operands: Sequence[Quantity], scope: Sequence[Variable]) -> Iterable[Sequence[Any]]:
    """The operands' values for each combination of the states in `scope`."""
    if sum(len(operand.scope) for operand in operands) == len(scope):
        return itertools.product(*(operand.values.values() for operand in operands))
    lookups = [
        (operand.values, [scope.index(variable) for variable in operand.scope])
        for operand in operands
    ]
    return (
        [values[tuple([key[i] for i in positions])] for values, positions in lookups]
        for key in keys(scope)
    )


def _defined(values: Iterable[Any]) -> Iterator[Any]:
    return (value for value in values if not isinstance(value, Undefined))


def _as_number(quantity: Quantity) -> Quantity:
    values = {k: int(v) if isinstance(v, bool) else v for k, v in quantity.values.items()}
    return quantity._replace(values=values)


def _on_indicators(function: Callable[..., Any], *values: Any) -> Any:
    """An event counts as 1 or 0."""
    return function(*(0 + value for value in values))


def _propagating_undefined(function: Callable[..., Any], *values: Any) -> Any:
    """Apply `function`, or pass on an undefined operand unless `if`, `and` or `or` can avoid it."""
    if function is OPERATIONS["if"] and not isinstance(values[0], Undefined):
        return function(*values)
    for connective, settled in SETTLING_VALUES.items():
        if function is LOGIC[connective] and any(value is settled for value in values):
            return settled
    for value in values:
        if isinstance(value, Undefined):
            return value
    return function(*values)


def _undefined_error(error: Error, operation: Operation, operands: Sequence[Quantity]) -> Error:
    divisor = operands[0 if operation.operator == "^" else -1]
    message = error.message
    if divisor.scope and "division" in message:
        message += f" where {divisor.caption} is 0"
    hint = error.hints[0] if error.hints else "rule that out in the condition"
    return UndefinedError(message, operation.span, hint)


def _refuse_long_sum(chain: FlatOperation) -> None:
    """A sum of different variables that is sure to be too large is refused at once."""
    terms = [chain.first, *(o.operands[0] for o in chain.operations if o.operator in ("+", "-"))]
    sizes = {
        term.variable: len(set(term.values)) for term in terms if isinstance(term, VariableValue)
    }
    if len(sizes) > len(chain.operations):
        sums, *later_sizes = sizes.values()
        cases = 0
        for size in later_sizes:
            cases += sums * size
            # Adding one of n values to one of m gives m + n - 1 sums at least.
            sums += size - 1
        require_few(cases, chain.span, _LONG_SUM_HINT)


def union_of(operands: Sequence[Quantity]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(variable for operand in operands for variable in operand.scope))
