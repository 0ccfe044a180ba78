"""A scikit-learn classifier. Only this module needs scikit-learn."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import islice
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from exactbayes.apps.python.api import Columns, learn, texts_of
from exactbayes.base.errors import DataError, Error, LimitError, ModelError, Note
from exactbayes.base.text import quoted, suggestion
from exactbayes.data.frames import columns_of
from exactbayes.data.labels import label
from exactbayes.data.letter_case import one_spelling_each
from exactbayes.data.memory import MemoryTable
from exactbayes.data.options import ReadOptions
from exactbayes.data.survey_frames import keyword_advice, top_rows
from exactbayes.data.survey_headers import SAMPLE_ROWS, Header, header_of
from exactbayes.data.table import cell_text
from exactbayes.learning.classifier import Classifier
from exactbayes.learning.reading import CaseReader
from exactbayes.numbers.arithmetic import as_fraction

_OPTION = re.compile(r"`--([a-z-]+)(?: ([^`]*))?`")
_COLUMN_LISTS = (
    *("categorical", "normal", "words", "word_set", "ignore", "features"),
    *("keep_case", "ignore_case"),
)


class DataValueError(DataError, ValueError):
    """A `DataError` that is also the `ValueError` that scikit-learn expects of bad input."""


class ModelValueError(ModelError, ValueError):
    """A `ModelError` that is also a `ValueError`, for a bad parameter."""


class LimitValueError(LimitError, ValueError):
    """A `LimitError` that is also a `ValueError`, for input past a limit."""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except Error as group:
        error = group.errors[0]
        kind: type[Error] = DataValueError
        if isinstance(error, ModelError):
            kind = ModelValueError
        elif isinstance(error, LimitError):
            kind = LimitValueError
        converted = kind(_with_parameters(error.message))
        converted.hints = list(map(_with_parameters, error.hints))
        raise converted from None


def _with_parameters(text: str) -> str:
    """A message, with each option of the command as the estimator's parameter."""

    def parameter(option: re.Match[str]) -> str:
        name, value = option[1].replace("-", "_"), option[2]
        if value is None:
            return f"`{name}`"
        if name == "cuts":
            column, _, cuts = value.rpartition("=")
            return f"`cuts={{{_string(column)}: [{cuts}]}}`"
        is_list = name in (*_COLUMN_LISTS, "missing")
        return f"`{name}=[{_string(value)}]`" if is_list else f"`{name}={_string(value)}`"

    return _OPTION.sub(parameter, text)


def _string(text: str) -> str:
    return text if text.startswith('"') else quoted(text)


def _with_blanks_as_none(column: Sequence[object]) -> list[object]:
    """pandas has two marks for a blank that are neither None nor a float."""
    return [None if type(cell).__name__ in ("NAType", "NaTType") else cell for cell in column]


def _require_columns(table: MemoryTable, parameters: Mapping[str, Any]) -> None:
    for parameter in (*_COLUMN_LISTS, "cuts"):
        for name in texts_of(parameters[parameter]):
            if not table.find(name):
                message = f"`{parameter}` names {quoted(name)}, which is no column of X"
                raise DataError(message, help=suggestion(name, table.columns[:-1], "columns"))


class ExactBayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`exactbayes.learn` as an estimator. X may hold text and blanks, and needs no encoding.

    The parameters are those of `learn`. An array's columns are called x0, x1 and so on. After
    `fit`, `model_` is the `Model`, whose `text` can be read and whose answers are exact.
    """

    def __init__(
        self,
        structure: str = "naive",
        smooth: float | Fraction | str = 1,
        cuts: Mapping[str, Iterable[Any]] | None = None,
        categorical: Columns = (),
        normal: Columns = (),
        words: Columns = (),
        word_set: Columns = (),
        ignore: Columns = (),
        missing: Sequence[str] | None = None,
        dates: str | None = None,
        decimal: str | None = None,
        keep_case: Columns = (),
        ignore_case: Columns = (),
        header_rows: int | None = None,
        features: Columns | None = None,
    ) -> None:
        self.structure = structure
        self.smooth = smooth
        self.cuts = cuts
        self.categorical = categorical
        self.normal = normal
        self.words = words
        self.word_set = word_set
        self.ignore = ignore
        self.missing = missing
        self.dates = dates
        self.decimal = decimal
        self.keep_case = keep_case
        self.ignore_case = ignore_case
        self.header_rows = header_rows
        self.features = features

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _columns(self, X: Any, reset: bool) -> dict[str, Sequence[object]]:
        if nw.dependencies.is_into_dataframe(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if not (columns := columns_of(X)):
                raise ValueError("X has no columns")
        else:
            array = validate_data(
                self,
                X,
                reset=reset,
                dtype=object if isinstance(X, list) else None,
                ensure_all_finite=False,
            )
            if array.dtype.name in ("float16", "float32"):
                # By way of text, a short float keeps its decimal value: 0.1, not 0.10000000149.
                array = array.astype(str).astype(float)
            columns = array.T.tolist()
            if array.dtype == object:
                columns = list(map(_with_blanks_as_none, columns))
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(len(columns))])
        return dict(zip(map(cell_text, names), columns))

    def fit(self, X: Any, y: Any) -> Self:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        target = str(getattr(y, "name", None) or "class")
        columns, y = self._columns(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        with _as_value_errors():
            start, notes = self._first_case(columns, target, y)
            columns = {name: cells[start:] for name, cells in columns.items()}
            y = self._with_one_spelling(target, y[start:], notes)
        self.classes_, codes = np.unique(y, return_inverse=True)
        states = list(map(cell_text, self.classes_.tolist()))
        if len({label(state).casefold() for state in states}) < len(states):
            states = list(map(str, range(len(states))))
        while target.casefold() in map(str.casefold, columns):
            target += "_"
        table = MemoryTable("X", {**columns, target: [states[code] for code in codes]}, len(y))
        table.declared = {target: states}
        parameters = self.get_params()
        with _as_value_errors():
            _require_columns(table, parameters)
            self.model_ = learn(table, target, weight="", score=False, **parameters)
        for note in [*(note.message for note in notes), *self.model_.notes]:
            warnings.warn(_with_parameters(note.removeprefix("note: ")), stacklevel=2)
        return self

    def _first_case(
        self, columns: Mapping[str, Sequence[object]], target: str, y: Any
    ) -> tuple[int, list[Note]]:
        """The number of rows that are the rest of a survey's header, and a note of them."""
        if stated := ReadOptions(header_rows=self.header_rows).checked().header_rows:
            header = Header(stated)
        else:
            rows = islice(zip(*columns.values(), y), SAMPLE_ROWS)
            header = header_of(top_rows([*columns, target], rows))
        if header.rows > len(y):
            raise DataError("X has no rows below its header", help="lower `header_rows`")
        # Even a stated header is noted, since a fold or a shuffle may have moved it.
        return header.rows - 1, header.notes(None, keyword_advice)

    def _with_one_spelling(self, target: str, y: Any, notes: list[Note]) -> Any:
        """The classes, with one spelling for those that differ only in letter case."""
        labels = set(y.tolist())
        if not all(isinstance(text, str) for text in labels):
            return y
        if len(set(map(str.casefold, labels))) == len(labels):
            return y
        table = MemoryTable("y", {target: y.tolist()}, len(y))
        table.inherit_case({o: texts_of(getattr(self, o)) for o in ("keep_case", "ignore_case")})
        spelling = one_spelling_each(table, target, labels)
        notes += table.notes
        return np.array([spelling[text] for text in y.tolist()], y.dtype)

    def _predictions(self, X: Any) -> tuple[Any, Any]:
        """For each row, the index of the best class and the posterior as floats."""
        check_is_fitted(self)
        columns, setting = self._columns(X, reset=False), self.model_.setting
        table = MemoryTable("X", columns, len(next(iter(columns.values()))))
        with _as_value_errors():
            reader = CaseReader(setting.network, table, labelled=False)
        classifier = Classifier(setting, reader.observed)
        [(cases, *_)] = reader.batches()
        best, _, exact, shares, _ = classifier.decide(cases.codes, cases.raw, None)
        prior = classifier.exact((-1,) * cases.codes.shape[1], ("",) * cases.raw.shape[1])
        for row, verdict in exact.items():
            actions, posterior, _ = prior if verdict.mark else verdict
            best[row] = actions[0]
            shares[row] = [float(as_fraction(probability) or 0) for probability in posterior]
        if marked := sum(bool(verdict.mark) for verdict in exact.values()):
            warnings.warn(f"{marked:,} rows have no posterior, so they get the prior", stacklevel=3)
        for note in reader.notes(unseen_share=0.5):
            warnings.warn(_with_parameters(note.message), stacklevel=3)
        return best, shares

    def predict(self, X: Any) -> Any:
        """The exact decision. Of classes that tie, the first is given."""
        best, _ = self._predictions(X)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Any:
        return self._predictions(X)[1]
