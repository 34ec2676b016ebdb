"""`confidence_interval` and `compare`, as a user calls them."""

import numpy as np
import pandas as pd
import pytest
from finding_tools import warns_of
from joblib import parallel_config
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import ExtraTreeRegressor

from geval import GroupedKFold, Metric, compare, confidence_interval, evaluate
from geval.simulate import linear_signal

METHODS = ["holdout", "wald", "corrected_t", "conservative_z", "nested_cv"]
DATA = linear_signal(60, random_state=0)
X, Y = DATA.X, DATA.y


class Constant(RegressorMixin, BaseEstimator):
    def __init__(self, value=0.0):
        self.value = value

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), self.value)


class RefusesKnownGroups(Constant):
    """Its only feature is the group."""

    def fit(self, X, y):
        self.seen_ = set(X[:, 0])
        return self

    def predict(self, X):
        assert not self.seen_ & set(X[:, 0])
        return super().predict(X)


def interval(model=None, X=X, y=Y, **options):
    return confidence_interval(model or Constant(), X, y, **{"random_state": 0} | options)


def test_wald_for_a_fixed_model_is_the_textbook_interval():
    result = interval(method="wald", level=0.9, metric="mae")
    expected = stats.norm.interval(0.9, abs(Y).mean(), stats.sem(abs(Y)))
    assert (result.low, result.high) == pytest.approx(expected)
    assert "90% interval" in repr(result)


def test_wald_with_groups_uses_the_spread_of_the_groups_means():
    result = interval(method="wald", groups=np.repeat(list("abcdefghijkl"), 5))
    means = (Y**2).reshape(12, 5).mean(axis=1)
    assert result.high == pytest.approx(means.mean() + 1.959964 * stats.sem(means))
    assert "new groups" in result.covers


@pytest.mark.parametrize(
    ("method", "n_fits"), list(zip(METHODS, [1, 10, 25, 315, 150], strict=True))
)
def test_no_method_splits_a_group(method, n_fits):
    groups = np.arange(60) % 11
    result = interval(RefusesKnownGroups(), groups[:, None], method=method, groups=groups)
    assert (result.method, result.n_fits) == (method, n_fits)
    assert result.low < result.estimate < result.high


def test_groups_reach_a_search_inside_the_model_and_both_compared_models():
    groups = np.arange(60) % 12
    search = GridSearchCV(RefusesKnownGroups(), {}, cv=GroupedKFold(2), error_score="raise")
    result = compare(
        search, RefusesKnownGroups(9.0), groups[:, None], Y, groups=groups, random_state=0
    )
    assert result.high < 0


@pytest.mark.parametrize(
    ("options", "n_fits"),
    [
        ({}, 100),
        ({"groups": np.arange(60)}, 50),
        ({"groups": np.arange(60) % 4}, 4),
        ({"time": np.arange(60)}, 1 + 5),
        ({"time": np.arange(60), "groups": np.arange(60) % 6, "new": ["time", "groups"]}, 50 + 25),
        ({"coords": X[:, :2]}, 5),
        ({"strata": np.arange(60) % 3, "weights": 1 + abs(Y)}, 100),
        ({"cv": GroupedKFold(3), "groups": np.arange(60) % 12}, 3),
    ],
)
def test_auto_repeats_only_its_own_random_splits_and_can_be_replayed(options, n_fits):
    result = interval(**options)
    assert (result.method, result.n_fits) == ("unit_t", n_fits)
    assert result == interval(method="unit_t", **options)
    assert result.low < result.estimate < result.high


def test_auto_is_the_interval_of_an_evaluation_with_repeats():
    options = {"groups": np.arange(60) % 12, "random_state": 0}
    a, b = (evaluate(model, X, Y, **options) for model in (ExtraTreeRegressor(), Constant()))
    assert a.interval() == interval(ExtraTreeRegressor(), **options)
    assert a.compare(b) == compare(ExtraTreeRegressor(), Constant(), X, Y, **options)


def test_auto_can_be_symmetric():
    result = interval(skewed=False)
    assert not result.skewed
    assert result.high - result.estimate == pytest.approx(result.estimate - result.low)


def test_holdout_without_errors_gets_wilsons_interval():
    y = np.arange(60) % 2
    result = interval(GaussianNB(), X + 100 * y[:, None], y, method="holdout")
    expected = stats.binomtest(0, 20).proportion_ci(method="wilson")
    assert (result.low, result.high) == pytest.approx(expected)


def test_an_interval_without_width_comes_with_a_warning():
    with warns_of("no_width"):
        assert interval(y=np.zeros(60), method="wald").high == 0


def test_rmse_is_the_root_of_mse():
    mse, rmse = (interval(method="wald", metric=metric) for metric in ("mse", "rmse"))
    assert np.square([rmse.low, rmse.high]) == pytest.approx([mse.low, mse.high])


