"""The statements of a model while their names are resolved."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

from exactbayes.base import limits
from exactbayes.base.errors import Error, ErrorGroup, ModelError, Span
from exactbayes.base.text import family_of, name_text
from exactbayes.language.expand.statements import ExpandedStatements
from exactbayes.language.resolve.dependencies import DependencyRecord
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax.scanner import words_in
from exactbayes.language.syntax.statements import (
    AnyData,
    Data,
    Naive,
    QueryStatement,
    Statement,
    Unreadable,
)
from exactbayes.model.core.diagnostics import Diagnostics
from exactbayes.model.network.parameters import DeferredNumber, Parameter
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number

S = TypeVar("S")


class ModelReader:
    """A model's statements, the names declared so far, and the errors found.

    An error spoils only its own statement.
    """

    def __init__(self, expanded: ExpandedStatements) -> None:
        self.statements = [s for s in expanded.statements if not isinstance(s, QueryStatement)]
        self.dependencies = DependencyRecord(self.statements)
        self.shaping = expanded.shaping
        self.variables: dict[str, Variable] = {}
        self.parameters: dict[str, Parameter] = {}
        # The names of the parameters that have priors.
        self.priors: set[str] = set()
        self._states = 0
        self.states_from_data: set[Variable] = set()
        self.unusable: dict[str, Error] = {}
        self.scope = Scope(self.variables, self.parameters, self.unusable, expanded.families)
        self.scope.timeline = expanded.timeline
        self.diagnostics = Diagnostics()
        self.diagnostics.notes = self.scope.notes
        for statement in self.each(Unreadable):
            self.record(statement, statement.error)
            names = self.dependencies.at(statement.span).names
            self.unusable.update(dict.fromkeys(sorted(names), ErrorGroup()))
            opening = words_in(statement.span.text)[:2]
            self.diagnostics.suspects_all |= not {"naive", "data"}.isdisjoint(opening)

    @cached_property
    def has_numeric_variables(self) -> bool:
        """Whether some variable has no list of states. It is asked once all are declared."""
        return any(variable.is_numeric for variable in self.variables.values())

    def each(self, kind: type[S]) -> list[S]:
        """The statements of one type, in order."""
        return [statement for statement in self.statements if isinstance(statement, kind)]

    def count_states(self, states: int, span: Span) -> None:
        """Add to the model's total of states, which has a limit."""
        self._states += states
        what = "the variables have {} states or more in all"
        limits.require(self._states, limits.ALL_STATES, what, span)

    def shaped_by(self, number: DeferredNumber, span: Span) -> Number:
        """The value of a number that shapes the model. Its parameters join `shaping`."""
        if valueless := number.parameter_names - self.diagnostics.defaults.keys():
            name = min(valueless)
            message = f"{name_text(name)} sets the states or a fact here, so it needs a value"
            raise ModelError(message, span, f"write `param {name_text(name)} = ...`")
        self.shaping.update(number.parameter_names)
        return number.evaluate(self.diagnostics.defaults)

    def record(self, statement: Statement, error: Error) -> None:
        """Keep a statement's error, and mark the names that it reads as suspect.

        A faulty row of probabilities casts no doubt on the tables of its parents.
        """
        self.diagnostics.errors.extend(single.at(statement.span) for single in error.errors)
        names = self.dependencies.at(statement.span).reads
        self.diagnostics.suspects.update(names, (family_of(name)[0] for name in names))
        if isinstance(statement, AnyData):
            self.diagnostics.suspects.add("data")
        self.diagnostics.suspects_all |= isinstance(statement, Data | Naive)

    @contextmanager
    def of(self, statement: Statement) -> Iterator[None]:
        """A context in which an error is recorded against `statement`, and goes no further."""
        try:
            yield
        except Error as error:
            self.record(statement, error)
