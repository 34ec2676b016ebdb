"""The findings that the chapter on spatial data states."""

import copy
import re

import numpy as np
import pytest
from notebook_tools import run_notebook, stored_output
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from geval import KNNDM, EvaluationWarning, SpatialClusterKFold, simulate, studies

SPATIAL = ["block_cv", "cluster_cv", "buffered_loo"]


@pytest.fixture(scope="module")
def chapter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spatial")
    where = {"correlation_range": 50}
    studies.run("spatial", where=where, repetitions=2, seed=1, out=folder, n_jobs=1)
    return run_notebook("spatial_data", seed=1, live_repetitions=4, results_folder=folder)


@pytest.fixture(scope="module")
def study():
    """Each figure of the summary, with a column for each method."""
    summary = studies.summarize(studies.load("spatial"))
    index = ["truth", "sampling", "correlation_range", "learner"]
    return summary.pivot(index=index, columns="method").sort_index()


@pytest.fixture(scope="module")
def map_bias(study):
    return study["relative_bias"].loc["truth"]


def stored_row(label):
    line = re.search(rf"^{label}((?: +\d\.\d+)+)$", stored_output("spatial_data"), re.MULTILINE)
    return np.array(line[1].split(), dtype=float)


def distances_in_cv(cv, coords, groups):
    splits = cv.split(coords, groups=groups)
    return np.concatenate(
        [cdist(coords[test], coords[train]).min(axis=1) for train, test in splits]
    )


def test_the_study_has_its_stated_size(study):
    assert study["repetitions"].shape == (2 * 3 * 3 * 2, 5)
    assert (study["repetitions"] == 150).all(axis=None)


def test_with_a_uniform_sample_ordinary_cv_is_right_and_spatial_cv_pessimistic(map_bias):
    uniform = map_bias.loc["uniform"]
    assert uniform["cv"].between(0, 0.1).all()
    assert uniform.loc[[20, 50], SPATIAL].min(axis=None) > 0.09
    assert uniform.loc[(50, "forest"), "block_cv"] > 0.5
    assert uniform.loc[(50, "forest"), "cluster_cv"] == pytest.approx(1, abs=0.2)


def test_with_a_clustered_sample_ordinary_cv_is_optimistic(map_bias):
    assert map_bias.loc["clustered", "cv"].max() < 0
    forest = map_bias.loc["clustered", 50, "forest"]
    assert 1 + forest["cv"] < 2 / 5
    assert abs(forest["block_cv"]) < 0.1
    assert forest["cluster_cv"] > 0.4


def test_knndm_handles_both_but_is_noisy_with_clusters(study, map_bias):
    assert map_bias.loc[["uniform", "clustered"], "knndm"].abs().max() < 0.1
    rmse = study["rmse", "knndm"]["truth"]
    assert (rmse["clustered", 50] > 3 * rmse["uniform", 50]).all()
    best = study["rmse"].loc["truth"].min(axis=1)
    assert (best["clustered", 50] > 3 * best["uniform", 50]).all()


def test_one_region_defeats_every_scheme_only_at_a_long_range(map_bias):
    assert map_bias.loc["one_region", 50].max(axis=None) < -0.25
    assert map_bias.loc["one_region", 20].drop(columns="cv").abs().max(axis=None) < 0.12


def test_a_short_range_matters_only_within_clusters(map_bias):
    short = map_bias.xs(5, level="correlation_range").stack().abs()
    assert short[short > 0.1].index.tolist() == [("clustered", "forest", "cv")]


def test_the_linear_model_shows_a_milder_form_of_the_same_pattern(map_bias):
    linear, forest = (map_bias.xs(name, level="learner").stack() for name in ("linear", "forest"))
    assert linear.corr(forest) > 0.9
    assert (linear.abs() < forest.abs()).mean() > 0.8


def test_for_a_new_region_spatial_clusters_come_closest(study, map_bias):
    bias = study["relative_bias"].loc["truth_new_region"]
    forest = bias.xs((50, "forest"), level=["correlation_range", "learner"])
    assert forest["cv"].max() < -0.5
    assert forest.loc["uniform"].abs().idxmin() == "cluster_cv"
    assert map_bias.loc["uniform", 50, "forest"].abs().idxmax() == "cluster_cv"
    assert forest.loc[["uniform", "clustered"], "cluster_cv"].between(-0.2, 0).all()
    assert forest.loc["one_region", "cluster_cv"] < -0.5


def test_the_stored_map_ranks_the_teams_as_the_prose_says():
    rows = [stored_row(team) for team in ("Uniform", "Clustered", "One region")]
    cv, on_map, elsewhere = np.transpose(rows)
    assert cv.argmax() == on_map.argmin() == 0
    assert cv.argmin() == on_map.argmax() == 1
    assert (abs(cv / on_map - 1) < 0.15).tolist() == [True, False, False]
    assert (cv < elsewhere).all()
    assert elsewhere[1] < on_map[1]
    assert stored_row("Spatial blocks")[0] > on_map[1]
    assert stored_row("Blocks of 35 km:")[0] > elsewhere[0]
    names = ("Spatial blocks", "Spatial clusters", "kNNDM")
    misses = {name: abs(stored_row(name)[0] - on_map[1]) for name in names}
    assert min(misses, key=misses.get) == "kNNDM"


def test_another_map_tells_the_same_story(chapter):
    share = chapter.errors["Ordinary CV"] / chapter.errors["True error, map"]
    assert share["Uniform"] == pytest.approx(1, abs=0.25)
    assert share[["Clustered", "One region"]].max() < 0.75
    assert all(score > 1.5 * chapter.scores["cv"] for score in [*chapter.scores.values()][1:])
    live = chapter.live.pivot_table("value", "method", "sampling")
    live = live / live.loc["truth"]
    assert live.loc["cv", "clustered"] < 0.6
    assert live.loc["cv", "uniform"] < 1.2 < live.loc[SPATIAL, "uniform"].min()


