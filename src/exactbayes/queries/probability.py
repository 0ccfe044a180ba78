"""P and odds."""

from collections.abc import Sequence
from functools import cached_property, partial

from exactbayes.base.errors import QueryError
from exactbayes.inference.conditions import Conditions
from exactbayes.inference.empty_rows import reachable_gaps
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.named_tables import NamedTable
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, divide, ratio, total
from exactbayes.numbers.terms import FunctionTerm, probability
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.cellwise import cellwise
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question

_SLOW_TO_BUILD = 50_000


class Probability(Question):
    """`P`: the probability of an event, or the distribution of the bare variables."""

    is_probability = True

    def __init__(
        self, context: Context, call: QueryCall, sides: tuple[Conditions, Conditions] | None = None
    ) -> None:
        """`sides` replace the call's own two sides."""
        self.events = sides[0] if sides else context.conditions(call.subjects.events)
        super().__init__(context, call, sides[1] if sides else None)
        if not self.events.members:
            raise self.misuse("say what the probability is of")
        if self.events.observations and not call.versus:
            hint = f"write P(C | {self.events.observations[0].table.variable}=...)"
            raise QueryError("a text can only be a condition, right of the bar", call.span, hint)
        event, bare = self.events.evidence, self.events.bare
        self.require_rows(bare + self.given.bare)
        self.summed: Sequence[Key] | None = None
        if not self.events.has_events:
            self._ratios = self.posterior(bare, for_ratios=True)
        elif not bare and (subject := self._sole_variable()):
            # That variable's whole distribution costs one elimination, where a ratio costs two.
            self.summed = [(state,) for state in sorted(event.allowed[subject])]
            self._ratios = self.posterior([subject], for_ratios=True)
        else:
            self._ratios = self.posterior(bare, event)
        cells = {
            target + row: self.attempt(partial(self._cell, row, target))
            for row in keys(self.given.bare)
            for target in keys(bare)
        }
        self.table = AnswerTable(bare + self.given.bare, cells, len(bare))

    @cached_property
    def inferred(self) -> Posterior:
        """The posterior with the true joint, which the working shows, not just its ratios."""
        return self.posterior(self._ratios.targets) if self._ratios.is_relative else self._ratios

    def _sole_variable(self) -> Variable | None:
        """The one variable that the event is about, if its distribution can give the answer."""
        event, given = self.events.evidence, self.given
        if len(event.allowed) != 1 or event.factors:
            return None
        [(variable, states)] = event.allowed.items()
        table = self.context.network.conditionals.get(variable)
        if isinstance(table, NamedTable) and table.parents and table.cells > _SLOW_TO_BUILD:
            return None  # The event needs only some of its columns.
        # Several states together may be defined where each alone rests on an undefined row.
        if len(states) > 1 and reachable_gaps(self.context.engine, [variable], given.evidence):
            return None
        return variable if states and variable not in given.bare else None

    def _cell(self, row: Key, target: Key) -> Number:
        if not self.summed:
            return self._ratios.probability(row, target)
        weight = total(self._ratios.weight(row, key) for key in self.summed)
        return divide(weight, self._ratios.denominator.weights[row])

    def term(self, key: Key = (), function: str = "P") -> FunctionTerm:
        """The query for one cell of the table."""
        split = len(self.events.bare)
        asked, given = self.events.at(key[:split]), self.given.at(key[split:])
        return probability(asked.terms, given.terms, function)


class Odds(Question):
    """`odds`: a probability over that of its complement."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        self.call = call
        self.probability = Probability(context, call)
        self.table = cellwise(
            context, lambda p: ratio(p, 1 - p), [self.probability.table], call.span
        )
