"""Lowers a query on endless families to one on a finite network.

The steps that the query needs are listed, up to a last one. What it asks about the steps after that
becomes a few more variables, whose tables are `ChainOutput`s.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

from exactbayes.base.errors import Error, QueryError, Span
from exactbayes.base.text import listed
from exactbayes.language.expand import endless_folds
from exactbayes.language.expand.horizon import ended, whole_family_error
from exactbayes.language.expand.steps import (
    StepFinder,
    endless_loop,
    is_endless,
    parts_within,
    uses_outside_indices,
)
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.resolve.arithmetic import Arithmetic
from exactbayes.language.resolve.events import Events
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.resolve.starts import with_unknown_starts
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Call, Comprehension, Indexed, Name
from exactbayes.language.syntax.phrases import quotation
from exactbayes.model.chains.outputs import ChainOutput, Monitor, Snapshot, Summary
from exactbayes.model.chains.rules import Rule
from exactbayes.model.core.expressions import variables_in
from exactbayes.model.core.functions import QUERIES
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import Series, Timeline
from exactbayes.model.network.variable import COUNT, REAL, Variable
from exactbayes.model.recompiler import Unroller
from exactbayes.numbers.arithmetic import Values, exact_text

# The step that `long_run` gives its index. No one writes a step near it.
_LATE = 10**40
# These ask about the arrows or about every variable, so each step before must be listed.
_NEED_EVERY_STEP = ("do", "separated", "bounds", "factorization", "parameters", "independent")
_MOST_JUMPS = 4
# Past this step, a jump is taken even if many things are carried.
_FAR = 200


def lowered(
    expression: nodes.Expression,
    new_substitution: Callable[[Network], Substitution],
    network: Network,
    unroller: Unroller,
    values: Values,
) -> tuple[nodes.Expression, Substitution, Network]:
    """A query's expression expanded, the substitution that did so, and the network that it needs."""
    timeline = network.shape.timeline
    assert timeline
    expression = _with_definitions(expression, timeline.definitions)
    needs = _Needs(timeline)
    substitution = new_substitution(network)
    substitution.step_reader = needs
    substitution.value(expression)
    lowering = _Lowering(needs, network, unroller, values)
    substitution = new_substitution(lowering.network)
    substitution.step_reader = lowering
    expanded = substitution.value(expression)
    _refuse_compared_totals(expanded, lowering.totals)
    network = lowering.network.extended(lowering.outputs.values())
    if needs.late:
        expanded, network = with_unknown_starts(expanded, network, unroller, values)
    return expanded, substitution, network


def _with_definitions(
    node: Any, definitions: Mapping[str, Any], outer: tuple[str, ...] = ()
) -> Any:
    """A node with each definition that is about all the steps put in place of its name."""
    if not definitions or not isinstance(node, tuple) or isinstance(node, Span | nodes.Literal):
        return node
    match node:
        case nodes.Comparison("=", Name(text) as name, Name("true" | "false" as truth)) if (
            text in definitions
        ):
            event = _with_definitions(name, definitions, outer)
            return (
                nodes.Group((event,), node.span)
                if truth == "true"
                else nodes.Prefix("not", event, node.span)
            )
        case Name(text) if text in outer:
            raise QueryError(f"the definition of {text} goes round in a circle", node.span)
        case Name(text) if text in definitions:
            inner = _with_definitions(definitions[text], definitions, (*outer, text))
            return nodes.Group((inner,), node.span)
    return tuple.__new__(type(node), [_with_definitions(part, definitions, outer) for part in node])


class _Fold(NamedTuple):
    """An endless fold: its loop, its first index, and the steps that each item names."""

    item: Comprehension
    loop: nodes.Loop
    start: int
    lead: int
    span: int
    anchors: frozenset[int]


