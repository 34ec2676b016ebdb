"""A picture of any splitter's splits."""

import textwrap
from itertools import islice
from math import ceil, sqrt
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from geval._base.checks import check_choice, check_count, count_rows
from geval._base.colours import BLUE, GREY, PINK
from geval._base.time import as_time
from geval._core.data import check_data
from geval._core.design.splits import (
    NumberedSplit,
    as_splitter,
    numbered_splits,
    parts_of,
    with_horizon,
)
from geval._core.keywords import DataKeywords, takes
from geval._core.structure import Structure
from geval.plots._style import TEST, TRAIN, one_panel, panels, words

_UNUSED, _TRAINING, _TESTING, _BOTH = range(4)
_LABELS = {_TRAINING: "Training", _TESTING: "Test", _BOTH: "Training and test", _UNUSED: "Not used"}
_BAND_COLOURS = ["white", TRAIN, TEST, BLUE]
_GRID_COLOURS = [PINK, TRAIN, TEST, BLUE]  # in a grid, white is a cell without rows
_MOST_LABELLED_GROUPS, _MOST_OUTLINED_GROUPS = 20, 60
#: What fits along the axis of a narrow figure, and the length of an upright line.
_LETTERS_ACROSS, _LINES_ACROSS, _LETTERS_UPRIGHT = 60, 30, 18
_RESOLUTION = 2000  # cells along the axis; more would not show
_MOST_GRID_CELLS = 10_000


@takes(DataKeywords)
def splits(
    cv: Any,
    X: Any,
    y: Any = None,
    *,
    layout: str = "auto",
    max_splits: int = 20,
    title: str | None = None,
    ax: Axes | None = None,
    **structure: Unpack[DataKeywords],
) -> Figure:
    """Draw which rows each split trains on and tests on.

    Look at a scheme before you trust its score: a leak is easier to see than to deduce.

    Parameters
    ----------
    cv : splitter or list of (train, test) positions
    X, y
        The data, as the splitter needs them.
    layout : {"auto", "bands", "grid"}
        ``"bands"`` draws a band for each split. With `time` the rows lie on a time axis.
        Otherwise they are arranged by `strata` and `groups`, also for a splitter that ignores them.
        ``"grid"`` draws a panel for each split, with one structure on each axis, such as patients
        by years. Groups that are held out together are put side by side, and of more than 10,000
        cells a random sample is drawn. ``"auto"`` takes the grid for a :class:`geval.CombinedCV`
        and for crossed groups.
    max_splits : int, default 20
        Later splits are left out, and the figure says so.
    title : str, optional
    ax : Axes, optional
        Where to draw. It has room for one grid, which shows the first split.
        The default is a new figure.
    groups, time, coords, strata, horizon, new : optional
        These and the other keywords of the structure are as for :func:`geval.evaluate`.
    """
    if isinstance(cv, Integral):
        raise TypeError(
            f"cv={cv} is a number of folds, not a splitter. "
            f"Pass the `cv` of a result of geval.evaluate or geval.recommend."
        )
    check_count(max_splits, "max_splits")
    check_choice(layout, "`layout`", ["auto", "bands", "grid"])
    data = check_data(X, np.zeros(count_rows(X)) if y is None else y, None, **structure)
    links = data.structure
    cv = with_horizon(as_splitter(cv), links.horizon)
    drawn = list(islice(numbered_splits(cv, data.X, y, links, data.n_rows), max_splits + 1))
    cut = f" (first {max_splits})" if len(drawn) > max_splits else ""
    is_crossed = links.groups is not None and len(links.groups.outermost()) > 1
    if layout == "grid" or (layout == "auto" and (is_crossed or len(parts_of(cv)) > 1)):
        return _grids(drawn[:max_splits], links, cut, title, ax)
    return _bands(drawn[:max_splits], links, data.n_rows, cut, title, ax)


def _roles(split: NumberedSplit, cell_of_row: np.ndarray, n_cells: int) -> np.ndarray:
    roles = np.full(n_cells, _UNUSED)
    roles[cell_of_row[split.train]] |= _TRAINING
    roles[cell_of_row[split.test]] |= _TESTING
    return roles


def _key(shown: set[int], colours: list[str]) -> list[Patch]:
    return [
        Patch(fc=colours[role], ec=GREY if colours[role] == "white" else colours[role], label=label)
        for role, label in _LABELS.items()
        if role in shown
    ]


def _finish_panel(axes: Axes, title: str | None, key: list[Patch]) -> None:
    if title:
        axes.set_title(title, loc="left")
    axes.legend(
        handles=key, loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderpad=0, frameon=False
    )


