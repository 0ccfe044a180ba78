"""Draws and repeated trials whose order does not matter, counted by binomial coefficients."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from math import factorial, prod
from typing import Any, NamedTuple

from exactbayes.base.text import counted, listed
from exactbayes.explain.cases import Case
from exactbayes.explain.problem import ProbabilityProblem
from exactbayes.inference.evidence import Evidence
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import MOST_TERMS, Page
from exactbayes.model.network.conditionals import Conditional, Tabular
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.folds import DISTINCT, PAIRS, Fold
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, divide, is_zero, total
from exactbayes.numbers.terms import CompoundTerm, State, Term, formed, raised

_REST = "the rest"
_MOST_HANDS = 500
_MOST_TAKEN = 1_000

# A case that has these counts.
_CaseOf = Callable[[Sequence[int]], Case]


class _Urn(NamedTuple):
    """For trials that are not equally likely, the `lots` are probabilities."""

    lots: Sequence[Number]
    taken: int
    replaces: bool


class _Hand(NamedTuple):
    """One `case` stands for all its `ways`."""

    case: Case
    ways: Term
    name: str


class Share(NamedTuple):
    """A probability from these `hands`, which may be all those that its event is not."""

    hands: Sequence[_Hand]
    is_complement: bool
    term: Term
    value: Number


class Hands(NamedTuple):
    """With no `outcomes`, the ways are probabilities. If not `is_whole`, there are more hands."""

    each: Sequence[_Hand]
    outcomes: Term | None
    is_whole: bool = True

    def share(
        self, sought: ProbabilityProblem, event: Evidence, value: Number | None = None
    ) -> Share | None:
        """By the fewest hands. Some of the hands will do if they make up the known `value`."""
        sides: tuple[list[_Hand], list[_Hand]] = [], []
        for hand in self.each:
            sides[not sought.holds(hand.case, event)].append(hand)
        for is_complement in sorted((False, True), key=lambda own: len(sides[own]) + own / 2):
            hands = sides[is_complement]
            term = formed("+", *(hand.ways for hand in hands))
            term = term if self.outcomes is None else CompoundTerm("/", (term, self.outcomes))
            term = CompoundTerm("-", (1, term)) if is_complement else term
            if len(hands) <= MOST_TERMS // 2:
                found = worked_out(term)
                if self.is_whole or (value is not None and is_zero(found - value)):
                    return Share(hands, is_complement, term, found)
        return None


def write_hands(page: Page, sought: ProbabilityProblem) -> bool:
    if not (sought.is_plain and (hands := hands_of(sought, sought.supposed))):
        return False
    given, divides = sought.given.evidence, not sought.gives_only(sought.supposed)
    wanted = sought.wanted[:MOST_TERMS]
    tops = [
        hands.share(sought, given.joined(sought.event(own)), None if divides else sought.value(own))
        for own in wanted
    ]
    shares = [own for own in [*tops, *[hands.share(sought, given)] * divides] if own]
    if len(shares) < len(tops) + divides or (divides and sought.supposed):
        return False
    sought.write_assumptions(page)
    page.heading(f"Counting the ways{sought.suffix}")
    if hands.outcomes is not None:
        page.remark("There are ", hands.outcomes, " equally likely outcomes.")
    for own, share in zip(page.first(sought.wanted, MOST_TERMS, "state"), shares):
        if share.hands and not wanted[1:]:
            verb = "fails" if share.is_complement else "holds"
            names = listed(
                (f"({hand.name})" if share.hands[1:] else hand.name for hand in share.hands), "or"
            )
            page.remark(f"This {verb} only with {names}, in any order.")
        if divides:
            page.equation(sought.joint_name(own.terms), share.term, share.value)
        else:
            sought.write_answer(page, own, share.term)
    if divides:
        page.equation(sought.joint_name(), shares[-1].term, shares[-1].value)
        sought.write_quotients(page, has_bottom=True)
    return True


def hands_of(sought: ProbabilityProblem, supposed: Case) -> Hands | None:
    """If all that is not `supposed` is one draw, or trials that are alike."""
    tables = [table for table in sought.tables if table.variable not in supposed]
    if not (urn := _urn(tables, supposed)) or urn.taken > _MOST_TAKEN:
        return None
    first, members = tables[0], [table.variable for table in tables]
    folds = _folds_alike_in(sought, members)
    is_even = len(set(urn.lots)) == 1
    if isinstance(first, DrawnTable) and not first.draw.is_ordered:
        if folds and is_even and len(members) == len(urn.lots):
            return _patterns(
                urn,
                lambda counts: supposed | dict.fromkeys(members, 0) | dict(zip(members, counts)),
            )
        places = [first.draw.members.index(member) for member in members]
        rest = [place for place in range(len(urn.lots)) if place not in places]
        groups = [[place] for place in places] + [rest] * bool(rest)
        names = [member.name.rpartition("[")[2][:-1] for member in members] + [_REST]
        return _splits(urn, groups, names, lambda counts: supposed | dict(zip(members, counts)))
    if not folds or not members[1:]:
        return None

    def case(counts: Sequence[int], states: Sequence[int] = range(len(urn.lots))) -> Case:
        return supposed | dict(zip(members, (s for s, n in zip(states, counts) for _ in range(n))))

    if is_even and all(
        fold.monoid in (DISTINCT, PAIRS) and _tells_apart(fold, members) for fold in folds
    ):
        return _patterns(urn, case)
    alike: dict[Hashable, list[int]] = {}
    for state in (state for state, lot in enumerate(urn.lots) if not is_zero(lot)):
        alike.setdefault(tuple(fold.terms[members[0]][state] for fold in folds), []).append(state)
    groups = sorted(alike.values(), key=len)
    names = [listed((State(members[0].states[state]) for state in own), "or", 4) for own in groups]
    if groups[1:] and len(groups[-1]) > len(groups[-2]):
        names[-1] = _REST
    return _splits(urn, groups, names, lambda counts: case(counts, [own[0] for own in groups]))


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
    if (
        len(cells) > 1
        or len({table.variable.states for table in tables}) > 1
        or not (chances := cells.pop())
    ):
        return None
    return _Urn([1] * len(chances) if len(set(chances)) == 1 else chances, len(tables), True)


def _folds_alike_in(sought: ProbabilityProblem, members: Sequence[Variable]) -> list[Fold]:
    """All that the query makes of the members, if swapping two of them changes none of it."""
    both, own = sought.inferred.both, set(members)
    pieces = [p for p in (*sought.pieces, *both.factors) if not own.isdisjoint(p.scope)]
    folds = [
        piece
        for piece in pieces
        if isinstance(piece, Fold) and len({piece.terms.get(member) for member in members}) == 1
    ]
    is_alike = len(folds) == len(pieces) and own.isdisjoint([*both.allowed, *sought.inferred.scope])
    return folds * is_alike


def _tells_apart(fold: Fold, members: Sequence[Variable]) -> bool:
    """Whether it asks only which of the members are equal."""
    values = fold.terms[members[0]]
    return not fold.start and len(fold.terms) == len(members) and len(set(values)) == len(values)


def _choose(things: Number, taken: int) -> list[Term]:
    return [CompoundTerm("choose", (things, taken))] * (0 < taken != things)


def _outcomes(urn: _Urn) -> Term:
    return CompoundTerm("^" if urn.replaces else "choose", (total(urn.lots), urn.taken))


def _splits(
    urn: _Urn, groups: Sequence[Sequence[int]], names: Sequence[str], case: _CaseOf
) -> Hands | None:
    """A hand for each number that may be taken from each group of states."""
    lots = [total(urn.lots[state] for state in group) for group in groups]
    most = [urn.taken if urn.replaces and lot != 0 else lot for lot in lots]
    every = (
        list(islice(_compositions(urn.taken, most), _MOST_HANDS + 1))
        if len(lots) <= MOST_TERMS
        else []
    )
    if not 0 < len(every) <= _MOST_HANDS:
        return None
    whole = total(lots)
    are_chances = urn.replaces and (len(lots) == 2 or whole == 1)

    def ways(counts: Sequence[int]) -> Term:
        if not urn.replaces:
            return formed("*", *(own for pair in zip(lots, counts) for own in _choose(*pair)))
        bases = [divide(lot, whole) for lot in lots] if are_chances else lots
        powers = [power for pair in zip(bases, counts) for power in raised(*pair)]
        orders = _choose(urn.taken, counts[0]) if len(lots) == 2 else raised(_orders(counts), 1)
        return formed("*", *orders, *powers)

    def name(counts: Sequence[int]) -> str:
        if len(lots) > 2 and urn.taken <= 6 and all(len(group) == 1 for group in groups):
            return ", ".join(own for own, count in zip(names, counts) for _ in range(count))
        each = [(own, n) for own, n in zip(names, counts) if n or own != _REST]
        if urn.replaces:
            return listed(f"{own} in {counted(n, 'trial')}" for own, n in each)
        return listed(f"{n} from {own}" for own, n in each)

    return Hands(
        [_Hand(case(own), ways(own), name(own)) for own in every],
        None if are_chances else _outcomes(urn),
    )


def _orders(counts: Sequence[int]) -> int:
    return factorial(sum(counts)) // prod(map(factorial, counts))


def _compositions(taken: int, most: Sequence[Any]) -> Iterator[tuple[int, ...]]:
    if not most:
        yield ()
    for first in range(max(taken - sum(most[1:]), 0), min(taken, most[0]) + 1) if most else ():
        yield from ((first, *rest) for rest in _compositions(taken - first, most[1:]))


def _patterns(urn: _Urn, case: _CaseOf) -> Hands:
    """A hand for each pattern of repeats, such as three alike and a pair."""
    kinds, taken = len(urn.lots), urn.taken
    lot: Any = urn.lots[0]
    is_whole = taken <= MOST_TERMS // 2
    every = _partitions(taken, taken if urn.replaces else lot) if is_whole else [(1,) * taken]

    def hand(counts: tuple[int, ...]) -> _Hand:
        left, factors = kinds, list[Term]()
        for size, times in Counter(counts).items():
            factors += _choose(left, times)
            left -= times
            if not urn.replaces:
                factors += [
                    p
                    for own in _choose(lot, size)
                    for p in raised(lot if size == 1 else own, times)
                ]
        if urn.replaces:
            factors.append(
                CompoundTerm("factorial", (taken,)) if counts[0] == 1 else _orders(counts)
            )
        repeats = [f"{size} alike" for size in counts if size > 1]
        singles = [f"{counts.count(1)} single"] * (1 in counts)
        return _Hand(
            case(counts),
            formed("*", *factors),
            listed(repeats + singles) if repeats else "all different",
        )

    outcomes = _outcomes(urn._replace(lots=[1] * kinds) if urn.replaces else urn)
    return Hands([hand(own) for own in every if len(own) <= kinds], outcomes, is_whole)


def _partitions(taken: int, most: int) -> Iterator[tuple[int, ...]]:
    if not taken:
        yield ()
    for first in range(min(taken, most), 0, -1):
        yield from ((first, *rest) for rest in _partitions(taken - first, first))
