"""Marks in numbers, rows that are no cases, and quotes."""

import csv
import io
from fractions import Fraction as F

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import exactbayes
from exactbayes.data.opening import open_table
from exactbayes.data.options import ReadOptions


@pytest.fixture
def read(tmp_path):
    """A file's column, cell by cell."""

    def cells(text, column, name="d.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        table = open_table(tmp_path / name, ReadOptions(**options))
        return [cell for batch in table.batches([], [column]) for cell in batch.raw[0]]

    return cells


def amounts(separator, *cells, other="a"):
    return f"K{separator}N\n" + "".join(f"{other}{separator}{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (amounts(";", "1.018", "981"), {"decimal": ","}, "1018 981"),
        (amounts(";", "1.018", "981"), {"decimal": "."}, "1.018 981"),
        (amounts(";", "1.018", "981", other="0,5"), {}, "1018 981"),
        (amounts(";", "1.018", "2.000.300"), {}, "1018 2000300"),
        (amounts(";", "1.018", "-2.300,5"), {}, "1018 -2300.5"),
        (amounts(";", "1.018", "0.25", "981"), {}, "1.018 0.25 981"),
        (amounts(";", "1,018", "2,300"), {}, "1.018 2.300"),
        (amounts(";", "1 018,5", "2\u202f300", " 3\u00a0000 "), {}, "1018.5 2300 3000"),
        (amounts(";", "1'018.5", "2\u2019300"), {}, "1018.5 2300"),
        (amounts("\t", "1.018", "2.300"), {}, "1.018 2.300"),
        (amounts("\t", "1,018", "981"), {"decimal": "."}, "1018 981"),
        (amounts(",", "1.018", "981"), {}, "1.018 981"),
        (amounts(",", '"1,018"', "981", '"12,34,567.5"'), {}, "1018 981 1234567.5"),
        (amounts(",", '"1,5"', "2"), {}, "1,5 2"),
        (amounts(";", "1,2", "1,2,3", "2"), {}, "1,2 1,2,3 2"),
        (amounts(";", "10.100.100.100", "::1", "x", other="0,5"), {}, "10.100.100.100 ::1 x"),
    ],
)
def test_marks_in_numbers(read, text, options, expected):
    assert read(text, "N", **options) == expected.split()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (amounts(";", "981", "1.018"), 3),
        (amounts(";", "45.000", "52.500"), 2),
        (amounts(";", "981", "1,018"), 3),
        (amounts(";", "981", "1.018", other="1.1"), 3),
        (amounts("\t", "981", "1.018"), 3),
        (amounts("|", "1,018"), 2),
        (amounts(";", *["981"] * 30_000, "1.018"), 30_002),
    ],
    ids=range(7),
)
def test_a_mark_that_could_be_either_is_refused(read, text, line):
    with pytest.raises(exactbayes.Error, match=rf"(?s)d.csv:{line}:.*ambiguous.*--decimal ,"):
        read(text, "N")


def test_thousands_fall_in_their_bins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.csv").write_text(amounts(";", "1.018", "981", "999,5", "2.300,25", "1.000"))
    model = exactbayes.loads('variable N in bins(1000)\ndata "d.csv" decimal ","')
    assert model.query("P(N < 1000)") == F(2, 5)


SALES = "Name,Area,Spend,Left\nAnn,N,10,1\nBo,N,20,0\nCy,S,30,1\nDi,S,60,1\n"
NAMES = ["Ann", "Bo", "Cy", "Di"]


@pytest.mark.parametrize(
    "text",
    [
        SALES + "Total,,120,3\n",
        SALES + ",,,\n,Grand total:,120,3\n,,,\n",
        SALES + "Gesamt,,120,\nMittelwert,,30,0.75\nSource: our books,,,\n",
        SALES + "合計,,$120,3\n",
        "Sales\n\n" + SALES + "Итого,,120,3",
        SALES.replace("Cy", "N total,,30,1\nCy") + "S total,,90,2\nTotal,,120,3\n",
        SALES.replace("Cy", ",Subtotal,30,1\nCy") + ",Subtotal,90,2\n",
        SALES.replace("Ann", "All,,120,3\nAnn"),
        SALES.replace(",", ";").replace("60", "1.060,5") + "Summe;;1.120,5;3\n",
    ],
)
def test_totals_are_no_cases(read, text):
    assert read(text, "Name") == NAMES


@pytest.mark.parametrize(
    ("top", "bottom"), [("", "Total,,6000\n"), ("Total,,6000\n", "")], ids=["below", "above"]
)
def test_totals_of_a_long_table(read, top, bottom):
    assert read("K,L,N\n" + top + "a,b,2\n" * 3000 + bottom, "N") == ["2"] * 3000


