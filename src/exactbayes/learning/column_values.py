"""Which of a table's columns `learn` reads as quantities, and what the model keeps of that."""

import re
from collections.abc import Collection, Mapping, Sequence

from exactbayes.data.cases import CaseTable, Profile
from exactbayes.data.labels import cell_number, is_plain_number
from exactbayes.data.notations import guessed, may_be_value, read_as
from exactbayes.data.states import late_versions
from exactbayes.data.table import Tally
from exactbayes.learning.identifiers import names_a_code

_CATEGORY_HEADING = re.compile(
    r"(?i)(^|[^a-z])(id|no|nr|key|code|zip|plz|type|kind|category|group|region|version)s?$"
    r"|(zip|post|postal)code|コード|番号"
)
_HAS_DIGIT = re.compile("[0-9]").search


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
    varied = [column for column, profile in profiles.items() if profile.stray]
    for column, first in zip(varied, table.first_cells(varied)):
        cells[column] = [profiles[column].stray, *first]
    likely = [c for c in cells if c not in table.declared and _may_hold_values(cells[c])]
    first = dict(zip(stated, table.first_cells(list(stated))))
    needed = {c: scale for c, scale in stated.items() if scale or _may_hold_values(first[c])}
    return guessed(read_as(table, needed, {}), likely)


def _may_hold_values(cells: Collection[str]) -> bool:
    others = [cell for cell in cells if _HAS_DIGIT(cell) and not is_plain_number(cell)]
    # A few that are spread evenly are enough, since nearly all must be values.
    some = sorted(others)[:: len(others) // 20 + 1]
    return sum(map(may_be_value, some)) * 2 > len(some)


def are_quantities(column: str, states: Sequence[str]) -> bool:
    """Whether a column's few states are numbers whose order means something, and not codes."""
    texts = [state for state in states if state]
    values = {cell_number(text) for text in texts}
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", column)
    if None in values or len(values) < max(len(texts), 2) or _CATEGORY_HEADING.search(words):
        return False
    if names_a_code(column):
        return False
    if values in ({0, 1}, {1, 2}, {-1, 1}) or any(re.match("0[0-9]", text) for text in texts):
        return False
    if late_versions(texts) and any(re.search(r"\.[0-9]$", text) for text in texts):
        return False
    # Codes such as 404 and 10115 have one length, and are neither round nor years.
    is_uniform = all(text.isdigit() and len(text) == len(texts[0]) > 2 for text in texts)
    return not is_uniform or all(re.fullmatch("(19|20)..|.*[05]", text) for text in texts)
