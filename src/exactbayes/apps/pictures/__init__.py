"""Drawings of networks, tables and formulas. Matplotlib is an optional extra."""

from importlib import import_module
from typing import Any

from exactbayes.base.errors import FileError


def optional(module: str) -> Any:
    """Import a module of the optional extra, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        raise FileError(
            f"this picture needs the Python package {module.partition('.')[0]}",
            help='in the exactbayes checkout, run `pip install ".[pictures]"`',
        ) from None
