"""Structure picks the scheme, reaches nested splitters, and is never dropped in silence."""

import numpy as np
import pytest
import sklearn
from finding_tools import warns_of
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import StackingRegressor
from sklearn.linear_model import LassoCV, Ridge, RidgeCV
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    TimeSeriesSplit,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import geval

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

GROUPS = np.repeat(np.arange(12), 5)
X = np.column_stack([GROUPS, np.random.default_rng(0).normal(size=60)])
y = X @ [0.3, 1] + np.random.default_rng(1).normal(size=60)
OUTER = geval.GroupedKFold(3, random_state=0)


class RefusesKnownGroups(RegressorMixin, BaseEstimator):
    """Fails if it is tested on a group that it was fitted to. The first feature is the group."""

    def __init__(self, shift=0):
        self.shift = shift

    def fit(self, X, y):
        self.groups_ = set(X[:, 0])
        return self

    def predict(self, X):
        if self.groups_ & set(X[:, 0]):
            raise RuntimeError("a group crossed a split")
        return X[:, 1] + self.shift


def search(cv, model=None, grid=None):
    model, grid = model or RefusesKnownGroups(), grid or {"shift": [0, 1]}
    return GridSearchCV(model, grid, cv=cv, error_score="raise")


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        search(geval.GroupedKFold(3)),
        search(GroupKFold(3)),
        search(LeaveOneGroupOut()),
        search(3),
        search(None),
        make_pipeline(FunctionTransformer(), search(geval.GroupedKFold(3))),
        search(GroupKFold(2), search(GroupKFold(2)), {"refit": [True]}),
        StackingRegressor([("strict", RefusesKnownGroups())]),
    ],
)
def test_no_group_crosses_an_inner_split(model, routing):
    with sklearn.config_context(enable_metadata_routing=routing):
        result = geval.evaluate(model, X, y, cv=OUTER, groups=GROUPS)
        assert sklearn.get_config()["enable_metadata_routing"] == routing
    assert len(result.predictions) == 60


def test_an_inner_splitter_that_ignores_groups_leaks_and_is_reported():
    shuffled = KFold(3, shuffle=True, random_state=0)
    with pytest.raises(RuntimeError, match="a group crossed"):
        geval.evaluate(search(shuffled), X, y, cv=OUTER, groups=GROUPS)
    with warns_of("inner_structure_ignored", keywords=["groups"]):
        geval.evaluate(RidgeCV(cv=shuffled), X, y, cv=OUTER, groups=GROUPS)


def test_lasso_cv_is_tuned_on_the_training_rows_groups():
    result = geval.evaluate(LassoCV(cv=GroupKFold(2)), X, y, cv=OUTER, groups=GROUPS)
    for fold, (train, test) in enumerate(OUTER.split(X, groups=GROUPS)):
        inner = list(GroupKFold(2).split(train, groups=GROUPS[train]))
        by_hand = LassoCV(cv=inner).fit(X[train], y[train]).predict(X[test])
        np.testing.assert_allclose(result.predictions.query(f"fold == {fold}")["y_pred"], by_hand)


def test_an_integer_cv_shuffles_rows_that_are_sorted_by_cluster():
    result = geval.evaluate(Ridge(), X, y, cv=5, random_state=0)
    first = result.predictions.query("repeat == 0 and fold == 0")["row"]
    assert result.folds["fold"].nunique() == 5
    assert len(set(GROUPS[first])) > 5


def test_an_integer_cv_counts_the_folds_of_the_scheme_for_the_structure():
    result = geval.evaluate(RefusesKnownGroups(), X, y, cv=4, groups=GROUPS)
    assert (type(result.cv), result.cv.n_splits) == (geval.GroupedKFold, 4)
    assert result.future == "new groups"


@pytest.mark.parametrize(
    ("cv", "structure"),
    [
        (KFold(3), {"groups": GROUPS}),
        (list(KFold(7).split(X)), {"groups": GROUPS}),
        (geval.OutOfSample(3), {"groups": GROUPS, "time": GROUPS}),
        (OUTER, {"time": GROUPS, "groups": GROUPS}),
        (TimeSeriesSplit(3), {"time": -GROUPS}),
        (KFold(3), {"coords": X}),
        (geval.SpatialClusterKFold(3), {"prediction_points": X, "coords": X}),
    ],
)
def test_ignored_structure_is_a_warning(cv, structure):
    with warns_of("structure_ignored", keyword=next(iter(structure))):
        result = geval.evaluate(Ridge(), X, y, cv=cv, **structure)
    assert result.findings[0].code == "structure_ignored"


@pytest.mark.parametrize(
    ("cv", "structure"),
    [
        (GroupKFold(3), {"groups": GROUPS}),
        (list(OUTER.split(X, groups=GROUPS)), {"groups": GROUPS}),
        (TimeSeriesSplit(3), {"time": GROUPS}),
        (OUTER, {"groups": GROUPS, "coords": X}),
        (KFold(3), {"groups": np.arange(60)}),
    ],
)
def test_respected_structure_is_no_warning(cv, structure):
    found = geval.evaluate(Ridge(), X, y, cv=cv, **structure).findings
    assert {finding.code for finding in found} <= {"few_units"}


def test_splits_that_test_on_training_rows_are_a_warning():
    with warns_of("tested_on_training_rows"):
        geval.evaluate(Ridge(), X, y, cv=[(np.arange(40), np.arange(30, 60))])
