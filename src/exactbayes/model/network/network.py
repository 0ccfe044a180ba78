"""A whole compiled model."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, TypeVar

from exactbayes.base.errors import ModelError, Note, Span
from exactbayes.base.text import listed, name_text
from exactbayes.model.network.conditionals import Conditional, Row, UnfinishedTable
from exactbayes.model.network.graph import Parents, parents_first, with_hidden
from exactbayes.model.network.parameters import DeferredNumber, Parameter, resolve
from exactbayes.model.network.timeline import Timeline
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import NeedsValuesError, Values, VariesError, symbols_of

N = TypeVar("N", bound="Network")


class EventKnowledge(Protocol):
    """What a model's facts say of its events. Inference solves them, and the network holds it."""

    def events_in(self, variables: Iterable[Variable]) -> list[Variable]:
        """These variables, with each definition replaced by what it is made of."""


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
    If the `first_wins_ties`, only the first of several best actions is taken.
    """

    costs: Mapping[str, Row]
    span: Span | None
    is_utility: bool = False
    first_wins_ties: bool = False


class ModelShape(NamedTuple):
    """What a model is made of: the members of each family, and the `parameters` that decide it.

    The tables of the variables in `decimals` were written in decimals or percentages. The
    `timeline` describes the families that have no last member, if there are any. `words` holds
    the parameters that are words, which a query may name.
    """

    families: Mapping[str, Sequence[str]] = {}
    parameters: frozenset[str] = frozenset()
    decimals: frozenset[Variable] = frozenset()
    timeline: Timeline | None = None
    words: Mapping[str, str] = {}


class _Ordering:
    """The variables with parents first, found on first use. A network's copies share it."""

    def __init__(self, parents: Parents) -> None:
        self._parents = parents

    @cached_property
    def order(self) -> Sequence[Variable]:
        return parents_first(self._parents)[0]

    @cached_property
    def places(self) -> Mapping[object, int]:
        return {variable: place for place, variable in enumerate(self.order)}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Network:
    """A Bayesian network: its conditionals in declaration order, and all else a query may need.

    It is frozen, so a copy shares whatever it does not change. A query is asked of the
    `BoundNetwork` that `bind` gives.

    A variable's `parents` are those that index its table, and any numeric ones in its numbers.
    `by_order` holds the variables whose parents came from the chain rule, and so are not causes.
    `requirements` raise an error for values of the parameters that make a table invalid. `hidden`
    holds causes that are not variables: a draw, or a parameter with a prior. `data_options` hold
    the `weight` and `missing` for a table that is classified or scored. `knowledge` is what the
    facts say of the events, or None if there are no events.

    `target` is the variable that is declared as the class, if any. `defaults` are the parameters
    that are declared with a value. If it `has_numerals`, some variable's name could be a number.
    If it `has_densities`, it has a real variable, a count with no upper end, or a prior.
    """

    conditionals: Mapping[Variable, Conditional]
    variables: Mapping[str, Variable]
    parents: Mapping[Variable, tuple[Variable, ...]]
    hidden: Parents
    assumptions: Assumptions
    by_order: tuple[Variable, ...]
    losses: Mapping[Variable, Loss]
    parameters: Mapping[str, Parameter]
    defaults: Values
    requirements: tuple[DeferredNumber, ...]
    notes: tuple[Note, ...]
    data_options: Mapping[str, Sequence[str]]
    shape: ModelShape
    knowledge: EventKnowledge | None
    target: Variable | None
    has_numerals: bool
    has_densities: bool
    _ordering: _Ordering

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
        numeric_parents: Parents | None = None,
        shape: ModelShape = ModelShape(),  # noqa: B008
    ) -> None:
        tables = {conditional.variable: conditional for conditional in conditionals}
        variables = {variable.name: variable for variable in tables}
        parents = {variable: table.parents for variable, table in tables.items()}
        parents |= {v: (*parents[v], *more) for v, more in (numeric_parents or {}).items()}
        declared = {parameter.name: parameter for parameter in parameters}
        vars(self).update(
            conditionals=tables,
            variables=variables,
            parents=parents,
            hidden=hidden or {},
            assumptions=assumptions or Assumptions(),
            by_order=tuple(by_order),
            losses=losses or {},
            parameters=declared,
            defaults={name: p.value for name, p in declared.items() if p.value is not None},
            requirements=tuple(requirements),
            notes=tuple(notes),
            data_options=data_options or {},
            shape=shape,
            knowledge=None,
            target=next((variable for variable in tables if variable.role == "class"), None),
            has_numerals=any(name[:1] in "-.0123456789" for name in variables),
            has_densities=any(variable.is_numeric for variable in tables)
            or any(parameter.prior for parameter in declared.values()),
            _ordering=_Ordering(parents),
        )

    def _derive(self, kind: type[N], **changes: object) -> N:
        """A network of this `kind` that shares all but the `changes`. Every copy is made here."""
        derived = object.__new__(kind)
        vars(derived).update(vars(self), **changes)
        return derived

    @property
    def order(self) -> Sequence[Variable]:
        """The variables, each after its parents."""
        return self._ordering.order

    @property
    def places(self) -> Mapping[object, int]:
        """The position of each variable in `order`."""
        return self._ordering.places

    @property
    def causes(self) -> Parents:
        """The parents, and the hidden causes."""
        return with_hidden(self.parents, self.hidden)

    def require_defaults(self, who_needs: str, but_for: Collection[str] = ()) -> None:
        """Raise an error unless every parameter, `but_for` some, is declared with a value.

        `who_needs` starts the message, as in "predictions need".
        """
        needed = (name for name in self.parameters if name not in but_for)
        if free := [name_text(name) for name in needed if name not in self.defaults]:
            hint = f"write `param {free[0]} = ...`"
            raise ModelError(f"{who_needs} a value for {listed(free)}", help=hint)

    def require_finite(self, who_needs: str) -> None:
        """Raise an error if a family is endless. `who_needs` starts a clause, as above."""
        if timeline := self.shape.timeline:
            family = name_text(next(iter(timeline.axes)))
            message = f"{family} has no last member, and {who_needs} a list of all the variables"
            raise ModelError(message, help=f"give {family} an upper end")

    def with_knowledge(self, knowledge: EventKnowledge | None) -> Self:
        """This network, with its events described by these facts, or by none."""
        return self._derive(type(self), knowledge=knowledge)

    def with_loss(self, variable: Variable, loss: Loss) -> Self:
        """This network, deciding a variable by this loss."""
        return self._derive(type(self), losses={**self.losses, variable: loss})

    def replacing(self, tables: Iterable[Conditional]) -> Self:
        """This network with other numbers in some tables, whose parents stay the same."""
        replaced = {table.variable: table for table in tables}
        return self._derive(type(self), conditionals={**self.conditionals, **replaced})

    def with_parameter(self, parameter: Parameter, requirement: DeferredNumber) -> Self:
        """This network with one more parameter, whose values must meet the `requirement`."""
        default = {} if parameter.value is None else {parameter.name: parameter.value}
        return self._derive(
            type(self),
            parameters={**self.parameters, parameter.name: parameter},
            defaults={**self.defaults, **default},
            requirements=(*self.requirements, requirement),
        )

    def extended(self, tables: Iterable[Conditional]) -> Self:
        """This network with more variables, which are no one's parents."""
        added = {table.variable: table for table in tables}
        parents = {**self.parents, **{variable: t.parents for variable, t in added.items()}}
        return self._derive(
            type(self),
            conditionals={**self.conditionals, **added},
            variables={**self.variables, **{variable.name: variable for variable in added}},
            parents=parents,
            has_densities=self.has_densities or any(variable.is_numeric for variable in added),
            _ordering=_Ordering(parents),
        )

    def joined(self, later: "Network") -> Self:
        """This network with the tables and the notes of a `later` part of the same model."""
        whole = self.extended(later.conditionals.values())
        decimals = self.shape.decimals | later.shape.decimals
        changes: dict[str, object] = {
            "notes": self.notes + later.notes,
            "shape": self.shape._replace(decimals=decimals),
        }
        if self.conditionals and list(self.conditionals)[-1].role == "define":
            # Definitions come after all other variables.
            order = sorted(whole.conditionals, key=lambda variable: variable.role == "define")
            changes["conditionals"] = {v: whole.conditionals[v] for v in order}
            changes["variables"] = {v.name: v for v in order}
            parents = {v: whole.parents[v] for v in order}
            changes |= {"parents": parents, "_ordering": _Ordering(parents)}
        return whole._derive(type(self), **changes)

    def bind(self, values: Values) -> "BoundNetwork":
        """This network with a value, a formula or a variable's symbol put in for every parameter.

        A table that compares a formula is left unfinished, for the queries that do not need it.
        """
        conditionals, losses = self.conditionals, self.losses
        priors: dict[str, Any] = {}
        if self.parameters or self.has_densities:
            for requirement in self.requirements:
                # What varies with some variables is checked once the network is bound.
                with suppress(NeedsValuesError, VariesError):
                    requirement.evaluate(values)
            conditionals = {v: _bound(table, values) for v, table in conditionals.items()}
            losses = {variable: _bound_loss(loss, values) for variable, loss in losses.items()}
            priors = {
                name: _bound(parameter.prior, values)
                for name, parameter in self.parameters.items()
                if parameter.prior and symbols_of(values[name])
            }
        return self._derive(
            BoundNetwork, conditionals=conditionals, losses=losses, values=values, priors=priors
        )


@dataclass(frozen=True, init=False, repr=False, eq=False)
class BoundNetwork(Network):
    """A network as one query sees it, with `values` for its parameters. `Network.bind` makes one.

    `priors` holds the table of each parameter that has one, and that the query does not fix.
    """

    values: Values
    priors: Mapping[str, Conditional]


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
