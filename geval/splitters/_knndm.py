"""Folds whose test-to-train distances match those of the map to be predicted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import ks_2samp, wasserstein_distance

from geval._base.checks import RandomState, as_generator, check_count
from geval._base.findings import announce, urgent
from geval._base.space import as_coordinates, nearest_distances, to_cartesian, to_surface_distance
from geval._base.splitting import Split, splits_from_folds
from geval._base.text import format_number
from geval.splitters._spatial import SpatialSplitter, check_enough_places, distinct_places
from geval.splitters._ward import ward_cuts

_MOST_PLACES = 10_000
_MOST_TARGET_DISTANCES = 10_000
_N_CUTS = 100
_TEST_LEVEL = 0.05


class KNNDM(SpatialSplitter):
    """Folds that put test rows as far from the training rows as your map is from the sample.

    This is k-fold nearest-neighbour distance matching, by Linnenbrink, Milà, Ludwig and Meyer.
    Use it when you know where the model will predict. It gives ordinary random folds if the
    sample is spread evenly over those places, and keeps neighbours together to the extent that
    the sample is clustered. The folds may differ in size, so pool their predictions, as
    `evaluate` does by default.

    Parameters
    ----------
    prediction_points : array-like of shape (n_points, 2)
        The places to be predicted, or a grid over that area, in the sample's coordinates.
    n_splits : int, default 10
        The number of folds.
    lonlat : bool, default False
        Whether coordinates are longitude and latitude in degrees, in that order.
    random_state : int, Generator or None
        Seeds the random folds, and the thinning of large samples.

    Warns
    -----
    EvaluationWarning
        If the prediction points are on average more than twice as far from the sample as the
        best folds can put test rows from training rows.

    Notes
    -----
    The target is the distribution of the distance from each prediction point to its nearest
    sample. Unless a one-sided Kolmogorov-Smirnov test at 5% finds the samples closer to each
    other than that, the folds are random. Otherwise one Ward clustering is cut at up to 100
    levels. Each cut's clusters are dealt into folds along the sample's longest axis, and cuts
    with a fold above half of the rows are dropped, unless that leaves none. The cut whose
    test-to-train distances are nearest to the target in Wasserstein distance wins.

    Past 10,000 distinct places, the clustering is thinned: it uses a random 10,000, and every
    other place follows the nearest of them. All rows are still matched and tested. Memory grows
    only in proportion to the rows.

    Examples
    --------
    Pairs of close samples, for a map whose points are far from any sample:

    >>> from geval import KNNDM
    >>> coords = [[east, north] for east in (0, 10, 20) for north in (0, 0.1)]
    >>> grid = [[east, 9] for east in range(20)]
    >>> [test.tolist() for _, test in KNNDM(grid, n_splits=3).split(coords, groups=coords)]
    [[0, 1], [2, 3], [4, 5]]
    """

    def __init__(
        self,
        prediction_points: Any,
        *,
        n_splits: int = 10,
        lonlat: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.prediction_points = as_coordinates(
            prediction_points, "prediction_points", lonlat=lonlat
        )
        self.n_splits = check_count(n_splits, "n_splits", minimum=2)
        self.lonlat = lonlat
        self.random_state = random_state

    def __repr__(self) -> str:
        return (
            f"KNNDM(<{len(self.prediction_points)} prediction points>, n_splits={self.n_splits}, "
            f"lonlat={self.lonlat}, random_state={self.random_state!r})"
        )

    def _split_points(self, points: np.ndarray) -> Iterator[Split]:
        n_rows, rng = len(points), as_generator(self.random_state)
        if n_rows < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits} needs at least {self.n_splits} rows, but `coords` has "
                f"{n_rows}. Use fewer folds."
            )
        # All the work is on distinct places: a k-d tree is very slow on many equal points.
        places, place_of_row, sizes = distinct_places(to_cartesian(points, self.lonlat))
        wanted = to_cartesian(self.prediction_points, self.lonlat)
        target = nearest_distances(wanted, places, self.lonlat)
        if self._is_clustered(places, sizes, target):
            check_enough_places(self.n_splits, len(places))
            fold_of_row = self._matched_folds(places, sizes, target, rng)[place_of_row]
        else:
            fold_of_row = rng.permutation(n_rows) % self.n_splits
        return splits_from_folds(fold_of_row, self.n_splits)

    def _is_clustered(self, places: np.ndarray, sizes: np.ndarray, target: np.ndarray) -> bool:
        nearest = np.where(sizes > 1, 0, KDTree(places).query(places, k=2)[0][:, 1])
        own = to_surface_distance(nearest, self.lonlat).repeat(sizes)
        # A "greater" distribution function means smaller distances.
        return ks_2samp(own, target, alternative="greater", method="asymp").pvalue < _TEST_LEVEL

    def _matched_folds(
        self, places: np.ndarray, sizes: np.ndarray, target: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the fold of each place."""
        target = np.sort(target)
        if len(target) > _MOST_TARGET_DISTANCES:
            levels = (np.arange(_MOST_TARGET_DISTANCES) + 0.5) / _MOST_TARGET_DISTANCES
            target = target[(levels * len(target)).astype(int)]

        def distances(fold_of_place: np.ndarray) -> np.ndarray:
            return _distances_to_other_folds(places, fold_of_place, self.lonlat)

        candidates = list(_candidate_folds(places, sizes, self.n_splits, rng))
        largest = np.array([np.bincount(folds, sizes).max() for folds in candidates])
        allowed = np.flatnonzero(largest <= max(sizes.sum() / 2, largest.min()))
        misfits = [
            wasserstein_distance(distances(candidates[cut]), target, sizes) for cut in allowed
        ]
        best = candidates[allowed[np.argmin(misfits)]]
        _warn_if_out_of_reach(
            np.average(distances(best), weights=sizes), target.mean(), self.lonlat
        )
        return best


