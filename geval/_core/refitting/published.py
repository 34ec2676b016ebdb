"""Ways to get an estimate of the error together with its standard error."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from geval._base.splitting import splits_from_folds
from geval._core.inference.limits import Estimate
from geval._core.refitting.resampler import Resampler, pool, pool_clusters

#: Nested CV needs two clusters in each of five folds, and the others one in a tenth of the data.
MIN_CLUSTERS = 10
HOLDOUT_TEST_SHARE = 1 / 3
SUBSAMPLE_TEST_SHARE = 0.1


def holdout(data: Resampler) -> Estimate:
    """Score one model on one test set."""
    n_test = round(HOLDOUT_TEST_SHARE * data.n_clusters)
    ((train, test),) = data.subsamples(1, n_test)
    (losses,) = data.run([(train, test)])
    mean, variance = pool_clusters(losses, data.cluster_of_row[test])
    return Estimate(mean, math.sqrt(variance), n_test, len(test))


def wald(data: Resampler, n_folds: int = 10) -> Estimate:
    """Treat the losses of one cross-validation as independent."""
    fold_of_row = data.folds(n_folds)
    losses = np.empty(len(fold_of_row))
    for fold, fold_losses in enumerate(data.run(splits_from_folds(fold_of_row, n_folds))):
        losses[fold_of_row == fold] = fold_losses
    return _from_all_rows(data, *pool_clusters(losses, data.cluster_of_row))


def corrected_t(data: Resampler, n_splits: int = 25) -> Estimate:
    """Inflate the variance of a subsampling mean for the overlap (Nadeau and Bengio)."""
    n_test = round(SUBSAMPLE_TEST_SHARE * data.n_clusters)
    mean, naive_variance = pool(*data.totals(data.subsamples(n_splits, n_test)))
    inflation = 1 + n_splits * n_test / (data.n_clusters - n_test)
    return _from_all_rows(data, mean, inflation * naive_variance, n_splits - 1)


def conservative_z(data: Resampler, n_splits: int = 15, n_halvings: int = 10) -> Estimate:
    """Take the variance from estimates on disjoint halves of the data (Nadeau and Bengio)."""
    n_test, half = round(SUBSAMPLE_TEST_SHARE * data.n_clusters), data.n_clusters // 2
    parts = [np.arange(data.n_clusters)]
    for _ in range(n_halvings):
        order = data.shuffled()
        parts += [order[:half], order[half : 2 * half]]
    splits = (split for part in parts for split in data.subsamples(n_splits, n_test, part))
    sums, counts = np.reshape(data.totals(splits), (2, len(parts), n_splits)).sum(axis=2)
    means = sums / counts
    return _from_all_rows(data, means[0], np.mean((means[1::2] - means[2::2]) ** 2) / 2)


def nested_cv(data: Resampler, n_folds: int = 5, n_repeats: int = 10) -> Estimate:
    """Measure how far an inner CV misses the fold it left out (Bates, Hastie and Tibshirani)."""
    squared_errors, outer_means, inner_means, naive_variances = [], [], [], []
    for _ in range(n_repeats):
        fold_of_row = data.folds(n_folds)
        for fold, losses in enumerate(_nested_losses(data, fold_of_row, n_folds)):
            outer = fold_of_row == fold
            outer_mean, outer_variance = pool_clusters(losses[outer], data.cluster_of_row[outer])
            inner_mean, inner_variance = pool_clusters(losses[~outer], data.cluster_of_row[~outer])
            squared_errors.append((inner_mean - outer_mean) ** 2 - outer_variance)
            naive_variances.append(inner_variance)
            outer_means.append(outer_mean * outer.mean())
            inner_means.append(inner_mean * (1 - outer.mean()))
    # Both variances belong to an inner CV, which has fewer rows than the whole data set.
    share = (n_folds - 1) / n_folds
    naive_variance = share * np.mean(naive_variances)
    variance = np.clip(share * np.mean(squared_errors), naive_variance, n_folds * naive_variance)
    inner, outer = np.mean(inner_means) / share, np.mean(outer_means) / (1 - share)
    bias = (1 + (n_folds - 2) / n_folds) * (inner - outer)
    return _from_all_rows(data, inner - bias, variance)


def _nested_losses(data: Resampler, fold_of_row: np.ndarray, n_folds: int) -> np.ndarray:
    """Return, for each outer fold and each row, the loss of a model that saw neither one's fold.

    Outer fold i with inner fold j trains on the same rows as j with i, so one fit serves both.
    """
    pairs = list(itertools.combinations_with_replacement(range(n_folds), 2))
    masks = [(fold_of_row == i) | (fold_of_row == j) for i, j in pairs]
    splits = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]
    table = np.empty((n_folds, len(fold_of_row)))
    for (i, j), (_, test), losses in zip(pairs, splits, data.run(splits), strict=True):
        table[i + j - fold_of_row[test], test] = losses
    return table


def five_by_two(data: Resampler) -> Estimate:
    """Scale the first of five two-fold CVs' scores by the spread within them (Dietterich)."""
    splits = (split for _ in range(5) for split in splits_from_folds(data.folds(2), 2))
    sums, counts = data.totals(splits)
    scores = (sums / counts).reshape(5, 2)
    return _from_all_rows(data, scores[0, 0], scores.var(axis=1, ddof=1).mean(), 5)


def _from_all_rows(
    data: Resampler, value: float, variance: float, degrees_of_freedom: float = math.inf
) -> Estimate:
    n_rows = len(data.cluster_of_row)
    return Estimate(float(value), math.sqrt(variance), data.n_clusters, n_rows, degrees_of_freedom)


INTERVALS: dict[str, Callable[[Resampler], Estimate]] = {
    "holdout": holdout,
    "wald": wald,
    "corrected_t": corrected_t,
    "conservative_z": conservative_z,
    "nested_cv": nested_cv,
}
COMPARISONS: dict[str, Callable[[Resampler], Estimate]] = {
    "corrected_t": corrected_t,
    "5x2cv": five_by_two,
}
