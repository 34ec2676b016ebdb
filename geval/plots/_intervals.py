"""Figures for confidence intervals and their coverage."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter

from geval._base.colours import BLACK, GREY, LIGHT_GREY, VERMILION
from geval.plots._style import legend_above, method_style, one_panel, panels, words

_LEARNERS = {"5nn": "5 nearest neighbours", "tree": "Fully grown tree"}
_TASKS = {"heavy_tails": "Regression, heavy tails", "rare_class": "Classification, rare class"}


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


def coverage(cells: pd.DataFrame, *, level: float = 0.95) -> Figure:
    """Draw each method's coverage in each setting of the study ``coverage``.

    Parameters
    ----------
    cells : DataFrame
        One row for each ``task, n, cluster_size, learner, method``, with its ``coverage``.
    level : float, default=0.95
        The promised coverage.
    """
    _require(cells, "cells", ["task", "n", "cluster_size", "learner", "method", "coverage"])
    cells = cells.assign(is_clustered=cells["cluster_size"] > 1, is_hard=cells["task"].isin(_TASKS))
    cells = cells.sort_values(["is_hard", "is_clustered", "task", "n"], kind="stable")
    settings = zip(cells["task"], cells["n"], cells["cluster_size"], strict=True)
    places, names = pd.factorize(np.array([_describe(*setting) for setting in settings]))
    methods, learners = cells["method"].unique(), cells["learner"].unique()
    n_columns = min(3, len(methods))
    n_rows = -(-len(methods) // n_columns)
    height = 0.7 + n_rows * (0.5 + 0.24 * len(names))
    figure, axes = panels(n_rows, n_columns, height=height, sharex=True, sharey=True)
    for ax, method in zip(axes.flat, methods, strict=False):
        title, colour = method_style(method)
        for number, learner in enumerate(learners):
            chosen = ((cells["method"] == method) & (cells["learner"] == learner)).to_numpy()
            heights = places[chosen] + 0.2 * (number - (len(learners) - 1) / 2)
            style = {"marker": "os^Dv"[number % 5], "linestyle": "", "markersize": 4.5}
            ax.plot(cells.loc[chosen, "coverage"], heights, color=colour, mew=0, **style)
            ax.plot([], [], color=GREY, label=_LEARNERS.get(learner, words(learner)), **style)
        for place in range(0, len(names), 2):
            ax.axhspan(place - 0.5, place + 0.5, color=LIGHT_GREY, alpha=0.25, lw=0, zorder=0)
        ax.axvline(level, color=BLACK, linewidth=1, label=f"The promised {level:.0%}", zorder=1)
        ax.set(title=title, yticks=range(len(names)), ylim=(len(names) - 0.5, -0.5))
        ax.set_yticklabels(names)
        ax.tick_params(axis="x", labelsize=8)
        ax.xaxis.set_major_locator(MultipleLocator(0.1))
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for ax in axes.flat[len(methods) :]:
        ax.set_visible(False)
    for ax in axes[-1]:
        ax.set_xlabel("Coverage")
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


def _describe(task: str, n: int, cluster_size: int) -> str:
    size = f"{n} rows" if cluster_size == 1 else f"{n // cluster_size} clusters"
    return f"{_TASKS.get(task, words(task))}, {size}"


def _require(table: pd.DataFrame, name: str, columns: Sequence[str]) -> None:
    if missing := [column for column in columns if column not in table]:
        raise ValueError(f"`{name}` lacks the columns {missing}. It needs {list(columns)}.")
