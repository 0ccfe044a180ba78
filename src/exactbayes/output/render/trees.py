"""Where the nodes of a tree diagram go, for every format that draws one."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from exactbayes.model.derivation import Branch
from exactbayes.numbers.terms import Term


class Node(NamedTuple):
    """Rows are those of the leaves. A node stands level with the middle of its own."""

    stage: int
    rows: range
    parent_rows: range
    state: Term
    factor: Term
    is_marked: bool


def middle(rows: range) -> float:
    return (rows[0] + rows[-1]) / 2


def nodes_of(branches: Sequence[Branch], rows: range, stage: int = 0) -> Iterator[Node]:
    if stage == len(branches[0].states):
        return
    for state, group in groupby(rows, lambda row: branches[row].states[stage]):
        own = list(group)
        span, is_marked = range(own[0], own[-1] + 1), any(branches[r].is_marked for r in own)
        yield Node(stage, span, rows, state, branches[own[0]].factors[stage], is_marked)
        yield from nodes_of(branches, span, stage + 1)
