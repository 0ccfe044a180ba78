"""A whole compiled model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

from exactbayes.base.errors import ModelError, Note, Span
from exactbayes.base.text import listed, name_text
from exactbayes.model.network.conditionals import Conditional, Row, UnfinishedTable
from exactbayes.model.network.graph import Parents, parents_first, with_hidden
from exactbayes.model.network.parameters import DeferredNumber, Parameter, Priors, resolve
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import NeedsValuesError, Values


class SourceQuote(NamedTuple):
    """A statement's place, and its words, for the working to quote."""

    span: Span
    text: str


class Independence(NamedTuple):
    """The assumption that the `groups` are mutually independent, conditional on `given`."""

    groups: tuple[tuple[Variable, ...], ...]
    given: tuple[Variable, ...]
    quote: SourceQuote


class Assumptions(NamedTuple):
    """What a model states about its structure: naive Bayes, independences and parents."""

    naive: SourceQuote | None = None
    independences: tuple[Independence, ...] = ()
    depends: Mapping[Variable, tuple[tuple[Variable, ...], SourceQuote]] = {}


class Loss(NamedTuple):
    """For each action, what it costs in each state of the variable.

    If it `is_utility`, it was written as gains, and its costs are their negatives.
    """

    costs: Mapping[str, Row]
    span: Span
    is_utility: bool = False


class ModelShape(NamedTuple):
    """What a model is made of: the members of each family, and the `parameters` that decide it.

    `rebuilt` gives the model with other values for those, and `put_back` with all that it draws
    replaced. The tables of the variables in `decimals` were written in decimals or percentages.
    """

    families: Mapping[str, Sequence[str]] = {}
    parameters: frozenset[str] = frozenset()
    rebuilt: "Callable[[Values], Network] | None" = None
    put_back: "Callable[[], Network] | None" = None
    decimals: frozenset[Variable] = frozenset()


class Network:
    """A Bayesian network: its conditionals in declaration order, and all else a query may need.

    `by_order` holds the variables whose parents came from the chain rule, and so are not causes.
    `requirements` raise an error for values of the parameters that make a table invalid. `hidden`
    holds causes that are not variables: a draw, or a parameter with a prior. `data_options` hold
    the `weight` and `missing` for a table that is classified or scored.
    """

    # In one query: the priors to integrate over, and the finite variables that stand for others.
    priors: Priors = {}  # noqa: RUF012
    stand_ins: Mapping[Variable, Any] = {}
    # What the facts say of the events, if there are any.
    knowledge: Any = None

    def __init__(
        self,
        conditionals: Iterable[Conditional],
        *,
        assumptions: Assumptions | None = None,
        by_order: Iterable[Variable] = (),
        losses: Mapping[Variable, Loss] | None = None,
        parameters: Iterable[Parameter] = (),
        requirements: Iterable[DeferredNumber] = (),
        notes: Iterable[Note] = (),
        data_options: Mapping[str, Sequence[str]] | None = None,
        hidden: Parents | None = None,
        shape: ModelShape = ModelShape(),  # noqa: B008
    ) -> None:
        self.hidden = hidden or {}
        self.shape = shape
        self.conditionals = {conditional.variable: conditional for conditional in conditionals}
        self.variables = {variable.name: variable for variable in self.conditionals}
        self.parents = {variable: table.parents for variable, table in self.conditionals.items()}
        self.assumptions = assumptions or Assumptions()
        self.by_order = tuple(by_order)
        self.losses = losses or {}
        self.parameters = {parameter.name: parameter for parameter in parameters}
        self.requirements = tuple(requirements)
        self.notes = tuple(notes)
        self.data_options = data_options or {}

    @cached_property
    def target(self) -> Variable | None:
        """The variable that is declared as the class, if any."""
        return next((v for v in self.conditionals if v.role == "class"), None)

    @cached_property
    def order(self) -> Sequence[Variable]:
        """The variables, each after its parents."""
        return parents_first(self.parents)[0]

    @cached_property
    def has_numerals(self) -> bool:
        """Whether some variable's name could be a number."""
        return any(name[:1] in "-.0123456789" for name in self.variables)

    @cached_property
    def places(self) -> Mapping[object, int]:
        """The position of each variable in `order`."""
        return {variable: place for place, variable in enumerate(self.order)}

    @property
    def causes(self) -> Parents:
        """The parents, and the hidden causes."""
        return with_hidden(self.parents, self.hidden)

    @cached_property
    def defaults(self) -> Values:
        """The parameters that are declared with a value."""
        return {name: p.value for name, p in self.parameters.items() if p.value is not None}

    def require_defaults(self, who_needs: str) -> None:
        """Raise an error unless every parameter is declared with a value.

        `who_needs` starts the message, as in "predictions need".
        """
        if free := [name_text(name) for name in self.parameters if name not in self.defaults]:
            hint = f"write `param {free[0]} = ...`"
            raise ModelError(f"{who_needs} a value for {listed(free)}", help=hint)

    def replacing(self, tables: Iterable[Conditional]) -> "Network":
        """This network with other numbers in some tables, whose parents stay the same."""
        changed = copy(self)
        changed.conditionals = self.conditionals | {table.variable: table for table in tables}
        return changed

    def with_stand_ins(self, tables: Mapping[Variable, Conditional]) -> "Network":
        """This network with a finite stand-in added for each of some numeric variables."""
        changed = self.replacing(tables.values())
        changed.parents = {**self.parents, **{t.variable: t.parents for t in tables.values()}}
        changed.order = [*self.order, *(table.variable for table in tables.values())]
        vars(changed).pop("places", None)  # The copy may have those of the shorter order.
        changed.stand_ins = tables
        return changed

    def bind(self, values: Values) -> "Network":
        """This network with a value, or a symbol, put in for every parameter.

        A table that compares a symbol is left unfinished, for the queries that do not need it.
        """
        if not self.parameters:
            return self
        for requirement in self.requirements:
            with suppress(NeedsValuesError):
                requirement.evaluate(values)
        bound = self.replacing(_bound(table, values) for table in self.conditionals.values())
        bound.losses = {
            variable: _bound_loss(loss, values) for variable, loss in self.losses.items()
        }
        return bound


def _bound_loss(loss: Loss, values: Values) -> Loss:
    costs = {
        action: tuple(resolve(cost, values) for cost in row) for action, row in loss.costs.items()
    }
    return loss._replace(costs=costs)


def _bound(table: Conditional, values: Values) -> Conditional:
    try:
        return table.bind(values)
    except NeedsValuesError as error:
        unfinished = UnfinishedTable(table.variable, [error])
        unfinished.parents = table.parents
        return unfinished
