"""A Markov chain, hidden or not, worked one step at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactbayes.base.text import family_of
from exactbayes.explain.cases import Case, TableEntry
from exactbayes.explain.problem import ProbabilityProblem, sole_target
from exactbayes.model.core.operators import worked_out
from exactbayes.model.derivation import MOST_TERMS, Page, and_list, plural, rows_cut_short, words
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.variable import Variable, events
from exactbayes.numbers.arithmetic import Number, total
from exactbayes.numbers.terms import CompoundTerm, Term, all_of, compound, joined, probability

_MOST_STATES = 6


class _Link(NamedTuple):
    """A variable of the chain, and the tables of what is observed of it."""

    table: Tabular
    seen: list[Tabular]

    @property
    def variable(self) -> Variable:
        return self.table.variable


# A link, and how each of its states' numbers comes about.
_Step = tuple[_Link, list[Term]]


def write_chain(page: Page, problem: ProbabilityProblem) -> bool:
    """Write the forward table, and any backward one. Return whether that suits."""
    target, fixed = sole_target(problem), dict(problem.fixed)
    if not (problem.is_plain and problem.gives_only(fixed)) or problem.pieces or target in fixed:
        return False
    if not target:
        allowed, factors, *_ = problem.event(problem.wanted[0])
        is_sequence = not factors and all(len(states) == 1 for states in allowed.values())
        if len(problem.wanted) > 1 or not (is_sequence and problem.gives_only(problem.supposed)):
            return False
        if not fixed.keys().isdisjoint(allowed):
            return False
        fixed |= {variable: min(states) for variable, states in allowed.items()}
    links = _links(problem, fixed)
    if len(links) < 3 and sum(bool(link.seen) for link in links) < 2:
        return False
    place = next((n for n, link in enumerate(links) if link.variable is target), len(links) - 1)
    page.heading(words("Assumptions"))
    has_observations = any(link.seen for link in links)
    if _is_standard(problem, links, fixed):
        chain = and_list((link.variable for link in links), most=5)
        if has_observations:
            page.say(
                "Each of {chain} depends only on the step before, "
                "and each observation only on its own step.",
                chain=chain,
            )
        else:
            page.say("Each of {chain} depends only on the step before.", chain=chain)
    else:
        problem.write_assumptions(page)
    problem.write_heading(page, words("Forward table"))
    if has_observations:
        page.say("A row's value is the probability of its state and of all that is seen so far.")
    else:
        page.say("A row's value is the probability of its state.")
    ahead = _write_steps(page, fixed, _forward(links[: place + 1], fixed), place + 1)
    behind: list[Number] | None = []
    if later := links[place + 1 :]:
        problem.write_heading(page, words("Backward table"))
        page.say("A row's value is the probability of all that is seen later, given its state.")
        behind = _write_steps(page, fixed, _backward(links[place:], fixed), len(later))
    if ahead is None or behind is None:
        problem.write_quotients(page)
        return True
    terms: list[Term] = list(ahead)
    if behind:
        terms = [compound("*", forward, backward) for forward, backward in zip(ahead, behind)]
    whole = total(map(worked_out, terms))
    seen = [v.fixed(state) for v, state in fixed.items() if v not in problem.supposed]
    if target and seen:
        supposed = events(problem.supposed, tuple(problem.supposed.values()))
        page.sum(probability(all_of(seen), supposed), terms, whole)
    for wanted in problem.wanted:
        top = compound("+", *([terms[state] for (state,) in wanted.keys] if target else terms))
        problem.write_answer(
            page, wanted, CompoundTerm("/", (top, whole)) if target and seen else top
        )
    return True


def _links(problem: ProbabilityProblem, fixed: Case) -> list[_Link]:
    """The links in order, or none if the variables that are not fixed make no chain."""
    links: dict[Variable, _Link] = {}
    last: list[Variable] = []
    for table in problem.open_tables:
        hidden = [parent for parent in table.parents if parent not in fixed]
        if not isinstance(table, Tabular) or table.has_gaps:
            return []
        if table.variable in fixed and len(hidden) <= 1 and links:
            links[(hidden or last)[0]].seen.append(table)
        elif table.variable not in fixed and hidden == last and table.variable.size <= _MOST_STATES:
            links[table.variable], last = _Link(table, []), [table.variable]
        else:
            return []
    return list(links.values())


def _is_standard(problem: ProbabilityProblem, links: Sequence[_Link], fixed: Case) -> bool:
    """Whether each step depends only on the one before, and each observation only on its step."""
    for link in links:
        parents = (parent for table in (link.table, *link.seen) for parent in table.parents)
        if any(parent in fixed and parent not in problem.supposed for parent in parents):
            return False
        family = family_of(link.variable.name)[0]
        if any(family_of(table.variable.name)[0] == family for table in link.seen):
            return False
    return True


def _shown(tables: Sequence[Tabular], case: Case) -> list[Term]:
    return [TableEntry.of(table, case).shown for table in tables]


def _forward(links: Sequence[_Link], fixed: Case) -> Iterator[_Step]:
    """The forward recursion: P(state, observations so far) at each link."""
    before: list[tuple[Case, list[Term]]] = [({}, [])]
    for link in links:
        terms = []
        for state in range(link.variable.size):
            case = fixed | {link.variable: state}
            ways = (
                compound("*", *value, *_shown([link.table], case | previous))
                for previous, value in before
            )
            terms.append(compound("*", compound("+", *ways), *_shown(link.seen, case)))
        yield link, terms
        before = [({link.variable: s}, [worked_out(term)]) for s, term in enumerate(terms)]


def _backward(links: Sequence[_Link], fixed: Case) -> Iterator[_Step]:
    """The backward recursion: P(later observations | state), from the last link but one."""
    after: list[list[Term]] = [[]] * links[-1].variable.size
    for link, (table, seen) in zip(links[-2::-1], links[::-1]):
        terms = []
        for state in range(link.variable.size):
            cases = (fixed | {link.variable: state, table.variable: s} for s in range(len(after)))
            ways = (
                compound("*", *_shown([table, *seen], c), *value) for c, value in zip(cases, after)
            )
            terms.append(compound("+", *ways))
        yield _Link(link.table, seen), terms
        after = [[worked_out(term)] for term in terms]


def _write_steps(
    page: Page, fixed: Case, steps: Iterator[_Step], count: int
) -> list[Number] | None:
    """Tabulate `count` steps. Return the values of the last, unless there is no room for it."""
    rows: list[tuple[Term, ...]] = []
    for link, terms in steps:
        if len(rows) + len(terms) > MOST_TERMS:
            break
        seen = joined(table.variable.fixed(fixed[table.variable]) for table in link.seen)
        values: list[Number] = list(map(worked_out, terms))
        rows += [
            (link.variable.fixed(s), seen if link.seen else "", *cells)
            for s, cells in enumerate(zip(terms, values))
        ]
        count -= 1
    # Translators: The headings of columns, for a hidden Markov model. What is seen is the
    # observation.
    headings = [words("state"), words("seen"), words("working"), words("value")]
    if not any(row[1] for row in rows):
        del headings[1]
        rows = [(row[0], *row[2:]) for row in rows]
    page.table(headings, rows, rows_cut_short)
    if count:
        page.add(
            plural(
                "This is a summary: it goes on alike for {count} more step.",
                "This is a summary: it goes on alike for {count} more steps.",
                count,
            )
        )
    return None if count else values
