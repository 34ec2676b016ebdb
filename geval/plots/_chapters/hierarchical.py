"""Figures for hierarchical classification and for folds with rare classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from geval._base.checks import check_choice, encode_labels
from geval._base.colours import BLACK, BLUE, GREEN, GREY
from geval.plots._category_tree import category_tree
from geval.plots._style import legend_above, method_style, panels, words
from geval.studies import pair_with_truth

__all__ = ["category_tree", "class_folds", "class_size_effects", "hierarchical_scores"]

_METRIC_GRID = (
    ("accuracy", "shortest_path", "h_loss"),
    ("h_precision_micro", "h_recall_micro", "h_f1_micro"),
    ("h_precision_macro", "h_recall_macro", "h_f1_macro"),
)


def class_folds(splitters: Mapping[str, Any], y: Any) -> Figure:
    """Draw how many rows of each class fall into each test fold.

    Parameters
    ----------
    splitters : dict
        A splitter for each panel, by its method's name or a title. Give each a single repeat.
    y : array-like
        The class of each row.
    """
    if not (isinstance(splitters, Mapping) and splitters):
        raise TypeError(f"`splitters` is {splitters!r}. Pass a dict such as {{'cv': KFold()}}.")
    codes, _ = encode_labels(y, "y")
    sizes = np.bincount(codes)
    largest_first = np.argsort(-sizes, kind="stable")
    tables = {
        method: np.array(
            [np.bincount(codes[test], minlength=len(sizes)) for _, test in cv.split(codes, y)]
        )[:, largest_first]
        for method, cv in splitters.items()
    }
    most = max(counts.max() for counts in tables.values())
    figure, axes = panels(len(tables), height=0.4 + 1.45 * len(tables), sharex=True)
    for ax, (method, counts) in zip(axes[:, 0], tables.items(), strict=True):
        fold, rank = np.nonzero(counts)
        label, colour = method_style(method)
        areas = 110 * counts[fold, rank] / most
        ax.scatter(rank + 1, fold, s=areas, color=colour, edgecolors=BLACK, linewidths=0.3)
        ax.set_yticks(
            range(len(counts)),
            [f"{row.sum()} rows, {np.count_nonzero(row)} classes" for row in counts],
        )
        ax.set(title=label, ylim=(len(counts) - 0.4, -0.6), xlim=(0, len(sizes) + 1))
    axes[-1, 0].set_xlabel("Classes, from the largest to the smallest")
    figure.supylabel("Test folds", fontsize="medium")
    return figure


def class_size_effects(classes: pd.DataFrame) -> Figure:
    """Draw how a class's share of the population affects how it is predicted.

    Parameters
    ----------
    classes : DataFrame
        One row per class and model, with the columns ``share``, ``predicted_share``, ``recall``
        and ``precision``. Each mark is the mean over a tenth of the rows, ordered by ``share``,
        and is left out if nine in ten of its values are missing.
    """
    columns = ["share", "predicted_share", "recall", "precision"]
    if missing := [column for column in columns if column not in classes]:
        raise ValueError(f"`classes` lacks the columns {missing}. It needs all of {columns}.")
    tenth = pd.qcut(classes["share"].to_numpy(), 10, duplicates="drop")
    tenths = classes[columns].groupby(tenth, observed=True)
    means = tenths.mean().where(tenths.count() >= tenths.size().to_numpy()[:, None] / 10)
    figure, ((pull, scores),) = panels(1, 2, height=3.1, sharex=True)
    pull.plot(means["share"], means["predicted_share"] / means["share"], "o-", color=BLACK)
    pull.axhline(1, color=GREY, linestyle=":", label="As often as it occurs")
    pull.set(ylabel="Predictions per true row", title="How often a class is predicted", ylim=0)
    scores.plot(means["share"], means["precision"], "s-", color=GREEN, label="Precision")
    scores.plot(means["share"], means["recall"], "o-", color=BLUE, label="Recall")
    scores.set(ylabel="Hierarchical score", title="How well it is predicted", ylim=0)
    for ax in (pull, scores):
        ax.set(xscale="log", xlabel="The class's share of the population")
        ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        ax.legend(loc="upper left")
    return figure


def hierarchical_scores(results: pd.DataFrame, *, relative: bool = False) -> Figure:
    """Draw box plots of all nine metrics against the number of rows.

    Boxes span the middle half of the data sets, and whiskers the middle 90%.

    Parameters
    ----------
    results : DataFrame
        Results of the study "hierarchical": those of "truth" and of the methods to draw.
    relative : bool, default False
        Draw each estimate's difference from its own true value, as a share of that value.
    """
    pairs = pair_with_truth(results, "truth")
    if relative:
        table = pairs.assign(value=pairs["value"] / pairs["true_value"] - 1)
    else:
        table = pd.concat([pairs, results[results["method"] == "truth"]])
    for metric in np.ravel(_METRIC_GRID):
        check_choice(str(metric), "metric for `results`", table["metric"].unique())
    sizes, methods = sorted(table["n"].unique()), table["method"].unique().tolist()
    figure, axes = panels(3, 3, height=6.4, sharex=True)
    for ax, metric in zip(axes.flat, np.ravel(_METRIC_GRID), strict=True):
        values = table[table["metric"] == metric].groupby(["method", "n"])["value"]
        width = 0.8 / len(methods)
        for number, method in enumerate(methods):
            places = np.arange(len(sizes)) + width * (number + 0.5) - 0.4
            _draw_boxes(ax, [values.get_group((method, n)) for n in sizes], places, width, method)
        if relative:
            ax.axhline(0, color=BLACK, linewidth=1, label="No difference", zorder=1)
            ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
        ax.set_xticks(range(len(sizes)), [f"{n:,}" for n in sizes], fontsize="small")
        ax.set_title(words(metric))
    figure.supxlabel("Rows in the data set", fontsize="medium")
    label = "Estimate minus true value, relative to the latter" if relative else "Value"
    figure.supylabel(label, fontsize="medium")
    legend_above(figure)
    return figure


def _draw_boxes(
    ax: Axes, samples: list[pd.Series], places: np.ndarray, width: float, method: str
) -> None:
    label, colour = ("True value", "#BBBBBB") if method == "truth" else method_style(method)
    ax.boxplot(
        samples,
        positions=places,
        widths=0.8 * width,
        whis=(5, 95),
        showfliers=False,
        showcaps=False,
        patch_artist=True,
        manage_ticks=False,
        label=label,
        boxprops={"facecolor": colour, "linewidth": 0.6},
        whiskerprops={"linewidth": 0.7},
        medianprops={"color": BLACK},
    )
