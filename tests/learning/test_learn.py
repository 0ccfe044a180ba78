import os
import random
import shutil
from fractions import Fraction as F
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import OrdinalEncoder

import exactbayes


def body(model):
    return model.text.partition("\n")[2]


@pytest.fixture
def fruit(root):
    return root / "examples/fruit.csv"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """More rows and values than are ever fetched one by one."""
    rng, rows = np.random.default_rng(0), 60_000
    frame = pd.DataFrame(
        {
            "Row": np.arange(rows),
            "Name": [f"n{i}" for i in range(rows)],
            "Level": rng.uniform(0, 800, rows).round(4),
            "Flag": rng.random(rows) < 0.3,
            "Kind": rng.choice(["a", "b"], rows),
        }
    )
    frame.loc[::7, "Level"] = None
    path = tmp_path_factory.mktemp("large") / "large.parquet"
    duckdb.from_df(frame).to_parquet(str(path))
    return frame, path


def test_the_model_and_the_report(cli, fruit):
    done = cli("learn", fruit, "--class", "fruit", "-o", "fruit.nb")
    assert "Read 20 rows" in done.stderr
    model = exactbayes.load("fruit.nb")
    assert "# Id is left out: it seems to identify rows; `--categorical Id` keeps it." in model.text
    assert "feature Grams in bins(130, 195)  # numeric, in 3 bins; 1 missing" in model.text
    assert model.query("P(Skin=rough | Fruit=apple)") == F(1 + 1, 7 + 2)
    assert model.query("P(Fruit=apple)") == F(8, 20)


def test_posteriors_agree_with_scikit_learn():
    pick = random.Random(1).choice
    frame = pd.DataFrame(
        {
            name: [pick("pqrs"[:size]) for _ in range(300)]
            for name, size in zip("ABCY", (2, 3, 4, 3))
        }
    )
    codes = OrdinalEncoder().fit_transform(frame[list("ABC")])
    expected = CategoricalNB(alpha=0.5).fit(codes, frame["Y"]).predict_proba(codes)
    found = exactbayes.learn(frame, "Y", smooth=0.5).classify(frame, digits=13)
    assert np.abs(found[["P(p)", "P(q)", "P(r)"]].to_numpy() - expected).max() < 1e-12


@pytest.mark.long
@pytest.mark.parametrize(
    "read",
    [
        pd.read_csv,
        lambda path: pd.read_csv(path, dtype="category"),
        lambda path: pd.read_csv(path).convert_dtypes(),
        pl.read_csv,
        pl.scan_csv,
        lambda path: duckdb.read_csv(str(path)),
    ],
)
def test_frames_give_the_files_model(fruit, read):
    assert body(exactbayes.learn(read(fruit), "Fruit")) == body(exactbayes.learn(fruit, "Fruit"))


def assert_is_counted_right(model, frame):
    assert list(model.variables) == ["Kind", "Level", "Flag"]
    assert "bins(500)" in model.text
    kind_a = frame[frame["Kind"] == "a"]
    assert model.query("P(Level < 500 | Kind=a)") == F(
        int((kind_a["Level"] < 500).sum()), int(kind_a["Level"].count())
    )
    assert model.query("P(Flag=true | Kind=a)") == F(int(kind_a["Flag"].sum()), len(kind_a))


@pytest.mark.long
@pytest.mark.parametrize(
    "read", [str, pl.read_parquet, pl.scan_parquet, lambda path: duckdb.read_parquet(str(path))]
)
def test_wide_columns_are_judged_and_binned_in_the_engine(large, read):
    assert_is_counted_right(exactbayes.learn(read(large[1]), "Kind", smooth=0), large[0])


@pytest.mark.spark
def test_spark(large, fruit):
    from pyspark.sql import SparkSession

    assert shutil.which("java") or os.environ.get("JAVA_HOME"), "Spark needs Java"
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.driver.host", "127.0.0.1").config(
        "spark.sql.shuffle.partitions", 2
    )
    with builder.config("spark.driver.bindAddress", "127.0.0.1").getOrCreate() as spark:
        frame = spark.read.csv(str(fruit), header=True, inferSchema=True)
        assert body(exactbayes.learn(frame, "Fruit")) == body(exactbayes.learn(fruit, "Fruit"))
        model = exactbayes.learn(spark.read.parquet(str(large[1])), "Kind", smooth=0)
        assert_is_counted_right(model, large[0])


