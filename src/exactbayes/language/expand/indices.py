"""The values of indices: arithmetic in loops' names and in parameters that have values.

Indices are evaluated before names are resolved, so this walks the syntax tree. What each operator
and function means is defined in `model/core/operators.py`, as for any other expression.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, ModelError, Span, UndeclaredError
from exactbayes.base.text import member_name, name_text
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Indexed, Loop, Name, StateList, StateRange
from exactbayes.model.core.functions import prefix_operator
from exactbayes.model.core.operators import OPERATIONS, SETTLING_VALUES, is_among
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    are_equal,
    label_value,
    short_text,
    whole_if_possible,
)

Index: TypeAlias = int | str
Bindings: TypeAlias = Mapping[str, Index]


class Indices:
    """Evaluates indices, ranges and loops.

    `values` holds every parameter, with None for one that has no value. `states` gives the words
    that are states of each variable or family. `shaping` gathers the parameters that an index has
    used, which so decide the model's structure.
    """

    def __init__(
        self,
        values: Mapping[str, Number | None],
        variables: Container[str],
        states: Callable[[str], Container[str] | None],
    ) -> None:
        self.values = values
        self.variables = variables
        self.states = states
        self.shaping: set[str] = set()
        self._expanded = 0

    def index(self, node: nodes.Expression, bound: Bindings) -> Index:
        """The value of an index, which must be a whole number or a word."""
        if isinstance(node, Name) and node.quoted:
            return node.text
        value = self.value(node, bound)
        if isinstance(value, str):
            return value
        if isinstance(value, bool | Symbolic) or value.denominator != 1:
            shown = str(value).lower() if isinstance(value, bool) else short_text(value)
            raise ModelError(
                f"an index is a whole number or a word, and this is {shown}", node.span
            )
        return int(value)

    def value(self, node: nodes.Expression, bound: Bindings) -> Any:
        """The number, word or truth value of an expression, with loops' names as `bound`."""
        try:
            match node:
                case nodes.Literal(value):
                    return whole_if_possible(value)
                case Name(text) if not node.quoted and (spelt := label_value(text)) is not None:
                    return spelt
                case Name(text):
                    return bound[text] if text in bound else self._named(node)
                case nodes.Chain(operators, operands):
                    return self._fold(operators, operands, bound)
                case nodes.Group(items):
                    return self._fold(["and"] * len(items), items, bound)
                case nodes.Comparison(operator, left, right):
                    return self._fold([operator], [left, right], bound)
                case nodes.Prefix(sign, operand):
                    return _apply(prefix_operator(sign), self.value(operand, bound))
                case nodes.Member(subject, StateList(states)):
                    sought = self.value(subject, bound)
                    return any(_matches(sought, self._listed(state, bound)) for state in states)
                case nodes.Member(subject, states):
                    sought = self.value(subject, bound)
                    return is_among(self.listing(states, bound), sought)
                case nodes.Call(Name("if"), (condition, then, otherwise), ()):
                    if not isinstance(holds := self.value(condition, bound), bool):
                        raise ModelError("this `if` needs a comparison", condition.span)
                    return self.value(OPERATIONS["if"](holds, then, otherwise), bound)
                case nodes.Call(Name(function), arguments, ()) if function in OPERATIONS:
                    return _apply(
                        function, *(self.value(argument, bound) for argument in arguments)
                    )
                case Indexed():
                    return self._named(Name(self.names(node, bound)[0], False, node.span))
            raise ModelError(
                "this cannot stand in an index", help="use arithmetic on whole numbers"
            )
        except Error as error:
            raise error.at(node.span) from None

    def _fold(self, operators: Sequence[str], operands: Sequence[Any], bound: Bindings) -> Any:
        result = self.value(operands[0], bound)
        for operator, operand in zip(operators, operands[1:]):
            if result is not SETTLING_VALUES.get(operator):
                result = _apply(operator, result, self.value(operand, bound))
        return result

    def _listed(self, state: Name, bound: Bindings) -> Any:
        """The value of an item of a list, where a variable's name is only a word."""
        is_word = state.quoted or state.text in self.variables
        return state.text if is_word else self.value(state, bound)

    def _named(self, name: Name) -> Any:
        shown = name_text(name.text)
        if name.text in self.variables:
            hint = f"to choose by its value, write if({shown} = 1, X[1], X[2])"
            raise ModelError(f"{shown} is a variable, and an index is never one's value", help=hint)
        if name.text not in self.values:
            return name.text
        if (value := self.values[name.text]) is None:
            raise ModelError(f"{shown} needs a value here", help=f"write `param {shown} = ...`")
        self.shaping.add(name.text)
        return value

    def ends(self, states: StateRange, bound: Bindings) -> tuple[int, int]:
        """The lower and upper end of a range."""
        ends = []
        for end in (states.low, states.high):
            value = self.value(end, bound)
            if not isinstance(value, int | Fraction) or value.denominator != 1:
                message, hint = "a range needs whole numbers", "write one such as 1..6"
                if value in ("oo", "inf", "infinity"):
                    hint = "a range ends; `geometric` and `poisson` give a variable no upper end"
                elif isinstance(value, str):
                    hint = f"declare `param {value} = ...`, or {hint}"
                    raise UndeclaredError(message, end.span, hint).of(value)
                raise ModelError(message, end.span, hint)
            ends.append(int(value))
        return ends[0], ends[1]

    def listing(self, states: StateList | StateRange, bound: Bindings) -> Sequence[Index]:
        """The values of a list or range. A range may be empty, as the last `j in i+1..n` is."""
        if isinstance(states, StateList):
            return [bound.get(state.text, _as_index(state)) for state in states.states]
        low, high = self.ends(states, bound)
        limits.require(high - low + 1, limits.EXPANSION, "this range has {} values", states.span)
        return range(low, high + 1)

    def names(self, node: Indexed, bound: Bindings) -> list[str]:
        """The members that `D[3]`, or `D[1..5, {a, b}]`, stands for."""
        lists: list[Sequence[Index]] = []
        for subscript in node.indices:
            if isinstance(subscript, StateList | StateRange):
                lists.append(self.listing(subscript, bound))
            else:
                lists.append([self.index(subscript, bound)])
        if (count := prod(map(len, lists))) != 1:
            self._require_room(count, node.span)
        if not count:
            raise ModelError("this range is empty", node.span, "put the lower end first")
        return [member_name(node.text, indices) for indices in product(*lists)]

    def iterations(self, loops: Sequence[Loop], bound: Bindings) -> list[Bindings]:
        """The bindings of each iteration. All are counted before anything is built from one."""
        bindings = [bound]
        for loop in loops:
            bindings = [inner for outer in bindings for inner in self._within(loop, outer)]
        return bindings

    def _within(self, loop: Loop, outer: Bindings) -> Iterator[Bindings]:
        values = self.listing(loop.states, outer)
        self._require_room(len(values), loop.span)
        for value in values:
            inner = {**outer, loop.name.text: value}
            holds = self.value(loop.condition, inner) if loop.condition else True
            if not isinstance(holds, bool):
                raise ModelError("this `if` needs a comparison of the indices", loop.span)
            if holds:
                yield inner

    def _require_room(self, count: int, span: Span) -> None:
        self._expanded += count
        what, hint = "indices and loops make {} things or more here", "use smaller ranges"
        limits.require(self._expanded, limits.EXPANSION, what, span, hint)


def _as_index(state: Name) -> Index:
    value = None if state.quoted else label_value(state.text)
    return int(value) if value is not None and value.denominator == 1 else state.text


def _matches(value: Number | str, item: Number | str) -> bool:
    """Whether a value is an item of a list. A word equals only itself."""
    if isinstance(value, str) or isinstance(item, str):
        return value == item
    return are_equal(value, item)


def _apply(operator: str, *operands: Any) -> Any:
    """One of the core's operations, on operands that may be words."""
    if operator not in ("=", "!="):
        for operand in operands:
            if isinstance(operand, str):
                hint = f"add `for {operand} in ...`, or declare `param {operand} = ...`"
                raise ModelError(f"{name_text(operand)} has no value to compute with", help=hint)
    try:
        return OPERATIONS[operator](*operands)
    except TypeError:
        raise ModelError(f"`{operator}` does not take these values") from None
