"""The number of visits to one state, from the probabilities of reaching it and of returning."""

from collections.abc import Callable, Sequence
from itertools import groupby

from exactbayes.explain.chains.equations import Letters, sum_of
from exactbayes.explain.chains.hitting import from_start, has_happened, write_ever
from exactbayes.explain.chains.walks import Start, Walk
from exactbayes.explain.continuous.drafts import require
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import Page, words
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.terms import CompoundTerm, Identifier, Term, compound, raised

_MOST_VISITS = 1000


class Visits:
    """The count of a walk's event, if the event always leaves the chain in the same state."""

    def __init__(self, page: Page, letters: Letters, walk: Walk) -> None:
        """Write the probabilities of a first visit from each state, and of a return."""
        require(not any(r[0] for each in walk.starts for start in each for r in start.past))
        graph, self._walk = walk.explored(lambda _: False), walk
        visited = {move.target for moves in graph.values() for move in moves if move.reading[0]}
        visited |= {state for state, reading in walk.readings.items() if reading[0]}
        require(len(visited) == 1)
        [state] = visited
        onward = [Start(state, (), 1)]
        if walk.reads_states:
            onward = [Start(move.target, (), move.probability) for move in graph[state]]
        walk.starts.append(onward)
        self._reach = write_ever(page, letters, walk)
        self._first, returning = Identifier(letters.new("abc")), Identifier(letters.new("rfq"))
        # Translators: A heading: a Markov chain's returns to a state that it has been in.
        page.heading(words("Returns"))
        page.say(
            "Each time that it happens, the chain starts afresh from the same state. Let {r} be "
            "the probability that it happens again, and {a} that it happens at all. Then it "
            "happens n times or more with probability {tail}, for n from 1.",
            r=returning,
            a=self._first,
            tail=compound(
                "*",
                self._first,
                CompoundTerm("^", (returning, CompoundTerm("-", (Identifier("n"), 1)))),
            ),
        )
        *sides, self._returning = from_start(self._reach, onward, has_happened)
        page.equation(returning, *sides, self._returning)

    def write(
        self, page: Page, starts: Sequence[Start], holds: Callable[[int], bool], last: int
    ) -> tuple[Term, Number]:
        """Return the probability of the counts for which `holds`, which is settled after `last`."""
        require(last <= _MOST_VISITS)
        self._walk.write_start(page, starts)
        in_letters, _, first = from_start(self._reach, starts, has_happened)
        page.say(
            "From there, {a} is {sum}, which is {value}.",
            a=self._first,
            sum=in_letters,
            value=first,
        )

        def at_least(count: int) -> Term:
            return compound("*", first, *raised(self._returning, count - 1)) if count else 1

        end, terms = max(last, 0) + 1, []
        for is_wanted, group in groupby(range(end + 1), holds):
            run = list(group)
            if is_wanted:
                low, high = at_least(run[0]), at_least(run[-1] + 1)
                terms.append(low if run[-1] == end else CompoundTerm("-", (low, high)))
        return sum_of(terms), worked_out(compound("+", *terms))
