"""entropy and information, in bits."""

from collections.abc import Mapping, Sequence
from functools import partial

from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.elementary import log
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, divide, is_zero
from exactbayes.numbers.symbolic.closed import added
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question
from exactbayes.queries.rankings import ranking, unfixed_variables


def distribution_of(
    inferred: Posterior, row: Key, variables: Sequence[Variable]
) -> dict[Key, Number]:
    """The probability of each possible state of some of a posterior's targets."""
    places = list(map(inferred.targets.index, variables))
    weights: dict[Key, Number] = {}
    for key, weight in inferred.row(row).items():
        states = tuple(key[place] for place in places)
        weights[states] = weights.get(states, 0) + weight
    mass = inferred.denominator.weights[row]
    return {key: divide(weights[key], mass) for key in sorted(weights) if not is_zero(weights[key])}


def entropy_of(distribution: Mapping[Key, Number]) -> Number:
    """The entropy of a distribution in which no probability is 0."""
    return divide(0 - added(p * log(p) for p in distribution.values()), log(2))


class Entropy(Question):
    """`entropy`: the joint entropy of some finite variables."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.variables = call.subjects.variables
        if not self.variables:
            raise self.misuse("`entropy` needs its variables by name")
        self.inferred = self.posterior(self.variables)
        self.table = self.tabulate(
            lambda row: entropy_of(distribution_of(self.inferred, row, self.variables))
        )


class MutualInformation(Question):
    """`information`: what a source tells of a variable; with `*`, what each one does.

    `joints` has the joint distribution of each source with the variable.
    """

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.variable, *named = call.subjects.variables
        sources = named or [v for v in unfixed_variables(context.network, self.given) if v.states]
        self.joints = {
            source: self.posterior(list(dict.fromkeys([self.variable, source])))
            for source in sources
        }
        tables = [self.tabulate(partial(self.information, source)) for source in sources]
        self.table = tables[0] if named else ranking(self.given.bare, sources, tables)

    def groups(self, source: Variable) -> list[list[Variable]]:
        """What the three entropies are of: each variable alone, and then both."""
        return [[self.variable], [source], list(self.joints[source].targets)]

    def information(self, source: Variable, row: Key) -> Number:
        """The sum of the two entropies, less the joint one."""
        one, other, both = (
            entropy_of(distribution_of(self.joints[source], row, group))
            for group in self.groups(source)
        )
        return one + other - both
