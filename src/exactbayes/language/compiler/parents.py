"""Finds each variable's parents, by the three rules of the language."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import Error, IncompleteError, ModelError, Span
from exactbayes.base.text import listed
from exactbayes.language.compiler.sources import CountSource, Family
from exactbayes.model.core.diagnostics import Diagnostics
from exactbayes.model.core.model import ResolvedModel
from exactbayes.model.network.graph import children_of, parents_first, reach
from exactbayes.model.network.network import Assumptions
from exactbayes.model.network.variable import Variable, names


class Structure(NamedTuple):
    """The graph: each variable's parents, and where they are given.

    `declared` have parents by assumption, and `chained` by the chain rule, in its order.
    """

    parents: dict[Variable, Family]
    spans: dict[Variable, Span | None]
    declared: set[Variable]
    chained: list[Variable]


def find_structure(
    model: ResolvedModel,
    written_parents: Mapping[Variable, tuple[Family, Span]],
    sources: Mapping[Variable, Sequence[CountSource]],
) -> Structure:
    """Each variable's parents: from its written table, an assumption, or else the chain rule.

    `written_parents` holds what each written table is conditioned on, and where it is written.
    """
    variables, assumptions, diagnostics = model.variables, model.assumptions, model.diagnostics
    target = next((variable for variable in variables if variable.role == "class"), None)
    structure = Structure({}, {v: v.span for v in variables}, set(), [])
    for variable in variables:
        assumed: tuple[Family, Span] | None = None
        if depends := assumptions.depends.get(variable):
            assumed = depends[0], depends[1].span
        elif assumptions.naive and target and variable.role == "feature":
            assumed = (target,), assumptions.naive.span
        if assumed:
            structure.declared.add(variable)
        written = written_parents.get(variable)
        if rule := written or assumed:
            structure.parents[variable], structure.spans[variable] = rule
        if assumed and written and set(assumed[0]) != set(written[0]):
            diagnostics.record_fault([variable], _disagreement(variable, assumed, written))
    # The class comes first, variables with a `kind` last, and written tables before the rest.
    order = sorted(
        variables, key=lambda v: (v is not target, bool(v.kind), v not in written_parents)
    )
    rank = {variable: index for index, variable in enumerate(order)}
    children = children_of(structure.parents)

    def is_earlier(other: Variable, variable: Variable, descendants: Container[Variable]) -> bool:
        return rank[other] < rank[variable] and not (other in descendants or other.kind)

    for variable in order:
        if variable in structure.parents:
            continue
        structure.parents[variable] = ()
        with diagnostics.building(variable):
            descendants = reach([variable], lambda node: children.get(node, ()))
            choices = [
                ([v for v in source.variables if is_earlier(v, variable, descendants)], source)
                for source in sources.get(variable, ())
            ]
            earlier = sorted(_widest(variable, choices), key=rank.__getitem__)
            structure.parents[variable] = _chain_rule_parents(variable, earlier, assumptions)
            structure.chained.append(variable)
            for parent in structure.parents[variable]:
                children.setdefault(parent, []).append(variable)
    _break_cycles(diagnostics, structure)
    return structure


def _widest(
    variable: Variable, choices: Sequence[tuple[list[Variable], CountSource]]
) -> list[Variable]:
    """The longest list of earlier variables in any source, which must hold all the others."""
    if not choices:
        return []
    widest, source = max(choices, key=lambda choice: len(choice[0]))
    for earlier, other in choices:
        if other is not source and not set(earlier) <= set(widest):
            raise ModelError(
                f"{variable} is counted with {names(widest)} in one place and with "
                f"{names(earlier)} in another, so its parents are not clear",
                other.span,
                f"add `assume {variable} depends on ...`",
                [(source.span, "the other is here")],
            )
    return widest


def _chain_rule_parents(
    variable: Variable, earlier: Sequence[Variable], assumptions: Assumptions
) -> Family:
    """The chain rule's parents, less those that one assumption of independence removes."""
    kept, candidates = tuple(earlier), set(earlier)
    for groups, given, _ in assumptions.independences:
        if len(given) < len(kept) and candidates.issuperset(given):
            its_group = next((group for group in groups if variable in group), None)
            others = {v for group in groups if group is not its_group for v in group}
            if its_group and others.issuperset(candidates.difference(given)):
                kept = tuple(parent for parent in earlier if parent in given)
    limits.require(
        len(kept),
        limits.PARENTS,
        "with no assumption, the chain rule gives a variable {} parents or more",
        variable.span,
        "add `assume naive`, or name parents with `depends on`",
    )
    return kept


def _disagreement(
    variable: Variable, assumed: tuple[Family, Span], written: tuple[Family, Span]
) -> Error:
    assumed_names, written_names = names(assumed[0]) or "nothing", names(written[0]) or "nothing"
    more_rows_may_come = written[0] and set(written[0]) < set(assumed[0])
    error_type = IncompleteError if more_rows_may_come else ModelError
    return error_type(
        f"the table of {variable} is conditioned on {written_names}, "
        f"but it is assumed to depend on {assumed_names}",
        written[1],
        f"condition it on {assumed_names}, or write `assume {variable} depends on {written_names}`",
        [(assumed[1], "the assumption is here")],
    )


def _break_cycles(diagnostics: Diagnostics, structure: Structure) -> None:
    """Report each cycle, and leave its variables with no parents."""
    broken: set[Variable] = set()
    for cycle in parents_first(structure.parents)[1]:
        if broken.isdisjoint(cycle):
            arrows = [f"{a} depends on {b}" for a, b in zip(cycle, [*cycle[1:], cycle[0]])]
            error = ModelError(
                f"these arrows make a cycle: {listed(arrows)}",
                structure.spans[cycle[0]],
                "give the tables in one direction only; a query finds the other by Bayes' theorem",
                [(structure.spans[v], f"{v} gets its parents here") for v in cycle[1:4]],
            )
            diagnostics.record_fault(cycle, error)
        broken.update(cycle)
    structure.parents.update(dict.fromkeys(broken, ()))
