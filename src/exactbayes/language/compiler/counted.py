"""Tables that are estimated from counts: their own, or those that they share."""

from collections.abc import Sequence
from functools import partial

from exactbayes.base.errors import Error, IncompleteError, ModelError, Span
from exactbayes.language.compiler.sources import CountSource, DataSource, Family
from exactbayes.language.compiler.stated import row_to_add
from exactbayes.model.core.diagnostics import Diagnostics
from exactbayes.model.features import KINDS
from exactbayes.model.network.backoff import BackoffSteps, BackoffTable
from exactbayes.model.network.conditionals import Conditional, CountedTable, require_size
from exactbayes.model.network.variable import Key, Variable, assignment, combinations, names
from exactbayes.numbers.arithmetic import Number, is_zero, short_text


def size_checked(table: CountedTable) -> CountedTable:
    """The table itself, or an error if it is too large.

    Smoothing gives every row numbers, whether or not it has cases.
    """
    rows = len(table.counts) if table.smoothing == 0 else combinations(table.parents)
    require_size(table.variable, rows * table.variable.size, table.span, len(table.parents))
    return table


def backoff_table(
    table: Conditional | None, backoff_steps: BackoffSteps, span: Span
) -> CountedTable:
    """A counted table that is shrunk towards tables with ever fewer parents."""
    if not isinstance(table, CountedTable):
        raise ModelError(
            "only counts of a variable's own can lean towards another table", span, "remove this"
        )
    parents = table.parents
    for _, kept in backoff_steps:
        if not set(kept) < set(parents):
            hint = f"keep only some of its parents, which by then are {names(parents) or 'none'}"
            raise ModelError(
                f"{table.variable} can lean only towards a table with fewer parents", span, hint
            )
        parents = kept
    require_size(table.variable, table.cells, table.span, len(table.parents))
    return BackoffTable(table, backoff_steps)


def suppliers(family: Family, sources: Sequence[CountSource]) -> list[CountSource]:
    """The sources that count every variable of the family."""
    return [source for source in sources if all(v in source.variables for v in family)]


def estimate(
    diagnostics: Diagnostics, family: Family, sources: Sequence[CountSource], smoothing: Number
) -> Conditional:
    """The table of the family's last variable, from every source that counts all the family."""
    parents, variable = family[:-1], family[-1]
    able = suppliers(family, sources)
    if not able:
        raise no_table(variable, parents, sources)
    if variable.kind:
        if len(able) > 1 or not isinstance(able[0], DataSource):
            raise ModelError(f"two `data` statements hold {variable}", able[-1].span, "remove one")
        return KINDS[variable.kind].fitted(
            variable, parents, able[0].span, able[0].cell_counts(family), smoothing
        )
    counts = able[0].counts(family)
    for other in able[1:]:
        theirs = other.counts(family)
        if theirs == counts:
            continue
        for key in {**counts, **theirs}:
            check = partial(_check_agreement, family, key, able[0].span, other.span)
            diagnostics.require(check, counts.get(key, 0), theirs.get(key, 0))
    return size_checked(
        CountedTable.fitted(variable, parents, able[0].span, counts.items(), smoothing)
    )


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


def no_table(variable: Variable, parents: Family, sources: Sequence[CountSource]) -> Error:
    condition = assignment(parents, (0,) * len(parents))
    line = row_to_add(variable, condition)
    reason = f": no counts hold it together with {names(parents)}" if sources else ""
    others = " and its other rows" if parents else ""
    hint = f"add `{line}`{others}, or give counts or data for it"
    return IncompleteError(f"{variable} has no table{reason}", variable.span, hint)


def no_prior(variable: Variable) -> Error:
    """The error for a parent that has no table."""
    error = no_table(variable, (), ())
    if variable.states:
        error.hints.append(
            f"or fix it right of the bar, as in P(... | {variable.fixed(0)}), which needs none"
        )
    return error
