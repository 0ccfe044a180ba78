"""How a column writes its dates or times. The layout is found here, and DuckDB parses by it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from exactbayes.base.errors import DataError
from exactbayes.base.text import listed, name_text, quoted
from exactbayes.data import sql
from exactbayes.data.options import DATE_ORDERS
from exactbayes.data.scales import DATE, PLAIN, TIME, seconds
from exactbayes.data.table import DataTable

# In English, German, French and Spanish. Three letters or more of a name stand for it.
_MONTH_NAMES = (
    "january januar jänner janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
# Spreadsheets read 30 as 1930, and C libraries read 68 as 2068. On the rest they agree.
_FIRST_YEAR, _LAST_AGREED_YEAR = 1969, 2029
_MOST_STRAYS = 100
ORDER_NAMES = dict(zip(DATE_ORDERS, ("day/month/year", "month/day/year", "year/month/day")))

# In these patterns a group is named for its directive of strptime. B is a month's name, and
# i, j and k are numbers whose meaning depends on the order.
_N, _YEAR = "[0-9]{1,2}", "(?:(?P<Y>[0-9]{4})|(?P<y>[0-9]{2}))"
_NAME, _DAY = r"(?P<B>[^\W\d_]{3,10})\.?", rf"(?P<d>{_N})(?:st|nd|rd|th|er|\.)?"
_WEEKDAY = r"(?:(?:(?P<A>(?:mon|tues|wednes|thurs|fri|satur|sun)day)|(?P<a>[a-z]{3})),? )??"
_CLOCK = (
    rf"(?P<H>{_N}):(?P<M>[0-9]{{2}})(?::(?P<S>[0-9]{{2}})(?P<f>[.,][0-9]+)?)?(?:\s?(?P<p>[ap]m))?"
)
_ZONE = r"(?P<zone> ?(?:z|utc|gmt)? ?(?P<z>[-+][0-9]{2}(?::?[0-9]{2})?)?)"
_DAYS = (
    rf"(?P<Y>[0-9]{{4}})[-/.年년] ?(?P<m>{_N})[-/.月월] ?(?P<d>{_N})[.日일]?",
    rf"(?P<i>{_N})[-/.] ?(?P<j>{_N})[-/.] ?(?P<Y>[0-9]{{4}})",
    rf"(?P<i>{_N})/(?P<j>{_N})/(?P<k>[0-9]{{2}})",
    # With fewer digits, this is likelier a version or a code.
    r"(?P<i>[0-9]{2})[-.](?P<j>[0-9]{2})[-.](?P<k>[0-9]{2})",
    rf"{_DAY}(?:[-/ ]| de )?{_NAME}(?:[-/ ]|, | de )?{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?){_YEAR}",
    rf"(?P<Y>[0-9]{{4}})[-/ ]{_NAME}[-/ ](?P<d>{_N})",
)
_WHOLE_MONTHS = (
    r"(?P<Y>(?:19|20)[0-9]{2})[-/](?P<m>[0-9]{2})",
    rf"(?P<Y>[0-9]{{4}})年(?P<m>{_N})月",
    r"(?P<m>[0-9]{2})[-/.](?P<Y>(?:19|20)[0-9]{2})",
    rf"{_NAME}[-/ ](?P<Y>[0-9]{{4}})",
    # Excel writes a month as Aug-22, and a day with no year as 22-Aug.
    rf"{_NAME}-(?P<y>[0-9]{{2}})",
)
_FORMS = [
    *(f"{_WEEKDAY}{day}(?:(?:t|,? +| at ){_CLOCK}{_ZONE})?" for day in _DAYS),
    *_WHOLE_MONTHS,
    _CLOCK,
]
_SPANS = {"Y": "[0-9]{4}", "y": "[0-9]{2}", "k": "[0-9]{2}", "f": "[.,][0-9]+", "p": "(?i:[ap]m)"}
_SPANS |= {"a": "[A-Za-z]{3}", "A": "[A-Za-z]{6,9}", "z": "[-+][0-9:]{2,5}"}


class Layout(NamedTuple):
    """One way to write a date: a `pattern` for its cells, and a `format` for strptime.

    If the month is written by name, that name is part of both, and `month` is its number.
    """

    pattern: str
    format: str
    month: int | None
    has_zone: bool

    @property
    def scale(self) -> str:
        return DATE if re.search("%[Yyk]", self.format) else TIME

    @property
    def needs_order(self) -> bool:
        return "%i" in self.format

    @property
    def is_month(self) -> bool:
        return self.scale == DATE and not re.search("%[di]", self.format)

    @property
    def has_short_year(self) -> bool:
        return "%y" in self.format or "%k" in self.format

    def sql(self, cell: str, order: str, first_year: int) -> str:
        """The TIMESTAMP that a cell in this layout means, or NULL."""
        format = self.format
        if self.needs_order and order == "ymd" and "%k" not in format:
            return "NULL::TIMESTAMP"
        for place, part in zip("ijk", order):
            format = format.replace(f"%{place}", f"%{part}")
        if "%f" in format:
            cell = rf"regexp_replace({cell}, '(:[0-9]{{2}})[.,][0-9]+', '\1')"
            format = format.replace("%f", "")
        if self.month:
            cell, format = f"{cell} || ' {self.month}'", f"{format} %m"
        moment = f"try_strptime({cell}, {sql.literal(format)})"
        if "%z" in format:  # In UTC, whatever the machine's zone.
            moment = f"make_timestamp(epoch_us({moment}))"
        if self.has_short_year and first_year != _FIRST_YEAR:
            centuries = f"floor((year({moment}) - {first_year}) / 100)::INT"
            moment = f"{moment} - to_years(100 * {centuries})"
        return moment


def layout_of(cell: str) -> Layout | None:
    """The layout of a cell that has the form of a date or a time, though it may be no real one."""
    # The forms are slow to compile, and each has a year or minutes.
    for form in _FORMS if len(cell) < 60 and re.search("[0-9]{2}", cell) else ():
        match = re.fullmatch(form, cell, re.IGNORECASE)
        parts = {name: text for name, text in match.groupdict().items() if text} if match else {}
        month = _MONTHS.get(parts.get("B", "").lower())
        if not match or ("B" in parts and not month):
            continue
        pattern, format, end = "", "", 0
        for name in sorted(parts.keys() - {"B", "zone"}, key=match.start):
            between, end = cell[end : match.start(name)], match.end(name)
            pattern += _escaped(between) + _SPANS.get(name, _N)
            format += f"{between}%{'I' if name == 'H' and 'p' in parts else name}"
        rest = cell[end:]
        return Layout(pattern + _escaped(rest), format + rest, month, "zone" in parts)
    return None


def starts_as_date(cell: str) -> bool:
    return any(re.match(day + r"\b", cell, re.IGNORECASE) for day in _DAYS[:2])


def _escaped(text: str) -> str:
    return re.sub(r"[.+]", r"\\\g<0>", text)


class Dates(NamedTuple):
    """The notation of a column of dates, or of times of day.

    `order` is "" where no cell depends on it. Two-digit years start at `first_year`.
    """

    scale: str
    layouts: Sequence[Layout]
    order: str = ""
    first_year: int = _FIRST_YEAR

    @property
    def has_zones(self) -> bool:
        return any(layout.has_zone for layout in self.layouts)

    def moment(self, cell: str) -> str:
        branches = "".join(
            f" WHEN regexp_full_match({cell}, {sql.literal(layout.pattern)})"
            f" THEN {layout.sql(cell, self.order or DATE_ORDERS[0], self.first_year)}"
            for layout in self.layouts
        )
        return f"CASE{branches} END" if branches else "NULL::TIMESTAMP"

    def sql(self, cell: str) -> str:
        format = "%H:%M:%S" if self.scale == TIME else "%Y-%m-%d %H:%M:%S"
        return f"coalesce(strftime({self.moment(cell)}, '{format}'), {cell})"

    def meanings(self, table: DataTable, column: str) -> dict[str, str]:
        if _are_plain(table, column, self.scale):
            return {}
        return dict(_query(table, column, f"SELECT cell, {self.sql('cell')} FROM cells"))


def _query(table: DataTable, column: str, query: str) -> list[Any]:
    """DuckDB's answer to a query of `cells`, which has each different `cell` of a column."""
    from exactbayes.data.duck import Database, DuckTable

    if isinstance(table, DuckTable):
        return table.query_cells(column, query)
    cells = (cell for cell in table.distinct(column) if not table.is_missing(cell))
    return Database(table.name).query_texts(cells, query)


