"""What a model's facts say of its events."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from math import comb
from typing import NamedTuple, TypeAlias

from exactbayes.base.errors import Error, IncompleteError, ModelError
from exactbayes.base.text import listed
from exactbayes.inference.conditions import conditions_of
from exactbayes.inference.facts.cells import Cells
from exactbayes.inference.facts.joints import FeasibleJoints, Form, combined, in_ratio, times
from exactbayes.model.core.facts import Fact
from exactbayes.model.core.queries import Clause
from exactbayes.model.network.conditionals import StatedTable
from exactbayes.model.network.graph import reach
from exactbayes.model.network.network import Independence, Network
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import over_common_denominator
from exactbayes.numbers.terms import FunctionTerm, Part, phrase, probability

Statement: TypeAlias = Fact | Independence
# Each group of an independence, with the probability of each of its combinations of states.
Shares: TypeAlias = Mapping[Key, Fraction]

# The cells of all the programs that may be solved in looking for a still smaller contradiction.
_SEARCHED_CELLS = 40_000
# Up to this many independent events stay in one joint table, which the working can show.
MANY_EVENTS = 6


class FactModel(NamedTuple):
    """Some events, and the joint tables that the statements about them allow.

    `nonlinear` holds each independence that is not yet a linear constraint, with the unknown
    probabilities that it multiplies.
    """

    cells: Cells
    joints: FeasibleJoints
    statements: Sequence[Statement] = ()
    nonlinear: Sequence[tuple[Independence, Sequence[FunctionTerm]]] = ()


class Knowledge:
    """A model's facts and independences, and the joint tables that they allow.

    Events that no chain of statements links are kept apart, until a query joins them. So is a
    separable event: one of many independent ones, with a known probability and no other link. Any
    joint table of the rest can be extended to it, so it says nothing about them.
    """

    def __init__(self, network: Network, statements: Sequence[Statement]) -> None:
        self._network = network
        self._statements = statements
        self._about = [self.events_in(self._mentioned(statement)) for statement in statements]
        self._worlds: dict[frozenset[Variable], FactModel] = {}
        self._order = {variable: place for place, variable in enumerate(network.conditionals)}
        self._contradiction: Error | None = None
        # The places of the statements that are about each event.
        self._places: dict[Variable, list[int]] = {}
        for place, events in enumerate(self._about):
            for event in events:
                self._places.setdefault(event, []).append(place)
        self._independent = dict(self._independent_events())
        self._separable = {
            event
            for event, (place, _) in self._independent.items()
            if all(other == place or len(self._about[other]) == 1 for other in self._places[event])
        }

    def _independent_events(self) -> Iterator[tuple[Variable, tuple[int, Fraction]]]:
        """Each of many independent events whose own facts fix its probability.

        It comes with the place of that independence, and the probability.
        """
        for place, statement in enumerate(self._statements):
            if isinstance(statement, Fact) or statement.given:
                continue
            if len(statement.groups) > MANY_EVENTS:
                uses = Counter(v for group in statement.groups for v in self.events_in(group))
                for event, *others in statement.groups:
                    is_alone = not others and event.role == "event" and uses[event] == 1
                    if is_alone and (chance := self._own_probability(event)) is not None:
                        yield event, (place, chance)

    def _own_probability(self, event: Variable) -> Fraction | None:
        """An event's probability, if the statements that are about it alone fix that."""
        about_it = [self._statements[p] for p in self._places[event] if len(self._about[p]) == 1]
        try:
            cells, joints, _, nonlinear = self._built(about_it, [event])
        except Error:  # `faults` reports it.
            return None
        if nonlinear or not joints.example():
            return None
        shares = _shares(cells, joints, [event], joints.everything)
        return shares[0,] if shares else None

    def tables(self, variables: Iterable[Variable]) -> list[StatedTable] | None:
        """A table for each event behind some variables, if those are many, independent and known.

        Their joint table is then the product of these, and need not be listed.
        """
        events = self.events_in(variables)
        if self._contradiction or len(events) <= MANY_EVENTS:
            return None
        known = [self._independent[event] for event in events if event in self._independent]
        if len(known) < len(events) or len({place for place, _ in known}) > 1:
            return None
        return [
            StatedTable(event, (), event.span, {(): (chance, 1 - chance)})
            for event, (_, chance) in zip(events, known)
        ]

    def _mentioned(self, statement: Statement) -> Iterable[Variable]:
        if isinstance(statement, Independence):
            return [*(v for group in statement.groups for v in group), *statement.given]
        clauses = [*statement.given, *(clause for _, event in statement.terms for clause in event)]
        return conditions_of(clauses, self._network, self._network.defaults).evidence.variables()

    def events_in(self, variables: Iterable[Variable]) -> list[Variable]:
        """These variables, with each definition replaced by what it is made of."""
        ancestors = reach(variables, lambda node: self._network.parents.get(node, ()))
        return [variable for variable in ancestors if variable.role not in ("define", "link")]

    def faults(self) -> Iterator[Error]:
        """The errors in the statements, such as contradictions and nonlinear independences."""
        seen = set(self._separable)
        for statement, events in zip(self._statements, self._about):
            if seen.issuperset(events):
                continue
            linked = self._linked(event for event in events if event not in self._separable)
            seen.update(linked)
            try:
                world = self._world_of(linked)
                if not world.joints.example():
                    self._contradiction = self._blame(world.statements)
                    yield self._contradiction
                else:
                    yield from (_not_linear(*unsolved) for unsolved in world.nonlinear)
            except Error as error:
                yield error.at(statement.quote.span)

    def world(self, variables: Iterable[Variable]) -> FactModel:
        """The world of some events and of all that is linked to them."""
        if self._contradiction:
            raise self._contradiction
        world = self._world_of(self._linked(self.events_in(variables)))
        if world.nonlinear:
            raise _not_linear(*world.nonlinear[0])
        return world

    def _linked(self, events: Iterable[Variable]) -> frozenset[Variable]:
        """These events and all that statements link them to, but for other separable ones."""
        followed: set[int] = set()

        def neighbours(event: Variable) -> Iterator[Variable]:
            for place in self._places.get(event, ()):
                if place not in followed:
                    followed.add(place)
                    yield from (v for v in self._about[place] if v not in self._separable)

        return frozenset(reach(events, neighbours))

    def _world_of(self, events: frozenset[Variable]) -> FactModel:
        if events not in self._worlds:
            places = sorted({place for event in events for place in self._places.get(event, ())})
            statements = [self._within(self._statements[place], events) for place in places]
            self._worlds[events] = self._built(statements, events)
        return self._worlds[events]

    def _within(self, statement: Statement, events: frozenset[Variable]) -> Statement:
        """A statement without the separable events that are not among these."""
        if isinstance(statement, Fact):
            return statement
        absent = self._separable - events
        return statement._replace(groups=tuple(g for g in statement.groups if g[0] not in absent))

    def _built(self, statements: Sequence[Statement], events: Iterable[Variable]) -> FactModel:
        cells = Cells(sorted(events, key=self._order.__getitem__), self._network.conditionals)
        joints = FeasibleJoints(cells.size)
        facts = [statement for statement in statements if isinstance(statement, Fact)]
        for fact in facts:
            given = self.form(cells, fact.given)
            parts = [given, *(times(self.form(cells, event), given) for _, event in fact.terms)]
            multiples, _ = over_common_denominator([fact.constant, *(c for c, _ in fact.terms)])
            joints.require(combined(zip(multiples, parts)), fact.is_equation)
            if fact.given:
                joints.positive.append(given)
        pending = [
            (statement, key, list(statement.groups))
            for statement in statements
            if isinstance(statement, Independence)
            for key in keys(statement.given)
        ]
        progress = True
        while progress:
            progress = False
            for assumption, key, groups in pending:
                given = cells.by_key(assumption.given).get(key, {})
                while len(groups) > 1 and separate(cells, joints, groups, given) is not None:
                    progress = True
        nonlinear = {
            assumption: _unknown(assumption, key, groups)
            for assumption, key, groups in reversed(pending)
            if len(groups) > 1
        }
        return FactModel(cells, joints, statements, list(nonlinear.items()))

    def form(self, cells: Cells, clauses: Sequence[Clause]) -> Form:
        """The event that all these clauses hold, as a linear form in the cells."""
        evidence = conditions_of(clauses, self._network, self._network.defaults).evidence
        if evidence.undefined_cases:
            raise evidence.undefined_cases[0].error
        return cells.form(evidence)

    def _conflict(self, statements: Sequence[Statement]) -> bool:
        events = {v for statement in statements for v in self.events_in(self._mentioned(statement))}
        return not self._built(statements, events).joints.example()

    def _blame(self, statements: Sequence[Statement]) -> Error:
        """The error for a contradiction, which points at as few statements as it can.

        Halving finds a set with none to spare. A search, if it is cheap, finds any smaller.
        """
        culprits = _needed(self._conflict, [], list(statements))
        events = self._linked(self.events_in(self._mentioned(culprits[0])))
        budget = _SEARCHED_CELLS // (8 + 2 ** len(events))
        for size in range(1, len(culprits)):
            budget -= comb(len(statements), size)
            if budget < 0:
                break
            if smaller := next(filter(self._conflict, combinations(statements, size)), None):
                culprits = list(smaller)
                break
        *others, last = sorted(culprits, key=lambda statement: statement.quote.span.start)
        related = [(statement.quote.span, "this is one of them") for statement in others]
        if others:
            message, hint = "these facts contradict each other", "mend or remove one"
        else:
            message = "this fact cannot hold"
            hint = "a probability lies from 0 to 1; a percentage needs its sign, as 40%"
        error = ModelError(message, last.quote.span, hint, related)
        if any(isinstance(statement, Fact) and statement.given for statement in culprits):
            error.hints.append("a conditional fact also says that its condition is possible")
        return error


