"""A picture's title and labels in a textbook's notation."""

from typing import TYPE_CHECKING

from exactbayes.apps.sheets.textbook.expressions import Typesetter
from exactbayes.apps.sheets.textbook.forms import Binding, listed
from exactbayes.apps.sheets.textbook.quotations import book_text, plain_text
from exactbayes.apps.sheets.textbook.statements import bound_values
from exactbayes.base.languages import notation_text
from exactbayes.language.syntax.phrases import one_line
from exactbayes.language.syntax.statements import QueryStatement
from exactbayes.model.derivation import words

if TYPE_CHECKING:
    from exactbayes.apps.pictures.plots.picture import Axis, Picture


def book_picture(picture: "Picture", asked: QueryStatement, decimal: str) -> "Picture":
    """`decimal`, which starts with its sign, replaces a rounded answer in the title."""
    return picture._replace(
        title=_title(picture.title, asked, decimal),
        x=_axis(picture.x),
        y=_axis(picture.y),
        legend=[entry._replace(text=book_text(entry.text)) for entry in picture.legend],
        bands=[band._replace(text=book_text(band.text)) for band in picture.bands],
    )


def _axis(axis: "Axis") -> "Axis":
    marks = [(place, book_text(text)) for place, text in axis.marks]
    return axis._replace(label=book_text(axis.label), marks=marks)


def _title(title: str, asked: QueryStatement, decimal: str) -> str:
    """The query, then its answer, and only then what its `where` gives."""
    if decimal and "≈" in title:
        title = title.rpartition("≈")[0] + decimal
    spellings = one_line(asked.subject), notation_text(one_line(asked.subject))
    if not (subject := next(filter(title.startswith, spellings), None)):
        return book_text(title)
    answer, query = title.removeprefix(subject), Typesetter().form(asked.expression)
    if answer and "," in str(query.phrase):
        query = query.within(Binding.OR)
    title = plain_text([query.phrase]) + book_text(answer)
    if not asked.bindings:
        return title
    values = plain_text([listed(bound_values(asked)).phrase])
    return words("{result}, where {values}", result=title, values=values)
