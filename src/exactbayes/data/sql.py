"""Pieces of DuckDB's SQL. Users' text enters only through `literal`; columns go by position."""

import glob
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

from exactbayes.data import scales
from exactbayes.data.cases import SCATTER, SPAN
from exactbayes.data.labels import ANY_NUMBER, FORMULA_START, NUMBER, NUMERAL, THOUSANDS
from exactbayes.data.table import Binned
from exactbayes.numbers.arithmetic import number_text

# What Python's `str.strip` takes away.
_SPACE = r"[\s\p{Z}\x{0b}\x{1c}-\x{1f}\x{85}]"
_FEW_SPELLINGS = 10
BY_PLACE = "GROUP BY place ORDER BY place"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def text_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"


def double(value: Fraction) -> str:
    return f"{literal(repr(float(value)))}::DOUBLE"


def stacked(*lists: Sequence[str]) -> str:
    """Columns with a row for each place in the lists: `place`, then `v0`, `v1`, ....

    One long table is counted in memory that follows its cells, where an aggregate or a grouping
    set for each column would cost the square of their number.
    """
    columns = []
    for index, expressions in enumerate(lists):
        is_constant = len(set(expressions)) == 1
        value = expressions[0] if is_constant else f"unnest([{', '.join(expressions)}])"
        columns.append(f"{value} AS v{index}")
    return ", ".join([f"unnest({list(range(len(lists[0])))}::SMALLINT[]) AS place", *columns])


def narrow(text: str) -> str:
    """What `text.narrow` does to a number."""
    narrowed = f"translate({text}, '０１２３４５６７８９．＋－−ｅＥ', '0123456789.+--eE')"
    return f"if(strlen({text}) = length({text}), {text}, {narrowed})"


def cleaned(cell: str) -> str:
    """The cell without spaces round it."""
    trimmed = f"regexp_replace({cell}, {literal(f'^{_SPACE}+|{_SPACE}+$')}, '', 'g')"
    # Most cells start and end in visible ASCII, which is quicker to test.
    is_clean = " AND ".join(f"ascii({end}) BETWEEN 33 AND 126" for end in (cell, f"{cell}[-1]"))
    return f"if({is_clean}, {cell}, {trimmed})"


def position(cell: str, among: Sequence[str]) -> str:
    """The index of the cell `among` these spellings, from 0."""
    return f"enum_code({cell}::ENUM({', '.join(map(literal, among))}))::INT"


def rank(cell: str, among: Sequence[str], shift: int, other: int = 0) -> str:
    """The `position`, moved left by `shift` bits. NULL comes last, and another cell is `other`."""
    rest = f"if({cell} IS NULL, {len(among) << shift}, {other})::BIGINT"
    if len(among) > _FEW_SPELLINGS:
        known = f"try_cast({cell} AS ENUM({', '.join(map(literal, among))}))"
        return f"coalesce(enum_code({known})::BIGINT << {shift}, {rest})"
    tests = (f"WHEN {literal(text)} THEN {place << shift}" for place, text in enumerate(among))
    return f"CASE {cell} {' '.join(tests)} ELSE {rest} END"


def first_code(count: int) -> int:
    """The code point that stands for the first of `count` spellings.

    A row's codes travel as a string. ASCII is quickest, and no surrogate may be in it.
    """
    return ord("A") if count < 50_000 else 0x10000


def code(cell: str, among: Sequence[str], is_cheap: bool) -> str:
    """A character for the cell's place. One that `is_cheap` to read may be tried against each."""
    first = first_code(len(among))
    if not is_cheap or len(among) > _FEW_SPELLINGS:
        return f"chr({first} + {position(cell, among)})"
    tests = (
        f"WHEN {literal(spelling)} THEN '{chr(place)}'"
        for place, spelling in enumerate(among, first)
    )
    return f"CASE {cell} {' '.join(tests)} ELSE error('it changed as it was read') END"


def plain(cell: str, mark: str) -> str:
    """What `labels.plain` does, for every row at once."""
    padded = literal(rf"[\s\p{{Z}}]*{NUMERAL[mark]}[\s\p{{Z}}]*")
    bare = f"regexp_replace({cell}, {literal(THOUSANDS[mark])}, '', 'g')"
    ungrouped = f"regexp_full_match({cell}, '-?[0-9]+([{mark}][0-9]+)?')"  # The quick way.
    return (
        f"CASE WHEN {ungrouped} THEN replace({cell}, ',', '.')"
        f" WHEN regexp_full_match({cell}, {padded}) THEN replace({bare}, ',', '.') ELSE {cell} END"
    )


