"""JSON: one object a query, with nothing abridged."""

import json
from typing import Any

from exactbayes.base.text import printable
from exactbayes.explain.answers import Answer
from exactbayes.model.derivation import Equation, Heading, Remark, Step, Tree
from exactbayes.numbers.arithmetic import exact_text, rounded
from exactbayes.numbers.terms import (
    Actions,
    DecimalTerm,
    Phrase,
    PiecewiseFormula,
    Range,
    Solution,
    Undefined,
    Value,
)
from exactbayes.output.render.printer import TextPrinter, decimal
from exactbayes.output.render.style import Style
from exactbayes.queries.answers import NO_STATE


def as_json(answer: Answer, style: Style) -> str:
    # A program must be able to trust `value`, so it is exact in every style.
    printer = TextPrinter(style._replace(exact=True, sympy=True, decimals=False))
    table = answer.table
    rows = []
    for key, value in table.cells.items():
        at = {
            v.name: v.states[state] for v, state in zip(table.variables, key) if state != NO_STATE
        }
        row = {"at": at, "value": _value(value)}
        number = value.value if isinstance(value, DecimalTerm) else value
        if not isinstance(value, bool) and (approximation := decimal(number, style.digits)):
            row["decimal"] = approximation.text
        if isinstance(value, PiecewiseFormula):
            row["pieces"] = [
                {"where": _value(piece.where), "value": _value(piece.value)}
                for piece in value.pieces
            ]
        rows.append(row)
    record: dict[str, Any] = {"query": answer.query.text, "rows": rows}
    if answer.ties:
        record["ties"] = exact_text(answer.ties)
    for name, steps in (("details", answer.details), ("working", answer.working)):
        if steps:
            record[name] = [_step(step, printer) for step in steps]
    # What `printable` escapes lies inside strings, where its escapes are JSON's own.
    return printable(json.dumps(record, ensure_ascii=False))


def _value(value: Value) -> object:
    if isinstance(value, Undefined):
        return None
    if isinstance(value, DecimalTerm):
        return rounded(value.value, 9).text
    if isinstance(value, Actions):
        return list(value.names)
    if isinstance(value, Range):
        return f"Interval({exact_text(value.low)}, {exact_text(value.high)})"
    if isinstance(value, Solution | PiecewiseFormula):
        from exactbayes.numbers.symbolic.printing import sympy_text
        from exactbayes.output.render.sympy_values import sympy_piecewise, sympy_set

        return sympy_text(
            sympy_set(value) if isinstance(value, Solution) else sympy_piecewise(value)
        )
    if isinstance(value, Phrase):
        return value.text
    return value if isinstance(value, bool | str) else exact_text(value)


def _step(step: Step, printer: TextPrinter) -> dict[str, object]:
    match step:
        case Heading(text):
            return {"heading": text}
        case Remark():
            return {"remark": "".join(printer.runs(step))}
        case Tree():
            return _step(step.grid, printer) | {"tree": True}
        case Equation(sides, relation):
            return {"equation": list(map(printer.term, sides)), "relation": relation}
    rows = [list(map(printer.term, row)) for row in step.rows]
    return {"headings": list(map(printer.term, step.headings)), "rows": rows}
