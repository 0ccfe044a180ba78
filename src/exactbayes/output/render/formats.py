"""Chooses the writer for a format, and loads only that one."""

from collections.abc import Callable
from importlib import import_module

from exactbayes.explain.answers import Answer
from exactbayes.output.render.style import Style


def render(answer: Answer, style: Style) -> str:
    module = import_module(f"exactbayes.output.render.{style.format}")
    writer: Callable[[Answer, Style], str] = getattr(module, f"as_{style.format}")
    return writer(answer, style)
