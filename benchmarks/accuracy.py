"""Accuracy and log loss beside scikit-learn's models, on the same folds.

Usage: accuracy.py FOLDER, which holds the public tables named below.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Targets
from scipy.io import arff
from sklearn import datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler

from exactbayes.sklearn import ExactBayesClassifier

# Each file's column of classes, and how pandas reads it.
FILES = {
    "breast-cancer.csv": (-1, {"header": None, "quotechar": "'", "dtype": str}),
    "car.data": (-1, {"header": None, "dtype": str}),
    "house-votes-84.data": (0, {"header": None}),
    "iris.data": (-1, {"header": None}),
    "mushrooms.csv": (0, {}),
    "play-tennis.csv": (-1, {"dtype": str}),
    "titanic.csv": (1, {}),
}
# No model can use these, and the peers must be told so.
NAMES = ["PassengerId", "Name", "Ticket", "Cabin"]


def tables(folder: Path) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for name, (place, options) in FILES.items():
        frame = pd.read_csv(folder / name, na_values="?", **options).rename(columns=str)
        target = frame.columns[place]
        yield name, frame.drop(columns=[target, *NAMES], errors="ignore"), frame[target]
    frame = pd.DataFrame(arff.loadarff(folder / "weather.numeric.arff")[0])
    frame = frame.map(lambda cell: cell.decode() if isinstance(cell, bytes) else cell)
    yield "weather.numeric.arff", frame.iloc[:, :-1], frame.iloc[:, -1]
    for load in (datasets.load_breast_cancer, datasets.load_digits, datasets.load_wine):
        yield load.__name__, *load(return_X_y=True, as_frame=True)


def encoded(numbers: object, model: object) -> object:
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), numbers), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(columns, model)


MODELS = {
    **{structure: ExactBayesClassifier(structure) for structure in ("naive", "tan", "best")},
    "sklearn NB": encoded(KBinsDiscretizer(), BernoulliNB()),
    "logistic": encoded(StandardScaler(), LogisticRegression(max_iter=1000)),
    "boosting": HistGradientBoostingClassifier(random_state=0),
}


def scores(model: object, X: pd.DataFrame, y: np.ndarray) -> list[float]:
    """Accuracy, log loss, and how many rows are called with over 99%: wrongly, and in all."""
    folds = StratifiedKFold(min(10, np.bincount(y).min()), shuffle=True, random_state=0)
    chances = cross_val_predict(model, X, y, cv=folds, method="predict_proba")
    is_wrong, is_sure = chances.argmax(axis=1) != y, chances.max(axis=1) > 0.99
    return [1 - is_wrong.mean(), log_loss(y, chances), (is_wrong & is_sure).sum(), is_sure.sum()]


warnings.simplefilter("ignore")
with Targets() as targets:
    print(f"{'':22}", *(f"{name:>13}" for name in MODELS))
    found, sizes = [], []
    for name, X, y in tables(Path(sys.argv[1])):
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        found.append([scores(model, X, pd.factorize(y)[0]) for model in MODELS.values()])
        sizes.append(len(y))
        print(
            f"{name:22}", *(f"{score[0]:7.3f} {score[1]:5.3f}" for score in found[-1]), flush=True
        )
    # On 14 rows, one row is 7% of the accuracy.
    large = [dataset_scores for dataset_scores, size in zip(found[:-3], sizes) if size >= 100]
    for title, part in (("the folder's", found[:-3]), ("100 rows or more", large), ("all", found)):
        means = dict(zip(MODELS, np.mean(part, axis=0)))
        print(
            f"{f'mean, {title}':22}",
            *(f"{score[0]:7.3f} {score[1]:5.3f}" for score in means.values()),
        )
        print(
            f"{'sure rows wrong':22}", *(f"{score[2] / score[3]:13.2%}" for score in means.values())
        )
        best, boosting = means["best"], means["boosting"]
        targets.at_most("accuracy behind boosting, %", 100 * (boosting[0] - best[0]), 1.5)
        targets.at_most("log loss over boosting", best[1] - boosting[1], 0.04)
        targets.at_most("sure rows wrong, %", 100 * best[2] / best[3], 0.5)
