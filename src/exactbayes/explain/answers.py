"""An answer as it is shown: a table of values, and steps that say more about it."""

from collections.abc import Sequence
from typing import NamedTuple

from exactbayes.base.errors import Note
from exactbayes.model.derivation import Heading, Step
from exactbayes.numbers.terms import Phrase, Term
from exactbayes.queries.answers import AnswerTable


class AnswerColumn(NamedTuple):
    """One column of a displayed answer."""

    heading: Term
    table: AnswerTable


class Answer(NamedTuple):
    """The result of one query: its table, and everything that is shown with it.

    `heading` names the values of a table that has variables. `columns` show the answer with related
    values, where `table` alone would say too little.
    `subject` is the `query` without `explain`, and `equates` is as in `Query`.
    """

    query: Phrase
    subject: Phrase
    table: AnswerTable
    heading: str = ""
    columns: Sequence[AnswerColumn] = ()
    details: Sequence[Step] = ()
    working: Sequence[Step] = ()
    notes: Sequence[Note] = ()
    failed: bool = False
    equates: bool = True
    # For `map`, where it lists only some: how many assignments tie, in all its rows.
    ties: int | None = None
    # For `map`: how many of the table's first variables have their states chosen.
    chosen: int = 0
    is_probability: bool = False
    # Whether the `columns` are too many for long fractions, or for a set in two forms.
    is_compact: bool = False


class ParametersHeading(Heading):
    """The heading of the section of a working that gives the values of the query's parameters."""
