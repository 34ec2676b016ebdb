"""Labels, copies, periods and horizons: the default splits do not leak."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from spies import Memorizer

import geval
from geval import evaluate

rng = np.random.default_rng(0)
NEAREST, STRICT = KNeighborsRegressor(1), Memorizer(strict=True)


def test_a_group_in_two_strata_is_an_error_with_two_ways_out():
    patient, wave = np.tile(np.arange(100), 2), np.repeat(["first", "second"], 100)
    X, y = np.column_stack([patient, rng.normal(size=200)]), rng.normal(size=200)
    with pytest.raises(ValueError, match=r"group 0 .*'first' and 'second'.*nested=True"):
        evaluate(STRICT, X, y, groups=patient, strata=wave)
    with pytest.raises(ValueError, match="nested=True"):
        next(geval.WithinStrataKFold().split(X, groups=np.column_stack([wave, patient])))
    assert evaluate(STRICT, X, y, groups=patient).interval().n_units == 100
    restarted = evaluate(NEAREST, X, y, groups=patient, strata=wave, nested=True)
    tested = [unit for fold in restarted.folds["test_groups"] for unit in fold]
    assert sorted(tested) == sorted(zip(wave.tolist(), patient.tolist(), strict=True))


@pytest.mark.parametrize(
    "names",
    [["R1", "R2", "R3", "R4"], ["Ann", "Bob", "Cy", "Di"], [f"Q{n:02}" for n in range(1, 21)]],
)
def test_equal_labels_are_one_group_whatever_they_look_like(names):
    table = pd.MultiIndex.from_product([range(30), names], names=["student", "rater"]).to_frame()
    table = table.drop([(0, names[-1]), (1, names[-1])]).reset_index(drop=True)
    y = rng.normal(size=len(table))
    for column in table:
        X = np.column_stack([pd.factorize(table[column])[0], y])
        assert isinstance(evaluate(STRICT, X, y, groups=table).cv, geval.CombinedCV)


def twice(n=150):
    X = rng.normal(size=(n, 3))
    y = X[:, 0] + rng.normal(size=n)
    return np.tile(X, (2, 1)), np.tile(y, 2)


def test_copies_share_a_fold_unless_the_future_holds_copies():
    X, y = twice()
    result = evaluate(NEAREST, X, y, random_state=0)
    assert result.predictions.groupby(["repeat", "y_true"])["fold"].nunique().max() == 1
    once = evaluate(NEAREST, X[:150], y[:150], random_state=0)
    assert result.estimate == pytest.approx(once.estimate, rel=0.15)
    assert (result.findings, result.interval().n_units) == ([], 150)
    assert "new='rows'" in " ".join(result.reasons)
    assert evaluate(NEAREST, X, y, new="rows", random_state=0).estimate < once.estimate / 5
    assert evaluate(NEAREST, X, y, cv=result.cv).estimate == result.estimate


@pytest.mark.parametrize(
    "structure",
    [
        {"groups": np.arange(300) // 7},
        {"strata": np.arange(300) // 100},
        {"coords": rng.random((300, 2))},
        {"groups": np.column_stack([np.arange(300) // 20, np.arange(300) % 7])},
    ],
)
def test_no_default_scheme_trains_on_a_copy_of_a_test_row(structure):
    X, y = twice()
    assert evaluate(STRICT, X, y, repeats="auto", **structure).estimate == pytest.approx(
        np.mean(y**2)
    )


def test_a_splitter_of_your_own_is_used_as_it_is_and_reported():
    X, y = twice()
    with pytest.warns(geval.EvaluationWarning) as caught:
        evaluate(NEAREST, X, y, cv=KFold(3))
    assert [warning.message.finding.facts for warning in caught] == [{"n_copies": 150}]


def one_hot(n):
    level = rng.integers(150, size=n)
    return np.eye(150)[level], (rng.random(n) < rng.random(150)[level]) * 1


def of_clusters(n):
    cluster = rng.integers(200, size=n)
    return rng.normal(size=(200, 5))[cluster], (rng.random(n) < 0.2) * 1


def two_equal_rows(n):
    X, y = rng.integers(5, size=(n, 10)), rng.integers(2, size=n)
    return np.vstack([X, X[:1]]), np.append(y, y[0])


def a_lookup_table(n):
    level = rng.integers(8, size=n)
    return rng.normal(size=(8, 6))[level], level % 2


@pytest.mark.parametrize("draw", [one_hot, of_clusters, two_equal_rows, a_lookup_table])
def test_rows_that_recur_by_themselves_are_no_copies(draw):
    advice = geval.recommend(*draw(601))
    assert (type(advice.cv).__name__, advice.findings) == ("StratifiedKFold", [])


def months(n_months, rng):
    """The model's expected error in the next month is about 1 + 1 + 1 / n_months."""
    month = np.arange(n_months).repeat(100)
    return month, rng.normal(size=n_months)[month] + rng.normal(size=len(month))


