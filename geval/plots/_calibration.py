"""The calibration curve, with its band."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from geval._base.colours import BLACK, BLUE
from geval.plots._style import one_panel

_COLUMNS = ["predicted", "observed", "low", "high"]


def calibration(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw how often a class occurs, against the probability that the model gave it.

    Above the diagonal the model's probabilities are too low, and below it they are too high.

    Parameters
    ----------
    table : DataFrame
        From :meth:`geval.Evaluation.calibration`. A bin without an interval is drawn hollow.
    ax : Axes, optional

    Examples
    --------
    >>> import geval
    >>> result = geval.score([0, 0, 1, 0, 1, 1], proba=[0.2, 0.3, 0.3, 0.6, 0.7, 0.9])
    >>> figure = geval.plots.calibration(result.calibration(bins=2))
    """
    if not {*_COLUMNS} <= {*getattr(table, "columns", [])} or table.empty:
        raise ValueError(
            f"`table` needs rows, and the columns {_COLUMNS}. Pass what Evaluation.calibration "
            f"returns."
        )
    figure, ax = one_panel(ax, height=4)
    predicted, observed, low, high = table[_COLUMNS].to_numpy(float).T
    level, label = table.attrs.get("level"), table.attrs.get("label")
    band = "Interval" if level is None else f"{100 * level:g}% interval"
    ax.axline((0, 0), slope=1, color=BLACK, linewidth=1, label="Perfect calibration")
    ax.fill_between(predicted, low, high, color=BLUE, alpha=0.18, linewidth=0, label=band)
    ax.vlines(predicted, low, high, color=BLUE, alpha=0.5, linewidth=1)
    ax.plot(predicted, observed, color=BLUE)
    faces = ["white" if is_missing else BLUE for is_missing in table["low"].isna()]
    ax.scatter(predicted, observed, 22, faces, edgecolors=BLUE, zorder=3, clip_on=False)
    # With a rare class, the curve would fill only one corner of the unit square.
    top = min(1, 1.1 * table[_COLUMNS].max(axis=None)) or 1
    ax.set(xlim=(0, top), ylim=(0, top), aspect="equal", ylabel="Observed share")
    of_class = "" if label is None else f" of class {label}"
    ax.set_xlabel(f"Predicted probability{of_class}", parse_math=False)
    ax.legend(loc="best")
    return figure
