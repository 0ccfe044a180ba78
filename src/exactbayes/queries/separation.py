"""separated: whether the arrows alone make variables independent."""

from collections.abc import Iterator, Sequence

from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.conditionals import ArrowsAlone, TableWithoutPrior, require_finished
from exactbayes.model.network.graph import children_of, open_path, reach
from exactbayes.model.network.variable import Variable
from exactbayes.queries.answers import single
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question

_MOST_STEPS = 100_000


class DSeparation(Question):
    """`separated`: whether the given variables d-separate the others in the graph."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        self.variables = call.subjects.variables
        self.known = call.subjects.known
        every = [*self.variables, *self.known]
        if len(self.variables) < 2 or len(set(every)) < len(every):
            raise self.misuse("`separated` takes two variables or more, and names each once")
        network = context.network
        self.parents = network.causes
        self._children = children_of(self.parents)
        # A variable whose table is still to come may yet get parents.
        tables = (network.conditionals.get(ancestor) for ancestor in self.ancestors(every))
        require_finished(
            table
            for table in tables
            if table and not isinstance(table, TableWithoutPrior | ArrowsAlone)
        )
        self.open_path = open_path(
            self.parents, [[variable] for variable in self.variables], self.known
        )
        self.table = single(not self.open_path)

    def ancestors(self, variables: Sequence[Variable]) -> dict[Variable, Variable]:
        return reach(variables, lambda node: self.parents.get(node, ()))

    def paths(self, start: Variable, end: Variable) -> Iterator[list[Variable] | None]:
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
        return iter([*self.parents.get(node, ()), *self._children.get(node, ())])
