"""Which cells are dates, and in which orders they can be read. pandas does the reading.

It would swap day and month to make a date fit, so it gets numbers with the year first.
"""

import re
from collections.abc import Sequence

import pandas as pd

ORDERS = ("dmy", "mdy", "ymd")
_LAST_SHORT_YEAR = 2068
_ZONE = r"(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)"
_CLOCK = rf"((?:T|,? +)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?: ?{_ZONE})?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|[ety]|ust|\w*ber)?\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_QUARTER = re.compile(r"([12]\d{3})[- ]?Q([1-4])", re.I)
# With dots and a short year, only 01.02.24 is a date: 1.2.10 is a version, or a class's path.
_YEAR_LAST = re.compile(
    rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_CLOCK}", re.I
)
_CLEAR = re.compile(
    rf"[12]\d{{3}}[-/]\d\d|(?:(?:[12]\d{{3}}|9999)([-/.])\d\d?\1\d\d?|(?:[a-z]{{3,9}},? )?"
    rf"(?:{_DAY}[ /-]?{_MONTH},?[ /-]?(?:\d\d){{1,2}}|{_MONTH}[ -](?:{_DAY},?[ -])?\d{{4}}))"
    + _CLOCK,
    re.I,
)
_HAS_ZONE = re.compile(rf":\d\d(?:\.\d+)?(?: ?[AP]M)? ?{_ZONE}$", re.I)


def looks_like_date(text: str) -> bool:
    return any(form.fullmatch(text) for form in (_CLEAR, _YEAR_LAST, _QUARTER))


def has_short_year(text: str) -> bool:
    return not re.search(r"\d{4}", text.partition(":")[0])


def has_zone(text: str) -> bool:
    return bool(_HAS_ZONE.search(text))


def read_dates(texts: Sequence[str], asked: str | None) -> dict[str, pd.DatetimeIndex]:
    """Return the dates under each order worth trying, with NaT where one is impossible.

    The only key is "" if the order plays no part.
    """
    doubtful = list(filter(None, map(_YEAR_LAST.fullmatch, texts)))
    orders = ["dmy", "mdy"] if doubtful else [""]
    if doubtful and all(len(part[4]) == 2 for part in doubtful):
        # 24/01/15 may start with its year, if that number varies less than the last.
        firsts, lasts = ({part[group] for part in doubtful} for group in (1, 4))
        orders += ["ymd"] if asked == "ymd" or len(firsts) < len(lasts) else []
    return {order: _parse(texts, order) for order in orders}


def _parse(texts: Sequence[str], order: str) -> pd.DatetimeIndex:
    in_order = [_year_first(text, order) for text in texts]
    dates = pd.to_datetime(in_order, format="mixed", errors="coerce", utc=True).as_unit("us")
    # The century that pandas gives to a short year moves with today's date.
    if (is_late := dates.year > _LAST_SHORT_YEAR).any():
        is_late &= list(map(has_short_year, texts))
        dates = dates.where(~is_late, dates - pd.DateOffset(years=100))
    return dates if any(map(has_zone, texts)) else dates.tz_localize(None)


def _year_first(text: str, order: str) -> str:
    if quarter := _QUARTER.fullmatch(text):
        return f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}"
    if part := _YEAR_LAST.fullmatch(text):
        year, month, day = (part.group(1, 3, 4)[order.index(letter)] for letter in "ymd")
        if int(month) > 12:
            return ""
        return f"{'20' * (len(year) < 4)}{year:0>2}-{month:0>2}-{day:0>2}{part[5] or ''}"
    return text
