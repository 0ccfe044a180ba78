"""A chain given that an event ever happens, or never does: another chain, with other moves."""

from collections.abc import Sequence

from exactbayes.explain.chains.equations import Letters
from exactbayes.explain.chains.hitting import from_start, write_ever
from exactbayes.explain.chains.walks import Move, Reading, Start, Walk
from exactbayes.explain.continuous.drafts import require
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.model.derivation import Page, words
from exactbayes.numbers.arithmetic import Number, divide
from exactbayes.numbers.terms import CompoundTerm, Identifier, Notation, Term, phrase


class ConditionedWalk(Walk):
    """A walk of two folds, which `write_condition` conditions on the event of the second."""

    # The probability of the condition from each state, once it is known.
    _chances: dict[ChainState, Number] | None = None
    _happens = True

    def write_condition(
        self, page: Page, letters: Letters, happens: bool, names: Sequence[Notation]
    ) -> None:
        """Write the probability of the condition, which has these `names`, and the new moves."""
        require(not any(r[1] for each in self.starts for start in each for r in start.past))
        unknown = write_ever(page, letters, self, 1)
        bottoms = []
        for name, starts in zip(names, self.starts):
            *sides, bottom = from_start(unknown, starts, _second, not happens)
            page.equation(name, *sides, bottom)
            bottoms.append(bottom)
        self._happens = happens
        self._chances = chances = {s: h if happens else 1 - h for s, h in unknown.values.items()}
        self.starts = [
            [
                Start(state, past, divide(probability * chances[state], bottom))
                for state, past, probability in starts
                if chances[state] != 0
            ]
            for starts, bottom in zip(self.starts, bottoms)
        ]

        def chance(state: str) -> Term:
            term = phrase(Identifier(unknown.letter), "(", Identifier(state), ")")
            term = term if self.names.slots else phrase(Identifier(unknown.letter))
            return term if happens else CompoundTerm("-", (1, term))

        page.heading(words("The chain given the condition"))
        page.say(
            "Given the condition, the probability of a move from i to j is multiplied by the "
            "ratio {ratio}: the condition's probability after the move, over that before it. "
            "All that follows is given the condition.",
            ratio=CompoundTerm("/", (chance("j"), chance("i"))),
        )

    def moves(self, state: ChainState) -> list[Move]:
        moves, chances = super().moves(state), self._chances
        if chances is None:
            return moves
        if self.reads_states and self.readings[state][1]:
            # The condition is met, and says no more. Only a state that is never left can show that.
            require(all(move.target == state for move in moves))
            return moves
        conditioned = []
        for target, probability, reading in moves:
            is_over = self.folds[0].function == "first" and reading[0]
            require(self.reads_states or is_over or not (reading[1] and self._happens))
            after = int(self._happens) if reading[1] else chances[target]
            if after != 0:
                conditioned.append(
                    Move(target, divide(probability * after, chances[state]), reading)
                )
        return conditioned


def _second(reading: Reading) -> bool | None:
    return reading[1] or None
