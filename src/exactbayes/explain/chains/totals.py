"""The mean and the mean square of a wait, a count or a total, by first-step equations."""

from collections.abc import Callable, Sequence
from typing import Any

from exactbayes.explain.chains.equations import Letters, Row, Unknown, leading_to, sum_of, times
from exactbayes.explain.chains.hitting import write_open_starts
from exactbayes.explain.chains.states import added_up
from exactbayes.explain.chains.walks import Move, Reading, Start, Walk
from exactbayes.explain.continuous.drafts import require
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.model.core.expressions import number
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import Page, Remark, sentence, words
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    Values,
    sign,
    total,
    whole_power,
)
from exactbayes.numbers.terms import CompoundTerm, Term, compound


class Total:
    """What the first fold of a walk adds up. A wait adds 1 for each step until its event."""

    def __init__(self, walk: Walk, letters: Letters, values: Values) -> None:
        self.walk, self._letters = walk, letters
        self._fold = fold = walk.folds[0]
        self._is_wait = fold.function == "first"
        self.discount = number(fold.monitor.discount, values) if fold.monitor.discount else 1
        self._graph = walk.explored(self._stops)
        self.mean = Unknown(letters.new("kmn" if self._is_wait else "vwu"), walk.names, letters)
        self.square: Unknown | None = None

    def _stops(self, reading: Reading) -> bool:
        return self._is_wait and bool(reading[0])

    def _gain(self, state: ChainState, move: Move) -> Number:
        reading = self.walk.readings[state] if self.walk.reads_states else move.reading
        gain: Number = 1 if self._is_wait else 0 + reading[0]
        return gain

    def _goes_on(self, move: Move) -> bool:
        return self.walk.reads_states or not self._stops(move.reading)

    def _rows(self, constant: Callable[[ChainState, Move], Number]) -> dict[ChainState, Row]:
        return {
            state: Row(
                total(move.probability * constant(state, move) for move in moves),
                added_up((move.target, move.probability) for move in moves if self._goes_on(move)),
            )
            for state, moves in self._graph.items()
        }

    def write_mean(self, page: Page) -> None:
        """Write the equations for the mean from each state."""
        page.heading(words("First-step equations"))
        page.add(self._meaning())
        rows, name = self._rows(self._gain), self.mean.term
        if self._is_wait:
            self._write_ends_of_wait(page, rows)
            reason = sentence(
                "Each {k} is 1 for the next step, plus the mean wait from there.", k=name
            )
        else:
            self._write_ends_of_total(page, rows)
            reason = sentence("Each {v} is what one step adds, plus the mean of the rest.", v=name)
        self.mean.write_solved(page, rows, reason, self.discount)

    def _meaning(self) -> Remark:
        name, origin, term = self.mean.term, self.mean.origin, self._fold.monitor.term
        match self._fold.function, self.walk.reads_states:
            case "first", True:
                return sentence(
                    "Let {k} be the mean number of steps until {event}, {from_state}.",
                    k=name,
                    event=term,
                    from_state=origin,
                )
            case "first", _:
                return sentence(
                    "Let {k} be the mean number of further steps until {event}, {from_state}.",
                    k=name,
                    event=term,
                    from_state=origin,
                )
            case "count", True:
                return sentence(
                    "Let {v} be the mean number of steps with {event}, now or later, {from_state}.",
                    v=name,
                    event=term,
                    from_state=origin,
                )
            case "count", _:
                return sentence(
                    "Let {v} be the mean number of later steps with {event}, {from_state}.",
                    v=name,
                    event=term,
                    from_state=origin,
                )
            case _, True:
                return sentence(
                    "Let {v} be the mean total of {item} {from_state}, "
                    "taking this step as {index} = 0.",
                    v=name,
                    item=term,
                    from_state=origin,
                    index=self._fold.monitor.index,
                )
        return sentence(
            "Let {v} be the mean total of {item} over the later steps, {from_state}, "
            "taking the next as {index} = 0.",
            v=name,
            item=term,
            from_state=origin,
            index=self._fold.monitor.index,
        )

    def _write_ends_of_wait(self, page: Page, rows: dict[ChainState, Row]) -> None:
        graph, name = self._graph, self.mean.term
        reason = sentence("Where that is so already, {k} is 0.", k=name)
        self.mean.write_known(page, (state for state in graph if not graph[state]), 0, reason)
        ends = (s for s, moves in graph.items() if not moves or not all(map(self._goes_on, moves)))
        hopeful = leading_to(ends, rows)
        if not (lost := self.walk.names.in_order(s for s in graph if s not in hopeful)):
            return
        reason = sentence(
            "Where that can no longer happen, the wait never ends, and {k} is infinite.", k=name
        )
        self.mean.write_known(page, lost, INFINITY, reason)
        reason = sentence(
            "Where such a state can be reached first, the wait is endless with a probability "
            "above 0, so {k} is infinite too.",
            k=name,
        )
        self.mean.write_known(page, leading_to(lost, rows), INFINITY, reason)

    def _write_ends_of_total(self, page: Page, rows: dict[ChainState, Row]) -> None:
        gains = {s: {self._gain(s, m) for m in moves} - {0} for s, moves in self._graph.items()}
        gaining, name = leading_to((s for s in gains if gains[s]), rows), self.mean.term
        idle = [state for state in rows if state not in gaining]
        reason = sentence("Where nothing more can be added, {v} is 0.", v=name)
        self.mean.write_known(page, idle, 0, reason)
        if self.discount != 1:
            return
        ending = leading_to(idle, rows)
        for side in (1, -1):
            # From these the chain never stops adding, and never adds a term of the other sign.
            trapped = [state for state in rows if state not in ending]
            mixed = leading_to((s for s in trapped if any(sign(g) != side for g in gains[s])), rows)
            reason = sentence(
                "Where the chain can reach states in which it goes on adding for ever, "
                "the total has no end with a probability above 0, so {v} is {value}.",
                v=name,
                value=side * INFINITY,
            )
            endless = leading_to((state for state in trapped if state not in mixed), rows)
            require(self.mean.values.keys().isdisjoint(endless))
            self.mean.write_known(page, endless, side * INFINITY, reason)

    def write_square(self, page: Page) -> None:
        """Write the equations for the mean square from each state whose mean is finite."""
        means = self.mean.values
        self.square = square = Unknown(self._letters.new("sqr"), self.walk.names, self._letters)
        page.heading(words("Equations for the mean square"))
        page.say(
            "Let {square} be the mean square of the same quantity, {from_state}.",
            square=square.term,
            from_state=square.origin,
        )

        def constant(state: ChainState, move: Move) -> Number:
            rest = self.discount * means[move.target] if self._goes_on(move) else 0
            return self._gain(state, move) * (self._gain(state, move) + 2 * rest)

        self._graph = {s: m for s, m in self._graph.items() if not isinstance(means[s], Infinity)}
        rows = self._rows(constant)
        gains = (s for s, moves in self._graph.items() if any(self._gain(s, m) != 0 for m in moves))
        gaining = leading_to(gains, rows)
        reason = sentence("Where nothing more is added, {square} is 0.", square=square.term)
        square.write_known(page, (state for state in rows if state not in gaining), 0, reason)
        reason = sentence(
            "If one step adds a and the rest adds b, the square is a × a + 2 × a × b + b × b. "
            "The first two terms give each constant, by the values of {mean}.",
            mean=self.mean.term,
        )
        square.write_solved(page, rows, reason, self.discount * self.discount)

    def write_start(self, page: Page, starts: Sequence[Start]) -> None:
        """Say where the chain starts, and how the fold's value comes from what is added then."""
        write_open_starts(page, self.walk, starts, lambda reading: self._stops(reading) or None)
        index = self._fold.monitor.index
        if self._is_wait:
            if self.walk.index:
                page.say(
                    "The wait counts from {index} = {start}, so that is added to it.",
                    index=index,
                    start=self.walk.index,
                )
            return
        if any(self._past(start) != 0 for start in starts):
            page.say("What the steps before have added is counted apart.")
        if self._weight != 1:
            page.say("The rest starts with a discount of {weight}.", weight=self._weight)

    @property
    def _weight(self) -> Number:
        """The discount of the first item that the unknown counts."""
        return whole_power(self.discount, self.walk.index + (not self.walk.reads_states))

    def _past(self, start: Start) -> Number:
        """What is known of the fold's value at a start."""
        items = enumerate(start.past, self.walk.first_index)
        if self._is_wait:
            return next((index for index, reading in items if reading[0]), self.walk.index)
        return total(whole_power(self.discount, index) * (0 + read[0]) for index, read in items)

    def from_start(self, starts: Sequence[Start], is_square: bool) -> tuple[Term, Term, Number]:
        """The fold's mean or its mean square: in letters, in numbers, and its value."""
        order = {s: n for n, s in enumerate(self.walk.names.in_order({s.state for s in starts}))}
        cases = added_up(
            ((self._past(s), None if any(map(self._stops, s.past)) else s.state), s.probability)
            for s in sorted(starts, key=lambda start: order[start.state])
        )
        pasts, weight = {past for past, _ in cases}, self._weight
        is_shared = len(pasts) == 1 and not is_square and all(s is not None for _, s in cases)

        def side(value: Callable[[Unknown, ChainState], Term], add: Callable[..., Term]) -> Term:
            def case(past: Number, state: Any) -> Term:
                known: list[Term] = [CompoundTerm("^", (past, 2)) if is_square else past]
                if state is None:
                    return known[0]
                rest = [times(weight, value(self.mean, state))]
                if is_square:
                    assert self.square
                    known.append(times(2 * past * weight, value(self.mean, state)))
                    rest = [times(weight * weight, value(self.square, state))]
                return compound("+", *(known if past != 0 else []), *rest)

            if not is_shared:
                return add([times(p, case(*key)) for key, p in cases.items()])
            later = [times(p, value(self.mean, state)) for (_, state), p in cases.items()]
            later = later if weight == 1 else [times(weight, add(later))]
            return add([*(past for past in pasts if past != 0), *later])

        def solved(unknown: Unknown, state: ChainState) -> Term:
            require(state in unknown.values)
            return unknown.values[state]

        value = worked_out(side(solved, lambda terms: compound("+", *terms)))
        return side(Unknown.at, sum_of), side(solved, sum_of), value
