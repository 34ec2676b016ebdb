"""Each finding that the chapter on several structures states."""

import re

import numpy as np
import pandas as pd
import pytest
from notebook_tools import run_notebook, stored_output
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

import geval
from geval import simulate


@pytest.fixture(scope="module")
def chapter():
    """New live numbers, beside the tables that the chapter makes from the shipped study."""
    return run_notebook("several_structures", seed=1, live_repetitions=8)


@pytest.fixture(scope="module")
def bias(chapter):
    large = chapter.summary.query("n == 1000 and structure != 'growing_panel'")
    large = large[~large["future"].str.endswith("_fewer")]
    return large.set_index(["learner", "structure", "split", "future"])[
        "relative_bias"
    ].sort_index()


def test_a_split_by_time_misses_the_error_for_new_patients(chapter):
    assert chapter.truth > 1.5 * chapter.last_year
    stored = re.search(r"last year: +(\S+)\n.*: (\S+)", stored_output("several_structures"))
    assert float(stored[2]) > 1.5 * float(stored[1])
    known, next_year, *new_patients = chapter.true_errors.values()
    assert known < next_year < 2.25 < min(new_patients)
    assert chapter.last_year == pytest.approx(next_year, rel=0.25)


def test_the_loop_is_the_combined_splitter(chapter):
    assert np.mean(chapter.squared_errors) == pytest.approx(chapter.combined)


def test_each_live_estimate_is_near_its_own_truth(chapter):
    gaps = (chapter.live["Estimate"] - chapter.live["True error"]).groupby(chapter.live["Future"])
    assert (gaps.mean().abs() < 3.5 * gaps.sem()).all()


def test_the_study_has_its_stated_size(chapter):
    assert set(chapter.summary["repetitions"]) == {500}
    assert chapter.summary.groupby(["structure", "n"]).ngroups == 8
    assert len(chapter.own) == 15 * 4


def test_only_the_matching_split_is_always_near_the_truth(bias):
    is_own = bias.index.get_level_values("split") == bias.index.get_level_values("future")
    assert bias[is_own].abs().max() < 0.055
    for structure, all_new in [("nested", "hospital"), ("crossed", "user+item")]:
        assert bias["ridge", structure, "rows", all_new] < -0.8
        assert bias["ridge", structure, all_new, "rows"] > 3
    largest = bias.abs().groupby(["learner", "structure"]).max()
    assert (largest["forest"] < largest["ridge"] / 3).all()
    assert abs(bias["ridge", "crossed", "user", "item"]) < 0.03


def test_the_cost_of_fewer_rows(chapter, bias):
    cost = chapter.own["cost"].sort_index()
    assert 0 < cost["crossed", "user+item"].min() < cost["crossed", "user+item"].max() < 5.5
    assert set(cost.nlargest(2).index) == {(s, "rows", "ridge", 200) for s in ("nested", "crossed")}
    assert cost["panel", "time", "ridge"].max() < 0
    assert 100 * bias.abs().max() > 10 * cost.max()


def test_the_remaining_bias_is_small_unless_the_error_grows(chapter):
    assert chapter.steady["remaining"].abs().max() < 5
    reach = chapter.steady["remaining"].abs() + 2 * chapter.steady["error"]
    assert list(reach.index[reach > 5]) == [("panel", "time+groups", "ridge", 200)]
    assert chapter.growing["remaining"].between(-15, -10).all()
    assert chapter.own["error"].max() < 2


def test_a_single_combined_estimate_is_noisy(chapter):
    cells = chapter.final.sort_index().loc["panel", "time+groups"]
    share = cells["rmse"] / cells["true_value"]
    assert share.xs(1000, level="n").between(0.17, 0.23).all()
    assert share.xs(200, level="n").between(1 / 3, 0.42).all()


def test_the_vowels(chapter):
    by_row, by_recording, by_speaker = (r.estimate for r in chapter.vowel_errors.values())
    assert by_row < 0.02
    assert 0.4 < by_speaker < 0.5 < by_recording
    assert chapter.same_recording > 0.95
    frames = chapter.vowels.groupby(["speaker", "vowel"])["recording"].agg(["nunique", "size"])
    assert frames.to_numpy().tolist() == [[1, 6]] * (15 * 11)
    nearest = chapter.distance.argmin(axis=1)
    same_voice, vowel = chapter.speaker[nearest] == chapter.speaker, chapter.vowel.to_numpy()
    assert same_voice.mean() > 0.2
    assert (vowel[nearest] != vowel)[same_voice].all()


