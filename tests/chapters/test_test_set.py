import re

import numpy as np
import pytest
from notebook_tools import run_notebook, stored_output
from scipy import stats

from geval import datasets, plots

N_TEST_SETS = 1500


@pytest.fixture(scope="module")
def chapter():
    return run_notebook("test_set", seed=1, n_test_sets=N_TEST_SETS)


@pytest.fixture(scope="module")
def coverage():
    """The true error rates of the coverage figure, and each interval's curve."""
    figure = plots.binomial_coverage(100)
    curves = {ax.get_title(): ax.lines[0].get_ydata() for ax in figure.axes}
    return figure.axes[0].lines[0].get_xdata(), curves


def test_training_error_is_too_low(chapter):
    assert chapter.training_error < chapter.true_error


@pytest.mark.parametrize("m", [25, 100, 400])
def test_estimates_are_unbiased_with_the_binomial_spread(chapter, m):
    values, truth = chapter.estimates[m], chapter.true_error
    assert len(values) == N_TEST_SETS
    assert values.mean() == pytest.approx(truth, abs=4 * values.sem())
    assert values.std() == pytest.approx(np.sqrt(truth * (1 - truth) / m), rel=0.07)


def test_25_rows_may_look_flawless_or_twice_as_bad(chapter):
    assert np.mean(chapter.estimates[25] == 0) > 0.02
    assert np.mean(chapter.estimates[25] > 2 * chapter.true_error) > 0.02


def test_normal_interval_serves_with_many_mistakes_and_fails_with_few(chapter):
    assert chapter.coverage == pytest.approx(0.95, abs=0.025)
    assert chapter.small_error < 0.02
    assert chapter.small_coverage < 0.85
    assert np.mean(chapter.rates == 0) > 0.9 * (1 - chapter.small_coverage)


def test_power_is_the_binomial_chance_of_few_enough_mistakes(chapter):
    for m, most_mistakes in {100: 9, 400: 48}.items():
        expected = stats.binom.cdf(most_mistakes, m, chapter.true_error)
        assert chapter.power[m] == pytest.approx(expected, abs=0.04)


def test_most_small_test_sets_cannot_show_that_the_stored_tree_meets_the_requirement():
    output = stored_output("test_set")
    assert float(re.search(r"True error: +(\S+)", output)[1]) < 0.15
    assert int(re.search(r"100 rows: p < 0.05 in (\d+)%", output)[1]) < 50


def test_the_intervals_by_hand_are_scipys(chapter):
    for method, by_hand in {"wilson": chapter.wilson, "exact": chapter.exact}.items():
        expected = stats.binomtest(0, 100).proportion_ci(method=method)
        assert (by_hand.min(), by_hand.max()) == pytest.approx(tuple(expected), abs=2e-5)
        assert by_hand.max() > 0.02
    rate = chapter.test_error
    assert chapter.standard_error == pytest.approx(np.sqrt(rate * (1 - rate) / 100))


def test_coverage_of_the_three_intervals(coverage):
    truths, curves = coverage
    assert curves["Exact binomial"].min() >= 0.95
    assert curves["Wilson"].mean() == pytest.approx(0.95, abs=0.005)
    assert curves["Wilson"].min() < 0.9 < curves["Wilson"][truths >= 0.01].min()
    assert curves["Normal"][0] < 0.05
    assert curves["Normal"][truths > 0.18].min() > 0.92


def test_at_one_percent_the_normal_interval_misses_when_there_is_no_mistake(coverage):
    truths, curves = coverage
    at_one_percent = curves["Normal"][np.isclose(truths, 0.01)]
    assert at_one_percent == pytest.approx(1 - stats.binom.pmf(0, 100, 0.01), abs=0.001)


def test_the_exact_interval_is_a_little_wider_than_wilsons():
    widths = {
        method: np.mean(
            [np.ptp(stats.binomtest(j, 100).proportion_ci(method=method)) for j in range(21)]
        )
        for method in ("wilson", "exact")
    }
    assert 1 < widths["exact"] / widths["wilson"] < 1.1


def test_the_normal_interval_goes_below_zero_with_one_or_two_mistakes(chapter):
    for rate in (0.01, 0.02):
        assert rate - 1.96 * np.std(np.arange(100) < 100 * rate) / 10 < 0
    assert np.isin(chapter.rates, [0.01, 0.02]).any()


def test_the_tree_stops_early_and_the_spam_data_have_their_stated_size(chapter):
    leaves = chapter.tree.tree_.children_left == -1
    assert chapter.tree.tree_.n_node_samples[leaves].min() >= 7
    assert len(datasets.load_spam()) == 4601 > len(chapter.emails)


def test_gevals_interval_for_an_error_rate_is_wilsons(chapter):
    expected = stats.binomtest(chapter.wrong.sum(), 3210).proportion_ci(method="wilson")
    assert (chapter.interval.low, chapter.interval.high) == pytest.approx(tuple(expected))


def test_students_scatter_as_the_formula_says(chapter):
    assert chapter.reports.std(ddof=1) == pytest.approx(chapter.by_formula, rel=0.35)
    assert chapter.reports.max() > 2 * chapter.reports.min()


def test_exercises(chapter):
    assert chapter.limits == pytest.approx({m: 3 / m for m in (30, 300, 3000)}, rel=0.06)
    assert chapter.limits[300] < stats.binomtest(0, 300).proportion_ci(method="exact").high
    assert chapter.too_low > max(0.1, 10 * chapter.too_high)
    assert chapter.chi2_coverage == pytest.approx(0.95, abs=0.01)
    assert chapter.reported < 0.8 * chapter.actual
    assert chapter.actual < chapter.true_errors.mean()
    missed = chapter.mean + chapter.margin < 1
    assert chapter.margin[missed].mean() < 0.6 * chapter.margin.mean()


def test_quoted_numbers():
    output = stored_output("test_set")
    assert "exact: 0.000 to 0.036" in output
    assert re.search(r"Error 0\.1 .* 3,457 ", output)
    luckiest, unluckiest = re.search(r"run from (\S+) to (\S+)", output).groups()
    assert 2 * float(luckiest) < float(unluckiest)
