"""The working of derivative and solve."""

from exactbayes.errors import Error
from exactbayes.network.variable import assignment
from exactbayes.numbers import Symbolic, short_text
from exactbayes.queries.answers import Code, Grid, Solution, Undefined
from exactbayes.queries.derivative import Derivative
from exactbayes.queries.solving import Outcome, Solved, runs, verdict
from exactbayes.syntax.nodes import written
from exactbayes.text import name_text
from exactbayes.working.posteriors import MOST_ROWS
from exactbayes.working.sheet import Sheet


def write_derivative(sheet: Sheet, question: Derivative) -> None:
    table, name = question.table, name_text(question.parameter)
    value = question.context.values[question.parameter]
    for key in sheet.first(list(table.cells), MOST_ROWS, "more row"):
        if isinstance(table.cells[key], Undefined):
            continue
        suffix = f", for {assignment(table.variables, key)}" if key else ""
        sheet.heading(f"As a formula in {name}{suffix}")
        sheet.equation(Code(written(question.expression)), question.formulas.cells[key])
        sheet.heading(f"Its derivative{suffix}")
        sheet.equation(Code(written(question.call)), question.slopes.cells[key])
        if not isinstance(value, Symbolic):
            sheet.heading(f"At {name} = {short_text(value)}{suffix}")
            sheet.equation(Code(written(question.call)), table.cells[key], result=True)


def write_ranges(sheet: Sheet, solved: Solved) -> None:
    table = solved.table
    for key in sheet.first(list(table.cells), MOST_ROWS, "more row"):

        def finding(outcome: Outcome, key: tuple[int, ...] = key) -> str:
            if isinstance(outcome, Error):
                return "the model is not valid"
            words = {True: "it holds", False: "it fails"}
            value = verdict(outcome, key)
            return words[value] if isinstance(value, bool) else "the query is undefined"

        sheet.heading(f"Range by range{f', for {assignment(table.variables, key)}' if key else ''}")
        sheet.remark(
            "The outcome can change only at a root of something that the model or the query "
            "compares. Each root, and each range between two, is tested exactly."
        )
        rows = [
            (Solution(solved.name, (interval,)), text)
            for text, interval in runs(solved.pieces, finding)
        ]
        sheet.add(Grid((Code(name_text(solved.name)), "outcome"), tuple(rows), 1, False))
