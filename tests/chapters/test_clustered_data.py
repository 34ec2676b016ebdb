"""Each finding that the chapter on clustered data states."""

import numpy as np
import pytest
from notebook_tools import run_chapter, stored_chapter
from scipy.spatial.distance import cdist
from scipy.stats import f_oneway
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, LeaveOneGroupOut
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from geval import datasets, evaluate, score, simulate, studies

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
def stored():
    return stored_chapter("clustered_data")


@pytest.fixture(scope="module")
def own_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    where = {"n_clusters": 10, "cluster_size": 5, "var_slope": 1}
    studies.run("clustered", where=where, repetitions=2, seed=3, out=folder)
    return folder


@pytest.fixture(scope="module")
def rerun(own_folder):
    return run_chapter("clustered_data", seed=1, live_repetitions=20, results_folder=own_folder)


@pytest.fixture(scope="module", params=["stored", "rerun"])
def chapter(request):
    return request.getfixturevalue(request.param)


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


def test_the_opening_example_as_printed(stored):
    opening = stored.section("A score that is too good")
    cv = opening.number("Ordinary CV:")
    assert opening.number("in new schools:") > 2 * cv
    assert stored.number("in the same schools:") == pytest.approx(cv, rel=0.1)


def test_ordinary_cv_estimates_the_error_in_the_same_schools(chapter):
    cv = chapter.section("A score that is too good").number("Ordinary CV:")
    assert cv == pytest.approx(chapter.number("in the same schools:"), rel=0.25)
    assert cv < 0.7 * chapter.number("in new schools:")


def test_ordinary_cv_wrongly_prefers_the_forest(chapter):
    means = chapter.table("True error", "Random forest")
    cv, grouped, truth = means["Random forest"][["Ordinary CV", "Grouped CV", "True error"]]
    assert cv < truth / 2
    assert abs(grouped - truth) < (truth - cv) / 3
    best = means.idxmin(axis=1)
    assert (best["Ordinary CV"], best["True error"]) == ("Random forest", "Linear model")


def test_for_the_forest_ordinary_cv_varies_little_and_is_always_too_low():
    setting = "n_clusters == 10 and cluster_size == 25 and constant_feature == 'x1'"
    variances = "var_intercept == 1 and var_slope == 1 and var_noise == 0.25"
    rows = studies.load("clustered").query(f"learner == 'forest' and {setting} and {variances}")
    values = rows.pivot_table("value", "repetition", "method")
    assert (values["cv"] < values["truth"]).all()
    assert values["grouped_cv"].std() > 2 * values["cv"].std()
    misses = values["grouped_cv"] - values["truth"]
    assert abs(misses.mean()) < 3 * misses.sem()


def test_the_chapter_reads_the_readers_own_results(rerun, own_folder):
    own = studies.summarize(studies.load(own_folder)).query("method == 'cv'")
    expected = own.pivot_table("relative_bias", "var_noise", "learner")[["linear", "forest"]]
    shown = rerun.table("Noise variance")[["Linear model", "Random forest"]]
    np.testing.assert_allclose(shown, expected, atol=0.005)


def test_the_vowels(chapter):
    errors = chapter.table("Held-back speakers").rename(index=int)
    cv, grouped, truth = (errors[column] for column in errors)
    assert cv[1] < 0.05
    assert truth[1] == pytest.approx(0.5, abs=0.05)
    assert (grouped - truth).abs().max() < 0.07
    assert cv[15] - cv[1] > 0.3
    assert abs(truth[15] - truth[1]) < 0.05
    assert chapter.number("tuned model:") == pytest.approx(truth[1], abs=0.07)


def test_plain_code_gives_the_same_numbers(chapter):
    grouped = chapter.cell("scikit-learn:")
    assert grouped.number("By hand:") == grouped.number("scikit-learn:") == grouped.number("geval:")
    assert chapter.number("Standard error by hand:") == chapter.number("error from geval:")