@pytest.mark.parametrize(
    "footer",
    [
        "Total,,110,4\n",
        "Total,All areas,120,3\n",
        "Average,,30,0.75\n",
        "Min,,10,0\nMax,,60,1\n",
        ",,120,3\n",
        "Cyfanswm,,120,3\n",
        "Source: our books,,,\n",
    ],
)
def test_a_footer_in_doubt_is_refused_until_it_is_settled(read, footer):
    rows = footer.count("\n")
    with pytest.raises(exactbayes.Error, match=f"(?s)d.csv:6:.*--skip-last {rows}.*--skip-last 0"):
        read(SALES + footer, "Name")
    assert read(SALES + footer, "Name", skip_last=rows) == NAMES
    assert len(read(SALES + footer, "Name", skip_last=0)) == 4 + rows


@pytest.mark.parametrize(
    "last",
    [
        "Total,N,45,1",
        "Total Recall,,45,0",
        "Max,,30,1",
        "Ed,S,120,0",
        "Ed,,900,1",
        "Ed,,,",
        "10:30,,,",
        "Ed,Average,30,1",
    ],
)
def test_an_ordinary_last_row_is_a_case(read, last):
    assert read(SALES + last, "Name") == [*NAMES, last.partition(",")[0]]


@pytest.mark.parametrize(
    "text", ["K,N\na,u\nb,v\na,u\nTotal,3\n", "X,Y,N\n1,2,0\n2,3,1\n4,4,1\n3,3,0\n10,12,2\n"]
)
def test_a_count_of_the_rows_and_bare_sums_are_in_doubt(read, text):
    with pytest.raises(exactbayes.Error, match="--skip-last 1"):
        read(text, "N")


@pytest.mark.long
@pytest.mark.parametrize("cell", ["a", '"a"'])
@pytest.mark.parametrize("row", ["a", "a,b,c", "a,b,c\na"])
def test_a_ragged_row_far_down_is_found_on_opening(tmp_path, cell, row):
    good = f"{cell},b\n" * 30_000
    (tmp_path / "d.csv").write_text(f"K,N\n{good}{row}\n{good}")
    with pytest.raises(exactbayes.Error, match=r"d.csv:30002:1.* 2 columns"):
        open_table(tmp_path / "d.csv", ReadOptions())


def test_a_label_that_others_share_is_no_footer(read):
    assert len(read("Rating,N\nAverage,3\nGood,5\nPoor,1\nAverage,3\n", "N")) == 4
    assert len(read("Loss,N\nTotal,7\nPart,1\nPart,2\nTotal,3\nPart,5\nTotal,9\n", "N")) == 6


def test_skip_last_takes_ragged_rows_and_counts_no_empty_ones(read):
    assert read(SALES + "\n4 rows\n\nPrinted today\n\n", "Name", skip_last=2) == NAMES
    with pytest.raises(exactbayes.Error, match="0 or more"):
        read(SALES, "Name", skip_last=-1)


@pytest.mark.long
@settings(suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.text('ab ,"\\', max_size=7), min_size=1, max_size=4),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["", "Title\n"]),
)
def test_labels_come_back_as_they_were_written(read, labels, quoting, title):
    text = io.StringIO()
    rows = [["K", "T", "L"], *(["k", label, "l"] for label in labels)]
    csv.writer(text, quoting=quoting, lineterminator="\n").writerows(rows)
    assert read(title + text.getvalue(), "T") == [label.strip() for label in labels]


@pytest.mark.parametrize("title", ["", "Title\n"])
def test_blanks_go_only_from_outside_quotes(read, title):
    assert read(title + 'T,K\n"5"" , x"  ,a\n  "b" ,a\n', "T") == ['5" , x', "b"]
    with pytest.raises(exactbayes.Error, match="do not pair up"):
        read(title + '"T","K"\n"a" "b",a\n"c",a\n', "T")


def test_quotes_escaped_by_a_backslash(read):
    text = 'T,K\n"a \\"b\\", c",a\n"5\\"",a\n"d\\\\e",a\n'
    assert read(text, "T") == ['a "b", c', '5"', "d\\e"]
    with pytest.raises(exactbayes.Error, match=r"d.csv:5:.*lone backslash"):
        read(text + '"C:\\temp",a\n', "T")


@pytest.mark.parametrize("cell", ["{}", '"{}"', '"a\n{}"'])
def test_a_cell_past_the_limit_is_blamed_on_its_size(read, cell):
    with pytest.raises(exactbayes.Error, match=r"d.csv:[34]:.*limit.* 2,000,000"):
        read("K,T\na,b\na," + cell.format("x" * 2_000_001) + "\n", "T")


def test_in_arff_only_a_bare_question_mark_is_missing(tmp_path):
    (tmp_path / "d.arff").write_text(
        "@relation r\n@attribute X {a,'?'}\n@attribute Y {p}\n@data\na,p\n'?',p\n'?',p\n?,p\n?,?\n"
    )
    assert exactbayes.learn(tmp_path / "d.arff", "Y", smooth=0).probability({"X": "?"}) == F(2, 3)
    assert open_table(tmp_path / "d.arff", ReadOptions()).rows == 5
