"""Each finding that the chapter on evaluating classifiers states."""

import re

import numpy as np
import pytest
from notebook_tools import stored_output
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score

import geval
from geval import studies

OUTPUT = stored_output("evaluating_classifiers")
WITHIN, POOLED = "stratified_cv", "stratified_cv_pooled"


@pytest.fixture(scope="module")
def summary():
    return studies.summarize(studies.load("classifier_metrics"))


def patients(n, n_ill):
    y = (np.arange(n) < n_ill).astype(int)
    return np.random.default_rng(0).normal(size=(n, 5)) + np.outer(y, [1, 0.5, 0, 0, 0]), y


def printed(pattern):
    return [float(number) for number in re.search(pattern, OUTPUT).groups()]


def test_pooling_ruins_the_auc_of_a_useful_model_and_of_a_constant_one():
    pooled, truth = printed(r"leave-one-out AUC: (\S+)\nAUC on new patients: (\S+)")
    assert pooled < 0.5 < 0.7 < truth
    ill, healthy, auc = printed(r"ill patient: +(\S+)\n.*: (\S+)\nPooled AUC: (\S+)")
    assert [ill, healthy, auc] == pytest.approx([14 / 29, 15 / 29, 0], abs=0.001)
    by_hand, own = printed(r"By hand: (\S+) +geval: (\S+)")
    assert by_hand == own
    assert abs(own - truth) < abs(pooled - truth) / 3


def test_only_pairs_within_folds_are_unbiased_at_every_penalty(summary):
    bias = summary.query("n == 30 and metric == 'roc_auc'").pivot_table("bias", "penalty", "method")
    assert bias[WITHIN].abs().max() < 0.015
    assert (bias[POOLED] < bias[WITHIN]).all()
    for method in ("cv_pooled", "loo_pooled"):
        assert (bias[method] < bias[POOLED]).all()
        assert bias[method].is_monotonic_decreasing
        assert bias[method][100] < -0.25


def test_what_a_rare_class_does_to_each_metric(summary):
    table = summary.query("n > 30").set_index(["method", "metric", "n_positive", "n"]).sort_index()
    truth, rmse = table["true_value"][POOLED], table["rmse"][POOLED]
    assert truth["error_rate", 20, 2000] == pytest.approx(0.01, abs=0.0005)
    assert np.ptp(truth["roc_auc"]) < 0.03
    assert rmse["roc_auc", 20, 2000] == pytest.approx(0.06, abs=0.005)
    assert rmse["roc_auc", 20, 2000] > 3 * rmse["roc_auc", 200, 2000]
    assert truth["average_precision", 200, 2000] > 5 * truth["average_precision", 20, 2000]
    precision = table["relative_bias"].xs("average_precision", level="metric")
    assert precision[WITHIN, 20, 2000] == pytest.approx(1, abs=0.3)
    assert (precision[POOLED].abs() < precision[WITHIN] / 2).all()
    slope = table.loc[POOLED, "calibration_slope", 20, 2000]
    assert slope["bias"] < -0.1
    assert slope["rmse"] > 0.25


def test_the_auc_within_hospitals_is_lower_and_the_folds_decide_which_is_estimated():
    within, true_within = printed(r"Within a hospital: CV (\S+), .* (\S+)")
    overall, true_overall = printed(r"Over all patients: CV (\S+), .* (\S+)")
    assert [within, overall] == pytest.approx([true_within, true_overall], abs=0.025)
    assert overall > within + 0.05
    by_folds = printed(r"20 folds +(\S+)\n10 folds +(\S+)\n5 folds +(\S+)\n2 folds +(\d\.\d\d)")
    assert by_folds == sorted(by_folds)
    assert by_folds[::3] == pytest.approx([within, overall], abs=0.011)


def test_only_the_band_that_counts_hospitals_covers():
    assert "The same curve: True" in OUTPUT
    narrow, wide = printed(r"mean width (\S+)\n.*mean width (\S+)")
    assert wide / narrow == pytest.approx(2, abs=0.4)
    results = studies.load("calibration_band").query("metric == 'coverage'")
    coverage = results.pivot_table("value", ["spread", "n_sites"], "method")
    assert coverage["grouped_cv"].between(0.945, 0.985).all()
    assert coverage["cv"][1].max() < 0.9 < coverage["cv"][0].min()


