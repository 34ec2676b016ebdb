"""The five estimates and the true errors that both studies of drift record."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import RepeatedKFold

from geval._base.checks import as_seed
from geval.simulate import DRIFT_COEFFICIENTS, DriftData
from geval.splitters import PrequentialCV
from geval.studies._regression import (
    FOREST_SIZE,
    LEARNERS,
    fit_predict,
    least_squares,
    resampled_mse,
)
from geval.studies._study import Row

SEASONS, REPEATS = 8, 10


class Trees(NamedTuple):
    """The size of the forests. The more fits a figure averages, the fewer trees each needs."""

    cv: int
    temporal: int
    truth: int


ALL_TREES = Trees(FOREST_SIZE, FOREST_SIZE, FOREST_SIZE)


def estimates_and_truths(
    data: DriftData, truths: Mapping[str, Sequence[float]], trees: Trees, rng: np.random.Generator
) -> Iterator[Row]:
    """Score both learners. Each truth is the mean of the true errors at its instants."""
    ordinary = RepeatedKFold(n_splits=SEASONS, n_repeats=REPEATS, random_state=as_seed(rng))
    folds = list(ordinary.split(data.X))
    times = np.concatenate(list(truths.values()))
    ends = np.cumsum([len(instants) for instants in truths.values()])
    for learner in LEARNERS:
        cv = resampled_mse(learner, data.X, data.y, folds, n_trees=trees.cv, rng=rng)
        values = {"cv": cv, **temporal_estimates(learner, data, trees.temporal, rng)}
        errors = np.split(true_mse(learner, data, times, trees.truth, rng), ends[:-1])
        values.update(zip(truths, map(np.mean, errors), strict=True))
        for method, value in values.items():
            yield Row(learner, method, "mse", float(value))


def temporal_estimates(
    learner: str, data: DriftData, n_trees: int, rng: np.random.Generator
) -> dict[str, float]:
    """Return all four from seven fits: the splits with a gap reuse the training sets without."""
    splits = list(PrequentialCV(SEASONS).split(data.X, groups=data.time))
    later_tests = [
        test for _, test in PrequentialCV(SEASONS, gap=1).split(data.X, groups=data.time)
    ]
    one_ahead, two_ahead = [], []
    for fit, (train, test) in enumerate(splits):
        rows = np.concatenate([test, *later_tests[fit : fit + 1]])
        prediction = fit_predict(
            learner, data.X[train], data.y[train], data.X[rows], n_trees=n_trees, rng=rng
        )
        one_ahead.append(prediction.take(slice(len(test))).mse(data.y[test]))
        if fit < len(later_tests):
            two_ahead.append(prediction.take(slice(len(test), None)).mse(data.y[later_tests[fit]]))
    return {
        "cv1s": float(np.mean(one_ahead)),
        "cv2s": float(np.mean(two_ahead)),
        "oos1s": one_ahead[-1],
        "oos2s": two_ahead[-1],
    }


def true_mse(
    learner: str, data: DriftData, times: np.ndarray, n_trees: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the error at each time: the distance from E[y|x], plus the variance around it."""
    process = data._process
    if learner == "linear":
        intercept, coefficients = least_squares(data.X, data.y)
        wrong_by = coefficients - DRIFT_COEFFICIENTS
        mean_miss = intercept - process.intercept(times) + process.feature_means(times) @ wrong_by
        return mean_miss**2 + wrong_by @ wrong_by + process.noise_variance(times)
    X, expected, weights = process.test_points(times, rng)
    prediction = fit_predict(learner, data.X, data.y, np.vstack(list(X)), n_trees=n_trees, rng=rng)
    rows_by_time = np.arange(expected.size).reshape(expected.shape)
    distances = [
        prediction.take(rows).mse(mean, weights)
        for rows, mean in zip(rows_by_time, expected, strict=True)
    ]
    return np.array(distances) + process.noise_variance(times)
