"""Events, and arithmetic on variables."""

from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import TypeAlias

from exactbayes.base.errors import Error, Note, QueryError, Span, UnknownNameError
from exactbayes.base.languages import notation_text
from exactbayes.base.text import listed, quoted, state_text
from exactbayes.language.expand.firsts import never
from exactbayes.language.resolve.arithmetic import Arithmetic
from exactbayes.language.resolve.scope import Scope, members, state_range
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Name, StateList, StateRange, as_label
from exactbayes.language.syntax.phrases import caption
from exactbayes.model.core.contexts import ContextName
from exactbayes.model.core.expressions import (
    Constant,
    Expression,
    InnerQuery,
    NumericVariableValue,
    VariableValue,
)
from exactbayes.model.core.functions import QUERIES
from exactbayes.model.core.queries import BareValue, FixedState, QueryCall
from exactbayes.model.derivation import words
from exactbayes.model.network.folds import DISTINCT, Monoid
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import INFINITY, Number, label_value, short_text

CallReader: TypeAlias = Callable[[nodes.Call], QueryCall]

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Events(Arithmetic):
    """Resolves events, and arithmetic on variables.

    In a loop, as where the context allows absent values, a number that is no state of a variable is
    no error, but a value that the variable never takes.
    """

    def __init__(
        self, scope: Scope, context: ContextName = "event", read_call: CallReader | None = None
    ) -> None:
        """A query may stand as a quantity only if there is `read_call` to resolve it."""
        super().__init__(scope, context)
        self._read_call = read_call

    def chains(self, function: str, items: int) -> bool:
        return items == 2 and function in ("min", "max")

    def item(self, node: nodes.Expression, monoid: Monoid) -> Expression:
        if monoid != DISTINCT:
            return self.resolve(node)
        if variable := self._with_states(node):
            return _labels(variable, node.span)
        return Events(self.scope).resolve(node)

    def resolve(self, node: nodes.Expression) -> Expression:
        match node:
            case nodes.Chain(("^",), (event, Name("c" | "C" as mark))):
                if not self.scope.knows(mark):
                    hint = f"write `not {event.span.text}` for the complement"
                    raise UnknownNameError(f"there is no variable {mark}", node.span, hint)
        return super().resolve(node)

    def _measured(self, node: nodes.Expression) -> Variable | None:
        """The numeric variable that a node names, if one is allowed here."""
        variable = self.scope.variables.get(node.text) if isinstance(node, Name) else None
        return (
            variable
            if variable and variable.is_numeric and "numeric variables" in self.allowed
            else None
        )

    def fixed(self, node: nodes.Expression) -> tuple[Variable, int] | None:
        """The variable and state of `X=v`, or None for any other expression."""
        if type(node) is nodes.Comparison and node.operator == "=" and type(node.left) is Name:
            variable, label = self.scope.variables.get(node.left.text), as_label(node.right)
            if variable and label and (state := variable.find(label.text)) is not None:
                return variable, state
        return None

    def check_commas(self, items: Sequence[nodes.Expression]) -> None:
        super().check_commas(items)
        seen = set()
        for item in items:
            if fixed := self.fixed(item):
                if fixed[0] in seen:
                    raise QueryError(
                        f"{fixed[0]} is fixed twice in this list",
                        item.span,
                        f"for either state write `{fixed[0]} in {{...}}`; a second observation "
                        "needs a second variable, whose table can be a copy",
                    )
                seen.add(fixed[0])

    def leaf(self, node: nodes.Expression) -> Expression:
        span = node.span
        match node:
            case Name(text) if text in self.scope.parameters:
                return self.scope.parameter(node)
            case Name() if variable := self._measured(node):
                return numeric_value(variable, span)
            case Name():
                return _numbers(self.scope.variable(node), span)
            case nodes.Call(Name("do" | "likelihood" as function)):
                hint = "put it right of the bar, between commas"
                raise QueryError(f"`{function}` can only be a condition of its own", span, hint)
            case nodes.Call(Name(function)) if function in QUERIES:
                if self._read_call:
                    return _inner_query(self._read_call(node))
                hint = f"ask {caption(span)} first, and write its value here"
                raise QueryError("a query cannot stand here", span, hint)
            case nodes.Everything():
                hint = "write map(*), VPI(*) or information(X, *), or name the variables"
                raise QueryError("`*` cannot stand here", span, hint)
        hint = "write one such as X=1"
        raise QueryError("this is not an event or arithmetic on variables", span, hint)

    def _is_number(self, name: Name) -> bool:
        return name.text in self.scope.parameters or self.scope.is_pi(name)

    def _with_states(self, node: nodes.Expression) -> Variable | None:
        """The variable that a subject is, if its states can be listed."""
        if not isinstance(node, Name) or self._is_number(node) or self._measured(node):
            return None
        return self.scope.variable(node)

    def is_compared(self, subject: nodes.Expression, state: Name) -> bool:
        if variable := self._with_states(subject):
            return variable.find(state.text) is None and self.scope.knows(state.text)
        return super().is_compared(subject, state)

    def among(self, node: nodes.Member) -> Expression:
        subject, states, span = node
        if (
            (measured := self._measured(subject))
            and measured.is_real
            and isinstance(states, StateRange)
        ):
            hint = f"write one such as 1 < {measured} < 2"
            raise QueryError(
                f"{measured} is continuous, and a range with `..` holds only whole numbers",
                span,
                hint,
            )
        if not (variable := self._with_states(subject)):
            return super().among(node)
        if isinstance(states, StateList):
            possible = (state for state in states.states if not self._is_never(variable, state))
            states = states._replace(states=tuple(possible))
        elif variable.cuts:
            raise _binned_error(variable, span, "no range")
        elif self._is_never(variable, states.low):
            indices = {variable.find(str(number)) for number in state_range(states)}
            return _one_of(variable, indices, span)
        return _one_of(variable, members(variable, states), span)

    def compare(self, comparison: nodes.Comparison) -> Expression:
        operator, left, right, span = comparison
        for one, other in ((left, right), (right, left)):
            if isinstance(one, Name) and one.is_word("oo") and self._may_be_infinite(other):
                left, right = (never(s.span) if s is one else s for s in (left, right))
                return super().compare(nodes.Comparison(operator, left, right, span))
        if operator in _MIRRORED:
            self._refuse_unquoted(left, operator + right.span.text, span)
            for one, sign, other in ((left, operator, right), (right, _MIRRORED[operator], left)):
                variable = self.scope.variables.get(one.text) if isinstance(one, Name) else None
                if variable and variable.cuts:
                    side = Constant(partial(_bin_satisfies, variable, sign, span), span)
                    bins = VariableValue(variable, range(variable.size), span, caption(span))
                    return self.apply("of", span, side, bins, self._cut(variable, sign, other))
        elif self._with_states(left) and not self._measured(right):
            assert isinstance(left, Name)
            equal = self._equality(self.scope.variable(left), right, span)
            if equal:
                return equal if operator == "=" else self.apply("not", span, equal)
        return super().compare(comparison)

    def _cut(self, variable: Variable, sign: str, node: nodes.Expression) -> Expression:
        """What a variable with bins is compared with."""
        if not variable.scale:
            return Arithmetic(self.scope).resolve(node)
        label = as_label(node)
        value = variable.value_of(label.text) if label and "." not in label.text else None
        if value not in variable.cuts or sign not in ("<", ">="):
            raise _binned_error(variable, node.span, f"no `{sign} {node.span.text}`")
        return Constant(value, node.span)

    def _may_be_infinite(self, node: nodes.Expression) -> bool:
        """Whether `oo` is a number beside a node: one with a `first` or an endless `count`."""
        parts, variables = nodes.parts_of(node), self.scope.variables
        values: list[object] = [part.value for part in parts if isinstance(part, nodes.Literal)]
        for name in nodes.names_in(node):
            values += variables[name.text].labels if name.text in variables else ()
        return not self.scope.knows("oo") and any(value is INFINITY for value in values)

    def _refuse_unquoted(self, left: nodes.Expression, text: str, span: Span) -> None:
        """Refuse `X>=5` where `>=5` is itself a state of X."""
        variable = self.scope.variables.get(left.text) if isinstance(left, Name) else None
        if variable and not variable.cuts and text in variable.places:
            hint = f"write {variable.fixed(variable.places[text])}"
            raise UnknownNameError("this state needs quotes", span, hint)

    def _equality(
        self, variable: Variable, right: nodes.Expression, span: Span
    ) -> Expression | None:
        """The event `variable = right`, or None if that compares numbers."""
        label = as_label(right)
        if (label is None or self.scope.is_pi(right)) and str not in map(type, variable.labels):
            return None
        if label is None:
            if right.span.text in variable.states:
                hint = f"write {quoted(right.span.text)}"
                raise UnknownNameError("this state needs quotes", right.span, hint)
            match right:
                case nodes.Group((Name() as inner,)):
                    label = inner
                case _:
                    return None
        elif self._is_never(variable, label):
            return _one_of(variable, (), span)
        elif variable.find(label.text) is not None or not self.scope.knows(label.text):
            return _one_of(variable, {self.state(variable, right)}, span)
        if label.text in self.scope.parameters:
            return None
        other = self.scope.variable(label)
        for truth, number in ((variable, other), (other, variable)):
            if truth.truths and None not in number.values:
                message = (
                    f"{truth} is true or false and {number} is a number, so they are never equal; "
                    f"to compare events, write one such as ({truth}=true) = ({number}=1)"
                )
                self.scope.notes.append(Note(message, span))
        return self.apply("=", span, _labels(variable, span), _labels(other, span))

    def _is_never(self, variable: Variable, label: Name) -> bool:
        """Whether a label is a number that the variable never takes, where that is no error."""
        is_step = self.scope.timeline and self.scope.timeline.place_of(variable.name)
        may_be_absent = variable.role == "define" and ("absent values" in self.allowed or is_step)
        is_allowed = label.span.source.cause or may_be_absent
        if not is_allowed or label_value(label.text) is None:
            return False
        return variable.find(label.text) is None and None not in variable.values

    def state(self, variable: Variable, right: nodes.Expression) -> int:
        """The state that the right side of `variable = right` spells."""
        label = as_label(right)
        assert label
        if label is right and not label.quoted and label.text in self.scope.variables:
            raise QueryError(
                f"{label.text} is both a state of {variable} and a variable",
                label.span,
                f"write {quoted(label.text)} for the state, or ({label.text}) for the variable",
            )
        state = variable.state(label.text, label.span)
        if variable.cuts and label.text not in variable.states:
            event, within = notation_text(f"{variable}={label.text}"), variable.fixed(state)
            # Translators: As in 'Age=20 falls in Age="18..65".'
            self.scope.remarks.append(words("{event} falls in {bin}.", event=event, bin=within))
        return state


