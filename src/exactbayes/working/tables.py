"""A whole model laid out for reading."""

from itertools import islice

from exactbayes.network.conditionals import Conditional, Defined, Tabular
from exactbayes.network.families import Normal, Words
from exactbayes.network.variable import keys
from exactbayes.queries.answers import Answer, Code, Grid, Term, single
from exactbayes.queries.context import Context
from exactbayes.syntax.nodes import one_line
from exactbayes.text import counted, state_text
from exactbayes.working.sheet import Sheet

_MOST_TABLES = 30
_MOST_ROWS = 16
_MOST_STATES = 12


def overview(context: Context) -> Answer:
    tables = [context.network.conditionals[variable] for variable in context.network.order]
    sheet = Sheet()
    for table in sheet.first(tables, _MOST_TABLES, "more table"):
        sheet.heading(str(table))
        _write_table(sheet, table)
    shown = " ".join(map(str, tables[:_MOST_TABLES])) + " …" * (len(tables) > _MOST_TABLES)
    return Answer("factorization()", single(shown), details=tuple(sheet.steps))


def _write_table(sheet: Sheet, table: Conditional) -> None:
    variable = table.variable
    if isinstance(table, Defined) and table.span:
        sheet.remark(one_line(table.span.text))
    elif isinstance(table, Words):
        sheet.remark(f"{variable} has a vocabulary of {counted(len(table.vocabulary), 'word')}.")
    elif isinstance(table, Tabular | Normal):
        states = range(min(variable.size, _MOST_STATES))
        headings: list[Term] = [Code(variable.fixed(state)) for state in states] or [
            "mean",
            "variance",
        ]
        rows = []
        for key in islice(keys(table.parents), _MOST_ROWS):
            cells = table.rows[key] if isinstance(table, Normal) else table.row(key)
            labels = (Code(state_text(parent.states[s])) for parent, s in zip(table.parents, key))
            rows.append((*labels, *(cells or ["undefined"] * len(headings))[: len(headings)]))
        sheet.add(
            Grid(
                (*(Code(str(p)) for p in table.parents), *headings),
                tuple(rows),
                len(table.parents),
                False,
            )
        )
        if table.cells > len(rows) * len(headings):
            sheet.remark(f"This is a summary: {table} has {table.cells:,} cells.")
    else:
        sheet.remark(f"{variable} is a noisy-max of {counted(len(table.parents), 'parent')}.")
