"""Checks that every assumption is true, and that no independence is silent."""

from collections.abc import Iterator, Sequence

from exactbayes.base.errors import Error, IncompleteError, ModelError
from exactbayes.base.text import listed
from exactbayes.language.compiler.parents import Structure
from exactbayes.model.core.model import ResolvedModel
from exactbayes.model.network.graph import open_path, parents_first
from exactbayes.model.network.network import Assumptions, Independence
from exactbayes.model.network.variable import Variable, names


def check_assumptions(model: ResolvedModel, structure: Structure) -> None:
    """Report each assumed independence that an open path in the graph contradicts."""
    for assumption in model.assumptions.independences:
        path = open_path(structure.parents, assumption.groups, assumption.given)
        if path and not any(map(model.diagnostics.is_faulty, path)):
            model.diagnostics.errors.append(_false_assumption(assumption, path, structure))


def _false_assumption(
    assumption: Independence, path: Sequence[Variable], structure: Structure
) -> Error:
    parents, links, heads = structure.parents, [], []
    for one, other in zip(path, path[1:]):  # noqa: RUF007
        if one in parents[other] or other in parents[one]:
            head, tail = (other, one) if one in parents[other] else (one, other)
            links.append(f"{head} depends on {tail}")
        else:
            shared = [
                v
                for v, its_parents in parents.items()
                if one in its_parents and other in its_parents
            ]
            head = next((v for v in shared if v in assumption.given), shared[0])
            links.append(f"{head} depends on both {one} and {other}")
        heads.append(head)
    given = f" given {names(assumption.given)}" if assumption.given else ""
    message = f"{path[0]} and {path[-1]} are not independent{given} here: {listed(links)}"
    if chained := [head for head in heads if head in structure.chained]:
        return ModelError(
            message,
            assumption.quote.span,
            f"the chain rule gave {chained[0]} the parents {names(parents[chained[0]])}, and no "
            "one assumption names all that are to go and is given all the rest: "
            f"add `assume {chained[0]} depends on ...`",
        )
    return ModelError(
        message,
        assumption.quote.span,
        "change or remove the assumption, or change what the tables are conditioned on",
        [(structure.spans.get(head), "a table that joins them is here") for head in heads[:2]],
    )


def check_unstated_independence(model: ResolvedModel, structure: Structure) -> None:
    """Each feature must be joined to the class and to every other, or be assumed independent."""
    diagnostics = model.diagnostics
    sound = [v for v in model.variables if v not in diagnostics.faulty]
    features = [variable for variable in sound if variable.role == "feature"]
    target = next((variable for variable in sound if variable.role == "class"), None)
    silent = dict(_unaccounted(structure, model.assumptions, features, target))
    for feature, other in silent.items():
        if other is target:
            parents = names(structure.parents[feature]) or "nothing"
            message = f"the feature {feature} does not depend on the class {target}"
            hint = (
                f"condition its table on {target}, or add `assume {feature} depends on {parents}`"
            )
            diagnostics.record_fault(
                [feature], IncompleteError(message, structure.spans[feature], hint)
            )
    if pairs := [(feature, other) for feature, other in silent.items() if other is not target]:
        involved = list(dict.fromkeys(variable for pair in pairs for variable in pair))
        diagnostics.record_fault(involved, _silent_features(involved, structure, target))


def _unaccounted(
    structure: Structure,
    assumptions: Assumptions,
    features: Sequence[Variable],
    target: Variable | None,
) -> Iterator[tuple[Variable, Variable]]:
    """Features, each with one variable of which it is independent with no assumption.

    Sets are bit masks, since ten thousand features have fifty million pairs.
    """
    open_features = [feature for feature in features if feature not in structure.declared]
    if not open_features:
        return
    members = [target, *features] if target else list(features)
    bit = {variable: 1 << index for index, variable in enumerate(members)}

    def mask(variables: Sequence[Variable]) -> int:
        return sum(bit.get(variable, 0) for variable in variables)

    accounted = dict(bit)
    ancestors: dict[Variable, int] = {}
    for child in parents_first(structure.parents)[0]:
        ancestors[child] = 0
        for parent in structure.parents[child]:
            ancestors[child] |= ancestors[parent] | bit.get(parent, 0)
            if child in bit and parent in bit:
                accounted[child] |= bit[parent]
                accounted[parent] |= bit[child]
    for groups, _, _ in assumptions.independences:
        named = sum(map(mask, groups))
        for group in groups:
            others = named - mask(group)
            for variable in group:
                accounted[variable] = accounted.get(variable, 0) | others
    # Naming a feature's parents makes it independent, given them, of all but its descendants.
    declared = mask([feature for feature in features if feature in structure.declared])
    everyone = mask(members)
    for feature in open_features:
        if apart := everyone & ~(accounted[feature] | declared & ~ancestors[feature]):
            lowest_bit = apart & -apart
            yield feature, members[lowest_bit.bit_length() - 1]


def _silent_features(
    features: Sequence[Variable], structure: Structure, target: Variable | None
) -> Error:
    first, second = features[:2]
    shared = {structure.parents[feature] for feature in features}
    if len(shared) > 1:
        lines = (
            f"`assume {v} depends on {names(structure.parents[v]) or 'nothing'}`"
            for v in features
            if v not in structure.declared
        )
        hint = f"if that is meant, add {listed(lines, most=5)}"
    else:
        given = f" given {names(structure.parents[first])}" if structure.parents[first] else ""
        lines_to_add = [f"`assume {names(features)} independent{given}`"]
        if shared == {(target,)}:
            if len(features) >= 8:
                lines_to_add.clear()
            lines_to_add.append("`assume naive`")
        hint = f"if that is meant, add {listed(lines_to_add, 'or')}"
    return IncompleteError(
        f"the tables treat {first} and {second} as independent given their parents, "
        "but no assumption says so",
        structure.spans[second],
        hint,
    )
