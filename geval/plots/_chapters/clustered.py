"""Figures for clustered data."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from geval._base.colours import BLACK
from geval.plots._results import draw_no_bias, mark_style
from geval.plots._style import PALETTE, legend_above, one_panel, panels, words
from geval.simulate import CLUSTERED_COEFFICIENTS, ClusteredData
from geval.studies import summarize

_CONSTANT = {"none": "No feature constant", "x1": "$x_1$ constant", "x2": "$x_2$ constant"}
_EFFECTS = {(0, 0): "None", (1, 0): "Intercept", (0, 1): "Slope", (1, 1): "Both"}


def cluster_effects(data: ClusteredData, *, ax: Axes | None = None) -> Figure:
    """Draw each cluster's rows as distances from the relation that all clusters share.

    Parameters
    ----------
    data : ClusteredData
        From :func:`geval.simulate.clustered`.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    """
    figure, axes = one_panel(ax)
    residuals = data.y - data.X @ CLUSTERED_COEFFICIENTS
    for cluster in np.unique(data.groups):
        rows = data.groups == cluster
        colour, marker = PALETTE[cluster % len(PALETTE)], "os^"[cluster // len(PALETTE) % 3]
        axes.scatter(data.X[rows, 0], residuals[rows], s=14, color=colour, marker=marker, alpha=0.7)
    axes.axhline(0, color=BLACK, linewidth=1.2, label="Best prediction for a new cluster")
    axes.set(xlabel="Feature $x_1$", ylabel="Target minus $(x_1 + x_2 - x_3)$")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderpad=0, frameon=False)
    return figure


def clustered_overview(results: pd.DataFrame, *, learner: str) -> Figure:
    """Draw the relative bias of both kinds of CV in every setting of the clustered study.

    Each line of a panel holds up to four marks for each method, one for each combination of
    cluster size and noise.

    Parameters
    ----------
    results : DataFrame
        Results of the study "clustered", or of some of its settings.
    learner : {"linear", "forest"}
    """
    learners = results["learner"].unique().tolist()
    if learner not in learners:
        raise ValueError(f"`results` has no learner {learner!r}. Choose from {learners}.")
    summary = summarize(results[results["learner"] == learner])
    effects = list(_EFFECTS)
    pairs = zip(summary["var_intercept"], summary["var_slope"], strict=True)
    summary["place"] = [effects.index(pair) for pair in pairs]
    counts, constants = summary["n_clusters"].unique(), summary["constant_feature"].unique()
    figure, axes = panels(
        len(counts), len(constants), height=1 + 2.1 * len(counts), sharex=True, sharey=True
    )
    for (i, j), ax in np.ndenumerate(axes):
        panel = summary[
            (summary["n_clusters"] == counts[i]) & (summary["constant_feature"] == constants[j])
        ]
        for number, (method, marks) in enumerate(panel.groupby("method", sort=False)):
            heights = marks["place"] + 0.15 * (2 * number - 1)
            ax.plot(marks["relative_bias"], heights, alpha=0.75, **mark_style(str(method), number))
        draw_no_bias(ax)
        ax.set_title(f"{_CONSTANT[constants[j]]}\n{counts[i]} clusters")
        ax.set_yticks(range(len(effects)), _EFFECTS.values())
        ax.set_ylim(len(effects) - 0.5, -0.5)
    figure.supylabel("Cluster effects", fontsize="medium")
    figure.supxlabel(f"{words(learner)}: relative bias of the estimate", fontsize="medium")
    legend_above(figure)
    return figure
