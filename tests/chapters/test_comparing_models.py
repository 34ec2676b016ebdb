"""The findings that the chapter on comparing models states."""

import re

import numpy as np
import pytest
from notebook_tools import run_notebook, stored_output
from scipy import stats


@pytest.fixture(scope="module")
def chapter():
    return run_notebook("comparing_models", seed=1)


def test_the_stored_intervals_overlap_although_the_paired_test_is_clear():
    output = stored_output("comparing_models")
    (_, high, better), (low, _, worse) = (
        map(float, line) for line in re.findall(r"[AB]: (\S+) to (\S+), true error (\S+)", output)
    )
    assert low < high
    assert better < worse
    assert float(re.search(r"p-value: (\S+) \(exact\)", output)[1]) < 0.01


def test_the_errors_move_together(chapter):
    assert chapter.rates.corr().loc["A", "B"] > 0.5
    assert "A wins on 300 of 300 test sets" in stored_output("comparing_models")
    assert chapter.rates["A"].max() > chapter.rates["B"].min()


def test_the_plain_code_gives_the_same_p_values(chapter):
    assert chapter.paired.p_value == pytest.approx(chapter.p_by_hand)
    assert chapter.by_hand == pytest.approx(chapter.by_geval)


def test_questions_are_the_wrong_units(chapter):
    assert chapter.false_positives["questions"] > 0.2
    assert chapter.false_positives["topics"] == pytest.approx(0.05, abs=0.015)


def test_the_rows_needed_give_about_the_stated_power(chapter):
    assert 0.75 < chapter.power < 0.81
    assert min(column["0.5 points"] for column in chapter.needed.values()) > 30_000


def test_the_false_positives_and_the_power_of_the_study(chapter):
    cases = chapter.cases
    assert (cases["false_positive"] <= 0.075).mean() > 0.97
    assert cases["false_positive"].max() == pytest.approx(0.08, abs=0.006)
    by_learner = cases.groupby("learner")[["false_positive", "power"]].mean()
    assert by_learner["false_positive"].drop("fixed").mean() == pytest.approx(0.02, abs=0.005)
    assert by_learner.loc["fixed", "false_positive"] == pytest.approx(0.05, abs=0.01)
    assert by_learner.loc["tree", "power"] > 0.5
    assert by_learner.loc["linear", "power"] < by_learner.loc["fixed", "power"] < 0.25
    assert (cases.query("learner == 'linear'")["power"] < 0.05).mean() > 0.8
    assert len(cases.drop_duplicates(["kind", "n", "n_units", "task"])) == 32
    assert cases["best_kept"].min() >= 0.92


def test_the_ranking_on_spam(chapter):
    table = chapter.ranking.table
    stored = stored_output("comparing_models")
    assert re.findall(r"^(\w[\w ]+?)  +0\..* True$", stored, flags=re.MULTILINE) == [
        "Forest of 50 trees",
        "Forest of 25 trees",
    ]
    assert chapter.ranking.best.startswith("Forest")
    assert not table.loc["Naive Bayes", "could_be_best"]
    assert table.loc["Logistic regression", "low"] < table["high"].iloc[0]
    assert chapter.ranking.corrected == pytest.approx(table["estimate"].iloc[0], abs=0.003)


def test_the_discriminant_wins_on_nearly_all_data_sets(chapter):
    assert np.sum(chapter.errors["Linear discriminant"] < chapter.errors["Naive Bayes"]) >= 6
    assert chapter.signed_ranks.pvalue < 0.05
    # Only eight differences of one sign give this p-value.
    assert f"p = {2 / 2**8:.3f}\n" in stored_output("comparing_models")


def test_the_exercises(chapter):
    assert [found.p_value for found in chapter.exact.values()] == pytest.approx([20 / 512] * 2)
    small, large = chapter.exact.values()
    assert small.difference == pytest.approx(100 * large.difference)
    assert chapter.spread["More topics"] < chapter.spread["More questions"] < chapter.spread["Now"]


def test_the_variance_of_one_rows_difference(chapter):
    gaps = chapter.right_a.astype(int) - chapter.right_b
    assert gaps.var() == pytest.approx(np.mean(gaps != 0) - gaps.mean() ** 2)
    assert gaps.var() < (chapter.right_a.var() + chapter.right_b.var()) / 2


def test_some_emails_are_copies(chapter):
    assert chapter.copies.nunique() < 0.95 * len(chapter.spam)


def test_both_stored_intervals_for_a_difference_are_below_zero():
    highs = re.findall(r"95% interval: \S+ to (\S+)", stored_output("comparing_models"))
    assert [float(high) < 0 for high in highs] == [True, True]


def test_logistic_regression_really_is_the_better_learner(chapter):
    data = chapter.data
    linear, nearest = (data.true_error(one.fit(data.X, data.y)) for one in chapter.learners)
    assert linear < nearest - 0.05
    assert chapter.two_learners.n_units == 40


def test_the_formula_also_gives_the_number_of_topics(chapter):
    difference, gaps = 0.05, chapter.by_topic.ravel()
    n_topics = round((1.96 + 0.84) ** 2 * gaps.var() / difference**2)
    drawn = np.random.default_rng(0).choice(gaps - gaps.mean() + difference, (4000, n_topics))
    power = np.mean(stats.ttest_1samp(drawn, 0, axis=1).pvalue < 0.05)
    assert power == pytest.approx(0.8, abs=0.03)
