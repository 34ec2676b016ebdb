import numpy as np
import pytest
from notebook_tools import run_chapter

from geval import simulate, studies
from geval.learners._binary_tree import BinaryTree


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("subsampling")
    studies.run("subsampling", repetitions=4, out=folder, n_jobs=1)
    return folder


@pytest.fixture(scope="module")
def chapter(folder):
    return run_chapter("subsampling", seed=1, live_repetitions=15, results_folder=folder)


@pytest.fixture(scope="module")
def study():
    results = studies.load("subsampling")
    return results.pivot(index=["split_rate", "repetition"], columns="method", values="value")


@pytest.fixture(scope="module")
def mse(study):
    return ((study - study["truth"].mean()) ** 2).groupby("split_rate").mean()


@pytest.fixture(scope="module")
def parts(study):
    """V_data and V_split, the latter by another route than the chapter's."""
    v_split = (
        ((study["holdout"] - study["subsampling"]) ** 2).groupby("split_rate").mean() * 50 / 49
    )
    return study["subsampling"].groupby("split_rate").var() - v_split / 50, v_split


def test_reads_the_readers_folder(chapter, folder):
    own = studies.load(folder).query("method == 'subsampling' and split_rate == 0.8")
    shown = chapter.number("Real variance × 10,000:")
    assert shown == pytest.approx(10_000 * own["value"].var(), abs=0.005)


def test_one_split_depends_on_the_seed_and_their_mean_is_near_the_truth(chapter):
    assert np.ptp(chapter.numbers("All 50 run from")) > 0.1
    by_hand, gevals = chapter.numbers("By hand:")
    assert by_hand == gevals == pytest.approx(chapter.number("True error:"), abs=0.04)


def test_live_bias_at_a_low_rate_and_variance_at_a_high_one(chapter):
    live = chapter.table("Rate 0.2")
    means, spreads = live["Mean"], live["Standard deviation"]
    assert (means["Rate 0.2"] > 0.16).all()
    assert means["Rate 0.95"].to_numpy() == pytest.approx([0.11, 0.11], abs=0.04)
    assert spreads["Rate 0.95", "Hold-out"] > 1.5 * spreads["Rate 0.95", "Subsampling"]


def test_both_methods_have_the_same_falling_bias(study):
    assert study.groupby("split_rate").size().tolist() == [1000] * 19
    assert study["truth"].mean() == pytest.approx(0.11, abs=0.005)
    assert study["subsampling"].groupby("split_rate").mean().is_monotonic_decreasing
    gaps = (study["holdout"] - study["subsampling"]).groupby("split_rate")
    assert (gaps.mean().abs() < 3.5 * gaps.sem()).all()


def test_subsampling_wins_at_every_rate(mse):
    ratio = mse["holdout"] / mse["subsampling"]
    assert (ratio > 1).all()
    assert ratio[0.05] < 1.1
    assert ratio[0.95] > 10


def test_the_mse_is_mostly_bias_at_low_rates_and_mostly_variance_at_high_ones(study, mse):
    of_variance = (study.groupby("split_rate").var() / mse)[["holdout", "subsampling"]]
    assert of_variance.loc[:0.25].max(axis=None) < 0.5
    assert of_variance.loc[0.7:].min(axis=None) > 0.5


def test_hold_out_varies_more_than_its_test_set_and_far_more_with_few_training_rows(study):
    by_rate = study["holdout"].groupby("split_rate")
    test_rows = 500 * (1 - by_rate.mean().index)
    ratio = by_rate.var() / (by_rate.mean() * (1 - by_rate.mean()) / test_rows)
    assert ratio.min() > 0.9  # 1, less two Monte Carlo errors
    assert ratio.loc[:0.2].min() > 3


def test_a_higher_rate_raises_the_variance_quickly_only_for_hold_out(study):
    rise = study.loc[0.95].var() / study.loc[0.6].var()
    assert rise["holdout"] > 4
    assert 1 < rise["subsampling"] < 2