def separate(
    cells: Cells, joints: FeasibleJoints, groups: list[tuple[Variable, ...]], given: Form
) -> list[Form] | None:
    """Take out a group whose distribution is fixed, and require its independence of the rest.

    The result is the forms that must then be 0, or None if there is no such group.
    """
    for group in groups:
        if (shares := _shares(cells, joints, group, given)) is not None:
            groups.remove(group)
            forms = list(_independence(cells, group, shares, groups, given))
            for form in forms:
                joints.require(form)
            return forms
    return None


def _shares(
    cells: Cells, joints: FeasibleJoints, group: Sequence[Variable], given: Form
) -> Shares | None:
    """A group's distribution: None unless the facts fix it, and empty if `given` cannot happen."""
    shares = {}
    *events, (last, _) = cells.by_key(group).items()
    for key, event in events:
        if not (ends := joints.ends(times(event, given), given)):
            return {}
        if ends[0].value != ends[1].value:
            return None
        shares[key] = ends[0].value
    return shares | {last: 1 - sum(shares.values(), Fraction(0))}


def _independence(
    cells: Cells,
    group: Sequence[Variable],
    shares: Shares,
    others: Sequence[Sequence[Variable]],
    given: Form,
) -> Iterator[Form]:
    """Forms that are 0 just if a group keeps its shares whatever the others are."""
    if not shares:
        return
    rest = [variable for other in others for variable in other]
    events, base = cells.by_key([*group, *rest]), max(shares, key=shares.__getitem__)
    for state in dict.fromkeys(key[len(group) :] for key in events):
        unit = times(events.get(base + state, {}), given)
        for key in (key for key in shares if key != base):
            event = times(events.get(key + state, {}), given)
            yield in_ratio(event, unit, shares[key] / shares[base])


