"""Draws and repeated trials whose order does not matter, counted by binomial coefficients."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice, starmap
from math import factorial, prod
from typing import Any, NamedTuple

from exactbayes.base.languages import decimal_mark, notation_text
from exactbayes.explain.cases import Case
from exactbayes.explain.problem import ProbabilityProblem, states_left_out
from exactbayes.inference.evidence import Evidence
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import (
    MOST_TERMS,
    Page,
    and_list,
    comma_list,
    or_list,
    plural_words,
    words,
)
from exactbayes.model.network.conditionals import Conditional, Tabular
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.folds import DISTINCT, PAIRS, Fold
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, divide, is_zero, label_value, total
from exactbayes.numbers.terms import CompoundTerm, State, Term, compound, raised

_MOST_HANDS = 500
_MOST_TAKEN = 1_000

# A case that has these counts.
_CaseOf = Callable[[Sequence[int]], Case]


class _Urn(NamedTuple):
    """What is drawn from: how many `copies` there are of each state, and how many are `taken`.

    For trials that are not equally likely, the `copies` are probabilities.
    """

    copies: Sequence[Number]
    taken: int
    replaces: bool


class _Hand(NamedTuple):
    """An unordered result of the draw. One `case` stands for all the `ways` to get it."""

    case: Case
    ways: Term
    name: str


class Share(NamedTuple):
    """A probability as a sum over `hands`: those of its event, or else of the complement."""

    hands: Sequence[_Hand]
    is_complement: bool
    term: Term
    value: Number


class Hands(NamedTuple):
    """The possible hands of a draw, out of a number of equally likely `outcomes`.

    With no `outcomes`, the ways are probabilities. If not `is_whole`, there are more hands.
    """

    members: Sequence[_Hand]
    outcomes: Term | None
    is_whole: bool = True

    def share(
        self, problem: ProbabilityProblem, event: Evidence, value: Number | None = None
    ) -> Share | None:
        """An event's probability from its hands or its complement's, whichever are fewer.

        An incomplete list of hands will do if they make up the known `value`.
        """
        inside: list[_Hand] = []
        outside: list[_Hand] = []
        for hand in self.members:
            if problem.holds(hand.case, event):
                inside.append(hand)
            else:
                outside.append(hand)
        choices = [(inside, False), (outside, True)]
        if len(outside) < len(inside):
            choices.reverse()
        for hands, is_complement in choices:
            if len(hands) > MOST_TERMS // 2:
                continue
            term = compound("+", *(hand.ways for hand in hands))
            if self.outcomes is not None:
                term = CompoundTerm("/", (term, self.outcomes))
            if is_complement:
                term = CompoundTerm("-", (1, term))
            chance = worked_out(term)
            if self.is_whole or (value is not None and is_zero(chance - value)):
                return Share(hands, is_complement, term, chance)
        return None


def write_hands(page: Page, problem: ProbabilityProblem) -> bool:
    """Count the ways to get each hand. Return whether that suits."""
    hands = hands_of(problem, problem.supposed) if problem.is_plain else None
    if not hands:
        return False
    given, divides = problem.given.evidence, not problem.gives_only(problem.supposed)
    wanted = problem.wanted[:MOST_TERMS]
    attempts = []
    for event in wanted:
        evidence = given.joined(problem.event(event))
        attempts.append(hands.share(problem, evidence, None if divides else problem.value(event)))
    if divides:
        attempts.append(hands.share(problem, given))
    shares = [share for share in attempts if share]
    if len(shares) < len(attempts) or (divides and problem.supposed):
        return False
    problem.write_assumptions(page)
    problem.write_heading(page, words("Counting the ways"))
    if hands.outcomes is not None:
        page.say("There are {outcomes} equally likely outcomes.", outcomes=hands.outcomes)
    for event, share in zip(page.first(problem.wanted, MOST_TERMS, states_left_out), shares):
        if share.hands and len(wanted) == 1:
            names = [hand.name for hand in share.hands]
            if len(names) > 1:
                names = [f"({name})" for name in names]
            alternatives = or_list(names)
            if share.is_complement:
                # Translators: The hands are counts of what is drawn, as in "2 from red and 1 from
                # the rest".
                page.say("This fails only with {hands}, in any order.", hands=alternatives)
            else:
                page.say("This holds only with {hands}, in any order.", hands=alternatives)
        if divides:
            page.equation(problem.joint_name(event.terms), share.term, share.value)
        else:
            problem.write_answer(page, event, share.term)
    if divides:
        page.equation(problem.joint_name(), shares[-1].term, shares[-1].value)
        problem.write_quotients(page, has_bottom=True)
    return True


def hands_of(problem: ProbabilityProblem, supposed: Case) -> Hands | None:
    """The hands, if all that is not `supposed` is one draw, or trials that are alike."""
    tables = [table for table in problem.tables if table.variable not in supposed]
    urn = _urn(tables, supposed)
    if not urn or urn.taken > _MOST_TAKEN:
        return None
    first, members = tables[0], [table.variable for table in tables]
    folds = _folds_alike_in(problem, members)
    is_even = len(set(urn.copies)) == 1
    if isinstance(first, DrawnTable) and not first.draw.is_ordered:
        if folds and is_even and len(members) == len(urn.copies):
            return _patterns(
                urn,
                lambda counts: supposed | dict.fromkeys(members, 0) | dict(zip(members, counts)),
            )
        places = [first.draw.members.index(member) for member in members]
        rest = [place for place in range(len(urn.copies)) if place not in places]
        groups = [[place] for place in places]
        if rest:
            groups.append(rest)
        names = [member.name.rpartition("[")[2][:-1] for member in members]
        return _splits(urn, groups, names, lambda counts: supposed | dict(zip(members, counts)))
    if not folds or len(members) < 2:
        return None

    def case(counts: Sequence[int], states: Sequence[int] = range(len(urn.copies))) -> Case:
        return supposed | dict(zip(members, (s for s, n in zip(states, counts) for _ in range(n))))

    if is_even and all(
        fold.monoid in (DISTINCT, PAIRS) and _tells_apart(fold, members) for fold in folds
    ):
        return _patterns(urn, case)
    alike: dict[Hashable, list[int]] = {}
    for state, lot in enumerate(urn.copies):
        if not is_zero(lot):
            contributions = tuple(fold.terms[members[0]][state] for fold in folds)
            alike.setdefault(contributions, []).append(state)
    groups = sorted(alike.values(), key=len)
    names = [or_list((State(members[0].states[state]) for state in group), 4) for group in groups]
    if len(groups) > 1 and len(groups[-1]) > len(groups[-2]):
        names.pop()
    return _splits(urn, groups, names, lambda counts: case(counts, [group[0] for group in groups]))


def _urn(tables: Sequence[Conditional], supposed: Case) -> _Urn | None:
    if not tables or not all(supposed.keys() >= set(table.parents) for table in tables):
        return None
    first, rows = tables[0], [tuple(supposed[p] for p in table.parents) for table in tables]
    if isinstance(first, DrawnTable):
        draw = first.draw
        if not all(isinstance(table, DrawnTable) and table.draw is draw for table in tables):
            return None
        lots, taken = draw.urns[rows[0]]
        return _Urn(lots, len(tables) if draw.is_ordered else taken, draw.replaces)
    cells = {t.row(row) if isinstance(t, Tabular) else None for t, row in zip(tables, rows)}
    if len(cells) > 1 or len({table.variable.states for table in tables}) > 1:
        return None
    chances = cells.pop()
    if not chances:
        return None
    return _Urn([1] * len(chances) if len(set(chances)) == 1 else chances, len(tables), True)


def _folds_alike_in(problem: ProbabilityProblem, members: Sequence[Variable]) -> list[Fold]:
    """The folds over `members`, or none unless the query is symmetric in them."""
    both, member_set = problem.inferred.joint_evidence, set(members)
    pieces = [p for p in (*problem.pieces, *both.factors) if not member_set.isdisjoint(p.scope)]
    folds = [
        piece
        for piece in pieces
        if isinstance(piece, Fold) and len({piece.terms.get(member) for member in members}) == 1
    ]
    is_alike = len(folds) == len(pieces) and member_set.isdisjoint(
        [*both.allowed, *problem.inferred.scope]
    )
    return folds if is_alike else []


def _tells_apart(fold: Fold, members: Sequence[Variable]) -> bool:
    """Whether the fold depends only on which of the members are equal."""
    values = fold.terms[members[0]]
    return not fold.start and len(fold.terms) == len(members) and len(set(values)) == len(values)


def _choose(things: Number, taken: int) -> list[Term]:
    """A binomial coefficient as factors of a product, of which there are none if it is 1."""
    return [CompoundTerm("choose", (things, taken))] if taken > 0 and taken != things else []


def _outcomes(urn: _Urn) -> Term:
    return CompoundTerm("^" if urn.replaces else "choose", (total(urn.copies), urn.taken))


def _splits(
    urn: _Urn, groups: Sequence[Sequence[int]], names: Sequence[str], case: _CaseOf
) -> Hands | None:
    """A hand for each number that may be taken from each group of states.

    The last group may have no name, and is then the rest.
    """
    lots = [total(urn.copies[state] for state in group) for group in groups]
    most = [urn.taken if urn.replaces and lot != 0 else lot for lot in lots]
    if len(lots) > MOST_TERMS:
        return None
    compositions = list(islice(_compositions(urn.taken, most), _MOST_HANDS + 1))
    if not 0 < len(compositions) <= _MOST_HANDS:
        return None
    whole = total(lots)
    are_chances = urn.replaces and (len(lots) == 2 or whole == 1)

    def ways(counts: Sequence[int]) -> Term:
        if not urn.replaces:
            return compound(
                "*", *(factor for pair in zip(lots, counts) for factor in _choose(*pair))
            )
        bases = [divide(lot, whole) for lot in lots] if are_chances else lots
        powers = [power for pair in zip(bases, counts) for power in raised(*pair)]
        orders = _choose(urn.taken, counts[0]) if len(lots) == 2 else raised(_orders(counts), 1)
        return compound("*", *orders, *powers)

    labels = [*names, None]

    def name(counts: Sequence[int]) -> str:
        named_counts = list(zip(labels, counts))
        if len(lots) > 2 and urn.taken <= 6 and all(len(group) == 1 for group in groups):
            drawn = [str(label) for label, count in named_counts for _ in range(count)]
            has_numbers = any(label_value(label) is not None for label in drawn)
            if has_numbers and decimal_mark() == ",":
                return "; ".join(map(notation_text, drawn))
            return comma_list(drawn)
        if len(groups) > len(names) and counts[-1] == 0:
            named_counts.pop()
        return and_list(starmap(_in_trials if urn.replaces else _taken_from, named_counts))

    return Hands(
        [_Hand(case(counts), ways(counts), name(counts)) for counts in compositions],
        None if are_chances else _outcomes(urn),
    )


def _in_trials(group: str | None, count: int) -> str:
    """How often a group of values comes up. None stands for the values that have no name."""
    if group is None:
        # Translators: An item at {hands}: any other value comes up in so many trials.
        return plural_words("the rest in {count} trial", "the rest in {count} trials", count)
    # Translators: An item at {hands}, as in "6 in 2 trials": the value 6 comes up twice.
    return plural_words("{group} in {count} trial", "{group} in {count} trials", count, group=group)


def _taken_from(group: str | None, count: int) -> str:
    """How many are drawn from a group. None stands for the values that have no name."""
    if group is None:
        # Translators: An item at {hands}: so many things are drawn from all the other kinds.
        return words("{count} from the rest", count=count)
    # Translators: An item at {hands}, as in "2 from red". The group's name cannot be inflected.
    return words("{count} from {group}", count=count, group=group)


def _orders(counts: Sequence[int]) -> int:
    """The multinomial coefficient."""
    return factorial(sum(counts)) // prod(map(factorial, counts))


def _compositions(taken: int, most: Sequence[Any]) -> Iterator[tuple[int, ...]]:
    """Each way to split `taken` into counts that are bounded by `most`."""
    if not most:
        yield ()
        return
    for first in range(max(taken - sum(most[1:]), 0), min(taken, most[0]) + 1):
        yield from ((first, *rest) for rest in _compositions(taken - first, most[1:]))


def _patterns(urn: _Urn, case: _CaseOf) -> Hands:
    """A hand for each pattern of repeats, such as three alike and a pair."""
    kinds, taken = len(urn.copies), urn.taken
    lot: Any = urn.copies[0]
    is_whole = taken <= MOST_TERMS // 2
    partitions = _partitions(taken, taken if urn.replaces else lot) if is_whole else [(1,) * taken]

    def hand(counts: tuple[int, ...]) -> _Hand:
        left, factors = kinds, list[Term]()
        for size, times in Counter(counts).items():
            factors += _choose(left, times)
            left -= times
            if not urn.replaces:
                for coefficient in _choose(lot, size):
                    factors += raised(lot if size == 1 else coefficient, times)
        if urn.replaces:
            factors.append(
                CompoundTerm("factorial", (taken,)) if counts[0] == 1 else _orders(counts)
            )
        # Translators: An item at {hands}: so many dice or cards of one value.
        repeats = [words("a set of {count} equal values", count=n) for n in counts if n > 1]
        once = counts.count(1)
        # Translators: An item at {hands}: so many values that each come up only once.
        single = plural_words("{count} unmatched value", "{count} unmatched values", once)
        singles = [single] if once else []
        return _Hand(
            case(counts),
            compound("*", *factors),
            # Translators: This stands at {hands}: no value comes up twice.
            and_list(repeats + singles) if repeats else words("all different"),
        )

    outcomes = _outcomes(urn._replace(copies=[1] * kinds) if urn.replaces else urn)
    return Hands(
        [hand(counts) for counts in partitions if len(counts) <= kinds], outcomes, is_whole
    )


def _partitions(taken: int, most: int) -> Iterator[tuple[int, ...]]:
    """Each partition of `taken` into parts of at most `most`, largest first."""
    if not taken:
        yield ()
    for first in range(min(taken, most), 0, -1):
        yield from ((first, *rest) for rest in _partitions(taken - first, first))
