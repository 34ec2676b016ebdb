"""Each finding that the chapter on clustered data states."""

import re

import numpy as np
import pytest
from notebook_tools import run_notebook, stored_output
from scipy.spatial.distance import cdist
from scipy.stats import f_oneway
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from geval import datasets, evaluate, simulate, studies

EFFECTS = "var_intercept + var_slope > 0"
NO_EFFECTS = "var_intercept + var_slope == 0"


@pytest.fixture(scope="module")
def summary():
    return studies.summarize(studies.load("clustered"))


@pytest.fixture(scope="module")
def bias(summary):
    def bias(method, *conditions, **equal):
        equalities = [f"{column} == {value!r}" for column, value in equal.items()]
        rows = summary.query(" and ".join([f"method == {method!r}", *conditions, *equalities]))
        assert len(rows)
        return rows["relative_bias"].mean()

    return bias


@pytest.fixture(scope="module")
def gap(bias):
    return lambda *a, **equal: bias("grouped_cv", *a, **equal) - bias("cv", *a, **equal)


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    where = {"n_clusters": 10, "cluster_size": 5, "var_slope": 1}
    studies.run("clustered", where=where, repetitions=2, seed=3, out=folder)
    return run_notebook("clustered_data", seed=1, live_repetitions=20, results_folder=folder)


@pytest.mark.parametrize("learner", ["linear", "forest"])
def test_independent_rows_give_equal_and_slightly_pessimistic_estimates(bias, gap, learner):
    independent = {"learner": learner, "constant_feature": "none"}
    assert abs(gap(NO_EFFECTS, **independent)) < 0.005
    assert 0 < bias("cv", NO_EFFECTS, **independent) < 0.1


def test_without_a_constant_feature_the_gap_is_modest_and_fades(bias, gap):
    plain = {"constant_feature": "none"}
    assert bias("cv", EFFECTS, learner="linear", n_clusters=10, **plain) == pytest.approx(
        -0.1, abs=0.02
    )
    for learner in ("linear", "forest"):
        assert 0 < gap(EFFECTS, learner=learner, n_clusters=50, **plain) < 0.03
        kinds = [
            gap(learner=learner, n_clusters=10, var_intercept=intercept, var_slope=slope, **plain)
            for intercept, slope in [(1, 0), (0, 1), (1, 1)]
        ]
        assert 0.04 < min(kinds) <= max(kinds) < min(kinds) + 0.04


@pytest.mark.parametrize("n_clusters", [10, 50])
def test_constant_features_widen_the_gap_and_most_for_the_forest(gap, n_clusters):
    linear, forest = (
        [
            gap(EFFECTS, learner=learner, n_clusters=n_clusters, constant_feature=c)
            for c in ("none", "x2", "x1")
        ]
        for learner in ("linear", "forest")
    )
    assert linear == sorted(linear)
    assert forest == sorted(forest)
    assert forest[1] > linear[1]
    assert forest[2] > linear[2]


def test_more_clusters_save_the_linear_model_but_not_the_forest(bias):
    few, many = (bias("cv", EFFECTS, learner="linear", n_clusters=n) for n in (10, 50))
    assert few / 3 < many < 0
    assert bias("cv", EFFECTS, learner="forest", n_clusters=50, constant_feature="x1") < -0.25


def test_the_headline_figures(bias, summary):
    worst = {"learner": "forest", "n_clusters": 10, "constant_feature": "x1"}
    assert bias("cv", EFFECTS, **worst) == pytest.approx(-0.4, abs=0.03)
    assert 0.01 < bias("grouped_cv", EFFECTS, **worst) < 0.07
    assert (summary["true_value"] / summary["estimate"]).max() == pytest.approx(3, abs=0.3)


def test_a_constant_feature_alone_misleads_only_the_forest(gap):
    alone = (NO_EFFECTS, "constant_feature != 'none'")
    assert gap(*alone, learner="forest", n_clusters=10) > 0.1
    assert gap(*alone, learner="linear", n_clusters=10) < 0.02


@pytest.mark.parametrize("learner", ["linear", "forest"])
def test_larger_clusters_and_less_noise_mislead_more(bias, learner):
    table = [
        [bias("cv", EFFECTS, learner=learner, cluster_size=size, var_noise=v) for v in (1, 0.25)]
        for size in (5, 25)
    ]
    assert (np.diff(table, axis=0) < 0).all()
    assert (np.diff(table, axis=1) < 0).all()


def test_with_ten_clusters_grouping_costs_precision(summary):
    few = summary.query(f"{EFFECTS} and n_clusters == 10").eval("share = rmse / true_value")
    table = few.pivot_table(["share", "variance"], "learner", "method")
    assert (table["share"] > 0.3).all(axis=None)
    assert (table["variance", "grouped_cv"] > table["variance", "cv"]).all()
    assert table.loc["linear", ("share", "grouped_cv")] > table.loc["linear", ("share", "cv")]


def test_the_opening_example_as_printed():
    cv, new, same = map(
        float,
        re.findall(
            r"Ordinary CV: +(\S+)\n.* new schools: (\S+)\n(?s:.*)same schools: (\S+)",
            stored_output("clustered_data"),
        )[0],
    )
    assert new > 2 * cv
    assert same == pytest.approx(cv, rel=0.1)


def test_ordinary_cv_estimates_the_error_in_the_same_schools(notebook):
    assert notebook.by_rows == pytest.approx(notebook.in_same_schools, rel=0.25)
    assert notebook.by_rows < 0.7 * notebook.in_new_schools
    forest = notebook.live.query("learner == 'forest'").groupby("method")["value"]
    mean, sd = forest.mean(), forest.std()
    assert mean["cv"] < mean["truth"] / 2
    assert abs(mean["grouped_cv"] - mean["truth"]) < 3 * sd["grouped_cv"] / np.sqrt(20)
    assert sd["grouped_cv"] > 2 * sd["cv"]


