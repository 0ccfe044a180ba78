"""The section on what goes with the outcome: the rate and the lift of each label."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby

from exactbayes.apps.pictures.scores import FEW_CASES
from exactbayes.apps.report.groups import GroupedColumn, LabelGroup
from exactbayes.apps.report.markup import (
    Markup,
    amount,
    aside,
    bullets,
    cases_text,
    decimal,
    percent,
    short,
    table,
    tag,
)
from exactbayes.apps.report.study import ModelStudy
from exactbayes.base.text import counted, listed

_OPEN_COLUMNS, _MOST_COLUMNS, _MOST_FINDINGS = 6, 60, 3


def findings(study: ModelStudy, columns: Sequence[GroupedColumn]) -> Iterator[Markup]:
    """For the conclusion: the clearest group of each of the most telling columns."""
    raised = [(c, [g for g in c.groups if g.is_clear and g.lift > 1]) for c in columns]
    lines = [_finding(study, column, groups) for column, groups in raised if groups]
    if not lines:
        yield tag("p", "No group of cases stands out by more than chance could explain.")
    elif study.outcome is None:
        yield tag("p", "These groups stand out, though that does not show a cause.")
    else:
        usual = percent(columns[0].groups[0].usual)
        yield tag(
            "p",
            f"Overall, {usual} of cases have {study.event(study.outcome)}. The rate is higher in "
            "these groups, though that does not show a cause.",
        )
    if lines:
        yield bullets(lines[:_MOST_FINDINGS])
    if leaks := [short(column.name) for column in columns if column.gives_away]:
        warning = (
            f"Check that {listed(leaks, most=4)} would be known in time. A column that gives the "
            "answer away by itself is often recorded after the event."
        )
        yield tag("p", warning, class_="box warning")


def _finding(study: ModelStudy, column: GroupedColumn, groups: Sequence[LabelGroup]) -> Markup:
    group = max(groups, key=lambda group: (group.rate - group.usual) ** 2 * group.cases)
    label = f"has the word “{short(group.label)}”" if column.is_text else f"is {short(group.label)}"
    where = tag("b", f"{short(column.name)} {label}")
    rate = f"{percent(group.rate)} of {cases_text(group.cases)}"
    if study.outcome is None:
        rate += f" are {short(group.state)}"
    return tag("span", where, f": {rate}, {decimal(group.lift, 1)} times the overall rate.")


def section(study: ModelStudy, columns: Sequence[GroupedColumn]) -> Iterator[Markup]:
    if study.outcome is None:
        yield tag("h2", f"What goes with each {short(study.target.name)}")
        rate = "Each group shows the rate of the class that stands out most in it."
    else:
        yield tag("h2", f"What goes with {study.event(study.outcome)}")
        rate = f"The rate is the share of a group's cases that have {study.event(study.outcome)}."
    if not columns:
        yield tag("p", "No column of this table has groups to show.")
        return
    yield tag(
        "p",
        f"{rate} Lift is that rate divided by the overall rate, which the mark on each bar shows: "
        "2 is twice as common, and 0.5 half as common. The most telling columns come first.",
    )
    yield aside(
        "Each column is counted by itself, so two may tell the same story, and changing one need "
        "not change the outcome. Do not read much into a lift with a “?”: its group has under "
        f"{FEW_CASES} cases, or differs by no more than chance could explain among so many groups."
    )
    tables = [_table(study, column) for column in columns[:_MOST_COLUMNS]]
    yield tag("div", *tables[:_OPEN_COLUMNS], class_="columns")
    if rest := tables[_OPEN_COLUMNS:]:
        names = listed((short(c.name) for c in columns[_OPEN_COLUMNS:_MOST_COLUMNS]), most=6)
        summary = tag("summary", f"{counted(len(rest), 'more column')}: {names}")
        yield tag("details", summary, tag("div", *rest, class_="columns"))
    if hidden := len(columns) - len(tables):
        yield aside(f"Not shown: the {counted(hidden, 'least telling column')}.")


def _table(study: ModelStudy, column: GroupedColumn) -> Markup:
    rows = []
    for state, groups in groupby(column.groups, lambda group: group.state):
        if study.outcome is None:
            rows.append([f"Rate of {short(state)}"])
        rows += ([short(g.label), amount(g.cases), _bar(g), _lift(g)] for g in groups)
    kind = "has the word" if column.is_text else "group"
    return table([kind, "cases", "rate", "lift"], rows, short(column.name))


def _lift(group: LabelGroup) -> Markup:
    lift = decimal(group.lift, 2)
    return tag("b", lift) if group.is_clear else tag("span", f"{lift}?", class_="unclear")


def _bar(group: LabelGroup) -> Markup:
    def length(share: Fraction) -> str:
        return f"{decimal(100 * share, 1)}%"

    style = f"--rate:{length(group.rate)};--usual:{length(group.usual)}"
    bar = tag("i", style=style, class_="bar" if group.is_clear else "bar unclear")
    return tag("span", bar, tag("span", percent(group.rate)), class_="rate")
