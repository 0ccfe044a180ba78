"""The chain behind the outputs that one elimination needs, as factors and as moments."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cmp_to_key, lru_cache, partial
from itertools import groupby, islice, product
from typing import Any

from exactbayes.base import limits
from exactbayes.base.errors import Error, LimitError, QueryError
from exactbayes.base.text import listed
from exactbayes.inference.chains.budget import Budget
from exactbayes.inference.chains.futures import Ending, Future, Tally
from exactbayes.inference.chains.graphs import Graph, TooManyStatesError
from exactbayes.inference.chains.powers import after_steps, continued
from exactbayes.inference.chains.stepping import (
    HOLD_IT,
    ChainState,
    Readings,
    Stepper,
    TooManyCasesError,
    family_name,
    many_cases,
    states_by_label,
)
from exactbayes.inference.chains.systems import stationary
from exactbayes.model.chains.outputs import ChainOutput, Snapshot, Summary
from exactbayes.model.chains.rules import Slot
from exactbayes.model.core.expressions import number, variables_in
from exactbayes.model.network.factor import Factor, scaled_factor
from exactbayes.model.network.network import BoundNetwork
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, Symbolic, compare

# A law of the chain's state for each key of some variables.
_Laws = Mapping[Key, Mapping[ChainState, Number]]


# To go on from an earlier query's law is quicker than to start again, for up to so many steps.
_MOST_CONTINUED = 4


class _Progress:
    """How far some queries have followed a chain from some starts.

    A `for` over the steps asks about one after another, so each need only go one further.
    """

    stepper: Stepper | None = None
    # A number of steps, and the law after those from each start.
    latest: tuple[int, Mapping[ChainState, Mapping[ChainState, Number]]] | None = None


@lru_cache(2)
def _progress_of(*chain_and_starts: object) -> _Progress:
    return _Progress()


class MarkovChain:
    """The chain that gives some `outputs`. Its state is a value for each of the `slots`.

    `inputs` are the network's variables that fill those slots at the start.
    """

    def __init__(
        self, outputs: Sequence[ChainOutput], network: BoundNetwork, max_work: int = limits.WORK
    ) -> None:
        self.outputs, self.budget = outputs, Budget(max_work)
        rule, self.last_step = outputs[0].rule, outputs[0].last_step
        self.summaries = {t.variable: t.content for t in outputs if isinstance(t.content, Summary)}
        self.snapshots = {t.variable: t.content for t in outputs if isinstance(t.content, Snapshot)}
        self.monitors = list(dict.fromkeys(summary.monitor for summary in self.summaries.values()))
        read = [monitor.expression for monitor in self.monitors]
        part = rule.part_for(variables_in(read), (shot.series for shot in self.snapshots.values()))
        self.slots = part.slots
        self.inputs = tuple(network.variables[s.before(self.last_step + 1)] for s in self.slots)
        if numeric := [variable for variable in self.inputs if not variable.states]:
            raise LimitError(
                f"{family_name(numeric[0])} is carried from step to step, and has endless values",
                help="ask about given steps, or keep it to a few values, as min and floor do",
            )
        self._new_stepper = partial(Stepper, rule, part, read, network.values)
        self.stepper = self._new_stepper()
        self.discounts = {
            summary: number(summary.monitor.discount, network.values)
            for summary in self.summaries.values()
            if summary.monitor.discount
        }
        self._futures: dict[object, Future] = {}
        # A formula's sign depends on what is assumed of its parameters at the time.
        is_plain = not (read or any(isinstance(v, Symbolic) for v in network.values.values()))
        identity = rule.network, rule.step, *part.members, *part.slots, *network.values.items()
        self._identity = identity if is_plain else None

    def _progress(self, starts: Sequence[ChainState]) -> _Progress:
        """What earlier queries found from these starts. Their stepper becomes this chain's."""
        if self._identity is None:
            return _Progress()
        progress = _progress_of(self._identity, frozenset(starts))
        # A zero that only a later step meets must not change which values are listed.
        if progress.stepper and not progress.stepper.has_met_zero:
            self.stepper = progress.stepper
        progress.stepper = self.stepper
        return progress

    def laws_after(
        self, starts: Sequence[ChainState], steps: int
    ) -> Mapping[ChainState, Mapping[ChainState, Number]]:
        """The law of the state after so many steps, from each start."""

        def moves(state: ChainState) -> Iterator[tuple[ChainState, Number]]:
            return ((target, p) for (target, _), p in self.stepper.moves(state).items())

        progress = self._progress(starts)
        done, laws = progress.latest or (0, {})
        if laws and 0 <= steps - done <= _MOST_CONTINUED:
            with self._within_limits():
                for _ in range(steps - done):
                    laws = {s: continued(moves, law, self.budget) for s, law in laws.items()}
        else:
            graph = self.graph(starts, steps)
            rows = after_steps(graph.matrix(), range(len(starts)), steps, self.budget)
            laws = {
                start: {graph.nodes[node]: p for node, p in rows[graph.places[start]].items()}
                for start in starts
            }
        is_rational = not any(
            isinstance(p, Symbolic) for law in laws.values() for p in law.values()
        )
        progress.latest = (steps, laws) if is_rational else None
        return laws

    @property
    def most_states(self) -> int:
        """The most states, with their flags and counters, that any of its futures has had."""
        return max((len(future.graph.nodes) for future in self._futures.values()), default=0)

    def state_of(self, key: Key) -> ChainState:
        """The state in which the chain starts, for these states of its inputs."""
        return tuple(variable.labels[state] for variable, state in zip(self.inputs, key))

    def future(self, starts: Sequence[ChainState], tallies: tuple[Tally, ...] = ()) -> Future:
        if (key := (tuple(starts), tallies)) not in self._futures:
            summaries = [*self.summaries.values()]
            # A wait ends when its event happens, whether or not that is asked.
            summaries += [Summary("happens", s.monitor) for s in summaries if s.kind == "wait"]
            is_late = any(shot.is_late for shot in self.snapshots.values())
            with self._within_limits(bool(tallies)):
                self._futures[key] = Future(
                    self.stepper,
                    self.monitors,
                    [*dict.fromkeys(summaries)],
                    starts,
                    tallies,
                    is_late,
                    self.budget,
                )
        return self._futures[key]

    def graph(self, starts: Sequence[ChainState], depth: int | None = None) -> Graph[ChainState]:
        """The states that can be reached, within so many steps if there is a `depth`."""
        with self._within_limits():
            return _graph(self.stepper, starts, depth)

    @contextmanager
    def _within_limits(self, is_counting: bool = False) -> Iterator[None]:
        """Turn a chain that is too large into an error that names what grows."""
        try:
            yield
        except TooManyCasesError:
            if not self.stepper.known:
                raise
            raise self._too_large(many_cases()) from None
        except TooManyStatesError as error:
            size = many_cases()
            if error.found > limits.CHAIN_STATES:
                size = f"over {limits.CHAIN_STATES:,} states, the limit"
            if is_counting and 2 * len(self.stepper.known) < error.found:
                message = f"with the counts that are compared, this chain has {size}"
                raise LimitError(message, help="compare them with smaller numbers") from None
            raise self._too_large(size) from None

    def _too_large(self, size: str) -> LimitError:
        states = {state for moves in self.stepper.known.values() for state, _ in moves}
        sizes = {slot: len(set(column)) for slot, column in zip(self.slots, zip(*states))}
        largest = (slot for slot in sizes if 4 * sizes[slot] > max(sizes.values()))
        names = listed(dict.fromkeys(slot.family for slot in largest))
        return LimitError(
            f"this chain reaches {size}, with ever more values of {names}",
            help=f"{HOLD_IT}; if it has two ends already, bring them closer",
        )

    def values_reached(self, starts: Sequence[ChainState]) -> list[Number]:
        """The values, in order, that the one output can take. It is a snapshot.

        Those that only the parameters' values rule out are among them, unless they are too many.
        """
        [shot] = self.snapshots.values()
        depth = None if shot.is_late else shot.step - self.last_step
        self._progress(starts)
        graph = self.graph(starts, depth)
        states = graph.nodes if depth is None else graph.nodes_after(starts, depth)
        if self.stepper.has_met_zero:
            every_start = product(*(variable.labels for variable in self.inputs))
            with suppress(Error, TooManyStatesError):
                stepper = self._new_stepper(keeps_zeros=True)
                others = [*islice(every_start, limits.CHAIN_STATES)]
                graph = _graph(stepper, others, depth)
                states += graph.nodes if depth is None else graph.nodes_after(others, depth)
        place = self.slots.index(Slot(shot.series, 1))
        return sorted({state[place] for state in states}, key=cmp_to_key(compare))


