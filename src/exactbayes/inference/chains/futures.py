"""All that a chain does from some starts on: how it ends, and the moments of what it adds up.

The chain is run together with a flag for each event that may happen, and a counter for each count
that is compared. The closed class that it ends in then settles every flag and comparison.
"""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import product as combinations
from math import comb
from typing import Any, NamedTuple

from exactbayes.inference.chains.budget import Budget
from exactbayes.inference.chains.fields import number_cost
from exactbayes.inference.chains.graphs import Graph, closed_classes
from exactbayes.inference.chains.stepping import ChainState, Readings, Stepper
from exactbayes.inference.chains.systems import LinearSolution, Vector
from exactbayes.inference.chains.totals import Totals, discounted_totals
from exactbayes.model.chains.outputs import Monitor, Summary
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    UndefinedError,
    divide,
    is_zero,
    product,
    whole_power,
)
from exactbayes.numbers.symbolic.monomials import NoClosedFormError

# The nanoseconds for one term of the binomial theorem.
_SHARE_COST = 50_000


class Tally(NamedTuple):
    """A comparison that a sum of multiples of waits and counts is from `low` to `high`."""

    multiples: tuple[tuple[Summary, int], ...]
    low: int | None
    high: int | None

    @property
    def cap(self) -> int:
        """The size past which the sum need not be followed, since it never turns back."""
        return max(abs(end) for end in (self.low, self.high) if end is not None) + 1

    def holds(self, count: int) -> bool:
        return (self.low is None or self.low <= count) and (self.high is None or count <= self.high)


class Ending(NamedTuple):
    """How a run ends: the flags that are true, and whether every tally holds.

    `closed_class` holds the states of the class that it ends in, if that is asked for.
    """

    flags: frozenset[Summary]
    closed_class: frozenset[ChainState | None] | None = None
    holds: bool = True


class _Node(NamedTuple):
    """A state of the chain, or None once nothing more matters, with the flags and counters."""

    state: ChainState | None
    happened: frozenset[Summary]
    counts: tuple[int, ...]


class _Effect(NamedTuple):
    """The flags after a step, what it adds to each sum, and whether nothing more matters."""

    happened: frozenset[Summary]
    rewards: tuple[Any, ...]
    is_over: bool


