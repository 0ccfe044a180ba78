"""Draws from an urn, kept whole until a query says which of their members matter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from exactbayes.base.errors import ModelError, Span
from exactbayes.model.derivation import Page
from exactbayes.model.network.conditionals import Conditional, CountedTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable, keys


class Urn(NamedTuple):
    """The contents of an urn, as a count for each state, and how many things are taken from it."""

    copies: tuple[int, ...]
    taken: int


class Draw:
    """A sample from an urn, which may differ for each combination of the parents' states.

    Its `members` are the things drawn if it `is_ordered`, and otherwise how many of each state were
    drawn. In the graph, `cause` is the hidden common cause of the members.
    """

    def __init__(
        self,
        members: Iterable[Variable],
        parents: Iterable[Variable],
        urns: Mapping[Key, Urn],
        is_ordered: bool,
        replaces: bool,
        span: Span,
        text: str,
    ) -> None:
        self.members = tuple(members)
        self.parents = tuple(parents)
        self.urns = urns
        self.is_ordered = is_ordered
        self.replaces = replaces
        self.span = span
        self.text = text
        self.cause = Variable("the draw", (), "link", span)

    def in_turn(self, members: Sequence[Variable]) -> list[CountedTable]:
        """A table for each of some ordered members, given those before it.

        Any members will do, since a draw's order can be shuffled without changing its chances.
        """
        tables = []
        for number, member in enumerate(members):
            earlier = () if self.replaces else members[:number]
            left = {
                key + gone: tuple(lot - gone.count(state) for state, lot in enumerate(urn.copies))
                for key, urn in self.urns.items()
                for gone in keys(earlier)
            }
            possible = {key: lots for key, lots in left.items() if min(lots) >= 0}
            tables.append(CountedTable(member, (*self.parents, *earlier), self.span, possible, 0))
        return tables


class DrawnTable(Conditional):
    """One member of a draw. It has no table apart from the others."""

    def __init__(self, variable: Variable, draw: Draw) -> None:
        super().__init__(variable, draw.parents, draw.span)
        self.draw = draw

    @property
    def factors(self) -> Sequence[Factor]:
        message = f"{self.variable} is drawn from an urn, so it has no table of its own"
        raise ModelError(message, self.span, "ask about it in a query, or give it a table")

    @property
    def is_plain(self) -> bool:
        return False

    @property
    def free_parameters(self) -> int:
        return 0

    def describe(self, page: Page) -> None:
        page.quote(self.draw.text)
