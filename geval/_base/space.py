"""Coordinates and distances, in the plane or on the globe."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from geval._base.checks import check_choice, check_complete, count_rows, describe_row, from_polars

EARTH_RADIUS = 6371.0088  # the mean radius, in kilometres


def as_coordinates(coords: Any, name: str = "coords", *, lonlat: bool = False) -> np.ndarray:
    """Return `coords` as an n-by-2 array of finite floats, or say what is wrong with it."""
    check_choice(lonlat, "lonlat", (False, True))
    count_rows(coords, name)
    table = from_polars(coords) if hasattr(coords, "shape") else np.asarray(coords, dtype=object)
    if len(table.shape) != 2 or table.shape[1] != 2 or table.shape[0] == 0:
        columns = '["longitude", "latitude"]' if lonlat else '["east", "north"]'
        raise ValueError(
            f"`{name}` must have two columns and one row per point, but it has shape "
            f"{table.shape}. Pass both coordinates, as in data[{columns}]."
        )
    check_complete(table, name)
    try:
        points = np.array(table, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"`{name}` must hold numbers ({error}). Convert it to decimal coordinates; "
            f"names of places belong in `groups`."
        ) from None
    _refuse(~np.isfinite(points).all(axis=1), table, name, "Coordinates must be finite.")
    if lonlat:
        _check_degrees(points, table, name)
    return points


def _check_degrees(points: np.ndarray, table: Any, name: str) -> None:
    way_out = "Put longitude first and latitude second, or use lonlat=False for planar coordinates."
    longitude, latitude = points.T
    _refuse(abs(latitude) > 90, table, name, f"A latitude lies between -90 and 90. {way_out}")
    outside = (longitude < -180) | (longitude > 360)
    _refuse(outside, table, name, f"A longitude lies between -180 and 360. {way_out}")
    # Swapped columns are often within range, and then only their names give them away.
    labels = [str(label).lower() for label in getattr(table, "columns", ("", ""))]
    if labels[0].startswith("lat") and labels[1].startswith(("lon", "lng")):
        raise ValueError(f"`{name}` has the columns {list(table.columns)}. {way_out}")


def _refuse(is_bad: np.ndarray, table: Any, name: str, reason: str) -> None:
    if is_bad.any():
        row = int(is_bad.argmax())
        first, second = np.asarray(table, dtype=float)[row]
        raise ValueError(
            f"`{name}` is ({first:g}, {second:g}) in {describe_row(table, row)}. {reason} "
            f"Correct any faulty rows, or drop them from all the inputs."
        )


def degrees_east(points: np.ndarray) -> np.ndarray:
    """Return longitudes that run on without a jump, even across the 180th meridian."""
    longitude = _one_longitude_per_place(points)
    ordered = np.unique(longitude)
    # The map's western edge follows the widest stretch of longitude without a point.
    west = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    return np.where(longitude < west, longitude + 360, longitude)


def _one_longitude_per_place(points: np.ndarray) -> np.ndarray:
    longitude, latitude = points.T
    wrapped = np.where(longitude >= 180, longitude - 360, longitude)
    # Rounding, to 0.01 mm, makes 350.1 and -9.9 the same number.
    return np.where(abs(latitude) == 90, 0.0, wrapped.round(10))


def to_cartesian(points: np.ndarray, lonlat: bool) -> np.ndarray:
    """Return positions in which a k-d tree finds the right neighbours.

    On the globe these have three dimensions: the straight chord between two places grows with
    their great-circle distance, and knows nothing of poles or the 180th meridian.
    """
    if not lonlat:
        return points
    longitude, latitude = np.radians(_one_longitude_per_place(points)), np.radians(points[:, 1])
    ring = np.cos(latitude)
    axes = [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
    return EARTH_RADIUS * np.column_stack(axes)


def to_surface_distance(chord: np.ndarray, lonlat: bool) -> np.ndarray:
    """Turn distances between Cartesian positions into distances along the ground."""
    if not lonlat:
        return chord
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS), 1))


def search_radius(distance: float, lonlat: bool) -> float:
    """Return the Cartesian radius that reaches all points at most `distance` away."""
    if lonlat:
        distance = 2 * EARTH_RADIUS * np.sin(min(distance / (2 * EARTH_RADIUS), np.pi / 2))
    # A point exactly on the edge is inside, whichever way its distance is rounded.
    return distance * (1 + 1e-9)


def nearest_distances(origins: np.ndarray, targets: np.ndarray, lonlat: bool) -> np.ndarray:
    """Return the distance from each Cartesian origin to the nearest Cartesian target."""
    tree = KDTree(targets, balanced_tree=False)
    return to_surface_distance(tree.query(origins)[0], lonlat)
