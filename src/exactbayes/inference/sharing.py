"""Decides when the queries of one network should share messages.

A query by itself prunes the network and may run on arrays, so messages pay only if they are used
again. Each query whose evidence is nearly that of the one before earns, as credit, the work that
it takes by itself. Messages are paid for from that credit. So a run of queries takes at most about
twice what it would without them, and a long run hardly more than one pass up and one down.
"""

from collections.abc import Sequence
from functools import cached_property
from threading import Lock

from exactbayes.base import limits
from exactbayes.base.errors import Error
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.engine import has_arrays
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.messages import Allowed, MessageTree, differences
from exactbayes.model.network.conditionals import Conditional, Tabular
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.network import BoundNetwork
from exactbayes.model.network.variable import Variable

# The work that a query takes for each factor, however small: on the plain path, and on arrays.
_WORK_PER_FACTOR, _WORK_PER_ARRAY = 200, 40
# Evidence is nearly the same if about one observation in this many has changed.
_NEARLY = 4


class Sharing:
    """The messages of one network, and the credit that its queries have earned."""

    def __init__(self, network: BoundNetwork) -> None:
        self._network = network
        self._tree: MessageTree | None = None
        self._allowed: Allowed = {}
        self._credit = 0
        # The work of the last query that was answered by itself.
        self._work_alone = 0
        # The credit that was last found lacking, below which there is no need to look again.
        self._price = _WORK_PER_FACTOR * len(network.conditionals)
        self._lock = Lock()

    def earn(self, alone: Elimination) -> None:
        """Record the work of a query that shared nothing."""
        factors = alone.sourced_factors
        each = _WORK_PER_ARRAY if has_arrays(factors) else _WORK_PER_FACTOR
        self._work_alone = each * len(factors)
        self._credit += self._work_alone

    def factors(
        self, variables: Sequence[Variable], evidence: Evidence, max_work: int
    ) -> list[Factor] | None:
        """A few factors that stand for all the tables, or None if the query is better off alone.

        Under the evidence, they give these variables and those of its factors the true joint.
        """
        if not self._lock.acquire(blocking=False):  # Another thread's evidence is in the tree.
            return None
        try:
            return self._factors(variables, evidence, max_work)
        except BaseException:
            self._tree = None  # An interruption may have left a stale message.
            raise
        finally:
            self._lock.release()

    def _factors(
        self, variables: Sequence[Variable], evidence: Evidence, max_work: int
    ) -> list[Factor] | None:
        allowed = evidence.allowed
        changed, self._allowed = differences(self._allowed, allowed), allowed
        if len(changed) > 1 + len(allowed) // _NEARLY:
            self._credit = 0
        if not (self._can_pay(self._price) and (tree := self._tree or self._planted())):
            return None
        named = [*variables, *(v for factor in evidence.factors for v in factor.scope)]
        named = [variable for variable in named if variable in self._network.conditionals]
        homes = tree.homes.keys()
        if tree.memory > max_work or not (homes >= allowed.keys() and homes >= set(named)):
            return None
        tree.observe(allowed)
        leaves, edges = tree.around(named)
        lacking = tree.lacking(edges)
        work = tree.work(lacking) + _WORK_PER_FACTOR * (len(leaves) + len(edges))
        if not self._can_pay(work) or work > max_work:
            return None
        self._credit += self._work_alone - work
        self._price = 0
        tree.send(lacking)
        return tree.factors(leaves, edges)

    def _can_pay(self, work: int) -> bool:
        self._price = work
        return work <= self._credit

    def _planted(self) -> MessageTree | None:
        """The tree of all the regular tables, once there is credit to make their factors."""
        if not self._can_pay(self._cells):
            return None
        network, tables = self._network, dict[Variable, Conditional]()
        for variable in network.order:
            table = network.conditionals[variable]
            if all(parent in tables for parent in table.parents) and _is_regular(table):
                tables[variable] = table
        factors = [factor for table in tables.values() for factor in table.factors]
        self._tree = MessageTree([*factors, Factor((), {(): 1})])
        return self._tree

    @cached_property
    def _cells(self) -> int:
        tables = self._network.conditionals.values()
        sizes = (table.cells for table in tables if isinstance(table, Tabular))
        return sum(size for size in sizes if size <= limits.TABLE_CELLS)


def _is_regular(table: Conditional) -> bool:
    """Whether a table is of whole numbers, and has a distribution in every row.

    Such a table changes nothing for a query that would have pruned it.
    """
    if not (table.variable.states and table.is_plain) or table.undefined_cases:
        return False
    try:
        return not table.has_gaps and all(
            set(map(type, (factor.scale, *factor.weights.values()))) == {int}
            for factor in table.factors
        )
    except Error:
        return False
