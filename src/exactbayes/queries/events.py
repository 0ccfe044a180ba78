"""Questions about events, which have answers only where the facts fix them."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from math import prod
from typing import Any, cast

from exactbayes.base.errors import NotFixedError, QueryError
from exactbayes.base.text import listed
from exactbayes.explain.joints import write_facts
from exactbayes.explain.rules import RuleChain
from exactbayes.inference.conditions import definitions
from exactbayes.inference.facts.joints import End, times
from exactbayes.inference.facts.knowledge import World, literal, separate
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.core.facts import Linear, NotLinearError, linear
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.core.queries import Clause, FixedState, QueryCall, probability_call
from exactbayes.model.derivation import Page
from exactbayes.model.network.variable import Key, Variable, assignment, keys
from exactbayes.numbers.arithmetic import UndefinedError, exact_text, ratio
from exactbayes.numbers.terms import Actions, CompoundTerm, Range, Undefined, Value, formed, joined
from exactbayes.queries.answers import AnswerTable, single
from exactbayes.queries.bounds import (
    LinearRatio,
    impossible,
    is_of_events,
    possible_actions,
    ratio_of,
    setting_of,
    write_ends,
)
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question

_MOST_REGIONS = 16


def regions(world: World, given: Any = None) -> dict[tuple[int, ...], Value]:
    """The probability of each combination of the events, or its range."""
    found: dict[tuple[int, ...], Value] = {}
    given = world.joints.everything if given is None else given
    for key, cell in world.cells.by_key(world.cells.variables).items():
        low, high = cast(tuple[End, End], world.joints.ends(times(cell, given), given))
        found[key] = low.value if low.value == high.value else Range(low.value, high.value)
    return found


class ProbabilityFromFacts(Question):
    """A probability, a mean, or a linear `form` in them."""

    def __init__(self, context: Context, call: QueryCall, form: Linear | None = None) -> None:
        super().__init__(context, call)
        self._form = form or Linear(((1, call),), 0)
        if call.function == "P" and not call.subjects:
            raise self.misuse("say what the probability is of")
        asked = context.conditions(call.subjects).bare if call.function == "P" else ()
        self._bare = asked + self.given.bare
        self.require_rows(self._bare)
        self.table = AnswerTable(self._bare, {key: self._fixed(key) for key in keys(self._bare)})
        self.value: Any = self.table.cells.get(())

    def _fixed(self, key: Key) -> Value:
        term, span = self.call.term, self.call.span
        try:
            self.ratio: LinearRatio = ratio_of(self.context, self._form, dict(zip(self._bare, key)))
        except UndefinedError as error:
            if not key:
                raise
            return Undefined(partial(error.at, span))
        low, high = self.ratio.range
        if low != high:
            where = f" for {assignment(self._bare, key)}" * bool(key)
            raise NotFixedError(
                f"the facts do not fix {term}{where}: it can be anything "
                f"from {exact_text(low)} to {exact_text(high)}",
                span,
                f"ask `bounds {term}`, or add a fact: `P(...) = "
                "NUMBER`, or `assume` and a comparison",
            )
        return low

    def derive(self, page: Page) -> None:
        world, call = self.ratio.world, self.call
        write_facts(page, world)
        if self._bare:
            page.remark("Each row is the same in every joint table that agrees with these facts.")
            return
        chain = RuleChain(self.context.network.knowledge, world)
        if call.function == "P" and chain.write(page, call.subjects, call.given):
            return
        if world.cells.size > _MOST_REGIONS:
            write_ends(page, self.ratio)
            return
        page.heading("The regions")
        page.remark("Each fact is linear in the regions' probabilities. Together they give these.")
        found = regions(world)
        rows = [
            (joined(map(literal, world.cells.variables, key), " and "), value)
            for key, value in found.items()
        ]
        page.table(["region", "probability"], rows, "regions")
        values, forms = list(found.values()), (self.ratio.top, self.ratio.bottom)
        page.heading("Sum")
        if any(
            isinstance(values[cell], Range)
            for own in forms[: 1 + bool(call.given)]
            for cell in own
            if own[cell]
        ):
            page.remark("Some of the regions that it needs can vary, but every way gives the same:")
            page.equation(call.term, self.value, result=True)
            return
        top, bottom = (
            formed(
                "+", *(formed("*", *[c] * (c != 1), values[cell]) for cell, c in own.items() if c)
            )
            for own in forms
        )
        page.equation(
            call.term,
            CompoundTerm("/", (top, bottom)) if call.given else top,
            self.value,
            result=True,
        )


class Quotient(Question):
    """odds and LR."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        conditions: list[Sequence[Clause]] = [call.given, *[call.versus] * bool(call.versus)]
        self._parts = [
            ProbabilityFromFacts(
                context, probability_call(call.subjects, own)._replace(span=call.span)
            )
            for own in conditions
        ]
        if any(part.table.variables for part in self._parts):
            raise self.misuse("of events, it needs a state for each variable")
        first = self._parts[0].value
        self._sides = first, self._parts[1].value if call.versus else 1 - first
        self.table = single(ratio(*self._sides))

    def derive(self, page: Page) -> None:
        for part in self._parts:
            part.derive(page)
        page.heading("Ratio")
        page.equation(
            self.call.term,
            *[CompoundTerm("/", self._sides)] * bool(self._sides[1]),
            self.table.cells[()],
            result=True,
        )