def _candidate_folds(
    places: np.ndarray, sizes: np.ndarray, n_splits: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield the fold of each place, for each cut of the clustering."""
    anchors, anchor_of_place = places, np.arange(len(places))
    n_anchors = max(_MOST_PLACES, n_splits)
    if len(places) > n_anchors:
        anchors = rng.choice(places, n_anchors, replace=False)
        anchor_of_place = KDTree(anchors).query(places)[1]
    position = _along_longest_axis(places, sizes)
    counts = np.geomspace(n_splits, max(n_splits, len(anchors) - 2), _N_CUTS).round().astype(int)
    for cluster_of_anchor in ward_cuts(anchors, np.bincount(anchor_of_place, sizes), counts):
        cluster = cluster_of_anchor[anchor_of_place]
        cluster_sizes = np.bincount(cluster, sizes)
        order = np.argsort(np.bincount(cluster, sizes * position) / cluster_sizes, kind="stable")
        yield _deal(order, cluster_sizes, n_splits)[cluster]


def _along_longest_axis(places: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the first principal component, with a sign that is the same on every machine."""
    axis = np.linalg.eigh(np.cov(places.T, fweights=sizes)).eigenvectors[:, -1]
    return places @ (axis * np.sign(axis[abs(axis).round(9).argmax()]))


def _deal(order: np.ndarray, cluster_sizes: np.ndarray, n_splits: int) -> np.ndarray:
    """Give each large cluster a fold of its own, and deal the others in turn into the rest."""
    is_large = cluster_sizes[order] * n_splits >= cluster_sizes.sum()
    large, small = order[is_large], order[~is_large]
    fold_of_cluster = np.empty(len(order), dtype=np.int32)
    fold_of_cluster[large] = np.arange(len(large))
    fold_of_cluster[small] = np.resize(np.arange(len(large), n_splits), len(small))
    return fold_of_cluster


def _distances_to_other_folds(places: np.ndarray, folds: np.ndarray, lonlat: bool) -> np.ndarray:
    distances = np.empty(len(places))
    for train, test in splits_from_folds(folds, folds.max() + 1):
        distances[test] = nearest_distances(places[test], places[train], lonlat)
    return distances


def _warn_if_out_of_reach(reached: float, wanted: float, lonlat: bool) -> None:
    if wanted > 2 * reached:
        unit = " km" if lonlat else ""
        text = (
            f"`prediction_points` lie on average {format_number(wanted)}{unit} from the sample, "
            f"but the best folds keep test rows only {format_number(reached)}{unit} from the "
            f"training rows, so the estimate may be optimistic. Check that both use the same "
            f"coordinates; if so, sample nearer to those points, or predict a smaller area."
        )
        facts = {"wanted": float(wanted), "reached": float(reached)}
        announce([urgent("points_out_of_reach", text, "spatial_data", **facts)])
