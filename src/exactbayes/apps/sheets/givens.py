"""What a model gives, as its problem prints it: its tables, or all its statements."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

from exactbayes.apps.sheets.notation import cell_text
from exactbayes.apps.sheets.parts import Part, setting_of
from exactbayes.base.text import narrow
from exactbayes.data.inline import InlineTable
from exactbayes.language.resolve.data import open_data
from exactbayes.language.syntax.phrases import one_line, phrase_of, quotation
from exactbayes.language.syntax.statements import (
    Block,
    Data,
    Line,
    Param,
    QueryStatement,
    Statement,
)
from exactbayes.model.derivation import Grid, Prose, Step, remark
from exactbayes.model.network.network import Network
from exactbayes.numbers.arithmetic import label_value
from exactbayes.numbers.terms import Term, joined
from exactbayes.output.render.breaking import page_wide_parts
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style
from exactbayes.output.render.text import step_lines

_NUMBER = re.compile(r"(?<![A-Za-z_0-9.])[0-9]*\.?[0-9]+(?:/[0-9]+|%)?")
_SENTENCE_END = re.compile(r"[.!?:](?=\s+\S)|。.")


def kind_of(statement: Statement) -> str:
    """The keyword of a block or of inline data, and else nothing."""
    if isinstance(statement, Data) and not statement.path:
        return "data"
    return statement.kind if isinstance(statement, Block) else ""


def table_of(statement: Statement, network: Network, written: Mapping[str, str]) -> Grid | None:
    """With the values that the model reads in it. `written` spells each parameter."""
    if isinstance(statement, Block):
        rows: Iterable[tuple[Term, ...]] = (
            (
                joined(quotation(own.span) for own in labels),
                *(phrase_of(cell_text(own, network, written)) for own in cells),
            )
            for labels, cells, _ in statement.rows
        )
        headings: tuple[Term, ...] = "", *(quotation(own.span) for own in statement.headings)
        return Grid(headings, tuple(rows), decimals=False)
    if not (isinstance(statement, Data) and kind_of(statement)):
        return None
    data = open_data(statement)
    assert isinstance(data, InlineTable)
    grid = Grid(tuple(data.columns), tuple(data.rows), decimals=False)
    if len(page_wide_parts(grid, Style())) == 1:
        return grid
    numbered = tuple((str(number), *row) for number, row in enumerate(data.rows, 1))
    return grid._replace(headings=("row", *grid.headings), rows=numbered)


def model_steps(
    model: Iterable[Statement], network: Network, written: Mapping[str, str]
) -> Iterator[Step]:
    for statement in model:
        if isinstance(statement, Param) and statement.choices:
            names = (own.text for own in statement.names if own.text in written)
            yield remark(joined(setting_of(name, written[name]) for name in names))
        elif table := table_of(statement, network, written):
            yield from (remark(Prose(f"{kind_of(statement)}:")), table)
        elif isinstance(statement, Line):
            yield remark(quotation(statement.span))
        elif not isinstance(statement, QueryStatement):
            yield remark(Prose(one_line(statement.span)))


def are_stated(model: Sequence[Statement], items: Sequence[Step | Part], has_slots: bool) -> bool:
    """Whether a problem's own words can be taken to say what its model gives.

    Questions alone must show all of its numbers. Words that set a scene must show one, unless
    they need none, as for a fair die.
    """
    steps = [step for own in items for step in (own.prose if isinstance(own, Part) else [own])]
    if any(isinstance(step, Grid) for step in steps):
        return True
    texts = [" ".join(step_lines(step, TextPrinter(Style()))) for step in steps]
    shown = _numbers(" ".join(texts))
    given = [
        (own, _numbers(one_line(own.span))) for own in model if not isinstance(own, QueryStatement)
    ]
    every = {number for _, numbers in given for number in numbers} - {0, 1}
    has_tables = any(kind_of(own) for own, _ in given)
    only_asks = all(isinstance(own, Part) and len(own.prose) == 1 for own in items)
    if only_asks and not any(map(_SENTENCE_END.search, texts)):
        return every <= shown and not has_tables
    # A word may imply a half or a whole number, as "a pack of cards" does 52, but not a count.
    needs_numbers = has_tables or any(number.denominator > 2 for number in every)
    needs_numbers |= any(
        isinstance(own, Line) and own.target.function.text == "N" for own, _ in given
    )
    return has_slots or bool(every & shown) or not needs_numbers


def _numbers(text: str) -> set[Fraction]:
    values = map(label_value, _NUMBER.findall(narrow(text).replace("..", " ")))
    return {own for own in values if own is not None}
