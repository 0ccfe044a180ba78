"""Which of a workbook's sheets holds the cases."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from exactbayes.base.errors import DataError, Note
from exactbayes.base.text import listed, name_text, nearest
from exactbayes.data.options import ReadOptions, Wanted
from exactbayes.data.records import Body, Records, filled
from exactbayes.data.table import folded_heading

# A sheet's first rows that are not empty.
Top: TypeAlias = Sequence[list[str]]


class _Fit(NamedTuple):
    """How well a sheet suits, with what counts for most first.

    One that `nearly_has_target` gives the best error for a misspelt class.
    """

    has_target: bool
    features: int
    has_cases: bool
    nearly_has_target: bool

    def is_matched_by(self, other: "_Fit") -> bool:
        return other.has_target if self.has_target else other.features == self.features


def best_sheet(
    tops: Mapping[str, Top], options: ReadOptions, wanted: Wanted
) -> tuple[str, list[Note]]:
    """The title of the first sheet that suits best, and a note if there was a choice."""
    headings = {title: _headings(top, options) for title, top in tops.items()}
    target, features = folded_heading(wanted.target), set(map(folded_heading, wanted.features))
    tables = [title for title, top in tops.items() if sum(filled(row) > 1 for row in top) > 1]

    def fit(title: str) -> _Fit:
        known = headings[title]
        is_key = any(_lists(tops[title], headings[other]) for other in tables if other != title)
        is_near = bool(target and nearest(target, sorted(known)))
        return _Fit(target in known, len(features & known), title in tables and not is_key, is_near)

    fits = {title: fit(title) for title in tops}
    chosen = max(fits, key=fits.__getitem__)
    best, message = fits[chosen], f"read the sheet {name_text(chosen)}"
    if not (others := [title for title in tables if title != chosen]):
        return chosen, []
    if best.has_target or best.features:
        what = f"the column {name_text(wanted.target)}" if best.has_target else "the most features"
        message += f", which has {what}"
        if alike := [title for title in others if best.is_matched_by(fits[title])]:
            verb = "does" if len(alike) == 1 else "do"
            message, others = f"{message}, as {listed(map(name_text, alike))} {verb}", alike
    return chosen, [Note(f"{message}; `--sheet` can choose {listed(map(name_text, others), 'or')}")]


def _headings(top: Top, options: ReadOptions) -> set[str]:
    """What may be a sheet's headings, folded."""
    if not options.has_header:
        return set()
    headings: Sequence[str] = ()
    with suppress(DataError):  # If this sheet is chosen, reading it names the fault.
        records = Records("", lambda: enumerate(top, 1))
        headings = Body(records, ReadOptions(header_rows=options.header_rows)).headings
    # The top has no empty rows or merges, on which a stated `skip` and a header in tiers depend.
    if options.skip or not headings or not all(headings):
        headings = [*headings, *(cell for row in top[: (options.skip or 0) + 2] for cell in row)]
    return set(map(folded_heading, filter(None, headings)))


def _lists(top: Top, headings: Collection[str]) -> bool:
    """Whether one of a sheet's first columns lists most of these headings, as a key does."""
    columns = ({folded_heading(cell) for cell in cells} for cells in zip(*(r[:2] for r in top)))
    return any(len(cells.intersection(headings)) > max(len(headings) / 2, 1) for cells in columns)
