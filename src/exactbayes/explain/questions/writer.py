"""What the writers of the questions share."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from exactbayes.base.languages import notation_text
from exactbayes.explain.answers import AnswerColumn
from exactbayes.inference.conditions import Conditions
from exactbayes.model.derivation import Page, Prose, Step, words
from exactbayes.model.network.variable import Key, assignment
from exactbayes.numbers.terms import Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.question import Question

Q = TypeVar("Q", bound=Question)


class Writer(Generic[Q]):
    """The words for an answered question. A subclass overrides whichever methods it needs.

    All but `write` are used only when the question is the whole query.
    """

    # Whether "query = answer" reads rightly, as it does not for a set of values.
    equates = True
    # As in `Answer`.
    is_compact = False

    def __init__(self, question: Q) -> None:
        self.question = question

    def heading(self) -> str:
        """What a table's column of answers is called."""
        return words("probability") if self.question.is_probability else words("value")

    def columns(self) -> Sequence[AnswerColumn]:
        """The answer with related values beside it."""
        return ()

    def details(self) -> Sequence[Step]:
        """What is shown below the answer."""
        return ()

    def write(self, page: Page) -> None:
        """Write the working."""
        page.say("This function has no working to show.")

    def in_row(self, heading: str, row: Key) -> str:
        """A heading, marked with its row's conditions if the answer has several rows."""
        if not row:
            return heading
        conditions = self.question.given.at(row)
        return words("{heading}, given {conditions}", heading=heading, conditions=conditions)


def in_cell(heading: str, table: AnswerTable, key: Key) -> str:
    """A heading, marked with its cell's states if the table has several cells."""
    if not key:
        return heading
    return words(
        "{heading}, for {case}",
        heading=heading,
        case=notation_text(assignment(table.variables, key)),
    )


def write_undefined(page: Page, given: Conditions, values: Sequence[Value]) -> bool:
    """Whether a row of an answer is undefined. If so, the page says why."""
    if undefined := next((value for value in values if isinstance(value, Undefined)), None):
        page.heading(words("Given {conditions}", conditions=given))
        # Translators: The error is a clause in English.
        page.say("This is undefined: {error}.", error=Prose(undefined.why().message))
    return bool(undefined)
