"""The tables that the chain rule makes of a joint distribution that is stated cell by cell."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from exactbayes.base.errors import Span
from exactbayes.model.network.conditionals import Conditional, Row, Tabular
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.parameters import DeferredNumber, resolve
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, Values, divide, is_zero, total
from exactbayes.numbers.terms import CompoundTerm, Term, compound

_MOST_ADDED = 8


class JointTable(Tabular):
    """One of the `variables` of a joint distribution, given those before it.

    `joint` holds the probability of each combination of their states, in the order written. One
    that it lacks has none. A row that has no probability is uniform, and never counts.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        place: int,
        joint: Mapping[Key, Number],
        span: Span | None,
    ) -> None:
        super().__init__(variables[place], variables[:place], span)
        self.variables = variables
        self.joint = joint

    @cached_property
    def _cells_within(self) -> dict[Key, list[Number]]:
        """The joint's cells that agree with each combination of the parents and the variable."""
        groups: dict[Key, list[Number]] = {}
        for key, cell in self.joint.items():
            groups.setdefault(key[: len(self.parents) + 1], []).append(cell)
        return groups

    def margins(self, key: Key) -> list[Number]:
        """The probability of the parents' states together with each state of the variable."""
        states = range(self.variable.size)
        return [total(self._cells_within.get((*key, state), ())) for state in states]

    @cached_property
    def _rows(self) -> dict[Key, Row]:
        rows = {}
        for key in keys(self.parents):
            margins = self.margins(key)
            if is_zero(total(margins)):
                margins = [1] * len(margins)
            whole = total(margins)
            rows[key] = tuple(divide(margin, whole) for margin in margins)
        return rows

    def row(self, key: Key) -> Row:
        return self._rows[key]

    def worked(self, key: Key, state: int) -> list[Term]:
        if not self.parents:
            cells = self._cells_within.get((state,), [])
            return [compound("+", *cells)] if 1 < len(cells) <= _MOST_ADDED else []
        margins = self.margins(key)
        whole = total(margins)
        return [] if is_zero(whole) else [CompoundTerm("/", (margins[state], whole))]

    @cached_property
    def factors(self) -> Sequence[Factor]:
        return (self._factor(self._rows.items()),)

    def bind(self, values: Values) -> Conditional:
        if DeferredNumber not in map(type, self.joint.values()):
            return self
        joint = {key: resolve(cell, values) for key, cell in self.joint.items()}
        return JointTable(self.variables, len(self.parents), joint, self.span)
