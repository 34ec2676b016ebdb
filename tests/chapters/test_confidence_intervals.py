"""The findings that the chapter on confidence intervals states.

tests/studies/test_intervals_study.py holds its claims about single cases of the study `intervals`.
"""

import numpy as np
import pytest
from notebook_tools import numbers_in, run_chapter, stored_chapter
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeRegressor

import geval
from geval import datasets, simulate, studies

CHEAP, EXPENSIVE = ["Hold-out", "Wald", "Corrected t"], ["Conservative z", "Nested CV"]
CELL = ["task", "n", "cluster_size", "learner"]
STORED = stored_chapter("confidence_intervals")


@pytest.fixture(scope="module")
def chapter():
    """New live numbers, beside the tables that the chapter makes from the shipped study."""
    return run_chapter("confidence_intervals", seed=1, n_datasets=200)


@pytest.fixture(scope="module")
def runs():
    results, keys = studies.load("coverage"), [*CELL, "repetition"]
    ends = results.query("metric in ['low', 'high']").pivot(
        index=[*keys, "method"], columns="metric"
    )
    runs = ends["value"].join(results.query("method == 'truth'").set_index(keys)["value"])
    return runs.assign(covers=runs["value"].between(runs["low"], runs["high"])).sort_index()


def test_the_study_has_its_stated_size(chapter, runs):
    assert runs.groupby([*CELL, "method"]).size().tolist() == [500] * (36 * 5)
    assert chapter.table("Fits")["Fits"].tolist() == [1, 10, 25, 315, 150]


def test_wald_misses_too_often(chapter, runs):
    in_study = runs.xs("wald", level="method").loc["regression", 100, 1, "tree"]["covers"].mean()
    assert round(in_study, 2) == 0.86
    live, stored = (
        each.section("An interval that misses").number("Coverage") for each in (chapter, STORED)
    )
    assert live == pytest.approx(in_study, abs=0.07)
    assert stored < 0.93


def test_wald_is_shortest_when_optimistic_and_the_truth_follows_it_loosely():
    tree, rows = DecisionTreeRegressor(random_state=0), []
    for seed in range(60):
        data = simulate.linear_signal(100, random_state=seed)
        losses = (cross_val_predict(tree, data.X, data.y, cv=KFold(10)) - data.y) ** 2
        rows.append((losses.mean(), losses.std(), data.true_error(tree.fit(data.X, data.y))))
    estimate, width, truth = np.transpose(rows)
    assert np.corrcoef(estimate, width)[0, 1] > 0.7
    assert np.polyfit(estimate, truth, 1)[0] < 1 / 3


def test_the_ranking_of_the_methods(chapter, runs):
    table = chapter.table("Width, relative to Wald")
    mean = table["Mean coverage"]
    assert mean[CHEAP].max() < 0.92
    assert mean[EXPENSIVE].min() > 0.94
    assert mean["Wald"] < mean["Corrected t"]
    assert table["Width, relative to Wald"].idxmax() == "Conservative z"
    expensive = runs.query("method in ['conservative_z', 'nested_cv']")
    assert (expensive.groupby([*CELL, "method"])["covers"].mean() > 0.93).mean() > 0.8


def test_the_plain_code_gives_the_same_standard_error(chapter):
    by_hand, by_geval = chapter.numbers("SE:")
    assert by_hand == by_geval > 1.5 * chapter.number("With rows as units:")
    assert STORED.number("With rows as units:") < STORED.number("SE:") / 2


def test_with_rows_as_units_the_standard_error_is_walds_and_the_interval_is_skewed():
    errors = np.random.default_rng(0).normal(size=400)
    found = geval.score(errors, 0 * errors).interval()
    assert found.standard_error == pytest.approx(np.std(errors**2, ddof=1) / 20)
    assert found.high - found.estimate > found.estimate - found.low


@pytest.mark.filterwarnings("ignore::geval.EvaluationWarning")
def test_new_speakers_are_far_harder_and_less_certain(chapter):
    vowels = datasets.load_vowels()
    assert vowels.groupby(["speaker", "vowel"]).size().tolist() == [6] * 165
    inputs = KNeighborsClassifier(1), vowels.filter(like="feature"), vowels["vowel"]
    rows = geval.evaluate(*inputs, random_state=1).interval()
    result = geval.evaluate(*inputs, groups=vowels["speaker"], random_state=1)
    speakers, by_vowel = result.interval(), result.by(vowels["vowel"])
    shown = chapter.section("Real data")
    assert shown.numbers("Rows as units:") == pytest.approx([rows.low, rows.high], abs=5e-4)
    assert shown.numbers("95% interval:") == pytest.approx([speakers.low, speakers.high], abs=5e-4)
    assert (speakers.n_units, speakers.n_fits, len(result.folds)) == (15, 50, 50)
    assert (by_vowel["high"] - by_vowel["low"]).min() > 0.3
    assert speakers.low > 4 * rows.high
    assert speakers.high - speakers.low > 3 * (rows.high - rows.low)
    # Both the higher error rate and the few speakers widen the interval.
    if_independent = np.sqrt(speakers.estimate * (1 - speakers.estimate) / 990)
    assert 2 * rows.standard_error < if_independent < speakers.standard_error / 2


