"""What links the rows, checked once, and copied so that later changes to the input do no harm."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from geval._base.checks import (
    check_choice,
    check_complete,
    count_rows,
    describe_row,
    encode_labels,
    suggest,
)
from geval._base.groups import Groups, read_groups
from geval._base.horizon import known_from
from geval._base.space import as_coordinates
from geval._base.time import as_time, time_column
from geval._core.keywords import DataKeywords

#: The keywords that have an entry for each row.
COLUMNS = ("groups", "time", "coords", "weights", "strata")
#: The keywords of what can be new when the model is used.
CAN_BE_NEW = ("groups", "time", "coords")


@dataclass(frozen=True)
class Structure:
    """What makes the rows something other than independent draws of the future data."""

    groups: Groups | None = None
    #: Text is parsed already. Periods stay periods, since a horizon may be given in their terms.
    time: pd.Series | None = None
    time_labels: pd.Series | None = None
    coords: np.ndarray | None = None
    prediction_points: np.ndarray | None = None
    lonlat: bool = False
    weights: np.ndarray | None = None
    population_size: float | None = None
    strata: np.ndarray | None = None
    horizon: Any = None
    #: A number for each row that its copies share, if there are copies beyond chance.
    copies: np.ndarray | None = None
    #: Keywords and names of group columns, or None if the user did not say.
    new: tuple[Any, ...] | None = None

    @property
    def given(self) -> list[str]:
        """The keywords of what could be new."""
        return [name for name in CAN_BE_NEW if getattr(self, name) is not None]

    def take(self, rows: np.ndarray) -> "Structure":
        names = (*COLUMNS, "time_labels", "copies")
        columns = {name: column for name in names if (column := getattr(self, name)) is not None}
        return replace(self, **{n: getattr(c, "iloc", c)[rows] for n, c in columns.items()})


def read_structure(index: pd.Index, keywords: DataKeywords) -> Structure:
    """Return the checked structure of columns that are known to have one entry per row."""
    get: Callable[..., Any] = keywords.get
    lonlat, time, points = get("lonlat", False), get("time"), get("prediction_points")
    check_choice(nested := get("nested") or False, "`nested`", [True, False])
    _check_companions(keywords)
    strata = None
    if get("strata") is not None:
        codes, labels = encode_labels(get("strata"), "strata")
        strata = labels[codes]
    time_labels = None
    if time is not None:
        parsed, time_labels = as_time(time), time_column(time).set_axis(index).copy()
        is_text = pd.api.types.infer_dtype(time_labels) == "string"
        time = pd.Series(parsed, index) if is_text else time_labels
    if get("horizon") is not None:
        known_from(time, get("horizon"))
    if points is not None:
        _check_same_axes(get("coords"), points)
        points = as_coordinates(points, "prediction_points", lonlat=lonlat)
    structure = Structure(
        groups=None if get("groups") is None else read_groups(get("groups"), strata, nested=nested),
        time=time,
        time_labels=time_labels,
        coords=None if get("coords") is None else as_coordinates(get("coords"), lonlat=lonlat),
        prediction_points=points,
        lonlat=lonlat,
        weights=None if get("weights") is None else as_weights(get("weights")),
        population_size=_check_population_size(get("population_size"), len(index)),
        strata=strata,
        horizon=get("horizon"),
    )
    return replace(structure, new=_read_new(get("new"), structure))


def _check_companions(keywords: DataKeywords) -> None:
    for name, needed, what in (
        ("prediction_points", "coords", "the rows' own locations"),
        ("population_size", "weights", "design weights"),
        ("horizon", "time", "each row's time"),
    ):
        if keywords.get(name) is not None and keywords.get(needed) is None:
            raise ValueError(f"`{name}` needs {what}. Pass `{needed}` too.")
    if keywords.get("nested") and keywords.get("groups") is None:
        raise ValueError("nested=True describes `groups`, which is missing. Pass `groups` too.")
    if keywords.get("lonlat") and keywords.get("coords") is None:
        raise ValueError("lonlat=True describes `coords`, which is missing. Pass `coords` too.")


def _read_new(new: Any, structure: Structure) -> tuple[Any, ...] | None:
    if new is None:
        return None
    names = list(new) if isinstance(new, Iterable) and not isinstance(new, str) else [new]
    columns = list(structure.groups.labels) if structure.groups else []
    choices = [*structure.given, *columns, "rows"]
    for name in names:
        if name in CAN_BE_NEW and name not in choices:
            raise ValueError(f"`new` has {name!r}, but there is no `{name}`. Pass `{name}` too.")
        if name not in choices:
            raise ValueError(
                f"`new` has {name!r}, which was not declared. {suggest(name, choices)}"
            )
    if structure.horizon is not None and "time" not in names:
        raise ValueError(
            f"`horizon` needs a test on later rows, but new={new!r} leaves 'time' out. "
            f"Add 'time' to `new`, or leave `horizon` out."
        )
    return tuple(names)


def _check_same_axes(coords: Any, prediction_points: Any) -> None:
    ours, theirs = (list(getattr(table, "columns", [])) for table in (coords, prediction_points))
    if ours != theirs and ours == theirs[::-1]:
        raise ValueError(
            f"`prediction_points` has the columns {theirs}, but `coords` has {ours}. "
            f"Put them in the same order."
        )


def as_weights(weights: Any) -> np.ndarray:
    """Return design weights as positive, finite floats."""
    check_complete(weights, "weights")
    try:
        values = np.array(weights, dtype=float).reshape(count_rows(weights, "weights"))
    except (TypeError, ValueError):
        raise ValueError(
            "`weights` must be one number for each row. Pass 1 / inclusion probability."
        ) from None
    is_bad = ~(np.isfinite(values) & (values > 0))
    if is_bad.any():
        row = int(is_bad.argmax())
        raise ValueError(
            f"`weights` is {values[row]:g} in {describe_row(weights, row)}, but a design weight "
            f"is 1 / inclusion probability, so positive and finite. Correct it, or drop that row."
        )
    return values


def _check_population_size(size: Any, n_rows: int) -> float | None:
    if size is not None and not (isinstance(size, Real) and n_rows <= float(size) < np.inf):
        raise ValueError(
            f"population_size={size!r} cannot hold a sample of {n_rows} rows. "
            f"Give the number of rows in the whole population, or leave it out."
        )
    return None if size is None else float(size)