class Choice(Question):
    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        if self.given.bare:
            raise self.misuse("of events, it needs a state for each condition")
        self._world, examples = possible_actions(context, call, ())
        if len(best := tuple(action for action, joint in examples.items() if joint)) > 1:
            # They are tied if every state's probability is fixed, and otherwise the choice is open.
            event = FixedState(call.subjects[0])
            ProbabilityFromFacts(
                context, probability_call([event], call.given)._replace(span=call.span)
            )
        self.table = single(Actions(best))

    def derive(self, page: Page) -> None:
        write_facts(page, self._world)
        page.heading("Verdict")
        page.remark("No joint table that agrees with the facts makes another action best.")


class IndependenceFromFacts(Question):
    """True if every table that the facts allow is a product, and false if none is."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        made = Quantities(context.values, context.network)
        links = [
            made.link(made.of(own.expression))[0] if isinstance(own, QuotedExpression) else own
            for own in call.subjects
        ]
        if self.given.bare:
            raise self.misuse("of events, it needs a state for each condition")
        if len(set(links)) < max(2, len(links)):
            raise self.misuse("`independent` compares two different events or more")
        self._world, (_, given) = setting_of(
            context, [call], [definitions(made), self.given.evidence]
        )
        cells, joints, *_ = self._world
        if not joints.example(given):
            raise impossible(self.given)
        products, groups, forms = joints.copy(), list[tuple[Variable, ...]](zip(links)), list[Any]()
        while groups[1:] and (more := separate(cells, products, groups, given)) is not None:
            forms += more
        if not products.example(given) or self._are_far(links, given):
            holds = False
        elif groups[1:] or any(end.value for own in forms for end in joints.ends(own, given) or ()):
            raise NotFixedError(
                "the facts do not settle whether these are independent",
                call.span,
                "add a fact, or ask for the `bounds` of their joint probability",
            )
        else:
            holds = True
        self._links, self._given = links, given
        self.table = single(holds)

    def _ranges(self, links: Sequence[Variable], key: Sequence[int], given: Any) -> list[Range]:
        """That of all together, and then each one's."""
        cells, joints, *_ = self._world
        events = [
            cells.by_key(links).get(tuple(key), {}),
            *(cells.by_key([v]).get((s,), {}) for v, s in zip(links, key)),
        ]
        return [
            Range(*(end.value for end in joints.ends(times(own, given), given) or ()))
            for own in events
        ]

    def _are_far(self, links: Sequence[Variable], given: Any) -> bool:
        """Whether some joint probability cannot meet the product, wherever each may lie."""
        for key in islice(keys(links), _MOST_REGIONS):
            joint, *margins = self._ranges(links, key, given)
            if joint.high < prod(own.low for own in margins) or joint.low > prod(
                own.high for own in margins
            ):
                return True
        return False

    def derive(self, page: Page) -> None:
        write_facts(page, self._world)
        page.heading(f"The numbers{f', given {self.given}' if self.given.each else ''}")
        names = [own.term for own in self.call.subjects]
        joint: Any
        margins: list[Any]
        joint, *margins = (
            own.low if own.low == own.high else own
            for own in self._ranges(self._links, [0] * len(names), self._given)
        )
        page.table(
            ["event", "probability"], [*zip(names, margins), ("all together", joint)], "events"
        )
        if not any(isinstance(own, Range) for own in (joint, *margins)):
            page.equation(
                "their product", CompoundTerm("*", tuple(margins)), apart := prod(margins)
            )
            if apart != joint or (self.table.cells[()] and len(names) == 2):
                page.remark(
                    f"That is {'' if apart == joint else 'not '}the probability of all together."
                )
                return
        every = "Every" if self.table.cells[()] else "No"
        page.remark(f"{every} joint table that agrees with the facts is the product of its parts.")


_QUESTIONS: dict[str, type[Question]] = {
    "P": ProbabilityFromFacts,
    "E": ProbabilityFromFacts,
    "odds": Quotient,
    "LR": Quotient,
    "decide": Choice,
    "independent": IndependenceFromFacts,
}


def linear_question(context: Context, asked: QuotedExpression) -> Question | None:
    try:
        form = linear(asked, context.values)
    except NotLinearError:
        return None
    calls = [call for _, call in form.terms]
    if not (calls[1:] and form.has_one_condition and is_of_events(context, calls)):
        return None
    return ProbabilityFromFacts(
        context, QueryCall("sum", (), calls[0].given, asked.term, asked.span), form
    )


def question_of(context: Context, call: QueryCall) -> Question:
    if call.function not in _QUESTIONS:
        hint = f"events take {listed(_QUESTIONS)}, and `bounds`"
        raise QueryError(f"`{call.function}` needs variables with tables", call.span, hint)
    return _QUESTIONS[call.function](context, call)
