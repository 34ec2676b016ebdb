"""The findings that the chapter on confidence intervals states."""

import re

import numpy as np
import pytest
from notebook_tools import run_notebook, stored_output
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import geval
from geval import simulate

CHEAP, EXPENSIVE = ["holdout", "wald", "corrected_t"], ["conservative_z", "nested_cv"]


@pytest.fixture(scope="module")
def chapter():
    """New live numbers, beside the tables that the chapter makes from the shipped study."""
    return run_notebook("confidence_intervals", seed=1, n_datasets=200)


@pytest.fixture(scope="module")
def coverage(chapter):
    return chapter.cells.pivot(index=chapter.cell, columns="method", values="coverage")


def test_the_study_has_its_stated_size(chapter, coverage):
    assert coverage.shape == (36, 5)
    assert set(chapter.runs.groupby([*chapter.cell, "method"]).size()) == {500}
    n_fits = [interval.n_fits for interval in chapter.found]
    assert n_fits == [1, 10, 25, 315, 150]


def test_wald_misses_too_often_and_is_shortest_when_optimistic(chapter, coverage):
    in_study = coverage.loc[("regression", 100, 1, "tree"), "wald"]
    assert round(in_study, 2) == 0.86
    assert chapter.live_coverage == pytest.approx(in_study, abs=0.07)
    low, high, truth = chapter.live.to_numpy().T
    assert np.corrcoef(low + high, high - low)[0, 1] > 0.7
    assert np.polyfit((low + high) / 2, truth, 1)[0] < 1 / 3


def test_the_stored_live_run_shows_the_failure():
    share = stored_output("confidence_intervals").partition("Coverage: ")[2][:2]
    assert int(share) < 93


def test_the_ranking_of_the_methods(chapter):
    mean = chapter.summary["mean"]
    assert mean[CHEAP].max() < 0.92
    assert mean[EXPENSIVE].min() > 0.94
    assert (chapter.cells.query("method in @EXPENSIVE")["coverage"] > 0.93).mean() > 0.8
    assert mean["wald"] < mean["corrected_t"]
    assert chapter.summary["width"].idxmax() == "conservative_z"


def test_the_plain_code_gives_the_same_standard_error(chapter):
    assert chapter.by_hand == pytest.approx(chapter.by_geval)
    wald = chapter.losses.std(ddof=1) / np.sqrt(400)
    assert chapter.by_hand > 1.5 * wald
    by_row = geval.score(chapter.test.y, chapter.predicted).interval()
    assert by_row.standard_error == pytest.approx(wald)
    assert by_row.high - by_row.estimate > by_row.estimate - by_row.low


def test_new_speakers_are_far_harder_and_less_certain(chapter):
    rows, speakers = chapter.by_row, chapter.by_speaker
    assert (speakers.n_units, speakers.method) == (15, "unit_t")
    assert (chapter.by_vowel["high"] - chapter.by_vowel["low"]).min() > 0.3
    assert speakers.low > 4 * rows.high
    assert speakers.high - speakers.low > 3 * (rows.high - rows.low)


def test_the_target_matters_although_the_mean_hides_it(chapter):
    assert np.ptp(chapter.by_target.mean()) < 0.02
    case = "regression", 400, 10, "tree"
    assert chapter.by_target.loc[case].tolist() == pytest.approx([0.946, 0.866])
    runs = chapter.corrected.sort_index().loc[case]
    assert np.corrcoef(runs["low"] + runs["high"], runs["truth"])[0, 1] > 0.5


def test_heavy_tails_are_worst_where_they_go_unnoticed(chapter):
    assert chapter.hits[~chapter.warned].mean() < chapter.hits.mean() < 0.92
    assert 0.7 < chapter.warned.mean() < 1


def test_coverage_and_width_under_every_structure(chapter):
    cases = chapter.cases
    assert len(cases.drop_duplicates(["kind", "n", "n_units", "task"])) == 32
    assert chapter.by_structure["mean"].drop("heavy_tails").min() >= 0.94
    assert cases["width"].max() < 1.55
    assert cases["n"].max() == 1200
    assert chapter.study["repetition"].nunique() == 500
    short = cases.query("coverage < 0.9")
    assert set(short["metric"]) == {"mse"}
    situations = set(zip(short["structure"], short["n_units"], strict=True))
    assert situations == {("heavy_tails", 200), ("clusters", 5), ("unequal_clusters", 10)}
    assert set(short.query("kind == 'unequal_clusters'")["learner"]) == {"fixed"}


def test_the_warnings_in_the_situations_that_fall_short(chapter):
    runs = chapter.wide.query("metric == 'mse'")
    assert runs.query("task == 'heavy_tails'")["heavy_tails"].notna().mean() < 0.5
    few = runs.query("n_units == 5 or (kind == 'unequal_clusters' and n_units == 10)")
    assert few["few_units"].notna().all()


def test_one_pass_covers_a_little_less_for_the_tree(chapter):
    runs = chapter.wide.query("learner == 'tree'").dropna(subset="interval_low")
    once, repeated = (
        np.mean((runs[f"{method}_low"] <= 0) & (runs[f"{method}_high"] >= 0))
        for method in ("interval", "auto")
    )
    assert 0.93 < once < repeated


def test_no_mistake_is_no_certainty(chapter):
    assert (chapter.no_mistake.low, round(chapter.no_mistake.high, 2)) == (0, 0.16)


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


def test_the_stored_standard_error_of_rows_is_less_than_half():
    output = stored_output("confidence_intervals")
    by_cluster = float(re.search(r"SE: (\S+) by hand", output)[1])
    assert float(re.search(r"With rows as units: (\S+)", output)[1]) < by_cluster / 2


def test_both_the_error_rate_and_the_few_speakers_widen_the_interval(chapter):
    rows, speakers = chapter.by_row, chapter.by_speaker
    if_independent = np.sqrt(speakers.estimate * (1 - speakers.estimate) / 990)
    assert 2 * rows.standard_error < if_independent < speakers.standard_error / 2
    assert speakers.n_fits == len(chapter.result.folds) == 50
    assert speakers.skewed


def test_each_speaker_gives_six_frames_of_eleven_vowels(chapter):
    assert chapter.vowels.groupby(["speaker", "vowel"]).size().tolist() == [6] * 165


def test_a_quarter_of_the_heavy_tailed_error_is_in_outliers_that_most_data_sets_lack():
    noise = stats.t(3)
    limit = noise.isf((1 - 0.5 ** (1 / 200)) / 2)  # half of the data sets stay within it
    share = 2 * noise.expect(np.square, lb=limit) / noise.var()
    assert share == pytest.approx(0.25, abs=0.03)
