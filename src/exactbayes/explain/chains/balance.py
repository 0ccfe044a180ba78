"""The long run of a chain: its closed classes, and the balance equations of each."""

from collections.abc import Sequence

from exactbayes.explain.chains.equations import (
    MOST_EQUATIONS,
    Letters,
    Row,
    Unknown,
    equations_left_out,
    sum_of,
    times,
)
from exactbayes.explain.chains.hitting import write_reaching
from exactbayes.explain.chains.matrices import Law, TransitionMatrix
from exactbayes.inference.chains.graphs import closed_classes
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.inference.chains.systems import LinearSolution, Vector, stationary
from exactbayes.model.derivation import (
    Equation,
    Page,
    Remark,
    plural,
    rows_cut_short,
    words,
    words_as,
)
from exactbayes.numbers.arithmetic import Number, total
from exactbayes.numbers.terms import Identifier, Notation, Part, joined, phrase, probability
from exactbayes.queries.classes import period_of

_MOST_CLASSES = 2
_MOST_MEMBERS = 6


def _classes_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it goes on alike for {count} more class.",
        "This is a summary: it goes on alike for {count} more classes.",
        count,
    )


class LongRunShares:
    """The closed `classes` of a chain, and the share of its class's time that each state has."""

    def __init__(self, matrix: TransitionMatrix, letters: Letters) -> None:
        self._matrix, self._letters, self._names = matrix, letters, matrix.names
        nodes, parts = matrix.graph.nodes, closed_classes(matrix.entries)
        order = {state: place for place, state in enumerate(matrix.states)}
        classes = (self._names.in_order(nodes[n] for n in part) for part in parts)
        self.classes = sorted(classes, key=lambda members: order[members[0]])
        self.shares = Unknown(letters.new("πμν"), self._names, letters)
        for part in parts:
            self.shares.values |= {nodes[n]: p for n, p in stationary(matrix.entries, part).items()}
        self._reaching: dict[int, Unknown] = {}

    def _term(self, members: Sequence[ChainState]) -> Notation:
        labels: list[Part] = list(map(self._names.label, members[:_MOST_MEMBERS]))
        return phrase("{", joined(labels + ["…"] * (len(members) > _MOST_MEMBERS)), "}")

    def write(self, page: Page) -> None:
        self._write_classes(page)
        page.heading(words("Balance equations"))
        share, where = self.shares.term, self.shares.state
        if len(self.classes) > 1:
            page.say(
                "Let {share} be the long-run share of the steps with {state}, for a chain that "
                "ends in that state's class.",
                share=share,
                state=where,
            )
        else:
            page.say(
                "Let {share} be the long-run share of the steps with {state}.",
                share=share,
                state=where,
            )
        if single := [members[0] for members in self.classes if len(members) == 1]:
            page.say("A state that is never left has a share of 1.")
            for state in page.first(single, _MOST_MEMBERS, equations_left_out):
                page.equation(self.shares.at(state), 1)
        larger = (members for members in self.classes if len(members) > 1)
        for members in page.first(larger, _MOST_CLASSES, _classes_left_out):
            self._write_balance(page, members)
        if len(self.classes) > 1 and len(self.shares.values) < len(self._matrix.states):
            for place in page.first(range(len(self.classes)), _MOST_CLASSES, _classes_left_out):
                self._write_reaching(page, place)

    def _write_classes(self, page: Page) -> None:
        page.heading(words("Closed classes"))
        if len(self.classes) > 1:
            page.say("The chain ends in one of these classes of states, and never leaves it.")
            rows = [(self._term(members),) for members in self.classes]
            page.table([self._names.heading], rows, rows_cut_short, 1, MOST_EQUATIONS)
        elif len(self.classes[0]) < len(self._matrix.states):
            page.say(
                "From each of these states the chain ends in the class {members}, and never "
                "leaves it. The other states have no share in the long run.",
                members=self._term(self.classes[0]),
            )
        else:
            page.say("Each of these states leads to every other, so any of them may be the start.")

    def _write_balance(self, page: Page, members: Sequence[ChainState]) -> None:
        rows, at = self._matrix.rows, self.shares.at
        page.say(
            "In {members}, each share is what flows into its state in one step, "
            "and they add up to 1.",
            members=self._term(members),
        )
        for state in page.first(members, MOST_EQUATIONS, equations_left_out):
            inflows = [times(rows[s][state], at(s)) for s in members if state in rows[s]]
            page.add(Equation((at(state), sum_of(inflows))))
        page.add(Equation((sum_of(list(map(at, members))), 1)))
        self.shares.write_values(page, members)
        places = [self._matrix.graph.places[state] for state in members]
        if (period := period_of(places, self._matrix.entries)) > 1:
            page.say(
                "The class {members} has period {period}, so the probabilities at step t need not "
                "settle as t grows. These shares are their averages.",
                members=self._term(members),
                period=period,
            )

    def _write_reaching(self, page: Page, place: int) -> None:
        members = self.classes[place]
        unknown = Unknown(self._letters.new("hgfu"), self._names, self._letters)
        page.heading(words("Ending in {members}", members=self._term(members)))
        page.say(
            "Let {unknown} be the probability that the chain enters {members}, {from_state}.",
            unknown=unknown.term,
            members=self._term(members),
            from_state=unknown.origin,
        )
        rows = {state: Row(0, moves) for state, moves in self._matrix.rows.items()}
        write_reaching(page, unknown, rows, members)
        self._reaching[place] = unknown

    def write_endings(self, page: Page, start: Law, given: Sequence[Part]) -> list[Number]:
        """Write the probability of ending in each class from a start, and return those."""
        places, entries = self._matrix.graph.places, self._matrix.entries
        ends: dict[int, Vector] = {
            places[s]: {n: 1} for n, members in enumerate(self.classes) for s in members
        }
        solution = LinearSolution({n: {} if n in ends else row for n, row in entries.items()}, ends)
        from_each = {state: solution[places[state]] for state in start}
        chances = [
            total(p * from_each[state].get(place, 0) for state, p in start.items())
            for place in range(len(self.classes))
        ]
        page.say("The long run mixes the classes' shares, by the probability of ending in each.")
        # Translators: One word, as in P(end ∈ {0, 1}): the chain ends up in that class of states.
        end = words_as("where a chain ends", "end")
        for place in page.first(range(len(chances)), _MOST_MEMBERS, _classes_left_out):
            ending = phrase(Identifier(end), " ", "∈", " ", self._term(self.classes[place]))
            sides = []
            if unknown := self._reaching.get(place):
                sides = [
                    sum_of([times(start[s], unknown.at(s)) for s in self._names.in_order(start)])
                ]
            page.equation(probability([ending], given), *sides, chances[place])
        return chances
