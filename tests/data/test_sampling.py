"""A file's sample and counts are the same whether they come from its cells or their ranks."""

import random

import duckdb
import pytest

from exactbayes.data import cases, duck
from exactbayes.data.opening import open_table
from exactbayes.data.options import ReadOptions

CELLS = ["10", "9", "9.0", "-1e2", "nan", "inf", "a", "B", " a", "it's", "é", "", None]


@pytest.mark.long
@pytest.mark.parametrize("cells", [CELLS, CELLS[:3] + CELLS[-3:], [*CELLS, "a\0b"], [None]])
@pytest.mark.parametrize(("width", "counted"), [(3, range(3)), (4, [0, 2]), (40, range(1, 40))])
@pytest.mark.parametrize(("first_rows", "most_values"), [(200, 99), (2, 99), (2, 5)])
def test_packing_changes_neither_sample_nor_counts(
    tmp_path, monkeypatch, cells, width, counted, first_rows, most_values
):
    choose, path = random.Random(width).choice, tmp_path / "d.parquet"
    columns = [f"x{place}" for place in range(width)]
    # Rows share long beginnings, so that the last columns decide some of the order.
    beginnings = [[choose(cells) for _ in columns[2:]] for _ in range(6)]
    rows = [[*choose(beginnings), choose(cells), choose(cells)] for _ in range(200)]
    selected = ", ".join(f"unnest(?::VARCHAR[]) AS {column}" for column in columns)
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE t AS SELECT {selected}", list(map(list, zip(*rows))))
        connection.table("t").write_parquet(str(path))
    table = open_table(path, ReadOptions())

    def sample():
        batches = table.values([*columns, columns[0]], 40)
        return [row for batch in batches for row in zip(*batch)]

    by_cells = sample()
    table.tally([(columns[place],) for place in counted])
    assert 30 < len(by_cells) < 50
    assert sample() == by_cells
    pairs = [(columns[-1], column) for column in columns[:-1]]
    counts = table.count(pairs)
    monkeypatch.setattr(duck, "_JOINING_ROWS", 0)
    monkeypatch.setattr(cases, "MANY_ROWS", first_rows)
    monkeypatch.setattr(cases, "MANY_VALUES", most_values)
    table.prepare(columns[1:] + columns[:1])
    assert (sample(), table.count(pairs)) == (by_cells, counts)
