"""Loads the module that answers a query only when it is asked, since most runs need few."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any


@cache
def answerer(path: str) -> Callable[..., Any]:
    """What makes a question: the class or function of this package named as `module.name`."""
    module, _, name = path.partition(".")
    loaded: Callable[..., Any] = getattr(import_module(f"exactbayes.queries.{module}"), name)
    return loaded
