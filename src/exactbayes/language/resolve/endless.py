"""Lowers a query on endless families to one on a finite network.

The steps that the query needs are listed, up to a last one. What it asks about the steps after that
becomes a few more variables, whose tables are `ChainOutput`s.
"""

from collections.abc import Callable, Iterable
from functools import cached_property, partial

from exactbayes.base import limits
from exactbayes.base.errors import Error, LimitError, QueryError, Span
from exactbayes.base.text import family_of, member_name
from exactbayes.language.expand import endless_folds
from exactbayes.language.expand.endless_definitions import with_definitions
from exactbayes.language.expand.steps import LATE, ended, is_late
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.resolve import endless_checks
from exactbayes.language.resolve.arithmetic import Arithmetic
from exactbayes.language.resolve.endless_reader import EndlessReader, Needs, WrittenFold
from exactbayes.language.resolve.events import Events
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.resolve.starts import with_unknown_starts
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Call, Name
from exactbayes.language.syntax.phrases import quotation
from exactbayes.model.chains.outputs import (
    ChainOutput,
    EndlessFold,
    Monitor,
    Snapshot,
    Summary,
    SummaryKind,
)
from exactbayes.model.chains.rules import Rule
from exactbayes.model.core.expressions import Expression, variables_in
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import Series
from exactbayes.model.network.variable import COUNT, REAL, Variable
from exactbayes.model.recompiler import Unroller
from exactbayes.numbers.arithmetic import Values, exact_text

_MOST_JUMPS = 4
# Past this step, a jump is taken even if many things are carried.
_FAR = 200
# So few steps past the rule's are quick to integrate, whatever their noise.
_NEAR = 2


def lowered(
    expression: nodes.Expression,
    new_substitution: Callable[[Network], Substitution],
    network: Network,
    unroller: Unroller,
    values: Values,
) -> tuple[nodes.Expression, Substitution, Network]:
    """A query's expression expanded, the substitution that did so, and the query's network."""
    timeline = network.shape.timeline
    assert timeline
    endless_checks.refuse_unasked(expression, timeline.definitions)
    if timeline.definitions:
        states = {state for variable in network.variables.values() for state in variable.states}
        expression = with_definitions(expression, timeline.definitions, states)
    endless_checks.refuse_misuses(expression, timeline)
    needs = Needs(timeline)
    substitution = new_substitution(network)
    substitution.step_reader = needs
    substitution.value(expression)
    values = {name: value for name, value in values.items() if name not in needs.varied}
    lowering = _Lowering(needs, network, unroller, values)
    substitution = new_substitution(lowering.network)
    substitution.step_reader = lowering
    expanded = substitution.value(expression)
    endless_checks.refuse_compared_totals(expanded, lowering.totals)
    network = lowering.network.extended(lowering.outputs.values())
    if needs.late:
        expanded, network = with_unknown_starts(expanded, network, unroller, values)
    return expanded, substitution, network


