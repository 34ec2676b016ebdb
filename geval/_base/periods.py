"""Cut a time column into periods."""

from datetime import timedelta
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from geval._base.checks import check_count
from geval._base.time import as_instants, as_time

# pandas takes these letters for periods, but no longer for offsets.
_PERIOD_ALIASES = {"M": "MS", "Q": "QS", "Y": "YS"}


def check_periods(periods: Any) -> None:
    """Refuse a `periods` argument that could not work on any data."""
    if isinstance(periods, Number) and not isinstance(periods, np.timedelta64):
        check_count(periods, "periods", minimum=2)
    elif is_frequency(periods):
        _as_offset(periods)
    elif periods is not None:
        _as_boundaries(periods)


def is_frequency(periods: Any) -> bool:
    return isinstance(periods, str | timedelta | pd.offsets.BaseOffset)


def number_periods(time: Any, periods: Any) -> np.ndarray:
    """Return each row's period as an integer that grows with time.

    A period without rows keeps its number, so that a gap can count it.
    """
    times = as_time(time)
    if times.empty:
        raise ValueError("`time` has no rows. Pass the time of each row of `X`.")
    if isinstance(periods, Number):
        return _by_count(times, check_count(periods, "periods", minimum=2))
    if is_frequency(periods):
        return _by_calendar(times, periods)
    if periods is None:
        return _rank(times)
    return _by_boundaries(times, periods)


def _rank(times: pd.Index) -> np.ndarray:
    return np.unique(as_instants(times), return_inverse=True)[1]


def _by_count(times: pd.Index, n_periods: int) -> np.ndarray:
    rank = _rank(times)
    rows_before = np.concatenate([[0], np.bincount(rank).cumsum()])
    n_times = len(rows_before) - 1
    if n_times < n_periods:
        way_out = (
            f"Use periods={n_times}, or periods=None for one period per time."
            if n_times > 1
            else "Rows of a single time cannot be split by time; use an ordinary splitter."
        )
        raise ValueError(
            f"periods={n_periods} needs at least {n_periods} distinct times, "
            f"but `time` has {n_times}. {way_out}"
        )
    # Each period takes its share of the rows that are left, as nearly as ties allow.
    starts = [0]
    for periods_left in range(n_periods, 1, -1):
        taken = rows_before[starts[-1]]
        target = taken + int(np.ceil((len(times) - taken) / periods_left))
        start = int(np.searchsorted(rows_before, target))
        if target - rows_before[start - 1] < rows_before[start] - target:
            start -= 1
        starts.append(min(max(start, starts[-1] + 1), n_times - periods_left + 1))
    return np.repeat(np.arange(n_periods), np.diff([*starts, n_times]))[rank]


def _as_offset(frequency: Any) -> pd.offsets.BaseOffset:
    try:
        offset = to_offset(_PERIOD_ALIASES.get(frequency, frequency))
    except ValueError:
        offset = None
    # A plain DateOffset is a step with no calendar grid to cut along.
    if offset is None or offset.n < 1 or type(offset) is pd.DateOffset:
        raise ValueError(
            f"periods={frequency!r} is not a pandas frequency that steps forward. Use one such as "
            f"'D', 'W', 'MS', 'QS' or 'YS', a number of periods, or a list of boundaries."
        )
    return offset


def _by_calendar(times: pd.Index, frequency: Any) -> np.ndarray:
    if not isinstance(times, pd.DatetimeIndex):
        raise ValueError(
            f"periods={frequency!r} needs dates, but `time` holds numbers such as {times[0]}. "
            f"Convert them with pd.to_datetime, or use a number of periods, a list of "
            f"boundaries, or periods=None for one period per distinct time."
        )
    offset = _as_offset(frequency)
    if isinstance(offset, pd.offsets.Tick) and not isinstance(offset, pd.offsets.Day):
        # Hours and shorter steps count elapsed time, since a clock that is put back repeats.
        first = times.min()
        since_midnight = first.tz_localize(None) - first.tz_localize(None).normalize()
        return np.asarray((times - first + since_midnight) // pd.Timedelta(offset))
    # Days and longer steps follow the local calendar.
    local_days = times.tz_localize(None).normalize()
    days, day_of_row = np.unique(local_days.to_numpy(), return_inverse=True)
    days_per_period = pd.Series(0, index=days).resample(offset).size().to_numpy()
    return np.repeat(np.arange(len(days_per_period)), days_per_period)[day_of_row]


def _as_boundaries(periods: Any) -> pd.Index:
    if not pd.api.types.is_list_like(periods, allow_sets=False) or len(periods) == 0:
        raise ValueError(
            f"periods={periods!r} is not allowed. Use a number of periods, a pandas frequency "
            f"such as 'MS', a list of the times at which a new period starts, or None."
        )
    boundaries = as_time(periods, "periods")
    if not (boundaries.is_monotonic_increasing and boundaries.is_unique):
        raise ValueError(
            f"The boundaries in periods={periods!r} must increase. Sort them and drop repeats."
        )
    return boundaries


def _by_boundaries(times: pd.Index, periods: Any) -> np.ndarray:
    boundaries = _as_boundaries(periods)
    if isinstance(times, pd.DatetimeIndex) != isinstance(boundaries, pd.DatetimeIndex):
        raise ValueError(
            f"`periods` has boundaries such as {boundaries[0]}, but `time` has values such as "
            f"{times[0]}. Give both as dates, or both as numbers."
        )
    if isinstance(times, pd.DatetimeIndex) and times.tz is None and boundaries.tz is not None:
        raise ValueError(
            f"`periods` has the time zone {boundaries.tz}, but `time` has none. "
            f"Give the boundaries without one, or set it with time.dt.tz_localize."
        )
    if isinstance(times, pd.DatetimeIndex) and boundaries.tz is None:
        # A boundary without a zone is local time; an hour that occurs twice means the first.
        first_occurrence = np.ones(len(boundaries), dtype=bool)
        boundaries = boundaries.tz_localize(
            times.tz, ambiguous=first_occurrence, nonexistent="shift_forward"
        )
    return np.searchsorted(as_instants(boundaries), as_instants(times), side="right")
