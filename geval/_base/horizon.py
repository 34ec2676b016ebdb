"""Keep rows out of training until their target is known."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from geval._base.splitting import Split
from geval._base.time import as_instants, as_time, time_column

_MONTHS_IN = {
    "M|MS|ME|(?i:mo|mons?|months?)": 1,
    "(?i:q|qs|qe|quarters?)": 3,
    "(?i:y|ys|ye|yrs?|years?)": 12,
}
_ISO = re.compile(r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?")


def _calendar_length(text: str) -> Any:
    """Read months, quarters and years, which pandas would take for minutes or milliseconds."""
    if (iso := _ISO.fullmatch(text.strip())) and (iso[1] or iso[2]):
        years, months, weeks, days = (int(count or 0) for count in iso.groups())
        return pd.DateOffset(months=12 * years + months, days=7 * weeks + days)
    for units, months in _MONTHS_IN.items():
        if found := re.fullmatch(rf"(\d+) ?(?:{units})", text.strip()):
            return pd.DateOffset(months=months * int(found[1]))
    # What is left of these letters is a minute only beside hours or seconds.
    has_clock = re.search(r"\d ?(h|s\b|sec)|^PT|^P\d+DT", text, re.IGNORECASE)
    if re.search(r"\d ?(m|M|M[sSE])(?![A-Za-z])|^P[^T]*[MY]", text) and not has_clock:
        raise ValueError(
            f"horizon={text!r} could mean months, or minutes or less. Write whole months as "
            f"'3 months', and minutes as '3min'."
        )
    return text


def as_horizon(horizon: Any) -> Any:
    """Return a number, a Timedelta or a DateOffset that is not negative."""
    value = _calendar_length(horizon) if isinstance(horizon, str) else horizon
    with suppress(ValueError):
        if isinstance(value, str):
            # pandas would read a bare "3" as nanoseconds.
            value = (
                pd.to_numeric(value) if value.strip()[-1:].isdigit() and ":" not in value else value
            )
        if isinstance(value, str | timedelta | np.timedelta64):
            value = pd.Timedelta(value)
    if isinstance(value, pd.Timedelta | pd.DateOffset):
        is_valid = pd.Timestamp(2001, 1, 1) + value >= pd.Timestamp(2001, 1, 1)
    else:
        is_valid = (
            isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < np.inf
        )
    if not is_valid:
        raise ValueError(
            f"horizon={horizon!r} is not allowed. Use a length of time of at least 0: a number, "
            f"a Timedelta, or a text such as '90D' or '3 months'."
        )
    return value


def known_from(time: Any, horizon: Any) -> np.ndarray:
    """Return the instant at which each row's target becomes known."""
    length, times, column = as_horizon(horizon), as_time(time), time_column(time).infer_objects()
    if isinstance(length, Integral) and isinstance(column.dtype, pd.PeriodDtype):
        return as_instants(as_time(column + int(length)))
    if isinstance(length, pd.Timedelta) and column.dtype.kind == "m":
        length = length.total_seconds()
    elif column.dtype.kind == "m" or isinstance(times, pd.DatetimeIndex) == isinstance(
        length, Real
    ):
        is_number = isinstance(length, Real)
        raise ValueError(
            f"horizon={horizon!r} {'has no' if is_number else 'has a'} unit, but `time` holds "
            f"values such as {column.iloc[0]}. Give the horizon "
            + (
                "with its unit, as in '90D'."
                if is_number
                else "as a number, in the units of `time`."
            )
        )
    if isinstance(length, float):
        length *= 1 + 1e-9  # 0.7 + 0.1 falls just short of 0.8
    return as_instants(times + length)


def purge(splits: Iterable[Split], time: Any, horizon: Any) -> Iterator[Split]:
    """Drop the training rows whose target is unknown at a split's first test time.

    A split that has none left is dropped too, as the first ones of a time series may be.
    """
    if horizon is None:
        yield from splits
        return
    instants, known, any_left = as_instants(as_time(time)), known_from(time, horizon), False
    for train, test in splits:
        if len(kept := train[known[train] < instants[test].min()]):
            any_left = True
            yield kept, test
    if not any_left:
        raise ValueError(
            f"horizon={horizon!r} leaves no training rows: no target is known before the first "
            f"test time. Use a `cv` that tests on a short, late stretch of time, or check the "
            f"horizon's unit."
        )
