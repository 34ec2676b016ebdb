"""Metrics of class probabilities: losses, and calibration."""

from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from geval.metrics._influence import Influence, Sample, class_shares, undefined
from geval.metrics._metric import Metric, from_influence

# A probability of 0 or 1 has no logit. Forests give many, and they must not swamp the other rows.
_SMALLEST_PROBABILITY = 1e-6


def _indicators(y_true: Any, labels: Any) -> np.ndarray:
    classes = np.unique(y_true) if labels is None else np.asarray(labels)
    return np.asarray(y_true)[:, None] == classes


def _log_losses(y_true: Any, y_pred: Any, labels: Any = None) -> np.ndarray:
    of_true_class = np.asarray(y_pred, dtype=float)[_indicators(y_true, labels)]
    # scikit-learn's floor, which caps the loss of one row at 36.
    return -np.log(np.maximum(of_true_class, np.finfo(float).eps))


def _brier_losses(y_true: Any, y_pred: Any, labels: Any = None) -> np.ndarray:
    indicators = _indicators(y_true, labels)
    losses = np.sum((np.asarray(y_pred) - indicators) ** 2, axis=1)
    # With two classes, the custom is to count only one of the two equal terms.
    return losses / 2 if indicators.shape[1] == 2 else losses


def _brier_range(n_classes: float) -> tuple[int, int]:
    return 0, 1 if n_classes == 2 else 2


def _log_loss(y_true: Any, y_pred: Any, sample_weight: Any = None, labels: Any = None) -> float:
    return float(np.average(_log_losses(y_true, y_pred, labels), weights=sample_weight))


def _brier(y_true: Any, y_pred: Any, sample_weight: Any = None, labels: Any = None) -> float:
    return float(np.average(_brier_losses(y_true, y_pred, labels), weights=sample_weight))


def _calibration(sample: Sample, *, of_slope: bool) -> Influence:
    """Linearize the likelihood equations of a logistic regression on the predicted log odds."""
    outcome, weights = sample.truth, sample.weights / sample.weights.sum()
    odds = logit(np.clip(sample.predicted, _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY))
    if outcome.all() == outcome.any():
        return undefined(sample)
    slope = _slope(outcome, odds, weights) if of_slope else 1.0
    if np.isnan(slope):
        return undefined(sample)
    reach = 60 + abs(slope * odds).max()
    shift = brentq(lambda a: weights @ (expit(a + slope * odds) - outcome), -reach, reach)
    fitted = expit(shift + slope * odds)
    information = weights * fitted * (1 - fitted)
    lever = odds - np.average(odds, weights=information) if of_slope else np.ones(len(odds))
    deviations = weights * lever * (outcome - fitted) / (information @ lever**2)
    return Influence(slope if of_slope else shift, deviations, class_shares(outcome, weights))


def _slope(outcome: np.ndarray, odds: np.ndarray, weights: np.ndarray) -> float:
    if odds[outcome].min() >= odds[~outcome].max() or odds[outcome].max() <= odds[~outcome].min():
        return np.nan  # the classes do not overlap, so no finite slope is best
    terms = np.stack([np.ones(len(odds)), (odds - odds.mean()) / odds.std()])

    def loss(beta: np.ndarray) -> tuple[float, np.ndarray]:
        line = beta @ terms
        gradient = terms @ (weights * (expit(line) - outcome))
        return weights @ (np.logaddexp(0, line) - outcome * line), gradient

    def curvature(beta: np.ndarray) -> np.ndarray:
        return terms * (weights * expit(beta @ terms) * expit(-beta @ terms)) @ terms.T

    fit = minimize(loss, np.zeros(2), method="trust-exact", jac=True, hess=curvature, tol=1e-11)
    return float(fit.x[1] / odds.std())


_OF_PROBABILITIES: dict[str, Any] = {"target": "classes", "response": "proba"}
_loss: Any = partial(Metric, greater_is_better=False, form="mean", **_OF_PROBABILITIES)
_of_calibration: Any = partial(from_influence, against_rest=True, form="ratio", **_OF_PROBABILITIES)
METRICS = [
    _loss(_log_loss, name="log_loss", range=(0, None), row_losses=_log_losses),
    _loss(_brier, name="brier", words="Brier score", range=_brier_range, row_losses=_brier_losses),
    _of_calibration(
        partial(_calibration, of_slope=True),
        name="calibration_slope",
        ideal=1,
        symmetric=True,
        combines="aligned",
    ),
    _of_calibration(partial(_calibration, of_slope=False), name="calibration_intercept", ideal=0),
]
