"""What a model gives, as its problem prints it: its tables, or all its statements."""

from collections.abc import Iterable, Iterator, Mapping

from exactbayes.apps.sheets.notation import cell_text
from exactbayes.apps.sheets.parts import setting_of
from exactbayes.apps.sheets.textbook.quotations import book_step
from exactbayes.apps.sheets.textbook.statements import stated
from exactbayes.data.inline import InlineTable
from exactbayes.language.resolve.data import open_data
from exactbayes.language.syntax.phrases import phrase_of, quotation
from exactbayes.language.syntax.statements import (
    Block,
    Data,
    Declare,
    Label,
    Param,
    QueryStatement,
    Statement,
    Transitions,
)
from exactbayes.model.derivation import Grid, Step, sentence, words, words_as
from exactbayes.model.network.network import Network
from exactbayes.numbers.terms import BookPhrase, Phrase, Term, Words, joined
from exactbayes.output.render.breaking import page_wide_parts
from exactbayes.output.render.style import Style


def kind_of(statement: Statement) -> str:
    """The keyword of a block or of inline data, and else nothing."""
    if isinstance(statement, Data) and not statement.path:
        return "data"
    if isinstance(statement, Transitions):
        return "transitions"
    return statement.kind if isinstance(statement, Block) else ""


def table_of(statement: Statement, network: Network, written: Mapping[str, str]) -> Grid | None:
    """A block or inline data as a table of its values. `written` spells each parameter."""
    if isinstance(statement, Block | Transitions):
        rows: Iterable[tuple[Term, ...]] = (
            (
                joined(map(_label, labels)),
                *(phrase_of(cell_text(cell, network, written)) for cell in cells),
            )
            for labels, cells, _ in statement.rows
        )
        if isinstance(statement, Block):
            headings: tuple[Term, ...] = ("", *map(_label, statement.headings))
        else:
            corner = quotation(statement.name.span)
            headings = (corner, *(quotation(state.span) for state in statement.states))
        return book_step(Grid(headings, tuple(rows), decimals=False))
    if not (isinstance(statement, Data) and kind_of(statement)):
        return None
    data = open_data(statement)
    assert isinstance(data, InlineTable)
    grid = Grid(tuple(data.columns), tuple(data.rows), decimals=False)
    if len(page_wide_parts(grid, Style())) == 1:
        return grid
    numbered = tuple((str(number), *row) for number, row in enumerate(data.rows, 1))
    return grid._replace(headings=(words("row"), *grid.headings), rows=numbered)


def _label(label: Label) -> Phrase:
    if label.is_word("total"):
        return BookPhrase((Words(words("total")),))
    if label.is_word("else"):
        return BookPhrase((Words(words_as("a table's row", "otherwise")),))
    return quotation(label.span)


def model_steps(
    model: Iterable[Statement], network: Network, written: Mapping[str, str]
) -> Iterator[Step]:
    for statement in model:
        if isinstance(statement, Param) and statement.choices:
            names = (name.text for name in statement.names if name.text in written)
            settings = joined(setting_of(name, written[name]) for name in names)
            yield book_step(sentence("Let {equation}.", equation=settings))
        elif table := table_of(statement, network, written):
            yield from (stated(statement), table)
        elif not (isinstance(statement, QueryStatement) or _only_names_numbers(statement, network)):
            yield stated(statement)


def _only_names_numbers(statement: Statement, network: Network) -> bool:
    """Whether it is a bare declaration of variables whose densities are given elsewhere."""
    if not isinstance(statement, Declare) or statement.domain or statement.distribution:
        return False
    variables = (network.variables.get(name.text) for name in statement.names)
    return all(variable and variable.is_real for variable in variables)