@pytest.mark.parametrize("n_months", [10, 12])
def test_the_interval_allows_for_the_variation_between_periods(n_months):
    rng, hits = np.random.default_rng(1), []
    for _ in range(60):
        month, y = months(n_months, rng)
        found = evaluate(DummyRegressor(), y[:, None], y, time=month).interval()
        hits.append(found.low <= 2 + y.mean() ** 2 <= found.high)
    assert np.mean(hits) >= 0.9


def test_earlier_periods_widen_the_interval_and_leave_the_estimate_alone():
    month, y = months(12, np.random.default_rng(2))
    X = rng.normal(size=(1200, 1))
    default = evaluate(LinearRegression(), X, y, time=month)
    last = evaluate(LinearRegression(), X, y, time=month, cv=geval.OutOfSample())
    assert default.predictions.equals(last.predictions)
    each = evaluate(LinearRegression(), X, y, time=month, cv=geval.PrequentialCV(None))
    spread = each.folds["mse"].iloc[-default.n_fits :].std()
    assert default.interval().standard_error == pytest.approx(spread, rel=0.02)
    assert default.interval().standard_error > 2 * last.interval().standard_error
    half = default.by(np.arange(1200) % 2)
    assert ((half["high"] - half["low"]) > 2 * spread).all()


def test_a_comparison_allows_for_it_too():
    month, y = months(12, np.random.default_rng(3))
    models = [DummyRegressor(strategy="constant", constant=c) for c in (-1, 1)]
    assert geval.compare(*models, y[:, None], y, time=month).p_value > 0.05
    assert geval.compare(*models, y[:, None], y, time=month, cv=geval.OutOfSample()).p_value < 0.05


def test_an_early_period_that_cannot_be_fitted_is_left_out():
    month, y = months(12, np.random.default_rng(4))
    assert evaluate(KNeighborsRegressor(750), y[:, None], y, time=month).n_fits == 4


DAYS = pd.date_range("2023-01-01", "2023-12-31")


def last_day_trained_on(horizon):
    train, _ = next(geval.OutOfSample(["2023-10-01"], horizon=horizon).split(DAYS, groups=DAYS))
    return str(DAYS[train].max().date())


@pytest.mark.parametrize(
    "horizon", ["3M", "3MS", "3ME", "P3M", "3 months", "3mo", "1Q", "1 quarter"]
)
def test_a_horizon_of_three_months(horizon):
    assert last_day_trained_on(horizon) == "2023-06-30"


def test_other_units_of_a_horizon():
    assert last_day_trained_on("P1M7D") == "2023-08-23"
    assert {last_day_trained_on(short) for short in ("3min", "1h30m", "PT3M", "3ms")} == {
        "2023-09-30"
    }


@pytest.mark.parametrize("horizon", ["3m", "3 m", "1.5M", "P1.5M"])
def test_a_horizon_that_may_be_months_or_minutes_is_an_error(horizon):
    with pytest.raises(ValueError, match=r"'3 months'.*'3min'"):
        last_day_trained_on(horizon)
