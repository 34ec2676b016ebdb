"""The small learners as scikit-learn estimators, for studies that call the public functions."""

from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from geval.studies._small_learners import LEARNERS


class SmallRegressor(RegressorMixin, BaseEstimator):
    """One of the small learners, on some of the columns."""

    def __init__(self, learner: str, columns: tuple[int, ...]) -> None:
        self.learner, self.columns = learner, columns

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.learner, self.columns)  # ten times as fast as the usual way

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.training_set_ = X.take(self.columns, axis=1), y.astype(float)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return LEARNERS[self.learner](*self.training_set_, X.take(self.columns, axis=1))


class SmallClassifier(ClassifierMixin, SmallRegressor):
    """Regression on the classes 0 and 1."""

    classes_ = np.array([0, 1])
    _last: tuple[Any, Any] = (None, None)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self.predict_proba(X)[:, 1] > 0.5).astype(int)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        # The learners do all their work in predicting, and geval asks twice for the same rows.
        if self._last[0] is not X:
            self._last = X, 0.5 + np.arctan(4 * (super().predict(X) - 0.5)) / np.pi
        return np.column_stack([1 - self._last[1], self._last[1]])


class FixedModel:
    """A linear model that was given, and not fitted. It predicts class 1 above `threshold`."""

    def __init__(self, slopes: np.ndarray, threshold: float | None) -> None:
        self.slopes, self.threshold = slopes, threshold

    def predict(self, X: np.ndarray) -> np.ndarray:
        values = X @ self.slopes
        return values if self.threshold is None else (values > self.threshold).astype(int)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        chances = expit(X @ self.slopes - (self.threshold or 0))
        return np.column_stack([1 - chances, chances])
