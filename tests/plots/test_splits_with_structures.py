from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

import geval
from geval import plots

UNUSED, TRAINING, TEST, BOTH = range(4)
PATIENT, YEAR = np.tile(list("abcd"), 3), np.repeat([2021, 2022, 2023], 4)
NEW_PATIENTS_NEXT_YEAR = geval.CombinedCV([geval.OutOfSample(3), geval.GroupedKFold(2)])


def grids(figure):
    """Read each panel as a table of roles, from where its squares are drawn."""
    found = []
    for squares in (ax.collections[0] for ax in figure.axes if ax.collections):
        x, y = np.transpose([path.vertices[0] for path in squares.get_paths()])
        found.append(pd.Series(squares.get_array(), [y, x]).unstack().to_numpy().tolist())
    return found


def bands(figure):
    return [mesh.get_array().ravel().tolist() for mesh in figure.axes[0].collections]


def test_a_panel_is_a_grid_with_each_fold_of_patients_together():
    figure = plots.splits(NEW_PATIENTS_NEXT_YEAR, YEAR, time=YEAR, groups=PATIENT)
    new, known = [[UNUSED, UNUSED, TEST]] * 2, [[TRAINING, TRAINING, UNUSED]] * 2
    assert grids(figure) == [new + known, known + new]
    assert (figure.get_supxlabel(), figure.get_supylabel()) == ("Time", "Group")


def test_a_horizon_shows_as_unused_rows():
    figure = plots.splits(NEW_PATIENTS_NEXT_YEAR, YEAR, time=YEAR, groups=PATIENT, horizon=1)
    assert grids(figure)[0][-1] == [TRAINING, UNUSED, UNUSED]
    figure = plots.splits(geval.OutOfSample(3), YEAR, time=YEAR, horizon=1)
    assert bands(figure) == [[TRAINING, UNUSED, TEST]]


def test_crossed_groups_are_a_grid_whatever_the_splitter():
    pairs = pd.MultiIndex.from_product([range(6), range(6)], names=["user", "item"]).to_frame()
    crossed = geval.CombinedCV([geval.GroupedKFold(2), geval.GroupedKFold(2)], random_state=0)
    figure = plots.splits(crossed, pairs, groups=pairs, max_splits=3)
    assert (
        grids(figure)[0] == np.kron([[TEST, UNUSED], [UNUSED, TRAINING]], np.ones((3, 3))).tolist()
    )
    assert len(grids(figure)) == 3
    assert "first 3" in figure.legends[0].get_title().get_text()
    figure = plots.splits(geval.GroupedKFold(2), pairs, groups=pairs, new="item")
    assert grids(figure)[0] == [[TEST] * 3 + [TRAINING] * 3] * 6
    assert (figure.get_supxlabel(), figure.get_supylabel()) == ("Item", "User")


def test_a_cell_on_both_sides_shows_in_the_callers_axes():
    _, ax = plt.subplots()
    twice = {"time": np.tile(YEAR, 2), "groups": np.tile(PATIENT, 2)}
    figure = plots.splits(KFold(2), np.zeros(24), **twice, layout="grid", ax=ax)
    assert grids(figure) == [[[BOTH] * 3] * 4]


def test_places_by_time_and_very_many_cells():
    rng = np.random.default_rng(0)
    links = {"time": rng.random(12_000), "coords": rng.random((20, 2)).repeat(600, axis=0)}
    cv = geval.CombinedCV([geval.OutOfSample(), geval.SpatialClusterKFold(2)], random_state=0)
    figure = plots.splits(cv, links["time"], **links)
    assert figure.get_supylabel() == "Place"
    assert len(figure.axes[0].collections[0].get_paths()) == 10_000


@pytest.mark.parametrize("outer", ["column", "strata"])
def test_inner_groups_are_arranged_within_the_outer_ones(outer):
    table = pd.DataFrame({"ward": np.arange(8) % 4, "hospital": list("ABABABAB")})
    links = {"groups": table, "new": "ward"}
    if outer == "strata":
        links = {"groups": table["ward"], "strata": table["hospital"]}
    figure = plots.splits(geval.WithinStrataKFold(2), table, **links)
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["A", "B"]
    for band in bands(figure):
        assert sorted([band[:2], band[2:4]]) == [[TRAINING] * 2, [TEST] * 2]
        assert sorted([band[4:6], band[6:]]) == [[TRAINING] * 2, [TEST] * 2]


def test_a_grid_needs_two_structures():
    with pytest.raises(ValueError, match="needs two structures"):
        plots.splits(KFold(2), YEAR, time=YEAR, layout="grid")
    with pytest.raises(ValueError, match="`layout`"):
        plots.splits(KFold(2), YEAR, layout="grids")


@pytest.mark.parametrize("sizes", [[30] * 8, [200, 2, 2, 3, 40, 30], [12] * 20])
@pytest.mark.parametrize("in_report", [False, True])
def test_long_names_of_groups_overprint_nothing(sizes, in_report):
    names = [f"Manchester Royal Infirmary, Ward {number}" for number in range(len(sizes))]
    table = pd.DataFrame({"site": np.repeat(names, sizes)})
    table[["x", "y"]] = np.random.default_rng(0).normal(size=(len(table), 2))
    if in_report:
        models = {"line": LinearRegression()}
        figure = geval.report(table, target="y", group="site", models=models).plot_splits()
    else:
        figure = plots.splits(geval.GroupedKFold(4), table, groups=table["site"])
    figure.draw_without_rendering()
    labels = [label for ax in figure.axes for label in ax.get_xticklabels()]
    boxes = [part.get_window_extent() for part in [*labels, *figure.axes]]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert min(ax.get_window_extent().height for ax in figure.axes) > 0.6 * figure.dpi
    shown = {label.get_text() for label in labels}
    assert len(shown) == len(sizes) or min(sizes) < 5
    assert any(text.endswith("Ward 0") for text in shown)