class _Reader:
    """What both passes over a query do with its endless loops and its `long_run`."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    def member(self, name: str) -> str:
        """The name that stands for a member of a family."""
        return name

    def fold(self, call: Call, fold: _Fold, substitution: Substitution) -> nodes.Expression:
        raise NotImplementedError

    def refuse_whole(self, node: Name | Indexed) -> None:
        if node.text in self.timeline.axes and (isinstance(node, Name) or is_endless(node)):
            raise whole_family_error(node)

    def call(self, call: Call, substitution: Substitution) -> nodes.Expression | None:
        """What a call becomes, or None if it is an ordinary one."""
        if call.function.text == "long_run":
            self.index = self._free_index(call, substitution)
            late, span = substitution.with_index(self.index, _LATE), substitution.apply(call.span)
            query = late.apply(call.arguments[0])._replace(span=span)
            return call._replace(arguments=(query,), span=span)
        for item in call.arguments:
            if isinstance(item, Comprehension) and (loop := endless_loop(item.loops)):
                return self.fold(call, self._as_fold(call, item, loop, substitution), substitution)
        return None

    def _as_fold(
        self, call: Call, item: Comprehension, loop: nodes.Loop, outer: Substitution
    ) -> _Fold:
        function, index = call.function.text, loop.name.text
        for inner in parts_within(item.body):
            if is_endless(inner) or (isinstance(inner, Call) and inner.function.text in QUERIES):
                hint = "give the inner loop an upper end, or ask the inner query by itself"
                raise QueryError("this cannot stand within an endless loop", inner.span, hint)
        if function not in endless_folds.FOLDS:
            hint = f"the functions of an endless loop are {listed(endless_folds.FOLDS)}"
            if function in ("max", "min"):
                hint = f"ask whether a value is ever passed, as in any(X[{index}] >= 5 for {index} in 0..)"
            raise QueryError(f"`{function}` needs a loop with an upper end", loop.span, hint)
        if len(call.arguments) > 1 or len(item.loops) > 1 or loop.condition or call.given:
            hint = (
                f"write {function}(... for {index} in 0..), with any other loop or test inside it"
            )
            raise QueryError("an endless loop stands alone, with no `if`", call.span, hint)
        steps = StepFinder(outer.indices, self.timeline.axes).relative(
            item.body, (), index, outer.bound
        )
        if steps.is_irregular:
            hint = f"write each index as {index}, {index}-1, {index}+1 and so on"
            raise QueryError(f"these steps do not move along with {index}", item.body.span, hint)
        start, _ = outer.indices.ends(ended(loop.states, 0), outer.bound)
        return _Fold(item, loop, start, steps.lead, steps.span, steps.fixed)

    def _free_index(self, call: Any, substitution: Substitution) -> str:
        parts = list(parts_within(call))
        looped = {part.name.text for part in parts if isinstance(part, nodes.Loop)}
        members = (p for p in parts if isinstance(p, Indexed) and p.text in self.timeline.axes)
        steps = (member.indices[self.timeline.axes[member.text] :][:1] for member in members)
        names = {n.text for step in steps for n in parts_within(step) if type(n) is Name}
        free = sorted(
            names - looped - substitution.bound.keys() - substitution.indices.values.keys()
        )
        is_query = [type(a) is Call and a.function.text in QUERIES for a in call.arguments]
        if len(free) != 1 or is_query != [True] or call.given:
            hint = "write one such as `long_run P(X[t]=a)`, with no `for` for t"
            raise QueryError("`long_run` takes a query with one free index", call.span, hint)
        unlooped = _without_loops_on(call, free[0])
        if use := uses_outside_indices(unlooped, free[0]):
            raise QueryError(f"in `long_run`, {free[0]} stands only in an index", use)
        return free[0]


def _without_loops_on(node: Any, index: str) -> Any:
    if isinstance(node, Comprehension) and any(loop.name.text == index for loop in node.loops):
        return ()
    if not isinstance(node, tuple) or isinstance(node, Span | Name | nodes.Literal):
        return node
    return tuple.__new__(type(node), [_without_loops_on(part, index) for part in node])


class _Needs(_Reader):
    """The first pass, which finds the steps that a query names and the folds that it has."""

    def __init__(self, timeline: Timeline) -> None:
        super().__init__(timeline)
        self.steps: dict[int, set[Series]] = {}
        self.late: set[Series] = set()
        self.folds: list[_Fold] = []
        self.needs_every_step = False

    def member(self, name: str) -> str:
        if place := self.timeline.place_of(name):
            series, step = place
            (self.late if step > _LATE // 2 else self.steps.setdefault(step, set())).add(series)
        return name

    def call(self, call: Call, substitution: Substitution) -> nodes.Expression | None:
        has_star = nodes.Everything in map(type, call.arguments)
        self.needs_every_step |= has_star or call.function.text in _NEED_EVERY_STEP
        return super().call(call, substitution)

    def fold(self, call: Call, fold: _Fold, substitution: Substitution) -> nodes.Expression:
        self.folds.append(fold)
        return nodes.Group((), call.span)


class _Lowering(_Reader):
    """The second pass, which has the `network` with the listed steps, and gathers the `outputs`."""

    def __init__(self, needs: _Needs, network: Network, unroller: Unroller, values: Values) -> None:
        timeline = needs.timeline
        super().__init__(timeline)
        self._unroller, self._values = unroller, values
        self.outputs: dict[str, ChainOutput] = {}
        self.totals: set[str] = set()
        self._monitors: dict[object, Monitor] = {}
        self._depth = max([timeline.lookback, *(fold.span for fold in needs.folds)])
        anchors = [step for fold in needs.folds for step in fold.anchors]
        anchors += [] if timeline.anchor is None else [timeline.anchor]
        clear = (anchor + self._depth + 1 for anchor in anchors)
        starts = (fold.start + fold.lead for fold in needs.folds if fold.span)
        self._rule_step = max([timeline.rule_step, *clear, *starts])
        self._has_jumps = self._can_jump(needs, network)
        listed_steps = [s for s in needs.steps if not self._has_jumps or s <= timeline.horizon]
        carried = needs.late.union(*needs.steps.values()) if self._has_jumps else needs.late
        is_too_early = any(s.at(self._rule_step - 1) not in network.variables for s in carried)
        self.last_step = max(
            self._rule_step - (not is_too_early),
            *(fold.start + fold.lead - 1 for fold in needs.folds),
            *listed_steps,
            self._rule_step - 1,
        )
        is_listed = self.last_step <= timeline.horizon
        self.network = network if is_listed else unroller.unrolled(self.last_step)

    @cached_property
    def _rule(self) -> Rule:
        return self._unroller.rule(self._rule_step, self._depth)

    def _can_jump(self, needs: _Needs, network: Network) -> bool:
        """Whether the steps past the horizon are better reached by a power of the chain's matrix."""
        far = {step: series for step, series in needs.steps.items() if step > self.timeline.horizon}
        if not 0 < len(far) <= _MOST_JUMPS or needs.folds or needs.late or needs.needs_every_step:
            return False
        try:
            part = self._rule.part_for((), set().union(*far.values()))
        except (Error, KeyError):
            return False
        is_simple = len(part.slots) < 3 or max(far) > _FAR
        return is_simple and self._unroller.is_listable(self._rule, part)

    def member(self, name: str) -> str:
        series, step = self.timeline.place_of(name) or (None, 0)
        is_late = step > _LATE // 2
        if series is None or not (is_late or (self._has_jumps and step > self.last_step)):
            return name
        if series.at(self._rule_step) not in self._rule.network.variables:
            return name
        if is_late:
            step -= _LATE
            name = series.at(f"{self.index}{step:+}" if step else self.index)
        if name not in self.outputs:
            self._add_snapshot(name, Snapshot(series, step, is_late))
        return name

    def _add_snapshot(self, name: str, snapshot: Snapshot) -> None:
        model, parents = self._rule.member(snapshot.series), self._parents((), [snapshot.series])
        variable = Variable(name, model.states, "variable", model.span, model.cuts)
        variable.labels = model.labels
        table = ChainOutput(variable, parents, model.span, self._rule, self.last_step, snapshot)
        if model.is_numeric:
            labels = self._unroller.values_reached(self.network, table, self._values)
            table.variable = Variable(name, map(exact_text, labels), "define", model.span)
            table.variable.labels = tuple(labels)
        self.outputs[name] = table

    def _parents(self, read: Any, carried: Any = ()) -> list[Variable]:
        """The variables of the last listed step, and before, that the chain starts from."""
        slots = self._rule.part_for(read, carried).slots
        return [self.network.variables[slot.before(self.last_step + 1)] for slot in slots]

    def fold(self, call: Call, fold: _Fold, substitution: Substitution) -> nodes.Expression:
        index, body, span = fold.loop.name.text, fold.item.body, substitution.apply(call.span)
        following = self.last_step - fold.lead + 1
        loop = fold.loop._replace(states=ended(fold.loop.states, following - 1))
        inner = substitution
        items = [(each.bound[index], each.value(body)) for each in inner.each([loop], body)]
        read, discount = endless_folds.monitored(call.function.text, body, index)
        discount = discount and inner.value(discount)
        key = call.function.text == "all", body.span.text, following, *sorted(inner.bound.items())
        if key not in self._monitors:
            at_rule = inner.with_index(index, self._rule_step - fold.lead).value(read)
            term = quotation(inner.apply(body.span))
            self._monitors[key] = self._monitor(call, at_rule, discount, term, index, following)
        output = partial(self._summary, self._monitors[key], span)
        shell = call._replace(span=span)
        return endless_folds.joined_to_the_rest(shell, items, following, discount, output)  # type: ignore[arg-type]

    def _monitor(self, call: Call, read: Any, discount: Any, *naming: Any) -> Monitor:
        network = self._rule.network
        scope = Scope(network.variables, network.parameters, {}, network.shape.families)
        events = Events(scope, "definition")
        expression = events.resolve(read) if call.function.text == "sum" else events.event(read)
        return Monitor(expression, *naming, discount and Arithmetic(scope).resolve(discount))  # type: ignore[call-arg]

    def _summary(self, monitor: Monitor, span: Span, kind: Any) -> Name:
        number = [*self._monitors.values()].index(monitor) + 1
        name = f"the later {kind} of {monitor.term} ({number})"
        if name not in self.outputs:
            if kind in ("happens", "recurs"):
                variable = Variable(name, ("true", "false"), "link", span)
            else:
                variable = Variable(name, (), "link", span, kind=REAL if kind == "total" else COUNT)
            parents = self._parents(variables_in([monitor.expression]))
            summary = Summary(kind, monitor)
            self.outputs[name] = ChainOutput(
                variable, parents, span, self._rule, self.last_step, summary
            )
            self.totals.update([name] if kind == "total" else [])
        return Name(name, True, span)


def _refuse_compared_totals(node: Any, totals: set[str], comparison: Span | None = None) -> None:
    """Refuse a total within a comparison, unless a query stands between them."""
    if not totals or not isinstance(node, tuple) or isinstance(node, Span | nodes.Literal):
        return
    if type(node) is Name and node.text in totals and comparison:
        hint = "ask for its mean, with E(...), or give the loop an upper end"
        raise QueryError("the sum over an endless loop cannot be compared", comparison, hint)
    if isinstance(node, nodes.Comparison | nodes.Member):
        comparison = node.span
    elif isinstance(node, Call) and node.function.text in QUERIES:
        comparison = None
    for part in node:
        _refuse_compared_totals(part, totals, comparison)
