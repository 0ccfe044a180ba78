"""Finds a model's endless families, and spells their statements out as far as a horizon."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from exactbayes.base.errors import Error, ModelError, Span
from exactbayes.language.expand.indices import Indices
from exactbayes.language.expand.steps import (
    StepFinder,
    endless_loop,
    is_endless,
    parts_within,
    uses_outside_indices,
)
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.nodes import Indexed, Loop, Name, StateRange
from exactbayes.language.syntax.statements import Declare, Define, Line, Repeated, Statement
from exactbayes.model.network.timeline import Timeline


def with_horizon(
    written: Sequence[Statement], indices: Indices, least_horizon: int | None
) -> tuple[Sequence[Statement], Timeline | None]:
    """The statements with an upper end for each endless range, and what that leaves unsaid."""
    if not (axes := dict(axis for statement in written for axis in _axes_of(statement))):
        return written, None
    survey = _Survey(written, indices, axes)
    kept: list[tuple[Statement, int]] = []
    for statement in written:
        try:
            kept += survey.read(statement)
        except Error as error:
            kept.append((statements.Unreadable(error.at(statement.span), statement.span), 0))
    timeline = survey.timeline(least_horizon)
    return [_closed(statement, timeline.horizon, lead) for statement, lead in kept], timeline


class _Survey:
    """Gathers, statement by statement, from which step on the rule stays the same."""

    def __init__(
        self, written: Sequence[Statement], indices: Indices, axes: dict[str, int]
    ) -> None:
        self._indices = indices
        self._axes = axes
        self._finder = StepFinder(indices, self._axes)
        self._regular_from: list[int] = []
        self._anchors: set[int] = set()
        self._lookback = 0
        # Where each family is declared to start, and the families that have `transitions`.
        self._starts: dict[str, int] = {}
        self._stepped: set[str] = set()
        self._time_users: dict[str, Span] = {}
        self._definitions = _definitions_of_all_steps(written)

    def timeline(self, least_horizon: int | None) -> Timeline:
        anchor = max(self._anchors, default=None)
        clear_of_anchors = [] if anchor is None else [anchor + self._lookback + 1]
        second_steps = (self._starts.get(family, 0) + 1 for family in self._stepped)
        rule_step = max([*self._regular_from, *clear_of_anchors, *second_steps], default=0)
        horizon = rule_step if least_horizon is None else max(rule_step, least_horizon)
        return Timeline(
            self._axes,
            horizon,
            rule_step,
            self._lookback,
            anchor,
            self._time_users,
            self._definitions,
        )

    def read(self, statement: Statement) -> list[tuple[Statement, int]]:
        """A statement with how far its subject is ahead of its loop, unless it waits for a query."""
        if isinstance(statement, statements.QueryStatement | statements.Unreadable):
            return [(statement, 0)]
        if isinstance(statement, Define) and statement.name.text in self._definitions:
            return []
        self._refuse_all_steps(statement)
        body, loops = statement[:2] if isinstance(statement, Repeated) else (statement, ())
        for family in filter(is_endless, parts_within(body)):
            if isinstance(family, Indexed):
                start, *others = (
                    self._start(index) for index in family.indices if is_endless(index)
                )
                if others:
                    raise ModelError("only one index can have no upper end", family.span)
                self._regular_from.append(start)
                self._starts[family.text] = start
        if isinstance(body, statements.Transitions) and body.name.text in self._axes:
            self._lookback = max(self._lookback, 1)
            self._stepped.add(body.name.text)
        if loop := endless_loop(loops):
            return [(statement, self._read_rule(body, loops, loop))]
        with suppress(Error):  # Expanding it reports that.
            self._regular_from += [step + 1 for step in self._finder.in_loops(body, loops, {})]
        return [(statement, 0)]

    def _start(self, states: StateRange) -> int:
        return self._indices.ends(states._replace(high=states.low), {})[0]

    def _read_rule(self, body: Statement, loops: Sequence[Loop], loop: Loop) -> int:
        index, subjects = loop.name.text, _subjects(body)
        steps = self._finder.relative(body, loops, index, {})
        lead = self._finder.relative(subjects, loops, index, {}).lead if subjects else steps.lead
        if steps.lead > lead:
            hint = (
                f"let it be a step later, so that it looks back, as X[{index}] - X[{index}-1] does"
            )
            raise ModelError("in an endless loop, a step cannot use a later one", body.span, hint)
        assert isinstance(loop.states, StateRange)
        self._regular_from.append(self._start(loop.states) + lead)
        self._anchors |= steps.fixed
        self._lookback = max(self._lookback, lead - min(steps.offsets, default=lead))
        use = body.span if steps.is_irregular else uses_outside_indices(body, index)
        for condition in (other.condition for other in loops if other.condition):
            use = use or self._read_filter(condition, index, lead)
        if use:
            families = (part.text for part in parts_within(subjects) if isinstance(part, Indexed))
            self._time_users |= dict.fromkeys(families, use)
        return lead

    def _read_filter(self, condition: nodes.Expression, index: str, lead: int) -> Span | None:
        """Note where a filter settles, or say where it uses the step's number for ever."""
        match condition:
            case nodes.Chain(("and" | "or", *_), parts) | nodes.Group(parts):
                uses = [self._read_filter(part, index, lead) for part in parts]
                return next(filter(None, uses), None)
            case nodes.Comparison(_, Name(text), other) | nodes.Comparison(
                _, other, Name(text)
            ) if text == index:
                with suppress(Error):
                    self._regular_from.append(int(self._indices.index(other, {})) + lead + 1)
                    return None
        return uses_outside_indices(condition, index)

    def _refuse_all_steps(self, statement: Any) -> None:
        """Refuse what is about all the steps, where the model needs it as a variable."""
        body = statement.statement if isinstance(statement, Repeated) else statement
        for part in parts_within(body):
            is_fold = isinstance(part, nodes.Comprehension) and endless_loop(part.loops)
            if is_fold or (type(part) is Name and part.text in self._definitions):
                raise ModelError(
                    "this is about all the steps, so only a query or a plain `define` can use it",
                    part.span,
                    "give the loop an upper end, or put this in the query",
                )
            is_whole = (
                is_endless(part) if isinstance(part, Indexed) else _names_one_of(part, self._axes)
            )
            if is_whole and isinstance(body, Define):
                raise whole_family_error(part)


