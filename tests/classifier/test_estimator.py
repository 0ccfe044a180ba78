import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import exactbayes
from exactbayes.sklearn import ExactBayesClassifier


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("structure", ["naive", "best"])
def test_it_passes_scikit_learns_checks(structure):
    results = check_estimator(ExactBayesClassifier(structure))
    assert sum(own["status"] == "passed" for own in results) > 40


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_frames_with_text_and_blanks_give_the_models_own_answers(root, read):
    frame = read(root / "examples/fruit.csv")
    X, y = frame[["Colour", "Skin", "Grams"]], frame["Fruit"]
    fitted = ExactBayesClassifier("tan", cuts={"Grams": [150]}).fit(X, y)
    expected = exactbayes.learn(frame, "Fruit", structure="tan", cuts={"Grams": [150]})
    rows = expected.classify(root / "examples/fruit.csv", exact=True)
    chances = [[float(row[f"P({own})"]) for own in fitted.classes_] for row in rows]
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
