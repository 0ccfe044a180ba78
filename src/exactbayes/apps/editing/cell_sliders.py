"""A slider for each cell of a table. Moving one sets the cell in the chosen query's `where`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from exactbayes.apps.editing import names
from exactbayes.apps.editing.boxes import ChosenModel, Unavailable, attempt
from exactbayes.apps.pictures.graph import rounded_text
from exactbayes.apps.pictures.values import as_float, state_label, value_text
from exactbayes.base import limits
from exactbayes.base.errors import Edit, Span
from exactbayes.base.languages import notation_text
from exactbayes.base.text import printable
from exactbayes.language.syntax.nodes import Literal
from exactbayes.model.chains.folding import folded
from exactbayes.model.derivation import comma_list, words
from exactbayes.model.network.cells import TableCell, has_cells, in_rows
from exactbayes.model.network.variable import Key, Variable, combinations, events, keys
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.terms import joined

# A slider's positions are the hundredths, as in web/page/table.js.
_STEPS = 100
_CLOSING = re.compile(r"(\s*[)）])*")


def table(model: ChosenModel, name: str, seconds: float) -> dict[str, Any] | None:
    """A variable's table, as `rows` of cells that can move, or else as the model's `text`."""
    variable = model.network.variables.get(name)
    note = ""
    if variable and not model.obstacle and _can_move(model, variable):
        if model.asked and model.asked.loops:
            note = words("To move these numbers, choose a question that has no loop.")
        elif combinations([variable, *model.network.parents[variable]]) > limits.SLIDER_CELLS:
            note = words("This table is too large for sliders.")
        else:
            tips: dict[TableCell, list[Number]] = {}
            with suppress(Unavailable):
                tips = attempt(seconds, lambda: dict(_tipping_points(model, variable)))
            with suppress(Unavailable):
                if rows := attempt(seconds, lambda: _rows(model, variable, tips)):
                    return {"rows": rows, "note": _advice(bool(tips)), "reset": words("Reset")}
    if name not in folded(model.analysis.network).variables:
        return None
    return {"rows": [], "note": note, "text": names.described(model.analysis, name)}


def _can_move(model: ChosenModel, variable: Variable) -> bool:
    return variable.size > 1 and has_cells(model.network, variable)


def _advice(has_tips: bool) -> str:
    if has_tips:
        return words("The decision changes at a mark.")
    return words("A slider changes its number for the chosen question only.")


def _rows(
    model: ChosenModel, variable: Variable, tips: dict[TableCell, list[Number]]
) -> list[dict[str, Any]]:
    """The rows that have cases, or none if some cell is not a fraction."""
    bound, settings = in_rows(model.context.network.conditionals[variable]), _settings(model)
    rows = []
    for key in keys(bound.parents):
        cells = []
        for state, value in enumerate(bound.row(key) or ()):
            if not isinstance(value, int | Fraction):
                return []
            cell = TableCell(variable, bound.parents, key, state)
            points = tips.get(cell, [])
            tipping = comma_list(map(value_text, points))
            cells.append(
                {
                    "name": printable(notation_text(str(cell.term))),
                    "label": printable(f"{variable.name}={state_label(variable.states[state])}"),
                    "step": round(value * _STEPS),
                    "text": value_text(value),
                    "rounded": rounded_text(value),
                    "isSet": str(cell.term) in settings,
                    "tips": list(map(as_float, points)),
                    "tipping": tipping and words("tipping point: {values}", values=tipping),
                }
            )
        if cells:
            given = joined(events(bound.parents, key))
            heading = words("given {conditions}", conditions=given) if key else ""
            rows.append({"key": key, "heading": printable(heading), "cells": cells})
    return rows


def _tipping_points(
    model: ChosenModel, variable: Variable
) -> Iterator[tuple[TableCell, list[Number]]]:
    """The values of each cell at which the chosen query's one decision stops being the best."""
    call = next((call for call in model.calls if call.function == "decide"), None)
    if not call:
        return
    from exactbayes.queries.decisions import Decision
    from exactbayes.queries.sensitivity import DecisionSensitivity

    decision = Decision(model.context, call)
    if decision.table.variables:
        return
    decision.table.require_defined()
    for found in DecisionSensitivity(model.context, call, decision).ranges:
        ends = (end for end in found.interval[:2] if isinstance(end, Fraction) and 0 < end < 1)
        points: list[Number] = list(ends)
        if found.cell.variable is variable and points:
            yield found.cell, points
            # Of two states only the first is listed.
            if variable.size == 2:
                yield found.cell._replace(state=1), [1 - point for point in reversed(points)]


def _settings(model: ChosenModel) -> dict[str, Span]:
    """The place of each cell that the query sets, by the cell's notation."""
    if not ((asked := model.asked) and asked.cell_bindings):
        return {}
    # A `derivative` would take its own cell out of the settings.
    plain = asked._replace(expression=Literal(Fraction(1), "1", asked.expression.span))
    settings = model.analysis.compiled.resolve(plain).query.cell_settings
    pairs = zip(settings, asked.cell_bindings, strict=True)
    return {str(term): call.span for (term, _), (call, _) in pairs}


def move(model: ChosenModel, name: str, row: Key, state: int, step: int | None) -> Edit | None:
    """The edit that puts a cell at a slider's `step`, or with no step takes its setting away.

    It replaces any setting in the same row. If no query is chosen, it adds one.
    """
    variable, asked = model.network.variables.get(name), model.asked
    if model.obstacle or not variable or (asked and asked.loops):
        return None
    text = model.analysis.source.text
    cell = TableCell(variable, model.network.parents[variable], row, state)
    setting = "" if step is None else f"{cell.term} = {Decimal(step) / _STEPS}"
    if not asked:
        line = ("" if text.endswith("\n") else "\n") + f"P({variable}) where {setting}"
        return Edit(len(text), len(text), line) if setting else None

    def end_of(span: Span) -> int:
        """An expression's span leaves out any brackets round it."""
        closing = _CLOSING.match(text, span.end)
        return closing.end() if closing else span.end

    starts = [target.span.start for target, _ in asked.bindings]
    ends = [end_of(asked.expression.span), *(end_of(value.span) for _, value in asked.bindings)]
    settings = _settings(model)
    in_row = (str(cell._replace(state=other).term) for other in range(variable.size))
    place = next((starts.index(settings[term].start) for term in in_row if term in settings), None)
    if place is None:
        addition = f", {setting}" if starts else f" where {setting}"
        return Edit(ends[-1], ends[-1], addition) if setting else None
    if setting:
        return Edit(starts[place], ends[place + 1], setting)
    if place + 1 < len(starts):
        return Edit(starts[place], starts[place + 1], "")
    return Edit(ends[place], ends[place + 1], "")
