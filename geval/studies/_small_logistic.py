"""scikit-learn's logistic regression without its checks, which take most of a small fit's time."""

from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin


class SmallLogistic(ClassifierMixin, BaseEstimator):
    """For the classes 0 and 1, by Newton's method. `penalty` is one over scikit-learn's C."""

    classes_ = np.array([0, 1])

    def __init__(self, penalty: float = 1) -> None:
        self.penalty = penalty

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.penalty)

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        terms = np.column_stack([np.ones(len(X)), X])
        ridge, beta = np.diag([0] + [self.penalty] * X.shape[1]), np.zeros(terms.shape[1])
        for _ in range(50):
            risks = expit(terms @ beta)
            curvature = terms.T * (risks * (1 - risks)) @ terms + ridge
            step = np.linalg.solve(curvature, terms.T @ (y - risks) - ridge @ beta)
            beta += step
            if np.abs(step).max() < 1e-6:
                self.intercept_, self.slopes_ = beta[0], beta[1:]
                return self
        raise ArithmeticError("Newton's method did not converge. Raise `penalty`.")

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        risks = expit(self.intercept_ + X @ self.slopes_)
        return np.column_stack([1 - risks, risks])

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)
