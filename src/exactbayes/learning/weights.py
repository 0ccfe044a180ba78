"""Telling a table of counts from a table of single cases."""

import re
from collections.abc import Iterable, Sequence
from math import prod

from exactbayes.base.errors import DataError
from exactbayes.base.text import name_text, printable
from exactbayes.data.cases import MANY_ROWS, CaseTable
from exactbayes.data.labels import cell_number
from exactbayes.model.network.conditionals import CountedTable
from exactbayes.model.network.network import Network
from exactbayes.numbers.arithmetic import total

_COUNT = re.compile("n|counts?|freq|frequency|cases", re.IGNORECASE)
_MAYBE_COUNT = re.compile(f"{_COUNT.pattern}|weights?|wt|total|number|num|size", re.IGNORECASE)


def weight_column(network: Network, text: str, table: CaseTable, unused: Sequence[str]) -> str:
    """The `unused` column that weighs the rows for a model with this `text`, or else ""."""
    target, stated = network.target, network.data_options.get("weight", ())
    if "" in stated or not target:
        return ""
    # An older model names its weight only in the comment that `learn` put on top.
    comment = "".join(text.partition("\n\n")[0].replace("\n#", "").split()).casefold()
    for column in unused:
        remark = "".join(printable(f", weighted by {name_text(column)}.").split()).casefold()
        if column in map(table.find, stated) or comment.endswith(remark):
            return column
    # A column is suspect for its name, or for adding up to the model's own cases.
    prior, is_small = network.conditionals[target], table.rows <= MANY_ROWS
    cases = total(prior.counts.get((), ())) if isinstance(prior, CountedTable) else None
    suspects = [column for column in unused if is_small or _COUNT.fullmatch(column)]
    table.tally([(column,) for column in suspects])
    for column in suspects:
        column_sum = _cases(table, column)
        if column_sum and (_COUNT.fullmatch(column) or column_sum == cases):
            raise _ambiguous(table, column)
    refuse_counts(table, sorted(set(table.columns) - {table.column(target.name)}))
    return ""


def refuse_counts(table: CaseTable, columns: Iterable[str]) -> None:
    """Raise if the table looks like a cross-tabulation with its counts in one of the `columns`.

    A cross-tabulation has one row for most combinations of its other columns, and no more.
    """
    for column in filter(_MAYBE_COUNT.fullmatch, columns):
        others = tuple(other for other in table.columns if other != column)
        if 1 < len(others) < 20 and table.rows <= MANY_ROWS and _cases(table, column):
            combinations = prod(map(len, table.tally([(other,) for other in others])))
            if combinations <= 2 * table.rows and len(table.tally([others])[0]) == table.rows:
                raise _ambiguous(table, column)


def _cases(table: CaseTable, column: str) -> object:
    """The sum of a column, if it could be one of weights and would change the number of cases."""
    counts = [(cell_number(cell), rows) for cell, rows in table.distinct(column).items()]
    if any(value is None or value < 0 for value, _ in counts):
        return None
    cases = sum((value or 0) * rows for value, rows in counts)
    return None if cases == table.rows else cases


def _ambiguous(table: CaseTable, column: str) -> DataError:
    name = name_text(column)
    return DataError(
        f"{table.name} seems to be a table of counts, with the counts in {name}",
        help=f'give `--weight {name}` if it is, or `--weight ""` if each row is one case',
    )