def test_ordinary_cv_is_always_too_low_for_the_forest_and_wrongly_prefers_it(notebook):
    live = notebook.live.pivot_table("value", ["learner", "repetition"], "method")
    assert (live.loc["forest", "cv"] < live.loc["forest", "truth"]).all()
    means = live.groupby("learner").mean()
    assert (means["cv"].idxmin(), means["truth"].idxmin()) == ("forest", "linear")


def test_the_notebook_reads_the_readers_own_results(notebook):
    assert notebook.results["repetition"].max() == 1


def test_the_vowels(notebook):
    assert set(datasets.load_vowels().value_counts(["speaker", "vowel"])) == {6}
    cv, grouped, truth = (notebook.errors[column] for column in notebook.errors)
    assert cv[1] < 0.05
    assert truth[1] == pytest.approx(0.5, abs=0.05)
    assert (grouped - truth).abs().max() < 0.07
    assert cv[15] - cv[1] > 0.3
    assert abs(truth[15] - truth[1]) < 0.05
    assert notebook.tuned.estimate == pytest.approx(truth[1], abs=0.07)


def test_plain_code_gives_the_same_numbers(notebook):
    assert [notebook.by_sklearn.mean(), notebook.by_geval] == pytest.approx([notebook.by_hand] * 2)
    assert notebook.fixed.standard_error == pytest.approx(notebook.standard_error)
    assert 1 < notebook.result.interval().standard_error / notebook.standard_error < 1.3


def test_the_exercises(notebook):
    without, with_id = notebook.scores.values()
    assert with_id["cv"] < without["cv"]
    assert with_id["grouped_cv"] > 0.95 * without["grouped_cv"]
    assert abs(np.mean(notebook.gaps) - 0.4) < 3 * np.std(notebook.gaps) / np.sqrt(300)
    assert with_id["grouped_cv"] / with_id["cv"] > without["grouped_cv"] / without["cv"]


def test_chance_explains_the_spread_between_speakers(notebook):
    rates = notebook.rates
    assert rates.to_numpy() == pytest.approx(notebook.each.by("groups")["estimate"].to_numpy())
    assert rates.min() < rates.max() / 2
    assert 0.85 * rates.std() < notebook.by_chance < rates.std()
    anova = f_oneway(*notebook.recordings.unstack().to_numpy())
    assert anova.statistic == pytest.approx((rates.std() / notebook.by_chance) ** 2)
    assert anova.pvalue > 0.2


def test_the_stated_sizes(summary, notebook):
    assert len(summary) == 96 * 2 * 2
    assert set(summary["repetitions"]) == {100}
    assert notebook.vowels[["speaker", "vowel"]].nunique().tolist() == [15, 11]
    assert notebook.X.shape[1] == 9
    assert (len(notebook.stays), notebook.hospital.nunique()) == (1495, 54)


@pytest.mark.parametrize("learner", ["linear", "forest"])
def test_a_constant_x1_is_worse_than_a_constant_x2_only_through_the_slope(gap, learner):
    def extra(var_slope):
        cell = {"learner": learner, "var_slope": var_slope}
        x1, x2 = (gap(EFFECTS, constant_feature=name, **cell) for name in ("x1", "x2"))
        return x1 - x2

    assert abs(extra(0)) < 0.03
    assert extra(1) > 0.1


def test_the_gap_of_a_model_that_recognizes_the_cluster_is_twice_the_variance():
    """The neighbours are all from the row's own cluster, so w = 1 for any number of clusters."""
    rng, gaps = np.random.default_rng(0), []
    for _ in range(100):
        data = simulate.clustered(100, 5, var_slope=0, random_state=rng)
        effects = data.y - data.X[:, :3] @ [1, 1, -1]
        ids, is_test = data.groups[:, None], np.arange(500) % 5 == 0
        model = KNeighborsRegressor(4).fit(ids[~is_test], effects[~is_test])
        predicted = model.predict(ids[is_test])
        same, new = ((effects[is_test] - p) ** 2 for p in (predicted, np.roll(predicted, 1)))
        gaps.append(new.mean() - same.mean())
    assert np.mean(gaps) == pytest.approx(2, abs=0.1)


def test_a_frames_nearest_neighbour_is_nearly_always_from_its_own_recording(notebook):
    X, recording = notebook.X.to_numpy(), notebook.known.groupby(["speaker", "vowel"]).ngroup()
    recording, is_own = recording.to_numpy(), []
    for train, test in notebook.ordinary.split(X):
        is_own.extend(recording[train][cdist(X[test], X[train]).argmin(axis=1)] == recording[test])
    assert np.mean(is_own) > 0.95


def test_the_interval_reaches_about_two_standard_errors_to_each_side(notebook):
    fixed = notebook.fixed
    assert (fixed.high - fixed.low) / fixed.standard_error == pytest.approx(4, abs=0.4)


def test_the_advice_on_known_clusters_and_on_unequal_sizes(notebook):
    data = notebook.data
    known = evaluate(
        LinearRegression(), data.X, data.y, groups=data.groups, new="rows", random_state=0
    )
    assert len(set(data.groups[known.predictions.query("fold == 0")["row"]])) >= 9

    hospital, died = notebook.hospital, notebook.died.astype(float)
    weights = 1 / hospital.map(hospital.value_counts())
    zero = DummyRegressor(strategy="constant", constant=0)
    equal = evaluate(zero, notebook.features, died, groups=hospital, weights=weights)
    assert equal.estimate == pytest.approx(died.groupby(hospital).mean().mean())
