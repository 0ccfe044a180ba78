"""The conditions of a query with a `for`, expanded once for all the turns that have them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from exactbayes.base.errors import Error, Span
from exactbayes.language.expand.substitution import Substitution
from exactbayes.language.syntax.nodes import Comprehension, Expression, Name


class RepeatedConditions:
    """Gives the very same nodes for a condition in each turn, if it names none of the `loops`.

    Of `X[i]=1 for i in 1..t`, that holds for each `X[i]=1`. What a later pass has made of such a
    node may be kept in `resolved`, which has a key for the identity of each.
    """

    def __init__(self, loops: Collection[str], outside: Substitution) -> None:
        """`outside` is the substitution outside the loops."""
        self._loops = loops
        self._outside = outside
        self.resolved: dict[int, Any] = {}
        # For each condition as it is written, by identity: its nodes for each value of its own
        # loops, or None if it differs from turn to turn.
        self._expansions: dict[int, dict[object, Sequence[Expression]] | None] = {}

    def spliced(self, items: Sequence[Any], turn: Substitution) -> tuple[Expression, ...]:
        """The same as `turn.spliced(items)`, but that its spans name no turn."""
        expanded: list[Expression] = []
        for item in items:
            try:
                expanded += self._expanded(item, turn)
            except Error:
                expanded += turn.spliced([item])  # Any error is to name the turn.
        turn.shaping.update(self._outside.shaping)
        return tuple(expanded)

    def _expanded(self, item: Any, turn: Substitution) -> Sequence[Expression]:
        body = item.body if isinstance(item, Comprehension) else item
        if id(item) not in self._expansions:
            varies = any(word in self._loops for word in words_in(body))
            self._expansions[id(item)] = None if varies else {}
        if (known := self._expansions[id(item)]) is None:
            return turn.spliced([item])
        if body is item:
            return known.get(()) or self._kept(known, (), self._outside, body)
        names = [loop.name.text for loop in item.loops]
        expanded: list[Expression] = []
        for values in turn.indices.loop_values(item.loops, turn.bound):
            if not (nodes := known.get(values)):
                bound = dict(zip(names, values))
                inner = Substitution(turn.indices, turn.families, bound, item.span.source)
                nodes = self._kept(known, values, inner, body)
            expanded += nodes
        return expanded

    def _kept(
        self,
        known: dict[object, Sequence[Expression]],
        key: object,
        substitution: Substitution,
        body: Expression,
    ) -> Sequence[Expression]:
        known[key] = nodes = substitution.spliced([body])
        self.resolved.update(dict.fromkeys(map(id, nodes)))
        self._outside.shaping.update(substitution.shaping)
        return nodes


def words_in(node: object) -> Iterator[str]:
    """Every name in a node, even in its indices."""
    if isinstance(node, Name):
        yield node.text
    elif isinstance(node, tuple) and not isinstance(node, Span):
        for part in node:
            yield from words_in(part)