def test_the_best_threshold_flatters():
    reported, achieved = printed(r"Mean reported: (\S+)\nMean on new patients: (\S+)")
    assert reported > achieved + 0.03
    thresholds = printed(r"Thresholds:" + r" (\S+)" * 5)
    assert 2 * min(thresholds) < max(thresholds) < 0.5


def test_the_real_model_ranks_poorly_and_is_calibrated():
    _, within, _ = printed(r"Logistic regression +(\S+) +(\S+) +(\S+)")
    _, constant, pooled = printed(r"Constant +(\S+) +(\S+) +(\d\.\d+)")
    assert pooled < 0.45 < constant == 0.5 < within < 0.6
    bins = re.findall(r"\] +\d+ +(\S+) +\S+ +(\S+) +(\d\.\d+)", OUTPUT)
    assert len(bins) == 3
    assert np.ptp([float(predicted) for predicted, _, _ in bins]) < 0.2
    assert all(float(low) < float(predicted) < float(high) for predicted, low, high in bins)


def test_means_over_rows_can_be_pooled_and_are_small_for_any_model_of_a_rare_class(summary):
    pooled = summary.query("n == 2000 and method == @POOLED").set_index(["metric", "n_positive"])
    share = 0.01
    of_a_constant = {
        "error_rate": share,
        "brier": share * (1 - share),
        "log_loss": -share * np.log(share) - (1 - share) * np.log(1 - share),
    }
    for metric, constant in of_a_constant.items():
        assert pooled["relative_bias"][metric].abs().max() < 0.03
        assert pooled["true_value"][metric, 20] == pytest.approx(constant, rel=0.1)


def test_guessing_has_an_average_precision_of_the_share():
    y, guesses = np.arange(20_000) < 2000, np.random.default_rng(0).random(20_000)
    assert average_precision_score(y, guesses) == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_by_default_geval_and_scikit_learn_score_within_folds(metric):
    task, cv = (LogisticRegression(), *patients(200, 20)), StratifiedKFold(5)
    theirs = cross_val_score(*task, cv=cv, scoring=metric).mean()
    assert geval.evaluate(*task, cv=cv, metrics=metric).estimate == pytest.approx(theirs)


@pytest.mark.filterwarnings("ignore:Only one class")
def test_a_fold_with_one_class_stops_the_plain_mean_and_not_the_pairs():
    task, cv = (LogisticRegression(), *patients(30, 15)), KFold(3)  # only the second is mixed
    assert np.isnan(cross_val_score(*task, cv=cv, scoring="roc_auc").mean())
    assert 0 < geval.evaluate(*task, cv=cv, metrics="roc_auc").estimate <= 1


def test_scikit_learn_gives_the_same_calibration_curve():
    X, y = patients(500, 200)
    risks = LogisticRegression().fit(X, y).predict_proba(X)[:, 1]
    curve = geval.score(y, proba=risks).calibration(bins=5)
    theirs = calibration_curve(y, risks, n_bins=5, strategy="quantile")
    np.testing.assert_allclose(curve[["observed", "predicted"]].T, theirs)


def test_a_half_seldom_predicts_a_rare_class_and_a_tenth_has_the_lowest_cost():
    X, y = patients(50_000, 5000)
    risks = LogisticRegression().fit(X, y).predict_proba(X)[:, 1]
    assert np.mean(risks[y == 1] > 0.5) < 0.1

    def cost(threshold):
        return 9 * np.sum(risks[y == 1] <= threshold) + np.sum(risks[y == 0] > threshold)

    assert min([0.025, 0.05, 0.1, 0.2, 0.5], key=cost) == 0.1


def test_balancing_the_classes_acts_like_a_lower_threshold():
    X, y = patients(2000, 100)
    plain = LogisticRegression().fit(X, y).predict_proba(X)[:, 1] > y.mean()
    assert np.mean(LogisticRegression(class_weight="balanced").fit(X, y).predict(X) == plain) > 0.95


def test_the_exercises():
    auc, brier, risk = np.reshape(
        printed(r"AUC +(\S+) +(\S+)\nBrier score +(\S+) +(\S+)\nMean predicted risk +(\S+) +(\S+)"),
        (3, 2),
    )
    assert auc[0] == pytest.approx(auc[1], abs=0.011)
    assert brier[1] > 3 * brier[0]
    assert risk[1] > 4 * risk[0] == pytest.approx(0.2, abs=0.02)
    found = printed(r"Error rate: (\S+) +Brier score: (\S+)")
    assert found == pytest.approx([1, (15 / 29) ** 2], abs=0.001)