def numeric_value(variable: Variable, span: Span) -> NumericVariableValue:
    """A real variable or an endless count, as a part of an expression."""
    from exactbayes.model.densities.symbols import value_of

    return NumericVariableValue(variable, value_of(variable), span)


def _inner_query(call: QueryCall) -> InnerQuery:
    """A call as a quantity of its bare conditions."""
    arguments: list[VariableValue | NumericVariableValue] = []
    for clause in call.given:
        match clause:
            case BareValue(variable, _, span):
                arguments.append(numeric_value(variable, span))
            case FixedState(variable, None, span) if not variable.is_numeric:
                arguments.append(VariableValue(variable, range(variable.size), span, str(variable)))
    return InnerQuery(call, tuple(arguments), call.span, caption(call.span))


def _numbers(variable: Variable, span: Span) -> VariableValue:
    """A bare variable as a number, or as an event if its states are true and false."""
    if variable.cuts:
        raise _binned_error(variable, span, "no arithmetic")
    if truths := variable.truths:
        return VariableValue(variable, truths, span, caption(span))
    if str in map(type, variable.labels):
        word = variable.values.index(None)
        raise QueryError(
            f"{variable} alone is neither an event nor a number: "
            f"it has the state {state_text(variable.states[word])}",
            span,
            f"write an event, such as {variable.fixed(word)}",
        )
    return _labels(variable, span)


