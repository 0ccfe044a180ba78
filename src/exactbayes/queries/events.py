"""Questions about events, which have answers only where the facts fix them."""

from collections.abc import Sequence
from itertools import islice
from math import prod
from typing import Any, cast

from exactbayes.base.errors import NotFixedError, QueryError
from exactbayes.base.text import listed
from exactbayes.inference.conditions import definitions
from exactbayes.inference.facts.joints import Extremum, Form, times
from exactbayes.inference.facts.knowledge import FactModel, separate
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.core.facts import Linear, NotLinearError, linear
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.core.queries import Clause, FixedState, QueryCall, Subjects, probability_call
from exactbayes.model.network.variable import Key, Variable, assignment, keys
from exactbayes.numbers.arithmetic import UndefinedError, exact_text, ratio
from exactbayes.numbers.terms import (
    Actions,
    Range,
    Undefined,
    Value,
)
from exactbayes.queries.answers import AnswerTable, single
from exactbayes.queries.bounds import (
    LinearRatio,
    impossible,
    possible_actions,
    ratio_of,
    with_tables,
    world_and_forms,
)
from exactbayes.queries.context import Context
from exactbayes.queries.loading import answerer
from exactbayes.queries.question import Question

_MOST_CASES = 16


def regions(world: FactModel, given: Any = None) -> dict[tuple[int, ...], Value]:
    """The probability of each combination of the events, or its range."""
    probabilities: dict[tuple[int, ...], Value] = {}
    given = world.joints.everything if given is None else given
    for key, cell in world.cells.by_key(world.cells.variables).items():
        low, high = cast(tuple[Extremum, Extremum], world.joints.ends(times(cell, given), given))
        probabilities[key] = low.value if low.value == high.value else Range(low.value, high.value)
    return probabilities


class ProbabilityFromFacts(Question):
    """A probability, a mean, or a linear `form` in them, as the facts about events fix it."""

    def __init__(self, context: Context, call: QueryCall, form: Linear | None = None) -> None:
        super().__init__(context, call)
        self._form = form or Linear(((1, call),), 0)
        if call.function == "P" and not call.subjects.events:
            raise self.misuse("say what the probability is of")
        asked = context.conditions(call.subjects.events).bare if call.function == "P" else ()
        self.bare = asked + self.given.bare
        self.require_rows(self.bare)
        self.table = AnswerTable(self.bare, {key: self._fixed(key) for key in keys(self.bare)})
        self.value: Any = self.table.cells.get(())

    def _fixed(self, key: Key) -> Value:
        """The one value that the facts allow in a row. If they allow a range, that is an error."""
        term, span = self.call.term, self.call.span
        try:
            self.ratio: LinearRatio = ratio_of(self.context, self._form, dict(zip(self.bare, key)))
        except UndefinedError as error:
            if not key:
                raise
            return Undefined.from_error(error, span)
        low, high = self.ratio.range
        if low != high:
            where = f" for {assignment(self.bare, key)}" if key else ""
            raise NotFixedError(
                f"the facts do not fix {term}{where}: it can be anything "
                f"from {exact_text(low)} to {exact_text(high)}",
                span,
                f"ask `bounds {term}`, or add a fact: `P(...) = "
                "NUMBER`, or `assume` and a comparison",
            )
        return low


class RatioFromFacts(Question):
    """`odds` and `LR` of events: a quotient of two probabilities that the facts fix."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        conditions: list[Sequence[Clause]] = [call.given]
        if call.versus:
            conditions.append(call.versus)
        self.parts = [
            ProbabilityFromFacts(
                context, probability_call(call.subjects.events, given)._replace(span=call.span)
            )
            for given in conditions
        ]
        if any(part.table.variables for part in self.parts):
            raise self.misuse("of events, it needs a state for each variable")
        first = self.parts[0].value
        self.sides = first, self.parts[1].value if call.versus else 1 - first
        self.table = single(ratio(*self.sides))


class DecisionFromFacts(Question):
    """`decide` of an event: the action that is best in every table that the facts allow."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        if self.given.bare:
            raise self.misuse("of events, it needs a state for each condition")
        self.world, examples = possible_actions(context, call, ())
        best = tuple(action for action, joint in examples.items() if joint)
        if len(best) > 1:
            # They are tied if every state's probability is fixed, and otherwise the choice is open.
            event = FixedState(call.subjects.variables[0])
            ProbabilityFromFacts(
                context, probability_call([event], call.given)._replace(span=call.span)
            )
        self.table = single(Actions(best))


