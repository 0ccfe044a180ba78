"""The rule that one step follows, and the part of it that a query needs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from exactbayes.base.errors import QueryError
from exactbayes.model.core.expressions import Expression
from exactbayes.model.network.conditionals import require_finished
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import Series
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, Values


class Slot(NamedTuple):
    """One thing that a step hands to the next: a series' member from `lag` steps before the next.

    With no series, it is the variable of this `name`, which stays the same at every step.
    """

    series: Series | None
    lag: int = 0
    name: str = ""

    def before(self, step: int) -> str:
        """The name of the variable that fills it, for the step with this number."""
        return self.series.at(step - self.lag) if self.series else self.name


class StepPart(NamedTuple):
    """The `members` of one step that something needs, parents first, and the `slots` they read."""

    members: Sequence[Variable]
    slots: Sequence[Slot]


class InferredStep(Protocol):
    """A step that is taken by inference, since its noise cannot be listed."""

    def moves(self, state: tuple[Any, ...]) -> Mapping[Any, Number]:
        """The probability of each next state, together with what is read on the way."""


class Rule(NamedTuple):
    """A `network` whose members at `step` show what every later step does.

    Its members of the `depth` steps before can take any value that the chain reaches.
    `inferred_step` makes a part of it into a step, with the expressions that are read there.
    """

    network: Network
    step: int
    depth: int
    inferred_step: Callable[["Rule", StepPart, Sequence[Expression], Values], InferredStep]

    def member(self, series: Series) -> Variable:
        return self.network.variables[series.at(self.step)]

    def part_for(self, read: Iterable[Variable], carried: Iterable[Series] = ()) -> StepPart:
        """The part of a step that gives the variables that are `read`, and the series `carried`."""
        timeline = self.network.shape.timeline
        assert timeline
        lags = dict.fromkeys(carried, 1)
        members: set[Variable] = set()
        constants: dict[str, None] = {}
        pending = [*read, *map(self.member, lags)]
        while pending:
            variable = pending.pop()
            series, step = timeline.place_of(variable.name) or (None, 0)
            if series is None or step < self.step - self.depth:
                constants[variable.name] = None
            elif step < self.step:
                lags[series] = max(lags.get(series, 0), self.step - step)
                pending.append(self.member(series))
            elif variable not in members:
                if use := timeline.time_users.get(series.family):
                    raise QueryError(
                        f"the rule for {series.family} changes from step to step, so nothing can "
                        "be said of all its steps at once",
                        help="ask about given steps, as with `for t in 1..100`",
                        related=[(use, "it uses the number of the step here")],
                    )
                members.add(variable)
                pending += self.network.parents[variable]
        require_finished(self.network.conditionals[member] for member in members)
        slots = [Slot(series, lag) for series in sorted(lags) for lag in range(1, lags[series] + 1)]
        slots += [Slot(None, name=name) for name in sorted(constants)]
        return StepPart(sorted(members, key=self.network.places.__getitem__), slots)
