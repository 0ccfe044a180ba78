"""What one query is asked against."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import Error, ModelError, Note, QueryError
from exactbayes.base.text import listed, name_text
from exactbayes.inference.conditions import Conditions, condition_of, conditions_of
from exactbayes.inference.engine import Engine, Progress, unwatched
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.core.queries import (
    BareValue,
    Clause,
    EventClause,
    FeatureObservation,
    FixedState,
    Query,
    QueryCall,
    variables_of,
)
from exactbayes.model.network.network import BoundNetwork, Network
from exactbayes.model.network.variable import Variable
from exactbayes.model.recompiler import Recompiler
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    UndefinedError,
    Values,
    exact_text,
    short_text,
)

if TYPE_CHECKING:
    from exactbayes.inference.sharing import Sharing

# The name of the column of a quantity's values.
VALUE_COLUMN = "value"
# With fewer than these, a query is too quick for it to matter what the one before has found.
_MANY_TABLES, _MANY_CLAUSES = 30, 10


class BoundModel:
    """A network with values for its parameters, and what its queries have so far found."""

    def __init__(self, unbound: Network, network: BoundNetwork) -> None:
        self.unbound = unbound
        self.network = network
        self._latest: tuple[Sequence[Clause], Conditions] = (), Conditions()

    @cached_property
    def sharing(self) -> "Sharing | None":
        network = self.network
        if len(network.conditionals) < _MANY_TABLES or network.shape.timeline:
            return None
        from exactbayes.inference.sharing import Sharing

        return Sharing(network)

    def observations(self, clauses: Sequence[Clause]) -> Conditions:
        """States and events as conditions. Those of the last such list are used again."""
        latest, conditions = self._latest
        if clauses == latest:
            return conditions
        network, values = self.network, self.network.values
        if clauses[: len(latest)] == latest:
            more = conditions_of(clauses[len(latest) :], network, values)
            conditions = conditions.followed_by(more)
        else:
            known = dict(zip(map(id, latest), conditions.members))
            members = [known.get(id(c)) or condition_of(c, network, values) for c in clauses]
            conditions = Conditions(members)
        self._latest = list(clauses), conditions
        return conditions


class LastBound:
    """A place for the model as the last query bound it, since the next may bind it the same way."""

    model: BoundModel | None = None

    def __getstate__(self) -> None:
        """A pickled one is empty."""


class Setting(NamedTuple):
    """A model and the user's options. `unusable` holds the names that it cannot yet answer for.

    Parameters that are `varied` stand at a point, whatever their priors. The `recompiler` is
    needed to resolve a query statement, which may ask for the model in another shape. Queries
    share their work only if there is a `last_bound`.
    """

    network: Network
    max_work: int = limits.WORK
    unusable: Mapping[str, Error] = {}
    progress: Progress = unwatched
    varied: frozenset[str] = frozenset()
    recompiler: Recompiler = Recompiler()
    last_bound: LastBound | None = None

    def varying(self, name: str) -> "Setting":
        """This setting, with one more parameter held at a point despite its prior."""
        return self._replace(varied=self.varied | {name})


class Context:
    """A setting with `values` put in, and a symbol for every other parameter."""

    def __init__(self, setting: Setting, values: Values) -> None:
        self.setting = setting
        self._shared = _bound_before(setting, values)
        self.network = self._shared.network if self._shared else _bound(setting, values)
        self.engine = Engine(self.network, setting.max_work, setting.progress)
        if self._shared:
            self.engine.sharing = self._shared.sharing
        elif setting.last_bound and _is_reusable(self.network):
            setting.last_bound.model = BoundModel(setting.network, self.network)
        self.notes: list[Note] = []
        # What each bare condition with no list of states is held at, while a formula is sought.
        self.held: Mapping[Variable, Clause] = {}
        # The formula or the value that stands for each of those, by name.
        self.bare_values: Values = {}
        self._columns: dict[tuple[Number, ...], Variable] = {}

    @property
    def values(self) -> Values:
        """The value or the symbol of each parameter."""
        return self.network.values

    def column_of_values(self, values: Sequence[Number]) -> Variable:
        """The column that lists some values of a quantity. Tables of the same values share it."""
        if (key := tuple(values)) not in self._columns:
            self._columns[key] = Variable(VALUE_COLUMN, map(exact_text, values), "define")
            self._columns[key].labels = key
        return self._columns[key]

    def with_network(self, network: BoundNetwork) -> "Context":
        """This context, with other tables for the same values of the parameters."""
        other = copy(self)
        other.network, other._shared = network, None
        other.engine = Engine(network, self.engine.max_work, self.engine.progress)
        return other

    def is_of_events(self, calls: Sequence[QueryCall]) -> bool:
        """Whether the calls are about events. To mix in variables with tables is an error."""
        if not (knowledge := self.network.knowledge):
            return False
        bases = knowledge.events_in(v for call in calls for v in variables_of(call))
        events = [variable for variable in bases if variable.role == "event"]
        others = [variable for variable in bases if variable.role != "event"]
        if events and others:
            raise QueryError(
                f"{events[0]} is an event and {others[0]} has a "
                "table, and nothing says how they are linked",
                help=f"declare both with `event`, or make {events[0]} a `variable` with a table",
            )
        return bool(events)

    def conditions(self, clauses: Sequence[Clause]) -> Conditions:
        """The clauses as conditions on this network. Notes on observations are added to `notes`."""
        is_long = len(clauses) >= _MANY_CLAUSES
        if self._shared and is_long and set(map(type, clauses)) <= {FixedState, EventClause}:
            return self._shared.observations(clauses)
        clauses = [self._holding(c) if isinstance(c, BareValue) else c for c in clauses]
        conditions = conditions_of(clauses, self.network, self.values)
        if self.network.has_densities and (interventions := conditions.only("do")).members:
            self._require_valid_under(interventions)
        for clause, _, observation in conditions.members:
            if observation and isinstance(clause, FeatureObservation):
                self.notes += [Note(text, clause.value.span) for text in observation.notes]
            elif isinstance(clause, EventClause):
                for equality in clause.equalities:
                    self._require_mass(equality)
        return conditions

    def _require_valid_under(self, interventions: Conditions) -> None:
        """Refuse a `do` that leads to values at which some table is invalid."""
        from exactbayes.inference.integration.validity import require_valid

        try:
            require_valid(self.network, interventions.evidence)
        except (ModelError, UndefinedError) as error:
            span = interventions.members[0].clause.span
            error.related.append((span, f"this query asks for the model under {interventions}"))
            raise

    def _holding(self, clause: BareValue) -> Clause:
        if clause.variable not in self.held:
            raise QueryError(
                f"{clause.variable} has no list of states, so it needs a value here",
                clause.span,
                f"write one, as in {clause.variable} = 1",
            )
        return self.held[clause.variable]._replace(span=clause.span)

    def _require_mass(self, equality: QuotedExpression) -> None:
        """Refuse a measurement that stands within a larger condition."""
        event = EventClause(equality.expression, equality.term, equality.span)
        if not self.engine.joint((), self.conditions([event]).evidence).weights:
            raise QueryError(
                f"{equality.term} has probability 0, so it is a measurement, and that can only be "
                "a condition of its own, not one under `or` or `not`",
                equality.span,
                "ask about each measured value in turn, or give a range, with `<` and `>`",
            )


def _is_reusable(network: BoundNetwork) -> bool:
    """Whether a bound network is free of symbols, each of which belongs to one query."""
    return not network.has_densities and _are_rational(network.values)


def _are_rational(values: Values) -> bool:
    return not (values and any(isinstance(value, Symbolic) for value in values.values()))


def _bound_before(setting: Setting, values: Values) -> BoundModel | None:
    """The model of the last query, if that had this network and these values."""
    model = setting.last_bound and setting.last_bound.model
    if model and model.unbound is setting.network and _are_rational(values):
        return model if model.network.values == values else None
    return None


def _bound(setting: Setting, values: Values) -> BoundNetwork:
    if not setting.network.has_densities:
        return setting.network.bind(with_symbols(setting.network, values))
    from exactbayes.inference.integration.binding import bound_and_checked

    return bound_and_checked(setting.network, values, setting.varied, with_symbols)


def with_symbols(network: Network, values: Values) -> Values:
    """`values`, and a symbol for each other parameter."""
    if not (free := [name for name in network.parameters if name not in values]):
        return values
    from exactbayes.numbers.symbolic.formula import Algebra

    return {**values, **Algebra(free).symbols}


def context_of(setting: Setting, query: Query) -> Context:
    """The model with the query's parameter values put in. An error names those values."""
    try:
        return Context(setting, query.values)
    except (ModelError, QueryError) as error:
        assignments = [
            f"{name_text(name)} = {short_text(value)}" for name, value in query.values.items()
        ]
        cause = f"with {listed(assignments)}" if assignments else "with its parameters as symbols"
        error.related.append((query.span, f"this query asks for the model {cause}"))
        raise
