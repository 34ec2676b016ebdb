"""Metrics of predicted numbers, in plain NumPy because the studies call them millions of times."""

from functools import partial
from typing import Any

import numpy as np

from geval.metrics._influence import Influence, Sample, average, undefined, weighted_mean
from geval.metrics._metric import Metric, from_influence


def as_tables(y_true: Any, y_pred: Any, dtype: type | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return both as rows-by-outputs arrays, so that a column never broadcasts against a row."""
    truth: np.ndarray = np.asarray(y_true, dtype=dtype)
    prediction: np.ndarray = np.asarray(y_pred, dtype=dtype)
    if len(truth) != len(prediction) or truth.size != prediction.size or not truth.size:
        raise ValueError(
            f"`y_true` has shape {truth.shape} and `y_pred` has shape {prediction.shape}. "
            f"Give at least one row, and one prediction for each true value."
        )
    return truth.reshape(len(truth), -1), prediction.reshape(len(truth), -1)


def squared_errors(y_true: Any, y_pred: Any) -> np.ndarray:
    truth, prediction = as_tables(y_true, y_pred, float)
    return np.mean((truth - prediction) ** 2, axis=1)


def _absolute_errors(y_true: Any, y_pred: Any) -> np.ndarray:
    truth, prediction = as_tables(y_true, y_pred, float)
    return np.mean(np.abs(truth - prediction), axis=1)


def mse(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    """Return the mean squared error.

    Examples
    --------
    >>> from geval.metrics import mse
    >>> mse([1, 2], [1, 4])
    2.0
    """
    return float(np.average(squared_errors(y_true, y_pred), weights=sample_weight))


def _mae(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    return float(np.average(_absolute_errors(y_true, y_pred), weights=sample_weight))


def _rmse(sample: Sample) -> Influence:
    mean, deviations, shares = weighted_mean(squared_errors(*sample[:2]), sample.weights)
    return Influence(mean**0.5, deviations / (2 * mean**0.5 or 1), shares)


def _r2(sample: Sample) -> Influence:
    """R² is undefined for a constant target, where scikit-learn would make up a 0 or a 1."""
    parts = []
    for truth, predicted in zip(*(a.T for a in as_tables(*sample[:2], float)), strict=True):
        if (truth == truth[0]).all():
            return undefined(sample)
        left = weighted_mean((truth - predicted) ** 2, sample.weights)
        total = weighted_mean((truth - truth @ left.shares) ** 2, sample.weights)
        ratio = left.score / total.score
        deviations = (ratio * total.deviations - left.deviations) / total.score
        parts.append(Influence(1 - ratio, deviations, left.shares))
    return average(parts)


_LOSS: dict[str, Any] = {"target": "numbers", "greater_is_better": False, "range": (0, None)}
_mean_loss: Any = partial(Metric, form="mean", **_LOSS)
METRICS = [
    _mean_loss(mse, name="mse", words="mean squared error", row_losses=squared_errors),
    from_influence(
        _rmse,
        name="rmse",
        words="root mean squared error",
        form="root_mean",
        row_losses=squared_errors,
        **_LOSS,
    ),
    _mean_loss(_mae, name="mae", words="mean absolute error", row_losses=_absolute_errors),
    from_influence(
        _r2,
        name="r2",
        words="R²",
        target="numbers",
        greater_is_better=True,
        range=(None, 1),
        form="ratio",
        row_losses=squared_errors,
        combines="by_period",  # pooling the periods would credit the model with the trend
    ),
]
