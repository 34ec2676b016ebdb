"""Figures that set estimates beside the errors that came later."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from geval._base.colours import BLACK, GREY
from geval.plots._results import check_one_cell, describe, mark_style
from geval.plots._style import legend_above, method_style, one_panel, panels, words
from geval.simulate import END_OF_DATA, SEASON, SHAPES, DriftProcess
from geval.studies import pair_with_truth, setting_columns, summarize

_SHADE = "#EDEDED"
_MIDDLE = [0.1, 0.9]


def shade_future(ax: Axes, *, until: float = 1.0, label: str = "Future") -> None:
    ax.axvspan(END_OF_DATA, until, color=_SHADE, linewidth=0, zorder=0, label=label)


def _require_study(results: pd.DataFrame, name: str, columns: list[str]) -> None:
    if missing := [column for column in columns if column not in setting_columns(results)]:
        raise ValueError(
            f"`results` lacks the columns {missing}. Pass rows of the study {name!r}, "
            f"as from geval.studies.load({name!r})."
        )


def error_by_horizon(
    results: pd.DataFrame, *, column: str | None = None, row: str | None = None
) -> Figure:
    """Draw the true error against the time of use, and each estimate as a level beside it.

    Where an estimate's line crosses the true error is the time that it is right for. Bars and
    the band cover the middle 80% of the data sets.

    Parameters
    ----------
    results : DataFrame
        Rows of the ``drift`` study, narrowed to one setting and learner for each panel.
    column, row : str, optional
        Columns of `results` whose values get a panel each. A row of panels shares its scale.
    """
    _require_study(results, "drift", ["feature_drift", "label_drift"])
    pairs = pair_with_truth(results)
    check_one_cell(pairs, [*setting_columns(results), "learner"], [column, row])
    columns, rows = (pairs[name].unique() if name else [None] for name in (column, row))
    height = 3.9 if len(rows) == 1 else 1.2 + 1.45 * len(rows)
    figure, axes = panels(len(rows), len(columns), height=height, sharex=True)
    for (i, j), ax in np.ndenumerate(axes):
        panel = pairs[pairs[row] == rows[i]] if row else pairs
        _draw_horizon(ax, panel[panel[column] == columns[j]] if column else panel)
        if column and i == 0:
            ax.set_title(describe(column, columns[j]), fontsize=9.5)
        if row and j == 0:
            ax.set_ylabel(describe(row, rows[i]), fontsize=9, fontweight="bold")
        ax.tick_params(labelleft=j == 0)
        if i == len(rows) - 1:
            below = {"xytext": (0, -7), "textcoords": "offset points", "size": 8, "va": "top"}
            ax.annotate("Estimates", (0, 0), xycoords="axes fraction", color=GREY, **below)
    for line in axes:
        top = 1.05 * max(ax.dataLim.ymax for ax in line)
        for ax in line:
            ax.set_ylim(0, top)
    figure.supxlabel("Seasons after the end of the data", size="medium")
    figure.supylabel(words("mse"), size="medium")
    legend_above(figure, n_columns=3)
    return figure


def _draw_horizon(ax: Axes, pairs: pd.DataFrame) -> None:
    estimates = pairs.drop_duplicates(["method", "repetition"]).groupby("method", sort=False)
    for number, (method, values) in enumerate(estimates["value"]):
        place, style = 0.3 * (number - len(estimates)), mark_style(str(method), number)
        ax.plot([place, place], values.quantile(_MIDDLE), color=style["color"], linewidth=1.5)
        ax.plot([place, 2], [values.mean()] * 2, color=style["color"], linewidth=0.9)
        ax.plot(place, values.mean(), **style)
    truths = pairs.drop_duplicates(["truth", "repetition"])
    horizon = (truths["truth"].str.removeprefix("truth_").astype(float) - END_OF_DATA) / SEASON
    by_horizon = truths["true_value"].groupby(horizon)
    means, (low, high) = by_horizon.mean(), map(by_horizon.quantile, _MIDDLE)
    ax.fill_between(means.index, low, high, color=GREY, alpha=0.25, linewidth=0)
    ax.plot(means.index, means, color=BLACK, linewidth=2, label="True error")
    ax.set_xticks([0, 1, 2])


def bias_by_drift(results: pd.DataFrame, *, truth: str = "truth_0.80") -> Figure:
    """Draw the relative bias of every estimate in every setting, as a map of colours.

    Parameters
    ----------
    results : DataFrame
        The ``drift`` study, or some of its rows.
    truth : str, default "truth_0.80"
        The true error to compare with. The default is the one at the end of the data.
    """
    _require_study(results, "drift", ["n", "feature_drift", "label_drift"])
    summary = summarize(results, truth=truth)
    learners, methods, sizes = (summary[name].unique() for name in ("learner", "method", "n"))
    levels = [summary[name].unique() for name in ("label_drift", "feature_drift")]
    lines = pd.MultiIndex.from_product(levels, names=["label_drift", "feature_drift"])
    height = 1.5 + 0.16 * len(lines) * len(learners)
    figure, axes = panels(len(learners), len(methods), height=height, sharex=True, sharey=True)
    for (i, j), ax in np.ndenumerate(axes):
        cells = summary[(summary["learner"] == learners[i]) & (summary["method"] == methods[j])]
        table = cells.pivot(index=lines.names, columns="n", values="relative_bias")
        table = table.reindex(index=lines, columns=sizes)
        image = ax.imshow(table, cmap="RdBu", vmin=-0.6, vmax=0.6, aspect="auto")
        for place in range(len(levels[1]), len(lines), len(levels[1])):
            ax.axhline(place - 0.5, color=BLACK, linewidth=0.6)
        ax.spines[:].set_visible(True)
        ax.set_xticks(range(len(sizes)), sizes, rotation=90, size=8.5)
        ax.set_yticks(range(len(lines)), [" / ".join(line) for line in lines], size=8.5)
        ax.tick_params(length=0)
        axes[i, 0].set_ylabel(words(learners[i]), fontweight="bold")
        axes[0, j].set_title(method_style(methods[j]).label.replace(", ", ",\n"), size=9)
    figure.supxlabel("Rows", size="medium")
    figure.supylabel("Label drift / feature drift", size="medium")
    bar = figure.colorbar(
        image, ax=axes, location="top", extend="both", aspect=40, format=PercentFormatter(1)
    )
    bar.set_label("Relative bias: optimistic in red, pessimistic in blue")
    return figure


def bias_by_shape(results: pd.DataFrame, *, truth: str = "truth_next_season") -> Figure:
    """Draw each course of drift beside the ratio of the mean estimates to the mean true error.

    Parameters
    ----------
    results : DataFrame
        Rows of the ``drift_shapes`` study, for one learner.
    truth : str, default "truth_next_season"
        The true error to compare with.
    """
    _require_study(results, "drift_shapes", ["drifting", "shape"])
    if results["learner"].nunique() > 1:
        raise ValueError(
            "`results` has several learners. Keep one, as with "
            "results.query(\"learner == 'forest'\")."
        )
    summary = summarize(results, truth=truth)
    shapes, kinds, methods = (summary[name].unique() for name in ("shape", "drifting", "method"))
    figure, (axes,) = panels(1, 1 + len(kinds), height=1.3 + 0.55 * len(shapes), sharey=True)
    time = np.linspace(0, END_OF_DATA + SEASON, 901)
    for place, shape in enumerate(shapes):
        course = DriftProcess(**SHAPES[shape]).progress(time)
        axes[0].plot(time, place + 0.3 - 0.6 * course, color=BLACK, linewidth=1.2)
    shade_future(axes[0], until=time[-1], label="Next season")
    axes[0].set(title="Course of the drift", xlabel="Time", ylim=(len(shapes) - 0.5, -0.5))
    axes[0].set_yticks(range(len(shapes)), [words(s).replace(" season", "-season") for s in shapes])
    ratios = 1 + summary["relative_bias"]
    for ax, kind in zip(axes[1:], kinds, strict=True):
        for number, method in enumerate(methods):
            marks = summary[(summary["drifting"] == kind) & (summary["method"] == method)]
            places = pd.Index(shapes).get_indexer(marks["shape"])
            heights = places + 0.7 * ((number + 0.5) / len(methods) - 0.5)
            errors = 2 * marks["relative_bias_se"]
            ax.errorbar(ratios[marks.index], heights, xerr=errors, **mark_style(method, number))
        ax.axvline(1, color=BLACK, linewidth=1.2, zorder=1)
        ax.set(title=f"{words(kind)} drift", xlabel="Estimate / true error", xscale="log")
        ax.set_xticks([0.1, 0.2, 0.5, 1, 2, 5], ["0.1", "0.2", "0.5", "1", "2", "5"])
        ax.set_xlim(min(ratios.min(), 1) / 1.3, max(ratios.max(), 1) * 1.3)
        ax.minorticks_off()
        ax.hlines(np.arange(1, len(shapes)) - 0.5, *ax.get_xlim(), color=_SHADE, zorder=0)
    legend_above(figure, n_columns=3 if len(methods) > 3 else 4)
    return figure


def backtest(estimates: pd.DataFrame, actual: pd.Series, *, metric: str = "mse") -> Figure:
    """Draw estimates made at successive dates, each beside the error that then followed.

    Parameters
    ----------
    estimates : DataFrame
        One row for each date, and one column for each method.
    actual : Series
        The error that followed each of those dates. The name of its index labels the axis.
    metric : str, default "mse"
        The name of the error, for the axis.
    """
    if not estimates.index.equals(actual.index):
        raise ValueError(
            "`estimates` and `actual` have different indexes. Give both the same dates, in order."
        )
    figure, ax = one_panel(None)
    places = np.arange(len(actual))
    for number, (method, values) in enumerate(estimates.items()):
        (line,) = ax.plot(places, values, **mark_style(str(method), number))
        line.set_linestyle("-")
    ax.plot(places, actual, color=BLACK, linewidth=2.2, label="What then happened")
    ax.set_xticks(places, actual.index.astype(str))
    ax.set(xlabel=words(actual.index.name or "time"), ylabel=words(metric), ylim=(0, None))
    legend_above(figure)
    return figure
