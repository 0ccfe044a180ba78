"""One row of a posterior, as each method of working it out sees it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from exactbayes.base.languages import notation_text
from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.cases import Case, holds, joint_name
from exactbayes.inference.conditions import Conditions
from exactbayes.inference.evidence import Evidence, observing
from exactbayes.inference.posterior import Posterior
from exactbayes.model.derivation import MOST_TERMS, Page, Remark, plural, words
from exactbayes.model.network.conditionals import (
    Conditional,
    DefinedTable,
    TableWithoutPrior,
    Tabular,
)
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import Fold
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, divide, total
from exactbayes.numbers.terms import (
    CompoundTerm,
    FunctionTerm,
    Part,
    Term,
    all_of,
    compound,
    probability,
)


class TargetEvent(NamedTuple):
    """An event whose probability is asked: its written `terms`, and the target states in it.

    One that is more than a state for each target has the `conditions` that state it.
    """

    terms: Sequence[Part]
    keys: Sequence[Key]
    conditions: Conditions | None = None


class ProbabilityProblem:
    """The probabilities to explain under one `row` of conditions, and what they rest on.

    `tables` are those that the answer draws on, parents first, and `pieces` its definitions.
    `bottom` is the probability of the conditions, and `divides` says whether the answer is a
    quotient by it. `fixed` holds each variable that the conditions keep to one state. The problem
    `is_plain` if its conditions are only events, and every number is one of the model's own.
    """

    def __init__(
        self, inferred: Posterior, conditions: Conditions, row: Key, wanted: Sequence[TargetEvent]
    ) -> None:
        self.inferred, self.row, self.wanted = inferred, row, wanted
        self.network = network = inferred.engine.network
        self.given = given = conditions.at(row)
        self.divides = bool(given.only("event", "likelihood").members)
        self.denominator = divide(inferred.denominator.weights[row], inferred.denominator.scale)
        used = {table.variable: table for table in inferred.tables}
        ordered = [used[variable] for variable in network.order if variable in used]
        self.tables = [table for table in ordered if not isinstance(table, DefinedTable)]
        self.pieces: list[Factor | Fold] = [
            piece for table in ordered if isinstance(table, DefinedTable) for piece in table.chain
        ]
        allowed, _, forced, *_ = given.evidence
        forces_only_priorless = all(
            isinstance(network.conditionals[variable], TableWithoutPrior) for variable in forced
        )
        self.is_plain = forces_only_priorless and not (
            given.likelihood_conditions or inferred.empty_rows.reached_rows
        )
        self.fixed: Case = {v: min(states) for v, states in allowed.items() if len(states) == 1}

    @cached_property
    def supposed(self) -> Case:
        """The variables fixed along with all their ancestors, which only pick rows of tables."""
        supposed = {variable: self.fixed[variable] for variable in self.given.evidence.forced}
        for table in self.tables:
            is_fixed = isinstance(table, Tabular) and table.variable in self.fixed
            if is_fixed and supposed.keys() >= set(table.parents):
                supposed[table.variable] = self.fixed[table.variable]
        return supposed

    @property
    def open_tables(self) -> list[Conditional]:
        """The tables of the variables that are not `supposed`."""
        return [table for table in self.tables if table.variable not in self.supposed]

    def gives_only(self, fixed: Case) -> bool:
        """Whether the conditions only restrict the states of variables in `fixed`."""
        allowed, factors, *_ = self.given.evidence
        return not factors and allowed.keys() <= fixed.keys()

    def event(self, wanted: TargetEvent) -> Evidence:
        """The target event as evidence, without the conditions."""
        targets = self.inferred.targets
        if len(wanted.keys) > 1:
            return Evidence({targets[0]: frozenset(state for (state,) in wanted.keys)})
        return observing(targets, wanted.keys[0]).joined(self.inferred.event or Evidence())

    def holds(self, case: Case, evidence: Evidence) -> bool:
        return holds(case, evidence, self.pieces)

    def name(self, wanted: TargetEvent) -> FunctionTerm:
        """The term P(event | conditions)."""
        return probability(all_of(wanted.terms), self.given.terms)

    def joint_name(self, terms: Sequence[Part] = ()) -> FunctionTerm:
        """The term for the probability of `terms` and the conditions together."""
        return joint_name([*terms, *self.given.only("event").clause_terms], self.given)

    def value(self, wanted: TargetEvent) -> Number:
        """The probability of the event given the conditions."""
        return total(self.inferred.probability(self.row, key) for key in wanted.keys)

    def mass(self, *keys: Key) -> Number:
        """The probability of these states of the targets and the conditions together."""
        _, weights, scale = self.inferred.numerator
        return divide(total(weights.get(self.row + key, 0) for key in keys), scale)

    def write_heading(self, page: Page, title: str) -> None:
        """Start a section. If the answer has several rows, the heading says which this is."""
        page.heading(self.in_row(title))

    def in_row(self, title: str) -> str:
        if not self.row or notation_text(str(self.given)) in title:
            return title
        return words("{heading}, given {conditions}", heading=title, conditions=self.given)

    def write_assumptions(self, page: Page) -> None:
        if not page.is_new("assumptions"):
            return
        page.heading(words("Assumptions"))
        observed = [observation.table for observation in self.given.observations]
        write_assumed(page, self.network, self.inferred.tables + observed)
        for variable in self.given.evidence.forced:
            if isinstance(self.network.conditionals[variable], TableWithoutPrior):
                page.say(
                    "{variable} has no prior, so every probability here supposes its state.",
                    variable=str(variable),
                )
            else:
                page.say(
                    "Setting {variable} cuts it off from its parents, so its table is left out.",
                    variable=str(variable),
                )

    def write_answer(self, page: Page, wanted: TargetEvent, *sides: Term) -> None:
        page.equation(self.name(wanted), *sides, self.value(wanted), result=True)

    def write_quotients(self, page: Page, has_bottom: bool = False) -> None:
        """Write each answer as a joint probability, over that of the conditions if there are any.

        That denominator is worked out first, unless the page already `has_bottom`.
        """
        title = words("Conditional probability") if self.divides else words("Result")
        self.write_heading(page, title)
        if self.divides and not has_bottom:
            masses = [] if self.inferred.event else map(self.mass, keys(self.inferred.targets))
            page.sum(self.joint_name(), list(masses) or [self.denominator], self.denominator)
        for wanted in page.first(self.wanted, MOST_TERMS, states_left_out):
            tops = list(map(self.mass, wanted.keys))
            top = total(tops) if has_bottom or len(tops) > MOST_TERMS else compound("+", *tops)
            quotient = CompoundTerm("/", (top, self.denominator))
            if not self.divides:
                self.write_answer(page, wanted, top)
            elif len(self.wanted) == 1:
                in_symbols = CompoundTerm("/", (self.joint_name(wanted.terms), self.joint_name()))
                self.write_answer(page, wanted, in_symbols, quotient)
            else:
                self.write_answer(page, wanted, quotient)


def sole_target(problem: ProbabilityProblem) -> Variable | None:
    """The variable asked about, if the query is about the states of just one."""
    targets = problem.inferred.targets
    return targets[0] if len(targets) == 1 and not problem.inferred.event else None


def states_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more state.",
        "This is a summary: it leaves out {count} more states.",
        count,
    )
