"""separated: whether the arrows alone make variables independent."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, pairwise

from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import Page
from exactbayes.model.network.conditionals import TableWithoutPrior, require_finished
from exactbayes.model.network.graph import children_of, open_path, reach
from exactbayes.model.network.variable import Variable
from exactbayes.queries.answers import single
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question

_MOST_PATHS = 12
_MOST_STEPS = 100_000
_MOST_SHOWN = 12


class DSeparation(Question):
    """`separated`: whether the given variables d-separate the others in the graph."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.variables: Sequence[Variable] = call.subjects[0]
        self.known: Sequence[Variable] = call.subjects[1]
        every = [*self.variables, *self.known]
        if len(self.variables) < 2 or len(set(every)) < len(every):
            raise self.misuse("`separated` takes two variables or more, and names each once")
        network = context.network
        self._parents = network.causes
        self._children = children_of(self._parents)
        # A variable whose table is still to come may yet get parents.
        tables = (network.conditionals.get(ancestor) for ancestor in self._ancestors(every))
        require_finished(
            table for table in tables if table and not isinstance(table, TableWithoutPrior)
        )
        self._open = open_path(
            self._parents, [[variable] for variable in self.variables], self.known
        )
        self.table = single(not self._open)

    def _ancestors(self, variables: Sequence[Variable]) -> dict[Variable, Variable]:
        return reach(variables, lambda node: self._parents.get(node, ()))

    def _paths(self, start: Variable, end: Variable) -> Iterator[list[Variable] | None]:
        """Every path, whichever way its arrows point; then None if there may be more."""
        path = {start: self._neighbours(start)}
        for _ in range(_MOST_STEPS):
            if not path:
                return
            node = next(path[next(reversed(path))], None)
            if node is None:
                path.popitem()
            elif node is end:
                yield [*path, end]
            elif node not in path:
                path[node] = self._neighbours(node)
        yield None

    def _neighbours(self, node: Variable) -> Iterator[Variable]:
        return iter([*self._parents.get(node, ()), *self._children.get(node, ())])

    def derive(self, page: Page) -> None:
        opened = self._ancestors(self.known)
        for start, end in page.first(combinations(self.variables, 2), noun="pair"):
            page.heading(f"Paths between {start} and {end}")
            paths = list(islice(self._paths(start, end), _MOST_PATHS + 1))
            for path in filter(None, paths[:_MOST_PATHS]):
                page.remark(f"{self._drawn(path)}: {self._verdict(path, opened)}.")
            if not paths:
                page.remark(f"No path joins {start} and {end}.")
            elif len(paths) > _MOST_PATHS or None in paths:
                page.summary("there may be more paths than are shown")
        page.heading("Verdict")
        if self._open:
            page.remark(f"A path between {self._open[0]} and {self._open[-1]} is open.")
        else:
            page.remark("No path is open.")

    def _drawn(self, path: Sequence[Variable]) -> str:
        steps = [f"{'←' if b in self._parents[a] else '→'} {b}" for a, b in pairwise(path)]
        if len(steps) > _MOST_SHOWN:
            steps = [*steps[:4], "…", *steps[-4:]]
        return " ".join([str(path[0]), *steps])

    def _verdict(self, path: Sequence[Variable], opened: dict[Variable, Variable]) -> str:
        """Why a path is blocked or open. `opened` is the given variables and their ancestors."""
        reasons = []
        for before, node, after in zip(path, path[1:], path[2:]):
            is_collider = {before, after} <= set(self._parents[node])
            if not is_collider:
                if node in self.known:
                    return f"blocked at {node}, which is given"
            elif node not in opened:
                return f"blocked at the collider {node}, since neither it nor a descendant is given"
            else:
                reasons.append(
                    f"the collider {node} "
                    f"{'is' if node in self.known else 'has a descendant that is'} given"
                )
        return ", since ".join(["open", *reasons[:1]])
