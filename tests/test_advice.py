import numpy as np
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


@pytest.mark.parametrize(
    ("arguments", "code", "facts"),
    [
        (
            {"y": np.where(ROWS < 4, "ill", "well")},
            "rare_classes",
            {"classes": ["ill"], "n_rows": [4]},
        ),
        ({"y": np.where(ROWS < 54, "ill", "well")}, "one_class_dominates", {"share": 0.91}),
        ({"X": sparse.eye(600, 601, format="csr")}, "more_features_than_rows", {"n_features": 601}),
        ({"groups": ROWS % 8}, "few_units", {"n_units": 8}),
        ({"weights": np.where(ROWS < 3, 1000, 1)}, "dominant_weights", {}),
    ],
)
def test_each_risk_is_found_alone(arguments, code, facts):
    (finding,) = recommend(**arguments).findings
    assert finding.code == code
    assert facts.items() <= finding.facts.items()


@pytest.mark.parametrize(
    "arguments", [{}, {"y": y > 0}, {"groups": ROWS % 30}, {"time": ROWS}, {"weights": ROWS + 1}]
)
def test_sound_data_get_no_warning(arguments):
    assert recommend(**arguments).warnings == []
