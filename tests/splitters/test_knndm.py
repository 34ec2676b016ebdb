"""kNNDM and its clustering, against SciPy and a slow version with a full distance matrix."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from geval import KNNDM, EvaluationWarning, simulate
from geval.splitters._ward import ward_cuts

GRID = np.indices((25, 25)).reshape(2, -1).T * 4 + 2.0


def sample(sampling, n=90, seed=0):
    return simulate.spatial(n, sampling=sampling, correlation_range=5, random_state=seed).coords


def folds_of(cv, coords):
    folds = np.full(len(coords), -1)
    for fold, (train, test) in enumerate(cv.split(coords, groups=coords)):
        assert len(test) > 0
        assert sorted([*train, *test]) == list(range(len(coords)))
        assert (folds[test] == -1).all()
        folds[test] = fold
    assert folds.min() == 0
    return folds


def gaps(coords, folds):
    return np.where(folds[:, None] == folds, np.inf, cdist(coords, coords)).min(axis=1)


def slow_knndm(coords, k):
    n, tree = len(coords), linkage(coords, "ward")
    target = cdist(GRID, coords).min(axis=1)
    position = PCA(1).fit_transform(coords)[:, 0]
    candidates = []
    for count in np.unique(np.geomspace(k, n - 2, 100).round()):
        cluster = fcluster(tree, count, "maxclust")
        order = sorted(set(cluster), key=lambda c, cluster=cluster: position[cluster == c].mean())
        large = [c for c in order if (cluster == c).sum() >= n / k]
        fold_of = {c: fold for fold, c in enumerate(large)}
        for turn, c in enumerate(c for c in order if c not in large):
            fold_of[c] = len(large) + turn % (k - len(large))
        candidates.append(np.array([fold_of[c] for c in cluster]))
    allowed = [folds for folds in candidates if np.bincount(folds).max() <= n / 2]
    return min(allowed, key=lambda folds: wasserstein_distance(gaps(coords, folds), target))


@pytest.mark.parametrize("dimensions", [2, 3])
def test_ward_agrees_with_scipy_on_repeated_points(dimensions):
    rng = np.random.default_rng(dimensions)
    points, sizes = rng.random((60, dimensions)), rng.integers(1, 4, 60)
    tree = linkage(np.repeat(points, sizes, axis=0), "ward")
    counts = range(60, 1, -1)
    for count, cluster in zip(counts, ward_cuts(points, sizes, counts), strict=True):
        assert (
            adjusted_rand_score(np.repeat(cluster, sizes), fcluster(tree, count, "maxclust")) == 1
        )


def test_ward_ends_on_a_grid_full_of_ties():
    cuts = ward_cuts(GRID[:100], np.ones(100), [2, 7, 99])
    assert [len(set(cluster)) for cluster in cuts] == [99, 7, 2]


@pytest.mark.parametrize(("k", "seed"), [(3, 0), (5, 1), (10, 2)])
def test_agrees_with_the_slow_version(k, seed):
    coords = sample("clustered", seed=seed)
    assert (
        adjusted_rand_score(folds_of(KNNDM(GRID, n_splits=k), coords), slow_knndm(coords, k)) == 1
    )


@pytest.mark.parametrize(("sampling", "on_the_map"), [("uniform", True), ("clustered", False)])
def test_folds_are_random_if_predictions_are_as_near_as_samples(sampling, on_the_map):
    coords = sample(sampling)
    wanted = GRID if on_the_map else coords
    first, again, other = (folds_of(KNNDM(wanted, random_state=s), coords) for s in (0, 0, 1))
    assert (np.bincount(first) == 9).all()
    assert (first == again).all()
    assert adjusted_rand_score(first, other) < 0.2


def test_repeated_places_stay_together():
    coords = np.repeat(sample("uniform", 30), 4, axis=0)
    folds = folds_of(KNNDM(GRID, n_splits=5), coords).reshape(30, 4)
    assert (folds == folds[:, :1]).all()


@pytest.mark.filterwarnings("ignore::geval.EvaluationWarning")
def test_folds_exist_when_one_must_hold_over_half_of_the_rows():
    coords = sample("clustered", 45)
    assert np.bincount(folds_of(KNNDM(GRID, n_splits=2), coords)).max() == 23
    crowded = np.vstack([coords, np.tile(coords[0], (100, 1))])
    assert np.bincount(folds_of(KNNDM(GRID, n_splits=5), crowded)).max() == 101


def test_degrees_across_the_date_line_match_like_kilometres():
    def to_degrees(kilometres):
        longitude, latitude = ((kilometres - 50) / 111.195).T
        return np.column_stack([longitude % 360 - 180, latitude])

    coords = sample("clustered")
    target = cdist(GRID, coords).min(axis=1)
    planar = folds_of(KNNDM(GRID, n_splits=5), coords)
    spherical = folds_of(KNNDM(to_degrees(GRID), n_splits=5, lonlat=True), to_degrees(coords))
    misfits = [wasserstein_distance(gaps(coords, folds), target) for folds in (planar, spherical)]
    assert misfits[1] == pytest.approx(misfits[0], abs=0.5)


def test_past_10_000_places_and_points_every_row_is_tested_and_the_folds_still_match():
    rng = np.random.default_rng(0)
    coords = np.repeat(sample("clustered"), 120, axis=0) + rng.normal(0, 0.2, (10_800, 2))
    points = rng.uniform(0, 100, (20_000, 2))
    target = KDTree(coords).query(points)[0]

    def misfit(folds):
        nearest = [KDTree(coords[folds != k]).query(coords[folds == k])[0] for k in range(3)]
        return wasserstein_distance(np.concatenate(nearest), target)

    matched = folds_of(KNNDM(points, n_splits=3, random_state=0), coords)
    assert misfit(matched) < misfit(rng.permutation(matched)) / 3


def test_warns_when_no_folds_can_reach_the_prediction_points():
    coords = sample("uniform", 30)
    with pytest.warns(EvaluationWarning) as caught:
        folds = folds_of(KNNDM(GRID + 1000), coords)
    (finding,) = (warning.message.finding for warning in caught)
    assert finding.code == "points_out_of_reach"
    wanted, reached = cdist(GRID + 1000, coords).min(axis=1).mean(), gaps(coords, folds).mean()
    assert finding.facts == pytest.approx({"wanted": wanted, "reached": reached})


def test_bad_input():
    with pytest.raises(ValueError, match="`prediction_points` is missing in row 1"):
        KNNDM([[0, 0], [np.nan, 1]])
    with pytest.raises(ValueError, match=r"`prediction_points` is \(2, 94\).*latitude"):
        KNNDM(GRID, lonlat=True)
    with pytest.raises(ValueError, match=r"n_splits=10.*`coords` has 4.*fewer folds"):
        folds_of(KNNDM(GRID), GRID[:4])
    with pytest.raises(ValueError, match=r"n_splits=10.*`coords` has 4.*n_splits=4"):
        folds_of(KNNDM(GRID), np.repeat(GRID[:4], 5, axis=0))


def test_repr_does_not_list_the_points():
    assert repr(KNNDM(GRID)).startswith("KNNDM(<625 prediction points>, n_splits=10")
