"""From a network and evidence to the joint weights of a few variables."""

import operator
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from exactbayes import limits
from exactbayes.errors import LimitError
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.kernel import UNIT, contract, marginal, restrict
from exactbayes.inference.plan import Plan, Shape, Step
from exactbayes.network.conditionals import Conditional, Counted, require_finished
from exactbayes.network.factor import Factor
from exactbayes.network.graph import reach
from exactbayes.network.network import Network
from exactbayes.network.variable import Variable, keys
from exactbayes.numbers import Operator, product
from exactbayes.text import counted

TRACED_STEPS = 60
# A row of an answer is divided, kept and printed.
WORK_PER_ROW = 250


class Elimination(NamedTuple):
    """The factors that a query needs, restricted to its evidence, and a plan begun on them.

    `owners` gives the table that each factor came from, or None for the evidence's own.
    """

    factors: list[Factor]
    owners: list[Conditional | None]
    plan: Plan


class Engine:
    """With `record`, `traces` keeps each joint's elimination, with its first steps' factors."""

    def __init__(self, network: Network, max_work: int = limits.WORK, record: bool = False) -> None:
        self.network = network
        self.max_work = max_work
        self.record = record
        self.traces: list[tuple[Factor, Elimination]] = []

    def relevant(self, variables: Iterable[Variable], evidence: Evidence) -> list[Conditional]:
        """The tables of the variables, of the evidence and of their ancestors. Others sum to 1."""
        tables, parents, forced = (
            self.network.conditionals,
            self.network.parents,
            set(evidence.forced),
        )
        ancestors = reach(
            [*variables, *evidence.variables()],
            lambda node: () if node in forced else parents.get(node, ()),
        )
        return [tables[node] for node in ancestors if node in tables and node not in forced]

    def prepare(
        self, keep: Sequence[Variable], evidence: Evidence, filled: Collection[Counted] = ()
    ) -> Elimination:
        """`filled` names the tables whose undefined rows count as uniform rather than as 0."""
        owned: list[tuple[Conditional | None, Factor]] = []
        tables = self.relevant(keep, evidence)
        require_finished(tables)
        for table in tables:
            fill = isinstance(table, Counted) and table in filled and [table.filled]
            owned += [(table, factor) for factor in fill or table.factors]
        owned += [(None, factor) for factor in evidence.factors]
        owned += [(None, Factor((v,), dict.fromkeys(keys([v]), 1))) for v in evidence.forced]
        kept, allowed = set(keep), evidence.allowed
        factors = [restrict(factor, allowed, kept) for _, factor in owned]
        sizes = {v: len(allowed[v]) if v in allowed else v.size for f in factors for v in f.scope}
        plan = Plan([Shape(factor.scope, len(factor.weights)) for factor in factors], sizes)
        return Elimination(factors, [owner for owner, _ in owned], plan)

    def joint(
        self, keep: Sequence[Variable], evidence: Evidence, filled: Collection[Counted] = ()
    ) -> Factor:
        """P(keep, evidence), as weights over a scale. Nothing is divided."""
        factors, _, plan = elimination = self.prepare(keep, evidence, filled)
        plan.finish(set(keep))
        self.require_affordable(plan)
        scale = product(factor.scale for factor in factors)
        traced = len(factors) + TRACED_STEPS if self.record else 0
        for step in plan.steps:
            factors.append(take_step(step, factors))
            for index in step.inputs:
                if index >= traced:
                    factors[index] = UNIT  # A long chain would otherwise fill the memory.
        joint = marginal(factors[-1] if factors else UNIT, tuple(keep))._replace(scale=scale)
        if self.record:
            self.traces.append((joint, elimination))
        return joint

    def require_affordable(self, plan: Plan) -> None:
        if plan.work > self.max_work:
            largest = max((step.result for step in plan.steps), key=lambda shape: shape.cells)
            self.require_work(
                plan.work,
                f"its largest table would have {limits.rough(largest.cells)} cells, "
                f"over {counted(len(largest.scope), 'variable')}",
            )

    def require_rows(self, rows: int, reason: str) -> None:
        """`reason` has `{}` where the number of rows goes."""
        self.require_work(rows * WORK_PER_ROW, reason.format(limits.rough(rows)))

    def require_work(self, work: int, reason: str) -> None:
        if work > self.max_work:
            raise LimitError(
                f"this query is too large: {reason}. That is {limits.rough(work)} units of work, "
                f"and the limit is {self.max_work:,}",
                help="fix more variables or ask about fewer, or raise the limit with `--max-work` "
                "(`max_work=` in Python)",
            )


def take_step(step: Step, factors: Sequence[Factor], add: Operator = operator.add) -> Factor:
    left, right, *_ = *(factors[index] for index in step.inputs), UNIT
    return contract(left, right, step.result.scope, add)
