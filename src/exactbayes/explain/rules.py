"""A probability of events from the facts, by a short chain of a book's rules."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from itertools import product as pairs_of
from typing import Any, NamedTuple, TypeAlias

from exactbayes.inference.facts.knowledge import Knowledge, World, literal
from exactbayes.model.core.facts import Fact
from exactbayes.model.core.queries import Clause
from exactbayes.model.derivation import Page
from exactbayes.model.network.network import Independence
from exactbayes.numbers.arithmetic import divide, product, total
from exactbayes.numbers.terms import (
    CompoundTerm,
    DisjunctionTerm,
    FunctionTerm,
    Part,
    Term,
    formed,
    joined,
    phrase,
    probability,
)

# An event is a set of cells, and a probability is an event within a condition.
Event: TypeAlias = frozenset[int]
Chance: TypeAlias = tuple[Event, Event]

_OF_UNIONS = ("the addition rule", "inclusion and exclusion")
_MOST_EVENTS = 4
_MOST_NAMED = 24
_MOST_STEPS = 8


class _Rule(NamedTuple):
    """The sums, or else the products, of the two sides are equal."""

    name: str
    operator: str
    left: tuple[Chance, ...]
    right: tuple[Chance, ...]


class _Step(NamedTuple):
    """`found` is the sum or the product of `over`, less or divided by `under`."""

    rule: _Rule
    found: Chance
    over: tuple[Chance, ...]
    under: tuple[Chance, ...]


class RuleChain:
    def __init__(self, knowledge: Knowledge, world: World) -> None:
        self._knowledge, self._world = knowledge, world
        self._all = frozenset(range(world.cells.size))
        self._names: dict[Event, Part] = {}
        self._values: dict[Chance, Any] = {(self._all, self._all): 1, (frozenset(), self._all): 0}
        self._steps: dict[Chance, tuple[_Step, ...]] = dict.fromkeys(self._values, ())
        self._single = {
            (variable, state): self._named(frozenset(cells), literal(variable, state))
            for variable in world.cells.variables
            for (state,), cells in world.cells.by_key([variable]).items()
        }
        self._impossible: set[int] = set()

    def write(self, page: Page, asked: Sequence[Clause], given: Sequence[Clause]) -> bool:
        """Whether there is such a chain."""
        if len(self._world.cells.variables) > _MOST_EVENTS:
            return False
        goal = self._chance(asked, given)
        for fact in self._world.statements:
            if (
                isinstance(fact, Fact)
                and fact.is_equation
                and len(fact.terms) == 1
                and fact.terms[0][0]
            ):
                [(multiple, event)] = fact.terms
                own = self._chance(event, fact.given)
                self._values[own], self._steps[own] = divide(0 - fact.constant, multiple), ()
                self._impossible.update(own[0] if self._values[own] == 0 else ())
        if len(self._names) > _MOST_NAMED:
            return False
        has_union = any(isinstance(name, DisjunctionTerm) for name in self._names.values())
        rules = list(self._rules(goal))
        for chance in (own for rule in rules for own in rule.left + rule.right):
            if chance[1] == self._all and chance[0] <= self._impossible:
                self._values[chance], self._steps[chance] = 0, ()
        # A book turns to unions only if it is told of one, or products and totals will not do.
        for tried in ([rule for rule in rules if has_union or rule.name not in _OF_UNIONS], rules):
            improves = goal not in self._steps
            while improves:
                improves = sum(map(self._apply, tried)) > 0
        if goal not in self._steps:
            return False
        page.heading("Step by step")
        for step in self._steps[goal]:
            self._write_step(page, step)
        if not self._steps[goal]:
            page.remark(
                "The facts state it."
                if set() < goal[0] < goal[1]
                else "It is impossible, or certain."
            )
        return True

    def _named(self, event: Event, name: Part) -> Event:
        self._names.setdefault(event, name)
        return event

    def _chance(self, asked: Sequence[Clause], given: Sequence[Clause]) -> Chance:
        event, condition = (
            self._named(
                frozenset(self._knowledge.form(self._world.cells, own)),
                joined((c.term for c in own), " and ") if own[1:] else own[0].term,
            )
            if own
            else self._all
            for own in (asked, given)
        )
        self._both(event, condition)
        return event & condition, condition

    def _bracketed(self, event: Event) -> Part:
        name = self._names[event]
        return (
            name
            if event in self._single.values() or isinstance(name, DisjunctionTerm)
            else phrase("(", name, ")")
        )

    def _both(self, one: Event, other: Event) -> Event:
        if one & other in (one, other):
            return one & other
        return self._named(
            one & other, phrase(self._bracketed(one), " ", "and", " ", self._bracketed(other))
        )

    def _either(self, *events: Event) -> Event:
        parts = [part for event in events for part in (" ", "or", " ", self._bracketed(event))]
        return self._named(frozenset().union(*events), DisjunctionTerm(phrase(*parts[3:])))

    def _not(self, event: Event) -> Event:
        return self._named(self._all - event, phrase("not", " ", self._bracketed(event)))

    def _rules(self, goal: Chance) -> Iterator[_Rule]:
        def p(*events: Event) -> tuple[Chance, ...]:
            return tuple((event, self._all) for event in events)

        named = [event for event in self._names if event and event != self._all]
        singles = self._single.items()
        for (first, one), (second, other) in permutations(singles, 2):
            if first[0] is not second[0]:
                both = self._both(one, other)
                yield _Rule(
                    "the addition rule", "+", p(self._either(one, other), both), p(one, other)
                )
        for (_, a), (_, b), (_, c) in combinations([own for own in singles if own[0][1] == 0], 3):
            three = self._named(
                a & b & c, phrase(self._names[a & b], " ", "and", " ", self._names[c])
            )
            yield _Rule(
                "inclusion and exclusion",
                "+",
                p(self._either(a, b, c), a & b, a & c, b & c),
                p(a, b, c, three),
            )
        for event in named:
            cuts = [own for own in self._single.values() if own & event and own - event]
            for part in (own for own in cuts if self._all - own in cuts):
                parts = self._both(event, part), self._both(event, self._not(part))
                yield _Rule("total probability", "+", p(event), p(*parts))
        for event, condition in [own for own in [goal, *self._values] if own[1] != self._all]:
            rest = self._named(
                condition - event,
                phrase(
                    "not",
                    " ",
                    self._bracketed(self._within(event, condition)),
                    " ",
                    "and",
                    " ",
                    self._bracketed(condition),
                ),
            )
            yield _Rule(
                "the complement", "+", ((event, condition), (rest, condition)), p(self._all)
            )
            for own in (event, rest):
                yield _Rule(
                    "the multiplication rule", "*", p(own), ((own, condition), *p(condition))
                )
        for assumption in self._world.statements:
            if isinstance(assumption, Independence) and not assumption.given:
                sides = [[e for (v, _), e in singles if v in group] for group in assumption.groups]
                for a, b in (pair for own in combinations(sides, 2) for pair in pairs_of(*own)):
                    yield _Rule("independence", "*", p(a & b), p(a, b))
        for event in [own for own in self._names if own and own != self._all]:
            yield _Rule("the complement", "+", p(event, self._not(event)), p(self._all))

    def _within(self, event: Event, condition: Event) -> Event:
        """The first event that is named, and is the same under this condition."""
        return next(own for own in self._names if own & condition == event)

    def _apply(self, rule: _Rule) -> bool:
        """Whether it gives something for the first time, or in fewer steps."""
        improved = False
        for own, other in ((rule.left, rule.right), (rule.right, rule.left)):
            for place, chance in enumerate(own):
                step = _Step(rule, chance, other, own[:place] + own[place + 1 :])
                inputs = step.over + step.under
                if chance in inputs or not all(part in self._values for part in inputs):
                    continue
                steps = (*dict.fromkeys(s for part in inputs for s in self._steps[part]), step)
                over, under = (
                    [self._values[part] for part in side] for side in (step.over, step.under)
                )
                if len(steps) < len(self._steps.get(chance, range(_MOST_STEPS + 1))) and (
                    rule.operator == "+" or all(under)
                ):
                    value = (
                        total(over) - total(under)
                        if rule.operator == "+"
                        else divide(product(over), product(under))
                    )
                    self._values[chance], self._steps[chance], improved = value, steps, True
        return improved

    def _term(self, chance: Chance) -> FunctionTerm | int:
        event, condition = chance
        if event == self._all:
            return 1
        given = [self._names[condition]] if condition != self._all else []
        return probability([self._names[self._within(event, condition)]], given)

    def _write_step(self, page: Page, step: _Step) -> None:
        operator = step.rule.operator

        def side(shown: Any) -> Term:
            over, under = (list(map(shown, own)) for own in (step.over, step.under))
            top = formed(operator, *over)
            return CompoundTerm("-" if operator == "+" else "/", (top, *under)) if under else top

        found = self._term(step.found)
        page.remark(f"Find {found} by {step.rule.name}:")
        page.equation(
            found,
            side(self._term),
            side(self._values.__getitem__),
            self._values[step.found],
            result=True,
        )
