"""The public forests, against scikit-learn's trees and on awkward input."""

import multiprocessing
import os
import pickle
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from geval.learners import ForestClassifier, ForestRegressor, _tree_ensemble

FORESTS = [ForestRegressor, ForestClassifier]
ONE_TREE = {"n_estimators": 1, "max_features": None, "bootstrap": False, "max_samples": None}


def make_data(n, p, n_classes=0, seed=0):
    rng = np.random.default_rng(seed)
    # scikit-learn's trees round features to 32 bits.
    X = rng.normal(size=(n, p)).astype(np.float32).astype(float)
    y = X.sum(axis=1) + rng.normal(size=n)
    return X, y.argsort().argsort() * n_classes // n if n_classes else y


def output(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@parametrize_with_checks([ForestRegressor(10), ForestClassifier(10)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("min_samples_split", [2, 6, 40])
@pytest.mark.parametrize("decimals", [None, 1])
def test_one_regression_tree_is_scikit_learns_on_the_training_rows(min_samples_split, decimals):
    X, y = make_data(400, 4)
    X = X if decimals is None else X.round(decimals)
    ours = ForestRegressor(**ONE_TREE, min_samples_split=min_samples_split, random_state=0)
    theirs = DecisionTreeRegressor(min_samples_split=min_samples_split, random_state=0)
    assert_allclose(ours.fit(X, y).predict(X), theirs.fit(X, y).predict(X), atol=1e-12)


@pytest.mark.parametrize("n", [1, 2, 63, 64, 65, 300])
@pytest.mark.parametrize("n_classes", [0, 2, 3, 5])
@pytest.mark.parametrize("bootstrap", [False, True])
def test_sorting_from_ranks_grows_the_same_trees(monkeypatch, n, n_classes, bootstrap):
    X, y = make_data(n, 9, n_classes)
    X[:, ::2] = X[:, ::2].round()  # ties
    X_new, _ = make_data(50, 9, seed=1)
    forest = ForestClassifier if n_classes else ForestRegressor
    model = forest(20, bootstrap=bootstrap, min_samples_split=2, random_state=0)
    outputs = []
    for by_ranks in (False, True):
        monkeypatch.setattr(_tree_ensemble, "ranks_pay", Mock(return_value=by_ranks))
        outputs.append(output(model.fit(X, y), X_new))
    assert_array_equal(*outputs)


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=8))
@example([-0.0, 0.0, -5e-324, 5e-324, -np.inf, np.inf])
def test_the_integers_that_prediction_compares_keep_the_order_of_the_floats(values):
    floats = np.array(values)
    integers = _tree_ensemble._as_ordered_integers(floats)
    assert_array_equal(integers[:, None] > integers, floats[:, None] > floats)


@pytest.mark.parametrize("forest", FORESTS)
def test_a_tree_may_be_as_deep_as_the_data_are_long(forest):
    X, y = np.arange(2000)[:, None], np.arange(2000) % 2
    assert_array_equal(forest(**ONE_TREE, min_samples_split=2).fit(X, y).predict(X), y)


@pytest.mark.parametrize("n_classes", [2, 3, 5])
@pytest.mark.parametrize("min_samples_split", [2, 150])
def test_one_classification_tree_is_scikit_learns_on_the_training_rows(
    n_classes, min_samples_split
):
    # Gini gains often tie in nodes of middling size, where each library has its own rule.
    X, y = make_data(1000, 4, n_classes)
    ours = ForestClassifier(**ONE_TREE, min_samples_split=min_samples_split, random_state=0)
    theirs = DecisionTreeClassifier(min_samples_split=min_samples_split, random_state=0)
    assert_allclose(output(ours.fit(X, y), X), output(theirs.fit(X, y), X))


@pytest.mark.parametrize("n_classes", [0, 2, 3, 5])
def test_one_tree_on_one_feature_is_scikit_learns_on_new_rows(n_classes):
    X, y = make_data(300, 1, n_classes)
    X_new, _ = make_data(1000, 1, seed=1)
    forest = ForestClassifier if n_classes else ForestRegressor
    tree = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    ours = forest(**ONE_TREE).fit(X, y)
    theirs = tree(min_samples_split=ours.min_samples_split).fit(X, y)
    assert_allclose(output(ours, X_new), output(theirs, X_new), atol=1e-12)


@pytest.mark.parametrize(("forest", "largest"), [(ForestRegressor, 5), (ForestClassifier, 10)])
def test_the_largest_leaf_is_rangers(forest, largest):
    for n, n_leaves in [(largest, 1), (largest + 1, 2)]:
        X = np.arange(n)[:, None]
        model = forest(**ONE_TREE).fit(X, np.arange(n) // 3 > 0)
        assert len(np.unique(output(model, X), axis=0)) == n_leaves


@pytest.mark.parametrize("forest", FORESTS)
def test_only_the_seed_changes_the_numbers(forest):
    X, y = make_data(600, 5, 3)
    model = forest(20, random_state=1).fit(X, y)
    expected = output(model, X)
    for n_jobs in (2, 3, -1, 50):
        assert_array_equal(output(forest(20, random_state=1, n_jobs=n_jobs).fit(X, y), X), expected)
    assert_array_equal(output(pickle.loads(pickle.dumps(model)), X), expected)
    assert_array_equal(output(model, X[-3:]), expected[-3:])
    assert not np.allclose(output(forest(20, random_state=2).fit(X, y), X), expected)


@pytest.mark.parametrize("forest", FORESTS)
@pytest.mark.parametrize("dtype", [bool, np.uint8, int, np.float32, float])
def test_plain_arrays_are_read_and_refused_as_lists_are(forest, dtype):
    X, y = make_data(40, 3, 2)
    y, model = y.astype(dtype), forest(5, random_state=1)
    expected = output(model.fit(X.tolist(), y.tolist()), X.tolist())
    assert_array_equal(output(model.fit(X, y), X), expected)
    for form in (np.asarray, np.ndarray.tolist):
        with pytest.raises(ValueError, match="expecting 3 features"):
            model.predict(form(X[:, :2].copy()))
        with pytest.raises(ValueError, match="infinity"):
            model.predict(form(np.where(X > 1, np.inf, X)))
        with pytest.raises(ValueError, match="inconsistent numbers of samples"):
            model.fit(form(X), form(y[1:]))
        with pytest.raises(ValueError, match="NaN"):
            model.fit(form(X), form(np.where(y, np.nan, 0)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_threads_of_its_own():
    X, y = make_data(100, 5)
    model = ForestRegressor(20, random_state=1, n_jobs=2).fit(X, y)
    expected = model.predict(X)
    with multiprocessing.get_context("fork").Pool(1) as child:
        assert_array_equal(child.apply_async(model.predict, (X,)).get(timeout=60), expected)


def test_rounding_noise_in_the_target_changes_no_tree():
    X, y = make_data(500, 5)
    X_new, _ = make_data(500, 5, seed=1)
    noise = 1e-14 * np.random.default_rng(2).normal(size=500)
    forest = ForestRegressor(100, random_state=0)
    expected = forest.fit(X, y).predict(X_new)
    assert_allclose(forest.fit(X, y + noise).predict(X_new), expected, atol=1e-12)


@pytest.mark.parametrize(("offset", "scale"), [(2.0**40, 1.0), (0.0, 1e300), (0.0, 1e-300)])
def test_the_targets_offset_and_scale_change_no_tree(offset, scale):
    X, y = make_data(200, 3)
    y = np.round(y * 1024) / 1024
    forest = ForestRegressor(20, random_state=0)
    expected = forest.fit(X, y).predict(X)
    found = (forest.fit(X, offset + scale * y).predict(X) - offset) / scale
    assert_allclose(found, expected, atol=np.spacing(offset) + 1e-12)


@pytest.mark.parametrize("forest", FORESTS)
@pytest.mark.parametrize(
    "pair",
    [
        (1.0, np.nextafter(1.0, 2.0)),
        (np.nextafter(1.0, 0.0), 1.0),
        (0.0, 5e-324),
        (1e308, 1.7e308),
        (-1.7e308, 1.7e308),
    ],
)
def test_two_rows_are_told_apart(forest, pair):
    X = np.array(pair)[:, None]
    with np.errstate(over="ignore"):  # scikit-learn sums X to look for NaN
        found = forest(**ONE_TREE, min_samples_split=2).fit(X, [0, 1]).predict(X)
    assert_array_equal(found, [0, 1])


@pytest.mark.parametrize("forest", FORESTS)
def test_one_row_or_one_value_is_predicted_everywhere(forest):
    X, _ = make_data(50, 2)
    assert_array_equal(forest(5).fit(X[:1], [7]).predict(X), np.full(50, 7))
    assert_array_equal(forest(5).fit(X, np.full(50, 7)).predict(X), np.full(50, 7))


@pytest.mark.parametrize("forest", FORESTS)
def test_a_cut_without_gain_is_made(forest):
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
    assert_array_equal(forest(**ONE_TREE, min_samples_split=2).fit(X, y).predict(X), y)


def test_labels_and_frames():
    X = pd.DataFrame({"size": np.arange(60.0)})
    y = np.repeat(["c", "a", "b"], 20)
    model = ForestClassifier(50, random_state=0).fit(X, y)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.predict(X.iloc[[5, 30, 55]]).tolist() == ["c", "a", "b"]


@pytest.mark.parametrize("forest", FORESTS)
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_estimators", 0),
        ("n_estimators", 2.5),
        ("max_features", "auto"),
        ("max_features", 4),
        ("max_features", 0.0),
        ("max_features", True),
        ("min_samples_split", 1),
        ("bootstrap", "no"),
        ("max_samples", 21),
        ("max_samples", 1.5),
        ("n_jobs", 0),
        ("n_jobs", "all"),
        ("random_state", -1),
    ],
)
def test_a_bad_setting_is_named_with_a_way_out(forest, name, value):
    with pytest.raises(ValueError, match=rf"{name}={value!r} is not allowed.*Use "):
        forest(**{name: value}).fit(*make_data(20, 3, 2))
