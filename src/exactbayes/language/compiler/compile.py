"""The order of the compiler's passes."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any

from exactbayes.base import limits
from exactbayes.base.errors import NOWHERE, ModelError, Note, Span
from exactbayes.language.compiler.copies import add_copies
from exactbayes.language.compiler.counted import (
    backoff_table,
    estimate,
    no_prior,
    no_table,
    size_checked,
    suppliers,
)
from exactbayes.language.compiler.data_use import left_out_notes, refuse_unused
from exactbayes.language.compiler.guarantees import check_assumptions, check_unstated_independence
from exactbayes.language.compiler.parents import Structure, find_structure
from exactbayes.language.compiler.sources import CountSource, DataSource, Family, Totals
from exactbayes.language.compiler.stated import (
    complete,
    stated_feature,
    stated_table,
    waits_for_queries,
    written_counts,
)
from exactbayes.language.resolve.reader import NOTHING_INCLUDED, Included
from exactbayes.model.core.expressions import parameters_in
from exactbayes.model.core.model import ResolvedModel, WrittenTables
from exactbayes.model.network.conditionals import (
    ArrowsAlone,
    Conditional,
    CountedTable,
    DefinedTable,
    TableWithoutPrior,
    UnfinishedTable,
)
from exactbayes.model.network.draws import DrawnTable
from exactbayes.model.network.graph import children_of, reach, with_hidden
from exactbayes.model.network.joint_tables import JointTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.model.network.variable import Variable, combinations, names

Sources = Mapping[Variable, Sequence[CountSource]]
Parents = Mapping[Variable, tuple[Family, Span]]


def compile_model(model: ResolvedModel, included: Included = NOTHING_INCLUDED) -> Network:
    """The network of a resolved model, among whose tables are the `included` ones.

    Faults join the model's diagnostics, and whatever they spoil is `UnfinishedTable`.
    """
    written, smoothing, diagnostics = model.tables, model.smoothing, model.diagnostics
    tables: dict[Variable, Conditional] = dict(written.defined)
    written_parents = written.parents()
    _require_few_cells(written, written_parents)
    all_sources = _add_written_tables(model, written_parents, tables)
    for cases in model.data:
        counted = [variable for variable in model.variables if variable not in written.defined]
        # An included variable keeps its table, but its column can give others a parent.
        given = [v for v in included.tables if v.states and v.role not in ("define", "event")]
        with diagnostics.building(*counted):
            all_sources.append(DataSource(cases, [*given, *counted]))
    sources: dict[Variable, list[CountSource]] = {}
    for source in all_sources:
        for variable in source.variables:
            sources.setdefault(variable, []).append(source)
    numeric_parents = written.numeric_parents()
    for variable, its_parents in included.parents.items():
        if more := its_parents[len(included.tables[variable].parents) :]:
            numeric_parents[variable] = more
    all_parents = dict(written_parents)
    for variable, more in numeric_parents.items():
        finite, span = written_parents.get(variable) or ((), variable.span or NOWHERE)
        all_parents[variable] = (*finite, *more), span
    structure = find_structure(model, all_parents, sources)
    families = [(*structure.parents[v], v) for v in model.variables if v not in all_parents]
    if model.assumptions.depends and not (written_parents or model.data):
        placeholders = _arrows_alone(structure, written)
    else:
        placeholders = _priorless(structure, sources, written)
    tables |= placeholders
    families = [family for family in families if family[-1] not in placeholders]
    _add_estimated_tables(model, families, sources, tables)
    for variable, (backoff_steps, span) in model.backoff_steps.items():
        with diagnostics.building(variable):
            if not diagnostics.is_faulty(variable):
                tables[variable] = backoff_table(tables.get(variable), backoff_steps, span)
    add_copies(diagnostics, written.copies, tables)
    for variable, rows in written.features.items():
        with diagnostics.building(*written.members_of(variable)):
            parents = written_parents[variable][0]
            table = stated_feature(diagnostics, rows, parents, smoothing[variable], tables)
            tables |= {member.variable: member for member in (table, *table.later_members())}
    hidden = _hidden_causes(model, included)
    causes = with_hidden(structure.parents, hidden)
    check_assumptions(
        model,
        structure._replace(parents={v: tuple(its_causes) for v, its_causes in causes.items()}),
    )
    structure.declared.update(included.tables)
    check_unstated_independence(model, structure)
    _refuse_events_as_parents(model, structure)
    data = [source for source in all_sources if isinstance(source, DataSource)]
    if not diagnostics.errors:
        refuse_unused(model, data)
    notes = [note for cases in model.data for note in cases.table.notes] + left_out_notes(data)
    in_joints = [
        v
        for v, table in written.defined.items()
        if isinstance(table, JointTable) and v not in model.assumptions.depends
        if v not in included.tables
    ]
    return Network(
        (
            UnfinishedTable(v, diagnostics.faulty.get(v) or diagnostics.errors)
            if diagnostics.is_faulty(v)
            else tables[v]
            for v in model.variables
        ),
        assumptions=model.assumptions,
        by_order=[
            v for v in (*included.by_order, *structure.chained, *in_joints) if structure.parents[v]
        ],
        losses=model.losses,
        parameters=model.parameters,
        requirements=diagnostics.requirements,
        notes=[*diagnostics.notes, *notes, *_chain_order_notes(model, structure, all_sources)],
        data_options=model.data_options,
        hidden=hidden,
        numeric_parents={
            v: more
            for v, more in numeric_parents.items()
            if structure.parents[v] and not diagnostics.is_faulty(v)
        },
        shape=model.shape,
    )


def _refuse_events_as_parents(model: ResolvedModel, structure: Structure) -> None:
    events = [variable for variable in model.variables if variable.role == "event"]
    children = children_of(structure.parents) if events else {}
    for child, parent in reach(events, lambda node: children.get(node, ())).items():
        if child.role not in ("event", "define") and parent.role in ("event", "define"):
            message = f"{child} has a table, so it cannot depend on the event {parent}"
            hint = "make them both variables with tables, or both events"
            model.diagnostics.record_fault(
                [child], ModelError(message, structure.spans[child], hint)
            )


def _arrows_alone(structure: Structure, written: WrittenTables) -> dict[Variable, Conditional]:
    """A placeholder for each variable, in a model that states its graph and has no table."""
    return {
        v: ArrowsAlone(v, parents, no_table(v, parents, ()))
        for v, parents in structure.parents.items()
        if v not in written.defined
    }


def _priorless(
    structure: Structure, sources: Sources, written: WrittenTables
) -> dict[Variable, Conditional]:
    """A placeholder for each parent that nothing gives a table."""
    copied = {copy.original for copy in written.copies.values()}
    roots = (
        p for parents in structure.parents.values() for p in parents if not structure.parents[p]
    )
    supplied = ChainMap[Variable, Any](
        written.rows, written.features, written.copies, dict(sources), dict(written.defined)
    )
    return {
        v: TableWithoutPrior(v, [no_prior(v)])
        for v in dict.fromkeys(roots)
        if v not in supplied and v not in copied
    }


def _hidden_causes(model: ResolvedModel, included: Included) -> dict[Variable, list[Variable]]:
    """Each variable's causes that are no parents: its draw, and parameters that have priors."""
    written = model.tables
    hidden = {
        v: [table.draw.cause]
        for v, table in written.defined.items()
        if isinstance(table, DrawnTable)
    }
    priors = {p.name: p.prior.variable for p in model.parameters if p.prior}
    if not priors:
        return hidden
    cell_values = {
        variable: [number for row in rows for number in row.numbers]
        for variable, rows in written.rows.items()
    }
    cell_values |= {
        member: [number for row in rows for number in row.numbers]
        for variable, rows in written.features.items()
        for member in written.members_of(variable)
    }
    for variable in model.variables:
        original, seen = variable, set()
        while original in written.copies and original not in seen:
            seen.add(original)
            original = written.copies[original].original
        numbers = [*cell_values.get(original, ()), model.smoothing[variable]]
        if original in model.backoff_steps:
            backoff_steps, _ = model.backoff_steps[original]
            numbers += [weight for weight, _ in backoff_steps]
        deferred = (number for number in numbers if isinstance(number, DeferredNumber))
        parameters = {name for number in deferred for name in number.parameter_names}
        if isinstance(table := written.defined.get(variable), DefinedTable) and table.expression:
            parameters |= parameters_in(table.expression)
        earlier = included.hidden.get(original, ())
        hidden.setdefault(variable, []).extend(
            cause for name, cause in priors.items() if name in parameters or cause in earlier
        )
    for name, prior in priors.items():
        if used := _priors_in_prior(model, name):
            hidden[prior] = [cause for other, cause in priors.items() if other in used]
    return hidden


