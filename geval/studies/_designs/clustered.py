"""Ordinary against grouped CV on clustered data (Hornung et al., supplement A)."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.model_selection import RepeatedKFold

from geval._base.checks import as_seed
from geval.simulate import CLUSTERED_COEFFICIENTS, ClusteredData, clustered, future_features
from geval.splitters import GroupedKFold
from geval.studies._regression import (
    FOREST_SIZE,
    LEARNERS,
    fit_predict,
    least_squares,
    resampled_mse,
)
from geval.studies._study import Row, Setting, Study, grid

FOLDS, REPEATS = 5, 10


def replicate(
    setting: Setting, rng: np.random.Generator, *, cv_trees: int = 25, truth_trees: int = 200
) -> Iterator[Row]:
    data = clustered(**setting, random_state=rng)
    ordinary = RepeatedKFold(n_splits=FOLDS, n_repeats=REPEATS, random_state=as_seed(rng))
    grouped = GroupedKFold(FOLDS, n_repeats=REPEATS, random_state=rng)
    splits = {
        "cv": list(ordinary.split(data.X)),
        "grouped_cv": list(grouped.split(data.X, groups=data.groups)),
    }
    for learner in LEARNERS:
        for method, folds in splits.items():
            estimate = resampled_mse(learner, data.X, data.y, folds, n_trees=cv_trees, rng=rng)
            yield Row(learner, method, "mse", estimate)
        yield Row(learner, "truth", "mse", true_mse(learner, data, truth_trees, rng))


def true_mse(learner: str, data: ClusteredData, n_trees: int, rng: np.random.Generator) -> float:
    """Return the error on new clusters: the distance from E[y|x], plus the variance around it."""
    if learner == "linear":
        intercept, coefficients = least_squares(data.X, data.y)
        return (
            intercept**2
            + float(np.sum((coefficients - CLUSTERED_COEFFICIENTS) ** 2))
            + data.lowest_error
        )
    X = future_features(rng)
    prediction = fit_predict(learner, data.X, data.y, X, n_trees=n_trees, rng=rng)
    return prediction.mse(X @ CLUSTERED_COEFFICIENTS) + data.lowest_error


STUDY = Study(
    name="clustered",
    description="Ordinary against grouped CV on clustered data",
    settings=grid(
        n_clusters=[10, 50],
        cluster_size=[5, 25],
        var_intercept=[0, 1],
        var_slope=[0, 1],
        var_noise=[0.25, 1.0],
        constant_feature=["none", "x1", "x2"],
    ),
    replicate=replicate,
    plain_replicate=partial(replicate, cv_trees=FOREST_SIZE, truth_trees=FOREST_SIZE),
    quick_repetitions=3,
)
