"""Finds a model's endless families, and spells their statements out as far as a horizon."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from exactbayes.base.errors import Error, ModelError, Span, UnknownNameError
from exactbayes.base.text import name_text, suggestion
from exactbayes.language.expand.endless_definitions import endless_definitions, uses_of
from exactbayes.language.expand.indices import Indices
from exactbayes.language.expand.steps import (
    LATE,
    StepFinder,
    ended,
    endless_loop,
    is_endless,
    is_endless_item,
    use_of,
    whole_family_error,
)
from exactbayes.language.expand.transitions import is_plain_cell, without_plain_cells
from exactbayes.language.syntax import nodes, statements
from exactbayes.language.syntax.nodes import (
    Indexed,
    Loop,
    Name,
    StateRange,
    parts_within,
    rewritten,
)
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
        bodies = [_body_and_loops(statement)[0] for statement in written]
        declarations = tuple(body for body in bodies if isinstance(body, Declare))
        lists = (part for part in parts_within(declarations) if isinstance(part, nodes.StateList))
        self._states = {state.text for each in lists for state in each.states}
        self._definitions = endless_definitions(written, self._states)
        naming = (body for body in bodies if isinstance(body, Declare | Define))
        self._others = tuple(
            b for b in bodies if not isinstance(b, Define | statements.QueryStatement)
        )
        self._names = Counter(name.text for body in naming for name in _subjects(body))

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
            {name: statement.expression for name, statement in self._definitions.items()},
        )

    def read(self, statement: Statement) -> list[tuple[Statement, int]]:
        """A statement with its subject's lead on its loop, unless it is put in each query."""
        if isinstance(statement, statements.QueryStatement | statements.Unreadable):
            return [(statement, 0)]
        if (
            isinstance(statement, Define)
            and self._definitions.get(statement.name.text) is statement
        ):
            self._check_definition(statement)
            return []
        body, loops = _body_and_loops(statement)
        if isinstance(body, Declare | Define) and any(
            name.text in self._definitions for name in _subjects(body)
        ):
            return []  # The endless definition of that name reports the clash.
        if isinstance(body, statements.Transitions):
            body = without_plain_cells(body)
        self._refuse_all_steps(body)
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

    def _check_definition(self, definition: Define) -> None:
        """Raise what can be seen to be wrong with an endless definition before a query uses it."""
        name = definition.name
        if self._names[name.text] > 1 or name.text in self._indices.values:
            message = f"{name_text(name.text)} is declared twice"
            raise ModelError(message, name.span, "remove one, or rename it")
        others = (p.text for p in parts_within(self._others) if isinstance(p, Name | Indexed))
        known = {*self._names, *others}
        for part in parts_within(definition.expression):
            if isinstance(part, Indexed) and part.text not in known:
                hint = suggestion(part.text, list(self._axes), "endless families")
                raise UnknownNameError(
                    f"there is no family {name_text(part.text)}", part.span, hint
                )

    def _start(self, states: StateRange) -> int:
        return self._indices.ends(states._replace(high=states.low), {})[0]

    def _read_rule(self, body: Statement, loops: Sequence[Loop], loop: Loop) -> int:
        index, subjects = loop.name.text, _subjects(body)
        steps = self._finder.relative(body, loops, index, {})
        lead = self._finder.relative(subjects, loops, index, {}).lead if subjects else steps.lead
        if steps.lead > lead or (steps.is_irregular and self._runs_ahead(body, loops, loop)):
            hint = (
                f"let it be a step later, so that it looks back, as X[{index}] - X[{index}-1] does"
            )
            raise ModelError("in an endless loop, a step cannot use a later one", body.span, hint)
        assert isinstance(loop.states, StateRange)
        self._regular_from.append(self._start(loop.states) + lead)
        self._anchors |= steps.fixed
        self._lookback = max(self._lookback, lead - min(steps.offsets, default=lead))
        inner = [other._replace(condition=None) for other in loops if other is not loop]
        use = body.span if steps.is_irregular else self._finder.use_in_loops(body, inner, {index})
        for condition in (other.condition for other in loops if other.condition):
            use = self._read_filter(condition, index, lead) or use
        if use:
            families = (part.text for part in parts_within(subjects) if isinstance(part, Indexed))
            self._time_users |= dict.fromkeys(families, use)
        return lead

    def _runs_ahead(self, body: Statement, loops: Sequence[Loop], loop: Loop) -> bool:
        """Whether a rule comes to use steps past its subject's, as X[t] = W[2 * t] does."""
        others, bound = [other for other in loops if other is not loop], {loop.name.text: LATE}
        with suppress(Error):
            subjects = self._finder.in_loops(_subjects(body), others, bound)
            used = self._finder.in_loops(body, others, bound)
            return bool(subjects) and max(used) > max(subjects)
        return False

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
        return use_of(condition, {index})

    def _refuse_all_steps(self, body: Statement) -> None:
        """Refuse what is about all the steps, where the model needs it as a variable."""
        folds = filter(is_endless_item, parts_within(body))
        uses = uses_of(body, self._definitions.keys() - self._states, ())
        for span in [item.span for item in folds] + [name.span for name in uses]:
            raise ModelError(
                "this is about all the steps, so only a query or a plain `define` can use it",
                span,
                "give the loop an upper end, or put this in the query",
            )
        if isinstance(body, Define):
            ranges = (p for p in parts_within(body) if isinstance(p, Indexed) and is_endless(p))
            families: list[Name | Indexed] = [*ranges]
            families += uses_of(body.expression, self._axes, self._states)
            for family in families:
                raise whole_family_error(family)


def _body_and_loops(statement: Statement) -> tuple[Statement, Sequence[Loop]]:
    if isinstance(statement, Repeated):
        return statement.statement, statement.loops
    return statement, ()


def _subjects(statement: Statement) -> tuple[Name | Indexed, ...]:
    """The variables that a statement declares, or gives a table to."""
    if isinstance(statement, Define):
        return (statement.name,)
    if isinstance(statement, Line):
        return tuple(p for p in parts_within(statement.target.arguments) if isinstance(p, Indexed))
    return tuple(statement.names) if isinstance(statement, Declare | statements.Depends) else ()


def _axes_of(statement: Statement) -> Iterator[tuple[str, int]]:
    """Each endless family that a statement declares, with the place of its step."""
    body, loops = _body_and_loops(statement)
    indices = {loop.name.text for loop in loops if is_endless(loop)}
    for name in _subjects(body) if isinstance(body, Declare | Define) else ():
        for axis, index in enumerate(name.indices if isinstance(name, Indexed) else ()):
            if is_endless(index) or use_of(index, indices):
                yield name.text, axis


def _closed(statement: Statement, horizon: int, lead: int) -> Statement:
    """A statement whose endless families end at the horizon, and whose endless loop gets there."""

    def closed(node: object) -> object:
        if isinstance(node, statements.QueryStatement | statements.Unreadable):
            return node
        if is_plain_cell(node):
            return node
        if isinstance(node, Loop) and is_endless(node):
            return node._replace(states=ended(node.states, horizon - lead))
        if isinstance(node, Indexed):
            indices = (ended(i, horizon) if is_endless(i) else i for i in node.indices)
            return node._replace(indices=tuple(indices))
        return None

    return rewritten(statement, closed)
