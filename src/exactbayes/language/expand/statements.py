"""Makes many statements of one, so that later passes meet only the simple forms.

What comes of one statement keeps that statement's place. So a span says where a thing was written,
and never which thing it is.
"""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from exactbayes.base.errors import Error, ModelError, ParseError
from exactbayes.base.text import member_name
from exactbayes.language.expand.indices import Indices
from exactbayes.language.expand.substitution import Families, Substitution
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.nodes import Call, Entries, Indexed, Name, StateList, StateRange
from exactbayes.language.syntax.statements import (
    Declare,
    Define,
    DrawStatement,
    Line,
    Param,
    QueryStatement,
    Repeated,
    Statement,
)
from exactbayes.numbers.arithmetic import Number

# A line with one pair of brackets, no range and only these signs has nothing to expand.
_PLAIN_LINE = re.compile(r"[PN]\([\w =|,]*\) *=(?!.*(?:\.\.|for))[\w ./%{}:,-]*")


class ExpandedStatements(NamedTuple):
    """`shaping` holds the parameters that decide which variables there are."""

    statements: list[Statement]
    families: Families
    shaping: set[str]


def expand(written: Sequence[Statement], values: Mapping[str, Number]) -> ExpandedStatements:
    """`values` replace those that the parameters are declared with."""
    expansion = _Expansion(written, values)
    found: list[Statement] = []
    for statement in written:
        try:
            found += list(expansion.simple(statement))
        except Error as error:
            found.append(statements.Unreadable(error.at(statement.span), statement.span))
    return ExpandedStatements(found, expansion.families, expansion.indices.shaping)


