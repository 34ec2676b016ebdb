"""Between the user's times, which may be dates, and the numbers that the forecast works with."""

from typing import Any

import numpy as np
import pandas as pd

from geval._base.horizon import known_from
from geval._base.text import format_number
from geval._base.time import as_instants, as_time
from geval._core.structure import Structure

_DAY = pd.Timedelta(days=1)
#: In lengths of the data. Further ahead, the forecast would only show its own assumptions.
_FURTHEST = 10


class Clock:
    """Counts from the last row's time, and in days if the times are dates."""

    def __init__(self, structure: Structure) -> None:
        times, self._horizon = as_time(structure.time), structure.horizon
        self.last, self.has_dates = times.max(), isinstance(times, pd.DatetimeIndex)
        self.rows = self.count(times)
        #: When the last target becomes known, and so the final model can be fitted.
        self.ready = 0.0
        if self._horizon is not None:
            wait = known_from(structure.time, self._horizon).max() - as_instants(times).max()
            self.ready = float(wait / _DAY if self.has_dates else wait)

    def count(self, times: pd.Index) -> np.ndarray:
        elapsed = times - self.last
        return np.asarray(elapsed / _DAY if self.has_dates else elapsed, dtype=float)

    def times(self, counts: Any) -> pd.Index:
        if self.has_dates:
            return pd.DatetimeIndex(self.last + pd.to_timedelta(counts, unit="D"), name="time")
        return pd.Index(self.last + np.asarray(counts, dtype=float), name="time")

    def length(self, count: float) -> Any:
        return count * _DAY if self.has_dates else float(count)

    def name_length(self, count: float) -> str:
        if not self.has_dates:
            return f"{format_number(count, 2)} units of time"
        value, unit = (count, "days") if count >= 2 else (24 * count, "hours")
        return f"{format_number(value, 2)} {unit}"

    def name(self, count: float) -> str:
        """Name a time as precisely as the length of the data calls for."""
        time, length = self.times([count])[0], -self.rows.min()
        if self.has_dates:
            return f"{time:%Y-%m-%d}" if length > 30 else f"{time:%Y-%m-%d %H:%M:%S}"
        return np.format_float_positional(round(time, 2 - int(np.log10(length) // 1)), trim="-")

    def read_future(self, at: Any) -> pd.Index:
        """Return the times that the user asks about, if the final model can exist by then."""
        if at is None or (pd.api.types.is_list_like(at) and not len(at)):
            raise ValueError(
                f"`at` is empty. Give the times at which the model will be used. The data end at "
                f"{self.name(0)}."
            )
        times = as_time(at if pd.api.types.is_list_like(at) else [at], "at").rename("time")
        if isinstance(times, pd.DatetimeIndex) != self.has_dates:
            raise ValueError(
                f"`at` must hold {'dates' if self.has_dates else 'numbers'}, as `time` does, but "
                f"it is {at!r:.60}. Give times from {self.name(self.ready)} onwards."
            )
        if self.has_dates and times.tz is not None and self.last.tz is None:
            raise ValueError(
                f"`at` has the time zone {times.tz}, but `time` has none. Give `at` without one."
            )
        if self.has_dates and times.tz is None:
            first_occurrence = np.ones(len(times), dtype=bool)
            times = times.tz_localize(self.last.tz, first_occurrence, nonexistent="shift_forward")
        rounding = -1e-6 * self.rows.min()
        if (earliest := self.count(times).min()) < self.ready - rounding:
            why = "the data end" if self._horizon is None else "the last target becomes known"
            raise ValueError(
                f"`at` has {self.name(earliest)}, but the model for all rows exists only from "
                f"{self.name(self.ready)}, when {why}. Give later times, and not their distances "
                f"from the end. For the error in the past, use geval.PrequentialCV."
            )
        if (latest := self.count(times).max()) > self.ready - _FURTHEST * self.rows.min():
            raise ValueError(
                f"`at` has {self.name(latest)}, which is more than {_FURTHEST} times the data's "
                f"length after their end at {self.name(0)}. Give nearer times, in the units of "
                f"`time`."
            )
        return times
