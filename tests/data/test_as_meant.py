"""Letter case, surveys' headers, the choice of a sheet, codes and ragged rows."""

import random
from fractions import Fraction as F
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import exactbayes
from exactbayes.apps.cli.main import commands
from exactbayes.data.opening import open_table
from exactbayes.data.options import ReadOptions
from exactbayes.sklearn import ExactBayesClassifier

MONKEY = """Respondent ID,Smoke?,Which fruit?,,,,,,Why?,Why?
,Response,Apple,Pear,Fig,Plum,Lime,Other (please specify),Open-Ended Response,Open-Ended Response
101,Yes,Apple,Pear,Fig,Plum,Lime,kiwi,a,c
102,No,Apple,Pear,Fig,Plum,Lime,,b,d
103,Yes,,Pear,Fig,Plum,Lime,kiwi,a,d
"""
PARTS = ["Apple", "Pear", "Fig", "Plum", "Lime", "Other (please specify)"]
QUESTIONS = "StartDate,Progress,ResponseId,Q1\nStart Date,Progress,Response ID,Do you smoke\n"
IMPORT_IDS = ",".join(f'"{{""ImportId"":""{name}"",""zone"":""Z""}}"' for name in "abcd") + "\n"
ANSWERS = "2020-01-01,100,R_a,Yes\n2020-01-02,50,R_b,No\n2020-01-03,100,R_c,Yes\n"


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="d.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append([cell or None for cell in line.split(",")])
    book.save("d.xlsx")
    return Path("d.xlsx")


def run(command):
    result = CliRunner().invoke(commands, command.split())
    assert result.exit_code == 0, result.output
    return result.output


def column(cells, heading="X"):
    return saved(f"{heading},Y\n" + "".join(f"{c},{'ab'[i % 2]}\n" for i, c in enumerate(cells)))


@pytest.mark.parametrize(
    ("cells", "states"),
    [
        ("No no NO Yes", "No Yes"),
        ("no no No Yes", "Yes no"),
        ("M m F f", "F M"),
        ("Y y Yes no", "Y Yes no"),
        ("NY ny CA", "CA NY"),
        ("PhD phd BSc", "BSc PhD"),
        ("AA Aa aa", "AA Aa aa"),
        ("AaBb AABB aabb", "AABB AaBb aabb"),
        ("A/A A/a", "A/A A/a"),
        ("a A b", "A a b"),
        ("T t", "T t"),
        ("mW MW", "MW mW"),
    ],
)
def test_words_merge_and_codes_do_not_in_any_order(cells, states):
    for order in (cells.split(), cells.split()[::-1]):
        model = exactbayes.learn(column(order), "Y")
        assert list(model.variables["X"].states) == states.split()
        assert "-case X" in model.notes[0]


def test_a_merged_class_and_feature_are_counted_together():
    data = saved("X,Y\nNo,Sick\nno,sick\nYes,Sick\nYes,well\n")
    model = exactbayes.learn(data, "Y", smooth=0)
    assert model.query("P(X=No | Y=Sick)") == F(2, 3)
    written = exactbayes.loads('class Y\nfeature X\nassume naive\ndata "d.csv"')
    assert written.query("P(X=No | Y=Sick)") == F(2, 3)
    frame = pd.read_csv(data)
    assert list(model.classify(frame[:2])["predicted"]) == ["Sick", "Sick"]
    with pytest.warns(UserWarning, match="keep_case"):
        fitted = ExactBayesClassifier().fit(frame[["X"]], frame["Y"])
    assert list(fitted.classes_) == ["Sick", "well"]
    fitted = ExactBayesClassifier(keep_case=["X", "Y"]).fit(frame[["X"]], frame["Y"])
    assert list(fitted.classes_) == ["Sick", "sick", "well"]