def _graph(stepper: Stepper, starts: Iterable[ChainState], depth: int | None) -> Graph[ChainState]:
    def moves(state: ChainState) -> list[tuple[ChainState, Number, Readings]]:
        return [(target, p, read) for (target, read), p in stepper.moves(state).items()]

    def probe(state: ChainState, following: ChainState) -> None:
        if depth is None:
            stepper.refuse_drift(state, following, lambda ray: [to for to, _, _ in moves(ray)])

    return Graph(starts, moves, depth, probe)


class ChainFactors:
    """The factors that stand for a chain's outputs, given the states of its inputs that can occur.

    Each state of `fate` is one of the `fates`: a start, and a way to end from there.
    """

    def __init__(
        self, chain: MarkovChain, keys: Sequence[Key], allowed: Mapping[Variable, frozenset[int]]
    ) -> None:
        self.chain, self._allowed = chain, allowed
        self._keys = {chain.state_of(key): key for key in keys}
        self.starts = list(self._keys)
        self.factors: list[Factor] = []
        self.fates: list[tuple[ChainState, Ending, Number]] = []
        if chain.summaries or any(shot.is_late for shot in chain.snapshots.values()):
            self._add_fates()
        else:
            rows = {key: {start: 1} for start, key in self._keys.items()}
            self._add_snapshots(chain.inputs, rows, chain.last_step)

    @property
    def has_sums(self) -> bool:
        """Whether some output is a wait, a count or a total, and so a symbol."""
        return any(variable.is_numeric for variable in self.chain.summaries)

    def _add_fates(self) -> None:
        future = self.chain.future(self.starts)
        self.fates = [
            (s, ending, p) for s in self.starts for ending, p in future.endings(s).items()
        ]
        self.fate = _link("the chain's fate", len(self.fates))
        weights = {(*self._keys[start], place): p for place, (start, _, p) in enumerate(self.fates)}
        self.factors.append(scaled_factor((*self.chain.inputs, self.fate), weights))
        endings = [ending for _, ending, _ in self.fates]
        for variable, summary in self.chain.summaries.items():
            if variable.states:
                self._add_function(
                    self.fate, variable, [int(summary not in e.flags) for e in endings]
                )
        if self.chain.snapshots:
            closed = _link("the closed class", len(future.classes))
            states = (frozenset(future.graph.nodes[n].state for n in p) for p in future.classes)
            places: dict[object, int] = {each: place for place, each in enumerate(states)}
            self._add_function(self.fate, closed, [places[e.closed_class] for e in endings])
            laws: _Laws = {
                (place,): {
                    future.graph.nodes[n].state or (): p
                    for n, p in stationary(future.matrix, part, self.chain.budget).items()
                }
                for place, part in enumerate(future.classes)
            }
            first = min(shot.step for shot in self.chain.snapshots.values())
            self._add_snapshots((closed,), laws, first)

    def _add_function(self, source: Variable, target: Variable, states: Sequence[Any]) -> None:
        self.factors.append(Factor((source, target), dict.fromkeys(enumerate(states), 1)))

    def _add_snapshots(self, scope: tuple[Variable, ...], laws: _Laws, step: int) -> None:
        """Add the chain's state at each step that is asked about, from its `laws` at one step."""
        in_order = sorted(self.chain.snapshots.items(), key=lambda pair: pair[1].step)
        for later, group in groupby(in_order, lambda pair: pair[1].step):
            columns = {variable: self._column(variable, shot) for variable, shot in group}
            if later > step:
                laws = self._advanced(laws, later - step)
            reached = dict.fromkeys(state for law in laws.values() for state in law)
            states = [
                s for s in reached if all(self._is_allowed(v, of(s)) for v, of in columns.items())
            ]
            link, places = (
                _link("the chain's state", len(states)),
                {s: i for i, s in enumerate(states)},
            )
            weights = {
                (*key, places[s]): p
                for key, law in laws.items()
                for s, p in law.items()
                if s in places
            }
            self.factors.append(scaled_factor((*scope, link), weights))
            for variable, of in columns.items():
                self._add_function(link, variable, list(map(of, states)))
            scope, laws, step = (link,), {(i,): {state: 1} for state, i in places.items()}, later

    def _is_allowed(self, variable: Variable, state: int) -> bool:
        return variable not in self._allowed or state in self._allowed[variable]

    def _column(self, variable: Variable, shot: Snapshot) -> Callable[[ChainState], int]:
        """The function from the chain's state to an output's."""
        place = self.chain.slots.index(Slot(shot.series, 1))
        states = states_by_label(variable)

        def state_of(state: ChainState) -> int:
            if state[place] not in states:
                hint = "give the values that it can take, with `variable ... in`"
                raise QueryError(
                    f"here {variable} takes a value that it otherwise never does", help=hint
                )
            return states[state[place]]

        return state_of

    def _advanced(self, laws: _Laws, steps: int) -> _Laws:
        """Laws that are each certain of one state, after some more steps."""
        starts = list(dict.fromkeys(state for law in laws.values() for state in law))
        later = self.chain.laws_after(starts, steps)
        return {key: later[start] for key, [start] in laws.items()}


def _link(name: str, size: int) -> Variable:
    return Variable(name, map(str, range(max(size, 1))), "link")
