"""Metrics that give partial credit for the right branch of a category tree."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from geval._base.checks import check_aligned, check_choice, describe_row
from geval._base.paths import read_paths
from geval.metrics._metric import Metric
from geval.metrics._path_pairs import PathPairs

DECAY = 0.75
_AVERAGES = ("micro", "macro")


def hierarchical_precision(
    y_true: Any,
    y_pred: Any,
    *,
    average: str | None = "micro",
    sep: str = ".",
    sample_weight: Any = None,
) -> float | pd.Series:
    """Return the share of the predicted paths' nodes that lie on the true paths.

    Use it when a wrong detail is worse than none: a prediction that stops early, on the right
    branch, has a precision of 1. The root does not count, and a node is its whole path, so
    ``car.other`` and ``boat.other`` share nothing.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n,) or (n, n_levels)
        Paths such as ``"bird.owl"``, or one column per level from the top down. Paths may differ
        in length. In columns, a path ends at a missing or empty entry.
    average : {"micro", "macro"} or None, default="micro"
        "micro" sums over all rows. "macro" does so within each *predicted* class that occurs, and
        takes the plain mean of those. None returns each such class's value, in a Series.
    sep : str, default="."
        The text between the levels of a path.
    sample_weight : array-like of shape (n,), optional
        A row of weight 2 counts as two rows.

    Examples
    --------
    >>> from geval.metrics import hierarchical_precision
    >>> hierarchical_precision(["bird.owl", "bird.hen"], ["bird.owl", "bird"])
    1.0
    """
    check_choice(average, "average", (*_AVERAGES, None))
    pairs = _read_pairs(y_true, y_pred, sep, sample_weight)
    if average is None:
        return _label(*pairs.by_class(pairs.predicted_length, pairs.predicted_class), y_pred, sep)
    return pairs.precision(average)


def hierarchical_recall(
    y_true: Any,
    y_pred: Any,
    *,
    average: str | None = "micro",
    sep: str = ".",
    sample_weight: Any = None,
) -> float | pd.Series:
    """Return the share of the true paths' nodes that the predictions found.

    Use the macro average when rare classes matter as much as common ones. It leaves out classes
    that `y_true` lacks, so score all folds together and not one by one.

    Parameters
    ----------
    y_true, y_pred, sep, sample_weight
        As in `hierarchical_precision`.
    average : {"micro", "macro"} or None, default="micro"
        "micro" sums over all rows. "macro" does so within each *true* class that occurs, and
        takes the plain mean of those. None returns each such class's value, in a Series.

    Examples
    --------
    >>> from geval.metrics import hierarchical_recall
    >>> hierarchical_recall(["bird.owl", "bird.hen"], ["bird.owl", "bird"])
    0.75
    """
    check_choice(average, "average", (*_AVERAGES, None))
    pairs = _read_pairs(y_true, y_pred, sep, sample_weight)
    if average is None:
        return _label(*pairs.by_class(pairs.true_length, pairs.true_class), y_true, sep)
    return pairs.recall(average)


def hierarchical_fscore(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1,
    average: str = "micro",
    sep: str = ".",
    sample_weight: Any = None,
) -> float:
    """Return the harmonic mean of hierarchical precision and recall.

    Use it for one figure that rewards neither stopping early nor guessing deep. Where all paths
    are equally long, the micro averages of precision, recall and F are the same number.

    Parameters
    ----------
    y_true, y_pred, sep, sample_weight
        As in `hierarchical_precision`.
    beta : float, default=1
        How many times as much recall matters as precision.
    average : {"micro", "macro"}, default="micro"
        The kind of precision and recall to combine. Unlike scikit-learn's macro F, "macro" is
        the F of the two averages, not the average of each class's F.

    Examples
    --------
    >>> from geval.metrics import hierarchical_fscore
    >>> hierarchical_fscore(["car/van", "car/other"], ["car/van", "boat/other"], sep="/")
    0.5
    """
    check_choice(average, "average", _AVERAGES)
    _check_positive(beta, "beta", "1 weighs precision and recall alike")
    return _read_pairs(y_true, y_pred, sep, sample_weight).fscore(average, float(beta))


def shortest_path_loss(
    y_true: Any, y_pred: Any, *, decay: float = DECAY, sep: str = ".", sample_weight: Any = None
) -> float:
    """Return the mean distance along the tree from the predicted to the true class.

    Use it when a mistake costs more the further it lands from the truth.

    Parameters
    ----------
    y_true, y_pred, sep, sample_weight
        As in `hierarchical_precision`.
    decay : float, default=0.75
        An edge into depth d has length ``decay ** d``. With 1, the distance counts the edges.

    Examples
    --------
    >>> from geval.metrics import shortest_path_loss
    >>> shortest_path_loss(["bird.owl"], ["fish"], decay=1)
    3.0
    """
    _check_positive(decay, "decay", "1 weighs all levels alike")
    pairs = _read_pairs(y_true, y_pred, sep, sample_weight)
    return pairs.mean(pairs.path_losses(decay))


def h_loss(
    y_true: Any,
    y_pred: Any,
    *,
    decay: float = DECAY,
    sep: str = ".",
    free_early_stop: bool = False,
    sample_weight: Any = None,
) -> float:
    """Return the mean cost of each prediction's first wrong turn.

    Use it when nothing that follows a mistake should be charged again.

    Parameters
    ----------
    y_true, y_pred, sep, sample_weight
        As in `hierarchical_precision`.
    decay : float, default=0.75
        A first mistake at depth d costs ``decay ** d``. With 1, the loss is the error rate.
    free_early_stop : bool, default=False
        Whether predicting an ancestor of the true class costs nothing, as in the R package
        hierclass. By default it is a mistake at the first level left out.

    Examples
    --------
    >>> from geval.metrics import h_loss
    >>> h_loss(["bird.owl"], ["fish"]), h_loss(["bird.owl"], ["bird.hen"])
    (0.75, 0.5625)
    """
    _check_positive(decay, "decay", "1 weighs all levels alike")
    check_choice(free_early_stop, "free_early_stop", (False, True))
    pairs = _read_pairs(y_true, y_pred, sep, sample_weight)
    return pairs.mean(pairs.h_losses(decay, free_early_stop))


def _read_pairs(y_true: Any, y_pred: Any, sep: str, sample_weight: Any = None) -> PathPairs:
    true, predicted = read_paths(y_true, "y_true", sep), read_paths(y_pred, "y_pred", sep)
    check_aligned(None, y_true=y_true, y_pred=y_pred, sample_weight=sample_weight)
    pairs = PathPairs.of(true, predicted)
    return pairs if sample_weight is None else pairs._replace(weight=_read_weights(sample_weight))


def _label(codes: np.ndarray, values: np.ndarray, labels: Any, sep: str) -> pd.Series:
    paths = read_paths(labels, "labels", sep).paths
    return pd.Series(values, index=[sep.join(paths[code]) for code in codes]).sort_index()


def _read_weights(sample_weight: Any) -> np.ndarray:
    weight = np.asarray(sample_weight, dtype=float)
    if weight.ndim != 1:
        raise ValueError(f"`sample_weight` has shape {weight.shape}. Give one number per row.")
    invalid = np.flatnonzero(~np.isfinite(weight) | (weight < 0))
    if len(invalid):
        where = describe_row(sample_weight, invalid[0])
        raise ValueError(
            f"`sample_weight` is {weight[invalid[0]]} in {where}. Use finite weights of at least 0."
        )
    if not weight.any():
        raise ValueError("`sample_weight` is zero in every row. Give some row a positive weight.")
    return weight


def _check_positive(value: Any, name: str, hint: str) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name}={value!r} is not allowed. Use a positive number; {hint}.")


def _path_losses(y_true: Any, y_pred: Any, sep: str = ".") -> np.ndarray:
    return _read_pairs(y_true, y_pred, sep).path_losses(DECAY)


def _h_losses(y_true: Any, y_pred: Any, sep: str = ".") -> np.ndarray:
    return _read_pairs(y_true, y_pred, sep).h_losses(DECAY)


_SCORES: dict[tuple[str, str], Callable[..., Any]] = {
    ("precision", "precision"): hierarchical_precision,
    ("recall", "recall"): hierarchical_recall,
    ("f1", "F score"): hierarchical_fscore,
}
_loss = partial(Metric, target="paths", greater_is_better=False, range=(0, None), form="mean")
METRICS: list[Metric] = [
    *(
        Metric(
            partial(score, average=average),
            name=f"h_{name}_{average}",
            words=f"hierarchical {average} {words}",
            target="paths",
            greater_is_better=True,
            range=(0, 1),
            form="ratio",
        )
        for (name, words), score in _SCORES.items()
        for average in _AVERAGES
    ),
    _loss(
        shortest_path_loss,
        name="shortest_path",
        words="shortest-path loss",
        row_losses=_path_losses,
    ),
    _loss(h_loss, name="h_loss", words="H-loss", row_losses=_h_losses),
]
