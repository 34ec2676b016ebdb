"""Splitters that keep test rows away from training rows: blocks, clusters and buffers."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.cluster import KMeans

from geval._base.checks import RandomState, as_seed, check_count, count_rows
from geval._base.space import (
    EARTH_RADIUS,
    as_coordinates,
    degrees_east,
    search_radius,
    to_cartesian,
)
from geval._base.splitting import Split, StructuredSplitter, splits_from_folds
from geval.splitters._grouped import GroupedKFold


class SpatialSplitter(StructuredSplitter):
    """A splitter whose `groups` are an n-by-2 array of coordinates."""

    structure = "coords"
    lonlat: bool
    n_splits: int

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits."""
        return self.n_splits

    def _split(self, n_rows: int, y: Any, groups: Any) -> Iterator[Split]:
        return self._split_points(as_coordinates(groups, lonlat=self.lonlat))

    @abstractmethod
    def _split_points(self, points: np.ndarray) -> Iterator[Split]:
        """Yield the splits of checked coordinates."""


class SpatialBlockKFold(SpatialSplitter):
    """Cut the map into square blocks, and deal whole blocks into folds of similar size.

    Use it when the model will predict in gaps about as wide as the blocks. Rows on either side
    of a block's edge are still neighbours; a `buffer` separates them.

    Parameters
    ----------
    block_size : float
        The side of a block, in the units of the coordinates, or in kilometres with `lonlat`.
        The grid starts at the south-west corner of the data.
    n_splits : int, default 5
        The number of folds.
    buffer : float, default 0
        Training rows at most this far from any test row are left out of that split.
    lonlat : bool, default False
        Whether coordinates are longitude and latitude in degrees, in that order. The blocks then
        lie in bands of latitude, and are `block_size` wide along the middle of their band.
    random_state : int, Generator or None
        Seeds the dealing of blocks into folds.

    Examples
    --------
    >>> from geval import SpatialBlockKFold
    >>> coords = [[0, 0], [1, 0], [2, 0], [3, 0]]
    >>> cv = SpatialBlockKFold(2, n_splits=2, buffer=1, random_state=0)
    >>> sorted((train.tolist(), test.tolist()) for train, test in cv.split(coords, groups=coords))
    [([0], [2, 3]), ([3], [0, 1])]
    """

    def __init__(
        self,
        block_size: float,
        *,
        n_splits: int = 5,
        buffer: float = 0,
        lonlat: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.block_size = _check_length(block_size, "block_size", allow_zero=False)
        self.n_splits = check_count(n_splits, "n_splits", minimum=2)
        self.buffer = _check_length(buffer, "buffer")
        self.lonlat = lonlat
        self.random_state = random_state

    def _split_points(self, points: np.ndarray) -> Iterator[Split]:
        blocks, block_of_row = np.unique(self._blocks(points), axis=0, return_inverse=True)
        if len(blocks) < self.n_splits:
            hint = "" if self.lonlat else " If the coordinates are degrees, pass lonlat=True."
            raise ValueError(
                f"n_splits={self.n_splits} needs at least {self.n_splits} blocks with rows in "
                f"them, but block_size={self.block_size} gives {len(blocks)}. "
                f"Use smaller blocks or fewer folds.{hint}"
            )
        folds = GroupedKFold(self.n_splits, random_state=self.random_state)
        splits = folds.split(points, groups=block_of_row.ravel())
        return _with_buffer(splits, points, self.buffer, self.lonlat)

    def _blocks(self, points: np.ndarray) -> np.ndarray:
        """Return the column and the row of each point's block."""
        if not self.lonlat:
            return _whole_steps(points - points.min(axis=0), self.block_size)
        longitude, latitude = np.radians(degrees_east(points)), np.radians(points[:, 1])
        height = self.block_size / EARTH_RADIUS
        band = _whole_steps(latitude - latitude.min(), height)
        south = latitude.min() + band * height
        middle = (south + np.minimum(south + height, np.pi / 2)) / 2
        column = _whole_steps((longitude - longitude.min()) * np.cos(middle), height)
        return np.column_stack([column, band])


class SpatialClusterKFold(SpatialSplitter):
    """Divide the map into compact regions by k-means, and test on one region at a time.

    Use it when the model will predict in a region that has no samples. The regions follow the
    data, so there is no size to choose, but they may hold very different numbers of rows.

    Parameters
    ----------
    n_splits : int, default 5
        The number of regions, which is the number of folds.
    buffer : float, default 0
        Training rows at most this far from any test row are left out of that split. It is in the
        units of the coordinates, or in kilometres with `lonlat`.
    lonlat : bool, default False
        Whether coordinates are longitude and latitude in degrees, in that order.
    random_state : int, Generator or None
        Seeds k-means.

    Examples
    --------
    >>> from geval import SpatialClusterKFold
    >>> coords = [[0, 0], [9, 9], [0, 1], [9, 8]]
    >>> cv = SpatialClusterKFold(2, random_state=0)
    >>> [test.tolist() for _, test in cv.split(coords, groups=coords)]
    [[0, 2], [1, 3]]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        buffer: float = 0,
        lonlat: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.n_splits = check_count(n_splits, "n_splits", minimum=2)
        self.buffer = _check_length(buffer, "buffer")
        self.lonlat = lonlat
        self.random_state = random_state

    def _split_points(self, points: np.ndarray) -> Iterator[Split]:
        positions = to_cartesian(points, self.lonlat)
        places, place_of_row, sizes = distinct_places(positions)
        check_enough_places(self.n_splits, len(places))
        k_means = KMeans(self.n_splits, n_init=10, random_state=as_seed(self.random_state))
        # Renumbered, because several starts may find the same regions under other numbers.
        region = pd.factorize(k_means.fit_predict(places, sample_weight=sizes))[0]
        splits = splits_from_folds(region[place_of_row], self.n_splits)
        return _with_buffer(splits, points, self.buffer, self.lonlat)


class BufferedLeaveOneOut(SpatialSplitter):
    """Test on one row at a time, and train on all rows farther from it than `radius`.

    Use it to ask how well the model predicts at a given distance from its data. It gives up
    fewer training rows than blocks do, but fits one model per row.

    Parameters
    ----------
    radius : float
        In the units of the coordinates, or in kilometres with `lonlat`. A radius of 0 leaves
        out only the rows at the test row's own place.
    lonlat : bool, default False
        Whether coordinates are longitude and latitude in degrees, in that order.

    Examples
    --------
    >>> from geval import BufferedLeaveOneOut
    >>> coords = [[0, 0], [1, 0], [5, 0]]
    >>> [train.tolist() for train, _ in BufferedLeaveOneOut(2).split(coords, groups=coords)]
    [[2], [2], [0, 1]]
    """

    def __init__(self, radius: float, *, lonlat: bool = False) -> None:
        self.radius = _check_length(radius, "radius")
        self.lonlat = lonlat

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits, which is the number of rows."""
        return count_rows(groups if X is None and groups is not None else X)

    def _split_points(self, points: np.ndarray) -> Iterator[Split]:
        positions = to_cartesian(points, self.lonlat)
        tree, reach = KDTree(positions), search_radius(self.radius, self.lonlat)
        # Checked for all rows first, so that the error does not come after hours of fitting.
        isolated = tree.query_ball_point(positions, reach, return_length=True) == len(points)
        if isolated.any():
            where = f"row {isolated.argmax()}"
            raise _nothing_to_train_on("radius", self.radius, where, self.lonlat)
        for row, position in enumerate(positions):
            too_near = tree.query_ball_point(position, reach)
            yield np.delete(np.arange(len(points)), too_near), np.array([row])


def distinct_places(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct places in sorted order, each row's place, and the rows at each."""
    table = pd.DataFrame(positions)
    place_of_row = table.groupby(list(table)).ngroup().to_numpy()
    places = np.empty((place_of_row.max() + 1, positions.shape[1]))
    places[place_of_row] = positions
    return places, place_of_row, np.bincount(place_of_row)


def check_enough_places(n_splits: int, n_places: int) -> None:
    if n_places < n_splits:
        way_out = f"Use n_splits={n_places}" if n_places > 1 else "Sample more places"
        raise ValueError(
            f"n_splits={n_splits} needs at least {n_splits} distinct places, but `coords` has "
            f"{n_places}. {way_out}."
        )


def _whole_steps(length: np.ndarray, step: float) -> np.ndarray:
    # 0.3 / 0.1 falls just short of 3, which would put a point on an edge into the wrong block.
    return np.floor(length / step + 1e-6)


def _with_buffer(
    splits: Iterable[Split], points: np.ndarray, buffer: float, lonlat: bool
) -> Iterator[Split]:
    if buffer == 0:
        return iter(splits)
    positions, reach = to_cartesian(points, lonlat), search_radius(buffer, lonlat)
    buffered = []
    for fold, (train, test) in enumerate(splits):
        gaps = KDTree(positions[test]).query(positions[train], distance_upper_bound=reach)[0]
        if np.isfinite(gaps).all():
            raise _nothing_to_train_on("buffer", buffer, f"fold {fold}", lonlat)
        buffered.append((train[np.isinf(gaps)], test))
    return iter(buffered)


def _nothing_to_train_on(name: str, value: float, where: str, lonlat: bool) -> ValueError:
    unit = "kilometres" if lonlat else "the units of the coordinates (for degrees, use lonlat=True)"
    return ValueError(
        f"{name}={value} leaves no training rows for {where}. "
        f"Use a smaller {name}; it is measured in {unit}."
    )


def _check_length(value: Any, name: str, *, allow_zero: bool = True) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 0 <= value < np.inf and (allow_zero or value > 0)):
        bound = "of at least 0" if allow_zero else "above 0"
        raise ValueError(f"{name}={value!r} is not allowed. Use a finite distance {bound}.")
    return value
