"""A probability of events from the facts, by a short chain of a book's rules."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from itertools import product as pairs_of
from typing import Any, Literal, NamedTuple, TypeAlias

from exactbayes.inference.facts.knowledge import FactModel, Knowledge, literal
from exactbayes.model.core.facts import Fact
from exactbayes.model.core.queries import Clause
from exactbayes.model.derivation import Page, Remark, sentence, words
from exactbayes.model.network.network import Independence
from exactbayes.numbers.arithmetic import divide, product, total
from exactbayes.numbers.terms import (
    CompoundTerm,
    DisjunctionTerm,
    FunctionTerm,
    Part,
    Term,
    compound,
    joined,
    phrase,
    probability,
)

# An event is a set of cells, and a probability is an event within a condition.
Event: TypeAlias = frozenset[int]
Chance: TypeAlias = tuple[Event, Event]

_Law: TypeAlias = Literal[
    "addition", "inclusion_exclusion", "total", "complement", "multiplication", "independence"
]

_OF_UNIONS = ("addition", "inclusion_exclusion")
_MOST_EVENTS = 4
_MOST_NAMED = 24
_MOST_STEPS = 8


class _Rule(NamedTuple):
    """An identity of probabilities: the sums, or else the products, of two sides are equal."""

    law: _Law
    operator: str
    left: tuple[Chance, ...]
    right: tuple[Chance, ...]


class _Step(NamedTuple):
    """A rule solved for `unknown`: the sum or product of `over`, less or divided by `under`."""

    rule: _Rule
    unknown: Chance
    over: tuple[Chance, ...]
    under: tuple[Chance, ...]


class RuleChain:
    """A search for a short derivation of one probability from the facts, by textbook rules."""

    def __init__(self, knowledge: Knowledge, world: FactModel) -> None:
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
        """Write a derivation of P(asked | given), and return whether there is one."""
        if len(self._world.cells.variables) > _MOST_EVENTS:
            return False
        goal = self._chance(asked, given)
        for fact in self._world.statements:
            if isinstance(fact, Fact) and _states_one_probability(fact):
                [(multiple, event)] = fact.terms
                stated = self._chance(event, fact.given)
                self._values[stated] = divide(0 - fact.constant, multiple)
                self._steps[stated] = ()
                if self._values[stated] == 0:
                    self._impossible.update(stated[0])
        if len(self._names) > _MOST_NAMED:
            return False
        has_union = any(isinstance(name, DisjunctionTerm) for name in self._names.values())
        rules = list(self._rules(goal))
        for rule in rules:
            for chance in rule.left + rule.right:
                if chance[1] == self._all and chance[0] <= self._impossible:
                    self._values[chance], self._steps[chance] = 0, ()
        # A book turns to unions only if it is told of one, or products and totals will not do.
        preferred = [rule for rule in rules if has_union or rule.law not in _OF_UNIONS]
        for tried in (preferred, rules):
            improves = goal not in self._steps
            while improves:
                improves = sum(map(self._apply, tried)) > 0
        if goal not in self._steps:
            return False
        page.heading(words("Step by step"))
        for step in self._steps[goal]:
            self._write_step(page, step)
        if not self._steps[goal]:
            if set() < goal[0] < goal[1]:
                page.say("The facts state it.")
            else:
                page.say("It is impossible, or certain.")
        return True

    def _named(self, event: Event, name: Part) -> Event:
        """Return `event`, which takes this name unless it has one."""
        self._names.setdefault(event, name)
        return event

    def _event(self, clauses: Sequence[Clause]) -> Event:
        """The event that all the clauses hold."""
        if not clauses:
            return self._all
        cells = frozenset(self._knowledge.form(self._world.cells, clauses))
        if len(clauses) == 1:
            return self._named(cells, clauses[0].term)
        return self._named(cells, joined((clause.term for clause in clauses), " and "))

    def _chance(self, asked: Sequence[Clause], given: Sequence[Clause]) -> Chance:
        event, condition = self._event(asked), self._event(given)
        self._both(event, condition)  # This gives the intersection a name.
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
                yield _Rule("addition", "+", p(self._either(one, other), both), p(one, other))
        first_states = [event for (_, state), event in singles if state == 0]
        for a, b, c in combinations(first_states, 3):
            three = self._named(
                a & b & c, phrase(self._names[a & b], " ", "and", " ", self._names[c])
            )
            yield _Rule(
                "inclusion_exclusion",
                "+",
                p(self._either(a, b, c), a & b, a & c, b & c),
                p(a, b, c, three),
            )
        for event in named:
            cuts = [cut for cut in self._single.values() if cut & event and cut - event]
            for part in (cut for cut in cuts if self._all - cut in cuts):
                parts = self._both(event, part), self._both(event, self._not(part))
                yield _Rule("total", "+", p(event), p(*parts))
        conditionals = [chance for chance in [goal, *self._values] if chance[1] != self._all]
        for event, condition in conditionals:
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
            yield _Rule("complement", "+", ((event, condition), (rest, condition)), p(self._all))
            for piece in (event, rest):
                yield _Rule("multiplication", "*", p(piece), ((piece, condition), *p(condition)))
        for assumption in self._world.statements:
            if isinstance(assumption, Independence) and not assumption.given:
                sides = [[e for (v, _), e in singles if v in group] for group in assumption.groups]
                for one_side, other_side in combinations(sides, 2):
                    for a, b in pairs_of(one_side, other_side):
                        yield _Rule("independence", "*", p(a & b), p(a, b))
        for event in [known for known in self._names if known and known != self._all]:
            yield _Rule("complement", "+", p(event, self._not(event)), p(self._all))

    def _within(self, event: Event, condition: Event) -> Event:
        """The first named event whose intersection with `condition` is `event`."""
        return next(named for named in self._names if named & condition == event)

    def _apply(self, rule: _Rule) -> bool:
        """Solve a rule for each of its terms. Return whether any is new, or takes fewer steps."""
        improved = False
        for side, other in ((rule.left, rule.right), (rule.right, rule.left)):
            for place, chance in enumerate(side):
                step = _Step(rule, chance, other, side[:place] + side[place + 1 :])
                inputs = step.over + step.under
                if chance in inputs or not all(part in self._values for part in inputs):
                    continue
                steps = (*dict.fromkeys(s for part in inputs for s in self._steps[part]), step)
                best = self._steps.get(chance)
                most_steps = _MOST_STEPS if best is None else len(best) - 1
                if len(steps) > most_steps:
                    continue
                over = [self._values[part] for part in step.over]
                under = [self._values[part] for part in step.under]
                if rule.operator == "+":
                    value = total(over) - total(under)
                elif all(under):
                    value = divide(product(over), product(under))
                else:
                    continue
                self._values[chance], self._steps[chance] = value, steps
                improved = True
        return improved

    def _term(self, chance: Chance) -> FunctionTerm | int:
        event, condition = chance
        if event == self._all:
            return 1
        given = [self._names[condition]] if condition != self._all else []
        return probability([self._names[self._within(event, condition)]], given)

    def _write_step(self, page: Page, step: _Step) -> None:
        operator = step.rule.operator

        def side(show: Any) -> Term:
            over, under = (list(map(show, chances)) for chances in (step.over, step.under))
            top = compound(operator, *over)
            return CompoundTerm("-" if operator == "+" else "/", (top, *under)) if under else top

        unknown = self._term(step.unknown)
        page.add(_introduction(step.rule.law, str(unknown)))
        page.equation(
            unknown,
            side(self._term),
            side(self._values.__getitem__),
            self._values[step.unknown],
            result=True,
        )


def _introduction(law: _Law, unknown: str) -> Remark:
    """The sentence that leads into a step."""
    match law:
        case "addition":
            return sentence("Find {unknown} by the addition rule:", unknown=unknown)
        case "inclusion_exclusion":
            return sentence("Find {unknown} by inclusion and exclusion:", unknown=unknown)
        case "total":
            return sentence("Find {unknown} by total probability:", unknown=unknown)
        case "complement":
            return sentence("Find {unknown} by the complement:", unknown=unknown)
        case "multiplication":
            return sentence("Find {unknown} by the multiplication rule:", unknown=unknown)
        case "independence":
            return sentence("Find {unknown} by independence:", unknown=unknown)


def _states_one_probability(fact: Fact) -> bool:
    return fact.is_equation and len(fact.terms) == 1 and bool(fact.terms[0][0])
