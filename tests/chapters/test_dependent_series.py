"""Each finding that the chapter on dependent series states."""

import numpy as np
import pytest
from notebook_tools import stored_chapter
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_predict

from geval import PrequentialCV, datasets, simulate, studies
from geval.learners import ForestRegressor
from geval.studies._designs.dependent_series import ljung_box

CELL = ["kind", "horizon", "learner"]
LEARNERS = ["linear", "forest"]


@pytest.fixture(scope="module")
def results():
    return studies.load("dependent_series")


@pytest.fixture(scope="module")
def by_series(results):
    return results.query("metric == 'mse'").pivot_table("value", [*CELL, "repetition"], "method")


@pytest.fixture(scope="module")
def means(by_series):
    return by_series.groupby(CELL).mean()


@pytest.fixture(scope="module")
def ratios(means):
    return means.div(means["truth"], axis=0)


@pytest.fixture(scope="module")
def misses(by_series):
    return np.log(by_series.div(by_series["truth"], axis=0))


@pytest.fixture(scope="module")
def chapter():
    """The prose is about the series of the default seed, so another run would add nothing."""
    return stored_chapter("dependent_series")


def test_the_ljung_box_test_is_uniform_on_noise_and_finds_dependence():
    noise = np.random.default_rng(0).normal(size=(1000, 400))
    p_values = np.array([ljung_box(row) for row in noise])
    assert np.mean(p_values < 0.05) == pytest.approx(0.05, abs=0.02)
    assert p_values.mean() == pytest.approx(0.5, abs=0.04)
    assert ljung_box(noise[0, 1:] + noise[0, :-1]) < 1e-6


def test_the_opening(chapter):
    (cv, truth, _), (slow_cv, slow_truth, naive) = chapter.section("The same CV").table().to_numpy()
    assert cv == pytest.approx(truth, rel=0.05)
    assert naive < slow_cv < slow_truth / 2


def test_the_bars_outside_the_band(chapter):
    sizes = {}
    for kind in ("autoregression", "slow_features"):
        data = simulate.series(400, kind=kind, random_state=0)
        forest, cv = ForestRegressor(25, random_state=0), KFold(8, shuffle=True, random_state=0)
        residuals = data.y - cross_val_predict(forest, data.X, data.y, cv=cv)
        products = np.correlate(*[residuals - residuals.mean()] * 2, "full")[399:420]
        sizes[kind] = np.abs(products[1:] / products[0])
    shown = chapter.table("Largest autocorrelation", "Autoregression").iloc[:, 0]
    assert [size.max().round(2) for size in sizes.values()] == shown.tolist()
    assert sizes["autoregression"][0] > 0.1
    assert np.sum(sizes["autoregression"] > 0.1) <= 2
    assert sizes["slow_features"].min() > 0.1


def test_purging_by_hand_is_gevals(chapter):
    cv, leaky, purged, gevals, naive_there, truth, naive = chapter.table("MSE")["MSE"]
    assert purged == gevals
    assert cv < naive / 4
    assert cv < leaky < naive_there < purged
    assert purged / truth == pytest.approx(0.5, abs=0.05)
    assert naive_there < 0.7 * naive


@pytest.mark.parametrize("learner", LEARNERS)
def test_ordinary_cv_is_unbiased_and_best_for_the_autoregression(ratios, misses, learner):
    cell = ("autoregression", 0, learner)
    assert ratios.loc[cell, "cv"] == pytest.approx(1, abs=0.02)
    typical = np.sqrt((misses.loc[cell] ** 2).mean())
    assert 0.065 < typical["cv"] < 0.085
    assert typical["cv"] < typical["cv1s"] < typical["oos1s"] == pytest.approx(0.21, abs=0.015)


def test_where_ordinary_cv_fails(ratios, means, misses):
    cv, truth = ratios.xs(0, level="horizon")["cv"], means.xs(0, level="horizon")["truth"]
    assert cv["slow_features", "forest"] < 0.5
    assert cv["slow_features", "linear"] == pytest.approx(2 / 3, abs=0.02)
    assert truth["slow_features"][LEARNERS].min() > 5 * truth["slow_features", "naive"]
    assert cv["random_walk", "forest"] < 0.3
    assert cv["random_walk", "linear"] == pytest.approx(1, abs=0.03)
    assert truth["random_walk"].idxmin() == "naive"
    assert (misses.loc["random_walk", 0, "forest"][["oos1s", "cv1s"]].abs().median() > 0.5).all()
    assert list(cv["missing_lag"][LEARNERS].round(2)) == [0.97, 0.92]