def whole_family_error(family: Name | Indexed) -> ModelError:
    return ModelError(
        f"{family.text} has no last member, so it cannot stand for a list of them",
        family.span,
        f"name a member or a range, as in {family.text}[1..10], or write a loop, as in "
        f"count({family.text}[t]=1 for t in 1..)",
    )


def _names_one_of(node: object, families: Any) -> bool:
    return type(node) is Name and node.text in families


def _subjects(statement: Any) -> tuple[Any, ...]:
    """The members that a statement declares, or gives a table to."""
    if isinstance(statement, Define):
        return (statement.name,)
    if isinstance(statement, Line):
        return statement.target.arguments
    return statement.names if isinstance(statement, Declare | statements.Depends) else ()


def _axes_of(statement: Statement) -> Iterator[tuple[str, int]]:
    """Each endless family that a statement declares, with the place of its step."""
    body, loops = statement[:2] if isinstance(statement, Repeated) else (statement, ())
    indices = {loop.name.text for loop in loops if is_endless(loop)}
    for name in _subjects(body) if isinstance(body, Declare | Define) else ():
        for axis, index in enumerate(name.indices if isinstance(name, Indexed) else ()):
            if is_endless(index) or any(_names_one_of(p, indices) for p in parts_within(index)):
                yield name.text, axis


def _definitions_of_all_steps(written: Sequence[Statement]) -> dict[str, nodes.Expression]:
    """The definitions that hold an endless loop, or use one that does."""
    plain = {
        s.name.text: s.expression for s in written if isinstance(s, Define) and type(s.name) is Name
    }
    found: dict[str, nodes.Expression] = {}

    def is_endless_part(part: object) -> bool:
        return (isinstance(part, Loop) and is_endless(part)) or _names_one_of(part, found)

    while more := {
        name: expression
        for name, expression in plain.items()
        if name not in found and any(map(is_endless_part, parts_within(expression)))
    }:
        found |= more
    return found


def _closed(statement: Any, horizon: int, lead: int) -> Any:
    """A statement whose endless families end at the horizon, and whose endless loop gets there."""
    if isinstance(statement, statements.QueryStatement | statements.Unreadable):
        return statement
    if isinstance(statement, Repeated):
        loops = tuple(
            loop._replace(states=ended(loop.states, horizon - lead)) if is_endless(loop) else loop
            for loop in statement.loops
        )
        return Repeated(_closed(statement.statement, horizon, 0), loops, statement.span)
    if isinstance(statement, Indexed):
        ranges = (
            ended(index, horizon) if is_endless(index) else index for index in statement.indices
        )
        return statement._replace(indices=tuple(ranges))
    if not isinstance(statement, tuple) or isinstance(statement, Span | Name | nodes.Literal):
        return statement
    return tuple.__new__(type(statement), [_closed(part, horizon, 0) for part in statement])


def ended(states: Any, last: int) -> StateRange:
    """An endless range, with an upper end."""
    return StateRange(
        states.low, nodes.Literal(Fraction(last), str(last), states.span), states.span
    )