def test_weights_and_hostile_names():
    name = 'x"); DROP TABLE t; --\n# {'
    frame = pl.DataFrame({name: ["in", "=1+1", "in"], "not": ["}", "}", "#"], "n": [0.5, 2, 1]})
    model = exactbayes.learn(frame, "not", weight="n", smooth=0)
    assert model.probability({name: "in"}, given={"not": "}"}) == F(1, 5)


@pytest.mark.parametrize(
    ("cells", "finding"),
    [
        ([f"we have {i} things to say about it" for i in range(30)], "free text; `--words X`"),
        ([f"{i},000.50" for i in range(30)], "numbers written like"),
        ([""] * 30, "no values"),
    ],
)
def test_why_a_column_is_left_out(cells, finding):
    assert (
        finding in exactbayes.learn(pl.DataFrame({"X": cells, "Y": ["a", "b"] * 15}), "Y").notes[0]
    )


def test_a_stray_word_among_numbers_is_an_error():
    frame = pl.DataFrame({"X": [f"{i}.5" for i in range(29)] + ["tbc"], "Y": ["a", "b"] * 15})
    with pytest.raises(exactbayes.DataError, match="tbc"):
        exactbayes.learn(frame, "Y")


@pytest.mark.long
@pytest.mark.parametrize("read", [str, pl.read_csv])
def test_a_marker_stays_out_of_a_wide_columns_cuts(tmp_path, read):
    path = tmp_path / "d.csv"
    path.write_text("Y,X\n" + "".join(f"a,{i / 50}\nb,-9\n" for i in range(40_000)))
    model = exactbayes.learn(read(path), "Y", missing=-9)
    assert "bins(400)  # numeric, in 2 bins; 40,000 m" in model.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mising": "x"}, "did you mean missing"),
        ({"skip": "1"}, "whole number"),
        ({"weight": 1}, 'no column "1"'),
        ({"ignore": 3}, 'no column "3"'),
        ({"encoding": 5}, "no text encoding"),
    ],
)
def test_a_mistyped_option_is_named(fruit, options, message):
    with pytest.raises(exactbayes.Error, match=message):
        exactbayes.learn(fruit, "Fruit", **options)


def test_headings_that_are_numbers_or_in_tiers():
    frame = pd.DataFrame([[0, 1], [1, 0]])
    assert exactbayes.learn(frame, 0).classify(frame)["predicted"].tolist() == [0, 1]
    frame.columns = pd.MultiIndex.from_tuples([("a", "b"), ("a", "c")])
    with pytest.raises(exactbayes.DataError, match="in tiers"):
        exactbayes.learn(frame, "b")


@pytest.mark.long
@pytest.mark.parametrize("structure", ["tan", "best"])
def test_a_search_on_a_sample_still_counts_every_row(large, structure):
    frame = large[0].assign(Flag=lambda table: (table["Kind"] == "a") != (table["Level"] < 200))
    duckdb.from_df(frame).to_parquet(str(path := large[1].with_name("other.parquet")))
    model = exactbayes.learn(path, "Kind", structure=structure, cuts={"Level": [200]})
    assert body(model) == body(
        exactbayes.learn(frame, "Kind", structure=structure, cuts={"Level": [200]})
    )
    assert model.query("P(Kind=a)") == F(int((frame["Kind"] == "a").sum()), len(frame))
    assert model.query("P(Kind=a | Flag=true, Level=300)") > 0.99


@pytest.mark.parametrize("structure", ["naive", "tan", "best"])
def test_a_row_with_no_class_adds_no_label_and_no_column(cli, structure):
    Path("d.csv").write_text("Note,Only,Y\na,,yes\nc,,no\na,,no\nb,z,\n")
    model = exactbayes.learn("d.csv", "Y", structure=structure, smooth=0)
    assert "Only" not in model.variables
    assert model.query("P(Y=yes)") * 3 == 1
    assert structure == "best" or model.variables["Note"].states == ("a", "c")
