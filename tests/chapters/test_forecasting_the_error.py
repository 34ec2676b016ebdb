"""Each finding that the chapter on forecasting the error states, and the forecast's targets."""

import numpy as np
import pandas as pd
import pytest
from notebook_tools import stored_chapter
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

from geval import PrequentialCV, datasets, evaluate, forecast_error, simulate, studies
from geval.learners import ForestRegressor

pytestmark = pytest.mark.filterwarnings("ignore::geval.EvaluationWarning")

CELL = ["drift", "n", "feature_drift", "label_drift", "learner"]
STEADY = ["steady", "turning_boundary", "worn_sensor", "growing_counts"]
BREAKS = ["early_break", "late_break", "future_break"]
CYCLES = ["one_season_cycle", "three_season_cycle", "six_season_cycle"]

# The chapter's examples, for the claims about its figures.
DATA, LATER = simulate.drift(3200, label_drift="strong", random_state=0), np.linspace(0.8, 1, 41)
SHAPES = [
    simulate.drift(1000, label_drift="none", random_state=0),
    simulate.drift(1000, label_drift="medium", shape="abrupt", break_time=0.7, random_state=0),
    simulate.drift(1000, label_drift="medium", shape="recurring", cycle=0.3, random_state=0),
    simulate.drift(1000, label_drift="weak", shape="abrupt", break_time=0.85, random_state=0),
]
FOREST = ForestRegressor(25, random_state=0)
FIRST_CUT, STEP = pd.Timestamp("2011-05-01"), pd.Timedelta("21D")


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
    """The prose is about the data of the default seed, so another run would add nothing."""
    return stored_chapter("forecasting_the_error")


def forecast(data=DATA, **options):
    return forecast_error(LinearRegression(), data.X, data.y, time=data.time, **options)


def codes(result):
    return [finding.code for finding in result.findings]


def rentals():
    bikes = datasets.load_bikes()
    return bikes.drop(columns=["time", "rentals"]), bikes["rentals"], bikes["time"]


def test_the_opening_and_the_simple_version(chapter):
    opening = chapter.table("Out-of-sample", "True error")
    assert (opening["Out-of-sample"] < 0.85 * opening["True error"]).all()
    *_, simple = chapter.numbers("Course times ageing:")
    estimate, low, high, truth = chapter.table("truth").loc["0.975"]
    assert abs(estimate - truth) < abs(simple - truth) < 0.2 * truth
    assert low < truth < high


def test_the_course_flattens_and_older_models_are_worse():
    first, middle, last = np.log(forecast(at=0.85).history["error"].iloc[[1, 7, 13]])
    assert middle - first > last - middle > 0
    models = (LinearRegression().fit(DATA.X[:n], DATA.y[:n]) for n in range(400, 3200, 200))
    assert (np.diff([model.score(DATA.X[3000:], DATA.y[3000:]) for model in models]) > 0).all()


def test_the_four_shapes(chapter):
    found = [forecast(data, at=0.975) for data in SHAPES]
    still, broken, cyclic, surprised = found
    assert list(map(codes, found)) == [[], ["recent_break"], ["cycle"], []]
    assert chapter.table("Findings")["Findings"].tolist() == [
        "None",
        "recent_break",
        "cycle",
        "None",
    ]
    assert still.table["estimate"].item() == pytest.approx(1, abs=0.05)
    # The final model misses the new intercept of 4 by seven eighths, and the noise variance is 4.
    assert 1.2 * (3.5**2 + 4) < broken.table["estimate"].item() < broken.history["error"].max()
    estimate, low, high = cyclic.table.iloc[0]
    assert estimate == pytest.approx(cyclic.history["error"].mean(), rel=0.2)
    assert high > 10 * low
    assert surprised.table.equals(still.table)
    assert surprised.table["high"].item() < (2**2 + 2) / 3


def test_the_chapter_shows_these_figures(chapter, means):
    shown = (
        chapter.table("Measure").loc["RMSE"].loc[["Forecast", "Out-of-sample", "Prequential CV"]]
    )
    expected = means.loc["steady", ["ours", "oos", "cv"]].to_numpy()
    assert shown.T.to_numpy() == pytest.approx(expected, abs=0.0005)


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
    verdict = chapter.table("Held")
    bikes, co2 = verdict.loc["Bicycle rentals"], verdict.loc["CO₂"]
    assert (bikes["Forecast"] > 1.1 * bikes["Out-of-sample"]).all()
    assert co2["Forecast"].to_numpy() == pytest.approx(co2["Out-of-sample"], rel=0.12)
    assert verdict["Held"].sum() == 37


def test_the_intervals_of_the_backtests_are_wide():
    co2, widths = datasets.load_co2(), []
    year = 1970 + (co2["date"] - pd.Timestamp("1970")).dt.days / 365.25
    waves = np.column_stack([year, np.sin(2 * np.pi * year), np.cos(2 * np.pi * year)])
    for model, X, y, time, first, step in [
        (FOREST, *rentals(), FIRST_CUT, STEP),
        (LinearRegression(), waves, co2["co2"], year, 1978, 2),
    ]:
        for cut in (first + k * step for k in range(10)):
            past, at = time < cut, [cut + 0.5 * step, cut + 1.5 * step]
            found = forecast_error(model, X[past], y[past], time=time[past], at=at, metric="rmse")
            widths.extend(found.table["high"] / found.table["low"])
    assert np.median(widths) > 3


