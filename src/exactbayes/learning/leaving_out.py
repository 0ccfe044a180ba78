"""A fitted network with one case taken away, which is quicker than fitting it again."""

from collections.abc import Sequence

from exactbayes.learning.refitting import column_places, estimated_tables
from exactbayes.model.features import left_out
from exactbayes.model.features.kind import FeatureKind
from exactbayes.model.features.words import BagOfWords
from exactbayes.model.network.conditionals import Conditional, CountedTable, StatedTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable, keys
from exactbayes.numbers.arithmetic import divide, is_zero, total


class CaseRemover:
    """Takes single cases out of a network that was fitted to rows with these columns."""

    def __init__(self, network: Network, columns: Sequence[Variable]) -> None:
        self._network, self._tables = network, estimated_tables(network, columns)
        self._coded, self._raw = column_places(columns)

    def without(self, codes: Sequence[int], cells: Sequence[str]) -> Network:
        """The network with one of its rows taken away."""
        changed: list[Conditional] = []
        for table in self._tables:
            key, variable = tuple(codes[self._coded[p]] for p in table.parents), table.variable
            if -1 in key:
                continue
            if isinstance(table, CountedTable) and codes[self._coded[variable]] >= 0:
                changed.append(table.without(key, codes[self._coded[variable]]))
            elif isinstance(table, FeatureKind) and cells[self._raw[variable]]:
                changed.append(table.without(key, cells[self._raw[variable]]))
        return self._network.replacing(changed)

    def without_any_of(self, state: int) -> Network | None:
        """One network that serves for leaving out any row of one class, if the model is naive.

        Such a row consults only its own state's cell of each table, so every cell can be the one
        that has lost a case. These rows do not sum to 1, and need not.
        """
        target, inner = self._network.target, set[Variable]().union(*self._network.parents.values())
        changed: list[Conditional] = []
        for table in self._tables:
            if isinstance(table, BagOfWords) and table.parents == (target,):
                text_table = left_out.without_any_of(table, (state,))
                if text_table:
                    changed.append(text_table)
                    continue
            if type(table) is not CountedTable or table.has_gaps:
                return None
            if table.variable is target and not table.parents:
                changed.append(table.without((), state))
                continue
            counts = table.counts.get((state,), (0,) * table.variable.size)
            cases = total(counts) - 1 + table.smoothing * len(counts)
            is_leaf = table.parents == (target,) and table.variable not in inner
            if not is_leaf or is_zero(total(counts)) or is_zero(cases):
                return None
            rows = {key: table.row(key) or () for key in keys(table.parents)}
            rows[state,] = tuple(divide(n - 1 + table.smoothing, cases) if n else n for n in counts)
            changed.append(StatedTable(table.variable, table.parents, table.span, rows))
        return self._network.replacing(changed)
