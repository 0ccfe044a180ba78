"""The variables that one query adds to a network, for what happens after its last listed step."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from exactbayes.base.errors import Span
from exactbayes.model.chains.rules import Rule
from exactbayes.model.core.expressions import Expression
from exactbayes.model.network.conditionals import Conditional
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.timeline import Series
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.terms import Phrase

SummaryKind: TypeAlias = Literal["happens", "wait", "recurs", "count", "total"]


class Monitor:
    """An event or a number that is read at every step to come, as an expression in a rule.

    `term` is how it was written, in the loop's `index`. The first step to come is read with that
    index at `start`. A total is multiplied by `discount` for each step that passes.
    """

    def __init__(
        self,
        expression: Expression,
        term: Phrase,
        index: str,
        start: int,
        discount: Expression | None = None,
    ) -> None:
        self.expression = expression
        self.term = term
        self.index = index
        self.start = start
        self.discount = discount


class Summary(NamedTuple):
    """What is kept of a monitor.

    It is whether its event `happens`, the `wait` until it does, whether it `recurs` for ever, the
    `count` of its times if that is finite, or the `total` of a number.
    """

    kind: SummaryKind
    monitor: Monitor


class Snapshot(NamedTuple):
    """A series' member at a later `step`. If it `is_late`, that counts from a random, far step."""

    series: Series
    step: int
    is_late: bool


class ChainOutput(Conditional):
    """The table of a variable that the chain gives, once it has run on from `last_step`.

    Its parents are what that step hands on. The outputs that a query uses are found together.
    """

    factors: Sequence[Factor] = ()

    def __init__(
        self,
        variable: Variable,
        parents: Sequence[Variable],
        span: Span | None,
        rule: Rule,
        last_step: int,
        content: Summary | Snapshot,
    ) -> None:
        super().__init__(variable, parents, span)
        self.rule = rule
        self.last_step = last_step
        self.content = content

    @property
    def free_parameters(self) -> int:
        return 0
