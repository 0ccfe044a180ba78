"""A file as people save it gives the clean file's model, or a message that names the cause."""

import gzip
import os
from fractions import Fraction as F
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pytest

import exactbayes
from exactbayes.data.duck import Database

ROWS = [
    ["Town", "Size", "Kind"],
    ["Zürich", "1.5", "a"],
    ["it's, far", "2", "b"],
    ["Zürich", "", "a"],
    ["Bern", "2.0", "a"],
    ["Bern", "1.5", "b"],
]


def csv_text(separator=",", end="\n", rows=ROWS):
    return "".join(separator.join(f'"{c}"' if separator in c else c for c in r) + end for r in rows)


CLEAN = csv_text()


def learn(content, name="d.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return exactbayes.learn(name, "Kind", smooth=0, **options)


def assert_is_the_clean_model(model):
    joint = {"Kind": "a", "Town": "Zürich", "Size": 1.5}
    assert model.probability(joint) == F(3, 5) * F(2, 3) * F(1, 2)
    assert model.probability({"Town": "it's, far"}) == F(1, 5)
    assert len(model.variables) == 3


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        csv_text(end="\r\n"),
        csv_text(end="\r"),
        CLEAN.replace("\n", "\r\n", 2),
        csv_text("\t"),
        csv_text("|"),
        csv_text(";").replace(".", ","),
        "sep=;\n" + csv_text(";"),
        "Survey of towns\n\n" + CLEAN,
        "Survey of towns,,\n,,\n" + CLEAN,
        CLEAN.replace("b\n", "b\n\n,,\n"),
        csv_text(end=",,\n"),
        csv_text(rows=[["", *row] for row in ROWS]),
        csv_text(rows=[row[::-1] for row in ROWS]),
        "".join("  ,  ".join(f'"{cell}"' for cell in row) + " \n" for row in ROWS),
        "".join(
            ",".join("'" + cell.replace("'", "''") + "'" for cell in row) + "\n" for row in ROWS
        ),
        CLEAN.replace("Bern", "\u00a0Bern ", 1).replace("ü", "u\u0308", 1).replace(",,", ",NA,"),
    ],
)
def test_text_files(content):
    assert_is_the_clean_model(learn(content))


def test_names_that_duckdb_would_read_as_patterns():
    Path("d1.csv").write_text("Kind\nother\n")
    assert_is_the_clean_model(learn(CLEAN, "d[1].csv"))
    assert_is_the_clean_model(learn(CLEAN, "it's *.csv"))


def test_gzip_encodings_and_missing_headers():
    assert_is_the_clean_model(learn(gzip.compress(CLEAN.encode(), mtime=0), "d.csv.gz"))
    assert_is_the_clean_model(learn(CLEAN.encode("cp1252"), encoding="cp1252"))
    assert_is_the_clean_model(learn(csv_text("\t").encode("utf-16"), encoding="utf-16"))
    assert_is_the_clean_model(learn(csv_text(rows=ROWS[1:]), columns=ROWS[0]))


def test_workbooks():
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Towns")
    for row in [
        ["Survey"],
        [],
        ROWS[0],
        *([t, float(s) if s else None, k] for t, s, k in ROWS[1:]),
    ]:
        sheet.append(row)
    book.save("d.xlsx")
    assert_is_the_clean_model(exactbayes.learn("d.xlsx", "Kind", smooth=0))


def test_parquet():
    Path("d.csv").write_text(CLEAN, encoding="utf-8")
    duckdb.execute("COPY (FROM 'd.csv') TO 'd.parquet'")
    assert_is_the_clean_model(exactbayes.learn("d.parquet", "Kind", smooth=0))


