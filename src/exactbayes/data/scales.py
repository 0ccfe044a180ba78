"""Dates and times of day as whole seconds, so that they are ordered and cut as numbers are.

Their text is ISO 8601. A time with a zone is taken in UTC, and a fraction of a second is dropped,
which leaves it on the same side of every cut.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from math import floor

from exactbayes.numbers.arithmetic import label_value, number_text

# The scale of plain numbers is "".
DATE, TIME = "date", "time"
_CLOCK = "[0-9]{2}:[0-9]{2}(:[0-9]{2})?"
_FULL_CLOCK = _CLOCK + r"(\.[0-9]+)?"
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
# As a table spells them once it has read them. These patterns serve DuckDB too.
PLAIN = {DATE: f"{_DAY}( {_CLOCK})?", TIME: _CLOCK}
_ISO = {
    DATE: re.compile(f"{_DAY}([ T]{_FULL_CLOCK}(Z|[-+][0-9]{{2}}(:?[0-9]{{2}})?)?)?"),
    TIME: re.compile(_FULL_CLOCK),
}
_EPOCH, _SECOND = datetime(1970, 1, 1), timedelta(seconds=1)
_ROUND_MONTHS = (1200, 600, 120, 60, 12, 6, 3, 1)
_ROUND_SECONDS = (86400, 43200, 21600, 10800, 3600, 1800, 900, 300, 60, 30, 10, 5, 1)


def noun(scale: str) -> str:
    """What a value on this scale is called."""
    return {"": "number", DATE: "date", TIME: "time of day"}[scale]


def scale_of(text: str) -> str:
    return next((scale for scale, iso in _ISO.items() if iso.fullmatch(text)), "")


def seconds(text: str, scale: str) -> int | None:
    """The seconds since 1970 began, or since midnight, if the text is on this scale."""
    if not _ISO[scale].fullmatch(text):
        return None
    try:
        moment = datetime.fromisoformat(text if scale == DATE else f"1970-01-01 {text}")
        if moment.tzinfo:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return None
    return (moment - _EPOCH) // _SECOND


def cut_value(text: str, scale: str) -> Fraction | None:
    """The value of a cut, which on a scale of time is a whole second."""
    if not scale:
        return label_value(text)
    value = None if "." in text else seconds(text, scale)
    return None if value is None else Fraction(value)


def cut_text(value: Fraction, scale: str) -> str:
    if not scale:
        return number_text(value)
    day, clock = str(_moment(value)).split()
    clock = clock.removesuffix(":00")
    return clock if scale == TIME else f"{day} {clock}".removesuffix(" 00:00")


def stand_ins(cuts: Sequence[Fraction], scale: str) -> list[str]:
    """A date or a time in each bin."""
    lowest = "00:00" if scale == TIME else "0001-01-01"
    return [lowest, *(cut_text(cut, scale) for cut in cuts)]


def round_moments(low: Fraction, near: Fraction, high: Fraction) -> Iterator[Fraction]:
    """For each unit from a century down to a second, its multiples that may be closest to `near`.

    Only those above `low` and up to `high` are given, the closer first.
    """
    moment = _moment(near)
    month = moment.year * 12 + moment.month - 1
    pairs = [
        [_month_start(month // unit * unit + step) for step in (0, unit)] for unit in _ROUND_MONTHS
    ]
    pairs += [[near // unit * unit + step for step in (0, unit)] for unit in _ROUND_SECONDS]
    for pair in pairs:
        for value in sorted(pair, key=lambda value: abs(value - near)):
            if low < value <= high:
                yield Fraction(value)


def _moment(value: Fraction) -> datetime:
    return _EPOCH + floor(value) * _SECOND


def _month_start(months: int) -> int:
    year, month = divmod(min(max(months, 12), 9999 * 12), 12)
    return (datetime(year, month + 1, 1) - _EPOCH) // _SECOND
