"""Figures for one fitted model and its test set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy import stats

from geval._base.checks import check_aligned, check_count
from geval._base.colours import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, VERMILION
from geval.plots._style import legend_above, panels

_LEVEL = 0.95


def decision_regions(model: Any, samples: Mapping[str, tuple[Any, Any]]) -> Figure:
    """Draw where a classifier of two features predicts each of two classes, and where it errs.

    Parameters
    ----------
    model : fitted classifier
    samples : dict
        A title and a pair ``(X, y)`` for each panel.
    """
    points = np.vstack([X for X, _ in samples.values()])
    if points.shape[1] != 2 or len(model.classes_) != 2:
        raise ValueError(
            f"`samples` has {points.shape[1]} features and `model` has {len(model.classes_)} "
            f"classes. Pass two of each."
        )
    margin = 0.04 * np.ptp(points, axis=0)
    mesh = np.meshgrid(
        *np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, 300).T
    )
    regions = model.predict(np.column_stack([axis.ravel() for axis in mesh])) == model.classes_[1]
    figure, axes = panels(1, len(samples), height=3.7, sharex=True, sharey=True)
    for ax, (title, (X, y)) in zip(axes.flat, samples.items(), strict=True):
        X, y = np.asarray(X), np.asarray(y)
        shades = ListedColormap([BLUE, ORANGE])
        ax.pcolormesh(*mesh, regions.reshape(300, 300), cmap=shades, alpha=0.13, vmin=0, vmax=1)
        for label, colour, marker in zip(model.classes_, (BLUE, ORANGE), "o^", strict=True):
            ax.scatter(
                *X[y == label].T, s=14, c=colour, marker=marker, lw=0, label=f"Class {label}"
            )
        wrong = model.predict(X) != y
        ax.scatter(*X[wrong].T, s=55, facecolors="none", ec=BLACK, lw=0.8, label="Mistake")
        ax.set(title=f"{title}: {wrong.sum()} of {len(y)} wrong", xlabel="First feature")
    axes[0, 0].set_ylabel("Second feature")
    legend_above(figure)
    return figure


def error_histograms(estimates: Mapping[int, Any], truth: float) -> Figure:
    """Draw the error rates of many test sets, with the normal curve that approximates them.

    Parameters
    ----------
    estimates : dict or DataFrame
        For each size of test set, the error rates of one model on many test sets of that size.
    truth : float
        The model's true error rate.
    """
    estimates = dict(estimates)
    figure, axes = panels(1, len(estimates), height=2.8, sharex=True)
    reach = 3.3 * np.sqrt(truth * (1 - truth) / min(estimates))
    rates = np.linspace(truth - reach, truth + reach, 400)
    for ax, (m, values) in zip(axes.flat, estimates.items(), strict=True):
        mistakes, counts = np.unique(np.round(np.asarray(values) * m), return_counts=True)
        shares = counts / counts.sum()
        ax.bar(mistakes / m, shares, (0.8 if m <= 100 else 1) / m, color=PINK, label="Test sets")
        curve = stats.norm.pdf(rates, truth, np.sqrt(truth * (1 - truth) / m)) / m
        ax.plot(rates, curve, "--", color=BLACK, linewidth=1, label="Normal approximation")
        ax.axvline(truth, color=BLACK, linewidth=1.2, label="True error")
        ax.set(title=f"{m:,} test rows", xlabel="Estimated error rate")
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.locator_params(axis="y", nbins=4, steps=[1, 2, 5, 10])
    axes[0, 0].set_ylabel("Share of test sets")
    legend_above(figure)
    return figure


def hits_and_misses(low: Any, high: Any, truth: float) -> Figure:
    """Draw one interval for each test set, and mark those that miss the true error.

    Parameters
    ----------
    low, high : array-like
        The ends of the intervals.
    truth : float
    """
    check_aligned(None, low=low, high=high)
    low, high = np.asarray(low), np.asarray(high)
    numbers, covers = np.arange(1, len(low) + 1), (low <= truth) & (truth <= high)
    figure, ((ax,),) = panels(height=2.9)
    for kept, colour, width, label in (
        (covers, GREY, 1.2, "Covers the true error"),
        (~covers, VERMILION, 2.8, "Misses it"),
    ):
        ax.vlines(numbers[kept], low[kept], high[kept], colour, linewidth=width, label=label)
    ax.axhline(truth, color=BLACK, linewidth=1.2, label="True error")
    ax.set(xlabel="Test set", ylabel="Error rate", xlim=(0, len(low) + 1))
    legend_above(figure)
    return figure


def binomial_coverage(m: int = 100) -> Figure:
    """Draw how often three 95% intervals cover a true error rate of up to 20%.

    The curves are exact sums over the binomial distribution, and not simulated.

    Parameters
    ----------
    m : int, default=100
        The number of test rows.
    """
    mistakes = np.arange(check_count(m, "m") + 1)
    rate = mistakes / m
    margin = stats.norm.ppf((1 + _LEVEL) / 2) * np.sqrt(rate * (1 - rate) / m)
    tests = [stats.binomtest(count, m) for count in mistakes]
    intervals = {
        ("Normal", ORANGE): np.column_stack([rate - margin, rate + margin]),
        ("Wilson", BLUE): np.array([test.proportion_ci(_LEVEL, "wilson") for test in tests]),
        ("Exact binomial", GREEN): np.array([test.proportion_ci(_LEVEL) for test in tests]),
    }
    truths = np.linspace(0, 0.2, 1001)[1:]
    chances = stats.binom.pmf(mistakes[:, None], m, truths)
    figure, axes = panels(1, 3, height=2.9, sharex=True, sharey=True)
    for ax, ((name, colour), ends) in zip(axes.flat, intervals.items(), strict=True):
        covers = (ends[:, :1] <= truths) & (truths <= ends[:, 1:])
        ax.plot(truths, np.sum(chances * covers, axis=0), color=colour, linewidth=1.2)
        ax.axhline(_LEVEL, color=BLACK, linewidth=1, linestyle="--", label="The promised 95%")
        ax.set(title=name, xlabel="True error rate", ylim=(0.5, 1.01), xticks=[0, 0.1, 0.2])
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes[0, 0].set_ylabel("Coverage")
    legend_above(figure)
    return figure
