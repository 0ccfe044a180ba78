"""The order of the compiler's passes."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any

from exactbayes.base import limits
from exactbayes.base.errors import ModelError, Note, Span
from exactbayes.language.compiler.copies import add_copies
from exactbayes.language.compiler.counted import estimate, leant, no_prior, of_fit_size, suppliers
from exactbayes.language.compiler.data_use import left_out_notes, refuse_unused
from exactbayes.language.compiler.guarantees import check_assumptions, check_silence
from exactbayes.language.compiler.parents import Structure, find_structure
from exactbayes.language.compiler.sources import CountSource, DataSource, Family, Totals
from exactbayes.language.compiler.stated import complete, own_counts, stated_feature, stated_table
from exactbayes.model.core.model import ResolvedModel, WrittenTables
from exactbayes.model.network.conditionals import (
    Conditional,
    CountedTable,
    TableWithoutPrior,
    UnfinishedTable,
)
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.graph import children_of, reach, with_hidden
from exactbayes.model.network.network import Network
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.model.network.variable import Variable, combinations, names

Sources = Mapping[Variable, Sequence[CountSource]]
Parents = Mapping[Variable, tuple[Family, Span]]


def compile_model(model: ResolvedModel) -> Network:
    """Faults join the model's diagnostics, and whatever they spoil is `UnfinishedTable`."""
    written, smoothing, diagnostics = model.tables, model.smoothing, model.diagnostics
    tables: dict[Variable, Conditional] = dict(written.defined)
    own = written.parents()
    _require_few_cells(written, own)
    found = _own_tables(model, own, tables)
    for cases in model.data:
        counted = [variable for variable in model.variables if variable not in written.defined]
        with diagnostics.building(*counted):
            found.append(DataSource(cases, counted))
    sources: dict[Variable, list[CountSource]] = {}
    for source in found:
        for variable in source.variables:
            sources.setdefault(variable, []).append(source)
    structure = find_structure(model, own, sources)
    families = [(*structure.parents[v], v) for v in model.variables if v not in own]
    priorless = _priorless(structure, sources, written)
    tables |= priorless
    _estimated_tables(model, [own for own in families if own[-1] not in priorless], sources, tables)
    for variable, (leans, span) in model.leans.items():
        with diagnostics.building(variable):
            if not diagnostics.is_spoilt(variable):
                tables[variable] = leant(tables.get(variable), leans, span)
    add_copies(diagnostics, written.copies, tables)
    for variable, rows in written.features.items():
        with diagnostics.building(variable):
            parents = own[variable][0]
            tables[variable] = stated_feature(
                diagnostics, rows, parents, smoothing[variable], tables
            )
    causes = with_hidden(structure.parents, hidden := _hidden_causes(model))
    check_assumptions(
        model, structure._replace(parents={v: tuple(own) for v, own in causes.items()})
    )
    check_silence(model, structure)
    _refuse_events_as_parents(model, structure)
    data = [source for source in found if isinstance(source, DataSource)]
    if not diagnostics.errors:
        refuse_unused(model, data)
    notes = [note for cases in model.data for note in cases.table.notes] + left_out_notes(data)
    return Network(
        (
            UnfinishedTable(v, diagnostics.faulty.get(v) or diagnostics.errors)
            if diagnostics.is_spoilt(v)
            else tables[v]
            for v in model.variables
        ),
        assumptions=model.assumptions,
        by_order=[variable for variable in structure.chained if structure.parents[variable]],
        losses=model.losses,
        parameters=model.parameters,
        requirements=diagnostics.requirements,
        notes=[*diagnostics.notes, *notes, *_chain_order(model, structure, found)],
        data_options=model.data_options,
        hidden=hidden,
        shape=model.shape,
    )


def _refuse_events_as_parents(model: ResolvedModel, structure: Structure) -> None:
    events = [variable for variable in model.variables if variable.role == "event"]
    children = children_of(structure.parents) if events else {}
    for child, parent in reach(events, lambda node: children.get(node, ())).items():
        if child.role not in ("event", "define") and parent.role in ("event", "define"):
            message = f"{child} has a table, so it cannot depend on the event {parent}"
            hint = "make them both variables with tables, or both events"
            model.diagnostics.spoil([child], ModelError(message, structure.spans[child], hint))


