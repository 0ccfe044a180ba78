"""Tables that take their numbers from elsewhere: from shared counts, or from another table."""

from collections.abc import Mapping, Sequence
from functools import partial

from exactbayes.compiler.draft import Draft
from exactbayes.compiler.families import estimated_family
from exactbayes.compiler.rows import Copy
from exactbayes.compiler.sources import CountSource, DataSource, Family
from exactbayes.compiler.tables import require_size, row_to_add
from exactbayes.errors import Error, IncompleteError, ModelError, Span
from exactbayes.network.conditionals import Conditional, Counted, Row, Rows, Stated
from exactbayes.network.variable import (
    Key,
    Variable,
    assignment,
    combinations,
    names,
)
from exactbayes.numbers import Number, is_zero, short_text


def counted_table(
    variable: Variable, parents: Family, counts: Rows, smoothing: Number, span: Span
) -> Counted:
    rows = len(counts) if smoothing == 0 else combinations(parents)
    require_size(variable, rows * variable.size, span)
    return Counted(variable, parents, span, counts, smoothing)


def suppliers(family: Family, sources: Sequence[CountSource]) -> list[CountSource]:
    return [source for source in sources if all(v in source.variables for v in family)]


def estimate(
    draft: Draft, family: Family, sources: Sequence[CountSource], smoothing: Number
) -> Conditional:
    """The table of the family's last variable, from every source that counts all the family."""
    parents, variable = family[:-1], family[-1]
    able = suppliers(family, sources)
    if not able:
        raise _no_table(variable, parents, sources)
    if variable.family:
        if len(able) > 1 or not isinstance(able[0], DataSource):
            raise ModelError(f"two `data` statements hold {variable}", able[-1].span, "remove one")
        return estimated_family(family, able[0], smoothing)
    counts = able[0].counts(family)
    for other in able[1:]:
        theirs = other.counts(family)
        for key in {**counts, **theirs} if theirs != counts else ():
            check = partial(_check_agreement, family, key, able[0].span, other.span)
            draft.require(check, counts.get(key, 0), theirs.get(key, 0))
    require_size(variable, len({key[:-1] for key in counts}) * variable.size, able[0].span)
    rows: dict[Key, list[Number]] = {}
    for key, count in counts.items():
        if key[:-1] not in rows:
            rows[key[:-1]] = [0] * variable.size
        rows[key[:-1]][key[-1]] = count
    table = {key: tuple(row) for key, row in rows.items()}
    return counted_table(variable, parents, table, smoothing, able[0].span)


def _check_agreement(
    family: Family, key: Key, first: Span, second: Span, one: Number, other: Number
) -> None:
    if not is_zero(one - other):
        variable = family[-1]
        # More rows, or a table of its own, may yet settle it.
        raise IncompleteError(
            f"the counts disagree: {assignment(family, key)} has {short_text(other)} cases here, "
            f"but {short_text(one)} elsewhere",
            second,
            f"mend a count, count missing cases with `?`, or give {variable} a table of its own",
            [(first, f"it has {short_text(one)} here")],
        )


def _no_table(variable: Variable, parents: Family, sources: Sequence[CountSource]) -> Error:
    condition = assignment(parents, (0,) * len(parents))
    line = row_to_add(variable, condition)
    reason = f": no counts hold it together with {names(parents)}" if sources else ""
    hint = f"add `{line}`{' and its other rows' if parents else ''}, or give counts or data for it"
    return IncompleteError(f"{variable} has no table{reason}", variable.span, hint)


def copied_table(copy: Copy, original: Conditional) -> Conditional:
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

    def moved(rows: Mapping[Key, Row]) -> dict[Key, Row]:
        return {
            tuple(move[state] for move, state in zip(moves, key)): tuple(row[i] for i in picks)
            for key, row in rows.items()
        }

    if isinstance(original, Stated):
        return Stated(copy.variable, parents, copy.span, moved(original.rows))
    if isinstance(original, Counted):
        return Counted(
            copy.variable, parents, copy.span, moved(original.counts), original.smoothing
        )
    hint = f"give {copy.variable} a definition or a table of its own"
    raise ModelError(f"{copy.original} has no table of numbers to copy", copy.span, hint)


def _pairing(one: Variable, other: Variable, span: Span) -> list[int]:
    """For each state of `one`, the position of the same state in `other`."""
    found = [index for state in one.states if (index := other.find(state)) is not None]
    if not len(set(found)) == one.size == other.size:
        hint = "a copy pairs states by name, so declare them alike"
        raise ModelError(f"{one} and {other} do not have the same states", span, hint)
    return found
