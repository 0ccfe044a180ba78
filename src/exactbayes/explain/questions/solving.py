"""The words for solve: the formula, the equation and its roots, and the outcome range by range."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from exactbayes.base.errors import Error
from exactbayes.explain.equations import write_equation
from exactbayes.explain.questions.writer import in_cell
from exactbayes.explain.working import page_for, write_questions
from exactbayes.model.core.queries import sides_of
from exactbayes.model.derivation import Grid, Heading, Page, Step, words, words_as
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import Symbolic, Values, compare, is_formula
from exactbayes.numbers.symbolic.line import Piece
from exactbayes.numbers.symbolic.probing import parameter_pieces
from exactbayes.numbers.terms import Identifier, Interval, Solution
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.solving import RangeVerdict, SolvedComparison

_MOST_PIECES = 24


class _Sides(NamedTuple):
    """The two sides of a comparison as formulas, and the working that gives them."""

    tables: Sequence[AnswerTable]
    working: Sequence[Step] = ()


def working_of_solution(solved: SolvedComparison) -> list[Step]:
    page = page_for(solved.query, solved.setting.network)
    formulas = solved.formulas()
    pieces: Sequence[Piece[_Sides]] = []
    with suppress(Error):
        if formulas:
            pieces = [Piece(None, None, _Sides(_tables(solved, formulas)))]
    if not pieces and solved.setting.network.has_densities and len(solved.pieces) <= _MOST_PIECES:
        with suppress(Error):
            pieces = list(_pieces_with_ends(solved, page.has_decimals))
    if formulas and not any(piece.outcome.working for piece in pieces):
        write_questions(page, formulas)
    for piece in page.first(pieces):
        _write_piece(page, solved, piece)
    outcomes = {
        RangeVerdict.HOLDS: words("it holds"),
        RangeVerdict.FAILS: words("it fails"),
        RangeVerdict.UNDEFINED: words("the query is undefined"),
        RangeVerdict.INVALID_MODEL: words("the model is not valid"),
    }
    for key in page.first(solved.table.cells):
        page.heading(in_cell(words("Range by range"), solved.table, key))
        page.say(
            "The outcome can change only at a root of something that the model or the query "
            "compares. Each root, and each range between two, is tested exactly."
        )
        rows = tuple(
            (Solution(solved.name, (interval,)), outcomes[finding])
            for finding, interval in solved.findings(key)
        )
        page.add(
            Grid(
                (Identifier(solved.name), words_as("whether a comparison holds", "outcome")),
                rows,
                1,
                False,
            )
        )
    return page.steps


def _tables(solved: SolvedComparison, answers: QueryEvaluator) -> list[AnswerTable]:
    """The value of each side, or nothing if the query is not one comparison."""
    sides = sides_of(solved.query.body.expression)
    return [answers.table(side) for side in sides[::2]] if sides else []


def _pieces_with_ends(solved: SolvedComparison, has_decimals: bool) -> Iterator[Piece[_Sides]]:
    """The ranges on which the sides are each one formula, and in which a solution has an end."""
    name, known = solved.name, solved.query.values

    def sides(point: Values) -> _Sides | None:
        if not is_formula(point[name]):
            return None
        try:
            answers = QueryEvaluator(Context(solved.setting.varying(name), {**known, **point}))
            tables, page = _tables(solved, answers), Page(has_decimals)
            write_questions(page, answers)
        except Error:
            return None
        return _Sides(tables, page.steps)

    solutions = [value for value in solved.table.cells.values() if isinstance(value, Solution)]
    ends = [end for s in solutions for i in s.intervals for end in i[:2] if end is not None]
    others = [p for p in solved.setting.network.parameters if p not in known and p != name]
    for low, high, outcome in parameter_pieces([name, *others], sides):
        if outcome and not Piece(low, high, outcome).is_point:
            values = (value for table in outcome.tables for value in table.cells.values())
            if any(map(is_formula, values)) and any(_is_within(end, low, high) for end in ends):
                yield Piece(low, high, outcome)


def _is_within(point: Any, low: Any, high: Any) -> bool:
    is_above = low is None or low == point or compare(low, point) < 0
    return is_above and (high is None or high == point or compare(point, high) < 0)


def _write_piece(page: Page, solved: SolvedComparison, piece: Piece[_Sides]) -> None:
    low, high, (tables, working) = piece
    interval = Interval(low, high, False, False)
    if (low, high) != (None, None):
        # Translators: A heading: the interval of a parameter's values for which the model is valid.
        page.heading(words("Range"))
        # Translators: The values are an inequality, such as 0 <= p <= 1.
        page.say("Consider the case {values}.", values=Solution(solved.name, (interval,)))
    for step in working:
        if isinstance(step, Heading):
            page.heading(step.text)
        else:
            page.add(step)
    key: Key
    for key in page.first(solved.table.cells if tables else ()):
        left, right = (table.at(solved.table.variables, key) for table in tables)
        if any(isinstance(side, Symbolic) and is_formula(side) for side in (left, right)):
            page.heading(in_cell(words("Solving for {name}", name=solved.name), solved.table, key))
            write_equation(page, left, right, solved.name, interval)
