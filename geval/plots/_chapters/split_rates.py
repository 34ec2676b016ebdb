"""Figures for the `subsampling` study. Its target is the learner's expected error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from geval._base.checks import check_choice
from geval._base.colours import BLACK, BLUE, GREY
from geval.plots._style import legend_above, method_style, panels
from geval.studies import SUBSAMPLES, pair_with_truth, setting_columns

_METHODS = ("holdout", "subsampling")


def split_rate_estimates(results: pd.DataFrame) -> Figure:
    """Draw the mean and the range of the estimates at each split rate.

    Parameters
    ----------
    results : DataFrame
        Results of the study "subsampling".
    """
    estimates, target = _estimates(results)
    figure, axes = panels(1, 2, height=3.3, sharex=True, sharey=True)
    for ax, method in zip(axes.flat, _METHODS, strict=True):
        (label, colour), by_rate = method_style(method), estimates[method].groupby("split_rate")
        low, high = by_rate.quantile(0.05), by_rate.quantile(0.95)
        ax.fill_between(low.index, low, high, color=colour, alpha=0.25, linewidth=0)
        ax.plot(by_rate.mean(), "o-", color=colour, markersize=3)
        ax.axhline(target, color=BLACK, linewidth=1.2, label="Expected error with all rows")
        ax.set(title=label, xlabel="Split rate", xlim=(0, 1))
    axes[0, 0].set(ylabel="Estimated error rate", ylim=(0, None))
    legend_above(figure)
    return figure


def split_rate_tradeoff(results: pd.DataFrame) -> Figure:
    """Draw the squared bias, the variance and the MSE of the estimates at each split rate.

    Parameters
    ----------
    results : DataFrame
        Results of the study "subsampling".
    """
    estimates, target = _estimates(results)
    figure, axes = panels(1, 2, height=3.6, sharex=True, sharey=True)
    for ax, method in zip(axes.flat, _METHODS, strict=True):
        (label, colour), misses = method_style(method), estimates[method] - target
        by_rate, squares = misses.groupby("split_rate"), (misses**2).groupby("split_rate")
        mse, margin = squares.mean(), 2 * squares.sem()
        ax.plot(by_rate.mean() ** 2, "--", color=BLACK, linewidth=1, label="Squared bias")
        ax.plot(by_rate.var(ddof=0), ":", color=BLACK, linewidth=1.5, label="Variance")
        ax.fill_between(mse.index, mse - margin, mse + margin, color=colour, alpha=0.3, lw=0)
        ax.plot(mse, color=colour, linewidth=2, label=f"MSE of {label.lower()}")
        ax.set(title=label, xlabel="Split rate", xlim=(0, 1), yscale="log", ylim=(2e-5, 0.2))
        ax.grid(axis="y")
    axes[0, 0].set_ylabel("Squared distance from the target")
    axes[0, 0].yaxis.set_major_formatter("{x:g}")
    legend_above(figure)
    return figure


def variance_by_splits(
    results: pd.DataFrame, *, rates: Sequence[float] = (0.5, 0.8, 0.95)
) -> Figure:
    """Draw how the variance of subsampling falls with the number of splits, down to its floor.

    Parameters
    ----------
    results : DataFrame
        Results of the study "subsampling", whose variances for 1 and 50 splits fix the curves.
    rates : list of float
        The split rates that get a panel each.
    """
    variances = _estimates(results)[0].groupby("split_rate").var()
    counts = np.geomspace(1, 1000, 100)
    figure, axes = panels(1, len(rates), height=3.1, sharex=True, sharey=True)
    for ax, rate in zip(axes.flat, rates, strict=True):
        check_choice(rate, "split rate in `rates`", variances.index.tolist())
        single, averaged = variances.loc[rate, list(_METHODS)]
        of_splits = (single - averaged) / (1 - 1 / SUBSAMPLES)
        floor = single - of_splits
        ax.plot(counts, floor + of_splits / counts, color=BLUE, label="Subsampling")
        ax.plot([1, SUBSAMPLES], [single, averaged], "o", color=BLUE, label="Measured")
        ax.plot(counts, single / counts, ":", color=GREY, label="If splits were independent")
        ax.axhline(floor, color=BLACK, linestyle="--", linewidth=1, label="Floor")
        ax.set(title=f"Split rate {rate}", xlabel="Number of splits", xscale="log", yscale="log")
    axes[0, 0].set(ylabel="Variance of the estimate", ylim=(3e-5, 7e-3))
    for axis in (axes[0, 0].xaxis, axes[0, 0].yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
    legend_above(figure)
    return figure


def _estimates(results: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Return a column of estimates for each method, and the mean true error."""
    if "split_rate" not in setting_columns(results) or not set(_METHODS) <= set(results["method"]):
        raise ValueError(
            f"`results` needs a column 'split_rate' and the methods {_METHODS}. "
            f"Pass geval.studies.load('subsampling'), or your own run of that study."
        )
    pairs = pair_with_truth(results)
    estimates = pairs.pivot(index=["split_rate", "repetition"], columns="method", values="value")
    return estimates, float(pairs["true_value"].mean())
