"""VPI: what it is worth to learn some variables before deciding."""

from collections.abc import Sequence
from functools import cmp_to_key, partial
from typing import Any, NamedTuple

from exactbayes.base.text import listed
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, compare, divide, is_formula, is_zero, least, total
from exactbayes.numbers.terms import Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.decisions import Policy
from exactbayes.queries.question import Question


class Study(NamedTuple):
    """The variables that would be learnt, and their joint with the one that is decided about."""

    learnt: Sequence[Variable]
    inferred: Posterior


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
        unobserved = [
            v
            for v in network.variables.values()
            if v.states and v not in given.bare and len(given.evidence.allowed.get(v, ())) != 1
        ]
        groups = (
            [call.subjects.variables]
            if call.subjects.variables
            else [[variable] for variable in unobserved]
        )
        self.studies = [
            Study(learnt, self.posterior(list(dict.fromkeys([*learnt, subject]))))
            for learnt in groups
        ]
        tables = [self.tabulate(partial(self.gain, study)) for study in self.studies]
        self.table = tables[0] if call.subjects.variables else self._ranked(unobserved, tables)

    def _ranked(self, variables: Sequence[Variable], tables: Sequence[AnswerTable]) -> AnswerTable:
        """One table of every variable's VPI, the greatest first where they can be compared."""
        cells: dict[Key, Value] = {}
        for row in keys(self.given.bare):
            values: list[Any] = [table.cells[row] for table in tables]
            places = list(range(len(tables)))
            if not any(is_formula(value) or isinstance(value, Undefined) for value in values):
                places = _greatest_first(values)
            cells |= {(*row, place): values[place] for place in places}
        return AnswerTable(
            (*self.given.bare, Variable("variable", (v.name for v in variables))), cells
        )

    def outcomes(self, study: Study, row: Key) -> dict[Key, list[Number]]:
        """For each thing that might be learnt, its joint probability with each state."""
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
        outcomes = self.outcomes(study, row).values()
        now = least(self.policy.risks([total(column) for column in zip(*outcomes)]))
        return now, total(least(self.policy.risks(masses)) for masses in outcomes)

    def gain(self, study: Study, row: Key) -> Value:
        """How much less is lost after learning."""
        now, later = self.risks(study, row)
        return now - later


def _greatest_first(values: Sequence[Number]) -> list[int]:
    """The positions of the values in descending order of value. Ties keep their order."""

    def descending(one: int, other: int) -> int:
        return compare(values[other], values[one])

    return sorted(range(len(values)), key=cmp_to_key(descending))
