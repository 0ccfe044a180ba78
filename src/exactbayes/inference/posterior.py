"""Conditional probabilities, as a joint distribution over that of the conditions."""

from collections.abc import Callable, Sequence
from functools import cached_property

from exactbayes.base.errors import Error
from exactbayes.inference.elimination import Elimination
from exactbayes.inference.empty_rows import EmptyRows, reachable_gaps
from exactbayes.inference.engine import Engine, Fillings, has_arrays
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.kernel import marginal
from exactbayes.model.network.conditionals import Conditional
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import Fold
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, UndefinedError, divide, is_zero

# The elimination of a numerator, and that of a denominator if it is not just a marginal of that.
_Sources = tuple[Elimination, Elimination | None]


class Posterior:
    """P(targets, event | conditions, evidence), for each state of the targets and conditions.

    `numerator` is the joint of them all, with the conditions first in its keys. `denominator` is
    the joint of the conditions and the evidence. Their sources give the steps from the tables.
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
        why_impossible: Callable[[Key], Error] | None = None,
    ) -> None:
        """`definitions` tie targets that are links to the network's own variables.

        Where it is wanted only `for_ratios`, its weights may turn out to be relative.
        `why_impossible` gives the error for a state of the conditions that has probability 0.
        """
        self.engine = engine
        self._why_impossible = why_impossible
        self.targets = tuple(targets)
        self.conditions = tuple(conditions)
        self.evidence = evidence
        self.event = event
        self._further = [*filter(None, (event, definitions))]
        self.joint_evidence = evidence.joined(*self._further) if self._further else evidence
        self.scope = self.conditions + self.targets
        if engine.network.has_densities:
            cases = (case for table in self.tables for case in table.undefined_cases)
            self.joint_evidence = self.joint_evidence.joined(Evidence(undefined_cases=tuple(cases)))
        self.gaps: Fillings = {}
        self.is_relative = False
        above, below = self._shared_sources() or self._own_sources(for_ratios)
        self.numerator = engine.run(above)
        self.denominator = engine.run(below) if below else marginal(self.numerator, self.conditions)
        self._narrowing = None
        if above.integrates:
            from exactbayes.inference.integration.windows import Narrowing

            self._narrowing = Narrowing(evidence, self.denominator)
            self.numerator, self.denominator = map(
                self.narrowed, (self.numerator, self.denominator)
            )
        self.empty_rows = EmptyRows(
            engine,
            self.targets,
            self.conditions,
            evidence,
            event,
            self.joint_evidence,
            self.gaps,
            self.numerator,
            self.denominator,
        )

    @cached_property
    def numerator_source(self) -> Elimination:
        return self.engine.elimination(self.scope, self.joint_evidence, self.gaps)

    @cached_property
    def denominator_source(self) -> Elimination | None:
        if not self.event:
            return None
        return self.engine.elimination(self.conditions, self.evidence, self.gaps)

    def _own_sources(self, for_ratios: bool) -> _Sources:
        """The eliminations from the model's own tables."""
        self.gaps = reachable_gaps(self.engine, self.scope, self.joint_evidence)
        source = self.engine.elimination(self.scope, self.joint_evidence, self.gaps)
        self.numerator_source = source
        is_simple = not (
            self.event or self.gaps or self.joint_evidence.undefined_cases or source.integrates
        )
        self.is_relative = for_ratios and is_simple and has_arrays(source.sourced_factors)
        source.is_relative = self.is_relative
        if self.engine.sharing:
            self.engine.sharing.earn(source)
        return source, self.denominator_source if self.event else None

    def _shared_sources(self) -> _Sources | None:
        """Eliminations with the same results, from messages that other queries share, if any."""
        sharing, joint = self.engine.sharing, self.joint_evidence
        if not sharing or joint.forced or joint.undefined_cases or Fold in map(type, joint.factors):
            return None
        variables = [*self.scope, *(v for part in self._further for v in part.allowed)]
        evidence = self.evidence._replace(factors=joint.factors)
        if not (shared := sharing.factors(variables, evidence, self.engine.max_work)):
            return None

        def source(keep: Sequence[Variable], given: Evidence) -> Elimination:
            factors = [factor for factor in (*shared, *given.factors) if isinstance(factor, Factor)]
            return Elimination([(None, factor) for factor in factors], given, keep)

        below = source(self.conditions, self.evidence) if self.event else None
        return source(self.scope, joint), below

    def narrowed(self, joint: Factor) -> Factor:
        """A joint whose keys start with the conditions, in the limit of exact measurements."""
        return self._narrowing.applied(joint) if self._narrowing else joint

    @property
    def tables(self) -> list[Conditional]:
        """The tables that the answer draws on."""
        return self.engine.relevant(self.scope, self.joint_evidence)

    def probability(self, condition: Key, target: Key) -> Number:
        above, below = self.weight(condition, target), self.denominator.weights[condition]
        if self.numerator.scale is not self.denominator.scale:
            above, below = above * self.denominator.scale, below * self.numerator.scale
        return divide(above, below)

    def weight(self, condition: Key, target: Key) -> Number:
        """A cell of `numerator`, once it is known to give a probability that is defined."""
        if not self.is_possible(condition):
            raise impossible_condition(condition, self._why_impossible)
        if self._narrowing:
            self._narrowing.require_finite(self.denominator.weights[condition])
        self.empty_rows.require_defined(condition, target)
        return self.numerator.weights.get(condition + target, 0)

    def is_possible(self, condition: Key) -> bool:
        """Whether a state of the conditions has a probability above 0."""
        return not is_zero(self.denominator.weights.get(condition, 0))

    def row(self, condition: Key) -> dict[Key, Number]:
        """The weight of each state of the targets that is possible under one condition."""
        if condition not in self.possible_targets:
            raise impossible_condition(condition, self._why_impossible)
        return {
            target: self.weight(condition, target) for target in self.possible_targets[condition]
        }

    @cached_property
    def possible_targets(self) -> dict[Key, list[Key]]:
        """The states of the targets that have a weight, under each condition that has any."""
        split, possible = len(self.conditions), dict[Key, list[Key]]()
        for key in sorted(self.numerator.weights):
            possible.setdefault(key[:split], []).append(key[split:])
        return possible


def impossible_condition(row: Key, explain: Callable[[Key], Error] | None) -> UndefinedError:
    """The error for a state of the conditions that has probability 0."""
    error = UndefinedError("the condition has probability 0")
    return error.because(lambda _: explain(row)) if explain else error
