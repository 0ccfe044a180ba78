"""Which members of endless families a piece of syntax names, before it is expanded."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeGuard

from exactbayes.base.errors import Error, ModelError, Span
from exactbayes.base.text import family_of
from exactbayes.language.expand.firsts import numeral
from exactbayes.language.expand.indices import Bindings, Indices
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import (
    Comprehension,
    Indexed,
    Loop,
    Name,
    StateRange,
    has_parts,
    parts_within,
)

# A step that stands for any late one. No query may name a step that is half as large.
LATE = 10**40


def is_late(step: int) -> bool:
    """Whether a step is counted from `LATE`."""
    return step > LATE // 2


def is_endless(node: object) -> bool:
    """Whether a node is a range, a loop or a family's range with no upper end."""
    if isinstance(node, Loop):
        return is_endless(node.states)
    if isinstance(node, Indexed):
        return any(map(is_endless, node.indices))
    return isinstance(node, StateRange) and node.high is None


def is_endless_item(node: object) -> TypeGuard[Comprehension]:
    """Whether a node is an argument that an endless loop repeats."""
    return isinstance(node, Comprehension) and any(map(is_endless, node.loops))


def endless_loop(loops: Sequence[Loop]) -> Loop | None:
    """The loop with no upper end among some, if there is one."""
    endless = [loop for loop in loops if is_endless(loop)]
    if len(endless) > 1:
        hint = "give one of them an upper end"
        raise ModelError("two of these loops have no upper end", endless[1].span, hint)
    return endless[0] if endless else None


def ended(states: nodes.StateList | StateRange, last: int) -> StateRange:
    """An endless range, with an upper end."""
    assert isinstance(states, StateRange)
    return states._replace(high=numeral(last, states.span))


def whole_family_error(family: Name | Indexed) -> ModelError:
    return ModelError(
        f"{family.text} has no last member, so it cannot stand for a list of them",
        family.span,
        f"name a member or a range, as in {family.text}[1..10], or write a loop, as in "
        f"count({family.text}[t]=1 for t in 1..)",
    )


def free_names(node: object) -> Iterator[Name]:
    """The unquoted names within a node that none of its own loops binds."""
    if isinstance(node, Name):
        yield from () if node.quoted else (node,)
    elif isinstance(node, Comprehension):
        bound = {loop.name.text for loop in node.loops}
        inner = free_names((node.body, *(loop[1:] for loop in node.loops)))
        yield from (name for name in inner if name.text not in bound)
    elif has_parts(node):
        for part in node:
            yield from free_names(part)


def use_of(node: object, names: Container[str]) -> Span | None:
    """Where one of some names is free in a node, if one is."""
    return next((name.span for name in free_names(node) if name.text in names), None)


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


_IRREGULAR = Steps(frozenset(), frozenset(), is_irregular=True)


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
            axis = self._axes[node.text]
            lists = (family_of(name)[1] for name in self._indices.names(node, bound))
            texts = (indices[axis] for indices in lists if len(indices) > axis)
            return {int(text) for text in texts if text.lstrip("-").isdecimal()}
        if isinstance(node, Comprehension):
            return set() if is_endless_item(node) else self.in_loops(node.body, node.loops, bound)
        parts = node if has_parts(node) else ()
        return set().union(*(self.named(part, bound) for part in parts))

    def in_loops(self, body: object, loops: Sequence[Loop], bound: Bindings) -> set[int]:
        """The steps that a body names in all the iterations of some loops that end."""
        indexing = (p for p in parts_within((body, loops)) if isinstance(p, Indexed | StateRange))
        used = {name.text for part in indexing for name in free_names(part)}
        # A loop over states may be long, and names the same members in each iteration.
        needed = [loop._replace(condition=None) for loop in loops if loop.name.text in used]
        iterations = self._indices.iterations(needed, bound)
        return set().union(*(self.named(body, inner) for inner in iterations))

    def relative(self, body: object, loops: Sequence[Loop], index: str, bound: Bindings) -> Steps:
        """The steps that a body names as `index` runs on, within any other `loops`."""
        others = [loop for loop in loops if loop.name.text != index]
        try:
            now, then = (self.in_loops(body, others, {**bound, index: LATE * n}) for n in (1, 2))
        except Error:
            return _IRREGULAR
        offsets = {step - LATE for step in now if is_late(step)}
        fixed = {step for step in now if not is_late(step)}
        if then != fixed | {2 * LATE + offset for offset in offsets}:
            return _IRREGULAR
        return Steps(frozenset(offsets), frozenset(fixed))

    def use_of_number(self, node: object, moving: set[str]) -> Span | None:
        """Where a node depends on the `moving` indices, other than by counting steps from them."""
        if isinstance(node, Comprehension):
            return self.use_in_loops(node.body, node.loops, moving)
        if isinstance(node, Indexed):
            axis = self._axes.get(node.text)
            uses = (
                _use_beyond_adding(index, moving) if place == axis else use_of(index, moving)
                for place, index in enumerate(node.indices)
            )
        elif has_parts(node):
            uses = (self.use_of_number(part, moving) for part in node)
        else:
            return use_of(node, moving)
        return next(filter(None, uses), None)

    def use_in_loops(self, body: object, loops: Sequence[Loop], moving: set[str]) -> Span | None:
        """Like `use_of_number`, for a body within some loops. An index moves if its range does."""
        for name, states, condition, _ in loops:
            use = use_of(states, moving)
            if use and (is_endless(states) or not use_of(body, {name.text})):
                return use
            if fault := _use_beyond_adding(states, moving):
                return fault
            moving = moving | {name.text} if use else moving - {name.text}
            if fault := use_of(condition, moving):
                return fault
        return self.use_of_number(body, moving)


def _use_beyond_adding(index: object, moving: set[str]) -> Span | None:
    """Where an index does more with the `moving` ones than to add to them, or subtract."""
    match index:
        case Name():
            return None
        case nodes.Chain(("+" | "-", *_), parts) | nodes.Group(parts):
            uses = (_use_beyond_adding(part, moving) for part in parts)
        case StateRange(low, high):
            uses = (_use_beyond_adding(end, moving) for end in (low, high))
        case _:
            return use_of(index, moving)
    return next(filter(None, uses), None)