def test_the_exercises(chapter):
    assert chapter.for_new_users == pytest.approx(chapter.true_for_new_users, rel=0.35)
    assert chapter.by_default > 1.3 * chapter.for_new_users
    known, new = chapter.comparison["With the id"] / chapter.comparison["Without the id"]
    assert known < 0.7
    assert new == pytest.approx(1, abs=0.03)
    assert chapter.shares == pytest.approx({k: (1 - 1 / k) ** 2 for k in (5, 9, 10)})
    assert chapter.shares[9] < 0.8 < chapter.shares[10]


def test_the_combined_estimate_is_much_closer_than_the_first():
    output = stored_output("several_structures")
    first, truth = map(float, re.search(r"last year: +(\S+)\n.*: (\S+)", output).groups())
    combined = float(re.search(r"(\S+) \(pooled\)", output)[1])
    assert truth == 2.25
    assert abs(combined - truth) < abs(first - truth) / 3


@pytest.mark.parametrize(
    ("draw", "default", "n_splits", "share"),
    [
        (simulate.panel, ["time"], 1, 7 / 8),
        (simulate.nested, ["hospital"], 50, 0.8),
        (simulate.crossed, ["user", "item"], 25, 0.64),
    ],
)
def test_what_is_new_by_default(draw, default, n_splits, share):
    data = draw(1000, random_state=0)
    options = {"X": data.X[:, :5], "y": data.y, **data.structure, "random_state": 0}
    unnamed, named = (geval.evaluate(Ridge(), **options, new=new) for new in (None, default))
    assert unnamed.estimate == named.estimate
    assert len(named.folds) == n_splits
    assert named.folds["n_train"].mean() / 1000 == pytest.approx(share, abs=0.02)


def test_the_crossed_picture_tests_every_row_once(chapter):
    trains, tests = zip(*chapter.crossed.split(chapter.pairs, groups=chapter.pairs), strict=True)
    assert sorted(np.concatenate(tests)) == list(range(81))
    assert [round(len(train) / 81, 2) for train in trains] == [0.44] * 9


def test_unknown_effects_are_most_of_the_error_for_new_users_on_new_items(chapter):
    errors = chapter.final["true_value"].sort_index()["crossed"]
    assert errors["rows", "ridge", 1000] < errors["user+item", "ridge", 1000] / 2
    assert errors["user+item", "ridge", 200] < 1.1 * errors["user+item", "ridge", 1000]


def test_the_combined_estimate_is_below_the_truth_by_chance():
    """With 300 patients the estimates lie on both sides of 2.25, and some as far below."""
    rng, estimates = np.random.default_rng(0), []
    for _ in range(40):
        data = simulate.panel(3000, n_patients=300, random_state=rng)
        options = {**data.structure, "new": ["time", "groups"], "random_state": rng}
        without_id = np.delete(data.X, 5, axis=1)
        estimates.append(geval.evaluate(Ridge(), without_id, data.y, **options).estimate)
    stored = float(re.search(r"By hand: (\S+)", stored_output("several_structures"))[1])
    assert min(estimates) < stored < 2.25 < max(estimates)
    assert np.mean(estimates) == pytest.approx(2.25, abs=0.1)


def test_time_series_split_cuts_a_year_in_two(chapter):
    year = np.sort(chapter.year)
    assert any(year[train[-1]] == year[test[0]] for train, test in TimeSeriesSplit(7).split(year))


def test_scikit_learn_takes_the_combined_splitter_with_a_table_as_groups(chapter):
    table = np.column_stack([chapter.year, chapter.patient])
    X = np.delete(chapter.X, 5, axis=1)
    options = {"cv": chapter.both, "scoring": "neg_mean_squared_error"}
    scores = cross_val_score(Ridge(), X, chapter.y, groups=table, **options)
    structure = {"time": chapter.year, "groups": chapter.patient}
    result = geval.evaluate(Ridge(), X, chapter.y, cv=chapter.both, **structure)
    assert -scores == pytest.approx(result.folds["mse"].to_numpy())


def test_a_horizon_leaves_out_the_last_90_days_before_the_test():
    days = pd.date_range("2020-01-01", periods=800)
    X, y = np.random.default_rng(0).normal(size=(2, 800))
    plain, late = (
        geval.evaluate(Ridge(), X[:, None], y, time=days, **options).folds["n_train"]
        for options in ({}, {"horizon": "90D"})
    )
    assert (plain - late).between(89, 90).all()