def test_accuracy_mirrors_the_error_rate():
    labels = pd.Series(np.where(Y > 0, "yes", "no"), index=np.arange(60)[::-1])
    frame, options = pd.DataFrame(X, index=labels.index), {"method": "wald", "skewed": True}
    error = interval(GaussianNB(), frame, labels, **options)
    accuracy = interval(GaussianNB(), frame, labels, metric="accuracy", **options)
    assert (accuracy.low, accuracy.high) == pytest.approx((1 - error.high, 1 - error.low))


def test_probabilities_reach_the_metric():
    result = interval(DummyClassifier(), y=np.arange(60) % 3, method="wald", metric="log_loss")
    assert result.estimate == pytest.approx(np.log(3), abs=0.05)


def test_auc_gets_both_classes_in_every_test_set_and_stays_below_one():
    y = np.quantile(Y, 0.8) < Y
    result = interval(GaussianNB(), y=y, method="corrected_t", metric="roc_auc")
    assert 0.5 < result.estimate < result.high <= 1


def test_a_score_on_small_test_sets_comes_with_a_warning():
    with warns_of("small_test_sets", n_test=6):
        result = interval(metric="r2", method="conservative_z")
    assert (result.method, result.skewed, len(result.warnings)) == ("conservative_z", False, 1)


def test_a_class_that_training_misses_is_named():
    with warns_of("class_not_trained", classes=["c"]):
        interval(DummyClassifier(), y=["c"] + ["a", "b"] * 29 + ["a"], method="wald")


def test_workers_change_no_number():
    with parallel_config("threading"):
        one, two = (interval(ExtraTreeRegressor(), method="corrected_t", n_jobs=n) for n in (1, 2))
    assert one == two != interval(ExtraTreeRegressor(), method="corrected_t", random_state=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "nested"}, "Did you mean 'nested_cv'"),
        ({"level": 95}, "level=95.*0.95"),
        ({"metric": ["mse", "mae"]}, "one at a time"),
        ({"metric": "r2", "method": "wald"}, "'r2' has none. Use method='conservative_z'"),
        ({"metric": "r2", "skewed": True, "method": "corrected_t"}, "Leave `skewed` out"),
        ({"metric": Metric(np.dot, name="m", row_losses=np.dot)}, "one number for each row"),
        ({"X": X[:9], "y": Y[:9], "method": "wald"}, "at least 10 rows, but `X` has 9"),
        ({"groups": np.arange(60) % 4, "method": "wald"}, "`groups` has 4.*method='auto'"),
        ({"groups": np.arange(60) % 2}, "at least 3 independent units.*too few groups"),
        ({"time": np.arange(60), "method": "wald"}, "cannot allow for time.*method='auto'"),
        ({"cv": 3, "method": "wald"}, "takes no `cv`"),
        ({"groups": [1, 2]}, "`groups` has 2 rows"),
        ({"n_jobs": 0}, "n_jobs=0"),
        (
            {"model": Constant(np.nan), "method": "nested_cv"},
            "a fit of `model` to 48 of the 60 rows",
        ),
        (
            {
                "model": GaussianNB(),
                "y": Y.max() == Y,
                "metric": "roc_auc",
                "method": "corrected_t",
            },
            "is undefined",
        ),
    ],
)
def test_bad_input_names_the_way_out(options, message):
    with pytest.raises(ValueError, match=message):
        interval(**options)


@pytest.mark.parametrize("method", ["auto", "corrected_t", "5x2cv"])
def test_compare_is_antisymmetric_and_its_interval_matches_its_p_value(method):
    a, b, options = LinearRegression(), DummyRegressor(), {"method": method, "random_state": 0}
    result = compare(a, b, X, Y, **options)
    swapped = compare(b, a, X, Y, level=1 - result.p_value, **options)
    assert result.difference == pytest.approx(-swapped.difference)
    assert result.difference < 0
    assert swapped.low == pytest.approx(0, abs=1e-6)


def test_compare_pairs_the_losses_of_the_same_splits():
    difference = compare(
        Constant(0), Constant(1), X, Y, method="corrected_t", random_state=0
    ).difference
    a, b = (interval(Constant(value), method="corrected_t").estimate for value in (0, 1))
    assert difference == pytest.approx(a - b)


def test_a_learner_does_not_differ_from_itself():
    with warns_of("no_width"):
        result = compare(ExtraTreeRegressor(), ExtraTreeRegressor(), X, Y, method="5x2cv")
    assert (result.difference, result.p_value) == (0, 1)


@pytest.mark.parametrize(
    ("model_b", "options", "message"),
    [
        (GaussianNB(), {}, "two classifiers, or two regressors"),
        (Constant(), {"method": "wald"}, "'corrected_t', '5x2cv'"),
        (Constant(np.inf), {}, "failed in .*`model_b`"),
    ],
)
def test_compare_refuses_bad_input(model_b, options, message):
    with pytest.raises(ValueError, match=message):
        compare(Constant(), model_b, X, Y, **options)
