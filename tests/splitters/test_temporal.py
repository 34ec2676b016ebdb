import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_validate

from geval import EvaluationWarning, OutOfSample, PrequentialCV


def splits(cv, time):
    return [(list(train), list(test)) for train, test in cv.split(time, groups=time)]


def rows_tested(cv, time):
    return [test for _, test in splits(cv, time)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("periods", [None, 3, [2021, 2022]])
def test_years_in_any_order_are_tested_in_turn(seed, periods):
    years = np.random.default_rng(seed).permutation([2020, 2020, 2020, 2021, 2021, 2022])
    seen = [
        (sorted(years[train]), sorted(years[test]))
        for train, test in splits(PrequentialCV(periods), years)
    ]
    assert seen == [([2020] * 3, [2021] * 2), ([2020] * 3 + [2021] * 2, [2022])]


@pytest.mark.parametrize("gap", [0, 1, 2])
def test_equal_periods_agree_with_scikit_learn(gap):
    time = np.arange(40)
    theirs = TimeSeriesSplit(7 - gap, test_size=5, gap=5 * gap)
    assert splits(PrequentialCV(8, gap=gap), time) == [
        (list(train), list(test)) for train, test in theirs.split(time)
    ]


def test_the_first_periods_take_the_spare_rows():
    sizes = [len(test) for test in rows_tested(PrequentialCV(8), np.linspace(0, 0.8, 100))]
    assert sizes == [13, 13, 13, 12, 12, 12, 12]


def test_a_crowded_date_does_not_unbalance_the_other_periods():
    time = np.repeat(np.arange(7), [100, 2, 2, 2, 2, 2, 2])
    assert [len(test) for test in rows_tested(PrequentialCV(4), time)] == [4, 4, 4]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.integers(-9, 9), min_size=2, max_size=40), st.data())
def test_the_future_never_leaks(time, data):
    time = np.array([*time, -10, 10])
    periods = data.draw(st.integers(2, len(set(time))))
    gap = data.draw(st.integers(0, periods - 2))
    cv = PrequentialCV(periods, gap=gap)
    found = splits(cv, time)
    assert len(found) == cv.get_n_splits() == periods - 1 - gap
    for train, test in found:
        assert len(set(time[(time > time[train].max()) & (time < time[test].min())])) >= gap
        assert time[train].max() < time[test].min()
        assert train == list(np.flatnonzero(time <= time[train].max()))
        assert test == list(np.flatnonzero(np.isin(time, time[test])))
    assert time[found[-1][1]].max() == 10
    assert splits(OutOfSample(periods, gap=gap), time) == found[-1:]


NO_MARCH = ["2024-04-09", "2024-1-15", "2024-02-29", "2024-10-01", "2024-05-31"]


@pytest.mark.parametrize("periods", ["MS", "ME", "M", pd.offsets.MonthBegin()])
@pytest.mark.parametrize(
    "time",
    [
        NO_MARCH,
        pd.to_datetime(NO_MARCH).tz_localize("Pacific/Auckland"),
        pd.to_datetime(NO_MARCH).to_period("M"),
    ],
)
def test_an_empty_month_is_never_tested_but_counts_in_the_gap(time, periods):
    assert rows_tested(PrequentialCV(periods), time) == [[2], [0], [4], [3]]
    with_gap = PrequentialCV(periods, gap=1)
    assert splits(with_gap, time) == [([1, 2], [0]), ([1, 2], [4]), ([0, 1, 2, 4], [3])]
    assert with_gap.get_n_splits(groups=time) == 3


@pytest.mark.parametrize(
    ("periods", "unit"), [("D", "D"), ("W", "W"), ("QS", "Q"), ("QE", "Q"), ("YS", "Y")]
)
@pytest.mark.parametrize("zone", [None, "America/Sao_Paulo"])  # whose clocks skipped midnight
def test_calendar_periods_agree_with_pandas_periods(periods, unit, zone):
    hours = np.random.default_rng(0).integers(24 * 800, size=150)
    time = pd.Timestamp("2016-09-01", tz=zone) + pd.to_timedelta(hours, unit="h")
    labels = time.tz_localize(None).to_period(unit)
    expected = [list(np.flatnonzero(labels == label)) for label in sorted(set(labels))[1:]]
    assert rows_tested(PrequentialCV(periods), time) == expected


def test_a_duration_gives_periods_of_that_length():
    days = pd.date_range("2024-01-03", periods=7)
    assert rows_tested(PrequentialCV(pd.Timedelta(days=3)), days) == [[3, 4, 5], [6]]


def test_an_hour_that_the_clock_repeats_is_two_periods():
    time = pd.date_range("2024-10-27 01:30", periods=5, freq="30min", tz="Europe/Berlin")
    assert rows_tested(PrequentialCV("h"), time) == [[1, 2], [3, 4]]


