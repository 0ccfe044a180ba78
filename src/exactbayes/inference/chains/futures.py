"""All that a chain does from some starts on: how it ends, and the moments of what it adds up.

The chain is run together with a flag for each event that may happen, and a counter for each count
that is compared. The closed class that it ends in then settles every flag and comparison.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import product as combinations
from math import comb
from typing import Any, NamedTuple

from exactbayes.inference.chains.graphs import Graph, closed_classes, components
from exactbayes.inference.chains.stepping import ChainState, Stepper
from exactbayes.inference.chains.systems import LinearSolution, SingularError
from exactbayes.model.chains.outputs import Monitor, Summary
from exactbayes.model.network.graph import reach
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    UndefinedError,
    is_negative,
    is_zero,
    product,
    sign,
    total,
    whole_power,
)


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
    ) -> None:
        """`monitors` are what the stepper reads, in order."""
        self._stepper, self._tallies, self._tells_classes = stepper, tallies, tells_classes
        self._places = {summary: monitors.index(summary.monitor) for summary in summaries}
        self._flags = [summary for summary in summaries if summary.kind == "happens"]
        self._sums = [s for s in summaries if s.kind not in ("happens", "recurs")]
        self._goes_on = tells_classes or any(s.kind not in ("happens", "wait") for s in summaries)
        self._starts = {start: place for place, start in enumerate(starts)}
        nodes = (_Node(start, frozenset(), (0,) * len(tallies)) for start in starts)
        self.graph = Graph(nodes, self._moves)
        self.matrix = self.graph.matrix()
        self.classes = closed_classes(self.matrix)
        self._moments: dict[Hashable, Any] = {}

    def _moves(self, node: _Node) -> Iterator[tuple[_Node, Number, tuple[Any, ...]]]:
        state, before, counts = node
        if state is None:
            yield node, 1, (0,) * len(self._sums)
            return
        places, waiting = self._places, [flag for flag in self._flags if flag not in before]
        for (following, read), probability in self._stepper.moves(state).items():
            new = [flag for flag in waiting if read[places[flag]]]
            happened = before.union(new) if new else before
            rewards = tuple(
                [
                    int(Summary("happens", s.monitor) not in happened)
                    if s.kind == "wait"
                    else 0 + read[places[s]]
                    for s in self._sums
                ]
            )
            is_over = len(new) == len(waiting) and not self._goes_on
            counted = (
                tuple(map(partial(self._counted, rewards), self._tallies, counts)) if counts else ()
            )
            yield _Node(None if is_over else following, happened, counted), probability, rewards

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
    def _chances(self) -> Any:
        """For each node, the probability of each ending."""
        endings = list(map(self._ending, range(len(self.classes))))
        if len(set(endings)) == 1:
            return {node: {endings[0]: 1} for node in self.matrix}
        ends = {
            member: {ending: 1} for ending, part in zip(endings, self.classes) for member in part
        }
        return LinearSolution({n: {} if n in ends else row for n, row in self.matrix.items()}, ends)

    def endings(self, start: ChainState) -> Mapping[Ending, Number]:
        """The probability of each way in which a run from a start can end."""
        chances: Mapping[Ending, Number] = self._chances[self._starts[start]]
        return chances

    def moment(
        self,
        start: ChainState,
        ending: Ending,
        powers: Mapping[Summary, int],
        discounts: Mapping[Summary, Number],
    ) -> Number:
        """The mean of a product of powers of sums, times the indicator of an ending."""
        exponents = tuple(powers.get(summary, 0) for summary in self._sums)
        factors = [discounts.get(summary, 1) for summary in self._sums]
        value = self._moment(ending, exponents, factors).get(self._starts[start], 0)
        if value is None:
            raise UndefinedError(
                "this total has no mean: its positive and its negative part can both be infinite",
                help="discount it, as with 0.9^t, or ask for the `long_run` mean of one step",
            )
        return value

    def _moment(
        self, ending: Ending, exponents: tuple[int, ...], discounts: Sequence[Number]
    ) -> Mapping[int, Any]:
        """One moment at each node, which is None where it does not exist.

        A sum is its first step's reward plus the discounted sum from the next node on. The binomial
        theorem then gives each moment as a linear system, whose constants are in the lower moments.
        """
        if (ending, exponents) in self._moments:
            known: Mapping[int, Any] = self._moments[ending, exponents]
            return known
        if not any(exponents):
            moments = {n: p for n in self.matrix if (p := self._chances[n].get(ending)) is not None}
            return self._moments.setdefault((ending, exponents), moments)  # type: ignore[no-any-return]
        nodes = self._moment(ending, (0,) * len(exponents), discounts).keys()
        lower = [e for e in combinations(*(range(n + 1) for n in exponents)) if e != exponents]
        parts = [(kept, self._moment(ending, kept, discounts)) for kept in lower]
        terms: dict[int, list[Any]] = {node: [] for node in nodes}
        for node in nodes:
            for target, probability, rewards in self.graph.edges[node]:
                for kept, moments in parts:
                    weight = product(map(_share, exponents, kept, rewards, discounts))
                    if weight != 0 and (later := moments.get(target, 0)) != 0:
                        terms[node].append(None if later is None else probability * weight * later)
        discount = product(map(whole_power, discounts, exponents))
        self._moments[ending, exponents] = solved = self._accumulated(terms, discount)
        return solved

    def _accumulated(self, terms: Mapping[int, list[Any]], discount: Number) -> dict[int, Any]:
        """The discounted sum along a run, from each node, of some terms at each node."""
        sources: dict[int, list[int]] = {node: [] for node in terms}
        for node in terms:
            for target in self.matrix[node].keys() & terms.keys():
                sources[target].append(node)
        active = reach([node for node, each in terms.items() if each], sources.__getitem__)
        rows = {
            node: {t: p for t, p in self.matrix[node].items() if t in active} for node in active
        }
        unbounded = {
            n for n in active if any(t is None or isinstance(t, Infinity) for t in terms[n])
        }
        if not _is_below_one(discount):
            cycles = (part for part in components(rows) if _diverges(rows, part, discount))
            unbounded.update(node for part in cycles for node in part)
        moments: dict[int, Any] = {}
        for side, nodes in _by_sign(unbounded, terms, rows, discount).items():
            for node in reach(nodes, sources.__getitem__):
                moments[node] = None if node in moments else side * INFINITY
        finite = {
            n: {t: discount * p for t, p in row.items()} if discount != 1 else row
            for n, row in rows.items()
            if n not in moments
        }
        solution = LinearSolution(
            finite, {node: {0: total(terms[node])} for node in finite if terms[node]}
        )
        return moments | {node: solution[node].get(0, 0) for node in finite}


def _share(exponent: int, kept: int, reward: Number, discount: Number) -> Number:
    """One factor of a term of (reward + discount·rest)^exponent, without its power of the rest."""
    if not exponent:
        return 1
    return comb(exponent, kept) * whole_power(reward, exponent - kept) * whole_power(discount, kept)


def _is_below_one(discount: Number) -> bool:
    return not any(is_zero(gap) or is_negative(gap) for gap in (1 - discount, 1 + discount))


def _diverges(
    rows: Mapping[int, Mapping[int, Number]], part: Sequence[int], discount: Number
) -> bool:
    """Whether the discounted number of steps that a run spends in a part has no finite mean."""
    inside = set(part)
    if discount == 1:
        return all(is_zero(total(p for t, p in rows[n].items() if t in inside) - 1) for n in part)
    size = 0 - discount if is_negative(discount) else discount
    try:
        scaled = {node: {t: size * p for t, p in rows[node].items()} for node in part}
        stay = LinearSolution(scaled, {node: {0: 1} for node in part})
    except SingularError:
        return True
    return any(is_negative(stay[node].get(0, 0)) for node in part)


def _by_sign(
    unbounded: Iterable[int],
    terms: Mapping[int, list[Any]],
    rows: Mapping[int, Mapping[int, Number]],
    discount: Number,
) -> dict[int, list[int]]:
    """The nodes from which the positive terms add up to infinity, and those for the negative."""
    sides: dict[int, list[int]] = {1: [], -1: []}
    unbounded = set(unbounded)
    for part in components({node: rows[node] for node in unbounded}):
        ahead = (term for node in reach(part, rows.__getitem__) for term in terms[node])
        signs = {0 if term is None or is_negative(discount) else sign(term) for term in ahead}
        for side, nodes in sides.items():
            nodes += part if {side, 0} & signs else []
    return sides
