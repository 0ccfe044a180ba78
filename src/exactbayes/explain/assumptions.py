"""Every independence that an answer uses, whether a model states it or its tables imply it."""

from collections.abc import Sequence

from exactbayes.base.text import listed
from exactbayes.model.derivation import Page
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.network import BoundNetwork, Independence
from exactbayes.model.network.variable import Variable, names

_MOST_ASSUMPTIONS = 8
_LONGEST_DEFINITION = 200


def write_assumed(page: Page, network: BoundNetwork, tables: Sequence[Conditional]) -> None:
    """Write the assumptions that bear on these tables."""
    used, assumptions = {table.variable for table in tables}, network.assumptions
    lines = []
    if assumptions.naive and sum(variable.role == "feature" for variable in used) > 1:
        if used.isdisjoint(assumptions.depends):
            lines.append(f"The features are independent given {network.target} (naive Bayes).")
        else:
            lines.append(f"Unless said below, a feature depends only on {network.target}.")
    for groups, given, _ in assumptions.independences:
        if sum(not used.isdisjoint(group) for group in groups) > 1:
            parts = listed(names(g) if len(g) == 1 else f"({names(g)})" for g in groups)
            condition = f" given {names(given)}" if given else ""
            lines.append(f"{parts} are independent{condition}.")
    for variable, (parents, _) in assumptions.depends.items():
        if variable in used:
            only = f"only on {listed(parents)}" if parents else "on nothing"
            lines.append(f"{variable} depends {only}.")
    lines += _implied(network, tables)
    for line in lines[:_MOST_ASSUMPTIONS]:
        page.remark(line)
    if len(lines) > _MOST_ASSUMPTIONS:
        page.summary("it leaves out more such lines; `factorization()` shows all that is assumed")
    write_definitions(page, tables)


def write_definitions(page: Page, tables: Sequence[Conditional]) -> None:
    definitions = (table for table in tables if isinstance(table, DefinedTable))
    for table in page.first(definitions, _MOST_ASSUMPTIONS // 2, "definition"):
        text = table.text
        if len(text) > _LONGEST_DEFINITION:
            text = text[:_LONGEST_DEFINITION] + "…"
        page.remark(f"By definition, {text}.")


def _implied(network: BoundNetwork, tables: Sequence[Conditional]) -> list[str]:
    """The independence that lies in multiplying tables, where no `assume` states it."""
    naive, independences, depends = network.assumptions
    originals = {table.variable: variable for variable, table in network.stand_ins.items()}
    used = {
        originals.get(t.variable, t.variable) for t in tables if not isinstance(t, DefinedTable)
    }
    earlier: dict[Variable, None] = {}
    unlinked: list[Variable] = []
    lines: list[str] = []
    for variable in network.order:
        if variable not in used:
            continue
        hidden = network.hidden.get(variable, ())
        table = network.conditionals[variable]
        if isinstance(table, DrawnTable) and any(
            network.hidden.get(other) == hidden for other in earlier
        ):
            earlier[variable] = None
            continue
        parents = [*table.parents, *(cause for cause in hidden if cause.role != "link")]
        is_stated = variable in depends or (naive and variable.role == "feature")
        if not is_stated and len(unlinked) == len(earlier) and not parents:
            unlinked.append(variable)
        elif not is_stated and len(lines) <= _MOST_ASSUMPTIONS:
            stated = _stated_apart(variable, independences)
            others = [other for other in earlier if other not in parents and other not in stated]
            if others:
                given = f" given {listed(parents)}" if parents else ""
                lines.append(
                    f"{variable} is taken as independent of {listed(others, most=6)}{given}."
                )
        earlier[variable] = None
    if len(unlinked) > 1:
        stated = _stated_apart(unlinked[-1], independences)
        if not stated.issuperset(unlinked[:-1]):
            lines.insert(0, f"{listed(unlinked, most=6)} are taken as independent.")
    return lines


def _stated_apart(variable: Variable, independences: Sequence[Independence]) -> set[Variable]:
    """The variables that some statement of independence puts in another group than `variable`."""
    others: set[Variable] = set()
    for independence in independences:
        if any(variable in group for group in independence.groups):
            others.update(*(group for group in independence.groups if variable not in group))
    return others