def test_the_rate_matters_where_the_learning_curve_is_steep():
    summary = studies.summarize(studies.load("schemes")).query("n == 1000")
    rmse = summary.pivot(index="learner", columns="method", values="rmse")
    ratio = rmse["subsampling_half"] / rmse["subsampling"]
    assert ratio["linear"] == pytest.approx(1, abs=0.05)
    assert ratio["tree"] > 1.5


def test_the_floors_monte_carlo_error(study, parts):
    for rate in (0.2, 0.5, 0.8, 0.9, 0.95):
        squares = (study.loc[rate] - study.loc[rate].mean()) ** 2
        floors = (50 * squares["subsampling"] - squares["holdout"]) / 49
        assert floors.sem() / parts[0][rate] == pytest.approx(0.05, abs=0.02)


def test_the_best_rate_moves_up(mse):
    holdout, subsampling = mse["holdout"], mse["subsampling"]
    assert holdout.loc[0.55:0.75].max() < 1.05 * holdout.min()
    assert subsampling.idxmin() == 0.8
    assert subsampling.min() / holdout.min() == pytest.approx(0.25, abs=0.03)
    assert subsampling.loc[0.7:0.9].max() < 1.3 * subsampling.min()
    assert subsampling.loc[0.8:].is_monotonic_increasing


def test_a_test_set_of_all_rows_is_a_guide_to_the_floor_but_no_bound(study, parts):
    by_rate = study["subsampling"].groupby("split_rate")
    formula = by_rate.mean() * (1 - by_rate.mean()) / 500
    ratio = parts[0] / formula
    assert ratio[[0.5, 0.8]].tolist() == pytest.approx([1, 1], abs=0.15)
    assert ratio[0.2] < 0.5
    assert ratio[0.95] > 1.25
    # Even the measured variance, which still holds that of 50 splits, lies below the formula.
    assert by_rate.var()[0.2] < 0.6 * formula[0.2]


def test_a_rows_average_loss_varies_much_less_than_one_loss_only_at_a_low_rate():
    rng = np.random.default_rng(0)
    X, y = simulate.spirals(500, random_state=rng)
    tree, shares = BinaryTree(X, y, min_samples_split=20, min_samples_leaf=7), {}
    for n_train in (100, 475):
        losses = np.full((600, 500), np.nan)
        for line in losses:
            train, test = np.split(rng.permutation(500), [n_train])
            line[test] = tree.fit_predict(train, X[test]) != y[test]
        by_row = np.nanmean(losses, axis=0)
        shares[n_train] = by_row.var() / (by_row.mean() * (1 - by_row.mean()))
    assert shares[100] < 0.4
    assert shares[475] > 0.7


def test_the_rise_has_two_causes_of_similar_size(parts):
    v_data, v_split = parts
    of_floor, of_splits = v_data[0.95] - v_data[0.8], (v_split[0.95] - v_split[0.8]) / 50
    assert of_splits > 0
    assert 0.5 < of_floor / of_splits < 2


def test_spam(chapter):
    errors = chapter.table("Future e-mails")
    means, spreads = errors["Mean"], errors["Standard deviation"]
    for method in ("Hold-out", "Subsampling"):
        assert means[method] == pytest.approx(means["Future e-mails"], abs=0.03)
    assert spreads["Subsampling"] < 0.8 * spreads["Hold-out"]


def test_exercises(study, parts, mse):
    v_data, v_split = parts
    for rate in (0.5, 0.8, 0.95):
        assert 7 < v_split[rate] / (0.1 * v_data[rate]) * (1 - rate) < 15
    variance = study.loc[0.8].var()
    assert variance["subsampling"] / (variance["holdout"] / 50) == pytest.approx(9, abs=0.5)
    own = (study.sub(study["truth"], axis=0) ** 2).groupby("split_rate").mean()
    assert (own["subsampling"] < own["holdout"]).all()
    assert own["subsampling"].idxmin() == 0.8
    assert (own / mse).loc[0.5:, ["holdout", "subsampling"]].stack().between(1, 1.5).all()
