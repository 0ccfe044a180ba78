"""A chain as some folds see it: its moves with what they read, from the earliest step possible."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from exactbayes.explain.chains.states import (
    StateNames,
    added_up,
    start_cases,
    start_step,
    variables_named,
)
from exactbayes.explain.continuous.drafts import UnsuitedError, require
from exactbayes.inference.chains.chains import MarkovChain
from exactbayes.inference.chains.graphs import Graph, TooManyStatesError
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.inference.conditions import Conditions
from exactbayes.model.chains.folds import outputs_of
from exactbayes.model.chains.outputs import EndlessFold, Summary
from exactbayes.model.chains.rules import Slot
from exactbayes.model.core.expressions import number, variables_in
from exactbayes.model.derivation import Page
from exactbayes.model.network.conditionals import DefinedTable
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number
from exactbayes.queries.context import Context

# What each fold reads at one step.
Reading: TypeAlias = tuple[Any, ...]

# Each item before the start multiplies the cases to be listed.
_MOST_PAST_ITEMS = 8


class Move(NamedTuple):
    """A step to the `target` state, with what is read there."""

    target: ChainState
    probability: Number
    reading: Reading


class Start(NamedTuple):
    """A state that a walk starts in, with the readings of the items that are `past` by then."""

    state: ChainState
    past: tuple[Reading, ...]
    probability: Number


class Walk:
    """The chain behind some `folds`, with its `starts` at `step` under each of some conditions.

    If it `reads_states`, each reading depends only on the state that is reached. Those found so far
    are its `readings`, and the reading of a start is not yet past. If not, readings go with moves.
    """

    def __init__(
        self, context: Context, folds: Sequence[EndlessFold], givens: Sequence[Conditions]
    ) -> None:
        network, self.folds = context.network, folds
        require(len({(fold.start, fold.lead) for fold in folds}) == 1)
        self.first_index, self._lead = folds[0].start, folds[0].lead
        monitors = [fold.monitor for fold in folds]
        outputs = [
            table
            for table in outputs_of(network.conditionals, network)
            if isinstance(table.content, Summary) and table.content.monitor in monitors
        ]
        self._chain = chain = MarkovChain(outputs, network)
        self._places = list(map(chain.monitors.index, monitors))
        self.names = StateNames(chain)
        named = variables_named([c.clause for given in givens for c in given.members])
        self.step = start_step(network, chain, named, self.first_index + self._lead - 1)
        self.starts = [self._starts(context, given) for given in givens]
        self.readings: dict[ChainState, Reading] = {}
        self.reads_states = bool(chain.slots) and all(
            map(self._is_in_state, variables_in(monitor.expression for monitor in monitors))
        )
        if self.reads_states:
            self._start_at_a_reading()

    @property
    def index(self) -> int:
        """The loop's index at the start."""
        return self.step - self._lead

    def moves(self, state: ChainState) -> list[Move]:
        moves = [
            Move(target, probability, tuple(read[place] for place in self._places))
            for (target, read), probability in self._chain.stepper.moves(state).items()
        ]
        if self.reads_states:
            # A listed step may define a member in another way than the rule does.
            require(all(self.readings.setdefault(to, read) == read for to, _, read in moves))
        return moves

    def explored(self, stops: Callable[[Reading], object]) -> dict[ChainState, list[Move]]:
        """The moves of each state that is reached before a reading that `stops` the walk.

        If readings go with states, one that stops the walk is here too, with no moves.
        """
        found: dict[ChainState, list[Move]] = {}

        def edges(state: ChainState) -> Iterator[tuple[ChainState, Number, tuple[Any, ...]]]:
            is_over = self.reads_states and stops(self.readings[state])
            found[state] = [] if is_over else self.moves(state)
            return (move for move in found[state] if self.reads_states or not stops(move.reading))

        starts = (start for each in self.starts for start in each)
        try:
            Graph((start.state for start in starts if not any(map(stops, start.past))), edges)
        except TooManyStatesError:
            raise UnsuitedError from None
        return found

    def write_start(self, page: Page, starts: Iterable[Start]) -> None:
        self.names.write_start(page, self.step, added_up((s.state, s.probability) for s in starts))

    def _starts(self, context: Context, given: Conditions) -> list[Start]:
        indices = range(self.first_index, self.index + 1)
        require(len(indices) <= _MOST_PAST_ITEMS)
        items = [[fold.read_at(index) for fold in self.folds] for index in indices]
        listed = variables_in(item for each in items for item in each)
        starts = []
        for state, case, p in start_cases(context, self._chain, self.step, listed, given):
            past = (tuple(number(item, context.values, case) for item in each) for each in items)
            starts.append(Start(state, tuple(past), p))
        return _merged(starts)

    def _is_in_state(self, variable: Variable) -> bool:
        """Whether a variable of the rule is settled by the state that its step ends in."""
        rule = self._chain.outputs[0].rule
        timeline, slots = rule.network.shape.timeline, self._chain.slots
        assert timeline
        series, step = timeline.place_of(variable.name) or (None, 0)
        if Slot(series, rule.step - step + 1) in slots or Slot(None, name=variable.name) in slots:
            return True
        is_defined = isinstance(rule.network.conditionals[variable], DefinedTable)
        parents = rule.network.parents[variable]
        return is_defined and step == rule.step and all(map(self._is_in_state, parents))

    def _start_at_a_reading(self) -> None:
        """Let the start's own reading be the first that is not past, a step on if it has none."""
        if self.index < self.first_index:
            self.step += 1
            self.starts = [
                _merged(
                    Start(to, (), s.probability * p)
                    for s in each
                    for to, p, _ in self.moves(s.state)
                )
                for each in self.starts
            ]
            return
        now = {(start.state, start.past[-1]) for each in self.starts for start in each}
        self.readings = dict(now)
        require(len(self.readings) == len(now))
        self.starts = [[s._replace(past=s.past[:-1]) for s in each] for each in self.starts]


def _merged(starts: Iterable[Start]) -> list[Start]:
    sums = added_up(((state, past), probability) for state, past, probability in starts)
    return [Start(state, past, probability) for (state, past), probability in sums.items()]
