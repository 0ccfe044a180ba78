"""A probability that lies in one row of one table, such as a named distribution's."""

from collections.abc import Collection

from exactbayes.derivation import MOST_TERMS, Page
from exactbayes.network.conditionals import Tabular
from exactbayes.network.graph import reach
from exactbayes.network.variable import Key
from exactbayes.numbers import total
from exactbayes.terms import Applied, Formed, Term, formed
from exactbayes.text import listed
from exactbayes.working.cases import Entry
from exactbayes.working.sought import Sought, has_one_target


def write_row(page: Page, sought: Sought) -> bool:
    source, fixed, network = sought.inferred.top_source, sought.fixed, sought.network
    if not (sought.is_plain and sought.gives_only(fixed) and source.method.is_whole):
        return False
    target = has_one_target(sought)
    owners = {table.variable: table for table, _ in source.owned if table}
    table = owners.get(target) if target else None
    if not isinstance(table, Tabular) or not fixed.keys() >= set(table.parents):
        return False
    others = [variable for variable in fixed if variable not in table.parents]
    causes = reach(others, lambda node: owners[node].parents if node in owners else ())
    if table.variable in causes or any(map(network.hidden.get, causes)):
        return False
    row = tuple(fixed[parent] for parent in table.parents)
    named = table.distribution(row)
    if named and named.name == "uniform" and not table.parents:
        return False  # Its outcomes are counted.
    page.heading(
        f"{f'The {named.title} distribution' if named else 'From the table'}{sought.suffix}"
    )
    for remark in source.method.remarks:
        page.remark(remark)
    if named:
        page.remark(table.variable.term, " is ", Formed(named.name, named.arguments), ".")
    if others:
        given = f" given {listed(table.parents)}" * bool(table.parents)
        page.remark(f"{target} is taken as independent of {listed(others, most=6)}{given}.")
    for wanted in page.first(sought.wanted, MOST_TERMS, "state"):
        write_sum(page, sought.name(wanted), table, row, [state for (state,) in wanted.keys], True)
    return True


def write_sum(
    page: Page, name: Applied, table: Tabular, row: Key, states: Collection[int], result: bool
) -> None:
    """The probability of some states, or 1 less that of the others if they are fewer."""
    cells = table.row(row)
    assert cells
    value, chosen = total(cells[state] for state in states), set(states)
    others = [state for state in range(len(cells)) if state not in chosen]
    named = table.distribution(row)
    # An endless tail is itself 1 less the rest, unless it is a geometric one.
    is_tail = named and named.is_endless and named.name != "geometric" and len(cells) - 1 in chosen
    is_complement = bool(named and others and (is_tail or len(others) < len(states)))
    entries = [Entry(table, row, state) for state in (others if is_complement else sorted(states))]
    sides: list[Term]
    if len(entries) == 1:
        sides = [entries[0].term] * is_complement + (
            table.worked(row, entries[0].state) or [entries[0].shown]
        )
    elif entries[MOST_TERMS:]:
        page.summary(f"the next sum has {len(entries):,} terms, of which it shows the first")
        entries[0].write(page)
        sides = []
    else:
        for entry in entries:
            entry.write(page)
        sides = [formed("+", *(entry.shown for entry in entries))]
    page.equation(
        name,
        *(Formed("-", (1, own)) if is_complement else own for own in sides),
        value,
        result=result,
    )