def test_the_exercises(chapter):
    errors = chapter.table("With the id")
    cv, grouped = errors["With the id"] / errors["Without the id"]
    assert cv < min(1, grouped)
    assert grouped > 0.95
    assert abs(chapter.number("Mean gap:") - 0.4) < 3 * chapter.number("Monte Carlo error:")


def test_chance_explains_the_spread_between_speakers(stored):
    lowest, highest = stored.numbers("Lowest and highest:")
    between, by_chance = stored.number("between speakers:"), stored.number("from chance alone:")
    assert lowest < highest / 2
    assert 0.85 * between < by_chance < between
    vowels = datasets.load_vowels()
    task = KNeighborsClassifier(1), vowels.filter(like="feature"), vowels["vowel"]
    each = evaluate(*task, cv=LeaveOneGroupOut(), groups=vowels["speaker"])
    rates = each.by("groups")["estimate"]
    assert [rates.min(), rates.max()] == pytest.approx([lowest, highest], abs=0.005)
    is_wrong = each.predictions["y_pred"].sort_index() != vowels["vowel"]
    recordings = is_wrong.groupby([vowels["speaker"], vowels["vowel"]]).mean()
    anova = f_oneway(*recordings.unstack().to_numpy())
    assert rates.std() / np.sqrt(anova.statistic) == pytest.approx(by_chance, abs=0.005)
    assert anova.pvalue > 0.2


def test_the_stated_sizes(summary):
    assert len(summary) == 96 * 2 * 2
    assert set(summary["repetitions"]) == {100}
    vowels, stays = datasets.load_vowels(), datasets.load_hospitals()
    assert vowels.value_counts(["speaker", "vowel"]).tolist() == [6] * (15 * 11)
    assert vowels.filter(like="feature").shape[1] == 9
    assert (len(stays), stays["hospital"].nunique()) == (1495, 54)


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


def test_a_frames_nearest_neighbour_is_nearly_always_from_its_own_recording():
    known = datasets.load_vowels(with_recording=True).query("speaker < 8")
    X, recording = known.filter(like="feature").to_numpy(), known["recording"].to_numpy()
    is_own = []
    for train, test in KFold(5, shuffle=True, random_state=0).split(X):
        is_own.extend(recording[train][cdist(X[test], X[train]).argmin(axis=1)] == recording[test])
    assert np.mean(is_own) > 0.95


def test_the_interval_reaches_two_standard_errors_and_a_little_more_for_cv():
    stays = datasets.load_hospitals()
    features, died = stays.drop(columns=["hospital", "days", "died"]), stays["died"]
    options = {"groups": stays["hospital"], "metrics": "brier"}
    result = evaluate(LogisticRegression(), features, died, random_state=0, **options)
    fixed = score(died, proba=result.predictions["proba_1"].sort_index(), **options).interval()
    assert (fixed.high - fixed.low) / fixed.standard_error == pytest.approx(4, abs=0.4)
    assert 1 < result.interval().standard_error / fixed.standard_error < 1.3
    assert result.interval().n_fits == len(result.folds) == 5


def test_the_advice_on_known_clusters_and_on_unequal_sizes():
    data = simulate.clustered(10, 25, constant_feature="x1", random_state=0)
    known = evaluate(
        LinearRegression(), data.X, data.y, groups=data.groups, new="rows", random_state=0
    )
    assert len(set(data.groups[known.predictions.query("fold == 0")["row"]])) >= 9

    stays = datasets.load_hospitals()
    hospital, died = stays["hospital"], stays["died"].astype(float)
    weights = 1 / hospital.map(hospital.value_counts())
    zero = DummyRegressor(strategy="constant", constant=0)
    equal = evaluate(zero, stays[["days"]], died, groups=hospital, weights=weights)
    assert equal.estimate == pytest.approx(died.groupby(hospital).mean().mean())
