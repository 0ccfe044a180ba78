"""What the query functions share."""

from collections.abc import Callable, Sequence
from functools import partial

from exactbayes.base.errors import Error
from exactbayes.inference.conditions import Conditions
from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.queries import FeatureObservation, QueryCall, misuse
from exactbayes.model.features.kind import FeatureKind
from exactbayes.model.network.conditionals import Conditional, CountedTable
from exactbayes.model.network.graph import reach
from exactbayes.model.network.variable import Key, Variable, combinations, keys, names
from exactbayes.numbers.arithmetic import UndefinedError
from exactbayes.numbers.terms import Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context

# Trying each clause alone costs one inference apiece.
_MOST_SUSPECTS = 30


class ImpossibleConditionError(UndefinedError):
    """The error that a query's conditions have probability 0."""


class Question:
    """One call of a query function. A subclass sets `table` when it is made.

    `ties` and `chosen` are for `map`: how many assignments tie, if it lists only some, and how many
    of the table's first variables have their states chosen.
    """

    table: AnswerTable
    is_probability = False
    ties: int | None = None
    chosen = 0

    def __init__(self, context: Context, call: QueryCall, given: Conditions | None = None) -> None:
        self.context = context
        self.call = call
        self.given = given or context.conditions(call.given)

    def misuse(self, message: str) -> Error:
        """The error for a wrong use of this call's function."""
        return misuse(self.call.function, message, self.call.span)

    def posterior(
        self,
        targets: Sequence[Variable],
        event: Evidence | None = None,
        definitions: Evidence | None = None,
        for_ratios: bool = False,
    ) -> Posterior:
        """The distribution of `targets` under this call's conditions."""
        self.require_one_side(targets)
        self.require_rows(self.given.bare)
        engine, given = self.context.engine, self.given
        return Posterior(
            engine,
            targets,
            given.bare,
            given.evidence,
            event,
            definitions,
            for_ratios,
            self.why_impossible(),
        )

    def require_one_side(self, variables: Sequence[Variable]) -> None:
        """Raise if any of these variables also stands bare among the conditions."""
        if both := [variable for variable in variables if variable in self.given.bare]:
            raise self.misuse(f"{both[0]} is on both sides of the bar")

    def require_rows(self, variables: Sequence[Variable]) -> None:
        """Raise if a table over these variables would be too large."""
        self.context.engine.require_rows(combinations(variables), "its answer would have {} rows")

    def why_impossible(self) -> Callable[[Key], Error]:
        """What gives the error for a row of the conditions that has probability 0."""
        engine, given = self.context.engine, self.given
        return lambda row: impossibility(engine, given.at(row))

    def tabulate(self, compute: Callable[[Key], Value]) -> AnswerTable:
        """`compute` for each state of the bare variables in the conditions."""
        bare = self.given.bare
        return AnswerTable(bare, {row: self.attempt(partial(compute, row)) for row in keys(bare)})

    def attempt(self, compute: Callable[[], Value]) -> Value:
        """`compute()`, or else `Undefined`."""
        try:
            return compute()
        except UndefinedError as error:
            return Undefined.from_error(error, self.call.span)


def impossibility(engine: Engine, given: Conditions) -> Error:
    """The error for impossible conditions. It names one clause, if that alone is to blame."""
    if not given.members:
        return UndefinedError("the model gives no probability to any case of this query")
    forced = given.only("do").evidence
    observed = given.only("event").evidence.variables()
    if 1 < len(given.members) <= _MOST_SUSPECTS:
        for condition in given.members:
            if not Posterior(engine, (), (), forced.joined(condition.evidence)).is_possible(()):
                given = Conditions([condition])
                break
    hint = "nothing follows from what cannot happen"
    if both := [variable for variable in forced.forced if variable in observed]:
        hint = (
            f"`do` comes first, so {both[0]} cannot then be seen to differ. For a counterfactual, "
            f"`define` the outcome from {both[0]} and a variable for chance; `define` it again "
            f"with the other value in place of {both[0]}, and ask about that one, with no `do`"
        )
    elif counted := _unsmoothed(engine, given):
        target = "features" if all(v.role == "feature" for v in counted) else names(counted)
        hint += f"; if the 0 is a count, add `smooth {target} by 1`"
    return ImpossibleConditionError(
        f"the condition {given} has probability 0",
        given.members[0].clause.span.to(given.members[-1].clause.span),
        hint,
    )


def _unsmoothed(engine: Engine, given: Conditions) -> list[Variable]:
    """The variables behind some conditions whose tables have a count of 0 and no smoothing."""
    tables, variables = engine.network.conditionals, given.evidence.variables()
    variables += [c.variable for c, _, _ in given.members if isinstance(c, FeatureObservation)]
    causes = reach(variables, lambda variable: engine.network.parents.get(variable, ()))
    return [v for v in causes if v in tables and _has_zero_count(tables[v])]


def _has_zero_count(table: Conditional) -> bool:
    if isinstance(table, CountedTable):
        return table.smoothing == 0 and any(0 in row for row in table.counts.values())
    return isinstance(table, FeatureKind) and table.is_text and table.smoothing == 0
