"""Conditional probabilities, and which of them rest on a row that has no cases."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

from exactbayes.base import limits
from exactbayes.inference.engine import Engine, Fillings, has_arrays
from exactbayes.inference.evidence import Evidence, observing, unconstrained
from exactbayes.inference.kernel import marginal
from exactbayes.model.network.conditionals import Conditional, CountedTable
from exactbayes.model.network.factor import Factor, UndefinedCases
from exactbayes.model.network.graph import reach
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, UndefinedError, divide, is_zero

# Filling a table this small costs less than finding out that it need not be filled.
_CHEAP_TO_FILL = 10_000
# With more ways than this to vary the undefined rows, an answer that they reach is refused.
_MOST_TRIALS = 1_000


class ImpossibleError(UndefinedError):
    """The error that a condition has probability 0.

    The caller knows how the condition was written, and so names it.
    """


class GapError(UndefinedError):
    """The error that the cell at `key` rests on an undefined row, which `Posterior.blame` finds."""

    def __init__(self, key: Key) -> None:
        super().__init__("this depends on a row with no cases")
        self.key = key


class GapTrials(NamedTuple):
    """Several ways to fill the undefined rows at once. Each of the `picks` chooses one table's.

    `kept` keeps the `filled` tables from being pruned.
    """

    picks: tuple[Variable, ...]
    kept: Evidence
    filled: Fillings


class Posterior:
    """P(targets, event | conditions, evidence), for each state of the targets and conditions.

    `top` is the joint of them all, with the conditions first in its keys. `bottom` is the joint
    of the conditions and the evidence. Their sources keep the steps that gave them.
    """

    def __init__(
        self,
        engine: Engine,
        targets: Sequence[Variable],
        conditions: Sequence[Variable],
        evidence: Evidence,
        event: Evidence | None = None,
        definitions: Evidence | None = None,
        for_ratios: bool = False,
    ) -> None:
        """`definitions` tie targets that are links to the network's own variables.

        Where it is wanted only `for_ratios`, its weights may turn out to be relative.
        """
        self.engine = engine
        self.targets = tuple(targets)
        self.conditions = tuple(conditions)
        self.evidence = evidence
        self.event = event
        self.both = evidence.joined(*filter(None, (event, definitions)))
        self.scope = self.conditions + self.targets
        self.gaps = reachable_gaps(engine, self.scope, self.both)
        self.numerator_source = engine.elimination(self.scope, self.both, self.gaps)
        self.denominator_source = (
            engine.elimination(self.conditions, evidence, self.gaps) if event else None
        )
        is_simple = not (event or self.gaps or self.both.undefined_cases or engine.network.priors)
        self.is_relative = (
            for_ratios and is_simple and has_arrays(self.numerator_source.sourced_factors)
        )
        self.numerator_source.is_relative = self.is_relative
        self.top = engine.run(self.numerator_source)
        self.bottom = (
            engine.run(self.denominator_source)
            if self.denominator_source
            else marginal(self.top, self.conditions)
        )
        self._doubtful = {
            row: doubt.error
            for doubt in reversed(self.both.undefined_cases)
            for row, weight in self._meeting(doubt).weights.items()
            if not is_zero(weight)
        }

    @property
    def tables(self) -> list[Conditional]:
        """The tables that the answer draws on."""
        return self.engine.relevant(self.scope, self.both)

    def _meeting(self, doubt: UndefinedCases) -> Factor:
        """The weight of a doubt's cases under each condition."""
        rest = self.evidence if doubt in self.evidence.undefined_cases else self.both
        cases = rest.joined(Evidence(factors=(doubt.cases,)))
        return self.engine.joint(self.conditions, cases, self.gaps)

    def probability(self, condition: Key, target: Key) -> Number:
        top, bottom = self.weight(condition, target), self.bottom.weights[condition]
        if self.top.scale is not self.bottom.scale:
            top, bottom = top * self.bottom.scale, bottom * self.top.scale
        return divide(top, bottom)

    def weight(self, condition: Key, target: Key) -> Number:
        """A cell of `top`, once it is known to give a probability that is defined."""
        if is_zero(self.bottom.weights.get(condition, 0)):
            raise ImpossibleError("the condition has probability 0")
        if condition in self._doubtful:
            raise self._doubtful[condition]
        key = condition + target
        if self.gaps and self._meets_a_gap(condition, key) and self._varies(condition, key):
            raise GapError(key)
        return self.top.weights.get(key, 0)

    def row(self, condition: Key) -> dict[Key, Number]:
        """The weight of each state of the targets that is possible under one condition."""
        if condition not in self._possible:
            raise ImpossibleError("the condition has probability 0")
        return {target: self.weight(condition, target) for target in self._possible[condition]}

    @cached_property
    def _possible(self) -> dict[Key, list[Key]]:
        split, possible = len(self.conditions), dict[Key, list[Key]]()
        for key in sorted(self.top.weights):
            possible.setdefault(key[:split], []).append(key[split:])
        return possible

    def passes_through_a_gap(self, condition: Key) -> bool:
        """Whether, under one condition, some mass reaches the targets through an undefined row."""
        if not self.gaps:
            return False
        cells = (condition + target for target in self._possible[condition])
        return not all(same_value(self.top, key, self._unfilled[1], key) for key in cells)

    def _meets_a_gap(self, condition: Key, key: Key) -> bool:
        """Whether mass flows through an undefined row: just where filling it changes a weight."""
        sure, top, bottom = self._unfilled
        if is_zero(sure.weights.get(condition, 0)):
            return True
        if is_zero(self.top.weights.get(key, 0)):
            return False
        if same_value(self.top, key, self.bottom, condition):
            return False
        return not (
            same_value(self.top, key, top, key)
            and same_value(self.bottom, condition, bottom, condition)
        )

    @cached_property
    def _unfilled(self) -> tuple[Factor, Factor, Factor]:
        """`bottom` with no row filled; `top` and `bottom` with only those filled that cancel."""
        linked = self._linked_tables()
        apart = {table: filled for table, filled in self.gaps.items() if table not in linked}
        return (
            self.engine.joint(self.conditions, self.evidence),
            self.engine.joint(self.scope, self.both, apart),
            self.engine.joint(self.conditions, self.evidence, apart),
        )

    def _varies(self, condition: Key, key: Key) -> bool:
        """Whether a cell, or the possibility of its condition, changes with the undefined rows.

        Its top and its bottom are linear in the rows of each table, so a few trials settle that.
        """
        if self.trials is None:
            return True
        trials = list(keys(self.trials.picks))
        tops = [self._top_by_trial.weights.get(key + trial, 0) for trial in trials]
        bottoms = [self.bottom_by_trial.weights.get(condition + trial, 0) for trial in trials]
        may_be_impossible = is_zero(self._unfilled[0].weights.get(condition, 0))
        return any(
            not is_zero(above * bottoms[0] - tops[0] * below)
            or (may_be_impossible and not is_zero(below - bottoms[0]))
            for above, below in zip(tops, bottoms)
        )

    @cached_property
    def trials(self) -> GapTrials | None:
        """The ways to fill the undefined rows, or None if there are too many."""
        changes = {
            table: [(row, state) for row in rows for state in range(1, table.variable.size)]
            for table, rows in self.reached_rows.items()
        }
        if prod(len(options) + 1 for options in changes.values()) > _MOST_TRIALS:
            return None
        for table, options in changes.items():
            if len(options) * table.cells > limits.TABLE_CELLS:
                return None
        varied = {table: table.varied(options) for table, options in changes.items()}
        picks = tuple(factor.scope[-1] for factor in varied.values())
        kept = unconstrained(table.variable for table in varied)
        return GapTrials(picks, kept, {**self.gaps, **varied})

    @cached_property
    def _top_by_trial(self) -> Factor:
        assert self.trials
        picks, kept, filled = self.trials
        return self.engine.joint(self.scope + picks, self.both.joined(kept), filled)

    @cached_property
    def bottom_by_trial(self) -> Factor:
        assert self.trials
        picks, kept, filled = self.trials
        return self.engine.joint(self.conditions + picks, self.evidence.joined(kept), filled)

    @cached_property
    def reached_rows(self) -> dict[CountedTable, list[Key]]:
        """The undefined rows that can be reached at all."""
        forced = self.evidence.forced
        allowed = {v: states for v, states in self.evidence.allowed.items() if v in forced}
        reached = {
            table: self.engine.joint(table.parents, Evidence(allowed, (), forced), self.gaps)
            for table in self.gaps
        }
        undefined = {
            table: [row for row in sorted(joint.weights) if table.row(row) is None]
            for table, joint in reached.items()
        }
        return {table: rows for table, rows in undefined.items() if rows}

    def _linked_tables(self) -> set[Conditional]:
        """The tables that the conditions do not cut off from what is asked."""
        if self.engine.network.priors:
            return set(self.tables)  # Whatever tells of a parameter reaches all that uses it.
        asked = [*self.targets, *(self.event.variables() if self.event else ())]
        fixed = {v for v, states in self.evidence.allowed.items() if len(states) == 1}
        fixed.update(self.conditions)
        tables = self.tables
        hidden = self.engine.network.hidden
        families = [(*t.parents, *hidden.get(t.variable, ()), t.variable) for t in tables]
        around: dict[Variable, list[Variable]] = {}
        for family in families + [factor.scope for factor in self.both.factors]:
            for member in family:
                around.setdefault(member, []).extend(v for v in family if v not in fixed)
        linked = reach([v for v in asked if v not in fixed], lambda node: around.get(node, ()))
        return {t for t, family in zip(tables, families) if any(v in linked for v in family)}

    def blame(self, key: Key) -> tuple[CountedTable, Key]:
        """An undefined row that mass flows through, in the cell at `key` or else in its row."""
        linked = self._linked_tables()
        for part, evidence in ((key, self.both), (key[: len(self.conditions)], self.evidence)):
            cell = observing(self.scope, part)
            for table in sorted(self.gaps, key=lambda table: table not in linked):
                reached = self.engine.joint(table.parents, evidence.joined(cell), self.gaps)
                for row in sorted(reached.weights):
                    if table.row(row) is None:
                        return table, row
        raise AssertionError("a gap was met, so some row is to blame")


def reachable_gaps(engine: Engine, asked: Sequence[Variable], evidence: Evidence) -> Fillings:
    """The tables whose undefined rows a query may have to reckon with, those rows made uniform."""
    tables = engine.relevant(asked, evidence)
    gaps = [table for table in tables if isinstance(table, CountedTable) and table.has_gaps]
    is_worth_asking = not evidence.forced and any(table.cells > _CHEAP_TO_FILL for table in gaps)
    if is_worth_asking and not loses_mass(engine, gaps):
        return {}
    return {table: table.filled for table in gaps}


def loses_mass(engine: Engine, tables: Iterable[Conditional]) -> bool:
    """Whether some case that can occur meets an undefined row of these tables."""
    mass = engine.joint((), unconstrained(table.variable for table in tables))
    return mass.weights.get(()) != mass.scale


def same_value(one: Factor, key: Key, other: Factor, other_key: Key) -> bool:
    """Whether two factors' cells are equal, once each is divided by its scale."""
    return is_zero(
        one.weights.get(key, 0) * other.scale - other.weights.get(other_key, 0) * one.scale
    )
