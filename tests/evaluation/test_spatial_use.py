"""The spatial splitters as a user meets them, in geval and in plain scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from finding_tools import warns_of
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_validate

import geval

data = geval.simulate.spatial(30, sampling="clustered", random_state=0)
X, y, coords = data.X, data.y, data.coords
GRID = data.map[["east", "north"]][::37]
SPLITTERS = [
    geval.SpatialBlockKFold(20, n_splits=3, buffer=5, random_state=0),
    geval.SpatialClusterKFold(3, random_state=0),
    geval.BufferedLeaveOneOut(10),
    geval.KNNDM(GRID, n_splits=3, random_state=0),
]


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
def test_scikit_learn_and_evaluate_agree(cv, routing):
    options = {"cv": cv, "scoring": "neg_mean_squared_error"}
    passed = {"params": {"groups": coords}} if routing else {"groups": coords}
    with config_context(enable_metadata_routing=routing):
        ours = geval.evaluate(Ridge(), X, y, cv=cv, coords=pd.DataFrame(coords), aggregate="mean")
        theirs = cross_validate(Ridge(), X, y, **options, **passed)["test_score"]
        search = clone(GridSearchCV(Ridge(), {"alpha": [1]}, **options)).fit(X, y, groups=coords)
    assert ours.folds["mse"].to_numpy() == pytest.approx(-theirs)
    assert ours.estimate == pytest.approx(-search.best_score_)


def test_coordinates_reach_a_splitter_inside_the_model():
    inner, outer = geval.SpatialClusterKFold(2, random_state=0), SPLITTERS[1]
    search = GridSearchCV(Ridge(), {"alpha": [0.1, 10]}, cv=inner)
    result = geval.evaluate(search, X, y, cv=outer, coords=coords)
    expected = [
        search.fit(X[train], y[train], groups=coords[train]).predict(X[test])
        for train, test in outer.split(X, groups=coords)
    ]
    assert result.predictions["y_pred"].to_numpy() == pytest.approx(np.concatenate(expected))


@pytest.mark.parametrize(
    ("structure", "scheme", "future"),
    [
        ({}, geval.SpatialClusterKFold, "a new region"),
        ({"prediction_points": GRID}, geval.KNNDM, "the given prediction points"),
        ({"groups": coords[:, 0] // 25}, geval.GroupedKFold, "a new region"),
    ],
)
def test_the_default_follows_the_future(structure, scheme, future):
    advice = geval.recommend(X, y, coords=coords, **structure)
    result = geval.evaluate(Ridge(), X, y, coords=coords, **structure)
    assert type(advice.cv) is type(result.cv) is scheme
    assert advice.future == result.future == future


def test_default_regions_wrap_round_the_globe():
    places = np.repeat([[179.99, 0], [-179.99, 0], [0, 0]], 10, axis=0)
    result = geval.evaluate(Ridge(), X, y, coords=places, lonlat=True, cv=2)
    assert sorted(result.folds["n_test"]) == [10, 20]
    assert result.predictions["fold"].sort_index()[:20].nunique() == 1


def test_coordinates_are_never_silently_dropped_or_misread():
    with warns_of("structure_ignored", keyword="coords"):
        geval.evaluate(Ridge(), X, y, cv=KFold(), coords=coords)
    with pytest.raises(ValueError, match="Pass `coords="):
        geval.evaluate(Ridge(), X, y, cv=SPLITTERS[0])
    with pytest.raises(ValueError, match="takes the coordinates as planar"):
        geval.evaluate(Ridge(), X, y, cv=SPLITTERS[0], coords=coords / 2, lonlat=True)
    with pytest.raises(ValueError, match="latitude lies between"):
        geval.evaluate(Ridge(), X, y, coords=coords + 50, lonlat=True)
    with pytest.raises(ValueError, match="buffer=500 leaves no training rows"):
        geval.evaluate(Ridge(), X, y, cv=geval.SpatialClusterKFold(buffer=500), coords=coords)


def test_prediction_points_that_are_swapped_or_out_of_reach_are_noticed():
    named = pd.DataFrame(coords, columns=["east", "north"])
    with pytest.raises(ValueError, match="prediction_points"):
        geval.evaluate(Ridge(), X, y, coords=named, prediction_points=GRID[["north", "east"]])
    with warns_of("points_out_of_reach"):
        result = geval.evaluate(Ridge(), X, y, cv=3, coords=named, prediction_points=GRID + 500)
    assert "points_out_of_reach" in [finding.code for finding in result.findings]
