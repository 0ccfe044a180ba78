"""Which members of endless families a piece of syntax names, before it is expanded."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from exactbayes.base.errors import Error, ModelError, Span
from exactbayes.base.text import family_of
from exactbayes.language.expand.indices import Bindings, Indices
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Comprehension, Indexed, Loop, Name, StateRange

# A loop's name is given this value and the next, to see how the steps that are named move with it.
_PROBE = 500


def is_endless(node: object) -> bool:
    """Whether a node is a range, a loop or a family's range with no upper end."""
    if isinstance(node, Loop):
        return is_endless(node.states)
    if isinstance(node, Indexed):
        return any(map(is_endless, node.indices))
    return isinstance(node, StateRange) and node.high is None


def parts_within(node: object) -> Iterator[Any]:
    """A node, and all the nodes within it."""
    if isinstance(node, tuple) and not isinstance(node, Span | nodes.Literal):
        yield node
        if type(node) is not Name:
            for part in node:
                yield from parts_within(part)


def endless_loop(loops: Sequence[Loop]) -> Loop | None:
    """The loop with no upper end among some, if there is one."""
    first, *others = [loop for loop in loops if is_endless(loop)] or [None]
    if others:
        hint = "give one of them an upper end"
        raise ModelError("two of these loops have no upper end", others[0].span, hint)
    return first


def uses_outside_indices(node: object, name: str) -> Span | None:
    """Where a loop's name stands for its number, and not in a member's index, if it does."""
    if type(node) is Name:
        return node.span if node.is_word(name) else None
    if not isinstance(node, tuple) or isinstance(node, Span | nodes.Literal | Indexed):
        return None
    if isinstance(node, Loop) and not node.condition:
        return None  # Its ends show in the members that it names.
    return next(filter(None, (uses_outside_indices(part, name) for part in node)), None)


class Steps(NamedTuple):
    """The steps that something names: `offsets` from a loop's own step, and `fixed` ones.

    If it `is_irregular`, some step moves in another way, as `X[2 * t]` does.
    """

    offsets: frozenset[int]
    fixed: frozenset[int]
    is_irregular: bool = False

    @property
    def lead(self) -> int:
        return max(self.offsets, default=0)

    @property
    def span(self) -> int:
        """How far the earliest step is before the latest."""
        return self.lead - min(self.offsets, default=0)


class StepFinder:
    """Finds the steps that nodes name, in the families whose `axes` it is given."""

    def __init__(self, indices: Indices, axes: Mapping[str, int]) -> None:
        self._indices = indices
        self._axes = axes

    def named(self, node: object, bound: Bindings) -> set[int]:
        """The steps of the members in a node. Endless ranges and loops within it are left out."""
        if isinstance(node, Indexed):
            if node.text not in self._axes or is_endless(node):
                return set()
            lists = (family_of(name)[1] for name in self._indices.names(node, bound))
            texts = (
                each[self._axes[node.text]] for each in lists if len(each) > self._axes[node.text]
            )
            return {int(text) for text in texts if text.lstrip("-").isdecimal()}
        if isinstance(node, Comprehension):
            return (
                set() if endless_loop(node.loops) else self.in_loops(node.body, node.loops, bound)
            )
        if not isinstance(node, tuple) or isinstance(node, Span | nodes.Literal | Name):
            return set()
        return set().union(*(self.named(part, bound) for part in node))

    def in_loops(self, body: object, loops: Sequence[Loop], bound: Bindings) -> set[int]:
        """The steps that a body names in all the iterations of some loops that end."""
        indexing = (p for p in parts_within((body, loops)) if isinstance(p, Indexed | StateRange))
        used = {name.text for part in indexing for name in parts_within(part) if type(name) is Name}
        # A loop over states may be long, and names the same members in each iteration.
        needed = [loop._replace(condition=None) for loop in loops if loop.name.text in used]
        iterations = self._indices.iterations(needed, bound)
        return set().union(*(self.named(body, inner) for inner in iterations))

    def relative(self, body: object, loops: Sequence[Loop], index: str, bound: Bindings) -> Steps:
        """The steps that a body names as `index` runs on, within any other `loops`."""
        others = [loop for loop in loops if loop.name.text != index]
        try:
            now, then = (self.in_loops(body, others, {**bound, index: _PROBE + n}) for n in (0, 1))
        except Error:
            return Steps(frozenset(), frozenset(), is_irregular=True)
        fixed = {step for step in now & then if abs(step - _PROBE) > _PROBE // 2}
        offsets = {step - _PROBE for step in now - fixed}
        is_regular = {step - _PROBE - 1 for step in then - fixed} == offsets
        return Steps(
            frozenset(offsets if is_regular else ()),
            frozenset(fixed if is_regular else ()),
            not is_regular,
        )
