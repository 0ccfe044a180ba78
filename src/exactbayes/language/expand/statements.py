"""Makes many statements of one, so that later passes meet only the simple forms.

What comes of one statement keeps that statement's place. So a span says where a thing was written,
and never which thing it is.
"""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import repeat
from typing import Any, NamedTuple

from exactbayes.base.errors import Error, ModelError, ParseError, Span
from exactbayes.base.text import member_name
from exactbayes.language.expand.densities import densities
from exactbayes.language.expand.indices import Indices, as_numbers
from exactbayes.language.expand.substitution import Families, Substitution, may_expand
from exactbayes.language.expand.transitions import tables_of
from exactbayes.language.expand.words import stated_words, without_words
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.nodes import Call, Entries, Indexed, Name, StateList, StateRange
from exactbayes.language.syntax.scanner import words_in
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
from exactbayes.model.core.functions import PI
from exactbayes.model.network.timeline import NO_UNROLLING, Timeline, Unrolling
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number

# Two dots that no number or bracket follows. A model that has none has no endless family.
_OPEN_RANGE = re.compile(r"[.．]{2}(?!\s*[0-9(])")


class ExpandedStatements(NamedTuple):
    """A model's statements in their simple forms, and the members of each family.

    `shaping` holds the parameters that decide which variables there are. The `timeline` describes
    the families that have no last member, if there are any. `words` holds the parameters that
    are words.
    """

    statements: list[Statement]
    families: Families
    shaping: set[str]
    timeline: Timeline | None = None
    words: Mapping[str, str] = {}


def expand(
    written: Sequence[Statement],
    values: Mapping[str, Number],
    unrolling: Unrolling = NO_UNROLLING,
    known: Sequence[Variable] = (),
) -> ExpandedStatements:
    """Unroll loops and families. A statement that fails becomes `Unreadable`.

    `values` replace those that the parameters are declared with. The `known` variables are
    declared elsewhere, in network files.
    """
    words = stated_words(written)
    written = without_words(written, words)
    expansion, timeline = _Expansion(written, values, known), None
    if any(_OPEN_RANGE.search(statement.span.text) for statement in written):
        from exactbayes.language.expand.horizon import with_horizon

        written, timeline = with_horizon(written, expansion.indices, unrolling.horizon)
        expansion.step_axes = timeline.axes if timeline else {}
    expansion.survey(written)
    expanded: list[Statement] = []
    for statement in written:
        try:
            expanded += list(expansion.simple(statement))
        except Error as error:
            expanded.append(statements.Unreadable(error.at(statement.span), statement.span))
    if unrolling.loose_members:
        from exactbayes.language.expand.loosening import loosened

        expanded = loosened(expanded, unrolling.loose_members)
    return ExpandedStatements(
        expanded, expansion.families, expansion.indices.shaping, timeline, words
    )


