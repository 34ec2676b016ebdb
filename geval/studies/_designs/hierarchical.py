"""Ordinary against stratified CV for a top-down forest on a tree of 50 classes."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

from geval._base.checks import as_seed
from geval._base.splitting import Split
from geval.simulate import HierarchicalData, hierarchical
from geval.splitters import ClasswiseKFold
from geval.studies._hierarchical_fit import (
    N_CLASSES,
    count_confusion,
    fit_predict,
    mean_scores,
)
from geval.studies._study import Row, Setting, Study, grid

N_FOLDS = 5
N_REPEATS = 10
#: `stratified_cv` is not in the paper, and above this size it is repeated less often to save time.
LARGEST_SMALL_N = 500
FEWER_REPEATS = 2
#: The paper's 200,000 catch more of the rarely predicted classes, and so give a macro precision
#: that is a few thousandths lower. Macro F moves half as much, and the other metrics not at all.
N_TRUTH_POINTS = 10_000

Scores = Iterator[tuple[str, dict[str, float]]]


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    data = hierarchical(int(setting["n"]), random_state=rng)
    X, y = data.X, np.searchsorted(data.classes, data.y)
    results = [*true_scores(data, y, rng)]
    for method, splits in draw_splits(X, y, rng).items():
        results += estimates(method, splits, X, y, rng)
    for method, scores in results:
        for metric, value in scores.items():
            yield Row("top_down", method, metric, value)


def draw_splits(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> dict[str, list[Split]]:
    stratified_repeats = N_REPEATS if len(y) <= LARGEST_SMALL_N else FEWER_REPEATS
    schemes = {
        "cv": (RepeatedKFold, N_REPEATS),
        "classwise_cv": (ClasswiseKFold, N_REPEATS),
        "stratified_cv": (RepeatedStratifiedKFold, stratified_repeats),
    }
    splitters = {
        method: scheme(n_splits=N_FOLDS, n_repeats=n_repeats, random_state=as_seed(rng))
        for method, (scheme, n_repeats) in schemes.items()
    }
    with warnings.catch_warnings():
        # Classes with fewer rows than folds are what this study is about.
        warnings.filterwarnings("ignore", "The least populated class")
        return {method: list(cv.split(X, y)) for method, cv in splitters.items()}


def estimates(
    method: str, splits: list[Split], X: np.ndarray, y: np.ndarray, rng: np.random.Generator
) -> Scores:
    """Score the same held-out predictions fold by fold, and pooled within each repeat."""
    folds = np.array(
        [
            count_confusion(y[test], fit_predict(X[train], y[train], X[test], seed=as_seed(rng)))
            for train, test in splits
        ]
    )
    repeats = folds.reshape(-1, N_FOLDS, *folds.shape[1:]).sum(axis=1)
    yield method, mean_scores(folds)
    yield f"{method}_pooled", mean_scores(repeats)


def true_scores(data: HierarchicalData, y: np.ndarray, rng: np.random.Generator) -> Scores:
    """Score the model on new rows, and on three variants that each isolate one source of bias."""
    points = rng.standard_normal((N_TRUTH_POINTS, data.X.shape[1]))
    probabilities = data.probabilities(points)

    def expected_confusion(n_train: int) -> np.ndarray:
        predicted = fit_predict(data.X[:n_train], y[:n_train], points, seed=as_seed(rng))
        return np.array([np.bincount(predicted, chance, N_CLASSES) for chance in probabilities.T])

    confusion = expected_confusion(len(y))
    counts = np.bincount(y, minlength=N_CLASSES)[:, None]
    yield "truth", mean_scores([confusion])
    # New rows of only those classes that the training data contain.
    yield "truth_seen", mean_scores([confusion * (counts > 0)])
    # New rows, with each class exactly as common as it is in the training data.
    yield "truth_matched", mean_scores([confusion * counts / confusion.sum(axis=1, keepdims=True)])
    # A model fitted to as many rows as CV's models are.
    yield "truth_smaller", mean_scores([expected_confusion(len(y) - len(y) // N_FOLDS)])


STUDY = Study(
    name="hierarchical",
    description="Ordinary against stratified CV for hierarchical classes, on nine metrics",
    settings=grid(n=[200, 500, 1000, 3000]),
    replicate=replicate,
    quick_where={"n": [200, 500]},
)
