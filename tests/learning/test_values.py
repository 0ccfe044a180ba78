"""Money, dates and few numbers mean the same however a table was saved."""

import csv
import random
from datetime import date, timedelta
from fractions import Fraction as F
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pytest

import exactbayes
from exactbayes.sklearn import ExactBayesClassifier

pytestmark = [pytest.mark.usefixtures("cli"), pytest.mark.filterwarnings("ignore::UserWarning")]

_random = random.Random(1)
DAYS = [date(2001, 1, 1) + timedelta(_random.randrange(7000)) for _ in range(60)]
PAY = [_random.randrange(-300_000, 900_000) / 100 for _ in DAYS]
LEFT = ["yes" if day.year < 2010 or pay < 0 else "no" for day, pay in zip(DAYS, PAY)]
TYPED = pd.DataFrame({"Hired": pd.to_datetime(DAYS), "Pay": PAY, "Left": LEFT})


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def us(n):
    return f"${n:,.2f} " if n >= 0 else f"(${-n:,.2f})"


WAYS = {
    "Excel en-US": (",", "{0.month}/{0.day}/{0.year}", us),
    "Excel de-DE": (";", "{:%d.%m.%Y}", lambda n: f"{german(n)} €"),
    "Excel en-GB": (",", "{:%d/%m/%Y %H:%M}", lambda n: f"{'-' * (n < 0)}£{abs(n):,.2f}"),
    "Excel ja-JP": (",", "{0.year}/{0.month}/{0.day}", lambda n: f"\\{n:,.2f}"),
    "Japanese": (",", "{0.year}年{0.month}月{0.day}日", lambda n: f"{n:,.2f} 円".replace("-", "▲")),
    "LibreOffice": ("\t", "{:%m/%d/%y}", lambda n: f"{n:,.2f} USD"),
    "Sheets de-DE": (",", "{:%d.%m.%Y %H:%M:%S}", lambda n: f"{german(n)}\u00a0€"),
    "short names": (",", "{:%d-%b-%y}", lambda n: f"{n:,.2f}" if n >= 0 else f"({-n:,.2f})"),
    "long names": (",", "{0:%A, %B} {0.day}, {0.year} 12:00\u202fAM", lambda n: f"EUR {n}"),
    "R": (",", "{}T00:00:00Z", str),
    "pandas": (",", "{} 09:00:00.123456789+09:00", str),
}


def save(rows, separator=",", name="d.csv"):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return name


def saved(way):
    separator, day, pay = WAYS[way]
    rows = zip(map(day.format, DAYS), map(pay, PAY), LEFT)
    return save([list(TYPED), *rows], separator)


def counts(model):
    lines = (line.partition("#")[0].strip() for line in model.text.splitlines())
    return [line for line in lines if line and not line.startswith("data")]


@pytest.fixture(scope="module")
def typed():
    return exactbayes.learn(TYPED, "Left")


@pytest.mark.long
@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_saving_gives_one_model(way, typed):
    expected = list(typed.classify(TYPED, exact=True)["P(yes)"])
    path = saved(way)
    frame = pd.read_csv(path, sep=WAYS[way][0], dtype=str)
    for data in (path, frame):
        assert counts(exactbayes.learn(data, "Left")) == counts(typed)
    rows = typed.classify(path, exact=True)
    assert [str(row["P(yes)"]) for row in rows] == expected
    assert [row["Pay"] for row in rows] == [cell.strip() for cell in frame["Pay"]]
    assert list(typed.classify(frame, exact=True)["P(yes)"]) == expected


@pytest.mark.long
def test_typed_files_and_other_frames_give_that_model_too(typed):
    assert 'Hired in bins("2010-01-01")' in typed.text
    TYPED.to_excel("d.xlsx", index=False)
    pl.DataFrame({"Hired": DAYS, "Pay": PAY, "Left": LEFT}).write_parquet("d.parquet")
    text = pl.read_csv(saved("Excel en-US"))
    text.write_parquet("text.parquet")
    files = ("d.xlsx", "d.parquet", "text.parquet")
    for data in (*files, text, text.lazy(), *map(duckdb.read_parquet, files[1:])):
        assert counts(exactbayes.learn(data, "Left")) == counts(typed)
    frame = pd.read_csv("d.csv")
    estimator = ExactBayesClassifier().fit(frame[["Hired", "Pay"]], frame["Left"])
    assert counts(estimator.model_) == counts(typed)
    assert list(estimator.predict(frame[["Hired", "Pay"]])) == list(typed.classify(TYPED).predicted)


