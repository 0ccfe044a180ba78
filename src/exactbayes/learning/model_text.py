"""The variables and tables of a network that `fit` made, as .nb text."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from exactbayes.base.errors import DataError
from exactbayes.base.text import name_text, quoted, state_text
from exactbayes.model.features.normal import Normal
from exactbayes.model.features.words import BagOfWords
from exactbayes.model.network.backoff import BackoffTable
from exactbayes.model.network.conditionals import Conditional, CountedTable
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Key, Variable, assignment, names, terms_of
from exactbayes.numbers.arithmetic import Number, number_text
from exactbayes.numbers.terms import probability
from exactbayes.output.network_files.nb import block_text, comment_text, list_text

# The cases in which a variable is missing, for each key of its parents.
MissingCounts = Mapping[Key, int | Fraction]


def declaration(variable: Variable) -> str:
    if variable.kind:
        return f"feature {variable} as {variable.kind}"
    if variable.cuts:
        cuts = ", ".join(variable.cut_texts)
        blank = ', ""' if variable.states[-1] == "" else ""
        return f"feature {variable} in bins({cuts}{blank})"
    return list_text(f"{variable.role} {variable} in {{", map(state_text, variable.states), "}")


def assumptions(network: Network, smoothing: Number) -> Iterator[str]:
    """The statements that give each feature its parents and its smoothing."""
    yield "assume naive"
    yield f"smooth features by {number_text(smoothing)}"
    for variable, table in network.conditionals.items():
        if len(table.parents) > 1:
            yield f"assume {variable} depends on {names(table.parents)}"
        if isinstance(table, BackoffTable):
            steps = (
                f"by {cases} towards {probability([variable.term], terms_of(fewer))}"
                for cases, fewer in table.backoff_steps
            )
            yield f"smooth {variable} {', '.join(steps)}"


def table_texts(network: Network, missing: Mapping[Variable, MissingCounts]) -> Iterator[str]:
    """A paragraph for each table, starting with the prior."""
    prior, *tables = network.conditionals.values()
    assert isinstance(prior, CountedTable)
    yield _prior_text(prior)
    for table in tables:
        yield _feature_text(table, prior, missing[table.variable])


def _prior_text(prior: CountedTable) -> str:
    counts = zip(prior.variable.states, _counts(prior, ()))
    entries = (f"{state_text(state)}: {number_text(count)}" for state, count in counts)
    return list_text(f"N({prior.variable}) = {{", entries, "}")


def _feature_text(table: Conditional, prior: CountedTable, missing: MissingCounts) -> str:
    if isinstance(table, Normal):
        return "\n".join(_normal_lines(table, prior))
    if isinstance(table, BagOfWords):
        return "\n".join(_word_lines(table, missing))
    assert isinstance(table, CountedTable)
    return _counts_text(table, missing)


def _counts(table: CountedTable, key: Key) -> tuple[Number, ...]:
    return table.counts.get(key) or (0,) * table.variable.size


def _counts_text(table: CountedTable, missing: MissingCounts) -> str:
    """A block of counts with the class across the top, unless the feature has other parents."""
    variable, parents = table.variable, table.parents
    labels = [str(variable.fixed(state)) for state in range(variable.size)]
    if len(parents) > 1:
        rows = [
            (assignment(parents, key), list(map(number_text, row)))
            for key, row in table.counts.items()
        ]
        return block_text("counts", labels, rows)
    [target] = parents
    classes = range(target.size)
    by_state = zip(*(_counts(table, (state,)) for state in classes))
    rows = [(label, list(map(number_text, row))) for label, row in zip(labels, by_state)]
    if missing:
        rows.append((f"{variable}=?", [number_text(missing.get((state,), 0)) for state in classes]))
    return block_text("counts", [str(target.fixed(state)) for state in classes], rows)


def _normal_lines(table: Normal, prior: CountedTable) -> Iterator[str]:
    variable = table.variable
    for key, (mean, variance) in table.rows.items():
        row, is_empty = table.row_term(key), key in table.empty_rows
        # The language cannot say that a row is undefined, so only a class with no cases may be.
        if is_empty and _counts(prior, ())[key[0]] != 0:
            hint = f"add cases, or leave {variable} out of `--normal`"
            raise DataError(f"{row} has no variance: it has 0 cases", help=hint)
        if key in table.floored:
            yield comment_text(
                f"{variable} does not vary in this class, so its variance is a floor of "
                f"{number_text(variance)}: the square of its smallest step, over 12."
            )
        remark = "  # a stand-in: this class has no cases" if is_empty else ""
        numbers = f"mean={number_text(mean)}, variance={number_text(variance)}"
        yield f"{row} = normal({numbers}){remark}"


def _word_lines(table: BagOfWords, missing: MissingCounts) -> Iterator[str]:
    [target] = table.parents
    for state in range(target.size):
        words: Mapping[str, Any] = table.counts.get((state,), {})
        by_frequency = sorted(words.items(), key=lambda pair: (-pair[1], pair[0]))
        entries = [f"{_word(word)}: {number_text(count)}" for word, count in by_frequency]
        missing_texts = missing.get((state,), 0)
        opening = f"N({table.variable} | {target.fixed(state)}) = {{"
        if entries:
            yield list_text(opening, entries, "}")
        if missing_texts != 0 or not entries:
            yield f"{opening}?: {number_text(missing_texts)}}}"


def _word(word: str) -> str:
    return name_text(word) if word.isascii() else quoted(word)
