"""The top-down forest and the nine metrics on the published tree, without per-call overhead.

Classes are numbered in the order of `published_tree()`, which is their sorted order.
"""

from collections.abc import Iterable

import numpy as np

from geval._base.category_tree import forks
from geval._base.paths import ClassPath, Labels, read_paths
from geval.metrics import DECAY, PathPairs
from geval.simulate import published_tree

N_TREES = 500

_CLASSES = read_paths(published_tree(), "tree", ".").paths
N_CLASSES = len(_CLASSES)
_FORKS = forks(_CLASSES)
_CELLS = PathPairs.of(
    Labels(np.repeat(np.arange(N_CLASSES), N_CLASSES), _CLASSES),
    Labels(np.tile(np.arange(N_CLASSES), N_CLASSES), _CLASSES),
)


def fit_predict(X: np.ndarray, y: np.ndarray, X_test: np.ndarray, *, seed: int) -> np.ndarray:
    """Predict as `TopDownClassifier(ForestClassifier(random_state=seed))` does.

    A node gets a forest only if a test row reaches it.
    """
    # Imported here so that loading results does not load numba.
    from geval.learners import class_shares

    predicted = np.empty(len(X_test), dtype=int)

    def descend(node: ClassPath, train: np.ndarray, test: np.ndarray) -> None:
        if node not in _FORKS:
            predicted[test] = y[train[0]]
            return
        fork = _FORKS[node]
        option = fork.option_of_class[y[train]]
        present = np.flatnonzero(np.bincount(option))
        chosen = np.full(len(test), present[0])
        if len(present) > 1:
            codes = np.searchsorted(present, option)
            shares = class_shares(
                X[train], codes, len(present), X_test[test], n_trees=N_TREES, seed=seed
            )
            chosen = present[shares.argmax(axis=1)]
        for child in np.flatnonzero(np.bincount(chosen)):
            descend(fork.options[child], train[option == child], test[chosen == child])

    descend((), np.arange(len(X)), np.arange(len(X_test)))
    return predicted


def count_confusion(y_true: np.ndarray, y_pred: np.ndarray) -> np.ndarray:
    """Return the counts with one row per true class and one column per predicted class."""
    counts = np.bincount(y_true * N_CLASSES + y_pred, minlength=N_CLASSES**2)
    return counts.reshape(N_CLASSES, N_CLASSES)


def mean_scores(confusions: Iterable[np.ndarray]) -> dict[str, float]:
    """Return each metric's mean over the confusion matrices."""
    scores = [_score(_CELLS._replace(weight=confusion.ravel())) for confusion in confusions]
    return {metric: float(np.mean([score[metric] for score in scores])) for metric in scores[0]}


def _score(pairs: PathPairs) -> dict[str, float]:
    scores = {"accuracy": pairs.mean(pairs.hits())}
    for average in ("micro", "macro"):
        scores[f"h_precision_{average}"] = pairs.precision(average)
        scores[f"h_recall_{average}"] = pairs.recall(average)
        scores[f"h_f1_{average}"] = pairs.fscore(average)
    scores["shortest_path"] = pairs.mean(pairs.path_losses(DECAY))
    scores["h_loss"] = pairs.mean(pairs.h_losses(DECAY))
    return scores
