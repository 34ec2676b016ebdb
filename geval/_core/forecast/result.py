"""What `forecast_error` returns, and how it shows itself."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from geval._base.findings import Finding
from geval._base.text import Shown, capital, format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LINES = 8


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ErrorForecast(Shown):
    """What :func:`forecast_error` returns.

    Attributes
    ----------
    table : DataFrame
        One row for each time in `at`: ``estimate, low, high``, for the model fitted to all rows.
    refitted : Series
        For the same times, the estimate for a model that is refitted before every period.
    history : DataFrame
        One row for each tested period, at the mean time of its rows: their number ``n``, and the
        ``error`` of the model that was fitted just before.
    metric, metric_words : str
        The name of the metric, and what a sentence calls it.
    level : float
    covers : str
        What the intervals are for, in words.
    n_fits : int
    findings : list of Finding
        What may mislead. The forecast's own codes are "recent_break", "cycle", "few_periods",
        "noisy_periods" and "far_ahead".
    warnings : list of str
        The findings' messages.
    """

    table: pd.DataFrame
    refitted: pd.Series
    history: pd.DataFrame
    metric: str
    metric_words: str
    level: float
    covers: str
    n_fits: int
    findings: list[Finding]
    #: The times of `table` in words.
    _labels: list[str]
    #: Like `table`, on a fine grid of times, and with the ends of the 50% interval too.
    _fan: pd.DataFrame

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the past one-step errors, and the forecast as a fan of intervals."""
        from geval.plots import draw_forecast

        past, marks = self.history["error"], self.table["estimate"]
        return draw_forecast(past, self._fan, marks, self.metric_words, self.level, ax)

    def _notes(self) -> list[tuple[str, str]]:
        notes = [
            (
                f"{capital(self.metric_words)} at {label}",
                "{} ({} to {})".format(*map(format_number, row)),
            )
            for label, row in zip(self._labels[:_MOST_LINES], self.table.to_numpy(), strict=False)
        ]
        if len(self.table) > _MOST_LINES:
            notes.append(("Other times", f"{len(self.table) - _MOST_LINES} more are in `table`"))
        notes.append((f"{100 * self.level:g}% intervals for", self.covers))
        notes.append(("Rests on", f"{len(self.history)} tested periods and {self.n_fits} fits"))
        return notes
