"""Reads the line forms, `P(...) = ...` and `N(...) = ...`, as rows of tables."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from exactbayes.errors import Error, ModelError, Span, collecting, grouped
from exactbayes.expressions.arithmetic import cell
from exactbayes.expressions.scope import Scope, members
from exactbayes.network.variable import Variable
from exactbayes.numbers import Number
from exactbayes.syntax.nodes import (
    Call,
    Comparison,
    Entries,
    Expression,
    Member,
    Name,
    as_label,
    conjuncts,
)
from exactbayes.syntax.statements import Line
from exactbayes.text import quoted, state_text

# The states of each parent for which a row holds.
Condition: TypeAlias = Mapping[Variable, frozenset[int]]

MISSING = -1


class Cell(NamedTuple):
    value: Number
    span: Span


class WrittenRow(NamedTuple):
    """Some or all of one row, as one line or one row of a block gives it.

    `cells` go by state, or by MISSING. A `condition` of None is `else`.
    """

    counts: bool
    variable: Variable
    condition: Condition | None
    cells: Sequence[tuple[int, Cell]]
    span: Span
    total: Cell | None = None


class Copy(NamedTuple):
    """`P(variable | parents) = P(original | original_parents)`."""

    variable: Variable
    parents: tuple[Variable, ...]
    original: Variable
    original_parents: tuple[Variable, ...]
    span: Span


def read_line(line: Line, scope: Scope) -> list[WrittenRow] | Copy:
    target, value = line.target, line.value
    counts = target.function.text == "N"
    if not target.arguments or target.versus:
        raise _not_a_row(target.span, counts)
    if isinstance(value, Call) and value.function.text == "P" and not counts:
        return _copy(line, value, scope)
    condition = read_condition(target.given, scope, counts)
    if isinstance(value, Name) and value.is_word("uniform") and not counts:
        return [
            WrittenRow(False, v, condition, _uniform(v, value.span), line.span)
            for v in _bare(target.arguments, scope, "write P(X) = uniform, with no state")
        ]
    match target.arguments, value:
        case (Name() as name,), Entries(entries):
            variable = scope.variable(name)
            cells, errors = [], list[Error]()
            for state, number in entries:
                with collecting(errors):
                    cells.append((state_of(variable, state), read_cell(number, scope)))
            if errors:
                raise grouped(errors)
        case (Comparison("=", Name() as name, right),), _ if not isinstance(value, Entries):
            variable = scope.variable(name)
            cells = [(state_of(variable, _label(right)), read_cell(value, scope))]
        case (Name() as name,), _:
            variable, function = scope.variable(name), target.function.text
            raise ModelError(
                f"this gives one number for all the states of {variable}",
                line.span,
                f"name a state, as in {function}({variable.fixed(0)}) = ..., or give them all: "
                f"{{{state_text(variable.states[0])}: ..., ...}}{'' if counts else ', or uniform'}",
            )
        case _:
            raise _not_a_row(line.span, counts)
    return [WrittenRow(counts, variable, condition, cells, line.span)]


def read_cell(expression: Expression, scope: Scope) -> Cell:
    return Cell(cell(expression, scope), expression.span)


def state_of(variable: Variable, state: Name) -> int:
    if state.is_word("?"):
        return MISSING
    if variable.cuts and state.text not in variable.states:
        bins = ", ".join(map(quoted, variable.states))
        raise ModelError(f"a table of {variable} goes by its bins", state.span, f"they are {bins}")
    return variable.state(state.text, state.span)


def refuse_repeat(condition: Condition, variable: Variable, span: Span) -> None:
    if variable in condition:
        raise ModelError(f"{variable} is fixed twice in this row", span, "remove one")


def _uniform(variable: Variable, span: Span) -> list[tuple[int, Cell]]:
    return [(state, Cell(Fraction(1, variable.size), span)) for state in range(variable.size)]


def read_condition(items: Sequence[Expression], scope: Scope, counts: bool) -> Condition:
    condition: dict[Variable, frozenset[int]] = {}
    for item in conjuncts(items):
        match item:
            case Comparison("=" | "!=" as sign, Name() as name, right):
                variable = scope.variable(name)
                states = frozenset([state_of(variable, _label(right))])
                if sign == "!=":
                    states = frozenset(range(variable.size)) - states
            case Member(Name() as name, listing):
                variable = scope.variable(name)
                states = members(variable, listing)
            case Name():
                variable = scope.variable(item)
                states = frozenset(range(variable.size))
            case _:
                raise _not_a_row(item.span, counts)
        if counts and len(states) != 1:
            message = f"a row of counts needs one state of {variable}"
            raise ModelError(
                message, item.span, f"write a line for each, as with {variable.fixed(0)}"
            )
        refuse_repeat(condition, variable, item.span)
        condition[variable] = states
    return condition


def _label(expression: Expression) -> Name:
    if label := as_label(expression):
        return label
    hint = f"a state with signs in it needs quotes: {quoted(expression.span.text)}"
    raise ModelError("a state is needed here", expression.span, hint)


def _bare(items: Sequence[Expression], scope: Scope, help: str) -> tuple[Variable, ...]:
    variables: dict[Variable, frozenset[int]] = {}
    for item in items:
        if not isinstance(item, Name):
            raise ModelError("a variable alone is needed here", item.span, help)
        refuse_repeat(variables, scope.variable(item), item.span)
        variables[scope.variable(item)] = frozenset()
    return tuple(variables)


def _copy(line: Line, original: Call, scope: Scope) -> Copy:
    help = "copy a whole table, as in P(B | C) = P(A | C); to compare answers, put `check` first"
    own, theirs = (_bare(c.arguments + c.given, scope, help) for c in (line.target, original))
    if len(line.target.arguments) != 1 or len(original.arguments) != 1 or len(own) != len(theirs):
        raise ModelError("the two sides do not have the same shape", line.span, help)
    return Copy(own[0], own[1:], theirs[0], theirs[1:], line.span)


def _not_a_row(span: Span, counts: bool) -> Error:
    function = "N" if counts else "P"
    return ModelError(
        "this is not a row of one variable's table",
        span,
        f"a table is given as {function}(X=a | Y=b) = NUMBER or {function}(X | Y=b) = {{a: ...}}, "
        "and a joint table as `data weight n { ... }`",
    )
