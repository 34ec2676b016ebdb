"""Draw a category tree."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from geval._base.category_tree import options_by_node
from geval._base.checks import check_choice
from geval._base.colours import BLACK, BLUE, GREY, ORANGE
from geval._base.paths import ClassPath, read_paths
from geval.plots._style import one_panel

_MOST_LEAVES_WITH_ROOM = 10


def category_tree(
    labels: Any,
    *,
    true: str | None = None,
    predicted: str | None = None,
    counts: Mapping[str, int] | pd.Series | None = None,
    names: bool = True,
    sep: str = ".",
    ax: Axes | None = None,
) -> Figure:
    """Draw the tree that some class labels span, and mark a true and a predicted path on it.

    Parameters
    ----------
    labels : array-like
        Paths, or one column per level. Labels may repeat, so `y` itself will do.
    true, predicted : str, optional
        Nodes whose paths from the root are marked.
    counts : dict or Series, optional
        The number of rows of each class, to write below it. A leaf with none is hollow.
    names : bool, default True
        Whether to name the nodes. A large tree has room for the names of its leaves only.
    sep : str, default "."
        The text between the levels of a path.
    ax : Axes, optional
    """
    children = options_by_node(read_paths(labels, "labels", sep).paths)
    places = _lay_out(children)
    nodes = {sep.join(node): node for node in places if node}
    for name, label in {"`true`": true, "`predicted`": predicted}.items():
        if label is not None:
            check_choice(label, name, nodes)
    count_of = {} if counts is None else dict(counts)
    for label in count_of:
        check_choice(label, "class in `counts`", nodes)

    depth = max(map(len, places))
    figure, ax = one_panel(ax, height=min(1.2 + 0.6 * depth, 3.4))
    for node in nodes.values():
        ax.plot(*zip(places[node[:-1]], places[node], strict=True), color=GREY, linewidth=0.9)
    if true is not None:
        ax.plot(*_trace(nodes[true], places), color=BLUE, linewidth=7, alpha=0.6, label="True path")
    if predicted is not None:
        trace = _trace(nodes[predicted], places)
        ax.plot(*trace, color=ORANGE, linewidth=3, dashes=(2, 1), label="Predicted path")
    if true is not None or predicted is not None:
        ax.legend(loc="upper left")

    n_leaves = len(places) - len(children)
    for node, place in places.items():
        is_leaf, count = node not in children, count_of.get(sep.join(node))
        if is_leaf and counts is not None:
            count = count or 0
        name = (node[-1] if node else "root") if names else ""
        _draw_node(ax, place, name, count, is_leaf, has_room=n_leaves <= _MOST_LEAVES_WITH_ROOM)
    ax.set(xlim=(-0.7, n_leaves - 0.3), ylim=(depth + 0.45, -0.3), xticks=[], ylabel="Depth")
    ax.set_yticks(range(depth + 1))
    ax.spines[["left", "bottom"]].set_visible(False)
    return figure


def _lay_out(children: dict[ClassPath, list[ClassPath]]) -> dict[ClassPath, tuple[float, int]]:
    """Space the leaves evenly, and put each other node midway above its children."""
    leaves = sorted({child for family in children.values() for child in family} - set(children))
    across: dict[ClassPath, float] = {leaf: place for place, leaf in enumerate(leaves)}
    for node, family in reversed(children.items()):
        across[node] = float(np.mean([across[child] for child in family if child != node]))
    return {node: (place, len(node)) for node, place in across.items()}


def _trace(node: ClassPath, places: dict[ClassPath, tuple[float, int]]) -> np.ndarray:
    return np.transpose([places[node[:depth]] for depth in range(len(node) + 1)])


def _draw_node(
    ax: Axes, place: tuple[float, int], name: str, count: int | None, is_leaf: bool, has_room: bool
) -> None:
    if has_room and name:
        text = name if count is None else f"{name}\n{count}"
        box = {"boxstyle": "round", "fc": "white", "ec": GREY, "ls": ":" if count == 0 else "-"}
        ax.text(*place, text, ha="center", va="center", bbox=box)
        return
    ax.plot(*place, "o", color=BLACK, mfc="white" if count == 0 else BLACK, markersize=4.5)
    text = f"{name * is_leaf} {'' if count is None else count}".strip()
    style: dict[str, Any] = {"ha": "center", "va": "top", "fontsize": 7.5}
    rotation = 90 if len(text) > 2 else 0
    # Upright labels alternate between two heights, so that neighbours do not run together.
    drop = 6 if rotation or round(place[0]) % 2 else 15
    ax.annotate(text, place, (0, -drop), textcoords="offset points", rotation=rotation, **style)
