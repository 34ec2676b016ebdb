"""What is wrong with the input is found at every entry function, and in the same words."""

import warnings
from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.tree import ExtraTreeRegressor

import geval

RNG = np.random.default_rng(0)
X, y = RNG.normal(size=(60, 2)), RNG.normal(size=60)
ROWS = np.arange(60)
FITTING_ENTRIES = {
    "evaluate": partial(geval.evaluate, cv=3),
    "evaluate with a splitter": partial(geval.evaluate, cv=KFold(3)),
    "confidence_interval": partial(geval.confidence_interval, method="wald"),
    "compare": lambda model, *data, **options: geval.compare(
        model, DummyRegressor(), *data, method="5x2cv", **options
    ),
    "bootstrap_error": partial(geval.bootstrap_error, n_repeats=3),
}
ENTRIES = FITTING_ENTRIES | {
    "recommend": lambda _, *data, **options: geval.recommend(*data, **options)
}
at_every_entry = pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
at_fitting_entries = pytest.mark.parametrize("entry", FITTING_ENTRIES.values(), ids=FITTING_ENTRIES)


def codes(entry, *arguments, **options):
    with warnings.catch_warnings(action="ignore", category=geval.EvaluationWarning):
        return [finding.code for finding in entry(*arguments, **options).findings]


@at_every_entry
def test_inputs_that_were_filtered_differently(entry):
    table, column = pd.DataFrame(X).drop([3, 4]), pd.Series(y).drop([11, 15])
    with pytest.raises(ValueError, match=r"`y` .* `X`.* y\.to_numpy\(\)"):
        entry(Ridge(), table, column)
    assert codes(entry, Ridge(), table, column.to_numpy()) == []
    assert codes(entry, Ridge(), table, column.rename(str)) == []  # no label to pair them by
    assert codes(entry, Ridge(), table.reset_index(drop=True), column) == []
    assert codes(entry, Ridge(), table, column.reset_index(drop=True)) == []
    groups = pd.Series(ROWS % 30).drop([0, 1])
    with pytest.raises(ValueError, match="`groups`"):
        entry(Ridge(), table, column.to_numpy(), groups=groups)


@at_fitting_entries
def test_a_model_that_is_never_refitted(entry):
    frozen = FrozenEstimator(KNeighborsRegressor(1).fit(X, y))
    for model in (frozen, Pipeline([("last", frozen)])):
        assert "never_refitted" in codes(entry, model, X, y)


def keeps_copies_together(*data):
    return isinstance(geval.recommend(*data).cv, geval.GroupedKFold)


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pd.DataFrame, sparse.csr_array])
def test_a_few_copies_are_found(form):
    copies = np.r_[ROWS, 0:3]
    assert keeps_copies_together(form(X[copies]), y[copies])


def test_copies_inside_one_group_are_harmless():
    copies = np.r_[ROWS, 0:10]
    advice, plain = (geval.recommend(X[r], y[r], groups=r) for r in (copies, ROWS))
    assert advice.reasons == plain.reasons


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_are_equal_by_chance_are_no_copies(seed):
    rng = np.random.default_rng(seed)
    binary, skewed = rng.integers(2, size=(500, 3)), (rng.random((500, 6)) < 0.05) * 1
    one_hot, rounded = np.eye(12)[rng.integers(12, size=500)], rng.normal(size=(500, 1)).round(1)
    for features in (binary, skewed, one_hot, rounded):
        for target in (rng.integers(2, size=500), features[:, 0] > 0):
            assert not keeps_copies_together(features, target)


def test_copies_are_found_among_many_discrete_features_and_in_one_measured_one():
    copies, rng = np.r_[ROWS, ROWS], np.random.default_rng(0)
    for features in (rng.integers(2, size=(60, 30)), X[:, :1]):
        assert keeps_copies_together(features[copies], copies % 2)


def test_a_finding_is_data_and_one_filter_raises_it():
    strict = warnings.catch_warnings(action="error", category=geval.EvaluationWarning)
    with strict, pytest.raises(geval.EvaluationWarning) as raised:
        geval.evaluate(Ridge(), X, y, cv=KFold(3), groups=ROWS % 6)
    finding = raised.value.finding
    assert (finding.code, finding.facts) == ("structure_ignored", {"keyword": "groups"})
    assert (finding.message, finding.link) == (str(raised.value), "notebooks/clustered_data.html")


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(geval.EvaluationWarning) as caught:
        result = geval.evaluate(Ridge(), X, y, cv=KFold(3), time=ROWS)
    assert [warning.filename for warning in caught] == [__file__]
    assert result.warnings == [finding.message for finding in result.findings]