class _Lowering(EndlessReader):
    """The second pass, which has the `network` with the listed steps, and gathers the `outputs`."""

    def __init__(self, needs: Needs, network: Network, unroller: Unroller, values: Values) -> None:
        timeline = needs.timeline
        super().__init__(timeline)
        self._unroller, self._values = unroller, values
        self.outputs: dict[str, ChainOutput] = {}
        self.totals: set[str] = set()
        self._monitors: dict[object, Monitor] = {}
        self._depth = max([timeline.lookback, *(fold.steps.span for fold in needs.folds)])
        anchors = [step for fold in needs.folds for step in fold.steps.fixed]
        anchors += [] if timeline.anchor is None else [timeline.anchor]
        clear = (anchor + self._depth + 1 for anchor in anchors)
        starts = (fold.start + fold.steps.lead for fold in needs.folds if fold.steps.span)
        self._rule_step = max([timeline.rule_step, *clear, *starts])
        self._has_jumps = self._can_jump(needs)
        listed_steps = [s for s in needs.steps if not self._has_jumps or s <= timeline.horizon]
        carried = needs.late.union(*needs.steps.values()) if self._has_jumps else needs.late
        is_too_early = any(s.at(self._rule_step - 1) not in network.variables for s in carried)
        self.last_step = max(
            [
                self._rule_step - (not is_too_early),
                *(fold.start + fold.steps.lead - 1 for fold in needs.folds),
                *listed_steps,
            ]
        )
        if self.last_step > limits.EXPANSION + timeline.horizon:
            raise LimitError(
                f"this needs each of {limits.rough(self.last_step)} steps to be listed, "
                f"and the limit is {limits.EXPANSION:,}",
                help="ask about an earlier step",
            )
        is_listed = self.last_step <= timeline.horizon
        self.network = network if is_listed else unroller.unrolled(self.last_step)

    @cached_property
    def _rule(self) -> Rule:
        return self._unroller.rule(self._rule_step, self._depth)

    def _can_jump(self, needs: Needs) -> bool:
        """Whether the steps past the horizon are better reached by a power of a matrix."""
        far = {step: series for step, series in needs.steps.items() if step > self.timeline.horizon}
        if not 0 < len(far) <= _MOST_JUMPS or needs.folds or needs.late or needs.needs_every_step:
            return False
        try:
            part = self._rule.part_for((), set().union(*far.values()))
        except (Error, KeyError):
            return False
        is_simple = len(part.slots) < 3 or max(far) > _FAR
        if not is_simple or self._unroller.is_listable(self._rule, part):
            return is_simple
        # Noise that cannot be listed may still leave few values, which following the chain shows.
        shots = [Snapshot(series, step, False) for step in far for series in far[step]]
        lists_a_step = any(step >= self._rule_step for step in needs.steps if step not in far)
        if lists_a_step or max(far) <= self._rule_step + _NEAR:
            return False
        self.last_step, self.network = self._rule_step - 1, self._unroller.unrolled(self._rule_step)
        try:
            return all(
                self._rule.member(shot.series).is_numeric and self._snapshot("", shot)
                for shot in shots
            )
        except (Error, KeyError):
            return False

    def member(self, name: str) -> str:
        series, step = self.timeline.place_of(name) or (None, 0)
        is_ahead = is_late(step) or (self._has_jumps and step > self.last_step)
        name = self._as_written(name)
        if series and is_ahead and name not in self.outputs and self._has_rule(series):
            snapshot = Snapshot(series, step - LATE * is_late(step), is_late(step))
            self.outputs[name] = self._snapshot(name, snapshot)
        return name

    def _has_rule(self, series: Series) -> bool:
        return series.at(self._rule_step) in self._rule.network.variables

    def _as_written(self, name: str) -> str:
        """A member's name, with a late step counted from the index of its `long_run`."""

        def written(index: str) -> str:
            if not (index.isdecimal() and is_late(int(index))):
                return index
            offset = int(index) - LATE
            return f"{self.index}{offset:+}" if offset else f"{self.index}"

        family, indices = family_of(name)
        return member_name(family, list(map(written, indices))) if self.index and indices else name

    def _snapshot(self, name: str, snapshot: Snapshot) -> ChainOutput:
        model, parents = self._rule.member(snapshot.series), self._parents((), [snapshot.series])
        variable = Variable(
            name, model.states, "variable", model.span, model.cuts, scale=model.scale
        )
        variable.labels = model.labels
        table = ChainOutput(variable, parents, model.span, self._rule, self.last_step, snapshot)
        if model.is_numeric:
            labels = self._unroller.values_reached(self.network, table, self._values)
            table.variable = Variable(name, map(exact_text, labels), "define", model.span)
            table.variable.labels = tuple(labels)
        return table

    def _parents(self, read: Iterable[Variable], carried: Iterable[Series] = ()) -> list[Variable]:
        """The variables of the last listed step, and before, that the chain starts from."""
        slots = self._rule.part_for(read, carried).slots
        parents = [self.network.variables[slot.before(self.last_step + 1)] for slot in slots]
        for slot, parent in zip(slots, parents):
            if not parent.states:
                name = slot.series.at("t") if slot.series else slot.name
                raise QueryError(
                    f"this needs the chain to carry {name} from step to step, and that has no "
                    "list of states",
                    help=f"ask about given steps, or write the definition of {name} with `if`, so "
                    "that each branch is a number, as in `if(N[t] = 0, 0, if(N[t] = 1, 1, 2))`",
                )
        return parents

    def fold(self, call: Call, fold: WrittenFold, substitution: Substitution) -> nodes.Expression:
        index, body, span = fold.loop.name.text, fold.body, substitution.apply(call.span)
        following = self.last_step - fold.steps.lead + 1
        loop = fold.loop._replace(states=ended(fold.loop.states, following - 1))
        each = substitution.each([loop], body)
        items = [(number, inner.value(body)) for number, inner in enumerate(each, fold.start)]
        discount = fold.discount and substitution.value(fold.discount)
        function = call.function.text
        key = function == "all", body.span.text, following, *sorted(substitution.bound.items())

        def read_at(number: int, network: Network = self.network) -> Expression:
            read = substitution.with_index(index, number).value(fold.read)
            events = Events(self._scope(network), "definition")
            return events.resolve(read) if function == "sum" else events.event(read)

        if key not in self._monitors:
            network = self._rule.network
            self._monitors[key] = Monitor(
                read_at(self._rule_step - fold.steps.lead, network),
                quotation(substitution.apply(body.span)),
                index,
                following,
                Arithmetic(self._scope(network)).resolve(discount) if discount else None,
            )
        monitor, lead = self._monitors[key], fold.steps.lead
        monitor.folds.append(EndlessFold(function, monitor, fold.start, lead, span, read_at))
        output = partial(self._summary, monitor, span)
        shell = call._replace(span=span)
        return endless_folds.joined_to_the_rest(shell, items, following, discount, output)

    def _scope(self, network: Network) -> Scope:
        scope = Scope(network.variables, network.parameters, {}, network.shape.families)
        scope.timeline = self.timeline
        return scope

    def _summary(self, monitor: Monitor, span: Span, kind: SummaryKind) -> Name:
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
