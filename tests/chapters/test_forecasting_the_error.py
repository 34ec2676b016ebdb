"""Each finding that the chapter on forecasting the error states, and the forecast's targets."""

import numpy as np
import pandas as pd
import pytest
from notebook_tools import run_notebook
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

from geval import simulate, studies
from geval._core.forecast.findings import FAR, FEW_PERIODS, RECENT
from geval.studies._other_drifts import PROCESSES

CELL = ["drift", "n", "feature_drift", "label_drift", "learner"]
STEADY = ["steady", *PROCESSES]
BREAKS = ["early_break", "late_break", "future_break"]
CYCLES = ["one_season_cycle", "three_season_cycle", "six_season_cycle"]


@pytest.fixture(scope="module")
def wide():
    results = studies.load("forecast")
    is_still = (results["feature_drift"] == "none") & (results["label_drift"] == "none")
    results["drift"] = results["process"].mask(is_still, "none")
    return results.pivot_table("value", [*CELL, "repetition"], "method")


def score(wide, ahead):
    truth, low, high = (wide[f"{name}{ahead}s"] for name in ("truth_", "low", "high"))
    figures = {
        "coverage": ((low <= truth) & (truth <= high)).groupby(CELL).mean(),
        "width": (high / low).groupby(CELL).median(),
    }
    for name, method in {"ours": f"forecast{ahead}s", "oos": f"oos{ahead}s", "cv": "cv1s"}.items():
        miss = np.log(wide[method] / truth)
        figures[name] = np.sqrt((miss**2).groupby(CELL).mean())
        figures[f"{name}_bias"] = miss.groupby(CELL).mean().abs()
    return pd.DataFrame(figures)


@pytest.fixture(scope="module")
def cells(wide):
    return pd.concat({ahead: score(wide, ahead) for ahead in (1, 2)}, names=["ahead"])


@pytest.fixture(scope="module")
def large(cells):
    return cells.query("n >= 500")


@pytest.fixture(scope="module")
def means(large):
    means = large.groupby(["drift", "ahead"]).mean()
    return means.assign(ratio=means["ours"] / means["oos"])


@pytest.fixture(scope="module")
def chapter():
    return run_notebook("forecasting_the_error", live_repetitions=1)


def test_the_opening_and_the_simple_version(chapter):
    assert (chapter.opening["Out-of-sample"] < 0.85 * chapter.opening["True error"]).all()
    assert chapter.forecast.history["error"].to_numpy() == pytest.approx(np.diag(chapter.errors))
    assert (np.diff(chapter.errors[:, -1]) < 0).all()
    first, middle, last = np.log(np.diag(chapter.errors))[[1, 7, 13]]
    assert middle - first > last - middle > 0
    truth = chapter.data.true_error(chapter.model, 0.975)
    estimate, low, high = chapter.forecast.table.loc[0.975]
    assert abs(estimate - truth) < abs(chapter.course * chapter.ageing - truth) < 0.2 * truth
    assert low < truth < high


def test_the_four_shapes(chapter):
    still, broken, cyclic, surprised = chapter.found.values()
    codes = [[finding.code for finding in found.findings] for found in chapter.found.values()]
    assert codes == [[], ["recent_break"], ["cycle"], []]
    assert still.table["estimate"].item() == pytest.approx(1, abs=0.05)
    # The final model misses the new intercept of 4 by seven eighths, and the noise variance is 4.
    assert 1.2 * (3.5**2 + 4) < broken.table["estimate"].item() < broken.history["error"].max()
    estimate, low, high = cyclic.table.iloc[0]
    assert estimate == pytest.approx(cyclic.history["error"].mean(), rel=0.2)
    assert high > 10 * low
    assert surprised.table.equals(still.table)
    assert surprised.table["high"].item() < (2**2 + 2) / 3


def test_the_chapter_shows_these_figures(chapter, means):
    shown = chapter.steady.loc["RMSE"].loc[["Forecast", "Out-of-sample", "Prequential CV"]]
    assert shown.T.to_numpy() == pytest.approx(
        means.loc["steady", ["ours", "oos", "cv"]].to_numpy()
    )


def test_under_steady_drift_and_none_the_forecast_is_closer(means, large):
    assert (means.loc["steady", "ratio"] < 0.75).all()
    assert (means.loc["steady", "ours_bias"] < means.loc["steady", "oos_bias"] / 2).all()
    assert means.loc["none", "ratio"].between(0.6, 0.85).all()
    assert means.loc[STEADY, "ratio"].between(0.53, 0.85).all()
    worse = large.query("drift == 'steady' and ours > 1.1 * oos").reset_index()
    assert worse[["ahead", "learner"]].to_numpy().tolist() == [[2, "linear"]] * 3
    assert "none" not in worse[["feature_drift", "label_drift"]].to_numpy()
    assert (means.loc[STEADY, "cv"] > 1.4 * means.loc[STEADY, "oos"]).all()
    first = means.xs(1, level="ahead").loc[["turning_boundary", "growing_counts"]]
    assert (first["ours_bias"] / first["oos_bias"]).between(0.5, 1).all()


def test_under_breaks_and_cycles_it_is_no_worse_on_average(means, large):
    ratios = means.loc[BREAKS + CYCLES, "ratio"]
    assert ratios.max() <= 1.1
    assert (ratios < 0.95).mean() > 0.7
    late = large.query("drift == 'late_break' and label_drift == 'none' and learner == 'forest'")
    assert (late["ours"] > 1.5 * late["oos"]).all()


def test_with_100_rows(cells):
    small = cells.query("n == 100").groupby("ahead").mean()
    assert (small["ours"] > 0.3).all()
    assert (small["ours"] < 0.85 * small["oos"]).all()


