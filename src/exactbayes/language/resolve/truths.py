"""Lines on bare true-or-false variables, such as `P(Alarm | Burglary, not Quake) = 0.94`."""

from collections.abc import Mapping

from exactbayes.language.syntax.nodes import (
    Call,
    Comparison,
    Entries,
    Expression,
    Name,
    Prefix,
    conjuncts,
    names_in,
)
from exactbayes.language.syntax.statements import Line
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.network.variable import Variable


def gives_one_probability(line: Line) -> bool:
    """Whether a line is `P(...) = NUMBER`, and no whole row, copy or count."""
    is_uniform = isinstance(line.value, Name) and line.value.is_word("uniform")
    value = line.value
    is_row = isinstance(value, Call) and (
        value.function.text not in FUNCTIONS
        or FUNCTIONS[value.function.text].argument_kind in ("events", "table")
    )
    is_table = is_uniform or is_row or isinstance(value, Entries)
    return line.target.function.text == "P" and not is_table


def with_truths(line: Line, variables: Mapping[str, Variable]) -> Line:
    """The line with its states spelt out, if it gives one number to a bare true-or-false subject.

    A bare condition that the number is worked out from still takes each of its states.
    """
    target = line.target
    subject = _with_state(target.arguments[0], variables) if len(target.arguments) == 1 else None
    if not subject or line.is_open or not gives_one_probability(line):
        return line
    varying = {name.text for name in names_in(line.value)}
    given = tuple(
        item
        if isinstance(item, Name) and item.text in varying
        else _with_state(item, variables) or item
        for item in conjuncts(target.given)
    )
    return line._replace(target=target._replace(arguments=(subject,), given=given))


def _with_state(node: Expression, variables: Mapping[str, Variable]) -> Comparison | None:
    """`X=true` for `X`, and `X=false` for `not X`, if those are the two states of X."""
    match node:
        case Name():
            name, truth = node, True
        case Prefix("not", Name() as name):
            truth = False
        case _:
            return None
    variable = variables.get(name.text)
    if not (variable and (truths := variable.truths)):
        return None
    state = variable.states[truths.index(truth)]
    return Comparison("=", name, Name(state, True, node.span), node.span)