class _Expansion:
    """The expansion of one model: a survey of its names, and then each statement in turn."""

    def __init__(
        self, written: Sequence[Statement], values: Mapping[str, Number], known: Sequence[Variable]
    ) -> None:
        self.families: dict[str, list[str]] = {}
        self._parameters: dict[str, Number | None] = {}
        self._variables: set[str] = {variable.name for variable in known}
        self._states: dict[str, Container[str]] = {v.name: v.places for v in known}
        self.indices = Indices(self._parameters, self._variables, self._states.get)
        self._plain = Substitution(self.indices, self.families)
        for statement in written:
            if not isinstance(statement, Param):
                continue
            for name in statement.names:
                if isinstance(name, Name):
                    self._parameters[name.text] = values.get(name.text, self._constant(statement))
        self._has_includes = statements.Include in map(type, written)
        self.step_axes: Mapping[str, int] = {}
        unread = (s.span.text for s in written if isinstance(s, statements.Unreadable))
        self._unread = {word for text in unread for word in words_in(text)}

    def survey(self, written: Sequence[Statement]) -> None:
        """Find the families, which may be used before they are declared. Faults wait."""
        substitution = Substitution(Indices(self._parameters, (), self._states.get), {})
        for statement in written:
            if not isinstance(statement, Line):
                with suppress(Error):
                    self._survey(statement, substitution)

    def _constant(self, statement: Any) -> Number | None:
        if not statement.value or statement.is_prior:
            return None
        with suppress(Error):
            if all(name.is_word(PI) for name in nodes.names_in(statement.value)):
                value: Number = as_numbers([self.indices.value(statement.value, {})])[0]
                return value
        return None

    def _survey(self, statement: Statement, substitution: Substitution) -> None:
        """Record the variables, families and states that a statement declares."""
        if isinstance(statement, Repeated):
            if isinstance(statement.statement, Declare | Define | DrawStatement):
                for inner in substitution.each(statement.loops, ()):
                    self._survey(statement.statement, inner)
        elif isinstance(statement, Declare | Define | DrawStatement):
            listings = statement[2:4] if isinstance(statement, Declare | DrawStatement) else ()
            words = frozenset(state.text for listing in listings for state in _listed(listing))
            names = (statement.name,) if isinstance(statement, Define) else statement.names
            for name in names:
                members = [member.text for member in _declared(statement, name, substitution)]
                if self._gives_role(statement, members):
                    continue
                if members != [name.text]:
                    self.families.setdefault(name.text, []).extend(members)
                self._variables.update(members)
                self._states[name.text] = words

    def _gives_role(self, statement: Statement, members: Sequence[str]) -> bool:
        """Whether a statement only names included variables again, as `class X` may."""
        match statement:
            case Declare("class" | "feature", _, None, None) if self._has_includes:
                return all(name in self._variables or name in self.families for name in members)
        return False

    def simple(
        self, statement: Statement, substitution: Substitution | None = None
    ) -> Iterator[Statement]:
        """The simple statements that one stands for."""
        if isinstance(statement, QueryStatement | statements.Unreadable):
            yield statement
        elif isinstance(statement, Repeated):
            for inner in self._plain.each(statement.loops, statement.statement):
                yield from self.simple(statement.statement, inner)
        elif isinstance(statement, Line):
            yield from self._line(statement, substitution)
        elif isinstance(statement, Define) and self._is_simple(statement, substitution):
            yield statement
        else:
            yield from self._other(statement, substitution or self._plain)

    def _is_simple(self, statement: Statement, substitution: Substitution | None) -> bool:
        return not (substitution or self.families or may_expand(statement.span))

    def _line(self, line: Line, substitution: Substitution | None) -> Iterator[Statement]:
        target, value, span, _ = line
        subjects = target.arguments
        is_family = len(subjects) == 1 and isinstance(subjects[0], Name | Indexed)
        if not self._is_simple(line, substitution):
            substitution = substitution or self._plain
            line = Line(
                substitution.apply(target), substitution.value(value), substitution.apply(span)
            )
        if is_family or (isinstance(value, Name) and value.is_word("uniform") and subjects):
            for subject in line.target.arguments:
                yield line._replace(target=line.target._replace(arguments=(subject,)))
        else:
            yield line

    def _other(self, statement: Statement, substitution: Substitution) -> Iterator[Statement]:
        span = substitution.apply(statement.span)
        match statement:
            case Declare(role, names, domain, None) if (
                substitution is self._plain and Indexed not in map(type, names)
            ):
                if may_expand(span):
                    domain = substitution.apply(domain)
                yield from (Declare(role, (name,), domain, None, span) for name in names)
            case Declare():
                yield from _declaration(statement, substitution, span)
            case Param(choices=StateRange(low, high, place)) if high and _has_fraction(low, high):
                hint = "give it a step, as in `vary 0.1..0.5 by 0.1`"
                raise ModelError("a range with no step needs whole numbers", place, hint)
            case Param(names, value, is_prior, choices):
                fields = substitution.value(value), is_prior, substitution.apply(choices), span
                yield from (Param((name,), *fields) for name in substitution.spliced(names))
            case statements.Smooth(names, amount):
                amount = substitution.value(amount)
                yield from (
                    statements.Smooth((n,), amount, span) for n in substitution.spliced(names)
                )
            case Define(name, expression):
                yield Define(substitution.apply(name), substitution.value(expression), span)
            case DrawStatement(names, count, urn, replaces):
                members = [
                    member for name in names for member in _declared(statement, name, substitution)
                ]
                yield DrawStatement(
                    tuple(members),
                    substitution.value(count),
                    _urn_entries(urn, substitution),
                    replaces,
                    span,
                )
            case statements.IndependenceStatement(groups, given, is_mutual):
                lists = [substitution.spliced(group) for group in groups]
                if is_mutual:
                    lists = [(name,) for group in lists for name in group]
                if len(lists) < 2:
                    hint = "write `assume A, B independent` or `assume A independent of B`"
                    message = "independence needs two variables or more"
                    raise ParseError(message, groups[0][0].span, hint)
                yield statements.IndependenceStatement(
                    tuple(lists), substitution.spliced(given), is_mutual, span
                )
            case statements.Disjoint(names):
                yield statements.Disjoint(substitution.spliced(names), span)
            case statements.Depends(names, parents):
                yield statements.Depends(
                    substitution.spliced(names), substitution.spliced(parents), span
                )
            case statements.Transitions(name) if name.text in self._unread - self.families.keys():
                pass  # The statement that could not be read may be its declaration.
            case statements.Transitions(name):
                axis = self.step_axes.get(name.text, -1)
                yield from tables_of(statement, substitution, self.families, axis)
            case statements.Data() | statements.AnyData() | statements.Include():
                yield statement
            case _:
                yield substitution.apply(statement)


