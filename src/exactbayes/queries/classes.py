"""classes: a chain's communicating classes, with whether each is closed, and its period."""

from collections.abc import Mapping, Sequence
from math import gcd

from exactbayes.base.errors import QueryError
from exactbayes.base.text import listed, state_text
from exactbayes.inference.chains.chains import MarkovChain
from exactbayes.inference.chains.graphs import components
from exactbayes.model.chains.outputs import ChainOutput, Snapshot
from exactbayes.model.chains.rules import Slot
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import UndefinedError
from exactbayes.numbers.terms import Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question

Arrows = Mapping[int, Mapping[int, object]]


class CommunicatingClasses(Question):
    """`classes`: the table has two properties of each class, which `closed` and `periods` hold."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        [variable] = call.subjects.variables
        arrows = self._arrows(variable)
        parts = sorted(sorted(part) for part in components(arrows))
        names = (", ".join(state_text(variable.states[state]) for state in part) for part in parts)
        column = Variable("class", names, "label")
        closed: dict[Key, Value] = {}
        periods: dict[Key, Value] = {}
        for place, part in enumerate(parts):
            closed[place,] = {target for state in part for target in arrows[state]} <= set(part)
            never = UndefinedError(f"the chain never returns to {column.states[place]}")
            periods[place,] = period_of(part, arrows) or Undefined.from_error(never, call.span)
        self.closed, self.periods = AnswerTable((column,), closed), AnswerTable((column,), periods)
        cells = {(*k, i): each[k] for k in closed for i, each in enumerate((closed, periods))}
        self.table = AnswerTable((column, Variable("property", ("closed", "period"))), cells)

    def _arrows(self, variable: Variable) -> Arrows:
        """The states that one step can lead to, from each of a late member's states."""
        output = self.context.network.conditionals[variable]
        assert isinstance(output, ChainOutput)
        assert isinstance(output.content, Snapshot)
        series = output.content.series
        slots = output.rule.part_for((), [series]).slots
        if others := [slot for slot in slots if slot != Slot(series, 1)]:
            names = (s.series.at(f"t-{s.lag}") if s.series else s.name for s in others)
            raise QueryError(
                f"`classes` is about a family that depends only on its own last member, and "
                f"{variable} depends on {listed(names)}",
                self.call.span,
                f"ask for `long_run P({variable})`, or whether a state is ever reached, with `any`",
            )
        graph = MarkovChain([output], self.context.network).graph([(v,) for v in variable.labels])
        if len(graph.nodes) > variable.size:
            hint = "give the values that it can take, with `variable ... in`"
            raise QueryError(f"the states of {variable} are not all known", self.call.span, hint)
        return graph.matrix()


def period_of(part: Sequence[int], arrows: Arrows) -> int:
    """The greatest common divisor of the lengths of the cycles in a class, or 0 if it has none."""
    inside, depths, pending, period = set(part), {part[0]: 0}, [part[0]], 0
    while pending:
        state = pending.pop()
        for target in inside.intersection(arrows[state]):
            if target not in depths:
                depths[target] = depths[state] + 1
                pending.append(target)
            period = gcd(period, depths[state] + 1 - depths[target])
    return period
