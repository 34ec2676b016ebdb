"""A metric that compares rows means the same thing, however the rows fall into folds."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, LeavePGroupsOut
from sklearn.tree import DecisionTreeClassifier

from geval import Metric, confidence_interval, evaluate, score

BOTH = ["roc_auc", "roc_auc_within_groups"]


class Given(ClassifierMixin, BaseEstimator):
    """Its first feature is the log odds. It may add a shift that depends on its training rows."""

    def __init__(self, shift=0):
        self.shift = shift

    def fit(self, X, y):
        self.classes_, self.intercept_ = np.unique(y), self.shift * (np.mean(y) - 0.3)
        return self

    def predict_proba(self, X):
        return expit(np.outer(X[:, 0] + self.intercept_, [-1, 1]))

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def hospitals(n_hospitals, rng, size=100):
    """The true AUC is 0.83 over all patients, and 0.74 within a hospital."""
    hospital = np.arange(n_hospitals).repeat(size)
    severity = rng.normal(0, 1.5, n_hospitals)[hospital] + rng.normal(size=len(hospital))
    risk = expit(severity - rng.normal(0, 0.7, n_hospitals)[hospital] - 1)
    return severity[:, None], (rng.random(len(risk)) < risk) * 1, hospital


@pytest.mark.parametrize(("n_hospitals", "n_data_sets"), [(5, 80), (20, 20)])
def test_each_auc_aims_at_its_own_target(n_hospitals, n_data_sets):
    rng, found = np.random.default_rng(0), []
    for _ in range(n_data_sets):
        X, y, groups = hospitals(n_hospitals, rng)
        options = {"groups": groups, "metrics": BOTH, "repeats": 1, "random_state": 0}
        found.append(evaluate(LogisticRegression(), X, y, **options).scores)
    assert np.mean(found, axis=0) == pytest.approx([0.83, 0.74], abs=0.025)


@pytest.mark.parametrize("n_hospitals", [5, 20])
@pytest.mark.parametrize("cv", [None, LeaveOneGroupOut(), GroupKFold(2)])
def test_a_constant_model_gets_exactly_one_half(n_hospitals, cv):
    X, y, groups = hospitals(n_hospitals, np.random.default_rng(1), 40)
    result = evaluate(DummyClassifier(), X, y, groups=groups, cv=cv, metrics=BOTH, random_state=0)
    assert result.scores.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("cv", [None, LeaveOneGroupOut(), GroupKFold(3), LeavePGroupsOut(2)])
def test_the_aucs_count_the_pairs_across_and_within_groups(cv):
    X, y, groups = hospitals(6, np.random.default_rng(2), 30)
    ill, well = np.meshgrid(y.nonzero()[0], (1 - y).nonzero()[0])
    in_order, is_within = X[ill, 0] > X[well, 0], groups[ill] == groups[well]
    result = evaluate(Given(shift=9), X, y, groups=groups, cv=cv, metrics=BOTH, random_state=0)
    expected = [in_order[~is_within].mean(), in_order[is_within].mean()]
    assert result.scores.tolist() == pytest.approx(expected)
    assert [result.interval(name).estimate for name in BOTH] == pytest.approx(expected)
    inside = [roc_auc_score(y[groups == g], X[groups == g]) for g in range(6)]
    assert result.by("groups")["estimate"].tolist() == pytest.approx(inside, nan_ok=True)
    fixed = score(y, decision=X[:, 0], groups=groups, metrics=BOTH).scores
    assert fixed.tolist() == pytest.approx([in_order.mean(), expected[1]])


def test_aligning_keeps_the_ties_of_a_model_that_memorizes():
    X, y, groups = hospitals(8, np.random.default_rng(3), 30)
    options = {"groups": groups, "cv": LeaveOneGroupOut(), "metrics": "average_precision"}
    result = evaluate(DecisionTreeClassifier(), X, y, **options)
    held_out = result.predictions
    assert result.estimate == pytest.approx(
        average_precision_score(held_out["y_true"], held_out["proba_1"])
    )


def test_average_precision_of_a_rare_class_is_that_of_all_rows_together():
    rng = np.random.default_rng(4)
    y = (np.arange(500) % 25 == 0) * 1
    X, half = (rng.normal(size=500) + 1.3 * y)[:, None], np.arange(500) < 250
    expected = average_precision_score(y, X)
    own = Metric(
        lambda y, p: average_precision_score(y, p[:, 1]),
        name="own",
        response="proba",
        form="ranking",
    )
    result = evaluate(Given(shift=99), X, y, metrics=["average_precision", own], repeats=2)
    assert result.scores.tolist() == pytest.approx([expected, expected])
    assert result.by(half).loc[True, "estimate"] == pytest.approx(
        average_precision_score(y[half], X[half])
    )
    interval = confidence_interval(Given(), X, y, metric="average_precision")
    assert interval.estimate == pytest.approx(expected)


def test_the_folds_intercepts_do_not_distort_the_calibration_slope():
    rng, site = np.random.default_rng(5), np.arange(4).repeat(400)
    X = rng.normal(0, 0.5, size=(1600, 1))
    y = (rng.random(1600) < expit(np.array([1.9, 0.8, 0.5, 0])[site] * X[:, 0])) * (site < 3)
    options = {"groups": site, "cv": LeaveOneGroupOut(), "metrics": "calibration_slope"}
    unshifted = score(y, proba=expit(X[:, 0]), metrics="calibration_slope").estimate
    assert evaluate(Given(shift=9), X, y, **options).estimate == pytest.approx(unshifted)
    assert 0.5 < evaluate(LogisticRegression(), X, y, **options).estimate < 1.2
    assert evaluate(LogisticRegression(), X, y, aggregate="pooled", **options).estimate < 0.2


def test_the_auc_within_groups_needs_one_column_of_groups():
    X, y, groups = hospitals(6, np.random.default_rng(6), 30)
    options = {"decision": X[:, 0], "metrics": "roc_auc_within_groups"}
    with pytest.raises(ValueError, match="Pass `groups`"):
        score(y, **options)
    crossed = np.column_stack([groups, np.arange(180) % 7])
    with pytest.raises(ValueError, match="`new`"):
        score(y, groups=crossed, **options)
    chosen = score(y, groups=crossed, new=0, **options)
    assert chosen.estimate == score(y, groups=groups, **options).estimate
