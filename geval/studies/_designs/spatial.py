"""Random against spatial CV, for three ways to sample a map. The design is our own."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.model_selection import KFold

from geval._base.checks import as_seed
from geval._base.splitting import Split
from geval.simulate import SAMPLINGS, SPATIAL_FEATURES, SPATIAL_NOISE_VARIANCE, SpatialData, spatial
from geval.splitters import KNNDM, BufferedLeaveOneOut, SpatialBlockKFold, SpatialClusterKFold
from geval.studies._regression import FOREST_SIZE, LEARNERS, fit_predict
from geval.studies._study import Row, Setting, Study, grid

FOLDS, BLOCK_SIZE, RADIUS = 5, 20, 10


def replicate(
    setting: Setting, rng: np.random.Generator, *, n_trees: int = 50, loo_trees: int = 10
) -> Iterator[Row]:
    data = spatial(**setting, random_state=rng)
    splits = _splits(data, rng)
    for learner in LEARNERS:
        for method, folds in splits.items():
            # With a forest of its own for every row, the trees' noise averages out sooner.
            trees = loo_trees if method == "buffered_loo" else n_trees
            yield Row(learner, method, "mse", _pooled_mse(learner, data, folds, trees, rng))
        for method, cells in {"truth": data.map, "truth_new_region": data.new_region}.items():
            X = cells[SPATIAL_FEATURES].to_numpy()
            prediction = fit_predict(learner, data.X, data.y, X, n_trees=n_trees, rng=rng)
            error = prediction.mse(cells["signal"].to_numpy()) + SPATIAL_NOISE_VARIANCE
            yield Row(learner, method, "mse", error)


def _splits(data: SpatialData, rng: np.random.Generator) -> dict[str, list[Split]]:
    splitters = {
        "block_cv": SpatialBlockKFold(BLOCK_SIZE, n_splits=FOLDS, random_state=rng),
        "cluster_cv": SpatialClusterKFold(FOLDS, random_state=rng),
        "buffered_loo": BufferedLeaveOneOut(RADIUS),
        "knndm": KNNDM(data.map[["east", "north"]], n_splits=FOLDS, random_state=rng),
    }
    splits = {"cv": list(KFold(FOLDS, shuffle=True, random_state=as_seed(rng)).split(data.X))}
    with warnings.catch_warnings():
        # The study measures, among other things, what kNNDM is worth when it warns.
        warnings.filterwarnings("ignore", "`prediction_points` lie on average")
        for method, splitter in splitters.items():
            splits[method] = list(splitter.split(data.X, groups=data.coords))
    return splits


def _pooled_mse(
    learner: str, data: SpatialData, splits: list[Split], n_trees: int, rng: np.random.Generator
) -> float:
    X, y = data.X, data.y
    scores = [
        fit_predict(learner, X[train], y[train], X[test], n_trees=n_trees, rng=rng).mse(y[test])
        for train, test in splits
    ]
    return float(np.average(scores, weights=[len(test) for _, test in splits]))


STUDY = Study(
    name="spatial",
    description="Random against spatial CV, for even and uneven samples of a map",
    settings=grid(sampling=SAMPLINGS, correlation_range=[5, 20, 50]),
    replicate=replicate,
    plain_replicate=partial(replicate, n_trees=FOREST_SIZE, loo_trees=FOREST_SIZE),
    repetitions=150,
    quick_repetitions=3,
)
