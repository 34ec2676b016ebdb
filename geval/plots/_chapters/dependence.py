"""Figures for the dependence between the folds of a cross-validation."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from geval._base.colours import BLACK, BLUE, GREEN, LIGHT_GREY, ORANGE, PINK, SKY
from geval.plots._style import legend_above, one_panel, panels


def fold_scores(scores: pd.DataFrame, *, label: str = "Error rate") -> Figure:
    """Draw several learners' scores on the same folds, with a line joining each fold's scores.

    Parameters
    ----------
    scores : DataFrame
        One row for each fold, and one column for each learner.
    label : str
        The name of the score.
    """
    figure, ax = one_panel(None, height=3.0)
    folds = np.arange(1, len(scores) + 1)
    ax.vlines(folds, scores.min(axis=1), scores.max(axis=1), color=LIGHT_GREY)
    for number, (learner, values) in enumerate(scores.items()):
        colour, marker = (PINK, GREEN, SKY)[number % 3], "osD"[number % 3]
        # Later markers are smaller, so that a tie hides neither.
        ax.plot(folds, values, marker, color=colour, markersize=8 / 1.6**number, label=learner)
        ax.axhline(values.mean(), color=colour, linewidth=1, linestyle="--")
    ax.set(xlabel="Fold", ylabel=label, xticks=folds, ylim=(min(0, scores.min(axis=None)), None))
    legend_above(figure)
    return figure


def loss_correlations(losses: Mapping[str, np.ndarray], *, n_folds: int) -> Figure:
    """Draw the correlation, over data sets, between the losses of each pair of rows.

    Parameters
    ----------
    losses : dict
        For each panel's title, an array from :func:`geval.simulate.neighbour_losses`.
    n_folds : int
        The number of folds, whose borders are drawn.
    """
    figure, axes = panels(1, len(losses), height=3.5)
    matrices = [np.corrcoef(values, rowvar=False) for values in losses.values()]
    matrices = [np.ma.masked_where(np.eye(len(m), dtype=bool), m) for m in matrices]
    largest = max(np.abs(matrix).max() for matrix in matrices)
    colours = colormaps["RdBu_r"].with_extremes(bad=BLACK)
    for ax, title, matrix in zip(axes.flat, losses, matrices, strict=True):
        extent = (0.5, n_folds + 0.5, n_folds + 0.5, 0.5)
        image = ax.imshow(matrix, cmap=colours, vmin=-largest, vmax=largest, extent=extent)
        folds = np.arange(1, n_folds + 1)
        for border in folds[:-1] + 0.5:
            ax.axhline(border, color=BLACK, linewidth=0.8)
            ax.axvline(border, color=BLACK, linewidth=0.8)
        ax.set(title=title, xticks=folds, yticks=folds, xlabel="Rows, by fold")
        ax.spines[:].set_visible(True)
        ax.tick_params(length=0)
    axes[0, 0].set_ylabel("Rows, by fold")
    figure.colorbar(image, ax=axes, label="Correlation of two losses", shrink=0.8)
    return figure


def variance_parts(parts: pd.DataFrame, *, naive: pd.Series) -> Figure:
    """Stack the parts of a variance as shares of their sum, and mark the naive estimate.

    Parameters
    ----------
    parts : DataFrame
        One row for each case, and one column for each of the three parts.
    naive : Series
        The mean naive variance of each case, in the same units.
    """
    figure, ax = one_panel(None, height=1.2 + 0.45 * len(parts))
    total, places = parts.sum(axis=1), np.arange(len(parts))
    right, left = np.zeros(len(parts)), np.zeros(len(parts))
    for (name, part), colour in zip(parts.items(), (LIGHT_GREY, SKY, BLUE), strict=True):
        share = (part / total).to_numpy()
        ax.barh(places, share, 0.6, np.where(share < 0, left, right), color=colour, label=name)
        right, left = right + share.clip(min=0), left + share.clip(max=0)
    marker = {"color": ORANGE, "mec": BLACK, "markersize": 9, "label": "Naive variance"}
    ax.plot(naive.loc[parts.index] / total, places, "D", **marker)  # type: ignore[arg-type]
    ax.axvline(1, color=BLACK, linewidth=1.2, label="True variance")
    ax.set_yticks(places, parts.index)
    ax.invert_yaxis()
    ax.set_xlabel("Share of the true variance of the CV estimate")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    legend_above(figure, n_columns=5)
    return figure


def rejection_rates(rates: pd.DataFrame, *, significance: float = 0.05) -> Figure:
    """Draw how often tests found a difference that was not there.

    Parameters
    ----------
    rates : DataFrame
        Shares of data sets, with one row for each test and one column for each case.
    significance : float, default=0.05
        The share that a valid test would not exceed.
    """
    figure, ax = one_panel(None, height=1.3 + 0.42 * len(rates))
    places, offsets = np.arange(len(rates)), np.linspace(-0.24, 0.24, rates.shape[1])
    for number, (case, values) in enumerate(rates.items()):
        colour, marker = (PINK, GREEN)[number // 2 % 2], "os"[number // 2 % 2]
        face = colour if number % 2 else "white"
        ax.plot(values, places + offsets[number], marker, color=colour, mfc=face, label=case)
    ax.axvline(significance, color=BLACK, linewidth=1.2, label=f"The promised {significance:.0%}")
    for place in places[::2]:
        ax.axhspan(place - 0.5, place + 0.5, color=LIGHT_GREY, alpha=0.25, linewidth=0, zorder=0)
    ax.set_yticks(places, rates.index)
    ax.set(xlim=(0, None), ylim=(len(rates) - 0.5, -0.5), xlabel="False positives")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend_above(figure, n_columns=3)
    return figure