def _priorless(
    structure: Structure, sources: Sources, written: WrittenTables
) -> dict[Variable, Conditional]:
    """The parents that nothing gives a table."""
    copied = {copy.original for copy in written.copies.values()}
    roots = (p for own in structure.parents.values() for p in own if not structure.parents[p])
    given = ChainMap[Variable, Any](
        written.rows, written.copies, dict(sources), dict(written.defined)
    )
    return {
        v: TableWithoutPrior(v, [no_prior(v)])
        for v in dict.fromkeys(roots)
        if v not in given and v not in copied
    }


def _hidden_causes(model: ResolvedModel) -> dict[Variable, list[Variable]]:
    written = model.tables
    hidden = {
        v: [table.draw.cause]
        for v, table in written.defined.items()
        if isinstance(table, DrawnTable)
    }
    if priors := {
        p.name: Variable(p.name, (), "param", p.span) for p in model.parameters if p.prior
    }:
        numbers = {
            v: [c.value for row in rows for _, c in row.cells] for v, rows in written.rows.items()
        }
        numbers |= {
            v: [c.value for row in rows for c in row.cells.values()]
            for v, rows in written.features.items()
        }
        for variable in model.variables:
            original, seen = variable, set()
            while original in written.copies and original not in seen:
                seen.add(original)
                original = written.copies[original].original
            own = [*numbers.get(original, ()), model.smoothing[variable]]
            own += [n for n, _ in model.leans[original][0]] if original in model.leans else []
            names = {name for n in own if isinstance(n, DeferredNumber) for name in n.waits_for}
            hidden.setdefault(variable, []).extend(
                cause for name, cause in priors.items() if name in names
            )
    return hidden


def _require_few_cells(written: WrittenTables, own: Parents) -> None:
    """One short line can stand for a large table, and a file for many of them."""
    cells = 0
    for variable, (parents, span) in own.items():
        rows = written.rows.get(variable)
        if variable not in written.defined and not (rows and rows[0].counts):
            cells += min(combinations([*parents, variable]), limits.TABLE_CELLS)
            limits.require(cells, limits.ALL_CELLS, "the tables have {} cells or more in all", span)


def _own_tables(
    model: ResolvedModel, own: Parents, tables: dict[Variable, Conditional]
) -> list[CountSource]:
    """Add the tables that are written out, and return the totals of those that are counts."""
    sources: list[CountSource] = []
    written, smoothing, diagnostics = model.tables, model.smoothing, model.diagnostics
    for margin in written.margins:
        with diagnostics.building(margin.variable, *margin.condition or ()):
            complete(diagnostics, margin)
    for variable, rows in written.rows.items():
        parents, span = own[variable]
        if not rows[0].counts:
            with diagnostics.building(variable):
                tables[variable] = stated_table(diagnostics, rows, parents)
            continue
        # Should these rows fail, whatever waits for their totals has nothing new to report.
        with diagnostics.building(variable, *(p for p in parents if p not in written.rows)):
            counts, totals = own_counts(diagnostics, rows, parents)
            sources.append(Totals(parents, totals, span))
            tables[variable] = of_fit_size(
                CountedTable(variable, parents, span, counts, smoothing[variable])
            )
    return sources


def _estimated_tables(
    model: ResolvedModel,
    families: Sequence[Family],
    sources: Sources,
    tables: dict[Variable, Conditional],
) -> None:
    diagnostics = model.diagnostics
    families = [family for family in families if family[-1] not in diagnostics.faulty]
    wanted: dict[CountSource, list[Family]] = {}
    for family in families:
        for source in suppliers(family, sources.get(family[-1], ())):
            wanted.setdefault(source, []).append(family)
    for source, asked in wanted.items():
        with diagnostics.building(*(family[-1] for family in asked)):
            source.prepare(asked)
    for family in families:
        variable = family[-1]
        with diagnostics.building(variable):
            if variable not in diagnostics.faulty:
                able = sources.get(variable, ())
                tables[variable] = estimate(diagnostics, family, able, model.smoothing[variable])


def _chain_order(
    model: ResolvedModel, structure: Structure, sources: Sequence[CountSource]
) -> list[Note]:
    # The class always comes first, so an arrow from it owes nothing to the declarations' order.
    ordered = [v for v in structure.chained if any(p.role != "class" for p in structure.parents[v])]
    chain = list(dict.fromkeys(m for v in ordered for m in (*structure.parents[v], v)))
    incomplete = {variable for source in sources for variable in source.incomplete}
    if any(variable in incomplete or model.smoothing[variable] != 0 for variable in chain):
        cause = "smoothing" if incomplete.isdisjoint(chain) else "missing cells"
        message = (
            f"with {cause}, the order of the chain rule affects the answers; it is {names(chain)}"
        )
        return [Note(message, ordered[0].span)]
    return []
