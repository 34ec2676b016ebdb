"""Figures that set resampling estimates against the learning curve."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from geval._base.checks import check_choice
from geval._base.colours import BLACK, GREY
from geval.plots._results import check_one_cell
from geval.plots._style import legend_above, method_style, panels, words
from geval.studies import pair_with_truth, setting_columns


def model_errors(errors: pd.DataFrame) -> Figure:
    """Draw the true MSE of many fitted models, and their mean, against the training size.

    Parameters
    ----------
    errors : DataFrame
        One column for each training size, and one row for each model.
    """
    figure, ((ax,),) = panels(height=3.2)
    for size, values in errors.items():
        sizes = [size] * len(values)
        ax.scatter(sizes, values, s=70, marker="_", color=GREY, alpha=0.6, lw=1, label="One model")
    ax.plot(errors.mean(), "D-", color=BLACK, markersize=4, label="Their mean: the learning curve")
    ax.set(xlabel="Training rows", ylabel="True mean squared error")
    legend_above(figure)
    return figure


def learning_curve(
    curve: pd.Series, results: pd.DataFrame, train_sizes: Mapping[str, float]
) -> Figure:
    """Draw a learning curve, and each method's mean estimate at the size that it trains on.

    Parameters
    ----------
    curve : Series
        The learner's expected error, indexed by the number of training rows.
    results : DataFrame
        Rows of a study's results, narrowed to one setting, learner and metric.
    train_sizes : dict
        The methods to draw, each with its number of training rows.
    """
    pairs = pair_with_truth(results)
    check_one_cell(pairs, [*setting_columns(results), "learner", "metric"], [])
    estimates = pairs.groupby("method")["value"].agg(["mean", "sem"])
    figure, ((ax,),) = panels(height=3.7)
    ax.plot(curve, color=BLACK, linewidth=1.2, label="Learning curve")
    for method, size in train_sizes.items():
        check_choice(method, "method in `train_sizes`", estimates.index)
        (label, colour), (mean, error) = method_style(method), estimates.loc[method]
        ax.errorbar(size, mean, 2 * error, fmt="o", color=colour, markersize=6, zorder=3)
        # The curve falls, so there is room above it on the right and below it on the left.
        is_below = mean + error < np.interp(size, curve.index, curve)
        offset, side = ((-7, -12), "right") if is_below else ((5, 8), "left")
        ax.annotate(label, (size, mean), offset, textcoords="offset points", ha=side, size=9)
    target = pairs["true_value"].mean()
    ax.axhline(
        target, color=BLACK, linestyle="--", linewidth=1, label="Expected error with all rows"
    )
    ax.set(xlabel="Distinct training rows", ylabel=words(pairs["metric"].iloc[0]))
    ax.margins(x=0, y=0.08)
    legend_above(figure)
    return figure


def estimate_against_truth(results: pd.DataFrame, method: str) -> Figure:
    """Draw one method's estimate against the true error, with one dot for each data set.

    Parameters
    ----------
    results : DataFrame
        Rows of a study's results, narrowed to one setting. Each learner gets a panel.
    method : str
    """
    pairs = pair_with_truth(results)
    check_choice(method, "`method`", pairs["method"].unique())
    check_one_cell(pairs, [*setting_columns(results), "learner", "metric"], ["learner"])
    label, colour = method_style(method)
    learners = pairs[pairs["method"] == method].groupby("learner")
    figure, axes = panels(1, learners.ngroups, height=3.5)
    for ax, (learner, own) in zip(axes.flat, learners, strict=True):
        ax.scatter(own["true_value"], own["value"], s=9, color=colour, alpha=0.55, linewidths=0)
        centre = own["true_value"].mean()
        ax.axline((centre, centre), slope=1, color=BLACK, lw=1.2, label="Estimate equals truth")
        metric = words(own["metric"].iloc[0]).lower()
        ax.set(title=words(learner), xlabel=f"True {metric}", ylabel=f"{label} estimate")
        ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    legend_above(figure)
    return figure