def test_the_monte_carlo_errors_of_the_ratios(wide):
    rows, rng = wide.query("n >= 500"), np.random.default_rng(0)
    counts = rng.multinomial(100, np.full(100, 0.01), size=200).T  # bootstrap the repetitions
    for ahead in (1, 2):
        misses = (
            np.log(rows[f"{method}{ahead}s"] / rows[f"truth_{ahead}s"]).unstack("repetition")
            for method in ("forecast", "oos")
        )
        ours, oos = (np.sqrt(miss**2 @ counts).groupby("drift").mean() for miss in misses)
        errors = (ours / oos).std(axis=1)
        assert errors.max() < 0.07
        assert round(errors["steady"], 3) == 0.006


def test_the_intervals(means, large):
    assert (means.loc[STEADY, "coverage"] > 0.9).all()
    assert large.query("drift in @STEADY")["coverage"].min() > 0.85
    assert (means.loc[["none", "steady"], "coverage"] > 0.97).all()
    assert means.loc["six_season_cycle", "coverage"].mean() < 0.9
    assert large.query("drift == 'late_break'")["coverage"].min() < 0.85
    future = large.query("drift == 'future_break'")
    is_unhurt = future.eval("label_drift == 'none' and learner == 'linear'")
    assert (future.loc[~is_unhurt, "coverage"] == 0).all()
    assert (future.loc[is_unhurt, "coverage"] > 0.95).all()


def test_the_findings(wide):
    named = wide.query("n >= 500")[["recent_break", "cycle"]].groupby("drift").mean()
    assert (named.loc[["none", *STEADY]] < 0.01).all(axis=None)
    assert named.loc["late_break", "recent_break"] > 0.65
    assert named.loc["three_season_cycle", "cycle"] > 0.3
    assert (named.loc[CYCLES, "cycle"] < 0.5).all()


def test_the_backtests(chapter):
    bikes, co2 = chapter.verdict.loc["Bicycle rentals"], chapter.verdict.loc["CO₂"]
    assert (bikes["Forecast"] > 1.1 * bikes["Out-of-sample"]).all()
    assert co2["Forecast"].to_numpy() == pytest.approx(co2["Out-of-sample"], rel=0.12)
    assert (chapter.is_held.sum(), len(chapter.is_held)) == (37, 40)
    assert (chapter.both["high"] / chapter.both["low"]).median() > 3
    spring = chapter.backtests["Bicycle rentals"].loc[1].iloc[:2]
    assert (spring["Forecast"] > spring[["Out-of-sample", "Actual"]].max(axis=1)).all()
    assert spring["Actual"].is_monotonic_decreasing
    assert chapter.is_held.xs(1, level="Steps ahead").groupby("Series").sum().tolist() == [9, 9]


def test_how_often_to_refit(chapter):
    best = chapter.true_cost.min()
    assert chapter.true_cost[chapter.cost.idxmin()] < 1.02 * best
    assert chapter.true_cost.loc[0.7:1.6].max() < 1.12 * best


def test_the_exercises(chapter):
    recent, refitted, kept, truth = chapter.forest_errors.values()
    assert refitted == pytest.approx(recent, rel=0.1)
    assert min(kept, truth) > 1.7 * refitted
    assert chapter.better_truth < chapter.opening["True error"].iloc[1] / 3
    assert chapter.better_cost.idxmin() == 2
    assert chapter.better.refitted.is_monotonic_increasing
    assert (chapter.better.table["estimate"] < 1.01 * chapter.better.refitted).all()
    assert chapter.plan.refitted.iloc[-1] > 1.2 * chapter.plan.refitted.iloc[0]
    high, estimate, truth = chapter.passes
    assert 0.8 < high < truth - 0.03
    assert estimate == pytest.approx(truth, abs=0.011)


def test_the_study_has_its_stated_size(wide):
    assert wide.groupby(CELL).size().tolist() == [100] * (82 * 2)


def test_the_limits_in_the_table_of_findings():
    assert (RECENT, FEW_PERIODS, FAR) == (1 / 5, 7, 1 / 4)


def test_scikit_learn_gives_the_one_step_errors(chapter):
    options = {"cv": TimeSeriesSplit(14, test_size=200), "scoring": "neg_mean_squared_error"}
    errors = -cross_val_score(LinearRegression(), chapter.X, chapter.y, **options)
    assert errors == pytest.approx(np.diag(chapter.errors))


def test_why_the_interval_misses_after_the_break(chapter):
    name = "A break at 0.7"
    data, forecast = (
        simulate.drift(1000, **chapter.shapes[name], random_state=0),
        chapter.found[name],
    )
    *tested, final = (
        data.true_error(LinearRegression().fit(data.X[:rows], data.y[:rows]), 0.975)
        for rows in [*(1000 - forecast.history["n"].tail(2).cumsum())[::-1], 1000]
    )
    assert final < forecast.table["low"].item()
    assert final < 0.9 * min(tested)
    assert (forecast.history["error"].tail(2).to_numpy() > tested).all()


def test_the_bicycles_error_rose_before_the_first_cut(chapter):
    X, y, time = (part[chapter.rentals[2] < "2011-05-01"] for part in chapter.rentals)
    options = {"cv": TimeSeriesSplit(3), "scoring": "neg_root_mean_squared_error"}
    errors = -cross_val_score(chapter.forest, X, y, **options)
    assert time.is_monotonic_increasing
    assert (np.diff(errors) > 0).all()


def test_the_formula_for_the_true_cost(chapter):
    """A model refitted at time 1 has the mean training time 0.5, and the same noise."""
    kept = chapter.data.true_error(chapter.model, 1.0)
    refitted = 8 + (8 * 0.5) ** 2
    assert kept - refitted == pytest.approx(64 * (0.6**2 - 0.5**2), rel=0.1)
