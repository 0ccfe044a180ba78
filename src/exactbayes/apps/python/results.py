"""Answers as Python values."""

import math
from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence, ValuesView
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactbayes.base.errors import Note, QueryError
from exactbayes.base.languages import ENGLISH, in_language, languages
from exactbayes.base.text import listed, suggestion
from exactbayes.explain.answers import Answer
from exactbayes.language.resolve.values import state_index
from exactbayes.numbers.arithmetic import Infinity, Symbolic
from exactbayes.numbers.terms import (
    Actions,
    DecimalTerm,
    Interval,
    Phrase,
    PiecewiseFormula,
    Range,
    Solution,
    Undefined,
    Value,
)
from exactbayes.output.render.formats import render
from exactbayes.output.render.style import FORMATS, Style
from exactbayes.queries import answers
from exactbayes.queries.answers import NO_STATE


class Report:
    """An answer as it is shown, with its working if it was asked for. `str()` gives the text."""

    def __init__(self, answer: Answer) -> None:
        self._answer = answer

    @property
    def value(self) -> Any:
        """What `Model.query` returns."""
        return result(self._answer)

    def render(
        self, format: str = "text", *, digits: int = 6, exact: bool = False, decimals: bool = False
    ) -> str:
        """The answer as `text`, `markdown`, `latex`, `json` or `html`."""
        if format not in FORMATS:
            raise QueryError(
                f"there is no format {format}", help=suggestion(format, FORMATS, "formats")
            )
        if exact and decimals:
            raise QueryError("give `exact` or `decimals`, but not both")
        return render(self._answer, Style(format, digits, exact, decimals=decimals))

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return self.render("html")

    def _repr_latex_(self) -> str:
        return self.render("latex")


class _TranslatedReport(Report):
    """A report in another language than English. Its JSON is for programs, so that is English."""

    def __init__(self, answering: Callable[[], Answer], language: str) -> None:
        self._answering, self._language = answering, language
        with in_language(language):
            super().__init__(answering())

    @cached_property
    def _english(self) -> Report:
        return Report(self._answering())

    def render(
        self, format: str = "text", *, digits: int = 6, exact: bool = False, decimals: bool = False
    ) -> str:
        if format == "json":
            return self._english.render(format, digits=digits, exact=exact, decimals=decimals)
        with in_language(self._language):
            return super().render(format, digits=digits, exact=exact, decimals=decimals)


def require_language(language: str) -> None:
    if language not in (known := languages()):
        hint = f"the languages are {listed(known, most=len(known))}"
        raise QueryError(f"there is no language {language}", help=hint)


def report_in(language: str, answering: Callable[[], Answer]) -> Report:
    """The report of what `answering` gives, in the language of that code."""
    if language == ENGLISH:
        return Report(answering())
    require_language(language)
    return _TranslatedReport(answering, language)


def notes_of(report: Report) -> Sequence[Note]:
    return report._answer.notes


class Table(Report, Mapping[Any, Any]):
    """A value for each state of `variables`; with several variables the key is a tuple.

    Keys are the states' texts. A lookup also takes a number, which finds the state of that value.
    `ties` is None unless `map` found too many assignments to list, and is then their number.
    """

    def __init__(self, answer: Answer) -> None:
        super().__init__(answer)
        self._table: answers.AnswerTable = answer.table
        self.ties = answer.ties
        self.variables = tuple(variable.name for variable in answer.table.variables)

    def __getitem__(self, key: Any) -> Any:
        states = key if isinstance(key, tuple) else (key,)
        indices = tuple(
            NO_STATE if state is None else state_index(variable, state)
            for variable, state in zip(self._table.variables, states)
        )
        if len(states) != len(self.variables) or indices not in self._table.cells:
            raise KeyError(key)
        return python_value(self._table.cells[indices])  # type: ignore[index]

    def __iter__(self) -> Iterator[Any]:
        for key in self._table.cells:
            states = tuple(
                None if state == NO_STATE else variable.states[state]
                for variable, state in zip(self._table.variables, key)
            )
            yield states if len(states) > 1 else states[0]

    def __len__(self) -> int:
        return len(self._table.cells)

    # `Mapping` would look each key up again.

    def items(self) -> ItemsView[Any, Any]:
        return dict(zip(self, map(python_value, self._table.cells.values()))).items()

    def values(self) -> ValuesView[Any]:
        return dict(enumerate(map(python_value, self._table.cells.values()))).values()


def result(answer: Answer) -> Any:
    """An answer as a Python value: a `Table` if it ranges over variables, else its one value."""
    return Table(answer) if answer.table.variables else python_value(answer.table.cells[()])


def python_value(value: Value) -> Any:
    """The value of one cell in Python's own types, or in SymPy's if Python has none for it."""
    match value:
        case Fraction() | bool() | str():
            return value
        case DecimalTerm():
            return value.value
        case Phrase():
            return value.text
        case Undefined():
            return None
        case Actions(names):
            return list(names)
        case Range(low, high):
            return python_value(Solution("", (Interval(low, high, True, True),)))
        case Solution():
            from exactbayes.output.render.sympy_values import sympy_set

            return sympy_set(value)
        case PiecewiseFormula():
            from exactbayes.output.render.sympy_numbers import sympy_number
            from exactbayes.output.render.sympy_values import sympy_piecewise

            return sympy_piecewise(value, sympy_number)
        case Infinity():
            return math.inf * value.direction
        case Symbolic():
            from exactbayes.output.render.sympy_numbers import sympy_number

            return sympy_number(value)
    return Fraction(value)
