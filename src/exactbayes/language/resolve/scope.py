"""What the names in an expression stand for."""

import re
from collections.abc import Collection, Mapping, Sequence

from exactbayes.base import limits
from exactbayes.base.errors import (
    NOWHERE,
    Error,
    ModelError,
    Note,
    QueryError,
    UndeclaredError,
    UnknownNameError,
)
from exactbayes.base.text import family_of, listed, name_text, nearest, state_text, suggestion
from exactbayes.language.syntax.nodes import Name, StateList, StateRange
from exactbayes.language.syntax.slips import ENDLESS, sign_in
from exactbayes.model.core.expressions import ParameterValue
from exactbayes.model.core.functions import PI
from exactbayes.model.network.timeline import Timeline
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import label_value

# What to write for a constant that a book has, and the language lacks.
CONSTANT_HINTS = {
    "e": "write exp(x) for e^x, or declare `param e`",
    "π": "write pi",
    **dict.fromkeys(("oo", "inf", "Inf", "infinity", "Infinity", "infty"), ENDLESS),
}


class Scope:
    """The variables, parameters and families that an expression may name.

    `unusable` holds the names whose declaration is faulty or unfinished, each with its error.
    `notes` and `remarks` gather what a reader of the answer should know about how names were read.
    The `timeline` tells which families go on past their listed members.
    """

    def __init__(
        self,
        variables: Mapping[str, Variable],
        parameters: Collection[str],
        unusable: Mapping[str, Error],
        families: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.families = families or {}
        self.variables = variables
        self.parameters = parameters
        self.unusable = unusable
        self.timeline: Timeline | None = None
        self.fixed: Collection[str] = ()
        self.notes: list[Note] = []
        self.remarks: list[str] = []

    def knows(self, name: str) -> bool:
        return name in self.variables or name in self.parameters or name in self.unusable

    def is_variable(self, name: Name) -> bool:
        """Whether a name is that of a variable, or of a family of them."""
        return name.text in self.variables or name.text in self.families

    def is_pi(self, node: object) -> bool:
        """Whether a node is the number π, as `pi` is unless the model declares that name."""
        is_word = isinstance(node, Name) and node.is_word(PI)
        return is_word and not (self.knows(PI) or PI in self.families)

    def variable(self, name: Name) -> Variable:
        """A variable that has states."""
        variable = self.any_variable(name)
        if variable.is_count:
            raise ModelError(
                f"{variable} has no upper end, so it has no list of states",
                name.span,
                f"ask for a range, as in P({variable} <= 3) or P({variable}=k) for k in 0..5; "
                f"in a table, write if({variable} <= 3, a, b)",
            )
        if variable.is_real:
            raise ModelError(
                f"{variable} is continuous, so it has no list of states",
                name.span,
                f"compare it, as in P({variable} > 1.5), or give its value, as in "
                f"P(C | {variable} = 1.5); in a table, write if({variable} > 1.5, a, b)",
            )
        if variable.kind:
            raise ModelError(
                f"{variable} is a feature `as {variable.kind}`, "
                "so it has no states and no children",
                name.span,
                f'it can only be a condition of its own, as in P(C | {variable}="some words")',
            )
        return variable

    def any_variable(self, name: Name) -> Variable:
        """The variable of this name, even one with no list of states."""
        if name.text in self.variables:
            return self.variables[name.text]
        family = family_of(name.text)[0]
        if name.text in self.unusable:
            raise self.unusable[name.text]
        if family in self.unusable:
            raise self.unusable[family]
        shown = name_text(name.text)
        if self.timeline and name.text in self.timeline.axes:
            raise UnknownNameError(
                f"{shown} is a family of variables, where one is needed",
                name.span,
                f"name a step, as in {shown}[3], or ask whether it ever happens, as in "
                f"any({shown}[t]=a for t in 1..)",
            )
        if members := self.families.get(name.text):
            raise UnknownNameError(
                f"{shown} is a family of variables, where one is needed",
                name.span,
                f"name one member, as {members[0]}, give each a state, as in {shown} = (a, b, c), "
                f"or combine them, as in sum({shown}), count({shown}[i]=a for i in 1..3) or, for "
                f"the second least, max(lowest(2, {shown}))",
            )
        hint = self._hint_for(name.text)
        raise UndeclaredError(f"there is no variable {shown}", name.span, hint).of(name.text)

    def _hint_for(self, name: str) -> str:
        """A hint for a name that is no variable."""
        shown, (family, indices) = name_text(name), family_of(name)
        if name in self.parameters:
            return f"{shown} is a parameter"
        if name in CONSTANT_HINTS and not any(name in v.states for v in self.variables.values()):
            return CONSTANT_HINTS[name]
        if self.timeline and (hint := self._hint_on_endless(name, self.timeline)):
            return hint
        if members := self.families.get(family):
            first, last = (family_of(end)[1][-1] for end in (members[0], members[-1]))
            if indices[-1].isidentifier() and first.isdigit():
                return (
                    f"say what {indices[-1]} runs over: add `for {indices[-1]} in {first}..{last}`"
                )
            if indices[-1].isdigit() and first.isidentifier() and len(members) == 1:
                return f"only {members[0]} is declared; a family is declared as {family}[1..3]"
            ends = f"{members[0]} to {members[-1]}" if len(members) > 4 else listed(members)
            return f"the family {name_text(family)} has {ends}"
        if family in self.variables:
            base = name_text(family)
            return f"{base} is one variable; a family is declared as {base}[1..3]"
        named = {text: v for text, v in self.variables.items() if v.role != "link"}
        if owner := next((v for v in named.values() if name in v.states), None):
            return f"it is a state of {owner}: write {owner}={state_text(name)}"
        if name in ("true", "false"):
            return "write just the event: X=1, for if(X=1, true, false)"
        if (member := re.sub(r"_?(\d{1,9})$", r"[\1]", name[:200])) in self.variables:
            return f"write {member}"
        for candidate in (f"{family}[{name}]" for family in self.families):
            if candidate in self.variables and name.isidentifier():
                return f"write {candidate}"
        if len(name) == 2 and name[0] != name[1] and set(name) <= self.variables.keys():
            return (
                f"write {name[0]} * {name[1]} for a product, or `{name[0]} and {name[1]}` for both"
            )
        if hint := sign_in(name):
            return hint
        if hint := self._hint_for_small_letter(name):
            return hint
        if len(name) == 1 and name.islower() and name.upper() not in self.variables:
            return (
                f"for a number, declare `param {name}`, or end the query with `for {name} in 0..5`"
            )
        if self.timeline and not nearest(name, list(named)):
            axes, definitions = self.timeline.axes, self.timeline.definitions
            names = (f"{f}[...]" if (f := family_of(text)[0]) in axes else text for text in named)
            return f"the variables are {listed([*dict.fromkeys(names), *definitions], most=8)}"
        if named:
            return suggestion(name, list(named), "variables")
        return f"declare it, as in `variable {shown} in {{yes, no}}` or `event {shown}`"

    def _hint_on_endless(self, name: str, timeline: Timeline) -> str | None:
        """A hint for a name that is near an endless family's, or an endless definition's."""
        family, indices = family_of(name)
        if family in timeline.axes and (members := self.families.get(family)):
            match indices, family_of(members[0])[1]:
                case [index], [first] if index.isidentifier() and index not in CONSTANT_HINTS:
                    return (
                        f"say what {index} runs over, as with `for {index} in {first}.."
                        f"{int(first) + 5}`, or put `long_run` before the query"
                    )
                case [index], _ if index in CONSTANT_HINTS:
                    return f"for the limit, ask as in `long_run P({family}[t])`"
            return f"the family {name_text(family)} starts at {members[0]}, and has no last member"
        if family in timeline.definitions:
            return f"{name_text(family)} is a definition, and takes no index"
        near = nearest(name, list(timeline.definitions))
        return f"did you mean {near}?" if near else None

    def _hint_for_small_letter(self, name: str) -> str | None:
        """A hint for the x that a book writes for a value of a numeric variable X."""
        variable = self.variables.get(name.upper())
        if not (variable and variable.is_numeric):
            return None
        return f"did you mean {variable}? For a number that may vary, declare `param {name}`"

    def require_free(self, name: Name) -> None:
        """Refuse to vary a parameter that is `fixed`, since it decides what can be asked."""
        if name.text in self.fixed:
            shown = name_text(name.text)
            raise QueryError(
                f"{shown} sets states, indices or facts, so it cannot vary by degrees",
                None if name.span is NOWHERE else name.span,
                f"try each whole number, with `solve ... for {shown} in 1..30`, or tabulate, "
                f"with `... where {shown} = k for k in 1..30`",
            )

    def parameter(self, name: Name) -> ParameterValue:
        if name.text in self.parameters:
            return ParameterValue(name.text, name.span)
        if name.text in self.unusable:
            raise self.unusable[name.text]
        shown = name_text(name.text)
        if self.is_variable(name):
            raise UnknownNameError(
                f"{shown} is a variable, where a number is needed",
                name.span,
                f"P({shown}) asks for its probabilities",
            )
        if family_of(name.text)[0] in self.families and name.text not in self.variables:
            self.any_variable(name)
        near = nearest(name.text, list(self.parameters))
        hint = f"did you mean {near}?" if near else f"write a number, or declare `param {shown}`"
        hint = CONSTANT_HINTS.get(name.text) or self._hint_for_small_letter(name.text) or hint
        raise UndeclaredError(f"there is no parameter {shown}", name.span, hint).of(name.text)


def state_range(states: StateRange) -> range:
    """The whole numbers of a range such as `1..6`, with both ends included."""
    ends = []
    for end in (states.low, states.high):
        value = label_value(end.text)
        if value is None or value.denominator != 1:
            raise ModelError("a range needs whole numbers", end.span, "write one such as 1..6")
        ends.append(value.numerator)
    low, high = ends
    if low > high:
        raise ModelError("this range is empty", states.span, "put the lower end first")
    limits.require(high - low + 1, limits.STATES, "this range has {} states", states.span)
    return range(low, high + 1)


def members(variable: Variable, states: StateList | StateRange) -> frozenset[int]:
    """The states that `variable in states` allows."""
    if isinstance(states, StateList):
        return frozenset(variable.state(state.text, state.span) for state in states.states)
    indices = frozenset(variable.find(str(number)) for number in state_range(states))
    if indices == {None}:
        raise UnknownNameError(f"{variable} has no state in this range", states.span)
    return frozenset(index for index in indices if index is not None)
