"""The study's fast paths give what the public classes and functions give."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score

import geval
from geval.learners import ForestClassifier, TopDownClassifier
from geval.metrics._hierarchical import METRICS as NAMED_METRICS
from geval.simulate import hierarchical
from geval.studies._designs import hierarchical as design
from geval.studies._hierarchical_fit import count_confusion, fit_predict, mean_scores

DATA = hierarchical(300, random_state=0)
CODES = np.searchsorted(DATA.classes, DATA.y)
NAMES = ["accuracy", *(metric.name for metric in NAMED_METRICS)]


def top_down(seed):
    return TopDownClassifier(ForestClassifier(random_state=seed))


@pytest.mark.parametrize("n_train", [15, 150])
def test_the_direct_forest_predicts_as_the_public_one(n_train):
    X, X_test = DATA.X[:n_train], DATA.X[n_train:]
    direct = fit_predict(X, CODES[:n_train], X_test, seed=3)
    public = top_down(3).fit(X, DATA.y[:n_train]).predict(X_test)
    np.testing.assert_array_equal(DATA.classes[direct], public)


def test_scores_of_a_confusion_matrix_are_those_of_its_rows():
    true, predicted = DATA.y[:150], DATA.y[150:]
    expected = {metric.name: metric(true, predicted) for metric in NAMED_METRICS}
    expected["accuracy"] = accuracy_score(true, predicted)
    assert mean_scores([count_confusion(CODES[:150], CODES[150:])]) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:Some splits have no training row")
def test_both_aggregations_are_those_of_evaluate(monkeypatch):
    X, y, codes = DATA.X[:80], DATA.y[:80], CODES[:80]
    splits = list(geval.ClasswiseKFold(n_repeats=2, random_state=0).split(X, y))
    monkeypatch.setattr(design, "as_seed", lambda rng: 3)
    ours = dict(design.estimates("cv", splits, X, codes, None))
    for method, aggregate in [("cv", "mean"), ("cv_pooled", "pooled")]:
        result = geval.evaluate(top_down(3), X, y, cv=splits, metrics=NAMES, aggregate=aggregate)
        assert ours[method] == pytest.approx(result.scores.to_dict())


def test_the_truths_are_those_of_the_public_generator(monkeypatch):
    data = hierarchical(100, random_state=1)
    monkeypatch.setattr(design, "as_seed", lambda rng: 3)
    codes = np.searchsorted(data.classes, data.y)
    ours = dict(design.true_scores(data, codes, np.random.default_rng(0)))
    cells = data.true_confusion(top_down(3).fit(data.X, data.y))
    sums = cells.query("true == predicted").set_index("true")["probability"]
    shares = cells.groupby("true")["probability"].sum()
    smaller = top_down(3).fit(data.X[:80], data.y[:80])
    expected = {
        "truth": sums.sum(),
        "truth_seen": sums.sum() / shares[np.unique(data.y)].sum(),
        "truth_matched": (sums / shares).fillna(0)[data.y].mean(),
        "truth_smaller": data.true_score(smaller, accuracy_score),
    }
    accuracies = {truth: scores["accuracy"] for truth, scores in ours.items()}
    assert accuracies == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("n", "stratified"), [(500, 50), (1000, 10)])
def test_only_stratified_cv_is_ever_repeated_less(n, stratified):
    splits = design.draw_splits(np.zeros((n, 1)), np.arange(n) % 7, np.random.default_rng(0))
    counts = {method: len(pairs) for method, pairs in splits.items()}
    assert counts == {"cv": 50, "classwise_cv": 50, "stratified_cv": stratified}
