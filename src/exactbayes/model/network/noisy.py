"""Noisy-max: each parent, and a leak, causes some degree of the child, and the strongest wins."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from exactbayes.base.errors import Span
from exactbayes.model.derivation import Page, plural
from exactbayes.model.network.conditionals import Conditional, Row, StatedTable, require_size
from exactbayes.model.network.factor import Factor, scaled_factor
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, product, total


class NoisyMax(Conditional):
    """A table in which the child takes the strongest degree that a parent or the leak causes.

    The child's first state is its strongest. `causes` has a row for each state of each parent.
    """

    def __init__(
        self,
        variable: Variable,
        parents: Iterable[Variable],
        span: Span,
        causes: Sequence[Sequence[Row]],
        leak: Row,
    ) -> None:
        super().__init__(variable, parents, span)
        self._causes = causes
        self._leak = leak

    def describe(self, page: Page) -> None:
        page.add(
            plural(
                "{variable} is a noisy-max of {count} parent.",
                "{variable} is a noisy-max of {count} parents.",
                len(self.parents),
                variable=str(self.variable),
            )
        )

    def expanded(self) -> StatedTable:
        """The same table, row by row."""
        require_size(self.variable, self.cells, self.span, 0)
        rows = {}
        for key in keys(self.parents):
            causes = [self._leak, *(cause[state] for cause, state in zip(self._causes, key))]
            # The probability that nothing causes a stronger degree than this one.
            at_most = [
                product(total(row[degree:]) for row in causes)
                for degree in range(self.variable.size + 1)
            ]
            rows[key] = tuple(this - weaker for this, weaker in pairwise(at_most))
        return StatedTable(self.variable, self.parents, self.span, rows)

    @cached_property
    def factors(self) -> Sequence[Factor]:
        """A chain of the strongest degree so far, with one link for each parent."""
        child = self.variable
        links = [
            Variable(f"{child} after {count} causes", child.states, "link")
            for count in range(len(self.parents))
        ]
        links.append(child)
        chain = [scaled_factor((links[0],), {(state,): p for state, p in enumerate(self._leak)})]
        for parent, rows, before, after in zip(self.parents, self._causes, links, links[1:]):
            cells: dict[Key, Number] = {}
            for state, row in enumerate(rows):
                for so_far in range(child.size):
                    cells |= {(so_far, state, degree): row[degree] for degree in range(so_far)}
                    cells[so_far, state, so_far] = total(row[so_far:])
            chain.append(scaled_factor((before, parent, after), cells))
        return chain