def _needed(
    conflict: Callable[[Sequence[Statement]], bool],
    kept: list[Statement],
    suspects: list[Statement],
) -> list[Statement]:
    """Those of the suspects that, with `kept`, still conflict; together they all do."""
    if len(suspects) == 1:
        return suspects
    first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    later = [] if conflict(kept + first) else _needed(conflict, kept + first, second)
    if later and conflict(kept + later):
        return later
    return _needed(conflict, kept + later, first) + later


def literal(variable: Variable, state: int) -> Part:
    """An event, or its denial."""
    if variable.states != ("true", "false"):
        return variable.fixed(state)
    return phrase("not", " ", variable.term) if state else variable.term


def _unknown(
    assumption: Independence, key: Key, groups: Sequence[Sequence[Variable]]
) -> list[FunctionTerm]:
    given = list(map(literal, assumption.given, key))
    return [probability([literal(v, 0) for v in group], given) for group in groups]


def _not_linear(assumption: Independence, unknown: Sequence[FunctionTerm]) -> Error:
    wanted = listed(unknown, "or") if len(unknown) == 2 else f"all but one of {listed(unknown)}"
    if any(len(group) > 1 for group in assumption.groups):
        wanted += ", and the rest of its group's distribution"
    return IncompleteError(
        "this independence multiplies probabilities that the facts do not fix",
        assumption.quote.span,
        f"give {wanted}",
    )


def knowledge_of(network: Network) -> Knowledge:
    """The knowledge of a network that has events."""
    assert isinstance(network.knowledge, Knowledge)
    return network.knowledge