def test_the_model_keeps_what_was_chosen_of_case():
    column(["No", "no", "Yes", "Yes"] * 2)
    run("learn d.csv --class Y --keep-case X -o apart.nb")
    run("learn d.csv --class Y -o merged.nb")
    assert exactbayes.load("apart.nb").variables["X"].states == ("No", "Yes", "no")
    saved("X\nYES\n", "new.csv")
    assert "never seen" in run("classify apart.nb new.csv")
    assert "never seen" not in run("classify merged.nb new.csv")
    assert "never seen" not in run("evaluate apart.nb merged.nb d.csv --folds 2")
    codes = exactbayes.learn(column("aAb"), "Y")
    with pytest.warns(UserWarning, match="never seen"):
        codes.classify(saved("X\nB\n"))
    assert exactbayes.learn(column("aAb"), "Y", ignore_case="X").variables["X"].states == ("A", "b")


def test_surveymonkey_in_every_form():
    names = ("Respondent ID", "Smoke?", *(f"Which fruit? - {p}" for p in PARTS), "Why?", "Why? (2)")
    for path in (saved(MONKEY), workbook(Sheet=MONKEY)):
        table = open_table(path, ReadOptions())
        assert (table.columns, table.rows) == (names, 3)
        assert "survey's header" in table.notes[0].message
    for frame in (pd.read_csv("d.csv"), pl.read_csv("d.csv")):
        model = exactbayes.learn(frame, "Smoke?")
        assert model.query('P("Smoke?"=Yes)') == F(2, 3)
        assert "Which fruit? - Pear" in model.variables
        with pytest.warns(UserWarning, match="survey's header"):
            assert len(model.classify(frame)) == 3
    inline = exactbayes.loads(f'class "Smoke?"\ndata {{\n{MONKEY}}}')
    assert inline.query('P("Smoke?"=Yes)') == F(2, 3)
    frame = pd.read_csv("d.csv")
    with pytest.warns(UserWarning):
        fitted = ExactBayesClassifier().fit(frame.drop(columns="Smoke?"), frame["Smoke?"])
    assert list(fitted.classes_) == ["No", "Yes"]
    with pytest.raises(exactbayes.Error, match="survey's header"):
        exactbayes.learn(pl.scan_csv("d.csv"), "Smoke?")


@pytest.mark.parametrize(
    "text",
    [
        QUESTIONS + IMPORT_IDS + ANSWERS,
        QUESTIONS + ANSWERS,
        "StartDate,Progress,ResponseId,Q1\nStartdatum,Fortschritt,Antwort-ID,Rauchen\n" + ANSWERS,
        "V8,V9,V1,Q1\nStartDate,Finished,ResponseID,Smoke\n" + ANSWERS,
        "A survey\n\n" + QUESTIONS + IMPORT_IDS + ANSWERS,
    ],
)
def test_qualtrics(text):
    assert exactbayes.learn(saved(text), "Q1").query("P(Q1=Yes)") == F(2, 3)


@pytest.mark.parametrize(
    "text",
    [
        "Age,Y\n,Response\n30,Response\n40,None\n",
        "Age,Y\n20,Response\n30,None\n40,None\n",
        "Name,StartDate,EndDate\nAl,unknown,ongoing\nBo,2020,2021\nCy,2021,2022\n",
        "Apples,Y\nApples,y\n,n\nApples,y\n",
        "Question,Y\nWhy?,a\nHow?,b\nWho?,a\n",
        "Trial,,\nDose,Response,Y\n1,2,a\n2,3,b\n3,4,a\n",
    ],
)
def test_a_real_first_case_stays(text):
    assert open_table(saved(text), ReadOptions()).rows == 3


def test_an_option_settles_a_doubtful_header():
    path = saved("smoke,age\nDo you smoke?,How old are you?\nYes,30\nNo,40\n")
    with pytest.raises(exactbayes.Error, match=r"(?s)d.csv:2.*--header-rows 2"):
        open_table(path, ReadOptions())
    assert [open_table(path, ReadOptions(header_rows=n)).rows for n in (1, 2, 3)] == [3, 2, 1]
    assert open_table(saved("A,B\n,\n1,2\n"), ReadOptions(header_rows=2)).rows == 1
    with pytest.raises(exactbayes.Error, match="no rows below"):
        open_table(path, ReadOptions(header_rows=9))


