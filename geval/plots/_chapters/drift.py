"""Pictures of drifting data, and of what drift does to splits and models."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import norm

from geval._base.colours import BLACK, GREY, INDIGO, LIGHT_GREY, PINK, SKY, VERMILION, WINE
from geval.plots._chapters.drift_results import (
    shade_future,
)
from geval.plots._splits import splits
from geval.plots._style import WIDTH, legend_above, one_panel, panels, words
from geval.simulate import DRIFT_COEFFICIENTS, SEASON, STRENGTHS, DriftData, DriftProcess


def drift_strengths() -> Figure:
    """Draw the features and the labels of :func:`geval.simulate.drift`, season by season."""
    figure, axes = panels(len(STRENGTHS), 2, height=6.0, sharex=True)
    middles = SEASON * (np.arange(10) + 0.5)
    for (features, labels), strength in zip(axes, STRENGTHS, strict=True):
        process = DriftProcess(feature_drift=strength, label_drift=strength)
        for j, colour in enumerate((INDIGO, SKY, VERMILION)):
            means = process.feature_means(middles)[:, j]
            _draw_normals(features, middles, means, np.ones(10), colour, f"$x_{j + 1}$")
        sds = np.sqrt(process.noise_variance(middles))
        _draw_normals(labels, middles, process.intercept(middles), sds, BLACK, "Intercept + noise")
        features.set(ylabel=words(strength), ylim=(-11, 11))
        labels.set(ylim=(-6, 16), xlim=(0, 1))
        for ax in (features, labels):
            ax.axhline(0, color=GREY, linestyle="--", linewidth=0.8, label="Mean at time 0")
            shade_future(ax)
    for column, title in zip(axes.T, ("Feature drift", "Label drift"), strict=True):
        column[0].set_title(title)
        column[-1].set_xlabel("Time")
    legend_above(figure, n_columns=6)
    return figure


def _draw_normals(
    ax: Axes, times: np.ndarray, means: np.ndarray, sds: np.ndarray, colour: str, label: str
) -> None:
    z = np.linspace(-3, 3, 41)
    for time, mean, sd in zip(times, means, sds, strict=True):
        half_width = SEASON * norm.pdf(z) / sd
        left, right = time - half_width, time + half_width
        ax.fill_betweenx(mean + sd * z, left, right, color=colour, alpha=0.45, linewidth=0)
    ax.plot(times, means, color=colour, linewidth=1.2, label=label)


def splits_in_time(schemes: Mapping[str, Any], X: Any, *, time: Any) -> Figure:
    """Draw several splitters above one time axis, as :func:`splits` draws one.

    Parameters
    ----------
    schemes : dict
        Each splitter under its title.
    X, time
        The features and the time of each row.
    """
    if not (isinstance(schemes, Mapping) and schemes):
        raise ValueError(f"schemes={schemes!r} is not allowed. Use a dict of titles and splitters.")
    figure = plt.figure(layout="constrained")
    grid = figure.add_gridspec(len(schemes))
    axes = grid.subplots(sharex=True, squeeze=False)[:, 0]
    key = {}
    for ax, (title, cv) in zip(axes, schemes.items(), strict=True):
        splits(cv, X, time=time, title=title, ax=ax)
        legend = ax.get_legend()
        key.update({patch.get_label(): patch for patch in legend.get_patches()})
        legend.remove()
        ax.label_outer()
    heights = [abs(np.diff(ax.get_ylim()).item()) for ax in axes]
    grid.set_height_ratios(heights)
    figure.set_size_inches(WIDTH, 0.8 + 0.35 * len(axes) + 0.14 * sum(heights))
    figure.legend(key.values(), key, loc="outside upper right", ncols=len(key))
    return figure


def extrapolation(models: Mapping[str, Any], data: DriftData, *, time: float = 1.0) -> Figure:
    """Draw fitted models' predictions along x1, with the other features at their future means.

    Parameters
    ----------
    models : dict
        Each model, fitted to `data`, under its label.
    data : DriftData
        From :func:`geval.simulate.drift`.
    time : float, default 1.0
        The future instant.
    """
    centre = data._process.feature_means(time)
    x1 = centre[0] + np.linspace(-3.5, 3, 300)
    X = np.tile(centre, (len(x1), 1))
    X[:, 0] = x1
    figure, ax = one_panel(None)
    expected = data._process.intercept(time) + X @ DRIFT_COEFFICIENTS
    ax.plot(x1, expected, color=BLACK, linewidth=1.2, label="True mean of $y$", zorder=3)
    ax.set_prop_cycle(color=[PINK, INDIGO, SKY, WINE])
    for label, model in models.items():
        ax.plot(x1, model.predict(X), linewidth=3, label=words(label))
    bottom = ax.get_xaxis_transform()
    rug = data.X[:, 0], np.full(len(data.y), 0.03)
    ax.plot(*rug, "|", color=GREY, alpha=0.5, transform=bottom, label="Training rows")
    span = centre[0] - 1.96, centre[0] + 1.96
    ax.axvspan(*span, color=LIGHT_GREY, alpha=0.5, lw=0, label=f"95% of rows at time {time:g}")
    ax.set(xlabel="Feature $x_1$", ylabel="Prediction", xlim=(x1[0], x1[-1]))
    legend_above(figure, n_columns=3)
    return figure
