"""The findings that the last chapter states."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from notebook_tools import run_notebook

import geval
from geval._tools.cli import main


@pytest.fixture(scope="module")
def chapter():
    return run_notebook("your_own_data")


def test_ordinary_cv_is_far_too_low_and_the_loop_equals_geval(chapter):
    assert chapter.ordinary.estimate < 0.75 * chapter.first_truth
    assert chapter.by_hand == pytest.approx(chapter.grouped.estimate)
    assert chapter.ordinary.estimate < chapter.by_hand < chapter.first_truth
    districts = chapter.districts.to_numpy()
    for train, test in chapter.ordinary.cv.split(chapter.X):
        assert np.isin(districts[test], districts[train]).mean() > 0.9


def test_over_many_tables_only_grouped_cv_is_right_and_it_is_noisy(chapter):
    runs = chapter.runs
    assert 0.15 < 1 - runs["cv"].mean() / runs["truth"].mean() < 0.25
    misses = runs["grouped_cv"] - runs["truth"]
    assert abs(misses.mean()) < 2 * misses.sem()
    assert misses.abs().max() > 10
    assert len(runs) / 2 < chapter.n_covered < len(runs)


def test_the_ridge_regressions_are_close_and_the_intervals_overlap(chapter):
    table = chapter.ranking.table
    assert table.index[-1] == "neighbours"
    assert table["estimate"].iloc[1] < 1.03 * table["estimate"].iloc[0]
    assert table["could_be_best"].sum() > 1
    assert table["low"].max() < table["high"].min()


def test_the_truth_lies_near_the_upper_end_of_an_interval_that_counts_districts(chapter):
    interval = chapter.interval
    assert interval.n_units == 80
    assert [finding.code for finding in interval.findings] == ["constant_within_groups"]
    assert chapter.final_truth - interval.estimate == pytest.approx(8, abs=0.5)
    assert (interval.estimate + interval.high) / 2 < chapter.final_truth < interval.high


def test_the_report_repeats_the_steps(chapter):
    assert chapter.report.model == chapter.ranking.best
    assert chapter.report.interval.high == pytest.approx(chapter.interval.high)
    for name, evaluation in chapter.evaluations.items():
        assert chapter.report.estimates.loc[name, "structured"] == evaluation.estimate


def test_a_difference_is_much_less_noisy_than_a_score(chapter):
    first, second, _ = chapter.evaluations.values()
    difference = first.compare(second)
    assert difference.high - difference.low < (chapter.interval.high - chapter.interval.low) / 3


def test_the_saved_page_has_the_districts_the_columns_and_a_script(chapter, tmp_path):
    chapter.report.save(tmp_path / "schools.html")
    page = (tmp_path / "schools.html").read_text(encoding="utf-8")
    for part in ("details", "table", "script"):
        assert chapter.report.section(part).html in page
    assert "worst" in repr(chapter.report.section("details"))


def test_the_command_gives_the_same_report(chapter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    chapter.table.to_csv("schools.csv", index=False)
    winner = pickle.dumps({chapter.ranking.best: chapter.candidates[chapter.ranking.best]})
    Path("models.py").write_text(f"import pickle\ncandidates = pickle.loads({winner!r})")
    flags = "--target score --group district --include district --model models.py:candidates"
    assert CliRunner().invoke(main, f"report schools.csv {flags}").exit_code == 0
    page = Path("schools_report.html").read_text(encoding="utf-8")
    assert f"{chapter.interval.low:.1f} to {chapter.interval.high:.1f}" in page


def test_a_rating_is_taken_for_classes_unless_the_task_is_given(chapter):
    ratings = chapter.table.head(60)[["subsidized_meals"]].assign(rating=np.arange(60) % 5 + 1)
    for task, expected in [(None, "classification"), ("regression", "regression")]:
        report = geval.report(ratings, target="rating", task=task)
        assert f"task is {expected}" in " ".join(repr(report.section("table")).split())


def test_an_interval_does_not_protect_but_the_remark_on_the_district_does(chapter):
    forgetful, right = chapter.forgetful.interval, chapter.interval
    assert forgetful.high < chapter.final_truth
    assert forgetful.high - forgetful.low < (right.high - right.low) / 2
    assert "'district' may be the id of a group" in repr(chapter.forgetful)


def test_in_the_same_districts_the_district_wins_clearly(chapter):
    assert chapter.same_districts.table.query("could_be_best").index.tolist() == [
        "ridge with district"
    ]


def test_units_change_only_the_interval_of_given_predictions(chapter):
    districts, schools = chapter.external.values()
    assert [districts.estimate, schools.estimate] == pytest.approx([chapter.final_truth] * 2)
    assert districts.high - districts.low > 2 * (schools.high - schools.low)
