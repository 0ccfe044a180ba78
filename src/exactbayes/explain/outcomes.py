"""Favourable over possible cases, where all are equally likely or were counted."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, permutations, product
from math import prod
from typing import NamedTuple

from exactbayes.explain.assumptions import write_definitions
from exactbayes.explain.cases import Case, SummedCases
from exactbayes.explain.problem import ProbabilityProblem, states_left_out
from exactbayes.inference.evidence import Evidence
from exactbayes.model.derivation import (
    MOST_TERMS,
    Page,
    Remark,
    and_list,
    plural,
    sentence,
    series,
    words,
)
from exactbayes.model.network.conditionals import CountedTable, Tabular
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.variable import Key, Variable, keys, terms_of
from exactbayes.numbers.arithmetic import Number, Symbolic, total
from exactbayes.numbers.terms import (
    CompoundTerm,
    Part,
    State,
    Term,
    all_of,
    joined,
    phrase,
    probability,
)

_MOST_OUTCOMES = 10_000
_MOST_LISTED = 12


class _Source(NamedTuple):
    """Variables that are independent of all others, and how many states each has left to take."""

    variables: list[Variable]
    choices: Sequence[int]
    can_repeat: bool = True

    def keys(self) -> Iterable[Key]:
        states, size = range(self.variables[0].size), len(self.variables)
        return keys(self.variables) if self.can_repeat else permutations(states, size)


def _sources(problem: ProbabilityProblem) -> list[_Source] | None:
    """The independent sources of the outcomes, or None unless all are equally likely."""
    sources: dict[object, _Source] = {}
    for table in problem.tables:
        variable, size = table.variable, table.variable.size
        if table.parents:
            return None
        if isinstance(table, DrawnTable) and table.draw.is_ordered:
            copy_counts, replaces = set(table.draw.urns[()].copies), table.draw.replaces
            if copy_counts != {1} and not (replaces and len(copy_counts) == 1):
                return None
            variables, choices, _ = sources.get(table.draw) or _Source([], [])
            left = size if replaces else size - len(variables)
            sources[table.draw] = _Source([*variables, variable], [*choices, left], replaces)
        elif isinstance(table, Tabular) and len(set(table.row(()) or ())) == 1:
            sources[table] = _Source([variable], [size])
        else:
            return None
    return list(sources.values()) or None


def write_few_outcomes(page: Page, problem: ProbabilityProblem) -> bool:
    """Like `write_outcomes`, but only if the favourable outcomes are few enough to list."""
    return len(problem.wanted) <= 1 and write_outcomes(page, problem, _MOST_LISTED)


def write_outcomes(page: Page, problem: ProbabilityProblem, most: int = _MOST_OUTCOMES) -> bool:
    """Count equally likely outcomes, at most `most` favourable. If that fails, return False."""
    is_plain = problem.is_plain and not problem.given.evidence.forced
    sources = _sources(problem) if is_plain else None
    if not sources:
        return False
    variables = [variable for source in sources for variable in source.variables]
    choices = [count for source in sources for count in source.choices]
    if prod(choices) * len(problem.wanted[:MOST_TERMS]) > _MOST_OUTCOMES:
        return False
    keys_by_source = product(*(source.keys() for source in sources))
    outcomes = (dict(zip(variables, sum(parts, ()))) for parts in keys_by_source)
    possible = [case for case in outcomes if problem.holds(case, problem.given.evidence)]
    favourable = [
        [case for case in possible if problem.holds(case, event)]
        for event in map(problem.event, problem.wanted[:MOST_TERMS])
    ]
    if len(favourable[0]) > most:
        return False
    problem.write_heading(page, words("Equally likely outcomes"))
    write_definitions(page, problem.inferred.tables)
    page.add(_number_of_outcomes(sources))
    if problem.divides:
        page.add(_among_all(possible, problem.given.terms))
    # Padded, so that the page can count the states that it leaves out.
    padded = favourable + [[]] * len(problem.wanted)
    for wanted, cases in page.first(zip(problem.wanted, padded), MOST_TERMS, states_left_out):
        if len(problem.wanted) == 1:
            among = _among_possible if problem.divides else _among_all
            page.add(among(cases, wanted.terms))
        problem.write_answer(page, wanted, CompoundTerm("/", (len(cases), len(possible))))
    return True


def _tuple(parts: Sequence[Part]) -> Term:
    if len(parts) == 1:
        return parts[0]
    if len(parts) > 16:
        parts = [*parts[:3], "…", parts[-1]]
    return phrase("(", joined(parts), ")")


def _number_of_outcomes(sources: Sequence[_Source]) -> Remark:
    variables = [variable for source in sources for variable in source.variables]
    choices = tuple(count for source in sources for count in source.choices)
    outcome = _tuple(terms_of(variables))
    number: Term | Remark = prod(choices)
    if len(choices) > 1:
        number = series([CompoundTerm("*", choices), prod(choices)], " = ")
    if len(variables) > 1 and all(source.can_repeat for source in sources):
        return sentence(
            "{variables} are taken as independent. "
            "There are {number} equally likely outcomes of {outcome}.",
            variables=and_list(variables, most=6),
            number=number,
            outcome=outcome,
        )
    return sentence(
        "There are {number} equally likely outcomes of {outcome}.", number=number, outcome=outcome
    )


def _among_all(cases: Sequence[Case], terms: Sequence[Part]) -> Remark:
    """How many of all the outcomes satisfy `terms`, with a list of them if they are few."""
    number, event = len(cases), joined(all_of(terms))
    if 0 < number <= _MOST_LISTED:
        return plural(
            "Of these, {number} has {event}: {outcomes}.",
            "Of these, {number} have {event}: {outcomes}.",
            number,
            number=number,
            event=event,
            outcomes=_outcomes(cases),
        )
    # Translators: The outcomes are counted for which the event holds, as in "12 have Sum = 7".
    return sentence("Of these, {number} have {event}.", number=number, event=event)


def _among_possible(cases: Sequence[Case], terms: Sequence[Part]) -> Remark:
    """Like `_among_all`, for the outcomes that meet the conditions."""
    number, event = len(cases), joined(all_of(terms))
    if 0 < number <= _MOST_LISTED:
        return plural(
            "Of those, {number} has {event}: {outcomes}.",
            "Of those, {number} have {event}: {outcomes}.",
            number,
            number=number,
            event=event,
            outcomes=_outcomes(cases),
        )
    return sentence("Of those, {number} have {event}.", number=number, event=event)


def _outcomes(cases: Sequence[Case]) -> Remark:
    return series(
        _tuple([State(variable.states[state]) for variable, state in case.items()])
        for case in cases
    )


def write_counted_cases(page: Page, problem: ProbabilityProblem) -> bool:
    """Write a ratio of counted cases. Return False, with nothing written, if that does not apply.

    Tables that count the same cases are one table of counts, if each has all the earlier ones'
    variables as its parents.
    """
    tables = [
        table for table in problem.tables if type(table) is CountedTable and table.smoothing == 0
    ]
    if not problem.is_plain or tables != problem.tables or len(tables) < 2 or tables[0].parents:
        return False
    if problem.given.evidence.forced or not all(_splits(*pair) for pair in pairwise(tables)):
        return False
    if any(
        isinstance(count, Symbolic) or count.denominator > 1
        for row in tables[-1].counts.values()
        for count in row
    ):
        return False
    given = problem.given.evidence
    cases = SummedCases(problem.network, problem.inferred.numerator_source, problem.given, given)
    if cases.listed is None:
        return False

    def write_count(terms: Sequence[Part], evidence: Evidence) -> Term:
        counts = [_count(tables[-1], case) for case in cases.where(evidence)]
        page.sum(probability(all_of(terms), function="N"), counts, total(counts))
        return total(counts)

    problem.write_heading(page, words("Counting the cases"))
    write_definitions(page, problem.inferred.tables)
    bottom: Term = total(tables[0].counts[()])
    if problem.divides:
        bottom = write_count(problem.given.terms, given)
    else:
        page.say("There are {number} cases in all.", number=bottom)
    for wanted in page.first(problem.wanted, MOST_TERMS, states_left_out):
        top = write_count([*wanted.terms, *problem.given.clause_terms], problem.event(wanted))
        problem.write_answer(page, wanted, CompoundTerm("/", (top, bottom)))
    return True


def _count(table: CountedTable, case: Case) -> Number:
    row = table.counts.get(tuple(case[parent] for parent in table.parents))
    return row[case[table.variable]] if row else 0


def _splits(before: CountedTable, table: CountedTable) -> bool:
    """Whether `table` counts the same cases as `before`, split by one more variable."""
    return (
        set(table.parents) == {*before.parents, before.variable}
        and total(map(total, table.counts.values())) == total(map(total, before.counts.values()))
        and all(
            total(row) == _count(before, dict(zip(table.parents, key)))
            for key, row in table.counts.items()
        )
    )
