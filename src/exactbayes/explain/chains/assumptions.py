"""What a model assumes of its endless families, said once for all their steps."""

from collections.abc import Iterable, Sequence

from exactbayes.explain.chains.states import member_term
from exactbayes.model.chains.folds import outputs_of
from exactbayes.model.chains.outputs import ChainOutput, Snapshot
from exactbayes.model.core.expressions import variables_in
from exactbayes.model.derivation import Page, and_series
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.timeline import Series
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.terms import Notation

_MOST_RULES = 8


def write_rules(page: Page, network: Network, tables: Sequence[Conditional]) -> list[Conditional]:
    """Write the rule of each endless family that some tables belong to. Return the other tables."""
    timeline = network.shape.timeline
    assert timeline
    others: list[Conditional] = []
    ruled: dict[Series, None] = {}
    for table in tables:
        if isinstance(table, ChainOutput):
            ruled |= dict.fromkeys(_series_behind(table))
        elif (
            not (place := timeline.place_of(table.variable.name))
            or place[0].family in timeline.time_users
        ):
            others.append(table)
        elif place[1] >= timeline.rule_step:
            ruled[place[0]] = None
    members = [network.variables.get(each.at(timeline.rule_step)) for each in ruled]
    in_order = sorted(filter(None, members), key=network.places.__getitem__)
    for member in page.first(in_order, _MOST_RULES):
        _write_rule(page, network, member)
    if any(_is_late(table) for table in tables):
        page.say(
            "In the long run, each probability is its average over the first n steps, as n grows."
        )
    # With no rule to speak of, the few members that are used are ordinary variables.
    return others if in_order else [table for table in tables if not isinstance(table, ChainOutput)]


def members_behind(variables: Iterable[Variable], network: Network) -> list[Variable]:
    """The members of the first regular step that the chain behind some variables uses."""
    timeline = network.shape.timeline
    assert timeline
    behind = (each for table in outputs_of(variables, network) for each in _series_behind(table))
    return list(filter(None, (network.variables.get(s.at(timeline.rule_step)) for s in behind)))


def _is_late(table: Conditional) -> bool:
    content = table.content if isinstance(table, ChainOutput) else None
    return isinstance(content, Snapshot) and content.is_late


def _series_behind(table: ChainOutput) -> list[Series]:
    timeline, content = table.rule.network.shape.timeline, table.content
    assert timeline
    if isinstance(content, Snapshot):
        part = table.rule.part_for((), [content.series])
    else:
        part = table.rule.part_for(variables_in([content.monitor.expression]))
    return [place[0] for member in part.members if (place := timeline.place_of(member.name))]


def _write_rule(page: Page, network: Network, member: Variable) -> None:
    timeline = network.shape.timeline
    assert timeline

    def term(variable: Variable) -> Notation:
        place = timeline.place_of(variable.name)
        if not place or place[1] < timeline.rule_step - timeline.lookback:
            return variable.term
        return member_term(place[0], place[1] - timeline.rule_step, "t")

    name, first = term(member), timeline.rule_step
    causes = [*network.parents[member], *network.hidden.get(member, ())]
    parents = and_series(list(map(term, causes)))
    if not causes:
        page.say(
            "From t = {first} on, each {member} is independent of all before it, "
            "with the same probabilities.",
            first=first,
            member=name,
        )
    elif isinstance(network.conditionals[member], DefinedTable):
        page.say(
            "From t = {first} on, {member} is the same function of {parents} at every step.",
            first=first,
            member=name,
            parents=parents,
        )
    else:
        page.say(
            "From t = {first} on, {member} depends only on {parents}, alike at every step.",
            first=first,
            member=name,
            parents=parents,
        )