@pytest.mark.parametrize("depth", [1, 2])
def test_the_seed_reaches_the_candidates_of_a_search(depth):
    candidate = tree = ExtraTreeRegressor()
    for _ in range(depth):
        candidate = GridSearchCV(Pipeline([("last", Ridge())]), {"last": [candidate]}, cv=2)
    call = partial(geval.evaluate, candidate, X, y, cv=KFold(2))
    assert (
        call(random_state=0).estimate
        == call(random_state=0).estimate
        != call(random_state=1).estimate
    )
    assert tree.random_state is None


@pytest.mark.parametrize("name", ["X", "y", "groups", "time", "weights", "strata", "coords"])
def test_a_masked_entry_is_refused(name):
    values = np.ma.array(X if name in ("X", "coords") else ROWS + 1.0)
    geval.recommend(**{"X": X, "y": y, name: values})
    values[7] = np.ma.masked
    with pytest.raises(ValueError, match=f"`{name}` is masked in row 7"):
        geval.recommend(**{"X": X, "y": y, name: values})


@pytest.mark.parametrize("form", [lambda c: c, pd.Series, lambda c: pd.DataFrame({"y": c})])
@pytest.mark.filterwarnings("ignore:A column-vector")
def test_bins_are_classes(form):
    bins, call = pd.qcut(y, 3), partial(geval.evaluate, LogisticRegression(), X, cv=KFold(3))
    result = call(form(bins), metrics=["error_rate", "log_loss"])
    assert result.scores.tolist() == pytest.approx(
        call(bins.codes, metrics=["error_rate", "log_loss"]).scores.tolist(), rel=1e-3
    )
    assert set(result.predictions["y_true"]) == set(map(str, bins.categories))


def test_polars_times_keep_their_zone():
    # The first hours of a month in Tokyo belong to the month before in UTC.
    naive = [datetime(2024, month, day, 3) for month in (1, 2, 3) for day in range(1, 21)]
    time = pl.Series(naive).dt.replace_time_zone("Asia/Tokyo")
    for given in (time, time.to_frame()):
        result = geval.evaluate(Ridge(), X, y, time=given, cv=geval.OutOfSample("MS"))
        assert result.predictions["row"].tolist() == list(range(40, 60))


def test_polars_tables_are_read_as_those_of_pandas():
    columns = {"site": (ROWS % 6).astype(str), "ward": ROWS % 12}
    call = partial(geval.evaluate, Ridge(), cv=3, random_state=0)
    for names in (["site"], ["site", "ward"]):
        ours = call(pl.DataFrame(X), pl.Series(y), groups=pl.DataFrame(columns)[names])
        assert ours.estimate == pytest.approx(
            call(X, y, groups=pd.DataFrame(columns)[names]).estimate
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": GroupKFold(2)}, "GroupKFold needs each row's group. Pass `groups=`"),
        ({"cv": geval.WithinStrataKFold(2), "groups": ROWS}, "Pass `strata=`"),
        ({"metrics": lambda model, X, y: 0}, r"`metrics`.*f\(y_true, y_pred\)"),
        ({"group": ROWS}, "Did you mean 'groups'"),
        ({"new": "time"}, "Pass `time` too"),
        ({"new": "sight", "groups": pd.Series(ROWS, name="site")}, "Did you mean 'site'"),
        ({"horizon": 3}, "Pass `time` too"),
        ({"horizon": "3D", "time": ROWS}, "as a number"),
        ({"horizon": -1, "time": ROWS}, "horizon=-1 is not allowed"),
        ({"horizon": "soon", "time": ROWS}, "horizon='soon' is not allowed"),
        ({"horizon": 3, "time": pd.date_range("2024", periods=60)}, "with its unit"),
        ({"horizon": 99, "time": ROWS}, "horizon=99 leaves no training rows"),
        ({"horizon": 1, "time": ROWS, "groups": ROWS, "new": "groups"}, "Add 'time' to `new`"),
        ({"cv": GroupKFold(2), "groups": ROWS, "new": []}, "Add 'groups' to `new`"),
        ({"cv": GroupKFold(2), "groups": np.c_[ROWS % 7, ROWS % 9]}, "Name the right ones"),
    ],
)
def test_errors_name_our_argument(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        geval.evaluate(Ridge(), X, y, **options)


@pytest.mark.parametrize("metric", ["mse", mean_squared_error, {"mine": "mae"}])
@pytest.mark.parametrize("entry", [geval.confidence_interval, geval.bootstrap_error])
def test_a_numeric_metric_on_text(entry, metric):
    with pytest.raises(ValueError, match="needs numbers, but `y` holds text"):
        entry(DummyClassifier(), X, list("ab") * 30, metric=metric)
