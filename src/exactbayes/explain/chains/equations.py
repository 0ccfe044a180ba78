"""Linear equations with an unknown for each state of a chain, written out with their solution."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from exactbayes.explain.chains.states import StateNames
from exactbayes.explain.continuous.drafts import UnsuitedError
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.inference.chains.systems import LinearSolution, SingularError, Vector
from exactbayes.model.derivation import (
    MOST_TERMS,
    Equation,
    Page,
    Remark,
    plural,
    rows_cut_short,
    sentence,
)
from exactbayes.model.network.graph import reach
from exactbayes.model.network.network import Network
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.terms import Identifier, Notation, Term, compound, phrase

MOST_EQUATIONS = 10
_MOST_BOUNDARY_STATES = 5
_MOST_SOLVED = 12


class Letters:
    """Gives letters for unknowns, which neither the model nor the rest of a page uses."""

    def __init__(self, page: Page, network: Network) -> None:
        self._page = page
        self._taken = {*network.variables, *network.parameters, *network.shape.families}

    def unused(self, letters: str) -> str:
        """The first of some letters that the model does not use."""
        return next(name for name in self._names(letters))

    def new(self, letters: str) -> str:
        """The first of some letters that has no meaning yet."""
        return next(name for name in self._names(letters) if self._page.is_new((Letters, name)))

    def _names(self, letters: str) -> Iterable[str]:
        yield from (letter for letter in letters if letter not in self._taken)
        yield from (name for n in count(2) if (name := f"{letters[0]}{n}") not in self._taken)


class Row(NamedTuple):
    """The right side of one equation: a `constant`, and the probability of each next state."""

    constant: Number
    moves: Mapping[ChainState, Number]


def times(weight: Number, term: Term) -> Term:
    """A product, without a factor of 1."""
    return term if weight == 1 else compound("*", weight, term)


def sum_of(terms: Sequence[Term]) -> Term:
    """A sum, with dots for the middle of a long one."""
    shown = terms if len(terms) <= MOST_TERMS else [*terms[:4], phrase("…"), terms[-1]]
    return compound("+", *shown)


def leading_to(
    targets: Iterable[ChainState], rows: Mapping[ChainState, Row]
) -> Collection[ChainState]:
    """The states from which some targets can be reached, with those targets."""
    sources: dict[ChainState, list[ChainState]] = {}
    for state, row in rows.items():
        for target in row.moves:
            sources.setdefault(target, []).append(state)
    return set(reach(list(targets), lambda state: sources.get(state, ())))


def equations_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more equation.",
        "This is a summary: it leaves out {count} more equations.",
        count,
    )


class Unknown:
    """A function of a chain's state, whose `values` are found as its working is written."""

    def __init__(self, letter: str, names: StateNames, letters: Letters) -> None:
        self.letter, self.names = letter, names
        self.values: dict[ChainState, Number] = {}
        self._argument = Identifier(letters.unused("isx"))

    def at(self, state: ChainState) -> Notation:
        return self.names.applied(self.letter, state)

    @property
    def term(self) -> Notation:
        """Its value at any state, such as `h(i)`."""
        name = Identifier(self.letter)
        return phrase(name, "(", self._argument, ")") if self.names.slots else name

    @property
    def origin(self) -> Remark:
        """Where `term` starts from, with its preposition, so that no sentence must inflect it."""
        if not self.names.slots:
            # Translators: This stands at {from_state} if the chain has no memory.
            return sentence("from any step")
        # Translators: This stands at {from_state}, as in "from Purse = i": starting in that state.
        return sentence("from {state}", state=self.state)

    @property
    def state(self) -> Term:
        """The state that `term` is about, such as `Purse = i`."""
        return phrase(self.names.heading, " ", "=", " ", self._argument)

    def write_known(
        self, page: Page, states: Iterable[ChainState], value: Number, reason: Remark
    ) -> None:
        """Give a value to those of some states that have none yet, and write why."""
        if not (new := self.names.in_order(s for s in states if s not in self.values)):
            return
        self.values |= dict.fromkeys(new, value)
        sides: list[Term] = list(map(self.at, new[:_MOST_BOUNDARY_STATES]))
        if len(new) > _MOST_BOUNDARY_STATES:
            sides[-2:] = [phrase("…"), self.at(new[-1])]
        page.add(reason)
        page.add(Equation((*sides, value)))

    def write_solved(
        self, page: Page, rows: Mapping[ChainState, Row], reason: Remark, discount: Number = 1
    ) -> None:
        """Write the equation of each state that has no value yet, and then their solution."""
        if not (states := self.names.in_order(s for s in rows if s not in self.values)):
            return
        page.add(reason)
        for state in page.first(states, MOST_EQUATIONS, equations_left_out):
            page.add(Equation((self.at(state), self._right_side(rows[state], discount))))
        self._solve(states, rows, discount)
        if any(rows[state].moves for state in states):
            self.write_values(page, states)

    def write_values(self, page: Page, states: Sequence[ChainState]) -> None:
        page.say("Solving for {unknown} gives:", unknown=Identifier(self.letter))
        if len(states) == 1:
            page.equation(self.at(states[0]), self.values[states[0]])
        else:
            solved = [(self.names.label(state), self.values[state]) for state in states]
            page.table([self.names.heading, self.term], solved, rows_cut_short, 1, _MOST_SOLVED)

    def _right_side(self, row: Row, discount: Number) -> Term:
        terms = [times(row.moves[to], self.at(to)) for to in self.names.in_order(row.moves)]
        if terms and discount != 1:
            terms = [times(discount, sum_of(terms))]
        return sum_of(terms if row.constant == 0 else [row.constant, *terms])

    def _solve(
        self, states: Sequence[ChainState], rows: Mapping[ChainState, Row], discount: Number
    ) -> None:
        places = {state: place for place, state in enumerate(states)}
        matrix: dict[int, dict[int, Number]] = {place: {} for place in places.values()}
        constants: dict[int, Vector] = {}
        for state, place in places.items():
            constant, moves = rows[state]
            for target, probability in moves.items():
                if target in places:
                    matrix[place][places[target]] = discount * probability
                else:
                    constant += discount * probability * self.values[target]
            constants[place] = {0: constant}
        try:
            solution = LinearSolution(matrix, constants)
        except SingularError:
            raise UnsuitedError from None
        self.values |= {state: solution[place].get(0, 0) for state, place in places.items()}
