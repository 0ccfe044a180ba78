"""One step of a rule, taken from given values by listing the cases of its members."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, LimitError, ModelError, QueryError
from exactbayes.base.text import listed
from exactbayes.inference.chains.evaluation import Case, case_function, require_no_prior, simplest
from exactbayes.inference.chains.rays import Ray, repeats_for_ever, takes_rays
from exactbayes.model.chains.rules import Rule, StepPart
from exactbayes.model.core.expressions import Expression
from exactbayes.model.network.conditionals import Conditional, DefinedTable, StatedTable, Tabular
from exactbayes.model.network.distributions import DISTRIBUTIONS
from exactbayes.model.network.parameters import resolve
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    Operator,
    Symbolic,
    UndefinedError,
    Values,
    is_negative,
    is_zero,
    short_text,
    total,
)

# A value for each slot, as the label of a state or as a number.
ChainState: TypeAlias = tuple[Any, ...]
# What each monitor reads in one step.
Readings: TypeAlias = tuple[Any, ...]
# The probability of each next state together with what the monitors read on the way.
Moves: TypeAlias = Mapping[tuple[ChainState, Readings], Number]
_Cases: TypeAlias = list[tuple[Case, Number]]
_Choices: TypeAlias = Sequence[tuple[Any, Number]]

HOLD_IT = "ask about given steps, or hold it between two ends, as with min, max or if"

# Towards the limit on cases, a value that is no fraction counts as this many.
_CASES_A_SYMBOLIC_VALUE = 1_000
# So many, for a move that is found by inference.
_CASES_A_NOISY_MOVE = 400
# A fraction that is worked out counts as one more for each so many bits.
_BITS_A_CASE = 16
_MOST_REMEMBERED = 10_000
_LONGEST_BITS = limits.NUMBER_DIGITS * 10 // 3
_BOUNDED_LAWS = ("listed", "bernoulli", "binomial", "hypergeometric", "uniform")


class NotListableError(QueryError):
    """A member of a step has values that cannot be listed."""


class GrowthError(LimitError):
    """A member's values grow without end, or too long for its chain to have few states."""


class TooManyCasesError(LimitError):
    """The steps from all the states so far have more cases than the limit."""


