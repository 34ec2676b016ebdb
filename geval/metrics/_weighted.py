"""Estimates of a population's error from a sample with unequal inclusion probabilities."""

from typing import Any

import numpy as np

from geval.metrics._metric import Metric

# How a metric changes when its weighted sums are divided by N in place of the weights' total.
_POWERS = {"mean": 1.0, "root_mean": 0.5, "ratio": 0.0, "ranking": 0.0}


def power_of_total(metric: Metric) -> float:
    return _POWERS[metric.form or "mean"]


def design_estimate(
    metric: Metric,
    y_true: Any,
    y_pred: Any,
    weights: np.ndarray | None,
    population_size: float | None = None,
    *,
    groups: np.ndarray | None = None,
) -> float:
    """Return the Hájek estimate, or with `population_size` the Horvitz-Thompson estimate.

    For a ratio of weighted sums, such as R², the divisor cancels and the two are equal.
    """
    hajek = metric(y_true, y_pred, sample_weight=weights, groups=groups)
    if population_size is None or weights is None:
        return hajek
    if metric.form is None and not _is_mean(metric, y_true, y_pred, weights, hajek):
        raise ValueError(
            f"`population_size` needs a metric that is a weighted mean over rows, and "
            f"{metric.name!r} is not. Leave `population_size` out to get the Hájek estimate."
        )
    return hajek * float(weights.sum() / population_size) ** power_of_total(metric)


def _is_mean(metric: Metric, y_true: Any, y_pred: Any, weights: np.ndarray, whole: float) -> bool:
    """Tell whether the metric of all rows is the weighted mean of the metrics of two halves."""
    halves = [slice(0, None, 2), slice(1, None, 2)]
    scores = [metric(y_true[half], y_pred[half], sample_weight=weights[half]) for half in halves]
    combined = np.average(scores, weights=[weights[half].sum() for half in halves])
    return bool(np.isclose(combined, whole, rtol=1e-9, atol=0))


def effective_sample_size(weights: np.ndarray) -> float:
    """Return Kish's count of equally weighted rows that would give a mean as precise."""
    shares = weights / weights.sum()
    return float(1 / np.sum(shares**2))
