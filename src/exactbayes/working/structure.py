"""The working of independent, parameters and factorization."""

from itertools import islice

from exactbayes.network.conditionals import Conditional, Defined
from exactbayes.network.graph import open_path
from exactbayes.network.network import Network
from exactbayes.network.variable import Variable, combinations, names, probability_text
from exactbayes.numbers import product
from exactbayes.queries.answers import Code, Equation, Grid, formed
from exactbayes.queries.conditions import joined_text
from exactbayes.queries.structure import Factorization, Independent, Parameters
from exactbayes.syntax.nodes import one_line
from exactbayes.text import listed
from exactbayes.working.sheet import Sheet

_MOST_VARIABLES = 12
_MOST_CASES = 8


def write_independence(sheet: Sheet, question: Independent) -> None:
    conditions, variables = question.conditions, question.variables
    if not conditions.has_events and all(variable.role != "link" for variable in variables):
        sheet.heading("The arrows")
        path = open_path(
            question.context.network.parents, [[v] for v in variables], conditions.bare
        )
        sheet.remark(
            f"They leave a path open between {path[0]} and {path[-1]}, so the numbers must decide."
            if path
            else "They block every path between these variables, whatever the numbers."
        )
    sheet.heading("The numbers")
    failing = next((case for case in question.cases() if not case.factorizes), None)
    sheet.remark(
        "One joint probability that is not the product of its parts is enough:"
        if failing
        else "Every joint probability is the product of its parts:"
    )
    cases = [failing] if failing else list(islice(question.cases(), _MOST_CASES + 1))
    for case in cases[:_MOST_CASES]:
        given = conditions.text(case.row)
        events = [_event(variable, state) for variable, state in zip(variables, case.key)]
        joint = Code(probability_text(joined_text(events), given))
        parts = formed("*", *(Code(probability_text(event, given)) for event in events))
        if failing:
            sheet.equation(joint, case.joint)
            sheet.equation(parts, formed("*", *case.margins), product(case.margins))
            sheet.add(Equation((case.joint, product(case.margins)), "!="))
        else:
            sheet.equation(joint, case.joint, formed("*", *case.margins), parts)
    if len(cases) > _MOST_CASES:
        sheet.remark(f"This is a summary: it shows the first {_MOST_CASES} cases.")


def _event(variable: Variable, state: int) -> str:
    if variable.role != "link" or not variable.span:
        return variable.fixed(state)
    text, value = f"({one_line(variable.span.text)})", variable.states[state]
    return {"true": text, "false": f"not {text}"}.get(value, f"{text} = {value}")


def write_parameters(sheet: Sheet, question: Parameters) -> None:
    sheet.heading("Free numbers in each table")
    sheet.remark("A row sums to 1, so it has one free number fewer than it has states.")
    rows = [
        (
            Code(str(t)),
            t.free_parameters // combinations(t.parents),
            combinations(t.parents),
            t.free_parameters,
        )
        for t in question.free
    ]
    sheet.add(Grid(("table", "in each row", "rows", "parameters"), tuple(rows[:40]), 1, False))
    if len(rows) > 40:
        sheet.remark(f"This is a summary: it shows 40 of {len(rows):,} tables.")
    sheet.heading("Sum")
    sheet.sum(Code("parameters()"), [row[-1] for row in rows], question.table.cells[()])


def write_factorization(sheet: Sheet, question: Factorization) -> None:
    tables = question.tables[:_MOST_VARIABLES]
    order = [table.variable for table in tables]
    joint = Code(probability_text(names(order)))
    full = [Code(probability_text(str(v), names(order[:i]))) for i, v in enumerate(order)]
    sheet.heading("The chain rule, which always holds")
    if len(question.tables) > len(tables):
        sheet.remark(
            f"This is a summary: it covers the first {len(tables)} "
            f"of {len(question.tables):,} variables."
        )
    sheet.equation(joint, formed("*", *full))
    sheet.heading("What the assumptions remove")
    for index, table in enumerate(tables):
        if dropped := [variable for variable in order[:index] if variable not in table.parents]:
            reason = _reason(question.context.network, table, dropped)
            sheet.remark(f"{table.variable} does not need {listed(map(str, dropped))}: {reason}.")
            sheet.equation(full[index], Code(str(table)))
    if all(len(table.parents) == index for index, table in enumerate(tables)):
        sheet.remark("Nothing: every variable keeps all those before it.")
    sheet.heading("What is left")
    sheet.equation(joint, formed("*", *(Code(str(table)) for table in tables)))


def _reason(network: Network, table: Conditional, dropped: list[Variable]) -> str:
    variable, assumptions = table.variable, network.assumptions
    if isinstance(table, Defined):
        return f"it is defined by {listed(map(str, table.parents)) or 'a constant'} alone"
    spans = [assumptions.depends[variable][1]] if variable in assumptions.depends else []
    spans += [assumptions.naive] if assumptions.naive and variable.role == "feature" else []
    for groups, _, span in assumptions.independences:
        others = {v for group in groups if variable not in group for v in group}
        if any(variable in group for group in groups) and not others.isdisjoint(dropped):
            spans.append(span)
    if spans:
        return one_line(spans[0].text)
    return f"its table is conditioned on {listed(map(str, table.parents)) or 'nothing'}"
