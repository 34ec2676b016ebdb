"""The findings that the chapter on dependent folds states."""

import re

import numpy as np
import pytest
from notebook_tools import run_notebook, stored_output
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score

from geval import simulate, studies

STABLE, UNSTABLE = "Linear, signal", ["1-NN, no signal", "1-NN, signal", "Linear, no signal"]


@pytest.fixture(scope="module")
def chapter():
    """New live numbers, beside the tables that the chapter makes from the shipped study."""
    return run_notebook("cv_non_independence", seed=1, n_emails=1500, n_small_datasets=30_000)


def test_the_study_has_its_stated_size():
    results = studies.load("fold_dependence")
    sizes = results.groupby(["signal_a", "signal_b", "cluster_size"])["repetition"].nunique()
    assert sizes.tolist() == [1000] * 4


def test_the_svm_is_really_better(chapter):
    assert chapter.naive_p < 0.01
    assert chapter.comparison.low > 0
    stored = re.search(r"Difference (\S+),", stored_output("cv_non_independence"))[1]
    assert round(float(stored), 2) == 0.04


def test_the_tests_by_hand_are_scipys_and_gevals(chapter):
    assert chapter.naive_p == pytest.approx(
        stats.ttest_rel(chapter.lda_errors, chapter.svm_errors).pvalue
    )
    assert chapter.differences.mean() == pytest.approx(chapter.comparison.difference)
    assert chapter.corrected_p == pytest.approx(chapter.comparison.p_value)


def test_small_correlations_between_folds_are_a_third_of_the_variance(chapter):
    assert 1 / 3 < chapter.shares["Between folds"] < 0.45
    noise, signal = (np.corrcoef(losses, rowvar=False) for losses in chapter.losses.values())
    within, between = chapter.pairs["Within folds"], chapter.pairs["Between folds"]
    assert noise[within].mean() == pytest.approx(0, abs=0.003)
    assert 0.01 < signal[within].mean() < noise[between].mean() < signal[between].mean() < 0.05


def test_the_naive_variance_is_too_small_by_exactly_gamma(chapter):
    folds = chapter.losses["Signal"].reshape(-1, 4, 5).mean(axis=2)
    gap = folds.mean(axis=1).var() - folds.var(axis=1, ddof=1).mean() / 4
    assert gap == pytest.approx(chapter.covariance[~chapter.same_fold].mean(), rel=0.01)


def test_the_naive_variance_is_right_only_for_the_stable_case(chapter):
    ratio = chapter.naive / chapter.true
    assert ratio[STABLE] == pytest.approx(1, abs=0.05)
    assert ratio[UNSTABLE].between(0.5, 0.6).all()
    assert (chapter.parts["Within folds"] / chapter.true).abs().max() < 0.05


def test_repeats_shrink_the_naive_p_values_but_not_the_corrected_ones(chapter):
    rejections = (chapter.twins < 0.05).sum()
    assert rejections["Naive, 10 repeats"] >= 2
    assert rejections["Naive, 10 repeats"] > rejections["Corrected, 10 repeats"]


def test_false_positive_rates(chapter):
    rates = chapter.false_positives
    assert rates.loc["Naive, one CV", STABLE] == pytest.approx(0.05, abs=0.01)
    assert rates.loc["Naive, one CV", UNSTABLE].min() > 0.1
    assert rates.loc["Naive, 5 repeats"].min() > 1 / 3
    assert rates.index[rates.max(axis=1) < 0.05].tolist() == ["Corrected, one CV"]
    assert 0.08 < rates.loc["Corrected, 5 repeats"].max() < 0.1
    assert 0.08 < rates.loc["Corrected, 25 subsamples"].max() < 0.1
    subsampled = rates.loc["Corrected, 25 subsamples"]
    assert (rates.loc["Naive, one CV"] - subsampled).between(-0.001, 0.05).all()
    assert (rates.loc["Corrected, 5 repeats"] < subsampled).all()
    assert (rates.loc["5×2 CV"] >= rates.loc["Corrected, 25 subsamples"]).all()


def test_the_five_by_two_test_is_no_safer_than_the_naive_one(chapter):
    rates = chapter.false_positives
    assert (rates.loc["5×2 CV"] - rates.loc["Naive, one CV"]).abs().max() < 0.015


def test_the_monte_carlo_errors(chapter):
    rates = chapter.false_positives
    assert np.sqrt(rates * (1 - rates) / 1000).max(axis=None) < 0.02
    squares = (chapter.runs["error_rate"] - chapter.mu) ** 2
    assert (squares.sem() / squares.mean()).between(0.04, 0.06).all()


