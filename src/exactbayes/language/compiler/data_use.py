"""What a model must be told about the use that it makes of its `data`."""

from collections.abc import Iterable

from exactbayes.base.errors import IncompleteError, ModelError, Note
from exactbayes.base.text import listed, name_text
from exactbayes.language.compiler.sources import DataSource
from exactbayes.model.core.model import ResolvedModel
from exactbayes.model.network.variable import terms_of
from exactbayes.numbers.arithmetic import Number, number_text
from exactbayes.numbers.terms import probability

_MOST_TABLES = 6


def refuse_unused(model: ResolvedModel, sources: Iterable[DataSource]) -> None:
    """Data must supply a table, or at least the states of a variable."""
    for source in sources:
        if source.left_out or not model.states_from_data.isdisjoint(source.variables):
            continue
        message = "this data gives no table anything"
        if source.variables:
            stated = listed(source.variables, "or")
            hint = f"remove it, or remove the table that is stated for {stated}"
            error = ModelError(f"{message}: a variable's own table comes first", source.span, hint)
        else:
            columns = listed(map(name_text, source.columns), "or", _MOST_TABLES)
            hint = f"remove it, or declare a variable for one of its columns: {columns}"
            error = IncompleteError(message, source.span, hint)
        model.diagnostics.errors.append(error)


def left_out_notes(sources: Iterable[DataSource]) -> list[Note]:
    """A note for each source whose missing cells keep some cases out of its tables."""
    notes = []
    for source in sources:
        tables: dict[tuple[Number, Number], list[object]] = {}
        for (*parents, variable), counts in source.left_out.items():
            lost, _ = counts
            if lost != 0:
                tables.setdefault(counts, []).append(
                    probability([variable.term], terms_of(parents))
                )
        parts = [
            f"{number_text(lost)} of {number_text(cases)} cases out of {listed(names, most=3)}"
            for (lost, cases), names in tables.items()
        ]
        if len(parts) > _MOST_TABLES:
            parts[_MOST_TABLES:] = ["some out of more tables"]
        if parts:
            notes.append(Note(f"missing cells leave {'; '.join(parts)}", source.span))
    return notes
