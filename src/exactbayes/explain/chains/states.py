"""A chain's states as the model's author would name them, and where the chain starts."""

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from exactbayes.explain.continuous.drafts import require
from exactbayes.inference.chains.chains import MarkovChain
from exactbayes.inference.chains.stepping import ChainState
from exactbayes.inference.conditions import Conditions
from exactbayes.inference.posterior import Posterior
from exactbayes.model.chains.rules import Slot
from exactbayes.model.core.queries import Clause, probability_call, variables_of
from exactbayes.model.derivation import Page, rows_cut_short, words
from exactbayes.model.network.graph import reach
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import Series
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, exact_text
from exactbayes.numbers.terms import Identifier, Notation, Part, State, joined, phrase
from exactbayes.queries.context import Context

_MOST_STARTS = 12


def member_term(series: Series, step: int, index: str = "") -> Notation:
    """The member at a step, which counts from the `index` if there is one."""
    if not index:
        return Identifier(series.at(step))
    offset = ["+" if step > 0 else "-", str(abs(step))] if step else []
    indices: list[Part] = list(map(State, series.others))
    indices.insert(series.axis, phrase(Identifier(index), *offset))
    return phrase(Identifier(series.family), "[", joined(indices), "]")


def _tuple(parts: Sequence[Part]) -> Notation:
    return phrase(*parts) if len(parts) == 1 else phrase("(", joined(parts), ")")


class StateNames:
    """The notation for the states of a chain. The parts of a state are shown oldest first."""

    def __init__(self, chain: MarkovChain) -> None:
        self.slots = slots = chain.slots
        self._order = sorted(
            range(len(slots)), key=lambda n: (bool(slots[n].series), -slots[n].lag)
        )
        self._ranks = [{label: n for n, label in enumerate(v.labels)} for v in chain.inputs]

    def leave_out_definitions(self, chain: MarkovChain, states: Collection[ChainState]) -> None:
        """Show no defined part that the other parts settle, in all of some states."""
        rule = chain.outputs[0].rule
        for place in list(self._order):
            series, rest = self.slots[place].series, [n for n in self._order if n != place]
            is_defined = series and rule.member(series).role == "define"
            if (
                is_defined
                and rest
                and len({tuple(s[n] for n in rest) for s in states}) == len(states)
            ):
                self._order = rest

    @property
    def heading(self) -> Notation:
        """What a state is the value of, such as `Purse` or `(Coin[t-1], Coin[t])`."""
        match [self.slots[place] for place in self._order]:
            case [Slot(Series(family, _, ()), 1)]:
                return Identifier(family)
        return self.members(0, "t")

    def members(self, step: int, index: str = "") -> Notation:
        """The variables that make up the state at a step."""
        return _tuple(
            [
                member_term(series, step + 1 - lag, index) if series else Identifier(name)
                for series, lag, name in (self.slots[place] for place in self._order)
            ]
        )

    def _parts(self, state: ChainState) -> list[Part]:
        values = (state[place] for place in self._order)
        return [State(v if isinstance(v, str) else exact_text(v)) for v in values]

    def label(self, state: ChainState) -> Notation:
        return _tuple(self._parts(state))

    def applied(self, letter: str, state: ChainState) -> Notation:
        """A function of the state, such as `h(2)`. With one state only, it is the bare letter."""
        name = Identifier(letter)
        return phrase(name, "(", joined(self._parts(state)), ")") if state else name

    def in_order(self, states: Iterable[ChainState]) -> list[ChainState]:
        """Some states, with numbers rising and words as they were declared."""

        def rank(place: int, value: Any) -> tuple[bool, Any, str]:
            if isinstance(value, int | Fraction):
                return False, value, ""
            return True, self._ranks[place].get(value, len(self._ranks[place])), str(value)

        return sorted(states, key=lambda state: [rank(n, state[n]) for n in self._order])

    def write_start(self, page: Page, step: int, law: dict[ChainState, Number]) -> None:
        """Say where the chain is at the step that the working starts from."""
        if not (self.slots and law):
            return
        if list(law.values()) == [1]:
            at = phrase(self.members(step), " ", "=", " ", self.label(*law))
            page.say("The chain starts from {state}.", state=at)
            return
        page.say("Each start is weighed by its probability.")
        rows = [(self.label(state), law[state]) for state in self.in_order(law)]
        page.table(
            [self.members(step), words("probability")], rows, rows_cut_short, 1, _MOST_STARTS
        )


class StartCase(NamedTuple):
    """A state that the chain starts in, with the states of some `listed` variables."""

    state: ChainState
    listed: dict[Variable, int]
    probability: Number


def variables_named(clauses: Sequence[Clause]) -> list[Variable]:
    return list(variables_of(probability_call((), clauses)))


def start_step(
    network: Network, chain: MarkovChain, named: Iterable[Variable], least: int | None
) -> int:
    """The earliest step from which the rule alone leads on, given the `named` variables."""
    timeline = network.shape.timeline
    assert timeline
    names = [variable.name for variable in reach(named, lambda v: network.parents.get(v, ()))]
    places = map(timeline.place_of, [*names, *(slot.name for slot in chain.slots)])
    step = max([timeline.rule_step - 1, *(place[1] for place in places if place)])
    step = step if least is None else max(step, least)
    while step < chain.last_step and not all(
        slot.before(step + 1) in network.variables for slot in chain.slots
    ):
        step += 1
    require(step <= chain.last_step)
    return step


def start_cases(
    context: Context, chain: MarkovChain, step: int, listed: Sequence[Variable], given: Conditions
) -> list[StartCase]:
    """The joint distribution of the state at a step and some listed variables."""
    inputs = [context.network.variables[slot.before(step + 1)] for slot in chain.slots]
    targets = list(dict.fromkeys([*inputs, *listed]))
    require(all(variable.states for variable in targets))
    inferred, cases = Posterior(context.engine, targets, (), given.evidence), []
    for key in inferred.row(()):
        case = dict(zip(targets, key))
        state = tuple(variable.labels[case[variable]] for variable in inputs)
        cases.append(StartCase(state, case, inferred.probability((), key)))
    return [case for case in cases if case.probability != 0]


def added_up(pairs: Iterable[tuple[Any, Number]]) -> dict[Any, Number]:
    """The total of the numbers that go with each key."""
    sums: dict[Any, Number] = {}
    for key, number in pairs:
        sums[key] = sums[key] + number if key in sums else number
    return sums
