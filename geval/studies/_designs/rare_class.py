"""How well CV estimates the recall of a rare class, by the number of rows and of rare rows."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr
from sklearn.model_selection import StratifiedKFold

from geval._base.checks import as_seed
from geval.simulate import RARE_CLASS_CENTRE, rare_class
from geval.studies._study import Row, Setting, Study, grid

FOLDS = 5


def nearest_centroid(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the rule as a direction and a threshold: above it, the rare centre is nearer."""
    common, rare = (1 - y) @ X / np.sum(1 - y), y @ X / np.sum(y)
    return rare - common, float((rare - common) @ (rare + common) / 2)


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    X, y = rare_class(**setting, random_state=rng)
    found = 0
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=as_seed(rng)).split(X, y):
        direction, threshold = nearest_centroid(X[train], y[train])
        found += np.sum(X[test[y[test] == 1]] @ direction > threshold)
    yield Row("nearest_centroid", "stratified_cv", "recall", found / y.sum())
    # Along any direction, the rare class is normal.
    direction, threshold = nearest_centroid(X, y)
    margin = (RARE_CLASS_CENTRE @ direction - threshold) / np.linalg.norm(direction)
    yield Row("nearest_centroid", "truth", "recall", float(ndtr(margin)))


STUDY = Study(
    name="rare_class",
    description="A small sample hidden in a large one: the recall of a rare class",
    settings=grid(n=[1000, 100_000], n_rare=[30, 100, 300]),
    replicate=replicate,
    repetitions=400,
    quick_repetitions=20,
)
