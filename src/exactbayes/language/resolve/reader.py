"""The statements of a model while their names are resolved."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from exactbayes.base import limits
from exactbayes.base.errors import Error, ErrorGroup, ModelError, Note, Source, Span
from exactbayes.base.text import family_of, name_text
from exactbayes.language.expand.statements import ExpandedStatements
from exactbayes.language.resolve.dependencies import DependencyRecord
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax.scanner import words_in
from exactbayes.language.syntax.statements import (
    AnyData,
    Data,
    Include,
    Naive,
    QueryStatement,
    Statement,
    Unreadable,
)
from exactbayes.model.core.diagnostics import Diagnostics
from exactbayes.model.network.conditionals import Conditional
from exactbayes.model.network.graph import Parents
from exactbayes.model.network.network import Assumptions, Loss, Network
from exactbayes.model.network.parameters import DeferredNumber, Parameter
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number

S = TypeVar("S")


class IncludedFile(NamedTuple):
    """A file that a model includes: the `statements` of a .nb model, or else a `network`.

    Its `path` has no links in it, so one file has one path.
    """

    path: Path
    content: bytes
    source: Source
    statements: Sequence[Statement]
    network: Network | None


Includer: TypeAlias = Callable[[Include], IncludedFile]


class Included(NamedTuple):
    """What a model has from the files that it includes, which are compiled already.

    The fields are those of a `Network`. A variable that still awaits a table is not in `tables`.
    `assumptions.depends` spells out what each file's `assume naive` says.
    """

    variables: Mapping[str, Variable] = {}
    tables: Mapping[Variable, Conditional] = {}
    parents: Mapping[Variable, tuple[Variable, ...]] = {}
    hidden: Parents = {}  # noqa: RUF012
    by_order: tuple[Variable, ...] = ()
    parameters: Mapping[str, Parameter] = {}
    losses: Mapping[Variable, Loss] = {}
    assumptions: Assumptions = Assumptions()
    requirements: tuple[DeferredNumber, ...] = ()
    notes: tuple[Note, ...] = ()
    decimals: frozenset[Variable] = frozenset()
    data_options: Mapping[str, Sequence[str]] = {}
    facts: Sequence[Any] = ()
    has_draws: bool = False

    @property
    def declared(self) -> dict[str, Variable | Parameter]:
        """What each name stands for."""
        return {**self.variables, **self.parameters}


NOTHING_INCLUDED = Included()


class ModelReader:
    """A model's statements, the names declared so far, and the errors found.

    An error spoils only its own statement.
    """

    def __init__(self, expanded: ExpandedStatements, included: Included = NOTHING_INCLUDED) -> None:
        self.statements = [s for s in expanded.statements if not isinstance(s, QueryStatement)]
        # Passes take statements away from `statements`, but never from this.
        self.written = self.statements
        self.dependencies = DependencyRecord(self.statements)
        self.shaping = expanded.shaping
        self.included = included
        self.variables = dict(included.variables)
        self.parameters = dict(included.parameters)
        # The names of the parameters that have priors.
        self.priors = {name for name, parameter in self.parameters.items() if parameter.prior}
        self._states = sum(variable.size for variable in self.variables.values())
        self.states_from_data: set[Variable] = set()
        self.unusable: dict[str, Error] = {}
        # The rows that each named distribution has given, since a family's members share theirs.
        self.named_rows: dict[object, Sequence[Any]] = {}
        self.scope = Scope(self.variables, self.parameters, self.unusable, expanded.families)
        self.scope.timeline = expanded.timeline
        self.diagnostics = Diagnostics()
        self.diagnostics.notes = self.scope.notes
        self.diagnostics.notes += included.notes
        self.diagnostics.requirements += included.requirements
        self.diagnostics.defaults.update(
            (name, p.value) for name, p in self.parameters.items() if p.value is not None
        )
        for statement in self.each(Unreadable):
            self.record(statement, statement.error)
            names = self.dependencies.at(statement.span).names
            self.unusable.update(dict.fromkeys(sorted(names), ErrorGroup()))
            opening = words_in(statement.span.text)[:2]
            self.diagnostics.suspects_all |= not {"naive", "data", "include"}.isdisjoint(opening)

    @cached_property
    def has_numeric_variables(self) -> bool:
        """Whether some variable has no list of states. It is asked once all are declared."""
        return any(variable.is_numeric for variable in self.variables.values())

    def each(self, kind: type[S]) -> list[S]:
        """The statements of one type, in order."""
        return [statement for statement in self.statements if isinstance(statement, kind)]

    def count_states(self, states: int, span: Span, help: str | None = None) -> None:
        """Add to the model's total of states, which has a limit."""
        self._states += states
        what = "the variables have {} states or more in all"
        limits.require(self._states, limits.ALL_STATES, what, span, help)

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
