"""The answers that come of miscounting a chain's steps, or of misreading its matrix."""

from collections.abc import Callable, Iterator
from copy import copy
from fractions import Fraction

from exactbayes.model.chains.folds import followed_by, outputs_of
from exactbayes.model.chains.outputs import ChainOutput, EndlessFold, Snapshot, Summary
from exactbayes.model.core.expressions import Constant, Expression, Operation
from exactbayes.model.core.queries import EventClause, FixedState, QueryCall, variables_of
from exactbayes.model.network.network import Network
from exactbayes.queries.answers import AnswerTable, single
from exactbayes.queries.context import Context
from exactbayes.queries.evaluator import QueryEvaluator

# Each function gives the answer with one slip made, if that slip can be made in the query.
Answers = Iterator[Callable[[], AnswerTable]]


class ChainSlips:
    """The slips in one call. `answer_if` answers its query in a network that is changed."""

    def __init__(
        self,
        context: Context,
        call: QueryCall,
        answer_if: Callable[[Callable[[Network], Network]], AnswerTable],
    ) -> None:
        self._context, self._call, self._answer_if = context, call, answer_if
        contents = [table.content for table in outputs_of(variables_of(call), context.network)]
        monitors = dict.fromkeys(each.monitor for each in contents if isinstance(each, Summary))
        self._folds = [fold for monitor in monitors for fold in monitor.folds]
        self._snapshots = [each for each in contents if isinstance(each, Snapshot)]
        self._has_given_steps = bool(self._snapshots) and not any(
            s.is_late for s in self._snapshots
        )

    def miscounted(self, by: int) -> Answers:
        """With each `first` and `count` out by some number."""
        if folds := [fold for fold in self._folds if fold.function in ("first", "count")]:
            yield self._with_operation(folds, "+", Constant(by, self._call.span))

    def discounted_out_of_step(self) -> Answers:
        """With a discount's power one too high, and one too low."""
        for fold in self._folds:
            if discount := fold.monitor.discount:
                yield from (self._with_operation([fold], sign, discount) for sign in "*/")

    def with_wrong_power(self, by: int) -> Answers:
        """With some more steps taken to reach a given one."""
        if self._has_given_steps:
            yield self._with_snapshots(lambda shot: shot._replace(step=shot.step + by))

    def as_stationary(self) -> Answers:
        """With the long run in place of a given step."""
        if self._has_given_steps:
            yield self._with_snapshots(lambda shot: shot._replace(is_late=True))

    def by_columns(self) -> Answers:
        """With the matrix transposed. Equal shares then solve the balance equations."""
        timeline = self._context.network.shape.timeline
        assert timeline
        match self._call.function, self._call.subjects.events, self._call.given:
            case "P", [FixedState(variable, int())], [] if self._snapshots:
                if not self._has_given_steps:
                    yield lambda: single(Fraction(1, variable.size))
            case "P", [FixedState(later, int(end)) as asked], [
                FixedState(early, int(start)) as given
            ]:
                one, other = (timeline.place_of(v.name) for v in (later, early))
                if one and other and one[0] == other[0] and later.states == early.states:
                    subjects = self._call.subjects._replace(events=[asked._replace(state=start)])
                    call = self._call._replace(subjects=subjects, given=[given._replace(state=end)])
                    yield lambda: QueryEvaluator(self._context).table(call)

    def _with_operation(
        self, folds: list[EndlessFold], operator: str, operand: Expression
    ) -> Callable[[], AnswerTable]:
        def changed(expression: Expression) -> Expression:
            for span in {fold.span for fold in folds}:
                expression = followed_by(expression, Operation(operator, (operand,), span))
            return expression

        subjects = self._call.subjects
        events = [
            c._replace(event=changed(c.event)) if isinstance(c, EventClause) else c
            for c in subjects.events
        ]
        quantities = [q._replace(expression=changed(q.expression)) for q in subjects.expressions]
        call = self._call._replace(
            subjects=subjects._replace(events=events, expressions=quantities)
        )
        return lambda: QueryEvaluator(self._context).table(call)

    def _with_snapshots(self, change: Callable[[Snapshot], Snapshot]) -> Callable[[], AnswerTable]:
        def changed(network: Network) -> Network:
            tables: list[ChainOutput] = list(map(copy, outputs_of(network.conditionals, network)))
            for table in tables:
                if isinstance(table.content, Snapshot):
                    table.content = change(table.content)
            return network.replacing(tables)

        return lambda: self._answer_if(changed)
