"""The findings that the chapter on unequal sampling probabilities states."""

import numpy as np
import pandas as pd
import pytest
from notebook_tools import run_chapter
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import ShuffleSplit, cross_val_predict

from geval import datasets, evaluate, score, simulate, studies

FEATURES = ["x1", "x3", "x4", "x5"]
WEIGHTED = ["horvitz_thompson", "hajek"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampling")
    studies.run("sampling", where={"n": 500}, repetitions=2, seed=1, out=folder, n_jobs=1)
    return folder


@pytest.fixture(scope="module")
def chapter(folder):
    options = {"live_repetitions": 8, "school_samples": 80, "results_folder": folder}
    return run_chapter("unequal_sampling", seed=1, **options)


@pytest.fixture(scope="module")
def firms():
    """The chapter's population, with its model's misses and losses, and the sample."""
    population = simulate.skewed_population(50_000, random_state=1)
    sample = simulate.sample_by_size(population, 500, random_state=1)
    model = LinearRegression().fit(sample[FEATURES], sample["y"])
    miss = model.predict(population[FEATURES]) - population["y"]
    return population.assign(miss=miss, loss=miss**2), sample


@pytest.fixture(scope="module")
def study():
    """Each figure of the summary, with a column for each method."""
    summary = studies.summarize(studies.load("sampling"))
    return summary.pivot(index=["features", "learner", "n"], columns="method").sort_index()


def test_the_study_is_complete_and_agrees_with_the_published_one(study):
    assert (study["repetitions"] == 100).all(axis=None)
    cells = studies.compare_with_published(studies.load("sampling"), "sampling")
    assert (cells["z"].abs() < 3).sum() == 36


def test_ordinary_cv_is_far_too_high_at_every_size(study):
    bias = study["relative_bias", "cv"]
    assert bias["without_x2"].min() > 1
    assert bias["all", "forest"].min() > 2
    by_size = bias.drop(("all", "linear")).unstack()
    assert (by_size[1000] > 0.9 * by_size[100]).all()


def test_weights_remove_the_bias_and_much_noise_where_the_model_fails(study):
    assert study["relative_bias"].loc["without_x2", WEIGHTED].abs().max(axis=None) < 0.05
    failing = study["variance"].query("features == 'without_x2' or learner == 'forest'")
    assert (failing[WEIGHTED].max(axis=1) < failing["cv"] / 4).all()


def test_the_forests_remaining_bias_is_about_the_cost_of_a_fifth_of_the_rows(study):
    forest = study.loc["all", "forest"]
    bias = forest["relative_bias"][WEIGHTED].to_numpy()
    assert (bias.min().round(2), bias.max().round(2)) == (0.10, 0.17)
    slope = np.polyfit(np.log(forest.index), np.log(forest["true_value", "cv"]), 1)[0]
    assert bias == pytest.approx(0.8**slope - 1, abs=0.05)


def test_weights_do_not_pay_for_the_right_model(study):
    right = study.loc["all", "linear"]
    assert right["relative_bias", "cv"].between(-0.05, -0.03).all()
    for method in WEIGHTED:
        assert right["relative_bias", method].abs().max() < 0.01
        assert (right["variance", method] > right["variance", "cv"]).all()
        assert (right["rmse", method] > right["rmse", "cv"]).all()


def test_the_design_favours_positive_noise():
    units = simulate.skewed_population(random_state=0)
    noise = units["y"] - 5 - units["x1"] - units["x2"]
    assert np.average(noise, weights=units["size"]) == pytest.approx(1 / 7, abs=0.03)


def test_the_two_weighted_estimates_hardly_differ(study):
    assert np.allclose(*study["estimate"][WEIGHTED].to_numpy().T, rtol=0.01)


def test_the_readers_own_results_are_used(chapter, folder):
    own = studies.summarize(studies.load(folder))
    own = own.query("learner == 'forest' and features == 'all' and method == 'cv'")
    shown = chapter.table("RMSE").loc["Random forest, all features", "Ordinary CV"]
    assert shown == pytest.approx(own["rmse"].item(), abs=0.005)


def test_weights_bring_one_sample_near_the_truth(chapter):
    ordinary, truth = chapter.numbers("Ordinary CV:")
    assert ordinary > 1.5 * truth
    assert chapter.numbers("Hájek:") == pytest.approx([truth, truth], rel=0.25)
    drawn, weighted, whole = chapter.table("Mean turnover").iloc[0]
    assert abs(weighted - whole) < (drawn - whole) / 3
    live = chapter.table("Linear model", "Random forest").T
    assert (live["Ordinary CV"] > 1.5 * live["True error"]).all()
    assert np.allclose(live["Hájek"], live["True error"], rtol=0.25)


def test_the_bias_of_the_plain_mean_is_a_covariance(firms):
    size, losses = firms[0]["size"], firms[0]["loss"]
    inclusion = 500 * size / size.sum()
    covariance = np.cov(inclusion, losses, bias=True)[0, 1]
    assert inclusion @ losses / 500 == pytest.approx(losses.mean() + 50_000 / 500 * covariance)


def test_the_weighted_fit_is_better_and_only_the_weighted_score_shows_it(chapter):
    fits = chapter.table("Weighted fit")
    assert (fits.loc["Weighted fit"] < fits.loc["Unweighted fit"]).all()
    assert chapter.number("mean, weighted fit:") > chapter.number("mean, unweighted fit:")


def test_schools(chapter):
    types = chapter.table("Elementary")
    assert types[["Schools", "Sampled"]].sum().tolist() == [6194, 200]
    assert types["True error"].idxmax() == "High"
    assert types.loc["High", "Sampled"] / 200 == 1 / 4
    assert types.loc["High", "Schools"] / 6194 == pytest.approx(1 / 8, abs=0.005)
    assert round(types["Weight"].max() / types["Weight"].min()) == 3
    redrawn = chapter.section("Real data").table("Monte Carlo error")
    cv, hajek, truth = redrawn.loc["Mean", ["Ordinary CV", "Hájek", "True error"]]
    assert cv / truth == pytest.approx(1.1, abs=0.04)
    assert hajek / truth == pytest.approx(1, abs=0.05)
    assert redrawn.loc["Standard deviation", "Ordinary CV"] > cv - hajek


def test_the_plain_code_gives_the_same_numbers(chapter):
    assert (
        chapter.number("Hájek:") == chapter.table("Weighted fit").loc["Unweighted fit", "Estimate"]
    )
    by_hand, gevals = chapter.each("Horvitz-Thompson:")
    assert by_hand[0] == gevals[0]
    assert chapter.number("Standard error by hand:") == chapter.number("From geval:")


def test_the_survey_needs_its_design(chapter):
    people = datasets.load_nhanes().dropna(subset="diabetes")
    X = pd.get_dummies(people[["diabetes", "region", "race"]], drop_first=True)
    y = people["high_blood_pressure"]
    design = {"strata": people["stratum"], "groups": people["unit"], "weights": people["weight"]}
    design["nested"] = True
    result = evaluate(LogisticRegression(), X, y, metrics="brier", **design, random_state=1)
    risk = result.predictions["proba_1"].loc[people.index]
    fixed = score(y, proba=risk, metrics="brier", **design).interval().standard_error
    assert chapter.number("Standard error by hand:") == round(fixed, 4)
    assert fixed > 1.5 * chapter.number("With the weights alone:")
    assert 1 < result.interval().standard_error / fixed < 1.3

    people = people.assign(fold=result.predictions["fold"])
    units = people.groupby(["stratum", "unit"])[["fold", "region"]].nunique()
    assert (units == 1).all(axis=None)
    strata = people.groupby("stratum")[["unit", "fold"]].nunique()
    assert strata.to_numpy().tolist() == [[2, 2]] * 31


def test_exercises(chapter):
    expected = chapter.table("Expectation")["Expectation"]
    assert expected["Horvitz-Thompson"] == 4
    assert expected["Plain mean"] == pytest.approx(np.dot([0.4, 0.7, 0.9], [1, 2, 9]) / 2)
    assert expected["Plain mean"] > expected["Hájek"] > 4.1
    means, spreads = (row for _, row in chapter.table("Weighted mean").iterrows())
    assert np.allclose(means, means["True error"], rtol=0.05)
    assert spreads["Weighted mean"] > 1.1 * spreads["Plain mean"]


def test_a_design_that_avoids_hard_cases_leaves_the_weighted_estimate_noisy(chapter):
    table = chapter.table("Median")
    plain, weighted, truth = table["Ordinary CV"], table["Hájek"], table.loc["Mean", "True error"]
    assert plain["Mean"] < truth / 2
    assert abs(weighted["Mean"] - truth) < 3 * weighted["Monte Carlo error"]
    assert weighted["Standard deviation"] > truth / 2
    assert weighted["Median"] < 0.9 * truth
    rmse = np.hypot(table.loc["Mean"] - truth, table.loc["Standard deviation"])
    assert rmse["Hájek"] > rmse["Ordinary CV"]


def test_firms_with_a_large_x2_are_drawn_often_and_predicted_badly(firms):
    whole, sample = firms
    assert whole["x2"].median() < 0.01 < 50 < whole["x2"].max()
    large = whole[whole["x2"] > whole["x2"].quantile(0.99)]
    assert (large[["size", "loss"]].mean() > 3 * whole[["size", "loss"]].mean()).all()
    assert sample["x2"].mean() > 1.5 * whole["x2"].mean()
    assert whole["miss"].median() > 1
    held_out = cross_val_predict(LinearRegression(), sample[FEATURES], sample["y"], cv=10)
    worst = (held_out - sample["y"]).abs().nlargest(10).index
    assert sample["weight"][worst].max() < sample["weight"].median()


@pytest.mark.filterwarnings("ignore::geval.EvaluationWarning")
@pytest.mark.parametrize(("heavy", "warns"), [(22, False), (23, True)])
def test_the_warning_comes_below_a_quarter_of_the_rows(heavy, warns):
    weights = np.r_[heavy, np.ones(99)]
    assert (weights.sum() ** 2 / np.sum(weights**2) < 25) == warns
    result = evaluate(DummyRegressor(), np.zeros((100, 1)), np.arange(100) / 3, weights=weights)
    assert any(found.code == "dominant_weights" for found in result.findings) == warns


def test_the_size_is_the_turnover_with_some_error(firms):
    error = firms[0]["size"] - firms[0]["y"]
    assert abs(error.mean()) < 0.05
    assert error.std() < firms[0]["y"].std() / 3


def test_the_effective_sample_size_gives_the_precision_for_unrelated_weights(firms):
    weights = firms[1]["weight"].to_numpy()
    losses = np.random.default_rng(0).exponential(size=(4000, len(weights)))
    effective = weights.sum() ** 2 / np.sum(weights**2)
    means = np.average(losses, axis=1, weights=weights)
    assert means.var() == pytest.approx(1 / effective, rel=0.07)


def test_only_horvitz_thompson_needs_every_row_tested_once(firms):
    _, sample = firms
    data = DummyRegressor(), sample[FEATURES], sample["y"]
    options = {"weights": sample["weight"], "cv": ShuffleSplit(3, random_state=0)}
    assert np.isfinite(evaluate(*data, **options).estimate)
    with pytest.raises(ValueError, match="population_size"):
        evaluate(*data, **options, population_size=50_000)
