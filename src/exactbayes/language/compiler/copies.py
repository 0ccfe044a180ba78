"""Tables that are copies of others."""

from collections.abc import Mapping

from exactbayes.base.errors import ModelError, Span, grouped
from exactbayes.model.core.diagnostics import Diagnostics
from exactbayes.model.core.model import Copy
from exactbayes.model.network.backoff import BackoffTable, with_backoff
from exactbayes.model.network.conditionals import Conditional, CountedTable, Row, StatedTable
from exactbayes.model.network.graph import parents_first
from exactbayes.model.network.named_tables import NamedTable
from exactbayes.model.network.variable import Key, Variable


def add_copies(
    diagnostics: Diagnostics, copies: Mapping[Variable, Copy], tables: dict[Variable, Conditional]
) -> None:
    """Add each copied table to `tables`, after the table that it copies."""
    order, cycles = parents_first({variable: [c.original] for variable, c in copies.items()})
    for cycle in cycles:
        message = f"the table of {cycle[0]} is, in the end, a copy of itself"
        diagnostics.record_fault(
            cycle, ModelError(message, copies[cycle[0]].span, "give one table numbers")
        )
    for variable in order:
        if copy := copies.get(variable):
            with diagnostics.building(variable):
                if copy.original in diagnostics.faulty:
                    raise grouped(diagnostics.faulty[copy.original][:1])
                tables[variable] = _copied(copy, tables[copy.original])


def _copied(copy: Copy, original: Conditional) -> Conditional:
    """The original's numbers under new names. Parents pair by name if they can, else in order."""
    if set(copy.original_parents) != set(original.parents):
        raise ModelError(
            f"only a whole table can be copied, and that of {copy.original} is {original}",
            copy.span,
            "copy that table, or put `check` first to compare two answers",
        )
    same = set(copy.parents) == set(copy.original_parents)
    twin = dict(zip(copy.original_parents, copy.original_parents if same else copy.parents))
    parents = tuple(twin[parent] for parent in original.parents)
    moves = [_pairing(old, new, copy.span) for old, new in zip(original.parents, parents)]
    picks = _pairing(copy.variable, copy.original, copy.span)

    def moved_key(key: Key) -> Key:
        return tuple(move[state] for move, state in zip(moves, key))

    def moved(rows: Mapping[Key, Row]) -> dict[Key, Row]:
        return {moved_key(key): tuple(row[i] for i in picks) for key, row in rows.items()}

    if isinstance(original, NamedTable) and copy.variable.states == copy.original.states:
        named = {moved_key(key): row for key, row in original.named.items()}
        return NamedTable(copy.variable, parents, copy.span, moved(original.listed), named)
    if isinstance(original, StatedTable):
        return StatedTable(copy.variable, parents, copy.span, moved(original.rows))
    if isinstance(original, CountedTable):
        plain = CountedTable(
            copy.variable, parents, copy.span, moved(original.counts), original.smoothing
        )
        backoff_steps = original.backoff_steps if isinstance(original, BackoffTable) else ()
        copied = with_backoff(
            plain, [(cases, tuple(map(twin.__getitem__, kept))) for cases, kept in backoff_steps]
        )
        original.has_sole_cases = copied.has_sole_cases = False
        return copied
    hint = f"give {copy.variable} a definition or a table of its own"
    raise ModelError(f"{copy.original} has no table of numbers to copy", copy.span, hint)


def _pairing(one: Variable, other: Variable, span: Span) -> list[int]:
    """For each state of `one`, the position of the same state in `other`."""
    positions = [index for state in one.states if (index := other.find(state)) is not None]
    if not len(set(positions)) == one.size == other.size:
        hint = "a copy pairs states by name, so declare them alike"
        raise ModelError(f"{one} and {other} do not have the same states", span, hint)
    return positions