def test_with_enough_repeats_the_naive_test_calls_almost_any_twins_different():
    rng, p_values = np.random.default_rng(0), []
    for _ in range(40):
        X, y, _ = simulate.twin_features(50, signal=1, random_state=rng)
        folds = rng.permuted(np.tile(np.arange(50) // 5, (1000, 1)), axis=1)
        same_fold = folds[:, :, None] == folds[:, None, :]
        first, second = (
            y[np.where(same_fold, np.inf, cdist(part, part)).argmin(axis=2)] != y
            for part in (X[:, :5], X[:, 5:])
        )
        by_fold = np.take_along_axis(1.0 * first - second, folds.argsort(axis=1), axis=1)
        p_values.append(stats.ttest_1samp(by_fold.reshape(-1, 5).mean(axis=1), 0).pvalue)
    assert np.mean(np.less(p_values, 0.05)) > 0.85


def test_the_linear_classifier_is_stable_only_with_signal():
    rng, changed = np.random.default_rng(0), {0: [], 1: []}
    for signal, shares in changed.items():
        for _ in range(50):
            X, y, _ = simulate.twin_features(600, signal=signal, random_state=rng)
            X = np.column_stack([np.ones(600), X[:, :5]])
            before, after = (
                X[205:] @ np.linalg.lstsq(X[rows], y[rows])[0] > 0.5
                for rows in (slice(200), slice(5, 205))
            )
            shares.append(np.mean(before != after))
    assert np.mean(changed[1]) < 0.015
    assert np.mean(changed[0]) > 4 * np.mean(changed[1])


def test_each_nested_learner_alone_has_nearly_the_naive_variance(chapter):
    X, y = chapter.X_many[:1500], chapter.y_many[:1500, :, None]
    for part in (X[:, :, :6], X):
        scores = np.array(
            [
                np.mean(
                    (part[:, test] @ (np.linalg.pinv(part[:, train]) @ y[:, train]) - y[:, test])
                    ** 2,
                    axis=(1, 2),
                )
                for train, test in chapter.ten_folds
            ]
        )
        naive = scores.var(axis=0, ddof=1).mean() / 10
        assert naive / scores.mean(axis=0).var() == pytest.approx(1, abs=0.15)


def test_the_nested_learners_are_scikit_learns_and_equally_good(chapter):
    X, y = chapter.X_many[0, :, 1:], chapter.y_many[0]
    five, six = (
        -cross_val_score(
            LinearRegression(), part, y, cv=KFold(10), scoring="neg_mean_squared_error"
        )
        for part in (X[:, :5], X)
    )
    assert chapter.by_fold[0] == pytest.approx(five - six)
    means = chapter.by_fold.mean(axis=1)
    assert abs(means.mean()) < 3 * stats.sem(means)


def test_the_naive_test_on_one_cv_fails_for_two_stable_nested_learners(chapter):
    rates = chapter.nested["False positives"]
    assert rates["Naive, one CV"] == pytest.approx(0.1, abs=0.015)
    assert rates["Corrected, one CV"] < rates["Corrected, 25 subsamples"] < 0.05


def test_it_fails_where_the_sixth_feature_shows_no_effect(chapter):
    means, naive = chapter.by_fold.mean(axis=1), chapter.by_fold.var(axis=1, ddof=1) / 10
    wrong = chapter.rejected["Naive, one CV"].to_numpy()
    assert naive.mean() > means.var() > 10 * np.median(naive[wrong])
    assert np.mean(means[wrong] < 0) > 0.9
    assert np.mean(chapter.by_fold[wrong] < 0) > 0.8
    sixth = np.abs(np.linalg.pinv(chapter.X_many)[:, -1, None] @ chapter.y_many[..., None]).ravel()
    assert np.median(sixth[wrong]) < np.median(sixth) / 4


def test_more_folds_do_not_mend_the_naive_variance(chapter):
    assert min(chapter.ratios, key=chapter.ratios.get) == 2
    assert chapter.ratios[40] == pytest.approx(2 / 3, abs=0.05)


def test_about_half_of_the_rows_are_their_nearest_neighbours_nearest_neighbour():
    rng, mutual = np.random.default_rng(0), []
    for _ in range(200):
        X = simulate.twin_features(40, signal=0, random_state=rng)[0][:, :5]
        nearest = cdist(X, X).argsort(axis=1)[:, 1]
        mutual.append(nearest[nearest] == np.arange(40))
    assert np.mean(mutual) == pytest.approx(0.5, abs=0.06)


def test_power(chapter):
    power = chapter.power
    assert power.loc["Naive, 5 repeats"].min() > 0.95
    assert power.loc["Corrected, one CV"].max() < 0.5
    assert power.loc["Corrected, 25 subsamples"].tolist() == pytest.approx([2 / 3] * 2, abs=0.02)
    assert (power.loc["Corrected, 25 subsamples"] > power.loc["5×2 CV"]).all()


def test_the_strict_threshold_keeps_the_false_positives_below_three_percent(chapter):
    assert chapter.strict.max() < 0.03
    assert chapter.strict[UNSTABLE].min() > 0.01
