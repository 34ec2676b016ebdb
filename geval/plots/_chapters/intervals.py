"""Figures for confidence intervals and their coverage."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from geval._base.colours import BLACK, LIGHT_GREY, VERMILION
from geval.plots._style import legend_above, method_style, one_panel


def intervals(runs: pd.DataFrame, *, label: str = "Error") -> Figure:
    """Draw each data set's interval and true error, and highlight the intervals that miss.

    Parameters
    ----------
    runs : DataFrame
        One row for each data set, with the columns ``low``, ``high`` and ``truth``.
    label : str
        The name of the metric.
    """
    _require(runs, "runs", ["low", "high", "truth"])
    figure, ax = one_panel(None)
    runs = runs.iloc[np.argsort((runs["low"] + runs["high"]).to_numpy(), kind="stable")]
    places = np.arange(1, len(runs) + 1)
    holds = runs["truth"].between(runs["low"], runs["high"]).to_numpy()
    thickness = min(2.5, 330 / max(len(runs), 1))
    kinds = {"Holds the truth": (holds, LIGHT_GREY), "Misses it": (~holds, VERMILION)}
    for name, (chosen, colour) in kinds.items():
        low, high = runs.loc[chosen, "low"], runs.loc[chosen, "high"]
        ax.vlines(places[chosen], low, high, color=colour, linewidth=thickness, label=name)
    ax.plot(places, runs["truth"], ".", color=BLACK, markersize=2.5 + thickness, label="True error")
    ax.set(xlabel="Data sets, sorted by the middle of their interval", ylabel=label)
    legend_above(figure)
    return figure


def coverage_and_width(cells: pd.DataFrame, *, level: float = 0.95) -> Figure:
    """Draw coverage against width, with a dot for each setting and learner.

    Parameters
    ----------
    cells : DataFrame
        With the columns ``method``, ``coverage`` and ``relative_width``, which is the width as a
        multiple of the Wald interval's.
    level : float, default=0.95
        The promised coverage.
    """
    _require(cells, "cells", ["method", "coverage", "relative_width"])
    figure, ax = one_panel(None, height=3.9)
    for number, (method, rows) in enumerate(cells.groupby("method", sort=False, observed=True)):
        name, colour = method_style(str(method))
        style: dict[str, Any] = {"marker": "os^DvP"[number % 6], "color": colour, "linestyle": ""}
        x, y = rows["relative_width"], rows["coverage"]
        ax.plot(x, y, markersize=4, alpha=0.45, mew=0, **style)
        ax.plot(x.mean(), y.mean(), markersize=10, mec="white", label=name, zorder=3, **style)
    ax.axhline(level, color=BLACK, linewidth=1, zorder=1)
    ax.set(xlabel="Median width, as a multiple of the Wald interval's", ylabel="Coverage")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend_above(figure, n_columns=3)
    return figure


def _require(table: pd.DataFrame, name: str, columns: Sequence[str]) -> None:
    if missing := [column for column in columns if column not in table]:
        raise ValueError(f"`{name}` lacks the columns {missing}. It needs {list(columns)}.")