def _priors_in_prior(model: ResolvedModel, name: str) -> list[str]:
    """The parameters that one parameter's prior depends on."""
    prior = next(parameter.prior for parameter in model.parameters if parameter.name == name)
    numbers = prior.law(()).arguments.values() if prior else ()
    return [
        n
        for number in numbers
        if isinstance(number, DeferredNumber)
        for n in number.parameter_names
    ]


def _require_few_cells(written: WrittenTables, written_parents: Parents) -> None:
    """One short line can stand for a large table, and a file for many of them."""
    cells = 0
    for variable, (parents, span) in written_parents.items():
        rows = written.rows.get(variable)
        if variable not in written.defined and not (rows and rows[0].counts):
            scope = parents if rows and waits_for_queries(rows, parents) else [*parents, variable]
            cells += min(combinations(scope), limits.TABLE_CELLS)
            limits.require(cells, limits.ALL_CELLS, "the tables have {} cells or more in all", span)


def _add_written_tables(
    model: ResolvedModel, written_parents: Parents, tables: dict[Variable, Conditional]
) -> list[CountSource]:
    """Add the tables that are written out, and return the totals of those that are counts."""
    sources: list[CountSource] = []
    written, smoothing, diagnostics = model.tables, model.smoothing, model.diagnostics
    for margin in written.margins:
        with diagnostics.building(margin.variable, *margin.condition or ()):
            complete(diagnostics, margin)
    for variable, rows in written.rows.items():
        parents, span = written_parents[variable]
        if not rows[0].counts:
            with diagnostics.building(variable):
                tables[variable] = stated_table(diagnostics, rows, parents)
            continue
        # Should these rows fail, whatever waits for their totals has nothing new to report.
        with diagnostics.building(variable, *(p for p in parents if p not in written.rows)):
            counts, totals = written_counts(diagnostics, rows, parents)
            sources.append(Totals(parents, totals, span))
            tables[variable] = size_checked(
                CountedTable(variable, parents, span, counts, smoothing[variable])
            )
    return sources


def _add_estimated_tables(
    model: ResolvedModel,
    families: Sequence[Family],
    sources: Sources,
    tables: dict[Variable, Conditional],
) -> None:
    diagnostics = model.diagnostics
    families = [family for family in families if family[-1] not in diagnostics.faulty]
    requests: dict[CountSource, list[Family]] = {}
    for family in families:
        for source in suppliers(family, sources.get(family[-1], ())):
            requests.setdefault(source, []).append(family)
    for source, requested in requests.items():
        with diagnostics.building(*(family[-1] for family in requested)):
            source.prepare(requested)
    for family in families:
        variable = family[-1]
        with diagnostics.building(variable):
            if variable not in diagnostics.faulty:
                candidates = sources.get(variable, ())
                tables[variable] = estimate(
                    diagnostics, family, candidates, model.smoothing[variable]
                )


def _chain_order_notes(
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