def _one_of(variable: Variable, states: Container[int | None], span: Span) -> VariableValue:
    return VariableValue(variable, [i in states for i in range(variable.size)], span, caption(span))


def _labels(variable: Variable, span: Span) -> VariableValue:
    return VariableValue(variable, variable.labels, span, caption(span))


def _bin_satisfies(variable: Variable, sign: str, span: Span, bin: int, cut: Number) -> bool:
    """Whether the values in a bin are `< cut`, or `>= cut`, as `sign` says."""
    if cut not in variable.cuts or sign not in ("<", ">="):
        raise _binned_error(variable, span, f"no `{sign} {short_text(cut)}`")
    if bin > len(variable.cuts):  # The bin of blank cells is on neither side.
        return False
    is_below = bin <= variable.cuts.index(cut)
    return is_below if sign == "<" else not is_below


def _binned_error(variable: Variable, span: Span, refused: str) -> Error:
    cuts = listed(variable.cut_texts if variable.scale else map(short_text, variable.cuts), "or")
    hint = f"use `<` or `>=` with a cut ({cuts}), or count it from `data` with other `bins`"
    if variable.scale:
        hint = f"put a {variable.scale} in quotes; {hint}"
    return QueryError(f"{variable} is known only by its bin, so it takes {refused}", span, hint)
