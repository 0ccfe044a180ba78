"""The mean of a discounted sum along a run, which may be infinite or not exist."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from exactbayes.inference.chains.budget import Budget
from exactbayes.inference.chains.graphs import closed_classes, components
from exactbayes.inference.chains.systems import LinearSolution, Matrix, SingularError, Vector
from exactbayes.model.network.graph import reach
from exactbayes.numbers.arithmetic import (
    INFINITY,
    Infinity,
    Number,
    UndefinedError,
    is_negative,
    is_zero,
    sign,
    total,
)

# A mean for each node, or None if its positive and its negative part are both infinite.
Totals: TypeAlias = Mapping[int, Number | None]
# What a visit to each node adds, in parts that each have one sign.
Terms: TypeAlias = Mapping[int, Sequence[Number | None]]


def discounted_totals(matrix: Matrix, terms: Terms, discount: Number, budget: Budget) -> Totals:
    """The mean, from each node that has `terms`, of their discounted sum while a run has them."""
    may_diverge = any(is_zero(gap) or is_negative(gap) for gap in (1 - discount, 1 + discount))
    if may_diverge and is_negative(discount):
        return _alternating_totals(matrix, terms, 0 - discount, budget)
    sources: dict[int, list[int]] = {node: [] for node in terms}
    for node in terms if discount != 0 else ():
        for target in matrix[node].keys() & terms.keys():
            sources[target].append(node)
    active = reach([node for node, each in terms.items() if each], sources.__getitem__)
    rows = {node: {t: p for t, p in matrix[node].items() if t in active} for node in active}
    # The nodes from which the positive terms add up to infinity, and those for the negative.
    sides: dict[int, list[int]] = {1: [], -1: []}
    for node in active:
        for term in terms[node]:
            for side in _signs(term) if term is None or isinstance(term, Infinity) else ():
                sides[side].append(node)
    for part in _diverging(matrix, rows, discount, budget) if may_diverge else ():
        ahead = (term for node in reach(part, rows.__getitem__) for term in terms[node])
        for side in {side for term in ahead for side in _signs(term)}:
            sides[side] += part
    means: dict[int, Number | None] = {}
    for side, nodes in sides.items():
        for node in reach(nodes, sources.__getitem__):
            means[node] = None if node in means else side * INFINITY
    finite = _scaled({node: row for node, row in rows.items() if node not in means}, discount)
    constants: dict[int, Vector] = {
        node: {0: total(term for term in terms[node] if term is not None)} for node in finite
    }
    solution = LinearSolution(finite, constants, budget)
    return means | {node: solution[node].get(0, 0) for node in budget.paced(finite)}


def _alternating_totals(matrix: Matrix, terms: Terms, size: Number, budget: Budget) -> Totals:
    """The same for the discount -size, on a chain that has the node ~n for n at odd steps."""
    rows = {node: {~target: p for target, p in row.items()} for node, row in matrix.items()}
    rows |= {~node: dict(row) for node, row in matrix.items()}
    odd = {~n: [None if term is None else 0 - term for term in each] for n, each in terms.items()}
    means = discounted_totals(rows, {**terms, **odd}, size, budget)
    return {node: mean for node, mean in means.items() if node in terms}


def _signs(term: Number | None) -> list[int]:
    if term is None:
        return [1, -1]
    return [side] if (side := sign(term)) else []


def _scaled(rows: Matrix, factor: Number) -> Matrix:
    if factor == 1:
        return rows
    return {node: {target: factor * p for target, p in row.items()} for node, row in rows.items()}


def _diverging(
    matrix: Matrix, rows: Matrix, discount: Number, budget: Budget
) -> Iterator[Sequence[int]]:
    """The classes among `rows` in which a run's discounted time has no finite mean."""
    if is_zero(discount - 1):
        yield from closed_classes({node: matrix[node] for node in rows})
        return
    for part in components(rows):
        scaled = _scaled({node: rows[node] for node in part}, discount)
        try:
            stay = LinearSolution(scaled, {node: {0: 1} for node in part}, budget)
            is_finite = all(sign(stay[node].get(0, 0)) > 0 for node in part)
        except (SingularError, UndefinedError):
            is_finite = False
        if not is_finite:
            yield part
