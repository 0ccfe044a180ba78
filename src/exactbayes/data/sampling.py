"""The query that draws a sample from a DuckDB table, whatever the order of its rows.

The sample is taken at fixed places among the sorted rows. Sorting text is slow, so a column whose
cells are known is sorted by their ranks. The ranks of neighbouring columns are the digits of one
whole number, which sorts as those columns would, and from which their cells are read back.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import prod

from exactbayes.data import sql

_KEY_LIMIT = 2**63


def cell_order(cell: str) -> str:
    """The terms of an ORDER BY that puts numbers first, by value, then text, and then NULL."""
    return f"try_cast({cell} AS DOUBLE), {cell}"


def sample_query(
    source: str, cells: Sequence[str], spellings: Mapping[str, Sequence[str]], rows: int, most: int
) -> str:
    """A query for these `cells` of about `most` of the source's `rows`.

    For some of the cells, `spellings` lists in `cell_order` all that they hold but NULL.
    """
    distinct = list(dict.fromkeys(cells))
    # NULL has the last rank.
    bases = {cell: len(texts) + 1 for cell, texts in spellings.items()}
    keys, order, outputs = list[str](), list[str](), dict[str, str]()
    for is_ranked, neighbours in groupby(distinct, spellings.__contains__):
        if not is_ranked:
            for cell in neighbours:
                keys.append(cell)
                order.append(cell_order(cell))
                outputs[cell] = cell
            continue
        for run in _runs(list(neighbours), bases):
            key, terms = f"k{len(keys)}", []
            place_value = prod(bases[cell] for cell in run)
            for cell in run:
                texts, base = spellings[cell], bases[cell]
                place_value //= base
                terms.append(f"{sql.rank(cell, texts)} * {place_value}::BIGINT")
                outputs[cell] = f"{sql.text_list(texts)}[{key} // {place_value} % {base} + 1]"
            keys.append(f"{' + '.join(terms)} AS {key}")
            order.append(key)
    sample = f"FROM (SELECT {', '.join(keys)} FROM {source}){sql.sample(rows, most, order)}"
    return f"SELECT {', '.join(outputs[cell] for cell in cells)} FROM ({sample})"


def _runs(cells: Sequence[str], bases: Mapping[str, int]) -> Iterator[list[str]]:
    """The cells in consecutive runs, each as long as fits in one key."""
    run, combinations = list[str](), 1
    for cell in cells:
        if combinations * bases[cell] >= _KEY_LIMIT:
            yield run
            run, combinations = [], 1
        run.append(cell)
        combinations *= bases[cell]
    yield run
