"""Blocks, clusters and buffers, against distances computed the slow way."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

from geval import BufferedLeaveOneOut, SpatialBlockKFold, SpatialClusterKFold

GRID = np.indices((5, 5)).reshape(2, -1).T
quick = settings(max_examples=15, deadline=None, derandomize=True)


def splits(cv, coords):
    return list(cv.split(np.zeros(len(coords)), groups=coords))


def held_out(cv, coords):
    return sorted(test.tolist() for _, test in splits(cv, coords))


def distances(coords, lonlat):
    if lonlat:
        return 6371.0088 * haversine_distances(np.radians(coords[:, ::-1]))
    return cdist(coords, coords)


@pytest.mark.parametrize(("scale", "origin"), [(1, 0), (0.1, 0.7), (1000, -5e6)])
def test_blocks_have_the_size_asked_for(scale, origin):
    """Case 17, also where rounding could move a point over an edge."""
    blocks = pd.DataFrame(GRID // 2).groupby([0, 1]).indices.values()
    cv = SpatialBlockKFold(2 * scale, n_splits=9, random_state=0)
    assert held_out(cv, GRID * scale + origin) == sorted(rows.tolist() for rows in blocks)


def test_whole_blocks_are_dealt_into_even_folds():
    folds = held_out(SpatialBlockKFold(2, random_state=0), GRID)
    assert sorted(row for fold in folds for row in fold) == list(range(25))
    assert sum(len(np.unique(GRID[fold] // 2, axis=0)) for fold in folds) == 9
    assert all(4 <= len(fold) <= 6 for fold in folds)
    assert folds == held_out(SpatialBlockKFold(2, random_state=0), GRID)
    assert folds != held_out(SpatialBlockKFold(2, random_state=1), GRID)


@pytest.mark.parametrize(("west", "latitude"), [(10, 0), (10, 60), (179, -75), (-1, 45)])
def test_blocks_on_the_globe_are_measured_in_kilometres(west, latitude):
    kilometres = np.arange(0, 300, 7.0)
    longitude = west + kilometres / (111.195 * np.cos(np.radians(latitude + 0.27)))
    coords = np.column_stack([(longitude + 180) % 360 - 180, np.full(len(kilometres), latitude)])
    expected = [np.flatnonzero(kilometres // 60 == block).tolist() for block in range(5)]
    assert held_out(SpatialBlockKFold(60, lonlat=True), coords) == expected


@pytest.mark.parametrize(
    "cv",
    [
        BufferedLeaveOneOut(5, lonlat=True),
        SpatialBlockKFold(0.5, n_splits=4, buffer=5, lonlat=True),
        SpatialClusterKFold(4, buffer=5, lonlat=True),
    ],
)
def test_buffers_reach_across_the_date_line(cv):
    """Case 18."""
    coords = [[179.99, 0], [-179.99, 0], [170, 0], [0, 0]]
    training = {test.item(): train.tolist() for train, test in splits(cv, coords)}
    assert training[0] == training[1] == [2, 3]


def test_one_place_under_two_names_is_one_place():
    coords = [[180, 5], [-180, 5], [10, 90], [77, 90], [350.1, 0], [-9.9, 0]]
    for cv in SpatialClusterKFold(3, lonlat=True), SpatialBlockKFold(1, n_splits=3, lonlat=True):
        assert held_out(cv, coords) == [[0, 1], [2, 3], [4, 5]]
    assert all(len(train) == 4 for train, _ in splits(BufferedLeaveOneOut(0, lonlat=True), coords))


@quick
@given(seed=st.integers(0, 10**6), lonlat=st.booleans(), share=st.floats(0.001, 0.1))
def test_training_rows_are_exactly_those_beyond_the_buffer(seed, lonlat, share):
    rng = np.random.default_rng(seed)
    coords = rng.uniform([-180, -90], [180, 90], (40, 2))[rng.integers(40, size=50)]
    apart = distances(coords, lonlat)
    buffer = share * apart.max()
    for cv in (
        BufferedLeaveOneOut(buffer, lonlat=lonlat),
        SpatialBlockKFold(apart.max() / 6, buffer=buffer, lonlat=lonlat, random_state=seed),
        SpatialClusterKFold(buffer=buffer, lonlat=lonlat, random_state=seed),
    ):
        pairs = splits(cv, coords)
        assert len(pairs) == cv.get_n_splits(coords)
        assert sorted(np.concatenate([test for _, test in pairs])) == list(range(50))
        for train, test in pairs:
            assert train.tolist() == np.flatnonzero(apart[test].min(axis=0) > buffer).tolist()


def test_a_point_on_the_edge_of_the_buffer_is_left_out():
    train, _ = splits(BufferedLeaveOneOut(0.3), [[0.1, 0], [0.4, 0], [1, 0]])[0]
    assert train.tolist() == [2]


def test_clusters_do_not_depend_on_the_order_of_rows():
    coords = np.random.default_rng(0).random((60, 2))
    order = np.random.default_rng(1).permutation(60)
    cv = SpatialClusterKFold(random_state=0)
    shuffled = sorted(sorted(order[fold]) for fold in held_out(cv, coords[order]))
    assert shuffled == held_out(cv, coords)


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (BufferedLeaveOneOut(3), "radius=3.*row 12.*smaller radius"),
        (BufferedLeaveOneOut(1e6, lonlat=True), "radius=1000000.*smaller radius.*kilometres"),
        (SpatialBlockKFold(2, buffer=9), "buffer=9.*smaller buffer"),
        (SpatialClusterKFold(buffer=9), "buffer=9.*smaller buffer"),
        (SpatialBlockKFold(3), "n_splits=5.*block_size=3.* 4.*smaller blocks"),
        (SpatialClusterKFold(26), "n_splits=26.*`coords` has 25.*Use n_splits=25"),
    ],
)
def test_impossible_splits_fail_before_the_first_fit(cv, message):
    """Case 19."""
    with pytest.raises(ValueError, match=message):
        next(cv.split(GRID, groups=GRID))


@pytest.mark.parametrize(
    ("coords", "message"),
    [
        ([[0, 0], [1, None]], "`coords` is missing in row 1"),
        (pd.DataFrame([[0, 0], [1, pd.NA]], index=["a", "b"]), r"missing in row 1 \(index b\)"),
        ([[0, 0], [np.inf, 1]], r"\(inf, 1\) in row 1.*finite"),
        ([[0, 0], [42, -93.6]], r"\(42, -93.6\) in row 1.*latitude.*longitude first"),
        ([[0, 0], [400, 0]], r"\(400, 0\) in row 1.*lonlat=False"),
        (pd.DataFrame({"Lat": [48, 49], "Lon": [11, 12]}), "columns.*longitude first"),
        ([1, 2], r"`coords`.*shape \(2,\)"),
        ([[1, 2], [3]], "`coords`.*both coordinates"),
        (np.zeros((2, 3)), r"`coords`.*shape \(2, 3\)"),
        ([["a", "b"], ["c", "d"]], "`coords`.*'a'.*Convert it"),
        (
            pd.DataFrame({"x": [1.0, 2.0], "t": pd.to_datetime(["2020", "2021"])}),
            "`coords`.*Convert it",
        ),
        (None, "Pass `coords=`"),
    ],
)
def test_bad_coordinates(coords, message):
    with pytest.raises(ValueError, match=message):
        list(SpatialClusterKFold(2, lonlat=True).split([0, 0], groups=coords))


@pytest.mark.parametrize("value", [-1, np.nan, np.inf, "5 km", None, True])
def test_bad_lengths(value):
    with pytest.raises(ValueError, match="block_size="):
        SpatialBlockKFold(value)
    with pytest.raises(ValueError, match="buffer="):
        SpatialClusterKFold(buffer=value)
    with pytest.raises(ValueError, match="radius="):
        BufferedLeaveOneOut(value)
