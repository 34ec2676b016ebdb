"""Maps of spatial samples and their folds, and the distances that the folds put to the test."""

from collections.abc import Iterator, Mapping
from itertools import islice, takewhile
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from geval._base.checks import check_aligned, check_count
from geval._base.colours import BLACK, GREY, VERMILION
from geval._base.groups import read_groups
from geval._base.space import as_coordinates, degrees_east, nearest_distances, to_cartesian
from geval._core.design.splits import NumberedSplit, as_splitter, numbered_splits
from geval._core.structure import Structure
from geval.plots._style import PALETTE, TEST, TRAIN, legend_above, method_style, panels
from geval.simulate import SIDE, SpatialData

_FOLD_COLOURS = (*PALETTE, BLACK, GREY)
_FOLD_MARKERS = "os^Dv"
_LINE_STYLES = ("-", "--", "-.")
_MOST_COLUMNS = 3


def fold_map(
    cv: Any, coords: Any, *, groups: Any = None, split: int | None = None, lonlat: bool = False
) -> Figure:
    """Draw the rows on a map, coloured by the fold that tests them.

    Look at it to see how far the test rows really are from the training rows.

    Parameters
    ----------
    cv : splitter, list of (train, test) positions, or a dict of those
        A dict gets one panel for each entry, titled by its key. Only the first repeat is drawn.
    coords : array-like of shape (n, 2)
    groups : array-like, optional
        Each row's region, for a splitter that takes groups.
    split : int, optional
        Draw only this split, counted from 0: its training rows, its test rows and its buffer.
        Leave-one-out needs it.
    lonlat : bool, default False
        Whether `coords` are longitude and latitude. A splitter's own ``lonlat=True`` implies it.
    """
    schemes, structure = _prepare(cv, coords, groups, lonlat)
    points = np.array(structure.coords)
    if structure.lonlat:
        points[:, 0] = degrees_east(points)
    drawn = {name: _first_repeat(scheme, structure) for name, scheme in schemes.items()}
    layers = {
        name: _fold_layers(splits, len(points))
        if split is None
        else _one_split(splits, split, len(points))
        for name, splits in drawn.items()
    }
    figure, axes = _map_panels(len(schemes))
    size = np.clip(9000 / len(points) / min(len(schemes), _MOST_COLUMNS), 2, 30)
    for ax, name in zip(axes, layers, strict=True):
        for rows, style in layers[name]:
            if len(rows):
                ax.scatter(points[rows, 0], points[rows, 1], s=size, **{"linewidths": 0, **style})
        ax.set_title(method_style(name).label)
        _label_map(ax, points, structure.lonlat)
    legend_above(figure, n_columns=5)
    for handle in figure.legends[0].legend_handles:
        handle.set_sizes([30])  # type: ignore[union-attr]
    return figure


