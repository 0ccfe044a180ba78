"""The working of a whole query."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from exactbayes.errors import Error, QueryError, Span
from exactbayes.expressions.arithmetic import ARITHMETIC, Evaluator
from exactbayes.inference.kernel import picker
from exactbayes.network.variable import Key, assignment
from exactbayes.numbers import short_text
from exactbayes.queries.answers import Code, Equation, Formed, Step, Table, Term, Undefined
from exactbayes.queries.ask import Asked
from exactbayes.queries.assignments import MostProbable
from exactbayes.queries.decisions import BayesRisk, Decision
from exactbayes.queries.evaluator import Answers
from exactbayes.queries.moments import Moment
from exactbayes.queries.probability import LikelihoodRatio, Odds, Probability
from exactbayes.queries.question import Question
from exactbayes.queries.structure import Factorization, Independent, Parameters
from exactbayes.syntax.nodes import Comparison, Expression, written
from exactbayes.text import listed, name_text
from exactbayes.working import decisions, posteriors, structure, summaries
from exactbayes.working.sheet import Sheet

_WRITERS: dict[type[Question], Callable[[Sheet, Any], None]] = {
    Probability: posteriors.write_probability,
    Odds: decisions.write_odds,
    LikelihoodRatio: decisions.write_ratio,
    Decision: decisions.write_decision,
    BayesRisk: decisions.write_bayes_risk,
    Moment: summaries.write_moment,
    MostProbable: summaries.write_most_probable,
    Independent: structure.write_independence,
    Parameters: structure.write_parameters,
    Factorization: structure.write_factorization,
}
_DENIAL = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def working(asked: Asked) -> tuple[Step, ...]:
    sheet = Sheet()
    if asked.values:
        sheet.heading("Parameters")
        values = (
            f"{name_text(name)} = {short_text(value)}" for name, value in asked.values.items()
        )
        sheet.remark(f"Here {listed(values)}.")
    if asked.answers:
        _write_questions(sheet, asked.answers)
        if asked.query.expression.span not in asked.answers.questions:
            _write_arithmetic(sheet, asked.answers, asked.query.expression)
    if asked.solved:
        from exactbayes.working.parameters import write_ranges

        _write_formulas(sheet, asked)
        write_ranges(sheet, asked.solved)
    return tuple(sheet.steps)


def _write_questions(sheet: Sheet, answers: Answers) -> None:
    for question in sheet.first(list(answers.questions.values()), 6, "more part"):
        if type(question) in _WRITERS:
            _WRITERS[type(question)](sheet, question)
        else:
            from exactbayes.working.parameters import write_derivative

            write_derivative(sheet, question)  # type: ignore[arg-type]


def _write_formulas(sheet: Sheet, asked: Asked) -> None:
    """What a `solve` compares, with its parameter as a symbol."""
    try:
        answers = Answers(asked.context())
    except Error:
        return  # The model is valid only at some points, which the ranges will show.
    # The comparison itself needs a value, but the parts before it are answered by then.
    with suppress(QueryError):
        answers.evaluate(asked.query.expression)
    _write_questions(sheet, answers)


def _write_arithmetic(sheet: Sheet, answers: Answers, expression: Expression) -> None:
    if isinstance(expression, Comparison):
        sheet.heading("Comparison")
        sides = answers.sides[expression.span]
        for part, table in zip((expression.left, expression.right), sides):
            if part.span not in answers.questions and hasattr(part, "operands"):
                _write_values(sheet, answers, part, table)
        verdicts = answers.evaluate(expression)
        for key, holds in sheet.first(list(verdicts.cells.items()), 12, "more row"):
            if not isinstance(holds, Undefined):
                values = tuple(s.cells[picker(verdicts.variables, s.variables)(key)] for s in sides)
                sheet.add(
                    Equation(values, expression.operator if holds else _DENIAL[expression.operator])
                )
    else:
        sheet.heading("Arithmetic")
        _write_values(sheet, answers, expression, answers.evaluate(expression))


def _write_values(sheet: Sheet, answers: Answers, expression: Expression, table: Table) -> None:
    for key, value in sheet.first(list(table.cells.items()), 12, "more row"):
        if isinstance(value, Undefined):
            continue
        if key:
            sheet.remark(f"For {assignment(table.variables, key)}:")
        filled = (
            [] if isinstance(value, bool) else [_Filled(answers, table, key).evaluate(expression)]
        )
        sheet.equation(Code(written(expression)), *filled, value, result=True)


class _Filled(Evaluator[Term]):
    """An expression with one row's answers put in, and nothing worked out."""

    def __init__(self, answers: Answers, table: Table, key: Key) -> None:
        self._answers = answers
        self._variables = table.variables
        self._key = key

    def leaf(self, expression: Expression) -> Term:
        table = self._answers.evaluate(expression)
        return table.cells[picker(self._variables, table.variables)(self._key)]

    def apply(self, operation: str, operands: Sequence[Term], span: Span) -> Term:
        assert operation in ARITHMETIC
        first = operands[0]
        if operation == "negative":
            return Formed("*", (-1, first))
        if isinstance(first, Formed) and first.operator == operation and operation in "+-*":
            return Formed(operation, (*first.terms, *operands[1:]))
        return Formed(operation, tuple(operands))
