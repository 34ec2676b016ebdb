"""A metric's direction, range and rows decide its interval, whoever wrote the metric."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

import geval
from geval import Metric, rank, score
from geval.metrics import hierarchical_fscore, hierarchical_recall, shortest_path_loss

X, Y = make_classification(150, 5, random_state=0)
MODELS = {"dummy": DummyClassifier(), "logistic": LogisticRegression()}


def table(found, missed, false_alarms, cleared):
    counts = [found, missed, false_alarms, cleared]
    return np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)


def wilson(hits, n):
    return tuple(stats.binomtest(hits, n).proportion_ci(method="wilson"))


def ends(interval):
    return interval.low, interval.high


def own(function, range=(0, 1), **declared):
    """Hide a function, so that geval knows only what is declared."""

    def hidden(y_true, y_pred, sample_weight=None):
        return function(y_true, y_pred, sample_weight=sample_weight)

    return Metric(hidden, name="own", greater_is_better=True, range=range, **declared)


@pytest.mark.parametrize(
    "metric",
    [
        *(metrics.matthews_corrcoef, metrics.cohen_kappa_score, metrics.zero_one_loss),
        *(metrics.hamming_loss, metrics.jaccard_score, metrics.d2_log_loss_score, "mcc", "f1"),
        *(hierarchical_fscore, partial(hierarchical_recall, average="macro")),
        *(partial(shortest_path_loss, decay=1), partial(metrics.f1_score, average="weighted")),
    ],
)
def test_a_known_function_crowns_the_better_model(metric):
    assert rank(MODELS, X, Y, metric=metric, cv=2, repeats=1, random_state=0).best == "logistic"


@pytest.mark.parametrize(
    ("metric", "way_out"),
    [(lambda a, b: np.mean(a == b), "greater_is_better"), ("calibration_slope", "neither")],
)
def test_no_winner_is_picked_without_a_direction(metric, way_out):
    with pytest.raises(ValueError, match=way_out):
        rank(MODELS, X, Y, metric=metric)


@given(*[st.integers(1, 30)] * 4)
def test_metrics_of_two_classes_equal_scikit_learns(found, missed, false_alarms, cleared):
    y, said = table(found, missed, false_alarms, cleared)
    weights = 1 + np.arange(len(y)) % 3
    theirs = {
        "sensitivity": metrics.recall_score,
        "specificity": partial(metrics.recall_score, pos_label=0),
        "precision": metrics.precision_score,
        "f1": metrics.f1_score,
        "mcc": metrics.matthews_corrcoef,
    }
    expected = [function(y, said, sample_weight=weights) for function in theirs.values()]
    ours = score(y, said, metrics=list(theirs), weights=weights).scores
    assert ours.tolist() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("hits", "n"), [(29, 30), (100, 100), (0, 12)])
@pytest.mark.parametrize(
    "metric", ["sensitivity", "recall", metrics.recall_score, own(metrics.recall_score)]
)
def test_sensitivity_rests_on_the_events(metric, hits, n):
    found = score(*table(hits, n - hits, 50, 850), metrics=metric).interval()
    assert ends(found) == pytest.approx(wilson(hits, n))
    assert found.n_units == n


def test_specificity_and_precision_rest_on_their_own_rows():
    result = score(*table(20, 5, 4, 96))
    assert ends(result.interval("specificity")) == pytest.approx(wilson(96, 100))
    for precision in ("precision", metrics.precision_score, own(metrics.precision_score)):
        assert ends(result.interval(precision)) == pytest.approx(wilson(20, 24))


def test_only_the_groups_that_have_events_count():
    y, said = table(40, 0, 50, 310)
    for metric in ("sensitivity", own(metrics.recall_score)):
        found = score(y, said, groups=np.arange(400) // 10, metrics=metric).interval()
        assert (found.n_units, found.high) == (4, 1)
        assert found.low < 0.5


@pytest.mark.parametrize(
    "metric",
    ["balanced_accuracy", metrics.balanced_accuracy_score, own(metrics.balanced_accuracy_score)],
)
def test_a_small_class_without_a_mistake_may_still_have_some(metric):
    found = score(*table(30, 0, 100, 900), metrics=metric).interval()
    assert ends(found) == pytest.approx((0.89, 0.96), abs=0.006)


@pytest.mark.parametrize(
    ("name", "function", "range"),
    [("f1", metrics.f1_score, (0, 1)), ("mcc", metrics.matthews_corrcoef, (-1, 1))],
)
def test_an_own_metric_with_a_range_gets_our_interval(name, function, range):
    result = score(*table(27, 3, 6, 80))
    ours, theirs = result.interval(name), result.interval(own(function, range))
    assert ends(theirs) == pytest.approx(ends(ours), abs=0.02)


def test_an_own_metric_of_probabilities_gets_our_interval():
    def brier(y_true, y_pred):
        return np.mean((y_pred[:, 1] - y_true) ** 2)

    result = score(Y[:100], proba=LogisticRegression().fit(X, Y).predict_proba(X[:100]))
    mine = Metric(brier, name="own", response="proba", range=(0, 1))
    assert ends(result.interval(mine)) == pytest.approx(ends(result.interval("brier")))


@pytest.mark.parametrize("name", ["balanced_accuracy", "f1", "mcc"])
def test_scores_that_rest_on_a_small_class_are_covered(name):
    shares, rng = np.array([0.09, 0.01, 0.045, 0.855]), np.random.default_rng(0)
    truth = score(*table(*(shares * 1000).round().astype(int)), metrics=name).estimate
    found = [score(*table(*rng.multinomial(200, shares))).interval(name) for _ in range(300)]
    assert np.mean([one.low <= truth <= one.high for one in found]) >= 0.93


@given(st.integers(0, 999), st.sampled_from(["recall", "f1", "mcc", "roc_auc", "brier"]))
def test_every_interval_stays_inside_the_range(seed, name):
    rng = np.random.default_rng(seed)
    y = np.arange(24) % 2
    chances = np.clip(y + rng.normal(0, rng.choice([0.01, 0.3]), 24), 0, 1)
    options = {"groups": np.arange(24) // 4, "weights": rng.uniform(1, 3, 24), "metrics": name}
    found = score(y, proba=chances, **options).interval()
    assert -(name == "mcc") <= found.low <= found.estimate <= found.high <= 1
    assert found.low < found.high


@pytest.mark.parametrize("range", [(1, 0), (0,), "0 to 1", 1, (0, "1")])
def test_a_range_must_be_two_rising_numbers(range):
    with pytest.raises(ValueError, match="range="):
        own(metrics.recall_score, range)


def test_a_score_outside_its_range_is_an_error():
    with pytest.raises(ValueError, match="outside its range"):
        score(*table(9, 1, 5, 5), metrics=own(metrics.recall_score, (0, 0.5)))


def test_one_definition_gives_a_metric_everything():
    def negative_predictive_value(is_event, is_flagged, sample_weight=None):
        weights = None if sample_weight is None else sample_weight[~is_flagged]
        return np.average(~is_event[~is_flagged], weights=weights)

    npv = Metric(
        negative_predictive_value,
        name="npv",
        greater_is_better=True,
        range=(0, 1),
        against_rest=True,
    )
    y, said = (np.array(["ok", "fraud"])[column] for column in table(20, 5, 4, 96))
    with pytest.raises(ValueError, match="positive="):
        score(y, said, metrics=npv)
    found = score(y, said, metrics=npv, positive="fraud").interval()
    assert ends(found) == pytest.approx(wilson(96, 101))
    assert geval.rank(MODELS, X, Y, metric=npv, cv=2, repeats=1, random_state=0).best == "logistic"
