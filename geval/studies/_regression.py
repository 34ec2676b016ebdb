"""The two regression learners of the published studies, without scikit-learn's overhead."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from geval.metrics import mse

LEARNERS = ("linear", "forest")
FOREST_SIZE = 500


class Prediction(NamedTuple):
    """Predictions, and by how much each row's squared error exceeds the full forest's.

    Given the data, trees are independent. The mean of B of them has variance v / B where the
    full forest has v / 500, so its expected squared error is larger by v (1/B - 1/500).
    """

    values: np.ndarray
    excess: np.ndarray

    def mse(self, y: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
        """Return an unbiased estimate of the full forest's mean squared error."""
        excess = np.average(self.excess, weights=sample_weight)
        return mse(y, self.values, sample_weight) - float(excess)

    def take(self, rows: np.ndarray | slice) -> "Prediction":
        return Prediction(self.values[rows], self.excess[rows])


def least_squares(X: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the intercept and the coefficients."""
    x_mean, y_mean = X.mean(axis=0), y.mean()
    centred = X - x_mean
    coefficients = np.linalg.lstsq(centred.T @ centred, centred.T @ (y - y_mean))[0]
    return float(y_mean - x_mean @ coefficients), coefficients


def fit_predict(
    learner: str,
    X: np.ndarray,
    y: np.ndarray,
    X_test: np.ndarray,
    *,
    n_trees: int,
    rng: np.random.Generator,
) -> Prediction:
    """Fit "linear" or "forest" and predict. `n_trees=FOREST_SIZE` takes no shortcut."""
    if learner == "linear":
        intercept, coefficients = least_squares(X, y)
        return Prediction(intercept + X_test @ coefficients, np.zeros(len(X_test)))
    # Imported here so that loading results does not load numba.
    from geval.learners import regression_moments

    seed = int(rng.integers(2**31))
    mean, variance = regression_moments(X, y, X_test, n_trees=n_trees, seed=seed)
    return Prediction(mean, variance * (1 / n_trees - 1 / FOREST_SIZE))


def resampled_mse(
    learner: str,
    X: np.ndarray,
    y: np.ndarray,
    splits: Iterable[tuple[np.ndarray, np.ndarray]],
    *,
    n_trees: int,
    rng: np.random.Generator,
) -> float:
    """Return the mean of the splits' mean squared errors."""
    scores = [
        fit_predict(learner, X[train], y[train], X[test], n_trees=n_trees, rng=rng).mse(y[test])
        for train, test in splits
    ]
    return float(np.mean(scores))
