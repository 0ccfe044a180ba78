"""Exact probabilities for naive Bayes and discrete Bayesian networks."""

from exactbayes.errors import (
    DataError,
    Error,
    FileError,
    LimitError,
    ModelError,
    ParseError,
    QueryError,
    UnknownNameError,
)
from exactbayes.model import Model, Variable, learn, load, loads
from exactbayes.results import Report, Table

__version__ = "0.1.0"

__all__ = [
    "DataError",
    "Error",
    "FileError",
    "LimitError",
    "Model",
    "ModelError",
    "ParseError",
    "QueryError",
    "Report",
    "Table",
    "UnknownNameError",
    "Variable",
    "learn",
    "load",
    "loads",
]
