"""Valid but awkward models, targets and indexes."""

import numpy as np
import pandas as pd
import pytest
from finding_tools import warns_of
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LassoCV, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold, LeavePOut
from sklearn.multioutput import RegressorChain
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor

import geval
from geval.learners import TopDownClassifier

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3))
y = X[:, 0] + RNG.normal(size=40) / 10
GROUPS = np.arange(40) // 4
GROUPED = {"groups": GROUPS, "cv": geval.GroupedKFold(2, random_state=0)}


def test_a_seed_leaves_the_members_of_an_ensemble_different():
    ensemble = VotingRegressor([(f"tree_{i}", ExtraTreeRegressor()) for i in range(10)])
    predicted = geval.evaluate(ensemble, X, y, cv=KFold(2), random_state=0).predictions["y_pred"]
    assert np.isclose(predicted.to_numpy()[:, None], y).any(axis=1).mean() < 0.5


@pytest.mark.parametrize(
    ("inner", "structure"),
    [(geval.GroupedKFold(2), GROUPED), (KFold(2, shuffle=True), {"cv": KFold(2)})],
)
def test_a_seed_reaches_a_splitter_inside_the_model(inner, structure):
    model = LassoCV(cv=inner)
    estimates = {
        geval.evaluate(model, X, y + X[::-1, 1], **structure, random_state=0).estimate
        for _ in range(4)
    }
    assert len(estimates) == 1


def test_times_without_an_index_pair_with_a_shuffled_frame_by_position():
    frame = pd.DataFrame(X, index=RNG.permutation(40))
    expected = geval.evaluate(Ridge(), X, y, time=GROUPS).estimate
    assert geval.evaluate(Ridge(), frame, y, time=GROUPS).estimate == pytest.approx(expected)


def test_an_index_with_swapped_levels_in_another_order_is_refused():
    index = pd.MultiIndex.from_product([range(10), list("abcd")], names=["id", "visit"])
    frame, target = pd.DataFrame(X, index=index), pd.Series(y, index=index)
    with pytest.raises(ValueError, match="in another order"):
        geval.evaluate(Ridge(), frame, target.unstack().unstack())
    assert geval.evaluate(Ridge(), frame, target.swaplevel(), cv=KFold(2)).estimate < 0.1


def test_ridge_cv_keeps_its_loss_where_an_inner_fold_has_one_row():
    groups = np.repeat(np.arange(6), [12, 12, 13, 1, 1, 1])
    model = RidgeCV(alphas=[1e4, 1e-3])
    assert geval.evaluate(model, X, y, groups=groups, cv=6).estimate < 0.1


def test_a_chain_without_cv_stays_without():
    model, targets = RegressorChain(DecisionTreeRegressor(random_state=0)), X[:, :2] + X[::-1, 1:]
    splits = list(GROUPED["cv"].split(X, groups=GROUPS))
    expected = geval.evaluate(model, X, targets, cv=splits).estimate
    assert geval.evaluate(model, X, targets, **GROUPED).estimate == expected


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (RidgeCV(alpha_per_target=True), y),
        (GridSearchCV(Pipeline([("last", Ridge())]), {"last": [RidgeCV()]}, cv=2), y),
        (
            TopDownClassifier(GridSearchCV(DummyClassifier(), {}, cv=2)),
            ["a.x", "a.y", "b", "b"] * 10,
        ),
    ],
)
def test_a_cv_that_the_structure_cannot_reach_is_a_warning(model, target):
    with warns_of("inner_structure_ignored", keywords=["groups"]):
        geval.evaluate(model, X, target, **GROUPED)


def test_a_grouped_search_inside_a_learner_that_selects_rows_is_refused():
    model = TopDownClassifier(GridSearchCV(DummyClassifier(), {}, cv=geval.GroupedKFold(2)))
    with pytest.raises(ValueError, match=r"TopDownClassifier.*GridSearchCV around it"):
        geval.evaluate(model, X, ["a.x", "a.y", "b", "b"] * 10, **GROUPED)


@pytest.mark.parametrize(
    "paths",
    [
        pd.DataFrame([["a", "x"], ["a", "y"], ["b", None], ["b", ""]] * 10),
        pd.DataFrame([[1, 1], [1, 2], [2, None], [2, None]] * 10),
        [["a", "x"], ["a", "y"], ["b"], ["b"]] * 10,
    ],
)
def test_every_form_of_a_short_path_is_one_class(paths):
    model, feature = TopDownClassifier(DecisionTreeClassifier()), np.tile([0, 1, 2, 2], 10)[:, None]
    names = ["accuracy", "f1_macro", "h_f1_micro"]
    assert (
        geval.evaluate(model, feature, paths, cv=KFold(2), metrics=names).scores.tolist() == [1] * 3
    )


def test_truth_values_held_as_objects():
    target = pd.Series([True, False] * 20 + [None]).dropna()
    assert geval.evaluate(DummyClassifier(), X, target, cv=2).estimate == 0.5


def test_leaving_pairs_out_counts_every_row_alike():
    always_zero = DummyRegressor(strategy="constant", constant=0)
    for target in np.eye(6):
        result = geval.evaluate(always_zero, X[:6], target, cv=LeavePOut(2))
        assert result.estimate == pytest.approx(1 / 6)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (lambda y_true, y_pred: y_true == y_pred, "Make it return one"),
        ("mse", "needs numbers, but `y` holds text"),
    ],
)
def test_a_metric_that_cannot_work_is_refused(metric, message):
    with pytest.raises((ValueError, TypeError), match=message):
        geval.evaluate(DummyClassifier(), X, list("ab") * 20, cv=KFold(2), metrics=metric)


def test_row_losses_of_probabilities_need_no_labels():
    def losses(y_true, y_pred):
        return (y_pred[:, 1] - y_true) ** 2

    own = geval.Metric(
        lambda *both: losses(*both).mean(), name="own", response="proba", row_losses=losses
    )
    folds = geval.evaluate(DummyClassifier(), X, y > 0, cv=KFold(2), metrics=[own, "brier"]).folds
    np.testing.assert_allclose(folds["own"], folds["brier"])
    own_error, brier = (
        geval.bootstrap_error(
            DummyClassifier(), X, y > 0, n_repeats=5, metric=metric, random_state=0
        )
        for metric in (own, "brier")
    )
    assert own_error.point632 == pytest.approx(brier.point632)
