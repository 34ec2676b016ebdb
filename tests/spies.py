"""Models that show whether a split leaks."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


class Memorizer(RegressorMixin, BaseEstimator):
    """Predicts the target of a training row with the same first feature, and otherwise 0.

    With `later`, the first feature is a time, and any training row from then on gives it away: the
    second feature is then the target. With `strict`, it fails where it could gain.
    """

    def __init__(self, shift=0, later=False, strict=False):
        self.shift, self.later, self.strict = shift, later, strict

    def fit(self, X, y):
        self.seen_ = dict(zip(np.asarray(X)[:, 0], np.asarray(y), strict=True))
        return self

    def predict(self, X):
        X = np.asarray(X)
        knows = X[:, 0] <= max(self.seen_) if self.later else np.isin(X[:, 0], list(self.seen_))
        if self.strict and knows.any():
            raise RuntimeError("a split leaked")
        recalled = X[:, 1] if self.later else [self.seen_.get(key, 0) for key in X[:, 0]]
        return np.where(knows, recalled, 0) + self.shift
