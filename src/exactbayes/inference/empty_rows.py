"""Which answers rest on a row that has no cases, or on a case that has no value."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial
from itertools import groupby
from math import prod
from typing import NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import Error, Span
from exactbayes.inference.engine import Engine, Fillings
from exactbayes.inference.evidence import Evidence, observing, unconstrained
from exactbayes.model.network.conditionals import Conditional, CountedTable
from exactbayes.model.network.factor import Factor, UndefinedCases
from exactbayes.model.network.graph import reach
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import UndefinedError, is_zero

# Filling a table this small costs less than finding out that it need not be filled.
_CHEAP_TO_FILL = 10_000
# With more ways than this to vary the undefined rows, an answer that they reach is refused.
_MOST_TRIALS = 1_000


class GapTrials(NamedTuple):
    """Several ways to fill the undefined rows at once. Each of the `picks` chooses one table's.

    `kept` keeps the `filled` tables from being pruned.
    """

    picks: tuple[Variable, ...]
    kept: Evidence
    filled: Fillings


class EmptyRows:
    """The analysis of which cells of a posterior have no value, though their condition can occur.

    Its fields are those of the `Posterior`. `gaps` holds each table that has undefined rows, with
    those rows made uniform, and `numerator` and `denominator` were found with them so filled.
    """

    def __init__(
        self,
        engine: Engine,
        targets: tuple[Variable, ...],
        conditions: tuple[Variable, ...],
        evidence: Evidence,
        event: Evidence | None,
        joint_evidence: Evidence,
        gaps: Fillings,
        numerator: Factor,
        denominator: Factor,
    ) -> None:
        self.engine = engine
        self.targets = targets
        self.conditions = conditions
        self.scope = conditions + targets
        self.evidence = evidence
        self.event = event
        self.joint_evidence = joint_evidence
        self.gaps = gaps
        self.numerator = numerator
        self.denominator = denominator
        self._errors = errors_by_row(
            engine, conditions, denominator.weights, evidence, joint_evidence, gaps
        )

    def require_defined(self, condition: Key, target: Key) -> None:
        """Raise unless a cell is the same whatever stands in for what has no value."""
        if condition in self._errors:
            raise self._errors[condition]
        key = condition + target
        if self.gaps and self._meets_a_gap(condition, key) and self._varies(condition, key):
            raise self.error(key)

    def error(self, key: Key) -> UndefinedError:
        """The error that the cell or the row at `key` rests on an undefined row of a table."""
        error = UndefinedError("this depends on a row with no cases")
        return error.because(partial(self._reason, key))

    def _reason(self, key: Key, span: Span) -> Error:
        table, row = self._blame(key)
        return UndefinedError(
            f"the answer depends on {table.row_term(row)}, which has no cases to go by",
            span,
            f"add cases for that row, or add `smooth {table.variable} by 1`",
            [(table.span, "its counts are here")],
        )

    def passes_through_a_gap(self, cells: Iterable[Key]) -> bool:
        """Whether some mass reaches these cells of the joint through an undefined row."""
        if not self.gaps:
            return False
        return not all(_same_value(self.numerator, key, self._unfilled[1], key) for key in cells)

    def _meets_a_gap(self, condition: Key, key: Key) -> bool:
        """Whether mass flows through an undefined row: just where filling it changes a weight."""
        sure, top, bottom = self._unfilled
        if is_zero(sure.weights.get(condition, 0)):
            return True
        if is_zero(self.numerator.weights.get(key, 0)):
            return False
        if _same_value(self.numerator, key, self.denominator, condition):
            return False
        return not (
            _same_value(self.numerator, key, top, key)
            and _same_value(self.denominator, condition, bottom, condition)
        )

    @cached_property
    def _unfilled(self) -> tuple[Factor, Factor, Factor]:
        """The denominator with no row filled, and both sides with only those filled that cancel."""
        linked = self._linked_tables()
        apart = {table: filled for table, filled in self.gaps.items() if table not in linked}
        return (
            self.engine.joint(self.conditions, self.evidence),
            self.engine.joint(self.scope, self.joint_evidence, apart),
            self.engine.joint(self.conditions, self.evidence, apart),
        )

    def _varies(self, condition: Key, key: Key) -> bool:
        """Whether a cell, or the possibility of its condition, changes with the undefined rows.

        Both sides of the ratio are linear in the rows of each table, so a few trials settle that.
        """
        if self.trials is None:
            return True
        trials = list(keys(self.trials.picks))
        tops = [self._numerator_by_trial.weights.get(key + trial, 0) for trial in trials]
        bottoms = [self.denominator_by_trial.weights.get(condition + trial, 0) for trial in trials]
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
    def _numerator_by_trial(self) -> Factor:
        assert self.trials
        picks, kept, filled = self.trials
        return self.engine.joint(self.scope + picks, self.joint_evidence.joined(kept), filled)

    @cached_property
    def denominator_by_trial(self) -> Factor:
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
        if any(table.symbols for table in self.engine.relevant(self.scope, self.joint_evidence)):
            return set(
                self.engine.relevant(self.scope, self.joint_evidence)
            )  # Whatever tells of a parameter reaches all that uses it.
        targets = [*self.targets, *(self.event.variables() if self.event else ())]
        fixed = {v for v, states in self.evidence.allowed.items() if len(states) == 1}
        fixed.update(self.conditions)
        tables = self.engine.relevant(self.scope, self.joint_evidence)
        hidden = self.engine.network.hidden
        families = [(*t.parents, *hidden.get(t.variable, ()), t.variable) for t in tables]
        around: dict[Variable, list[Variable]] = {}
        for family in families + [factor.scope for factor in self.joint_evidence.factors]:
            for member in family:
                around.setdefault(member, []).extend(v for v in family if v not in fixed)
        linked = reach([v for v in targets if v not in fixed], lambda node: around.get(node, ()))
        return {t for t, family in zip(tables, families) if any(v in linked for v in family)}

    def _blame(self, key: Key) -> tuple[CountedTable, Key]:
        """An undefined row that mass flows through, in the cell at `key` or else in its row."""
        linked = self._linked_tables()
        for part, evidence in (
            (key, self.joint_evidence),
            (key[: len(self.conditions)], self.evidence),
        ):
            cell = observing(self.scope, part)
            for table in sorted(self.gaps, key=lambda table: table not in linked):
                reached = self.engine.joint(table.parents, evidence.joined(cell), self.gaps)
                for row in sorted(reached.weights):
                    if table.row(row) is None:
                        return table, row
        raise AssertionError("a gap was met, so some row is to blame")


def errors_by_row(
    engine: Engine,
    conditions: Sequence[Variable],
    rows: Collection[Key],
    evidence: Evidence,
    joint_evidence: Evidence,
    gaps: Fillings,
) -> dict[Key, Error]:
    """For each of the conditions' `rows` in which a case with no value can occur, the first error.

    `joint_evidence` is the `evidence` with the definitions of what is asked about.
    """
    errors: dict[Key, Error] = {}
    for (_, is_given), run in groupby(
        joint_evidence.undefined_cases,
        lambda undefined: (undefined.cases.scope, undefined in evidence.undefined_cases),
    ):
        # One inference serves all the errors of a quantity, as a long sum has one for each term.
        group, rest = list(run), evidence if is_given else joint_evidence
        picks, cases = _picked([undefined.cases for undefined in group])
        joint = engine.joint((*conditions, *picks), rest.joined(Evidence(factors=(cases,))), gaps)
        for key in sorted(joint.weights):
            if not is_zero(joint.weights[key]):
                errors.setdefault(key[: len(conditions)], group[key[-1] if picks else 0].error)
        if errors and all(row in errors for row in rows):
            break
    return errors


def _picked(factors: Sequence[Factor]) -> tuple[tuple[Variable, ...], Factor]:
    """Factors of one scope as one. If they are several, a new variable picks among them."""
    if len(factors) == 1:
        return (), factors[0]
    pick = Variable("an error", list(map(str, range(len(factors)))), "link")
    weights = {(*key, n): w for n, each in enumerate(factors) for key, w in each.weights.items()}
    return (pick,), Factor((*factors[0].scope, pick), weights)


def reachable_gaps(engine: Engine, targets: Sequence[Variable], evidence: Evidence) -> Fillings:
    """The tables whose undefined rows a query may have to reckon with, those rows made uniform."""
    tables = engine.relevant(targets, evidence)
    gaps = [table for table in tables if isinstance(table, CountedTable) and table.has_gaps]
    is_worth_asking = not evidence.forced and any(table.cells > _CHEAP_TO_FILL for table in gaps)
    if is_worth_asking and not _loses_mass(engine, gaps):
        return {}
    return {table: table.filled for table in gaps}


def may_be_undefined(engine: Engine, targets: Sequence[Variable], evidence: Evidence) -> bool:
    """Whether a posterior of the targets would need the analysis of `EmptyRows`."""
    return bool(reachable_gaps(engine, targets, evidence) or evidence.undefined_cases)


def meets_an_empty_row(engine: Engine, targets: Sequence[Variable], evidence: Evidence) -> bool:
    """Whether some state of the targets that can occur rests on an undefined row of a table."""
    if not (gaps := reachable_gaps(engine, targets, evidence)):
        return False
    whole = evidence.joined(unconstrained(targets))
    return not _same_value(engine.joint((), whole, gaps), (), engine.joint((), whole), ())


def has_undefined_case(
    engine: Engine, tables: Iterable[Conditional], undefined_cases: Iterable[UndefinedCases]
) -> bool:
    """Whether, with no evidence, an undefined case or an undefined row of a table can occur."""
    joints = (engine.joint((), Evidence(factors=(cases,))) for cases, _ in undefined_cases)
    if any(joint.weights for joint in joints):
        return True
    with_gaps = [table for table in tables if table.has_gaps]
    return bool(with_gaps) and _loses_mass(engine, with_gaps)


def _loses_mass(engine: Engine, tables: Iterable[Conditional]) -> bool:
    """Whether some case that can occur meets an undefined row of these tables."""
    mass = engine.joint((), unconstrained(table.variable for table in tables))
    return mass.weights.get(()) != mass.scale


def _same_value(one: Factor, key: Key, other: Factor, other_key: Key) -> bool:
    """Whether two factors' cells are equal, once each is divided by its scale."""
    return is_zero(
        one.weights.get(key, 0) * other.scale - other.weights.get(other_key, 0) * one.scale
    )
