"""A model's tables as facts, with their arrows saying nothing more."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from exactbayes.base.errors import QueryError
from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.facts.cells import Cells, require_fractions
from exactbayes.inference.facts.joints import FeasibleJoints, combined, in_ratio
from exactbayes.inference.facts.knowledge import FactModel
from exactbayes.model.network.conditionals import (
    Conditional,
    DefinedTable,
    TableWithoutPrior,
    Tabular,
    require_finished,
)
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.graph import parents_first
from exactbayes.model.network.variable import Key, Variable, combinations, keys
from exactbayes.numbers.arithmetic import divide

# Fewer observations than this stay apart, so that the working shows their joint table.
_MANY = 4


class _TableFact(NamedTuple):
    """The distribution of some `variables` for each row of the `parents` that has one."""

    variables: tuple[Variable, ...]
    parents: tuple[Variable, ...]
    rows: dict[Key, dict[Key, Any]]


def world_of(
    engine: Engine, sides: Sequence[Evidence], kept: Iterable[Variable]
) -> tuple[FactModel, list[Evidence]]:
    """The joint tables of what some events rest on, and those events in their terms."""
    named = [*kept, *(v for side in sides for piece in side.factors for v in piece.scope)]
    uses = [*named, *(v for side in sides for v in side.allowed)]
    tables = engine.relevant(uses, Evidence())
    require_finished(table for table in tables if not isinstance(table, TableWithoutPrior))
    for table in tables:
        if table.variable.role == "link" or table.variable.kind:
            raise QueryError(
                "`bounds` takes variables that have a list of states, "
                f"and {table.variable} has none"
            )
    used_elsewhere = {*named, *(parent for table in tables for parent in table.parents)}
    # Many observations with the same parents give way to one event, that all of them hold.
    summaries: list[tuple[Variable, list[Tabular], Evidence]] = []
    sides = list(sides)
    for number, side in enumerate(sides):
        others = {v for other in sides if other is not side for v in other.allowed}
        groups: dict[tuple[Variable, ...], list[Tabular]] = {}
        for table in tables:
            if (
                isinstance(table, Tabular)
                and table.variable in side.allowed
                and table.variable not in used_elsewhere
                and table.variable not in others
            ):
                groups.setdefault(table.parents, []).append(table)
        for group in groups.values():
            if len(group) < _MANY:
                continue
            whole = Variable(
                f"{group[0].variable}, …, {group[-1].variable} all as stated", ("yes", "no"), "link"
            )
            summaries.append((whole, group, side))
            gone = {table.variable for table in group}
            tables = [table for table in tables if table.variable not in gone]
            allowed = {v: states for v, states in sides[number].allowed.items() if v not in gone}
            sides[number] = side._replace(allowed=allowed | {whole: frozenset([0])})
    needed = {*uses, *(parent for _, group, _ in summaries for parent in group[0].parents)}
    facts = _without_sources(
        _as_rows(engine, tables),
        needed.union(*(t.parents for t in tables if isinstance(t, DefinedTable))),
    )
    free = [table.variable for table in tables if isinstance(table, TableWithoutPrior)]
    order = engine.network.places
    variables = sorted(
        [*free, *(v for fact in facts for v in fact.variables)], key=order.__getitem__
    )
    cells = Cells([*variables, *(whole for whole, _, _ in summaries)], engine.network.conditionals)
    joints = FeasibleJoints(cells.size)
    for fact in sorted(facts, key=lambda fact: -order[fact.variables[0]]):
        _require_rows(cells, joints, fact)
    for whole, group, side in summaries:
        _require_frechet(cells, joints, whole, group, side)
    return FactModel(cells, joints), sides


def _as_rows(engine: Engine, tables: Sequence[Conditional]) -> list[_TableFact]:
    """Each table as a fact. A draw's members are one fact together."""
    together: dict[object, list[Conditional]] = {}
    for table in tables:
        if not isinstance(table, DefinedTable | TableWithoutPrior):
            source = table.draw if isinstance(table, DrawnTable) else table
            together.setdefault(source, []).append(table)
    facts = []
    for first, *others in together.values():
        variables, parents = tuple(table.variable for table in (first, *others)), first.parents
        engine.require_rows(combinations([*parents, *variables]), "its tables would have {} cells")
        _, weights, scale = engine.run(
            engine.elimination((*parents, *variables), Evidence(forced=parents))
        )
        rows: dict[Key, dict[Key, Any]] = {}
        split, end = len(parents), len(parents) + len(variables)
        for key, weight in weights.items():
            rows.setdefault(key[:split], {})[key[split:end]] = divide(weight, scale)
        require_fractions(p for row in rows.values() for p in row.values())
        facts.append(_TableFact(variables, parents, rows))
    return facts


def _without_sources(facts: Sequence[_TableFact], needed: set[Variable]) -> list[_TableFact]:
    """Sum out each root that is only one table's sole parent: it just fixes that table's margin."""
    by_variable = {fact.variables[0]: fact for fact in facts}
    children = Counter(parent for fact in facts for parent in fact.parents)
    for variable in parents_first({v: fact.parents for v, fact in by_variable.items()})[0]:
        match by_variable.get(variable):
            case _TableFact(variables, (parent,), rows) if (
                children[parent] == 1 and parent not in needed
            ):
                root = by_variable.get(parent)
                prior = root.rows.get((), {}) if root and len(root.variables) == 1 else {}
                if prior and rows.keys() >= prior.keys():
                    margin = combined((p, rows[key]) for key, p in prior.items())  # type: ignore[misc]
                    by_variable[variable] = _TableFact(variables, (), {(): margin})  # type: ignore[dict-item]
                    del by_variable[parent]
    return list(by_variable.values())


def _require_rows(cells: Cells, joints: FeasibleJoints, fact: _TableFact) -> None:
    events = cells.by_key([*fact.parents, *fact.variables])
    for key, row in fact.rows.items():
        base = max(row, key=row.__getitem__)
        unit = events.get(key + base, {})
        if not unit:
            continue
        for state in keys(fact.variables):
            if state != base:
                ratio = Fraction(row.get(state, 0)) / row[base]
                joints.require(in_ratio(events[key + state], unit, ratio))


def _require_frechet(
    cells: Cells, joints: FeasibleJoints, whole: Variable, group: Sequence[Tabular], side: Evidence
) -> None:
    """Constrain `whole`, the event that all of a group's observations hold, by Fréchet's bounds.

    All hold at most as often as the rarest, and fail at most as often as each does, added up.
    """
    parents = group[0].parents
    events = cells.by_key([*parents, whole])
    for key in dict.fromkeys(full_key[:-1] for full_key in events):
        rows = [(table.row(key), side.allowed[table.variable]) for table in group]
        known: list[Any] = [sum(row[state] for state in states) for row, states in rows if row]
        require_fractions(known)
        # An undefined row may be anything, but no state at all can never hold.
        certain = sum(
            len(states) == table.variable.size
            for table, (row, states) in zip(group, rows)
            if not row
        )
        low = max(0, 1 - len(group) + sum(known) + certain)
        high = min([*known, *(len(states) for _, states in rows), 1])
        yes, no = events[*key, 0], events[*key, 1]
        joints.require(combined([(1 - low, yes), (-low, no)]), is_equation=False)
        joints.require(combined([(high - 1, yes), (high, no)]), is_equation=False)
