"""Plain against weighted CV on samples with unequal inclusion probabilities (Hornung et al.)."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats
from sklearn.model_selection import KFold

from geval._base.checks import as_seed
from geval.metrics import NAMED, design_estimate
from geval.simulate import (
    INTERCEPT,
    SAMPLING_FEATURES,
    SAMPLING_NOISE_VARIANCE,
    SKEWED,
    sample_by_size,
    skewed_population,
)
from geval.studies._regression import FOREST_SIZE, LEARNERS, Prediction, fit_predict
from geval.studies._study import Row, Setting, Study, grid

FOLDS, REPEATS = 5, 10
UNITS_PER_ROW = 100
TEST_POINTS = 2**12


def replicate(setting: Setting, rng: np.random.Generator, *, cv_trees: int = 25) -> Iterator[Row]:
    population_size = UNITS_PER_ROW * setting["n"]
    population = skewed_population(population_size, random_state=rng)
    sample = sample_by_size(population, setting["n"], random_state=rng)
    features = [name for name in SAMPLING_FEATURES if name != "x2" or setting["features"] == "all"]
    X, y, weights = (sample[columns].to_numpy() for columns in (features, "y", "weight"))
    designs = {
        "cv": (np.ones(len(y)), None),
        "horvitz_thompson": (weights, population_size),
        "hajek": (weights, None),
    }
    folds = [KFold(FOLDS, shuffle=True, random_state=as_seed(rng)) for _ in range(REPEATS)]
    for learner in LEARNERS:
        repeats = [_held_out(learner, X, y, cv, cv_trees, rng) for cv in folds]
        for method, design in designs.items():
            estimate = np.mean([weighted_mse(y, prediction, *design) for prediction in repeats])
            yield Row(learner, method, "mse", float(estimate))
        yield Row(learner, "truth", "mse", true_mse(learner, X, y, features, rng))


def _held_out(
    learner: str, X: np.ndarray, y: np.ndarray, cv: KFold, n_trees: int, rng: np.random.Generator
) -> Prediction:
    pooled = Prediction(np.empty(len(y)), np.empty(len(y)))
    for train, test in cv.split(X):
        fold = fit_predict(learner, X[train], y[train], X[test], n_trees=n_trees, rng=rng)
        pooled.values[test], pooled.excess[test] = fold
    return pooled


def weighted_mse(
    y: np.ndarray, prediction: Prediction, weights: np.ndarray, population_size: int | None
) -> float:
    """Return the estimate for the full forest: that for these trees, less that of their excess."""
    estimate = partial(design_estimate, weights=weights, population_size=population_size)
    excess = estimate(NAMED["mae"], prediction.excess, np.zeros(len(y)))
    return estimate(NAMED["mse"], y, prediction.values) - excess


def true_mse(
    learner: str, X: np.ndarray, y: np.ndarray, features: list[str], rng: np.random.Generator
) -> float:
    """Return the error on new units: the distance from E[y|x], plus the variance around it."""
    future, weights = future_features(rng)
    sees_x2 = "x2" in features
    mean = INTERCEPT + future[:, 0] + (future[:, 1] if sees_x2 else SKEWED.mean())
    variance = SAMPLING_NOISE_VARIANCE + (0 if sees_x2 else SKEWED.var())
    X_test = future[:, [SAMPLING_FEATURES.index(name) for name in features]]
    prediction = fit_predict(learner, X, y, X_test, n_trees=FOREST_SIZE, rng=rng)
    return prediction.mse(mean, weights) + variance


def future_features(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return evenly spread features, and weights that make them stand for the population.

    The rare, huge values of x1 and x2 carry much of the error, so they are drawn more often: the
    share of the population above each is the cube of a uniform number, and not that number.
    """
    uniform = stats.qmc.Sobol(len(SAMPLING_FEATURES), seed=as_seed(rng)).random(TEST_POINTS)
    uniform += 2.0**-31  # the middle of Sobol's cells, so never 0
    tails = uniform[:, :2]
    features = np.column_stack([SKEWED.isf(tails**3), stats.norm.ppf(uniform[:, 2:])])
    return features, np.prod(3 * tails**2, axis=1)


STUDY = Study(
    name="sampling",
    description="Plain against weighted CV with unequal sampling probabilities",
    settings=grid(n=[100, 500, 1000], features=["all", "without_x2"]),
    replicate=replicate,
    plain_replicate=partial(replicate, cv_trees=FOREST_SIZE),
)
