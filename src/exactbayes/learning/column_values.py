"""Which of a table's columns `learn` reads as quantities, and what the model keeps of that."""

import re
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

from exactbayes.base.errors import DataError
from exactbayes.base.text import name_text
from exactbayes.data.amounts import Amounts
from exactbayes.data.cases import CaseTable, Profile
from exactbayes.data.decimal_marks import ambiguous_number, may_have_thousands_dot
from exactbayes.data.labels import NUMERAL, cell_number, is_plain_number
from exactbayes.data.notations import guessed, may_be_value, read_as
from exactbayes.data.states import late_versions
from exactbayes.data.table import Tally
from exactbayes.learning.identifiers import names_a_code

_CATEGORY_HEADING = re.compile(
    r"(?i)(^|[^a-z])(id|no|nr|key|code|zip|plz|type|kind|category|group|region|version)s?$"
    r"|(zip|post|postal)code|コード|番号"
)
_HAS_DIGIT = re.compile("[0-9]").search
# Fewer decimals than this may all have three places by chance.
_FEWEST_DOTTED = 5
# As a number, this would have no leading zero.
_is_month = re.compile(r"0[1-9]\.(19|20)[0-9]{2}").fullmatch
# 1,5 may be a list of answers, but these are not.
_SHOWS_COMMA = re.compile(r"^-?0,[0-9]+0$|,0[0-9]|\.[0-9]{3},").search


def with_values(
    table: CaseTable,
    stated: Mapping[str, str],
    tallies: Mapping[str, Tally],
    profiles: Mapping[str, Profile],
) -> tuple[CaseTable, dict[str, str]]:
    """The table with its money, dates and times read, and why any column of them is unfit.

    The user has `stated` the scales of some columns. The rest have a tally or a profile.
    """
    cells: dict[str, Collection[str]] = {
        column: {key[-1] for key in tally} for column, tally in tallies.items()
    }
    varied = [
        column for column, profile in profiles.items() if profile.stray or column in table.texts
    ]
    for column, first in zip(varied, table.first_cells(varied)):
        cells[column] = [profiles[column].stray, *first]
    texts = [c for c in cells if c in table.texts and _fits_decimal_commas(table, cells[c])]
    is_stated = table.decimal == ","
    commas = [c for c in texts if is_stated or any(map(_SHOWS_COMMA, cells[c]))]
    if not table.decimal:
        _refuse_thousands_dots(table, {column: cells[column] for column in tallies}, profiles)
    likely = [
        c
        for c in {**cells, **profiles}
        if c not in table.declared
        and c not in commas
        and (c in table.formats or _may_hold_values(cells.get(c, ())))
    ]
    first = dict(zip(stated, table.first_cells(list(stated))))
    needed = {
        c: scale
        for c, scale in stated.items()
        if scale or c in table.formats or c in table.texts or _may_hold_values(first[c])
    }
    table, unfit = guessed(read_as(table, needed | dict.fromkeys(commas, ""), None), likely)
    # One column shows the mark for the others, as the model's `decimal` will in the next table.
    if {n.mark for n in table.notations.values() if isinstance(n, Amounts)} == {","}:
        rest = [c for c in (*texts, *stated) if c not in table.notations and c not in unfit]
        table = read_as(table, {c: "" for c in rest if c in table.texts}, {"decimal": [","]})
        if not table.decimal:
            judged = {*table.notations, *table.marks, *unfit}
            _refuse_points(table, [c for c in (*tallies, *profiles, *stated) if c not in judged])
    return table, unfit


def _refuse_thousands_dots(
    table: CaseTable, tallied: Mapping[str, Collection[str]], profiles: Mapping[str, Profile]
) -> None:
    """Refuses a column such as 1.349, 2.500 and 950, which no format of decimals would give."""
    varied = [column for column, profile in profiles.items() if not profile.whole]
    cells = {**tallied, **dict(zip(varied, table.first_cells(varied)))}
    for column in (column for column in cells if column not in table.marks):
        dotted = sorted(cell for cell in cells[column] if "." in cell)
        if len(dotted) < _FEWEST_DOTTED or not all(map(may_have_thousands_dot, dotted)):
            continue
        wholes = [cell for cell in cells[column] if cell.isdigit() and not table.is_missing(cell)]
        if max(map(len, wholes), default=0) == 3:
            _refuse_points(table, [column])


def _refuse_points(table: CaseTable, columns: Sequence[str]) -> None:
    """Refuses 1.500 in a file whose usage is a decimal point, but whose amounts have commas."""
    for column, cells in zip(columns, table.first_cells(columns)):
        cell = min((cell for cell in cells if "." in cell), default="")
        # Typed numbers have no line, and no mark to doubt.
        if cell and _fits_decimal_commas(table, cells) and (place := table.place(column, cell)):
            raise ambiguous_number(cell, place)


def _fits_decimal_commas(table: CaseTable, cells: Collection[str]) -> bool:
    """Whether some text has marks, and could all be numbers with a decimal comma."""
    if table.decimal == ".":
        return False
    given = [cell for cell in cells if not table.is_missing(cell)]
    return not all(map(str.isdigit, given)) and all(re.fullmatch(NUMERAL[","], c) for c in given)


def require_cuts_in_unit(table: CaseTable, cuts: Mapping[str, Sequence[Fraction]]) -> None:
    """Refuses cuts such as 10 and 20 for percentages that never reach 1000%."""
    for column in (column for column in cuts if table.units.get(column) == "%"):
        most = max([Fraction(1), *map(abs, filter(None, map(cell_number, table.distinct(column))))])
        if any(abs(cut) > most for cut in cuts[column]):
            name = name_text(column)
            message = f"{name} is in %, so a cut of 10 means 1000%, and these lie beyond its values"
            raise DataError(message, help=f"write them as in `--cuts {name}=10%,20%`")


def _may_hold_values(cells: Collection[str]) -> bool:
    others = [c for c in cells if _HAS_DIGIT(c) and (not is_plain_number(c) or _is_month(c))]
    # A few that are spread evenly are enough, since nearly all must be values.
    some = sorted(others)[:: len(others) // 20 + 1]
    return sum(map(may_be_value, some)) * 2 > len(some)


def are_quantities(column: str, states: Sequence[str]) -> bool:
    """Whether a column's few states are numbers whose order means something, and not codes."""
    texts = [state for state in states if state]
    values = {cell_number(text) for text in texts}
    if None in values or len(values) < max(len(texts), 2) or values in ({0, 1}, {1, 2}, {-1, 1}):
        return False
    return not are_codes(column, texts)


def are_codes(column: str, states: Sequence[str]) -> bool:
    """Whether a column's heading, or the way its few numbers are written, shows them as names."""
    texts = [state for state in states if state]
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", column)
    if _CATEGORY_HEADING.search(words) or names_a_code(column):
        return True
    if any(re.match("0[0-9]", text) for text in texts):
        return True
    if late_versions(texts) and any(re.search(r"\.[0-9]$", text) for text in texts):
        return True
    # Codes such as 404 and 10115 have one length, and are neither round nor years.
    is_uniform = all(text.isdigit() and len(text) == len(texts[0]) > 2 for text in texts)
    return is_uniform and not all(re.fullmatch("(19|20)..|.*[05]", text) for text in texts)
