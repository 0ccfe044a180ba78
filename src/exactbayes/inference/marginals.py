"""Every variable's joint with the evidence, with the work shared among them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number

if TYPE_CHECKING:
    from exactbayes.inference.array_elimination import ArrayElimination

# A pass quicker than this, in nanoseconds, is not worth trying to split.
_QUICK = 5e7
# First estimates are rough, so a pass of more work is split unless each half has nearly all of it.
_LONG, _NEARLY_ALL = 20_000_000, 0.95


class _Pass(NamedTuple):
    """Some childless variables, those that a pass for them would serve, and that pass."""

    leaves: Sequence[Variable]
    wanted: list[Variable]
    arrays: "ArrayElimination | None"


def all_marginals(
    engine: Engine, evidence: Evidence
) -> Iterator[tuple[Variable, dict[Key, Number]]]:
    """Each variable's weights, up to a factor. One that arrays cannot serve is left out.

    One pass serves some childless variables and all their ancestors. Taking them all at once keeps
    pruning from dropping anything, so the list is halved wherever that is cheaper.
    """
    parents = engine.network.parents
    inner = {parent for family in parents.values() for parent in family}.difference(evidence.forced)
    done: set[Variable] = set()

    def planned(leaves: Sequence[Variable]) -> _Pass:
        tables = engine.relevant(leaves, evidence)
        wanted = [t.variable for t in tables if t.variable not in done and t.variable.states]
        arrays = engine.on_arrays(engine.elimination(leaves, evidence), wanted) if wanted else None
        return _Pass(leaves, wanted, arrays)

    pending = [planned([variable for variable in engine.network.order if variable not in inner])]
    while pending:
        leaves, wanted, whole = pending.pop()
        if not (whole and (wanted := [variable for variable in wanted if variable not in done])):
            continue
        whole.each = wanted
        if whole.estimate > _QUICK and len(leaves) > 1:
            halves = [planned(leaves[len(leaves) // 2 :]), planned(leaves[: len(leaves) // 2])]
            parts = [(len(served), half) for _, served, half in halves if half]
            is_less = any(served < _NEARLY_ALL * len(wanted) for served, _ in parts)
            most = min(_LONG, engine.max_work) if is_less else engine.max_work
            is_quicker = sum(half.estimate for _, half in parts) < whole.estimate
            if is_quicker or whole.work > most:
                pending += halves
                continue
        if whole.work <= engine.max_work:
            done.update(wanted)
            with engine.watching(whole.work) as advance:
                weights = whole.weights(advance)
            yield from zip(wanted, weights)