def test_knndm_fits_the_distances_of_the_stored_map_best(chapter):
    """On other maps, blocks of a lucky size can fit better than any of kNNDM's candidates."""
    coords = simulate.spatial(sampling="clustered", random_state=0).coords
    target = cdist(chapter.grid, coords).min(axis=1)
    misfits, means = {}, {}
    for name, cv in copy.deepcopy(chapter.schemes).items():
        cv.random_state = 0
        gaps = distances_in_cv(cv, coords, None if name == "cv" else coords)
        misfits[name], means[name] = wasserstein_distance(gaps, target), gaps.mean()
    assert sorted(misfits, key=misfits.get)[:2] == ["knndm", "block_cv"]
    assert 0.7 * target.mean() < means["block_cv"] < target.mean() < means["cluster_cv"]


def test_the_readers_own_results_are_used(chapter):
    assert chapter.results["repetition"].nunique() == 2


def test_ames(chapter):
    truth, hidden = chapter.actual, chapter.intervals["Hidden houses"]
    knndm, neighbourhood, part_of_town = (found.estimate for found in chapter.intervals.values())
    assert hidden.low < truth < hidden.high
    assert knndm == pytest.approx(truth, rel=0.1)
    assert min(neighbourhood, part_of_town) > 1.1 * max(truth, knndm)


def test_the_plain_code(chapter):
    assert chapter.by_hand == pytest.approx(chapter.by_geval)
    ratios = {
        name: d["Places on the map"] / d["Test rows"] for name, d in chapter.distances.items()
    }
    assert ratios.pop("Uniform") == pytest.approx(1, abs=0.2)
    assert min(ratios.values()) > 5


def test_exercises(chapter):
    ordinary = chapter.errors.loc["Uniform", "Ordinary CV"]
    assert chapter.by_size[2] == pytest.approx(ordinary, rel=0.15)
    assert len(np.unique(chapter.uniform.coords // 2, axis=0)) > 0.9 * 300
    assert chapter.by_size[35] > 1.3 * chapter.by_size[2]
    assert chapter.placed_cv < 0.6 * chapter.placed_truth
    coords = chapter.one_region.coords
    reach = distances_in_cv(chapter.schemes["cluster_cv"], coords, coords).max()
    assert np.mean(cdist(chapter.grid, coords).min(axis=1) > reach) > 1 / 3


def test_the_error_in_the_new_region_varies_much_between_maps():
    rows = studies.load("spatial").query("learner == 'forest' and correlation_range == 50")
    errors = rows.query("method == 'truth_new_region'").groupby("sampling")["value"]
    assert (errors.std() > 0.3 * errors.mean()).all()


def test_the_features_almost_identify_a_place(chapter):
    X, coords = chapter.uniform.X, chapter.uniform.coords
    most_alike = cdist(X, X).argsort(axis=1)[:, 1]
    apart = np.linalg.norm(coords - coords[most_alike], axis=1)
    assert np.median(apart) < np.median(cdist(coords, coords)) / 8


def test_the_model_is_better_close_to_its_training_rows(chapter):
    data = chapter.clustered
    forest = copy.deepcopy(chapter.forest).fit(data.X, data.y)
    losses = (forest.predict(data.map.filter(regex="^x").to_numpy()) - data.map["signal"]) ** 2
    distance = cdist(chapter.grid, data.coords).min(axis=1)
    assert losses[distance < 3].mean() < losses[distance > 10].mean() / 2


@pytest.mark.parametrize("sampling", ["uniform", "clustered", "one_region"])
def test_the_new_region_is_further_away_than_a_held_out_one(sampling):
    data = simulate.spatial(sampling=sampling, random_state=0)
    held_out = distances_in_cv(SpatialClusterKFold(5, random_state=0), data.coords, data.coords)
    new = cdist(data.new_region[["east", "north"]], data.coords).min(axis=1)
    assert new.mean() > 2 * held_out.mean()


def test_knndm_keeps_ordinary_folds_that_match_and_warns_of_far_places(chapter):
    coords = chapter.uniform.coords
    matched = distances_in_cv(KNNDM(chapter.grid, n_splits=5, random_state=0), coords, coords)
    ordinary = distances_in_cv(chapter.ordinary, coords, None)
    assert matched.mean() == pytest.approx(ordinary.mean(), rel=0.1)
    far = chapter.uniform.new_region[["east", "north"]]
    with pytest.warns(EvaluationWarning, match="optimistic"):
        distances_in_cv(KNNDM(far, n_splits=5, random_state=0), coords, coords)


def test_the_places_and_errors_of_ames(chapter):
    assert len(chapter.houses) + len(chapter.hidden) == 2930
    degrees = chapter.houses[chapter.location].to_numpy()
    coords = degrees * [np.cos(np.radians(42)), 1]
    apart = cdist(coords, coords)

    def to_training_rows(result):
        fold = result.predictions.sort_values("row")["fold"].to_numpy()
        return np.where(fold[:, None] == fold, np.inf, apart).min(axis=1).mean()

    assert to_training_rows(chapter.new_region) > 2 * to_training_rows(chapter.new_unit)
    rows = chapter.same_town.predictions.sort_values("row")
    losses = (rows["y_true"] - rows["y_pred"]).abs().to_numpy()
    np.fill_diagonal(apart, np.inf)
    assert np.corrcoef(losses, losses[apart.argmin(axis=1)])[0, 1] > 3 / np.sqrt(len(losses))
