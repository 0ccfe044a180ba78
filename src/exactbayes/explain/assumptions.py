"""Every independence that an answer uses, whether a model states it or its tables imply it."""

from collections.abc import Sequence

from exactbayes.base.languages import notation_text
from exactbayes.model.derivation import Page, Remark, and_list, comma_list, plural, sentence, words
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.network import BoundNetwork, Independence
from exactbayes.model.network.variable import Variable

_MOST_ASSUMPTIONS = 8
_LONGEST_DEFINITION = 200


def write_assumed(page: Page, network: BoundNetwork, tables: Sequence[Conditional]) -> None:
    """Write the assumptions that bear on these tables."""
    if network.shape.timeline:
        from exactbayes.explain.chains.assumptions import write_rules

        tables = write_rules(page, network, tables)
    used, assumptions = {table.variable for table in tables}, network.assumptions
    lines: list[Remark] = []
    if assumptions.naive and sum(variable.role == "feature" for variable in used) > 1:
        target = str(network.target)
        if used.isdisjoint(assumptions.depends):
            lines.append(
                sentence(
                    "The features are independent given {target} (naive Bayes).", target=target
                )
            )
        else:
            lines.append(
                sentence("Unless said below, a feature depends only on {target}.", target=target)
            )
    for groups, given, _ in assumptions.independences:
        if sum(not used.isdisjoint(group) for group in groups) > 1:
            lines.append(_stated_independence(groups, given))
    for variable, (parents, _) in assumptions.depends.items():
        if variable in used:
            lines.append(_stated_dependence(variable, parents))
    lines += _implied(network, tables)
    for line in lines[:_MOST_ASSUMPTIONS]:
        page.add(line)
    if len(lines) > _MOST_ASSUMPTIONS:
        page.say(
            "This is a summary: it leaves out more such lines; "
            "`factorization()` shows all that is assumed."
        )
    write_definitions(page, tables)


def write_definitions(page: Page, tables: Sequence[Conditional]) -> None:
    definitions = (table for table in tables if isinstance(table, DefinedTable))
    for table in page.first(definitions, _MOST_ASSUMPTIONS // 2, _definitions_left_out):
        text = table.text
        if len(text) > _LONGEST_DEFINITION:
            text = text[:_LONGEST_DEFINITION] + "…"
        wording = words("By definition, {definition}.", definition=notation_text(text))
        page.quote(f"define {table.text}", wording)


def taken_as_independent(
    variable: Variable, others: Sequence[Variable], given: Sequence[Variable]
) -> Remark:
    """The sentence for an independence that the tables imply."""
    name, other_names = str(variable), and_list(others, most=6)
    if given:
        return sentence(
            "{variable} is taken as independent of {others} given {given}.",
            variable=name,
            others=other_names,
            given=and_list(given),
        )
    return sentence(
        "{variable} is taken as independent of {others}.", variable=name, others=other_names
    )


def _stated_independence(groups: Sequence[Sequence[Variable]], given: Sequence[Variable]) -> Remark:
    parts = and_list(
        comma_list(group) if len(group) == 1 else f"({comma_list(group)})" for group in groups
    )
    if given:
        return sentence(
            "{groups} are independent given {given}.", groups=parts, given=comma_list(given)
        )
    return sentence("{groups} are independent.", groups=parts)


def _stated_dependence(variable: Variable, parents: Sequence[Variable]) -> Remark:
    if parents:
        return sentence(
            "{variable} depends only on {parents}.",
            variable=str(variable),
            parents=and_list(parents),
        )
    return sentence("{variable} depends on nothing.", variable=str(variable))


def _implied(network: BoundNetwork, tables: Sequence[Conditional]) -> list[Remark]:
    """The independence that lies in multiplying tables, where no `assume` states it."""
    naive, independences, depends = network.assumptions
    used = {table.variable for table in tables if not isinstance(table, DefinedTable)}
    earlier: dict[Variable, None] = {}
    unlinked: list[Variable] = []
    lines: list[Remark] = []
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
        parents = [*network.parents[variable], *(cause for cause in hidden if cause.role != "link")]
        is_stated = variable in depends or (naive and variable.role == "feature")
        if not is_stated and len(unlinked) == len(earlier) and not parents:
            unlinked.append(variable)
        elif not is_stated and len(lines) <= _MOST_ASSUMPTIONS:
            stated = _stated_apart(variable, independences)
            others = [other for other in earlier if other not in parents and other not in stated]
            if others:
                lines.append(taken_as_independent(variable, others, parents))
        earlier[variable] = None
    if len(unlinked) > 1:
        stated = _stated_apart(unlinked[-1], independences)
        if not stated.issuperset(unlinked[:-1]):
            variables = and_list(unlinked, most=6)
            lines.insert(0, sentence("{variables} are taken as independent.", variables=variables))
    return lines


def _stated_apart(variable: Variable, independences: Sequence[Independence]) -> set[Variable]:
    """The variables that some statement of independence puts in another group than `variable`."""
    others: set[Variable] = set()
    for independence in independences:
        if any(variable in group for group in independence.groups):
            others.update(*(group for group in independence.groups if variable not in group))
    return others


def _definitions_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more definition.",
        "This is a summary: it leaves out {count} more definitions.",
        count,
    )
