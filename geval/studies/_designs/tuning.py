"""The optimism of the best of many CV scores, and two ways to remove it."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from scipy.special import ndtr
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import KFold

from geval._core.entry.rank import rank
from geval.studies._study import Row, Setting, Study, grid

FOLDS = 5
OWN_FEATURES, SHARED_FEATURES = 3, 40


def class_means(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the point halfway between the two classes' means, and the step from 0's to 1's."""
    zero, one = (1 - y) @ X / np.sum(1 - y), y @ X / np.sum(y)
    return (zero + one) / 2, one - zero


class NearestMean(ClassifierMixin, BaseEstimator):
    """Predict the class whose mean is nearer, in the features from `start` to before `stop`."""

    def __init__(self, start: int = 0, stop: int = 1) -> None:
        self.start, self.stop = start, stop

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.start, self.stop)

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.middle_, self.step_ = class_means(X[:, self.start : self.stop], y)
        self.classes_ = np.arange(2)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return ((X[:, self.start : self.stop] - self.middle_) @ self.step_ > 0).astype(int)

    def true_error(self, gap: np.ndarray) -> float:
        """The classes are standard normal, about 0 and about `gap`, and equally common."""
        means = np.outer([0, 1], gap[self.start : self.stop])
        zero, one = (means - self.middle_) @ self.step_ / np.linalg.norm(self.step_)
        return float(ndtr(zero) + ndtr(-one)) / 2


def pose(setting: Setting, rng: np.random.Generator) -> tuple[list[NearestMean], np.ndarray]:
    """Return the candidates, and the gap between the classes' means."""
    count = setting["n_candidates"]
    if setting["candidates"] == "similar":
        stops = np.linspace(1, SHARED_FEATURES, count).round().astype(int).tolist()
        return [NearestMean(0, stop) for stop in stops], 0.8 / np.arange(1, SHARED_FEATURES + 1)
    distances = rng.uniform(0.5, 1.5, count) * (setting["candidates"] == "different")
    candidates = [NearestMean(OWN_FEATURES * c, OWN_FEATURES * (c + 1)) for c in range(count)]
    return candidates, distances.repeat(OWN_FEATURES) / np.sqrt(OWN_FEATURES)


def nested_cv(candidates: list[NearestMean], X: np.ndarray, y: np.ndarray) -> float:
    """Return what a grid search would get under `evaluate`, but fit all candidates at once."""
    column = np.arange(X.shape[1])[:, None]
    uses = np.hstack([(c.start <= column) & (column < c.stop) for c in candidates])

    def mistakes(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        middle, step = class_means(X[train], y[train])
        return np.sum((((X[test] - middle) * step) @ uses > 0) != y[test, None], axis=0)

    total = 0
    for train, test in KFold(FOLDS).split(X):
        inner = sum(mistakes(train[a], train[b]) for a, b in KFold(FOLDS).split(train))
        total += mistakes(train, test)[np.argmin(inner)]
    return total / len(y)


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    candidates, gap = pose(setting, rng)
    # The classes alternate, so consecutive folds are stratified.
    y = np.arange(setting["n"]) % 2
    X = rng.normal(size=(len(y), len(gap))) + np.outer(y, gap)
    ranking = rank(dict(enumerate(candidates)), X, y, cv=KFold(FOLDS))
    values = {
        "best_score": ranking.table["estimate"].iloc[0],
        "corrected_score": ranking.corrected,
        "nested_cv": nested_cv(candidates, X, y),
        "truth": candidates[ranking.best].fit(X, y).true_error(gap),
    }
    yield from (Row("nearest_mean", method, "error_rate", v) for method, v in values.items())


STUDY = Study(
    name="tuning",
    description="The winner's CV score against nested CV and against a correction with no refit",
    settings=grid(
        candidates=["useless", "different", "similar"], n_candidates=[3, 10, 40], n=[50, 200, 1000]
    ),
    replicate=replicate,
    repetitions=200,
    quick_repetitions=3,
)
