"""What design weights do to a sample."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from geval._base.checks import check_aligned, check_complete
from geval._base.colours import LIGHT_GREY
from geval._core.structure import as_weights
from geval.plots._style import legend_above, method_style, panels

_N_BINS = 14


def weighted_sample(sample: Any, weights: Any, population: Any, *, label: str = "Value") -> Figure:
    """Draw a variable's histogram in a sample, unweighted and weighted, over the population's.

    Use it on a variable that is known for the whole population, to check that the weights undo
    the sampling design.

    Parameters
    ----------
    sample, weights : array-like
        The variable's values in the sample, and the design weights.
    population : array-like
        Its values in the population. The outer bars collect the hundredth at either end.
    label : str
        The variable's name on the axis.
    """
    check_aligned(None, sample=sample, weights=weights)
    check_complete(sample, "sample")
    check_complete(population, "population")
    weights = as_weights(weights)
    edges = np.histogram_bin_edges(np.quantile(population, [0.01, 0.99]), _N_BINS)

    def shares(values: Any, weights: np.ndarray | None = None) -> np.ndarray:
        totals = np.histogram(np.clip(values, edges[0], edges[-1]), edges, weights=weights)[0]
        return totals / totals.sum()

    figure, (axes,) = panels(1, 2, height=3.1, sharey=True)
    views = [("Sample as drawn", None, "cv"), ("Sample with weights", weights, "hajek")]
    for ax, (name, view_weights, method) in zip(axes, views, strict=True):
        ax.stairs(shares(population), edges, fill=True, color=LIGHT_GREY, label="Population")
        colour = method_style(method).colour
        ax.stairs(shares(sample, view_weights), edges, color=colour, linewidth=2, label=name)
        ax.set_xlabel(label)
    axes[0].set_ylabel("Share of units")
    axes[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend_above(figure)
    return figure
