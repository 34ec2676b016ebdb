"""Figures for the results of any study."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from geval._base.checks import check_choice
from geval._base.colours import BLACK, GREY
from geval.plots._style import legend_above, method_style, one_panel, panels, words
from geval.studies import compare_with_published, pair_with_truth, setting_columns, summarize

_MARKERS = "osD^v<"


def estimates(
    results: pd.DataFrame,
    *,
    column: str | None = None,
    row: str | None = None,
    truth: str | None = None,
) -> Figure:
    """Draw each method's estimates, one dot for each data set, beside the true error.

    Parameters
    ----------
    results : DataFrame
        Rows of a study's results, narrowed to one setting, learner and metric for each panel.
    column, row : str, optional
        Columns of `results` whose values get a panel each.
    truth : str, optional
        The truth to draw, where a study has several.
    """
    pairs = pair_with_truth(results, truth)
    check_one_cell(pairs, [*setting_columns(results), "learner", "metric", "truth"], [column, row])
    methods = pairs["method"].unique().tolist()
    figure, facets = facet_panels(pairs, row, column, height=0.75 + 0.42 * (len(methods) + 1))
    jitter = np.random.default_rng(0)
    for ax, panel in facets:
        truths = panel.drop_duplicates("repetition")["true_value"]
        strips = {method: panel.loc[panel["method"] == method, "value"] for method in methods}
        for place, (method, values) in enumerate({**strips, "truth": truths}.items()):
            colour = GREY if method == "truth" else method_style(method).colour
            heights = place + jitter.uniform(-0.22, 0.22, len(values))
            ax.scatter(values, heights, s=11, color=colour, alpha=0.55, linewidths=0)
            ax.plot(values.mean(), place, "D", color=BLACK, mec="white", label="Mean", zorder=3)
        ax.axvline(truths.mean(), color=BLACK, linewidth=1.2, label="Mean true error")
        labels = [method_style(method).label for method in [*methods, "truth"]]
        ax.set_yticks(range(len(labels)), labels)
        ax.set_ylim(len(labels) - 0.5, -0.5)
        if ax.get_subplotspec().is_last_row():  # type: ignore[union-attr]
            ax.set_xlabel(words(panel["metric"].iloc[0]))
    legend_above(figure)
    return figure


def bias(
    results: pd.DataFrame,
    *,
    by: str | Sequence[str],
    column: str | None = None,
    row: str | None = None,
    relative: bool = True,
    truth: str | None = None,
) -> Figure:
    """Draw each method's bias, with a bar of two Monte Carlo errors to each side.

    Parameters
    ----------
    results : DataFrame
        Rows of a study's results. Every column that still varies must be in `by`, `column` or
        `row`, so that no mark averages over settings.
    by : str or list of str
        The columns whose values get a line each.
    column, row : str, optional
        Columns whose values get a panel each.
    relative : bool, default True
        Show the bias as a share of the true error.
    truth : str, optional
        The truth to compare with, where a study has several.
    """
    by = [by] if isinstance(by, str) else list(by)
    summary = summarize(results, truth=truth)
    keys = [*setting_columns(results), "learner", "metric", "truth"]
    check_one_cell(summary, keys, [*by, column, row])
    names = [
        ", ".join(describe(name, value) for name, value in zip(by, values, strict=True))
        for values in summary[by].itertuples(index=False)
    ]
    places, labels = pd.factorize(pd.Series(names))
    methods = summary["method"].unique().tolist()
    height = 0.8 + len(labels) * (0.18 + 0.08 * len(methods))
    figure, facets = facet_panels(summary.assign(place=places), row, column, height=height)
    measure = "relative_bias" if relative else "bias"
    for ax, panel in facets:
        for number, method in enumerate(methods):
            marks = panel[panel["method"] == method]
            heights = marks["place"] + 0.7 * ((number + 0.5) / len(methods) - 0.5)
            errors = 2 * marks[f"{measure}_se"]
            ax.errorbar(marks[measure], heights, xerr=errors, **mark_style(method, number))
        draw_no_bias(ax, relative=relative)
        ax.set_yticks(range(len(labels)), labels)
        ax.set_ylim(len(labels) - 0.5, -0.5)
    label = "Mean estimate minus mean true error" + (", relative to the latter" * relative)
    figure.supxlabel(label, fontsize="medium")
    legend_above(figure, n_columns=3 if len(methods) > 4 else 4)
    return figure


def error_curves(errors: pd.DataFrame, *, ylabel: str = "Error", ax: Axes | None = None) -> Figure:
    """Draw how each method's estimate changes with a tuning parameter, and mark its minimum.

    Parameters
    ----------
    errors : DataFrame
        One column for each method, such as "cv" or "truth". The index holds the parameter's
        values, and its name labels the axis.
    ylabel : str
    ax : Axes, optional
        Where to draw. The default is a new figure.
    """
    figure, axes = one_panel(ax)
    places = np.arange(len(errors))
    for number, (method, values) in enumerate(errors.items()):
        axes.plot(places, values, **mark_style(str(method), number, linestyle="-"))
    lowest = errors.to_numpy().argmin(axis=0), errors.min()
    axes.plot(*lowest, "o", ms=13, mfc="none", mec=GREY, label="Lowest")
    axes.set_xticks(places, map(str, errors.index))
    axes.set(xlabel=errors.index.name, ylabel=ylabel)
    legend_above(figure)
    return figure


def replication(results: pd.DataFrame, name: str) -> Figure:
    """Draw our means against the published ones, and their differences in standard errors.

    Parameters
    ----------
    results : DataFrame
        Results of the study.
    name : str
        The study, as for :func:`geval.studies.published`.
    """
    cells = compare_with_published(results, name)
    figure, ((means, differences),) = panels(1, 2, height=3.5)
    for method, group in cells.groupby(
        cells["method"].str.replace("^truth.*", "truth", regex=True)
    ):
        label, colour = method_style(str(method))
        label = "True value" if method == "truth" else label  # some metrics are scores
        points = group["published_mean"], group["mean"]
        means.scatter(*points, s=12, color=colour, alpha=0.7, linewidths=0, label=label)
    span = [cells["published_mean"].min(), cells["published_mean"].max()]
    means.plot(span, span, color=GREY, linewidth=0.8, zorder=0)
    means.set(xscale="log", yscale="log", xlabel="Published mean", ylabel="Our mean")
    for axis in (means.xaxis, means.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())

    scores = cells["z"].dropna()
    limit = max(4.0, float(np.ceil(scores.abs().max())))
    width = limit / 8
    differences.hist(scores, bins=np.linspace(-limit, limit, 17), color="#BBBBBB", ec="white")
    z = np.linspace(-limit, limit, 200)
    expected = len(scores) * width * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    differences.plot(z, expected, color=BLACK, linestyle="--", label="Chance alone")
    differences.set(xlabel="Ours minus published, in standard errors", ylabel="Number of means")
    legend_above(figure)
    return figure


def mark_style(method: str, number: int, *, linestyle: str = "none") -> dict[str, Any]:
    """Return how a method's points look. Shapes differ too, for readers who cannot use colour."""
    label, colour = method_style(method)
    return {
        "label": label,
        "color": colour,
        "marker": _MARKERS[number % len(_MARKERS)],
        "markerfacecolor": "white" if method.endswith("_pooled") else colour,
        "markersize": 4.5,
        "linestyle": linestyle,
    }