def test_the_sheet_is_the_one_with_the_columns():
    workbook(About="X,a size\nY,the class\nZ,unused", Old="X,Z,Y\np,r,a\nq,r,b", New="Z,X\nr,p")
    assert "read the sheet Old, which has the column Y" in run("learn d.xlsx --class Y -o m.nb")
    assert "2 of 2 rows" in run("evaluate m.nb d.xlsx")
    assert "sheet Old, which has the most features, as New does" in run("classify m.nb d.xlsx")
    assert exactbayes.loads('class Y\ndata "d.xlsx"').query("P(Y=a)") == F(1, 2)
    workbook(About="Y,the class\nX,a size", Cases="X,Y\np,a\nq,b")
    assert exactbayes.learn("d.xlsx", "Y").variables["Y"].states == ("a", "b")
    workbook(One="X,Y\np,a", Two="X,Y\nq,b")
    assert "as Two does" in exactbayes.learn("d.xlsx", "Y").notes[0]


def _numbers(low, high, count, times=1):
    return random.Random(1).sample(range(low, high), count) * times


@pytest.mark.parametrize(
    ("heading", "cells", "kind"),
    [
        ("ID", _numbers(1, 10**6, 30) + _numbers(1, 10**6, 3), None),
        ("Customer number", _numbers(1, 10**6, 30, 2), None),
        ("Kundennummer", _numbers(1, 10**6, 30, 2), None),
        ("X", _numbers(10**8, 10**9, 30) + _numbers(10**8, 10**9, 3), None),
        ("X", [*range(40), 3, 7], None),
        ("X", [f"+49151{n}" for n in _numbers(10**6, 10**7, 30)], None),
        ("Phone", _numbers(10**6, 10**7, 30), None),
        ("billingZip", _numbers(10**4, 10**5, 15, 6), "labels"),
        ("PLZ", _numbers(10**4, 10**5, 15, 6), "labels"),
        ("X", ["02134", *_numbers(10**4, 10**5, 15)] * 6, "labels"),
        ("X", ["12345-6789", *_numbers(10**4, 10**5, 15)] * 6, "labels"),
        ("Income", _numbers(10**7, 10**8, 30), "bins"),
        ("X", _numbers(10**4, 10**5, 30), "bins"),
        ("Year", range(1980, 2020), "bins"),
        ("Phone", _numbers(10, 200, 30), "bins"),
        ("Number of customers", _numbers(1, 500, 30), "bins"),
        ("Lines of code", _numbers(1, 500, 30), "bins"),
        ("Departure", [f"{hour:02}15" for hour in range(24)], "bins"),
    ],
)
def test_a_code_is_no_quantity(heading, cells, kind):
    model = exactbayes.learn(column(cells, heading), "Y", weight="")
    found = "bins" if "in bins(" in model.text else "labels"
    assert (found if heading in model.variables else None) == kind


def test_ragged_rows_are_skipped_and_counted():
    text = 'X,Y\np,a\nq\n"p\nq",b\np,a,extra\nq,a\n'
    with pytest.raises(exactbayes.Error, match="--ragged skip"):
        exactbayes.learn(saved(text), "Y")
    model = exactbayes.learn("d.csv", "Y", ragged="skip")
    assert model.query("P(Y=a)") == F(2, 3)
    assert "2 ragged rows skipped, at lines 3 and 6" in model.notes[0]
    inline = exactbayes.loads("class Y\ndata ragged skip {\nX,Y\np,a\nq\nq,b\n}")
    assert inline.query("P(Y=a)") == F(1, 2)
    with pytest.raises(exactbayes.Error, match="every row"):
        exactbayes.learn(saved("1,2\n3,4\n"), "C", ragged="skip", columns="A B C".split())
