"""Where the nodes of a tree diagram go, for every format that draws one."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from exactbayes.model.derivation import Branch
from exactbayes.numbers.terms import Term


class Node(NamedTuple):
    """A node of a tree diagram, with the edge that leads to it.

    `rows` are those of its leaves, and it stands level with their middle.
    """

    stage: int
    rows: range
    parent_rows: range
    state: Term
    factor: Term
    is_marked: bool


def middle(rows: range) -> float:
    return (rows[0] + rows[-1]) / 2


def nodes_of(branches: Sequence[Branch], rows: range, stage: int = 0) -> Iterator[Node]:
    """The nodes from `stage` on that lead to these rows, depth first."""
    if stage == len(branches[0].states):
        return
    for state, group in groupby(rows, lambda row: branches[row].states[stage]):
        leaves = list(group)
        span = range(leaves[0], leaves[-1] + 1)
        is_marked = any(branches[row].is_marked for row in leaves)
        yield Node(stage, span, rows, state, branches[leaves[0]].factors[stage], is_marked)
        yield from nodes_of(branches, span, stage + 1)
