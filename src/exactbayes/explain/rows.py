"""A probability that lies in one row of one table, such as a named distribution's."""

from collections.abc import Collection

from exactbayes.base.languages import count_text
from exactbayes.explain.assumptions import taken_as_independent
from exactbayes.explain.cases import TableEntry
from exactbayes.explain.distributions import distribution_heading
from exactbayes.explain.problem import ProbabilityProblem, sole_target, states_left_out
from exactbayes.explain.shortcuts import write_shortcuts
from exactbayes.model.derivation import MOST_TERMS, Page, words
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.graph import reach
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import total
from exactbayes.numbers.terms import CompoundTerm, FunctionTerm, Term, compound


def write_row(page: Page, problem: ProbabilityProblem) -> bool:
    """Read the answer from one row of the target's table. Return whether that suits."""
    source, fixed, network = problem.inferred.numerator_source, problem.fixed, problem.network
    target = sole_target(problem)
    if not (problem.is_plain and source.method.is_whole and target):
        return False
    within = problem.given.evidence.allowed.get(target)
    if not problem.gives_only(fixed | {target: 0}) or (within and fixed):
        return False
    owners = {table.variable: table for table, _ in source.sourced_factors if table}
    table = owners.get(target)
    if not isinstance(table, Tabular) or not fixed.keys() >= set(table.parents):
        return False
    others = [variable for variable in fixed if variable not in table.parents]
    ancestors = reach(others, lambda node: owners[node].parents if node in owners else ())
    if table.variable in ancestors or any(map(network.hidden.get, ancestors)):
        return False
    row = tuple(fixed[parent] for parent in table.parents)
    distribution = table.distribution(row)
    if distribution and distribution.name == "uniform" and not table.parents:
        return False  # Its outcomes are counted.
    title = distribution_heading(distribution.name) if distribution else words("From the table")
    problem.write_heading(page, title)
    write_shortcuts(page, source.method.shortcuts)
    if distribution:
        # Translators: As in "X is binomial(10, 1/2)": it has that distribution.
        page.say(
            "{variable} is {distribution}.",
            variable=table.variable.term,
            distribution=distribution.term,
        )
    if others:
        page.add(taken_as_independent(target, others, table.parents))
    for wanted in page.first(problem.wanted, MOST_TERMS, states_left_out):
        states = {state for (state,) in wanted.keys}
        name = problem.joint_name(wanted.terms) if within else problem.name(wanted)
        write_sum(page, name, table, row, states & (within or states), not within)
    if within:
        write_sum(page, problem.joint_name(), table, row, within, False)
        problem.write_quotients(page, has_bottom=True)
    return True


def write_sum(
    page: Page, name: FunctionTerm, table: Tabular, row: Key, states: Collection[int], result: bool
) -> None:
    """Write the probability of some states, or 1 minus that of the others if they are fewer."""
    cells = table.row(row)
    assert cells
    value, chosen = total(cells[state] for state in states), set(states)
    others = [state for state in range(len(cells)) if state not in chosen]
    is_complement = 0 < len(others) < len(chosen) and bool(table.distribution(row))
    entries = [
        TableEntry(table, row, state) for state in (others if is_complement else sorted(states))
    ]
    sides: list[Term]
    if len(entries) == 1:
        for step in table.steps(row, entries[0].state):
            page.equation(*step)
        sides = [entries[0].term] if is_complement else []
        sides += table.worked(row, entries[0].state) or [entries[0].shown]
    elif len(entries) > MOST_TERMS:
        page.say(
            "This is a summary: the sum has {count} terms, of which only the ends are shown.",
            count=count_text(len(entries)),
        )
        sides = [CompoundTerm("+", (entries[0].term, entries[1].term, "…", entries[-1].term))]
    else:
        for entry in entries:
            entry.write(page)
        sides = [compound("+", *(entry.shown for entry in entries))]
    if is_complement:
        sides = [CompoundTerm("-", (1, side)) for side in sides]
    page.equation(name, *sides, value, result=result)