def _are_plain(table: DataTable, column: str, scale: str) -> bool:
    """Whether the cells need no parsing, so that a model's own rows need no DuckDB."""
    return table.is_in_memory and all(
        (re.fullmatch(PLAIN[scale], cell) and seconds(cell, scale) is not None)
        or table.is_missing(cell)
        for cell in table.distinct(column)
    )


class DateSurvey:
    """What a column's cells show of how its dates are written.

    `strays` are some cells that are no date in any order, and `read` counts the different cells
    that are one. `orders` are those that every such cell allows.
    """

    def __init__(self, table: DataTable, column: str, cells: Iterable[str], scale: str) -> None:
        self._table, self._column, self.scale = table, column, scale
        found = {layout: cell for cell in cells if (layout := layout_of(cell))}
        self._examples = {layout: cell for layout, cell in found.items() if layout.scale == scale}
        self._layouts = sorted(self._examples, key=lambda layout: layout[:2])
        needs_order = any(layout.needs_order for layout in self._layouts)
        self._tried = DATE_ORDERS if needs_order else DATE_ORDERS[:1]
        self.strays: list[str] = []
        self._against: Mapping[str, str | None] = {}
        self._differing: Mapping[tuple[str, str], str | None] = {}
        self._doubtful_year: Mapping[str, str | None] = {}
        self._is_half_read: Mapping[str, bool] = {}
        if _are_plain(table, column, scale):
            self.read = sum(not table.is_missing(cell) for cell in table.distinct(column))
        else:
            self._parse()
        self.orders = [order for order in self._tried if not self._against.get(order)]

    def _parse(self) -> None:
        def is_in(layouts: Iterable[Layout]) -> str:
            patterns = "|".join(layout.pattern for layout in layouts)
            return f"regexp_full_match(cell, {sql.literal(patterns)})" if patterns else "false"

        orders, layouts = self._tried, self._layouts
        moments = (f"{Dates(self.scale, layouts, o).moment('cell')} AS {o}" for o in orders)
        is_read, pairs = f"coalesce({', '.join(orders)}) IS NOT NULL", [*combinations(orders, 2)]
        is_short = is_in(layout for layout in layouts if layout.has_short_year)
        is_open = is_in(layout for layout in layouts if layout.needs_order)
        findings = [
            f"count(*) FILTER ({is_read})",
            f"min(cell, {_MOST_STRAYS}) FILTER (NOT {is_read})",
            *(f"min(cell) FILTER ({order} IS NULL AND {is_read})" for order in orders),
            *(f"min(cell) FILTER ({one} != {other})" for one, other in pairs),
            *(f"min(cell) FILTER (year({o}) > {_LAST_AGREED_YEAR} AND is_short)" for o in orders),
            *(
                f"count(*) FILTER (NOT is_open) > 3 AND bool_and((day({o}) > 12) = is_open)"
                for o in orders
            ),
        ]
        outputs = f"cell, {is_short} AS is_short, {is_open} AS is_open, {', '.join(moments)}"
        query = f"SELECT {', '.join(findings)} FROM (SELECT {outputs} FROM cells)"
        [(self.read, strays, *rest)] = _query(self._table, self._column, query)
        self.strays = [cell for cell in strays or () if not self._table.is_missing(cell)]
        answers = iter(rest)
        self._against = dict(zip(orders, answers))
        self._differing = dict(zip(pairs, answers))
        self._doubtful_year = dict(zip(orders, answers))
        self._is_half_read = dict(zip(orders, answers))

    @property
    def proven_order(self) -> str | None:
        return self.orders[0] if len(self.orders) == 1 < len(self._tried) else None

    def notation(self, stated: Sequence[str], kept: Sequence[str], shown: Collection[str]) -> Dates:
        """How to read the column, or an error if that is in doubt.

        The user has `stated` some of `dates`, the model has `kept` some, and the table's columns
        have `shown` some orders.
        """
        order = self._order(stated, kept, shown) if len(self._tried) > 1 else ""
        years = [int(word) for word in (*stated, *kept) if word.isdigit()]
        if not years and (cell := self._doubtful_year.get(order or self.orders[0])):
            raise self._fault(
                cell,
                "has a two-digit year that could be in either century",
                "say when the hundred years start: " + self._advice(f"{order},1950".lstrip(",")),
            )
        by_zone = {layout.has_zone: cell for layout, cell in self._examples.items()}
        if len(by_zone) > 1:
            fault = f"has no time zone, but {quoted(by_zone[True])} has one"
            raise self._fault(by_zone[False], fault, "give every cell a zone, or none")
        if order and self._is_half_read[order]:
            cell = next(cell for layout, cell in self._examples.items() if not layout.needs_order)
            raise self._fault(
                cell,
                "may have its day and month swapped: only the days up to 12 are written that way",
                "a spreadsheet does this to dates in another order; import them again as text",
            )
        return Dates(self.scale, self._layouts, order, years[0] if years else _FIRST_YEAR)

    def _order(self, stated: Sequence[str], kept: Sequence[str], shown: Collection[str]) -> str:
        if not self.orders:
            one, other = (self._against[order] or "" for order in DATE_ORDERS[:2])
            fault = f"and {quoted(other)} have their days and months in different orders"
            raise self._fault(one, fault, "write all the dates of a column in one way")
        for words, source in ((stated, "as was stated"), (kept, "as the model's `dates` says")):
            for order in filter(DATE_ORDERS.__contains__, words):
                if order == "mdy" and words is kept and self._may_be_day_first:
                    continue
                if cell := self._against[order]:
                    fault = f"is not in the order {ORDER_NAMES[order]}, {source}"
                    cure = f"if this table has another order, {self._advice(self.orders[0])}"
                    raise self._fault(cell, fault, cure)
                return order
        if len(self.orders) == 1:
            return self.orders[0]
        is_against_custom = self._may_be_day_first and "mdy" in (*kept, *shown)
        if len(shown) == 1 and set(shown) <= set(self.orders) and not is_against_custom:
            return min(shown)
        for pair in combinations(self.orders, 2):
            if cell := self._differing[pair]:
                names = " or ".join(ORDER_NAMES[order] for order in self.orders)
                options = listed((f"`--dates {order}`" for order in self.orders), "or")
                cure = self._table.advice(options, f"`dates {self.orders[0]}` after `data`")
                raise self._fault(cell, f"is ambiguous: it may be {names}", cure)
        return ""

    @property
    def _may_be_day_first(self) -> bool:
        """Whether some dates have dots, as the month first seldom does, and the order matters."""
        has_dots = any("%i." in layout.format for layout in self._layouts)
        fits_both = {"dmy", "mdy"} <= set(self.orders)
        return has_dots and fits_both and bool(self._differing["dmy", "mdy"])

    def _advice(self, words: str) -> str:
        in_a_model = f"`dates {words.replace(',', ', ')}` after `data`"
        return self._table.advice(f"`--dates {words}`", in_a_model)

    def _fault(self, cell: str, fault: str, cure: str) -> DataError:
        message = f"in {name_text(self._column)}, {quoted(cell)} {fault}"
        return self._table.fault(self._column, cell, message, cure)
