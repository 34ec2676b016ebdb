"""Whatever will be new is new in every split, the inner ones too."""

import inspect

import numpy as np
import pandas as pd
import pytest
from finding_tools import warns_of
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import AdaBoostRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit, cross_val_score

import geval

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

N = 240
ROWS, RNG = np.arange(N), np.random.default_rng(0)
X, y = ROWS[:, None] * 1.0, RNG.normal(size=N)
MONTH, PATIENT = ROWS % 12 + 1, ROWS // 12
RATINGS = pd.DataFrame({"user": RNG.integers(30, size=N), "item": RNG.integers(20, size=N)})
WARDS = pd.DataFrame({"hospital": ROWS // 40, "ward": ROWS % 2 + 1})
PLACES = RNG.normal(size=(N, 2))


class Spy(RegressorMixin, BaseEstimator):
    """Logs the rows of each fit and of its prediction. The feature is the row's position."""

    log = None

    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y, sample_weight=None):
        self.train_ = X[:, 0].astype(int)
        return self

    def predict(self, X):
        Spy.log.append((self.train_, X[:, 0].astype(int)))
        return np.zeros(len(X))


def search(cv=2, model=None):
    grid = {"refit": [True]} if model else {"unused": [0]}
    return GridSearchCV(model or Spy(), grid, cv=cv, error_score="raise")


def splits_of(model, entry=geval.evaluate, **options):
    Spy.log = []
    entry(model, X, y, random_state=0, **options)
    assert Spy.log
    return Spy.log


def shares(labels, split):
    labels = np.asarray(labels)
    return bool(set(labels[split[0]]) & set(labels[split[1]]))


@pytest.mark.parametrize("entry", [geval.evaluate, geval.fit])
def test_new_patients_next_year(entry):
    for split in splits_of(search(), entry, time=MONTH, groups=PATIENT, new=["time", "groups"]):
        assert not shares(PATIENT, split)
        assert MONTH[split[0]].max() < MONTH[split[1]].min()


def test_every_row_of_the_last_period_is_tested_once():
    structure = {"time": MONTH, "groups": PATIENT}
    same = geval.evaluate(Ridge(), X, y, **structure, metrics="r2")
    new = geval.evaluate(Ridge(), X, y, **structure, new=["time", "groups"], metrics="r2")
    assert sorted(new.predictions["row"]) == sorted(same.predictions["row"])
    assert (new.future, new.aggregate["r2"]) == ("new groups in the next period", "pooled")


@pytest.mark.parametrize(
    "structure",
    [
        {"time": MONTH, "groups": PATIENT},
        {"time": MONTH, "coords": PLACES},
        {"groups": PATIENT, "coords": PLACES, "prediction_points": PLACES / 2},
    ],
)
def test_the_default_names_the_future_that_it_leaves_aside(structure):
    for result in (geval.recommend(X, y, **structure), geval.evaluate(Ridge(), X, y, **structure)):
        (finding,) = (f for f in result.findings if f.code == "future_not_estimated")
        assert finding.facts["future"] in result.other_futures
        assert "`cv`" not in " ".join(result.warnings)
        followed = geval.evaluate(Ridge(), X, y, **structure, new=finding.facts["new"])
        assert followed.future == finding.facts["future"]
        assert "future_not_estimated" not in [found.code for found in followed.findings]


@pytest.mark.parametrize(
    "structure",
    [
        {"time": MONTH, "groups": RATINGS},
        {"groups": WARDS.assign(ward=ROWS // 5), "coords": PLACES},
    ],
)
def test_each_other_future_can_be_asked_for_and_works_in_scikit_learn(structure):
    others = geval.recommend(X, y, **structure).other_futures
    assert len(others) >= 4
    for words, new in others.items():
        advice = geval.recommend(X, y, **structure, new=new, random_state=0)
        assert advice.future == words
        theirs = cross_val_score(
            DummyRegressor(),
            X,
            y,
            cv=advice.cv,
            groups=advice.groups,
            scoring="neg_mean_squared_error",
        )
        ours = geval.evaluate(DummyRegressor(), X, y, **structure, new=new, random_state=0)
        np.testing.assert_allclose(-theirs, ours.folds["mse"])


@pytest.mark.parametrize(
    "outer",
    [geval.OutOfSample([10]), [(ROWS[MONTH < 10], ROWS[MONTH >= 10])]],
    ids=["ours", "list"],
)
@pytest.mark.parametrize("inner", [2, 3, None, geval.PrequentialCV(None)])
def test_a_horizon_purges_outer_and_inner_splits(outer, inner):
    *inner_splits, (train, test) = splits_of(search(inner), cv=outer, time=MONTH, horizon=3)
    assert (set(MONTH[train]), set(MONTH[test])) == ({1, 2, 3, 4, 5, 6}, {10, 11, 12})
    assert inner_splits
    assert all(MONTH[train].max() + 3 < MONTH[test].min() for train, test in inner_splits)


@pytest.mark.parametrize(
    "model",
    [search(TimeSeriesSplit(3)), search(geval.OutOfSample(4), search(geval.OutOfSample(4)))],
)
def test_a_horizon_reaches_foreign_and_deep_splitters(model):
    assert all(
        train.max() + 9 < test.min() for train, test in splits_of(model, time=ROWS, horizon=9)
    )


@pytest.mark.parametrize(
    ("time", "horizon"),
    [
        (MONTH / 10, 0.3),
        (MONTH, "3"),
        (pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + pd.to_timedelta(MONTH, "D"), "3D"),
        ([f"2024-{month:02}-01" for month in MONTH], pd.DateOffset(months=3)),
        (pd.PeriodIndex([f"2024-{month:02}" for month in MONTH], freq="M"), 3),
        (pd.to_timedelta(MONTH, "h"), np.timedelta64(3, "h")),
    ],
)
@pytest.mark.parametrize("last", range(5, 13))
def test_a_horizon_in_any_unit(time, horizon, last):
    kept, cv = last >= MONTH, geval.OutOfSample(None, horizon=horizon)
    train, _ = next(cv.split(X[kept], groups=pd.Series(time)[kept]))
    assert MONTH[kept][train].max() == last - 4


@pytest.mark.parametrize(
    ("time", "periods"),
    [(MONTH, None), (MONTH, 12), (MONTH, range(2, 13)), ([f"2024-{m:02}-15" for m in MONTH], "MS")],
)
def test_an_inner_search_gets_the_outer_periods_and_gap(time, periods):
    inner, outer = splits_of(search(3), cv=geval.OutOfSample(periods, gap=2), time=time)
    assert (MONTH[outer[0]].max(), set(MONTH[outer[1]])) == (9, {12})
    assert (MONTH[inner[0]].max(), set(MONTH[inner[1]])) == (6, {9})


def test_a_training_set_too_short_for_the_gap_is_a_finding():
    Spy.log = []
    result = geval.evaluate(search(), X, y, cv=geval.PrequentialCV(4, gap=1), time=MONTH)
    assert [finding.code for finding in result.findings] == ["inner_periods_shorter"]


@pytest.mark.parametrize("new", [None, "groups", "hospital", ["hospital", "ward"]])
@pytest.mark.parametrize("groups", [WARDS, WARDS.assign(ward=ROWS // 5)])
def test_nested_columns_hold_out_the_outermost(groups, new):
    splits = splits_of(Spy(), groups=groups, new=new, nested=True)
    assert not any(shares(WARDS["hospital"], split) for split in splits)
    assert all(len(train) + len(test) == N for train, test in splits)


def test_columns_whose_labels_are_distinct_nest_by_themselves_in_any_order():
    groups = WARDS.assign(ward=ROWS // 5).iloc[:, ::-1]
    assert type(geval.recommend(X, y, groups=groups).cv) is geval.GroupedKFold


def test_a_splitter_for_each_crossed_column():
    cv = geval.CombinedCV([geval.GroupedKFold(3), geval.GroupedKFold(2)])
    for split in splits_of(Spy(), groups=WARDS, cv=cv):
        assert not shares(WARDS["ward"], split)


def test_new_wards_of_known_hospitals():
    splits = splits_of(Spy(), groups=WARDS, new="ward", nested=True)
    for train, test in splits:
        assert not shares(WARDS["hospital"] * 2 + WARDS["ward"], (train, test))
        assert set(WARDS["hospital"][test]) <= set(WARDS["hospital"][train])


@pytest.mark.parametrize("groups", [RATINGS, pd.DataFrame({"user": PATIENT, "item": MONTH})])
def test_crossed_columns_share_no_group(groups):
    for split in splits_of(search(), groups=groups):
        assert not shares(groups["user"], split)
        assert not shares(groups["item"], split)
    assert sorted(np.concatenate([test for _, test in splits_of(Spy(), groups=groups)])) == list(
        ROWS
    )
    splits = splits_of(Spy(), groups=groups, new="user")
    assert all(shares(groups["item"], s) and not shares(groups["user"], s) for s in splits)


@pytest.mark.parametrize("units", [ROWS // 10, ROWS // 10 % 3])
def test_folds_are_drawn_within_strata(units):
    for train, test in splits_of(Spy(), strata=ROWS // 30, groups=units, nested=True, cv=3):
        assert not shares(ROWS // 10, (train, test))
        assert np.bincount(test // 30).tolist() == [10] * 8
    assert not any(
        shares(ROWS // 10, s)
        for s in splits_of(search(), strata=ROWS // 30, groups=units, nested=True)
    )


def test_strata_of_single_rows():
    assert all(
        np.bincount(test // 30).tolist() == [3] * 8
        for _, test in splits_of(Spy(), strata=ROWS // 30)
    )


def test_own_splits_are_held_to_what_is_new():
    structure = {"time": MONTH, "groups": PATIENT}
    assert (
        geval.evaluate(Ridge(), X, y, cv=geval.OutOfSample(), **structure, new="time").findings
        == []
    )
    assert geval.evaluate(Ridge(), X, y, cv=KFold(), **structure, new=[]).findings == []
    with warns_of("structure_ignored", keyword="groups"):
        result = geval.evaluate(
            Ridge(), X, y, cv=geval.OutOfSample(), **structure, new=["time", "groups"]
        )
    assert result.future is None
    with warns_of("inner_structure_ignored", keywords=["time"]):
        splits_of(search(geval.GroupedKFold(2)), **structure, new=["time", "groups"])


@pytest.mark.parametrize("inner", [2, geval.GroupedKFold(2)])
def test_a_search_inside_a_model_that_redraws_rows_is_a_finding(inner):
    boosted = AdaBoostRegressor(GridSearchCV(Ridge(), {"alpha": [1]}, cv=inner), n_estimators=1)
    with warns_of("inner_structure_ignored", keywords=["groups"]):
        geval.evaluate(boosted, X, y, groups=PATIENT, cv=geval.GroupedKFold(2))


def test_the_bootstrap_draws_whole_groups():
    _, *samples = splits_of(Spy(), geval.bootstrap_error, groups=PATIENT, n_repeats=5)
    for train, test in samples:
        assert not shares(PATIENT, (train, test))
        assert sorted({*train, *test}) == list(ROWS)
        assert (np.bincount(PATIENT[train]) % 12 == 0).all()
    with pytest.raises(ValueError, match="cannot imitate the next period"):
        geval.bootstrap_error(Ridge(), X, y, time=MONTH)


def test_the_bootstrap_weighs_rows():
    zero, weights = DummyRegressor(strategy="constant", constant=0), 1.0 + ROWS % 5
    found = geval.bootstrap_error(zero, X, y, weights=weights, n_repeats=40, random_state=0)
    figures = [found.apparent, found.out_of_bag, found.no_information]
    assert figures == pytest.approx([np.average(y**2, weights=weights)] * 3)
    total = geval.bootstrap_error(zero, X, y, weights=weights, population_size=800, n_repeats=1)
    assert total.apparent == pytest.approx(weights @ y**2 / 800)


@pytest.mark.parametrize(
    "name", ["evaluate", "recommend", "confidence_interval", "compare", "bootstrap_error", "fit"]
)
def test_every_entry_shows_the_same_keywords(name):
    keywords = {"groups", "time", "coords", "weights", "strata", "horizon", "new", "sep"}
    assert keywords <= set(inspect.signature(getattr(geval, name)).parameters)


pairs = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=40)


@given(pairs, st.integers(0, 99))
def test_crossed_splits_test_each_row_once_a_repeat_and_keep_every_row_they_can(extra, seed):
    groups = np.array([(a, b) for a in range(3) for b in range(3)] + extra)
    parts = [geval.GroupedKFold(len(set(column))) for column in groups.T]
    cv = geval.CombinedCV(parts, n_repeats=2, random_state=np.random.default_rng(seed))
    splits = list(cv.split(groups, groups=groups))
    assert cv.get_n_splits(groups=groups) == len(splits)
    assert np.bincount(np.concatenate([test for _, test in splits])).tolist() == [2] * len(groups)
    for train, test in splits:
        is_apart = ~np.isin(groups[:, 0], groups[test, 0]) & ~np.isin(groups[:, 1], groups[test, 1])
        assert train.tolist() == np.flatnonzero(is_apart).tolist()


@given(pairs, st.integers(2, 4), st.integers(0, 99))
def test_each_stratum_is_spread_evenly(extra, n_splits, seed):
    design = np.array([(0, unit) for unit in range(4)] + extra)
    cv = geval.WithinStrataKFold(n_splits, nested=True, random_state=seed)
    units = [np.unique(design[test], axis=0) for _, test in cv.split(design, groups=design)]
    assert sum(map(len, units)) == len(np.unique(design, axis=0))
    assert np.ptp([np.bincount(fold[:, 0], minlength=6) for fold in units], axis=0).max() <= 1


def test_an_unseeded_combination_counts_its_splits_right():
    few = slice(24)  # too few rows to fill 25 test sets, whatever is drawn
    cv = geval.CombinedCV([geval.GroupedKFold(), geval.GroupedKFold()])
    tuned = GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=cv, scoring="neg_mean_squared_error")
    assert tuned.fit(X[few], y[few], groups=RATINGS[few]).n_splits_ < 25
