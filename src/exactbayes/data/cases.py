"""What learning and classifying need of a table, beyond its counts."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeAlias, TypeVar

from exactbayes.data.labels import is_plain_number
from exactbayes.data.table import Column, DataTable, cell_text

# In a table of `MANY_ROWS`, a column of `MANY_VALUES` is profiled by its engine, not fetched.
MANY_ROWS, MANY_VALUES = 20_000, 2_000
BATCH_ROWS = 50_000
_BATCH_CELLS = 4_000_000
# An engine sets memory aside for every expression of a query, so a wide table takes several.
COLUMNS_A_PASS = 100

# Knuth's multiplier, which scatters successive numbers evenly over this span.
SCATTER, SPAN = 2_654_435_761, 2**32

T = TypeVar("T")
# Columns, each with a function from a cell to its code.
Coded: TypeAlias = Sequence[tuple[Column, Callable[[str], int]]]


def in_parts(items: Sequence[T], size: int = COLUMNS_A_PASS) -> list[Sequence[T]]:
    """The items in consecutive slices of at most `size`."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def sampled(rows: int, most: int) -> Any:
    """The places of all the rows, or of about `most` that are spread without pattern."""
    import numpy as np

    places = np.arange(rows)
    return places if rows <= most else places[is_sampled(places, rows, most)]


def sorted_sample(columns: Sequence[Sequence[Any]], most: int) -> list[int]:
    """The places of about `most` rows of Python values, drawn as `CaseTable.values` says."""
    import numpy as np

    def order(value: Any) -> tuple[bool, float, bool, str]:
        text = cell_text(value)
        is_number = bool(is_plain_number(text))
        return not is_number, float(text) if is_number else 0, not text, text

    keys = []
    for values in reversed(columns):
        ranks = {value: rank for rank, value in enumerate(sorted(set(values), key=order))}
        keys.append(np.fromiter(map(ranks.__getitem__, values), np.int32, len(values)))
    places: list[int] = np.lexsort(keys)[sampled(len(columns[0]), most)].tolist()
    return places


def is_sampled(place: Any, rows: int, most: int) -> Any:
    """Whether the row at `place` is in a sample of about `most` out of `rows`.

    It works on arrays and on an engine's expressions, so each draws the same rows.
    """
    return place * SCATTER % SPAN < SPAN * most // rows


class Profile(NamedTuple):
    """Summary statistics of a column's cells that are not missing.

    `numbers` of them are numbers, and `stray` is one that is not. `words` is the mean number of
    words in a cell. `reach` is the greatest number less the least.
    """

    cells: int
    distinct: int
    numbers: int
    whole: bool
    reach: Any
    words: float
    stray: str


class Batch(NamedTuple):
    """Some rows: an array of their codes, each raw column's cells, and each row as CSV."""

    codes: Any
    raw: list[Sequence[str]]
    lines: Sequence[str]


class CaseTable(DataTable):
    """A table whose rows can also be profiled, sampled and read in order.

    The file says that the columns in `index` name its rows, and hides those in `hidden`.
    """

    rows: int
    index: Container[str] = ()
    hidden: Container[str] = ()

    @property
    def visible_columns(self) -> list[str]:
        return [column for column in self.columns if column not in self.hidden]

    def written_rows(self) -> Iterator[Sequence[str]]:
        """The cells of the visible columns, as they were written."""
        return (row for batch in self.batches([], self.visible_columns) for row in zip(*batch.raw))

    @property
    def batch_rows(self) -> int:
        return min(BATCH_ROWS, _BATCH_CELLS // len(self.columns) + 1)

    def prepare(self, columns: Sequence[str]) -> None:
        """Say that these columns will be both counted and sampled, so that one reading serves."""

    @abstractmethod
    def profiles(self, columns: Sequence[str]) -> dict[str, Profile]:
        """A profile of each of the columns that has too many distinct cells to tally."""

    @abstractmethod
    def values(self, columns: Sequence[str], most: int) -> Iterator[Sequence[Sequence[Any]]]:
        """Each column's values, some rows at a time: of all rows, or of about `most`.

        A sample is drawn from the rows sorted by these columns, with numbers by value, then text,
        then blanks. So it does not depend on the order that they came in.
        """

    def coded(self, columns: Sequence[str], most: int) -> list[tuple[list[str], Any]]:
        """For each column, a list of cells and an array of each row's index into that list.

        The rows are those that `values` gives. A cell may be in the list more than once.
        """
        import numpy as np

        codebooks: list[defaultdict[Any, int]] = [defaultdict(count().__next__) for _ in columns]
        chunks_by_column = [[np.zeros(0, np.int32)] for _ in columns]
        for batch in self.values(columns, most):
            for codes, values, chunks in zip(codebooks, batch, chunks_by_column):
                chunks.append(np.fromiter(map(codes.__getitem__, values), np.int32, len(values)))
        return [
            ([self.meant(column, cell_text(value)) for value in codes], np.concatenate(chunks))
            for column, codes, chunks in zip(columns, codebooks, chunks_by_column)
        ]

    @abstractmethod
    def batches(self, coded: Coded, raw: Sequence[str], separator: str = "") -> Iterator[Batch]:
        """Every row in order. Only a file, and only with a `separator`, has lines."""
