"""The answer to a query that is a formula, piece by piece, in a bare condition or a parameter."""

from collections.abc import Callable, Sequence

from exactbayes.base.errors import Error
from exactbayes.explain.answers import Answer
from exactbayes.model.core.expressions import Expression
from exactbayes.model.derivation import Page, Remark, Step, plural, sentence, words
from exactbayes.numbers.symbolic.line import Piece
from exactbayes.numbers.terms import Identifier, Interval, Solution
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.functions_of import OutcomeLine, line_of
from exactbayes.queries.piecewise_answers import JoinedAnswer, joined_answer

_MOST_RANGES = 4


def piecewise_answer(
    context: Context, expression: Expression, answer: Callable[[Context], Answer]
) -> Answer:
    """What `answer` gives along the line of a query's bare variable, or else of a parameter."""
    name, pieces, is_massless, is_count = line_of(context, expression, answer)
    joined = joined_answer(OutcomeLine(name, list(map(_with_table, pieces)), is_massless, is_count))
    answered = [(piece, piece.outcome) for piece in pieces if isinstance(piece.outcome, Answer)]
    ranges = [found for found in answered if not found[0].is_point] or answered
    ignored = [piece for piece, no in zip(pieces, is_massless) if no and piece.is_point]
    failures = [found for found in answered if found[1].failed]
    if failed := next((f for f in failures if f in ranges or f[0] not in ignored), None):
        where = sentence("That is for {values}.", values=_values(name, failed[0]))
        return failed[1]._replace(details=[*failed[1].details, where])
    first = ranges[0][1]
    # What is said of an answer is said of the whole only if it is the same for each range.
    details = list(first.details) if all(a.details == first.details for _, a in ranges) else []
    return first._replace(
        table=joined.table,
        columns=(),
        details=[*details, *_domain(joined, name, is_count)],
        working=_working(name, ranges),
    )


def _with_table(piece: Piece[Answer | Error]) -> Piece[AnswerTable | Error]:
    low, high, outcome = piece
    return Piece(low, high, outcome if isinstance(outcome, Error) else outcome.table)


def _values(name: str, piece: Piece[Answer | Error]) -> Solution:
    return Solution(name, (Interval(piece.low, piece.high, piece.is_point, piece.is_point),))


def _domain(joined: JoinedAnswer, name: str, is_count: bool) -> list[Step]:
    """The remarks on where a formula holds."""
    remarks: list[Step] = []
    where = joined.where
    if where and where.intervals[0][:2] != (None, None):
        if joined.is_infinite_elsewhere:
            remarks.append(sentence("It is finite only for {values}.", values=where))
        else:
            remarks.append(sentence("This holds for {values}.", values=where))
    if is_count:
        remarks.append(sentence("{name} is a whole number.", name=Identifier(name)))
    return remarks


def _working(name: str, ranges: Sequence[tuple[Piece[Answer | Error], Answer]]) -> list[Step]:
    page = Page()
    for number, (piece, answer) in enumerate(page.first(ranges, _MOST_RANGES, _ranges_left_out), 1):
        if not answer.working:
            return []
        if (piece.low, piece.high) != (None, None):
            # Translators: A heading: one of the intervals on each of which the answer has one
            # formula.
            title = words("Range {number}", number=number)
            page.heading(title if len(ranges) > 1 else words("The range"))
            # Translators: As in "Here p = 0.1 and n = 5."
            page.say("Here {values}.", values=_values(name, piece))
        page.steps += answer.working
    return page.steps


def _ranges_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: {count} more range is worked in the same way.",
        "This is a summary: {count} more ranges are worked in the same way.",
        count,
    )
