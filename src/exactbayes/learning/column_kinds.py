"""What kind of feature a column makes, if any."""

import re
from collections import Counter
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from exactbayes.base.text import listed, name_text, quoted
from exactbayes.data.cases import MANY_ROWS, MANY_VALUES, CaseTable, Profile
from exactbayes.data.labels import cell_number, is_plain_number
from exactbayes.data.states import FEW_VALUES, late_versions, places, stray_cell
from exactbayes.data.table import Tally
from exactbayes.learning.identifiers import holds_codes, names_a_quantity

LEFT_OUT = "ignore"
_FREE_TEXT_WORDS = 6
_ROWS_A_CODE = 4
_MOST_MARKERS, _MOST_NUMBERED_LABELS = 3, 40
# A number with thousands marks, a decimal comma, a currency or a unit.
_FORMATTED = re.compile(r"-?[$€£¥]?\s?-?\d+([,.'\s]\d{3})*([.,]\d+)?(\s?[$€£¥]|\s[^\W\d]{1,4})?")
# The same, where the marks in the number show that a word before or after it is a unit.
_WITH_UNIT = re.compile(r"\D{0,5}\d+([,.'\s]\d{3})*([.,]\d+|[.,][-–]|(?<=[,'\s]\d{3}))\D{0,5}")
_ID_HEADING = re.compile(r"(?i:^(id|index|row|no|nr|key)$|[ _.-](id|no|nr|key)$)|[a-z](Id|ID)$")


class ColumnKind(NamedTuple):
    """The kind of feature that a column makes.

    `name` is categorical, bins, normal, words, word_set or `LEFT_OUT`, which `why` explains.
    """

    name: str
    why: str = "left out, as asked"


def kind_of_tally(table: CaseTable, column: str, tally: Tally) -> ColumnKind:
    """The kind of a column, from a tally in whose keys its cell comes last."""
    counts, values, strays = Counter[str](), Counter[Any](), []
    for key, rows in tally.items():
        if not table.is_missing(key[-1], column):
            counts[key[-1]] += int(rows)
    for cell, rows in counts.items():
        # Decimals are as exact as fractions, and far quicker to make.
        value = Decimal(cell) if is_plain_number(cell) else cell_number(cell)
        if value is None:
            strays.append(cell)
        else:
            values[value] += rows
    cells, numbers = counts.total(), values.total()
    profile = Profile(
        cells,
        len(values) + len(strays),
        numbers,
        all(value == int(value) for value in values),
        Fraction(max(values, default=0)) - Fraction(min(values, default=0)),
        sum(len(cell.split()) * rows for cell, rows in counts.items()) / max(cells, 1),
        min(strays, default=""),
    )
    kind = kind_of(table, column, profile, counts)
    # No format of numbers gives both 1.9 and 1.10.
    late = late_versions(counts) if kind.name == "bins" else []
    if late and 1 in map(places, counts):
        name = name_text(column)
        hint = f"give `--categorical {name}` for versions, or write {late[0][:-1]} for the number"
        raise table.fault(column, late[0], f"{late[0]} in {name} may be a version", hint)
    return kind


def kind_of(
    table: CaseTable, column: str, profile: Profile, texts: Collection[str] = ()
) -> ColumnKind:
    """The kind of a column, guessed from its heading and a summary of its cells."""
    cells, distinct, numbers, whole, reach, words, stray = profile
    name = name_text(column)

    def left_out(reason: str, option: str = "--categorical") -> ColumnKind:
        return ColumnKind(LEFT_OUT, why=f"left out: {reason}; `{option} {name}` keeps it")

    if not cells:
        return ColumnKind(LEFT_OUT, why="left out: it has no values")
    identifies = left_out("it seems to identify rows")
    if column in table.index:
        return identifies
    if column in table.declared or distinct <= FEW_VALUES // 2:
        return ColumnKind("categorical")
    is_varied = distinct * 2 > cells
    if column in table.units and numbers == cells and (distinct > FEW_VALUES or is_varied):
        return ColumnKind("bins")
    if holds_codes(table, column, profile, texts):
        # A code tells something only if each has several rows.
        if distinct * _ROWS_A_CODE > cells or distinct > MANY_VALUES:
            why = "it holds codes, which are no quantity, and too many to count"
            return identifies if distinct * 4 > cells * 3 else left_out(why)
    elif numbers == cells:
        # An estimate of a large count of distinct values may fall short by a fifth.
        is_unique = distinct == cells or (cells > MANY_ROWS and distinct * 5 > cells * 3)
        is_serial = cells > FEW_VALUES and reach * 10 < cells * 11
        if whole and is_unique and _ID_HEADING.search(column):
            return identifies
        is_nearly_unique = cells > 2 * FEW_VALUES and distinct * 10 >= cells * 9
        if whole and (is_unique or is_nearly_unique) and is_serial and not names_a_quantity(column):
            why = f"left out: it seems to identify rows; `--cuts {name}=...` keeps it"
            return ColumnKind(LEFT_OUT, why=why)
        if distinct > FEW_VALUES or is_varied:
            return ColumnKind("bins")
    elif distinct > FEW_VALUES and numbers * 5 >= cells * 4:
        raise stray_cell(table, column, stray)
    elif numbers and (markers := _markers_among_numbers(texts)):
        cells_like = listed(map(quoted, markers))
        why = f"left out: it has {cells_like} among its numbers; if that is missing, give"
        return ColumnKind(LEFT_OUT, f"{why} `--missing {quoted(','.join(markers))}`")
    elif is_varied and (
        _FORMATTED.fullmatch(stray) or (cells >= 2 * FEW_VALUES and _WITH_UNIT.fullmatch(stray))
    ):
        example = f"numbers written like {quoted(stray)}"
        if re.fullmatch("-?[0-9]+,[0-9]+", stray):
            return left_out(
                f'{example} are read only with `--decimal ,` (in Python, `decimal=","`)'
            )
        return left_out(f"{example} cannot be binned until their marks are removed")
    elif words >= _FREE_TEXT_WORDS and is_varied:
        return left_out("it looks like free text", "--words")
    elif (is_varied and cells >= 2 * FEW_VALUES) or distinct == cells >= FEW_VALUES:
        if cells * 2 < table.rows:
            return left_out("it is mostly blank, and few of its values come twice")
        return identifies if distinct * 10 > cells * 9 else left_out("few of its values come twice")
    elif distinct > MANY_VALUES:
        return left_out("it has thousands of different values")
    return ColumnKind("categorical")


def _markers_among_numbers(texts: Collection[str]) -> list[str]:
    """The few cells, such as NULL, that stand among too many different numbers to be labels."""
    others = sorted(text for text in texts if not is_plain_number(text))
    is_numeric = len(others) <= _MOST_MARKERS and len(texts) > _MOST_NUMBERED_LABELS
    return others if is_numeric else []