def as_double(cell: str, scale: str = "", percentages: bool = True) -> str:
    """The nearest double to a plain number or a percentage, or to the seconds on a `scale`.

    Any other cell gives NULL.
    """
    if scale:
        kind = "TIME" if scale == scales.TIME else "TIMESTAMP"
        is_plain = f"regexp_full_match({cell}, {literal(scales.PLAIN[scale])})"
        return f"if({is_plain}, epoch(try_cast({cell} AS {kind})), NULL)"
    is_number = f"regexp_full_match({cell}, {literal(f' *{NUMBER} *')})"
    if not percentages:
        return f"if({is_number}, try_cast({cell} AS DOUBLE), NULL)"
    is_share = f"ends_with({cell}, '%') AND regexp_full_match({cell}, {literal(f'{NUMBER}%')})"
    return (
        f"CASE WHEN {is_number} THEN try_cast({cell} AS DOUBLE)"
        f" WHEN {is_share} THEN try_cast(replace({cell}, '%', 'e-2') AS DOUBLE) END"
    )


def binned(cell: str, number: str, column: Binned) -> str:
    """The cell replaced by one stand-in number for each bin.

    Rounding to a double keeps order, so a double that differs from a cut's lies on the true side
    of it. Any other cell is left as it is, for exact arithmetic to place. A stand-in has an
    exponent, so that it is not taken for a marker.
    """
    _, cuts, markers, scale, _ = column
    if any(abs(cut) > 10**300 for cut in (*cuts, *markers)):
        return cell
    ends = (cuts[0] - 1, *cuts)
    stand_ins = [literal(re.sub("^[^/e]*$", r"\g<0>e0", number_text(value))) for value in ends]
    if scale:
        stand_ins = list(map(literal, scales.stand_ins(cuts, scale)))
    doubles = list(map(double, cuts))
    kept = "".join(f" OR {number} = {double(marker)}" for marker in markers)
    branches = "".join(
        f" WHEN {number} < {cut} THEN {stand_in} WHEN {number} = {cut} THEN {cell}"
        for cut, stand_in in zip(doubles, stand_ins)
    )
    return f"CASE WHEN {number} IS NULL{kept} THEN {cell}{branches} ELSE {stand_ins[-1]} END"


def csv_cell(text: str, separator: str) -> str:
    """What `labels.csv_cell` does, for every row at once."""
    is_number = f"regexp_full_match({text}, {literal(ANY_NUMBER)})"
    is_formula = f"regexp_matches({text}, {literal(FORMULA_START)}) AND NOT {is_number}"
    inert = f"if({is_formula}, '''' || {text}, {text})"
    needs_quotes = literal(f'["\r\n;,{separator}]')
    in_quotes = f"""'"' || replace({inert}, '"', '""') || '"'"""
    return f"if(regexp_matches({text}, {needs_quotes}), {in_quotes}, {inert})"


def file_arguments(path: Path) -> str:
    """The arguments that make a reader take a path literally.

    DuckDB would otherwise read `d[1].csv` as a pattern, and `a=1/` as a column.
    """
    return f"{literal(glob.escape(str(path)))}, hive_partitioning = false"


def csv_file(
    path: Path, separator: str, quote: str, width: int, header: bool, parallel: bool = True
) -> str:
    """A call of `read_csv` that leaves nothing to the sniffer, which can drop rows silently."""
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(width))
    return (
        f"read_csv({file_arguments(path)}, auto_detect = false, strict_mode = true, "
        f"compression = 'none', header = {header}, parallel = {parallel}, "
        f"delim = {literal(separator)}, quote = {literal(quote)}, escape = {literal(quote)}, "
        f"columns = {{{columns}}})"
    )


def sample(source: str, rows: int, most: int, order: Iterable[str]) -> str:
    """The rows of a source that `cases.is_sampled` takes, if they are put in this order."""
    # A window with no order of its own keeps that of its rows, and holds no copy of them.
    place = f"(row_number() OVER () - 1) * {SCATTER} % {SPAN}"
    in_order = f"(FROM {source} ORDER BY {', '.join(order)})"
    return f"(FROM {in_order} QUALIFY {place} < {SPAN * most // rows})"
