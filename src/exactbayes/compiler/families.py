"""The tables of normal and text features: stated in lines, or estimated from data."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from exactbayes.compiler.draft import Draft
from exactbayes.compiler.rows import Cell, Condition, read_cell, read_condition
from exactbayes.compiler.sources import DataSource, Family
from exactbayes.compiler.tables import check_cell, covering
from exactbayes.data.statistics import moments_of, word_counts
from exactbayes.errors import IncompleteError, ModelError, Span
from exactbayes.expressions.scope import Scope
from exactbayes.network.conditionals import Conditional, Counted
from exactbayes.network.families import Normal, Words, words_of
from exactbayes.network.variable import Key, Variable
from exactbayes.numbers import Number, is_negative, is_zero, short_text
from exactbayes.syntax.nodes import Call, Comparison, Entries, Name
from exactbayes.syntax.statements import Line
from exactbayes.text import quoted

# Stands among a row's words for its `?`. No word is empty.
_MISSING = ""


class FamilyRow(NamedTuple):
    """One line: a normal's `mean` and its `variance` or `sd`, or the counts of words."""

    variable: Variable
    condition: Condition
    cells: Mapping[str, Cell]
    span: Span


def family_of(line: Line, scope: Scope) -> Variable | None:
    """The normal or text feature whose table a line gives, if it does."""
    match line.target.arguments:
        case (Name(text),) if text in scope.variables and scope.variables[text].family:
            return scope.variables[text]
    return None


def read_family_line(line: Line, variable: Variable, scope: Scope) -> FamilyRow:
    function, value = line.target.function.text, line.value
    condition = read_condition(line.target.given, scope, counts=function == "N")
    cells: dict[str, Cell] = {}
    if variable.is_text and function == "N" and isinstance(value, Entries):
        for word, count in value.entries:
            key = _MISSING if word.is_word("?") else word.text
            if key in cells or (key and words_of(key) != [key]) or not word.text:
                fault = "is listed twice" if key in cells else "is not one word in small letters"
                raise ModelError(f"{quoted(word.text)} {fault}", word.span, "mend or remove it")
            cells[key] = read_cell(count, scope)
        return FamilyRow(variable, condition, cells, line.span)
    match value:
        case Call(Name("normal"), (_, _) as arguments, ()) if (
            not variable.is_text and function == "P"
        ):
            for argument in arguments:
                if isinstance(argument, Comparison) and argument.operator == "=":
                    cells[argument.left.span.text] = read_cell(argument.right, scope)
    if cells.keys() not in ({"mean", "variance"}, {"mean", "sd"}):
        form = (
            "N({} | C=a) = {{word: 3, ...}}"
            if variable.is_text
            else "P({} | C=a) = normal(mean=0, sd=1)"
        )
        hint = f"write {form.format(variable)}{'' if variable.is_text else ', or with variance='}"
        raise ModelError(f"this is no table for a feature `as {variable.family}`", line.span, hint)
    return FamilyRow(variable, condition, cells, line.span)


def stated_normal(draft: Draft, written: Sequence[FamilyRow], parents: Family) -> Normal:
    rows = []
    for row in written:
        spread = row.cells.get("variance") or row.cells["sd"]
        draft.require(partial(_check_spread, spread.span), spread.value)
        variance = spread.value if "variance" in row.cells else spread.value * spread.value
        rows.append((row.condition, (row.cells["mean"].value, variance), row.span))
    variable, span = written[0].variable, written[0].span
    return Normal(variable, parents, span, covering(variable, parents, rows))


def _check_spread(span: Span, spread: Number) -> None:
    if is_zero(spread) or is_negative(spread):
        raise ModelError(
            f"a normal's spread must be positive, and this is {short_text(spread)}", span
        )


def stated_words(
    draft: Draft,
    written: Sequence[FamilyRow],
    parents: Family,
    smoothing: Number,
    tables: Mapping[Variable, Conditional],
) -> Words:
    variable, span = written[0].variable, written[0].span
    cells: dict[Key, dict[str, Cell]] = {}
    for row in written:
        if len(row.condition) < len(parents):
            raise ModelError("every row of counts must have the same conditions", row.span)
        known = cells.setdefault(tuple(min(row.condition[parent]) for parent in parents), {})
        for word, cell in row.cells.items():
            draft.require(partial(check_cell, True, cell.span), cell.value)
            if known.setdefault(word, cell) is not cell:
                raise ModelError(
                    f"the count of {quoted(word)} is given twice", cell.span, "remove one"
                )
    documents: dict[Key, Number] = {}
    if variable.family == "word_set":
        documents = _documents(variable, parents, tables, span)
        for key, known in cells.items():
            if missing := known.get(_MISSING):
                documents[key] -= missing.value
            for cell in (cell for word, cell in known.items() if word):
                draft.require(partial(_check_documents, cell.span), cell.value, documents[key])
    counts = {key: {w: cell.value for w, cell in row.items() if w} for key, row in cells.items()}
    return Words(variable, parents, span, counts, documents, smoothing)


def _documents(
    variable: Variable, parents: Family, tables: Mapping[Variable, Conditional], span: Span
) -> dict[Key, Number]:
    prior = tables.get(parents[0]) if len(parents) == 1 else None
    if not isinstance(prior, Counted) or prior.parents:
        raise IncompleteError(
            f"the counts of {variable} are documents out of a total, which is not given",
            span,
            "give the class's own counts, as in N(C) = {spam: 40, ham: 60}, or use `data`",
        )
    return {(state,): count for state, count in enumerate(prior.counts.get((), ()))}


def _check_documents(span: Span, count: Number, documents: Number) -> None:
    if is_negative(documents - count):
        message = (
            f"{short_text(count)} documents have this word, but there are only"
            f" {short_text(documents)}"
        )
        raise ModelError(message, span, "for `word_set`, count each document once")


def estimated_family(family: Family, source: DataSource, smoothing: Number) -> Conditional:
    parents, variable = family[:-1], family[-1]
    sightings = source.sightings(family)
    if not variable.is_text:
        return Normal.estimated(variable, parents, source.span, moments_of(sightings))
    counts, documents = word_counts(sightings, once=variable.family == "word_set")
    return Words(variable, parents, source.span, counts, documents, smoothing)
