"""Fit a forest and predict in one call, for simulations that do so millions of times.

These functions give the numbers of the public forests with ``random_state=seed``. They keep no
trees, grow only the branches that a test row reaches, and check only what would corrupt memory.
"""

import math

import numpy as np

from geval.learners._tree_ensemble import (
    as_columns,
    fit_predict,
    prepare_training_set,
    to_fixed_point,
)

# The settings with which Hornung et al. use ranger.
REGRESSION_MIN_SPLIT = 6
CLASSIFICATION_MIN_SPLIT = 11
SUBSAMPLE_SHARE = 0.667


def regression_moments(
    X: np.ndarray,
    y: np.ndarray,
    X_test: np.ndarray,
    *,
    n_trees: int,
    seed: int,
    min_samples_split: int = REGRESSION_MIN_SPLIT,
    max_features: int | None = None,
    bootstrap: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the sample variance of the trees' predictions at each test row.

    The variance tells how much of a small forest's squared error more trees would remove.
    It is 0 for one tree. ``max_features=None`` tries floor(sqrt(p)) features per node.

    Examples
    --------
    >>> import numpy as np
    >>> from geval.learners._forest_direct import regression_moments
    >>> X = np.arange(8.0).reshape(8, 1)
    >>> regression_moments(X, X[:, 0], X[[0, 7]], n_trees=1, seed=0, bootstrap=False)
    (array([1.5, 5.5]), array([0., 0.]))
    """
    max_features = _check(X, y, X_test, n_trees, max_features)
    targets, centre, unit = to_fixed_point(np.array(y, dtype=np.float64), len(X))
    training = prepare_training_set(
        X,
        targets,
        0,
        n_draws=len(X),
        replace=bootstrap,
        max_features=max_features,
        min_samples_split=min_samples_split,
        seed=seed,
    )
    mean, variance = fit_predict(training, n_trees, as_columns(X_test))
    return centre + unit * mean[:, 0], variance * unit * unit


def class_shares(
    X: np.ndarray,
    codes: np.ndarray,
    n_classes: int,
    X_test: np.ndarray,
    *,
    n_trees: int,
    seed: int,
    min_samples_split: int = CLASSIFICATION_MIN_SPLIT,
    max_features: int | None = None,
    subsample: bool = True,
) -> np.ndarray:
    """Return the mean over trees of the leaves' class shares, with one column per class.

    `codes` run from 0 to ``n_classes - 1``, and some may be absent. ``max_features=None`` tries
    floor(sqrt(p)) features per node.

    Examples
    --------
    >>> import numpy as np
    >>> from geval.learners._forest_direct import class_shares
    >>> X = np.arange(12.0).reshape(12, 1)
    >>> class_shares(X, np.repeat([0, 1], 6), 2, X[[0]], n_trees=1, seed=0, subsample=False)
    array([[1., 0.]])
    """
    max_features = _check(X, codes, X_test, n_trees, max_features)
    if codes.min() < 0 or codes.max() >= n_classes:
        raise ValueError(
            f"`codes` run from {codes.min()} to {codes.max()}, but n_classes={n_classes}. "
            f"Number the classes from 0 to n_classes - 1."
        )
    training = prepare_training_set(
        X,
        codes,
        n_classes,
        n_draws=share_of(len(X), SUBSAMPLE_SHARE) if subsample else len(X),
        replace=False,
        max_features=max_features,
        min_samples_split=min_samples_split,
        seed=seed,
    )
    return fit_predict(training, n_trees, as_columns(X_test))[0]


def share_of(count: int, share: float) -> int:
    """Return floor(share · count), and at least 1."""
    # 0.29 * 100 is 28.999999999999996.
    return max(1, math.floor(share * count * (1 + 1e-14)))


def _check(
    X: np.ndarray, y: np.ndarray, X_test: np.ndarray, n_trees: int, max_features: int | None
) -> int:
    """Refuse what compiled code cannot survive, and return the number of features to try."""
    n, p = X.shape
    if X.size == 0 or y.shape != (n,) or X_test.shape[1:] != (p,):
        raise ValueError(
            f"`X`, the target and `X_test` have shapes {X.shape}, {y.shape} and {X_test.shape}. "
            f"Pass (n, p), (n,) and (m, p), with n and p at least 1."
        )
    if not (np.isfinite(X).all() and np.isfinite(y).all()):
        raise ValueError("`X` or the target holds NaN or infinity. Fill in or drop such rows.")
    if n_trees < 1:
        raise ValueError(f"n_trees={n_trees} is not allowed. Use an integer of at least 1.")
    if max_features is None:
        return math.isqrt(p)
    if not 1 <= max_features <= p:
        raise ValueError(f"max_features={max_features} is not allowed. Use 1 to {p}, or None.")
    return max_features
