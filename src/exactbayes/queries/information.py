"""VPI: what it is worth to learn some variables before deciding."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from exactbayes.base.errors import QueryError
from exactbayes.base.text import listed
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import (
    Number,
    UndefinedError,
    divide,
    is_zero,
    least,
    total,
)
from exactbayes.numbers.terms import Undefined, Value
from exactbayes.queries.context import Context
from exactbayes.queries.decisions import Policy
from exactbayes.queries.loading import answerer
from exactbayes.queries.question import Question
from exactbayes.queries.rankings import ranking, unfixed_variables

if TYPE_CHECKING:
    from exactbayes.queries.decision_rule import DecisionRule


class Study(NamedTuple):
    """The variables that would be learnt, and their joint with the one that is decided about.

    If one has no list of states there is no such table, but a decision rule for each row.
    """

    learnt: Sequence[Variable]
    inferred: Posterior | None


class ValueOfInformation(Question):
    """`VPI`: the value of perfect information, of the variables named or else of each one."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        network, given = context.network, self.given
        if len(network.losses) > 1:
            raise self.misuse(
                f"`VPI` is about one decision, and there are blocks for {listed(network.losses)}"
            )
        if not (subject := next(iter(network.losses), network.target)):
            raise self.misuse("`VPI` needs something to decide: a `utility`, a `loss` or a class")
        self.variable = subject
        self.policy = Policy(subject, network.losses.get(subject))
        unobserved = unfixed_variables(network, given)
        groups = (
            [call.subjects.variables]
            if call.subjects.variables
            else [[variable] for variable in unobserved]
        )
        self.studies = list(map(self._study, groups))
        self._rules: dict[tuple[tuple[Variable, ...], Key], DecisionRule] = {}
        if call.subjects.variables:
            self.table = self.tabulate(partial(self.gain, self.studies[0]))
        else:
            tables = [self.tabulate(partial(self.ranked_gain, study)) for study in self.studies]
            self.table = ranking(given.bare, unobserved, tables)

    def _study(self, learnt: Sequence[Variable]) -> Study:
        targets = list(dict.fromkeys([*learnt, self.variable]))
        if not any(variable.is_numeric for variable in learnt):
            return Study(learnt, self.posterior(targets))
        self.require_one_side(targets)
        self.require_rows(self.given.bare)
        return Study(learnt, None)

    def rule(self, study: Study, row: Key) -> "DecisionRule":
        """The best rule for a study that has no table."""
        key = tuple(study.learnt), row
        if key not in self._rules:
            self._rules[key] = answerer("decision_rule.DecisionRule")(
                self.context, self.given.at(row), self.variable, self.policy, study.learnt
            )
        return self._rules[key]

    def outcomes(self, study: Study, row: Key) -> dict[Key, list[Number]]:
        """For each thing that might be learnt, its joint probability with each state."""
        assert study.inferred
        outcomes: dict[Key, list[Number]] = {}
        place = study.inferred.targets.index(self.variable)
        mass = study.inferred.denominator.weights.get(row, 1)
        for key, weight in study.inferred.row(row).items():
            if not is_zero(weight):
                masses = outcomes.setdefault(key[: len(study.learnt)], [0] * self.variable.size)
                masses[key[place]] = divide(weight, mass)
        return outcomes

    def risks(self, study: Study, row: Key) -> tuple[Number, Number]:
        """The least expected loss now, and that after learning."""
        if not study.inferred:
            rule = self.rule(study, row)
            return least(self.policy.risks(rule.priors)), rule.lost
        outcomes = self.outcomes(study, row).values()
        now = least(self.policy.risks([total(column) for column in zip(*outcomes)]))
        return now, total(least(self.policy.risks(masses)) for masses in outcomes)

    def gain(self, study: Study, row: Key) -> Value:
        """How much less is lost after learning."""
        now, later = self.risks(study, row)
        return now - later

    def ranked_gain(self, study: Study, row: Key) -> Value:
        """The gain for a row of `VPI(*)`, in which an integral that is refused spoils no other."""
        try:
            return self.gain(study, row)
        except QueryError as error:
            if study.inferred or isinstance(error, UndefinedError):
                raise
            return Undefined(partial(error.at, self.call.span))
