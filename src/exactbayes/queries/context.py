"""What one query is asked against."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, TypeVar

from exactbayes.base import limits
from exactbayes.base.errors import Error, ModelError, Note, QueryError
from exactbayes.base.text import listed, name_text
from exactbayes.inference.conditions import Conditions, conditions_of
from exactbayes.inference.engine import Engine, Progress, unwatched
from exactbayes.model.core.queries import Clause, FeatureObservation, Query, QueryCall, variables_of
from exactbayes.model.features.kind import FeatureKind
from exactbayes.model.network.conditionals import Conditional, require_finished
from exactbayes.model.network.network import Network
from exactbayes.model.network.polynomials import StraddleError
from exactbayes.model.network.variable import Variable
from exactbayes.model.recompiler import Recompiler
from exactbayes.numbers.arithmetic import Number, Values, is_formula, short_text

T = TypeVar("T")


class Setting(NamedTuple):
    """A model and the user's options. `unusable` holds the names that it cannot yet answer for.

    Parameters that are `varied` stand at a point, whatever their priors. The `recompiler` is
    needed to resolve a query statement, which may ask for the model in another shape.
    """

    network: Network
    max_work: int = limits.WORK
    unusable: Mapping[str, Error] = {}
    progress: Progress = unwatched
    varied: frozenset[str] = frozenset()
    recompiler: Recompiler = Recompiler()

    def varying(self, name: str) -> "Setting":
        """This setting, with one more parameter held at a point despite its prior."""
        return self._replace(varied=self.varied | {name})


class Context:
    """A setting with `values` put in, and a symbol for every other parameter."""

    def __init__(self, setting: Setting, values: Values) -> None:
        self.setting = setting
        values = with_symbols(setting.network, values)
        priors = {
            name: parameter.prior
            for name, parameter in setting.network.parameters.items()
            if parameter.prior and is_formula(values[name]) and name not in setting.varied
        }
        for name in priors:
            symbol: Any = values[name]
            symbol.algebra.spread, symbol.algebra.most_terms = priors, limits.PRIOR_TERMS
        if priors:
            from exactbayes.model.priors import require_valid

            require_valid(setting.network, values, priors)
        self.network = setting.network.bind(values, priors)
        self.engine = Engine(self.network, setting.max_work, setting.progress)
        self.notes: list[Note] = []

    @property
    def values(self) -> Values:
        """The value or the symbol of each parameter."""
        return self.network.values

    def with_regions(self, compute: "Callable[[Context], T]") -> T:
        """Run `compute` with finite stand-ins for normal and unbounded variables.

        Whenever it compares one with a point inside a region, that region is cut and it starts
        again.
        """
        cuts: dict[Variable, list[Number]] = {}
        stand_ins: dict[Variable, Conditional] = {}
        context = self
        while True:
            try:
                return compute(context)
            except StraddleError as straddle:
                variable, point = straddle.variable, straddle.point
            table = self.network.conditionals[variable]
            require_finished([table])
            assert isinstance(table, FeatureKind)
            cuts.setdefault(variable, [])
            if point is not None:
                cuts[variable].append(point)
            stand_ins[variable] = table.coarse(cuts[variable])
            context = copy(self)
            context.network = self.network.with_stand_ins(stand_ins)
            context.engine = Engine(context.network, self.setting.max_work, self.setting.progress)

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
        conditions = conditions_of(clauses, self.network, self.values)
        for clause, _, observation in conditions.members:
            if observation and isinstance(clause, FeatureObservation):
                if clause.variable in self.network.stand_ins:
                    message = f"{clause.variable} is given here, so it cannot be compared too"
                    raise QueryError(message, clause.span, "keep the value or the comparison")
                self.notes += [Note(text, clause.value.span) for text in observation.notes]
        return conditions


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
