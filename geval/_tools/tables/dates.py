"""Which cells are dates, and in which orders they can be read. pandas does the reading.

It would swap the parts of a date to make it fit, so it is told the format where that is in doubt.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

ORDERS = ("dmy", "mdy", "ymd")
_ZONE = r"(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)"
_CLOCK = rf"(?P<clock>(?:T|,? +)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?: ?{_ZONE})?|)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|[ety]|ust|\w*ber)?\.?"
_WEEKDAY, _ORDINAL = r"(?:[a-z]{3,9},? )?", r"(?:st|nd|rd|th|\.)?"
_DAY = rf"\d\d?{_ORDINAL}"
_QUARTER = re.compile(r"([12]\d{3})[- ]?Q([1-4])", re.I)
# With dots and a short year, only 01.02.24 is a date: 1.2.10 is a version, or a class's path.
_IN_DIGITS = re.compile(
    r"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)"
    rf"(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2(?P<last>\d{{4}}|\d\d){_CLOCK}",
    re.I,
)
_AROUND_MONTH = re.compile(
    rf"{_WEEKDAY}(?P<first>\d\d?){_ORDINAL}[ /-]?(?P<second>{_MONTH}),?[ /-]?"
    rf"(?P<last>\d\d){_CLOCK}",
    re.I,
)
_CLEAR = re.compile(
    rf"[12]\d{{3}}[-/]\d\d|(?:(?:[12]\d{{3}}|9999)([-/.])\d\d?\1\d\d?|{_WEEKDAY}"
    rf"(?:{_DAY}[ /-]?{_MONTH},?[ /-]?|{_MONTH}[ -](?:{_DAY},?[ -])?)\d{{4}}){_CLOCK}",
    re.I,
)
_HAS_ZONE = re.compile(rf":\d\d(?:\.\d+)?(?: ?[AP]M)? ?{_ZONE}$", re.I)


def looks_like_date(text: str) -> bool:
    return any(form.fullmatch(text) for form in (_CLEAR, _IN_DIGITS, _AROUND_MONTH, _QUARTER))


def has_short_year(text: str) -> bool:
    return not re.search(r"\d{4}", text.partition(":")[0])


def has_zone(text: str) -> bool:
    return bool(_HAS_ZONE.search(text))


def read_dates(texts: Sequence[str], asked: str | None) -> dict[str, pd.DatetimeIndex]:
    """Return the dates under each order worth trying, with NaT where one is impossible.

    The only key is "" if the order plays no part.
    """
    found = (_IN_DIGITS.fullmatch(text) or _AROUND_MONTH.fullmatch(text) for text in texts)
    doubtful = list(filter(None, found))
    orders = ["dmy", "mdy"] if doubtful else [""]
    if doubtful and all(len(date["last"]) == 2 for date in doubtful):
        # 24/01/15 may start with its year, if that number varies less than the last.
        firsts, lasts = ({date[part] for date in doubtful} for part in ("first", "last"))
        orders += ["ymd"] if asked == "ymd" or len(firsts) < len(lasts) else []
    # pandas has deprecated reading quarters as dates.
    quarters = filter(None, map(_QUARTER.fullmatch, texts))
    starts = {quarter[0]: f"{quarter[1]}-{3 * int(quarter[2]) - 2:02}" for quarter in quarters}
    readings = {}
    for order in orders:
        plain = starts | _in_iso(doubtful, order)
        cells = [plain.get(text, text) for text in texts]
        dates = pd.to_datetime(cells, format="mixed", errors="coerce", utc=True).as_unit("us")
        readings[order] = dates if any(map(has_zone, texts)) else dates.tz_localize(None)
    return readings


def _in_iso(doubtful: list[re.Match[str]], order: str) -> dict[str, str]:
    """Return each date as 2024-01-31 with its time of day, or as empty text if it is impossible."""
    by_format = defaultdict(list)
    for date in doubtful:
        by_format[_format(date, order)].append(date)
    plain: dict[str, str] = {}
    for form, dates in by_format.items():
        parts = [f"{date['first']:0>2} {date['second'][:3]} {date['last']}" for date in dates]
        days = pd.to_datetime(parts, format=form, errors="coerce").strftime("%Y-%m-%d").fillna("")
        plain |= {
            date[0]: day and day + date["clock"] for date, day in zip(dates, days, strict=True)
        }
    return plain


def _format(date: re.Match[str], order: str) -> str:
    if not date["second"].isdigit():
        return "%y %b %d" if order == "ymd" else "%d %b %y"
    return " ".join(f"%{part}" for part in order).replace("y", "yY"[len(date["last"]) == 4])
