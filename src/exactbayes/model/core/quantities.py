"""Functions of variables, such as `A + B >= 10`, built as chains of small factors."""

import itertools
import operator
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cmp_to_key, partial
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error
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
    variables_in,
)
from exactbayes.model.core.open_folds import (
    MONOID_OF,
    OpenFold,
    Operand,
    comparison_fold,
    joined,
    joined_events,
    one_on_each_side,
    possible_truths,
    repeats_a_variable,
)
from exactbayes.model.core.operators import (
    ARITHMETIC,
    COMPARISONS,
    LOGIC,
    OPERATIONS,
    SETTLING_VALUES,
    power,
)
from exactbayes.model.core.tabulated import Quantity, cases_of, defined, union_of
from exactbayes.model.network.factor import Factor, UndefinedCases
from exactbayes.model.network.folds import (
    DISTINCT,
    FEWER_CASES,
    MONOIDS,
    PAIRS,
    Fold,
    representatives,
    require_few,
    too_many_to_tabulate,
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
_PRODUCT_HINT = (
    "to compare a ratio or a product, put one variable on each side, as in Y > 1.1 * X; "
    f"or {FEWER_CASES}"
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


# Whatever has a span and a caption to give to a link.
_Named: TypeAlias = Quantity | Aggregate | Operation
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
        self._is_defining = False
        # The expression that is being evaluated, after those of whose aggregates it is an item.
        self._expressions: list[Expression] = []

    def quantity(self, expression: Expression) -> Quantity:
        """An expression as a quantity. Its undefined cases get a placeholder, and are recorded."""
        return self._without_undefined(self._evaluate(expression))

    def _evaluate(self, expression: Expression) -> Quantity:
        def truth(operand: Operand) -> object:
            return operand.values.get(()) if isinstance(operand, Quantity) else None

        self._expressions.append(expression)
        try:
            return self._closed(evaluate(expression, self._leaf, self._step, truth))
        finally:
            self._expressions.pop()

    def _may_hide_variables(self) -> bool:
        """Whether a part of this expression can become a link, which hides what it depends on.

        If a variable came again, the link and that variable would make a larger table, some of
        whose cases cannot occur. Between a query's events that does no harm. A definition would
        get states that it never has.
        """
        expression = self._expressions[-1]
        parts = [expression] if self._is_defining else joined_events(expression)
        return not any(map(repeats_a_variable, parts))

    def _step(self, operation: Operation, operands: Sequence[Operand]) -> Operand:
        """The result of one operation. A large sum or extreme stays open to further terms."""
        if monoid := MONOID_OF.get(operation.operator):
            operands = [
                operand
                if isinstance(operand, OpenFold) and operand.monoid == monoid
                else self._closed(operand)
                for operand in operands
            ]
            if self._is_worth_folding(operands):
                left, right = (
                    self._of_one_variable(operand) if isinstance(operand, Quantity) else operand
                    for operand in operands
                )
                return joined(operation, left, right)
        elif operation.operator in COMPARISONS:
            operands = one_on_each_side(*operands) or operands
        return self._apply(operation, list(map(self._closed, operands)))

    def _is_worth_folding(self, operands: Sequence[Operand]) -> bool:
        """Whether some operands are rational, and part of arithmetic that has many cases."""
        closed = [operand for operand in operands if isinstance(operand, Quantity)]
        if len(closed) == len(operands):
            cases = self._cases + combinations(union_of(closed))
            is_large = too_many_to_tabulate(cases) and _would_grow(closed)
            if not (is_large and self._may_hide_variables()):
                return False
        return all(operand.is_rational for operand in closed)

    def _closed(self, operand: Operand) -> Quantity:
        if isinstance(operand, Quantity):
            return operand
        monoid, parts, last = operand
        return self._folded(Aggregate(monoid, (), False, last.span, last.caption), parts)

    def _without_undefined(self, quantity: Quantity) -> Quantity:
        """The quantity with a stand-in for each undefined value, whose cases are recorded."""
        values = quantity.values
        if not self._has_undefined:
            return quantity
        if next(defined(values.values()), None) is None:
            raise next(iter(values.values())).why()
        for undefined in dict.fromkeys(v for v in values.values() if isinstance(v, Undefined)):
            cases = {key: 1 for key, value in values.items() if value is undefined}
            self.undefined_cases.append(
                UndefinedCases(Factor(quantity.scope, cases), undefined.why())
            )
            stand_in = quantity.is_event or next(defined(values.values()))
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
        self._is_defining = True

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
            stand_in = next(defined(part.values.values()), False)
            indices = {
                key: undefined.index(v) if isinstance(v, Undefined) else -1 for key, v in cells
            }
            values = {key: stand_in if isinstance(v, Undefined) else v for key, v in cells}
            index_parts.append(part._replace(values=indices))
            defined_parts.append(part._replace(values=values))
        maximum = aggregate._replace(monoid=MONOIDS["max"], is_event=False)
        both = [self._folded(maximum, index_parts), self._folded(aggregate, defined_parts)]
        scope = union_of(both)
        cases = (
            undefined[index] if index >= 0 else value for index, value in cases_of(both, scope)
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
        return _of_link(aggregate, link, results)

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
        if _would_grow(operands):
            operands = list(map(self._of_one_variable, operands))
            cases = combinations(union_of(operands))
            is_past_limit = self._cases + cases > limits.TABLE_CELLS
            if too_many_to_tabulate(cases) and (is_past_limit or self._may_hide_variables()):
                if _compares_two(operation, operands):
                    return self._compared(operation, operands)
                operands = list(map(self._of_few_states, operands))
        self._cases += combinations(union_of(operands))
        is_product = operation.operator in ("*", "/")
        require_few(self._cases, operation.span, _PRODUCT_HINT if is_product else FEWER_CASES)
        return self._tabulated(function, operands, operation)

    def _compared(self, operation: Operation, sides: Sequence[Quantity]) -> Quantity:
        """A comparison of two variables' values, as a fold."""
        link, truths = _variable((), True, operation)
        self.chain.append(comparison_fold(operation, sides, link))
        if len(possible := possible_truths(operation, sides)) == 1:
            truths = [possible.pop()] * link.size
        return _of_link(operation, link, truths)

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

    def _of_few_states(self, quantity: Quantity) -> Quantity:
        """The same quantity as a function of a link, if that has far fewer states."""
        values = quantity.values.values()
        if quantity.is_rational and 2 * len(set(values)) <= len(values):
            return _of_link(quantity, *self.link(quantity))
        return quantity


def _would_grow(operands: Sequence[Quantity]) -> bool:
    """Whether a table of these operands together is not small, and is larger than each one's."""
    scope = union_of(operands)
    is_large = combinations(scope) > _MOST_DIRECT_CASES
    return is_large and all(len(operand.scope) < len(scope) for operand in operands)


def _compares_two(operation: Operation, operands: Sequence[Quantity]) -> bool:
    """Whether an operation compares fractions, with a different variable on each side."""
    return (
        operation.operator in COMPARISONS
        and [len(side.scope) for side in operands] == [1, 1]
        and operands[0].scope != operands[1].scope
        and all(side.is_rational for side in operands)
    )


def _of_link(of: _Named, link: Variable, values: Sequence[Any]) -> Quantity:
    """A quantity as a function of its link, whose states have these values."""
    return Quantity((link,), {(i,): value for i, value in enumerate(values)}, of.span, of.caption)


def _variable(
    distinct: Collection[Any], is_event: bool, of: _Named, name: str | None = None
) -> tuple[Variable, list[Any]]:
    """A variable with a state for each of these values."""
    values = list(defined(distinct))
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
