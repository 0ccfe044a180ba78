"""Questions about arrows alone. Nothing here recurses, since chains can be very long."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from exactbayes.model.network.variable import Variable

Parents: TypeAlias = Mapping[Variable, Sequence[Variable]]

T = TypeVar("T")


def reach(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> dict[T, T]:
    """Everything that `neighbours` leads to from `starts`, each with the node that led to it."""
    came_from = {start: start for start in starts}
    queue = list(came_from)
    for node in queue:
        for neighbour in neighbours(node):
            if neighbour not in came_from:
                came_from[neighbour] = node
                queue.append(neighbour)
    return came_from


def children_of(parents: Parents) -> dict[Variable, list[Variable]]:
    children: dict[Variable, list[Variable]] = {variable: [] for variable in parents}
    for child, its_parents in parents.items():
        for parent in its_parents:
            children.setdefault(parent, []).append(child)
    return children


def with_hidden(parents: Parents, hidden: Parents) -> Parents:
    """The graph with the `hidden` causes added as parents. Those may have hidden causes too."""
    if not hidden:
        return parents
    unseen = (*(v for v in hidden if v not in parents), *(c for cs in hidden.values() for c in cs))
    roots: Parents = {cause: tuple(hidden.get(cause, ())) for cause in unseen}
    extended = {child: (*visible, *hidden.get(child, ())) for child, visible in parents.items()}
    return {**roots, **extended}


def parents_first(parents: Parents) -> tuple[list[Variable], list[list[Variable]]]:
    """The variables in their given order but each after its parents, and any cycles.

    In a cycle each variable depends on the next, and the last on the first.
    """
    done: dict[Variable, None] = {}
    cycles = []
    for start in parents:
        if start in done:
            continue
        path = {start: iter(parents[start])}
        while path:
            node = next(reversed(path))
            parent = next(path[node], None)
            if parent is None:
                done[path.popitem()[0]] = None
            elif parent in path:
                walked = list(path)
                cycles.append(walked[walked.index(parent) :])
            elif parent not in done:
                path[parent] = iter(parents.get(parent, ()))
    return list(done), cycles


def open_path(
    parents: Parents, groups: Sequence[Sequence[Variable]], given: Sequence[Variable]
) -> list[Variable] | None:
    """A path that joins two of the groups, or None if `given` d-separates them all."""
    group_of = {variable: index for index, group in enumerate(groups) for variable in group}
    ancestors = reach([*group_of, *given], lambda node: parents.get(node, ()))
    children = children_of({node: parents.get(node, ()) for node in ancestors})
    blocked = set(given)

    def moral_neighbours(node: Variable) -> Iterable[Variable]:
        for member in (node, *children[node]):
            for other in (member, *parents.get(member, ())):
                if other not in blocked:
                    yield other

    seen: set[Variable] = set()
    for start, group in group_of.items():
        if start in seen:
            continue
        came_from = reach([start], moral_neighbours)
        seen.update(came_from)
        for node in came_from:
            if group_of.get(node, group) != group:
                return list(reversed(reach([node], lambda n: [came_from[n]])))  # noqa: B023
    return None
