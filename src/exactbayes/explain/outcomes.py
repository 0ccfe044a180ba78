"""Favourable over possible cases, where all are equally likely or were counted."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, permutations, product
from math import prod
from typing import NamedTuple

from exactbayes.base.text import listed
from exactbayes.explain.assumptions import write_definitions
from exactbayes.explain.cases import Case, SummedCases
from exactbayes.explain.problem import ProbabilityProblem
from exactbayes.inference.evidence import Evidence
from exactbayes.model.derivation import MOST_TERMS, Page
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
    """Variables that vary apart from all others, and how many states each has left to take."""

    variables: list[Variable]
    choices: Sequence[int]
    can_repeat: bool = True

    def keys(self) -> Iterable[Key]:
        states, size = range(self.variables[0].size), len(self.variables)
        return keys(self.variables) if self.can_repeat else permutations(states, size)


def _sources(sought: ProbabilityProblem) -> list[_Source] | None:
    found: dict[object, _Source] = {}
    for table in sought.tables:
        variable, size = table.variable, table.variable.size
        if table.parents:
            return None
        if isinstance(table, DrawnTable) and table.draw.is_ordered:
            lots, replaces = set(table.draw.urns[()].lots), table.draw.replaces
            if lots != {1} and not (replaces and len(lots) == 1):
                return None
            variables, choices, _ = found.get(table.draw) or _Source([], [])
            left = size - len(variables) * (not replaces)
            found[table.draw] = _Source([*variables, variable], [*choices, left], replaces)
        elif isinstance(table, Tabular) and len(set(table.row(()) or ())) == 1:
            found[table] = _Source([variable], [size])
        else:
            return None
    return list(found.values()) or None


def write_few_outcomes(page: Page, sought: ProbabilityProblem) -> bool:
    """Only if the favourable ones can be listed."""
    return not sought.wanted[1:] and write_outcomes(page, sought, _MOST_LISTED)


def write_outcomes(page: Page, sought: ProbabilityProblem, most: int = _MOST_OUTCOMES) -> bool:
    is_plain = sought.is_plain and not sought.given.evidence.forced
    if not (is_plain and (sources := _sources(sought))) or sought.network.stand_ins:
        return False
    variables = [variable for source in sources for variable in source.variables]
    choices = [count for source in sources for count in source.choices]
    if prod(choices) * len(sought.wanted[:MOST_TERMS]) > _MOST_OUTCOMES:
        return False
    every = (dict(zip(variables, sum(own, ()))) for own in product(*(s.keys() for s in sources)))
    possible = [case for case in every if sought.holds(case, sought.given.evidence)]
    favourable = [
        [case for case in possible if sought.holds(case, event)]
        for event in map(sought.event, sought.wanted[:MOST_TERMS])
    ]
    if len(favourable[0]) > most:
        return False
    page.heading(f"Equally likely outcomes{sought.suffix}")
    write_definitions(page, sought.inferred.tables)
    independent = (
        f"{listed(variables, most=6)} are taken as independent. "
        * all(own.can_repeat for own in sources if variables[1:])
        * bool(variables[1:])
    )
    count: list[Term] = [CompoundTerm("*", tuple(choices)), " = "] if choices[1:] else []
    page.remark(
        f"{independent}There are ",
        *count,
        prod(choices),
        " equally likely outcomes of ",
        _tuple(terms_of(variables)),
        ".",
    )
    if sought.divides:
        _write_list(page, "Of these, ", possible, sought.given.terms)
    for wanted, cases in page.first(
        zip(sought.wanted, favourable + [[]] * len(sought.wanted)), MOST_TERMS, "state"
    ):
        if not sought.wanted[1:]:
            _write_list(page, "Of those, " if sought.divides else "Of these, ", cases, wanted.terms)
        sought.write_answer(page, wanted, CompoundTerm("/", (len(cases), len(possible))))
    return True


def _tuple(parts: Sequence[Part]) -> Term:
    return (
        phrase("(", joined([*parts[:3], "…", parts[-1]] if parts[16:] else parts), ")")
        if parts[1:]
        else parts[0]
    )


def _write_list(page: Page, opening: str, cases: Sequence[Case], terms: Sequence[Part]) -> None:
    shown = [
        _tuple([State(v.states[state]) for v, state in case.items()])
        for case in cases[: _MOST_LISTED + 1]
    ]
    parts = [part for own in shown for part in (", ", own)][1:] * (len(cases) <= _MOST_LISTED)
    verb = " has " if len(cases) == 1 else " have "
    page.remark(
        opening, len(cases), verb, joined(all_of(terms)), *[": "] * bool(parts), *parts, "."
    )


def write_counted_cases(page: Page, sought: ProbabilityProblem) -> bool:
    """Tables that count the same cases, each split by all before it, are one table of counts."""
    tables = [own for own in sought.tables if type(own) is CountedTable and own.smoothing == 0]
    if not sought.is_plain or tables != sought.tables or not tables[1:] or tables[0].parents:
        return False
    if sought.given.evidence.forced or not all(_splits(*pair) for pair in pairwise(tables)):
        return False
    if any(
        isinstance(own, Symbolic) or own.denominator > 1
        for row in tables[-1].counts.values()
        for own in row
    ):
        return False
    given = sought.given.evidence
    cases = SummedCases(sought.network, sought.inferred.top_source, sought.given, given)
    if cases.each is None:
        return False

    def write_count(terms: Sequence[Part], evidence: Evidence) -> Term:
        counts = [_count(tables[-1], case) for case in cases.where(evidence)]
        page.sum(probability(all_of(terms), function="N"), counts, total(counts))
        return total(counts)

    page.heading(f"Counting the cases{sought.suffix}")
    write_definitions(page, sought.inferred.tables)
    bottom: Term = total(tables[0].counts[()])
    if sought.divides:
        bottom = write_count(sought.given.terms, given)
    else:
        page.remark("There are ", bottom, " cases in all.")
    for wanted in page.first(sought.wanted, MOST_TERMS, "state"):
        top = write_count([*wanted.terms, *sought.given.clause_terms], sought.event(wanted))
        sought.write_answer(page, wanted, CompoundTerm("/", (top, bottom)))
    return True


def _count(table: CountedTable, case: Case) -> Number:
    row = table.counts.get(tuple(case[parent] for parent in table.parents))
    return row[case[table.variable]] if row else 0


def _splits(before: CountedTable, table: CountedTable) -> bool:
    return (
        set(table.parents) == {*before.parents, before.variable}
        and total(map(total, table.counts.values())) == total(map(total, before.counts.values()))
        and all(
            total(row) == _count(before, dict(zip(table.parents, key)))
            for key, row in table.counts.items()
        )
    )