def fold_distances(
    cv: Any, coords: Any, prediction_points: Any, *, groups: Any = None, lonlat: bool = False
) -> Figure:
    """Compare how far test rows lie from training rows with how far predictions lie from samples.

    Each curve gives the share of points whose nearest neighbour with a known target is within a
    distance. A scheme to the left of the prediction points' curve sets the model an easier task
    than it will face, and one to the right a harder task.

    Parameters
    ----------
    cv : splitter, list of (train, test) positions, or a dict of those
        A dict gets one curve for each entry, labelled by its key. Only the first repeat counts.
    coords, prediction_points : array-like with two columns
        The places of the sample, and those at which the model will predict.
    groups, lonlat
        As for :func:`fold_map`.
    """
    schemes, structure = _prepare(cv, coords, groups, lonlat)
    lonlat = structure.lonlat
    sample = to_cartesian(np.asarray(structure.coords), lonlat)
    wanted = as_coordinates(prediction_points, "prediction_points", lonlat=lonlat)
    target = nearest_distances(to_cartesian(wanted, lonlat), sample, lonlat)
    curves = {
        name: np.concatenate(
            [
                nearest_distances(sample[split.test], sample[split.train], lonlat)
                for split in _first_repeat(scheme, structure)
            ]
        )
        for name, scheme in schemes.items()
    }
    figure, ((ax,),) = panels()
    ax.ecdf(target, color=BLACK, linewidth=3, label="Prediction points to sample")
    for number, (name, distances) in enumerate(curves.items()):
        label, colour = method_style(name or "Test rows to training rows")
        colour = PALETTE[number % len(PALETTE)] if colour == GREY else colour
        line_style = _LINE_STYLES[number % len(_LINE_STYLES)]
        ax.ecdf(distances, color=colour, linestyle=line_style, linewidth=1.8, label=label)
    ax.set_xlabel("Distance to the nearest row that the model was fitted to" + " (km)" * lonlat)
    ax.set(ylabel="Share of points within that distance", xlim=(0, None), ylim=(0, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend_above(figure, n_columns=3 if len(curves) > 3 else 4)
    return figure


def sample_map(data: SpatialData | Mapping[str, SpatialData]) -> Figure:
    """Draw simulated samples on the target that they measure.

    Parameters
    ----------
    data : SpatialData, or a dict of them
        From :func:`geval.simulate.spatial`. A dict gets one titled panel for each entry.
    """
    samples = data if isinstance(data, Mapping) else {"": data}
    signals = [sample.map["signal"].to_numpy() for sample in samples.values()]
    colours = {"cmap": "BrBG", "vmin": np.min(signals), "vmax": np.max(signals), "alpha": 0.85}
    figure, axes = _map_panels(len(samples))
    for ax, (name, sample), signal in zip(axes, samples.items(), signals, strict=True):
        raster = signal.reshape(SIDE, SIDE).T
        image = ax.imshow(raster, origin="lower", extent=(0, SIDE, 0, SIDE), **colours)
        east, north = sample.coords.T
        ax.scatter(east, north, s=6, color=BLACK, edgecolors="white", linewidths=0.3)
        ax.set(title=name, xlabel="East (km)", ylabel="North (km)")
        ax.label_outer()
    figure.colorbar(image, ax=axes, label="Target without noise", shrink=0.7)
    figure.set_layout_engine("compressed")
    return figure


def _prepare(cv: Any, coords: Any, groups: Any, lonlat: bool) -> tuple[dict[str, Any], Structure]:
    schemes = cv if isinstance(cv, Mapping) else {"": cv}
    if not schemes or any(isinstance(scheme, Integral) for scheme in schemes.values()):
        raise TypeError(
            f"cv={cv!r} names no splitter. Pass one, such as the `cv` of a result of "
            f"geval.evaluate or geval.recommend."
        )
    lonlat = lonlat or any(getattr(scheme, "lonlat", False) for scheme in schemes.values())
    check_aligned(None, coords=coords, groups=groups)
    points = as_coordinates(coords, lonlat=lonlat)
    groups = None if groups is None else read_groups(groups)
    splitters = {str(name): as_splitter(scheme) for name, scheme in schemes.items()}
    return splitters, Structure(groups=groups, coords=points, lonlat=lonlat)


def _first_repeat(cv: Any, structure: Structure) -> Iterator[NumberedSplit]:
    points = np.asarray(structure.coords)
    splits = numbered_splits(cv, points, None, structure, len(points))
    return takewhile(lambda split: split.repeat == 0, splits)


Layer = tuple[np.ndarray, dict[str, Any]]


def _fold_layers(splits: Iterator[NumberedSplit], n_rows: int) -> list[Layer]:
    tests = [split.test for split in islice(splits, len(_FOLD_COLOURS) + 1)]
    if len(tests) > len(_FOLD_COLOURS):
        raise ValueError(
            f"`cv` has more than {len(_FOLD_COLOURS)} folds, too many to tell apart by colour. "
            f"Draw one at a time, as with split=0."
        )
    untested = np.setdiff1d(np.arange(n_rows), np.concatenate(tests))
    layers: list[Layer] = [(untested, {"color": TRAIN, "label": "Never tested"})]
    for fold, test in enumerate(tests):
        marker = _FOLD_MARKERS[fold % len(_FOLD_MARKERS)]
        style = {"color": _FOLD_COLOURS[fold], "marker": marker, "label": f"Fold {fold + 1}"}
        layers.append((test, style))
    return layers


def _one_split(splits: Iterator[NumberedSplit], number: int, n_rows: int) -> list[Layer]:
    chosen = next(islice(splits, check_count(number, "split", minimum=0), None), None)
    if chosen is None:
        raise ValueError(f"split={number} is past the last fold of `cv`. They count from 0.")
    unused = np.setdiff1d(np.arange(n_rows), np.concatenate([chosen.train, chosen.test]))
    return [
        (chosen.train, {"color": TRAIN, "label": "Training"}),
        (unused, {"color": VERMILION, "marker": "x", "linewidths": 0.7, "label": "Not used"}),
        (chosen.test, {"color": TEST, "linewidths": 0.7, "label": "Test"}),
    ]


def _map_panels(n_maps: int) -> tuple[Figure, list[Axes]]:
    n_columns = 2 if n_maps == 4 else min(n_maps, _MOST_COLUMNS)
    n_rows = -(-n_maps // n_columns)
    height = 0.5 + n_rows * {1: 4.0, 2: 3.0, 3: 2.4}[n_columns]
    figure, grid = panels(n_rows, n_columns, height=height, sharex=True, sharey=True)
    for ax in grid.flat[n_maps:]:
        ax.remove()
    return figure, list(grid.flat[:n_maps])


def _label_map(ax: Axes, points: np.ndarray, lonlat: bool) -> None:
    ax.locator_params(nbins=4)
    if lonlat:
        # A degree of longitude shrinks towards the poles.
        middle = np.radians(points[:, 1].min() + points[:, 1].max()) / 2
        ax.set(xlabel="Longitude", ylabel="Latitude", aspect=1 / max(np.cos(middle), 0.1))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{(x + 180) % 360 - 180:.7g}"))
        ax.ticklabel_format(axis="y", useOffset=False)
    else:
        ax.set(xlabel="East", ylabel="North", aspect=1)
    ax.label_outer()