def _has_fraction(*ends: nodes.Expression) -> bool:
    return any(isinstance(end, nodes.Literal) and end.value.denominator > 1 for end in ends)


def _declaration(statement: Declare, substitution: Substitution, span: Span) -> Iterator[Statement]:
    """A `Declare` for each variable, and an open `Line` for each distribution."""
    domain, distribution = substitution.apply(statement.domain), statement.distribution
    declared = [
        (name.text, member)
        for name in statement.names
        for member in _declared(statement, name, substitution)
    ]
    groups = [declared] if statement.is_joint else [[pair] for pair in declared]
    if isinstance(distribution, Call) and distribution.function.text == "density":
        values = densities(distribution, groups, substitution)
    else:
        values = repeat(substitution.value(distribution))
    for group, value in zip(groups, values):
        names = tuple(member for _, member in group)
        yield from (Declare(statement.role, (name,), domain, None, span) for name in names)
        if value:
            place = names[0].span.to(names[-1].span)
            target = Call(Name("P", False, place), names, (), (), place)
            yield Line(target, value, span, is_open=True)


def _declared(statement: Statement, name: Name | Indexed, substitution: Substitution) -> list[Name]:
    """The variables that one name of a statement declares."""
    if isinstance(statement, DrawStatement) and statement.size:
        base, lots = substitution.apply(name), _urn_entries(statement.urn, substitution).entries
        return [base._replace(text=member_name(base.text, [state.text])) for state, _ in lots]
    return substitution.members(name) if isinstance(name, Indexed) else [substitution.apply(name)]


def _urn_entries(urn: Any, substitution: Substitution) -> Entries:
    """An urn as states with counts."""
    if isinstance(urn, StateList | StateRange):
        one = nodes.Literal(Fraction(1), "1", substitution.apply(urn.span))
        urn = Entries(tuple((state, one) for state in substitution.states(urn)), one.span)
    elif isinstance(urn, Entries):
        urn = substitution.apply(urn)
    if not (isinstance(urn, Entries) and urn.entries):
        hint = "write its states, as 1..6 or {a, b}, or states with counts, as {red: 4, blue: 3}"
        raise ModelError("this is no urn", urn.span, hint)
    return urn


def _listed(node: object) -> Sequence[Name]:
    if isinstance(node, Entries):
        return [state for state, _ in node.entries if isinstance(state, Name)]
    return node.states if isinstance(node, StateList) else ()
