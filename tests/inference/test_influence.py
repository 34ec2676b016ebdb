"""Influence values, against derivatives and slow versions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import median_absolute_error, precision_score, roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, ShuffleSplit

from geval import Metric, evaluate, score
from geval.metrics import NAMED, Sample, average, on_rows

rng = np.random.default_rng(0)
N = 60
X, WEIGHTS, GROUPS = rng.normal(size=(N, 2)), rng.uniform(1, 3, N), rng.integers(9, size=N)
Y = X[:, 0] + rng.normal(size=N)
TWO, THREE = (Y > 0).astype(int), np.digitize(Y, [-0.7, 0.7])
OF_CLASSES = ["balanced_accuracy", "f1_macro", "brier", "roc_auc", "average_precision"]
OF_AN_EVENT = ["sensitivity", "specificity", "precision", "f1"]
OF_CLASSES += ["calibration_slope", "calibration_intercept", "mcc", *OF_AN_EVENT]


@pytest.mark.parametrize(
    ("name", "truth"),
    [
        *((name, y) for name in ("mse", "rmse", "r2") for y in (Y, np.column_stack([Y, Y**2]))),
        *((name, y) for name in OF_CLASSES for y in (TWO, THREE)),
    ],
)
def test_deviations_are_derivatives_by_the_weights(name, truth):
    metric, classes, predicted = NAMED[name], None, truth + np.sin(7 * truth)
    if name in OF_CLASSES:
        classes, model = np.unique(truth), LogisticRegression().fit(X.round(), truth)  # with ties
        predicted = (model.predict_proba if metric.response == "proba" else model.predict)(
            X.round()
        )
    sample = Sample(truth, predicted, WEIGHTS, np.arange(N))
    metric = replace(metric, classes=classes, positive=0 if name in OF_AN_EVENT else None)
    views = (sample._replace(truth=t, predicted=p) for t, p in metric.views(truth, predicted))
    found = average(on_rows(metric.rests_on, metric.formula, view) for view in views)

    def tilted(step):
        weights = WEIGHTS * np.exp(step * X[:, 1])
        return metric(truth, predicted, sample_weight=weights, labels=classes)

    assert found.score == pytest.approx(tilted(0))
    assert found.deviations @ X[:, 1] == pytest.approx((tilted(1e-4) - tilted(-1e-4)) / 2e-4, 1e-4)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(4, 12))
def test_the_auc_of_clusters_equals_a_sum_over_all_pairs(seed, n_groups):
    rng = np.random.default_rng(seed)
    groups, values = rng.integers(n_groups, size=N), (Y + rng.normal(size=N)).round()
    ones, zeros = np.meshgrid(TWO.nonzero()[0], (1 - TWO).nonzero()[0])
    in_order = (1 + np.sign(values[ones] - values[zeros])) / 2
    variance = 0
    for group in set(groups):
        has_it = (groups[ones] == group) | (groups[zeros] == group)
        variance += ((in_order - in_order.mean()) * has_it).mean() ** 2 / (1 - has_it.mean())
    found = score(TWO, decision=values, groups=groups).interval("roc_auc")
    assert found.standard_error == pytest.approx(variance**0.5)


def own_mse(y_true, y_pred, sample_weight=None):
    return np.average((y_true - y_pred) ** 2, weights=sample_weight)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"groups": GROUPS, "cv": 3, "aggregate": "mean"},
        {"strata": GROUPS % 2, "weights": WEIGHTS, "population_size": 130},
        {"groups": np.column_stack([GROUPS, np.arange(N) % 7]), "cv": 2},
        {"time": np.arange(N), "cv": 2},
    ],
)
def test_half_samples_are_exact_for_a_users_own_mean(options):
    metrics = ["mse", own_mse]
    result = evaluate(LinearRegression(), X, Y, metrics=metrics, random_state=0, **options)
    named, own = result.interval("mse"), result.interval("own_mse")
    assert (own.estimate, own.standard_error) == pytest.approx(
        (named.estimate, named.standard_error)
    )


def test_many_units_are_dealt_into_batches():
    y = np.random.default_rng(1).normal(size=5000)
    named, own = (score(y, 0 * y).interval(metric) for metric in ("mse", own_mse))
    assert own.standard_error == pytest.approx(named.standard_error, rel=0.2)
    assert (own.n_units, round(own.degrees_of_freedom)) == (5000, 126)


def test_a_median_is_covered():
    def median_error(y_true, y_pred):
        return np.median(abs(y_true - y_pred))

    assert median_error(Y, 0 * Y) == median_absolute_error(Y, 0 * Y)
    samples = np.random.default_rng(2).normal(size=(200, 60))
    found = [score(y, 0 * y, metrics=median_error).interval() for y in samples]
    assert 0.9 <= np.mean([one.low < 0.6745 < one.high for one in found]) <= 0.99


def test_halves_that_lack_a_class_do_no_harm():
    def recall(y_true, y_pred):
        return (y_pred[y_true == 1] == 1).sum() / int((y_true == 1).sum())

    truth, predicted = np.arange(40) < 5, np.arange(40) % 2 == 0
    found = score(truth, predicted, metrics=recall).interval()
    assert found.standard_error == pytest.approx((0.6 * 0.4 / 5) ** 0.5, rel=0.4)
    assert score(truth, predicted).interval(precision_score).estimate == 3 / 20


@pytest.mark.parametrize("truth", [TWO, THREE])
@pytest.mark.parametrize(
    "options",
    [
        {"groups": GROUPS, "cv": LeaveOneGroupOut(), "weights": WEIGHTS},
        {"cv": ShuffleSplit(3, test_size=0.4), "aggregate": "mean"},
    ],
)
def test_the_interval_is_around_the_evaluations_own_score(truth, options):
    own = Metric(
        lambda y, p: roc_auc_score(y, p[:, 1]), name="own", response="proba", form="ranking"
    )
    metrics = [*OF_CLASSES, *([] if "groups" in options else ["h_f1_micro"])]
    metrics += [own] if truth is TWO and "cv" in options and "groups" not in options else []
    result = evaluate(
        LogisticRegression(), X, truth, metrics=metrics, positive=0, random_state=0, **options
    )
    for name, value in result.scores.items():
        found = result.interval(name)
        assert found.low < found.estimate == pytest.approx(value)
        assert found.high > value


def test_the_mean_of_folds_counts_the_differences_between_them():
    groups = np.arange(N) % 6
    pooled, mean = (
        evaluate(LinearRegression(), X, Y, groups=groups, cv=LeaveOneGroupOut(), aggregate=how)
        for how in ("pooled", "mean")
    )
    assert mean.interval().standard_error == pytest.approx(pooled.interval().standard_error)
