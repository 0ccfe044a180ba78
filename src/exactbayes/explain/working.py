"""The working of a whole query: that of each question in it, then of the arithmetic on them."""

from collections.abc import Sequence

from exactbayes.base.text import name_text
from exactbayes.explain.answers import ParametersHeading
from exactbayes.explain.questions import writer_of
from exactbayes.explain.questions.summaries import parts_left_out
from exactbayes.model.core.expressions import (
    Expression,
    FlatOperation,
    Operation,
    ParameterValue,
    QuotedExpression,
    evaluate,
    parts_of,
)
from exactbayes.model.core.operators import worked_out
from exactbayes.model.core.queries import Query, QueryCall, sides_of, variables_of
from exactbayes.model.derivation import Equation, Page, Step, and_list, length_in_digits, words
from exactbayes.model.network.graph import reach
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Key, assignment
from exactbayes.numbers.arithmetic import abridged, is_formula, number_text
from exactbayes.numbers.terms import CompoundTerm, Identifier, Term, Undefined
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.evaluator import QueryEvaluator

_DENIAL = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MOST_QUESTIONS = 6
_MOST_ROWS = 12


def page_for(query: Query, network: Network) -> Page:
    """A new page for a query's working, which opens with the values of its parameters."""
    page = Page(query.has_decimals or is_in_decimals(query.body, network))
    _write_moved_cells(page, query, network)
    if values := [f"{name_text(n)} = {number_text(value)}" for n, value in query.values.items()]:
        page.steps.append(ParametersHeading(words("Parameters")))
        page.say("Here {values}.", values=abridged(and_list(values), length_in_digits))
    return page


def _write_moved_cells(page: Page, query: Query, network: Network) -> None:
    varied = [(p.cell, Identifier(p.name)) for p in network.parameters.values() if p.cell]
    if query.cell_settings or varied:
        page.heading(words("Cells that move"))
        for cell, value in (*query.cell_settings, *varied):
            page.add(Equation((cell, value)))
        page.say("When a cell moves, the rest of its row keeps its proportions.")


def is_in_decimals(asked: Expression, network: Network) -> bool:
    """Whether some table that the query depends on was written in decimals."""
    for call in (part for part in parts_of(asked) if isinstance(part, QueryCall)):
        named = list(variables_of(call)) if any(call.subjects) else []
        used = reach(named or network.parents, lambda node: network.parents.get(node, ()))
        if network.shape.timeline:
            from exactbayes.explain.chains.assumptions import members_behind

            used |= {member: member for member in members_behind(used, network)}
        if not network.shape.decimals.isdisjoint(used):
            return True
    return False


def write_questions(page: Page, answers: QueryEvaluator) -> None:
    """Write the working of each call that has been answered."""
    for question in page.first(answers.questions.values(), _MOST_QUESTIONS, parts_left_out):
        if question in answers.outer_questions:
            from exactbayes.explain.questions.inner_queries import write_outer_question

            write_outer_question(page, question)
        else:
            writer_of(question).write(page)


def working_of(query: Query, network: Network, answers: QueryEvaluator) -> list[Step]:
    """The working of each call, and then of the comparison or arithmetic on them."""
    page, asked = page_for(query, network), query.body
    constants = {
        name
        for name, parameter in network.parameters.items()
        if parameter.may_normalise and name not in query.values
    }
    if constants := {name for name in constants if not is_formula(answers.context.values[name])}:
        from exactbayes.explain.continuous.constants import write_constants

        write_constants(page, answers.context.engine, asked, constants)
    write_questions(page, answers)
    if comparison := sides_of(asked.expression):
        page.heading(words("Comparison"))
        _write_comparison(page, answers, answers.table(asked), *comparison)
    elif isinstance(asked.expression, ParameterValue) and asked.expression.name in constants:
        page.equation(
            Identifier(asked.expression.name), answers.table(asked).cells[()], result=True
        )
    elif not isinstance(asked.expression, QueryCall) and id(asked) not in answers.questions:
        # Translators: A heading over the step that combines the values that were found.
        page.heading(words("Arithmetic"))
        _write_values(page, answers, asked)
    return page.steps


def _write_comparison(
    page: Page,
    answers: QueryEvaluator,
    verdicts: AnswerTable,
    left: QuotedExpression,
    sign: str,
    right: QuotedExpression,
) -> None:
    for side in (left, right):
        if id(side) in answers.questions:
            continue
        if (
            isinstance(side.expression, FlatOperation)
            and side.expression.operations[0].operator in "+-*/^"
        ):
            _write_values(page, answers, side)
    for key, holds in page.first(verdicts.cells.items(), _MOST_ROWS):
        if not isinstance(holds, Undefined):
            values = tuple(
                answers.table(side).at(verdicts.variables, key) for side in (left, right)
            )
            page.add(Equation(values, sign if holds else _DENIAL[sign]))


def _write_values(page: Page, answers: QueryEvaluator, written: QuotedExpression) -> None:
    table = answers.table(written)
    for key, value in page.first(table.cells.items(), _MOST_ROWS):
        if isinstance(value, Undefined):
            continue
        if key:
            page.say("For {case}:", case=assignment(table.variables, key))
        filled = [] if isinstance(value, bool) else [_filled(written, answers, table, key)]
        page.equation(written.term, *filled, value, result=True)


def _filled(expression: Expression, answers: QueryEvaluator, table: AnswerTable, key: Key) -> Term:
    """An expression with one row's answers put in, and nothing worked out."""

    def leaf(part: Expression) -> Term:
        if isinstance(part, QuotedExpression) and id(part) not in answers.questions:
            return _filled(part.expression, answers, table, key)
        return answers.table(part).at(table.variables, key)

    return evaluate(expression, leaf, _formed, worked_out)


def _formed(operation: Operation, operands: Sequence[Term]) -> Term:
    operator, first = operation.operator, operands[0]
    if operator == "negative":
        return CompoundTerm("*", (-1, first))
    if isinstance(first, CompoundTerm) and first.operator == operator and operator in "+-*":
        return CompoundTerm(operator, (*first.terms, *operands[1:]))
    return CompoundTerm(operator, tuple(operands))
