"""The findings that the chapter on unequal sampling probabilities states."""

import numpy as np
import pytest
from notebook_tools import run_notebook
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import ShuffleSplit

from geval import evaluate, simulate, studies

WEIGHTED = ["horvitz_thompson", "hajek"]


@pytest.fixture(scope="module")
def chapter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampling")
    studies.run("sampling", where={"n": 500}, repetitions=2, seed=1, out=folder, n_jobs=1)
    options = {"live_repetitions": 8, "school_samples": 80, "results_folder": folder}
    return run_notebook("unequal_sampling", seed=1, **options)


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


def test_the_readers_own_results_are_used(chapter):
    assert chapter.results["repetition"].nunique() == 2


def test_weights_bring_one_sample_near_the_truth(chapter):
    truth = chapter.losses.mean()
    assert chapter.ordinary.estimate > 1.5 * truth
    for result in chapter.hajek, chapter.horvitz_thompson:
        assert result.estimate == pytest.approx(truth, rel=0.25)
    drawn, weighted, whole = chapter.means
    assert abs(weighted - whole) < (drawn - whole) / 3
    live = chapter.live.pivot_table("value", "learner", "method")
    assert (live["cv"] > 1.5 * live["truth"]).all()
    assert np.allclose(live["hajek"], live["truth"], rtol=0.25)
    spread = chapter.live.pivot_table("value", "learner", "method", aggfunc="std")
    assert (spread[WEIGHTED].max(axis=1) < spread["cv"]).all()


def test_the_bias_of_the_plain_mean_is_a_covariance(chapter):
    size, losses = chapter.population["size"], chapter.losses
    inclusion = 500 * size / size.sum()
    covariance = np.cov(inclusion, losses, bias=True)[0, 1]
    assert inclusion @ losses / 500 == pytest.approx(losses.mean() + 50_000 / 500 * covariance)


def test_the_weighted_fit_is_better_and_only_the_weighted_score_shows_it(chapter):
    assert chapter.refitted_truth < chapter.losses.mean()
    assert chapter.refitted.estimate < chapter.hajek.estimate
    assert chapter.unweighted_scores["weighted fit"] > chapter.unweighted_scores["unweighted fit"]
    assert chapter.model.intercept_ > chapter.weighted_model.intercept_


def test_schools(chapter):
    types = chapter.by_type
    assert types["true_error"].idxmax() == "high"
    assert types.loc["high", "sampled"] / 200 == 1 / 4
    assert types.loc["high", "schools"] / 6194 == pytest.approx(1 / 8, abs=0.005)
    assert round(types["weight"].max() / types["weight"].min()) == 3
    means = chapter.redrawn.mean()
    assert means["cv"] / means["truth"] == pytest.approx(1.1, abs=0.04)
    assert means["hajek"] / means["truth"] == pytest.approx(1, abs=0.05)
    assert chapter.redrawn["cv"].std() > means["cv"] - means["hajek"]


def test_the_plain_code_gives_the_same_numbers(chapter):
    assert chapter.total / chapter.weights.sum() == pytest.approx(chapter.hajek.estimate)
    assert chapter.total / 50_000 == pytest.approx(chapter.horvitz_thompson.estimate)
    assert chapter.standard_error == pytest.approx(chapter.with_design.standard_error)


def test_the_survey_needs_its_design(chapter):
    assert chapter.standard_error > 1.5 * chapter.weights_only.standard_error
    assert 1 < chapter.result.interval().standard_error / chapter.standard_error < 1.3


def test_exercises(chapter):
    assert chapter.chance @ chapter.included == pytest.approx([0.4, 0.7, 0.9])
    assert chapter.expectations["Horvitz-Thompson"] == pytest.approx(4)
    assert chapter.expectations["Plain mean"] > chapter.expectations["Hájek"] > 4.1
    assert np.allclose(chapter.needless.mean(), chapter.schools["loss"].mean(), rtol=0.05)
    assert chapter.needless["Weighted mean"].std() > 1.1 * chapter.needless["Plain mean"].std()


def test_a_design_that_avoids_hard_cases_leaves_the_weighted_estimate_noisy(chapter):
    plain, weighted, truth = (chapter.reversed_design[name] for name in ["cv", "hajek", "truth"])
    assert plain.mean() < truth.mean() / 2
    assert abs(weighted.mean() - truth.mean()) < 3 * weighted.sem()
    assert weighted.std() > truth.mean() / 2
    assert weighted.median() < 0.9 * truth.mean()


def test_firms_with_a_large_x2_are_drawn_often_and_predicted_badly(chapter):
    firms = chapter.population.assign(loss=chapter.losses)
    assert firms["x2"].median() < 0.01 < 50 < firms["x2"].max()
    large = firms[firms["x2"] > firms["x2"].quantile(0.99)]
    assert (large[["size", "loss"]].mean() > 3 * firms[["size", "loss"]].mean()).all()
    assert chapter.sample["x2"].mean() > 1.5 * firms["x2"].mean()
    predicted = chapter.model.predict(firms[chapter.features])
    assert np.median(predicted - firms["y"]) > 1
    worst = chapter.held_out.nlargest(10).index
    assert chapter.weights[worst].max() < chapter.weights.median()


@pytest.mark.filterwarnings("ignore:A few `weights` dominate")
@pytest.mark.parametrize(("heavy", "warns"), [(22, False), (23, True)])
def test_the_warning_comes_below_a_quarter_of_the_rows(heavy, warns):
    weights = np.r_[heavy, np.ones(99)]
    assert (weights.sum() ** 2 / np.sum(weights**2) < 25) == warns
    result = evaluate(DummyRegressor(), np.zeros((100, 1)), np.arange(100) / 3, weights=weights)
    assert any("effective" in warning for warning in result.warnings) == warns


def test_the_folds_follow_the_design_of_the_survey(chapter):
    assert (len(chapter.schools), len(chapter.survey)) == (6194, 200)
    people = chapter.people.assign(fold=chapter.result.predictions["fold"])
    units = people.groupby(["stratum", "unit"])[["fold", "region"]].nunique()
    assert (units == 1).all(axis=None)
    strata = people.groupby("stratum")[["unit", "fold"]].nunique()
    assert strata.to_numpy().tolist() == [[2, 2]] * 31


def test_in_that_design_the_weights_raise_the_rmse(chapter):
    estimates = chapter.reversed_design
    squared = estimates[["cv", "hajek"]].sub(estimates["truth"], axis=0) ** 2
    assert squared["hajek"].mean() > squared["cv"].mean()


def test_the_size_is_the_turnover_with_some_error(chapter):
    error = chapter.population["size"] - chapter.population["y"]
    assert abs(error.mean()) < 0.05
    assert error.std() < chapter.population["y"].std() / 3


def test_the_effective_sample_size_gives_the_precision_for_unrelated_weights(chapter):
    weights = chapter.weights.to_numpy()
    losses = np.random.default_rng(0).exponential(size=(4000, len(weights)))
    effective = weights.sum() ** 2 / np.sum(weights**2)
    means = np.average(losses, axis=1, weights=weights)
    assert means.var() == pytest.approx(1 / effective, rel=0.07)


def test_only_horvitz_thompson_needs_every_row_tested_once(chapter):
    data = DummyRegressor(), chapter.X, chapter.y
    options = {"weights": chapter.weights, "cv": ShuffleSplit(3, random_state=0)}
    assert np.isfinite(evaluate(*data, **options).estimate)
    with pytest.raises(ValueError, match="population_size"):
        evaluate(*data, **options, population_size=50_000)