class _Expansion:
    def __init__(self, written: Sequence[Statement], values: Mapping[str, Number]) -> None:
        self.families: dict[str, list[str]] = {}
        self._parameters: dict[str, Number | None] = {}
        self._variables: set[str] = set()
        self._states: dict[str, Container[str]] = {}
        self.indices = Indices(self._parameters, self._variables, self._states.get)
        self._plain = Substitution(self.indices, self.families)
        for statement in written:
            for name in statement.names if isinstance(statement, Param) else ():
                if isinstance(name, Name):
                    self._parameters[name.text] = values.get(name.text, self._constant(statement))
        # A family may be used before it is declared. Faults wait for the second pass.
        survey = Indices(self._parameters, (), self._states.get)
        for statement in written:
            with suppress(Error):
                self._survey(statement, Substitution(survey, {}))

    def _constant(self, statement: Any) -> Number | None:
        with suppress(Error):
            if statement.value and not (statement.is_prior or any(nodes.names_in(statement.value))):
                found: Number = self.indices.value(statement.value, {})
                return found
        return None

    def _survey(self, statement: Statement, turn: Substitution) -> None:
        if isinstance(statement, Repeated):
            if isinstance(statement.statement, Declare | Define | DrawStatement):
                for inner in turn.each(statement.loops, ()):
                    self._survey(statement.statement, inner)
        elif isinstance(statement, Declare | Define | DrawStatement):
            listings = statement[2:4] if isinstance(statement, Declare | DrawStatement) else ()
            words = frozenset(state.text for own in listings for state in _listed(own))
            for name in (statement.name,) if isinstance(statement, Define) else statement.names:
                members = [own.text for own in _declared(statement, name, turn)]
                if members != [name.text]:
                    self.families.setdefault(name.text, []).extend(members)
                self._variables.update(members)
                self._states[name.text] = words

    def simple(self, statement: Statement, turn: Substitution | None = None) -> Iterator[Statement]:
        if isinstance(statement, QueryStatement | statements.Unreadable):
            yield statement
        elif isinstance(statement, Repeated):
            for inner in self._plain.each(statement.loops, statement.statement):
                yield from self.simple(statement.statement, inner)
        elif isinstance(statement, Line):
            yield from self._line(statement, turn)
        else:
            yield from self._other(statement, turn or self._plain)

    def _line(self, line: Line, turn: Substitution | None) -> Iterator[Statement]:
        target, value, span, _ = line
        subjects = target.arguments
        is_family = len(subjects) == 1 and isinstance(subjects[0], Name | Indexed)
        if turn or self.families or not _PLAIN_LINE.fullmatch(span.text):
            turn = turn or self._plain
            line = Line(turn.of(target), turn.value(value), turn.of(span))
        if is_family or (isinstance(value, Name) and value.is_word("uniform") and subjects):
            for subject in line.target.arguments:
                yield line._replace(target=line.target._replace(arguments=(subject,)))
        else:
            yield line

    def _other(self, statement: Statement, turn: Substitution) -> Iterator[Statement]:
        span = turn.of(statement.span)
        match statement:
            case Declare(role, names, domain, None) if turn is self._plain and Indexed not in map(
                type, names
            ):
                domain = turn.of(domain)
                yield from (Declare(role, (name,), domain, None, span) for name in names)
            case Declare(role, names, domain, distribution):
                domain, distribution = turn.of(domain), turn.value(distribution)
                for name in (own for listed in names for own in _declared(statement, listed, turn)):
                    yield Declare(role, (name,), domain, None, span)
                    if distribution:
                        target = Call(Name("P", False, name.span), (name,), (), (), name.span)
                        yield Line(target, distribution, span, is_open=True)
            case Param(names, value, is_prior, choices):
                fields = turn.value(value), is_prior, turn.of(choices), span
                yield from (Param((name,), *fields) for name in turn.spliced(names))
            case statements.Smooth(names, amount):
                amount = turn.value(amount)
                yield from (statements.Smooth((n,), amount, span) for n in turn.spliced(names))
            case Define(name, expression):
                yield Define(turn.of(name), turn.value(expression), span)
            case DrawStatement(names, count, urn, replaces):
                members = [own for name in names for own in _declared(statement, name, turn)]
                yield DrawStatement(
                    tuple(members), turn.value(count), _lots(urn, turn), replaces, span
                )
            case statements.IndependenceStatement(groups, given, is_mutual):
                lists = [turn.spliced(group) for group in groups]
                lists = [(name,) for own in lists for name in own] if is_mutual else lists
                if len(lists) < 2:
                    hint = "write `assume A, B independent` or `assume A independent of B`"
                    message = "independence needs two variables or more"
                    raise ParseError(message, groups[0][0].span, hint)
                yield statements.IndependenceStatement(
                    tuple(lists), turn.spliced(given), is_mutual, span
                )
            case statements.Disjoint(names):
                yield statements.Disjoint(turn.spliced(names), span)
            case statements.Depends(names, parents):
                yield statements.Depends(turn.spliced(names), turn.spliced(parents), span)
            case statements.Data() | statements.AnyData():
                yield statement
            case _:
                yield turn.of(statement)


def _declared(statement: Statement, name: Name | Indexed, turn: Substitution) -> list[Name]:
    """The variables that one name of a statement declares."""
    if isinstance(statement, DrawStatement) and statement.size:
        base, lots = turn.of(name), _lots(statement.urn, turn).entries
        return [base._replace(text=member_name(base.text, [state.text])) for state, _ in lots]
    return turn.members(name) if isinstance(name, Indexed) else [turn.of(name)]


def _lots(urn: Any, turn: Substitution) -> Entries:
    """An urn as states with counts."""
    if isinstance(urn, StateList | StateRange):
        one = nodes.Literal(Fraction(1), "1", turn.of(urn.span))
        urn = Entries(tuple((state, one) for state in turn.states(urn)), one.span)
    elif isinstance(urn, Entries):
        urn = turn.of(urn)
    if not (isinstance(urn, Entries) and urn.entries):
        hint = "write its states, as 1..6 or {a, b}, or states with counts, as {red: 4, blue: 3}"
        raise ModelError("this is no urn", urn.span, hint)
    return urn


def _listed(node: object) -> Sequence[Name]:
    if isinstance(node, Entries):
        return [state for state, _ in node.entries if isinstance(state, Name)]
    return node.states if isinstance(node, StateList) else ()
