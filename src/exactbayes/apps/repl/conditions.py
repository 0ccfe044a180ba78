"""The condition of a row as a set of its parents' states, so that a part of it can be taken out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

from exactbayes.base.errors import Error
from exactbayes.base.text import half_width, name_text, state_text
from exactbayes.language.resolve.lines import allowed_states
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax.grammar import tokens_of
from exactbayes.language.syntax.nodes import (
    Chain,
    Comparison,
    Expression,
    Group,
    Name,
    Prefix,
    as_label,
    names_in,
)
from exactbayes.language.syntax.phrases import one_line
from exactbayes.model.network.variable import Variable

# A parent and the states that it may have. What cannot be read so is its text, with no states.
Clause: TypeAlias = tuple[str, frozenset[str]]
Condition: TypeAlias = frozenset[Clause]
ALWAYS: Condition = frozenset()


def meet(one: Condition, other: Condition) -> Condition | None:
    """Where both hold, or None if that is nowhere or is not known."""
    first, second = dict(one), dict(other)
    if first.keys() != second.keys() and _unread(one) != _unread(other):
        return None
    both = {name: first[name] & second[name] for name in first.keys() & second.keys()}
    if any(first[name] and not states for name, states in both.items()):
        return None
    return frozenset((first | second | both).items())


def _unread(condition: Condition) -> set[str]:
    return {text for text, states in condition if not states}


def spelling(expression: Expression) -> str:
    """Canonical text, ignoring spaces, needless brackets and the order of `and` and `or`."""
    match expression:
        case Group((only,)):
            return spelling(only)
        case Name(text):
            return name_text(text)
        case Comparison("=", Name(text), Name("true" | "false" as state)):
            return name_text(text) if state == "true" else f"not {name_text(text)}"
        case Prefix("not", operand):
            return f"not {_operand(operand)}"
        case Chain(("or", *_), operands):
            return " or ".join(sorted(map(_operand, operands)))
        case Group(operands) | Chain(("and", *_), operands):
            return " and ".join(sorted(map(_operand, operands)))
    return "".join(
        f" {token.value} " if token.value in ("in", "not") else token.value
        for token in tokens_of(half_width(one_line(expression.span)))
    )


def _operand(expression: Expression) -> str:
    text = spelling(expression)
    return f"({text})" if " or " in text or " and " in text else text


class RowConditions:
    """Reads and writes conditions on these variables."""

    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self._variables = variables

    def state(self, name: Name, state: Name) -> str:
        """One spelling for each state, so that X=1.0 restates X=1."""
        variable = self._variables.get(name.text)
        index = variable.find(state.text) if variable else None
        return variable.states[index] if variable and index is not None else state.text

    def fixed(self, name: Name, state: Name) -> Clause:
        return name.text, frozenset([self.state(name, state)])

    def read(self, items: Iterable[Expression]) -> Condition:
        """The condition that the items state. A bare parent may have any state, so adds none."""
        return frozenset(self._clause(item) for item in items if not isinstance(item, Name))

    def _clause(self, item: Expression) -> Clause:
        match item:
            case Comparison("=", Name() as name, right) if label := as_label(right):
                return self.fixed(name, label)
        with suppress(Error):
            if allowed := allowed_states(item, Scope(self._variables, {}, {})):
                [(parent, places)] = allowed.items()
                return parent.name, frozenset(parent.states[place] for place in places)
        return spelling(item), frozenset()

    def less(self, condition: Condition, taken: Iterable[Condition]) -> list[Condition]:
        """Conditions that do not overlap, and hold where this does and none of `taken` does."""
        left = [condition]
        for other in taken:
            left = [part for piece in left for part in self._less(piece, other)]
        return left

    def _less(self, condition: Condition, taken: Condition) -> Iterator[Condition]:
        if meet(condition, taken) is None:
            yield condition
            return
        rest = dict(condition)
        for name, states in sorted(taken):
            allowed = rest.get(name, frozenset(self._states(name)))
            if allowed - states:
                yield frozenset({**rest, name: allowed - states}.items())
            rest[name] = allowed & states

    def _states(self, name: str) -> Sequence[str]:
        return self._variables[name].states if name in self._variables else ()

    def written(self, condition: Condition, given: Iterable[Expression] = ()) -> str:
        """The condition as text, naming each parent that `given` does, in that order."""
        clauses = dict(condition)
        names = [next(iter(names_in(term))).text for term in given if any(names_in(term))]
        is_unread = bool(_unread(condition))
        order = dict.fromkeys(
            [*(n for n in names if n in clauses or not is_unread), *sorted(clauses)]
        )
        return ", ".join(clause_text(name, clauses.get(name), self._states(name)) for name in order)


def clause_text(name: str, states: frozenset[str] | None, every: Sequence[str] = ()) -> str:
    """A clause as text, such as `X=a` or `X in {a, b}`. `every` lists the states in order."""
    if not states:
        return name_text(name) if states is None else name
    listing = [state_text(state) for state in every or sorted(states) if state in states]
    others = [state_text(state) for state in every if state not in states]
    if len(states) == 1:
        return f"{name_text(name)}={state_text(min(states))}"
    if len(others) == 1:
        return f"{name_text(name)}!={others[0]}"
    return f"{name_text(name)} in {{{', '.join(listing)}}}"
