import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import exactbayes
from exactbayes.learning import columns, learn
from exactbayes.sklearn import ExactBayesClassifier


@pytest.mark.long
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("structure", ["naive", "best"])
def test_it_passes_scikit_learns_checks(structure):
    results = check_estimator(ExactBayesClassifier(structure))
    assert sum(check["status"] == "passed" for check in results) > 40


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_frames_with_text_and_blanks_give_the_models_own_answers(root, read):
    frame = read(root / "examples/fruit.csv")
    X, y = frame[["Colour", "Skin", "Grams"]], frame["Fruit"]
    fitted = ExactBayesClassifier("tan", cuts={"Grams": [150]}).fit(X, y)
    expected = exactbayes.learn(frame, "Fruit", structure="tan", cuts={"Grams": [150]})
    rows = expected.classify(root / "examples/fruit.csv", exact=True)
    chances = [[float(row[f"P({label})"]) for label in fitted.classes_] for row in rows]
    assert np.allclose(fitted.predict_proba(X), chances, rtol=1e-12, atol=0)
    assert fitted.predict(X).tolist() == [row["predicted"] for row in rows]
    assert "feature Grams in bins(150" in fitted.model_.text


def test_pipelines_and_searches_in_parallel(root):
    frame = pd.read_csv(root / "examples/fruit.csv")
    X, y = frame.drop(columns="Fruit"), frame["Fruit"]
    pipeline = make_pipeline(FunctionTransformer(), ExactBayesClassifier(ignore=["Id"]))
    grid = {"exactbayesclassifier__structure": ["naive", "best"]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise").fit(X, y)
    alone = cross_val_score(pipeline, X, y, cv=3, error_score="raise").mean()
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(alone)
    assert alone > 0.5


def test_classes_that_look_missing_or_alike():
    X = [["a"], ["b"], ["c"]] * 3
    for y in (["NA", "", "?"] * 3, ["x", "X", "y"] * 3):
        assert ExactBayesClassifier().fit(X, y).predict(X).tolist() == y


def test_a_sorted_column_is_no_row_number():
    ages = np.sort(np.random.default_rng(0).choice(np.arange(18, 95), 40, replace=False))
    X, y = pd.DataFrame({"Age": ages}), np.where(ages < 55, "young", "old")
    with pytest.warns(match=r'Age alone gives class away.*`ignore=\["Age"\]`'):
        assert ExactBayesClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.long
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("structure", ["naive", "best"])
def test_the_order_of_the_rows_changes_nothing_even_under_a_sample(cli, monkeypatch, structure):
    for module in (learn, columns):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 200)
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"y": rng.choice(["a", "b"], 900), "c": rng.choice([*"pqr", None], 900)})
    frame["x"] = (rng.normal(size=900) + (frame["y"] == "a")).round(2)
    frame["n"] = rng.integers(5, 40, 900) + 9 * (frame["c"] == "p")
    found = set()
    for rows in (frame, frame.sort_values("x"), frame[::-1]):
        rows.to_csv("d.csv", index=False)
        tables = ["d.csv", rows, rows.astype({"c": "category"}), pl.read_csv("d.csv")]
        models = [exactbayes.learn(table, "y", structure=structure, weight="") for table in tables]
        models.append(ExactBayesClassifier(structure).fit(rows[["c", "x", "n"]], rows["y"]).model_)
        found |= {model.text.partition("\n\n")[2] for model in models}
    assert len(found) == 1


@pytest.mark.parametrize(
    ("parameters", "cells", "words"),
    [
        ({}, [*map(str, range(1, 40, 3)), "tbc"], 'missing=["tbc"]'),
        ({"ignore": ["Nope"]}, list("ab") * 7, '`ignore` names "Nope"'),
        ({"cuts": {"A": [2, 1]}}, list(range(14)), 'cuts={"A": [18,65]}'),
        ({"smooth": -1}, list("ab") * 7, "`smooth`"),
        ({"structure": "tree"}, list("ab") * 7, "`structure`"),
        ({"normal": ["A"]}, list("ab") * 7, "`missing`"),
    ],
)
def test_an_error_is_a_value_error_that_names_a_parameter(parameters, cells, words):
    with pytest.raises(ValueError, match=re.escape(words)) as caught:
        ExactBayesClassifier(**parameters).fit(pd.DataFrame({"A": cells}), [0, 1] * 7)
    assert isinstance(caught.value, exactbayes.Error)
    assert "--" not in str(caught.value)