def _bands(
    drawn: list[NumberedSplit],
    structure: Structure,
    n_rows: int,
    cut: str,
    title: str | None,
    ax: Axes | None,
) -> Figure:
    figure, axes = one_panel(ax, height=1.3 + 0.2 * len(drawn))
    if structure.time is not None:
        cell_of_row, edges = _time_axis(axes, as_time(structure.time))
    else:
        cell_of_row, edges = _row_axis(axes, _layers(structure), n_rows)
    shown, colours = set(), ListedColormap(_BAND_COLOURS)
    for number, split in enumerate(drawn, start=1):
        roles, bounds = _thin(_roles(split, cell_of_row, len(edges) - 1), edges)
        shown.update(roles.tolist())
        band = [number - 0.4, number + 0.4]
        axes.pcolormesh(bounds, band, roles[None], cmap=colours, vmin=-0.5, vmax=3.5)
    axes.set_ylim(len(drawn) + 0.6, 0.4)
    axes.set_yticks(range(1, len(drawn) + 1, 1 + len(drawn) // 21))
    axes.set_ylabel(f"Split{cut}")
    axes.spines[["left", "top", "right"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
    _finish_panel(axes, title, _key(shown, _BAND_COLOURS))
    if ax is None:
        make_room_for_names(figure)
    return figure


def make_room_for_names(figure: Figure) -> None:
    """Make the figure taller by the upright names below its panels."""
    for axes in figure.axes:
        upright = [label for label in axes.get_xticklabels() if label.get_rotation()]
        pixels = max((label.get_window_extent().height for label in upright), default=0)
        figure.set_figheight(figure.get_figheight() + pixels / figure.dpi)


def _grids(
    drawn: list[NumberedSplit], structure: Structure, cut: str, title: str | None, ax: Axes | None
) -> Figure:
    *down, across = _grid_columns(structure)
    y_name, down_ids = " and ".join(name for name, _ in down), [ids for _, ids in down]
    y = _side_by_side(pd.MultiIndex.from_arrays(down_ids).factorize()[0], drawn)
    if ax is None:
        n_columns = min(ceil(sqrt(len(drawn))), 5)
        n_lines = ceil(len(drawn) / n_columns)
        height = 0.9 + n_lines * min(2.5, 5 / n_columns)
        figure, grid = panels(n_lines, n_columns, height=height, sharex=True, sharey=True)
        figure.set_layout_engine("constrained", wspace=0.08)
        all_axes = list(grid.flat)
    else:
        figure, all_axes = one_panel(ax)[0], [ax]
    if structure.time is not None:
        x, edges = _time_axis(all_axes[0], as_time(structure.time), n_ticks=5 if ax is None else 9)
    else:
        x = _side_by_side(pd.factorize(across[1])[0], drawn)
        edges = np.arange(x.max() + 2.0)
        all_axes[0].set_xticks([])
    cells, cell_of_row = np.unique(np.column_stack([x, y]), axis=0, return_inverse=True)
    kept = np.sort(np.random.default_rng(0).permutation(len(cells))[:_MOST_GRID_CELLS])
    xs, ys = cells[kept, :1], cells[kept, 1:]
    corners = np.dstack([edges[np.add(xs, [0, 1, 1, 0])], np.add(ys, [0, 0, 1, 1])])
    is_coarse = max(len(edges), y.max()) <= _MOST_LABELLED_GROUPS
    shown = set()
    for number, (axes, split) in enumerate(zip(all_axes, drawn, strict=False), start=1):
        roles = _roles(split, cell_of_row.ravel(), len(cells))[kept]
        shown.update(roles.tolist())
        # Small cells get an outline of their own colour, so that none vanishes.
        outline, width = ("white", 0.8) if is_coarse else ("face", 0.3)
        squares = PolyCollection(list(corners), array=roles, edgecolors=outline, linewidths=width)
        squares.set(cmap=ListedColormap(_GRID_COLOURS), clim=(-0.5, 3.5))
        axes.add_collection(squares)
        axes.set(xlim=edges[[0, -1]], ylim=(y.max() + 1, 0), yticks=[], xlabel="")
        axes.spines[:].set_visible(False)
        if ax is None:
            axes.set_title(f"Split {number}", weight="normal")
    key = _key(shown, _GRID_COLOURS)
    if ax is not None:
        ax.set_xlabel(across[0], parse_math=False)
        ax.set_ylabel(y_name, parse_math=False)
        _finish_panel(ax, title, key)
        return figure
    for position in range(len(drawn), len(all_axes)):
        all_axes[position].set_axis_off()
        all_axes[position - n_columns].tick_params(labelbottom=True)
    figure.supxlabel(across[0], fontsize="medium", parse_math=False)
    figure.supylabel(y_name, fontsize="medium", parse_math=False)
    heading = f"{title or 'Splits'}{cut}" if title or cut else None
    figure.legend(handles=key, loc="outside upper center", ncols=4, title=heading, frameon=False)
    return figure


def _grid_columns(structure: Structure) -> list[tuple[str, np.ndarray]]:
    """Return the name and the ids of each structure, with that of the horizontal axis last."""
    columns = []
    if (groups := structure.groups) is not None:
        for name in groups.ids:
            columns.append((words(name) if len(groups.ids) > 1 else "Group", groups.ids[name]))
    if structure.coords is not None:
        places = np.unique(structure.coords, axis=0, return_inverse=True)[1]
        columns.append(("Place", places.ravel()))
    if structure.time is not None:
        columns.append(("Time", structure.time.to_numpy()))
    if len(columns) < 2:
        raise ValueError(
            "layout='grid' needs two structures, one for each axis. Pass two of `time`, `coords` "
            "and the columns of `groups`, or use layout='bands'."
        )
    return columns


def _side_by_side(codes: np.ndarray, drawn: list[NumberedSplit]) -> np.ndarray:
    """Renumber groups so that those that are missing from the same training sets are neighbours."""
    n_groups = codes.max() + 1
    is_trained = [np.bincount(codes[split.train], minlength=n_groups) > 0 for split in drawn]
    return np.argsort(np.lexsort(is_trained[::-1]))[codes]


def _thin(roles: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(roles) <= _RESOLUTION:
        return roles, edges
    bounds = np.linspace(edges[0], edges[-1], _RESOLUTION + 1)
    thinned = roles[np.searchsorted(edges, (bounds[:-1] + bounds[1:]) / 2) - 1]
    tested = np.flatnonzero(roles & _TESTING)
    if len(tested) < _RESOLUTION / 20:  # so few test rows would slip between the samples
        thinned[np.searchsorted(bounds, edges[tested], side="right") - 1] = roles[tested]
    return thinned, bounds


def _layers(structure: Structure) -> list[tuple[str, np.ndarray]]:
    """Return the name and the ids of what the rows are arranged by, the coarsest first."""
    layers = [] if structure.strata is None else [("stratum", structure.strata)]
    if (groups := structure.groups) is not None:
        for name in sorted(groups.ids, key=groups.count):
            layers.append((str(name) if len(groups.ids) > 1 else "group", groups.ids[name]))
    return layers


def _row_axis(
    axes: Axes, layers: list[tuple[str, np.ndarray]], n_rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Give each row a cell, and return each row's cell and the cells' edges."""
    edges = np.arange(n_rows + 1.0)
    if not layers:
        axes.set_xlabel("Row")
        return np.arange(n_rows), edges
    axes.set_xlabel(f"Rows, arranged by {' and '.join(n for n, _ in layers)}", parse_math=False)
    codes = np.array([pd.factorize(ids)[0] for _, ids in layers])
    order = np.lexsort(codes[::-1])
    for depth, own in reversed(list(enumerate(codes))):
        borders = np.flatnonzero(np.diff(own[order])) + 1
        if len(borders) < _MOST_OUTLINED_GROUPS:
            for border in borders.tolist():
                axes.axvline(border, color="white" if depth else GREY, linewidth=0.7)
    if codes[0].max() < _MOST_LABELLED_GROUPS:
        _name_stretches(axes, list(map(str, pd.unique(layers[0][1]))), np.bincount(codes[0]))
    return np.argsort(order), edges


def _name_stretches(axes: Axes, names: list[str], sizes: np.ndarray) -> None:
    """Write each name below its rows: across if all fit, and otherwise upright and shortened."""
    middles, longest = np.cumsum(sizes) - sizes / 2, max(map(len, names))
    gap = np.diff(middles).min(initial=sizes.sum()) / sizes.sum()
    is_upright = longest > gap * _LETTERS_ACROSS
    if is_upright:
        n_lines = 2 if gap >= 2 / _LINES_ACROSS else 1
        names = [_shorten(name, n_lines) for name in names]
        kept: list[int] = []
        for at in np.argsort(-sizes, kind="stable"):  # a small group gives way to its neighbours
            if (abs(middles[kept] - middles[at]) >= sizes.sum() / _LINES_ACROSS).all():
                kept.append(at)
        middles, names = middles[sorted(kept)], [names[at] for at in sorted(kept)]
    axes.set_xticks(middles, names, rotation=90 * is_upright, parse_math=False)
    axes.tick_params(axis="x", length=0, **({"labelsize": "small"} if is_upright else {}))


def _shorten(name: str, n_lines: int) -> str:
    """Drop the middle of a name that is too long, as names often differ only at one end."""
    if len(lines := textwrap.wrap(name, _LETTERS_UPRIGHT)) <= n_lines:
        return "\n".join(lines)
    half = _LETTERS_UPRIGHT // 2
    return f"{lines[0]}…\n{lines[-1]}" if n_lines > 1 else f"{name[:half]}…{name[-half:]}"


def _time_axis(axes: Axes, time: pd.Index, n_ticks: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """Give each distinct time a cell that reaches halfway to its neighbours."""
    cell_of_row, distinct = pd.factorize(time, sort=True)
    if isinstance(distinct, pd.DatetimeIndex):
        centres = date2num(distinct if distinct.tz is None else distinct.tz_convert(None))
        axes.xaxis_date(distinct.tz)
        locator = AutoDateLocator(distinct.tz, minticks=n_ticks // 2, maxticks=n_ticks + 1)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=distinct.tz))
    else:
        centres = distinct.to_numpy(dtype=float)
        axes.locator_params(axis="x", nbins=n_ticks, integer=distinct.dtype.kind in "iu")
        axes.ticklabel_format(axis="x", useOffset=False)
    axes.set_xlabel("Time")
    half = np.median(np.diff(centres)) / 2 if len(centres) > 1 else 0.5
    middles = (centres[:-1] + centres[1:]) / 2
    return cell_of_row, np.concatenate([[centres[0] - half], middles, [centres[-1] + half]])