def test_a_boundary_starts_a_period_in_local_time():
    time = pd.to_datetime(["2023-12-31 23:00", "2024-01-01 00:00", "2024-01-01 10:00"])
    in_tokyo = time.tz_localize("Asia/Tokyo")
    assert splits(OutOfSample(["2024-01-01"]), time) == [([0], [1, 2])]
    assert splits(OutOfSample(["2024-01-01"]), in_tokyo) == [([0], [1, 2])]
    assert splits(OutOfSample(["2024-01-01T00:00Z"]), in_tokyo) == [([0, 1], [2])]


def test_boundaries_beyond_the_data_are_harmless():
    assert splits(OutOfSample([-5, 2, 50, 60]), [0, 1, 2, 3]) == [([0, 1], [2, 3])]


def test_min_train_periods_counts_periods_with_rows():
    cv = PrequentialCV("MS", min_train_periods=3)
    assert splits(cv, NO_MARCH) == [([0, 1, 2], [4]), ([0, 1, 2, 4], [3])]
    assert PrequentialCV(8, gap=1, min_train_periods=3).get_n_splits() == 4


def test_a_last_month_of_one_day_gets_a_warning():
    with pytest.warns(EvaluationWarning) as caught:
        splits(OutOfSample("MS"), pd.date_range("2024-01-01", "2024-04-01"))
    (finding,) = (warning.message.finding for warning in caught)
    assert (finding.code, finding.facts) == ("unfinished_period", {"n_rows": 1})


@pytest.mark.parametrize("routing", [False, True])
def test_scikit_learn_passes_the_times_as_groups(routing):
    X, y = np.random.default_rng(0).normal(size=(2, 90))
    X, time = X[:, None], pd.date_range("2024-01-01", periods=90)[::-1]
    with sklearn.config_context(enable_metadata_routing=routing):
        passed = {"params": {"groups": time}} if routing else {"groups": time}
        scores = cross_validate(Ridge(), X, y, cv=PrequentialCV("MS"), **passed)["test_score"]
        search = GridSearchCV(Ridge(), {"alpha": [1.0]}, cv=OutOfSample("MS"))
        search.fit(X, y, groups=time)
    march = time.month == 3
    by_hand = Ridge().fit(X[~march], y[~march]).score(X[march], y[march])
    assert [scores[1], search.best_score_] == pytest.approx([by_hand, by_hand])


@pytest.mark.parametrize("splitter", [PrequentialCV, OutOfSample])
@pytest.mark.parametrize(
    ("arguments", "time", "message"),
    [
        ({"periods": 2}, [1, None, 3], "`time` is missing in row 1"),
        ({}, [1, 2, 2, 3], "periods=8.*`time` has 3.*Use periods=3"),
        ({}, [1, 1], "`time` has 1.*ordinary splitter"),
        ({}, [], "`time` has no rows"),
        ({"periods": "YS"}, NO_MARCH, "periods='YS'.*shorter periods"),
        ({"periods": [9]}, [1, 2], r"periods=\[9\].*boundaries inside"),
        ({"periods": 4, "gap": 3}, range(8), "gap=3.*gap=2 at most"),
        ({"periods": "MS", "gap": 9}, NO_MARCH, "gap=9.*gap=8 at most"),
        ({"gap": -1}, range(8), "gap=-1"),
        ({"gap": "7D"}, range(8), "gap='7D'"),
        ({"periods": 1}, range(8), "periods=1"),
        ({"periods": 0.2}, range(8), "periods=0.2"),
        ({"periods": "monthly"}, NO_MARCH, "periods='monthly'.*'MS'"),
        ({"periods": pd.DateOffset(months=1)}, NO_MARCH, "periods=<DateOffset.*'MS'"),
        ({"periods": np.timedelta64(7, "D")}, NO_MARCH, "periods=.*timedelta64.*'MS'"),
        ({"periods": "0D"}, NO_MARCH, "periods='0D'.*'MS'"),
        ({"periods": "MS"}, [2020, 2021], "periods='MS'.*pd.to_datetime"),
        ({"periods": []}, range(8), r"periods=\[\]"),
        ({"periods": pd.Timestamp("2024-03-01")}, NO_MARCH, "periods=Timestamp.*a list"),
        ({"periods": [5, 2]}, range(8), r"periods=\[5, 2\].*Sort"),
        ({"periods": [2024]}, NO_MARCH, "both as dates, or both as numbers"),
        ({"periods": ["2024-03-01T00:00Z"]}, NO_MARCH, "`time` has none"),
    ],
)
def test_bad_input_is_refused(splitter, arguments, time, message):
    with pytest.raises(ValueError, match=message):
        splits(splitter(**arguments), time)


def test_too_many_training_periods_are_refused():
    with pytest.raises(ValueError, match=r"min_train_periods=8.*min_train_periods=7"):
        PrequentialCV(8, min_train_periods=8)


def test_the_times_are_required():
    with pytest.raises(ValueError, match="Pass `time=`"):
        OutOfSample().split(np.zeros(9))
    with pytest.raises(ValueError, match="Pass `time=`"):
        PrequentialCV("MS").get_n_splits()