def test_the_residual_test_is_cautious(results, ratios):
    rejected = results.query("metric == 'correlated'").groupby(CELL)["value"].mean()
    far_off = ratios["cv"].reindex(rejected.index) < 0.9
    assert far_off.sum() >= 9
    assert (rejected[far_off] > 0.99).all()
    assert (rejected["missing_lag"] > 0.99).all()
    assert rejected["autoregression", 0, "forest"] == pytest.approx(0.5, abs=0.05)


def test_what_purging_repairs(ratios, misses):
    forest, linear = (
        ratios.loc["overlapping"].xs(name, level="learner") for name in ("forest", "linear")
    )
    assert forest["cv"].is_monotonic_decreasing
    assert forest["cv1s"].is_monotonic_decreasing
    assert forest.loc[60, "cv"] == pytest.approx(1 / 5, abs=0.02)
    assert forest.loc[60, "cv1s"] == pytest.approx(2 / 3, abs=0.03)
    assert (forest["oos1s"] > forest["cv1s"]).all()
    assert forest.filter(like="purged").to_numpy() == pytest.approx(1, abs=0.11)
    assert (linear.loc[60].filter(like="purged") > 1.2).all()
    assert linear["cv"].is_monotonic_decreasing
    longest = misses.loc["overlapping", 60].drop("naive").filter(like="purged")
    assert ((longest.abs() > np.log(2)).mean() > 1 / 3).all()


def test_carbon_dioxide(chapter):
    real = chapter.table("Next week")
    correlation, cv, purged, actual, *naive = real["Next week"]
    assert abs(correlation) < 0.15
    assert cv == pytest.approx(purged, rel=0.03)
    assert cv == pytest.approx(actual, rel=0.1)
    assert actual < 0.9 * min(naive)
    correlation, cv, purged, actual, mean, _ = real["Next 52 weeks"]
    assert correlation > 0.6
    assert cv / actual == pytest.approx(5 / 6, abs=0.02)
    assert cv < purged < actual < mean < 1.05 * actual
    co2 = datasets.load_co2().set_index("date")["co2"].asfreq("7D")
    change = co2.shift(-52) - co2
    assert change["1992":].std() > 1.2 * change["1975":"1990"].std()


def test_the_exercises(chapter):
    correlation, cv, prequential, naive = chapter.table("With lags")["With lags"]
    assert correlation < 0.12
    assert cv == pytest.approx(prequential, rel=0.1)
    assert cv / naive == pytest.approx(0.5, abs=0.06)
    levels, changes = chapter.table("Levels").to_numpy()
    assert levels[1] > 2 * levels[0]
    assert changes[0] == pytest.approx(changes[1], rel=0.03)
    assert changes[1] > changes[2]
    skipped = chapter.table("Shops")
    assert skipped.index.tolist() == [("1", "60"), ("3", "60"), ("3", "180")]
    assert skipped.to_numpy().tolist() == [[60, 60], [20, 60], [60, 60]]


def test_the_study_has_its_stated_size(results):
    assert results.groupby(["kind", "horizon"])["repetition"].nunique().tolist() == [200] * 7


def test_no_model_beats_the_naive_forecast_of_overlapping_targets(means):
    truth = means.loc["overlapping", "truth"].unstack()
    assert truth["naive"].to_numpy() == pytest.approx(1, abs=0.02)
    assert (truth[LEARNERS] > 1.05).all(axis=None)


def test_a_linear_model_of_a_random_walk_repeats_the_last_value():
    walks = [simulate.series(kind="random_walk", random_state=seed) for seed in range(20)]
    weights = [LinearRegression().fit(walk.X, walk.y).coef_ for walk in walks]
    assert np.mean(weights, axis=0) == pytest.approx([1, 0, 0], abs=0.05)


def test_the_lags_leave_no_dependence_in_the_noise_of_the_autoregression(results):
    series = simulate.series(400, kind="autoregression", random_state=0)
    assert np.corrcoef(series.y[1:], series.y[:-1])[0, 1] > 0.6
    assert ljung_box(series.y) < 1e-6
    assert ljung_box(series.y - series.X @ [0.9, -0.3, 0]) > 0.05
    rows = results.query("metric == 'correlated' and kind == 'autoregression'")
    assert rows.query("learner == 'linear'")["value"].mean() < 0.06


@pytest.mark.parametrize("shops", [1, 3])
def test_scikit_learn_makes_the_same_purged_splits_if_its_gap_counts_rows(shops):
    time = np.repeat(np.arange(400), shops)
    theirs = TimeSeriesSplit(10, test_size=20 * shops, gap=60 * shops).split(time)
    ours = PrequentialCV(20, min_train_periods=10, horizon=60).split(time, groups=time)
    np.testing.assert_equal(list(ours), list(theirs))
