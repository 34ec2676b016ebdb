"""Figures for the short guideline."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from matplotlib.ticker import PercentFormatter

from geval._base.checks import check_choice
from geval._base.colours import BLACK, GREY
from geval._core.design.schemes import FEW_IN_A_CLASS, LARGE_SAMPLE, REPEATS, SMALL_SAMPLE
from geval.plots._results import check_one_cell, facet_panels
from geval.plots._style import legend_above, method_style, panels
from geval.studies import setting_columns, summarize


class _Step(NamedTuple):
    case: str
    keyword: str
    advice: str
    chapter: str


_FUTURES = [
    _Step("A later time", 'new="time"', "Test on the last period", "Concept drift"),
    _Step("Groups, such as patients", 'new="groups"', "Hold out whole groups", "Clustered data"),
    _Step("A region without samples", 'new="coords"', "Hold out whole regions", "Spatial data"),
    _Step(
        "The given points of a map",
        "prediction_points=…",
        "Match their distances (kNNDM)",
        "Spatial data",
    ),
    _Step(
        "Several of these at once",
        'new=["time", "groups"]',
        "Test on rows that are new in each way",
        "Several structures at once",
    ),
    _Step(
        "Nothing but the rows", 'new="rows"', "Shuffle the rows into folds*", "A short guideline"
    ),
]
_FOOTNOTE = (
    f"* Use 10 folds (5 with {LARGE_SAMPLE:,} rows or more), and stratify by class. Repeat the CV "
    f"{REPEATS} times\n   if there are fewer than {SMALL_SAMPLE} rows, or fewer than "
    f"{FEW_IN_A_CLASS} in a class."
)
_FURTHER = [
    _Step(
        "Targets become known with a delay",
        "horizon=…",
        "Leave a gap before the test period",
        "Dependent series",
    ),
    _Step("Rows were sampled unequally", "weights=…", "Weight the losses", "Unequal sampling"),
    _Step(
        "The classes form a tree",
        "metrics=…",
        "Use a hierarchical metric",
        "Hierarchical classification",
    ),
]
_STEM = 0.02
_CASE, _ADVICE = (0.07, 0.47), (0.53, 1.0)  # the left and right edges of the two columns
_HALF_HEIGHT = 0.41
_CASE_FILL, _ADVICE_FILL = "#F2F2F2", "#DCEEF8"


def estimation_errors(
    results: pd.DataFrame,
    methods: Sequence[str],
    *,
    column: str | None = None,
    row: str | None = None,
) -> Figure:
    """Draw each method's RMSE as a bar and its bias as a mark, as shares of the true error.

    Parameters
    ----------
    results : DataFrame
        Rows of a study's results, narrowed to one setting, learner and metric for each panel.
    methods : list of str
        The methods to draw, from top to bottom.
    column, row : str, optional
        Columns of `results` whose values get a panel each.
    """
    summary = summarize(results)
    for method in methods:
        check_choice(method, "method in `methods`", summary["method"].unique())
    check_one_cell(
        summary, [*setting_columns(results), "learner", "metric", "truth"], [column, row]
    )
    figure, facets = facet_panels(summary, row, column, height=0.7 + 0.23 * len(methods))
    labels, colours = zip(*map(method_style, methods), strict=True)
    for ax, panel in facets:
        own, places = panel.set_index("method").loc[list(methods)], np.arange(len(methods))
        rmse, margin = own["rmse"] / own["true_value"], 2 * own["rmse_se"] / own["true_value"]
        ax.barh(places, rmse, 0.7, xerr=margin, color=colours, error_kw={"linewidth": 0.8})
        ax.plot(own["relative_bias"], places, "D", ms=4.5, color="white", mec=BLACK, label="Bias")
        ax.axvline(0, color=BLACK, linewidth=0.8)
        ax.set_yticks(places, labels)
        ax.set_ylim(len(methods) - 0.4, -0.6)
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.locator_params(axis="x", nbins=4, steps=[1, 2, 2.5, 5, 10])
        ax.grid(axis="x")
    figure.supxlabel("RMSE of the estimate, as a share of the true error", fontsize="medium")
    legend_above(figure)
    return figure


def decision_diagram() -> Figure:
    """Draw the guideline: from what will be new when the model is used, to the split.

    Each case shows its keyword for :func:`geval.evaluate`, and the chapter that explains it.
    The thresholds are those of :func:`geval.recommend`.
    """
    figure, ((ax,),) = panels(height=6.8)
    _branches(ax, 0, "What will be new when the model is used?", _FUTURES)
    ax.text(_CASE[0], len(_FUTURES) + 0.58, _FOOTNOTE, size=9, va="top")
    second = len(_FUTURES) + 1.9
    _branches(ax, second, "Does any of these apply as well?", _FURTHER)
    ax.set(xlim=(-0.01, 1.01), ylim=(second + len(_FURTHER) + 0.5, -0.4))
    ax.set_axis_off()
    return figure


def _branches(ax: Axes, top: float, question: str, steps: list[_Step]) -> None:
    ax.text(0, top, question, weight="bold", size=13, va="center")
    ax.plot([_STEM, _STEM], [top + 0.3, top + len(steps)], color=BLACK, linewidth=1)
    for number, step in enumerate(steps, start=1):
        level = top + number
        _arrow(ax, (_STEM, level), (_CASE[0], level))
        _box(ax, _CASE, level, _CASE_FILL)
        _arrow(ax, (_CASE[1], level), (_ADVICE[0], level))
        _box(ax, _ADVICE, level, _ADVICE_FILL)
        left, right = sum(_CASE) / 2, sum(_ADVICE) / 2
        centred: dict[str, Any] = {"ha": "center", "va": "center"}
        ax.text(left, level - 0.15, step.case, **centred)
        ax.text(left, level + 0.19, step.keyword, size=9, family="monospace", **centred)
        ax.text(right, level - 0.15, step.advice, weight="bold", **centred)
        ax.text(right, level + 0.19, f"Chapter: {step.chapter}", size=9, **centred)


def _box(ax: Axes, edges: tuple[float, float], level: float, fill: str) -> None:
    corner, size = (edges[0], level - _HALF_HEIGHT), (edges[1] - edges[0], 2 * _HALF_HEIGHT)
    style = "round,pad=0,rounding_size=0.01"
    ax.add_patch(FancyBboxPatch(corner, *size, style, mutation_aspect=10, fc=fill, ec=GREY))


def _arrow(ax: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    style = {"arrowstyle": "-|>", "color": BLACK, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", end, start, arrowprops=style)
