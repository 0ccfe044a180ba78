"""A network from chosen features and counted cases. Every learnt table is estimated here."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Protocol

from exactbayes.base.errors import Span
from exactbayes.learning.features import Feature
from exactbayes.model.features import KINDS
from exactbayes.model.features.kind import FeatureKind
from exactbayes.model.features.normal import Normal, floor_of
from exactbayes.model.network.backoff import with_backoff
from exactbayes.model.network.conditionals import Conditional, CountedTable, Rows
from exactbayes.model.network.network import Loss, Network
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number

# The parents' states, a cell, and how many cases have them.
CellCount = tuple[Key, str, int | Fraction]


class CaseCounts(Protocol):
    """Counts of the cases in which neither a variable nor any of its parents is missing."""

    def by_state(self, variable: Variable, parents: Sequence[Variable], span: Span | None) -> Rows:
        """For each key of the parents that occurs, the cases with each state.

        If they are too many for a table, the error points at `span`.
        """

    def by_cell(self, variable: Variable, parents: Sequence[Variable]) -> Sequence[CellCount]:
        """The cases with each cell of a variable that has no states, such as a text."""


def fit(
    prior: Conditional,
    features: Mapping[Variable, Feature],
    smoothing: Mapping[str, Number],
    counts: CaseCounts,
    losses: Mapping[Variable, Loss] | None = None,
) -> Network:
    """The network of a class and these features, each with the `smoothing` under its name.

    `prior` is the class's table. It is estimated too, unless its probabilities are stated.
    """
    variables = {variable.name: variable for variable in features}
    tables = [refit(prior, counts)]
    for variable, feature in features.items():
        amount = smoothing[feature.name]
        parents = prior.variable, *(variables[name] for name in feature.parents)
        if variable.kind:
            tables.append(_fit_kind(variable, parents, counts.by_cell(variable, parents), amount))
        else:
            rows = counts.by_state(variable, parents, None)
            plain = CountedTable(variable, parents, None, rows, amount)
            tables.append(with_backoff(plain, feature.backoff_steps(parents)))
    return Network(tables, losses=losses)


def refit(table: Conditional, counts: CaseCounts) -> Conditional:
    """A table with the same settings, estimated from other cases. A stated one stays as it is."""
    if isinstance(table, CountedTable):
        return table.recounted(counts.by_state(table.variable, table.parents, table.span))
    if isinstance(table, FeatureKind):
        return table.refitted(counts.by_cell(table.variable, table.parents))
    return table


def _fit_kind(
    variable: Variable, parents: Sequence[Variable], cells: Sequence[CellCount], smoothing: Number
) -> FeatureKind:
    if variable.kind == "normal":
        floor = floor_of(cell for _, cell, count in cells if count)
        return Normal.fitted(variable, parents, None, cells, 0, floor)
    return KINDS[variable.kind].fitted(variable, parents, None, cells, smoothing)
