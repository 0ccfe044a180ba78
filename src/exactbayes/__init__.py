"""Exact probabilities for naive Bayes and discrete Bayesian networks."""

from importlib import import_module
from typing import TYPE_CHECKING

from exactbayes.base.errors import (
    DataError,
    Error,
    FileError,
    LimitError,
    ModelError,
    ParseError,
    QueryError,
    UnknownNameError,
)

if TYPE_CHECKING:
    from exactbayes.apps.python.api import Model, Variable, learn, load, loads
    from exactbayes.apps.python.results import Report, Table

__version__ = "0.3.0"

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

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The engine loads on first use, so that the command can catch a Ctrl-C while it does."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("exactbayes.apps.python.api"), name)

    def __dir__() -> list[str]:
        return __all__


def load_ipython_extension(shell: object) -> None:
    """Register the `%%nb` cell magic. IPython calls this on `%load_ext exactbayes`."""
    import_module("exactbayes.apps.python.notebook").register(shell)