def test_how_often_to_refit(chapter):
    assert chapter.number("Our choice costs") < 0.02
    extra = pd.Series(64 * ((LATER - 0.4) ** 2 - (LATER / 2) ** 2), index=10 * (LATER - 0.8))
    cost = 2000 / extra.index[1:].to_numpy() + 1000 * extra.expanding().mean().iloc[1:]
    assert chapter.number("Truly best:") == pytest.approx(cost.idxmin(), abs=0.051)
    assert cost.loc[0.69:1.61].max() < 1.12 * cost.min()


def test_the_exercises(chapter):
    recent, refitted, kept, truth = chapter.table("Refitted")["MSE"]
    assert refitted == pytest.approx(recent, rel=0.1)
    assert min(kept, truth) > 1.7 * refitted
    before = chapter.table("Out-of-sample", "True error").loc["Season after next", "True error"]
    assert chapter.number("True error at 0.95:") < before / 3
    assert chapter.section("Exercises").number("Seasons between refits:") == 2
    with_time = np.column_stack([DATA.X, DATA.time])
    better = forecast_error(LinearRegression(), with_time, DATA.y, time=DATA.time, at=LATER)
    assert better.refitted.is_monotonic_increasing
    assert (better.table["estimate"] < 1.01 * better.refitted).all()
    now, later = forecast(at=[0.8, 1]).refitted
    assert later > 1.2 * now
    high, estimate, truth = chapter.table("First time above 25").iloc[:, 0]
    assert 0.8 < high < truth - 0.03
    assert estimate == pytest.approx(truth, abs=0.011)


def test_the_study_has_its_stated_size(wide):
    assert wide.groupby(CELL).size().tolist() == [100] * (82 * 2)


def test_the_limits_in_the_table_of_findings():
    # The data end at 0.8, so their last fifth starts at 0.64, and a quarter more ends at 1.
    shape = {"label_drift": "strong", "shape": "abrupt", "random_state": 0}
    broken = (simulate.drift(3200, break_time=time, **shape) for time in (0.62, 0.66))
    assert [codes(forecast(data, at=0.85, periods=40)) for data in broken] == [[], ["recent_break"]]
    assert [codes(forecast(at=time)) for time in (1, 1.02)] == [[], ["far_ahead"]]
    few = (forecast(at=0.85, periods=periods) for periods in (7, 8))
    assert {len(found.history): codes(found) for found in few} == {6: ["few_periods"], 7: []}


def test_scikit_learn_gives_the_one_step_errors(chapter):
    options = {"cv": TimeSeriesSplit(14, test_size=200), "scoring": "neg_mean_squared_error"}
    errors = -cross_val_score(LinearRegression(), DATA.X, DATA.y, **options)
    assert errors == pytest.approx(forecast(at=0.85).history["error"].to_numpy())
    assert "True" in chapter.section("A forecast with an interval").text.splitlines()


def test_why_the_interval_misses_after_the_break():
    data = SHAPES[1]
    found = forecast(data, at=0.975)
    *tested, final = (
        data.true_error(LinearRegression().fit(data.X[:rows], data.y[:rows]), 0.975)
        for rows in [*(1000 - found.history["n"].tail(2).cumsum())[::-1], 1000]
    )
    assert final < found.table["low"].item()
    assert final < 0.9 * min(tested)
    assert (found.history["error"].tail(2).to_numpy() > tested).all()


def test_the_bicycles_error_rose_and_then_fell_while_the_forecast_went_on_rising():
    (X, y, time), actual = rentals(), []
    options = {"cv": TimeSeriesSplit(3), "scoring": "neg_root_mean_squared_error"}
    errors = -cross_val_score(FOREST, X[time < FIRST_CUT], y[time < FIRST_CUT], **options)
    assert time.is_monotonic_increasing
    assert (np.diff(errors) > 0).all()
    for cut in (FIRST_CUT, FIRST_CUT + STEP):
        past, known = time < cut, time < cut + STEP
        at, cv = cut + STEP / 2, PrequentialCV([cut - STEP, cut])
        found = forecast_error(FOREST, X[past], y[past], time=time[past], at=at, metric="rmse")
        steps = evaluate(FOREST, X[known], y[known], time=time[known], cv=cv, metrics="rmse")
        last, following = steps.folds["rmse"]
        assert found.table["estimate"].item() > max(last, following)
        actual.append(following)
    assert actual[0] > actual[1]


def test_the_formula_for_the_true_cost():
    """A model refitted at time 1 has the mean training time 0.5, and the same noise."""
    kept = DATA.true_error(LinearRegression().fit(DATA.X, DATA.y), 1.0)
    refitted = 8 + (8 * 0.5) ** 2
    assert kept - refitted == pytest.approx(64 * (0.6**2 - 0.5**2), rel=0.1)