class Stepper:
    """Gives the moves from any state, for the `part` of a rule and some expressions to `read`.

    It `keeps_zeros` if it lists the moves that only the parameters' values rule out.
    """

    def __init__(
        self,
        rule: Rule,
        part: StepPart,
        read: Sequence[Expression],
        values: Values,
        keeps_zeros: bool = False,
    ) -> None:
        self.part = part
        # The moves from each state so far, and whether a probability in them was 0.
        self.known: dict[ChainState, Moves] = {}
        self.has_met_zero = False
        self._values, self._keeps_zeros, self._cases = values, keeps_zeros, 0
        self._add = _remembered(operator.add)
        network = rule.network
        inputs = [network.variables.get(slot.before(rule.step)) for slot in part.slots]
        self._places = {v: place for place, v in enumerate([*inputs, *part.members]) if v}
        self._noisy = None
        tables = [network.conditionals[member] for member in part.members]
        written = [t.expression for t in tables if isinstance(t, DefinedTable) and t.expression]
        drawn = (t.variable for t in tables if not (isinstance(t, DefinedTable) and t.expression))
        self._takes_rays = all(map(takes_rays, [*written, *read])) and all(
            v.states for member in drawn for v in (member, *network.parents[member])
        )
        self._is_number = [not (variable and variable.states) for variable in inputs]
        if any(map(_is_noise, tables)):
            self._noisy = rule.inferred_step(rule, part, read, values)
            return
        self._members = [
            self._member(network.conditionals[v], network.parents[v]) for v in part.members
        ]
        self._read = [case_function(expression, self._places, values) for expression in read]
        sources = [
            place - (slot.lag > 1)
            if slot.lag != 1 or not slot.series
            else self._places[rule.member(slot.series)]
            for place, slot in enumerate(part.slots)
        ]
        self._next_state = _picker(sources)

    def moves(self, state: ChainState) -> Moves:
        if self._noisy and state not in self.known:
            self.known[state] = self._noisy.moves(state)
            self._count(_CASES_A_NOISY_MOVE * len(self.known[state]))
        if state not in self.known:
            cases: _Cases = [(state, 1)]
            for extended in self._members:
                cases = extended(cases)
            self._count(len(cases))
            moves: dict[tuple[ChainState, Readings], Number] = {}
            for case, weight in cases:
                key = self._next_state(case), tuple([read(case) for read in self._read])
                moves[key] = self._add(moves[key], weight) if key in moves else weight
            self.known[state] = moves
        return self.known[state]

    def refuse_drift(
        self,
        state: ChainState,
        following: ChainState,
        successors: Callable[[ChainState], Iterable[ChainState | None]],
    ) -> None:
        """Refuse the chain if the move between two states can be repeated for ever."""
        moved = [place for place, value in enumerate(state) if value != following[place]]
        is_shift = moved and all(self._is_number[place] for place in moved)
        if is_shift and self._takes_rays and repeats_for_ever(state, following, successors):
            names = listed(dict.fromkeys(self.part.slots[place].family for place in moved))
            raise GrowthError(
                f"this chain has endless states, with ever more values of {names}", help=HOLD_IT
            )

    def _count(self, cases: int) -> None:
        self._cases += cases
        if self._cases > limits.CHAIN_CASES:
            raise TooManyCasesError(
                f"this chain has {many_cases()}", help="draw fewer things in one step"
            )

    def _member(
        self, table: Conditional, parents: Sequence[Variable]
    ) -> Callable[[_Cases], _Cases]:
        """A function that extends the cases so far by each value of a member."""
        variable, label = table.variable, self._label
        if isinstance(table, DefinedTable) and table.expression:
            value = case_function(table.expression, self._places, self._values)
            return lambda cases: [((*case, label(value(case), variable)), p) for case, p in cases]
        if not (isinstance(table, Tabular) or hasattr(table, "law")):
            raise NotListableError(f"the values of {variable} cannot be listed step by step")
        pick, rows = _picker([self._places[parent] for parent in parents]), dict[Case, _Choices]()
        states = {parent: states_by_label(parent) for parent in table.parents}
        bound = table if isinstance(table, StatedTable) else table.bind(self._values)

        def choices(case: Case) -> _Choices:
            if (given := pick(case)) not in rows:
                known = dict(zip(parents, given))
                key = tuple(states[parent][known[parent]] for parent in table.parents)
                numbers: Any = {v: value for v, value in known.items() if v.is_numeric}
                row = _choices(bound, key, {**self._values, **numbers}, numbers)
                self._count(sum(map(_cases_to_work_out, row)) if numbers else 0)
                rows[given] = [(label(value, variable), p) for value, p in row if self._keeps(p)]
            return rows[given]

        times = _remembered(operator.mul)

        def extended(cases: _Cases) -> _Cases:
            longer: _Cases = []
            for case, weight in cases:
                longer += [((*case, v), times(weight, p)) for v, p in choices(case)]
                if len(longer) > limits.CHAIN_CASES:
                    self._count(len(longer))
            return longer

        return extended

    def _keeps(self, chance: Number) -> bool:
        is_impossible = is_zero(chance)
        self.has_met_zero |= is_impossible
        return self._keeps_zeros or not is_impossible

    def _label(self, value: Any, variable: Variable) -> Any:
        """A member's value as a state's label, unless it is too long."""
        if type(value) is int:
            is_long = value.bit_length() > _LONGEST_BITS
        elif isinstance(value, bool):
            return "true" if value else "false"
        elif isinstance(value, str | Ray):
            return value
        elif isinstance(value, Symbolic):
            self._count(_CASES_A_SYMBOLIC_VALUE)
            text = str(value)
            is_long = len(text) > limits.NUMBER_DIGITS or text.count("(") > limits.NESTING
        else:
            bits = max(abs(value.numerator), value.denominator).bit_length()
            self._count(bits // _BITS_A_CASE)
            is_long, value = bits > _LONGEST_BITS, simplest(value)
        if is_long:
            raise GrowthError(
                f"the values of {family_name(variable)} get ever longer, past the limit of "
                f"{limits.NUMBER_DIGITS:,} digits",
                help=HOLD_IT,
            )
        return value


def _is_noise(table: Conditional) -> bool:
    """Whether a table draws a real number, or a count with no upper end."""
    if not table.variable.is_numeric or isinstance(table, DefinedTable):
        return False
    if not hasattr(table, "law"):
        return True
    return any(table.law(key)[0] not in _BOUNDED_LAWS for key in keys(table.parents))


def many_cases() -> str:
    return f"over {limits.CHAIN_CASES:,} cases in its steps, the limit"


def family_name(variable: Variable) -> str:
    return variable.name.partition("[")[0]


def _remembered(operation: Operator) -> Operator:
    """An operation that is done once for the same two objects, as most states share a few.

    They are told by identity, since the hash of a fraction takes as long as its arithmetic. They
    are kept with the result, so that no other object takes their identity.
    """
    results: dict[tuple[int, int], tuple[Number, Number, Number]] = {}

    def remembered(one: Number, other: Number) -> Number:
        if (key := (id(one), id(other))) not in results:
            if len(results) > _MOST_REMEMBERED:
                results.clear()
            results[key] = operation(one, other), one, other
        return results[key][0]

    return remembered


def _cases_to_work_out(choice: tuple[Any, Number]) -> int:
    _, chance = choice
    if isinstance(chance, Symbolic):
        return _CASES_A_SYMBOLIC_VALUE // 10
    return 2 + chance.denominator.bit_length() // _BITS_A_CASE


def _picker(places: Sequence[int]) -> Callable[[Case], Case]:
    if len(places) > 1:
        return operator.itemgetter(*places)
    return operator.itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def states_by_label(variable: Variable) -> dict[Any, int]:
    return {label: state for state, label in enumerate(variable.labels)}


def _choices(table: Any, key: Key, values: Values, numbers: Mapping[Variable, Number]) -> _Choices:
    """The values that one row gives a probability, given the `numbers` of its numeric parents."""
    try:
        if isinstance(table, Tabular):
            if (row := table.row(key)) is None:
                hint = f"add cases for that row, or add `smooth {table.variable} by 1`"
                raise UndefinedError(
                    f"the chain reaches {table.row_term(key)}, which has no cases", help=hint
                )
            cells: _Choices = [
                (label, cell) for label, cell in zip(table.variable.labels, row) if cell != 0
            ]
        else:
            cells = _masses(table, key, values)
        chances = [(label, resolve(cell, values)) for label, cell in cells]
        for _, chance in chances:
            require_no_prior(chance)
        if numbers and (
            any(is_negative(p) for _, p in chances) or not is_zero(total(p for _, p in chances) - 1)
        ):
            raise ModelError("these are not probabilities that add up to 1", table.span)
    except Error as error:
        if numbers:
            reached = ", ".join(f"{family_name(v)} is {short_text(n)}" for v, n in numbers.items())
            error.hints = [f"that is so once {reached}"]
        raise error.at(table.span) from None
    return chances


def _masses(table: Any, key: Key, values: Values) -> _Choices:
    """The masses of a count whose size is another's value, as in a binomial of survivors."""
    name, arguments, *_ = table.law(key)
    if name == "listed":
        return list(arguments.items())
    if name in DISTRIBUTIONS:
        distribution = DISTRIBUTIONS[name]
        numbers = [resolve(argument, values) for argument in arguments.values()]
        distribution.check(name, *numbers)
        low, high = distribution.ends(*numbers[: distribution.sizes])
        if not isinstance(high, Infinity):
            return [(k, distribution.mass(k, *numbers)) for k in range(int(low), int(high) + 1)]
    raise NotListableError(f"the values of {table.variable} cannot be listed step by step")
