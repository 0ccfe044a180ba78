"""Lets the steps before a rule's step take any number, so that the rule serves every value.

A member's states are those that it can have at its own step. Where they grow from step to step, as
a walk's do, no step's table has a row for all the values that come later.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from exactbayes.base.errors import Span
from exactbayes.language.syntax.nodes import Call, Comparison, Literal, Name
from exactbayes.language.syntax.statements import Declare, Define, Line, Statement
from exactbayes.model.network.network import Network


def loose_members(network: Network, step: int, depth: int) -> dict[str, bool]:
    """The members to loosen, each with whether it is whole. It is none if no states grow."""
    timeline = network.shape.timeline
    assert timeline
    numeric, is_growing = {}, False
    for name, variable in network.variables.items():
        series, at = timeline.place_of(name) or (None, step)
        later = series and network.variables.get(series.at(step))
        if later and step - depth <= at < step and str not in map(type, variable.labels):
            is_growing |= set(later.labels) != set(variable.labels) or later.kind != variable.kind
            if variable.states:
                numeric[name] = all(type(n) is int for n in (*variable.labels, *later.labels))
    return numeric if is_growing else {}


def loosened(expanded: Sequence[Statement], members: Mapping[str, bool]) -> list[Statement]:
    """Simple statements in which these members are numeric, unless their states are declared."""
    kept: list[Statement] = []
    replaced = set()
    for statement in expanded:
        match statement:
            case Define(name) | Declare(_, (name,), None) if name.text in members:
                kept += _as_numeric(name, members[name.text], statement.span)
                replaced.add(name.text)
            case _:
                kept.append(statement)
    return [s for s in kept if not _is_written_row(s, replaced)]


def _as_numeric(name: Name, is_whole: bool, span: Span) -> list[Statement]:
    """A declaration with a distribution that is never used, and only sets the variable's kind."""
    one = Literal(Fraction(1), "1", span._replace(end=span.start))
    rate = Comparison("=", Name("rate", False, span), one, span)
    function, argument = ("poisson", one) if is_whole else ("exponential", rate)
    value = Call(Name(function, False, span), (argument,), (), (), span)
    target = Call(Name("P", False, span), (name,), (), (), span)
    return [Declare("variable", (name,), None, None, span), _StandIn(target, value, span, True)]


class _StandIn(Line):
    """The line that gives a loosened member its kind."""


def _is_written_row(statement: Statement, names: set[str]) -> bool:
    if not isinstance(statement, Line) or isinstance(statement, _StandIn):
        return False
    subjects = (s.left if isinstance(s, Comparison) else s for s in statement.target.arguments)
    return any(isinstance(subject, Name) and subject.text in names for subject in subjects)
