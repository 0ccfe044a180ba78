"""A chain's transition matrix, and its powers."""

from collections.abc import Iterable, Mapping, Sequence

from exactbayes.base.languages import count_text
from exactbayes.explain.chains.states import StateNames, added_up
from exactbayes.inference.chains.chains import MarkovChain
from exactbayes.inference.chains.powers import after_steps
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.model.derivation import Grid, Page, rows_cut_short, series, words, words_as
from exactbayes.numbers.arithmetic import Number, exact_text
from exactbayes.numbers.terms import CompoundTerm, Identifier, Term

Law = Mapping[ChainState, Number]

_MOST_STATES = 8
_MOST_MOVES = 12
_MOST_SQUARES = 4
# The most characters in a row of a power that is shown on the way to another.
_WIDEST_ROW = 70


def _power(steps: int) -> Term:
    return Identifier("P") if steps == 1 else CompoundTerm("^", (Identifier("P"), steps))


class TransitionMatrix:
    """The moves of the `states` that a chain reaches from some starts, within any `depth`."""

    def __init__(self, chain: MarkovChain, starts: Sequence[ChainState], depth: int | None) -> None:
        self.names = StateNames(chain)
        self.graph = graph = chain.graph(starts, depth)
        if depth and len(graph.nodes) <= _MOST_STATES:
            # A small chain is shown whole, though these few steps do not use all of it.
            wider = chain.graph(starts, depth + _MOST_STATES) if _is_closed(chain) else graph
            self.graph = graph = wider if all(wider.edges) else graph
        self.entries = graph.matrix()
        self.names.leave_out_definitions(chain, graph.nodes)
        self.states = self.names.in_order(graph.nodes)
        self.rows: dict[ChainState, Law] = {
            state: self._law(self.entries[graph.places[state]]) for state in self.states
        }
        first, *others = self.rows.values()
        self.is_independent = bool(others) and all(row == first for row in others)
        self._is_small = len(self.states) <= _MOST_STATES and all(self.rows.values())

    def _law(self, row: Mapping[int, Number]) -> Law:
        law = added_up((self.graph.nodes[place], p) for place, p in row.items() if p != 0)
        return {state: law[state] for state in self.names.in_order(law)}

    def power(self, starts: Iterable[ChainState], steps: int) -> dict[ChainState, Law]:
        """The rows for some starts of the matrix to a power."""
        places = {state: self.graph.places[state] for state in self.names.in_order(set(starts))}
        rows = after_steps(self.entries, list(places.values()), steps)
        return {state: self._law(rows[place]) for state, place in places.items()}

    def write(self, page: Page) -> None:
        names = self.names
        if self.is_independent:
            page.heading(words("Independent steps"))
            page.say(
                "{state} has these probabilities at every step, whatever came before.",
                state=names.heading,
            )
            law = [(names.label(state), p) for state, p in self.rows[self.states[0]].items()]
            page.table([names.heading, words("probability")], law, rows_cut_short, 1, _MOST_MOVES)
            return
        page.heading(words("Transition matrix"))
        if self._is_small:
            page.say(
                "{matrix} has a row for each state of {state} at one step, and a column for each "
                "at the next.",
                matrix=_power(1),
                state=names.heading,
            )
            self._write_grid(page, 1, self.rows)
            return
        page.say(
            "{matrix} holds the probability of each move of {state} from one step to the next.",
            matrix=_power(1),
            state=names.heading,
        )
        moves = [
            (names.label(state), names.label(target), probability)
            for state, row in self.rows.items()
            for target, probability in row.items()
        ]
        headings = (
            words_as("the state that a move leaves", "from"),
            words_as("the state that a move enters", "to"),
            words("probability"),
        )
        page.table(headings, moves, rows_cut_short, 2, _MOST_MOVES)

    def write_power(self, page: Page, rows: Mapping[ChainState, Law], steps: int) -> None:
        """Write some rows of a power, after the squares that lead to it while those are short."""
        if steps == 1 or self.is_independent:
            return
        page.heading(words("Powers of the matrix"))
        page.say(
            "The moves over {steps} steps are given by {power}.",
            steps=count_text(steps),
            power=_power(steps),
        )
        if not self._is_small:
            page.say("This is a summary: {power} is too large to show.", power=_power(steps))
            return
        squares = [2**n for n in range(1, steps.bit_length())]
        for square in squares[:_MOST_SQUARES]:
            whole = self.power(self.states, square)
            if square != steps and _width(whole) > _WIDEST_ROW:
                break
            self._write_grid(page, square, whole)
            if square == steps:
                return
        factors = [_power(2**n) for n in reversed(range(steps.bit_length())) if steps >> n & 1]
        if len(factors) > 1:
            page.say(
                "Each square is the one before times itself, and {power} is {product}.",
                power=_power(steps),
                product=series(factors, " × "),
            )
        if _width(rows) > 2 * _WIDEST_ROW:
            page.say("This is a summary: {power} is too large to show.", power=_power(steps))
        else:
            page.say("These are the rows of {power} that are needed.", power=_power(steps))
            self._write_grid(page, steps, rows)

    def _write_grid(self, page: Page, steps: int, rows: Mapping[ChainState, Law]) -> None:
        label = self.names.label
        cells = ((label(s), *(row.get(to, 0) for to in self.states)) for s, row in rows.items())
        page.add(Grid((_power(steps), *map(label, self.states)), tuple(cells), 1, decimals=False))


def _is_closed(chain: MarkovChain) -> bool:
    """Whether the rule is read with a list of states for all that is carried."""
    rule = chain.outputs[0].rule
    carried = (rule.network.variables.get(slot.before(rule.step)) for slot in chain.slots)
    return all(variable is None or variable.states for variable in carried)


def _width(rows: Mapping[ChainState, Law]) -> int:
    """About how many characters the longest row takes."""

    def length(number: Number) -> int:
        bottom = getattr(number, "denominator", None)
        return (
            2 * bottom.bit_length() // 3 + 1 if isinstance(bottom, int) else len(exact_text(number))
        )

    return max(sum(map(length, row.values())) for row in rows.values())