def test_the_target_matters_although_the_mean_hides_it(chapter, runs):
    table = chapter.table("Learner's expected error")
    assert np.ptp(table.loc["Mean of all cases"]) < 0.02
    assert table.loc["Regression tree, 40 clusters"].tolist() == pytest.approx([0.946, 0.866])
    case = runs.xs("corrected_t", level="method").loc["regression", 400, 10, "tree"]
    assert np.corrcoef(case["low"] + case["high"], case["value"])[0, 1] > 0.5


def test_heavy_tails_are_worst_where_they_go_unnoticed(chapter):
    shown = chapter.cell("Coverage without the warning")
    assert shown.number("Coverage without the warning:") < shown.number("Coverage:") < 0.92
    assert 0.7 < shown.number("Data sets with the warning:") < 1


def test_coverage_and_width_under_every_structure(chapter):
    table = chapter.table("Largest width")
    assert len(table) == 13
    assert table["Mean coverage"].drop("Heavy tails").min() >= 0.94
    over_time = table.loc[["Dependent series", "Periods with shocks"], "Mean coverage"]
    assert over_time.tolist() == pytest.approx([0.98, 0.98], abs=0.007)
    assert round(table.loc["Hospitals", "Largest width"], 1) == 1.8
    assert round(table["Largest width"].drop("Hospitals").max(), 1) == 1.5


def test_no_mistake_is_no_certainty():
    assert numbers_in(STORED.outputs[-1]["text"]) == [0, 0.16]


def test_ten_very_unequal_clusters_count_like_five():
    data = simulate.related_rows("unequal_clusters", 4000, n_units=10, random_state=0)
    shares = np.bincount(data.structure["groups"]) / 4000
    assert shares.max() == pytest.approx(1 / 3, abs=0.02)
    assert 1 / np.sum(shares**2) == pytest.approx(5, abs=0.7)


def test_three_features_hide_the_tail_that_six_show():
    seen = {3: 0, 6: 0}
    for seed in range(40):
        data = simulate.related_rows(n=200, task="heavy_tails", random_state=seed)
        for p in seen:
            result = geval.evaluate(LinearRegression(), data.X[:, :p], data.y, cv=5, random_state=0)
            seen[p] += "heavy_tails" in [finding.code for finding in result.interval().findings]
    assert seen[3] < 0.7 * seen[6]


def test_the_default_repeats_the_folds_to_get_50_fits():
    data = simulate.linear_signal(1000, random_state=0)
    found = geval.confidence_interval(LinearRegression(), data.X, data.y, random_state=0)
    assert (found.method, found.n_fits) == ("unit_t", 50)
    assert len(geval.evaluate(LinearRegression(), data.X, data.y).folds) < 50


def test_the_plain_corrected_t_is_gevals_on_the_same_splits():
    data, tested = simulate.linear_signal(100, random_state=0), []

    class Recording(LinearRegression):
        def predict(self, X):
            tested.append(np.isin(data.X[:, 0], X[:, 0]))
            return super().predict(X)

    found = geval.confidence_interval(
        Recording(), data.X, data.y, method="corrected_t", random_state=0
    )
    splits = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]
    scores = -cross_val_score(
        LinearRegression(), data.X, data.y, cv=splits, scoring="neg_mean_squared_error"
    )
    margin = stats.t.ppf(0.975, df=24) * scores.std(ddof=1) * np.sqrt(1 / 25 + 10 / 90)
    assert [found.low, found.high] == pytest.approx(scores.mean() + np.array([-margin, margin]))


def test_a_quarter_of_the_heavy_tailed_error_is_in_outliers_that_most_data_sets_lack():
    noise = stats.t(3)
    limit = noise.isf((1 - 0.5 ** (1 / 200)) / 2)  # half of the data sets stay within it
    share = 2 * noise.expect(np.square, lb=limit) / noise.var()
    assert share == pytest.approx(0.25, abs=0.03)
