"""The figure of a forecast."""

from typing import cast

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from geval._base.colours import GREEN, WINE
from geval._base.text import capital

# The colours that prequential CV and the forecast have in the book.
PAST, FORECAST = GREEN, WINE


def draw_forecast(
    past: pd.Series, fan: pd.DataFrame, marks: pd.Series, metric: str, level: float, ax: Axes | None
) -> Figure:
    ax = plt.subplots(layout="constrained")[1] if ax is None else ax
    ax.plot(past, "o-", color=PAST, lw=0.8, ms=4, label="Past one-step errors")
    ax.plot(fan["estimate"], color=FORECAST, label="Forecast for the final model")
    for prefix, share, alpha in (("inner_", 0.5, 0.3), ("", level, 0.15)):
        low, high, label = fan[f"{prefix}low"], fan[f"{prefix}high"], f"{100 * share:g}% interval"
        ax.fill_between(fan.index, low, high, color=FORECAST, alpha=alpha, lw=0, label=label)
    ax.plot(marks, "o", color=FORECAST, ms=4)
    ax.axvline(fan.index[0], color="grey", lw=0.8, ls=":")
    if isinstance(fan.index, pd.DatetimeIndex):
        locator = ax.xaxis.get_major_locator()
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=fan.index.tz))
    ax.set_xlabel("Time")
    ax.set_ylabel(capital(metric), parse_math=False)
    ax.legend()
    return cast(Figure, ax.get_figure(root=True))