@pytest.mark.long
@pytest.mark.parametrize("structure", ["naive", "best"])
def test_evaluate_learns_anew_from_money_and_dates(cli, structure):
    scores = []
    for way in ("R", "Excel de-DE"):
        Path("m.nb").write_text(exactbayes.learn(saved(way), "Left", structure=structure).text)
        scores.append(cli("evaluate", "m.nb", "d.csv", "--folds", "3").stdout)
    assert "learnt anew" in scores[0]
    assert scores[0] == scores[1]


def test_the_model_keeps_the_order_and_the_currency():
    model = exactbayes.learn(saved("Excel de-DE"), "Left")
    assert 'data * dates dmy decimal "," currency "Pay: €"' in model.text
    [row] = model.classify(save([["Hired", "Pay"], ["01.06.2031", "1.234 €"]]), exact=True)
    assert row["P(yes)"] == model.query('P(Left=yes | Hired="2031-06-01", Pay=1234)')
    with pytest.raises(exactbayes.Error, match="not in the order day/month/year"):
        model.classify(save([["Hired", "Pay"], ["06/13/2018", "5000"]]))
    assert model.classify("d.csv", dates="mdy")[0]["predicted"] == "no"
    with pytest.raises(exactbayes.Error, match="has Pay in €"):
        model.classify(save([["Hired", "Pay"], ["2018-06-13", "$5"]]))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2020", "03/04/2020"], "day/month/year or month/day/year"),
        (["13/02/2020", "03/14/2020"], "different orders"),
        (["3/15/55", "3/16/99"], "either century"),
        (["2020-01-01 10:00Z", "2020-01-01 11:00"], "no time zone"),
        (["13/02/2020", *(f"2020-0{n}-02" for n in range(1, 6))], "swapped"),
        (["2020-02-30", *(f"2020-01-{n}" for n in range(10, 30))], '"2020-02-30" is not one'),
        (["1.234 €", "2.500 €"], "ambiguous"),
        (["1,5 €", "2.5 €"], "different decimal marks"),
    ],
)
def test_what_could_be_misread_is_an_error(cells, cause):
    path = save([["X", "C"], *([cell, label] for cell in cells for label in "ab")])
    with pytest.raises(exactbayes.Error, match=cause):
        exactbayes.learn(path, "C")


def test_two_currencies_are_no_one_quantity():
    path = save([["X", "C"], *([f"{'$€'[n % 2]}{n}", "ab"[n % 2]] for n in range(30))])
    assert "different units" in exactbayes.learn(path, "C").text


@pytest.mark.parametrize(
    ("cut", "cells", "options"),
    [
        ('"2000-01-01"', ["1999-12-31", "2000-01-01", "2020-05-05"], ""),
        ('"2000-01-01"', ["3/4/55", "1/1/00", "3/4/49"], "dates mdy, 1950"),
        ('"12:00"', ["11:59:59.9 AM", "12:00 PM", "23:10"], ""),
        ("0", ["-$5", "$ -", "$.50"], ""),
    ],
)
def test_a_models_own_data_and_queries_find_the_bin(cut, cells, options):
    rows = "\n".join(["X", *cells])
    model = exactbayes.loads(f"variable X in bins({cut})\ndata {options} {{\n{rows}\n}}")
    assert model.query(f"P(X < {cut})") == F(1, 3)
    assert model.query(f"P(X = {cut})") == F(2, 3)


@pytest.mark.parametrize(("heading", "expected"), [("Dose", F(3, 4)), ("DoseCode", F(1, 2))])
def test_few_numbers_keep_their_order_unless_they_are_codes(heading, expected):
    rows = [[dose, "high" if dose > 5 else "low"] for dose in (1, 2, 8, 9) * 2]
    model = exactbayes.learn(save([[heading, "C"], *rows]), "C")
    rows = model.classify(save([[heading], [10], [5]]), exact=True)
    assert [row["P(high)"] for row in rows] == [expected] * 2


def test_classify_writes_negative_amounts_as_they_were(cli, typed):
    Path("m.nb").write_text(typed.text)
    output = cli("classify", "m.nb", save([["Hired", "Pay"], ["1 Jun 2018", "-$5"]])).stdout
    assert "\n1 Jun 2018,-$5," in output


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_model_still_takes_dates_and_amounts_as_labels(cli, root, release):
    """That release wrote the model and its predictions, so they are never updated."""
    folder = root / "tests/released/learnt"
    done = cli("classify", folder / f"{release}.nb", folder / "new.csv", "--exact")
    assert done.stdout == (folder / f"{release}.csv").read_text(encoding="utf-8")
