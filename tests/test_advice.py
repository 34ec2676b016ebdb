import numpy as np
import pandas as pd
import pytest
from notebook_tools import NOTEBOOKS, read_notebook
from scipy import sparse
from sklearn.dummy import DummyClassifier, DummyRegressor

import geval

RNG = np.random.default_rng(0)
X, y = RNG.normal(size=(12_000, 2)), RNG.normal(size=12_000)
ROWS = np.arange(600)
TITLES = [
    read_notebook(p.stem).cells[0].source.splitlines()[0][2:] for p in NOTEBOOKS.glob("*.ipynb")
]


def recommend(n=600, y=y, X=X, **structure):
    return geval.recommend(X[:n], y[:n], **structure)


@pytest.mark.parametrize(
    ("arguments", "scheme", "n_splits", "future"),
    [
        ({}, "KFold", 10, "new rows"),
        ({"n": 12_000}, "KFold", 5, "new rows"),
        ({"n": 199}, "RepeatedKFold", 100, "new rows"),
        ({"n": 6}, "KFold", 6, "new rows"),
        ({"y": y > 0}, "StratifiedKFold", 10, "new rows"),
        ({"y": y > 2.9, "n": 12_000}, "RepeatedStratifiedKFold", 50, "new rows"),
        ({"y": (y > 0) * 1, "classification": False}, "KFold", 10, "new rows"),
        ({"weights": 1 + ROWS % 2}, "KFold", 10, "the population"),
        ({"weights": 1 + ROWS % 2, "groups": ROWS % 60}, "GroupedKFold", 5, "new groups"),
        ({"groups": ROWS % 60}, "GroupedKFold", 5, "new groups"),
        ({"groups": ROWS % 12}, "GroupedKFold", 50, "new groups"),
        ({"groups": ROWS % 3}, "GroupedKFold", 3, "new groups"),
        (
            {"time": ROWS % 3, "groups": ROWS % 7, "coords": X[:600]},
            "OutOfSample",
            1,
            "next period",
        ),
        ({"coords": X[:600], "prediction_points": X[600:700]}, "KNNDM", 10, "prediction points"),
        ({"coords": X[:600]}, "SpatialClusterKFold", 5, "new region"),
        ({"coords": X[:600], "groups": ROWS % 5}, "GroupedKFold", 5, "new region"),
    ],
)
def test_the_structure_picks_the_scheme(arguments, scheme, n_splits, future):
    advice = recommend(**arguments)
    assert (type(advice.cv).__name__, advice.cv.get_n_splits()) == (scheme, n_splits)
    assert future in advice.future
    assert future in repr(advice)
    for note in advice.reasons + advice.warnings:
        assert any(f'"{title}"' in note for title in TITLES)


@pytest.mark.parametrize(("model", "target"), [(DummyRegressor(), y), (DummyClassifier(), y > 0)])
@pytest.mark.parametrize("structure", [{}, {"groups": ROWS % 12}, {"time": ROWS}])
def test_evaluate_follows_the_recommendation(model, target, structure):
    advice = recommend(y=target, random_state=3, **structure)
    result = geval.evaluate(model, X[:600], target[:600], random_state=3, **structure)
    assert repr(result.cv) == repr(advice.cv)
    assert (result.reasons, result.warnings) == (advice.reasons, advice.warnings)


COPIES = np.r_[0:597, 0:3]
BUDGET = pd.DataFrame({"x": y[:600], "budget": ROWS % 30 * 1.5, "one": 1})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.where(ROWS < 4, "ill", "well")}, "only 4 of 600 rows have the label 'ill'."),
        ({"y": np.where(ROWS < 54, "ill", "well")}, "'well' has an error rate of 0.09"),
        ({"X": sparse.eye(600, 601, format="csr")}, "More features than rows: 601 against 600"),
        ({"groups": ROWS % 8}, "Few groups: there are 8"),
        ({"X": X[COPIES], "y": y[COPIES]}, "Duplicate rows: 3 of 600"),
        ({"X": sparse.csr_array(X[COPIES]), "y": y[COPIES]}, "Duplicate rows: 3 of 600"),
        ({"X": BUDGET, "groups": ROWS % 30}, "constant within groups: 'budget'."),
        ({"n": 80, "time": ROWS[:80]}, "Few rows in the last period: 10"),
        ({"weights": np.where(ROWS < 3, 1000, 1)}, "A few `weights` dominate"),
    ],
)
def test_each_risk_is_found_alone(arguments, message):
    (warning,) = recommend(**arguments).warnings
    assert message in warning


def test_features_that_name_a_group_are_no_risk_if_no_group_will_be_new():
    assert recommend(X=BUDGET, groups=ROWS % 30, new="rows").warnings == []
    assert len(recommend(X=BUDGET, groups=ROWS % 30, new="groups").warnings) == 1


@pytest.mark.parametrize(
    "arguments", [{}, {"y": y > 0}, {"groups": ROWS % 30}, {"time": ROWS}, {"weights": ROWS + 1}]
)
def test_sound_data_get_no_warning(arguments):
    assert recommend(**arguments).warnings == []
