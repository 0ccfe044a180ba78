"""A network as it is shown: each endless family as its start, and one step t for all the rest."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy

from exactbayes.base.text import counted
from exactbayes.model.derivation import Page
from exactbayes.model.network.conditionals import (
    DESCRIBED_STATES,
    Conditional,
    TableWithoutPrior,
    Tabular,
)
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import Series
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Values
from exactbayes.numbers.terms import Identifier, phrase


class EarlierMember(TableWithoutPrior):
    """Stands for a member before step t, which is reached from the `start`."""

    def __init__(self, variable: Variable, start: Variable) -> None:
        super().__init__(variable, [])
        self.start = start

    def describe(self, page: Page) -> None:
        page.say("This is the member of an earlier step.")


class RuleTable(Conditional):
    """The table of step t, for each t from `step` on. It is only for reading.

    `table` is that of the member at `step`. If it `is_typical`, every later one has its numbers.
    """

    def __init__(
        self,
        table: Conditional,
        renamed: Mapping[Variable, Variable],
        step: int,
        is_typical: bool,
    ) -> None:
        parents = tuple(renamed.get(parent, parent) for parent in table.parents)
        super().__init__(renamed[table.variable], parents, table.span)
        self._table, self._step = table, step
        self._is_typical = is_typical and all(v.states for v in (self.variable, *parents))

    @property
    def factors(self) -> Sequence[Factor]:
        raise NotImplementedError

    def bind(self, values: Values) -> "RuleTable":
        bound = copy(self)
        bound._table = self._table.bind(values)
        return bound

    def describe(self, page: Page) -> None:
        page.say(
            "This is the rule for {member}, for each t from {step} on:",
            member=str(self.variable),
            step=str(self._step),
        )
        if self._is_typical and isinstance(self._table, Tabular):
            states = range(min(self.variable.size, DESCRIBED_STATES))
            self._describe_rows(page, list(map(self.variable.fixed, states)), self._table.row)
        elif self.span:
            source, start, end = self.span
            first = source.text.rfind("\n", 0, start) + 1
            written = source.text[first:end] + source.text[end:].partition("\n")[0]
            for line in written.strip().split("\n"):
                page.quote(line)


def folded(network: Network) -> Network:
    """The network with X[t] and X[t-1] in place of the later members. It is only for showing."""
    timeline = network.shape.timeline
    if not timeline:
        return network
    places = {v: place for v in network.conditionals if (place := timeline.place_of(v.name))}
    step = timeline.rule_step
    current = {v: series for v, (series, at) in places.items() if at == step}
    renamed = {v: _stand_in(network, series, step, 0) for v, series in current.items()}
    earlier: dict[Variable, EarlierMember] = {}
    for parent in (parent for v in current for parent in network.parents[v] if parent in places):
        series, at = places[parent]
        if parent not in renamed and step - timeline.lookback <= at:
            renamed[parent] = _stand_in(network, series, step, step - at)
            earlier[parent] = EarlierMember(renamed[parent], parent)
    kept = [v for v in network.conditionals if v not in places or places[v][1] < step]
    rules = [
        RuleTable(network.conditionals[v], renamed, step, series.family not in timeline.time_users)
        for v, series in current.items()
    ]
    numeric_parents = {v: _numeric_parents(network, v) for v in kept} | {
        renamed[v]: tuple(renamed.get(parent, parent) for parent in _numeric_parents(network, v))
        for v in current
    }
    hidden = {renamed[v]: network.hidden[v] for v in current if v in network.hidden}
    decimals = network.shape.decimals
    decimals |= {renamed[v] for v in current if v in decimals}
    return Network(
        [*(network.conditionals[v] for v in kept), *earlier.values(), *rules],
        by_order=[*network.by_order, *(renamed[v] for v in network.by_order if v in current)],
        parameters=network.parameters.values(),
        hidden={**network.hidden, **hidden},
        numeric_parents=numeric_parents,
        shape=network.shape._replace(decimals=decimals),
    )


def continuations(network: Network) -> Iterator[tuple[Variable, Variable]]:
    """Each start of a folded network, and the earlier member that it leads to in some steps."""
    for table in network.conditionals.values():
        if isinstance(table, EarlierMember):
            yield table.start, table.variable


def size_text(network: Network) -> str:
    """How many variables a model has, where an endless family is counted by itself."""
    timeline = network.shape.timeline
    if not timeline:
        return counted(len(network.variables), "variable")
    count = len(timeline.axes)
    families = f"{count} endless {'family' if count == 1 else 'families'}"
    others = sum(not timeline.place_of(name) for name in network.variables)
    return f"{counted(others, 'variable')} and {families}" if others else families


def _numeric_parents(network: Network, variable: Variable) -> tuple[Variable, ...]:
    return network.parents[variable][len(network.conditionals[variable].parents) :]


def _stand_in(network: Network, series: Series, step: int, lag: int) -> Variable:
    """A member named by its lag. It has no states if they may differ from step to step."""
    member = network.variables.get(series.at(step)) or network.variables[series.at(step - lag)]
    before = network.variables.get(series.at(step - 1), member)
    may_differ = before.labels != member.labels or member.role == "define"
    states = () if may_differ and str not in map(type, member.labels) else member.states
    name = series.at(f"t-{lag}" if lag else "t")
    variable = Variable(
        name, states, member.role, member.span, member.cuts, member.kind, member.scale
    )
    # As a name of its own, X[t-1] would be quoted.
    variable.term = phrase(Identifier(series.family), name.removeprefix(series.family))
    return variable
