"""From a network and evidence to the joint weights of a few variables."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import LimitError
from exactbayes.base.text import counted
from exactbayes.inference.costs import BYTES_A_UNIT, NANOSECONDS_A_UNIT, WORK_PER_ROW, Advance
from exactbayes.inference.elimination import Elimination, LoweringMethod, SourcedFactor
from exactbayes.inference.evidence import Evidence, unconstrained
from exactbayes.inference.plan import Plan
from exactbayes.model.network.conditionals import Conditional, CountedTable, require_finished
from exactbayes.model.network.factor import Factor, symbols_in
from exactbayes.model.network.graph import reach
from exactbayes.model.network.named_tables import NamedTable, factors_within, require_few_built
from exactbayes.model.network.network import BoundNetwork, Network
from exactbayes.model.network.variable import Variable, combinations, keys

if TYPE_CHECKING:
    from exactbayes.inference.array_elimination import ArrayElimination
    from exactbayes.inference.array_tables import ArrayFactor
    from exactbayes.inference.chains.chains import ChainFactors, MarkovChain
    from exactbayes.inference.diagrams import DiagramElimination
    from exactbayes.inference.sharing import Sharing

# Given the seconds that some work should take, this opens a callback for that work's progress.
Progress: TypeAlias = Callable[[float], AbstractContextManager[Advance]]
Fillings: TypeAlias = Mapping[CountedTable, Factor]
# Factors that take the place of some tables, as fillings do.
StandIns: TypeAlias = Mapping[Any, Factor]

_UNFILLED: Fillings = {}
# The work that the plain path does while NumPy is imported, and while one factor becomes an array.
NUMPY_IMPORT, _ARRAY_MAKING = 1_500_000, 500
# What a cell of an array takes, whether or not it is 0.
_BYTES_A_CELL = 8
# A diagram is tried once arrays are planned, if they take this many times their making.
_DIAGRAM_RETRY = 8
# Its first trial may take one part in so many of the first plan's work, up to this much.
_TRIAL_SHARE, _LONGEST_TRIAL = 100, 24_000_000


@contextmanager
def unwatched(seconds: float) -> Iterator[Advance]:
    """A `Progress` that reports nothing."""
    yield lambda share: None


class Engine:
    """Computes joint weights in one network, by the quickest path and within a limit on work."""

    # What the queries of this network share, if it is asked many.
    sharing: "Sharing | None" = None

    def __init__(
        self, network: BoundNetwork, max_work: int = limits.WORK, progress: Progress = unwatched
    ) -> None:
        self.network = network
        self.max_work = max_work
        self.progress = progress
        self._last: tuple[object, list[Conditional]] = None, []
        # The chain behind each set of outputs that has been asked about.
        self.chains: dict[frozenset[Conditional], MarkovChain] = {}

    def relevant(self, variables: Iterable[Variable], evidence: Evidence) -> list[Conditional]:
        """The tables of the variables, of the evidence and of their ancestors. No other matters."""
        if self.network.has_densities:
            return self._relevant_with_symbols(variables, evidence)
        # A query asks this more than once.
        key = (*variables, *evidence.variables(), None, *evidence.forced)
        last_key, relevant = self._last
        if key != last_key:
            tables, parents = self.network.conditionals, self.network.parents
            if evidence.forced:
                tables = {v: table for v, table in tables.items() if v not in evidence.forced}
                parents = {variable: parents[variable] for variable in tables}
            ancestors = reach(filter(None, key), lambda node: parents.get(node, ()))
            relevant = [tables[node] for node in ancestors if node in tables]
            self._last = key, relevant
        return relevant

    def _relevant_with_symbols(
        self, variables: Iterable[Variable], evidence: Evidence
    ) -> list[Conditional]:
        """Like `relevant`, where a weight's symbols lead to more tables, priors among them."""
        network = self.network
        tables = {**network.conditionals, **{t.variable: t for t in network.priors.values()}}
        for variable in {*evidence.forced, *evidence.known}:
            del tables[variable]

        def causes(variable: Variable) -> list[Variable]:
            if variable not in tables:
                return []
            return [*network.parents.get(variable, ()), *owners_of(tables[variable].symbols)]

        weighed = (symbols_in(piece) for piece in evidence.factors if isinstance(piece, Factor))
        starts = [*variables, *evidence.variables(), *owners_of(frozenset().union(*weighed))]
        return [tables[node] for node in reach(starts, causes) if node in tables]

    def elimination(
        self,
        keep: Sequence[Variable],
        evidence: Evidence,
        filled: StandIns = _UNFILLED,
        *,
        wants_tables: bool = False,
    ) -> Elimination:
        """The elimination for P(keep, evidence), ready to run.

        `filled` stands in for tables with undefined rows, which would otherwise count as 0.
        If it `wants_tables`, each stays a factor of its own wherever that costs little.
        """
        tables = self.relevant(keep, evidence)
        require_finished(tables)
        plain = [table for table in tables if table.is_plain]
        if NamedTable in map(type, tables):
            from exactbayes.inference.possible_states import possible_states

            allowed = possible_states(evidence, tables)
            large = require_few_built((t for t in tables if t not in filled), allowed)
            filled = {**filled, **factors_within(large, allowed)}
        sourced_factors: list[SourcedFactor] = [
            (t, factor) for t in plain if t not in filled for factor in t.factors
        ]
        sourced_factors += [(table, factor) for table, factor in filled.items() if table in tables]
        evidence_factors = [factor for factor in evidence.factors if isinstance(factor, Factor)]
        sourced_factors += [(None, factor) for factor in evidence_factors]
        sourced_factors += [
            (None, Factor((v,), dict.fromkeys(keys([v]), 1))) for v in evidence.forced
        ]
        chain = self._chain_factors(tables, evidence) if self.network.shape.timeline else None
        sourced_factors += [(None, factor) for factor in chain.factors] if chain else []
        is_plain = len(plain) == len(tables) and len(evidence_factors) == len(evidence.factors)
        method = LoweringMethod()
        if self.network.has_densities:
            from exactbayes.inference.integration.factoring import factored

            sourced_factors = factored(sourced_factors)
        if not is_plain:
            from exactbayes.inference.lowering import lowered

            sourced_factors, method = lowered(sourced_factors, tables, evidence, keep, wants_tables)
        if self.network.has_densities and any(symbols_in(f) for _, f in sourced_factors):
            from exactbayes.inference.integration.elimination import Integration

            if chain and chain.has_sums:
                from exactbayes.inference.chains.averaging import ChainIntegration

                return ChainIntegration(sourced_factors, evidence, keep, method, chain)
            integration = Integration(sourced_factors, evidence, keep, method)
            integration.places = self.network.places
            return integration
        return Elimination(sourced_factors, evidence, keep, method)

    def _chain_factors(
        self, tables: Sequence[Conditional], evidence: Evidence
    ) -> "ChainFactors | None":
        """The factors that replace a chain's outputs, for each start that can occur."""
        from exactbayes.inference.chains.chains import ChainFactors, MarkovChain
        from exactbayes.model.chains.outputs import ChainOutput

        if not (outputs := [table for table in tables if isinstance(table, ChainOutput)]):
            return None
        if (key := frozenset(outputs)) not in self.chains:
            self.chains[key] = MarkovChain(outputs, self.network, self.max_work)
        chain, conditionals = self.chains[key], self.network.conditionals
        on_listed_steps = {
            variable: states
            for variable, states in evidence.allowed.items()
            if variable.size and variable in conditionals and conditionals[variable] not in key
        }
        before = Evidence(on_listed_steps, forced=evidence.forced, known=evidence.known)
        starts = self.joint(chain.inputs, before)
        return ChainFactors(chain, sorted(starts.weights), evidence.allowed)

    def joint(
        self, keep: Sequence[Variable], evidence: Evidence, filled: StandIns = _UNFILLED
    ) -> Factor:
        """P(keep, evidence), as weights over a scale. Nothing is divided."""
        return self.run(self.elimination(keep, evidence, filled))

    def density(
        self,
        keep: Sequence[Variable],
        symbols: Collection[Any],
        evidence: Evidence,
        filled: StandIns = _UNFILLED,
    ) -> Factor:
        """Like `joint`, but its weights are still densities in the variables of these `symbols`."""
        elimination = self.elimination(
            keep, evidence.joined(unconstrained(owners_of(symbols))), filled
        )
        elimination.kept_symbols = symbols
        return self.run(elimination)

    def run(self, elimination: Elimination) -> Factor:
        """The result of an elimination, by the quickest path."""
        chosen = self._executor(elimination)
        with self.watching(chosen.work) as advance:
            if isinstance(chosen, Elimination):
                return chosen.run(advance)
            [weights] = chosen.weights(advance)
        return Factor(
            elimination.keep, weights, 1 if elimination.is_relative else elimination.scale
        )

    def _executor(
        self, plain: Elimination
    ) -> "Elimination | ArrayElimination | DiagramElimination":
        """The quickest of the plain path, arrays and a decision diagram.

        None is refused while another is within the limit. A diagram's work is known only once it
        is built, so it is tried, with as much work as the next way would take.
        """
        setup = NUMPY_IMPORT + _ARRAY_MAKING * len(plain.sourced_factors)
        # Once arrays are made, even a small query is quicker on them.
        is_ready = has_arrays(plain.sourced_factors)
        if plain.integrates or (not is_ready and plain.work <= min(setup, self.max_work)):
            self.require_affordable(plain.work, plain.plan)
            return plain
        trial = 0
        if not is_ready:
            # The worse the first plan, the longer would be the search for a better one.
            trial = min(max(setup, plain.work // _TRIAL_SHARE), _LONGEST_TRIAL, self.max_work)
            if diagram := self._on_diagram(plain, trial):
                return diagram
            # An array holds its zeros too, and those are nearly all of a walk's table.
            zeros = sum(combinations(f.scope) - len(f.weights) for _, f in plain.sourced_factors)
            if plain.work <= min(setup + zeros, self.max_work):
                return plain
        chosen: Elimination | ArrayElimination = plain
        if (tuned := self.on_arrays(plain)) and (
            (is_ready and tuned.work <= self.max_work) or tuned.work <= plain.work
        ):
            chosen = tuned
        is_long = chosen.work > min(max(_DIAGRAM_RETRY * setup, 2 * trial), self.max_work)
        if is_long and (diagram := self._on_diagram(plain, min(chosen.work, self.max_work))):
            return diagram
        self.require_affordable(chosen.work, chosen.plan)
        return chosen

    def _on_diagram(self, plain: Elimination, most_work: int) -> "DiagramElimination | None":
        """The same elimination by a decision diagram, if it suits and takes at most this work."""
        if not suits_diagram(plain):
            return None
        from exactbayes.inference.diagrams import on_diagram

        with self.watching(most_work) as advance:
            diagram = on_diagram(plain, most_work, advance)
        plain.diagram_nodes = diagram.nodes if diagram else None
        return diagram

    def on_arrays(
        self,
        plain: Elimination,
        each: Sequence[Variable] = (),
        outside_of: Sequence[Conditional] = (),
    ) -> "ArrayElimination | None":
        """The same elimination on arrays, or None if its factors cannot be arrays or would not fit.

        If `each` lists variables, it gives the weights of every one of them by itself. If
        `outside_of` lists tables of one factor each, it gives the product of the rest for each.
        """
        # With parents first, the bounds on the numbers' lengths are at their tightest.
        place, last = self.network.places.get, len(self.network.places)
        sourced_factors = sorted(
            plain.sourced_factors,
            key=lambda sourced: place(sourced[0] and sourced[0].variable, last),
        )
        unmade = (f for _, f in sourced_factors if f.array is None)
        memory = _BYTES_A_CELL * sum([combinations(factor.scope) for factor in unmade])
        if memory > BYTES_A_UNIT * max(self.max_work, limits.WORK):
            return None
        if not (arrays := arrays_of(sourced_factors)):
            return None
        from exactbayes.inference.array_elimination import ArrayElimination

        keep = () if each else plain.keep
        sources = {table: n for n, (table, _) in enumerate(sourced_factors)} if outside_of else {}
        places = [sources[table] for table in outside_of]
        return ArrayElimination(
            arrays, plain.evidence.allowed, keep, each, plain.is_relative, places
        )

    def watching(self, work: int) -> AbstractContextManager[Advance]:
        return self.progress(work * NANOSECONDS_A_UNIT / 1e9)

    def require_affordable(self, work: int, plan: Plan) -> None:
        if work > self.max_work:
            largest = max(plan.shapes[plan.given :], key=lambda shape: shape.cells)
            cells, variables = limits.rough(largest.cells), counted(len(largest.scope), "variable")
            self.refuse(work, f"its largest table would have {cells} cells, over {variables}")

    def require_rows(self, rows: int, reason: str) -> None:
        """Refuse a query with too many rows. `reason` has `{}` where their number goes."""
        if rows * WORK_PER_ROW > self.max_work:
            self.refuse(rows * WORK_PER_ROW, reason.format(limits.rough(rows)))

    def refuse(self, work: int, reason: str) -> None:
        raise LimitError(
            f"this query is too large: {reason}. That is {limits.rough(work)} units of work, "
            f"and the limit is {self.max_work:,}",
            help=(
                "fix more variables or ask about fewer, or raise the limit with `--max-work` "
                "(`max_work=` in Python)"
            ),
        )


def owners_of(symbols: Iterable[Any]) -> list[Variable]:
    """The model's variables that some symbols stand for, the oldest first."""
    return [symbol.owner for symbol in sorted(symbols, key=lambda s: s.serial) if symbol.owner]


def suits_diagram(plain: Elimination) -> bool:
    """Whether a decision diagram is worth a try, and OxiDD is there to build it."""
    from exactbayes.inference.circuits import is_mostly_definitions

    if not is_mostly_definitions(plain):
        return False
    try:
        import_module("exactbayes.inference.diagrams")
    except ImportError:
        return False
    return True


def has_arrays(sourced_factors: Iterable[SourcedFactor]) -> bool:
    """Whether some of these factors have already been made into arrays."""
    return any(factor.array for _, factor in sourced_factors)


def prepare_arrays(network: Network) -> None:
    """Make every table an array, and load the code that the first queries would wait for."""
    tables = map(network.conditionals.__getitem__, network.order)
    if arrays_of((table, factor) for table in tables for factor in table.factors):
        import_module("exactbayes.inference.array_elimination")
        import_module("exactbayes.inference.sharing")


def arrays_of(sourced_factors: Iterable[SourcedFactor]) -> "list[ArrayFactor] | None":
    """The factors as arrays: None unless NumPy is there, and each can be one of whole numbers."""
    arrays = []
    for _, factor in sourced_factors:
        if factor.array is None:
            try:
                from exactbayes.inference.array_tables import as_array
            except ImportError:
                return None
            factor.array = as_array(factor) or False
        if not factor.array:
            return None
        arrays.append(factor.array)
    return arrays