def test_arff():
    text = """% towns
@RELATION towns
@attribute Town {Zürich, 'it\\'s, far', Bern, Basel}
@attribute 'Size' numeric
@attribute Kind {a,b}
@data
Zürich,1.5,a
"it's, far", 2, b  % far
{1 ?}
{0 Bern, 1 2.0}
Bern,1.5,b
"""
    model = learn(text, "d.arff")
    assert_is_the_clean_model(model)
    assert model.variables["Town"].states == ("Zürich", "it's, far", "Bern", "Basel")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CLEAN + "Bern,2,a\n" * 500 + "Bern,2,a,extra\n", "d.csv", r"d.csv:507:1.*4 cells"),
        (CLEAN + "Bern\nBern,2,a\n", "d.csv", r"d.csv:7:1.*1 cell"),
        (CLEAN + '"Bern,2,a\nBern,2,a\n', "d.csv", r"d.csv:7:1.*quotes"),
        (CLEAN.replace("Size", "Town"), "d.csv", "headed Town.*--columns"),
        (CLEAN + CLEAN, "d.csv", "d.csv:7:.*no header.*--no-header"),
        (CLEAN.encode("cp1252"), "d.csv", "d.csv:2:2.*--encoding"),
        (CLEAN.encode("utf-16-le"), "d.csv", "--encoding"),
        ("Size;Kind\n1,5;a\n1.234;b\n", "d.csv", "d.csv:3:1.*ambiguous.*--decimal"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "d.csv.gz", "cannot read"),
        ("", "d.csv", "no rows"),
        (CLEAN, "d.xlsx", "not a workbook"),
        (CLEAN, "d.parquet", "cannot read"),
        ("@relation r\n@attribute Kind {a}\n", "d.arff", "cut short"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(content, name, message):
    with pytest.raises(exactbayes.Error, match=f"(?s){message}"):
        learn(content, name)


@pytest.mark.parametrize("padding", [0, 300])
def test_stray_quotes_swallow_no_rows(padding):
    rows = ["a\tplain"] * (padding + 1) + ['a\t"starts', "b\tbetween", 'b\tends"']
    model = learn("Kind\tText\n" + "\n".join(rows), "d.tsv")
    assert model.query("P(Kind=b)") == F(2, len(rows))


def test_a_line_break_in_a_quoted_cell_is_one_row():
    assert learn('Kind,Text\na,"two\nlines"\nb,x\n').query("P(Kind=a)") == F(1, 2)


def test_a_model_finds_its_data_beside_itself_and_saving_keeps_that_true(cli):
    Path("models").mkdir()
    Path("models/d.csv").write_bytes(csv_text(rows=ROWS[1:]).encode("cp1252"))
    Path("models/m.nb").write_text(
        'class Kind\nfeature *\nassume naive\ndata "d.csv" columns Town, Size, kind encoding'
        ' "cp1252"'
    )
    assert_is_the_clean_model(exactbayes.load("models/m.nb"))
    cli("repl", "models/m.nb", input=":save moved.nb")
    assert_is_the_clean_model(exactbayes.load("moved.nb"))


def test_a_number_a_hair_from_a_cut_is_in_its_true_bin():
    Path("d.csv").write_text(
        "X,Y\n0.1,a\n0.09999999999999999999999,a\n0.10000000000000000000001,a\n5e-2,a\n"
    )
    model = exactbayes.loads('variable X in bins(0.1)\ndata "d.csv"')
    assert model.query("P(X < 0.1)") == F(1, 2)


def test_two_spellings_of_a_number_are_two_labels_under_categorical(cli):
    model = learn("Kind,X\na,0.5\nb,0.50\nb,1/2\n", categorical="X")
    assert model.query("P(X=0.5)") == F(1, 3)


def test_a_state_with_thousands_marks_still_finds_its_cells(cli):
    Path("d.csv").write_text('Kind,X\na,"1,000"\nb,"2,500"\nb,"2,500"\n')
    model = exactbayes.loads('class Kind\nfeature X in {"1,000", "2,500"}\ndata "d.csv"')
    assert model.query('P(X="1,000")') == F(1, 3)


def test_an_error_that_excel_saved_as_text_is_missing(cli):
    model = learn("Kind,X\na,u\na,#N/A\nb,v\n#DIV/0!,v\n")
    assert (model.variables["X"].states, model.query("P(Kind=a)")) == (("u", "v"), F(2, 3))


def test_a_parquet_file_and_its_frame_agree_on_a_named_index_and_a_time_zone(cli):
    when = pd.to_datetime(["2024-05-01 12:00", "2024-05-02 12:00"] * 2).tz_localize("Asia/Tokyo")
    frame = pd.DataFrame({"Kind": list("abab"), "When": when}, pd.Index(list("ppqq"), name="Row"))
    stamps = pl.Series(list(when.to_pydatetime()))
    columns = {"Kind": list("abab"), "When": stamps, "Row": list("ppqq")}
    pl.DataFrame(columns).write_parquet(
        "d.parquet", metadata={"pandas": '{"index_columns": ["Row"]}'}
    )
    stored, direct = (exactbayes.learn(data, "Kind").variables for data in ("d.parquet", frame))
    assert stored == direct
    assert stored["When"].states == ("<2024-05-02", ">=2024-05-02")


def test_a_full_width_state_can_be_asked_for_either_way(cli):
    model = learn("Kind,X\na,Ａ\nb,Ｂ\nb,Ｂ\n")
    assert model.query('P(X="Ａ")') == model.query("P(X=A)") == F(1, 3)


@pytest.mark.skipif(os.name != "posix", reason="needs a backslash in a name")
def test_a_name_is_never_a_pattern(cli):
    Path("a").mkdir()
    Path("a/b[1].csv").write_text("Y,X\nwrong,u\n")
    Path("a\\b[1].csv").write_text("Y,X\nright,u\n")
    assert exactbayes.learn("a\\b[1].csv", "Y").variables["Y"].states == ("right",)


@pytest.mark.parametrize("cores", [1, 6, 24, 256])
def test_each_thread_has_its_memory(monkeypatch, cores):
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    settings = "SELECT current_setting('threads'), current_setting('memory_limit')"
    [(threads, memory)] = Database("d").fetch(settings)
    assert 1 <= threads <= cores
    assert float(memory.removesuffix(" MiB")) / threads > 100