class IndependenceFromFacts(Question):
    """`independent` of events.

    It is true if every table that the facts allow is a product, and false if none is.
    """

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        quantities = Quantities(context.values)
        links = [
            quantities.link(quantities.quantity(subject.expression))[0]
            if isinstance(subject, QuotedExpression)
            else subject
            for subject in call.subjects.compared
        ]
        if self.given.bare:
            raise self.misuse("of events, it needs a state for each condition")
        if len(set(links)) < max(2, len(links)):
            raise self.misuse("`independent` compares two different events or more")
        self.world, (_, given) = world_and_forms(
            context, [call], [definitions(quantities), self.given.evidence]
        )
        cells, joints, *_ = self.world
        if not joints.example(given):
            raise impossible(self.given)
        products = joints.copy()
        groups: list[tuple[Variable, ...]] = [(link,) for link in links]
        forms: list[Form] = []
        while len(groups) > 1:
            more = separate(cells, products, groups, given)
            if more is None:
                break
            forms += more
        if not products.example(given) or self._rules_out_product(links, given):
            holds = False
        elif len(groups) > 1 or any(self._can_be_nonzero(form, given) for form in forms):
            raise NotFixedError(
                "the facts do not settle whether these are independent",
                call.span,
                "add a fact, or ask for the `bounds` of their joint probability",
            )
        else:
            holds = True
        self.links, self.condition = links, given
        self.table = single(holds)

    def _can_be_nonzero(self, form: Form, given: Form) -> bool:
        return any(end.value for end in self.world.joints.ends(form, given) or ())

    def ranges(self, links: Sequence[Variable], key: Sequence[int], given: Any) -> list[Range]:
        """The range of the joint probability of `key`, and then that of each marginal."""
        cells, joints, *_ = self.world
        events = [
            cells.by_key(links).get(tuple(key), {}),
            *(cells.by_key([v]).get((s,), {}) for v, s in zip(links, key)),
        ]
        return [
            Range(*(end.value for end in joints.ends(times(event, given), given) or ()))
            for event in events
        ]

    def _rules_out_product(self, links: Sequence[Variable], given: Any) -> bool:
        """Whether some joint probability cannot meet the product, wherever each may lie."""
        for key in islice(keys(links), _MOST_CASES):
            joint, *margins = self.ranges(links, key, given)
            least_product = prod(margin.low for margin in margins)
            greatest_product = prod(margin.high for margin in margins)
            if joint.high < least_product or joint.low > greatest_product:
                return True
        return False


_QUESTIONS: dict[str, type[Question]] = {
    "P": ProbabilityFromFacts,
    "E": ProbabilityFromFacts,
    "odds": RatioFromFacts,
    "LR": RatioFromFacts,
    "decide": DecisionFromFacts,
    "independent": IndependenceFromFacts,
}


def linear_question(context: Context, asked: QuotedExpression) -> Question | None:
    """A sum of queries about events under one condition, as one question; or else None."""
    try:
        form = linear(asked, context.values)
    except NotLinearError:
        return None
    calls = [call for _, call in form.terms]
    if not (len(calls) > 1 and form.has_one_condition and context.is_of_events(calls)):
        return None
    return ProbabilityFromFacts(
        context, QueryCall("sum", Subjects(), calls[0].given, asked.term, asked.span), form
    )


def question_of(context: Context, call: QueryCall) -> Question:
    """The question that answers a call about events."""
    if call.function not in _QUESTIONS:
        hint = f"events take {listed(_QUESTIONS)}, and `bounds`"
        raise QueryError(f"`{call.function}` needs variables with tables", call.span, hint)
    if call.function != "decide" and (tabled := with_tables(context, [call])):
        question: Question = answerer(FUNCTIONS[call.function].answered_by)(tabled, call)
        return question
    return _QUESTIONS[call.function](context, call)