class Future:
    """The runs of a chain from some `starts`, as far as some `summaries` and `tallies` tell."""

    def __init__(
        self,
        stepper: Stepper,
        monitors: Sequence[Monitor],
        summaries: Sequence[Summary],
        starts: Sequence[ChainState],
        tallies: Sequence[Tally] = (),
        tells_classes: bool = False,
        budget: Budget | None = None,
    ) -> None:
        """`monitors` are what the stepper reads, in order."""
        self._stepper, self._tallies, self._tells_classes = stepper, tallies, tells_classes
        self._places = {summary: monitors.index(summary.monitor) for summary in summaries}
        self._flags = [summary for summary in summaries if summary.kind == "happens"]
        self._sums = [s for s in summaries if s.kind not in ("happens", "recurs")]
        self._goes_on = tells_classes or any(s.kind not in ("happens", "wait") for s in summaries)
        self._starts = {start: place for place, start in enumerate(starts)}
        self._budget = budget or Budget()
        self._effects: dict[tuple[frozenset[Summary], Readings], _Effect] = {}
        nodes = (_Node(start, frozenset(), (0,) * len(tallies)) for start in starts)
        self.graph = Graph(nodes, self._moves, probe=self._probe)
        self.matrix = self.graph.matrix()
        self.classes = closed_classes(self.matrix)
        self._moments: dict[tuple[Ending, tuple[int, ...]], Totals] = {}

    def _moves(self, node: _Node) -> list[tuple[_Node, Number, tuple[Number, ...]]]:
        state, before, counts = node
        if state is None:
            return [(node, 1, (0,) * len(self._sums))]
        moves = []
        for (following, read), probability in self._stepper.moves(state).items():
            happened, rewards, is_over = self._effects.get((before, read)) or self._effect(
                before, read
            )
            counted = counts and tuple(map(partial(self._counted, rewards), self._tallies, counts))
            moves.append(
                (_Node(None if is_over else following, happened, counted), probability, rewards)
            )
        return moves

    def _probe(self, node: _Node, target: _Node) -> None:
        def successors(state: ChainState) -> list[ChainState | None]:
            moves = self._moves(node._replace(state=state))
            return [to.state for to, _, _ in moves if to[1:] == node[1:]]

        if node.state and target.state:
            self._stepper.refuse_drift(node.state, target.state, successors)

    def _effect(self, before: frozenset[Summary], read: Readings) -> _Effect:
        happened = before.union(flag for flag in self._flags if read[self._places[flag]])
        rewards = tuple(
            int(Summary("happens", s.monitor) not in happened)
            if s.kind == "wait"
            else 0 + read[self._places[s]]
            for s in self._sums
        )
        is_over = len(happened) == len(self._flags) and not self._goes_on
        return self._effects.setdefault((before, read), _Effect(happened, rewards, is_over))

    def _counted(self, rewards: Sequence[int], tally: Tally, count: int) -> int:
        count += sum(
            times * rewards[self._sums.index(summary)] for summary, times in tally.multiples
        )
        return max(-tally.cap, min(count, tally.cap))

    def _ending(self, place: int) -> Ending:
        members = self.classes[place]
        _, happened, counts = self.graph.nodes[members[0]]
        states = [self.graph.nodes[member].state for member in members]
        recurring = [
            summary
            for summary, monitor in self._places.items()
            if summary.kind == "recurs"
            and any(
                read[monitor] for s in states if s is not None for _, read in self._stepper.moves(s)
            )
        ]
        holds = all(tally.holds(count) for tally, count in zip(self._tallies, counts))
        return Ending(
            happened.union(recurring), frozenset(states) if self._tells_classes else None, holds
        )

    @cached_property
    def _class_endings(self) -> list[Ending]:
        return list(map(self._ending, range(len(self.classes))))

    @cached_property
    def _chances(self) -> LinearSolution:
        """For each node, the probability of each ending but the first class's."""
        ends: dict[int, Vector] = {
            member: {} if ending == self._class_endings[0] else {ending: 1}
            for ending, part in zip(self._class_endings, self.classes)
            for member in part
        }
        rows = {node: {} if node in ends else row for node, row in self.matrix.items()}
        return LinearSolution(rows, ends, self._budget)

    def _endings_from(self, node: int) -> Mapping[Ending, Number]:
        if self._has_one_ending:
            return {self._class_endings[0]: 1}
        chances: dict[Any, Number] = self._chances[node]
        rest = self._chances.remainder(node)
        return chances if rest == 0 else {self._class_endings[0]: rest, **chances}

    @cached_property
    def _has_one_ending(self) -> bool:
        return len(set(self._class_endings)) == 1

    def endings(self, start: ChainState) -> Mapping[Ending, Number]:
        """The probability of each way in which a run from a start can end."""
        return self._endings_from(self._starts[start])

    def moment(
        self,
        start: ChainState,
        ending: Ending,
        powers: Mapping[Summary, int],
        discounts: Mapping[Summary, Number],
    ) -> Number:
        """The mean of a product of powers of sums, times the indicator of an ending."""
        exponents = tuple(powers.get(summary, 0) for summary in self._sums)
        if not any(exponents):
            return self.endings(start).get(ending, 0)
        factors = [discounts.get(summary, 1) for summary in self._sums]
        value = self._moment(ending, exponents, factors).get(self._starts[start], 0)
        if value is None and sum(exponents) > 1:
            raise NoClosedFormError(
                "this power or product of totals is not known: the terms have both signs, and "
                "their sizes can add up to infinity",
                "discount them, as with 0.9^t, or ask about the terms of one sign",
            )
        if value is None:
            raise UndefinedError(
                "this total has no mean: its positive and its negative part can both be infinite",
                help="discount it, as with 0.9^t, or ask for the `long_run` mean of one step",
            )
        return value

    def _moment(
        self, ending: Ending, exponents: tuple[int, ...], discounts: Sequence[Number]
    ) -> Totals:
        """One moment at each node that can come to an ending."""
        lower = list(combinations(*(range(n + 1) for n in exponents)))
        for each in self._budget.paced(lower):
            if (ending, each) not in self._moments:
                self._moments[ending, each] = self._next_moment(ending, each, discounts)
        return self._moments[ending, exponents]

    def _next_moment(
        self, ending: Ending, exponents: tuple[int, ...], discounts: Sequence[Number]
    ) -> Totals:
        """One moment, once the lower ones are known.

        A sum is its first step's reward plus the discounted sum from the next node on. The binomial
        theorem then gives each moment as a linear system, whose constants are in the lower moments.
        """
        *lower, _ = combinations(*(range(n + 1) for n in exponents))
        if not lower:
            chances = ((n, self._endings_from(n)) for n in self._budget.paced(self.matrix))
            return {node: each[ending] for node, each in chances if ending in each}

        @cache
        def weighted(rewards: tuple[Number, ...]) -> list[tuple[Number, Totals]]:
            self._budget.spend(len(lower) * _SHARE_COST)
            weights = (product(map(_share, exponents, kept, rewards, discounts)) for kept in lower)
            return [(w, self._moments[ending, kept]) for w, kept in zip(weights, lower) if w != 0]

        terms: dict[int, list[Number | None]] = {n: [] for n in self._moments[ending, lower[0]]}
        for node in self._budget.paced(terms):
            for target, probability, rewards in self.graph.edges[node]:
                for weight, moments in weighted(rewards):
                    if (later := moments.get(target, 0)) is None:
                        terms[node].append(None)
                    elif later != 0:
                        self._budget.spend(number_cost(later))
                        # The probability may be a formula, which has no sign of its own.
                        is_infinite = isinstance(later, Infinity)
                        terms[node].append(
                            (weight if is_infinite else probability * weight) * later
                        )
        discount = product(map(whole_power, discounts, exponents))
        means = discounted_totals(self.matrix, terms, discount, self._budget)
        if sum(exponents) != max(exponents) or sum(exponents) % 2:
            return means
        if sum(exponents) == 2 and None in means.values():
            place = exponents.index(2)
            weights, firsts = (self._moments[ending, kept] for kept in lower)
            means = {**means, **self._mean_squares(weights, firsts, place, discounts[place])}
        # An even power of one sum has an infinite mean wherever a lower power has.
        below = (self._moments[ending, kept].items() for kept in lower)
        return {**means, **{n: INFINITY for ms in below for n, m in ms if isinstance(m, Infinity)}}

    def _mean_squares(
        self, chances: Totals, firsts: Totals, place: int, discount: Number
    ) -> Totals:
        """The second moment of the sum at a place, wherever its first moment is finite.

        By the law of total variance, each step adds a square, so no terms of opposite signs meet.
        """
        weights = {node: chance for node, chance in chances.items() if chance is not None}
        means = {
            node: divide(first, weight)
            for node, weight in weights.items()
            if (first := firsts.get(node, 0)) is not None and not isinstance(first, Infinity)
        }
        terms: dict[int, list[Number | None]] = {node: [] for node in means}
        for node in self._budget.paced(terms):
            for target, probability, rewards in self.graph.edges[node]:
                if target in means:
                    change = rewards[place] + discount * means[target] - means[node]
                    if not is_zero(change):
                        terms[node].append(probability * weights[target] * change * change)
        spreads = discounted_totals(self.matrix, terms, discount * discount, self._budget)
        return {
            node: spread
            if (spread := spreads.get(node, 0)) is None or isinstance(spread, Infinity)
            else spread + weights[node] * mean * mean
            for node, mean in means.items()
        }


def _share(exponent: int, kept: int, reward: Number, discount: Number) -> Number:
    """One factor of a term of (reward + discount·rest)^exponent, without its power of the rest."""
    if not exponent:
        return 1
    return comb(exponent, kept) * whole_power(reward, exponent - kept) * whole_power(discount, kept)
