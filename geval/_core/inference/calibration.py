"""The calibration curve: how often a class occurs, against the probability that it was given."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from geval._base.checks import check_count
from geval._base.text import list_some
from geval._core.fitting.held_out import HeldOut, Predicted
from geval._core.inference.contributions import Tested
from geval._core.inference.unit_t import ends
from geval._core.inference.variance import TooFewUnitsError, measure
from geval._core.targets.classes import Classes
from geval.metrics import NAMED

_ROWS_IN_A_BIN, _FEWEST_BINS, _MOST_BINS = 50, 3, 10


def calibration_curve(held_out: HeldOut, bins: Any, label: Any, level: float) -> pd.DataFrame:
    """Return a row for each bin that holds a prediction."""
    target = held_out.target
    if held_out.predicted.probabilities is None or not isinstance(target, Classes):
        raise ValueError(
            "A calibration curve needs class probabilities, and this result kept none. Evaluate a "
            "classifier with 'brier' or 'log_loss' among the `metrics`, or pass `proba` to score."
        )
    column = _column_of(label, target)
    label, chances = target.classes[column], held_out.predicted.probabilities[:, column]
    earlier = held_out.earlier
    before = earlier.predicted.for_metric(NAMED["brier"])[:, column] if earlier else np.empty(0)

    def always(each: HeldOut) -> HeldOut:
        """A class's share of the rows is the accuracy of always predicting it."""
        said = Predicted(target.classes[np.full(len(each.rows), column)])
        return replace(each, predicted=said, earlier=each.earlier and always(each.earlier))

    whole = Tested(always(held_out), NAMED["accuracy"], "pooled")
    edges = _edges(bins, chances, len(whole.rows))
    bin_of, rows = np.searchsorted(edges[1:-1], chances), []
    for number in (used := np.unique(bin_of)):
        positions = np.flatnonzero(bin_of == number)
        part = whole.subgroup(
            positions, np.flatnonzero(np.searchsorted(edges[1:-1], before) == number)
        )
        predicted = np.average(chances[positions], weights=part.sample.weights)
        rows.append((len(part.rows), predicted, *_observed(part, whole, level)))
    index = pd.IntervalIndex.from_breaks(edges, name="probability")[used]
    table = pd.DataFrame(rows, index, ["n", "predicted", "observed", "low", "high"])
    table.attrs = {"label": label, "level": level}
    return table


def _observed(part: Tested, whole: Tested, level: float) -> tuple[float, float, float]:
    try:
        spread = measure([part])
    except TooFewUnitsError as error:
        return error.score, np.nan, np.nan
    # A bin that lies in one cluster is divided into rows, which say nothing about other clusters.
    if [units.name for units in part.partitions] != [units.name for units in whole.partitions]:
        return spread.scores[0], np.nan, np.nan
    return spread.scores[0], *ends(part, spread, level)[:2]


def _column_of(label: Any, target: Classes) -> int:
    label, labels = target.event if label is None else label, target.classes.tolist()
    if label not in labels:
        raise ValueError(
            f"The curve is for one of the classes {list_some(labels)}, but `label` is {label!r}. "
            f"Name that class, as in label={labels[-1]!r}, or as the `positive` of the evaluation."
        )
    return labels.index(label)


def _edges(bins: Any, chances: np.ndarray, n_rows: int) -> np.ndarray:
    if bins is None:
        bins = min(max(n_rows // _ROWS_IN_A_BIN, _FEWEST_BINS), _MOST_BINS)
    if isinstance(bins, Integral):
        shares = np.linspace(0, 1, check_count(bins, "bins") + 1)[1:-1]
        return np.unique([0, *_between_values(chances, np.quantile(chances, shares)), 1])
    edges = np.asarray(bins)
    is_list = edges.ndim == 1 and edges.dtype.kind in "iuf" and len(edges) > 1
    if not (is_list and edges[0] == 0 and edges[-1] == 1 and (np.diff(edges) > 0).all()):
        raise ValueError(
            f"`bins` is {bins!r}. Pass a number of bins, or their edges in rising order from 0 to "
            f"1, such as [0, 0.1, 0.5, 1]."
        )
    return edges.astype(float)


def _between_values(chances: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Move a cut that would part nothing, since it lies on the lowest or the highest value."""
    values = np.unique(chances)
    if len(values) == 1:
        return np.empty(0)
    return np.select(
        [cuts <= values[0], cuts >= values[-1]], [values[:2].mean(), values[-2:].mean()], cuts
    )