def draw_no_bias(ax: Axes, *, relative: bool = True) -> None:
    ax.axvline(0, color=BLACK, linewidth=1.2, label="No bias", zorder=1)
    ax.grid(axis="x", color="#E8E8E8")
    if relative:
        ax.xaxis.set_major_formatter(
            lambda share, _: f"{round(100 * share, 6) + 0:g}%".replace("-", "−")
        )
        ax.locator_params(axis="x", nbins=4, steps=[1, 2, 2.5, 5, 10])


def describe(column: str, value: Any) -> str:
    """Return one value of a column in words."""
    if column in ("learner", "metric"):
        return words(value)
    shown = value.replace("_", " ") if isinstance(value, str) else f"{value:,g}"
    return f"{words(column)}: {shown}"


def check_one_cell(table: pd.DataFrame, keys: list[str], shown: list[str | None]) -> None:
    for name in filter(None, shown):
        check_choice(name, "column", keys)
    used = [name for name in shown if name]
    cells = table.groupby(used or np.zeros(len(table)), observed=True)
    if mixed := [key for key in keys if key not in used and cells[key].nunique().max() > 1]:
        raise ValueError(
            f"`results` mixes several values of {mixed} in one mark. Keep one value of each, as "
            f"with results.query(...), or pass the column as `row` or `column`."
        )


def facet_panels(
    table: pd.DataFrame, row: str | None, column: str | None, *, height: float
) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    """Return a figure with a titled panel for each value of `row` and `column`, and their rows."""
    (row_of, rows), (column_of, columns) = (
        pd.factorize(table[name] if name else np.zeros(len(table))) for name in (row, column)
    )
    shares_scale = "metric" not in (row, column)
    figure, axes = panels(
        len(rows), len(columns), height=0.6 + height * len(rows), sharex=shares_scale, sharey=True
    )
    facets = []
    for (i, j), ax in np.ndenumerate(axes):
        parts = [describe(n, v) for n, v in ((row, rows[i]), (column, columns[j])) if n]
        ax.set_title("\n".join(parts))
        if len(panel := table[(row_of == i) & (column_of == j)]):
            facets.append((ax, panel))
    return figure, iter(facets)
