"""The values of indices: arithmetic in loops' names and in parameters that have values.

An index becomes a core expression once, and that is evaluated for each iteration of its loops. It
is read before the model's names are resolved, so a name that has no other meaning is a word.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from math import prod
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, ModelError, Span, UndeclaredError
from exactbayes.base.text import member_name, name_text
from exactbayes.language.expand.translation import Translator
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Indexed, Loop, Name, StateList, StateRange
from exactbayes.model.core.expressions import (
    Aggregate,
    Constant,
    Expression,
    FlatOperation,
    Operation,
    ParameterValue,
    evaluate,
)
from exactbayes.model.core.functions import PI
from exactbayes.model.core.operators import OPERATIONS, SETTLING_VALUES, is_among, pi
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    are_equal,
    label_value,
    short_text,
)

Index: TypeAlias = int | str
Bindings: TypeAlias = Mapping[str, Index]


class _IndexTranslator(Translator):
    """Turns an index into a core expression, which holds for every iteration.

    A name becomes a `ParameterValue`, though it may prove to be a loop's name or a word. A range or
    a member of a family becomes a `Constant` that holds its node, which an iteration expands.
    """

    def __init__(self, variables: Container[str]) -> None:
        super().__init__("index")
        self._variables = variables

    def leaf(self, node: nodes.Expression | Indexed) -> Expression:
        if isinstance(node, Indexed):
            return Constant(node, node.span)
        if not isinstance(node, Name):
            raise self.refusal(node.span)
        numeral = None if node.quoted else label_value(node.text)
        if numeral is None:
            return ParameterValue(node.text, node.span)
        return Constant(numeral, node.span)

    def member(self, node: nodes.Member) -> Expression:
        subject, states, span = self.resolve(node.subject), node.states, node.span
        if isinstance(states, StateRange):
            return self._call(is_among, span, Constant(states, span), subject)
        tests = (self._call(_matches, span, subject, self._listed(item)) for item in states.states)
        alternatives = tuple(Operation("or", (test,), span) for test in tests)
        return FlatOperation(Constant(False, span), alternatives, span)

    def _listed(self, item: Name) -> Expression:
        """An item of a list, where a variable's name is only a word."""
        is_word = item.quoted or item.text in self._variables
        return Constant(item.text, item.span) if is_word else self.leaf(item)

    def event(self, node: nodes.Expression) -> Expression:
        return self._call(_truth_value, node.span, self.resolve(node))

    def _call(self, function: Callable[..., Any], span: Span, *operands: Expression) -> Expression:
        return self.apply("of", span, Constant(function, span), *operands)

    def check_commas(self, items: Sequence[nodes.Expression]) -> None:
        """An index has no slips to refuse."""

    def chains(self, function: str, items: int) -> bool:
        return False

    def refusal(self, span: Span) -> Error:
        return ModelError("this cannot stand in an index", span, "use arithmetic on whole numbers")

    def unknown_function(self, call: nodes.Call) -> Error:
        return self.refusal(call.span)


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
        self._translator = _IndexTranslator(variables)
        # By the node's identity. The node is kept, so that no other takes that identity.
        self._translations: dict[int, tuple[nodes.Expression, Expression]] = {}

    def index(self, node: nodes.Expression, bound: Bindings) -> Index:
        """The value of an index, which must be a whole number or a word."""
        if isinstance(node, Name) and node.quoted:
            return node.text
        value = node.value if isinstance(node, nodes.Literal) else self.value(node, bound)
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
        if id(node) not in self._translations:
            self._translations[id(node)] = node, self._translator.resolve(node)
        return self._evaluate(self._translations[id(node)][1], bound)

    def _evaluate(self, expression: Expression, bound: Bindings) -> Any:
        leaf = partial(self._leaf, bound)
        return evaluate(expression, leaf, _apply, lambda value: value, SETTLING_VALUES)

    def _leaf(self, bound: Bindings, leaf: ParameterValue | Aggregate | Constant) -> Any:
        if isinstance(leaf, ParameterValue):
            return bound[leaf.name] if leaf.name in bound else self._named(leaf.name)
        if isinstance(leaf, Aggregate):
            items = [self._evaluate(item, bound) for item in leaf.items]
            return leaf.monoid.of(as_numbers(items))
        if isinstance(leaf.value, Indexed):
            return self._named(self.names(leaf.value, bound)[0])
        if isinstance(leaf.value, StateRange):
            return self.listing(leaf.value, bound)
        return leaf.value

    def _named(self, name: str) -> Any:
        """A parameter's value, or else the name as a word."""
        if name in self.variables:
            shown = name_text(name)
            hint = f"to choose by its value, write if({shown} = 1, X[1], X[2])"
            raise ModelError(f"{shown} is a variable, and an index is never one's value", help=hint)
        if name not in self.values:
            return name
        if (value := self.values[name]) is None:
            shown = name_text(name)
            raise ModelError(f"{shown} needs a value here", help=f"write `param {shown} = ...`")
        self.shaping.add(name)
        return value

    def ends(self, states: StateRange, bound: Bindings) -> tuple[int, int]:
        """The lower and upper end of a range."""
        if states.high is None:
            raise ModelError(
                "this range needs an upper end",
                states.span,
                "only steps may go on for ever: declare a family such as X[0..], and loop over it "
                "in a rule, or within `any`, `all`, `first`, `count` or `sum`",
            )
        ends = []
        for end in (states.low, states.high):
            value = self.value(end, bound)
            if not isinstance(value, int | Fraction) or value.denominator != 1:
                message, hint = "a range needs whole numbers", "write one such as 1..6"
                if value in ("oo", "inf", "infinity"):
                    hint = (
                        "for a family or a loop, leave the end out, as in 1..; `geometric` and "
                        "`poisson` give a variable no upper end"
                    )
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

    def loop_values(self, loops: Sequence[Loop], bound: Bindings) -> Iterable[tuple[Index, ...]]:
        """The values of the loops' own names in each iteration."""
        if len(loops) > 1 or loops[0].condition:
            every = self.iterations(loops, bound)
            return [tuple(inner[loop.name.text] for loop in loops) for inner in every]
        values = self.listing(loops[0].states, bound)
        self._require_room(len(values), loops[0].span)
        return zip(values)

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


def _truth_value(value: object) -> bool:
    if not isinstance(value, bool):
        raise ModelError("this `if` needs a comparison")
    return value


def as_numbers(operands: Sequence[Any]) -> list[Any]:
    """The operands of some arithmetic, among which no word may stand but `pi`."""
    for operand in operands:
        if isinstance(operand, str) and operand != PI:
            hint = f"add `for {operand} in ...`, or declare `param {operand} = ...`"
            raise ModelError(f"{name_text(operand)} has no value to compute with", help=hint)
    return [pi() if isinstance(operand, str) else operand for operand in operands]


def _apply(operation: Operation, operands: Sequence[Any]) -> Any:
    """One of the core's operations, on operands that may be words."""
    operator = operation.operator
    if operator not in ("=", "!=", "of"):
        operands = as_numbers(operands)
    try:
        return OPERATIONS[operator](*operands)
    except TypeError:
        raise ModelError(f"`{operator}` does not take these values") from None
