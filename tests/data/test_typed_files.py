"""Workbooks and Parquet, whose cells are more than text."""

import datetime as dt
import re
import zipfile
from decimal import Decimal

import duckdb
import openpyxl
import polars as pl
import pytest

import exactbayes
from exactbayes.data.opening import open_table
from exactbayes.data.options import ReadOptions


def columns(path, **options):
    table = open_table(path, ReadOptions(**options))
    [batch] = table.batches([], table.columns)
    return dict(zip(table.columns, batch.raw))


@pytest.fixture
def workbook(tmp_path):
    def save(rows, merges=(), saved=None):
        """`saved` replaces the empty value that openpyxl gives each formula."""
        book, path = openpyxl.Workbook(), tmp_path / "d.xlsx"
        for row in rows:
            book.active.append(row)
        for cells in merges:
            book.active.merge_cells(cells)
        book.save(path)
        if saved:
            with zipfile.ZipFile(path) as archive:
                parts = {name: archive.read(name) for name in archive.namelist()}
            with zipfile.ZipFile(path, "w") as archive:
                for name, part in parts.items():
                    archive.writestr(name, re.sub(rb"><f>[^<]*</f><v ?(/>|></v>)", saved, part))
        return path

    return save


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(workbook, state):
    book = openpyxl.load_workbook(path := workbook([["X", "Y"], ["old", "a"]]))
    for row in [["X", "Y"], ["new", "a"]]:
        (book["New"] if "New" in book else book.create_sheet("New")).append(row)
    book["Sheet"].sheet_state, book.active = state, 1
    book.save(path)
    assert columns(path)["X"] == ["new"]
    assert columns(path, sheet="Sheet")["X"] == ["old"]


def test_a_merged_cell_holds_for_all_its_places(workbook):
    rows = [["Survey"], ["X", "Y", "Z"], ["u", "a", "p"], [None, "b", "q"], ["v", "c"], ["w"]]
    found = columns(workbook(rows, ["A1:C1", "A3:A4", "B5:C6"]))
    assert found == {"X": list("uuvw"), "Y": list("abcc"), "Z": list("pqcc")}


def test_merged_headings(workbook):
    rows = [["K", "Size", None, "L"], [None, "W", "H"], ["a", 1, 2, "p"], ["b", 3, 4, "q"]]
    expected = {"K": ["a", "b"], "W": ["1", "3"], "H": ["2", "4"], "L": ["p", "q"]}
    assert columns(workbook(rows, ["A1:A2", "B1:C1", "D1:D2"])) == expected
    rows[1] = ["K", "W", "H", "L"]
    with pytest.raises(exactbayes.Error, match=r"(?s)headed Size.*--skip 1"):
        columns(workbook(rows, ["B1:C1"]))
    assert columns(workbook(rows, ["B1:C1"]), skip=1) == expected


def test_cells_merged_for_width_are_one_column(workbook):
    path = workbook([["X", None, "Y"], ["u", None, "a"]], ["A1:B1", "A2:B2"])
    assert columns(path) == {"X": ["u"], "Y": ["a"]}


def test_error_values_are_missing(workbook):
    errors = ["#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"]
    path = workbook([["X", "Y"], *([cell, "a"] for cell in [*errors, "#1"])])
    assert columns(path)["X"] == [""] * 7 + ["#1"]


def test_a_formula_is_its_saved_value(workbook):
    rows = [["X", "Y"], [1, "a"], ["=A2+1", "b"]]
    assert columns(workbook(rows, saved=b"><f>A2+1</f><v>2</v>"))["X"] == ["1", "2"]
    assert columns(workbook(rows, saved=b' t="str"><f>""</f><v></v>'))["X"] == ["1", ""]
    for placeholder in (None, b"><f>A2+1</f><v>0</v>"):
        with pytest.raises(exactbayes.Error, match=r"(?s)no saved value.*A3: =A2\+1"):
            columns(workbook(rows, saved=placeholder))
    assert columns(workbook(rows), skip_last=1)["X"] == ["1"]


def test_only_numbers_kept_as_text_have_a_locale(workbook):
    path = workbook([["X", "Y"], [1.018, "1.018"], [981, "981"]])
    with pytest.raises(exactbayes.Error, match="ambiguous"):
        columns(path)
    assert columns(path, decimal=",") == {"X": ["1.018", "981"], "Y": ["1018", "981"]}


def test_parquet_headings_and_stored_indexes(tmp_path):
    path = tmp_path / "d.parquet"
    frame = pl.DataFrame(
        {"s": [{"a": 1}], "x": ["u"], "X": ["v"], "Id": [7], "__index_level_1__": [3]}
    )
    frame.write_parquet(path, metadata={"pandas": '{"index_columns": ["Id", "__index_level_1__"]}'})
    found = columns(path)
    assert (list(found), found["x"], found["X"]) == (["s", "x", "X", "Id"], ["u"], ["v"])
    assert open_table(path, ReadOptions()).index == {"Id"}


NOON = dt.datetime(2024, 1, 2, 12)


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([0.1, 2.0, float("nan"), 1e-7], pl.Float64, ["0.1", "2", "", "1e-07"]),
        ([0.1, 2.0, None, 1e10], pl.Float32, ["0.1", "2", "", "10000000000"]),
        ([0.1, 2.0, None], getattr(pl, "Float16", pl.Float32), ["0.1", "2", ""]),
        ([Decimal("0.5"), Decimal("-0.25")], pl.Decimal(2, 2), ["0.50", "-0.25"]),
        ([True, None], pl.Boolean, ["true", ""]),
        ([dt.time(9, 5, 0, 500_000)], pl.Time, ["09:05:00.500000"]),
        (
            [NOON, NOON.replace(hour=0), NOON.replace(microsecond=500_000)],
            pl.Datetime("ms"),
            ["2024-01-02 12:00:00", "2024-01-02", "2024-01-02 12:00:00.500000"],
        ),
        ([1_000_000_120], pl.Datetime("ns"), ["1970-01-01 00:00:01.000000120"]),
        ([NOON], pl.Datetime("us", "UTC"), ["2024-01-02 12:00:00+00:00"]),
    ],
)
def test_parquet_values_are_spelt_as_python_spells_them(tmp_path, values, kind, expected):
    pl.DataFrame({"X": pl.Series(values, dtype=kind)}).write_parquet(tmp_path / "d.parquet")
    assert columns(tmp_path / "d.parquet")["X"] == expected


@pytest.mark.long
def test_an_instant_has_one_label_in_every_time_zone(tmp_path, process, monkeypatch):
    path = tmp_path / "d.parquet"
    duckdb.sql("SELECT '2024-01-02 12:00:00+01'::TIMESTAMPTZ AS T").write_parquet(str(path))
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert '"2024-01-02 11:00:00+00:00"' in process("learn", path, "--class", "T").stdout
