"""A learnt model made again from some of a table's rows, with every choice that `learn` made."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactbayes.base import limits
from exactbayes.data.amounts import is_amount, is_dressed, units
from exactbayes.data.cases import CaseTable
from exactbayes.data.notations import read_as
from exactbayes.data.scales import DATE, TIME
from exactbayes.data.states import states_of
from exactbayes.learning.columns import UNREADABLE, read_rows
from exactbayes.learning.features import Feature, forms_of
from exactbayes.learning.fitting import fit
from exactbayes.learning.reading import CodedCases
from exactbayes.learning.recipe import Recipe
from exactbayes.learning.refitting import CodedCounts, FittedModel
from exactbayes.learning.structures import design_of
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number

Features = tuple[Feature, ...]
# A search for a structure costs about this many searches for cuts.
_SEARCH_COST = 10


class Relearner:
    """Chooses a learnt model's features again, from some of the rows.

    The class, its loss and the amounts of plain smoothing stay as the model has them.
    """

    def __init__(
        self, network: Network, recipe: Recipe, table: CaseTable, target: Variable
    ) -> None:
        self._network, self.structure, self._target = network, recipe.structure, target
        variables = {v.name: v for v in network.conditionals if v is not target}
        kinds = {n: v.kind or ("bins" if v.cuts else "categorical") for n, v in variables.items()}
        unchosen = {c: kind for name, kind in recipe.unchosen.items() if (c := table.find(name))}
        table = _with_unchosen(table, unchosen, network.data_options)
        kind_by_column = {table.find(name): kind for name, kind in kinds.items()} | {
            c: "categorical" if kind == "categorical" else "bins" for c, kind in unchosen.items()
        }
        kinds = {
            column: kind_by_column[column] for column in table.columns if column in kind_by_column
        }
        labelled = [column for column, kind in kinds.items() if kind == "categorical"]
        table.tally([(column,) for column in labelled])
        states = {
            c: Variable(c, table.declared.get(c) or states_of(table, c, table.distinct(c)))
            for c in labelled
        }
        cuts = {
            c: v.cuts for n, v in variables.items() if n in recipe.stated and (c := table.find(n))
        }
        rows = read_rows(table, target, kinds, states, cuts, None, table.rows)
        self._rows = rows._replace(columns=[column for column in rows.columns if column.values])
        self._columns = {column.name: column for column in self._rows.columns}
        self._smoothing: dict[str | None, Number] = {
            table.find(name): getattr(network.conditionals[v], "smoothing", 0)
            for name, v in variables.items()
            if v.kind != "normal"
        }
        self._usual_smoothing = next(iter(self._smoothing.values()), 1)
        self.unread = np.zeros(table.rows, bool)
        for column in self._rows.columns:
            self.unread |= column.codes == UNREADABLE

    def features(self, weights: NDArray[Any]) -> Features:
        """The features that `learn` would choose if the rows had these weights."""
        rows = self._rows._replace(weights=weights.astype(np.float64))
        return design_of(rows, self.structure).features

    def without_each(self, weights: NDArray[Any]) -> Iterator[Features]:
        """What would be chosen without one case of each row that has any, in order."""
        rows = self._rows._replace(weights=weights.astype(np.float64))
        counted = np.flatnonzero(rows.weights * (rows.labels >= 0)).tolist()
        is_naive = self.structure == "naive"
        if is_naive:
            searched = sum(
                column.kind == "bins" and not column.is_stated for column in rows.columns
            )
        else:
            searched = _SEARCH_COST * len(rows.columns)
        hint = "use `--folds 10`, which chooses ten times"
        what = "choosing again for each row would take {} steps"
        limits.require(len(counted) ** 2 * searched, limits.RELEARNING, what, None, hint)
        rows = rows._replace(weights=rows.weights * (rows.labels >= 0), labels=rows.labels.clip(0))
        known: dict[object, Any] = {}
        for row in counted:
            rows.weights[row] -= 1
            keys = [
                (
                    column.name,
                    column.codes.item(row) if column.kind in ("bins", "categorical") else 0,
                    rows.labels.item(row),
                )
                for column in rows.columns
            ]
            if is_naive:
                for key, column in zip(keys, rows.columns):
                    known[key] = known.get(key) or forms_of(column, rows, "naive")[0]
                yield tuple(map(known.__getitem__, keys))
            else:
                features = known.get(tuple(keys)) or self.features(rows.weights)
                known[tuple(keys)] = features
                yield features
            rows.weights[row] += 1

    def fitted(self, features: Features, weights: NDArray[Any]) -> FittedModel:
        """The model with these features, fitted to the rows as if they had these weights."""
        codes, raw = [], []
        for feature in features:
            column = self._columns[feature.name]
            if feature.kind in ("bins", "categorical"):
                codes.append(feature.codes(column))
            else:
                raw.append(np.array([*column.values, "", ""], object)[column.codes])
        cases = CodedCases(
            np.column_stack([*codes, self._rows.labels]),
            np.array(raw, object).reshape(len(raw), len(weights)).T,
            weights,
        )
        variables = {feature.variable(): feature for feature in features}
        counts = CodedCounts([*variables, self._target], cases.weighing(weights))
        smoothing = {f.name: self._smoothing.get(f.name, self._usual_smoothing) for f in features}
        prior = self._network.conditionals[self._target]
        network = fit(prior, variables, smoothing, counts, self._network.losses)
        return FittedModel(network, list(variables), cases)


def _with_unchosen(
    table: CaseTable, kinds: Mapping[str, str], kept: Mapping[str, Sequence[str]]
) -> CaseTable:
    """The table with the columns that are not in the model read as `learn` read them too."""
    scales = {column: kind for column, kind in kinds.items() if kind in (DATE, TIME)}
    others = [column for column in kinds if column not in scales]
    table.tally([(column,) for column in others])
    for column in others:
        cells = [cell for cell in table.distinct(column) if not table.is_missing(cell)]
        is_marked = column in table.texts_with_commas(kept) or any(map(is_dressed, cells))
        if is_marked and all(map(is_amount, cells)) and len(units(cells)) < 2:
            scales[column] = ""
    return read_as(table, scales, kept)
