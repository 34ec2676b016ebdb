"""The score in each subgroup, as a forest plot."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from geval._base.colours import BLACK
from geval._core.inference.figure import add_legend, draw_forest
from geval.plots._style import words


def forest(table: pd.DataFrame, *, overall: float | None = None, ax: Axes | None = None) -> Figure:
    """Draw the score of each subgroup with its interval, in the table's order.

    Parameters
    ----------
    table : DataFrame
        From :meth:`geval.Evaluation.by`, or any with the columns ``estimate, low, high``. An
        estimate without an interval is drawn hollow.
    overall : float, optional
        The score of all rows, to be drawn as a line.
    ax : Axes, optional

    Examples
    --------
    >>> import geval
    >>> from geval.plots import forest
    >>> result = geval.score([1, 2, 3, 4, 5, 6], [1, 3, 5, 5, 5, 4])
    >>> figure = forest(result.by(list("aaabbb")), overall=result.estimate)
    """
    if not {"estimate", "low", "high"} <= {*getattr(table, "columns", [])} or table.empty:
        raise ValueError(
            "`table` needs rows, and the columns 'estimate', 'low' and 'high'. Pass what "
            "Evaluation.by returns."
        )
    metric, level = str(table.attrs.get("metric", "score")), table.attrs.get("level")
    figure, ax = draw_forest(table, metric, level, ax)
    names = [words(name) for name in table.index.names if name not in (None, "labels")]
    ax.set_ylabel(", ".join(names), parse_math=False)
    if overall is not None:
        ax.axvline(overall, color=BLACK, linewidth=1, label="All rows")
        add_legend(ax)
    return figure
